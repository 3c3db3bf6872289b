// The public face of output.c, for tools that put JSON of their own around the values of a world.
#include "json/output.h"

#include <tide/json.h>

static td_output resume(const tide_json *json) {
    return (td_output){NULL, json->text, json->failed ? TIDE_NO_MEMORY : TIDE_OK, json->compact};
}

static void suspend(tide_json *json, const td_output *out) {
    json->text = out->bytes;
    json->failed = out->status != TIDE_OK;
    json->line = 0;
    if (json->text.data) json->text.data[json->text.length] = '\0';
}

// A value that follows its key needs no comma, and only a key leaves a colon or a space at the end.
static td_output begin(tide_json *json, const char *key, size_t length) {
    td_output out = resume(json);
    if (json->line)
        td_put_line(&out, json->line - 1);
    else if (out.bytes.length && !strchr(": ", out.bytes.data[out.bytes.length - 1]))
        td_put_comma(&out);
    if (!key) return out;
    td_put_string(&out, key, length);
    td_put_colon(&out);
    return out;
}

static td_output begin_value(tide_json *json, const char *key) { return begin(json, key, key ? strlen(key) : 0); }

void tide_json_key(tide_json *json, const char *key, size_t length) {
    td_output out = begin(json, length ? key : "", length);
    suspend(json, &out);
}

void tide_json_line(tide_json *json, unsigned level) { json->line = level + 1; }

void tide_json_raw(tide_json *json, const char *key, const char *text) {
    td_output out = begin_value(json, key);
    td_put(&out, text);
    suspend(json, &out);
}

void tide_json_open(tide_json *json, const char *key, char bracket) { tide_json_raw(json, key, (char[]){bracket, 0}); }

void tide_json_close(tide_json *json, char bracket) {
    td_output out = resume(json);
    if (json->line)
        td_put_last_line(&out, json->line - 1, (char[]){bracket, 0});
    else if (bracket == '}')
        td_put_close(&out);
    else
        td_put_bytes(&out, &bracket, 1);
    suspend(json, &out);
}

void tide_json_string(tide_json *json, const char *key, const char *data, size_t length) {
    td_output out = begin_value(json, key);
    td_put_string(&out, data, length);
    suspend(json, &out);
}

void tide_json_integer(tide_json *json, const char *key, int64_t value, bool is_unsigned) {
    td_output out = begin_value(json, key);
    td_put_integer(&out, value, is_unsigned);
    suspend(json, &out);
}

void tide_json_float(tide_json *json, const char *key, double value) {
    td_output out = begin_value(json, key);
    td_put_float(&out, value, false);
    suspend(json, &out);
}
