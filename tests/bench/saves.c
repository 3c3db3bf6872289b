// Snapshots, hashes and saves of plain entities, against a memcpy of as many bytes as the world takes.
#include "bench.h"

#include <tide/tide.h>
#include <tide/typed.h>

TIDE_STRUCT(Position, (float, x), (float, y));
TIDE_STRUCT(Velocity, (float, x), (float, y));
TIDE_STRUCT(Health, (int, hp), (int, most));
TIDE_TAG(Frozen);
TIDE_TYPELIST(types, Position, Velocity, Health, Frozen);

TIDE_SYSTEM(move, (write, Position, p), (read, Velocity, v), (without, Frozen)) {
    p->x += v->x * (float)dt;
    p->y += v->y * (float)dt;
}

typedef struct subject {
    tide_world *world;
    tide_snapshot *snapshot;
    tide_bytes save;
    uint64_t hash; // of the state that was saved
    char *from, *to;
    size_t bytes;
} subject;

static void check(const subject *self, tide_status status) {
    if (status == TIDE_OK || status == TIDE_ABSENT) return;
    (void)fprintf(stderr, "%s\n", tide_error(self->world));
    exit(1);
}

static void take(void *context) {
    subject *self = context;
    check(self, tide_snapshot_take(self->world, &self->snapshot));
}

static void drop_snapshot(void *context) {
    subject *self = context;
    tide_snapshot_free(self->snapshot);
    self->snapshot = NULL;
}

static void restore(void *context) {
    subject *self = context;
    check(self, tide_restore(self->world, self->snapshot));
}

static void save(void *context) {
    subject *self = context;
    check(self, tide_save_bytes(self->world, &self->save));
}

static void load(void *context) {
    subject *self = context;
    check(self, tide_load_bytes(self->world, self->save.data, self->save.length, NULL));
}

static void hash(void *context) {
    subject *self = context;
    check(self, tide_hash(self->world, &self->hash));
}

static void step(void *context) {
    subject *self = context;
    check(self, tide_step(self->world, 0.5));
}

static void copy(void *context) {
    subject *self = context;
    memcpy(self->to, self->from, self->bytes);
}

// Each side's result is whether what it copied is as it should be.
static uint64_t copy_is_right(void *context) {
    subject *self = context;
    return memcmp(self->to, self->from, self->bytes) == 0;
}

static uint64_t world_is_right(void *context) {
    subject *self = context;
    uint64_t now = 0;
    check(self, tide_hash(self->world, &now));
    return now == self->hash;
}

static uint64_t snapshot_is_right(void *context) {
    step(context);
    restore(context);
    return world_is_right(context);
}

static uint64_t save_is_right(void *context) {
    step(context);
    load(context);
    return world_is_right(context);
}

static void spawn(subject *self, bool mixed, tide_entity *entity) {
    tide_world *world = self->world;
    *entity = tide_spawn(world);
    check(self, tide_set(world, *entity, Position, {(float)tide_random(world), 1}));
    check(self, tide_set(world, *entity, Velocity, {1, (float)tide_random(world)}));
    if (mixed && tide_random(world) < 0.5) check(self, tide_set(world, *entity, Health, {5, 9}));
    if (mixed && tide_random(world) < 0.25) check(self, tide_set(world, *entity, Frozen));
}

// A mixed world has a type that no query names, and has replaced its entities at random, so nothing lies in order.
static void build(subject *self, size_t count, bool mixed) {
    *self = (subject){.world = tide_world_new(&(tide_world_desc){.types = &types})};
    tide_entity *entities = malloc(count * sizeof *entities);
    if (!self->world || !entities) exit(1);
    check(self, tide_add_system(self->world, move));
    for (size_t i = 0; i < count; i++) spawn(self, mixed, &entities[i]);
    for (size_t i = 0; mixed && i < count; i++) {
        tide_entity *entity = &entities[tide_random_range(self->world, 0, (int64_t)count - 1)];
        if (i % 50000 == 0) step(self);
        check(self, tide_destroy(self->world, *entity));
        spawn(self, mixed, entity);
    }
    free(entities);
    step(self);
    check(self, tide_shrink(self->world));
    hash(self);
    take(self);
    save(self);
    self->bytes = tide_memory(self->world, 0);
    self->from = malloc(self->bytes);
    self->to = malloc(self->bytes);
    if (!self->from || !self->to) exit(1);
    memset(self->from, 1, self->bytes);
}

static void finish(subject *self) {
    tide_world_free(self->world);
    tide_snapshot_free(self->snapshot);
    tide_bytes_free(&self->save);
    free(self->from);
    free(self->to);
}

enum { CALLS = 6 };

static const struct call {
    bench_side side;
    double target;
} calls[CALLS] = {
    {{.name = "snapshot", .run = take, .result = snapshot_is_right}, 2},
    {{.name = "new snapshot", .setup = drop_snapshot, .run = take, .result = snapshot_is_right}, 0},
    {{.name = "restore", .setup = step, .run = restore, .result = world_is_right}, 2},
    {{.name = "save", .run = save, .result = save_is_right}, 5},
    {{.name = "load", .setup = step, .run = load, .result = world_is_right}, 5},
    {{.name = "hash", .run = hash, .result = world_is_right}, 0},
};

static void run_rows(const char *title, size_t count, bool mixed, bool with_targets, double *figures) {
    subject self;
    build(&self, count, mixed);
    for (size_t i = 0; i < CALLS; i++) {
        char name[64];
        (void)snprintf(name, sizeof name, "%s, %s", calls[i].side.name, title);
        bench_row row = {.name = name, .items = (double)count, .sides = {calls[i].side}};
        row.sides[1] = (bench_side){.name = "memcpy", .run = copy, .result = copy_is_right};
        row.sides[1].target = with_targets ? calls[i].target : 0;
        row.sides[0].context = row.sides[1].context = &self;
        figures[i] = bench_run(&row);
    }
    finish(&self);
}

int main(void) {
    double small[CALLS], large[CALLS], mixed[CALLS];
    run_rows("100,000", 100000, false, false, small);
    run_rows("1,000,000", 1000000, false, true, large);
    run_rows("1,000,000 mixed", 1000000, true, false, mixed);
    // The small world fits in the cache and the large one does not, hence the allowance. Quadratic time would be 10.
    for (size_t i = 0; i < CALLS; i++) {
        char name[64];
        (void)snprintf(name, sizeof name, "%s, growth", calls[i].side.name);
        if (small[i] > 0 && large[i] > 0) bench_compare(name, "ns", large[i], "100,000", small[i], 3, true);
    }
    return 0;
}
