// Reads a save's bytes without ever passing their end. The first failure sticks and later reads give zeros, so a
// caller checks before it acts on what it read. Loops end by themselves, since td_read_count then gives zero too.
#ifndef TIDE_SERIAL_READER_H
#define TIDE_SERIAL_READER_H

#include "base/heap.h"
#include "serial/scalars.h"

typedef struct td_reader {
    td_heap *heap;
    const unsigned char *start, *at, *end; // `start` is the file's, for messages
    tide_status status;
    struct td_any_stream *data; // NULL where each `any` stands alone, as a default does
} td_reader;

// Fails as TIDE_CORRUPT with the cause and the offset, unless it has failed before. Returns the reader's status.
tide_status td_read_fail(td_reader *reader, const char *format, ...) TIDE_PRINTF(2);

// Takes over the status of another call. Whatever is wrong but a lack of memory is the file's fault.
tide_status td_read_check(td_reader *reader, tide_status status);

static inline size_t td_read_left(const td_reader *reader) { return (size_t)(reader->end - reader->at); }

// The next `count` items of `size` bytes, or NULL.
const unsigned char *td_read_items(td_reader *reader, size_t count, size_t size);

uint8_t td_read_u8(td_reader *reader);
uint32_t td_read_u32(td_reader *reader);
uint64_t td_read_u64(td_reader *reader);
double td_read_f64(td_reader *reader);

// A number of items, checked against the bytes that are left, of which each item takes at least `least`, and one.
size_t td_read_count(td_reader *reader, size_t least);

// Bytes within the file, with no zero after them. Never NULL.
const char *td_read_blob(td_reader *reader, size_t *length);

// A copy on the reader's heap, for td_text_free; NULL if it is empty or reading failed. It may hold no zero byte.
char *td_read_text(td_reader *reader);

#endif
