#include "small_game.h"

TestSuite(events, .init = open_world, .fini = close_world);

static tide_status hear(const tide_run *run) {
    const Hit *hit = run->event;
    cr_assert_eq(tide_event_get(world, TIDE_ID(Hit), run->event_number), hit);
    note("%s%d", (const char *)run->context, hit->n);
    if (hit->n == 2 && *(const char *)run->context == 'b')
        for (int i = 0; i < 2; i++) OK(tide_send(world, 0, Hit, {3 + i}));
    return hit->n == 13 ? tide_fail(world, "unlucky") : TIDE_OK;
}

#define READER(word, ...) SYSTEM(.name = word, .context = word, .run = hear, .on = TIDE_ID(Hit), __VA_ARGS__)

static tide_status send_two(const tide_run *run) {
    for (int n = 1; n <= 2 && tide_frame(run->world) == 1; n++) OK(tide_send(world, 0, Hit, {n}));
    return TIDE_OK;
}

Test(events, reach_each_system_once_in_order) {
    OK(tide_send(world, 0, Hit, {9}));
    OK(READER("a", .phase = TIDE_UPDATE));
    OK(SYSTEM(.name = "send", .run = send_two));
    OK(READER("b", .phase = TIDE_UPDATE));
    OK(tide_step(world, 1));
    cr_assert_str_eq(notes(), "b1 b2");
    OK(READER("a", .phase = TIDE_UPDATE));
    OK(READER("new", .phase = TIDE_UPDATE));
    for (int i = 0; i < 2; i++) OK(tide_step(world, 1));
    cr_assert_str_eq(notes(), "a1 a2 a3 a4 b3 b4");
    cr_assert_null(tide_event_get(world, TIDE_ID(Hit), 1));
}

TIDE_SYSTEM(wound, (write, Hp, hp)) { hp->n = hp->n * 2 - ((const Hit *)batch->event)->n; }

Test(events, with_a_query_need_a_matching_target) {
    tide_entity hero = spawn_hp(100), ghost = spawn_hp(0), targets[] = {hero, tide_spawn(world), ghost, hero, 0};
    OK(tide_add_system(world, wound, .on = TIDE_ID(Hit)));
    for (int i = 0; i < 5; i++) OK(tide_send(world, targets[i], Hit, {i + 1}));
    OK(tide_destroy(world, ghost));
    tide_entity heir = spawn_hp(0);
    OK(tide_step(world, 1));
    cr_assert(tide_get(world, hero, Hp)->n == 394 && tide_get(world, heir, Hp)->n == 0);
}

static tide_status on_even_frames(const tide_run *run, bool *open) {
    *open = tide_frame(run->world) % 2 == 0;
    return TIDE_OK;
}

Test(events, wait_for_a_period_or_a_gate_but_not_if_sent_while_disabled) {
    OK(READER("slow", .every = 2));
    OK(READER("gated", .when = on_even_frames));
    OK(READER("off", .phase = TIDE_UPDATE));
    for (int n = 5; n <= 6; n++) {
        OK(tide_system_enable(world, tide_system_find(world, "off"), false));
        OK(tide_send(world, 0, Hit, {n}));
        OK(tide_system_enable(world, tide_system_find(world, "off"), true));
        OK(tide_step(world, 1));
    }
    cr_assert_str_eq(notes(), "slow5 slow6 gated5 gated6");
}

Test(events, after_an_error_stay_queued) {
    OK(READER("a", .phase = TIDE_UPDATE));
    for (int n = 12; n <= 14; n++) OK(tide_send(world, 0, Hit, {n}));
    FAILS(TIDE_FAILED, "unlucky", tide_step(world, 1));
    cr_assert_str_eq(notes(), "a12 a13");
    OK(tide_step(world, 1));
    cr_assert_str_eq(notes(), "a14");
}

static tide_status count_and_resend(const tide_run *run) {
    ++*(int *)run->context;
    return tide_send_id(run->world, 0, TIDE_ID(Label), run->event);
}

Test(events, memory_stays_flat_with_a_reader_disabled) {
    enum { FRAMES = 100000, IN_FLIGHT = 5 };
    int heard = 0, failures = 0;
    size_t early = 0, late = 0;
    OK(SYSTEM(.name = "on", .on = TIDE_ID(Label), .run = count_and_resend, .context = &heard));
    OK(SYSTEM(.name = "off", .on = TIDE_ID(Label), .run = count_and_resend));
    OK(tide_system_enable(world, tide_system_find(world, "off"), false));
    for (int i = 0; i < IN_FLIGHT; i++) OK(tide_send(world, 0, Label, {TIDE_TEXT("owned")}));
    for (int i = 0; i < FRAMES; i++) {
        failures += tide_step(world, 1) != TIDE_OK;
        size_t *peak = i < 1000 ? &early : &late;
        if (tide_memory(world, 0) > *peak) *peak = tide_memory(world, 0);
    }
    cr_assert(failures == 0 && heard == FRAMES * IN_FLIGHT && late <= early);
}
