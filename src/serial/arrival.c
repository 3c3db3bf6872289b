// What restoring and loading share: finding the world's types for foreign ones, and the swap.
#include "serial/arrival.h"

#include "schedule/schedule.h"
#include "storage/upkeep.h"
#include "world/dormant.h"

tide_status td_arrival_begin(td_arrival *arrival, tide_world *world, const char *call) {
    TD_TRY(td_require_idle(world, call));
    TD_TRY(td_before_change(world));
    *arrival = (td_arrival){.world = world, .mark = world->registry.journal.count};
    tide_status status = td_state_init(&arrival->state, &world->heap);
    if (status != TIDE_OK) td_state_finish(&arrival->state);
    return status;
}

// Events are numbered on from those of the old state, so that a number which a script has kept means none of them.
static tide_status renumber_events(td_state *fresh, const td_state *old) {
    for (size_t id = 0; id < old->stores.count; id++) {
        const td_queue *before = old->stores.items[id].queue;
        if (!before) continue;
        td_queue *queue = td_state_queue(fresh, before->type);
        if (!queue) return TIDE_NO_MEMORY;
        uint64_t shift = before->next - queue->first;
        queue->first += shift;
        queue->next += shift;
        queue->base += shift;
        for (size_t i = 0; i < fresh->progress.count; i++)
            if (fresh->progress.items[i]->on == id) fresh->progress.items[i]->event += shift;
    }
    return TIDE_OK;
}

tide_status td_arrival_add_resources(td_arrival *arrival, td_knows_fn knows, const void *context, tide_bytes *added) {
    const td_registry *registry = &arrival->world->registry;
    for (tide_type_id id = TIDE_FIRST_TYPE; id < registry->slots.count; id++) {
        const tide_type *type = td_registry_get(registry, id);
        if (!type || !registry->slots.items[id].resource || type->kind != TIDE_KIND_STRUCT) continue;
        const char *was = type->attributes.was;
        td_resource *resource = td_store_of(&arrival->state, id).resource;
        if ((resource && resource->present) || knows(context, type->name)) continue;
        if (was && !td_registry_find(registry, was) && knows(context, was)) continue;
        if (!(resource = td_state_resource(&arrival->state, type))) return TIDE_NO_MEMORY;
        TD_TRY(td_value_init(type, resource->value, NULL));
        resource->present = true;
        if (!added) continue;
        TD_TRY(td_bytes_append(registry->heap, added, type->name, strlen(type->name)));
        TD_TRY(td_bytes_append(registry->heap, added, "\n", 1));
    }
    return TIDE_OK;
}

tide_status td_arrival_adopt(td_arrival *arrival) {
    TD_TRY(renumber_events(&arrival->state, &arrival->world->state));
    TD_TRY(td_world_adopt(arrival->world, &arrival->state));
    td_dormant_clear(arrival->world);
    arrival->adopted = true;
    return TIDE_OK;
}

void td_arrival_end(td_arrival *arrival) {
    tide_world *world = arrival->world;
    td_state_finish(&arrival->state);
    if (!arrival->adopted) td_registry_undo(&world->registry, arrival->mark, false);
    if (arrival->adopted) td_state_validate(&world->state);
}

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
    if ((*out)->kind == TIDE_KIND_STRUCT) return TIDE_OK;
    return td_fail(registry->heap, TIDE_INVALID, "%s was a struct, but its kind is now %s", name,
                   tide_kind_name((*out)->kind));
}
