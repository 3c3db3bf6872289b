// The source of the token's random bytes, on Windows and on POSIX systems.
#ifdef _WIN32
#define _CRT_RAND_S
#else
#define _DEFAULT_SOURCE
#endif

#include "state.h"

#ifdef _WIN32

#include <stdlib.h>

bool ti_random(unsigned char *out, size_t length) {
    for (size_t i = 0; i < length; i++) {
        unsigned value;
        if (rand_s(&value) != 0) return false;
        out[i] = (unsigned char)value;
    }
    return true;
}

#else

// macOS declares getentropy in the first of these, and musl in the second.
#include <sys/random.h>
#include <unistd.h>

bool ti_random(unsigned char *out, size_t length) { return getentropy(out, length) == 0; }

#endif
