// Disabled entities. An entity that tide_disable was called on has TD_DISABLED in its stamp. It and all below it are
// *hidden*: they have the built-in tag TD_HIDDEN, which queries exclude. The tag is always packed, so hidden entities
// lie in clusters of their own, and a loop over the others tests nothing.
//
// validate.c checks that an entity is hidden exactly if it is disabled or its parent is hidden. So whatever changes
// an entity's parent prepares a hiding first, and applies it once the parent has changed.
#ifndef TIDE_WORLD_HIDING_H
#define TIDE_WORLD_HIDING_H

#include "world/world.h"

tide_status td_hiding_list(tide_world *world, tide_entity entity, tide_entity parent);
void td_hiding_toggle(tide_world *world);

// Lists what giving a live entity this parent, which may be zero, would hide or show, and takes the memory for it.
static inline tide_status td_hiding_prepare(tide_world *world, tide_entity entity, tide_entity parent) {
    world->hiding.count = 0;
    return td_any_hidden(&world->state) ? td_hiding_list(world, entity, parent) : TIDE_OK;
}

// Hides or shows them. No observer has run since the hiding was prepared, and none runs now: monitors hear of it in
// td_monitors_catch_up.
static inline void td_hiding_apply(tide_world *world) {
    if (TD_UNLIKELY(world->hiding.count)) td_hiding_toggle(world);
}

#endif
