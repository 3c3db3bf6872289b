#include "small_game.h"

TestSuite(loops, .init = open_world, .fini = close_world);

static void note_columns(tide_batch *batch) {
    for (size_t i = 0; i < batch->count; i++)
        note("%d%s", ((const Hp *)batch->columns[0])[i].n, batch->columns[1] ? "+" : "");
}

Test(loops, terms_choose_entities_and_columns_packed_or_not) {
    const tide_entity *e = spawn_crowd(4);
    OK(tide_set(world, e[1], Pos));
    OK(tide_set(world, e[2], Label));
    OK(tide_set(world, e[2], Frozen));
    tide_spawn(world);
    for (int round = 0; round < 2; round++) {
        cr_assert_eq(visit_all(tide_query_new(world, NULL)), 5);
        cr_assert_eq(visit_all(QUERY(TERM(WITHOUT, Frozen))), 4);
        cr_assert_eq(visit_all(QUERY(TERM(ANY_OF, Pos), TERM(ANY_OF, Label))), 2);
        cr_assert_eq(count_of(QUERY({.name = "Hp"}, TERM(WITH, Frozen))), 1);
        OK(tide_query_each(QUERY(TERM(WITH, Pos), TERM(READ, Hp), TERM(OPTIONAL_READ, Pos)), note_columns, NULL));
        OK(tide_query_each(QUERY(TERM(READ, Hp), TERM(WITH, Label), TERM(OPTIONAL_WRITE, Pos)), note_columns, NULL));
        cr_assert_str_eq(notes(), "1+ 2");
        OK(tide_pack(world));
    }
}

Test(loops, bad_queries_say_what_is_wrong) {
    tide_term many[TIDE_MAX_TERMS + 1] = {0};
    FAILS(NULL, "'Hpp'", QUERY({.name = "Hpp"}));
    FAILS(NULL, "id 0", QUERY({0}));
    FAILS(NULL, "f32", QUERY({.type = TIDE_F32}));
    FAILS(NULL, "tide_access", QUERY(TERM(CHANGED_ANY + 1, Hp)));
    FAILS(NULL, "33 terms", tide_query_new(world, &(tide_query_desc){.terms = many, .term_count = 33}));
    FAILS(NULL, "NULL", tide_query_new(world, &(tide_query_desc){.term_count = 1}));
    FAILS(TIDE_INVALID, "callback", tide_query_each(QUERY(TERM(READ, Hp)), NULL, NULL));
}

static void destroy_as_a_raw_batch(tide_batch *batch) {
    for (size_t i = 0; i < batch->count; i++) tide_destroy(world, batch->entities[i]);
    for (size_t i = 0; i < batch->count; i++) *(int *)batch->context += ((const Hp *)batch->columns[0])[i].n;
}

Test(loops, a_raw_batch_keeps_its_arrays) {
    tide_query *query = QUERY(TERM(READ, Hp));
    int sum = 0;
    visit_all(query);
    spawn_crowd(2000);
    OK(tide_query_each(query, destroy_as_a_raw_batch, &sum));
    cr_assert(sum == 1999 * 1000 && tide_count(world) == 0);
}

static void resume_past_the_dead(tide_batch *batch) {
    OK(tide_destroy(world, batch->entities[0]));
    cr_assert(batch->limit == 0 && tide_batch_resume(batch, 1) == 10 && batch->limit == 10);
    OK(tide_set(world, batch->entities[6], Frozen));
    cr_assert_eq(tide_batch_resume(batch, 2), 6);
    FAILS(TIDE_BUSY, "packing", tide_pack(world));
    tide_query_free(batch->context);
    tide_batch_fail(batch, "stopped at %d", 6);
}

Test(loops, resume_finds_the_first_row_that_changed) {
    tide_query *query = QUERY(TERM(READ, Hp), TERM(WITHOUT, Frozen));
    visit_all(query);
    spawn_crowd(10);
    FAILS(TIDE_FAILED, "stopped at 6", tide_query_each(query, resume_past_the_dead, query));
}

static void mark_multiples(tide_batch *batch) {
    for (size_t i = 0; i < batch->count; i++)
        if (((const Hp *)batch->columns[0])[i].n % 1000 == 0) cr_assert(tide_batch_mark(batch, 0, i, 1));
}

Test(loops, changes_are_exact_and_consumed_only_by_running) {
    const tide_entity *e = spawn_crowd(3000);
    tide_query *changed = QUERY(TERM(WRITE, Hp), TERM(CHANGED, Hp)), *added = QUERY(TERM(ADDED, Hp));
    cr_assert(count_of(changed) == 3000 && visit_all(changed) == 3000 && visit_all(added) == 3000);
    cr_assert_eq(visit_all(changed), 0, "it saw its own writes");
    tide_edit(world, e[7], Hp);
    OK(tide_set(world, e[2500], Hp, {1}));
    tide_entity fresh = spawn_hp(1), first = 0;
    OK(tide_pack(world));
    size_t count = 0;
    OK(tide_query_entities(added, &first, 1, &count));
    cr_assert(count == 1 && first == fresh && count_of(changed) == 3);
    OK(tide_query_consume(changed));
    cr_assert_eq(count_of(changed), 0);

    OK(tide_query_each(tide_query_new(world, &(tide_query_desc){TERMS(TERM(WRITE, Hp)), .manual_marks = true}),
                       mark_multiples, NULL));
    cr_assert_eq(visit_all(changed), 3);
    visit_all(QUERY(TERM(READ, Hp)));
    cr_assert_eq(visit_all(changed), 0);
    visit_all(QUERY(TERM(WRITE, Hp)));
    cr_assert(visit_all(changed) == 3001 && visit_all(added) == 1);
}

Test(loops, with_several_watched_types_each_must_have_changed) {
    const tide_entity *e = spawn_crowd(3);
    for (int i = 0; i < 3; i++) OK(tide_set(world, e[i], Pos));
    tide_query *both = QUERY(TERM(CHANGED, Hp), TERM(CHANGED, Pos));
    cr_assert_eq(visit_all(both), 3);
    for (int i = 0; i < 2; i++) cr_assert(tide_edit(world, e[i], Hp) && tide_edit(world, e[i + 1], Pos));
    cr_assert_eq(count_of(both), 1);
    OK(tide_pack(world));
    cr_assert_eq(visit_all(both), 1);
}

Test(loops, peeking_leaves_the_hash_alone) {
    uint64_t before = 0, after = 0;
    spawn_crowd(100);
    OK(tide_hash(world, &before));
    tide_query *peek =
        tide_query_new(world, &(tide_query_desc){TERMS(TERM(READ, Hp), TERM(CHANGED, Hp)), .peek = true});
    cr_assert(visit_all(peek) == 100 && visit_all(peek) == 100 && count_of(QUERY(TERM(READ, Hp))) == 100);
    OK(tide_hash(world, &after));
    cr_assert_eq(before, after);
}

Test(loops, queries_that_differ_only_in_access_keep_their_own_changes) {
    spawn_crowd(3);
    tide_query *writer = QUERY(TERM(WRITE, Hp), TERM(ADDED, Hp)), *reader = QUERY(TERM(READ, Hp), TERM(ADDED, Hp));
    cr_assert_eq(visit_all(writer), 3);
    cr_assert_eq(visit_all(reader), 3);
}

Test(loops, a_query_that_failed_keeps_its_message) {
    FAILS(TIDE_INVALID, "'Hpp'", tide_query_each(QUERY({.name = "Hpp"}), note_columns, NULL));
    FAILS(TIDE_INVALID, "NULL for `count`", tide_query_count(QUERY(TERM(READ, Hp)), NULL));
}

// Searching all the changed entities each time would take minutes.
Test(loops, small_queries_stay_cheap_while_many_entities_wait_to_be_packed) {
    enum { SIZE = 300000 };
    tide_query *all = QUERY(TERM(READ, Hp)), *few = QUERY(TERM(READ, Pos));
    OK(tide_set(world, tide_spawn(world), Pos));
    visit_all(few);
    spawn_crowd(SIZE);
    size_t found = 0, count = 0;
    for (tide_entity first = 0; tide_query_entities(all, &first, 1, &count) == TIDE_OK && count;) {
        tide_destroy(world, first);
        tide_query_entities(few, (tide_entity[2]){0}, 2, &count);
        found += count;
    }
    cr_assert(found == SIZE && tide_count(world) == 1);
}
