// Loops that only look, beside the same loop as a system of the simulation over packed entities.
#include "bench.h"

#include <tide/tide.h>

TIDE_STRUCT(Position, (float, x), (float, y));
TIDE_STRUCT(Sprite, (int32_t, frame, (default, 3)), (int32_t, layer));

enum { COUNT = 100000, FRAMES = 20 };

typedef struct workload {
    const char *name;
    bool in_render; // the loop is a render system, and not a query between frames
    bool transient; // Sprite is
    bool peek;
    size_t toggled; // entities that gain or lose a tag before each loop, and so wait for a pack
} workload;

typedef struct side {
    const workload *workload;
    tide_world *world;
    tide_query *query; // NULL if the loop is a system
    tide_entity entities[COUNT];
    tide_type_id position, sprite, stunned;
    uint64_t seed, sum;
} side;

// What a renderer does at the least: it works out one number from both components.
TIDE_SYSTEM(draw, (read, Position, p), (read, Sprite, sprite)) {
    *(uint64_t *)batch->context += (uint64_t)((int32_t)(p->x * 4 + p->y) + sprite->frame);
}

static tide_type_id declare(tide_world *world, const char *name, tide_type_id field, bool transient) {
    tide_type_id id = 0;
    tide_field_desc fields[] = {{.name = "a", .type.id = field}, {.name = "b", .type.id = field}};
    tide_type_desc desc = {.name = name, .fields = fields, .field_count = field ? 2 : 0};
    desc.attributes.transient = transient;
    tide_type_declare(world, &desc, &id);
    return id;
}

static side *open_side(const workload *w, bool packed) {
    side *s = calloc(1, sizeof *s);
    tide_world *world = s->world = tide_world_new(NULL);
    s->workload = w;
    s->position = declare(world, "Position", TIDE_F32, false);
    s->sprite = declare(world, "Sprite", TIDE_I32, w->transient && !packed);
    s->stunned = declare(world, "Stunned", 0, false);
    for (size_t i = 0; i < COUNT; i++) {
        tide_component both[] = {{s->position, &(Position){(float)(i % 997), 1}}, {s->sprite, &(Sprite){3, 0}}};
        tide_spawn_many(world, 1, both, 2, &s->entities[i]);
    }
    tide_term terms[] = {{.type = s->position}, {.type = s->sprite}};
    tide_system_desc system = {.name = "draw", .each = tide_each_of_draw, .context = &s->sum};
    system.query = (tide_query_desc){.terms = terms, .term_count = 2, .peek = w->peek && !packed};
    system.phase = packed ? TIDE_UPDATE : TIDE_RENDER;
    if (packed || w->in_render) {
        tide_system_declare(world, &system, NULL);
    } else {
        s->query = tide_query_new(world, &system.query);
    }
    return s;
}

// Changes some entities, and returns the seconds that one loop then takes. Packing is not part of it.
static double time_loop(side *s) {
    if (s->query) tide_step(s->world, 1);
    for (size_t i = 0; i < s->workload->toggled; i++) {
        s->seed = s->seed * 6364136223846793005U + 1;
        tide_entity entity = s->entities[(s->seed >> 33) % COUNT];
        if (tide_remove_id(s->world, entity, s->stunned) == TIDE_ABSENT)
            tide_set_id(s->world, entity, s->stunned, NULL);
    }
    if (!s->query) tide_pack(s->world);
    double began = bench_seconds(false);
    if (s->query) {
        tide_query_each(s->query, tide_each_of_draw, &s->sum);
    } else {
        tide_step(s->world, 1);
    }
    return bench_seconds(false) - began;
}

static void measure(const workload *w) {
    side *sides[] = {open_side(w, false), open_side(w, true)};
    double best[] = {HUGE_VAL, HUGE_VAL};
    for (int round = 0; round < 2 * BENCH_ROUNDS; round++) {
        double seconds = 0;
        for (int i = 0; i < FRAMES; i++) seconds += time_loop(sides[round % 2]);
        best[round % 2] = fmin(best[round % 2], seconds * 1e9 / FRAMES / COUNT);
    }
    bench_compare(w->name, "ns", best[0], "a packed loop", best[1], 3, sides[0]->sum == sides[1]->sum);
    for (int i = 0; i < 2; i++) {
        tide_world_free(sides[i]->world);
        free(sides[i]);
    }
}

int main(void) {
    static const workload table[] = {
        {.name = "a query between frames"},
        {.name = "a query that peeks", .peek = true},
        {.name = "a query while 1% wait for a pack", .toggled = COUNT / 100},
        {.name = "a render system", .in_render = true, .toggled = COUNT / 100},
        {.name = "a transient component", .in_render = true, .transient = true},
        {.name = "a transient component, 1% moved", .in_render = true, .transient = true, .toggled = COUNT / 100},
    };
    for (const workload *w = table; w < table + sizeof table / sizeof *table; w++)
        if (bench_wanted(w->name)) measure(w);
    return 0;
}
