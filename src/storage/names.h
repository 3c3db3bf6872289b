// Entities' names, remembered in the order they were given.
#ifndef TIDE_STORAGE_NAMES_H
#define TIDE_STORAGE_NAMES_H

#include "base/lookup.h"
#include "storage/sparse.h"

typedef struct td_name {
    char *text;
    uint32_t older, newer;             // among all names
    uint32_t previous_same, next_same; // a ring of those with this text
} td_name;

typedef struct td_names {
    td_sparse by_slot;
    td_lookup earliest; // a slot for each text
    uint32_t oldest, newest;
} td_names;

// NULL if the slot has none.
static inline const td_name *td_name_of(const td_names *names, uint32_t slot) {
    const td_name *name = td_sparse_find(&names->by_slot, slot, sizeof *name);
    return name && name->text ? name : NULL;
}

// The slot becomes the newest named, unless it has this name already.
tide_status td_name_set(td_heap *heap, td_names *names, uint32_t slot, const char *text);
void td_name_clear(td_heap *heap, td_names *names, uint32_t slot);
uint32_t td_name_find(const td_names *names, const char *text);
void td_names_free(td_heap *heap, td_names *names);

#endif
