// A snapshot or a save has its own registry of types. The counterpart of such a type is the type in another registry
// that has the same name, or that was renamed from it.
#ifndef TIDE_SERIAL_COUNTERPART_H
#define TIDE_SERIAL_COUNTERPART_H

#include "reflect/renamed.h"

// The counterpart of a struct of another registry, declared if there is none. `foreign` may be a stand-in for `name`.
tide_status td_counterpart_struct(td_registry *registry, const tide_type *foreign, const char *name,
                                  const tide_type **out);

// Adds `id` to `count` ids in ascending order, as archetypes want them.
static inline void td_insert_type_id(tide_type_id *ids, size_t count, tide_type_id id) {
    for (; count && ids[count - 1] > id; count--) ids[count] = ids[count - 1];
    ids[count] = id;
}

#endif
