// The work that is done around a pack: following changes to which types are packed, freeing clusters and archetypes
// that are no longer used, and checking the storage's invariants. No loop is open during any of it.
#ifndef TIDE_STORAGE_UPKEEP_H
#define TIDE_STORAGE_UPKEEP_H

#include "storage/state.h"

// Updates each pool's `packed` to what td_clusters_take says, and makes dirty the entities that must change cluster as
// a result. If it fails, nothing has changed.
tide_status td_state_regroup(td_state *state);

// Frees the empty clusters, and the archetypes that nothing uses. No entity is dirty. It allocates nothing.
void td_state_sweep(td_state *state);

// With assertions on, aborts unless all the invariants of state.h hold. It takes time in proportion to the world.
void td_state_validate(const td_state *state);

#endif
