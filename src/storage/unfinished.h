// The changes that a failed run left for the next run.
//
// A failed run still advances its query's last seen tick, so that the next run sees neither the entities that were
// finished nor the run's own writes. The unfinished entities are listed under that new tick, which no other query has.
// They count as changed until the query advances again.
#ifndef TIDE_STORAGE_UNFINISHED_H
#define TIDE_STORAGE_UNFINISHED_H

#include "base/heap.h"

typedef struct td_unfinished_entry {
    uint64_t since;
    tide_entity entity; // it may have died
} td_unfinished_entry;

// In order of tick and then of entity, with no entry twice.
typedef TD_ARRAY(td_unfinished_entry) td_unfinished;

// How many entries a tick has. `*first` takes the index of the first.
size_t td_unfinished_find(const td_unfinished *all, uint64_t since, size_t *first);

bool td_unfinished_has(const td_unfinished *all, uint64_t since, tide_entity entity);

// It cannot fail if the array has room for `count` more.
tide_status td_unfinished_add(td_heap *heap, td_unfinished *all, uint64_t since, const tide_entity *entities,
                              size_t count);

void td_unfinished_drop(td_unfinished *all, uint64_t since);

#endif
