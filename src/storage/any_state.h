// The plain data in all the `any` values of a state.
#ifndef TIDE_STORAGE_ANY_STATE_H
#define TIDE_STORAGE_ANY_STATE_H

#include "reflect/any.h"
#include "storage/state.h"

// Makes a copy of a state share no plain data with the original. `*bytes` is the memory that this takes.
tide_status td_state_separate(td_state *state, size_t *bytes);

// What a transaction needs to undo changes to plain data. A script changes a table without telling the world, so the
// data is recorded as the transaction begins. A rollback refills a table that a script may hold, so that the script's
// reference stays good. It replaces a value that no script has read yet with a copy.
typedef struct td_any_undo {
    tide_graph *tables;
    td_separator unread;
    TD_ARRAY(struct td_stand_in) stand_ins;
    td_lookup by_box; // indices of `stand_ins`, plus one
} td_any_undo;

// `undo` starts zeroed, and must be finished whatever this returns.
tide_status td_any_undo_record(td_any_undo *undo, td_state *state);

// Call this after the state has been rolled back, so that it holds its original boxes.
void td_any_undo_apply(td_any_undo *undo, td_state *state);

void td_any_undo_finish(td_any_undo *undo, td_heap *heap);

#endif
