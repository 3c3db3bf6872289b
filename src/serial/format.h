// The constants of the binary save, which docs/save-format.md specifies. What a version means never changes.
#ifndef TIDE_SERIAL_FORMAT_H
#define TIDE_SERIAL_FORMAT_H

#include "storage/entities.h"

// As in PNG, the first byte and the line ends show up a transfer in text mode.
#define TD_SAVE_MAGIC "\x89TIDE\r\n\x1A"

enum { TD_SAVE_VERSION = 2 };

// Offsets in the header.
enum {
    TD_SAVE_VERSION_AT = 8,
    TD_SAVE_LENGTH_AT = 12,
    TD_SAVE_CHECKSUM_AT = 20,
    TD_SAVE_BODY_AT = 28,
};

// The flags of a component.
enum { TD_STORED_PACKED = 1, TD_STORED_TRACKED = 2 };

// The flags of a system.
enum {
    TD_STORED_STARTED = 1,
    TD_STORED_RENDERS = 2,
    TD_STORED_HELD = 4,
    TD_STORED_DISABLED = 8,
    TD_STORED_PAUSES = 16,
    TD_STORED_UNFINISHED = 32,
    TD_STORED_SYSTEM_FLAGS = 63,
};

// The flags of a cursor, with TD_STORED_UNFINISHED.
enum { TD_STORED_LASTING = 1 };

_Static_assert(TD_GENERATIONS == 1 << 21, "saves mark a retired slot with this generation");

static inline void td_bytes_clear(tide_bytes *bytes) {
    bytes->length = 0;
    if (bytes->data) bytes->data[0] = '\0';
}

#endif
