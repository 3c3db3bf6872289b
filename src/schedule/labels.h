// A *label* is a name that a system has, or that a system mentions in `after` or `before`. It points to the system of
// that name and to the constraints that mention it, so neither has to be searched for.
#ifndef TIDE_SCHEDULE_LABELS_H
#define TIDE_SCHEDULE_LABELS_H

#include "base/lookup.h"

#include <tide/system.h>

typedef enum td_relation { TD_AFTER, TD_BEFORE } td_relation;

// One name in a declaration's `after` or `before`.
typedef struct td_mention {
    struct td_definition *owner;
    struct td_label *label;
    td_relation relation;
    struct td_mention *next, **link; // in the label's list
} td_mention;

typedef struct td_label {
    tide_system system;      // zero while no system has the name
    td_mention *mentions[2]; // by relation
    size_t references;
    uint32_t index; // in td_labels.all
    char name[];
} td_label;

// Zero is empty.
typedef struct td_labels {
    TD_ARRAY(td_label *) all;
    td_lookup by_name;
} td_labels;

// NULL if nothing uses the name.
td_label *td_label_find(const td_labels *labels, const char *name);

// Finds or makes a label, and counts a reference to it. NULL when out of memory.
td_label *td_label_take(td_heap *heap, td_labels *labels, const char *name);
void td_label_release(td_heap *heap, td_labels *labels, td_label *label);

// Fills `mention`, which must then stay at its address until it is released.
tide_status td_mention_add(td_heap *heap, td_labels *labels, td_mention *mention, struct td_definition *owner,
                           td_relation relation, const char *name);
void td_mention_release(td_heap *heap, td_labels *labels, td_mention *mention);

// Every label has been released.
void td_labels_free(td_heap *heap, td_labels *labels);

#endif
