// The C workloads through Tide's public API.
#include "engine.h"

#include <stdio.h>
#include <stdlib.h>
#include <tide/tide.h>

TIDE_STRUCT(Position, (float, x), (float, y));
TIDE_STRUCT(Velocity, (float, x, (default, 1)), (float, y, (default, 2)));
TIDE_STRUCT(Health, (int32_t, hp, (default, 3)), (int32_t, most));
TIDE_TAG(Tag0);
TIDE_TAG(Tag1);
TIDE_TAG(Tag2);
TIDE_TAG(Tag3);
TIDE_ARRAY(Floats, float, BULKY_FLOATS);
TIDE_STRUCT(Bulky, (Floats, values));
TIDE_TYPELIST(types, Position, Velocity, Health, Tag0, Tag1, Tag2, Tag3, Bulky);

TIDE_SYSTEM(move, (write, Position, p), (read, Velocity, v)) {
    p->x += v->x * (float)dt;
    p->y += v->y * (float)dt;
}
TIDE_SYSTEM(drift, (write, Position, p), (read, Health, h)) { p->x += (float)h->hp; }
TIDE_SYSTEM(boost, (write, Velocity, v), (read, Health, h), (without, Tag0)) { v->y += (float)h->hp; }
TIDE_SYSTEM(weigh, (write, Position, p), (read, Bulky, b)) { p->y += b->values[0]; }

static void add_pair(tide_batch *batch) {
    uint32_t *to = batch->columns[0];
    const uint32_t *from = batch->columns[1];
    for (size_t i = 0; i < batch->count; i++) to[i] += from[i] + 1;
}

typedef struct side {
    tide_world *world;
    tide_entity *entities;
    tide_type_id ids[PART + PART_COUNT];
} side;

static tide_type_id declare(tide_world *world, const char *stem, int number) {
    char name[32];
    tide_type_id id = 0;
    (void)snprintf(name, sizeof name, "%s%d", stem, number);
    tide_field_desc field = {.name = "n", .type.id = TIDE_U32};
    tide_type_declare(world, &(tide_type_desc){.name = name, .fields = &field, .field_count = 1}, &id);
    return id;
}

static void add_numbered(tide_world *world, int number, tide_type_id to, tide_type_id from, tide_batch_fn each) {
    char name[32];
    (void)snprintf(name, sizeof name, "system%d", number);
    tide_term terms[] = {{.type = to, .access = TIDE_WRITE}, {.type = from}};
    tide_system_declare(
        world, &(tide_system_desc){.name = name, .query = {.terms = terms, .term_count = 2}, .each = each}, NULL);
}

static void move_batch(tide_batch *batch) {
    Position *p = batch->columns[0];
    const Velocity *v = batch->columns[1];
    for (size_t i = 0; i < batch->count; i++) p[i] = (Position){p[i].x + v[i].x * BENCH_DT, p[i].y + v[i].y * BENCH_DT};
}

static void *open_side(size_t capacity, unsigned systems) {
    side *s = calloc(1, sizeof *s);
    tide_world *world = s->world = tide_world_new(&(tide_world_desc){.types = &types});
    s->entities = memset(malloc(capacity * sizeof *s->entities), 1, capacity * sizeof *s->entities);
    for (int i = 0; i < PART; i++) s->ids[i] = TIDE_ID(Velocity) + (tide_type_id)i;
    for (int i = 0; i < PART_COUNT; i++) s->ids[PART + i] = declare(world, "Part", i);
    if (systems & MOVE) tide_add_system(world, move);
    if (systems & GAMEPLAY) tide_add_system(world, drift);
    if (systems & GAMEPLAY) tide_add_system(world, boost);
    if (systems & WEIGH) tide_add_system(world, weigh);
    for (int i = 0; systems & PAIRS && i < PAIR_QUERIES; i++)
        add_numbered(world, i, s->ids[PART + pair_first(i)], s->ids[PART + pair_second(i)], add_pair);
    for (int i = 0; systems & MANY && i < SMALL_SYSTEMS; i++)
        add_numbered(world, i, TIDE_ID(Position), TIDE_ID(Velocity), move_batch);
    tide_step(world, 0); // so that the systems are ready, as in a running game
    return s;
}

static void close_side(void *self) {
    side *s = self;
    tide_world_free(s->world);
    free(s->entities);
    free(s);
}

static void create(void *self, size_t count) {
    side *s = self;
    for (size_t i = 0; i < count; i++) {
        tide_entity entity = s->entities[i] = tide_spawn(s->world);
        tide_set(s->world, entity, Position, {(float)(i % 8), 0});
        tide_set(s->world, entity, Velocity, {1, 2});
    }
    tide_pack(s->world);
}

static void create_bulk(void *self, size_t count) {
    side *s = self;
    tide_component both[] = {{TIDE_ID(Position), NULL}, {TIDE_ID(Velocity), NULL}};
    tide_spawn_many(s->world, count, both, 2, s->entities);
    tide_pack(s->world);
}

static void use_other_types(void *self) {
    side *s = self;
    for (int i = 0; i < OTHER_TYPES; i++)
        tide_set_id(s->world, tide_spawn(s->world), declare(s->world, "Other", i), NULL);
}

static void spawn(void *self, const uint32_t *numbers, const uint32_t *masks, size_t count) {
    side *s = self;
    for (size_t i = 0; i < count; i++) {
        tide_entity entity = s->entities[numbers[i]] = tide_spawn(s->world);
        tide_set(s->world, entity, Position, {(float)(numbers[i] % 8), 0});
        for (uint32_t mask = masks[i]; mask; mask &= mask - 1)
            tide_set_id(s->world, entity, s->ids[__builtin_ctz(mask)], NULL);
    }
}

static void destroy(void *self, const uint32_t *numbers, size_t count) {
    side *s = self;
    for (size_t i = 0; i < count; i++) tide_destroy(s->world, s->entities[numbers[i]]);
}

static void toggle(void *self, const uint32_t *numbers, size_t count, int what) {
    side *s = self;
    for (size_t i = 0; i < count; i++)
        if (tide_remove_id(s->world, s->entities[numbers[i]], s->ids[what]) == TIDE_ABSENT)
            tide_set_id(s->world, s->entities[numbers[i]], s->ids[what], NULL);
}

static void add_remove(void *self, size_t count) {
    side *s = self;
    for (size_t i = 0; i < count; i++) tide_set(s->world, s->entities[i], Health, {3, 0});
    for (size_t i = 0; i < count; i++) tide_remove(s->world, s->entities[i], Health);
}

static void shuffle(void *self, const uint32_t *numbers, size_t count) {
    side *s = self;
    tide_entity *shuffled = malloc(count * sizeof *shuffled);
    for (size_t i = 0; i < count; i++) shuffled[i] = s->entities[numbers[i]];
    free(s->entities);
    s->entities = shuffled;
}

static uint64_t get(void *self, size_t count) {
    const side s = *(side *)self;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) sum += (int64_t)tide_get(s.world, s.entities[i], Position)->x;
    return sum;
}

static void frame(void *self) { tide_step(((side *)self)->world, BENCH_DT); }

static uint64_t digest(void *self) {
    const side *s = self;
    uint64_t sum = 0;
    for (tide_entity e = 0; (e = tide_entity_next(s->world, e));) {
        const Position *p = tide_get(s->world, e, Position);
        const uint32_t *part = tide_get_id(s->world, e, s->ids[PART]);
        sum += (p ? 1 + digest_floats(p->x, p->y) : 0) + tide_has(s->world, e, Health) + (part ? *part : 0);
    }
    return sum;
}

const engine tide_engine = {"Tide",  open_side, close_side, create,  create_bulk, use_other_types, spawn,
                            destroy, toggle,    add_remove, shuffle, get,         frame,           digest};

size_t tide_engine_memory(void *self) { return tide_memory(((side *)self)->world, 0); }
