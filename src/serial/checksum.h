// The checksum of a save, which also digests the state for tide_hash. docs/save-format.md defines it for ever.
#ifndef TIDE_SERIAL_CHECKSUM_H
#define TIDE_SERIAL_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

enum { TD_CHECKSUM_LANES = 4, TD_CHECKSUM_BLOCK = TD_CHECKSUM_LANES * 8 };

// Zero is the start.
typedef struct td_checksum {
    uint64_t lanes[TD_CHECKSUM_LANES];
    uint64_t length;
} td_checksum;

// Takes in as many whole blocks as there are, and returns how many bytes that was.
size_t td_checksum_add(td_checksum *sum, const void *data, size_t length);

// The checksum of all that was added, followed by these bytes.
uint64_t td_checksum_finish(td_checksum sum, const void *data, size_t length);

#endif
