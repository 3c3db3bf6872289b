// Phases of a game's own, pausing and running them, and deferred calls.
#include "small_game.h"

TestSuite(phases, .init = open_world, .fini = close_world);

#define PHASE(...) tide_phase_declare(world, &(tide_phase_desc){.name = __VA_ARGS__}, NULL)
#define IN(name) tide_phase_find(world, name)
#define MARK(where) SYSTEM(.name = where, .phase = IN(where), .run = note_context, .context = where)

static tide_status note_context(const tide_run *run) {
    note("%s", (const char *)run->context);
    return TIDE_OK;
}

static tide_status note_hit(const tide_run *run) {
    note("%d", ((const Hit *)run->event)->n);
    return TIDE_OK;
}

static tide_status read_switch(const tide_run *run, bool *open) {
    *open = *(const bool *)run->context;
    return TIDE_OK;
}

static const char *phase_order(void) {
    tide_phase_info info;
    for (tide_phase at = TIDE_NO_PHASE; tide_phase_get(world, at = tide_phase_next(world, at), &info);)
        note("%s", info.name);
    return notes();
}

static const char *stepped(double dt) {
    OK(tide_step(world, dt));
    return notes();
}

static uint64_t hashed(void) {
    uint64_t hash = 0;
    OK(tide_hash(world, &hash));
    return hash;
}

Test(phases, go_next_to_their_neighbours_and_round_the_fixed_group) {
    cr_assert_str_eq(phase_order(), "startup pre_update fixed_update update post_update render");
    OK(PHASE("ai"));
    OK(PHASE("solve", .fixed = true));
    OK(PHASE("late", .after = "solve"));
    OK(PHASE("early", .before = "solve"));
    OK(PHASE("forces", .before = "fixed_update", .fixed = true));
    OK(PHASE("settle", .after = "solve", .fixed = true));
    OK(PHASE("plan", .before = "ai"));
    OK(PHASE("act", .after = "update"));
    OK(PHASE("ai", .presentation = true));
    cr_assert_str_eq(
        phase_order(),
        "startup pre_update early forces fixed_update solve settle late update plan ai act post_update render");
    OK(MARK("late"));
    OK(MARK("settle"));
    OK(MARK("forces"));
    OK(MARK("early"));
    OK(tide_set_fixed_step(world, 0.5, 4));
    cr_assert_str_eq(stepped(1), "early forces settle forces settle late");
    OK(PHASE("solve"));
    cr_assert_str_eq(
        phase_order(),
        "startup pre_update forces fixed_update settle early solve late update plan ai act post_update render");
}

Test(phases, a_declaration_that_fails_changes_nothing) {
    OK(PHASE("a"));
    OK(PHASE("b", .after = "a"));
    OK(MARK("update"));
    OK(SYSTEM(.name = "s", .phase = IN("b"), .run = note_context, .after = (const char *const[]){"update", NULL}));
    FAILS(TIDE_INVALID, "no phase has that name", PHASE("c", .after = "nowhere"));
    FAILS(TIDE_INVALID, "cycle", PHASE("a", .before = "b"));
    FAILS(TIDE_INVALID, "cycle", PHASE("a", .after = "a"));
    FAILS(TIDE_INVALID, "both", PHASE("c", .after = "a", .before = "b"));
    FAILS(TIDE_INVALID, "startup", PHASE("c", .before = "startup"));
    FAILS(TIDE_INVALID, "fixed", PHASE("c", .after = "a", .fixed = true));
    FAILS(TIDE_INVALID, "built in", PHASE("update", .after = "a"));
    FAILS(TIDE_INVALID, "needs a name", PHASE(""));
    FAILS(TIDE_INVALID, "its phase b comes before update", PHASE("a", .before = "update"));
    FAILS(TIDE_INVALID, "not a tide_phase", tide_phase_run(world, IN("c"), 1));
    FAILS(TIDE_INVALID, "dt", tide_phase_run(world, IN("a"), -1));
    cr_assert_str_eq(phase_order(), "startup pre_update fixed_update update a b post_update render");

    char name[16] = "b", last[16];
    tide_status status = TIDE_OK;
    for (int i = 0; status == TIDE_OK; i++) {
        memcpy(last, name, sizeof last);
        snprintf(name, sizeof name, "p%d", i);
        status = PHASE(name, .after = last);
    }
    FAILS(TIDE_LIMIT, "at most 1024 phases", status);
}

Test(phases, a_system_is_billed_for_its_latest_run_alone) {
    tide_system_info info;
    OK(MARK("render"));
    for (int i = 0; i < 3; i++) OK(tide_phase_run(world, TIDE_RENDER, 1));
    cr_assert(tide_system_get(world, tide_system_find(world, "render"), &info));
    cr_assert(info.runs == 1 && info.total.runs == 3);
}

static void note_release(void *context) {
    (void)context;
    note("released");
}

Test(phases, a_rollback_puts_them_back) {
    bool yes = true, no = false;
    OK(PHASE("a", .when = read_switch, .context = &yes, .release = note_release));
    OK(MARK("a"));
    OK(tide_transaction_begin(world));
    OK(PHASE("b", .before = "update"));
    OK(PHASE("a", .after = "b", .when = read_switch, .context = &no, .release = note_release));
    OK(MARK("b"));
    OK(tide_phase_enable(world, IN("a"), false));
    cr_assert_str_eq(stepped(1), "b");
    OK(tide_transaction_rollback(world));
    cr_assert_str_eq(stepped(1), "released a");
    cr_assert_str_eq(phase_order(), "startup pre_update fixed_update update a post_update render");
    OK(PHASE("a"));
    cr_assert_str_eq(notes(), "released");
}

Test(phases, disabling_keeps_the_events_that_wait_and_drops_later_ones) {
    OK(SYSTEM(.name = "hear", .on = TIDE_ID(Hit), .run = note_hit));
    OK(tide_send(world, 0, Hit, {1}));
    uint64_t before = hashed();
    OK(tide_phase_enable(world, TIDE_UPDATE, false));
    cr_assert_eq(hashed(), before);
    for (int32_t n = 2; n < 100; n++) {
        cr_assert_str_eq(n % 2 ? stepped(1) : "", "");
        OK(tide_send(world, 0, Hit, {n}));
    }
    OK(tide_phase_enable(world, TIDE_UPDATE, true));
    OK(tide_send(world, 0, Hit, {100}));
    cr_assert_str_eq(stepped(1), "1 100");

    OK(tide_phase_enable(world, TIDE_UPDATE, false));
    OK(tide_send(world, 0, Hit, {1}));
    OK(tide_step(world, 1));
    OK(tide_step(world, 1));
    OK(tide_send(world, 0, Hit, {2}));
    OK(tide_phase_run(world, TIDE_UPDATE, 0));
    cr_assert_str_eq(notes(), "2");
}

static tide_status send_frame(const tide_run *run) {
    return tide_send(run->world, 0, Hit, {(int32_t)tide_frame(run->world)});
}

Test(phases, a_presentation_phase_has_sixteen_steps_to_take_its_events) {
    OK(SYSTEM(.name = "send", .run = send_frame));
    OK(SYSTEM(.name = "hear", .phase = TIDE_RENDER, .on = TIDE_ID(Hit), .run = note_hit));
    OK(tide_phase_enable(world, TIDE_RENDER, false));
    for (int i = 0; i < 16; i++) OK(tide_step(world, 1));
    OK(tide_phase_run(world, TIDE_RENDER, 0));
    cr_assert_str_eq(notes(), "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16");
    for (int i = 0; i < 74; i++) OK(tide_step(world, 1));
    OK(tide_phase_run(world, TIDE_RENDER, 0));
    cr_assert_str_eq(notes(), "75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90");

    bool open = false;
    OK(tide_step(world, 1));
    OK(tide_phase_enable(world, TIDE_RENDER, true));
    cr_assert_str_eq(stepped(1), "92");
    OK(PHASE("render", .when = read_switch, .context = &open));
    for (int i = 0; i < 5; i++) OK(tide_step(world, 1));
    open = true;
    cr_assert_str_eq(stepped(1), "93 98");
}

TIDE_SYSTEM(look, (read, Hp, hp)) { *(int64_t *)batch->context += hp->n; }

// The host changes entities on both sides of the run, so a pack there would show in the order.
static tide_bytes play_with_hud(bool draws) {
    int64_t sum = 0;
    tide_bytes save = {0};
    close_world();
    open_world();
    const tide_entity *crowd = spawn_crowd(50);
    OK(PHASE("hud", .after = "render", .presentation = true));
    OK(SYSTEM(.name = "send", .run = send_frame));
    if (draws) OK(tide_add_system(world, look, .phase = IN("hud"), .context = &sum, .every = 0.75));
    if (draws) OK(SYSTEM(.name = "hear", .phase = IN("hud"), .on = TIDE_ID(Hit), .run = note_hit, .every = 100));
    for (int i = 0; i < 20; i++) {
        OK(tide_set(world, crowd[i], Frozen));
        if (draws) OK(tide_phase_run(world, IN("hud"), 0.5));
        OK(tide_remove(world, crowd[i], Frozen));
        OK(tide_step(world, 1));
    }
    cr_assert_eq(sum > 0, draws);
    OK(tide_save_bytes(world, &save));
    return save;
}

Test(phases, presentation_leaves_no_trace_in_a_hash_or_a_save) {
    tide_bytes with = play_with_hud(true);
    uint64_t hash = hashed();
    tide_bytes without = play_with_hud(false);
    cr_assert_eq(hashed(), hash);
    cr_assert(with.length == without.length && memcmp(with.data, without.data, with.length) == 0);
    tide_bytes_free(&with);
    tide_bytes_free(&without);
}

static tide_status restore_it(void *snapshot, tide_world *w) {
    note("restore");
    return tide_restore(w, snapshot);
}

static tide_status fail_later(void *context, tide_world *w) {
    (void)context;
    return tide_world_free(w);
}

static tide_status ask_for_both(const tide_run *run) {
    OK(tide_defer(world, &(tide_deferred){fail_later, NULL, note_release}));
    OK(tide_defer(world, &(tide_deferred){restore_it, run->context, NULL}));
    return TIDE_OK;
}

static tide_status ask_and_fail(const tide_run *run) {
    OK(ask_for_both(run));
    return tide_fail(world, "no level");
}

Test(phases, deferred_calls_follow_the_step_in_order_whatever_fails) {
    tide_snapshot *snapshot = NULL;
    OK(tide_snapshot_take(world, &snapshot));
    OK(SYSTEM(.name = "level", .phase = TIDE_STARTUP, .run = ask_and_fail, .context = snapshot));
    FAILS(TIDE_FAILED, "no level", tide_step(world, 1));
    cr_assert_str_eq(notes(), "released");
    OK(SYSTEM(.name = "ask", .run = ask_for_both, .context = snapshot));
    OK(MARK("render"));
    FAILS(TIDE_FAILED, "a deferred call: freeing the world is not allowed", tide_step(world, 1));
    cr_assert_str_eq(notes(), "render released restore");
    cr_assert_eq(tide_frame(world), 0);
    tide_snapshot_free(snapshot);
}

static tide_status restore_when_added(void *snapshot, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)entity, (void)type;
    note("added");
    return tide_defer(w, &(tide_deferred){restore_it, snapshot, NULL});
}

TIDE_SYSTEM(freeze, (with, Hp)) { OK(tide_set(world, entity, Frozen)); }

Test(phases, outside_a_step_deferred_calls_wait_for_the_outermost_call) {
    tide_snapshot *snapshot = NULL;
    const tide_entity *two = spawn_crowd(2);
    OK(tide_snapshot_take(world, &snapshot));
    OK(tide_defer(world, &(tide_deferred){restore_it, snapshot, NULL}));
    cr_assert_str_eq(notes(), "restore");
    OK(OBSERVE(Frozen, ADD, restore_when_added, .context = snapshot));
    OK(tide_query_each(QUERY(TERM(WITH, Hp)), tide_each_of_freeze, NULL));
    cr_assert_str_eq(notes(), "added added restore restore");
    tide_commands *commands = tide_commands_new(world);
    for (int i = 0; i < 2; i++) OK(tide_commands_set(commands, two[i], TIDE_ID(Frozen), NULL));
    OK(tide_commands_apply(commands));
    cr_assert_str_eq(notes(), "added added restore restore");
    cr_assert_not(tide_has(world, two[1], Frozen));
    tide_snapshot_free(snapshot);
}
