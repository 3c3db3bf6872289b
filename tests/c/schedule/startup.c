// A startup system that fails is undone, and waits to be replaced.
#include "small_game.h"

TestSuite(startup, .init = open_world, .fini = close_world);

static tide_status idle(const tide_run *run) {
    (void)run;
    note("idle");
    return TIDE_OK;
}

static tide_status hear(void *context, tide_world *observed, tide_entity entity, tide_type_id type) {
    (void)context, (void)observed, (void)entity, (void)type;
    note("heard");
    return TIDE_OK;
}

// Fails if it has a context.
static tide_status build_level(const tide_run *run) {
    note("level");
    spawn_hp(1);
    OK(tide_set_resource(world, Hit, {.n = 5}));
    OK(SYSTEM(.name = "idle", .run = idle));
    OK(OBSERVE(Pos, ADD, hear));
    return run->context ? tide_fail(world, "no such map") : TIDE_OK;
}

static tide_status spawn_one(const tide_run *run) {
    (void)run;
    spawn_hp(2);
    return TIDE_OK;
}

static void fail_then_mend(void) {
    OK(SYSTEM(.name = "before", .phase = TIDE_STARTUP, .run = spawn_one));
    OK(SYSTEM(.name = "level", .phase = TIDE_STARTUP, .run = build_level, .context = "broken"));
    OK(SYSTEM(.name = "after", .phase = TIDE_STARTUP, .run = spawn_one));
    FAILS(TIDE_FAILED, "system 'level': no such map", tide_step(world, 1));
    OK(tide_step(world, 1));
    cr_assert_str_eq(notes(), "level");
    cr_assert_eq(tide_count(world), 2);
    cr_assert_eq(tide_frame(world), 2);
    cr_assert_null(tide_get_resource(world, Hit));

    OK(SYSTEM(.name = "level", .phase = TIDE_STARTUP, .run = build_level));
    OK(tide_step(world, 1));
    OK(tide_step(world, 1));
    cr_assert_eq(tide_count(world), 3);
    OK(tide_set(world, tide_spawn(world), Pos));
    cr_assert_str_eq(notes(), "level idle heard");
}

Test(startup, a_failed_one_is_undone_and_runs_again_once_replaced) { fail_then_mend(); }

Test(startup, the_same_holds_inside_a_transaction) {
    OK(tide_transaction_begin(world));
    fail_then_mend();
    OK(tide_transaction_rollback(world));
    cr_assert_eq(tide_count(world), 0);
    cr_assert_eq(tide_system_next(world, 0), 0);
    OK(tide_set(world, tide_spawn(world), Pos));
    cr_assert_str_eq(notes(), "");
}
