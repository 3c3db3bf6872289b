#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)
#include "base/clock.h"

#ifdef _WIN32
#include <windows.h>

double td_seconds(void) {
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return (double)count.QuadPart / (double)frequency.QuadPart;
}
#else
#include <time.h>

double td_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
#endif

// Zero if it is not known.
static double thread_seconds(void) {
#if defined(CLOCK_THREAD_CPUTIME_ID) && !defined(_WIN32) && !defined(__EMSCRIPTEN__)
    struct timespec used;
    if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) == 0) return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
#endif
    return 0;
}

td_stopwatch td_stopwatch_start(bool own_time) {
    double used = own_time ? thread_seconds() : 0;
    return (td_stopwatch){td_seconds(), used};
}

// A coarse processor clock gives nothing or too much for a short time, and either way the wall clock's answer stands.
double td_stopwatch_seconds(td_stopwatch watch) {
    double passed = td_seconds() - watch.began, used = watch.used > 0 ? thread_seconds() - watch.used : 0;
    return used > 0 && used < passed ? used : passed;
}
