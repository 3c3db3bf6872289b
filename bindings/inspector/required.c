// See required.h.
#include "required.h"

static bool is_listed_from(const tide_bytes *types, size_t from, tide_type_id type) {
    for (size_t i = from; i < TI_COUNT(tide_type_id, *types); i++)
        if (TI_ITEMS(tide_type_id, *types)[i] == type) return true;
    return false;
}

static bool is_given(const tide_component *components, size_t count, tide_type_id type) {
    for (size_t i = 0; i < count; i++)
        if (components[i].type == type) return true;
    return false;
}

// The list grows as it is read, and holds no type twice, so a cycle ends by itself.
bool ti_list_required(ti_request *request, tide_entity entity, const tide_component *components, size_t count,
                      tide_bytes *brought) {
    for (size_t i = 0; i < count + TI_COUNT(tide_type_id, *brought); i++) {
        tide_type_id id = i < count ? components[i].type : TI_ITEMS(tide_type_id, *brought)[i - count];
        const tide_attributes *attributes = &tide_type_get(request->world, id)->attributes;
        for (size_t k = 0; k < attributes->required_count; k++) {
            tide_type_id needed = tide_type_find(request->world, attributes->required[k]);
            if (!needed || tide_has_id(request->world, entity, needed) || is_given(components, count, needed) ||
                is_listed_from(brought, 0, needed))
                continue;
            if (!ti_append(request, brought, (tide_string){(const char *)&needed, sizeof needed})) return false;
        }
    }
    return true;
}

// Whether the listed type at `at` is required by a component that is not about to go.
static bool is_still_required(tide_world *world, tide_entity entity, const tide_bytes *brought, size_t at) {
    size_t count = 0;
    const tide_type_id *types = tide_inspect(world, entity, &count);
    for (size_t i = 0; i < count; i++) {
        const tide_attributes *attributes = &tide_type_get(world, types[i])->attributes;
        for (size_t k = 0; k < attributes->required_count && !is_listed_from(brought, at, types[i]); k++)
            if (tide_type_find(world, attributes->required[k]) == TI_ITEMS(tide_type_id, *brought)[at]) return true;
    }
    return false;
}

// An observer may have removed it already, or destroyed the entity.
static bool remove_if_there(ti_request *request, tide_entity entity, tide_type_id type) {
    return !tide_has_id(request->world, entity, type) ||
           ti_check_change(request, tide_remove_id(request->world, entity, type));
}

bool ti_remove_required(ti_request *request, tide_entity entity, const tide_bytes *brought) {
    for (size_t i = 0; i < TI_COUNT(tide_type_id, *brought); i++)
        if (!is_still_required(request->world, entity, brought, i) &&
            !remove_if_there(request, entity, TI_ITEMS(tide_type_id, *brought)[i]))
            return false;
    return true;
}

bool ti_set_exactly(ti_request *request, tide_entity entity, const tide_component *components, size_t count) {
    tide_bytes brought = {0};
    bool done = ti_list_required(request, entity, components, count, &brought) &&
                ti_check_change(request, tide_set_many(request->world, entity, components, count));
    for (size_t i = 0; done && i < TI_COUNT(tide_type_id, brought); i++)
        done = remove_if_there(request, entity, TI_ITEMS(tide_type_id, brought)[i]);
    tide_bytes_free(&brought);
    return done;
}
