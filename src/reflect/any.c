// The box that holds an `any` as plain data, between being loaded and being read by a script.
#include "reflect/value.h"

#include <string.h>
#include <tide/any.h>

// Snapshots share boxes and outlive the world, so a box has the allocator and not the world's heap.
typedef struct data_box {
    tide_any_box box;
    tide_allocator allocator;
    size_t length;
    unsigned char data[];
} data_box;

static void free_box(tide_any_box *box) {
    data_box *self = (data_box *)box;
    self->allocator.release(self->allocator.context, self, sizeof *self + self->length, TD_ALIGN);
}

static tide_status encode_box(const tide_any_box *box, tide_bytes *data, const char **why) {
    const data_box *self = (const data_box *)box;
    if (!data->allocator.allocate) data->allocator = self->allocator;
    if (tide_bytes_append(data, self->data, self->length)) return TIDE_OK;
    *why = "out of memory";
    return TIDE_NO_MEMORY;
}

// False when out of memory.
static bool new_box(const tide_any_class *of, tide_allocator allocator, const void *data, size_t length,
                    tide_any *out) {
    data_box *self = allocator.allocate(allocator.context, sizeof *self + length, TD_ALIGN);
    if (!self) return false;
    *self = (data_box){{of, 1}, allocator, length};
    memcpy(self->data, data, length);
    out->box = &self->box;
    return true;
}

// A binding makes one table of each box, so the users of a default cannot share theirs.
static tide_status duplicate_box(const tide_any_box *box, tide_any *out, const char **why) {
    const data_box *self = (const data_box *)box;
    if (new_box(box->of, self->allocator, self->data, self->length, out)) return TIDE_OK;
    *why = "out of memory";
    return TIDE_NO_MEMORY;
}

static const tide_any_class data_class = {.free = free_box, .encode = encode_box, .duplicate = duplicate_box};

typedef struct reader {
    const unsigned char *data;
    size_t at, length;
} reader;

static bool skip(reader *self, size_t bytes) {
    if (bytes > self->length - self->at) return false;
    self->at += bytes;
    return true;
}

static bool read_number(reader *self, size_t bytes, uint64_t *number) {
    if (!skip(self, bytes)) return false;
    *number = 0;
    for (size_t i = 1; i <= bytes; i++) *number = *number << 8 | self->data[self->at - i];
    return true;
}

static bool is_nan(uint64_t bits) { return bits << 1 > (uint64_t)0x7FF << 53; }

// What is wrong with the next value, or NULL.
static const char *find_fault(reader *self, unsigned depth, bool is_key) {
    const char *cut_short = "it is cut short";
    uint64_t tag = 0, number = 0;
    if (!read_number(self, 1, &tag)) return cut_short;
    switch (tag) {
    case TIDE_DATA_NIL: return is_key ? "a key is nil" : NULL;
    case TIDE_DATA_FALSE:
    case TIDE_DATA_TRUE: return NULL;
    case TIDE_DATA_INTEGER:
    case TIDE_DATA_FLOAT:
        if (!read_number(self, 8, &number)) return cut_short;
        return is_key && tag == TIDE_DATA_FLOAT && is_nan(number) ? "a key is NaN" : NULL;
    case TIDE_DATA_STRING: return read_number(self, 4, &number) && skip(self, (size_t)number) ? NULL : cut_short;
    case TIDE_DATA_TABLE:
        if (depth == TIDE_MAX_DATA_DEPTH) return "its tables nest too deep";
        if (!read_number(self, 4, &number)) return cut_short;
        for (uint64_t i = 0; i < number * 2; i++) {
            const char *fault = find_fault(self, depth + 1, i % 2 == 0);
            if (fault) return fault;
        }
        return NULL;
    default: return "it has an unknown tag";
    }
}

tide_status tide_any_set_data(const tide_type *type, tide_any *any, const void *data, size_t length) {
    TD_TRY(td_expect(type, data ? any : NULL, type && type->kind == TIDE_ANY, "an any"));
    td_heap *heap = td_type_heap(type);
    reader input = {data, 0, length};
    const char *fault = find_fault(&input, 0, false);
    if (!fault && input.at != length) fault = "more follows the value";
    if (fault) return td_fail(heap, TIDE_CORRUPT, "the data of an any is malformed at byte %zu: %s", input.at, fault);
    tide_any made = {0};
    if (input.data[0] != TIDE_DATA_NIL && !new_box(&data_class, heap->allocator, data, length, &made))
        return td_fail(heap, TIDE_NO_MEMORY, "out of memory allocating %zu bytes", length);
    tide_value_destroy(type, any);
    *any = made;
    return TIDE_OK;
}

static bool encode(tide_any any, tide_bytes *data) {
    const char *why = NULL;
    return any.box && any.box->of->encode && any.box->of->encode(any.box, data, &why) == TIDE_OK && data->length;
}

bool td_any_same_data(td_heap *heap, tide_any a, tide_any b) {
    tide_bytes left = {.allocator = heap->allocator}, right = left;
    bool same = encode(a, &left) && encode(b, &right) && left.length == right.length &&
                memcmp(left.data, right.data, left.length) == 0;
    tide_bytes_free(&left);
    tide_bytes_free(&right);
    return same;
}
