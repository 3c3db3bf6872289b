// A world's memory and its last error, which every layer needs and none may keep in a global.
#ifndef TIDE_BASE_HEAP_H
#define TIDE_BASE_HEAP_H

#include "base/arena.h"
#include "base/assert.h"
#include "base/atomic.h"
#include "base/slabs.h"

#include <stdarg.h>
#include <tide/base.h>

#if defined(__GNUC__)
#define TD_UNLIKELY(x) __builtin_expect(!!(x), 0)
#define TD_NOINLINE __attribute__((noinline))
// Without the empty statement, GCC drops the calls to a function that only prefetches, as having no effect.
#define TD_PREFETCH(address)                                                                                           \
    __extension__({                                                                                                    \
        __builtin_prefetch(address);                                                                                   \
        __asm__ volatile("");                                                                                          \
    })
#else
#define TD_UNLIKELY(x) (x)
#define TD_NOINLINE
#define TD_PREFETCH(address) ((void)0)
#endif

// Returns the status of `call` from the calling function, unless it is TIDE_OK.
#define TD_TRY(call)                                                                                                   \
    do {                                                                                                               \
        tide_status td_tried = (call);                                                                                 \
        if (TD_UNLIKELY(td_tried != TIDE_OK)) return td_tried;                                                         \
    } while (0)

enum { TD_MESSAGE_SIZE = 4096, TD_ALIGN = 16 };

typedef struct td_heap {
    tide_allocator allocator;
    size_t used, reserved;
    struct td_reserve *reserve;
    td_slabs slabs;
    td_atomic failures; // counts the messages, to detect whether a call left one
    bool shared;        // workers are running, so the lock guards everything here
    td_atomic lock;
    char message[TD_MESSAGE_SIZE];
    char no_values; // a non-NULL address for the values of tags
} td_heap;

// The C library's allocator if `allocator` is NULL or zero.
tide_allocator td_allocator_or_default(const tide_allocator *allocator);
void td_heap_init(td_heap *heap, const tide_allocator *allocator);
void td_heap_finish(td_heap *heap);
tide_allocator td_heap_allocator(td_heap *heap);

// The lock guards a short critical section while workers run. Do not allocate while holding it.
void td_heap_lock(td_heap *heap);
void td_heap_unlock(td_heap *heap);

// Grows the reserve to `bytes`. Allocations come from the reserve for as long as it has room.
tide_status td_heap_reserve(td_heap *heap, size_t bytes);

// NULL, with the message set, when out of memory. A free repeats the size and alignment, and may be given NULL.
void *td_alloc_aligned(td_heap *heap, size_t size, size_t align);
void td_free_aligned(td_heap *heap, void *memory, size_t size, size_t align);
void *td_alloc(td_heap *heap, size_t size);
void *td_alloc_zero(td_heap *heap, size_t size);
void td_free(td_heap *heap, void *memory, size_t size);
char *td_text_copy(td_heap *heap, const char *text);
void td_text_free(td_heap *heap, const char *text);

// These take an arena's blocks from the heap, so the arena may start as zero. The second adds a zero byte.
void *td_arena_take(td_heap *heap, td_arena *arena, size_t size, size_t align);
char *td_arena_text(td_heap *heap, td_arena *arena, const char *text, size_t length);

// Sets the message, which may be one of the arguments, and returns `status`.
tide_status td_fail(td_heap *heap, tide_status status, const char *format, ...) TIDE_PRINTF(3);
tide_status td_vfail(td_heap *heap, tide_status status, const char *format, va_list arguments);

// A growable array. A zeroed one is empty.
#define TD_ARRAY(T)                                                                                                    \
    struct {                                                                                                           \
        T *items;                                                                                                      \
        size_t count, capacity;                                                                                        \
    }

// `items` is the address of the array's pointer. The new room is not cleared.
bool td_array_grow(td_heap *heap, void *items, size_t *capacity, size_t needed, size_t item_size);

// Grows the array if need be to hold `total` items. False when out of memory.
#define TD_RESERVE(heap, array, total)                                                                                 \
    ((total) <= (array).capacity ||                                                                                    \
     td_array_grow(heap, (void *)&(array).items, &(array).capacity, total, sizeof *(array).items))
#define TD_PUSH(heap, array, ...)                                                                                      \
    (TD_RESERVE(heap, array, (array).count + 1) && ((array).items[(array).count++] = (__VA_ARGS__), true))
// Shrinks the capacity to `total`, which is at least the count. When out of memory it does nothing.
void td_array_fit(td_heap *heap, void *items, size_t *capacity, size_t total, size_t item_size);
#define TD_FIT(heap, array, total)                                                                                     \
    td_array_fit(heap, (void *)&(array).items, &(array).capacity, total, sizeof *(array).items)
#define TD_RELEASE(heap, array)                                                                                        \
    (td_free(heap, (void *)(array).items, (array).capacity * sizeof *(array).items), (array).items = NULL,             \
     (array).count = (array).capacity = 0)

// tide_bytes_append for bytes that a world fills: gives them its allocator if they have none, and sets the message.
tide_status td_bytes_append(td_heap *heap, tide_bytes *bytes, const void *data, size_t length);

#endif
