// Brings a world's live values up to their types' new declarations, all or none.
//
// The values are converted into new memory beside the old, row for row, and the two are then exchanged. As long as no
// row has changed since, exchanging them again undoes a migration exactly.
#ifndef TIDE_WORLD_MIGRATE_H
#define TIDE_WORLD_MIGRATE_H

#include "world/dormant.h"
#include "world/world.h"

// The values of one pool, resource or queue, in another version of its type than the world has in use.
typedef struct td_alternate {
    td_holder holder;
    const tide_type *type;
    char **pages; // of a pool: the values, for each of its pages
    size_t page_count;
    bool borrowed; // what those values own is the pool's
    td_resource *resource;
    td_queue *queue;
} td_alternate;

typedef TD_ARRAY(td_alternate) td_alternates;

// Migrates the values of the types that were replaced since the registry's journal had `mark` changes.
tide_status td_migrate(tide_world *world, size_t mark);

// Exchange each with what the world has in use: the last first to go back, and the first first to go forward.
void td_alternates_exchange(tide_world *world, td_alternates *alternates, bool back);

// Destroys their values, and leaves the array empty.
void td_alternates_free(tide_world *world, td_alternates *alternates);

// Undoes the registry's changes since `mark`. All values have the shapes of that time again.
void td_undo_types(tide_world *world, size_t mark);

#endif
