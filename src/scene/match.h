// Telling which items of a scene's text are which after someone has edited it, and which entities are their members.
#ifndef TIDE_SCENE_MATCH_H
#define TIDE_SCENE_MATCH_H

#include "scene/library.h"

// Sets `heirs[node]`, for each node of `old`, to its node in `now` plus one, or to zero if it is gone. Both scenes have
// their marks. Only items that are both plain, or both instances of one file, are the same. The first items of a prefab
// always are if they can be, since that is the entity that the game holds.
tide_status td_match_nodes(td_heap *heap, const td_scene *old, const td_scene *now, bool as_prefab, uint32_t *heirs);

// The room for an instance's entities, by member. The table of them goes by the slot of the instance's first entity.
typedef struct td_roll {
    tide_entity *members; // NULL if they are not wanted
    uint32_t size;
} td_roll;

// Fills in the members that are alive.
void td_rolls_fill(const tide_world *world, const td_roll *rolls);

#endif
