// The JSON writer that scenes use, for tools that put JSON of their own around tide_value_to_json. It is in the
// tide::json library. Commas are placed by the writer, and the locale makes no difference.
#ifndef TIDE_JSON_H
#define TIDE_JSON_H

#include <tide/base.h>

TIDE_BEGIN_DECLS

// Start from {0}, and free `text` at the end. After running out of memory nothing more is written, so check once.
typedef struct tide_json {
    tide_bytes text;
    bool compact; // set it to write no spaces
    bool failed;
    unsigned line; // the writer's own
} tide_json;

// `key` is NULL for the outermost value, for an element of an array, and after tide_json_key.
TIDE_API void tide_json_key(tide_json *json, const char *key, size_t length);
TIDE_API void tide_json_open(tide_json *json, const char *key, char bracket);
TIDE_API void tide_json_close(tide_json *json, char bracket);

// Bytes that are not UTF-8 become U+FFFD.
TIDE_API void tide_json_string(tide_json *json, const char *key, const char *data, size_t length);
TIDE_API void tide_json_integer(tide_json *json, const char *key, int64_t value, bool is_unsigned);
TIDE_API void tide_json_float(tide_json *json, const char *key, double value);   // as a string if it is not finite
TIDE_API void tide_json_raw(tide_json *json, const char *key, const char *text); // which is JSON already

// Puts the next key, element or closing bracket on a new line, indented by `level`.
TIDE_API void tide_json_line(tide_json *json, unsigned level);

TIDE_END_DECLS

#endif
