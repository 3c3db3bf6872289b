// What the world records while a transaction is open, so that transaction/ can roll it back.
#ifndef TIDE_WORLD_BACKUP_H
#define TIDE_WORLD_BACKUP_H

#include "storage/any_state.h"
#include "world/migrate.h"

// Until the state first changes, `replaced` is enough to undo the migrations. From then on `saved` is set, `state` is
// a copy of the state as the transaction began, and `replaced` is empty.
typedef struct td_backup {
    struct td_backup *outer; // a startup system's transaction may lie inside the host's, which is `saved` by then
    size_t mark;             // the length of the registry's journal at the start
    size_t heard;            // the length of the observers' log at the start
    td_alternates replaced;  // the values that migrations have replaced
    bool saved;
    td_state state;
    td_dormant *dormant; // the dormant values at the start
    td_any_undo data;    // the plain data in `any` values at the start
} td_backup;

// Frees the innermost backup, and leaves the world as it is.
void td_backup_drop(tide_world *world);

// Swaps `*fresh` with the world's state, and makes queries drop their caches.
void td_world_swap(tide_world *world, td_state *fresh);

#endif
