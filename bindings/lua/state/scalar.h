// Numbers, booleans and entities between Lua's stack and C memory. Nothing here allocates or raises.
#ifndef TL_SCALAR_H
#define TL_SCALAR_H

#include <string.h>

#include "state/binding.h"

static inline bool tl_is_integer_kind(tide_kind kind) { return kind >= TIDE_I8 && kind <= TIDE_U64; }
static inline bool tl_is_scalar_kind(tide_kind kind) { return kind <= TIDE_F64 || kind == TIDE_ENTITY; }

// A host's struct may be packed, so these go through memcpy.
#define TL_PUSH_AS(type, push)                                                                                         \
    {                                                                                                                  \
        type loaded;                                                                                                   \
        memcpy(&loaded, value, sizeof loaded);                                                                         \
        push;                                                                                                          \
        return true;                                                                                                   \
    }

// False if the kind is not a scalar's.
TL_INLINE bool tl_scalar_push(lua_State *L, tide_kind kind, const void *value) {
    if (kind == TIDE_F32) TL_PUSH_AS(float, lua_pushnumber(L, loaded))
    switch (kind) {
    case TIDE_BOOL: TL_PUSH_AS(uint8_t, lua_pushboolean(L, loaded))
    case TIDE_I8: TL_PUSH_AS(int8_t, lua_pushinteger(L, loaded))
    case TIDE_I16: TL_PUSH_AS(int16_t, lua_pushinteger(L, loaded))
    case TIDE_I32: TL_PUSH_AS(int32_t, lua_pushinteger(L, loaded))
    case TIDE_U8: TL_PUSH_AS(uint8_t, lua_pushinteger(L, loaded))
    case TIDE_U16: TL_PUSH_AS(uint16_t, lua_pushinteger(L, loaded))
    case TIDE_U32: TL_PUSH_AS(uint32_t, lua_pushinteger(L, loaded))
    case TIDE_I64:
    case TIDE_U64: TL_PUSH_AS(int64_t, lua_pushinteger(L, loaded))
    case TIDE_F64: TL_PUSH_AS(double, lua_pushnumber(L, loaded))
    case TIDE_ENTITY: TL_PUSH_AS(int64_t, loaded ? lua_pushinteger(L, loaded) : lua_pushnil(L))
    default: return false;
    }
}

// A value that has been checked and is ready to store.
typedef union tl_scalar {
    lua_Integer integer;
    double number;
} tl_scalar;

// Of an integer kind or an entity. A u64 goes by its bit pattern, so every integer fits.
static inline bool tl_integer_fits(tide_kind kind, lua_Integer n) {
    switch (kind) {
    case TIDE_I8: return n >= INT8_MIN && n <= INT8_MAX;
    case TIDE_I16: return n >= INT16_MIN && n <= INT16_MAX;
    case TIDE_I32: return n >= INT32_MIN && n <= INT32_MAX;
    case TIDE_U8: return n >= 0 && n <= UINT8_MAX;
    case TIDE_U16: return n >= 0 && n <= UINT16_MAX;
    case TIDE_U32: return n >= 0 && n <= UINT32_MAX;
    case TIDE_ENTITY: return n > 0 && n < (lua_Integer)1 << 53;
    default: return true;
    }
}

// False if a scalar of that kind cannot hold the value at `index`, or the kind is not a scalar's.
TL_INLINE bool tl_scalar_take(lua_State *L, int index, tide_kind kind, tl_scalar *scalar) {
    int given = lua_type(L, index), exact;
    if (given != LUA_TNUMBER) {
        scalar->integer = lua_toboolean(L, index);
        return kind == TIDE_BOOL ? given == LUA_TBOOLEAN : kind == TIDE_ENTITY && given == LUA_TNIL;
    }
    if (kind == TIDE_F32 || kind == TIDE_F64) {
        scalar->number = lua_tonumber(L, index);
        return true;
    }
    if (!tl_is_integer_kind(kind) && kind != TIDE_ENTITY) return false;
    scalar->integer = lua_tointegerx(L, index, &exact);
    if (exact) return tl_integer_fits(kind, scalar->integer);
    double number = lua_tonumber(L, index);
    if (kind != TIDE_U64 || !(number >= 0x1p63 && number < 0x1p64)) return false;
    scalar->integer = (lua_Integer)(uint64_t)number;
    return true;
}

TL_INLINE void tl_scalar_store(void *value, tide_kind kind, tl_scalar scalar) {
    if (kind == TIDE_F32) {
        memcpy(value, &(float){(float)scalar.number}, 4);
        return;
    }
    switch (kind) {
    case TIDE_BOOL:
    case TIDE_I8:
    case TIDE_U8: memcpy(value, &(uint8_t){(uint8_t)scalar.integer}, 1); break;
    case TIDE_I16:
    case TIDE_U16: memcpy(value, &(uint16_t){(uint16_t)scalar.integer}, 2); break;
    case TIDE_I32:
    case TIDE_U32: memcpy(value, &(uint32_t){(uint32_t)scalar.integer}, 4); break;
    default: memcpy(value, &scalar, 8);
    }
}

#endif
