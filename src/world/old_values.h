// The values that components and links had before they were replaced, kept while their replace observers run.
#ifndef TIDE_WORLD_OLD_VALUES_H
#define TIDE_WORLD_OLD_VALUES_H

#include "reflect/value.h"
#include "world/world.h"

// The world links them from the innermost out.
typedef struct td_old_value {
    struct td_old_value *outer;
    tide_entity entity;
    tide_type_id type;
    tide_entity target; // of a link, or zero
    const void *value;
} td_old_value;

typedef tide_status (*td_set_fn)(tide_world *world, tide_entity entity, const tide_component *components, size_t count);

// Calls `set`, with a copy of each value that it will replace and that has a replace observer.
tide_status td_set_keeping_old(tide_world *world, tide_entity entity, const tide_component *components, size_t count,
                               td_set_fn set);

// Tells the replace observers of one component or link, whose old value is given. `target` is zero for a component.
void td_notify_replace(tide_world *world, tide_entity entity, tide_type_id type, tide_entity target, const void *old);

#endif
