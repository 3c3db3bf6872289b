// A number that threads share. Every operation is sequentially consistent. Microsoft's C has no <stdatomic.h> unless an
// experimental option is given, so there the same operations are made of its intrinsics.
#ifndef TIDE_BASE_ATOMIC_H
#define TIDE_BASE_ATOMIC_H

#include <stdint.h>

#ifdef _MSC_VER
#include <intrin.h>

typedef struct td_atomic {
    volatile uint64_t value;
} td_atomic;

// Returns the number that it found, which it has replaced only if that was `expected`.
static inline uint64_t td_atomic_replace(td_atomic *number, uint64_t expected, uint64_t value) {
    return (uint64_t)_InterlockedCompareExchange64((volatile long long *)&number->value, (long long)value,
                                                   (long long)expected);
}

static inline uint64_t td_atomic_get(const td_atomic *number) {
#if defined(_M_X64) && !defined(_M_ARM64EC) // where the processor keeps loads in order
    uint64_t value = number->value;
    _ReadWriteBarrier();
    return value;
#else
    return td_atomic_replace((td_atomic *)number, 0, 0);
#endif
}

static inline void td_atomic_set(td_atomic *number, uint64_t value) {
    uint64_t found = number->value;
    while (td_atomic_replace(number, found, value) != found) found = number->value;
}

// Returns the sum.
static inline uint64_t td_atomic_add(td_atomic *number, int amount) {
    uint64_t found = number->value;
    while (td_atomic_replace(number, found, found + (uint64_t)amount) != found) found = number->value;
    return found + (uint64_t)amount;
}

#else
#include <stdatomic.h>

typedef struct td_atomic {
    _Atomic uint64_t value;
} td_atomic;

static inline uint64_t td_atomic_replace(td_atomic *number, uint64_t expected, uint64_t value) {
    atomic_compare_exchange_strong(&number->value, &expected, value);
    return expected;
}

static inline uint64_t td_atomic_get(const td_atomic *number) { return atomic_load(&((td_atomic *)number)->value); }
static inline void td_atomic_set(td_atomic *number, uint64_t value) { atomic_store(&number->value, value); }

static inline uint64_t td_atomic_add(td_atomic *number, int amount) {
    return atomic_fetch_add(&number->value, (uint64_t)amount) + (uint64_t)amount;
}

#endif

#endif
