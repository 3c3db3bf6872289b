// Lua's arithmetic where it differs from C's, for both tiers. Division and modulo round down, a zero integer divisor
// gives zero, and a negative count shifts zeros in from the left.
#ifndef TIDE_PRIVATE_NUMBERS_H
#define TIDE_PRIVATE_NUMBERS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

static inline bool td_fits_integer(double x) { return x >= -0x1p63 && x < 0x1p63; }

static inline double td_float_mod(double a, double b) {
    if (a >= 0 && a < b) return a; // the usual case in wrapping an angle, where fmod is slow
    double rest = fmod(a, b);
    return (rest > 0 ? b < 0 : rest < 0 && b > 0) ? rest + b : rest;
}

static inline int64_t td_integer_rem(int64_t a, int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }

static inline int64_t td_integer_mod(int64_t a, int64_t b) {
    int64_t rest = td_integer_rem(a, b);
    return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
}

static inline int64_t td_integer_div(int64_t a, int64_t b) {
    if (b == 0 || b == -1) return (int64_t)((uint64_t)a * (uint64_t)b);
    return a / b - (a % b != 0 && (a ^ b) < 0);
}

static inline uint64_t td_shift_left(uint64_t a, uint64_t count) {
    return (count < 64 ? a << count : 0) | (0 - count < 64 ? a >> (0 - count) : 0);
}

#endif
