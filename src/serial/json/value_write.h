// A value of any type as JSON on one line.
#ifndef TIDE_SERIAL_JSON_VALUE_WRITE_H
#define TIDE_SERIAL_JSON_VALUE_WRITE_H

#include "serial/json/output.h"
#include "serial/json/trail.h"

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
    bool refused; // while comparing, something had no faithful form
} td_value_writer;

// Writes the value so that reading it over `base` gives it back: a struct as the fields that differ. With `base` NULL
// it is all written. Returns whether it differs, and if not the caller may drop what was written.
bool td_value_write(td_value_writer *writer, const tide_type *type, const void *value, const void *base,
                    const td_trail *trail);

#endif
