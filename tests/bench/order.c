// Sorted queries, beside a draw list that is sorted with qsort; and what monitors and disabled entities cost others.
#include "bench.h"

#include <tide/tide.h>

TIDE_STRUCT(Sprite, (float, x), (float, y), (int32_t, layer), (int32_t, frame));
TIDE_STRUCT(Health, (int32_t, hp));
TIDE_TAG(Stunned);
TIDE_TYPELIST(types, Sprite, Health, Stunned);

enum { COUNT = 100000 };

typedef struct item {
    int32_t layer;
    float y;
    tide_entity entity;
} item;

typedef struct side {
    tide_world *world;
    tide_query *query;
    size_t moved, replaced; // before each sort
    bool keeps_list;        // the baseline sorts the last frame's list, in place of a new one
    uint64_t seed;
    tide_entity entities[COUNT], sorted[COUNT];
    item items[COUNT];
    size_t filled;
} side;

static uint32_t roll(side *s, uint32_t below) {
    s->seed = s->seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(s->seed >> 33) % below;
}

static tide_entity spawn_sprite(side *s) {
    tide_entity entity = 0;
    Sprite sprite = {.y = (float)roll(s, 1000000) / 100, .layer = (int32_t)roll(s, 4)};
    tide_spawn_many(s->world, 1, &(tide_component){TIDE_ID(Sprite), &sprite}, 1, &entity);
    return entity;
}

static side *open_side(size_t moved, size_t replaced, bool sorts) {
    static const tide_order order[] = {TIDE_ASCENDING(Sprite, layer), TIDE_ASCENDING(Sprite, y)};
    side *s = calloc(1, sizeof *s);
    s->world = tide_world_new(&(tide_world_desc){.types = &types});
    s->moved = moved;
    s->replaced = replaced;
    for (size_t i = 0; i < COUNT; i++) s->items[i].entity = s->entities[i] = spawn_sprite(s);
    tide_query_desc desc = {&(tide_term){.type = TIDE_ID(Sprite)}, 1, .order = order, .order_count = sorts ? 2 : 0};
    s->query = tide_query_new(s->world, &desc);
    return s;
}

static void close_side(side *s) {
    tide_world_free(s->world);
    free(s);
}

static int by_layer_then_y(const void *first, const void *second) {
    const item *a = first, *b = second;
    if (a->layer != b->layer) return a->layer < b->layer ? -1 : 1;
    if (a->y != b->y) return a->y < b->y ? -1 : 1;
    return (a->entity > b->entity) - (a->entity < b->entity);
}

TIDE_SYSTEM(fill_list, (read, Sprite, sprite)) {
    side *s = batch->context;
    s->items[s->filled++] = (item){sprite->layer, sprite->y, entity};
}

static void move_some(void *context) {
    side *s = context;
    for (size_t i = 0; i < s->moved; i++)
        tide_edit(s->world, s->entities[s->moved == COUNT ? i : roll(s, COUNT)], Sprite)->y +=
            (float)roll(s, 2001) / 100 - 10;
    for (size_t i = 0; i < s->replaced; i++) {
        tide_entity *entity = &s->entities[roll(s, COUNT)];
        tide_destroy(s->world, *entity);
        *entity = spawn_sprite(s);
    }
    tide_pack(s->world);
}

// Filling the list is not timed, so the baseline is qsort alone.
static void move_and_list(void *context) {
    side *s = context;
    move_some(s);
    s->filled = 0;
    if (!s->keeps_list) tide_query_each(s->query, tide_each_of_fill_list, s);
    for (item *each = s->items; s->keeps_list && each < s->items + COUNT; each++) {
        const Sprite *sprite = tide_get(s->world, each->entity, Sprite);
        *each = (item){sprite->layer, sprite->y, each->entity};
    }
}

static void sort_query(void *context) {
    side *s = context;
    tide_query_entities(s->query, s->sorted, COUNT, &s->filled);
}

static void sort_list(void *context) { qsort(((side *)context)->items, COUNT, sizeof(item), by_layer_then_y); }

static uint64_t digest(void *context) {
    const side *s = context;
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT; i++) sum = sum * 31 + (s->sorted[0] ? s->sorted[i] : s->items[i].entity);
    return sum;
}

static void measure_sorting(const char *name, size_t moved, size_t replaced, double target) {
    if (!bench_wanted(name)) return;
    side *tide = open_side(moved, replaced, true), *fresh = open_side(moved, replaced, false),
         *kept = open_side(moved, replaced, false);
    kept->keeps_list = true;
    bench_row row = {
        name, COUNT,
        .sides = {{"tide", move_some, sort_query, digest, .context = tide},
                  {"qsort", move_and_list, sort_list, digest, .context = fresh, .target = target},
                  {"qsort of the last order", move_and_list, replaced ? NULL : sort_list, digest, .context = kept}}};
    bench_run(&row);
    close_side(tide);
    close_side(fresh);
    close_side(kept);
}

static void ask_for_first(void *context) {
    side *s = context;
    for (int i = 0; i < 1000; i++) tide_query_entities(s->query, s->sorted, 1, &s->filled);
}

static void requeue_first(void *context) {
    side *s = context;
    for (int i = 0; i < 1000; i++) {
        tide_query_entities(s->query, s->sorted, 1, &s->filled);
        tide_set(s->world, s->sorted[0], Sprite, {.y = (float)roll(s, 1000000) / 100, .layer = (int32_t)roll(s, 4)});
    }
}

static void measure_first(void) {
    side *sorted = open_side(0, 0, true), *plain = open_side(0, 0, false);
    bench_run(&(bench_row){"the first of 100,000, again and again", 1000,
                           .sides = {{"tide", .run = ask_for_first, .context = sorted},
                                     {"with no order", .run = ask_for_first, .context = plain, .target = 2}}});
    bench_run(&(bench_row){"the first of 100,000, which then moves", 1000,
                           .sides = {{"tide", .run = requeue_first, .context = sorted},
                                     {"with no order", .run = requeue_first, .context = plain}}});
    close_side(sorted);
    close_side(plain);
}

static tide_status ignore(void *context, tide_world *world, tide_entity entity) {
    (void)context, (void)world, (void)entity;
    return TIDE_OK;
}

static void toggle_all(void *context) {
    side *s = context;
    for (size_t i = 0; i < COUNT; i++) tide_set(s->world, s->entities[i], Stunned);
    for (size_t i = 0; i < COUNT; i++) tide_remove(s->world, s->entities[i], Stunned);
}

TIDE_SYSTEM(animate, (write, Sprite, sprite)) { sprite->frame++; }

static void animate_all(void *context) {
    for (int i = 0; i < 10; i++) tide_query_each(((side *)context)->query, tide_each_of_animate, NULL);
}

static void measure_bystanders(void) {
    side *busy = open_side(0, 0, false), *plain = open_side(0, 0, false);
    tide_query *query =
        tide_query_new(busy->world, &(tide_query_desc){&(tide_term){.type = TIDE_ID(Health)}, .term_count = 1});
    for (int i = 0; i < 100; i++)
        tide_observe_query(busy->world, &(tide_query_observer_desc){query, TIDE_ON_ENTER, .call = ignore}, NULL);
    bench_run(&(bench_row){"a tag, beside 100 monitors of another type", 2 * COUNT,
                           .sides = {{"tide", .run = toggle_all, .context = busy},
                                     {"no monitors", .run = toggle_all, .context = plain, .target = 1.3}}});
    for (size_t i = 0; i < COUNT; i++) tide_disable(busy->world, spawn_sprite(busy));
    tide_pack(busy->world);
    tide_pack(plain->world);
    bench_run(&(bench_row){"a loop, beside as many disabled entities", 10 * COUNT,
                           .sides = {{"tide", .run = animate_all, .context = busy},
                                     {"none disabled", .run = animate_all, .context = plain, .target = 1.3}}});
    close_side(busy);
    close_side(plain);
}

int main(void) {
    measure_sorting("100,000 sprites after 1% moved", COUNT / 100, 0, 0.1);
    measure_sorting("100,000 sprites after 1% were replaced", 0, COUNT / 100, 0.1);
    measure_sorting("100,000 sprites after none moved", 0, 0, 0.1);
    measure_sorting("100,000 sprites after all moved", COUNT, 0, 1);
    measure_first();
    measure_bystanders();
    return 0;
}
