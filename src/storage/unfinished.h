// The changes that a failed run left for the next.
//
// Such a run still moves its reader's cursor, so that the reader sees neither what it finished nor what it wrote. The
// entities that it did not finish are listed under the cursor's new tick, which no other reader has, and count as
// changed for as long as the cursor stays there.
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
