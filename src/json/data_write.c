// Plain data to JSON text, and to tokens. The data may come straight from a caller, so every length is checked.
#include "json/data.h"

#include <math.h>
#include <tide/any.h>

#define MALFORMED "its plain data is malformed"

typedef struct cursor {
    const unsigned char *at, *end;
} cursor;

typedef struct item {
    tide_data_tag tag;
    uint64_t bits; // of a number, or a length, or a count
    const char *text;
} item;

typedef struct data_writer {
    td_output *out;
    cursor data;
    const char *why;
} data_writer;

// Takes a scalar, or the head of a table.
static bool take(cursor *data, item *out) {
    static const unsigned char SIZES[] = {
        [TIDE_DATA_INTEGER] = 8, [TIDE_DATA_FLOAT] = 8, [TIDE_DATA_STRING] = 4, [TIDE_DATA_TABLE] = 4};
    if (data->at == data->end || *data->at > TIDE_DATA_TABLE) return false;
    *out = (item){.tag = (tide_data_tag)*data->at++};
    if ((size_t)(data->end - data->at) < SIZES[out->tag]) return false;
    for (unsigned i = 0; i < SIZES[out->tag]; i++) out->bits |= (uint64_t)*data->at++ << 8 * i;
    if (out->tag != TIDE_DATA_STRING) return true;
    if (out->bits > (size_t)(data->end - data->at)) return false;
    out->text = (const char *)data->at;
    data->at += out->bits;
    return true;
}

static bool skip(cursor *data) {
    item next;
    for (uint64_t pending = 1; pending; pending--) {
        if (!take(data, &next)) return false;
        if (next.tag == TIDE_DATA_TABLE) pending += 2 * next.bits;
    }
    return true;
}

typedef enum form { BROKEN, SEQUENCE, RECORD, PAIRS } form;

static form form_of(cursor data, uint64_t count) {
    bool sequence = count != 0, record = true;
    for (uint64_t i = 0; i < count; i++) {
        item key;
        if (!take(&data, &key)) return BROKEN;
        sequence = sequence && key.tag == TIDE_DATA_INTEGER && key.bits == i + 1;
        record = record && key.tag == TIDE_DATA_STRING && !(count == 1 && key.bits && key.text[0] == '$');
        if (!sequence && !record) return PAIRS;
        if (!skip(&data)) return BROKEN;
    }
    return sequence ? SEQUENCE : RECORD;
}

// `levels` goes below zero once the nesting is too deep.
static bool put_item(data_writer *writer, int levels, unsigned depth);

static bool put_table(data_writer *writer, uint64_t count, int levels, unsigned depth) {
    td_output *out = writer->out;
    form shape = form_of(writer->data, count);
    if (shape == BROKEN || depth > TIDE_MAX_DATA_DEPTH) return false;
    levels -= shape == PAIRS ? 3 : 1;
    td_put(out, shape == SEQUENCE ? "[" : "{");
    if (shape == PAIRS) td_put(out, " \"$table\": [");
    for (uint64_t i = 0; i < count; i++) {
        td_put_comma(out);
        if (shape == PAIRS) td_put(out, "[");
        if (!(shape == SEQUENCE ? skip(&writer->data) : put_item(writer, levels, depth + 1))) return false;
        if (shape != SEQUENCE) td_put(out, shape == PAIRS ? ", " : ": ");
        if (!put_item(writer, levels, depth + 1)) return false;
        if (shape == PAIRS) td_put(out, "]");
    }
    if (shape != RECORD) td_put(out, "]");
    if (shape != SEQUENCE) td_put_close(out);
    return true;
}

static void put_float(td_output *out, double value) {
    if (!isfinite(value)) {
        td_put(out, "{ \"$float\": ");
        td_put_float(out, value, false);
        td_put_close(out);
        return;
    }
    char text[TD_NUMBER_SIZE] = "";
    td_put_bytes(out, text, td_float_format(text, value, false));
    if (!strpbrk(text, ".e")) td_put(out, ".0");
}

static bool put_item(data_writer *writer, int levels, unsigned depth) {
    item next;
    double number = 0;
    if (!take(&writer->data, &next)) return false;
    memcpy(&number, &next.bits, sizeof number);
    bool nests = next.tag == TIDE_DATA_TABLE || (next.tag == TIDE_DATA_FLOAT && !isfinite(number));
    if (levels < (int)nests) writer->why = "its tables nest too deep for JSON that can be read back";
    switch (next.tag) {
    case TIDE_DATA_NIL: td_put(writer->out, "null"); break;
    case TIDE_DATA_FALSE: td_put(writer->out, "false"); break;
    case TIDE_DATA_TRUE: td_put(writer->out, "true"); break;
    case TIDE_DATA_INTEGER: td_put_integer(writer->out, (int64_t)next.bits, false); break;
    case TIDE_DATA_FLOAT: put_float(writer->out, number); break;
    case TIDE_DATA_STRING:
        if (!td_put_string(writer->out, next.text, (size_t)next.bits))
            writer->why = "it holds a string that is not UTF-8";
        break;
    case TIDE_DATA_TABLE: return put_table(writer, next.bits, levels, depth);
    default: return false;
    }
    return true;
}

const char *td_data_write(td_output *out, const void *data, size_t length, unsigned levels) {
    if (!length) return MALFORMED;
    data_writer writer = {out, {data, (const unsigned char *)data + length}, NULL};
    return put_item(&writer, (int)levels, 1) && writer.data.at == writer.data.end ? writer.why : MALFORMED;
}

static tide_status refuse_table(const td_parser *parser) {
    return td_fail(parser->source->heap, TIDE_INVALID, "%s: " MALFORMED, parser->source->name);
}

// A table with the keys 1 to n is an array, and any other an object.
static tide_status tokenize(td_parser *parser, cursor *data, unsigned depth, bool named) {
    static const td_token_kind KINDS[] = {TD_JSON_NULL,   TD_JSON_FALSE,  TD_JSON_TRUE,  TD_JSON_NUMBER,
                                          TD_JSON_NUMBER, TD_JSON_STRING, TD_JSON_OBJECT};
    const unsigned char *start = (const unsigned char *)parser->source->text;
    td_token token = {.at = (uint32_t)(data->at - start)};
    size_t index = parser->tokens.count;
    item next;
    if (!take(data, &next)) return refuse_table(parser);
    bool is_table = next.tag == TIDE_DATA_TABLE;
    if (is_table && depth == TIDE_MAX_DATA_DEPTH) return refuse_table(parser);
    bool sequence = is_table && form_of(*data, next.bits) == SEQUENCE;
    bool streamed = sequence && named && td_parser_streams(parser, depth);
    token.kind = sequence ? TD_JSON_ARRAY : KINDS[next.tag];
    if (token.kind == TD_JSON_NUMBER) {
        token.form = next.tag == TIDE_DATA_FLOAT ? TD_NUMBER_FLOAT : TD_NUMBER_INTEGER;
        token.bits = next.bits;
    } else {
        token.text = next.text;
        token.length = (uint32_t)next.bits;
    }
    if (!TD_PUSH(parser->source->heap, parser->tokens, token)) return TIDE_NO_MEMORY;
    for (uint64_t i = 0; is_table && i < next.bits; i++) {
        if (data->at == data->end || *data->at == TIDE_DATA_TABLE) return refuse_table(parser);
        if (sequence)
            skip(data);
        else
            TD_TRY(tokenize(parser, data, depth + 1, false));
        TD_TRY(tokenize(parser, data, depth + 1, !sequence));
        if (streamed) TD_TRY(td_parser_hand_over(parser, index + 1));
    }
    parser->tokens.items[index].end = (uint32_t)(data->at - start);
    parser->tokens.items[index].span = (uint32_t)(parser->tokens.count - index);
    return TIDE_OK;
}

tide_status td_parse_table(td_parser *parser, size_t from, size_t to) {
    const unsigned char *start = (const unsigned char *)parser->source->text;
    if (from == to) return refuse_table(parser);
    cursor data = {start + from, start + to};
    TD_TRY(tokenize(parser, &data, 0, false));
    return data.at == data.end ? TIDE_OK : refuse_table(parser);
}
