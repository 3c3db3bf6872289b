// The spelling and layout of what is written. They decide what a diff of two scenes looks like, so they do not change.
#include "json/output.h"

#include <math.h>
#include <stdio.h>

enum { LINE_WIDTH = 120, INDENT = 2 };

void td_put_growing(td_output *out, const char *text, size_t length) {
    if (out->heap)
        out->status = td_bytes_append(out->heap, &out->bytes, text, length);
    else if (!tide_bytes_append(&out->bytes, text, length))
        out->status = TIDE_NO_MEMORY;
}

static void put_escape(td_output *out, char c) {
    static const char SPECIAL[] = "\"\\\b\f\n\r\t", LETTERS[] = "\"\\bfnrt";
    const char *special = c ? strchr(SPECIAL, c) : NULL;
    char escape[sizeof "\\u0000"];
    if (special)
        snprintf(escape, sizeof escape, "\\%c", LETTERS[special - SPECIAL]);
    else
        snprintf(escape, sizeof escape, "\\u%04x", (unsigned char)c);
    td_put(out, escape);
}

bool td_put_string(td_output *out, const char *text, size_t length) {
    bool valid = true;
    size_t written = 0;
    td_put(out, "\"");
    for (size_t at = 0; at < length;) {
        unsigned char c = (unsigned char)text[at];
        size_t size = c < 0x80 ? 1 : td_utf8_length(text + at, length - at);
        if (size && c >= ' ' && c != '"' && c != '\\') {
            at += size;
            continue;
        }
        td_put_bytes(out, text + written, at - written);
        if (size)
            put_escape(out, text[at]);
        else
            td_put(out, "\xEF\xBF\xBD");
        valid = valid && size;
        written = ++at;
    }
    if (length) td_put_bytes(out, text + written, length - written);
    td_put(out, "\"");
    return valid;
}

void td_put_integer(td_output *out, int64_t value, bool is_unsigned) {
    char text[TD_NUMBER_SIZE];
    bool negative = value < 0 && !is_unsigned;
    td_whole integer = {negative ? 0 - (uint64_t)value : (uint64_t)value, negative};
    td_put_bytes(out, text, td_whole_format(text, integer));
}

void td_put_float(td_output *out, double value, bool single) {
    char text[TD_NUMBER_SIZE];
    if (isnan(value))
        td_put(out, "\"NaN\"");
    else if (isinf(value))
        td_put(out, value < 0 ? "\"-Infinity\"" : "\"Infinity\"");
    else
        td_put_bytes(out, text, td_float_format(text, value, single));
}

static bool is_opening(char c) { return c == '{' || c == '['; }
static bool is_closing(char c) { return c == '}' || c == ']'; }

static char last_byte(const td_output *out) {
    return (char)(out->bytes.length ? out->bytes.data[out->bytes.length - 1] : '[');
}

void td_put_comma(td_output *out) {
    char last = last_byte(out);
    if (!is_opening(last)) td_put(out, ",");
    if (last != '[' && !out->compact) td_put(out, " ");
}

bool td_put_key(td_output *out, const char *key) {
    td_put_comma(out);
    bool valid = td_put_text(out, key);
    td_put_colon(out);
    return valid;
}

void td_put_close(td_output *out) { td_put(out, last_byte(out) == '{' || out->compact ? "}" : " }"); }

static void new_line(td_output *out, unsigned level) {
    td_put(out, "\n");
    for (unsigned i = 0; i < level; i++) td_put_bytes(out, "    ", INDENT);
}

void td_put_line(td_output *out, unsigned level) {
    if (!is_opening(last_byte(out))) td_put(out, ",");
    new_line(out, level);
}

void td_put_last_line(td_output *out, unsigned level, const char *bracket) {
    if (!is_opening(last_byte(out))) new_line(out, level);
    td_put(out, bracket);
}

// The end of the key or value at `at`, or some place past `limit` if that comes first.
static const char *value_end(const char *at, const char *limit) {
    for (size_t depth = 0; at < limit; at++) {
        if (!depth && (*at == ',' || *at == ':' || *at == ' ' || is_closing(*at))) break;
        if (*at == '"')
            for (at++; *at != '"'; at++) at += *at == '\\';
        depth += (size_t)is_opening(*at) - (size_t)is_closing(*at);
    }
    return at;
}

// How many more bytes fit on the current line, leaving room for a comma.
static size_t room(const td_output *out) {
    size_t column = 0;
    while (column < LINE_WIDTH - 1 && column < out->bytes.length &&
           out->bytes.data[out->bytes.length - 1 - column] != '\n')
        column++;
    return LINE_WIDTH - 1 - column;
}

// Returns the end of the value.
static const char *fold(td_output *out, const char *at, const char *end, unsigned level) {
    size_t fits = room(out);
    bool breakable = is_opening(*at) && !is_closing(at[1]);
    const char *stop = value_end(at, breakable && (size_t)(end - at) > fits ? at + fits + 1 : end);
    if (!breakable || (size_t)(stop - at) <= fits) {
        td_put_bytes(out, at, (size_t)(stop - at));
        return stop;
    }
    bool object = *at == '{', filling = false;
    td_put_bytes(out, at++, 1);
    for (;;) {
        while (*at == ',' || *at == ' ') at++;
        if (is_closing(*at)) break;
        // Numbers fill their lines, or a tile map would take a line for each tile.
        bool number = !object && !is_opening(*at) && *at != '"';
        if (filling && number && (size_t)(value_end(at, end) - at) + strlen(", ") <= room(out))
            td_put(out, ", ");
        else
            td_put_line(out, level + 1);
        filling = number;
        if (object) {
            stop = value_end(at, end) + strlen(": ");
            td_put_bytes(out, at, (size_t)(stop - at));
            at = stop;
        }
        at = fold(out, at, end, level + 1);
    }
    td_put_last_line(out, level, object ? "}" : "]");
    return at + 1;
}

void td_put_folded(td_output *out, const char *text, size_t length, unsigned level) {
    if (length <= room(out))
        td_put_bytes(out, text, length);
    else
        fold(out, text, text + length, level);
}

tide_status td_output_finish(td_output *out, tide_bytes *to) {
    tide_status status = out->status;
    if (status == TIDE_OK && to && out->bytes.data) {
        out->bytes.data[out->bytes.length] = '\0';
        if (to->allocator.allocate) { // the caller chose where its memory comes from
            size_t length = to->length;
            to->length = 0;
            status = td_bytes_append(out->heap, to, out->bytes.data, out->bytes.length);
            if (status != TIDE_OK) to->length = length;
        } else {
            *to = out->bytes;
            out->bytes = (tide_bytes){0};
        }
    }
    tide_bytes_free(&out->bytes);
    return status;
}
