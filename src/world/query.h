// A query in its world, and the loops that run it.
#ifndef TIDE_WORLD_QUERY_H
#define TIDE_WORLD_QUERY_H

#include "world/world.h"

struct tide_query {
    td_filter filter;
    tide_world *world;
    tide_query *previous, *next;
    uint64_t key;  // of its td_cursor, if it watches changes and belongs to no system
    size_t cursor; // where that was last found
    unsigned running;
    bool freed; // while it was running
};

// A query for a system, which keeps the cursor itself. NULL with `*status` if it fails.
tide_query *td_query_new(tide_world *world, const tide_query_desc *desc, tide_status *status);

// Makes the query's types packed, as running it does.
tide_status td_query_prepare(tide_query *query);

// After a change of state: keeps only the cursors of the queries that there are, and of those still to be made.
void td_drop_dead_cursors(tide_world *world);

// Marks all changes so far as seen.
static inline void td_consume(tide_world *world, uint64_t *since) { *since = world->state.clock.tick++; }

typedef struct td_loop_desc {
    tide_batch_fn each;
    void *context;
    double dt;
    uint64_t since;
    bool may_split; // among workers
    bool read_only; // even if it is not split
    const void *event;
    uint64_t event_number;
    tide_entity target; // if given, the only entity that the loop considers
} td_loop_desc;

// One thread's part in a loop.
typedef struct td_loop {
    tide_batch batch; // first, so that a batch leads to its loop
    const td_filter *filter;
    struct td_loop *outer;
    td_chunk *chunk; // of the batch, or NULL if that is `single`
    uint32_t offset, pools;
    tide_entity single;
    tide_commands *commands;
    size_t visited;
    tide_status status;
} td_loop;

// Adds how many entities it visited to `*visited`. It consumes no changes.
tide_status td_loop_run(tide_query *query, const td_loop_desc *desc, size_t *visited);

// Tells the open loops that a place has turned stale.
static inline void td_loops_interrupt(tide_world *world) {
    for (td_loop *loop = world->loop; loop; loop = loop->outer) loop->batch.limit = 0;
}

// A loop's buffer, which the world does not list, so a worker may make one. The user cannot apply or free it.
tide_commands *td_commands_new(tide_world *world);
tide_status td_commands_apply(tide_commands *commands);
void td_commands_free(tide_commands *commands);

#endif
