// For language bindings: a script's own values, which the core holds by identity without looking inside.
#ifndef TIDE_ANY_H
#define TIDE_ANY_H

#include <tide/type.h>

TIDE_BEGIN_DECLS

typedef struct tide_any_box tide_any_box;

// Saves and scenes hold an `any` as plain data: one of these bytes, then its payload, little-endian.
typedef enum tide_data_tag {
    TIDE_DATA_NIL,
    TIDE_DATA_FALSE,
    TIDE_DATA_TRUE,
    TIDE_DATA_INTEGER, // 8 bytes
    TIDE_DATA_FLOAT,   // 8 bytes
    TIDE_DATA_STRING,  // a 4-byte length, then the bytes
    TIDE_DATA_TABLE,   // a 4-byte count, then that many keys, each followed by its value, in key order
} tide_data_tag;

enum { TIDE_MAX_DATA_DEPTH = 200 };

// Functions that fail return a status and point `why` at a constant string.
typedef struct tide_any_class {
    void (*free)(tide_any_box *box);
    tide_status (*encode)(const tide_any_box *box, tide_bytes *data, const char **why); // appends plain data
    // Makes the value for one more user of a default. NULL shares the box.
    tide_status (*duplicate)(const tide_any_box *box, tide_any *out, const char **why);
} tide_any_class;

// The head of a binding's own struct. Copying a tide_any counts a reference, and the last one frees the box.
struct tide_any_box {
    const tide_any_class *of;
    size_t references;
};

// Writes over `any` with a box that holds a copy of plain data, once checked. Loading makes these, and a binding
// may take one over, by changing its `of`, when a script reads it. `type` is the built-in `any`.
TIDE_API tide_status tide_any_set_data(const tide_type *type, tide_any *any, const void *data, size_t length);

TIDE_END_DECLS

#endif
