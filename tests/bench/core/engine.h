// The C workloads, as each contestant implements them. Entities are known by number, so that all do the same work.
#ifndef BENCH_CORE_ENGINE_H
#define BENCH_CORE_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

// What `add`, `toggle` and `spawn` take. Every entity has a Position.
enum { VELOCITY, HEALTH, TAG, TAG_COUNT = 4, BULKY = TAG + TAG_COUNT, PART, PART_COUNT = 10, OTHER_TYPES = 100 };
enum { PAIR_QUERIES = 50, SMALL_SYSTEMS = 200, BULKY_FLOATS = 64 };

// Which systems `frame` runs.
enum {
    MOVE = 1,     // Position with Velocity
    GAMEPLAY = 2, // Position with Health; Velocity with Health, without the first tag
    WEIGH = 4,    // Position with Bulky
    PAIRS = 8,    // PAIR_QUERIES over two parts each
    MANY = 16,    // SMALL_SYSTEMS like MOVE
};

typedef struct engine {
    const char *name;
    void *(*open)(size_t capacity, unsigned systems);
    void (*close)(void *self);
    void (*create)(void *self, size_t count); // one at a time, with Position and Velocity, ready to iterate
    void (*create_bulk)(void *self, size_t count);
    void (*use_other_types)(void *self);
    void (*spawn)(void *self, const uint32_t *numbers, const uint32_t *masks, size_t count);
    void (*destroy)(void *self, const uint32_t *numbers, size_t count);
    void (*toggle)(void *self, const uint32_t *numbers, size_t count, int what);
    void (*add_remove)(void *self, size_t count);
    void (*shuffle)(void *self, const uint32_t *numbers, size_t count); // lists the ids that `get` goes through
    uint64_t (*get)(void *self, size_t count);
    void (*frame)(void *self);
    uint64_t (*digest)(void *self); // blind to order
} engine;

extern const engine tide_engine, raw_engine, entt_view_engine, entt_group_engine;

size_t tide_engine_memory(void *self);

static const float BENCH_DT = 1.0F / 64;

static inline int pair_first(int query) { return query % PART_COUNT; }
static inline int pair_second(int query) { return (query % PART_COUNT + 1 + query / PART_COUNT) % PART_COUNT; }

static inline uint64_t digest_floats(float x, float y) {
    uint32_t a = 0, b = 0;
    memcpy(&a, &x, sizeof a);
    memcpy(&b, &y, sizeof b);
    return ((uint64_t)a << 32 | b) * 0x9E3779B97F4A7C15U >> 7;
}

#ifdef __cplusplus
}
#endif

#endif
