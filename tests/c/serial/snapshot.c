// Taking and restoring snapshots.
#include "fixture.h"

Test(snapshot, restoring_replays_the_same_frames_again_and_again) {
    tide_world *world = started_game(3000), *twin = started_game(3000);
    tide_snapshot *snapshot = snapshot_of(world);
    uint64_t hash = hash_of(world), trail = play(world, 12);
    for (int round = 0; round < 3; round++) {
        OK(world, tide_restore(world, snapshot));
        cr_assert_eq(hash_of(world), hash);
        expect_same_contents(world, twin, false);
        cr_assert_eq(play(world, 12), trail);
    }
    tide_snapshot_free(snapshot);
    tide_world_free(world);
    tide_world_free(twin);
}

Test(snapshot, outlives_its_world_and_restores_into_one_with_other_ids) {
    tide_world *world = started_game(1500), *other = new_shuffled_game();
    tide_snapshot *snapshot = snapshot_of(world);
    uint64_t trail = play(world, 12);
    tide_world_free(world);
    start_game(other, 700);
    OK(other, tide_restore(other, snapshot));
    tide_snapshot_free(snapshot);
    cr_assert_eq(play(other, 12), trail);
    tide_world_free(other);
}

Test(snapshot, declares_the_types_a_world_lacks_and_keeps_what_saves_leave_out) {
    tide_world *world = started_game(20), *empty = tide_world_new(NULL);
    tide_snapshot *snapshot = snapshot_of(world);
    OK(empty, tide_restore(empty, snapshot));
    tide_snapshot_free(snapshot);
    expect_same_contents(world, empty, true);
    tide_entity hero = tide_find(empty, "hero");
    const Hero *original = tide_get(world, hero, Hero), *copy = tide_get_id(empty, hero, id_of(empty, "Hero"));
    cr_assert(copy->cache == 9 && tide_value_equal(tide_type_get(empty, TIDE_ANY), &copy->script, &original->script) &&
              copy->path.items != original->path.items);
    cr_assert_eq(hash_of(empty), hash_of(world));
    tide_world_free(world);
    tide_world_free(empty);
}

Test(snapshot, goes_back_to_its_ids) {
    tide_world *world = started_game(20);
    tide_snapshot *snapshot = snapshot_of(world);
    uint64_t version = *tide_state_version(world);
    tide_entity next = tide_spawn(world), hero = tide_find(world, "hero");
    OK(world, tide_destroy(world, hero));
    OK(world, tide_restore(world, snapshot));
    cr_assert(tide_alive(world, hero) && !tide_alive(world, next) && *tide_state_version(world) != version);
    cr_assert_eq(tide_spawn(world), next);
    tide_snapshot_free(snapshot);
    tide_world_free(world);
}

Test(snapshot, taken_over_an_older_one_reuses_its_memory) {
    books books = {0};
    tide_world *world = new_game(&books);
    start_game(world, 20000);
    tide_snapshot *snapshot = snapshot_of(world), *first = snapshot;
    play(world, 1);
    size_t before = books.peak = books.bytes;
    OK(world, tide_snapshot_take(world, &snapshot));
    cr_assert(snapshot == first && books.peak - before < tide_snapshot_memory(snapshot) / 3);
    uint64_t trail = play(world, 3);
    OK(world, tide_restore(world, snapshot));
    cr_assert_eq(play(world, 3), trail);
    tide_snapshot_free(snapshot);
    tide_world_free(world);
    cr_assert_eq(books.bytes, 0);
}

Test(snapshot, is_reused_by_a_world_with_another_allocator_or_other_types) {
    books books = {0};
    tide_world *first = new_game(&books), *second = started_game(900), *third = new_shuffled_game();
    start_game(first, 50);
    start_game(third, 2500);
    tide_snapshot *snapshot = snapshot_of(first);
    tide_world_free(first);
    OK(second, tide_snapshot_take(second, &snapshot));
    cr_assert_eq(books.bytes, 0);
    OK(third, tide_snapshot_take(third, &snapshot));
    OK(second, tide_restore(second, snapshot));
    cr_assert_eq(play(second, 5), play(third, 5));
    tide_snapshot_free(snapshot);
    tide_world_free(second);
    tide_world_free(third);
}

Test(snapshot, migrates_to_the_current_declarations_or_changes_nothing) {
    tide_world *world = tide_world_new(NULL);
    DECLARE(world, "Unit", FIELD("hp", TIDE_I32), FIELD("old", TIDE_F32));
    tide_entity unit = tide_spawn(world);
    set_number(world, unit, "Unit.hp", 300);
    set_number(world, unit, "Unit.old", 2);
    tide_snapshot *snapshot = snapshot_of(world);
    set_number(world, unit, "Unit.hp", 1);

    DECLARE(world, "Unit", FIELD("hp", TIDE_U8));
    uint64_t hash = hash_of(world);
    FAILS(world, tide_restore(world, snapshot), TIDE_INVALID, "Unit.hp");
    cr_assert(hash_of(world) == hash && number_at(world, unit, "Unit.hp") == 1);

    DECLARE(world, "Unit", FIELD("fresh", TIDE_I8, .default_value = &(int8_t){6}), FIELD("hp", TIDE_F64),
            FIELD("renamed", TIDE_I64, .attributes.was = "old"));
    OK(world, tide_restore(world, snapshot));
    cr_assert(number_at(world, unit, "Unit.hp") == 300 && number_at(world, unit, "Unit.renamed") == 2);
    cr_assert_eq(number_at(world, unit, "Unit.fresh"), 6);
    tide_snapshot_free(snapshot);
    tide_world_free(world);
}

typedef struct visit {
    tide_snapshot *snapshot;
    tide_bytes save;
    int calls;
} visit;

static tide_status save_and_try_to_go_back(void *context, tide_world *world, tide_entity entity, tide_type_id type) {
    (void)entity, (void)type;
    visit *visit = context;
    visit->calls++;
    OK(world, tide_snapshot_take(world, &visit->snapshot));
    OK(world, tide_save_bytes(world, &visit->save));
    FAILS(world, tide_restore(world, visit->snapshot), TIDE_BUSY, "restore");
    FAILS(world, tide_load_bytes(world, visit->save.data, visit->save.length, NULL), TIDE_BUSY, "load");
    return TIDE_OK;
}

Test(snapshot, an_observer_may_take_one_but_neither_restores_nor_is_fired_by_it) {
    tide_world *world = started_game(10);
    visit visit = {0};
    for (tide_change on = TIDE_ON_ADD; on <= TIDE_ON_REMOVE; on++)
        OK(world,
           tide_observe(world, &(tide_observer_desc){TIDE_ID(Hero), on, save_and_try_to_go_back, &visit, NULL}, NULL));
    tide_entity hero = tide_find(world, "hero");
    OK(world, tide_destroy(world, hero));
    OK(world, tide_load_bytes(world, visit.save.data, visit.save.length, NULL));
    uint64_t hash = hash_of(world);
    OK(world, tide_restore(world, visit.snapshot));
    cr_assert(visit.calls == 1 && hash_of(world) == hash);
    OK(world, tide_set(world, hero, Mark));
    OK(world, tide_destroy(world, hero));
    tide_snapshot_free(visit.snapshot);
    tide_bytes_free(&visit.save);
    tide_world_free(world);
}

static tide_status keep_number(const tide_run *run) {
    *(uint64_t *)run->context = run->event_number;
    return TIDE_OK;
}

Test(snapshot, an_old_event_number_means_no_restored_event) {
    tide_world *world = tide_world_new(&(tide_world_desc){.types = &saved_types});
    uint64_t number = 0, first = 0;
    tide_system_desc reader = {.name = "reader", .on = TIDE_ID(Ping), .run = keep_number, .context = &number};
    OK(world, tide_system_declare(world, &reader, NULL));
    OK(world, tide_send(world, 0, Ping, {1}));
    tide_snapshot *snapshot = snapshot_of(world);
    OK(world, tide_step(world, 1));
    first = number;
    OK(world, tide_restore(world, snapshot));
    cr_assert_null(tide_event_get(world, TIDE_ID(Ping), first));
    OK(world, tide_step(world, 1));
    cr_assert_gt(number, first);
    tide_snapshot_free(snapshot);
    tide_world_free(world);
}

static void try_to_read_the_state(tide_batch *batch) {
    tide_snapshot *snapshot = NULL;
    tide_bytes save = {0};
    *(bool *)batch->context = tide_snapshot_take(batch->world, &snapshot) == TIDE_BUSY &&
                              tide_save_bytes(batch->world, &save) == TIDE_BUSY &&
                              tide_hash(batch->world, &(uint64_t){0}) == TIDE_BUSY;
}

Test(snapshot, a_parallel_system_cannot_take_one_or_save_or_hash) {
    tide_world *world = started_game(0);
    bool refused = false;
    tide_system_desc system = {.name = "peek", .each = try_to_read_the_state, .parallel = true, .context = &refused};
    system.query = (tide_query_desc){.terms = &(tide_term){.type = TIDE_ID(Hero)}, .term_count = 1};
    OK(world, tide_system_declare(world, &system, NULL));
    play(world, 1);
    cr_assert(refused);
    tide_world_free(world);
}

Test(snapshot, missing_arguments_are_refused) {
    tide_world *world = tide_world_new(NULL);
    FAILS(world, tide_snapshot_take(world, NULL), TIDE_INVALID, "tide_snapshot_take");
    FAILS(world, tide_restore(world, NULL), TIDE_INVALID, "tide_restore");
    FAILS(world, tide_hash(world, NULL), TIDE_INVALID, "tide_hash");
    FAILS(world, tide_save(world, NULL), TIDE_INVALID, "no path");
    FAILS(world, tide_load(world, NULL, NULL), TIDE_INVALID, "no path");
    FAILS(world, tide_save_bytes(world, NULL), TIDE_INVALID, "tide_save_bytes");
    FAILS(world, tide_load_bytes(world, NULL, 1, NULL), TIDE_INVALID, "no bytes");
    tide_snapshot_free(NULL);
    tide_world_free(world);
}
