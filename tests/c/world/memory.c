#include "failing_allocator.h"
#include "small_game.h"

TestSuite(allocation, .fini = close_world);

static void open_counted(void) {
    world = tide_world_new(&(tide_world_desc){.types = &small_game, .allocator = {allocate, release, NULL}});
}

TIDE_SYSTEM(age, (write, Hp, hp), (without, Frozen)) {
    if (hp->n++ % 50 == 0) tide_send(world, entity, Hit, {hp->n});
    if (hp->n % 7 == 0) tide_set(world, entity, Label, {TIDE_TEXT("lucky")});
    if (hp->n % 31 == 0) tide_set(world, entity, Frozen);
}

TIDE_SYSTEM(replace, (read, Hp, hp), (changed, Hp)) {
    tide_commands *commands = tide_batch_commands(batch);
    tide_commands_destroy(commands, entity);
    tide_commands_set(commands, tide_commands_spawn(commands), TIDE_ID(Hp), hp);
}

TIDE_SYSTEM(thaw, (with, Frozen), (read, Hp, hp)) {
    if (hp->n % 2) tide_remove(world, entity, Frozen);
}

Test(allocation, frames_within_a_reserve_allocate_nothing) {
    open_counted();
    OK(tide_reserve(world, 20000, 1 << 18));
    OK(tide_add_system(world, age));
    OK(tide_add_system(world, replace, .on = TIDE_ID(Hit)));
    OK(tide_add_system(world, thaw, .query.parents_first = true));
    size_t before = calls;
    for (int frame = 0; frame < 100; frame++) {
        while (tide_count(world) < 200 * (size_t)(frame + 1)) tide_set(world, tide_spawn(world), Hp, {frame});
        OK(tide_step(world, 1));
    }
    cr_assert_eq(calls, before);
    FAILS(TIDE_LIMIT, "at most", tide_reserve(world, SIZE_MAX, 0));
    FAILS(TIDE_NO_MEMORY, "reserving", tide_reserve(world, 0, SIZE_MAX));
    close_world();
    cr_assert_eq(held, 0);
}

static uint64_t hash_now(void) {
    size_t saved_calls = calls, saved_failing = failing_call;
    uint64_t hash = 0;
    failing_call = 0;
    OK(tide_hash(world, &hash));
    calls = saved_calls;
    failing_call = saved_failing;
    return hash;
}

// A call that fails has changed nothing, and works when it is tried again.
#define TWICE(call)                                                                                                    \
    do {                                                                                                               \
        uint64_t before = hash_now();                                                                                  \
        tide_status status = (call);                                                                                   \
        if (status == TIDE_OK) break;                                                                                  \
        FAILS(TIDE_NO_MEMORY, "memory", status);                                                                       \
        cr_assert_eq(hash_now(), before, #call);                                                                       \
        OK(call);                                                                                                      \
    } while (0)

static tide_status nothing(const tide_run *run) {
    (void)run;
    return TIDE_OK;
}

static tide_status always(const tide_run *run, bool *open) {
    (void)run;
    *open = true;
    return TIDE_OK;
}

static tide_status at_ease(void *context, tide_world *w) {
    (void)context;
    return tide_busy(w) ? TIDE_FAILED : TIDE_OK;
}

static tide_status watch(void *context, tide_world *w, tide_entity entity, tide_type_id type) {
    (void)context;
    return tide_has_id(w, entity, type) ? TIDE_OK : TIDE_FAILED;
}

static uint64_t scenario(void) {
    tide_entity e[40] = {0};
    tide_component parts[] = {
        {TIDE_ID(Label), &(Label){TIDE_TEXT("text")}}, {TIDE_ID(Hp), NULL}, {TIDE_ID(Link), &(Link){1, {e, 2, 2}}}};
    TWICE(SYSTEM(.name = "a", .run = nothing, .on = TIDE_ID(Label), .every = 5));
    TWICE(SYSTEM(.name = "b", .run = nothing, .before = (const char *const[]){"a", NULL},
                 .query = {TERMS(TERM(READ, Label), TERM(WITHOUT, Frozen))}));
    TWICE(OBSERVE(Label, REMOVE, watch));
    if (tide_step(world, 1) != TIDE_OK) return 0;
    TWICE(tide_spawn_many(world, 40, parts, 2, e));
    TWICE(tide_set_many(world, e[0], parts, 3));
    TWICE(tide_set(world, e[1], Frozen));
    TWICE(tide_remove(world, e[2], Label));
    TWICE(tide_set_name(world, e[0], "root"));
    TWICE(tide_set_parent(world, e[1], e[0]));
    TWICE(tide_clone(world, e[0], NULL));
    TWICE(tide_destroy(world, e[0]));
    for (int i = 0; i < 2; i++) TWICE(tide_set_resource_id(world, TIDE_ID(Label), parts[0].value));
    TWICE(tide_send_id(world, e[3], TIDE_ID(Label), parts[0].value));
    TWICE(tide_send_after_id(world, 2, e[3], TIDE_ID(Label), parts[0].value));
    TWICE(tide_remove_after(world, 2, e[3], Label));
    TWICE(tide_destroy_after(world, 2, e[4]));
    TWICE(tide_phase_declare(world, &(tide_phase_desc){.name = "late", .when = always}, NULL));
    TWICE(tide_phase_enable(world, TIDE_UPDATE, false));
    TWICE(tide_send_id(world, e[3], TIDE_ID(Label), parts[0].value));
    TWICE(tide_phase_enable(world, TIDE_UPDATE, true));
    TWICE(tide_defer(world, &(tide_deferred){.call = at_ease}));
    TWICE(OBSERVE(Label, REPLACE, watch));
    TWICE(OBSERVE(Hp, REPLACE, watch));
    TWICE(tide_set_many(world, e[5], parts, 2));
    TWICE(tide_observe_restores(world, &(tide_observer_desc){TIDE_ID(Label), TIDE_ON_ADD, .call = watch}, NULL));
    tide_snapshot *snapshot = NULL;
    tide_bytes save = {0};
    TWICE(tide_snapshot_take(world, &snapshot));
    TWICE(tide_save_bytes(world, &save));
    TWICE(tide_load_bytes(world, save.data, save.length, NULL));
    TWICE(tide_restore(world, snapshot));
    tide_snapshot_free(snapshot);
    tide_bytes_free(&save);
    TWICE(tide_pack(world));
    TWICE(tide_shrink(world));
    return hash_now();
}

Test(allocation, each_may_fail_and_nothing_is_lost_or_leaked) {
    open_counted();
    uint64_t expected = scenario();
    close_world();
    for (size_t total = calls; ++failing_call <= total;) {
        calls = 0;
        open_counted();
        uint64_t hash = world ? scenario() : 0;
        cr_assert(!hash || hash == expected, "call %zu", failing_call);
        close_world();
        cr_assert_eq(held, 0, "call %zu", failing_call);
    }
}

static tide_status count_event(const tide_run *run) {
    ++*(size_t *)run->context;
    return TIDE_OK;
}

Test(allocation, a_timer_that_cannot_fire_waits_for_the_next_step) {
    for (size_t nth = 1, failed = 1; failed; nth++) {
        size_t heard = 0;
        failing_call = 0;
        open_counted();
        const tide_entity *two = spawn_crowd(2);
        OK(SYSTEM(.name = "hear", .on = TIDE_ID(Label), .run = count_event, .context = &heard));
        OK(tide_send_after(world, 0, 0, Label, {TIDE_TEXT("text")}));
        OK(tide_remove_after(world, 0, two[0], Hp));
        OK(tide_destroy_after(world, 0, two[1]));
        failing_call = calls + nth;
        failed = tide_step(world, 1) != TIDE_OK || calls >= failing_call;
        failing_call = 0;
        OK(tide_step(world, 1));
        cr_assert(heard == 1 && tide_count(world) == 1 && !tide_has(world, two[0], Hp), "allocation %zu", nth);
        close_world();
        cr_assert_eq(held, 0);
    }
}
