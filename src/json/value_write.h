// A value of any type as JSON on one line.
#ifndef TIDE_JSON_VALUE_WRITE_H
#define TIDE_JSON_VALUE_WRITE_H

#include "json/output.h"
#include "json/trail.h"

// How a scene names entities.
typedef struct td_linker {
    uint32_t (*rank)(void *context, tide_entity entity);            // its place in the scene plus one, or zero
    void (*put)(void *context, td_output *out, tide_entity entity); // one that has a rank
    void *context;
} td_linker;

// Start with `out.heap` set, and free `out` at the end.
typedef struct td_value_writer {
    td_output out;
    const td_linker *linker;    // NULL for tools, which get every field, entities as numbers, and no refusals
    const tide_entity *members; // what a base's TD_LINK plus n stands for
    size_t member_count;
    unsigned depth; // of the containers around the value
    enum { TD_WRITING, TD_COMPARING, TD_COMPARING_BASE } mode;
    bool over_default; // the base is a type's default, not a prefab's value
    bool refused;      // while comparing, something had no faithful form
} td_value_writer;

// Whether the two would be written differently.
bool td_value_differs(td_value_writer *writer, const tide_type *type, const void *value, const void *base);

// Writes the value so that reading it over `base` gives it back: a struct as the fields that differ. With `base` NULL
// it is all written.
void td_value_write(td_value_writer *writer, const tide_type *type, const void *value, const void *base,
                    const td_trail *trail);

// An editor uses the functions below on parts of a value.

// A value inside a container is read over a fresh default, which is `initial` or else its type's.
void td_element_write(td_value_writer *writer, const tide_type *type, const void *value, const void *initial,
                      const td_trail *trail);

// The entries of a map or a set that a scene can hold, in order, each with its `key` and `value`.
tide_status td_entries_sort(td_value_writer *writer, const tide_type *type, const void *map, td_keys *entries);
void td_key_write(td_value_writer *writer, const tide_type *type, const td_key *entry, const td_trail *trail);
td_trail td_entry_trail(const tide_type *type, const td_key *entry, const td_trail *trail);

// Reports that JSON cannot hold the value exactly. That is an error in a scene, but not in a tool's output.
void td_value_refuse(td_value_writer *writer, const td_trail *trail, const char *why);

#endif
