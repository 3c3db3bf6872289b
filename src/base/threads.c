#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)
#include "base/threads.h"

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

typedef HANDLE thread;
typedef struct monitor {
    SRWLOCK lock;
    CONDITION_VARIABLE changed;
} monitor;

static bool monitor_init(monitor *m) {
    InitializeSRWLock(&m->lock);
    InitializeConditionVariable(&m->changed);
    return true;
}
static void monitor_finish(monitor *m) { (void)m; }
static bool try_enter(monitor *m) { return TryAcquireSRWLockExclusive(&m->lock); }
static void wait_to_enter(monitor *m) { AcquireSRWLockExclusive(&m->lock); }
static void leave(monitor *m) { ReleaseSRWLockExclusive(&m->lock); }
static void await(monitor *m) { SleepConditionVariableSRW(&m->changed, &m->lock, INFINITE, 0); }
static void announce(monitor *m) { WakeAllConditionVariable(&m->changed); }

static void serve(td_workers *workers);
static DWORD WINAPI thread_main(void *workers) {
    serve(workers);
    return 0;
}
static bool thread_start(thread *t, td_workers *workers) {
    *t = CreateThread(NULL, 0, thread_main, workers, 0, NULL);
    return *t != NULL;
}
static void thread_join(thread t) {
    WaitForSingleObject(t, INFINITE);
    CloseHandle(t);
}
#else
#include <pthread.h>
#include <signal.h>

typedef pthread_t thread;
typedef struct monitor {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} monitor;

static bool monitor_init(monitor *m) {
    if (pthread_mutex_init(&m->lock, NULL) != 0) return false;
    if (pthread_cond_init(&m->changed, NULL) == 0) return true;
    pthread_mutex_destroy(&m->lock);
    return false;
}
static void monitor_finish(monitor *m) {
    pthread_cond_destroy(&m->changed);
    pthread_mutex_destroy(&m->lock);
}
static bool try_enter(monitor *m) { return pthread_mutex_trylock(&m->lock) == 0; }
static void wait_to_enter(monitor *m) { pthread_mutex_lock(&m->lock); }
static void leave(monitor *m) { pthread_mutex_unlock(&m->lock); }
static void await(monitor *m) { pthread_cond_wait(&m->changed, &m->lock); }
static void announce(monitor *m) { pthread_cond_broadcast(&m->changed); }

static void serve(td_workers *workers);
static void *thread_main(void *workers) {
    serve(workers);
    return NULL;
}
// A thread inherits its mask, so the host's signals are never delivered to a worker, even as it starts. Those that a
// fault raises stay open, or a crash in a system would pass by the host's handler.
static bool thread_start(thread *t, td_workers *workers) {
#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
    (void)t, (void)workers, (void)thread_main;
    return false;
#else
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(t, NULL, thread_main, workers) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
#endif
}
static void thread_join(thread t) { pthread_join(t, NULL); }
#endif

// Waking a thread takes about as long as a small system runs, so a thread spins for this long before it sleeps.
static const double SPIN_SECONDS = 50e-6;

// A spinning thread arrives just before the holder unlocks, so it retries for a while before it blocks.
static void enter(monitor *m) {
    if (try_enter(m)) return;
    for (double until = td_seconds() + SPIN_SECONDS; td_seconds() < until;)
        if (try_enter(m)) return;
    wait_to_enter(m);
}

struct td_workers {
    monitor monitor; // guards all that follows; the atomics are also read without it
    td_task_fn task;
    void *data;
    td_atomic unclaimed, unfinished;
    bool stopping;
    unsigned started;
    thread threads[TIDE_MAX_THREADS];
};

static void spin_while(const td_atomic *counter, bool zero) {
    double until = td_seconds() + SPIN_SECONDS;
    while ((td_atomic_get(counter) == 0) == zero && td_seconds() < until) {}
}

// The caller holds the monitor, and holds it again on return.
static void run_tasks(td_workers *workers) {
    while (td_atomic_get(&workers->unclaimed)) {
        size_t index = td_atomic_add(&workers->unclaimed, -1);
        leave(&workers->monitor);
        workers->task(workers->data, index);
        enter(&workers->monitor);
        if (td_atomic_add(&workers->unfinished, -1) == 0) announce(&workers->monitor);
    }
}

static void serve(td_workers *workers) {
    for (bool stopping = false; !stopping;) {
        spin_while(&workers->unclaimed, true);
        enter(&workers->monitor);
        while (!td_atomic_get(&workers->unclaimed) && !workers->stopping) await(&workers->monitor);
        run_tasks(workers);
        stopping = workers->stopping;
        leave(&workers->monitor);
    }
}

td_workers *td_workers_new(td_heap *heap, unsigned count) {
    td_workers *workers = td_alloc_zero(heap, sizeof *workers);
    if (!workers) return NULL;
    if (!monitor_init(&workers->monitor)) {
        td_free(heap, workers, sizeof *workers);
        td_fail(heap, TIDE_NO_MEMORY, "the operating system could not create a lock for the worker threads");
        return NULL;
    }
    while (workers->started < count && thread_start(&workers->threads[workers->started], workers)) workers->started++;
    return workers;
}

void td_workers_free(td_heap *heap, td_workers *workers) {
    if (!workers) return;
    enter(&workers->monitor);
    workers->stopping = true;
    announce(&workers->monitor);
    leave(&workers->monitor);
    for (unsigned i = 0; i < workers->started; i++) thread_join(workers->threads[i]);
    monitor_finish(&workers->monitor);
    td_free(heap, workers, sizeof *workers);
}

void td_workers_run(td_workers *workers, td_task_fn task, void *data, size_t count) {
    enter(&workers->monitor);
    workers->task = task;
    workers->data = data;
    td_atomic_set(&workers->unfinished, count);
    td_atomic_set(&workers->unclaimed, count);
    announce(&workers->monitor);
    run_tasks(workers);
    leave(&workers->monitor);
    spin_while(&workers->unfinished, false);
    enter(&workers->monitor);
    while (td_atomic_get(&workers->unfinished)) await(&workers->monitor);
    leave(&workers->monitor);
}
