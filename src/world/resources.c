// The values that belong to the world and no entity: resources and pending events.
#include "world/dormant.h"
#include "world/world.h"

// A resource that is set outside a step is part of the program's set-up, so loading an older state must add it. One
// that is set during a step is only part of the game.
static void note_declared(tide_world *world, tide_type_id type, bool declared) {
    if (!world->stepping) world->registry.slots.items[type].resource = declared;
}

static tide_status set_resource(tide_world *world, tide_type_id type, const void *value) {
    TD_TRY(td_before_change(world));
    const tide_type *found = td_require_struct(world, type, "resource");
    if (!found) return TIDE_INVALID;
    td_resource *resource = td_state_resource(&world->state, found);
    if (!resource) return TIDE_NO_MEMORY;
    if (!resource->present || found->plain) {
        TD_TRY(td_value_init(found, resource->value, value));
        resource->present = true;
        return TIDE_OK;
    }
    void *fresh = td_alloc_aligned(&world->heap, found->size, found->align);
    tide_status status = fresh ? td_value_init(found, fresh, value) : TIDE_NO_MEMORY;
    if (status == TIDE_OK) {
        tide_value_destroy(found, resource->value);
        tide_value_move(found, resource->value, fresh);
    }
    td_free_aligned(&world->heap, fresh, found->size, found->align);
    return status;
}

tide_status tide_set_resource_id(tide_world *world, tide_type_id type, const void *value) {
    TD_TRY(set_resource(world, type, value));
    note_declared(world, type, true);
    return TIDE_OK;
}

tide_status tide_declare_resource_id(tide_world *world, tide_type_id type) {
    if (!tide_get_resource_id(world, type)) return tide_set_resource_id(world, type, NULL);
    note_declared(world, type, true);
    return TIDE_OK;
}

tide_status tide_remove_resource_id(tide_world *world, tide_type_id type) {
    if (!td_require_struct(world, type, "resource")) return TIDE_INVALID;
    if (!tide_get_resource_id(world, type)) return TIDE_ABSENT;
    TD_TRY(td_before_change(world));
    if (world->dormant) td_dormant_forget(world, type, 0);
    td_resource_clear(td_type_data_of(&world->state, type).resource);
    note_declared(world, type, false);
    return TIDE_OK;
}

const void *tide_get_resource_id(const tide_world *world, tide_type_id type) {
    const td_resource *resource = td_type_data_of(&world->state, type).resource;
    return resource && resource->present ? resource->value : NULL;
}

void *tide_edit_resource_id(tide_world *world, tide_type_id type) {
    const void *value = tide_get_resource_id(world, type);
    return value && td_before_change(world) == TIDE_OK ? (void *)value : NULL;
}

// A new system starts with no events, so one that no system reads need not be kept.
tide_status tide_send_id(tide_world *world, tide_entity target, tide_type_id type, const void *value) {
    TD_TRY(td_before_change(world));
    const tide_type *found = td_require_struct(world, type, "event");
    if (!found) return TIDE_INVALID;
    if (type >= world->readers.count || !world->readers.items[type]) return TIDE_OK;
    td_queue *queue = td_state_queue(&world->state, found);
    return queue ? td_queue_push(&world->heap, queue, value, target) : TIDE_NO_MEMORY;
}

const void *tide_event_get(const tide_world *world, tide_type_id type, uint64_t number) {
    const td_queue *queue = td_type_data_of(&world->state, type).queue;
    return queue && number >= queue->first && number < queue->next ? td_queue_value(queue, number) : NULL;
}
