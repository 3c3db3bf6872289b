// The steps that reach outside the kernel, for one row: they read the world, or call back.
#ifndef TIDE_KERNEL_ACCESS_H
#define TIDE_KERNEL_ACCESS_H

#include "kernel/kernel.h"
#include "world/observers.h"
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

// Reads no byte past the end, and does not branch on the length, which differs from row to row.
static inline uint64_t td_text_key(const tide_string *text) {
    enum { BYTES = 7 };
    static const unsigned char zeros[4] = {0};
    const unsigned char *const sources[] = {zeros, (const unsigned char *)text->data};
    size_t length = text->length, count = length < BYTES ? length : BYTES;
    size_t middle = count / 2, last = count - (count > 0), tail = (count - 4) & (0 - (size_t)(count >= 4));
    const unsigned char *few = sources[count > 0], *head = sources[count >= 4], *rest = head + tail;
    uint64_t bytes = few[0] | (uint64_t)few[middle] << 8 * middle | (uint64_t)few[last] << 8 * last;
    uint32_t first_four = head[0] | (uint32_t)head[1] << 8 | (uint32_t)head[2] << 16 | (uint32_t)head[3] << 24;
    uint32_t last_four = rest[0] | (uint32_t)rest[1] << 8 | (uint32_t)rest[2] << 16 | (uint32_t)rest[3] << 24;
    return (bytes | first_four | (uint64_t)last_four << 8 * tail) << 8 | (length < UINT8_MAX ? length : UINT8_MAX);
}

static inline bool td_awaits_put(const tide_executor *executor, const td_step *step, size_t lane, tide_word address) {
    uint64_t first = (uintptr_t)tide_batch_value(executor->batch, step->column, executor->row, step->stride);
    return address.u - first < (lane + 1) * step->stride;
}

static inline tide_word td_access(tide_executor *executor, const td_step *step, tide_word a, tide_word b) {
    tide_world *world = executor->kernel->world;
    const tide_kernel_callback *callback = step->immediate.p;
    tide_word result = {0};
    switch (step->op) {
    case TIDE_OP_GET: result.u = (uintptr_t)tide_get_id(world, a.u, (tide_type_id)step->immediate.u); break;
    case TIDE_OP_ALIVE: result.i = -(int64_t)tide_alive(world, a.u); break;
    case TIDE_OP_SAME_TEXT: result.i = -(int64_t)td_same_text(a, b); break;
    case TIDE_OP_OBSERVED:
        result.i = -(int64_t)(td_watched(world, (tide_type_id)step->immediate.u) || world->observers.removal);
        break;
    case TIDE_OP_TEXT_KEY: result.u = td_text_key(td_text_at(a)); break;
    case TIDE_OP_CALL: result.i = callback->call(callback, a.i, b.i); break;
    default: break;
    }
    return result;
}

#endif
