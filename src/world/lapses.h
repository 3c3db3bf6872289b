// A *lapse* is the removal of a component or a link while observers are still to hear that it was added. If it is then
// added again, they hear of that at once. The first addition is no longer news, and would be a second `add` in a row.
#ifndef TIDE_WORLD_LAPSES_H
#define TIDE_WORLD_LAPSES_H

#include "base/lookup.h"

// `target` is zero for a component.
typedef struct td_lapse {
    tide_entity entity, target;
    tide_type_id type;
} td_lapse;

// The removals that observers have made, until none is running and no spawn has more to tell.
typedef struct td_lapses {
    TD_ARRAY(td_lapse) all;
    td_lookup latest; // an index plus one
    unsigned spawns;  // that are telling of their entities one at a time
} td_lapses;

tide_status td_lapses_add(td_heap *heap, td_lapses *lapses, td_lapse lapse);

// Whether it is listed after the first `known`.
bool td_lapses_have(const td_lapses *lapses, td_lapse lapse, size_t known);

void td_lapses_free(td_heap *heap, td_lapses *lapses);

#endif
