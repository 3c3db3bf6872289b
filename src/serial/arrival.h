// A state on its way into a world, from a snapshot or a save. It is built beside the world's own and swapped in when
// it is whole, so a failure at any point leaves the world, and its types, as they were.
#ifndef TIDE_SERIAL_ARRIVAL_H
#define TIDE_SERIAL_ARRIVAL_H

#include "world/world.h"

typedef struct td_arrival {
    tide_world *world;
    td_state state; // the new one, and once that is adopted the old one
    size_t mark;    // in the registry's journal
    bool adopted;
} td_arrival;

// TIDE_BUSY while a parallel system runs, when the state cannot even be read as a whole.
static inline tide_status td_require_still(tide_world *world, const char *call) {
    return world->read_only ? td_fail(&world->heap, TIDE_BUSY, "%s is not allowed during a parallel system", call)
                            : TIDE_OK;
}

// `call` is the name for messages. If it fails there is nothing to end.
tide_status td_arrival_begin(td_arrival *arrival, tide_world *world, const char *call);
tide_status td_arrival_adopt(td_arrival *arrival);
void td_arrival_end(td_arrival *arrival);

// Gives the new state the default of each declared resource whose type it never knew, under its name or its former one.
// `added` may be NULL, or takes their names, each followed by a newline.
typedef bool (*td_knows_fn)(const void *context, const char *name);
tide_status td_arrival_add_resources(td_arrival *arrival, td_knows_fn knows, const void *context, tide_bytes *added);

// The type of `registry` that goes by this name, or did once, while `source` does not know its present name.
// NULL if there is none. `source` may be NULL.
const tide_type *td_counterpart(const td_registry *registry, const td_registry *source, const char *name);

// The counterpart of a struct of another registry, declared if there is none. `foreign` may be a stand-in for `name`.
tide_status td_counterpart_struct(td_registry *registry, const tide_type *foreign, const char *name,
                                  const tide_type **out);

// Adds `id` to `count` ids in ascending order, as archetypes want them.
static inline void td_insert_type_id(tide_type_id *ids, size_t count, tide_type_id id) {
    for (; count && ids[count - 1] > id; count--) ids[count] = ids[count - 1];
    ids[count] = id;
}

#endif
