// Pauses, unfinished changes and renames, when any one allocation fails.
#include "fixture.h"

TestSuite(resuming_memory);

enum { CROWD = 40 };

typedef struct tally {
    int visits[CROWD];
    bool broken;
    int heard;
} tally;

static void visit(tide_batch *batch) {
    tally *seen = batch->context;
    for (size_t row = 0; row < batch->count; row++) {
        int32_t n = ((const int32_t *)batch->columns[0])[row];
        if (seen->broken && n == CROWD / 2) {
            tide_batch_fail(batch, "broken");
            batch->done = row + 1;
            return;
        }
        seen->visits[n]++;
    }
}

static tide_status hear(const tide_run *run) {
    ((tally *)run->context)->heard += *(const int32_t *)run->event == 0;
    return TIDE_OK;
}

static void go_round(tide_world *world) {
    tide_snapshot *snapshot = NULL;
    tide_bytes save = {0};
    if (tide_snapshot_take(world, &snapshot) == TIDE_OK) (void)tide_restore(world, snapshot);
    if (tide_save_bytes(world, &save) == TIDE_OK) (void)tide_load_bytes(world, save.data, save.length, NULL);
    tide_snapshot_free(snapshot);
    tide_bytes_free(&save);
}

// Returns whether the allocation of that number was reached.
static bool play_until(size_t failing) {
    books counted = {0};
    tally seen = {.broken = true};
    tide_world *world = tide_world_new(&(tide_world_desc){.allocator = counting(&counted)});
    tide_type_id mob = DECLARE(world, "Mob", FIELD("n", TIDE_I32));
    tide_term terms[] = {{.type = mob, .access = TIDE_READ}, {.type = mob, .access = TIDE_ADDED}};
    tide_system_desc visitor = {
        .name = "visit", .query = {.terms = terms, .term_count = 2}, .each = visit, .context = &seen};
    tide_system_desc hearer = {.name = "hear", .on = mob, .run = hear, .context = &seen};
    tide_system paused = 0;
    OK(world, tide_system_declare(world, &visitor, NULL));
    OK(world, tide_system_declare(world, &hearer, &paused));
    for (int32_t n = 0; n < CROWD; n++) OK(world, tide_set_id(world, tide_spawn(world), mob, &n));
    OK(world, tide_send_id(world, 0, mob, NULL));

    counted.countdown = failing;
    (void)tide_system_enable(world, paused, false);
    for (int32_t n = 1; n < CROWD; n++) (void)tide_send_id(world, 0, mob, &n);
    (void)tide_step(world, 1);
    go_round(world);
    tide_field_desc field = FIELD("n", TIDE_I32);
    tide_type_desc renamed = {.name = "Monster", .scripted = true, .fields = &field, .field_count = 1};
    renamed.attributes.was = "Mob";
    bool named = tide_type_declare(world, &renamed, NULL) == TIDE_OK;
    cr_assert_eq(tide_type_find(world, named ? "Monster" : "Mob"), mob);
    (void)tide_step(world, 1);
    bool reached = !counted.countdown;

    counted.countdown = 0;
    seen.broken = false;
    OK(world, tide_system_enable(world, paused, true));
    OK(world, tide_step(world, 1));
    cr_assert_eq(seen.heard, 1, "allocation %zu", failing);
    for (int n = 0; n < CROWD; n++) cr_assert_geq(seen.visits[n], 1, "allocation %zu lost change %d", failing, n);
    tide_world_free(world);
    cr_assert_eq(counted.bytes, 0);
    return reached;
}

Test(resuming_memory, nothing_is_lost_or_leaked) {
    size_t failing = 1;
    while (play_until(failing)) failing++;
    cr_assert_gt(failing, 50);
}
