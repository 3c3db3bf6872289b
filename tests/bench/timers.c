// What timers cost: a frame while many wait, beside one with none, and each timer from its call until it has fired.
#include "bench.h"

#include <tide/tide.h>

TIDE_STRUCT(Position, (float, x), (float, speed, (default, 1)));
TIDE_STRUCT(Countdown, (float, left));
TIDE_STRUCT(Alarm, (int32_t, n));
TIDE_TAG(Stunned);
TIDE_TYPELIST(timed_types, Position, Countdown, Alarm, Stunned);

typedef struct side {
    tide_world *world;
    tide_entity *entities;
    size_t count, frames;
    bool timers;
} side;

TIDE_SYSTEM(move, (write, Position, p)) { p->x += p->speed * (float)dt; }

TIDE_SYSTEM(count_down, (write, Countdown, countdown)) {
    if ((countdown->left -= (float)dt) <= 0) tide_destroy(world, entity);
}

static void populate(side *s) {
    s->world = tide_world_new(&(tide_world_desc){.types = &timed_types});
    s->entities = malloc(s->count * sizeof *s->entities);
    tide_component parts[] = {{TIDE_ID(Position), NULL}, {TIDE_ID(Stunned), NULL}};
    tide_spawn_many(s->world, s->count, parts, 2, s->entities);
}

static void clear(void *context) {
    side *s = context;
    tide_world_free(s->world);
    free(s->entities);
}

static void run_frames(void *context) {
    side *s = context;
    for (size_t i = 0; i < s->frames; i++) tide_step(s->world, 1.0 / 64);
}

static uint64_t count_left(void *context) { return tide_count(((side *)context)->world); }

// Without `moving` the frame has one system with nothing to do, which shows the whole cost of waiting.
static void measure_waiting(const char *name, size_t count, bool moving) {
    if (!bench_wanted(name)) return;
    size_t frames = moving ? 20000000 / count : 100000;
    side sides[] = {{.count = count, .frames = frames, .timers = true}, {.count = count, .frames = frames}};
    for (side *s = sides; s < sides + 2; s++) {
        populate(s);
        tide_add_system(s->world, count_down);
        if (moving) tide_add_system(s->world, move);
        for (size_t i = 0; s->timers && i < count; i++) {
            double seconds = 1e6 + (double)(i * 7919 % count);
            if (i % 3 == 0) tide_destroy_after(s->world, seconds, s->entities[i]);
            if (i % 3 == 1) tide_remove_after(s->world, seconds, s->entities[i], Stunned);
            if (i % 3 == 2) tide_send_after(s->world, seconds, s->entities[i], Alarm);
        }
        tide_step(s->world, 0);
    }
    bench_run(&(bench_row){
        .name = name,
        .items = (double)frames,
        .sides = {{"Tide", .run = run_frames, .result = count_left, .context = &sides[0]},
                  {"no timers", .run = run_frames, .result = count_left, .context = &sides[1],
                   .target = moving ? 1.1 : 0}},
    });
    for (side *s = sides; s < sides + 2; s++) clear(s);
}

static void set_up_lifetimes(void *context) {
    side *s = context;
    populate(s);
    if (!s->timers) tide_add_system(s->world, count_down);
}

static void live_and_die(void *context) {
    side *s = context;
    for (size_t i = 0; i < s->count; i++) {
        float seconds = (float)(1 + i * 7919 % s->frames) / 64;
        if (s->timers)
            tide_destroy_after(s->world, seconds, s->entities[i]);
        else
            tide_set(s->world, s->entities[i], Countdown, {seconds});
    }
    run_frames(s);
}

int main(void) {
    measure_waiting("a frame while 100,000 timers wait", 100000, true);
    measure_waiting("a frame while a million timers wait", 1000000, true);
    measure_waiting("an empty frame while a million timers wait", 1000000, false);
    side timers = {.count = 100000, .frames = 640, .timers = true}, countdowns = {.count = 100000, .frames = 640};
    bench_run(&(bench_row){"destroy_after, of up to ten seconds",
                           100000,
                           {{"Tide", set_up_lifetimes, live_and_die, count_left, clear, &timers, 0},
                            {"a countdown system", set_up_lifetimes, live_and_die, count_left, clear, &countdowns, 0}},
                           .rounds = 3});
    return 0;
}
