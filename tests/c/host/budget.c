// The time budget ends an endless loop wherever it is, and the game runs on.
#include "fixture.h"

#include <stdlib.h>

#define SPIN "while true do end"

TestSuite(host_budget, .timeout = 120);

static const char *const endless[] = {
    SPIN,
    "while true do pcall(function() " SPIN " end) end",
    "while true do xpcall(function() " SPIN " end, debug.traceback) end",
    "coroutine.wrap(function() " SPIN " end)()",
    "while true do coroutine.resume(coroutine.create(function() while true do pcall(pcall, error) end end)) end",
    "local function f() return f() end f()",
    "while true do w:spawn { Position = {} } end",
    "w:query { 'Position' }:each(function(e, p) while true do p.x = p.x + 1 end end)",
    "while true do pcall(require, 'spins') package.loaded.spins = nil end",
};

static void open_with_budget(host *h) {
    host_open(h, (tide_lua_desc){.report = keep_news, .budget = 0.2});
    provide(h, "spins.lua", SPIN);
    assert_works(h, tide_set(h->world, tide_spawn(h->world), Position));
}

static void assert_stopped(const host *h, int errors) {
    cr_assert_eq(h->count[TIDE_LUA_ERROR], errors, "%s", h->last[TIDE_LUA_ERROR]);
    assert_contains(h->last[TIDE_LUA_ERROR], "game.lua:1: stopped at the time budget of 0.2 s");
    assert_contains(h->last[TIDE_LUA_ERROR], "stack traceback");
}

Test(host_budget, a_top_level_that_never_ends_fails_the_reload) {
    host h;
    open_with_budget(&h);
    assert_works(&h, load(&h, ADDER("1")));
    for (int i = 0; i < (int)(sizeof endless / sizeof *endless); i++) {
        char text[512];
        snprintf(text, sizeof text, ADDER("2") "%s", endless[i]);
        cr_assert_eq(edit(&h, text), TIDE_INVALID);
        assert_stopped(&h, i + 1);
        cr_assert(gain(&h) == 1 && tide_count(h.world) == 1);
    }
    host_close(&h);
}

Test(host_budget, a_system_that_never_ends_fails_and_the_next_one_runs) {
    for (size_t i = 0; i < sizeof endless / sizeof *endless; i++) {
        host h;
        open_with_budget(&h);
        char text[512];
        snprintf(text, sizeof text,
                 ADDER("1") "w:system { name = 'spin', before = { 'add' }, run = function() %s end }", endless[i]);
        assert_works(&h, load(&h, text));
        cr_assert_eq(gain(&h), 1);
        assert_stopped(&h, 1);
        host_close(&h);
    }
}

Test(host_budget, it_covers_each_when_observers_and_coroutines_that_span_frames) {
    host h;
    open_with_budget(&h);
    assert_works(&h, load(&h, HEAD "w:system { name = 's', query = { 'Position' }, each = function(e, p) "
                                   "  while p.y == 0 do p.x = p.x + 1 end end }"));
    gain(&h);
    assert_stopped(&h, 1);
    assert_works(&h, edit(&h, HEAD "w:system { name = 's', when = function() " SPIN " end, run = print }"));
    gain(&h);
    assert_stopped(&h, 2);
    assert_works(&h, edit(&h, HEAD "w:system { name = 's', run = coroutine.wrap(function() coroutine.yield() " SPIN
                                   " end) } w:observe('Position', 'add', function() " SPIN " end)"));
    gain(&h);
    gain(&h);
    assert_stopped(&h, 3);
    assert_works(&h, tide_set(h.world, tide_spawn(h.world), Position));
    assert_stopped(&h, 4);
    host_close(&h);
}

// No entity of the second system loops for long, but together they would take many seconds.
static void assert_compiled_systems_are_stopped(void) {
    static const char *const loops[] = {"while x >= 0 do x = x + 1 end", "for i = 1, 10000 do x = (x + i) % 7 end"};
    for (size_t i = 0; i < sizeof loops / sizeof *loops; i++) {
        host h;
        open_with_budget(&h);
        char text[512];
        snprintf(text, sizeof text,
                 HEAD "w:system { name = 's', compile = true, "
                      "query = { 'Position' }, each = function(e, p) local x = p.x %s p.y = x + 1 end }",
                 loops[i]);
        assert_works(&h, tide_spawn_many(h.world, 300000, &(tide_component){TIDE_ID(Position), NULL}, 1, NULL));
        assert_works(&h, load(&h, text));
        gain(&h);
        assert_stopped(&h, 1);
        host_close(&h);
    }
}

Test(host_budget, it_stops_a_system_that_runs_in_blocks) {
    unsetenv("TIDE_COMPILE");
    assert_compiled_systems_are_stopped();
}

Test(host_budget, it_stops_a_system_in_the_general_tier) {
    setenv("TIDE_COMPILE", "general", 1);
    assert_compiled_systems_are_stopped();
}

Test(host_budget, a_function_that_was_stopped_gets_little_time_until_the_next_edit) {
    host h;
    host_open(&h, (tide_lua_desc){.report = keep_news, .budget = 3});
    // It never ends in the first frame, and needs 0.06 s of the processor in later ones.
    const char *text = HEAD "w:system { name = 'slow', run = function() local began = os.clock()\n"
                            "  while w:frame() == 1 or os.clock() - began < 0.06 do end tally.n = tally.n + 1 end } ";
    assert_works(&h, load(&h, text));
    cr_assert(gain(&h) == 0 && gain(&h) == 0 && h.count[TIDE_LUA_ERROR] == 2);
    assert_contains(h.last[TIDE_LUA_ERROR], "stopped at the time budget");
    assert_works(&h, tide_lua_load(h.lua, "game.lua"));
    cr_assert_eq(gain(&h), 1);
    host_close(&h);
}

Test(host_budget, time_between_calls_does_not_count) {
    host h;
    open_with_budget(&h);
    assert_works(&h, load(&h, ADDER("(function() local n = 0 for i = 1, 1000 do n = n + 1 end return n end)()")));
    const char *wait = "local began = os.clock() while os.clock() - began < 0.3 do end";
    cr_assert_eq(luaL_dostring(tide_lua_state(h.lua), wait), LUA_OK);
    cr_assert(gain(&h) == 1000 && h.count[TIDE_LUA_ERROR] == 0);
    host_close(&h);
}

// The budget names the line that its hook finds, so each instruction that compiled code runs must have one.
Test(host_budget, a_count_hook_always_finds_a_line) {
    host h;
    setenv("TIDE_COMPILE", "1", 1);
    host_open(&h, (tide_lua_desc){0});
    assert_works(&h, load(&h, HEAD "local least, kept = 1, {} local function look() "
                                   "  local at = debug.getinfo(2, 'Sl') "
                                   "  if at.short_src == 'game.lua' then least = math.min(least, at.currentline) end "
                                   "end "
                                   "w:system { name = 'make', run = function() debug.sethook(look, '', 1) "
                                   "  for i = 1, 300 do kept[i] = function() return i end end "
                                   "  debug.sethook() assert(least == 1, least) end }"));
    for (int frame = 0; frame < 5; frame++) assert_works(&h, tide_step(h.world, 1));
    host_close(&h);
}
