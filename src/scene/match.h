// Matches the items of a scene's old text with those of its edited text, and finds the entities of instances.
#ifndef TIDE_SCENE_MATCH_H
#define TIDE_SCENE_MATCH_H

#include "scene/library.h"

// Sets `old_to_new[node]`, for each node of `old`, to its node in `now` plus one, or to zero if it is gone. Both scenes
// must have kept positions. Two items can match only if both are plain, or both are instances of one file. A prefab's
// first items match whenever they can, because that is the entity that the game holds.
tide_status td_match_nodes(td_heap *heap, const td_scene *old, const td_scene *now, bool as_prefab,
                           uint32_t *old_to_new);

// An instance's entities, by member. A table of these lists is indexed by the slot of the instance's first entity.
typedef struct td_member_list {
    tide_entity *members; // NULL if they are not wanted
    uint32_t size;
} td_member_list;

// Fills in the members that are alive.
void td_member_lists_fill(const tide_world *world, const td_member_list *lists);

#endif
