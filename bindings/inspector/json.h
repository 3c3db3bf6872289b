// Writes the JSON of a reply. Commas are placed by the writer, and running out of memory is remembered, so that
// callers need check only once, at the end. `key` is NULL for an element of an array, or after ti_json_key.
#ifndef TIDE_INSPECTOR_JSON_H
#define TIDE_INSPECTOR_JSON_H

#include <tide/base.h>

typedef struct ti_json {
    tide_bytes text;
    bool failed;
} ti_json;

void ti_json_key(ti_json *json, const char *key, size_t length);
void ti_json_open(ti_json *json, const char *key, char bracket);
void ti_json_close(ti_json *json, char bracket);

// `text` is JSON already.
void ti_json_raw(ti_json *json, const char *key, const char *text);

// Bytes that are not UTF-8 become U+FFFD, and NULL becomes null.
void ti_json_string(ti_json *json, const char *key, const char *string);
void ti_json_bytes(ti_json *json, const char *key, const char *data, size_t length);

void ti_json_bool(ti_json *json, const char *key, bool value);
void ti_json_unsigned(ti_json *json, const char *key, uint64_t value);
void ti_json_signed(ti_json *json, const char *key, int64_t value);
void ti_json_double(ti_json *json, const char *key, const tide_world *world, double value);
void ti_json_entity(ti_json *json, const char *key, tide_entity entity); // null for none

#endif
