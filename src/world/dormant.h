// A world's dormant values (see reflect/dormancy.h). They are not state, so they are neither saved nor hashed.
#ifndef TIDE_WORLD_DORMANT_H
#define TIDE_WORLD_DORMANT_H

#include "reflect/dormancy.h"

// What holds a type's values. Their owners are entities, TD_RESOURCE_OWNER, the numbers of events plus one,
// the `order` of timers, and the rows of links.
typedef enum td_holder {
    TD_HOLDER_POOL,
    TD_HOLDER_RESOURCE,
    TD_HOLDER_QUEUE,
    TD_HOLDER_PARCELS,
    TD_HOLDER_LINKS,
    TD_HOLDERS
} td_holder;
enum { TD_RESOURCE_OWNER = 1 };

typedef struct td_dormant_type {
    tide_type_id id;
    td_dormancy held[TD_HOLDERS];
} td_dormant_type;

// NULL is empty.
typedef struct td_dormant {
    TD_ARRAY(td_dormant_type) types; // few: those that have lost a field while they had values
    uint64_t stamp;                  // that owners are forgotten with; each transaction has its own
} td_dormant;

// A table that shares the values of `original`, and may gain and lose columns by itself. It is never NULL.
tide_status td_dormant_fork(td_heap *heap, const td_dormant *original, td_dormant **out);
void td_dormant_free(td_heap *heap, td_dormant *dormant);

// Adds it if it is missing; NULL when out of memory. It lasts until the next call.
td_dormancy *td_dormant_of(td_heap *heap, td_dormant *dormant, tide_type_id type, td_holder holder);

// Gives the world this table, without what is empty in it, and frees the one it had.
void td_dormant_install(tide_world *world, td_dormant *dormant);
static inline void td_dormant_clear(tide_world *world) { td_dormant_install(world, NULL); }

// Call this when an entity loses a component, or with zero when a resource is removed. `world->dormant` must be set.
void td_dormant_forget(tide_world *world, tide_type_id type, tide_entity entity);
void td_dormant_forget_link(tide_world *world, tide_type_id relation, uint32_t row);
// For when a type is removed.
void td_dormant_forget_type(tide_world *world, tide_type_id type);
// Brings back what was forgotten with the table's stamp.
void td_dormant_recall(td_dormant *dormant);

#endif
