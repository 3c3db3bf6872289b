// What the functions of a system, an observer or a q:each are given for each row, whichever tier runs them.
#ifndef TL_SIGNATURE_H
#define TL_SIGNATURE_H

#include "state/binding.h"

typedef struct tl_column {
    tide_type_id type;
    bool readonly, optional;
    tide_type_id via;
} tl_column;

// The arguments are, in this order, those that it has of: the entity, the columns, `dt`, the event and its target.
// An observer of links has the source, the target and the value.
typedef struct tl_signature {
    tl_world *world;
    bool entity, dt, target;
    tide_type_id event;
    tide_type_id link; // for an observer of this relation, whose batch has the link's target as its `event_number`
    int column_count, term_count;
    tl_column columns[TIDE_MAX_TERMS];
    tide_term terms[TIDE_MAX_TERMS];
} tl_signature;

// Starts a batch of one row, with no columns yet.
static inline void tl_batch_of_one(tide_batch *batch, tide_world *world, const tide_entity *entity,
                                   const void *context) {
    batch->world = world;
    batch->context = (void *)context;
    batch->count = batch->limit = 1;
    batch->entities = entity;
    batch->dt = 0;
    batch->event_number = 0;
    batch->rows = NULL;
}

// Whether the batch's `row` may still be used, after code that may have changed the world.
static inline bool tl_row_is_current(tide_batch *batch, size_t row) {
    return row < batch->limit || tide_batch_resume(batch, row) > row;
}

// Whether an entity that one function of a list has had is still there for the next.
static inline bool tl_still_matches(const tide_batch *batch, tide_entity entity) {
    return batch->limit || tide_batch_matches(batch, entity);
}

#endif
