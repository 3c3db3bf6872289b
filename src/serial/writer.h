// Writes a save's bytes, or only digests them for a hash. They pass through a window that stays in the cache, where
// the checksum takes them in. The first failure sticks and later writes go nowhere, so callers check once, at the end.
#ifndef TIDE_SERIAL_WRITER_H
#define TIDE_SERIAL_WRITER_H

#include "base/heap.h"
#include "serial/checksum.h"
#include "serial/scalars.h"

enum { TD_MAX_ROOM = 4096 };

typedef struct td_writer {
    td_heap *heap;
    tide_bytes *out;            // appended to; NULL only digests
    struct td_any_stream *data; // NULL where each `any` stands alone, as a default does
    tide_status status;
    td_checksum sum;
    size_t filled;
    unsigned char window[2 * TD_MAX_ROOM + TD_CHECKSUM_BLOCK];
} td_writer;

void td_writer_init(td_writer *writer, td_heap *heap, tide_bytes *out);
void td_writer_flush(td_writer *writer);

// Returns the checksum of what was written since the last call, all of which is then in `out`.
uint64_t td_writer_finish(td_writer *writer);

// The next `size` bytes, at most TD_MAX_ROOM, for the caller to fill before writing anything else.
static inline unsigned char *td_write_room(td_writer *writer, size_t size) {
    if (TD_UNLIKELY(size > sizeof writer->window - writer->filled)) td_writer_flush(writer);
    writer->filled += size;
    return writer->window + writer->filled - size;
}

static inline void td_write_u8(td_writer *writer, uint8_t value) { *td_write_room(writer, 1) = value; }
static inline void td_write_u32(td_writer *writer, uint32_t value) { td_store_u32(td_write_room(writer, 4), value); }
static inline void td_write_u64(td_writer *writer, uint64_t value) { td_store_u64(td_write_room(writer, 8), value); }

void td_write_f64(td_writer *writer, double value);
void td_write_scalars(td_writer *writer, td_scalar scalar, const void *values, size_t count);

// A u32. More than that holds is TIDE_LIMIT.
void td_write_count(td_writer *writer, size_t count);

// A count, then the bytes. NULL text is empty.
void td_write_blob(td_writer *writer, const void *data, size_t length);
void td_write_text(td_writer *writer, const char *text);

#endif
