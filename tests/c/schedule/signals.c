// A host's signals go to its own threads.
#include "small_game.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

TestSuite(signals, .fini = close_world);

static pthread_t caller;
static atomic_bool worker_ran, worker_takes_signals, worker_blocks_faults;

static bool is_blocked(int number) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, number);
}

// The caller waits, or it could take every share before a worker wakes.
TIDE_SYSTEM(look_at_mask, (read, Hp, hp)) {
    (void)hp;
    if (pthread_equal(pthread_self(), caller)) {
        while (!worker_ran) {}
        return;
    }
    if (!is_blocked(SIGINT) || !is_blocked(SIGTERM) || !is_blocked(SIGALRM)) worker_takes_signals = true;
    if (is_blocked(SIGSEGV)) worker_blocks_faults = true;
    worker_ran = true;
}

Test(signals, workers_block_them_and_the_caller_keeps_its_mask, .timeout = 60) {
    caller = pthread_self();
    world = tide_world_new(&(tide_world_desc){.types = &small_game, .threads = 2});
    spawn_crowd(20000);
    OK(tide_add_system(world, look_at_mask, .parallel = true));
    OK(tide_step(world, 1));
    cr_assert(worker_ran && !worker_takes_signals && !worker_blocks_faults);
    cr_assert(!is_blocked(SIGINT) && !is_blocked(SIGTERM));
}
