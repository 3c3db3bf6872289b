// The public calls for tools: a world's single values as JSON, and a writer for the JSON around them.
#include "json/output.h"

#include "json/value_read.h"
#include "json/value_write.h"
#include <tide/json.h>
#include <tide/scene.h>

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

tide_status tide_value_to_json(const tide_type *type, const void *value, tide_bytes *out) {
    if (!type) return TIDE_INVALID;
    td_value_writer writer = {.out.heap = td_type_heap(type)};
    if (!value || !out) return td_fail(writer.out.heap, TIDE_INVALID, "tide_value_to_json needs a value and an output");
    td_value_write(&writer, type, value, NULL, &(td_trail){.name = type->name});
    return td_output_finish(&writer.out, out);
}

// The patch goes onto a copy, so that a failure halfway leaves the value alone.
static tide_status patch(const td_source *source, const tide_type *type, void *value, const td_token *token) {
    td_spare copy;
    TD_TRY(td_spare_make(&copy, type, value));
    tide_status status =
        td_value_read(&(td_value_reader){.source = source}, type, copy.value, token, &(td_trail){.name = type->name});
    if (status == TIDE_OK)
        td_spare_replace(&copy, value);
    else
        td_spare_destroy(&copy);
    return status;
}

tide_status tide_value_from_json(const tide_type *type, void *value, const char *text, size_t length) {
    if (!type) return TIDE_INVALID;
    td_source source = {.heap = td_type_heap(type), .name = "value", .text = text, .length = length};
    if (!value || (!text && length))
        return td_fail(source.heap, TIDE_INVALID, "tide_value_from_json needs a value and a text");
    td_parser parser = {.source = &source};
    tide_status status = td_source_decode(&source);
    if (status == TIDE_OK) status = td_parse_all(&parser);
    if (status == TIDE_OK) status = patch(&source, type, value, parser.tokens.items);
    td_parser_free(&parser);
    tide_bytes_free(&source.storage);
    return status;
}
