// Single values as JSON, for tools.
#include "json/value_read.h"
#include "json/value_write.h"

#include <tide/scene.h>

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
