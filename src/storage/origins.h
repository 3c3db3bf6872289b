// An entity's *origin* says which prefab it came from, so that a scene can save only how an instance differs.
#ifndef TIDE_STORAGE_ORIGINS_H
#define TIDE_STORAGE_ORIGINS_H

#include "base/lookup.h"
#include "storage/sparse.h"

typedef struct td_origin {
    const char *path; // of the prefab
    tide_entity root; // the instance's first entity, which may be dead by now
    uint32_t index;   // of this entity within the prefab
    uint32_t version; // a digest of the prefab's text; zero after a binary load
} td_origin;

// The last edit of one scene file that the entities took in. scene/cache.h makes both numbers.
typedef struct td_edit_mark {
    uint64_t file, edit;
} td_edit_mark;

typedef struct td_origins {
    td_sparse by_slot;
    TD_ARRAY(char *) paths; // each once
    td_lookup by_path;
    uint64_t last_scene;          // marks the last scene file that entities were bound to; copied, but not saved
    TD_ARRAY(td_edit_mark) marks; // in order of file
} td_origins;

// NULL if the slot has none. Equal paths have the same address.
static inline const td_origin *td_origin_of(const td_origins *origins, uint32_t slot) {
    const td_origin *origin = td_sparse_find(&origins->by_slot, slot, sizeof *origin);
    return origin && origin->path ? origin : NULL;
}

// Copies the path. The slot's record needs TD_EXTRA.
tide_status td_origin_set(td_heap *heap, td_origins *origins, uint32_t slot, td_origin origin);
void td_origin_clear(td_origins *origins, uint32_t slot);
void td_origins_free(td_heap *heap, td_origins *origins);

// A file without a mark has the edit zero, and setting zero removes its mark. Only a new mark needs memory.
uint64_t td_edit_mark_get(const td_origins *origins, uint64_t file);
tide_status td_edit_mark_set(td_heap *heap, td_origins *origins, td_edit_mark mark);

#endif
