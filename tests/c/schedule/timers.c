// Timers, and a seeded comparison with a list that is searched from end to end.
#include "small_game.h"

#include <math.h>

TestSuite(timers, .init = open_world, .fini = close_world);

static tide_status note_label(const tide_run *run) {
    note("%s", ((const Label *)run->event)->text.data);
    return TIDE_OK;
}

static const char *after_step(double dt) {
    OK(tide_step(world, dt));
    return notes();
}

Test(timers, bad_arguments_are_refused) {
    tide_entity entity = spawn_hp(1), dead = spawn_hp(2);
    OK(tide_destroy(world, dead));
    FAILS(TIDE_INVALID, "send_after cannot wait -1 seconds", tide_send_after(world, -1, 0, Hit));
    FAILS(TIDE_INVALID, "destroy_after cannot wait nan", tide_destroy_after(world, NAN, entity));
    FAILS(TIDE_INVALID, "was destroyed", tide_destroy_after(world, INFINITY, dead));
    FAILS(TIDE_INVALID, "has no Frozen", tide_remove_after(world, 1, entity, Frozen));
    FAILS(TIDE_INVALID, "no component type", tide_remove_after_id(world, 1, entity, 0));
    cr_assert_eq(tide_timer_count(world), 0);
}

Test(timers, frames_that_add_up_to_nearly_the_time_reach_it) {
    for (int round = 0; round < 50; round++) {
        tide_entity entity = spawn_hp(1);
        int frames = 0;
        OK(tide_destroy_after(world, 0.5, entity));
        for (; tide_alive(world, entity); frames++) OK(tide_step(world, 1.0 / 60));
        cr_assert_eq(frames, 30);
    }
}

static tide_status doom_another(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context, (void)type;
    OK(tide_destroy_after(w, 0, entity));
    return tide_destroy_after(w, 0, spawn_hp(0));
}

Test(timers, one_that_is_set_as_another_fires_waits_for_the_next_step) {
    OK(tide_destroy_after(world, 0, spawn_hp(0)));
    OK(OBSERVE(Hp, REMOVE, doom_another));
    for (int i = 0; i < 3; i++) {
        OK(tide_step(world, 0));
        cr_assert(tide_count(world) == 1 && tide_timer_count(world) == 1);
    }
}

Test(timers, tools_list_move_and_cancel_them) {
    tide_timer_info list[4];
    tide_entity entity = spawn_hp(1);
    OK(SYSTEM(.name = "hear", .on = TIDE_ID(Label), .run = note_label));
    for (int i = 40; i > 0; i--) OK(tide_send_after(world, 10 + i * 7 % 41, 0, Hit, {i * 7 % 41}));
    OK(tide_destroy_after(world, 100, entity));
    OK(tide_send_after(world, 99, entity, Label, {TIDE_TEXT("soon")}));
    OK(tide_step(world, 1));
    cr_assert_eq(tide_timer_list(world, 0, list, 4), 4);
    for (int i = 0; i < 4; i++) cr_assert(list[i].seconds == 10 + i && ((const Hit *)list[i].value)->n == i + 1);
    cr_assert_eq(tide_timer_list(world, entity, list, 4), 2);
    cr_assert(list[0].type == TIDE_ID(Label) && list[1].kind == TIDE_TIMER_DESTROY);
    OK(tide_timer_set(world, list[0].timer, 0));
    OK(tide_timer_set(world, list[1].timer, INFINITY));
    cr_assert_eq(tide_timer_set(world, list[1].timer, 1), TIDE_ABSENT);
    cr_assert_str_eq(after_step(0), "soon");
    OK(tide_step(world, 1000));
    cr_assert(tide_alive(world, entity) && !tide_timer_count(world));
}

enum { MOST_TIMERS = 2000 };

typedef struct model {
    double time;
    size_t count;
    struct model_timer {
        double due;
        tide_timer_kind kind;
        tide_entity entity;
        tide_type_id type;
        int32_t n;
    } timers[MOST_TIMERS]; // in the order of the calls
} model;

static model expected;
static uint64_t heard_sum, expected_sum;
static uint32_t seed = 7;

static uint32_t roll(uint32_t below) { return ((seed = seed * 1664525 + 1013904223) >> 16) % below; }
static void digest(uint64_t *sum, uint64_t a, uint64_t b) { *sum = (*sum * 31 + a) * 1000003 + b; }

static void model_drop(size_t at) {
    memmove(&expected.timers[at], &expected.timers[at + 1], (--expected.count - at) * sizeof *expected.timers);
}

// With `all` it cancels whatever the entity has.
static void model_cancel(tide_entity entity, tide_type_id type, bool all) {
    for (size_t i = expected.count; i-- > 0;) {
        const struct model_timer *timer = &expected.timers[i];
        if (timer->kind != TIDE_TIMER_SEND && timer->entity == entity && (all || timer->type == type)) model_drop(i);
    }
}

static void model_add(double seconds, struct model_timer timer) {
    if (timer.kind != TIDE_TIMER_SEND) model_cancel(timer.entity, timer.type, false);
    timer.due = expected.time + seconds;
    if (!isinf(seconds)) expected.timers[expected.count++] = timer;
}

static tide_status hear_hit(const tide_run *run) {
    digest(&heard_sum, (uint64_t)((const Hit *)run->event)->n, run->target);
    return TIDE_OK;
}

static tide_status hear_removal(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context, (void)w;
    digest(&heard_sum, type, entity);
    return TIDE_OK;
}

// Every entity has Hp, and only its destruction removes that. Events are read after all the timers have fired.
static void step_both(double dt) {
    static struct model_timer sent[MOST_TIMERS];
    size_t sends = 0;
    heard_sum = expected_sum = 0;
    for (expected.time += dt; expected.count;) {
        size_t next = 0;
        for (size_t i = 1; i < expected.count; i++)
            if (expected.timers[i].due < expected.timers[next].due) next = i;
        struct model_timer timer = expected.timers[next];
        if (timer.due > expected.time) break;
        model_drop(next);
        if (timer.kind == TIDE_TIMER_SEND) sent[sends++] = timer;
        if (timer.kind == TIDE_TIMER_DESTROY) model_cancel(timer.entity, 0, true);
        if (timer.kind == TIDE_TIMER_DESTROY) digest(&expected_sum, TIDE_ID(Hp), timer.entity);
        if (timer.kind == TIDE_TIMER_REMOVE) cr_assert(tide_has_id(world, timer.entity, timer.type));
    }
    for (size_t i = 0; i < sends; i++) digest(&expected_sum, (uint64_t)sent[i].n, sent[i].entity);
    OK(tide_step(world, dt));
    cr_assert_eq(heard_sum, expected_sum);
}

static void act_on_both(void) {
    tide_entity entity = tide_entity_next(world, roll(60));
    tide_type_id type = roll(2) ? TIDE_ID(Frozen) : TIDE_ID(Label);
    double seconds = roll(12) ? roll(40) * 0.25 : INFINITY;
    int32_t n = (int32_t)roll(1000);
    switch (entity ? roll(12) : 0) {
    case 0: spawn_hp(0); break;
    case 1: OK(tide_count(world) < 60 ? tide_clone(world, entity, NULL) : TIDE_OK); break;
    case 2:
        model_cancel(entity, 0, true);
        OK(tide_destroy(world, entity));
        break;
    case 3:
        model_cancel(entity, type, false);
        (void)tide_remove_id(world, entity, type);
        break;
    case 4:
        model_add(seconds, (struct model_timer){.kind = TIDE_TIMER_DESTROY, .entity = entity});
        OK(tide_destroy_after(world, seconds, entity));
        break;
    case 5:
    case 6:
    case 7:
        model_add(seconds, (struct model_timer){0, TIDE_TIMER_SEND, entity, TIDE_ID(Hit), n});
        OK(tide_send_after(world, seconds, entity, Hit, {n}));
        break;
    case 8: OK(tide_set_id(world, entity, type, NULL)); break;
    default:
        OK(tide_set_id(world, entity, type, NULL));
        model_add(seconds, (struct model_timer){0, TIDE_TIMER_REMOVE, entity, type, 0});
        OK(tide_remove_after_id(world, seconds, entity, type));
    }
}

static void compare_with_model(void) {
    static tide_timer_info list[MOST_TIMERS];
    cr_assert_eq(tide_timer_list(world, 0, list, MOST_TIMERS), expected.count);
    for (size_t i = 0; i < expected.count; i++) {
        const struct model_timer *timer = &expected.timers[i];
        size_t rank = 0;
        for (size_t k = 0; k < expected.count; k++)
            rank += expected.timers[k].due < timer->due || (expected.timers[k].due == timer->due && k < i);
        if (list[rank].entity != timer->entity || list[rank].type != timer->type ||
            list[rank].seconds != timer->due - expected.time)
            cr_assert_fail("timer %zu differs", i);
    }
}

static void save_and_load(void) {
    tide_bytes save = {0};
    uint64_t before = 0, after = 0;
    OK(tide_hash(world, &before));
    OK(tide_save_bytes(world, &save));
    OK(tide_load_bytes(world, save.data, save.length, NULL));
    OK(tide_hash(world, &after));
    cr_assert_eq(before, after);
    tide_bytes_free(&save);
}

Test(timers, agree_with_a_naive_model_through_saves_restores_and_rollbacks) {
    static model at_snapshot, at_begin;
    tide_snapshot *snapshot = NULL;
    const char *scale = getenv("TIDE_LONG");
    OK(SYSTEM(.name = "hear", .on = TIDE_ID(Hit), .run = hear_hit));
    OK(tide_observe_scripted(world, &(tide_observer_desc){TIDE_ID(Hp), TIDE_ON_REMOVE, .call = hear_removal}, NULL));
    spawn_crowd(50);
    OK(tide_snapshot_take(world, &snapshot));
    for (long round = 0; round < 1500 * (scale ? strtol(scale, NULL, 10) : 1); round++) {
        for (uint32_t left = roll(24); left; left--) act_on_both();
        switch (roll(12)) {
        case 0:
            at_snapshot = expected;
            OK(tide_snapshot_take(world, &snapshot));
            break;
        case 1:
            expected = at_snapshot;
            OK(tide_restore(world, snapshot));
            break;
        case 2: save_and_load(); break;
        case 3:
            at_begin = expected;
            OK(tide_transaction_begin(world));
            act_on_both();
            step_both(1);
            OK(tide_transaction_rollback(world));
            expected = at_begin;
            break;
        case 4: OK(tide_shrink(world)); break;
        default: step_both(roll(5) * 0.25);
        }
        compare_with_model();
    }
    tide_snapshot_free(snapshot);
}
