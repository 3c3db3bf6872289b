// The C workloads by hand, over one array a component with no checks: the floor.
#include "engine.h"

#include <stdlib.h>

enum { ALIVE = 1 << 30 };

typedef struct pair {
    float x, y;
} pair;

// Those that have a Velocity come first while `sorted`, as they would in a program written for one query.
typedef struct side {
    pair *position, *velocity;
    int32_t (*health)[2];
    uint32_t *mask;
    size_t capacity, moving;
    unsigned systems;
    bool sorted;
    const uint32_t *shuffled;
} side;

static void *open_side(size_t capacity, unsigned systems) {
    side *s = malloc(sizeof *s);
    *s = (side){malloc(capacity * sizeof(pair)),
                malloc(capacity * sizeof(pair)),
                malloc(capacity * sizeof *s->health),
                calloc(capacity, sizeof *s->mask),
                capacity,
                0,
                systems,
                false,
                NULL};
    return s;
}

static void close_side(void *self) {
    side *s = self;
    free(s->position);
    free(s->velocity);
    free(s->health);
    free(s->mask);
    free(s);
}

static void fill(side *s, size_t i, float x, uint32_t mask) {
    s->position[i] = (pair){x, 0};
    s->velocity[i] = (pair){1, 2};
    s->mask[i] = mask | ALIVE;
    if (mask >> HEALTH & 1) s->health[i][0] = 3;
}

static void create(void *self, size_t count) {
    for (size_t i = 0; i < count; i++) fill(self, i, (float)(i % 8), 1 << VELOCITY);
}

static void create_bulk(void *self, size_t count) {
    for (size_t i = 0; i < count; i++) fill(self, i, 0, 1 << VELOCITY);
}

static void use_other_types(void *self) { (void)self; }

static void spawn(void *self, const uint32_t *numbers, const uint32_t *masks, size_t count) {
    for (size_t i = 0; i < count; i++) fill(self, numbers[i], (float)(numbers[i] % 8), masks[i]);
}

static void destroy(void *self, const uint32_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) ((side *)self)->mask[numbers[i]] = 0;
}

static void toggle(void *self, const uint32_t *numbers, size_t count, int what) {
    side *s = self;
    for (size_t i = 0; i < count; i++) {
        s->mask[numbers[i]] ^= 1U << what;
        if (what == HEALTH) s->health[numbers[i]][0] = 3;
    }
}

static void add_remove(void *self, size_t count) {
    side *s = self;
    for (size_t i = 0; i < count; i++) {
        s->mask[i] |= 1U << HEALTH;
        s->health[i][0] = 3;
        s->health[i][1] = 0;
    }
    for (size_t i = 0; i < count; i++) s->mask[i] &= ~(1U << HEALTH);
}

static void shuffle(void *self, const uint32_t *numbers, size_t count) {
    (void)count;
    ((side *)self)->shuffled = numbers;
}

static uint64_t get(void *self, size_t count) {
    const side *s = self;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) sum += (int64_t)s->position[s->shuffled[i]].x;
    return sum;
}

static void sort(side *s) {
    for (size_t i = 0; i < s->capacity; i++) {
        if (!(s->mask[i] >> VELOCITY & 1)) continue;
        pair position = s->position[s->moving];
        uint32_t mask = s->mask[s->moving];
        s->position[s->moving] = s->position[i];
        s->mask[s->moving++] = s->mask[i];
        s->position[i] = position;
        s->mask[i] = mask;
    }
    s->sorted = true;
}

static void move(pair *restrict p, const pair *restrict v, size_t count) {
    for (size_t i = 0; i < count; i++) {
        p[i].x += v[i].x * BENCH_DT;
        p[i].y += v[i].y * BENCH_DT;
    }
}

static void frame(void *self) {
    side *s = self;
    if (!(s->systems & GAMEPLAY)) {
        if (!s->sorted) sort(s);
        for (int i = 0; i < (s->systems & MANY ? SMALL_SYSTEMS : 1); i++) move(s->position, s->velocity, s->moving);
        return;
    }
    const uint32_t boosted = 1 << VELOCITY | 1 << HEALTH;
    for (size_t i = 0; i < s->capacity; i++) {
        float step = s->mask[i] >> VELOCITY & 1 ? BENCH_DT : 0;
        s->position[i].x += s->velocity[i].x * step;
        s->position[i].y += s->velocity[i].y * step;
    }
    for (size_t i = 0; i < s->capacity; i++)
        s->position[i].x += (float)(s->health[i][0] & -(int32_t)(s->mask[i] >> HEALTH & 1));
    for (size_t i = 0; i < s->capacity; i++)
        s->velocity[i].y += (float)(s->health[i][0] & -(int32_t)((s->mask[i] & (boosted | 1 << TAG)) == boosted));
}

static uint64_t digest(void *self) {
    const side *s = self;
    uint64_t sum = 0;
    for (size_t i = 0; i < s->capacity; i++)
        if (s->mask[i]) sum += 1 + digest_floats(s->position[i].x, s->position[i].y) + (s->mask[i] >> HEALTH & 1);
    return sum;
}

const engine raw_engine = {"raw",   open_side, close_side, create,  create_bulk, use_other_types, spawn,
                           destroy, toggle,    add_remove, shuffle, get,         frame,           digest};
