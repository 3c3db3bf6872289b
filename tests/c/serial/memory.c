// Each allocation fails in turn: the call reports it, nothing changes, and nothing leaks.
#include "fixture.h"

#include <stdlib.h>

static books ledger;
static tide_world *world;
static tide_snapshot *snapshot;
static tide_bytes save;

static void set_up(void) {
    world = new_game(&ledger);
    start_game(world, 150);
    snapshot = snapshot_of(world);
    save = save_of(world);
    play(world, 3);
}

static void tear_down(void) {
    tide_world_free(world);
    tide_snapshot_free(snapshot);
    tide_bytes_free(&save);
    if (ledger.bytes) abort();
}

TestSuite(memory, .init = set_up, .fini = tear_down);

static size_t count_types(const tide_world *target) {
    size_t count = 0;
    for (tide_type_id id = 0; (id = tide_type_next(target, id));) count++;
    return count;
}

static void fail_each(tide_world *target, tide_status (*call)(tide_world *)) {
    uint64_t hash = hash_of(target);
    size_t types = count_types(target), failures = 0;
    for (;; failures++) {
        ledger.countdown = failures + 1;
        tide_status status = call(target);
        bool refused = ledger.countdown == 0;
        ledger.countdown = 0;
        if (status == TIDE_OK && !refused) break;
        if (status != TIDE_NO_MEMORY || !strstr(tide_error(target), "memory"))
            cr_assert_fail("allocation %zu: status %d: %s", failures, status, tide_error(target));
        if (hash_of(target) != hash || count_types(target) != types)
            cr_assert_fail("allocation %zu: it changed", failures);
    }
    cr_assert_gt(failures, 3);
}

static tide_status take(tide_world *target) { return tide_snapshot_take(target, &snapshot); }
static tide_status restore(tide_world *target) { return tide_restore(target, snapshot); }
static tide_status hash(tide_world *target) { return tide_hash(target, &(uint64_t){0}); }

static tide_status write_save(tide_world *target) {
    tide_bytes_free(&save);
    return tide_save_bytes(target, &save);
}

static tide_status load(tide_world *target) {
    tide_bytes dropped = {0};
    tide_status status = tide_load_bytes(target, save.data, save.length, &dropped);
    tide_bytes_free(&dropped);
    return status;
}

Test(memory, taking_a_new_snapshot) {
    tide_snapshot_free(snapshot);
    snapshot = NULL;
    fail_each(world, take);
    cr_assert_not_null(snapshot);
}

// A failure must leave the older snapshot whole.
static tide_status take_over(tide_world *target) {
    tide_status status = take(target);
    size_t countdown = ledger.countdown;
    ledger.countdown = 0;
    tide_world *witness = tide_world_new(NULL);
    OK(witness, restore(witness));
    cr_assert_eq(tide_frame(witness), status == TIDE_OK ? 10 : 7);
    (void)hash_of(witness);
    tide_world_free(witness);
    ledger.countdown = countdown;
    return status;
}

Test(memory, taking_a_snapshot_over_an_older_one) { fail_each(world, take_over); }
Test(memory, hashing) { fail_each(world, hash); }
Test(memory, saving) { fail_each(world, write_save); }

// Into the same world, into an empty one, and into one whose types have changed.
static void fail_each_everywhere(tide_status (*call)(tide_world *)) {
    tide_world_desc desc = {.allocator = counting(&ledger)};
    tide_world *targets[] = {world, tide_world_new(&desc), tide_world_new(&desc)}, *twin = started_game(150);
    DECLARE(targets[2], "Pos", FIELD("y", TIDE_F32), FIELD("tag", TIDE_STRING));
    DECLARE(targets[2], "Note", FIELD("n", TIDE_I8), FIELD("text", TIDE_STRING));
    DECLARE(targets[2], "Ping", FIELD("n", TIDE_F64));
    for (size_t i = 0; i < 3; i++) {
        fail_each(targets[i], call);
        cr_assert_eq(number_at(targets[i], tide_find(targets[i], "hero"), "Pos.y"), 9);
        if (i) tide_world_free(targets[i]);
    }
    cr_assert_eq(play(world, 4), play(twin, 4));
    tide_world_free(twin);
}

Test(memory, restoring) { fail_each_everywhere(restore); }
Test(memory, loading) { fail_each_everywhere(load); }
