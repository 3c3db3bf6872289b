// Queries, and loops over their entities in batches of plain arrays.
//
// A loop visits each entity that matched when it began, at most once, and skips those that no longer match when their
// turn comes. Loops may nest. The order follows from the changes made to entities, so the same changes always give the
// same order. Making or running a query never affects it.
#ifndef TIDE_QUERY_H
#define TIDE_QUERY_H

#include <tide/base.h>

TIDE_BEGIN_DECLS

typedef struct tide_query tide_query;
typedef struct tide_commands tide_commands;

// The first four give a column of each batch, in the order they are listed. The others only filter. The type of
// TIDE_WITH, TIDE_WITHOUT or TIDE_ANY_OF may be a relation, which an entity has if it is the source of such a link.
typedef enum tide_access {
    TIDE_READ,
    TIDE_WRITE,
    TIDE_OPTIONAL_READ,
    TIDE_OPTIONAL_WRITE,
    TIDE_WITH,
    TIDE_WITHOUT,
    TIDE_ANY_OF,  // at least one of all the terms so marked
    TIDE_CHANGED, // has it, and it was added or stored to since this query last ran
    TIDE_ADDED,
    TIDE_CHANGED_ANY, // at least one of all the terms so marked, which may be relations, has changed or gone
} tide_access;

typedef struct tide_term {
    tide_type_id type;
    tide_access access;
    const char *name; // of the type, when `type` is zero
    tide_type_id via; // for a column, a relation: the value is then that of the entity's first target
} tide_term;

// A field of a component.
typedef struct tide_field_path {
    tide_type_id type;
    const char *path; // through structs, such as "body.pos"; NULL for the component itself
    const char *name; // of the type, when `type` is zero
} tide_field_path;

// A key to sort by: a field that is a number, a bool, an enum or a string. The query also requires its type.
typedef struct tide_order {
    tide_field_path field;
    bool descending;
} tide_order;

typedef struct tide_query_desc {
    const tide_term *terms;
    size_t term_count;
    bool parents_first;
    bool manual_marks; // a write term does not mark all it visits as changed; the callback calls tide_batch_mark
    bool peek;         // it consumes no changes, so its change filters pass every entity
    // Queries with the same name and terms share a record of which changes they have seen, and saves keep it. An
    // unnamed query is identified by its terms, the system that made it, and how many like it were made before.
    const char *name;
    // For tide/search.h: where an entity is, as a struct with numbers x, y and perhaps z. The query then also requires
    // that component, and cannot have a change filter.
    tide_field_path at;
    // Ties go by rising id, and NaN comes last. A sorted loop runs on one thread, and its batches are `scattered`.
    const tide_order *order;
    size_t order_count;
    bool disabled; // it matches disabled entities too
} tide_query_desc;

// Entities whose components lie side by side. A raw callback works through all `count` rows, as they were when the
// batch began. One that destroys entities or changes their types, and must then skip them, goes row by row:
//
//     size_t row = 0;
//     do { ... } while (++row < batch->limit);
//     batch->done = row;
typedef struct tide_batch {
    tide_world *world;
    void *context;
    size_t count;
    size_t limit; // starts as `count`, and drops to zero once a row may be out of date
    size_t done;  // starts as `count`, and is at least 1; later rows are offered again if they still match
    const tide_entity *entities;
    void *columns[TIDE_MAX_TERMS]; // NULL for an optional type that these entities lack
    double dt;                     // zero outside a system
    const void *event;             // in a system with `on`, where a batch is the event's target
    uint64_t event_number;         // for tide_event_get
    unsigned worker;               // below the world's `threads`; no two running batches share one
    unsigned share;                // of a split loop; a lower one comes earlier in iteration order
    bool parallel;                 // other threads are running batches too
    bool scattered;                // the batch is short, and tide_batch_gather may lengthen it
    void *const *const *rows;      // NULL until it has: then `rows[column][row]` is the address of a value
} tide_batch;

typedef void (*tide_batch_fn)(tide_batch *batch);

// Lengthens the batch with the entities that follow, wherever their values lie. A callback that can use `rows` calls it
// first, if `scattered` is set. If it returns true, `count`, `limit` and `done` have grown, and `columns` point at the
// first row alone. Nothing is copied, so a value is the one that tide_get gives.
TIDE_API bool tide_batch_gather(tide_batch *batch);

// The address of a value in a column that the batch has, gathered or not. `size` is that of the column's type.
static inline void *tide_batch_value(const tide_batch *batch, size_t column, size_t row, size_t size) {
    return batch->rows ? batch->rows[column][row] : (char *)batch->columns[column] + row * size;
}

// Ends the loop with an error, once the callback returns. A parallel system still visits the rows from `done` on and
// its other batches, so that the outcome is the same on any number of threads, and reports its first error.
// A change filter keeps the rows that were not finished for its next run. The last of the `done` rows counts as the one
// that failed, so set `done` after this call; if it is not set, no row of the batch counts as finished.
TIDE_API void tide_batch_fail(tide_batch *batch, const char *format, ...) TIDE_PRINTF(2);

// Raises `limit` over rows from `row` on that are still up to date, and returns it. The result is `row` only if that
// row is out of date, or is `count`.
TIDE_API size_t tide_batch_resume(tide_batch *batch, size_t row);

// The entity that a value of the batch belongs to. It is the row's own, unless the column has `via`.
TIDE_API tide_entity tide_batch_owner(const tide_batch *batch, size_t column, size_t row);

// Whether an entity is alive and matches the loop's query now, apart from its change filters.
TIDE_API bool tide_batch_matches(const tide_batch *batch, tide_entity entity);

// Marks `count` rows of a column as changed. Returns false, and does nothing, while no query watches the type.
TIDE_API bool tide_batch_mark(tide_batch *batch, size_t column, size_t row, size_t count);

// Commands that are applied when the loop ends, in iteration order whatever the number of threads.
// The loop owns the buffer. In a parallel system, it and its stand-ins are good for this batch only.
// When out of memory it is NULL, which the recording calls accept, and the loop fails.
TIDE_API tide_commands *tide_batch_commands(tide_batch *batch);

// NULL if it fails, for which the calls below return TIDE_INVALID and keep the message. The world frees the queries
// that are left. A query may be freed while it runs.
TIDE_API tide_query *tide_query_new(tide_world *world, const tide_query_desc *desc);
TIDE_API void tide_query_free(tide_query *query);

// Runs a loop, and consumes the changes that the query filters by.
TIDE_API tide_status tide_query_each(tide_query *query, tide_batch_fn each, void *context);

// These two consume no changes. The second writes the first `capacity` entities in iteration order, and to `count`
// how many it wrote.
TIDE_API tide_status tide_query_count(tide_query *query, size_t *count);
TIDE_API tide_status tide_query_entities(tide_query *query, tide_entity *out, size_t capacity, size_t *count);

// For a loop that spans frames: take the entities, consume the changes, and test each entity in its turn. The test
// leaves out the change filters.
TIDE_API tide_status tide_query_consume(tide_query *query);
TIDE_API bool tide_query_matches(const tide_query *query, tide_entity entity);

// For such a loop that fails: the entities that it did not finish pass the change filters until the next consumption.
TIDE_API tide_status tide_query_keep(tide_query *query, const tide_entity *entities, size_t count);

TIDE_END_DECLS

#endif
