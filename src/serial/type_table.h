// The table in which a save describes its own types. A type is referred to by a number: a built-in type's kind, or
// TD_FIRST_STORED_TYPE plus its place in the table. An entry refers only to those before it.
#ifndef TIDE_SERIAL_TYPE_TABLE_H
#define TIDE_SERIAL_TYPE_TABLE_H

#include "serial/codec.h"

enum {
    TD_FIRST_STORED_TYPE = 32,
    TD_STORED_PROXY = 23, // the kind of an entry whose values are stored as those of another type
};

// The bits that say which attributes an entry, a field or a member has.
enum {
    TD_STORED_READONLY = 1 << 0,
    TD_STORED_TRANSIENT = 1 << 1,
    TD_STORED_HIDDEN = 1 << 2,
    TD_STORED_FIRST_BOUND = 1 << 3, // min, max and step
    TD_STORED_FIRST_TEXT = 1 << 6,  // was, label, tooltip and category
    TD_STORED_DEFAULT = 1 << 10,
    TD_STORED_RELATION = 1 << 11,
    TD_STORED_EXCLUSIVE = 1 << 12,
    TD_STORED_SYMMETRIC = 1 << 13,
    TD_STORED_CASCADE = 1 << 14,
    TD_STORED_ATTRIBUTES = (1 << 15) - 1,
};

_Static_assert(TIDE_BOOL == 1 && TIDE_ANY == 14 && TIDE_KIND_SET == 22, "saves store a tide_kind as it is");

// Every type of a registry that can be stored, numbered. Zero is empty.
typedef struct td_type_numbers {
    TD_ARRAY(uint32_t) by_id; // zero for a type that is not in the table
    TD_ARRAY(const tide_type *) table;
} td_type_numbers;

tide_status td_type_table_write(td_writer *writer, td_codecs *codecs, const td_registry *registry,
                                td_type_numbers *numbers);
void td_type_numbers_free(td_heap *heap, td_type_numbers *numbers);

// A save's types, declared in a registry of their own. They are scripted, and have no hooks and no proxies.
typedef struct td_stored_types {
    td_registry registry;
    td_codecs codecs;
    TD_ARRAY(struct td_stored_type {
        const tide_type *type;
        char *alias; // the entry's name, if `type` only stands in for it
    })
    table;
} td_stored_types;

// `types` starts as zero, must stay at its address, and is freed after a failure too.
tide_status td_type_table_read(td_reader *reader, td_stored_types *types);
void td_stored_types_free(td_stored_types *types);

// Reads a type's number. NULL if that fails. `name`, if given, takes the name that the type was saved under.
const tide_type *td_read_type(td_reader *reader, const td_stored_types *types, const char **name);

#endif
