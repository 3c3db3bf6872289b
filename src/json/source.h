// A JSON text as people save it, and the places in it that messages name.
#ifndef TIDE_JSON_SOURCE_H
#define TIDE_JSON_SOURCE_H

#include "base/heap.h"
#include "base/utf8.h"

enum { TD_JSON_MAX_DEPTH = 256 };

typedef enum td_encoding { TD_UTF8, TD_UTF16_LE, TD_UTF16_BE } td_encoding;

typedef struct td_source {
    td_heap *heap;
    const char *name; // in messages
    const char *text; // UTF-8 once decoded, with its byte order mark if it has one; not zero-terminated
    size_t length;
    bool from_table;      // `text` is the plain data of a script's table, whose positions mean nothing to the user
    size_t entity;        // which one is being read, counted from 1: a table's substitute for a position
    td_encoding encoding; // that it was decoded from
    tide_bytes storage;   // holds `text`, unless that is still the caller's
} td_source;

// Takes a source whose `heap`, `name`, `text` and `length` are set, and decodes it if it begins with the byte order
// mark of UTF-16. Free `storage` afterwards, even if this fails.
tide_status td_source_decode(td_source *source);

// The reverse: replaces UTF-8 text with the bytes of a file in that encoding.
tide_status td_text_encode(td_heap *heap, tide_bytes *text, td_encoding encoding);

// The offset past the byte order marks.
size_t td_source_start(const td_source *source);

// Refuses a text of that many bytes if it is too long, which a file's size can show before it is read.
tide_status td_source_check_size(const td_source *source, uint64_t size);

// Sets the message to "name:line:column: ..." for a byte offset, and returns `status`. The old message may be an
// argument.
tide_status td_source_fail(const td_source *source, size_t at, tide_status status, const char *format, ...)
    TIDE_PRINTF(4);

typedef struct td_position {
    size_t line, column; // both count from 1
} td_position;

td_position td_source_locate(const td_source *source, size_t at);

#endif
