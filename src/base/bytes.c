#include "base/heap.h"

#include <string.h>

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
