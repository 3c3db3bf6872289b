// The clock, sleep and Ctrl-C.
#define _POSIX_C_SOURCE 200809L
#include "cli.h"

#include <signal.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <time.h>
#endif

// A signal handler can tell the program nothing but through a global.
static volatile sig_atomic_t interrupted;

static void interrupt(int number) {
    signal(number, SIG_DFL);
    interrupted = 1;
}

void tc_catch_interrupts(void) {
    signal(SIGINT, interrupt);
    signal(SIGTERM, interrupt);
}

bool tc_interrupted(void) { return interrupted; }

#ifdef _WIN32

double tc_now(void) {
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceFrequency(&per_second);
    QueryPerformanceCounter(&ticks);
    return (double)ticks.QuadPart / (double)per_second.QuadPart;
}

void tc_sleep(double seconds) {
    if (seconds > 0) Sleep((DWORD)(seconds * 1000));
}

#else

double tc_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void tc_sleep(double seconds) {
    if (seconds <= 0) return;
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){.tv_sec = whole, .tv_nsec = (long)((seconds - (double)whole) * 1e9)}, NULL);
}

#endif
