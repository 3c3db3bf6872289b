// Copies a whole state, with its rows, pages and places numbered as they were, so that plain data is only memcpy.
//
// Page faults on new memory can cost more than the memcpy. So the copy takes blocks from the *donor*, the state that it
// is about to replace. That ruins the donor, so each block is only listed as a *loan* until nothing can fail.
#ifndef TIDE_SERIAL_COPY_H
#define TIDE_SERIAL_COPY_H

#include "storage/state.h"

typedef struct td_copy_side {
    td_state *state;
    td_registry *types;
} td_copy_side;

// The caller fills the first three and leaves the rest zero.
typedef struct td_copy {
    td_copy_side to; // an empty state; the types it lacks are declared, or without `types` shared
    const td_state *from;
    td_copy_side donor; // on the same heap as `to`, or zero

    TD_ARRAY(tide_type_id) type_ids; // in `to`, by the id in `from`
    TD_ARRAY(uint32_t) archetypes;   // likewise
    TD_ARRAY(struct td_loan) loans;
    bool borrows_records, borrows_dirty;
    size_t data_bytes; // of the plain data in `any` values, which is copied only if `to` has `types`
} td_copy;

// Does the part of the copy that can fail. Whatever it returns, `to` can be finished and the donor is unchanged.
tide_status td_copy_prepare(td_copy *copy);

// Takes the donor's blocks and fills them. The donor can then only be finished. Both states may have moved in memory.
void td_copy_complete(const td_copy *copy, td_state *to, td_state *donor);

void td_copy_free(td_heap *heap, td_copy *copy);

// Initialises `to` as a copy on the same heap, which shares the types and keeps the numbers of events. After a failure
// there is nothing to finish.
tide_status td_state_clone(td_state *to, const td_state *from);

// Copies a sparse array, taking pages from `donor` if that is not NULL.
tide_status td_copy_sparse(td_copy *copy, td_sparse *to, const td_sparse *from, td_sparse *donor, size_t item_size);

// Copies a TD_ARRAY of plain items into an empty one, with the block of the array at `donor` if that is not NULL.
#define TD_COPY_ARRAY(copy, to, from, donor) td_copy_array(copy, &(to), &(from), donor, sizeof *(from).items)
tide_status td_copy_array(td_copy *copy, void *to, const void *from, void *donor, size_t item_size);

// Copies the rows and values of a pool into an empty one. `donor` may be NULL.
tide_status td_copy_pool(td_copy *copy, td_pool *to, const td_pool *from, td_pool *donor);

// The type in `to` that stands for a type of `from` which has values.
static inline const tide_type *td_copy_type(const td_copy *copy, const tide_type *type) {
    return copy->to.types ? td_registry_get(copy->to.types, copy->type_ids.items[type->id]) : type;
}

#endif
