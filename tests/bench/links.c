// What links cost: making and removing them, walking them, and what they do to a loop over components.
#include "bench.h"

#include <tide/tide.h>

TIDE_STRUCT(Position, (float, x), (float, speed, (default, 1)));
TIDE_STRUCT(Holder, (tide_entity, entity));
TIDE_STRUCT((Likes, (relation)), (float, amount));
TIDE_TAG((StoredIn, (relation), (exclusive)));
TIDE_TYPELIST(linked_types, Position, Holder, Likes, StoredIn);

enum { WORK = 4000000 };

typedef struct side {
    tide_world *world;
    tide_entity *entities;
    size_t count;
    tide_type_id relation;
    bool one_target;
    uint64_t sum;
} side;

TIDE_SYSTEM(move, (write, Position, p)) { p->x += p->speed * (float)dt; }

static side populated(size_t count, tide_type_id relation, bool one_target) {
    side s = {.count = count, .relation = relation, .one_target = one_target};
    s.world = tide_world_new(&(tide_world_desc){.types = &linked_types});
    s.entities = malloc((count + 1) * sizeof *s.entities);
    tide_spawn_many(s.world, count + 1, &(tide_component){TIDE_ID(Position), NULL}, 1, s.entities);
    tide_add_system(s.world, move);
    return s;
}

static void clear(side *s) {
    tide_world_free(s->world);
    free(s->entities);
}

static tide_entity target_of(const side *s, size_t i) { return s->entities[s->one_target ? s->count : i + 1]; }

static void link_all(side *s) {
    for (size_t i = 0; i < s->count; i++) tide_link_id(s->world, s->entities[i], s->relation, target_of(s, i), NULL);
}

static void link_and_unlink(void *context) {
    side *s = context;
    link_all(s);
    for (size_t i = 0; i < s->count; i++) tide_unlink_id(s->world, s->entities[i], s->relation, target_of(s, i));
}

static void add_and_remove(void *context) {
    side *s = context;
    for (size_t i = 0; i < s->count; i++) tide_set(s->world, s->entities[i], Holder, {target_of(s, i)});
    for (size_t i = 0; i < s->count; i++) tide_remove(s->world, s->entities[i], Holder);
}

static void measure_linking(const char *name, size_t count, tide_type_id relation, bool one_target) {
    if (!bench_wanted(name)) return;
    side links = populated(count, relation, one_target), components = populated(count, 0, one_target);
    bench_run(&(bench_row){
        .name = name,
        .items = (double)count,
        .sides = {{"Tide", .run = link_and_unlink, .context = &links},
                  {"add and remove a component", .run = add_and_remove, .context = &components, .target = 3}},
    });
    clear(&links);
    clear(&components);
}

static void walk_sources(void *context) {
    side *s = context;
    for (size_t pass = 0; pass < WORK / s->count; pass++) {
        uint64_t sum = s->sum;
        tide_links items = tide_sources(s->world, s->entities[s->count], StoredIn);
        for (tide_entity item; (item = tide_links_next(&items));) sum = (sum ^ item) + 1;
        s->sum = sum;
    }
}

static void walk_array(void *context) {
    side *s = context;
    for (size_t pass = 0; pass < WORK / s->count; pass++) {
        uint64_t sum = s->sum;
        for (size_t i = 0; i < s->count; i++) sum = (sum ^ s->entities[i]) + 1;
        s->sum = sum;
    }
}

static uint64_t sum_of(void *context) { return ((side *)context)->sum; }

static void measure_walking(const char *name, size_t count) {
    if (!bench_wanted(name)) return;
    side links = populated(count, TIDE_ID(StoredIn), true), array = links;
    link_all(&links);
    bench_run(&(bench_row){
        .name = name,
        .items = WORK,
        .sides = {{"Tide", .run = walk_sources, .result = sum_of, .context = &links},
                  {"an array of ids", .run = walk_array, .result = sum_of, .context = &array, .target = 3}},
    });
    clear(&links);
}

static void run_frames(void *context) {
    side *s = context;
    for (size_t frame = 0; frame < WORK / s->count; frame++) tide_step(s->world, 1.0 / 64);
}

static void measure_iteration(const char *name, size_t count) {
    if (!bench_wanted(name)) return;
    side linked = populated(count, TIDE_ID(Likes), false), plain = populated(count, 0, false);
    link_all(&linked);
    bench_run(&(bench_row){
        .name = name,
        .items = WORK,
        .sides = {{"Tide", .run = run_frames, .context = &linked},
                  {"no links", .run = run_frames, .context = &plain, .target = 1.1}},
        .rounds = 21,
    });
    clear(&linked);
    clear(&plain);
}

int main(void) {
    measure_linking("link and unlink, 100,000 targets", 100000, TIDE_ID(Likes), false);
    measure_linking("link and unlink, a million targets", 1000000, TIDE_ID(Likes), false);
    measure_linking("link and unlink, 100,000 sources of one target", 100000, TIDE_ID(StoredIn), true);
    measure_linking("link and unlink, a million sources of one target", 1000000, TIDE_ID(StoredIn), true);
    measure_walking("walk 100,000 sources", 100000);
    measure_walking("walk a million sources", 1000000);
    measure_iteration("iterate 100,000 with a target each", 100000);
    measure_iteration("iterate a million with a target each", 1000000);
    return 0;
}
