// The *state* is all that decides a world's next frame. Nothing points at it, so a restore builds another and swaps it
// in.
//
//     entity id -> record -+-> archetype: which types it has            (entities.h, archetype.h)
//                          +-> place: where it is in its cluster        (cluster.h)
//     type id -> by_type --+-> pool: slot -> row -> value               (pool.h)
//                          +-> resource, and queue of events            (resource.h, queue.h)
//                          +-> links, if it is a relation               (links.h)
//
// A type is *packed* if its values belong in clusters. An entity is *dirty* from when its packed types change until the
// next pack (pack.c), and *clean* otherwise. validate.c checks that a clean entity is in the cluster of its packed
// types, with those values in its place's rows; and that a dirty one is listed once, and has a stale place or none.
//
// These are saved and hashed:
// - each slot's generation and whether it is alive, and the order of the free list;
// - each entity's types and values, and whether it is disabled;
// - the entity or hole at each place of each cluster, the order of the live dirty entities, and whether tags are loose;
// - resources, pending events, timers, names in the order given, origins;
// - links with their values, and the order of each entity's targets and sources;
// - the clock, and each system's progress, unless td_progress_blank says that it has none;
// - which types are tracked, their marks and traces, `cursors`, and the changes that failed runs left unfinished.
// Looking at a game must not change its hash. So the hash leaves out `cursors`, the progress of render systems, the
// events that only they await, and the marks of types that only they watch. It covers only the order of ticks. All else
// is derived: the numbers of rows, pages, chunks, archetypes and events, and the order of clusters.
#ifndef TIDE_STORAGE_STATE_H
#define TIDE_STORAGE_STATE_H

#include "storage/archetype.h"
#include "storage/cluster.h"
#include "storage/entities.h"
#include "storage/names.h"
#include "storage/origins.h"
#include "storage/queue.h"
#include "storage/resource.h"
#include "storage/timers.h"
#include "storage/trace.h"
#include "storage/tree.h"
#include "storage/unfinished.h"

typedef struct td_clock {
    double time, dt;
    double fixed_time; // not yet used up by fixed steps
    uint64_t frame;
    uint64_t tick; // goes into change marks; from 1, and advances as a query consumes changes
    uint64_t random[4];
} td_clock;

// One pause of a system that reads events: `kept` events, at least one, were waiting as it began, and the `dropped`
// events after them were sent during it.
typedef struct td_pause {
    uint64_t kept, dropped;
} td_pause;

// What a system remembers between frames, by name. It may outlive the system, or be loaded before it is declared.
typedef struct td_progress {
    char *name;
    double timer;              // towards its next period
    double elapsed;            // since its last turn, taken or refused
    uint64_t since;            // the last tick it has seen
    tide_type_id on;           // the events it reads, if any
    uint64_t event;            // the number of the next it will read; only td_progress_backlog is state
    TD_ARRAY(td_pause) pauses; // from `event` on; see backlog.h
    bool held;                 // it reads events, and its `when` refused its last turn
    bool disabled;             // its system was disabled; the hash leaves this out
    bool started;
    bool renders; // the system was last declared in a presentation phase, such as render
    bool foreign; // it came from a save and no system has taken it, so the next save passes it on as it is
} td_progress;

// An unordered array with an index by name. A zeroed one is empty.
typedef struct td_progress_table {
    td_progress **items;
    size_t count, capacity;
    td_lookup by_name;
} td_progress_table;

// A *cursor* is the last tick seen by a query that filters by change and belongs to no system.
typedef struct td_cursor {
    uint64_t key, since;
    bool lasting; // see world/cursors.c
} td_cursor;

// What a type has in the world. Each part is NULL until it is needed.
typedef struct td_type_data {
    td_pool *pool;
    td_resource *resource;
    td_queue *queue;
    td_parcels *parcels; // the events that timers will send
    td_links *links;
    td_trace *trace;
} td_type_data;

// An entity that a cascade will destroy, or whose sources it is still searching. See world/destroy.c.
typedef struct td_doomed {
    uint32_t slot;
    union {
        uint32_t generation;
        uint32_t relation; // with `at`, the next of its sources to look at
    };
    uint32_t at;
} td_doomed;

typedef struct td_state {
    td_heap *heap;
    td_entities entities;
    TD_ARRAY(td_type_data) by_type;
    td_archetypes archetypes;
    td_clusters clusters;
    TD_ARRAY(tide_entity) dirty;    // in the order they became so; some may have died since
    TD_ARRAY(td_links *) relations; // the tree, and then the rest in order of name
    td_links *tree;
    // This has room for the source of every cascading link, so that destroying allocates nothing, and for
    // `cascade_room` more such links. It is empty between destructions.
    TD_ARRAY(td_doomed) doomed;
    size_t cascade_room;
    td_names names;
    td_origins origins;
    td_clock clock;
    td_timers timers;
    td_progress_table progress;
    TD_ARRAY(td_cursor) cursors; // add one with td_state_add_cursor
    td_lookup cursors_by_key;
    td_unfinished unfinished;
} td_state;

// td_state_finish is safe after a failed init. It is also safe on a half-built state, provided that every row in a
// pool's index holds a value.
tide_status td_state_init(td_state *state, td_heap *heap);
void td_state_finish(td_state *state);

static inline td_type_data td_type_data_of(const td_state *state, tide_type_id type) {
    return type < state->by_type.count ? state->by_type.items[type] : (td_type_data){0};
}

static inline td_pool *td_pool_of(const td_state *state, tide_type_id type) {
    return td_type_data_of(state, type).pool;
}

static inline td_links *td_links_of(const td_state *state, tide_type_id relation) {
    return td_type_data_of(state, relation).links;
}

static inline td_archetype *td_archetype_of(const td_state *state, const td_record *record) {
    return &state->archetypes.all.items[record->archetype];
}

// These make the part if it is missing. NULL when out of memory.
td_type_data *td_state_type_data(td_state *state, tide_type_id type);
td_links *td_state_links(td_state *state, const tide_type *type);
td_pool *td_state_pool(td_state *state, const tide_type *type);
td_resource *td_state_resource(td_state *state, const tide_type *type);
td_queue *td_state_queue(td_state *state, const tide_type *type);
td_parcels *td_state_parcels(td_state *state, const tide_type *type);
td_trace *td_state_trace(td_state *state, tide_type_id type);
td_progress *td_state_progress(td_state *state, const char *name);

// Gives a relation that has no index this one, which may be NULL for want of memory. A failure frees it.
tide_status td_state_add_relation(td_state *state, td_links *links);
void td_state_remove_relation(td_state *state, tide_type_id relation);
void td_state_sort_relations(td_state *state);

// Makes room in `doomed` for all the cascading links, and for `more`.
tide_status td_state_reserve_doomed(td_state *state, size_t more);

// Call this before making a cascading link. The margin is for a link of each relation that is prepared but not made.
static inline tide_status td_state_reserve_cascade(td_state *state) {
    if (state->cascade_room <= state->relations.count) return td_state_reserve_doomed(state, state->relations.count);
    state->cascade_room--;
    return TIDE_OK;
}

// Gives a relation a trace, if it has none, in which its sources count as changed now.
tide_status td_state_trace_links(td_state *state, const tide_type *relation);

// Removes the links of which the slot is either end.
void td_state_drop_links(td_state *state, uint32_t slot);

// NULL if no cursor has the key. Adding a cursor whose key is taken does nothing.
td_cursor *td_state_cursor(const td_state *state, uint64_t key);
tide_status td_state_add_cursor(td_state *state, td_cursor cursor);

// Frees the pool, resource and queue of a type that no entity has, so that the type can be removed. False if an entity
// that has lost the type is still waiting for a pack.
bool td_state_forget(td_state *state, tide_type_id type);

// Clears each archetype's `home`. Call it when clusters are freed, or when the set of packed types changes.
void td_state_forget_homes(td_state *state);

// Orders the clusters and the relations anew, after a type has been renamed.
void td_state_follow_names(td_state *state);

// The cluster of exactly an archetype's types, made if it is missing. NULL when out of memory.
td_cluster *td_state_cluster(td_state *state, uint32_t key);

td_cluster *td_state_find_home(td_state *state, uint32_t archetype);

// The cluster where an archetype's entities belong, given the types now packed. NULL when out of memory.
static inline td_cluster *td_state_home(td_state *state, uint32_t archetype) {
    td_cluster *home = state->archetypes.all.items[archetype].home;
    return home ? home : td_state_find_home(state, archetype);
}

tide_status td_state_grow_dirty(td_state *state, size_t count);

// Makes room for `count` more calls of td_state_mark_dirty.
static inline tide_status td_state_reserve_dirty(td_state *state, size_t count) {
    return count <= state->dirty.capacity - state->dirty.count ? TIDE_OK : td_state_grow_dirty(state, count);
}

static inline void td_state_mark_dirty(td_state *state, tide_entity entity, td_record *record) {
    if (record->stamp & TD_DIRTY) return;
    record->stamp |= TD_DIRTY;
    state->dirty.items[state->dirty.count++] = entity;
    if (record->place) td_place_stale(&state->clusters, record->place);
}

// Clears the name, the timers and the origin.
void td_state_drop_extras(td_state *state, uint32_t slot);

// Whether the slot has the tag TD_HIDDEN exactly if it is disabled or its parent has it.
bool td_state_hides_rightly(const td_state *state, uint32_t slot);

static inline bool td_any_hidden(const td_state *state) {
    const td_pool *pool = td_pool_of(state, TD_HIDDEN);
    return pool && pool->count;
}

// A sweep visits every cluster and archetype. So it is due only once enough of them have been made or emptied to pay
// for that.
static inline bool td_state_needs_sweep(const td_state *state) {
    enum { KEPT_CLUSTERS = 64, KEPT_ARCHETYPES = 256 };
    return state->archetypes.used.count > KEPT_ARCHETYPES + state->archetypes.swept_count * 2 ||
           state->clusters.emptied > KEPT_CLUSTERS + state->archetypes.used.count / 4;
}

static inline bool td_state_needs_pack(const td_state *state) {
    return state->dirty.count || state->clusters.touched || state->clusters.misgrouped || td_state_needs_sweep(state);
}

// Moves the dirty entities into their clusters and closes the holes, or fails having moved nothing.
tide_status td_state_pack(td_state *state);

// Stops packing tags for good, if they split the world into so many clusters that few entities share one. A cluster
// costs as much as dozens of entities do, and a loose tag costs the same however many combinations there are. The
// outcome depends only on the state, and on the entities that are arriving in a pack. The next pack moves the entities.
void td_state_limit_clusters(td_state *state);

// Makes the next pack take all tags out of the clusters.
void td_state_loosen_tags(td_state *state);

// Frees what is not in use. No entity is dirty.
void td_state_shrink(td_state *state);

// How many pending events the system has yet to read or to skip.
uint64_t td_progress_backlog(const td_state *state, const td_progress *progress);

// Whether the progress is the same as a new system's.
bool td_progress_blank(const td_state *state, const td_progress *progress);

// NULL if the table has none of that name.
td_progress *td_progress_find(const td_progress_table *table, const char *name);

// Adds a copy to a table that lacks its name. NULL when out of memory.
td_progress *td_progress_copy(td_heap *heap, td_progress_table *table, const td_progress *source);
void td_progress_remove(td_heap *heap, td_progress_table *table, td_progress *progress);

// Gives `heir` a blank progress for each name that only `old` has, reusing the memory of `old`, which can then only be
// freed. A failure changes neither table.
tide_status td_progress_inherit(td_heap *heap, td_progress_table *heir, td_progress_table *old);
void td_progress_table_free(td_heap *heap, td_progress_table *table);

void td_clock_seed(td_clock *clock, uint64_t seed);
uint64_t td_clock_random(td_clock *clock);

#endif
