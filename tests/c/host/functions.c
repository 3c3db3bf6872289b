// Host functions as scripts call them, and the calls for a host's own lua_CFunctions.
#include "functions.h"

Test(host_functions, values_of_each_type_go_in_and_come_out) {
    stage s;
    stage_open(&s, 1);
    assert_lua(&s,
               "assert(host.height(3, 0.25) == 1.75 and host.seven() == 7 and host.missing == nil) "
               "assert(host.surface(3) == 'rock' and host.surface(4.0) == 'grass') "
               "assert(host.is_hard('rock', false) == true and host.is_hard(7, true) == false) "
               "assert(host.odd(3) == 3 and host.odd(4) == nil and host.odd(nil) == nil and host.odd() == nil) "
               "assert(host.measure('ab\\0c') == 204 and host.repeated(3) == 'abc' and host.repeated(0) == '') "
               "assert(host.length { x = 1 } == 3 and host.widen { first = 2 }.first == 4) "
               "assert(host.length(setmetatable({}, { __index = { x = 2, y = 1 } })) == 7) "
               "local hit = host.cast(2, { x = 30, y = 1 }) "
               "assert(hit.found and hit.entity == nil and hit.at.x == 30 and hit.surface == 'rock') "
               "local sprite = host.sprite_of(5) "
               "assert(sprite.image == 'made' and sprite.tint.b == 3 and sprite.scores[2] == 5) "
               "assert(select('#', host.paint {}) == 0 and w:host() == host and next(ecs.new_world():host()) == nil) "
               "host.draw({ y = 2 }, sprite)");
    cr_assert_str_eq(s.log.data, "paint 0 9 0\ndraw 0 2 'made' 2 4 7 5\n");
    stage_close(&s);
}

Test(host_functions, a_reference_is_passed_in_place_and_a_write_marks_it) {
    stage s;
    stage_open(&s, 1);
    assert_lua(&s, "e = w:spawn { Position = { x = 1 }, Sprite = {}, Hit = { at = { x = 5 } } } "
                   "local moved = w:query { 'Position', changed = { 'Position' } } "
                   "local function count() local n = 0 moved:each(function() n = n + 1 end) return n end "
                   "count() host.draw(w:get(e, 'Position'), w:get(e, 'Sprite')) assert(count() == 0) "
                   "host.push(w:get(e, 'Position'), 2) assert(count() == 1 and w:get(e, 'Position').x == 3) "
                   "host.push(w:get(e, 'Hit').at, 2) assert(w:get(e, 'Hit').at.x == 7)");
    cr_assert_eq(s.address, tide_get(s.h.world, tide_entity_next(s.h.world, 0), Position));
    cr_assert_neq(load(&s.h, HEAD "w:host().push(w:get(e, 'Position'), 10) error 'undo it'"), TIDE_OK);
    assert_lua(&s, "assert(w:get(e, 'Position').x == 3)");
    stage_close(&s);
}

Test(host_functions, a_wrong_argument_is_named_and_nothing_is_called) {
    stage s;
    stage_open(&s, 1);
    assert_lua(&s, "e = w:spawn { Position = {}, Sprite = {} }");
    assert_raises(&s, "host.height(1, 'high')", "height: argument y is f32 and cannot hold");
    assert_raises(&s, "host.height(1)", "height(x: f32, y: f32) takes 2 arguments, not 1");
    assert_raises(&s, "host:seven()", "seven() takes 0 arguments, not 1");
    assert_raises(&s, "host.surface(1.5)", "argument cell is i16 and cannot hold 1.5; use // or math.floor");
    assert_raises(&s, "host.surface(40000)", "its range is -32768 to 32767");
    assert_raises(&s, "host.is_hard('mud', true)", "grass, rock");
    assert_raises(&s, "host.play(5, 1)", "argument sound is string");
    assert_raises(&s, "host.paint { g = 300 }", "paint: argument colour.g is u8");
    assert_raises(&s, "host.draw({ z = 1 }, { image = 'a' })", "has no field 'z'");
    assert_raises(&s, "host.draw(w:get(e, 'Sprite'), w:get(e, 'Position'))",
                  "draw: argument at is Position and cannot hold a Sprite");
    assert_raises(&s,
                  "local path = w:resource('Path', { points = ecs.list 'Position' }) path.points = { {} } "
                  "local first = path.points[1] path.points[1] = nil host.push(first, 1)",
                  "not the old value of Path.points[1], which was overwritten, moved or removed");
    assert_raises(&s, "host.push({ x = 1 }, 1)", "must be a reference to a Position that can be written");
    assert_raises(&s, "for _, p in w:query { ecs.readonly 'Position' }:iter() do host.push(p, 1) end",
                  "not a readonly Position");
    assert_raises(&s, "local p = w:get(e, 'Position') w:destroy(e) host.length(p)", "which was destroyed");
    assert_raises(&s, "w:host 'height'", "world:host().name");
    assert_raises(&s, "host.height(1000, 0)", "]:1: height: 1000 is off the map");
    cr_assert_str_eq(s.log.data, "");
    stage_close(&s);
}

TIDE_FUNCTION(int32_t, step_inside) { return tide_step(call->world, 1); }

Test(host_functions, only_an_ordinary_function_changes_the_world_and_none_steps_it) {
    stage s;
    stage_open(&s, 1);
    assert_works(&s.h, tide_lua_free(s.h.lua));
    s.h.lua = tide_lua_new(s.h.world, &(tide_lua_desc){.report = keep_news, .context = &s.h});
    assert_works(&s.h, tide_add_function(s.h.world, kill_now, .name = "sealed", .kind = TIDE_EFFECT, .context = &s));
    assert_works(&s.h, tide_add_function(s.h.world, step_inside));
    assert_lua(&s, "local e, heard = w:spawn { Position = {} } "
                   "w:observe('Position', 'remove', function(gone) heard = gone end) "
                   "host.sealed(e) host.sealed(e) assert(w:alive(e) and host.step_inside() == 3) "
                   "coroutine.wrap(host.kill_now)(e) assert(heard == e and not w:alive(e))");
    cr_assert_str_eq(s.log.data, "kill 3\nkill 3\nkill 0\n");
    cr_assert_eq(s.h.count[TIDE_LUA_WARNING], 1);
    assert_contains(s.h.last[TIDE_LUA_WARNING], "sealed is an effect");
    stage_close(&s);
}

static tide_status step_now(void *context, tide_world *world) {
    (void)context;
    return tide_step(world, 1);
}

TIDE_FUNCTION(int64_t, step_later, (read, Sprite, sprite)) {
    cr_assert_eq(tide_defer(call->world, &(tide_deferred){.call = step_now}), TIDE_OK);
    return (int64_t)(tide_frame(call->world) + sprite->image.length);
}

Test(host_functions, what_a_function_defers_is_done_as_it_returns) {
    stage s;
    stage_open(&s, 1);
    assert_works(&s.h, tide_add_function(s.h.world, step_later));
    assert_lua(&s, "assert(host.step_later { image = 'ab' } == 2 and w:frame() == 1)");
    int64_t result = 0;
    assert_works(&s.h, tide_function_call(tide_function_find(s.h.world, "step_later"),
                                          (void *[]){&(Sprite){.frame = 1}}, &result));
    cr_assert(result == 1 && tide_frame(s.h.world) == 2);
    stage_close(&s);
}

static void count_release(void *count) { ++*(int *)count; }
TIDE_FUNCTION(int32_t, eight) { return 8; }

Test(host_functions, declaring_again_replaces_the_callback_and_contexts_are_released) {
    stage s;
    int first = 0, second = 0;
    stage_open(&s, 1);
    tide_world *world = s.h.world;
    assert_lua(&s, "kept = host.seven");
    assert_works(&s.h, tide_add_function(world, eight, .name = "seven", .kind = TIDE_PURE, .context = &first,
                                         .release = count_release));
    assert_lua(&s, "assert(kept() == 8)");
    cr_assert_eq(tide_add_function(world, eight, .name = "seven", .context = &second, .release = count_release),
                 TIDE_INVALID);
    assert_contains(tide_error(world), "declared already");
    assert_works(&s.h,
                 tide_add_function(world, seven, .kind = TIDE_PURE, .context = &second, .release = count_release));
    cr_assert(first == 1 && second == 0);
    tide_world_free(world);
    cr_assert(first == 1 && second == 1);
    lua_State *L = tide_lua_state(s.h.lua);
    cr_assert(luaL_dostring(L, "kept()"));
    assert_contains(lua_tostring(L, -1), "closed");
    tide_lua_free(s.h.lua);
    tide_bytes_free(&s.log);
}

#define assert_refused(s, call, status, part)                                                                          \
    do {                                                                                                               \
        cr_assert_eq(call, status);                                                                                    \
        assert_contains(tide_error((s)->h.world), part);                                                               \
    } while (0)

TIDE_FUNCTION(void, bump, (write, int32_t, n)) { ++*n; }

Test(host_functions, a_declaration_that_cannot_work_is_refused) {
    stage s;
    stage_open(&s, 1);
    tide_world *world = s.h.world;
    assert_lua(&s, "w:component('Mood', { anger = 'f32' })");
    assert_refused(&s, tide_add_function(world, eight, .kind = TIDE_EFFECT), TIDE_INVALID, "cannot have a result");
    assert_refused(&s, tide_add_function(world, bump, .kind = TIDE_PURE), TIDE_INVALID, "needs a result");
    assert_refused(&s, tide_add_function(world, bump, .kind = TIDE_EFFECT), TIDE_INVALID,
                   "cannot write to parameter 1");
    assert_refused(&s, tide_add_function(world, bump), TIDE_INVALID, "no references to i32");
    tide_function_desc desc = {.name = "feel", .result.name = "Mood"};
    assert_refused(&s, tide_function_declare(world, &desc), TIDE_INVALID, "has no `call`");
    desc.call = tide_call_of_eight;
    assert_refused(&s, tide_function_declare(world, &desc), TIDE_INVALID, "the result of feel: Mood is scripted");
    desc.result.name = "Mod";
    assert_refused(&s, tide_function_declare(world, &desc), TIDE_INVALID, "no type named 'Mod'");
    desc.parameter_count = TIDE_MAX_PARAMETERS + 1;
    assert_refused(&s, tide_function_declare(world, &desc), TIDE_LIMIT, "17 parameters");
    cr_assert(!tide_function_find(world, "feel") && !tide_function_find(world, "bump"));
    stage_close(&s);
}

Test(host_functions, editors_are_told_the_signatures) {
    stage s;
    tide_bytes text = {0};
    stage_open(&s, 1);
    assert_works(&s.h, tide_lua_annotations(s.h.world, &text));
    assert_contains(text.data, "---@class ecs.Host\n---@field height fun(x: number, y: number): number # pure. Of the");
    assert_contains(text.data, "---@field draw fun(at: Position, sprite: Sprite) # effect\n");
    tide_bytes_free(&text);
    stage_close(&s);
}

static int swap_axes(lua_State *L) {
    Position *p = tide_lua_edit(L, 1, TIDE_ID(Position));
    *p = (Position){p->y, p->x};
    return 0;
}

static int x_of(lua_State *L) {
    lua_pushnumber(L, ((const Position *)tide_lua_check(L, -1, TIDE_ID(Position)))->x);
    return 1;
}

static int fetch(lua_State *L) {
    tide_type_id type = tide_type_find(tide_lua_world(L), luaL_checkstring(L, 2));
    lua_pushboolean(L, tide_lua_test(L, 3, type) != NULL);
    tide_lua_push(L, (tide_entity)luaL_checkinteger(L, 1), type);
    tide_lua_push_resource(L, type);
    return 3;
}

Test(host_functions, a_hand_written_binding_checks_and_pushes_references) {
    stage s;
    stage_open(&s, 1);
    lua_State *L = tide_lua_state(s.h.lua);
    lua_register(L, "swap_axes", swap_axes);
    lua_register(L, "x_of", x_of);
    lua_register(L, "fetch", fetch);
    assert_lua(&s, "e = w:spawn { Position = { x = 1, y = 2 }, Hit = { at = { x = 4 } } } "
                   "local moved = w:query { 'Position', changed = { 'Position' } } moved:each(function() end) "
                   "local fits, p, none = fetch(e, 'Position', w:get(e, 'Hit').at) "
                   "assert(fits and p == w:get(e, 'Position') and none == nil) "
                   "assert(x_of(p) == 1 and x_of(w:get(e, 'Hit').at) == 4 and moved:count() == 0) "
                   "swap_axes(p) assert(p.x == 2 and moved:count() == 1) "
                   "fits, none, p = fetch(e, 'Tally', p) assert(not fits and none == nil and p == tally)");
    assert_raises(&s, "x_of { x = 1 }", "bad argument #1 to 'x_of' (a reference to Position is expected, not a table");
    assert_raises(&s, "x_of(tally)", "not one to Tally");
    assert_raises(&s, "for _, p in w:query { ecs.readonly 'Position' }:iter() do swap_axes(p) end", "is readonly");
    assert_raises(&s, "fetch(e, 'Nothing')", "tide_lua_push: no type has the id 0");
    assert_raises(&s,
                  "local other = ecs.new_world() other:component('Position', { x = 'f32' }) "
                  "x_of(other:get(other:spawn { Position = {} }, 'Position'))",
                  "in another world");
    assert_raises(&s, "local p = w:get(e, 'Position') w:remove(e, 'Position') x_of(p)", "no longer has it");
    stage_close(&s);
}
