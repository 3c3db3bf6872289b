// The steps that reach outside the kernel, for one row: they read the world, call back, or go through the log.
#ifndef TIDE_KERNEL_ACCESS_H
#define TIDE_KERNEL_ACCESS_H

#include "kernel/kernel.h"
#include "world/world.h"

static inline const tide_string *td_text_at(tide_word address) {
    return (const tide_string *)(uintptr_t)address.u; // NOLINT(performance-no-int-to-ptr)
}

static inline bool td_same_text(tide_word a, tide_word b) {
    enum { SHORT = 16 };
    const tide_string *x = td_text_at(a), *y = td_text_at(b);
    if (x->length != y->length) return false;
    if (x->length > SHORT) return memcmp(x->data, y->data, x->length) == 0;
    int differences = 0;
    for (size_t i = 0; i < x->length; i++) differences |= x->data[i] ^ y->data[i];
    return !differences;
}

static inline bool td_remember_random(tide_executor *executor) {
    td_clock *clock = &executor->kernel->world->state.clock;
    return tide_executor_remember(executor, clock->random, sizeof clock->random / sizeof(tide_word));
}

// `op` is the step's, given apart so that a loop for one instruction keeps only its case.
static inline tide_word td_access(tide_executor *executor, int op, const td_step *step, size_t lane, tide_word a,
                                  tide_word b) {
    tide_world *world = executor->kernel->world;
    const tide_kernel_callback *callback = step->immediate.p;
    tide_word result = {0};
    switch (op) {
    case TIDE_OP_GET: result.u = (uintptr_t)tide_get_id(world, a.u, (tide_type_id)step->immediate.u); break;
    case TIDE_OP_ALIVE: result.i = -(int64_t)tide_alive(world, a.u); break;
    case TIDE_OP_SAME_TEXT: result.i = -(int64_t)td_same_text(a, b); break;
    case TIDE_OP_CALL:
    case TIDE_OP_EFFECT: result.i = callback->call(callback, executor, a.i, b.i); break;
    case TIDE_OP_RANDOM:
        if (td_remember_random(executor)) result.f = tide_random(world);
        break;
    case TIDE_OP_RANDOM_RANGE:
        if (td_remember_random(executor)) result.i = tide_random_range(world, a.i, b.i);
        break;
    case TIDE_OP_STORE: td_log_store(executor, step, lane, td_address(a, step), b); break;
    default: td_log_defer(executor, step, lane, a, b); break;
    }
    return result;
}

#endif
