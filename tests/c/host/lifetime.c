// Making a tide_lua, and closing it, its world and its state in every order.
#include "fixture.h"
#include "lua_state.h"

#include <math.h>
#include <stdlib.h>

static const char game[] = ADDER("1") "local Bag = w:component('Bag', { item = 'any' }) "
                                      "w:observe(Bag, 'remove', function() tally.n = -1 end) "
                                      "kept = w:get(w:spawn { Bag = { item = {} } }, Bag)";

Test(host_lifetime, the_three_close_in_any_order) {
    static const char *const orders[] = {"wls", "wsl", "lws", "lsw", "swl", "slw"};
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++) {
        host h;
        lua_State *L = new_state();
        host_open(&h, (tide_lua_desc){.state = L, .report = keep_news, .budget = 60});
        assert_works(&h, load(&h, game));
        cr_assert_eq(gain(&h), 1);
        for (const char *part = orders[i]; *part; part++) {
            if (*part == 'w') {
                cr_assert_eq(tide_world_free(h.world), TIDE_OK);
                h.world = NULL;
            } else if (*part == 'l') {
                cr_assert_eq(tide_lua_free(h.lua), TIDE_OK);
                h.lua = NULL;
            } else {
                lua_close(L);
                L = NULL;
            }
            if (h.world) cr_assert(gain(&h) == 0 && tide_count(h.world) == 1, "%s", orders[i]);
            if (h.lua) cr_assert(tide_lua_reload(h.lua) == TIDE_INVALID && tide_lua_state(h.lua) == L, "%s", orders[i]);
            if (L) cr_assert(luaL_dostring(L, "return kept.item") && strstr(lua_tostring(L, -1), "closed"));
        }
    }
}

Test(host_lifetime, the_world_may_go_before_a_state_that_tide_made) {
    host h;
    host_open(&h, (tide_lua_desc){0});
    assert_works(&h, load(&h, game));
    cr_assert_eq(tide_world_free(h.world), TIDE_OK);
    cr_assert_eq(tide_lua_load(h.lua, "game.lua"), TIDE_INVALID);
    cr_assert_eq(tide_lua_provide(h.lua, "game.lua", "", 0), TIDE_INVALID);
    cr_assert_eq(tide_lua_free(h.lua), TIDE_OK);
}

Test(host_lifetime, a_world_and_a_state_can_be_bound_again) {
    host h;
    lua_State *L = new_state();
    host_open(&h, (tide_lua_desc){.state = L, .budget = 60});
    assert_works(&h, load(&h, ADDER("1")));
    cr_assert_null(tide_lua_new(h.world, NULL));
    assert_contains(tide_error(h.world), "already");
    tide_world *other = tide_world_new(NULL);
    cr_assert_null(tide_lua_new(other, &(tide_lua_desc){.state = L}));
    assert_contains(tide_error(other), "already");
    tide_world_free(other);
    cr_assert_eq(gain(&h), 1);

    tide_lua_free(h.lua);
    cr_assert(!lua_gethook(L) && lua_gettop(L) == 0);
    h.lua = tide_lua_new(h.world, &(tide_lua_desc){.state = L});
    assert_works(&h, load(&h, ADDER("2")));
    cr_assert_eq(gain(&h), 2);
    host_close(&h);
    lua_close(L);
}

Test(host_lifetime, bad_arguments_are_refused) {
    host h;
    host_open(&h, (tide_lua_desc){0});
    cr_assert_eq(tide_lua_load(h.lua, NULL), TIDE_INVALID);
    cr_assert_eq(tide_lua_provide(h.lua, NULL, "", 0), TIDE_INVALID);
    cr_assert_eq(tide_lua_load(h.lua, "no such file.lua"), TIDE_INVALID);
    assert_contains(tide_error(h.world), "cannot open no such file.lua");
    cr_assert_eq(load(&h, HEAD "w:close()"), TIDE_INVALID);
    tide_lua_free(h.lua);
    cr_assert_null(tide_lua_new(h.world, &(tide_lua_desc){.budget = NAN}));
    cr_assert_null(tide_lua_new(NULL, NULL));
    cr_assert(tide_lua_reload(NULL) == TIDE_INVALID && tide_lua_free(NULL) == TIDE_OK && !tide_lua_state(NULL));
    tide_world_free(h.world);
}

static tide_status meddle(const tide_run *run) {
    host *h = run->context;
    cr_expect_eq(tide_lua_free(h->lua), TIDE_BUSY);
    cr_expect_eq(tide_lua_reload(h->lua), TIDE_BUSY);
    cr_expect_eq(tide_lua_load(h->lua, "game.lua"), TIDE_BUSY);
    return TIDE_OK;
}

static int free_from_lua(lua_State *L) {
    lua_pushboolean(L, tide_lua_free(lua_touserdata(L, lua_upvalueindex(1))) == TIDE_BUSY);
    return 1;
}

Test(host_lifetime, nothing_is_freed_or_loaded_under_running_code) {
    host h;
    host_open(&h, (tide_lua_desc){0});
    lua_State *L = tide_lua_state(h.lua);
    lua_pushlightuserdata(L, h.lua);
    lua_pushcclosure(L, free_from_lua, 1);
    lua_setglobal(L, "is_refused");
    assert_works(&h, load(&h, ADDER("1") "assert(is_refused())"));
    cr_assert_eq(luaL_dostring(L, "assert(is_refused())"), LUA_OK);
    assert_works(&h, tide_system_declare(h.world, &(tide_system_desc){"meddle", .run = meddle, .context = &h}, NULL));
    cr_assert_eq(gain(&h), 1);
    host_close(&h);
}

// Refuses every request once `*left` is used up.
static void *scarce(void *left, void *memory, size_t old_size, size_t size) {
    if (size == 0) {
        free(memory);
        return NULL;
    }
    if ((!memory || size > old_size) && --*(long *)left < 0) return NULL;
    return realloc(memory, size);
}

Test(host_lifetime, a_reload_that_runs_out_of_lua_memory_is_all_or_nothing) {
    enum { PLENTY = 1 << 30 };
    bool finished = false;
    for (long allowed = 0; !finished; allowed++) {
        long left = PLENTY;
        lua_State *L = new_lua_state(scarce, &left);
        host h;
        host_open(&h, (tide_lua_desc){.state = L});
        provide(&h, "amount.lua", "return 1");
        assert_works(&h, load(&h, ADDER("require 'amount'") "require 'amount'"));
        provide(&h, "amount.lua", "return 2");
        provide(&h, "game.lua", ADDER("require 'amount'") "require 'amount' w:tag 'New'");
        left = allowed;
        tide_status status = tide_lua_reload(h.lua);
        finished = left >= 0;
        left = PLENTY;
        cr_assert(!finished || status == TIDE_OK);
        cr_assert_eq(gain(&h), status == TIDE_OK ? 2 : 1, "with %ld allocations", allowed);
        cr_assert_eq(tide_type_find(h.world, "New") != 0, status == TIDE_OK, "with %ld allocations", allowed);
        assert_works(&h, edit(&h, ADDER("10 * require 'amount'")));
        cr_assert_eq(gain(&h), 20);
        host_close(&h);
        lua_close(L);
    }
}

Test(host_lifetime, running_out_of_lua_memory_while_binding_leaves_both_usable) {
    tide_lua *lua = NULL;
    for (long allowed = 0; !lua; allowed++) {
        long left = 1 << 30;
        lua_State *L = new_lua_state(scarce, &left);
        tide_world *world = tide_world_new(NULL);
        left = allowed;
        lua = tide_lua_new(world, &(tide_lua_desc){.state = L, .budget = 1});
        left = 1 << 30;
        tide_lua *second = lua ? lua : tide_lua_new(world, &(tide_lua_desc){.state = L});
        cr_assert(second, "with %ld allocations: %s", allowed, tide_error(world));
        tide_lua_free(second);
        lua_close(L);
        tide_world_free(world);
    }
}
