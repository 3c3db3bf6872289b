// Writing JSON text. Values are written on one line, and folded afterwards where they do not fit.
// The first failure sticks and later writes do nothing, so callers check `status` once, at the end.
#ifndef TIDE_JSON_OUTPUT_H
#define TIDE_JSON_OUTPUT_H

#include "json/number.h"
#include "json/source.h"

#include <string.h>

// Start with `heap` set and the rest zero. Without a heap, running out of memory leaves no message.
typedef struct td_output {
    td_heap *heap;
    tide_bytes bytes;
    tide_status status;
    bool compact; // no spaces are written
} td_output;

static inline void td_output_check(td_output *out, tide_status status) {
    if (out->status == TIDE_OK) out->status = status;
}

void td_put_growing(td_output *out, const char *text, size_t length);

static inline void td_put_bytes(td_output *out, const char *text, size_t length) {
    if (out->status != TIDE_OK || !length) return;
    if (TD_UNLIKELY(out->bytes.length + length >= out->bytes.capacity)) {
        td_put_growing(out, text, length);
    } else {
        memcpy(out->bytes.data + out->bytes.length, text, length);
        out->bytes.length += length;
    }
}

static inline void td_put(td_output *out, const char *text) { td_put_bytes(out, text, strlen(text)); }

// Writes a quoted string. Returns whether it was UTF-8; other bytes become U+FFFD.
bool td_put_string(td_output *out, const char *text, size_t length);
static inline bool td_put_text(td_output *out, const char *text) { return td_put_string(out, text, strlen(text)); }

void td_put_integer(td_output *out, int64_t value, bool is_unsigned);

// A float that is not finite is written as a string.
void td_put_float(td_output *out, double value, bool single);

// Inside an object or an array: the comma if one is due, and then for an object the key and its colon.
// td_put_key returns what td_put_string does.
void td_put_comma(td_output *out);
bool td_put_key(td_output *out, const char *key);

// Writes the colon after a key, and its space.
static inline void td_put_colon(td_output *out) { td_put(out, out->compact ? ":" : ": "); }

// Ends an object.
void td_put_close(td_output *out);

// A comma if one is due, and a new line indented by `level`.
void td_put_line(td_output *out, unsigned level);

// A new line indented by `level` and the bracket, or the bracket alone if the container is empty.
void td_put_last_line(td_output *out, unsigned level, const char *bracket);

// Appends a value written on one line, broken over lines where it is too long. The current line is at `level`.
void td_put_folded(td_output *out, const char *text, size_t length, unsigned level);

// Returns the status. If all went well `to` takes the text, and else is left alone. Frees the output.
tide_status td_output_finish(td_output *out, tide_bytes *to);

#endif
