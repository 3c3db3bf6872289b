// Room for a type's one resource value: inline if it fits, else on the heap.
#ifndef TIDE_STORAGE_RESOURCE_H
#define TIDE_STORAGE_RESOURCE_H

#include "base/heap.h"

#include <tide/type.h>

enum { TD_RESOURCE_INLINE = 64 };

typedef struct td_resource {
    _Alignas(TD_RESOURCE_INLINE) char room[TD_RESOURCE_INLINE];
    const tide_type *type;
    void *value; // raw memory unless `present`
    bool present;
} td_resource;

// Not yet present. NULL when out of memory.
td_resource *td_resource_new(td_heap *heap, const tide_type *type);
void td_resource_clear(td_resource *resource);
void td_resource_free(td_heap *heap, td_resource *resource);
size_t td_resource_memory(const td_resource *resource);

#endif
