// Batches that gather entities whose values do not lie side by side.
#include "small_game.h"

TestSuite(gathering, .init = open_world, .fini = close_world);

enum { CROWD = 3000 };

typedef struct tally {
    size_t batches, rows;
} tally;

static void check_rows(tide_batch *batch) {
    tally *seen = batch->context;
    if (batch->scattered) tide_batch_gather(batch);
    for (size_t row = 0; row < batch->count; row++)
        cr_assert_eq(tide_batch_value(batch, 0, row, sizeof(Hp)), tide_get(world, batch->entities[row], Hp));
    seen->batches++;
    seen->rows += batch->count;
}

static tally gather_all(tide_query *query) {
    tally seen = {0};
    OK(tide_query_each(query, check_rows, &seen));
    return seen;
}

static const tide_entity *spawn_waiting(void) {
    const tide_entity *e = spawn_crowd(CROWD);
    for (int i = 0; i < CROWD; i++) OK(tide_set(world, e[i * 1777 % CROWD], Pos));
    return e;
}

Test(gathering, waiting_entities_come_in_long_batches) {
    spawn_waiting();
    tally seen = gather_all(QUERY(TERM(WRITE, Hp), TERM(READ, Pos)));
    cr_assert(seen.rows == CROWD && seen.batches <= 4, "%zu batches", seen.batches);
}

TIDE_SYSTEM(descend, (write, Hp, hp)) {
    const Hp *above = tide_get(world, tide_parent(world, entity), Hp);
    hp->n = above ? above->n + 1 : 0;
}

Test(gathering, a_tree_comes_level_by_level_and_follows_its_changes) {
    const tide_entity *e = spawn_crowd(CROWD);
    for (int i = 1; i < CROWD; i++) OK(tide_set_parent(world, e[CROWD - 1 - i], e[CROWD - 1 - (i - 1) / 4]));
    tally seen = gather_all(tide_query_new(world, &(tide_query_desc){TERMS(TERM(READ, Hp)), .parents_first = true}));
    cr_assert(seen.rows == CROWD && seen.batches <= 10, "%zu batches", seen.batches);
    OK(tide_add_system(world, descend, .query.parents_first = true));
    OK(tide_step(world, 1));
    cr_assert_eq(tide_get(world, e[0], Hp)->n, 6);
    OK(tide_set_parent(world, e[0], 0));
    OK(tide_set_parent(world, e[CROWD - 1], e[0]));
    OK(tide_step(world, 1));
    cr_assert(tide_get(world, e[0], Hp)->n == 0 && tide_get(world, e[1], Hp)->n == 7);
}

static const tide_entity *victims;

// Each entity with an even number destroys the next one, and makes a newcomer that could take its rows.
TIDE_SYSTEM(cull, (write, Hp, hp), (read, Pos, pos)) {
    cr_assert(hp == tide_get(world, entity, Hp) && pos == tide_get(world, entity, Pos) && hp->n >= 0);
    if (hp->n % 2) return;
    tide_destroy(world, victims[hp->n + 1]);
    OK(tide_set(world, spawn_hp(-1), Pos));
}

Test(gathering, an_entity_that_goes_before_its_turn_is_skipped) {
    victims = spawn_waiting();
    OK(tide_query_each(QUERY(TERM(WRITE, Hp), TERM(READ, Pos)), tide_each_of_cull, NULL));
    for (int i = 0; i < CROWD; i++) cr_assert_eq(tide_alive(world, victims[i]), i % 2 == 0);
    cr_assert_eq(tide_count(world), CROWD);
}

typedef struct visit {
    tide_type_id glow;
    bool gathers;
    size_t count;
    tide_entity order[2 * CROWD];
} visit;

// The columns are Hp and, if the query has a second, the transient Glow.
static void record_rows(tide_batch *batch) {
    visit *v = batch->context;
    if (v->gathers && batch->scattered) tide_batch_gather(batch);
    for (size_t row = 0; row < batch->count; row++) {
        tide_entity entity = v->order[v->count++] = batch->entities[row];
        const void *glow = v->glow && batch->columns[1] ? tide_batch_value(batch, 1, row, sizeof(int32_t)) : NULL;
        if (tide_batch_value(batch, 0, row, sizeof(Hp)) != tide_get(world, entity, Hp) ||
            (v->glow && glow != tide_get_id(world, entity, v->glow)))
            cr_assert_fail("the batch has another address for entity %llu", (unsigned long long)entity);
    }
}

static void change_some(tide_entity *all, tide_type_id glow, int64_t kinds) {
    for (int64_t left = tide_random_range(world, 0, 30); left; left--) {
        tide_entity *e = &all[tide_random_range(world, 0, CROWD - 1)];
        int64_t kind = tide_random_range(world, 0, kinds - 1);
        tide_type_id type = kind == 1 ? TIDE_ID(Frozen) : glow;
        if (kind == 0) {
            OK(tide_destroy(world, *e));
            OK(tide_spawn_many(world, 1, (tide_component[]){{TIDE_ID(Hp), NULL}, {glow, NULL}}, 2, e));
        } else if (tide_remove_id(world, *e, type) == TIDE_ABSENT) {
            OK(tide_set_id(world, *e, type, NULL));
        }
    }
}

Test(gathering, a_transient_term_only_filters_the_usual_order) {
    static const tide_access accesses[] = {TIDE_READ, TIDE_OPTIONAL_WRITE, TIDE_WITHOUT};
    static tide_entity all[CROWD];
    static visit usual, found;
    tide_type_id glow = 0;
    tide_field_desc field = {.name = "n", .type.id = TIDE_I32};
    tide_type_desc desc = {.name = "Glow", .fields = &field, .field_count = 1, .attributes.transient = true};
    OK(tide_type_declare(world, &desc, &glow));
    OK(tide_spawn_many(world, CROWD, (tide_component[]){{TIDE_ID(Hp), NULL}, {glow, NULL}}, 2, all));
    tide_query *plain = QUERY(TERM(READ, Hp)), *queries[3];
    for (int i = 0; i < 3; i++) queries[i] = QUERY(TERM(READ, Hp), {.type = glow, .access = accesses[i]});
    for (int round = 0; round < 60; round++) {
        change_some(all, glow, round < 20 ? 2 : 4); // at first every entity glows
        if (tide_random_range(world, 0, 2)) OK(tide_pack(world));
        usual.count = 0;
        OK(tide_query_each(plain, record_rows, &usual));
        for (int run = 0; run < 6; run++) {
            tide_access access = accesses[run / 2];
            found = (visit){.glow = access == TIDE_WITHOUT ? 0 : glow, .gathers = (run + round) % 2};
            OK(tide_query_each(queries[run / 2], record_rows, &found));
            size_t at = 0, same = 0;
            for (size_t i = 0; i < usual.count; i++)
                if (access == TIDE_OPTIONAL_WRITE || tide_has_id(world, usual.order[i], glow) == (access == TIDE_READ))
                    same += found.order[at++] == usual.order[i];
            cr_assert(at == found.count && same == at, "round %d, run %d", round, run);
        }
    }
}
