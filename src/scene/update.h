// Bringing live entities from one text of their scene or prefab to another. Whatever still is as the old text had it
// becomes as the new one has it, and whatever the game has changed stays.
#ifndef TIDE_SCENE_UPDATE_H
#define TIDE_SCENE_UPDATE_H

#include "scene/shelf.h"

// How the members of two texts correspond. Its arrays are in the library's arena.
typedef struct td_revision {
    td_library *library; // has both, with their marks
    const td_scene *old, *now;
    uint32_t *heirs;     // by old member, the new one plus one, or zero
    uint32_t *ancestors; // the reverse
    bool *had, *has;     // by member, whether a load spawns it
    uint32_t *order;     // the new members, with siblings in order
    uint32_t *turns;     // by old member, its index in the like list of those
    bool as_prefab;
} td_revision;

// Start with `library`, `old`, `now` and `as_prefab` set.
tide_status td_revision_plan(td_revision *revision);

// `before` has the entity of each old member, or zero, and `after` gets those of the new ones. An observer's error does
// not stop it, and is TIDE_FAILED at the end.
tide_status td_revision_apply(const td_revision *revision, const tide_entity *before, tide_entity *after);

tide_status td_origin_give(tide_world *world, tide_entity entity, td_origin origin);

#endif
