// The values of dropped fields, kept for one pool, resource or queue of events until the fields are declared again.
//
// A value is known by its owner (an entity, say) and its place: a hash of the owner and of the fields, elements and
// keys that lead to the struct it was in. A migration works on a fork of the dormancy, so the old one can be gone back
// to. They share the columns, which gain no values after the migration that made them.
#ifndef TIDE_REFLECT_DORMANCY_H
#define TIDE_REFLECT_DORMANCY_H

#include "reflect/registry.h"

typedef struct td_dormant_record {
    uint64_t owner, place;
    uint64_t forgotten; // in an owner's first record: zero, or the stamp that it was forgotten with
} td_dormant_record;

enum { TD_DORMANT_GROUP = 16 };

// Owners whose low 32 bits are neighbours, as those that lie side by side mostly are. One hashed entry for each owner
// would miss the cache every time.
typedef struct td_dormant_group {
    uint32_t key;
    uint32_t first[TD_DORMANT_GROUP]; // each owner's first record, plus one
} td_dormant_group;

// The values of one field.
typedef struct td_dormant_column {
    size_t references;
    tide_type_id parent; // the struct that lost the field
    const char *name;
    const tide_type *type;               // retained, as it was then
    TD_ARRAY(td_dormant_record) records; // those of one owner are adjacent
    TD_ARRAY(char *) pages;              // of values, which never move
    TD_ARRAY(td_dormant_group) groups;
    td_lookup by_key;   // the groups
    td_lookup by_place; // the records that are not their owner's first
} td_dormant_column;

// Zero is empty.
typedef struct td_dormancy {
    TD_ARRAY(td_dormant_column *) columns; // oldest first
} td_dormancy;

tide_status td_dormancy_fork(td_heap *heap, td_dormancy *fork, const td_dormancy *original);
void td_dormancy_free(td_heap *heap, td_dormancy *dormancy);

// Adds an empty column.
tide_status td_dormancy_add(td_heap *heap, td_dormancy *dormancy, tide_type_id parent, const tide_field *field,
                            td_dormant_column **out);
// Takes a column out, if it is there. Some other dormancy must keep it alive for as long as it is read.
void td_dormancy_remove(td_heap *heap, td_dormancy *dormancy, const td_dormant_column *column);
// The same, unless some of its values belong inside those of a later column, and must wait for that to wake.
void td_dormancy_retire(td_heap *heap, td_dormancy *dormancy, const td_dormant_column *column);

// Stores a copy of `value`. The owners of one column differ in their low 32 bits.
tide_status td_dormant_keep(td_dormant_column *column, uint64_t owner, uint64_t place, const void *value);
// NULL if there is none.
const void *td_dormant_find(const td_dormant_column *column, uint64_t owner, uint64_t place);

// The owner's values are not found any more, unless this non-zero stamp, or an earlier one, is recalled.
void td_dormancy_forget(td_dormancy *dormancy, uint64_t owner, uint64_t stamp);
void td_dormancy_recall(td_dormancy *dormancy, uint64_t stamp);

#endif
