// One walk over the state serves saves and hashes. It goes by names and slots, never by type ids, rows or addresses,
// so that equal states give equal bytes.
#ifndef TIDE_SERIAL_SAVER_H
#define TIDE_SERIAL_SAVER_H

#include "serial/type_table.h"
#include "storage/state.h"

typedef struct td_named_store {
    const tide_type *type;
    td_type_data store;
    uint64_t first_event; // the number of the first that is written
    uint32_t number;      // of its pool, among those that are listed
    size_t grouped;       // how many of its values the groups have held so far
} td_named_store;

typedef struct td_saver {
    const td_state *state;
    td_heap *heap;
    td_codecs codecs;
    td_type_numbers numbers;         // unused by a hash
    TD_ARRAY(td_named_store) stores; // in order of name
    size_t pools, resources, queues; // among them
    TD_ARRAY(uint32_t) indices;      // into `stores`, by type id
    TD_ARRAY(uint64_t) ticks;        // for a hash, the last that each system of the simulation has seen, ascending
    td_writer writer;
} td_saver;

// Appends the body of a save to `out`. Without `out`, the checksum is the hash of the state.
tide_status td_state_write(const td_state *state, const td_registry *registry, tide_bytes *out, uint64_t *checksum);

// A save refers to its type table, and a hash takes the name.
void td_save_type(td_saver *saver, const tide_type *type);

// A tick as it is hashed: the number of systems that have not seen it yet. Render systems and tools advance the clock's
// tick too, but cannot change that number.
uint64_t td_hashed_tick(const td_saver *saver, uint64_t tick);

// The codec for a type that has values to be written. Fails if a save cannot hold them.
tide_status td_save_codec(td_saver *saver, const tide_type *type, const td_codec **codec);

// Writes the events of a queue whose numbers are from `first` up to `end`.
tide_status td_save_queue(td_saver *saver, const td_queue *queue, uint64_t first, uint64_t end);

#endif
