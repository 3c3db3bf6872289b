// ecs.math. Its own functions take their arguments as those of `math` do.
#include "value/math.h"

#include <lualib.h>
#include <tide/math.h>

static int give_float(lua_State *L, double result) {
    lua_pushnumber(L, result);
    return 1;
}

static int portable_sin(lua_State *L) { return give_float(L, tide_sin(luaL_checknumber(L, 1))); }
static int portable_cos(lua_State *L) { return give_float(L, tide_cos(luaL_checknumber(L, 1))); }
static int portable_tan(lua_State *L) { return give_float(L, tide_tan(luaL_checknumber(L, 1))); }
static int portable_asin(lua_State *L) { return give_float(L, tide_asin(luaL_checknumber(L, 1))); }
static int portable_acos(lua_State *L) { return give_float(L, tide_acos(luaL_checknumber(L, 1))); }
static int portable_exp(lua_State *L) { return give_float(L, tide_exp(luaL_checknumber(L, 1))); }

static int portable_atan(lua_State *L) {
    double y = luaL_checknumber(L, 1);
    return give_float(L, tide_atan2(y, luaL_optnumber(L, 2, 1)));
}

static int portable_log(lua_State *L) {
    double x = luaL_checknumber(L, 1);
    return give_float(L, lua_isnoneornil(L, 2) ? tide_log(x) : tide_log_base(x, luaL_checknumber(L, 2)));
}

static int portable_pow(lua_State *L) {
    double x = luaL_checknumber(L, 1);
    return give_float(L, tide_pow(x, luaL_checknumber(L, 2)));
}

const luaL_Reg tl_math_functions[] = {
    {"sin", portable_sin},   {"cos", portable_cos},
    {"tan", portable_tan},   {"asin", portable_asin},
    {"acos", portable_acos}, {"atan", portable_atan},
    {"exp", portable_exp},   {"log", portable_log},
    {"pow", portable_pow},   {NULL, NULL},
};

// The library is opened anew, since the state's own may be missing or changed.
void tl_math_push(lua_State *L) {
    lua_pushcfunction(L, luaopen_math);
    lua_call(L, 0, 1);
    luaL_setfuncs(L, tl_math_functions, 0);
    lua_pushnil(L);
    lua_setfield(L, -2, "random");
    lua_pushnil(L);
    lua_setfield(L, -2, "randomseed");
    // Some builds of Lua keep this older name.
    bool has_atan2 = lua_getfield(L, -1, "atan2") != LUA_TNIL;
    lua_pop(L, 1);
    if (!has_atan2) return;
    lua_pushcfunction(L, portable_atan);
    lua_setfield(L, -2, "atan2");
}
