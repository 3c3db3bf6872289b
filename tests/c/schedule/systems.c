#include "small_game.h"

#include <math.h>

TestSuite(systems, .init = open_world, .fini = close_world);

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define MARKER(word, ...) SYSTEM(.name = word, .context = word, .run = say, __VA_ARGS__)

static tide_status say(const tide_run *run) {
    note("%s", (const char *)run->context);
    return TIDE_OK;
}

static tide_status say_dt(const tide_run *run) {
    cr_assert_eq(tide_dt(world), run->dt);
    note("%g", run->dt);
    return TIDE_OK;
}

static const char *frame(double dt) {
    OK(tide_step(world, dt));
    return notes();
}

Test(systems, run_by_phase_then_constraints_then_declaration) {
    OK(tide_set_fixed_step(world, 1, 4));
    OK(MARKER("draw", .phase = TIDE_RENDER, .after = NAMES("pre")));
    OK(MARKER("post", .phase = TIDE_POST_UPDATE));
    OK(MARKER("c", .after = NAMES("b", "a")));
    OK(MARKER("d", .phase = TIDE_UPDATE));
    OK(MARKER("a", .phase = TIDE_UPDATE));
    OK(MARKER("b", .phase = TIDE_UPDATE));
    OK(MARKER("x", .before = NAMES("d")));
    OK(MARKER("fixed", .phase = TIDE_FIXED_UPDATE));
    OK(MARKER("pre", .phase = TIDE_PRE_UPDATE));
    OK(MARKER("boot", .phase = TIDE_STARTUP));
    cr_assert_str_eq(frame(1), "boot pre fixed a b c x d post draw");
    OK(tide_system_remove(world, tide_system_find(world, "boot")));
    OK(tide_system_remove(world, tide_system_find(world, "c")));
    OK(MARKER("boot", .phase = TIDE_STARTUP));
    cr_assert_str_eq(frame(1), "pre fixed x d a b post draw");
    tide_system_info info;
    for (tide_system s = 0; (s = tide_system_next(world, s)) && tide_system_get(world, s, &info);)
        note("%s", info.name);
    cr_assert_str_eq(notes(), "boot pre fixed x d a b post draw");
}

Test(systems, an_impossible_order_is_refused_and_an_unknown_name_warned_of) {
    tide_on_warning(world, note_warning, NULL);
    OK(MARKER("a", .after = NAMES("b")));
    OK(MARKER("b", .after = NAMES("c")));
    FAILS(TIDE_INVALID, "'a' after 'b' after 'c' after 'a'", MARKER("c", .after = NAMES("a")));
    FAILS(TIDE_INVALID, "cycle", MARKER("b", .before = NAMES("b")));
    FAILS(TIDE_INVALID, "update comes before render", MARKER("c", .phase = TIDE_RENDER));
    cr_assert_str_eq(frame(1), "[system 'b' is to run after 'c', but no system has that name] b a");
    cr_assert_str_eq(frame(1), "b a");
}

Test(systems, a_transaction_may_reverse_a_constraint) {
    OK(MARKER("a", .after = NAMES("b")));
    OK(MARKER("b", .phase = TIDE_UPDATE));
    OK(tide_transaction_begin(world));
    OK(MARKER("b", .after = NAMES("a")));
    FAILS(TIDE_INVALID, "cycle", tide_transaction_commit(world));
    OK(MARKER("a", .phase = TIDE_UPDATE));
    OK(tide_transaction_commit(world));
    cr_assert_str_eq(frame(1), "a b");
}

Test(systems, bad_declarations_and_steps_are_refused) {
    FAILS(TIDE_INVALID, "name", SYSTEM(.run = say));
    FAILS(TIDE_INVALID, "`run` or `each`", SYSTEM(.name = "s"));
    FAILS(TIDE_INVALID, "phase", MARKER("s", .phase = 9));
    FAILS(TIDE_INVALID, "every -1", MARKER("s", .every = -1));
    FAILS(TIDE_INVALID, "event", MARKER("s", .on = TIDE_F32));
    FAILS(TIDE_INVALID, "system 's': the query names 'Nothing'", MARKER("s", .query = {TERMS({.name = "Nothing"})}));
    FAILS(TIDE_INVALID, "-1", tide_step(world, -1));
    FAILS(TIDE_INVALID, "finite", tide_step(world, NAN));
    FAILS(TIDE_INVALID, "above zero", tide_set_fixed_step(world, 0, 1));
    FAILS(TIDE_INVALID, "max_steps", tide_set_fixed_step(world, 1, 0));
    FAILS(TIDE_INVALID, "never declared", tide_system_enable(world, 5, true));
    cr_assert(tide_frame(world) == 0 && tide_system_next(world, 0) == 0);
}

static tide_status rearrange(const tide_run *run) {
    OK(tide_system_remove(run->world, tide_system_find(world, "self")));
    OK(tide_system_remove(world, tide_system_find(world, "doomed")));
    OK(SYSTEM(.name = "kept", .context = "new", .run = say));
    return MARKER("late", .phase = TIDE_RENDER);
}

static void note_release(void *context) { note("~%s", (const char *)context); }

Test(systems, declarations_during_a_step_start_with_the_next) {
    OK(SYSTEM(.name = "self", .run = rearrange));
    OK(MARKER("doomed", .release = note_release));
    OK(MARKER("kept", .release = note_release));
    tide_system kept = tide_system_find(world, "kept");
    cr_assert_str_eq(frame(1), "kept ~kept ~doomed");
    cr_assert_str_eq(frame(1), "new late");
    OK(tide_system_enable(world, kept, false));
    OK(MARKER("kept", .phase = TIDE_UPDATE));
    cr_assert_str_eq(frame(1), "late");
    OK(tide_system_enable(world, kept, true));
    cr_assert_str_eq(frame(1), "kept late");
}

Test(systems, the_fixed_step_is_capped) {
    OK(tide_set_fixed_step(world, 0.25, 3));
    OK(SYSTEM(.name = "fixed", .phase = TIDE_FIXED_UPDATE, .run = say_dt));
    cr_assert_str_eq(frame(0.125), "");
    cr_assert_eq(tide_fixed_alpha(world), 0.5);
    cr_assert_str_eq(frame(0.4375), "0.25 0.25");
    cr_assert_str_eq(frame(1000), "0.25 0.25 0.25");
    cr_assert(tide_fixed_alpha(world) == 0.25 && tide_time(world) == 1000.5625 && tide_dt(world) == 1000);
}

Test(systems, a_period_carries_its_remainder) {
    OK(SYSTEM(.name = "slow", .every = 1, .run = say_dt));
    for (int i = 0; i < 4; i++) OK(tide_step(world, 0.75));
    cr_assert_str_eq(notes(), "1.5 0.75 0.75");
    cr_assert_str_eq(frame(10), "10");
    for (int i = 0; i < 59; i++) cr_assert_str_eq(frame(1.0 / 60), "");
    cr_assert_str_eq(frame(1.0 / 60), "1");
}

TIDE_SYSTEM(hurt, (write, Hp, hp)) {
    if (hp->n == 3) tide_batch_fail(batch, "cannot hurt %d", hp->n);
    hp->n = -1;
}

static tide_status fail(const tide_run *run) { return tide_fail(run->world, "second"); }

Test(systems, an_error_ends_one_system_and_the_first_is_returned) {
    const tide_entity *e = spawn_crowd(6);
    OK(tide_add_system(world, hurt));
    OK(SYSTEM(.name = "fail", .run = fail));
    OK(MARKER("rest", .phase = TIDE_UPDATE));
    FAILS(TIDE_FAILED, "system 'hurt': cannot hurt 3", tide_step(world, 1));
    cr_assert_str_eq(notes(), "rest");
    cr_assert(tide_get(world, e[2], Hp)->n == -1 && tide_get(world, e[4], Hp)->n == 4);
    tide_system_info info;
    cr_assert(tide_system_get(world, tide_system_find(world, "hurt"), &info));
    cr_assert(info.native && info.enabled && info.entities == 4 && info.seconds > 0);
}

static tide_status say_dt_and_fail(const tide_run *run) {
    say_dt(run);
    return fail(run);
}

Test(systems, a_fixed_system_that_fails_sits_out_the_rest_of_the_frame) {
    OK(tide_set_fixed_step(world, 0.25, 8));
    OK(SYSTEM(.name = "fail", .phase = TIDE_FIXED_UPDATE, .run = say_dt_and_fail));
    OK(MARKER("rest", .phase = TIDE_FIXED_UPDATE));
    for (int i = 0; i < 2; i++) {
        FAILS(TIDE_FAILED, "system 'fail'", tide_step(world, 0.75));
        cr_assert_str_eq(notes(), "0.25 rest rest rest");
    }
}

Test(systems, a_period_fires_once_a_step_and_leaves_no_rounding_behind) {
    OK(tide_set_fixed_step(world, 0.05, 8));
    OK(MARKER("fixed", .every = 0.05, .phase = TIDE_FIXED_UPDATE));
    OK(MARKER("slow", .every = 0.1));
    cr_assert_str_eq(frame(0.3), "fixed slow");
    cr_assert_str_eq(frame(0.001), "");
    OK(tide_set_fixed_step(world, 0.0004, 8));
    cr_assert_float_eq(tide_fixed_alpha(world), 0.5, 1e-6);
}

Test(systems, the_list_follows_a_removal_at_once) {
    OK(MARKER("first", .after = NAMES("b")));
    OK(MARKER("a", .phase = TIDE_UPDATE));
    OK(MARKER("b", .phase = TIDE_UPDATE));
    OK(tide_system_remove(world, tide_system_find(world, "first")));
    cr_assert_eq(tide_system_next(world, 0), tide_system_find(world, "a"));
}

static void note_count(tide_batch *batch) { note("%zu", batch->count); }

Test(systems, one_that_starts_watching_another_type_sees_all_of_it) {
    OK(tide_set(world, spawn_hp(1), Pos));
    visit_all(QUERY(TERM(CHANGED, Pos)));
    for (int round = 0; round < 2; round++)
        OK(SYSTEM(.name = "watch", .each = note_count, .query = {TERMS(TERM(CHANGED, Hp))}) || tide_step(world, 1));
    cr_assert_str_eq(notes(), "1");
    OK(SYSTEM(.name = "watch", .each = note_count, .query = {TERMS(TERM(CHANGED, Pos))}));
    cr_assert_str_eq(frame(1), "1");
}

Test(systems, one_that_waits_for_events_keeps_its_changes_until_one_comes) {
    tide_entity e = spawn_hp(1);
    OK(SYSTEM(.name = "watch", .each = note_count, .on = TIDE_ID(Hit), .query = {TERMS(TERM(CHANGED, Hp))}));
    cr_assert_str_eq(frame(1), "");
    OK(tide_send(world, e, Hit));
    cr_assert_str_eq(frame(1), "1");
}

static tide_status fail_silently(const tide_run *run) { return run->world ? TIDE_INVALID : TIDE_OK; }

Test(systems, a_bare_status_is_not_blamed_on_an_old_message) {
    OK(SYSTEM(.name = "bare", .run = fail_silently));
    FAILS(TIDE_INVALID, "99", tide_set(world, 99, Hp));
    FAILS(TIDE_FAILED, "system 'bare': a callback returned the status 2", tide_step(world, 1));
}

static void describe(void *context, tide_script_info *info) { info->reason = context; }

Test(systems, a_script_cannot_replace_a_native_one) {
    OK(MARKER("move", .describe = describe));
    OK(MARKER("move", .phase = TIDE_UPDATE));
    FAILS(TIDE_INVALID, "'move' is native", MARKER("move", .describe = describe));
}
