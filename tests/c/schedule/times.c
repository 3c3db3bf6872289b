// What tide_system_get says of the latest frame. No test depends on how long anything takes.
#include "small_game.h"

TestSuite(times, .init = open_world, .fini = close_world);

static tide_status work(const tide_run *run) {
    for (volatile int i = 0; i < 10000; i++) {}
    return run->context && *(bool *)run->context ? tide_fail(run->world, "broken") : TIDE_OK;
}

static tide_status refuse(const tide_run *run, bool *open) {
    *open = false;
    return work(run);
}

static tide_system_info info_of(const char *name) {
    tide_system_info info;
    cr_assert(tide_system_get(world, tide_system_find(world, name), &info));
    return info;
}

Test(times, a_system_without_a_turn_has_no_time) {
    OK(SYSTEM(.name = "boot", .phase = TIDE_STARTUP, .run = work));
    OK(SYSTEM(.name = "rare", .every = 2, .run = work));
    OK(SYSTEM(.name = "off", .run = work));
    OK(tide_step(world, 2));
    const char *names[] = {"boot", "rare", "off"};
    for (int i = 0; i < 3; i++) cr_assert(info_of(names[i]).runs == 1 && info_of(names[i]).seconds > 0);
    OK(tide_system_enable(world, tide_system_find(world, "off"), false));
    OK(tide_step(world, 1));
    for (int i = 0; i < 3; i++) cr_assert(info_of(names[i]).runs == 0 && info_of(names[i]).seconds == 0);
}

Test(times, fixed_steps_add_up) {
    OK(tide_set_fixed_step(world, 0.25, 8));
    OK(SYSTEM(.name = "fixed", .phase = TIDE_FIXED_UPDATE, .run = work));
    OK(tide_step(world, 1));
    cr_assert(info_of("fixed").runs == 4 && info_of("fixed").seconds == info_of("fixed").total.seconds);
    OK(tide_step(world, 0.125));
    cr_assert(info_of("fixed").runs == 0 && info_of("fixed").seconds == 0);
}

Test(times, a_refused_turn_is_billed_to_its_own_system) {
    OK(SYSTEM(.name = "held", .when = refuse, .run = work));
    OK(tide_step(world, 1));
    cr_assert(info_of("held").runs == 0 && info_of("held").seconds > 0);
}

static tide_status note_later(const tide_run *run) {
    (void)run;
    note("%zu", info_of("later").runs);
    return TIDE_OK;
}

Test(times, a_system_still_to_run_shows_the_frame_before) {
    OK(SYSTEM(.name = "look", .run = note_later));
    OK(SYSTEM(.name = "later", .run = work));
    for (int i = 0; i < 2; i++) OK(tide_step(world, 1));
    cr_assert_str_eq(notes(), "0 1");
}

Test(times, each_system_keeps_its_error_until_a_turn_ends_well) {
    bool broken = true;
    OK(SYSTEM(.name = "first", .run = work, .context = &broken));
    OK(SYSTEM(.name = "second", .every = 2, .run = work, .context = &broken));
    FAILS(TIDE_FAILED, "first", tide_step(world, 2));
    broken = false;
    OK(tide_step(world, 1));
    cr_assert_null(info_of("first").error);
    cr_assert_str_eq(info_of("second").error, "system 'second': broken");
    OK(SYSTEM(.name = "second", .every = 2, .run = work));
    cr_assert_null(info_of("second").error);
}
