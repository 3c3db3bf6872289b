// What a system finds when it goes on after a pause or an error.
#include "small_game.h"

TestSuite(resuming, .init = open_world, .fini = close_world);

static tide_status hear(const tide_run *run) {
    note("%d", ((const Hit *)run->event)->n);
    return TIDE_OK;
}

static tide_status gate(const tide_run *run, bool *open) {
    *open = *(const bool *)run->context;
    return TIDE_OK;
}

Test(resuming, each_pause_keeps_what_was_waiting) {
    OK(SYSTEM(.name = "hear", .on = TIDE_ID(Hit), .run = hear));
    for (int n = 1; n <= 5; n++) {
        OK(tide_system_enable(world, tide_system_find(world, "hear"), n % 2));
        OK(tide_send(world, 0, Hit, {n}));
    }
    OK(tide_step(world, 1));
    cr_assert_str_eq(notes(), "1 3 5");
}

Test(resuming, memory_stays_flat_behind_a_kept_event) {
    bool open = false;
    size_t early = 0, late = 0;
    OK(SYSTEM(.name = "hear", .on = TIDE_ID(Hit), .run = hear, .when = gate, .context = &open));
    for (int n = 0; n < 20000; n++) {
        OK(tide_send(world, 0, Hit, {n}));
        OK(tide_step(world, 1));
        size_t *peak = n < 1000 ? &early : &late;
        if (tide_memory(world, 0) > *peak) *peak = tide_memory(world, 0);
    }
    open = true;
    OK(tide_step(world, 1));
    cr_assert_str_eq(notes(), "0");
    cr_assert_leq(late, early);
}

static tide_status note_dt(const tide_run *run) {
    note("%g", run->dt);
    return TIDE_OK;
}

Test(resuming, time_spent_held_is_in_no_dt) {
    bool open = false;
    OK(SYSTEM(.name = "tick", .every = 2, .run = note_dt, .when = gate, .context = &open));
    for (int frame = 0; frame < 62; frame++) {
        open = frame >= 60;
        OK(tide_step(world, 1));
    }
    cr_assert_str_eq(notes(), "2");
}

enum { DONE = 1000000 };
static bool broken = true;

TIDE_SYSTEM(finish, (write, Hp, hp), (changed, Hp)) {
    if (broken && hp->n % 2000 == 1023)
        tide_batch_fail(batch, "broken");
    else
        hp->n += DONE;
}

static void fail_then_mend(bool parallel) {
    enum { CROWD = 6000 };
    const tide_entity *crowd = spawn_crowd(CROWD);
    OK(tide_add_system(world, finish, .parallel = parallel));
    for (int i = 0; i < 2; i++) FAILS(TIDE_FAILED, "broken", tide_step(world, 1));
    broken = false;
    for (int i = 0; i < 2; i++) OK(tide_step(world, 1));
    for (int i = 0; i < CROWD; i++) cr_assert_eq(tide_get(world, crowd[i], Hp)->n, i + DONE, "entity %d", i);
}

Test(resuming, a_failed_run_keeps_the_changes_that_it_had_not_finished) { fail_then_mend(false); }
Test(resuming, a_parallel_one_keeps_those_that_failed) { fail_then_mend(true); }

Test(resuming, and_so_it_does_on_several_threads) {
    tide_world_free(world);
    world = tide_world_new(&(tide_world_desc){.types = &small_game, .threads = 3});
    fail_then_mend(true);
}

static void fail_untold(tide_batch *batch) { tide_batch_fail(batch, "somewhere"); }

Test(resuming, a_batch_that_does_not_say_how_far_it_came_is_kept_whole) {
    const tide_entity *crowd = spawn_crowd(10);
    OK(tide_pack(world));
    tide_query *query = QUERY(TERM(READ, Hp), TERM(ADDED, Hp));
    FAILS(TIDE_FAILED, "somewhere", tide_query_each(query, fail_untold, NULL));
    cr_assert_eq(visit_all(query), 10);
    cr_assert_eq(count_of(query), 0);
    OK(tide_query_keep(query, crowd + 7, 3));
    cr_assert_eq(visit_all(query), 3);
    cr_assert_eq(visit_all(query), 0);
}
