#include "world/requirements.h"

#include "serial/counterpart.h"

static bool is_among(const tide_component *components, size_t count, tide_type_id type) {
    for (size_t i = 0; i < count; i++)
        if (components[i].type == type) return true;
    return false;
}

// The list grows as it is read, and holds no type twice, so a cycle ends by itself.
static tide_status list_required(tide_world *world, uint32_t had, const tide_component *components, size_t count,
                                 td_components *all) {
    const td_archetype *present = &world->state.archetypes.all.items[had];
    for (size_t i = 0; i < count; i++) {
        const tide_type *type = td_registry_get(&world->registry, components[i].type);
        for (size_t k = 0; k < type->attributes.required_count && !td_archetype_has(present, type->id); k++) {
            const char *name = type->attributes.required[k];
            const tide_type *needed = td_counterpart(&world->registry, NULL, name);
            if (!needed || needed->kind != TIDE_KIND_STRUCT || needed->attributes.relation || needed->id == TD_HIDDEN)
                return td_fail(&world->heap, TIDE_INVALID, "%s requires '%s', which is not a declared component",
                               type->name, name);
            if (td_archetype_has(present, needed->id) || is_among(components, count, needed->id)) continue;
            if (!TD_RESERVE(&world->heap, *all, count + 1)) return TIDE_NO_MEMORY;
            if (!all->count) memcpy(all->items, components, count * sizeof *components);
            all->items[count++] = (tide_component){needed->id, NULL};
            all->count = count;
            components = all->items;
        }
    }
    return TIDE_OK;
}

tide_status td_add_required(tide_world *world, uint32_t had, const tide_component *components, size_t count,
                            td_components *all) {
    *all = (td_components){0};
    tide_status status = list_required(world, had, components, count, all);
    if (status != TIDE_OK) TD_RELEASE(&world->heap, *all);
    return status;
}

bool td_is_required(const tide_world *world, tide_type_id type) {
    const td_registry *registry = &world->registry;
    for (tide_type_id id = 0; td_has_requirements(world) && (id = tide_type_next(world, id));) {
        const tide_attributes *attributes = &td_registry_get(registry, id)->attributes;
        for (size_t i = 0; id != type && i < attributes->required_count; i++)
            if (td_counterpart(registry, NULL, attributes->required[i]) == td_registry_get(registry, type)) return true;
    }
    return false;
}
