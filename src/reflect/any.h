// The `any` values of a state as a whole: writing and reading them, and copying their plain data.
#ifndef TIDE_REFLECT_ANY_H
#define TIDE_REFLECT_ANY_H

#include "reflect/graph.h"
#include "reflect/value.h"

// The values of one save or hash. Tables are numbered as they are first met, so a later value can name an earlier
// one's table. Start from {heap, hashing}.
typedef struct td_any_stream {
    td_heap *heap;
    bool hashing; // a handle is written as a bare tag, where a save refuses it
    tide_graph *graph;
    TD_ARRAY(size_t) numbered; // the graph's table for each number
} td_any_stream;

// Appends a value, or fails with a message.
tide_status td_any_write(td_any_stream *stream, tide_any_box *box, tide_bytes *out);

// Writes over `any`.
tide_status td_any_read(td_any_stream *stream, const tide_type *type, tide_any *any, const void *data, size_t length);

void td_any_stream_end(td_any_stream *stream);

// Calls `visit` for each `any` in a value that is not nil, and stops if it fails. `visit` may replace the box.
typedef tide_status (*td_any_fn)(void *context, tide_any *any);
tide_status td_any_each(const tide_type *type, void *value, td_any_fn visit, void *context);

// A separator gives values their own copies of their plain data. A table that several of those values shared is copied
// once, and they share the copy. Start from {heap, purpose}.
typedef struct td_separator {
    td_heap *heap;
    tide_freeze purpose;
    tide_graph *graph;
} td_separator;

// A td_any_fn, whose context is the separator.
tide_status td_separate(void *separator, tide_any *any);

// Returns the bytes that the copies take. The separator can then start on other values.
size_t td_separator_end(td_separator *separator);

#endif
