// A host with functions of each kind, which write down what they were given.
#ifndef HOST_FUNCTIONS_H
#define HOST_FUNCTIONS_H

#include "fixture.h"

#include <stdarg.h>
#include <tide/vector.h>

TIDE_ENUM(Surface, grass, (rock, (value, 7)));
TIDE_STRUCT(Colour, (uint8_t, r), (uint8_t, g, (default, 9)), (uint8_t, b));
TIDE_LIST(Scores, int32_t);
TIDE_STRUCT(Sprite, (tide_string, image), (Colour, tint), (int32_t, frame), (Surface, on), (Scores, scores));
TIDE_STRUCT(Hit, (bool, found), (tide_entity, entity), (Position, at), (Surface, surface));
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it is meant to be large
TIDE_STRUCT(Slab, (double, first), (float, filler, (align, 1024)));

typedef struct stage {
    host h;
    tide_bytes log;
    const void *address; // of the last struct that `draw` was given
} stage;

TIDE_PRINTF(2) static inline void note(tide_call *call, const char *format, ...) {
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    cr_assert(tide_bytes_append(&((stage *)call->context)->log, line, (size_t)length));
}

TIDE_FUNCTION(float, height, (float, x), (float, y)) {
    if (x == 1000) tide_call_fail(call, "%g is off the map", x);
    return x * 0.5F + y;
}

TIDE_FUNCTION(double, length, (read, Position, p)) { return p->x * 3 + p->y; }
TIDE_FUNCTION(Surface, surface, (int16_t, cell)) { return cell % 3 ? Surface_grass : Surface_rock; }
TIDE_FUNCTION(bool, is_hard, (Surface, on), (bool, wet)) { return on == Surface_rock && !wet; }
TIDE_FUNCTION(tide_entity, odd, (tide_entity, entity)) { return entity % 2 ? entity : 0; }
TIDE_FUNCTION(int64_t, measure, (tide_string, text)) { return (int64_t)(strlen(text.data) * 100 + text.length); }
TIDE_FUNCTION(int32_t, seven) { return 7; }
TIDE_FUNCTION(Slab, widen, (read, Slab, slab)) { return (Slab){slab->first * 2, 0}; }

TIDE_FUNCTION(Hit, cast, (tide_entity, from), (Position, along)) {
    const Tally *tally = tide_get_resource(call->world, Tally);
    return (Hit){along.x > 20, from % 2 ? from : 0, {along.x + (float)tally->n, along.y}, Surface_rock};
}

TIDE_FUNCTION(tide_vec2, turned, (tide_vec2, v)) { return (tide_vec2){-v.y, v.x}; }

TIDE_FUNCTION(tide_string, repeated, (int32_t, count)) {
    static const char text[] = "abcdefghijklmnopqrstuvwxyz";
    return (tide_string){text, (size_t)count % sizeof text};
}

TIDE_FUNCTION(Sprite, sprite_of, (int32_t, score)) {
    static int32_t scores[2];
    scores[0] = scores[1] = score;
    return (Sprite){TIDE_TEXT("made"), {1, 2, 3}, 4, Surface_rock, {scores, 2, 2}};
}

TIDE_FUNCTION(void, draw, (read, Position, at), (read, Sprite, sprite)) {
    ((stage *)call->context)->address = at;
    note(call, "draw %g %g '%.*s' %d %d %d %d\n", at->x, at->y, (int)sprite->image.length,
         sprite->image.length ? sprite->image.data : "", sprite->tint.g, sprite->frame, (int)sprite->on,
         sprite->scores.count ? sprite->scores.items[0] : -1);
}

TIDE_FUNCTION(void, paint, (Colour, colour)) { note(call, "paint %d %d %d\n", colour.r, colour.g, colour.b); }

TIDE_FUNCTION(void, play, (tide_string, sound), (double, volume)) {
    note(call, "play %s %g\n", sound.data, volume);
    if (volume < 0) tide_call_fail(call, "the volume is %g", volume);
}

TIDE_FUNCTION(void, push, (write, Position, p), (float, by)) { p->x += by; }
TIDE_FUNCTION(void, kill_now, (tide_entity, entity)) { note(call, "kill %d\n", tide_destroy(call->world, entity)); }

// It has no `call_many`, and leaves part of its result at the default.
static inline void by_hand(tide_call *call) {
    float by = *(const float *)call->arguments[0];
    ((Position *)call->result)->x = by + ((const Position *)call->arguments[1])->y;
    if (by < 0) tide_call_fail(call, "it is negative");
}

static inline void stage_open(stage *s, unsigned threads) {
    *s = (stage){.h.world = tide_world_new(&(tide_world_desc){.types = &native_types, .threads = threads})};
    tide_world *world = s->h.world;
    assert_works(&s->h, tide_set_resource(world, Tally));
    assert_works(&s->h, tide_add_function(world, height, .kind = TIDE_PURE, .tooltip = "Of the ground"));
#define ADD(name, of_kind) assert_works(&s->h, tide_add_function(world, name, .kind = (of_kind), .context = s))
    ADD(length, TIDE_PURE);
    ADD(surface, TIDE_PURE);
    ADD(is_hard, TIDE_PURE);
    ADD(odd, TIDE_PURE);
    ADD(measure, TIDE_PURE);
    ADD(seven, TIDE_PURE);
    ADD(widen, TIDE_PURE);
    ADD(cast, TIDE_PURE);
    ADD(turned, TIDE_PURE);
    ADD(repeated, TIDE_PURE);
    ADD(sprite_of, TIDE_ORDINARY);
    ADD(draw, TIDE_EFFECT);
    ADD(paint, TIDE_EFFECT);
    ADD(play, TIDE_EFFECT);
    ADD(push, TIDE_ORDINARY);
    ADD(kill_now, TIDE_ORDINARY);
#undef ADD
    const tide_parameter_desc parameters[] = {{.type.id = TIDE_F32}, {.type.name = "Position"}};
    const tide_function_desc desc = {"by_hand",      TIDE_PURE, parameters, 2, .result.desc = TIDE_DESC(Position),
                                     .call = by_hand};
    assert_works(&s->h, tide_function_declare(world, &desc));
    s->h.lua = tide_lua_new(world, NULL);
    cr_assert(s->h.lua && tide_bytes_append(&s->log, "", 0));
}

static inline void stage_close(stage *s) {
    host_close(&s->h);
    tide_bytes_free(&s->log);
}

// Runs a chunk outside any transaction. Returns its error, or NULL.
static inline const char *try_lua(stage *s, const char *text) {
    lua_State *L = tide_lua_state(s->h.lua);
    lua_settop(L, 0);
    lua_pushfstring(L, HEAD "local host = w:host() %s", text);
    return luaL_dostring(L, lua_tostring(L, 1)) ? lua_tostring(L, -1) : NULL;
}

#define assert_lua(s, text)                                                                                            \
    do {                                                                                                               \
        const char *failure = try_lua(s, text);                                                                        \
        cr_assert(!failure, "%s", failure);                                                                            \
    } while (0)

#define assert_raises(s, text, part)                                                                                   \
    do {                                                                                                               \
        const char *failure = try_lua(s, text);                                                                        \
        cr_assert(failure, "no error from: %s", text);                                                                 \
        assert_contains(failure, part);                                                                                \
    } while (0)

#endif
