// The JSON writer. Whatever bytes the world holds, what it writes is valid JSON in UTF-8.
#include "json.h"

#include <tide/scene.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void append(ti_json *json, const char *data, size_t length) {
    if (!json->failed && !tide_bytes_append(&json->text, data, length)) json->failed = true;
}

// How many bytes the character at `at` has, or zero if it is overlong, a surrogate, too large or cut short.
static size_t utf8_length(const unsigned char *at, size_t left) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*at < 0x80) return 1;
    if (*at < 0xC0 || *at > 0xF4) return 0;
    size_t length = 2 + (size_t)(*at >= 0xE0) + (size_t)(*at >= 0xF0);
    if (length > left) return 0;
    uint32_t code = *at & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (at[i] & 0x3FU);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < smallest[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

static void quote(ti_json *json, const char *data, size_t length) {
    append(json, "\"", 1);
    size_t written = 0;
    for (size_t at = 0; at < length;) {
        unsigned char byte = (unsigned char)data[at];
        size_t width = utf8_length((const unsigned char *)data + at, length - at);
        if (width && byte >= ' ' && byte != '"' && byte != '\\') {
            at += width;
            continue;
        }
        char escape[8];
        snprintf(escape, sizeof escape, "\\u%04x", width ? byte : 0xFFFDU);
        append(json, data + written, at - written);
        append(json, escape, 6);
        written = ++at;
    }
    if (written < length) append(json, data + written, length - written);
    append(json, "\"", 1);
}

static void separate(ti_json *json) {
    if (json->text.length && !strchr("{[:", json->text.data[json->text.length - 1])) append(json, ",", 1);
}

void ti_json_key(ti_json *json, const char *key, size_t length) {
    separate(json);
    quote(json, key, length);
    append(json, ":", 1);
}

static void begin_value(ti_json *json, const char *key) {
    if (key) ti_json_key(json, key, strlen(key));
    separate(json);
}

void ti_json_open(ti_json *json, const char *key, char bracket) {
    begin_value(json, key);
    append(json, &bracket, 1);
}

void ti_json_close(ti_json *json, char bracket) { append(json, &bracket, 1); }

void ti_json_raw(ti_json *json, const char *key, const char *text) {
    begin_value(json, key);
    append(json, text, strlen(text));
}

void ti_json_bytes(ti_json *json, const char *key, const char *data, size_t length) {
    begin_value(json, key);
    quote(json, data, length);
}

void ti_json_string(ti_json *json, const char *key, const char *string) {
    if (string)
        ti_json_bytes(json, key, string, strlen(string));
    else
        ti_json_raw(json, key, "null");
}

void ti_json_bool(ti_json *json, const char *key, bool value) { ti_json_raw(json, key, value ? "true" : "false"); }

void ti_json_unsigned(ti_json *json, const char *key, uint64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    ti_json_raw(json, key, digits);
}

void ti_json_signed(ti_json *json, const char *key, int64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    ti_json_raw(json, key, digits);
}

// printf would follow the host's locale.
void ti_json_double(ti_json *json, const char *key, const tide_world *world, double value) {
    tide_bytes digits = {0};
    if (tide_value_to_json(tide_type_get(world, TIDE_F64), &value, &digits) == TIDE_OK)
        ti_json_raw(json, key, digits.data);
    else
        json->failed = true;
    tide_bytes_free(&digits);
}

void ti_json_entity(ti_json *json, const char *key, tide_entity entity) {
    if (entity)
        ti_json_unsigned(json, key, entity);
    else
        ti_json_raw(json, key, "null");
}
