// An allocator that counts its calls and the bytes that it holds, and fails the call numbered `failing_call`.
#ifndef TESTS_FAILING_ALLOCATOR_H
#define TESTS_FAILING_ALLOCATOR_H

#include <stdlib.h>

static size_t calls, failing_call, held;

static inline void *allocate(void *context, size_t size, size_t align) {
    (void)context;
    if (++calls == failing_call) return NULL;
    held += size;
    return aligned_alloc(align, (size + align - 1) / align * align);
}

static inline void release(void *context, void *memory, size_t size, size_t align) {
    (void)context, (void)align;
    held -= size;
    free(memory);
}

#endif
