// Every read of a save goes through td_read_items, the one place that moves forward.
#include "serial/reader.h"

#include <stdio.h>

static tide_status stop(td_reader *reader, tide_status status) {
    reader->status = status;
    reader->end = reader->at;
    return status;
}

tide_status td_read_fail(td_reader *reader, const char *format, ...) {
    if (reader->status != TIDE_OK) return reader->status;
    va_list arguments;
    va_start(arguments, format);
    td_vfail(reader->heap, TIDE_CORRUPT, format, arguments);
    va_end(arguments);
    return stop(reader, td_fail(reader->heap, TIDE_CORRUPT, "the save is malformed near byte %zu: %s",
                                (size_t)(reader->at - reader->start), reader->heap->message));
}

tide_status td_read_check(td_reader *reader, tide_status status) {
    if (status == TIDE_OK || reader->status != TIDE_OK) return reader->status;
    return status == TIDE_NO_MEMORY ? stop(reader, status) : td_read_fail(reader, "%s", reader->heap->message);
}

static bool fits(td_reader *reader, size_t count, size_t size) {
    size_t left = td_read_left(reader);
    if (count == 1 ? size <= left : size == 0 || count <= left / size) return reader->status == TIDE_OK;
    td_read_fail(reader, "%zu items of %zu bytes do not fit in the %zu that are left", count, size, left);
    return false;
}

const unsigned char *td_read_items(td_reader *reader, size_t count, size_t size) {
    if (!fits(reader, count, size)) return NULL;
    reader->at += count * size;
    return reader->at - count * size;
}

uint8_t td_read_u8(td_reader *reader) {
    const unsigned char *bytes = td_read_items(reader, 1, 1);
    return bytes ? *bytes : 0;
}

uint32_t td_read_u32(td_reader *reader) {
    const unsigned char *bytes = td_read_items(reader, 1, 4);
    return bytes ? td_load_u32(bytes) : 0;
}

uint64_t td_read_u64(td_reader *reader) {
    const unsigned char *bytes = td_read_items(reader, 1, 8);
    return bytes ? td_load_u64(bytes) : 0;
}

double td_read_f64(td_reader *reader) {
    uint64_t bits = td_read_u64(reader);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

size_t td_read_count(td_reader *reader, size_t least) {
    size_t count = td_read_u32(reader);
    return fits(reader, count, least ? least : 1) ? count : 0;
}

const char *td_read_blob(td_reader *reader, size_t *length) {
    *length = td_read_count(reader, 1);
    return *length ? (const char *)td_read_items(reader, 1, *length) : "";
}

char *td_read_text(td_reader *reader) {
    size_t length = 0;
    const char *data = td_read_blob(reader, &length);
    if (memchr(data, 0, length)) td_read_fail(reader, "a name holds a zero byte");
    if (!length || reader->status != TIDE_OK) return NULL;
    char *text = td_alloc(reader->heap, length + 1);
    if (!text) {
        stop(reader, TIDE_NO_MEMORY);
        return NULL;
    }
    text[length] = '\0';
    return memcpy(text, data, length);
}
