// Matches types between registries by name. See counterpart.h.
#include "serial/counterpart.h"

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

tide_status td_counterpart_struct(td_registry *registry, const tide_type *foreign, const char *name,
                                  const tide_type **out) {
    *out = td_counterpart(registry, td_type_of(foreign)->registry, name);
    if (!*out && foreign->kind != TIDE_KIND_STRUCT)
        return td_fail(registry->heap, TIDE_INVALID, "%s was stored as a %s by its hooks, so it must be declared first",
                       name, foreign->name);
    if (!*out) {
        tide_type_id id = 0;
        TD_TRY(td_registry_import(registry, foreign, &id));
        *out = td_registry_get(registry, id);
    }
    if ((*out)->attributes.relation != foreign->attributes.relation)
        return td_fail(registry->heap, TIDE_INVALID, "%s was %s, but is %s now", name,
                       foreign->attributes.relation ? "a relation" : "not a relation",
                       foreign->attributes.relation ? "not" : "one");
    if ((*out)->kind == TIDE_KIND_STRUCT) return TIDE_OK;
    return td_fail(registry->heap, TIDE_INVALID, "%s was a struct, but its kind is now %s", name,
                   tide_kind_name((*out)->kind));
}
