// Brings a world's live values up to their types' new declarations, all or none.
//
// The values are converted into new memory beside the old, row for row, and the two are then exchanged. As long as no
// row has changed since, exchanging them again undoes a migration exactly.
#ifndef TIDE_WORLD_MIGRATE_H
#define TIDE_WORLD_MIGRATE_H

#include "world/dormant.h"
#include "world/world.h"

// An *alternate* holds the values of one pool, resource or queue in a version of its type that is not in use.
typedef struct td_alternate {
    td_holder holder;
    const tide_type *type;
    char **pages; // of a pool: the values, for each of its pages
    size_t page_count;
    bool borrowed; // the pool's values own the memory that these point to
    td_resource *resource;
    td_queue *queue;
    td_parcels *parcels;
} td_alternate;

typedef TD_ARRAY(td_alternate) td_alternates;

// Migrates the values of the types that were replaced since the registry's journal had `mark` changes.
tide_status td_migrate(tide_world *world, size_t mark);

// Swaps each alternate with the values in use. `back` undoes the migrations, newest first; otherwise it redoes them.
void td_alternates_exchange(tide_world *world, td_alternates *alternates, bool back);

// Destroys their values, and leaves the array empty.
void td_alternates_free(tide_world *world, td_alternates *alternates);

// Undoes the registry's changes since `mark`. The values must already have been migrated back.
void td_undo_types(tide_world *world, size_t mark);

#endif
