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
