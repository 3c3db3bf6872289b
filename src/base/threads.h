// A pool of threads that runs numbered tasks.
#ifndef TIDE_BASE_THREADS_H
#define TIDE_BASE_THREADS_H

#include "base/clock.h"
#include "base/heap.h"

typedef struct td_workers td_workers;
typedef void (*td_task_fn)(void *data, size_t index);

// Starts up to `count` threads, fewer if the system refuses. NULL when out of memory.
td_workers *td_workers_new(td_heap *heap, unsigned count);
void td_workers_free(td_heap *heap, td_workers *workers);

// Calls the task once for each index below `count`, on the pool and on this thread, and returns when all are done.
void td_workers_run(td_workers *workers, td_task_fn task, void *data, size_t count);

#endif
