// Assertions of Tide's own invariants. They are on in debug and sanitizer builds, and cost nothing in others.
// A user's mistake is never asserted: it gets a status and a message in every build.
#ifndef TIDE_BASE_ASSERT_H
#define TIDE_BASE_ASSERT_H

#include <stdio.h>
#include <stdlib.h>

#ifdef NDEBUG
#define TD_ASSERTIONS 0
#else
#define TD_ASSERTIONS 1
#endif

_Noreturn static inline void td_assertion_failed(const char *condition, const char *file, int line) {
    (void)fprintf(stderr, "%s:%d: a fault in Tide: `%s` does not hold\n", file, line, condition);
    abort();
}

// The condition is compiled in every build, so that it cannot go out of date, but is evaluated only with assertions on.
#define TD_ASSERT(condition)                                                                                           \
    (!TD_ASSERTIONS || (condition) ? (void)0 : td_assertion_failed(#condition, __FILE__, __LINE__))

#endif
