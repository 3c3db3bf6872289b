// For language bindings: a script's own values, which the core holds in boxes.
//
// Plain data is booleans, numbers, strings and plain tables. It is state, so the core must be able to copy, hash and
// save it. All else is a *handle*, which is shared. A binding shows the core a value by *freezing* it into a graph,
// where a table that is held in two places appears once. Loads, restores and clones make frozen boxes, each of which
// names a value in a graph, and the binding *thaws* the whole graph when a script first reads one of them.
#ifndef TIDE_ANY_H
#define TIDE_ANY_H

#include <tide/entity.h>
#include <tide/type.h>

TIDE_BEGIN_DECLS

typedef struct tide_any_box tide_any_box;
typedef struct tide_graph tide_graph;

// The encoding of one value of plain data is one of these bytes, then its payload, little-endian.
typedef enum tide_data_tag {
    TIDE_DATA_NIL,
    TIDE_DATA_FALSE,
    TIDE_DATA_TRUE,
    TIDE_DATA_INTEGER,  // 8 bytes
    TIDE_DATA_FLOAT,    // 8 bytes
    TIDE_DATA_STRING,   // a 4-byte length, then the bytes
    TIDE_DATA_TABLE,    // a 4-byte count, then that many keys, each followed by its value, in key order
    TIDE_DATA_NUMBERED, // only in saves; see docs/save-format.md
    TIDE_DATA_HANDLE,   // only in graphs
} tide_data_tag;

enum { TIDE_MAX_DATA_DEPTH = 200 };

// A value in a graph.
typedef struct tide_datum {
    tide_data_tag tag;
    size_t length; // of a string
    union {
        int64_t integer;
        double number;
        const char *text;
        size_t table;         // its number in the graph
        tide_any_box *handle; // with a reference counted
        const char *why;      // replaces `handle` when encoding: a constant string that says why it is not plain data
    } as;
} tide_datum;

// What a value is frozen for.
typedef enum tide_freeze {
    TIDE_TO_COPY,
    TIDE_TO_SPAWN,  // a copy for a new entity; a default that no script has read stays a default
    TIDE_TO_ENCODE, // to hash or save it
    TIDE_TO_REVERT, // the entries of each table are for `revert`; the value of the first is a handle of the table
} tide_freeze;

// Functions that fail return a status and point `why` at a constant string. None may run a script's code.
typedef struct tide_any_class {
    void (*free)(tide_any_box *box);
    tide_status (*encode)(const tide_any_box *box, tide_bytes *data, const char **why); // appends plain data
    // Makes a copy of a default value for one more user. If this is NULL, they share the box.
    tide_status (*duplicate)(const tide_any_box *box, tide_any *out, const char **why);
    // Adds the value's new tables to the graph. TIDE_ABSENT says that there is nothing to copy or to revert, and the
    // only failure is TIDE_NO_MEMORY. NULL means that the value never changes.
    tide_status (*freeze)(const tide_any_box *box, tide_freeze purpose, tide_graph *graph, tide_datum *value);
    // Gives a table back the entries that it had, when a transaction is rolled back.
    void (*revert)(const tide_datum *entries, size_t count);
} tide_any_class;

// The first member of a binding's own struct. Copying a tide_any takes a reference, and dropping the last frees the
// box.
struct tide_any_box {
    const tide_any_class *of;
    size_t references;
};

// Writes over `any` with a frozen box that holds a copy of plain data, once checked. `type` is the built-in `any`.
TIDE_API tide_status tide_any_set_data(const tide_type *type, tide_any *any, const void *data, size_t length);

// A ready-made `encode` for any class that has `freeze`. A table that is held twice is written twice.
TIDE_API tide_status tide_any_encode(const tide_any_box *box, tide_bytes *data, const char **why);

// Gives these values, which must be writable, copies of their plain data, as each entity of tide_spawn_many has.
TIDE_API tide_status tide_any_separate(tide_world *world, const tide_component *components, size_t count);

// These are for `freeze`, and return false when out of memory. tide_graph_table gives the graph's table for a pair of
// addresses. New tables are numbered in sequence, and must be filled in that order. Filling a table copies its strings,
// and takes over its handles even if it fails.
TIDE_API bool tide_graph_table(tide_graph *graph, const void *address, const void *scope, tide_datum *table,
                               bool *is_new);
TIDE_API bool tide_graph_add(tide_graph *graph, size_t table, tide_datum key, tide_datum value);

// For thawing. The graph of a frozen box and its value there, or NULL for any other box.
TIDE_API const tide_graph *tide_any_graph(const tide_any_box *box, tide_datum *value);

// Each key of a table followed by its value, `*count` pairs in all. NULL once `table` is past the last.
TIDE_API const tide_datum *tide_graph_entries(const tide_graph *graph, size_t table, size_t *count);

// The graph's next box, or NULL. `*cursor` starts at zero.
TIDE_API tide_any_box *tide_graph_box(const tide_graph *graph, size_t *cursor);

// Detaches a frozen box from its graph, which is freed with its last box. The binding must then adopt the box by
// changing its `of`, and finally free it with the original `free`.
TIDE_API void tide_any_thaw(tide_any_box *box);

TIDE_END_DECLS

#endif
