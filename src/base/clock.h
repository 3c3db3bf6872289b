// The monotonic clock, and a stopwatch.
#ifndef TIDE_BASE_CLOCK_H
#define TIDE_BASE_CLOCK_H

#include <stdbool.h>

// Seconds since some fixed moment. It is safe in a signal handler.
double td_seconds(void);

typedef struct td_stopwatch {
    double began;
    double used; // of the thread's processor time by then, or zero if that was not read
} td_stopwatch;

// With `own_time`, the watch leaves out the time for which this thread does not run, where the system can tell. That
// costs a system call at the start and at each reading.
td_stopwatch td_stopwatch_start(bool own_time);
double td_stopwatch_seconds(td_stopwatch watch);

#endif
