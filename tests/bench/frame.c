// What a frame can spare or share: change detection, threads, and the tree at two sizes.
#include "bench.h"

#include <tide/tide.h>

TIDE_STRUCT(Position, (float, x), (float, y));
TIDE_STRUCT(Velocity, (float, x, (default, 1)), (float, y));
TIDE_TYPELIST(types, Position, Velocity);

enum { MILLION = 1000000, CHANGED = 100, FRAMES = 20 };

typedef struct side {
    tide_world *world;
    tide_entity *entities;
    size_t count;
    uint64_t seed;
} side;

static side open_side(size_t count, unsigned threads) {
    side s = {tide_world_new(&(tide_world_desc){.types = &types, .threads = threads}),
              malloc(count * sizeof(tide_entity)), count, 1};
    tide_spawn_many(s.world, count, (tide_component[]){{TIDE_ID(Position), NULL}, {TIDE_ID(Velocity), NULL}}, 2,
                    s.entities);
    for (size_t i = 0; i < count; i++) tide_set(s.world, s.entities[i], Position, {(float)(i % 997), (float)(i % 613)});
    return s;
}

static void close_side(void *context) {
    side *s = context;
    tide_world_free(s->world);
    free(s->entities);
}

static void step(void *context) { tide_step(((side *)context)->world, 1.0 / 64); }

static void frames(void *context) {
    for (int i = 0; i < FRAMES; i++) step(context);
}

static uint64_t digest(void *context) {
    const side *s = context;
    uint64_t sum = 0;
    for (size_t i = 0; i < s->count; i++) {
        const Velocity *v = tide_get(s->world, s->entities[i], Velocity);
        sum = sum * 31 + (v ? (uint64_t)(int64_t)(v->x * 4096 + v->y) : 0);
    }
    return sum;
}

TIDE_SYSTEM(follow_all, (read, Position, p), (write, Velocity, v)) { *v = (Velocity){p->x * 2, p->y * 2}; }
TIDE_SYSTEM(follow_changed, (read, Position, p), (write, Velocity, v), (changed, Position)) {
    *v = (Velocity){p->x * 2, p->y * 2};
}

static void change_a_few(void *context) {
    side *s = context;
    for (int i = 0; i < CHANGED; i++) {
        s->seed = s->seed * 6364136223846793005U + 1;
        tide_edit(s->world, s->entities[(s->seed >> 33) % s->count], Position)->x++;
    }
}

// The sides are compared at the end, since reading both worlds between rounds would empty the caches.
static void measure_changes(const char *name) {
    side sides[] = {open_side(MILLION, 1), open_side(MILLION, 1)};
    double best[] = {HUGE_VAL, HUGE_VAL};
    tide_add_system(sides[0].world, follow_changed);
    tide_add_system(sides[1].world, follow_all);
    for (int round = 0; round < 10 * FRAMES; round++) {
        int i = round / FRAMES % 2;
        change_a_few(&sides[i]);
        double began = bench_seconds(true);
        step(&sides[i]);
        best[i] = fmin(best[i], (bench_seconds(true) - began) * 1e6);
    }
    bench_compare(name, "us", best[0], "a full pass", best[1], 0.05, digest(&sides[0]) == digest(&sides[1]));
    for (int i = 0; i < 2; i++) close_side(&sides[i]);
}

TIDE_SYSTEM(steer, (write, Position, p), (write, Velocity, v)) {
    float dx = 500 - p->x, dy = 300 - p->y, distance = sqrtf(dx * dx + dy * dy);
    if (distance > 1) {
        v->x += dx / distance * 40 * (float)dt;
        v->y += dy / distance * 40 * (float)dt;
    }
    float speed = sqrtf(v->x * v->x + v->y * v->y);
    if (speed > 12) {
        v->x *= 12 / speed;
        v->y *= 12 / speed;
    }
    p->x += v->x * (float)dt;
    p->y += v->y * (float)dt;
}

static void measure_threads(const char *name) {
    side two = open_side(MILLION / 10, 2), one = open_side(MILLION / 10, 1);
    tide_add_system(two.world, steer, .parallel = true);
    tide_add_system(one.world, steer, .parallel = true);
    bench_run(&(bench_row){
        name,
        FRAMES * MILLION / 10.0,
        {{"Tide", NULL, frames, digest, NULL, &two, 0}, {"one thread", NULL, frames, digest, NULL, &one, 1 / 1.7}},
        25,
        true});
    close_side(&two);
    close_side(&one);
}

// Nanoseconds for each entity to build, walk and destroy a chain, or one parent's children.
static double time_tree(size_t count, bool wide) {
    double best = HUGE_VAL;
    for (int round = 0; round < 3; round++) {
        side s = open_side(count, 1);
        tide_add_system(s.world, follow_all, .query.parents_first = true);
        double began = bench_seconds(false);
        for (size_t i = 1; i < count; i++) tide_set_parent(s.world, s.entities[i], s.entities[wide ? 0 : i - 1]);
        step(&s);
        tide_destroy(s.world, s.entities[0]);
        if (tide_count(s.world) == 0) best = fmin(best, (bench_seconds(false) - began) * 1e9 / (double)count);
        close_side(&s);
    }
    return best;
}

int main(void) {
    static const char *const trees[] = {"tree, a million deep", "tree, a million wide"};
    if (bench_wanted("changed, 100 of a million")) measure_changes("changed, 100 of a million");
    if (bench_wanted("steer in C, two threads")) measure_threads("steer in C, two threads");
    for (int wide = 0; wide < 2; wide++)
        if (bench_wanted(trees[wide]))
            bench_compare(trees[wide], "ns", time_tree(MILLION, wide), "at 100,000", time_tree(MILLION / 10, wide), 2,
                          true);
    return 0;
}
