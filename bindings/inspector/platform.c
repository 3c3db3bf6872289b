// The clock and the source of the token, on Windows and on POSIX systems.
#ifdef _WIN32
#define _CRT_RAND_S
#else
#define _DEFAULT_SOURCE
#endif

#include "platform.h"

#ifdef _WIN32

#include <stdlib.h>
#include <windows.h>

double ti_now(void) {
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    return (double)ticks.QuadPart / (double)frequency.QuadPart;
}

bool ti_random(unsigned char *out, size_t length) {
    for (size_t i = 0; i < length; i++) {
        unsigned value;
        if (rand_s(&value) != 0) return false;
        out[i] = (unsigned char)value;
    }
    return true;
}

#else

#include <sys/random.h>
#include <time.h>

double ti_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool ti_random(unsigned char *out, size_t length) { return getentropy(out, length) == 0; }

#endif
