// Fails each allocation in turn, Lua's and Tide's, through a script that uses the whole module. Each failure must be a
// Lua error about memory that leaves the world consistent and leaks nothing.
#include <criterion/criterion.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <tide/lua.h>
#include <unistd.h>

#include "save_checks.h"

typedef struct rationed {
    size_t live;
    size_t countdown; // to the first allocation that fails; zero for none
    int failures;     // how many then fail in a row
    bool failed;
} rationed;

static bool refuses(rationed *memory) {
    if (memory->countdown != 1) {
        memory->countdown -= memory->countdown > 0;
        return false;
    }
    if (--memory->failures == 0) memory->countdown = 0;
    return memory->failed = true;
}

static void *allocate_for_lua(void *context, void *block, size_t old_size, size_t size) {
    rationed *memory = context;
    if (!block) old_size = 0;
    if (size > old_size && refuses(memory)) return NULL;
    memory->live += size - old_size;
    if (size) return realloc(block, size);
    free(block);
    return NULL;
}

static void *allocate_for_tide(void *context, size_t size, size_t align) {
    void *block = NULL;
    if (refuses(context) || posix_memalign(&block, align < sizeof block ? sizeof block : align, size) != 0) return NULL;
    ((rationed *)context)->live += size;
    return block;
}

static void release_for_tide(void *context, void *block, size_t size, size_t align) {
    (void)align;
    ((rationed *)context)->live -= size;
    free(block);
}

// Returns whether the allocation was reached.
static bool play(bool starve_lua, size_t turn, const char *path) {
    // Lua collects and tries once more before it gives up.
    rationed for_lua = {.failures = 2}, for_tide = {.failures = 1}, *starved = starve_lua ? &for_lua : &for_tide;
    tide_world *world =
        tide_world_new(&(tide_world_desc){.allocator = {allocate_for_tide, release_for_tide, &for_tide}});
    lua_State *L = lua_newstate(allocate_for_lua, &for_lua);
    luaL_openlibs(L);
    tide_lua *lua = tide_lua_new(world, &(tide_lua_desc){.state = L});
    if (luaL_loadfile(L, TIDE_TEST_DATA "/binding/scenario.lua")) cr_assert_fail("%s", lua_tostring(L, -1));
    luaL_requiref(L, "ecs", luaopen_ecs, 0);
    lua_pushstring(L, path);

    starved->countdown = turn;
    bool raised = lua_pcall(L, 2, 0, 0) != LUA_OK;
    starved->countdown = 0;
    if (raised && !(starved->failed && strstr(lua_tostring(L, -1), "memory")))
        cr_assert_fail("turn %zu: %s", turn, lua_tostring(L, -1));

    // Each of them is closed first in some turns.
    if (turn % 2) lua_close(L);
    const char *fault = fault_in_loaded_world(world);
    if (fault) cr_assert_fail("turn %zu: %s", turn, fault);
    tide_world_free(world);
    if (turn % 2 == 0) lua_close(L);
    tide_lua_free(lua);
    if (for_lua.live || for_tide.live)
        cr_assert_fail("turn %zu: %zu and %zu bytes leaked", turn, for_lua.live, for_tide.live);
    return starved->failed;
}

static size_t play_all(bool starve_lua) {
    char path[] = "/tmp/tide-binding-XXXXXX";
    cr_assert_eq(close(mkstemp(path)), 0);
    size_t turn = 1;
    while (play(starve_lua, turn, path)) turn++;
    unlink(path);
    return turn;
}

TestSuite(memory, .timeout = 300);

Test(memory, each_of_luas_allocations_may_fail) { cr_assert_gt(play_all(true), 500); }

Test(memory, each_of_tides_allocations_may_fail) { cr_assert_gt(play_all(false), 10); }
