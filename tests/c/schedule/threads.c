#include "small_game.h"

#include <fenv.h>
#include <stdatomic.h>

TestSuite(threads, .fini = close_world);

static atomic_uint workers_seen;
static atomic_int changes_let_through;

static void open_with(unsigned threads, tide_jobs jobs) {
    world = tide_world_new(&(tide_world_desc){.types = &small_game, .threads = threads, .jobs = jobs});
    workers_seen = 0;
    tide_on_warning(world, note_warning, NULL);
}

TIDE_SYSTEM(split, (write, Hp, hp)) {
    workers_seen |= 1U << batch->worker;
    if (hp->n++ % 100) return;
    changes_let_through +=
        tide_destroy(world, entity) != TIDE_BUSY || tide_spawn(world) || tide_edit(world, entity, Hp);
    tide_commands *commands = tide_batch_commands(batch);
    tide_commands_set(commands, tide_commands_spawn(commands), TIDE_ID(Link), &(Link){.to = entity});
}

static uint64_t run_split(size_t entities) {
    uint64_t hash = 0;
    spawn_crowd(entities);
    visit_all(QUERY(TERM(CHANGED, Hp)));
    OK(tide_add_system(world, split, .parallel = true));
    for (int i = 0; i < 3; i++) OK(tide_step(world, 1));
    cr_assert(changes_let_through == 0 && tide_count(world) == entities + entities / 100 * 3);
    cr_assert_str_eq(
        notes(), "[system 'split' is parallel, so its calls that change the world or draw random numbers did nothing]");
    OK(tide_hash(world, &hash));
    close_world();
    return hash;
}

static void run_backwards(void *calls, void (*task)(void *data, size_t index), void *data, size_t count) {
    ++*(int *)calls;
    while (count--) task(data, count);
}

Test(threads, any_number_gives_the_same_world) {
    open_with(1, (tide_jobs){0});
    uint64_t expected = run_split(20000);
    cr_assert_eq(workers_seen, 1);
    open_with(3, (tide_jobs){0});
    cr_assert(run_split(20000) == expected && workers_seen == 7);
    int calls = 0;
    open_with(4, (tide_jobs){run_backwards, &calls});
    cr_assert(run_split(20000) == expected && workers_seen == 15 && calls == 3);
}

Test(threads, a_small_system_stays_on_the_calling_thread) {
    int calls = 0;
    open_with(4, (tide_jobs){run_backwards, &calls});
    run_split(500);
    cr_assert(calls == 0 && workers_seen == 1);
}

TIDE_SYSTEM(stumble, (read, Hp, hp)) {
    if (hp->n == 9000) tide_batch_fail(batch, "stumbled on %d", hp->n);
}

Test(threads, an_error_on_a_worker_is_reported) {
    open_with(2, (tide_jobs){0});
    spawn_crowd(10000);
    OK(tide_add_system(world, stumble, .parallel = true));
    FAILS(TIDE_FAILED, "system 'stumble': stumbled on 9000", tide_step(world, 1));
    cr_assert_neq(tide_spawn(world), 0);
}

TIDE_SYSTEM(stumble_twice, (write, Hp, hp)) {
    if (hp->n == 40 || hp->n == 9000) tide_batch_fail(batch, "stumbled on %d", hp->n);
    if (hp->n++ % 1000 == 0) tide_commands_destroy(tide_batch_commands(batch), entity);
}

static uint64_t hash_after_errors(unsigned threads) {
    uint64_t hash = 0;
    open_with(threads, (tide_jobs){0});
    spawn_crowd(10000);
    OK(tide_add_system(world, stumble_twice, .parallel = true));
    FAILS(TIDE_FAILED, "stumbled on 40", tide_step(world, 1));
    OK(tide_hash(world, &hash));
    close_world();
    return hash;
}

Test(threads, errors_leave_the_same_world_on_any_number) {
    uint64_t expected = hash_after_errors(1);
    cr_assert(hash_after_errors(2) == expected && hash_after_errors(5) == expected);
}

static atomic_int wrong_modes;

TIDE_SYSTEM(check_mode, (read, Hp, hp)) {
    workers_seen |= 1U << batch->worker;
    wrong_modes += fegetround() != *(const int *)batch->context;
}

Test(threads, workers_round_as_the_caller_does) {
    int mode = FE_TONEAREST;
    open_with(3, (tide_jobs){0});
    spawn_crowd(10000);
    OK(tide_add_system(world, check_mode, .parallel = true, .context = &mode));
    OK(tide_step(world, 1));
    fesetround(mode = FE_TOWARDZERO);
    OK(tide_step(world, 1));
    fesetround(FE_TONEAREST);
    cr_assert(wrong_modes == 0 && workers_seen == 7);
}
