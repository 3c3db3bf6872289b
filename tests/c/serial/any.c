// Plain data in an `any` is state, in a world that has no scripts too.
#include "fixture.h"

#include <tide/any.h>

// A table that holds itself under the key `true`, and one that holds the integer 7 there.
static const char RING[] = "\7\0\0\0\0\1\0\0\0\2\7\0\0\0\0";
static const char SEVEN[] = "\6\1\0\0\0\2\3\7\0\0\0\0\0\0\0";

static tide_any *any_of(tide_world *world, tide_entity entity) {
    return tide_edit_id(world, entity, tide_type_find(world, "Box"));
}

static void store(tide_world *world, tide_entity entity, const char *data, size_t length) {
    OK(world, tide_any_set_data(tide_type_get(world, TIDE_ANY), any_of(world, entity), data, length));
}

static tide_world *world_with_boxes(size_t count) {
    tide_world *world = tide_world_new(NULL);
    tide_type_id box = DECLARE(world, "Box", FIELD("v", TIDE_ANY));
    OK(world, tide_spawn_many(world, count, &(tide_component){box, NULL}, 1, NULL));
    return world;
}

static bool same_table(tide_world *world, tide_entity a, tide_entity b) {
    tide_datum left, right;
    const tide_graph *graph = tide_any_graph(any_of(world, a)->box, &left);
    return graph == tide_any_graph(any_of(world, b)->box, &right) && left.as.table == right.as.table;
}

Test(any, plain_data_is_hashed_and_counts_in_a_snapshots_memory) {
    tide_world *world = world_with_boxes(1);
    tide_snapshot *empty = snapshot_of(world);
    uint64_t without = hash_of(world);
    store(world, 1, SEVEN, sizeof SEVEN - 1);
    tide_snapshot *full = snapshot_of(world);
    uint64_t seven = hash_of(world);
    store(world, 1, RING, sizeof RING - 1);
    cr_assert(seven != without && hash_of(world) != seven && hash_of(world) != without);
    OK(world, tide_restore(world, full));
    cr_assert_eq(hash_of(world), seven);
    cr_assert_gt(tide_snapshot_memory(full), tide_snapshot_memory(empty));
    tide_snapshot_free(empty);
    tide_snapshot_free(full);
    tide_world_free(world);
}

Test(any, what_was_shared_stays_shared_and_what_is_cloned_or_spawned_is_not) {
    tide_world *world = world_with_boxes(2), *other = tide_world_new(NULL);
    tide_type_id box = tide_type_find(world, "Box");
    tide_entity twin = 0, many[2];
    store(world, 1, RING, sizeof RING - 1);
    OK(world, tide_set_id(world, 2, box, any_of(world, 1)));
    OK(world, tide_clone(world, 1, &twin));
    tide_any given = *any_of(world, 1);
    OK(world, tide_spawn_many(world, 2, &(tide_component){box, &given}, 1, many));
    tide_snapshot *snapshot = snapshot_of(world);
    for (int loading = 0; loading <= 1; loading++) {
        OK(other, loading ? transfer(world, other, NULL) : tide_restore(other, snapshot));
        cr_assert_eq(hash_of(other), hash_of(world));
        cr_assert(same_table(other, 1, 2) && !same_table(other, 1, twin));
        cr_assert(!same_table(other, 1, many[0]) && !same_table(other, many[0], many[1]));
    }
    tide_snapshot_free(snapshot);
    tide_world_free(world);
    tide_world_free(other);
}

Test(any, numbered_tables_are_checked) {
    tide_world *world = world_with_boxes(1);
    const tide_type *any = tide_type_get(world, TIDE_ANY);
    for (size_t cut = 0; cut < sizeof RING - 1; cut++)
        FAILS(world, tide_any_set_data(any, any_of(world, 1), RING, cut), TIDE_CORRUPT, "cut short");
    FAILS(world, tide_any_set_data(any, any_of(world, 1), "\7\1\0\0\0", 5), TIDE_CORRUPT, "skips a table's number");
    FAILS(world, tide_any_set_data(any, any_of(world, 1), "\6\xFF\xFF\xFF\xFF", 5), TIDE_CORRUPT, "cut short");
    tide_world_free(world);
}
