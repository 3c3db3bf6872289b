#include "base/heap.h"

#include "base/reserve.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Below this many bytes in use, a slab would be mostly empty.
enum { LARGE_WORLD = 1 << 19 };

// What malloc promises. Microsoft's C has no max_align_t, and Emscripten's malloc gives less than that type needs.
enum { MALLOC_ALIGN = 2 * sizeof(void *) };

// Over-aligned blocks keep malloc's pointer just below themselves, since not every C library has aligned_alloc.
static void *system_allocate(void *context, size_t size, size_t align) {
    (void)context;
    if (align <= MALLOC_ALIGN) return malloc(size);
    char *block = malloc(size + align);
    if (!block) return NULL;
    char *memory = block + (align - ((uintptr_t)block & (align - 1)));
    memcpy(memory - sizeof block, (void *)&block, sizeof block);
    return memory;
}

static void system_release(void *context, void *memory, size_t size, size_t align) {
    (void)context, (void)size;
    if (align > MALLOC_ALIGN) memcpy((void *)&memory, (char *)memory - sizeof memory, sizeof memory);
    free(memory);
}

tide_allocator td_allocator_or_default(const tide_allocator *allocator) {
    if (allocator && allocator->allocate) return *allocator;
    return (tide_allocator){system_allocate, system_release, NULL};
}

void td_heap_init(td_heap *heap, const tide_allocator *allocator) {
    memset(heap, 0, sizeof *heap);
    heap->allocator = td_allocator_or_default(allocator);
}

void td_heap_finish(td_heap *heap) {
    td_reserve_free(&heap->reserve, &heap->allocator);
    td_slabs_trim(&heap->slabs);
}

void td_heap_lock(td_heap *heap) {
    if (!heap->shared) return;
    while (td_atomic_replace(&heap->lock, 0, 1)) {}
}

void td_heap_unlock(td_heap *heap) {
    if (heap->shared) td_atomic_set(&heap->lock, 0);
}

tide_status td_heap_reserve(td_heap *heap, size_t bytes) {
    if (bytes <= heap->reserved) return TIDE_OK;
    if (!td_reserve_add(&heap->reserve, &heap->allocator, bytes - heap->reserved))
        return td_fail(heap, TIDE_NO_MEMORY, "out of memory reserving %zu bytes", bytes);
    heap->reserved = bytes;
    return TIDE_OK;
}

void *td_alloc_aligned(td_heap *heap, size_t size, size_t align) {
    void *memory = NULL;
    if (size == 0) size = 1;
    if (align < TD_ALIGN) align = TD_ALIGN;
    if (size <= SIZE_MAX / 4) {
        td_heap_lock(heap);
        if (heap->reserve) memory = td_reserve_take(heap->reserve, size, align);
        if (!memory && heap->used + size > LARGE_WORLD && heap->allocator.allocate == system_allocate)
            memory = td_slabs_take(&heap->slabs, size, align);
        if (!memory) memory = heap->allocator.allocate(heap->allocator.context, size, align);
        if (memory) heap->used += size;
        td_heap_unlock(heap);
    }
    if (!memory) td_fail(heap, TIDE_NO_MEMORY, "out of memory allocating %zu bytes", size);
    return memory;
}

void td_free_aligned(td_heap *heap, void *memory, size_t size, size_t align) {
    if (!memory) return;
    if (size == 0) size = 1;
    if (align < TD_ALIGN) align = TD_ALIGN;
    td_heap_lock(heap);
    heap->used -= size;
    if (!td_reserve_give(heap->reserve, memory, size) && !td_slabs_give(&heap->slabs, memory, size))
        heap->allocator.release(heap->allocator.context, memory, size, align);
    td_heap_unlock(heap);
}

void *td_alloc(td_heap *heap, size_t size) { return td_alloc_aligned(heap, size, TD_ALIGN); }

void *td_alloc_zero(td_heap *heap, size_t size) {
    void *memory = td_alloc(heap, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void td_free(td_heap *heap, void *memory, size_t size) { td_free_aligned(heap, memory, size, TD_ALIGN); }

char *td_text_copy(td_heap *heap, const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = td_alloc(heap, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void td_text_free(td_heap *heap, const char *text) {
    if (text) td_free(heap, (char *)text, strlen(text) + 1);
}

static void *allocate_block(void *heap, size_t size, size_t align) { return td_alloc_aligned(heap, size, align); }
static void free_block(void *heap, void *at, size_t size, size_t align) { td_free_aligned(heap, at, size, align); }

tide_allocator td_heap_allocator(td_heap *heap) { return (tide_allocator){allocate_block, free_block, heap}; }

void *td_arena_take(td_heap *heap, td_arena *arena, size_t size, size_t align) {
    arena->allocator = td_heap_allocator(heap);
    return td_arena_alloc(arena, size, align);
}

char *td_arena_text(td_heap *heap, td_arena *arena, const char *text, size_t length) {
    char *copy = td_arena_take(heap, arena, length + 1, 1);
    if (!copy) return NULL;
    if (length) memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

tide_status td_vfail(td_heap *heap, tide_status status, const char *format, va_list arguments) {
    char message[TD_MESSAGE_SIZE];
    td_heap_lock(heap);
    if (vsnprintf(message, sizeof message, format, arguments) < 0) message[0] = '\0';
    td_atomic_add(&heap->failures, 1);
    memcpy(heap->message, message, strlen(message) + 1);
    td_heap_unlock(heap);
    return status;
}

tide_status td_fail(td_heap *heap, tide_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    td_vfail(heap, status, format, arguments);
    va_end(arguments);
    return status;
}

static bool resize(td_heap *heap, void *items, size_t *capacity, size_t total, size_t item_size) {
    void *old = NULL, *fresh = NULL;
    if (total) fresh = td_alloc(heap, total > SIZE_MAX / item_size ? SIZE_MAX : total * item_size);
    if (total && !fresh) return false;
    memcpy((void *)&old, items, sizeof old);
    if (old && fresh) memcpy(fresh, old, (total < *capacity ? total : *capacity) * item_size);
    td_free(heap, old, *capacity * item_size);
    memcpy(items, (void *)&fresh, sizeof fresh);
    *capacity = total;
    return true;
}

bool td_array_grow(td_heap *heap, void *items, size_t *capacity, size_t needed, size_t item_size) {
    size_t grown = *capacity < 4 ? 4 : *capacity * 2;
    return resize(heap, items, capacity, grown < needed ? needed : grown, item_size);
}

void td_array_fit(td_heap *heap, void *items, size_t *capacity, size_t total, size_t item_size) {
    if (total < *capacity) resize(heap, items, capacity, total, item_size);
}

bool tide_bytes_append(tide_bytes *bytes, const void *data, size_t length) {
    if (length > SIZE_MAX / 4 - bytes->length) return false;
    tide_bytes old = {0};
    size_t needed = bytes->length + length + 1;
    if (needed > bytes->capacity) {
        size_t capacity = bytes->capacity < 32 ? 64 : bytes->capacity * 2;
        if (capacity < needed) capacity = needed;
        bytes->allocator = td_allocator_or_default(&bytes->allocator);
        char *grown = bytes->allocator.allocate(bytes->allocator.context, capacity, TD_ALIGN);
        if (!grown) return false;
        if (bytes->length) memcpy(grown, bytes->data, bytes->length);
        old = *bytes; // freed last, since `data` may point into it
        bytes->data = grown;
        bytes->capacity = capacity;
    }
    if (data) memcpy(bytes->data + bytes->length, data, length);
    bytes->length += length;
    bytes->data[bytes->length] = '\0';
    tide_bytes_free(&old);
    return true;
}

void tide_bytes_free(tide_bytes *bytes) {
    if (!bytes || !bytes->data) return;
    bytes->allocator.release(bytes->allocator.context, bytes->data, bytes->capacity, TD_ALIGN);
    bytes->data = NULL;
    bytes->length = bytes->capacity = 0;
}

tide_status td_bytes_append(td_heap *heap, tide_bytes *bytes, const void *data, size_t length) {
    if (!bytes->allocator.allocate) bytes->allocator = heap->allocator;
    if (tide_bytes_append(bytes, data, length)) return TIDE_OK;
    return td_fail(heap, TIDE_NO_MEMORY, "out of memory adding %zu bytes to %zu", length, bytes->length);
}
