// Short forms of tide/json.h for what replies often hold.
#ifndef TIDE_INSPECTOR_JSON_H
#define TIDE_INSPECTOR_JSON_H

#include <string.h>
#include <tide/json.h>

// NULL becomes null.
static inline void ti_json_string(tide_json *json, const char *key, const char *string) {
    if (string)
        tide_json_string(json, key, string, strlen(string));
    else
        tide_json_raw(json, key, "null");
}

static inline void ti_json_bool(tide_json *json, const char *key, bool value) {
    tide_json_raw(json, key, value ? "true" : "false");
}

static inline void ti_json_unsigned(tide_json *json, const char *key, uint64_t value) {
    tide_json_integer(json, key, (int64_t)value, true);
}

// No entity becomes null.
static inline void ti_json_entity(tide_json *json, const char *key, tide_entity entity) {
    if (entity)
        ti_json_unsigned(json, key, entity);
    else
        tide_json_raw(json, key, "null");
}

#endif
