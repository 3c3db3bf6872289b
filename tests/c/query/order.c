// Sorted queries.
#include "small_game.h"

#include <math.h>

TestSuite(sorted, .init = open_world, .fini = close_world);

#define ORDER(...)                                                                                                     \
    .order = (tide_order[]){__VA_ARGS__}, .order_count = sizeof((tide_order[]){__VA_ARGS__}) / sizeof(tide_order)
#define SORTED(...) tide_query_new(world, &(tide_query_desc){__VA_ARGS__})

enum { CROWD = 700 };

static uint64_t seed = 1;

static uint32_t roll(uint32_t below) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33) % below;
}

static void scramble(tide_entity entity) {
    static const float places[] = {-INFINITY, -2, -0.0F, 0, 0.5F, 7, INFINITY, NAN, -NAN};
    static const tide_string texts[] = {{0}, TIDE_TEXT("a"), TIDE_TEXT("a\0"), TIDE_TEXT("ab"), TIDE_TEXT("\xff")};
    OK(tide_set(world, entity, Hp, {(int32_t)roll(600) - 300}));
    OK(tide_set(world, entity, Pos, {0, places[roll(9)]}));
    OK(tide_set(world, entity, Label, {texts[roll(5)]}));
}

static int by_text(tide_entity a, tide_entity b) {
    tide_string x = tide_get(world, a, Label)->text, y = tide_get(world, b, Label)->text;
    for (size_t i = 0; i < x.length && i < y.length; i++)
        if (x.data[i] != y.data[i]) return (unsigned char)x.data[i] - (unsigned char)y.data[i];
    return (int)x.length - (int)y.length;
}

static int by_height_falling(tide_entity a, tide_entity b) {
    float x = tide_get(world, a, Pos)->y, y = tide_get(world, b, Pos)->y;
    return isnan(x) || isnan(y) ? !!isnan(x) - !!isnan(y) : (x < y) - (x > y);
}

static int by_hp(tide_entity a, tide_entity b) { return tide_get(world, a, Hp)->n - tide_get(world, b, Hp)->n; }

typedef struct checked {
    tide_query *query;
    int (*keys[3])(tide_entity a, tide_entity b);
    tide_entity last;
    size_t rows, batches;
} checked;

static void check_batch(tide_batch *batch) {
    checked *c = batch->context;
    if (batch->scattered) tide_batch_gather(batch);
    for (size_t row = 0; row < batch->count; row++) {
        tide_entity entity = batch->entities[row];
        int order = 0;
        for (size_t k = 0; c->last && !order && k < 3 && c->keys[k]; k++) order = c->keys[k](c->last, entity);
        cr_assert(order < 0 || (!order && c->last < entity));
        cr_assert_eq(tide_batch_value(batch, 0, row, sizeof(Hp)), tide_get(world, entity, Hp));
        cr_assert(tide_query_matches(c->query, entity));
        c->last = entity;
    }
    c->rows += batch->count;
    c->batches++;
}

Test(sorted, the_order_follows_every_kind_of_change) {
    checked all[] = {
        {SORTED(TERMS(TERM(READ, Hp)), ORDER(TIDE_ASCENDING(Hp, n))), .keys = {by_hp}},
        {SORTED(TERMS(TERM(WRITE, Hp), TERM(WITHOUT, Frozen)), ORDER(TIDE_DESCENDING(Pos, y), TIDE_ASCENDING(Hp, n))),
         .keys = {by_height_falling, by_hp}},
        {SORTED(TERMS(TERM(READ, Hp)),
                ORDER(TIDE_ASCENDING(Label, text), TIDE_DESCENDING(Pos, y), TIDE_ASCENDING(Hp, n))),
         .keys = {by_text, by_height_falling, by_hp}},
    };
    tide_entity crowd[CROWD] = {0};
    tide_snapshot *snapshot = NULL;
    for (int round = 0; round < 90; round++) {
        for (uint32_t changes = round % 30 == 0 ? 3 * CROWD : roll(3) * roll(9); changes; changes--) {
            tide_entity *entity = &crowd[roll(CROWD)];
            if (!tide_alive(world, *entity)) scramble(*entity = tide_spawn(world));
            switch (roll(8)) {
            case 0: OK(tide_destroy(world, *entity)); break;
            case 1: tide_remove(world, *entity, Pos); break;
            case 2: OK(tide_set(world, *entity, Frozen)); break;
            case 3: OK((roll(2) ? tide_disable : tide_enable)(world, *entity)); break;
            case 4: tide_edit(world, *entity, Hp)->n++; break;
            default: scramble(*entity);
            }
        }
        for (size_t i = 0; round % 30 == 25 && i < CROWD; i++)
            if (i % 9) tide_destroy(world, crowd[i]);
        if (round % 30 == 10) OK(tide_snapshot_take(world, &snapshot));
        if (round % 30 == 15) OK(tide_restore(world, snapshot));
        if (roll(2)) OK(roll(4) ? tide_pack(world) : tide_shrink(world));
        for (checked *c = all; c < all + 3; c++) {
            c->last = c->rows = c->batches = 0;
            OK(tide_query_each(c->query, check_batch, c));
            cr_assert(c->rows == count_of(c->query) && c->rows > 10 && c->batches <= 2);
        }
    }
    tide_snapshot_free(snapshot);
}

Test(sorted, the_first_is_right_however_often_it_is_asked_for) {
    const tide_entity *e = spawn_crowd(CROWD);
    tide_query *query = SORTED(TERMS(TERM(WITHOUT, Frozen)), ORDER(TIDE_ASCENDING(Hp, n)));
    for (int round = 0; round < 600; round++) {
        tide_entity best = 0, first = 0, other = e[roll(CROWD)];
        size_t found = 0;
        for (tide_entity each = 0; (each = tide_entity_next(world, each));)
            if (tide_query_matches(query, each) &&
                (!best || by_hp(each, best) < 0 || (!by_hp(each, best) && each < best)))
                best = each;
        OK(tide_query_entities(query, &first, 1, &found));
        cr_assert_eq(first, best);
        switch (roll(9)) {
        case 0: OK(tide_destroy(world, best)); break;
        case 1: OK(tide_disable(world, best)); break;
        case 2: OK(tide_set(world, best, Hp, {1000})); break;
        case 3: spawn_hp(-round); break;
        case 4:
            if (tide_alive(world, other)) tide_edit(world, other, Hp)->n = -round;
            break;
        case 5: OK(tide_set(world, best, Pos)); break;
        case 6: OK(tide_pack(world)); break;
        default: tide_edit(world, best, Hp);
        }
    }
}

static tide_entity first_of(tide_query *query) {
    tide_entity first = 0;
    size_t found = 0;
    OK(tide_query_entities(query, &first, 1, &found));
    return first;
}

// The first round's pointer is older than the query's habit of following writes.
Test(sorted, the_first_sees_a_write_through_an_old_pointer) {
    const tide_entity *e = spawn_crowd(CROWD);
    tide_query *query = SORTED(ORDER(TIDE_ASCENDING(Hp, n)));
    OK(tide_pack(world));
    for (int round = 1; round <= 6; round++) {
        Hp *hp = tide_edit(world, e[CROWD - round], Hp);
        for (int i = 0; i < 9; i++) cr_assert_neq(first_of(query), e[CROWD - round]);
        hp->n = -round;
        if (round % 2 == 0) OK(tide_pack(world));
        cr_assert_eq(first_of(query), e[CROWD - round]);
        OK(tide_pack(world));
    }
}

TIDE_SYSTEM(rank, (write, Pos, p)) { p->x = (float)++*(int *)batch->context; }

Test(sorted, a_parallel_system_keeps_the_order) {
    close_world();
    world = tide_world_new(&(tide_world_desc){.types = &small_game, .threads = 2});
    const tide_entity *e = spawn_crowd(5000);
    for (size_t i = 0; i < 5000; i++) OK(tide_set(world, e[i], Pos));
    int next = 0;
    OK(tide_add_system(world, rank, .context = &next, .parallel = true,
                       .query.order = &(tide_order)TIDE_DESCENDING(Hp, n), .query.order_count = 1));
    OK(tide_step(world, 1));
    for (size_t i = 0; i < 5000; i++) cr_assert_eq(tide_get(world, e[i], Pos)->x, (float)(5000 - i));
}

Test(sorted, wrong_keys_are_refused) {
    const struct {
        tide_order key;
        const char *message;
    } cases[] = {
        {{.field = {TIDE_ID(Hp), .path = "m"}}, "Hp has no field 'm'"},
        {{.field = {TIDE_ID(Hp), .path = "n.x"}}, "Hp.n.x"},
        {{.field = {TIDE_ID(Link), .path = "to"}}, "kind is entity"},
        {{.field = {TIDE_ID(Hp), .path = NULL}}, "names no field"},
        {{.field = {.name = "Nothing", .path = "n"}}, "Nothing"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_assert_null(SORTED(ORDER(TIDE_ASCENDING(Label, text), cases[i].key)));
        cr_assert_not_null(strstr(tide_error(world), cases[i].message), "%s", tide_error(world));
    }
    cr_assert_null(SORTED(ORDER(TIDE_ASCENDING(Hp, n)), .parents_first = true));
    cr_assert_null(SORTED(.order = &cases[0].key, .order_count = TIDE_MAX_ORDER + 1));
}
