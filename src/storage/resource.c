#include "storage/resource.h"

#include <tide/value.h>

td_resource *td_resource_new(td_heap *heap, const tide_type *type) {
    td_resource *resource = td_alloc_aligned(heap, sizeof *resource, _Alignof(td_resource));
    if (!resource) return NULL;
    bool fits = type->size <= TD_RESOURCE_INLINE && type->align <= TD_RESOURCE_INLINE;
    *resource = (td_resource){.type = type};
    resource->value = fits ? resource->room : td_alloc_aligned(heap, type->size, type->align);
    if (resource->value) return resource;
    td_resource_free(heap, resource);
    return NULL;
}

void td_resource_clear(td_resource *resource) {
    if (resource->present) tide_value_destroy(resource->type, resource->value);
    resource->present = false;
}

void td_resource_free(td_heap *heap, td_resource *resource) {
    if (!resource) return;
    td_resource_clear(resource);
    if (resource->value != resource->room)
        td_free_aligned(heap, resource->value, resource->type->size, resource->type->align);
    td_free_aligned(heap, resource, sizeof *resource, _Alignof(td_resource));
}

size_t td_resource_memory(const td_resource *resource) {
    return sizeof *resource + (resource->value == resource->room ? 0 : resource->type->size);
}
