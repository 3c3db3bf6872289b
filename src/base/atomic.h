// A number that threads share. Every operation is sequentially consistent. Microsoft's C has no <stdatomic.h> unless an
// experimental option is given, so there the same operations are made of its intrinsics.
#ifndef TIDE_BASE_ATOMIC_H
#define TIDE_BASE_ATOMIC_H

#include <stdbool.h>
#include <stddef.h>

#ifdef _MSC_VER
#include <intrin.h>

typedef struct td_atomic {
    volatile size_t value;
} td_atomic;

// Returns the number that it found, which it has replaced only if that was `expected`.
static inline size_t td_atomic_replace(td_atomic *number, size_t expected, size_t value) {
    return (size_t)_InterlockedCompareExchangePointer((void *volatile *)&number->value, (void *)value,
                                                      (void *)expected);
}

static inline size_t td_atomic_get(const td_atomic *number) { return td_atomic_replace((td_atomic *)number, 0, 0); }

static inline void td_atomic_set(td_atomic *number, size_t value) {
    _InterlockedExchangePointer((void *volatile *)&number->value, (void *)value);
}

// Returns the sum.
static inline size_t td_atomic_add(td_atomic *number, ptrdiff_t amount) {
#ifdef _WIN64
    return (size_t)_InterlockedExchangeAdd64((volatile __int64 *)&number->value, amount) + (size_t)amount;
#else
    return (size_t)_InterlockedExchangeAdd((volatile long *)&number->value, amount) + (size_t)amount;
#endif
}

#else
#include <stdatomic.h>

typedef struct td_atomic {
    atomic_size_t value;
} td_atomic;

static inline size_t td_atomic_replace(td_atomic *number, size_t expected, size_t value) {
    atomic_compare_exchange_strong(&number->value, &expected, value);
    return expected;
}

static inline size_t td_atomic_get(const td_atomic *number) { return atomic_load(&((td_atomic *)number)->value); }
static inline void td_atomic_set(td_atomic *number, size_t value) { atomic_store(&number->value, value); }

static inline size_t td_atomic_add(td_atomic *number, ptrdiff_t amount) {
    return atomic_fetch_add(&number->value, (size_t)amount) + (size_t)amount;
}

#endif

#endif
