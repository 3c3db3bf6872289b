// See renamed.h.
#include "reflect/renamed.h"

const tide_type *td_counterpart(const td_registry *registry, const td_registry *source, const char *name) {
    const tide_type *found = td_registry_get(registry, td_registry_find(registry, name));
    if (found) return found;
    for (tide_type_id id = registry->renamed; id; id = registry->slots.items[id].next_renamed) {
        const tide_type *type = td_registry_get(registry, id);
        if (type && (!found || id < found->id) && type->attributes.was && strcmp(type->attributes.was, name) == 0 &&
            !(source && td_registry_find(source, type->name)))
            found = type;
    }
    return found;
}
