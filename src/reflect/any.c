// Plain data as bytes. Keys are written in order, so the bytes do not depend on how a table was built.
#include "reflect/any.h"

#include <stdlib.h>
#include <string.h>

// A table that is shared is written each time it is held, so the output could far exceed memory without this limit.
enum { MOST_BYTES = 1 << 30 };

static const char no_memory[] = "out of memory";

// Reading.

typedef struct reader {
    td_any_stream *stream;
    tide_graph *graph;
    const unsigned char *data;
    size_t at, length;
    size_t promised; // values that tables have room for, and that have not been read yet
} reader;

static const char cut_short[] = "it is cut short";

static bool read_number(reader *self, size_t bytes, uint64_t *number) {
    if (bytes > self->length - self->at) return false;
    self->at += bytes;
    *number = 0;
    for (size_t i = 1; i <= bytes; i++) *number = *number << 8 | self->data[self->at - i];
    return true;
}

// Each of these functions returns a description of the fault, or NULL on success.

static const char *read_value(reader *self, unsigned depth, tide_datum *out);

// As in Lua, a key that is a whole number is an integer.
static const char *check_key(tide_datum *key) {
    if (key->tag == TIDE_DATA_NIL) return "a key is nil";
    if (key->tag != TIDE_DATA_FLOAT) return NULL;
    double number = key->as.number;
    if (number != number) return "a key is NaN";
    if (number >= -0x1p63 && number < 0x1p63 && (double)(int64_t)number == number)
        *key = (tide_datum){TIDE_DATA_INTEGER, 0, {(int64_t)number}};
    return NULL;
}

static const char *read_entries(reader *self, unsigned depth, size_t table) {
    tide_graph *graph = self->graph;
    uint64_t count = 0;
    if (!read_number(self, 4, &count) || count * 2 + self->promised > self->length - self->at) return cut_short;
    size_t first = graph->entries.length / sizeof(tide_datum), kept = 0;
    if (count > SIZE_MAX / 8 / sizeof(tide_datum)) return no_memory;
    size_t bytes = (size_t)count * 2 * sizeof(tide_datum);
    if (!tide_bytes_append(&graph->entries, NULL, bytes)) return no_memory;
    memset(td_graph_entry(graph, first), 0, bytes);
    self->promised += (size_t)count * 2;
    for (; count; count--) {
        tide_datum pair[2];
        for (size_t i = 0; i < 2; i++) {
            self->promised--;
            const char *fault = read_value(self, depth, &pair[i]);
            if (fault || (i == 0 && (fault = check_key(pair)))) return fault;
        }
        if (pair[1].tag != TIDE_DATA_NIL) memcpy(td_graph_entry(graph, first + 2 * kept++), pair, sizeof pair);
    }
    *td_graph_at(graph, table) = (td_graph_table){first, kept, 0};
    return NULL;
}

static const char *read_numbered(reader *self, tide_datum *out) {
    td_any_stream *stream = self->stream;
    uint64_t number = 0;
    if (!read_number(self, 4, &number)) return cut_short;
    if (number > stream->numbered.count) return "it skips a table's number";
    if (number == stream->numbered.count &&
        !(td_graph_new_table(self->graph, out) && TD_PUSH(stream->heap, stream->numbered, out->as.table)))
        return no_memory;
    *out = (tide_datum){TIDE_DATA_TABLE, 0, {.table = stream->numbered.items[number]}};
    return NULL;
}

static const char *read_value(reader *self, unsigned depth, tide_datum *out) {
    uint64_t tag = 0, number = 0;
    if (!read_number(self, 1, &tag)) return cut_short;
    *out = (tide_datum){(tide_data_tag)tag, 0, {0}};
    switch (tag) {
    case TIDE_DATA_NIL:
    case TIDE_DATA_FALSE:
    case TIDE_DATA_TRUE: return NULL;
    case TIDE_DATA_INTEGER:
    case TIDE_DATA_FLOAT:
        if (!read_number(self, 8, &number)) return cut_short;
        memcpy(&out->as, &number, sizeof number);
        return NULL;
    case TIDE_DATA_STRING:
        if (!read_number(self, 4, &number) || number > self->length - self->at) return cut_short;
        out->length = (size_t)number;
        out->as.text = (const char *)self->data + self->at;
        self->at += out->length;
        return td_graph_keep_text(self->graph, out) ? NULL : no_memory;
    case TIDE_DATA_TABLE:
        if (depth == TIDE_MAX_DATA_DEPTH) return "its tables nest too deep";
        return td_graph_new_table(self->graph, out) ? read_entries(self, depth + 1, out->as.table) : no_memory;
    case TIDE_DATA_NUMBERED: return read_numbered(self, out);
    default: return "it has an unknown tag";
    }
}

// A value is followed by the entries of each table that it gives a number to.
static tide_status read_whole(td_any_stream *stream, const void *data, size_t length, tide_datum *value) {
    reader input = {stream, stream->graph, data, 0, length, 0};
    size_t next = stream->numbered.count;
    const char *fault = stream->graph ? read_value(&input, 0, value) : no_memory;
    while (!fault && next < stream->numbered.count) fault = read_entries(&input, 0, stream->numbered.items[next++]);
    if (!fault && input.at != length) fault = "more follows the value";
    if (fault == no_memory) return td_fail(stream->heap, TIDE_NO_MEMORY, "out of memory reading an `any` value");
    if (!fault) return TIDE_OK;
    return td_fail(stream->heap, TIDE_CORRUPT, "the data of an `any` value is malformed at byte %zu: %s", input.at,
                   fault);
}

tide_status td_any_read(td_any_stream *stream, const tide_type *type, tide_any *any, const void *data, size_t length) {
    tide_datum value = {TIDE_DATA_NIL, 0, {0}};
    tide_any made = {0};
    if (!stream->graph) stream->graph = td_graph_open(stream->heap->allocator, TIDE_TO_COPY);
    TD_TRY(read_whole(stream, data, length, &value));
    if (value.tag != TIDE_DATA_NIL && !(made.box = td_graph_new_box(stream->graph, value)))
        return td_fail(stream->heap, TIDE_NO_MEMORY, "out of memory reading an `any` value");
    tide_value_destroy(type, any);
    *any = made;
    return TIDE_OK;
}

void td_any_stream_end(td_any_stream *stream) {
    td_graph_close(stream->graph);
    stream->graph = NULL;
    TD_RELEASE(stream->heap, stream->numbered);
}

tide_status tide_any_set_data(const tide_type *type, tide_any *any, const void *data, size_t length) {
    TD_TRY(td_expect(type, data ? any : NULL, type && type->kind == TIDE_ANY, "an any"));
    td_any_stream stream = {.heap = td_type_heap(type)};
    tide_status status = td_any_read(&stream, type, any, data, length);
    td_any_stream_end(&stream);
    return status;
}

// Writing. In a stream, a table's `mark` is its number plus one. Otherwise it is set while the table is being written.

typedef struct writer {
    td_any_stream *stream; // NULL writes each table where it is held
    tide_graph *graph;
    tide_bytes *out;
    size_t start;
    tide_status status;
    const char *why;
} writer;

static bool fail(writer *self, tide_status status, const char *why) {
    self->status = status;
    self->why = why;
    return false;
}

static bool put(writer *self, const void *data, size_t length) {
    if (length > MOST_BYTES - (self->out->length - self->start))
        return fail(self, TIDE_LIMIT, "it is larger than 1 GiB");
    return tide_bytes_append(self->out, data, length) || fail(self, TIDE_NO_MEMORY, no_memory);
}

static bool put_number(writer *self, uint64_t bits, size_t size) {
    unsigned char bytes[8];
    for (size_t i = 0; i < 8; i++) bytes[i] = (unsigned char)(bits >> 8 * i);
    return put(self, bytes, size);
}

static bool put_tagged(writer *self, tide_data_tag tag, uint64_t bits, size_t size) {
    return put_number(self, tag, 1) && put_number(self, bits, size);
}

// All NaNs are written with the same bits.
static uint64_t float_bits(double number) {
    uint64_t bits = UINT64_C(0x7ff8) << 48;
    if (number == number) memcpy(&bits, &number, sizeof bits);
    return bits;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// Tables and handles have no order, so they come last and are all equal.
static bool has_order(const tide_datum *datum) { return datum->tag < TIDE_DATA_TABLE; }

static int compare(const tide_datum *a, const tide_datum *b) {
    if (!has_order(a) && !has_order(b)) return 0;
    if (a->tag != b->tag) return COMPARE(a->tag, b->tag);
    if (a->tag == TIDE_DATA_INTEGER) return COMPARE(a->as.integer, b->as.integer);
    if (a->tag == TIDE_DATA_FLOAT) {
        double x = a->as.number, y = b->as.number;
        if (x != x || y != y) return COMPARE(x != x, y != y);
        return x != y ? COMPARE(x, y) : COMPARE(float_bits(x), float_bits(y));
    }
    if (a->tag != TIDE_DATA_STRING) return 0;
    int order = memcmp(a->as.text, b->as.text, a->length < b->length ? a->length : b->length);
    return order ? order : COMPARE(a->length, b->length);
}

static int compare_entries(const void *first, const void *second) {
    const tide_datum *a = first, *b = second;
    int order = compare(a, b);
    return order ? order : compare(a + 1, b + 1);
}

static bool put_value(writer *self, tide_datum value, unsigned depth);

static bool put_entries(writer *self, size_t table, unsigned depth) {
    size_t count = td_graph_at(self->graph, table)->count, sorted = 1;
    if (!count) return put_number(self, 0, 4);
    tide_datum *entry = td_graph_entry(self->graph, td_graph_at(self->graph, table)->first);
    while (sorted < count && compare_entries(entry + 2 * sorted - 2, entry + 2 * sorted) <= 0) sorted++;
    if (sorted < count) qsort(entry, count, 2 * sizeof *entry, compare_entries);
    bool done = put_number(self, count, 4);
    for (; done && count--; entry += 2) {
        if (has_order(entry))
            done = put_value(self, entry[0], depth) && put_value(self, entry[1], depth);
        else if (self->stream && self->stream->hashing) // to number these tables would take an order
            done = put_number(self, TIDE_DATA_HANDLE, 1) &&
                   (has_order(entry + 1) ? put_value(self, entry[1], depth) : put_number(self, TIDE_DATA_HANDLE, 1));
        else
            done = fail(self, TIDE_INVALID, "it has a key that is not a boolean, a number or a string");
    }
    return done;
}

static bool put_table(writer *self, size_t table, unsigned depth) {
    td_any_stream *stream = self->stream;
    size_t *mark = &td_graph_at(self->graph, table)->mark;
    if (stream) {
        if (!*mark && !TD_PUSH(stream->heap, stream->numbered, table)) return fail(self, TIDE_NO_MEMORY, no_memory);
        if (!*mark) *mark = stream->numbered.count;
        return put_tagged(self, TIDE_DATA_NUMBERED, *mark - 1, 4);
    }
    if (*mark) return fail(self, TIDE_INVALID, "it holds a table that contains itself");
    if (depth == TIDE_MAX_DATA_DEPTH) return fail(self, TIDE_LIMIT, "its tables are nested more than 200 deep");
    *mark = 1;
    bool done = put_number(self, TIDE_DATA_TABLE, 1) && put_entries(self, table, depth + 1);
    *mark = 0;
    return done;
}

// A long string may be held many times, so a hash takes its digest instead of its bytes.
static bool put_string(writer *self, tide_datum string) {
    if (!put_tagged(self, TIDE_DATA_STRING, string.length, 4)) return false;
    if (string.length <= 64 || !self->stream || !self->stream->hashing) return put(self, string.as.text, string.length);
    uint64_t digest = 0, word = 0;
    for (size_t at = 0; at < string.length; at++) {
        word = word << 8 | (unsigned char)string.as.text[at];
        if (at % 8 == 7) digest = td_hash_mix(digest, word);
    }
    return put_number(self, td_hash_mix(digest, word), 8);
}

static bool put_value(writer *self, tide_datum value, unsigned depth) {
    switch (value.tag) {
    case TIDE_DATA_INTEGER: return put_tagged(self, value.tag, (uint64_t)value.as.integer, 8);
    case TIDE_DATA_FLOAT: return put_tagged(self, value.tag, float_bits(value.as.number), 8);
    case TIDE_DATA_STRING: return put_string(self, value);
    case TIDE_DATA_TABLE: return put_table(self, value.as.table, depth);
    case TIDE_DATA_HANDLE:
        if (!self->stream || !self->stream->hashing) return fail(self, TIDE_INVALID, value.as.why);
        return put_number(self, value.tag, 1);
    default: return put_number(self, value.tag, 1);
    }
}

tide_status tide_any_encode(const tide_any_box *box, tide_bytes *data, const char **why) {
    writer output = {NULL, td_graph_open(data->allocator, TIDE_TO_ENCODE), data, data->length, TIDE_OK, NULL};
    tide_datum value;
    if (output.graph && box->of->freeze(box, TIDE_TO_ENCODE, output.graph, &value) == TIDE_OK)
        put_value(&output, value, 0);
    else
        fail(&output, TIDE_NO_MEMORY, no_memory);
    td_graph_close(output.graph);
    if (output.status != TIDE_OK) *why = output.why;
    return output.status;
}

// A box that has no `freeze` is encoded and read back, which gives what a load would make of it.
static tide_status freeze_encoded(td_any_stream *stream, const tide_any_box *box, tide_datum *value) {
    tide_bytes data = {.allocator = stream->heap->allocator};
    *value = (tide_datum){TIDE_DATA_HANDLE, 0, {.why = "its value is not plain data"}};
    tide_status status = box->of->encode ? box->of->encode(box, &data, &value->as.why) : TIDE_INVALID;
    td_any_stream own = {.heap = stream->heap, .graph = stream->graph};
    if (status == TIDE_OK)
        status = read_whole(&own, data.data, data.length, value);
    else if (status != TIDE_NO_MEMORY)
        status = TIDE_OK;
    TD_RELEASE(own.heap, own.numbered);
    tide_bytes_free(&data);
    return status;
}

// A value is followed by the entries of each table that it gives a number to. Nil is no bytes.
static bool put_whole(writer *self, tide_datum value) {
    td_any_stream *stream = self->stream;
    size_t next = stream->numbered.count;
    bool done = value.tag == TIDE_DATA_NIL || put_value(self, value, 0);
    while (done && next < stream->numbered.count) done = put_entries(self, stream->numbered.items[next++], 0);
    return done;
}

tide_status td_any_write(td_any_stream *stream, tide_any_box *box, tide_bytes *out) {
    tide_datum value;
    if (!stream->graph) stream->graph = td_graph_open(stream->heap->allocator, TIDE_TO_ENCODE);
    tide_status status = stream->graph ? td_graph_freeze(stream->graph, box, &value) : TIDE_NO_MEMORY;
    if (status == TIDE_ABSENT) status = freeze_encoded(stream, box, &value);
    if (status != TIDE_OK) return status == TIDE_NO_MEMORY ? td_fail(stream->heap, status, "%s", no_memory) : status;

    writer output = {stream, stream->graph, out, out->length, TIDE_OK, NULL};
    return put_whole(&output, value) ? TIDE_OK : td_fail(stream->heap, output.status, "%s", output.why);
}

// This takes no reference to the box, so a worker thread may call it.
static bool write_alone(td_heap *heap, const tide_any_box *box, tide_bytes *out) {
    td_any_stream stream = {.heap = heap, .graph = td_graph_open(heap->allocator, TIDE_TO_ENCODE)};
    tide_datum value;
    bool done = stream.graph && box->of->freeze(box, TIDE_TO_ENCODE, stream.graph, &value) == TIDE_OK &&
                put_whole(&(writer){&stream, stream.graph, out, 0, TIDE_OK, NULL}, value);
    td_any_stream_end(&stream);
    return done;
}

static bool encode(td_heap *heap, const tide_any_box *box, bool frozen, tide_bytes *data) {
    const char *why = NULL;
    if (frozen) return write_alone(heap, box, data);
    return box->of->encode && box->of->encode(box, data, &why) == TIDE_OK && data->length;
}

bool td_any_same_data(td_heap *heap, tide_any a, tide_any b, bool as_default) {
    if (!a.box || !b.box) return false;
    bool frozen = tide_any_graph(a.box, NULL) && tide_any_graph(b.box, NULL);
    if (!frozen && !as_default) return false;
    tide_bytes left = {.allocator = heap->allocator}, right = left;
    bool same = encode(heap, a.box, frozen, &left) && encode(heap, b.box, frozen, &right) &&
                left.length == right.length && memcmp(left.data, right.data, left.length) == 0;
    tide_bytes_free(&left);
    tide_bytes_free(&right);
    return same;
}

// Finding the `any` values inside a value, and giving them copies of their plain data.

static bool shows_any_itself(const tide_type *type) {
    for (size_t i = 0; i < type->field_count; i++)
        if (type->fields[i].type->has_any) return true;
    return type->element && type->element->has_any;
}

typedef struct proxy_visit {
    td_any_fn visit;
    void *context;
    bool replaced;
} proxy_visit;

static tide_status visit_in_proxy(void *context, tide_any *any) {
    proxy_visit *self = context;
    const tide_any_box *before = any->box;
    tide_status status = self->visit(self->context, any);
    self->replaced |= any->box != before;
    return status;
}

static tide_status each_by_proxy(const tide_type *type, void *value, td_any_fn visit, void *context) {
    proxy_visit self = {visit, context, false};
    td_spare proxy;
    TD_TRY(td_proxy_read(&proxy, type, value));
    tide_status status = td_any_each(type->proxy, proxy.value, visit_in_proxy, &self);
    if (status == TIDE_OK && self.replaced) status = td_proxy_write(type, value, proxy.value);
    td_spare_destroy(&proxy);
    return status;
}

tide_status td_any_each(const tide_type *type, void *value, td_any_fn visit, void *context) {
    if (!type->has_any) return TIDE_OK;
    if (type->kind == TIDE_ANY) return ((tide_any *)value)->box ? visit(context, value) : TIDE_OK;
    if (type->proxy && !shows_any_itself(type)) return each_by_proxy(type, value, visit, context);
    if (type->key) {
        for (tide_map_entry entry = {0}; tide_map_next(type, value, &entry);)
            TD_TRY(td_any_each(type->element, entry.value, visit, context));
    } else if (type->kind == TIDE_KIND_VARIANT) {
        const tide_field *held = tide_variant_case(type, value);
        if (held) return td_any_each(held->type, (char *)value + held->offset, visit, context);
    } else if (type->kind == TIDE_KIND_STRUCT) {
        for (size_t i = 0; i < type->field_count; i++)
            TD_TRY(td_any_each(type->fields[i].type, (char *)value + type->fields[i].offset, visit, context));
    } else {
        for (size_t i = 0, count = tide_list_count(type, value); i < count; i++)
            TD_TRY(td_any_each(type->element, tide_list_at(type, value, i), visit, context));
    }
    return TIDE_OK;
}

tide_status td_separate(void *separator, tide_any *any) {
    td_separator *self = separator;
    tide_datum value;
    if (!any->box->of->freeze) return TIDE_OK;
    if (!self->graph) self->graph = td_graph_open(self->heap->allocator, self->purpose);
    tide_status status = self->graph ? td_graph_freeze(self->graph, any->box, &value) : TIDE_NO_MEMORY;
    if (status == TIDE_ABSENT) return TIDE_OK;
    tide_any_box *copy = status != TIDE_OK               ? NULL
                         : value.tag == TIDE_DATA_HANDLE ? value.as.handle
                                                         : td_graph_new_box(self->graph, value);
    if (!copy) return td_fail(self->heap, TIDE_NO_MEMORY, "out of memory copying the data of an `any` value");
    td_box_release(any->box);
    any->box = copy;
    return TIDE_OK;
}

size_t td_separator_end(td_separator *separator) {
    size_t bytes =
        separator->graph && td_atomic_get(&separator->graph->references) > 1 ? td_graph_memory(separator->graph) : 0;
    td_graph_close(separator->graph);
    separator->graph = NULL;
    return bytes;
}
