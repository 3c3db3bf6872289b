#include "small_game.h"

TestSuite(tree, .init = open_world, .fini = close_world);

static const char *children(tide_entity parent) {
    for (tide_entity e = tide_first_child(world, parent); e; e = tide_next_sibling(world, e))
        note("%d", tide_get(world, e, Hp)->n);
    return notes();
}

Test(tree, children_keep_their_order) {
    const tide_entity *e = spawn_crowd(4);
    for (int i = 3; i > 0; i--) OK(tide_set_parent(world, e[i], e[0]));
    cr_assert_str_eq(children(e[0]), "3 2 1");
    OK(tide_set_parent(world, e[3], e[0]));
    cr_assert_str_eq(children(e[0]), "2 1 3");
    OK(tide_set_parent(world, e[1], 0));
    OK(tide_destroy(world, e[2]));
    cr_assert_str_eq(children(e[0]), "3");
    cr_assert(tide_parent(world, e[3]) == e[0] && !tide_parent(world, e[1]) && !tide_parent(world, e[2]));
    FAILS(TIDE_INVALID, "cycle", tide_set_parent(world, e[0], e[3]));
    FAILS(TIDE_INVALID, "cycle", tide_set_parent(world, e[1], e[1]));
    FAILS(TIDE_INVALID, "was destroyed", tide_set_parent(world, e[1], e[2]));
}

Test(tree, find_gives_the_earliest_named) {
    const tide_entity *e = spawn_crowd(3);
    for (int i = 2; i >= 0; i--) OK(tide_set_name(world, e[i], "twin"));
    OK(tide_set_name(world, e[2], "twin"));
    cr_assert_eq(tide_find(world, "twin"), e[2]);
    OK(tide_destroy(world, e[2]));
    cr_assert_eq(tide_find(world, "twin"), e[1]);
    OK(tide_set_name(world, e[1], "other"));
    cr_assert_eq(tide_find(world, "twin"), e[0]);
    OK(tide_set_name(world, e[0], NULL));
    cr_assert(!tide_find(world, "twin") && !tide_name(world, e[0]) && !tide_name(world, tide_spawn(world)));
    cr_assert_str_eq(tide_name(world, e[1]), "other");
    FAILS(TIDE_INVALID, "was destroyed", tide_set_name(world, e[2], "ghost"));
}

Test(tree, a_clone_is_deep_and_remaps_inner_links) {
    const tide_entity *e = spawn_crowd(4);
    tide_entity all[] = {e[1], e[0], e[3]}, copy = 0;
    OK(tide_set_parent(world, e[1], e[0]));
    OK(tide_set_parent(world, e[3], e[1]));
    OK(tide_set_parent(world, e[2], e[1]));
    OK(tide_set_name(world, e[1], "arm"));
    OK(tide_set(world, e[1], Link, {e[2], {all, 3, 3}}));
    OK(tide_clone(world, e[1], &copy));
    cr_assert_str_eq(children(copy), "3 2");
    cr_assert_str_eq(tide_name(world, copy), "arm");
    tide_entity first = tide_first_child(world, copy);
    const Link *link = tide_get(world, copy, Link);
    cr_assert(tide_parent(world, copy) == e[0] && link->to == tide_next_sibling(world, first));
    cr_assert(link->all.items[0] == copy && link->all.items[1] == e[0] && link->all.items[2] == first);
    OK(tide_destroy(world, e[0]));
    cr_assert_eq(tide_count(world), 0);
    FAILS(TIDE_INVALID, "cannot clone", tide_clone(world, copy, NULL));
}

TIDE_SYSTEM(deepen, (write, Hp, hp)) {
    const Hp *above = tide_get(world, tide_parent(world, entity), Hp);
    hp->n = above ? above->n + 1 : 1;
}

// Sorting would list the entities, and the world keeps the room for such a list.
Test(tree, asking_for_none_of_a_parents_first_query_sorts_nothing) {
    const tide_entity *e = spawn_crowd(1000);
    OK(tide_set_parent(world, e[0], e[999]));
    size_t count = 1;
    OK(tide_query_entities(QUERY(TERM(READ, Hp)), NULL, 0, &count));
    tide_query *sorted = tide_query_new(world, &(tide_query_desc){TERMS(TERM(READ, Hp)), .parents_first = true});
    size_t memory = tide_memory(world, 0);
    OK(tide_query_entities(sorted, NULL, 0, &count));
    cr_assert_eq(count, 0);
    cr_assert_eq(tide_memory(world, 0), memory);
}

// Work that grew with the square of the size would take hours here.
Test(tree, a_million_deep_or_wide_is_built_walked_and_destroyed) {
    enum { SIZE = 1000000 };
    enum { DOWNWARDS, UPWARDS, WIDE };
    OK(tide_add_system(world, deepen, .query.parents_first = true));
    for (int shape = DOWNWARDS; shape <= WIDE; shape++) {
        const tide_entity *e = spawn_crowd(SIZE);
        int failures = 0;
        for (int i = 1; i < SIZE; i++)
            failures += TIDE_OK != (shape == UPWARDS ? tide_set_parent(world, e[i - 1], e[i])
                                                     : tide_set_parent(world, e[i], e[shape == WIDE ? 0 : i - 1]));
        cr_assert_eq(failures, 0);
        tide_entity root = e[shape == UPWARDS ? SIZE - 1 : 0], leaf = e[shape == UPWARDS ? 0 : SIZE - 1];
        OK(tide_step(world, 1));
        cr_assert_eq(tide_get(world, leaf, Hp)->n, shape == WIDE ? 2 : SIZE);
        OK(tide_destroy(world, root));
        cr_assert_eq(tide_count(world), 0);
    }
}
