// Keeps old values for replace observers. See old_values.h.
#include "world/old_values.h"

#include "world/observers.h"

typedef struct old_copy {
    td_old_value link;
    td_spare spare;
} old_copy;

// NULL unless a replace observer would hear of a set.
static const void *observed_value(const tide_world *world, tide_entity entity, tide_type_id type) {
    return td_observed(world, type, TIDE_ON_REPLACE) ? tide_get_id(world, entity, type) : NULL;
}

static TD_NOINLINE tide_status set_with_copies(tide_world *world, tide_entity entity, const tide_component *components,
                                               size_t count, td_set_fn set, size_t needed) {
    TD_TRY(td_require_writable(world));
    td_old_value *outer = world->observers.old;
    old_copy one, *copies = needed == 1 ? &one : td_alloc(&world->heap, needed * sizeof *copies);
    if (!copies) return TIDE_NO_MEMORY;
    size_t made = 0;
    tide_status status = TIDE_OK;
    for (size_t i = 0; i < count; i++) {
        tide_type_id type = components[i].type;
        const void *value = observed_value(world, entity, type);
        if (!value) continue;
        old_copy *copy = &copies[made];
        if ((status = td_spare_make(&copy->spare, td_pool_of(&world->state, type)->type, value)) != TIDE_OK) break;
        copy->link = (td_old_value){world->observers.old, entity, type, 0, copy->spare.value};
        world->observers.old = &copy->link;
        made++;
    }
    tide_deferred_hold(world);
    if (status == TIDE_OK) status = set(world, entity, components, count);
    world->observers.old = outer;
    while (made) td_spare_destroy(&copies[--made].spare);
    if (copies != &one) td_free(&world->heap, copies, needed * sizeof *copies);
    return tide_deferred_release(world, status);
}

tide_status td_set_keeping_old(tide_world *world, tide_entity entity, const tide_component *components, size_t count,
                               td_set_fn set) {
    size_t needed = 0;
    for (size_t i = 0; components && i < count; i++)
        needed += observed_value(world, entity, components[i].type) != NULL;
    return needed ? set_with_copies(world, entity, components, count, set, needed)
                  : set(world, entity, components, count);
}

void td_notify_replace(tide_world *world, tide_entity entity, tide_type_id type, tide_entity target, const void *old) {
    td_old_value link = {world->observers.old, entity, type, target, old};
    world->observers.old = &link;
    td_notify_one(world, entity, type, target, TIDE_ON_REPLACE);
    world->observers.old = link.outer;
}

static const void *innermost_old(const tide_world *world, tide_entity entity, tide_type_id type, tide_entity target) {
    for (const td_old_value *old = world->observers.old; old; old = old->outer)
        if (old->entity == entity && old->type == type && old->target == target) return old->value;
    return NULL;
}

const void *tide_get_old_id(const tide_world *world, tide_entity entity, tide_type_id type) {
    return innermost_old(world, entity, type, 0);
}

const void *tide_get_old_link_id(const tide_world *world, tide_entity source, tide_type_id relation,
                                 tide_entity target) {
    return target ? innermost_old(world, source, relation, target) : NULL;
}
