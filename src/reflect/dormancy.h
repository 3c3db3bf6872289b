// When a migration drops a field, its values lie *dormant* until the field is declared again. A *dormancy* keeps them
// for one pool, resource or event queue, in a *column* for each field.
//
// A value is found by its *owner*, such as an entity, and its *locator*: a hash of the owner and of the fields,
// elements and keys that lead to its struct. A migration works on a fork of the dormancy, so that it can be undone. The
// fork shares the old columns, which gain no values after the migration that made them.
#ifndef TIDE_REFLECT_DORMANCY_H
#define TIDE_REFLECT_DORMANCY_H

#include "reflect/registry.h"

typedef struct td_dormant_record {
    uint64_t owner, locator;
    uint64_t forgotten; // in an owner's first record: zero, or the stamp that it was forgotten with
} td_dormant_record;

enum { TD_DORMANT_GROUP = 16 };

// Owners with consecutive slots share one entry of the hash table. They are usually converted one after another, and an
// entry for each would miss the cache every time.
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
    td_lookup by_key;     // the groups
    td_lookup by_locator; // the records that are not their owner's first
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
// Removes a column, if it is there. Another dormancy must keep the column alive for as long as it is read.
void td_dormancy_remove(td_heap *heap, td_dormancy *dormancy, const td_dormant_column *column);
// The same, unless some of its values belong inside a later column's values, and must wait until those are restored.
void td_dormancy_retire(td_heap *heap, td_dormancy *dormancy, const td_dormant_column *column);

// Stores a copy of `value`. The owners of one column differ in their low 32 bits.
tide_status td_dormant_keep(td_dormant_column *column, uint64_t owner, uint64_t locator, const void *value);
// NULL if there is none.
const void *td_dormant_find(const td_dormant_column *column, uint64_t owner, uint64_t locator);

// Hides the owner's values. Recalling this non-zero stamp, or an earlier one, brings them back.
void td_dormancy_forget(td_dormancy *dormancy, uint64_t owner, uint64_t stamp);
void td_dormancy_recall(td_dormancy *dormancy, uint64_t stamp);

#endif
