// Plain data to JSON. The data may come straight from a caller, so every length is checked.
#include "serial/json/data.h"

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
    bool raw;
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
        if (!td_put_string(writer->out, next.text, (size_t)next.bits, writer->raw))
            writer->why = "it holds a string that is not UTF-8";
        break;
    case TIDE_DATA_TABLE: return put_table(writer, next.bits, levels, depth);
    }
    return true;
}

const char *td_data_write(td_output *out, const void *data, size_t length, unsigned levels, bool raw) {
    if (!length) return MALFORMED;
    data_writer writer = {out, {data, (const unsigned char *)data + length}, raw, NULL};
    return put_item(&writer, (int)levels, 1) && writer.data.at == writer.data.end ? writer.why : MALFORMED;
}
