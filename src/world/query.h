// A query in its world, and the loops that run it.
#ifndef TIDE_WORLD_QUERY_H
#define TIDE_WORLD_QUERY_H

#include "world/lineup.h"
#include "world/world.h"

struct tide_query {
    td_filter filter;
    tide_world *world;
    tide_query *previous, *next;
    uint64_t key;             // of its td_cursor, if it watches changes and belongs to no system
    uint64_t old_key;         // what saves of version 1 call it
    uint64_t made;            // the frame in which it was made, or UINT64_MAX if the game was still being set up
    struct td_places *places; // NULL unless it has `at`
    td_lineup lineup;
    unsigned running;
    struct {
        uint64_t frame, read, unnoted; // the last two are the moves, and the other structural changes, that it has seen
        unsigned asked;                // in that frame
        bool follows;
    } leaders;  // see leaders.h
    bool freed; // while it was running
};

// A query for a system, which keeps the cursor itself. NULL with `*status` if it fails.
tide_query *td_query_new(tide_world *world, const tide_query_desc *desc, tide_status *status);

tide_status td_query_prepare_slowly(tide_query *query);

// Makes the query ready to list its entities.
static inline tide_status td_query_prepare(tide_query *query) {
    bool ready =
        !query->world->read_only && !query->filter.order && td_filter_is_ready(&query->filter, &query->world->state);
    return ready ? TIDE_OK : td_query_prepare_slowly(query);
}

// Searches for the query's first `capacity` entities. It only counts them if `out` is NULL.
tide_status td_query_list(tide_query *query, tide_entity *out, size_t capacity, size_t *count);

// Drops what all queries remember of the state.
void td_queries_reset(tide_world *world);

// Call this for a prepared query of a non-render system. The hash then covers the marks of the types that it watches.
void td_query_watch(const tide_query *query);

// cursors.c: how far a query that belongs to no system has come in the changes.

// Gives a new query that watches changes its key. `name` may be NULL.
tide_status td_cursor_name(tide_query *query, const char *name);

// NULL if the query has consumed nothing. The second adds one if there is none.
td_cursor *td_cursor_find(tide_query *query);
tide_status td_cursor_ensure(tide_query *query);

// Drops the cursor of a query that is being freed, unless another will go on from it.
void td_cursor_drop(tide_query *query);

// After the state is replaced, this keeps only the cursors of existing queries and of queries that may still be made.
void td_drop_dead_cursors(tide_world *world);

// The entities whose changes a run did not finish with.
typedef struct td_remainder {
    TD_ARRAY(tide_entity) entities;
    bool everything; // its loop never began, or there was no memory for the list
} td_remainder;

void td_remainder_add(tide_world *world, td_remainder *remainder, const tide_entity *entities, size_t count);

// Adds the entities of a listing from `from` on, which points into one of its chunks or into its roster.
void td_remainder_add_rest(tide_world *world, td_remainder *remainder, const td_listing *listing,
                           const tide_entity *from);

// Marks all changes so far as seen, but for the remainder.
void td_consume(tide_world *world, uint64_t *since, const td_remainder *remainder);

// Forgets the unfinished changes of systems and queries that are gone.
void td_drop_unclaimed_changes(td_state *state);

typedef struct td_loop_desc {
    tide_batch_fn each;
    void *context;
    double dt;
    uint64_t since;
    bool may_split; // among workers
    bool read_only; // even if it is not split. Such a loop goes on after an error.
    const void *event;
    uint64_t event_number;
    tide_entity target;      // if given, the only entity that the loop considers
    td_remainder *remainder; // if given, takes the entities that an error leaves unfinished
} td_loop_desc;

// The first error of a loop that goes on after one.
typedef struct td_first_error {
    bool happened;
    unsigned share;
    char message[TD_MESSAGE_SIZE];
} td_first_error;

// One thread's part in a loop.
typedef struct td_loop {
    tide_batch batch; // first, so that a batch leads to its loop
    td_filter *filter;
    struct td_loop *outer;
    tide_batch_fn each;
    const td_roster *roster;
    tide_commands *commands;
    td_first_error *error;      // if the loop goes on after an error
    struct td_journal *journal; // if what this share does may have to be undone
    uint64_t marks;             // a bit for each column to mark after a batch
    td_remainder *remainder;
    const tide_entity *stopped; // in the listing, the first that is not finished; NULL unless the loop has stopped
    size_t visited;
    tide_status status;
    bool disturbed; // an entity may have lost or gained a type, or died, since the loop began
    bool pinned;    // the batch has pinned its columns' loose rows
    bool halted;    // by td_loop_halt

    // The current batch is one of three things. With `chunk` set, it is that chunk's places from `offset` on. Otherwise
    // it is the roster's entries from `entry` on, of which `reach` may be gathered; or, if `reach` is zero, the entity
    // `single`.
    td_chunk *chunk;
    uint32_t offset, sources;
    size_t entry, reach;
    size_t window, resumed; // how many entries to check at once, and the row at which that was last done
    tide_entity single;
    tide_entity owners[TIDE_MAX_TERMS]; // of the values of `single`
    void *const *rows[TIDE_MAX_TERMS];
} td_loop;

// Adds how many entities it visited to `*visited`. It consumes no changes. The query is prepared.
tide_status td_loop_run(tide_query *query, const td_loop_desc *desc, size_t *visited);

// Tells the open loops that an entity has changed its types or died. `stale` says that its place has just turned stale.
// If not, a batch over a chunk is unaffected.
static inline void td_loops_interrupt(tide_world *world, bool stale) {
    world->counters.structure++;
    world->counters.changes++;
    for (td_loop *loop = world->loop; TD_UNLIKELY(loop); loop = loop->outer) {
        loop->disturbed = true;
        if (stale || !loop->chunk) loop->batch.limit = 0;
    }
}

// The parts of a loop, for split.c. td_loop_finish applies its commands, and gives the first of `status` and its own.
void td_loop_start(td_loop *loop, tide_query *query, const td_loop_desc *desc, const td_roster *roster);
void td_loop_visit_spans(td_loop *loop, size_t first, size_t end);
void td_loop_visit_roster(td_loop *loop, size_t first, size_t end);
tide_status td_loop_finish(td_loop *loop, tide_status status, size_t *visited);
tide_status td_apply_commands(tide_world *world, tide_commands *commands, tide_status status);

// split.c: runs a loop on `count` threads.
tide_status td_loop_split(tide_query *query, const td_loop_desc *desc, const td_listing *listing, size_t count,
                          size_t *visited);

// A split loop can stop at one row, as a loop on one thread does, although later rows may already have run. The
// callback journals memory with td_loop_keep before it writes there, and calls td_loop_halt at the row. The writes of
// later shares are then undone. If td_loop_keep returns false, the loop has run out of memory and failed.
bool td_loop_keep(tide_batch *batch, void *address, const void *old, size_t size);
void td_loop_halt(tide_batch *batch, size_t row);

// Whether td_loop_keep does anything for this batch.
static inline bool td_loop_keeps(const tide_batch *batch) { return ((const td_loop *)batch)->journal; }

// Frees the memory that td_loop_keep holds on to between loops.
void td_journals_free(tide_world *world);

// A loop's buffer, which the world does not list, so a worker may make one. The user cannot apply or free it.
tide_commands *td_commands_new(tide_world *world);
tide_status td_commands_apply(tide_commands *commands);
void td_commands_free(tide_commands *commands);

#endif
