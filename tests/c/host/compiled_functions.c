// Host functions in compiled systems, which must do what they do in the interpreter and stay in their tier.
#include "functions.h"

#include <stdlib.h>

static const char *const tiers[] = {"0", "general", "1"};
enum { INTERPRETED, GENERAL, BLOCKS, TIERS };

typedef struct outcome {
    stage s;
    uint64_t hash;
    char errors[1024];
} outcome;

// The system has `body` as its function. What it adds to `sum` becomes part of the hash.
static void play_tier(outcome *out, int tier, unsigned threads, int count, const char *body) {
    static const char setup[] =
        "for i = 1, %d do w:spawn { Position = { x = i %% 97, y = i }, Sprite = { image = ('ab'):rep(i %% 3), frame = "
        "i, "
        "  on = i %% 5 == 0 and 'rock' or 'grass', scores = { i } }, Hit = i %% 4 == 0 and { entity = 2 } or nil } end "
        "w:set_resource('Hit') local draw, height, RED, sum = host.draw, host.height, { r = 255, b = 1 }, 0 "
        "w:system { name = 'sum', phase = 'post_update', run = function() tally.n = sum RED.b = RED.b + 1 end } "
        "system = w:system { name = 'test', query = { 'Position', 'Sprite', ecs.optional 'Hit' }, "
        "  each = function(e, p, s, hit, dt) %s end }";
    char text[4096];
    setenv("TIDE_COMPILE", tiers[tier], 1);
    stage_open(&out->s, threads);
    snprintf(text, sizeof text, setup, count, body);
    assert_lua(&out->s, text);
    out->errors[0] = '\0';
    for (int frame = 0; frame < 2; frame++) {
        if (tide_step(out->s.h.world, 1) == TIDE_OK) continue;
        const char *message = tide_error(out->s.h.world);
        size_t length = strlen(out->errors);
        snprintf(out->errors + length, sizeof out->errors - length, "%.*s;", (int)strcspn(message, "\n"), message);
    }
    assert_works(&out->s.h, tide_hash(out->s.h.world, &out->hash));
}

static const char STAYS[] = "local i = system:info() assert(i.tier == 'blocks' and i.general == 0, i.reason)";
static const char NO_CALL_OUT[] =
    "local reason = system:info().reason assert(not (reason or ''):find 'C function', reason)";

// `error` is part of the message that the system must raise, or NULL.
static void compare_tiers(const char *body, bool stays, const char *error) {
    outcome all[TIERS];
    for (int tier = 0; tier < TIERS; tier++) {
        play_tier(&all[tier], tier, 1, 200, body);
        cr_assert_str_eq(all[tier].errors, all[0].errors, "%s\n%s\nis not\n%s", body, all[tier].errors, all[0].errors);
        cr_assert(strcmp(all[tier].s.log.data, all[0].s.log.data) == 0, "tier %d made other calls: %s", tier, body);
        cr_assert_eq(all[tier].hash, all[0].hash, "tier %d left another state: %s", tier, body);
    }
    if (error)
        assert_contains(all[0].errors, error);
    else
        cr_assert_str_eq(all[0].errors, "", "%s", all[0].errors);
    if (stays) assert_lua(&all[BLOCKS].s, STAYS);
    if (error) assert_lua(&all[BLOCKS].s, "assert(system:listing():find 'kernel: blocks', system:info().reason)");
    if (stays) assert_lua(&all[GENERAL].s, NO_CALL_OUT);
    for (int tier = 0; tier < TIERS; tier++) stage_close(&all[tier].s);
}

static void compare_all(const char *const *bodies, bool stays) {
    for (; *bodies; bodies++) compare_tiers(*bodies, stays, NULL);
}

Test(compiled_functions, pure_functions_run_in_the_kernel) {
    compare_all(
        (const char *const[]){
            "p.y = height(p.x, p.y + 0.1) + height(s.frame, dt)",
            "p.x = p.x + 1 p.y = host.length(p) p.x = host.length(p) + host.seven()",
            "if p.x > 40 then s.on = host.surface(s.frame) end if host.is_hard(s.on, p.x > 70) then p.y = 0 end",
            "if hit then hit.entity = host.odd(e // 4) hit.found = host.odd(hit.entity) ~= nil end",
            "s.frame = host.measure(s.image) + host.measure(s.on) + host.measure(s.image:sub(1, 1))",
            "local h = host.cast(e, p) if h.found and h.surface == 'rock' then p.y = h.at.x + (h.entity or 0.5) end",
            "p.y = host.length { y = p.x } + host.length(hit and hit.at or p)",
            "p.x = (host.turned(ecs.vec2(p)) + host.turned { y = 0.1 }):length()",
            "p.x = host.by_hand(p.x, p).y + host.by_hand(1, { y = e }).x",
            "for i = 1, s.frame % 4 do p.y = height(p.y, i) end", "s.frame = host.length(w:get(3, 'Position')) // 1",
            NULL},
        true);
}

Test(compiled_functions, effects_keep_their_order_and_see_each_value_as_it_was) {
    compare_all(
        (const char *const[]){
            "draw(p, s)",
            "draw(p, s) p.x = p.x + 0.1 draw(p, s) s.frame = -1 s.tint.g = 3 p.y = 0 draw(p, s) s.frame = e",
            "if p.x % 10 < 3 then host.play(s.image, p.y) else host.paint(RED) end",
            "if hit then draw(hit.at, s) end if p.x > 30 then host.paint(s.tint) end sum = sum + e",
            "for i = 1, s.frame % 5 do host.play('step', height(p.x, i)) end host.paint { g = e % 256 }",
            "for i = 1, 40 do s.frame = i draw(p, s) end",
            "draw({ x = 1 }, { image = s.image, tint = s.tint, frame = e, on = 'rock' })", NULL},
        true);
}

Test(compiled_functions, what_a_kernel_cannot_pass_still_gives_the_same) {
    compare_all(
        (const char *const[]){
            "draw(p, s) if e % 9 == 0 then host.push(p, 1) host.kill_now(e + 1) end draw(p, s)",
            "s.scores[1] = 5 draw(p, s) s.scores[1] = e", "s.image = host.repeated(e) draw(p, host.sprite_of(e))",
            "p.x = host.turned(p).y + host.length(ecs.vec2(1, p.y))", "p.x = host.widen({ first = p.x }).first",
            "p.x = p.x + 1 draw(w:get(e % 7 + 1, 'Position'), s)",
            "local far = w:get(5, 'Sprite') far.frame = far.frame + 1 draw(p, far)",
            "host.paint(setmetatable({ r = 1 }, { __index = { g = 2 } })) host.paint { r = hit and 4 }",
            "host.play('a', 1) if not pcall(host.play, 'b', e % 3 - 1) then p.x = 0 end", NULL},
        false);
}

Test(compiled_functions, a_failure_raises_where_the_script_made_the_call) {
    compare_tiers("p.y = 1 draw(p, s) p.x = height(e == 70 and 1000 or 2, 0)", false, "height: 1000 is off the map");
    compare_tiers("host.play('a', 0) p.x = 1 sum = sum + 1 host.paint(s.tint) host.play('b', 99 - e) p.y = 2 "
                  "s.scores[#s.scores] = 4",
                  false, "play: the volume is -");
    compare_tiers("host.play('a', 0) p.x = 1 sum = sum + 1 draw(p, s) host.play('b', 99 - e) p.y = 2 sum = sum + 1000 "
                  "w:resource('Hit').at.x = e",
                  false, "play: the volume is -");
    compare_tiers("sum = sum + 1 for i = 1, 3 do host.play('a', 150 - e - i) p.x = i end sum = sum + 1000", false,
                  "play: the volume is -");
    compare_tiers("host.play('a', 0) w:send_after(5, 'Position', p) host.play('b', 99 - e) w:destroy_after(7, e)",
                  false, "play: the volume is -");
    compare_tiers("p.y = host.by_hand(90 - p.x, p).x", false, "by_hand: it is negative");
    compare_tiers("host.paint { r = e + 100 }", false, "argument colour.r is u8 and cannot hold 25");
    compare_tiers("draw(p, s) draw(hit and s or p, s)", false, "draw: argument at");
    compare_tiers("draw(p, s) if e == 9 then draw(p) end", false, "takes 2 arguments, not 1");
}

// The system's first entity runs a loop of its own, in each tier.
Test(compiled_functions, loops_over_scattered_entities_and_lifted_loops_call_them_too) {
#define NESTED(loop)                                                                                                   \
    "if e ~= 1 then return end for i = 2, 150, 3 do w:set_parent(i, i + 40) end "                                      \
    "local q = w:query { 'Position', 'Sprite', order = 'parents_first' } for _ = 1, 2 do " loop " end"
    compare_tiers(NESTED("q:each(function(_, a, b) draw(a, b) a.x = height(a.x, 1) draw(a, b) end)"), false, NULL);
    compare_tiers(NESTED("for _, a, b in q:iter() do a.y = host.length(a) draw(a, b) end"), false, NULL);
    compare_tiers(NESTED("pcall(q.each, q, function(id, a) host.play('a', 0) a.x = a.x + 1 host.play('b', 170 - id) "
                         "a.y = 0 end) host.play('after', 1)"),
                  false, NULL);
#undef NESTED
}

static void compare_threads(const char *body) {
    outcome one, four;
    play_tier(&one, INTERPRETED, 1, 9000, body);
    play_tier(&four, BLOCKS, 4, 9000, body);
    cr_assert_str_eq(four.errors, one.errors);
    cr_assert(four.hash == one.hash && strcmp(four.s.log.data, one.s.log.data) == 0, "%s", body);
    stage_close(&one.s);
    stage_close(&four.s);
}

Test(compiled_functions, threads_change_nothing) {
    compare_threads("p.x = p.x + 1 p.y = height(p.x, host.length(p))");
    compare_threads("p.x = 5 p.y = height(e == 3000 and 1000 or 2, p.y)");
    compare_threads("host.play('a', height(p.x, p.y))");
}

static void count_jobs(void *count, void (*task)(void *data, size_t index), void *data, size_t tasks) {
    for (size_t i = tasks; i-- > 0; ++*(size_t *)count) task(data, i);
}

Test(compiled_functions, a_kernel_with_a_pure_function_is_split) {
    size_t tasks = 0;
    setenv("TIDE_COMPILE", "1", 1);
    host h = {.world = tide_world_new(
                  &(tide_world_desc){.types = &native_types, .threads = 2, .jobs = {count_jobs, &tasks}})};
    assert_works(&h, tide_add_function(h.world, height, .kind = TIDE_PURE));
    assert_works(&h, tide_spawn_many(h.world, 50000, &(tide_component){TIDE_ID(Position), NULL}, 1, NULL));
    h.lua = tide_lua_new(h.world, NULL);
    assert_works(&h, load(&h, HEAD "local host = w:host() w:system { name = 'land', query = { 'Position' }, "
                                   "  each = function(e, p) p.y = host.height(p.x, 3) end }"));
    assert_works(&h, tide_step(h.world, 1));
    cr_assert(tasks == 2 && tide_get(h.world, 50000, Position)->y == 3);
    host_close(&h);
}
