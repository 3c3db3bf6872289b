// A world with native types, and a tide_lua whose news is kept for the tests to read.
#ifndef HOST_FIXTURE_H
#define HOST_FIXTURE_H

#include <criterion/criterion.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>
#include <tide/lua.h>
#include <tide/tide.h>
#include <tide/typed.h>

TIDE_STRUCT(Position, (float, x, (tooltip, "Metres\neast")), (float, y));
TIDE_STRUCT(Tally, (int64_t, n));
TIDE_TYPELIST(native_types, Position, Tally);

#define HEAD "local ecs = require 'ecs' local w = ecs.world() local tally = w:resource 'Tally' "
#define ADDER(amount) HEAD "w:system { name = 'add', run = function() tally.n = tally.n + " amount " end } "

#define assert_contains(text, part) cr_assert(strstr(text, part), "'%s' is not in: %s", part, text)
#define assert_works(h, call) cr_assert_eq(call, TIDE_OK, "%s", tide_error((h)->world))

typedef struct host {
    tide_world *world;
    tide_lua *lua;
    int count[TIDE_LUA_ERROR + 1];
    char last[TIDE_LUA_ERROR + 1][2048];
} host;

static inline void keep_news(void *context, tide_lua_news news, const char *message) {
    host *h = context;
    h->count[news]++;
    snprintf(h->last[news], sizeof h->last[news], "%s", message);
}

static inline void host_open(host *h, tide_lua_desc desc) {
    *h = (host){.world = tide_world_new(&(tide_world_desc){.types = &native_types})};
    assert_works(h, tide_set_resource(h->world, Tally));
    desc.context = h;
    h->lua = tide_lua_new(h->world, &desc);
    cr_assert(h->lua, "%s", tide_error(h->world));
}

static inline void host_close(host *h) {
    cr_assert_eq(tide_lua_free(h->lua), TIDE_OK);
    cr_assert_eq(tide_world_free(h->world), TIDE_OK);
}

static inline void provide(host *h, const char *path, const char *text) {
    assert_works(h, tide_lua_provide(h->lua, path, text, strlen(text)));
}

static inline tide_status load(host *h, const char *text) {
    provide(h, "game.lua", text);
    return tide_lua_load(h->lua, "game.lua");
}

static inline tide_status edit(host *h, const char *text) {
    provide(h, "game.lua", text);
    return tide_lua_reload(h->lua);
}

// How much one frame adds to the tally.
static inline int64_t gain(host *h) {
    int64_t before = tide_get_resource(h->world, Tally)->n;
    assert_works(h, tide_step(h->world, 1));
    return tide_get_resource(h->world, Tally)->n - before;
}

static inline lua_State *new_state(void) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    return L;
}

#endif
