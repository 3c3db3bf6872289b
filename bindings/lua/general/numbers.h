// Lua's arithmetic where it differs from C's, for the steps and for the folding of constants.
#ifndef TL_GENERAL_NUMBERS_H
#define TL_GENERAL_NUMBERS_H

#include <lua.h>
#include <math.h>
#include <stdbool.h>

// These two round down. The divisor is not zero.
static inline lua_Integer tlg_divide(lua_Integer a, lua_Integer b) {
    if (b == -1) return (lua_Integer)(0 - (lua_Unsigned)a);
    return a / b - ((a ^ b) < 0 && a % b != 0);
}

static inline lua_Integer tlg_modulo(lua_Integer a, lua_Integer b) {
    lua_Integer rest = b == -1 ? 0 : a % b;
    return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
}

static inline double tlg_float_modulo(double a, double b) {
    if (a >= 0 && a < b) return a; // the usual case, and far quicker than fmod
    double rest = fmod(a, b);
    return (rest > 0 ? b < 0 : rest < 0 && b > 0) ? rest + b : rest;
}

// A negative count shifts zeros in from the left.
static inline lua_Unsigned tlg_shift_left(lua_Unsigned a, lua_Integer count) {
    return count <= -64 || count >= 64 ? 0 : count < 0 ? a >> -count : a << count;
}

static inline bool tlg_fits_integer(double x) { return x >= -0x1p63 && x < 0x1p63; }

#endif
