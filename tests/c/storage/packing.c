#include "small_game.h"

TestSuite(packing, .init = open_world, .fini = close_world);

static void count_batches(tide_batch *batch) { ++*(int *)batch->context; }

static int batches(tide_query *query) {
    int count = 0;
    OK(tide_query_each(query, count_batches, &count));
    return count;
}

Test(packing, a_pointer_survives_other_changes) {
    tide_query *query = QUERY(TERM(READ, Hp), TERM(WITHOUT, Frozen));
    const tide_entity *e = spawn_crowd(3000);
    visit_all(query);
    OK(tide_pack(world));
    const Hp *kept = tide_get(world, e[2999], Hp);
    for (int i = 0; i < 2999; i++) OK(tide_destroy(world, e[i]));
    OK(tide_set(world, e[2999], Frozen));
    for (int i = 0; i < 5000; i++) spawn_hp(-1);
    visit_all(QUERY(TERM(READ, Hp), TERM(READ, Pos)));
    cr_assert(kept == tide_get(world, e[2999], Hp) && kept->n == 2999);
}

Test(packing, scattered_entities_end_up_in_a_few_long_batches) {
    tide_query *query = QUERY(TERM(READ, Hp), TERM(READ, Pos));
    const tide_entity *e = spawn_crowd(6000);
    for (int i = 0; i < 3000; i++) OK(tide_set(world, e[i * 1777 % 6000], Pos));
    cr_assert_eq(batches(query), 3000);
    OK(tide_pack(world));
    cr_assert_leq(batches(query), 6);
    for (int i = 0; i < 6000; i += 3) OK(tide_destroy(world, e[i]));
    OK(tide_pack(world));
    cr_assert_leq(batches(query), 5);
    for (int i = 1; i < 6000; i += 3) cr_assert_eq(tide_get(world, e[i], Hp)->n, i);
}

Test(packing, what_is_undone_or_transient_moves_nothing) {
    tide_type_id glow = 0;
    OK(tide_type_declare(world, &(tide_type_desc){.name = "Glow", .attributes.transient = true}, &glow));
    visit_all(QUERY(TERM(READ, Hp), TERM(WITHOUT, Pos)));
    const tide_entity *e = spawn_crowd(100);
    const Hp *first = tide_get(world, e[0], Hp), *second = tide_get(world, e[1], Hp);
    OK(tide_set_id(world, e[0], glow, NULL));
    OK(tide_set(world, e[1], Pos));
    OK(tide_remove(world, e[1], Pos));
    OK(tide_pack(world));
    cr_assert(first == tide_get(world, e[0], Hp) && second == tide_get(world, e[1], Hp));
}

Test(packing, a_world_that_is_never_packed_does_not_grow) {
    visit_all(QUERY(TERM(READ, Hp)));
    size_t settled = 0;
    for (int round = 0; round < 2000; round++) {
        const tide_entity *e = spawn_crowd(50);
        for (int i = 0; i < 50; i++) tide_destroy(world, e[i]);
        if (round == 20) settled = tide_memory(world, 0);
    }
    cr_assert_eq(tide_memory(world, 0), settled);
}

Test(packing, shrinking_gives_memory_back) {
    enum { SIZE = 100000 };
    visit_all(QUERY(TERM(READ, Hp), TERM(CHANGED, Hp)));
    const tide_entity *e = spawn_crowd(SIZE);
    for (int i = 0; i < SIZE; i++) tide_set(world, e[i], Label, {TIDE_TEXT("loose")});
    size_t full = tide_memory(world, 0);
    for (int i = 0; i < SIZE - 10; i++) tide_destroy(world, e[i]);
    OK(tide_shrink(world));
    cr_assert_lt(tide_memory(world, TIDE_ID(Hp)) + tide_memory(world, TIDE_ID(Label)), 50000);
    cr_assert_lt(tide_memory(world, 0), full / 5);
    for (int i = SIZE - 10; i < SIZE; i++) {
        cr_assert_eq(tide_get(world, e[i], Hp)->n, i);
        cr_assert_str_eq(tide_get(world, e[i], Label)->text.data, "loose");
    }
}

Test(packing, a_huge_component_takes_few_rows_a_page) {
    static char value[1 << 20];
    tide_type_desc bytes = {.kind = TIDE_KIND_ARRAY, .element.id = TIDE_U8, .length = sizeof value};
    tide_field_desc field = {.name = "bytes", .type.desc = &bytes};
    tide_component huge = {.value = value};
    tide_entity e[3];
    value[sizeof value - 1] = 9;
    OK(tide_type_declare(world, &(tide_type_desc){.name = "Huge", .fields = &field, .field_count = 1}, &huge.type));
    OK(tide_spawn_many(world, 3, &huge, 1, e));
    cr_assert_eq(visit_all(QUERY({.type = huge.type})), 3);
    OK(tide_pack(world));
    cr_assert_eq(((const char *)tide_get_id(world, e[2], huge.type))[sizeof value - 1], 9);
    cr_assert_leq(tide_memory(world, huge.type), 7 * sizeof value);
}

Test(packing, toggling_many_tags_does_not_grow_the_world) {
    enum { TAGS = 20, SIZE = 200 };
    tide_type_id tags[TAGS];
    for (int i = 0; i < TAGS; i++)
        OK(tide_type_declare(world, &(tide_type_desc){.name = (char[]){'T', (char)('a' + i), 0}}, &tags[i]));
    tide_query *query = QUERY(TERM(READ, Hp), {.type = tags[0], .access = TIDE_WITH});
    const tide_entity *e = spawn_crowd(SIZE);
    size_t early = 0, tagged = 0;
    for (int frame = 0; frame < 1000; frame++) {
        for (int i = 0; i < 40; i++) {
            tide_entity entity = e[tide_random_range(world, 0, SIZE - 1)];
            tide_type_id tag = tags[tide_random_range(world, 0, TAGS - 1)];
            bool had = tide_remove_id(world, entity, tag) == TIDE_OK;
            if (!had) OK(tide_set_id(world, entity, tag, NULL));
            if (tag == tags[0]) tagged = had ? tagged - 1 : tagged + 1;
        }
        OK(tide_step(world, 1));
        cr_assert_eq(visit_all(query), tagged);
        if (frame < 200 && tide_memory(world, 0) > early) early = tide_memory(world, 0);
    }
    cr_assert_lt(tide_memory(world, 0), early * 3 / 2);
}
