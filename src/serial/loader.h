// Builds a state from a save. Nothing in the file is trusted, since a checksum only rules out accidents: each section
// checks what the storage takes for granted, and the state can be freed wherever reading stops.
#ifndef TIDE_SERIAL_LOADER_H
#define TIDE_SERIAL_LOADER_H

#include "reflect/convert.h"
#include "serial/type_table.h"
#include "storage/state.h"

typedef struct td_loader {
    td_reader reader;
    uint32_t version;
    td_heap *heap;
    td_state *state;
    td_registry *registry; // the world's
    td_codecs codecs;      // for its types
    td_stored_types types;
    bool skip_unknown;
    TD_ARRAY(char *) dropped; // "Type.field", in any order and with repeats
} td_loader;

// Turns the stored values of one struct type into values of the world's.
typedef struct td_column {
    td_loader *loader;
    const td_codec *stored;
    const tide_type *type;  // the world's
    const td_codec *direct; // the codec of `type`, if the stored values are just its own
    td_plan *plan;          // otherwise, from the first value on
} td_column;

// Reads the number of a type. The column can be closed after a failure too.
tide_status td_column_open(td_loader *loader, td_column *column);
tide_status td_column_open_relation(td_loader *loader, td_column *column);
void td_column_close(td_column *column);

// Reads `count` values into raw memory. If it fails there is nothing to destroy.
tide_status td_column_read(td_column *column, void *values, size_t count);

// The record of a live slot. NULL, with the reader failed, for any other number.
static inline td_record *td_loaded_record(td_loader *loader, uint32_t slot) {
    const td_entities *entities = &loader->state->entities;
    if (slot < entities->records.count && entities->records.items[slot].stamp & TD_ALIVE)
        return &entities->records.items[slot];
    td_read_fail(&loader->reader, "slot %lu has no entity", (unsigned long)slot);
    return NULL;
}

// Reads a slot that is to have a name, an origin or a link. Zero if it has no entity.
static inline uint32_t td_read_owner(td_loader *loader) {
    uint32_t slot = td_read_u32(&loader->reader);
    td_record *record = td_loaded_record(loader, slot);
    if (record) record->stamp |= TD_EXTRA;
    return record ? slot : 0;
}

#endif
