// Learns the addresses of the standard functions.
#include "known.h"

#include <lualib.h>
#include <stdio.h>
#include <string.h>

static const char known_key = 0;

// x^2 is x*x from Lua 5.4.2 on, and pow's before. The two agree but for a few squares that lie almost exactly half way
// between two floats. Those of these odd numbers, which have 54 bits, lie exactly there.
static bool squares_by_multiplying(lua_State *L) {
    for (int i = 0; i < 64; i++) {
        double x = 0x1p27 - 1 - 131074.0 * i;
        lua_pushnumber(L, x);
        lua_pushnumber(L, 2);
        lua_arith(L, LUA_OPPOW);
        double square = lua_tonumber(L, -1);
        lua_pop(L, 1);
        if (square != x * x) return false;
    }
    return true;
}

// A function with two names, such as `math.atan` and the `math.atan2` that is kept for Lua 5.3, goes by the shorter.
static void learn(tlb_known *known, lua_CFunction function, const char *library, const char *name) {
    struct tlb_known_function *entry = known->functions, learnt = {function, ""};
    snprintf(learnt.name, sizeof learnt.name, "%s%s%s", library, library[0] ? "." : "", name);
    while (entry < known->functions + known->count && entry->function != function) entry++;
    bool is_new = entry == known->functions + known->count;
    if (!function || (is_new ? known->count == TLB_MOST_KNOWN : strlen(entry->name) < strlen(learnt.name))) return;
    known->count += is_new;
    *entry = learnt;
}

// This runs in a state of its own, since opening a library changes the globals and the strings' metatable.
static int learn_all(lua_State *L) {
    static const luaL_Reg libraries[] = {{"", luaopen_base},         {"math", luaopen_math},
                                         {"string", luaopen_string}, {"table", luaopen_table},
                                         {"utf8", luaopen_utf8},     {"coroutine", luaopen_coroutine}};
    tlb_known *known = lua_touserdata(L, 1);
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        luaL_requiref(L, libraries[i].name, libraries[i].func, false);
        for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
            learn(known, lua_tocfunction(L, -1), libraries[i].name, lua_tostring(L, -2));
    }
    lua_getglobal(L, "ipairs");
    lua_newtable(L);
    lua_call(L, 1, 1);
    learn(known, lua_tocfunction(L, -1), "ipairs", "next");
    known->squares_by_multiplying = squares_by_multiplying(L);
    return 0;
}

const tlb_known *tlb_known_of(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &known_key);
    tlb_known *known = lua_touserdata(L, -1);
    lua_pop(L, 1);
    if (known) return known;

    known = memset(lua_newuserdatauv(L, sizeof *known, 0), 0, sizeof *known);
    lua_State *own = luaL_newstate();
    if (!own) tl_raise(L, "not enough memory");
    lua_pushcfunction(own, learn_all);
    lua_pushlightuserdata(own, known);
    int status = lua_pcall(own, 1, 0, 0);
    lua_close(own);
    if (status != LUA_OK) tl_raise(L, "not enough memory");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &known_key);
    return known;
}

const char *tlb_known_name(const tlb_known *known, lua_CFunction function) {
    for (int i = 0; i < known->count; i++)
        if (known->functions[i].function == function) return known->functions[i].name;
    return NULL;
}

lua_CFunction tlb_known_function(const tlb_known *known, const char *name) {
    for (int i = 0; i < known->count; i++)
        if (strcmp(known->functions[i].name, name) == 0) return known->functions[i].function;
    return NULL;
}
