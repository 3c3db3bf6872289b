// Updates live entities when their scene or prefab has been edited. Whatever still has its value from the old text
// takes the new one, and whatever the game has changed stays.
#ifndef TIDE_SCENE_UPDATE_H
#define TIDE_SCENE_UPDATE_H

#include "scene/cache.h"

// How the members of two texts correspond. Its arrays are in the library's arena.
typedef struct td_revision {
    td_library *library; // has both scenes, and keeps positions
    const td_scene *old, *now;
    uint32_t *old_to_new; // by old member, the new one plus one, or zero
    uint32_t *new_to_old; // the reverse
    bool *had, *has;      // by member, whether a load spawns it
    uint32_t *order;      // the new members, with siblings in order
    uint32_t *turns;      // by old member, its index in the old scene's sibling order
    bool as_prefab;
} td_revision;

// Start with `library`, `old`, `now` and `as_prefab` set.
tide_status td_revision_match(td_revision *revision);

// `before` has the entity of each old member, or zero, and `after` gets those of the new ones. An observer's error does
// not stop it, and is TIDE_FAILED at the end.
tide_status td_revision_apply(const td_revision *revision, const tide_entity *before, tide_entity *after);

tide_status td_origin_give(tide_world *world, tide_entity entity, td_origin origin);

#endif
