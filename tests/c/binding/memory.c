// Fails each allocation in turn, Lua's and Tide's, through a script that uses the whole module. Each failure must be a
// Lua error about memory that leaves the world consistent and leaks nothing.
#include <criterion/criterion.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <tide/lua.h>
#include <unistd.h>

#include "lua_state.h"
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

static const char *const FILES[][2] = {
    {"game.lua",
     "local w, part = require('ecs').world(), require 'part'\n"
     "local log = w:state 'log'\n"
     "w:observe('Part', 'add', function() log.added = true end)\n"
     "w:system { name = 'age', query = { 'Part' }, each = function(_, p) p.age = p.age + part.version end }\n"
     "w:system { name = 'make', run = function() log.version = part.version; w:spawn { Part = {} } end }\n"
     "if part.version == 3 then w:destroy(w:query { 'Part' }:first()); error 'a bad edit' end"},
    {"part.lua", "require('ecs').world():component('Part', { age = 'i32', note = 'string' }) return { version = 1 }"},
    {"good.lua", "require('ecs').world():component('Part', { age = 'f64' }) return { version = 2 }"},
    {"bad.lua", "require('ecs').world():component('Part', { age = 'f32', note = 'string' }) return { version = 3 }"},
    {"pet.json", "{ \"entities\": [ { \"id\": \"a\" }, { \"id\": \"b\", \"parent\": \"a\", \"name\": \"tail\" } ] }"},
    {"level.json", "{ \"resources\": { \"Score\": {} }, \"entities\": [ { \"id\": \"pet\", \"prefab\": \"pet.json\",\n"
                   "  \"overrides\": { \"b\": { \"Unit\": { \"by\": { \"k\": {} }, \"bag\": [1] } } } } ] }"},
    {"written", ""},
};

static char folder[] = "/tmp/tide-binding-XXXXXX";

static void write_files(void) {
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) {
        if (access(FILES[i][0], F_OK) == 0 && strcmp(FILES[i][0], "part.lua") != 0) continue;
        FILE *file = fopen(FILES[i][0], "w");
        if (!file || fputs(FILES[i][1], file) < 0 || fclose(file) != 0) cr_assert_fail("cannot write %s", FILES[i][0]);
    }
}

static void enter_folder(void) { cr_assert(mkdtemp(folder) && chdir(folder) == 0); }

static void remove_folder(void) {
    for (size_t i = 0; i < sizeof FILES / sizeof *FILES; i++) unlink(FILES[i][0]);
    rmdir(folder);
}

// Returns whether the allocation was reached.
static bool play(bool starve_lua, size_t turn) {
    write_files();
    // Lua collects and tries once more before it gives up.
    rationed for_lua = {.failures = 2}, for_tide = {.failures = 1}, *starved = starve_lua ? &for_lua : &for_tide;
    tide_world *world =
        tide_world_new(&(tide_world_desc){.allocator = {allocate_for_tide, release_for_tide, &for_tide}});
    lua_State *L = new_lua_state(allocate_for_lua, &for_lua);
    luaL_openlibs(L);
    tide_lua *lua = tide_lua_new(world, &(tide_lua_desc){.state = L});
    if (luaL_loadfile(L, TIDE_TEST_DATA "/binding/scenario.lua")) cr_assert_fail("%s", lua_tostring(L, -1));
    luaL_requiref(L, "ecs", luaopen_ecs, 0);

    starved->countdown = turn;
    bool raised = lua_pcall(L, 1, 0, 0) != LUA_OK;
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

// Each turn plays the script up to its allocation, so failing them all takes time with the square of their number. That
// is left to runs with TIDE_LONG set. The stride of other runs is odd, so that they still close in both orders.
static size_t play_all(bool starve_lua) {
    size_t turn = 1, stride = getenv("TIDE_LONG") ? 1 : 7;
    while (play(starve_lua, turn)) turn += stride;
    cr_log_info("%zu allocations failed in turn", (turn - 1) / stride);
    return turn;
}

TestSuite(memory, .init = enter_folder, .fini = remove_folder, .timeout = 1200);

Test(memory, each_of_luas_allocations_may_fail) { cr_assert_gt(play_all(true), 1000); }

Test(memory, each_of_tides_allocations_may_fail) { cr_assert_gt(play_all(false), 1000); }
