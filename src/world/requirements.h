// The components that adding a type brings with it: its attribute `required`.
#ifndef TIDE_WORLD_REQUIREMENTS_H
#define TIDE_WORLD_REQUIREMENTS_H

#include "world/world.h"

typedef TD_ARRAY(tide_component) td_components;

static inline bool td_has_requirements(const tide_world *world) {
    return TD_UNLIKELY(world->registry.has_requirements);
}

// For an entity of the archetype `had` that is given `components`, which are all structs. If those that it gains
// require others that it lacks, `all` gets the components followed by those, with their defaults. Otherwise it stays
// empty, as it also does after a failure.
tide_status td_add_required(tide_world *world, uint32_t had, const tide_component *components, size_t count,
                            td_components *all);

// Whether a type requires the one with this id.
bool td_is_required(const tide_world *world, tide_type_id type);

#endif
