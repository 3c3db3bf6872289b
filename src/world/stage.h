// A *stage* spawns a group of entities, all or none. Scenes, prefabs, clones and command buffers all spawn through one.
//
// Between td_stage_begin and the commit or abort, only the group's entities may be changed, and only with td_stage_put,
// td_stage_require, td_stage_origin, td_stage_link, tide_disable and tide_set_name. No observer runs until the commit.
#ifndef TIDE_WORLD_STAGE_H
#define TIDE_WORLD_STAGE_H

#include "world/world.h"

typedef struct td_staged_link {
    tide_entity source, target;
    tide_type_id relation;
} td_staged_link;

typedef struct td_stage {
    tide_world *world;
    tide_entity *entities; // alive, and without components at first
    size_t count;
    TD_ARRAY(td_staged_link) links; // for the observers, if there are any
    tide_entity room[1];            // a group of one needs no allocation, but the stage must not be moved
} td_stage;

// If it fails there is nothing to abort.
tide_status td_stage_begin(tide_world *world, size_t count, td_stage *stage);

// Gives an entity a component it lacks: a copy of `value`, or the default if that is NULL. `*out` is the stored
// value, which the caller may go on to write.
tide_status td_stage_put(td_stage *stage, size_t index, tide_type_id type, const void *value, void **out);
tide_status td_stage_origin(td_stage *stage, size_t index, td_origin origin);

// Makes a link that has an end in the group. It must be new, and must rule out no other link. `out` is as above.
tide_status td_stage_link(td_stage *stage, tide_entity source, tide_type_id relation, tide_entity target,
                          const void *value, void **out);

// Checks the links that a caller wants each of `sources` new entities to start with, before the stage begins.
tide_status td_check_given_links(tide_world *world, const tide_link_desc *given, size_t count, size_t sources);

// Makes all of those links for one entity, or none. A symmetric, exclusive one takes its target from another entity,
// which an abort does not undo, so nothing may fail after that. `data`, unless NULL, separates the values' plain data.
struct td_separator;
tide_status td_stage_give_links(td_stage *stage, size_t index, const tide_link_desc *given, size_t count,
                                struct td_separator *data);

// Gives an entity the components that those it has require.
tide_status td_stage_require(td_stage *stage, size_t index);

// Fires the add observers, and can only fail with their TIDE_FAILED.
tide_status td_stage_commit(td_stage *stage);

// Leaves the state as it was before td_stage_begin, the id allocator included.
void td_stage_abort(td_stage *stage);

#endif
