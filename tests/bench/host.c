// Where Tide meets its host: host functions against the same loops in C, C++ lambdas, and look-up handles.
#include "bench.h"
#include "host/sides.h"

#include <tide/lua.h>

TIDE_STRUCT(Sprite, (int32_t, image), (float, scale, (default, 1)));
TIDE_TYPELIST(types, Position, Velocity, Sprite);

enum { COUNT = 100000, FRAMES = 20, PASSES = 5 };

typedef struct quad {
    float x, y, scale;
    int32_t image;
} quad;

typedef struct side {
    tide_world *world;
    tide_lua *lua;
    quad *quads;
    size_t drawn;
} side;

// The C systems can inline these, as they could in a game.

static inline float corner(int32_t x, int32_t y) {
    uint32_t bits = (uint32_t)x * 374761393U + (uint32_t)y * 668265263U;
    bits = (bits ^ bits >> 13) * 1274126177U;
    return (float)((bits ^ bits >> 16) & 0xFFFF) / 65535;
}

static inline float value_noise(float x, float y) {
    float left = floorf(x), top = floorf(y), u = x - left, v = y - top;
    int32_t i = (int32_t)left, j = (int32_t)top;
    u = u * u * (3 - 2 * u);
    v = v * v * (3 - 2 * v);
    float upper = corner(i, j) + (corner(i + 1, j) - corner(i, j)) * u;
    float lower = corner(i, j + 1) + (corner(i + 1, j + 1) - corner(i, j + 1)) * u;
    return upper + (lower - upper) * v;
}

static inline void add_quad(side *s, const Position *at, const Sprite *sprite) {
    if (s->drawn < COUNT) s->quads[s->drawn++] = (quad){at->x, at->y, sprite->scale, sprite->image};
}

TIDE_FUNCTION(float, noise, (float, x), (float, y)) { return value_noise(x, y); }
TIDE_FUNCTION(float, slope, (float, x), (float, y)) { return x * 0.5F + y; }
TIDE_FUNCTION(void, draw, (read, Position, at), (read, Sprite, sprite)) { add_quad(call->context, at, sprite); }

TIDE_SYSTEM(drift, (read, Position, p), (write, Velocity, v)) { v->x = value_noise(p->x, p->y); }
TIDE_SYSTEM(slide, (read, Position, p), (write, Velocity, v)) { v->x = p->x * 0.5F + p->y; }
TIDE_SYSTEM(draw_all, (read, Position, p), (read, Sprite, sprite)) { add_quad(batch->context, p, sprite); }

static void open_side(side *s, size_t count) {
    *s = (side){.world = tide_world_new(&(tide_world_desc){.types = &types}), .quads = calloc(COUNT, sizeof(quad))};
    for (size_t i = 0; i < count; i++) {
        tide_entity e = tide_spawn(s->world);
        tide_set(s->world, e, Position, {(float)(i % 997) * 0.37F, (float)(i % 613) * 0.61F});
        tide_set(s->world, e, Velocity);
        tide_set(s->world, e, Sprite, {(int32_t)(i % 16), 1});
    }
    tide_pack(s->world);
}

static void close_side(side *s) {
    tide_lua_free(s->lua);
    tide_world_free(s->world);
    free(s->quads);
}

static void frames(void *context) {
    side *s = context;
    for (int i = 0; i < FRAMES; i++) {
        s->drawn = 0;
        if (tide_step(s->world, 1.0 / 64) != TIDE_OK) fprintf(stderr, "%s\n", tide_error(s->world));
    }
}

static uint64_t digest(void *context) {
    const side *s = context;
    uint64_t sum = s->drawn;
    for (tide_entity e = 0; (e = tide_entity_next(s->world, e));) {
        float value = tide_get(s->world, e, Velocity)->x * 4096 + tide_get(s->world, e, Position)->x;
        sum = sum * 31 + (uint64_t)(int64_t)value;
    }
    for (const quad *q = s->quads; q < s->quads + s->drawn; q++) sum = sum * 31 + (uint64_t)q->x + (uint64_t)q->image;
    return sum;
}

static void compare(const char *name, side *tide, const char *baseline, side *other, double target) {
    bench_run(&(bench_row){name, (double)COUNT * FRAMES,
                           .sides = {{"Tide", .run = frames, .result = digest, .context = tide},
                                     {baseline, .run = frames, .result = digest, .context = other, .target = target}}});
    close_side(tide);
    close_side(other);
}

static void open_scripted(side *s, const char *second, const char *body) {
    char text[512];
    open_side(s, COUNT);
    tide_add_function(s->world, noise, .kind = TIDE_PURE);
    tide_add_function(s->world, slope, .kind = TIDE_PURE);
    tide_add_function(s->world, draw, .kind = TIDE_EFFECT, .context = s);
    s->lua = tide_lua_new(s->world, NULL);
    int length =
        snprintf(text, sizeof text,
                 "local world = require('ecs').world() local host = world:host() "
                 "world:system { name = 'calls', query = { 'Position', '%s' }, each = function(e, p, c) %s end }",
                 second, body);
    tide_lua_provide(s->lua, "calls.lua", text, (size_t)length);
    if (tide_lua_load(s->lua, "calls.lua") != TIDE_OK) fprintf(stderr, "%s\n", tide_error(s->world));
}

static void measure_functions(void) {
    side script, native;
    open_scripted(&script, "Velocity", "c.x = host.noise(p.x, p.y)");
    open_side(&native, COUNT);
    tide_add_system(native.world, drift);
    compare("Lua calls a pure function, noise", &script, "C", &native, 2);

    // C turns this loop into vector instructions, so the row shows what a call itself costs.
    open_scripted(&script, "Velocity", "c.x = host.slope(p.x, p.y)");
    open_side(&native, COUNT);
    tide_add_system(native.world, slide);
    compare("Lua calls a pure function, one multiply and add", &script, "C", &native, 0);

    open_scripted(&script, "Sprite", "host.draw(p, c)");
    open_side(&native, COUNT);
    tide_add_system(native.world, draw_all, .context = &native);
    compare("Lua calls an effect with two components", &script, "C", &native, 3);
}

#ifdef BENCH_CXX
TIDE_SYSTEM(move, (write, Position, p), (read, Velocity, v)) {
    p->x += v->x * (float)dt;
    p->y += v->y * (float)dt;
}

TIDE_SYSTEM(bounce, (write, Position, p), (write, Velocity, v)) {
    p->x += v->x;
    if (p->x > 1000 || p->x < 0) v->x = -v->x;
    if (p->x < -1000) tide_destroy(world, entity);
}

static void measure_lambdas(void) {
    side lambda, macro;
    open_side(&lambda, COUNT);
    open_side(&macro, COUNT);
    add_move_lambda(lambda.world);
    tide_add_system(macro.world, move);
    compare("a C++ lambda, move", &lambda, "TIDE_SYSTEM", &macro, 1.1);

    open_side(&lambda, COUNT);
    open_side(&macro, COUNT);
    add_bounce_lambda(lambda.world);
    tide_add_system(macro.world, bounce);
    compare("a C++ lambda that may destroy", &lambda, "TIDE_SYSTEM", &macro, 1.1);
}
#endif

typedef struct reader {
    uint64_t (*sum_all)(void *self);
    void *self;
    uint64_t sum;
} reader;

typedef struct shuffled {
    tide_world *world;
    tide_entity *entities;
    size_t count;
} shuffled;

static uint64_t sum_by_handle(void *self) {
    const shuffled *s = self;
    tide_lookup positions = tide_lookup_of(s->world, Position);
    uint64_t sum = 0;
    for (size_t i = 0; i < s->count; i++) sum += (int64_t)tide_lookup_get(&positions, s->entities[i], Position)->x;
    return sum;
}

static uint64_t sum_by_get(void *self) {
    const shuffled *s = self;
    uint64_t sum = 0;
    for (size_t i = 0; i < s->count; i++) sum += (int64_t)tide_get(s->world, s->entities[i], Position)->x;
    return sum;
}

static void read_all(void *context) {
    reader *r = context;
    for (int i = 0; i < PASSES; i++) r->sum += r->sum_all(r->self);
}

static uint64_t sum_read(void *context) { return ((reader *)context)->sum; }

static bench_side reading(const char *name, reader *r, double target) {
    return (bench_side){name, .run = read_all, .result = sum_read, .context = r, .target = target};
}

// The target is against the baseline of the `get` rows in core.c. Neither way of EnTT's checks for a dead id.
static void measure_lookups(const char *name, size_t count) {
    if (!bench_wanted(name)) return;
    uint32_t *numbers = calloc(count, sizeof *numbers);
    shuffled s = {tide_world_new(&(tide_world_desc){.types = &types}), calloc(count, sizeof(tide_entity)), count};
    for (size_t i = 0; i < count; i++) {
        size_t other = (size_t)tide_random_range(s.world, 0, (int64_t)i);
        tide_entity e = tide_spawn(s.world);
        tide_set(s.world, e, Position, {(float)i, 0});
        tide_set(s.world, e, Velocity);
        numbers[i] = numbers[other];
        numbers[other] = (uint32_t)i;
        s.entities[i] = s.entities[other];
        s.entities[other] = e;
    }
    tide_pack(s.world);
    reader handle = {sum_by_handle, &s, 0}, get = {sum_by_get, &s, 0};
    bench_row row = {name, (double)count * PASSES,
                     .sides = {reading("Tide", &handle, 0), reading("tide_get", &get, 0)}};
#ifdef BENCH_ENTT
    reader registry = {entt_sum_by_registry, entt_open(numbers, count), 0}, view = {entt_sum_by_view, registry.self, 0};
    row.sides[2] = reading("EnTT registry.get", &registry, 0.5);
    row.sides[3] = reading("EnTT view.get", &view, 0);
#endif
    bench_run(&row);
#ifdef BENCH_ENTT
    entt_close(registry.self);
#endif
    tide_world_free(s.world);
    free(s.entities);
    free(numbers);
}

int main(void) {
    measure_functions();
#ifdef BENCH_CXX
    measure_lambdas();
#endif
    measure_lookups("get by handle, 10,000", 10000);
    measure_lookups("get by handle, 100,000", 100000);
    measure_lookups("get by handle, 1,000,000", 1000000);
    return 0;
}
