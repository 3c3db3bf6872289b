// The C table: Tide beside raw arrays and EnTT, and the cases where packing could lose.
#include "bench.h"
#include "core/engine.h"

#include <malloc.h>

enum { RAW = 1, VIEW, GROUP, ENGINES };
enum { FRAMES = 20, PASSES = 5, WARM_FRAMES = 200 };

static const engine *const engines[ENGINES] = {
    &tide_engine,
    &raw_engine,
#ifdef BENCH_ENTT
    &entt_view_engine,
    &entt_group_engine,
#endif
};

// One engine at one workload.
typedef struct run {
    const engine *engine;
    const struct workload *workload;
    void *self;
    size_t count;
    uint32_t *in_order, *shuffled, *masks;
    uint64_t seed;
    uint64_t sum;
} run;

typedef struct workload { // NOLINT(clang-analyzer-optin.performance.Padding): ordered as the table reads
    const char *name;
    unsigned systems;
    void (*prepare)(run *r);
    void (*work)(void *r);
    double items;            // that one `work` handles, for each entity
    bool fresh;              // it uses its world up
    double targets[ENGINES]; // negative leaves that engine out
} workload;

static uint32_t draw(run *r, size_t bound) {
    r->seed = r->seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((r->seed >> 32) * bound >> 32);
}

// Makes the first `count` of `shuffled` a fresh random choice.
static void choose(run *r, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t *other = &r->shuffled[i + draw(r, r->count - i)], held = *other;
        *other = r->shuffled[i];
        r->shuffled[i] = held;
    }
}

static void spawn_all(run *r, uint32_t mask) {
    for (size_t i = 0; i < r->count; i++) r->masks[i] = mask;
    r->engine->spawn(r->self, r->in_order, r->masks, r->count);
}

static void prepare_plain(run *r) {
    r->engine->create(r->self, r->count);
    r->engine->frame(r->self);
}

static void prepare_crowded(run *r) {
    r->engine->use_other_types(r->self);
    r->engine->create(r->self, r->count);
}

static void prepare_shuffled(run *r) {
    r->engine->create(r->self, r->count);
    choose(r, r->count);
    r->engine->shuffle(r->self, r->shuffled, r->count);
}

static void prepare_wide(run *r) {
    spawn_all(r, 1 << VELOCITY | 077 << PART);
    r->engine->frame(r->self);
}

static void prepare_mixed(run *r) {
    spawn_all(r, r->workload->systems & WEIGH ? 1 << BULKY : 0);
    for (int what = 0; what < BULKY; what++) {
        choose(r, r->count / 2);
        r->engine->toggle(r->self, r->shuffled, r->count / 2, what);
    }
    r->engine->frame(r->self);
}

static void prepare_fragments(run *r) {
    for (size_t i = 0; i < r->count; i++) r->masks[i] = (uint32_t)(i % 1000 + 1) << PART;
    r->engine->spawn(r->self, r->in_order, r->masks, r->count);
    r->engine->frame(r->self);
}

static void churn_frame(run *r) {
    size_t few = r->count / 100;
    choose(r, 3 * few);
    for (size_t i = 0; i < few; i++)
        r->masks[i] = draw(r, 1 << BULKY) | (r->workload->systems & WEIGH ? 1 << BULKY : 0);
    r->engine->destroy(r->self, r->shuffled, few);
    r->engine->spawn(r->self, r->shuffled, r->masks, few);
    r->engine->toggle(r->self, r->shuffled + few, few, HEALTH);
    r->engine->toggle(r->self, r->shuffled + 2 * few, few, TAG);
    r->engine->frame(r->self);
}

static void prepare_churn(run *r) {
    prepare_mixed(r);
    for (int i = 0; i < WARM_FRAMES; i++) churn_frame(r);
}

static void churn(void *r) {
    for (int i = 0; i < FRAMES; i++) churn_frame(r);
}

static void frames(void *context) {
    run *r = context;
    for (int i = 0; i < FRAMES; i++) r->engine->frame(r->self);
}

static void toggle_half(void *context) {
    run *r = context;
    for (int i = 0; i < FRAMES; i++) {
        r->engine->toggle(r->self, r->in_order, r->count / 2, TAG);
        r->engine->frame(r->self);
    }
}

static void create(void *r) { ((run *)r)->engine->create(((run *)r)->self, ((run *)r)->count); }
static void create_bulk(void *r) { ((run *)r)->engine->create_bulk(((run *)r)->self, ((run *)r)->count); }
static void destroy(void *r) { ((run *)r)->engine->destroy(((run *)r)->self, ((run *)r)->in_order, ((run *)r)->count); }
static void add_remove(void *r) { ((run *)r)->engine->add_remove(((run *)r)->self, ((run *)r)->count); }

static void get(void *context) {
    run *r = context;
    for (int i = 0; i < PASSES; i++) r->sum += r->engine->get(r->self, r->count);
}

// A fresh world gets fresh memory, whatever the side before it left in malloc's hands.
static void set_up(void *context) {
    run *r = context;
    if (r->self) return;
    for (size_t i = 0; i < r->count; i++) r->in_order[i] = r->shuffled[i] = (uint32_t)i;
    malloc_trim(0);
    r->seed = 1;
    r->self = r->engine->open(r->count, r->workload->systems);
    if (r->workload->prepare) r->workload->prepare(r);
}

static void tear_down(void *context) {
    run *r = context;
    if (r->self) r->engine->close(r->self);
    r->self = NULL;
}

static uint64_t result(void *context) {
    run *r = context;
    return r->engine->digest(r->self) + r->sum;
}

// Returns Tide's figure.
static double measure(const workload *w, size_t count, const char *name, int engine_count) {
    run runs[ENGINES] = {0};
    int rounds = w->work == churn ? 5 : (w->fresh ? 5 : 9) * (count <= 100000 ? 3 : 1);
    bench_row row = {name, w->items * (double)count, .rounds = rounds};
    for (int i = 0, sides = 0; i < engine_count && engines[i] && bench_wanted(name); i++) {
        if (w->targets[i] < 0) continue;
        uint32_t *numbers = malloc(3 * count * sizeof *numbers);
        runs[i] = (run){engines[i], w, NULL, count, numbers, numbers + count, numbers + 2 * count, 0, 0};
        row.sides[sides++] = (bench_side){engines[i]->name, set_up,       w->work, result, w->fresh ? tear_down : NULL,
                                          &runs[i],         w->targets[i]};
    }
    double figure = bench_run(&row);
    for (int i = 0; i < ENGINES; i++) {
        tear_down(&runs[i]);
        free(runs[i].in_order);
    }
    return figure;
}

static const workload table[] = {
    {"iterate", MOVE, prepare_plain, frames, FRAMES, false, {[RAW] = 1.15}},
    {"mixed", MOVE, prepare_mixed, frames, FRAMES / 2.0, false, {[RAW] = 1.3}},
    {"create", MOVE, NULL, create, 1, true, {[VIEW] = 0.8}},
    {"create_bulk", MOVE, NULL, create_bulk, 1, true, {[VIEW] = 0.4}},
    {"destroy", MOVE, prepare_crowded, destroy, 1, true, {[VIEW] = 0.15}},
    {"get", MOVE, prepare_shuffled, get, PASSES, false, {[VIEW] = 0.4}},
    {"add_remove", MOVE | GAMEPLAY, prepare_wide, add_remove, 1, false, {[VIEW] = 0.7}},
    {"churn", MOVE | GAMEPLAY, prepare_churn, churn, FRAMES, false, {[GROUP] = 0.25}},
};

static const struct {
    workload workload;
    size_t count;
} hard_cases[] = {
    {{"1,000 archetypes of 4, 50 queries", PAIRS, prepare_fragments, frames, FRAMES, false, {0, -1, 1, -1}}, 4000},
    {{"churn of 256-byte values", MOVE | GAMEPLAY | WEIGH, prepare_churn, churn, FRAMES, false, {0, -1}}, 100000},
    {{"a queried tag toggled on half", MOVE | GAMEPLAY, prepare_mixed, toggle_half, FRAMES, false, {0}}, 100000},
    {{"200 systems over 100 entities", MANY, prepare_plain, frames, FRAMES *SMALL_SYSTEMS, false, {0}}, 100},
};

static double bytes_for_each(size_t count) {
    void *self = tide_engine.open(count, MOVE);
    tide_engine.create(self, count);
    double bytes = (double)tide_engine_memory(self) / (double)count;
    tide_engine.close(self);
    return bytes;
}

// Entities made one at a time are packed by the next frame, all at once.
static void measure_first_frame(const char *name) {
    const workload w = {.systems = MOVE};
    uint32_t *numbers = malloc(2000000 * sizeof *numbers);
    double best = HUGE_VAL;
    for (int round = 0; round < 3; round++) {
        run r = {&tide_engine, &w, NULL, 1000000, numbers, numbers, numbers + 1000000, 0, 0};
        set_up(&r);
        spawn_all(&r, 1 << VELOCITY);
        double began = bench_seconds(false);
        tide_engine.frame(r.self);
        best = fmin(best, bench_seconds(false) - began);
        tear_down(&r);
    }
    bench_figure(name, "ms", best * 1e3, 0);
    free(numbers);
}

int main(void) {
    char name[100];
    for (const workload *w = table; w < table + sizeof table / sizeof *table; w++) {
        (void)snprintf(name, sizeof name, "%s, 100,000", w->name);
        measure(w, 100000, name, ENGINES);
        (void)snprintf(name, sizeof name, "%s, 1,000,000", w->name);
        double at_a_million = measure(w, 1000000, name, ENGINES);
        if (w->work == get || w->work == churn || w->prepare == prepare_mixed || !at_a_million) continue;
        (void)snprintf(name, sizeof name, "%s, 10,000,000", w->name);
        double at_ten_million = measure(w, 10000000, name, VIEW);
        if (at_ten_million) bench_compare(name, "ns", at_ten_million, "at a million", at_a_million, 2, true);
    }
    if (bench_wanted("bytes for each entity")) {
        double at_a_million = bytes_for_each(1000000);
        bench_figure("bytes for each entity, 1,000,000", "B", at_a_million, 48);
        bench_compare("bytes for each entity, 10,000,000", "B", bytes_for_each(10000000), "at a million", at_a_million,
                      2, true);
    }
    for (size_t i = 0; i < sizeof hard_cases / sizeof *hard_cases; i++)
        measure(&hard_cases[i].workload, hard_cases[i].count, hard_cases[i].workload.name, ENGINES);
    if (bench_wanted("first frame")) measure_first_frame("first frame after spawning a million");
    return 0;
}
