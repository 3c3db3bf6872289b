// Scripts in a host: beside native systems, from memory, and as the callback hears of them.
#include "fixture.h"

TIDE_SYSTEM(doubles, (write, Position, p)) { p->x *= 2; }

Test(host_scripts, native_and_lua_systems_share_data_and_one_order) {
    host h;
    host_open(&h, (tide_lua_desc){0});
    assert_works(&h, tide_add_system(h.world, doubles));
    tide_entity e = tide_spawn(h.world);
    assert_works(&h, tide_set(h.world, e, Position, {.x = 1}));
    assert_works(&h, load(&h, HEAD "local Heat = w:component('Heat', { degrees = 'f64' }) "
                                   "w:set(w:entities()[1], Heat) "
                                   "w:system { name = 'early', before = { 'doubles' }, query = { 'Position' }, "
                                   "  each = function(e, p) p.x = p.x + 2 end } "
                                   "w:system { name = 'late', query = { 'Position', Heat }, "
                                   "  each = function(e, p, heat) heat.degrees = p.x + 0.5 end }"));
    assert_works(&h, tide_step(h.world, 1));
    tide_type_id heat = tide_type_find(h.world, "Heat");
    double degrees = 0;
    tide_path_get(tide_type_get(h.world, heat), tide_get_id(h.world, e, heat), "degrees", TIDE_F64, &degrees);
    cr_assert(tide_get(h.world, e, Position)->x == 6 && degrees == 6.5);

    assert_works(&h, edit(&h, HEAD "w:component('Heat', { label = 'string', degrees = 'f32' })"));
    assert_works(&h, tide_step(h.world, 1));
    tide_path_get(tide_type_get(h.world, heat), tide_get_id(h.world, e, heat), "degrees", TIDE_F64, &degrees);
    cr_assert(tide_get(h.world, e, Position)->x == 12 && degrees == 6.5);
    host_close(&h);
}

Test(host_scripts, modules_come_from_memory_too) {
    host h;
    host_open(&h, (tide_lua_desc){0});
    provide(&h, "ai/path.lua", "return 1");
    provide(&h, "levels/near/init.lua", "return 10");
    provide(&h, "levels/one.lua", "local n = require 'ai.path' + require 'near' " ADDER("n"));
    assert_works(&h, tide_lua_load(h.lua, "./levels/one.lua"));
    cr_assert_eq(gain(&h), 11);
    provide(&h, "ai/path.lua", "return 2");
    cr_assert_eq(gain(&h), 11);
    assert_works(&h, tide_lua_reload(h.lua));
    cr_assert_eq(gain(&h), 12);
    provide(&h, "ai/path.lua", "return return");
    cr_assert_eq(tide_lua_reload(h.lua), TIDE_INVALID);
    assert_contains(tide_error(h.world), "ai/path.lua:1:");
    assert_works(&h, tide_lua_reload(h.lua));
    cr_assert_eq(gain(&h), 12);
    host_close(&h);
}

Test(host_scripts, a_provided_text_stands_in_for_the_disk_until_it_is_withdrawn) {
    const char *path = TIDE_TEST_DATA "/scripts/adds_seven.lua";
    host h;
    host_open(&h, (tide_lua_desc){0});
    assert_works(&h, tide_lua_provide(h.lua, path, ADDER("1") "not this", strlen(ADDER("1"))));
    assert_works(&h, tide_lua_load(h.lua, path));
    assert_works(&h, tide_lua_reload(h.lua));
    cr_assert_eq(gain(&h), 1);
    assert_works(&h, tide_lua_provide(h.lua, path, NULL, 0));
    assert_works(&h, tide_lua_reload(h.lua));
    cr_assert_eq(gain(&h), 7);
    host_close(&h);
}

Test(host_scripts, the_callback_hears_what_a_reload_changed) {
    host h;
    host_open(&h, (tide_lua_desc){.report = keep_news});
    assert_works(&h, load(&h, ADDER("1") "w:component('Unit', { a = 'i32', b = 'i32', c = 'i32', d = 'i32' }) "
                                         "w:tag 'Old' w:system { name = 'old', run = function() end }"));
    assert_works(&h, tide_lua_reload(h.lua));
    cr_assert_eq(h.count[TIDE_LUA_RELOADED], 0);
    assert_works(&h, edit(&h, ADDER("2") "w:tag 'Ghost' w:system { name = 'new', run = function() end } "
                                         "w:component('Unit', { a = 'f64', z = { 'i32', was = 'b' }, "
                                         "  d = { 'i32', default = 1 }, e = 'bool' })"));
    assert_contains(h.last[TIDE_LUA_RELOADED], "reloaded game.lua in ");
    assert_contains(h.last[TIDE_LUA_RELOADED], " ms\n"
                                               "  systems replaced: add\n"
                                               "  systems added: new\n"
                                               "  systems removed: old\n"
                                               "  Unit.a changed from i32 to f64\n"
                                               "  Unit.d changed\n"
                                               "  Unit.e added\n"
                                               "  Unit.z renamed from b\n"
                                               "  Unit.c dropped, its values kept dormant\n"
                                               "  types newly declared: Ghost\n"
                                               "  types no longer declared, whose values stay: Old");
    cr_assert(h.count[TIDE_LUA_RELOADED] == 1 && h.count[TIDE_LUA_WARNING] == 0 && h.count[TIDE_LUA_ERROR] == 0);
    host_close(&h);
}

Test(host_scripts, the_callback_hears_of_a_failed_reload_once_and_of_its_end) {
    host h;
    host_open(&h, (tide_lua_desc){.report = keep_news});
    assert_works(&h, load(&h, ADDER("1")));
    cr_assert_eq(edit(&h, HEAD "w:observe('Position', 'add', function() error 'no' end) w:spawn { Position = {} }"),
                 TIDE_INVALID);
    assert_works(&h, tide_lua_reload(h.lua));
    assert_contains(h.last[TIDE_LUA_ERROR], "game.lua:1: no");
    assert_works(&h, edit(&h, ADDER("1")));
    cr_assert(h.count[TIDE_LUA_ERROR] == 1 && h.count[TIDE_LUA_RELOADED] == 1 && h.count[TIDE_LUA_WARNING] == 0);
    host_close(&h);
}

Test(host_scripts, only_a_reload_that_spawns_at_top_level_warns) {
    host h;
    host_open(&h, (tide_lua_desc){.report = keep_news});
    assert_works(&h, load(&h, HEAD "w:spawn()"));
    cr_assert_eq(h.count[TIDE_LUA_WARNING], 0);
    assert_works(&h, edit(&h, HEAD "\nw:spawn_many(2, {})\nw:spawn()"));
    assert_contains(h.last[TIDE_LUA_WARNING], "game.lua:2: this spawns at top level");
    assert_works(&h, edit(&h, HEAD "w:clone(w:entities()[1])"));
    cr_assert(h.count[TIDE_LUA_WARNING] == 2 && tide_count(h.world) == 5);
    host_close(&h);
}

Test(host_scripts, a_file_that_uses_one_name_for_two_systems_is_warned_of) {
    host h;
    host_open(&h, (tide_lua_desc){.report = keep_news});
    assert_works(&h, load(&h, ADDER("1") "\n" ADDER("2")));
    cr_assert(gain(&h) == 2 && h.count[TIDE_LUA_WARNING] == 1);
    cr_assert_str_eq(h.last[TIDE_LUA_WARNING],
                     "game.lua:2: this replaces the system 'add' of game.lua:1: rename one to keep both");
    assert_works(&h, edit(&h, "\n\n" ADDER("3")));
    cr_assert_eq(h.count[TIDE_LUA_WARNING], 1);
    host_close(&h);
}

Test(host_scripts, errors_of_systems_go_to_the_script_else_the_callback_else_the_caller) {
#define FAILS HEAD "w:system { name = 'fails', run = function() error 'boom' end } "
    host h;
    host_open(&h, (tide_lua_desc){.report = keep_news});
    assert_works(&h, load(&h, FAILS "w:on_error(function() tally.n = tally.n + 1 end)"));
    cr_assert(gain(&h) == 1 && h.count[TIDE_LUA_ERROR] == 0);
    assert_works(&h, edit(&h, FAILS "w:on_error(nil)"));
    cr_assert(gain(&h) == 0 && h.count[TIDE_LUA_ERROR] == 1);
    assert_contains(h.last[TIDE_LUA_ERROR], "game.lua:1: boom");
    cr_assert_eq(edit(&h, FAILS "w:on_error(print) error()"), TIDE_INVALID);
    cr_assert(gain(&h) == 0 && h.count[TIDE_LUA_ERROR] == 3);
    host_close(&h);

    host_open(&h, (tide_lua_desc){0});
    assert_works(&h, load(&h, FAILS));
    cr_assert_eq(tide_step(h.world, 1), TIDE_FAILED);
    assert_contains(tide_error(h.world), "game.lua:1: boom");
    host_close(&h);
}

Test(host_scripts, annotations_cover_native_and_scripted_types) {
    host h;
    host_open(&h, (tide_lua_desc){0});
    assert_works(&h, load(&h, HEAD "w:enum('Mode', { 'on', 'off' }) w:flags('Can', { 'swim' }) "
                                   "w:component('Unit', { { 'mode', 'Mode' }, { 'path', ecs.list 'Position' }, "
                                   "  { 'private', ecs.map('string', 'entity') }, { 'rgb', ecs.array('u8', 3) } })"));
    tide_bytes text = {0};
    assert_works(&h, tide_lua_annotations(h.world, &text));
    assert_works(&h, tide_lua_annotations(h.world, &text));
    cr_assert(strncmp(text.data, "---@meta", 8) == 0 && !strstr(text.data + 1, "---@meta"));
    assert_contains(text.data, "---@class Position\n---@field x number # f32. Metres east\n");
    assert_contains(text.data, "---@alias Mode\n---| \"on\"\n---| \"off\"\n");
    assert_contains(text.data, "---@field swim boolean");
    assert_contains(text.data, "---@field path ecs.List<Position> #");
    assert_contains(text.data, "---@field [\"private\"] table<string, ecs.Entity?> #");
    assert_contains(text.data, "---@field rgb (integer)[] #");
    tide_bytes_free(&text);
    host_close(&h);
}

static void fail_while_listening(void *context, tide_lua_news news, const char *message) {
    tide_fail(((host *)context)->world, "a call of the callback's own failed");
    keep_news(context, news, message);
}

Test(host_scripts, a_failing_call_in_the_callback_leaves_the_message_alone) {
    host h;
    host_open(&h, (tide_lua_desc){.report = fail_while_listening});
    cr_assert_eq(load(&h, "error 'boom'"), TIDE_INVALID);
    assert_contains(h.last[TIDE_LUA_ERROR], "game.lua:1: boom");
    assert_contains(tide_error(h.world), "game.lua:1: boom");
    host_close(&h);
}
