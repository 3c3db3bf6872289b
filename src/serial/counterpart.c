// Matches types between registries by name. See counterpart.h.
#include "serial/counterpart.h"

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
