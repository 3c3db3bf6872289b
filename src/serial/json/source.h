// A JSON text as people save it, made strict UTF-8 JSON without moving any line or column.
#ifndef TIDE_SERIAL_JSON_SOURCE_H
#define TIDE_SERIAL_JSON_SOURCE_H

#include "base/heap.h"

enum { TD_JSON_MAX_DEPTH = 256 };

typedef struct td_source {
    td_heap *heap;
    const char *name; // in messages
    const char *text; // not zero-terminated
    size_t length;
    bool from_table;    // written from a script's table: strings are any bytes, and positions mean nothing to the user
    size_t entity;      // which one is being read, counted from 1: a table's substitute for a position
    size_t longest;     // of the tokens that yajl may have to copy: words, and strings with escapes
    size_t sound;       // how much of the text was prepared without a fault
    tide_bytes storage; // holds `text`, unless that is still the caller's
} td_source;

// Takes a source whose `heap`, `name`, `text` and `length` are set. Decodes UTF-16, drops a BOM, blanks comments and
// trailing commas, and checks every string. Free `storage` afterwards, even if this fails.
tide_status td_source_prepare(td_source *source);

// Refuses a text of that many bytes if it is too long, which a file's size can show before it is read.
tide_status td_source_check_size(const td_source *source, uint64_t size);

// Sets the message to "name:line:column: ..." for a byte offset, and returns `status`. The old message may be an
// argument.
tide_status td_source_fail(const td_source *source, size_t at, tide_status status, const char *format, ...)
    TIDE_PRINTF(4);

size_t td_source_line(const td_source *source, size_t at);

// The length of the well-formed UTF-8 character at `text`, or zero.
size_t td_utf8_length(const char *text, size_t available);

static inline bool td_json_is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// The value of a hexadecimal digit, or -1.
static inline int td_hex_digit(char c) {
    if (c >= '0' && c <= '9') return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

#endif
