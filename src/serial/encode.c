// Encodes values for a save or a hash. Only what a codec lists is read, so padding and transient fields never get out.
#include "serial/codec.h"

#include "reflect/any.h"

#include <stdio.h>

enum { PATH_SIZE = 256 };

typedef struct encoder {
    td_writer *writer;
    tide_bytes plain_data; // of the latest `any`
    unsigned unordered;    // how many maps it is in whose order must not count, and so must not number tables
    size_t failed;         // the index at which the latest call of encode_all failed
    char path[PATH_SIZE];  // to the value that failed, built from its end as the calls return
} encoder;

static tide_status encode_one(encoder *coder, const td_codec *codec, const char *value);

static tide_status failed_at(encoder *coder, tide_status status, const char *format, ...) TIDE_PRINTF(3);
static tide_status failed_at(encoder *coder, tide_status status, const char *format, ...) {
    char step[PATH_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(step, sizeof step, format, arguments);
    va_end(arguments);
    size_t added = strlen(step);
    memmove(coder->path + added, coder->path, PATH_SIZE - 1 - added);
    memcpy(coder->path, step, added);
    return status;
}

// Values that fit in the writer's room go a run at a time, each run down all the values.
static void encode_flat(td_writer *writer, const td_codec *codec, const char *values, size_t count) {
    size_t size = codec->type->size, stored = codec->least;
    if (codec->run_count == 1 && stored == size) {
        td_write_scalars(writer, codec->runs[0].scalar, values, count * codec->runs[0].count);
        return;
    }
    for (size_t most = TD_MAX_ROOM / stored, now; count; count -= now, values += now * size) {
        now = most < 8 ? 1 : count < most ? count : most;
        unsigned char *to = now > 1 ? td_write_room(writer, now * stored) : NULL;
        for (const td_scalar_run *run = codec->runs; run < codec->runs + codec->run_count; run++) {
            size_t width = td_scalar_width(run->scalar);
            if (!to) td_write_scalars(writer, run->scalar, values + run->offset, run->count);
            for (size_t i = 0; to && i < run->count; i++, to += width)
                td_scalars_copy(run->scalar, to, stored, values + run->offset + i * width, size, now);
        }
    }
}

static tide_status encode_all(encoder *coder, const td_codec *codec, const char *values, size_t count) {
    if (codec->flat) {
        if (codec->least) encode_flat(coder->writer, codec, values, count);
        return TIDE_OK;
    }
    for (size_t i = 0; i < count; i++) {
        tide_status status = encode_one(coder, codec, values + i * codec->type->size);
        coder->failed = i;
        TD_TRY(status);
    }
    return TIDE_OK;
}

static tide_status encode_proxy(encoder *coder, const td_codec *codec, const char *value) {
    td_spare proxy;
    TD_TRY(td_proxy_read(&proxy, codec->type, value));
    tide_status status = encode_all(coder, codec->proxy, proxy.value, 1);
    td_spare_destroy(&proxy);
    return status;
}

static tide_status encode_any(encoder *coder, const tide_any *any) {
    td_any_stream *shared = coder->writer->data;
    td_any_stream own = {.heap = coder->writer->heap, .hashing = shared && shared->hashing};
    coder->plain_data.length = 0;
    tide_status status = TIDE_OK;
    if (any->box) status = td_any_write(shared && !coder->unordered ? shared : &own, any->box, &coder->plain_data);
    td_any_stream_end(&own);
    TD_TRY(status);
    td_write_blob(coder->writer, coder->plain_data.data, coder->plain_data.length);
    return TIDE_OK;
}

static tide_status encode_part(encoder *coder, const td_codec_part *part, const char *value) {
    tide_status status = part->codec ? encode_all(coder, part->codec, value + part->field->offset, 1) : TIDE_OK;
    return status == TIDE_OK ? TIDE_OK : failed_at(coder, status, ".%s", part->field->name);
}

static tide_status encode_variant(encoder *coder, const td_codec *codec, const char *value) {
    uint32_t index;
    memcpy(&index, value, sizeof index);
    if (index >= codec->part_count)
        return td_fail(coder->writer->heap, TIDE_INVALID, "%s has no case %lu", codec->type->name,
                       (unsigned long)index);
    td_write_u32(coder->writer, index);
    return encode_part(coder, &codec->parts[index], value);
}

static tide_status encode_sequence(encoder *coder, const td_codec *codec, const char *value) {
    const tide_type *type = codec->type;
    size_t count = tide_list_count(type, value);
    bool is_list = type->kind == TIDE_KIND_LIST, filler = is_list && codec->element->least == 0;
    if (is_list) td_write_count(coder->writer, count);
    size_t together = type->list_ops || filler ? 1 : count;
    for (size_t i = 0; i < count; i += together) {
        if (filler) td_write_u8(coder->writer, 0); // so that a count can be checked against the file's length
        tide_status status = encode_all(coder, codec->element, tide_list_at(type, value, i), together);
        if (status != TIDE_OK) return failed_at(coder, status, "[%zu]", i + coder->failed);
    }
    return TIDE_OK;
}

static tide_status failed_at_key(encoder *coder, tide_status status, const tide_type *type, const void *key) {
    if (type->kind != TIDE_STRING) return failed_at(coder, status, "[%lld]", (long long)tide_integer_get(type, key));
    const tide_string *text = key;
    return failed_at(coder, status, "[%.*s]", text->length < 64 ? (int)text->length : 64, text->data ? text->data : "");
}

// A host's map may not keep its order when copied, so a hash takes the sum of its entries' own digests.
static tide_status encode_map(encoder *coder, const td_codec *codec, const char *value) {
    td_writer *writer = coder->writer;
    td_write_count(writer, tide_map_count(codec->type, value));
    bool unordered = codec->hashing && codec->type->map_ops;
    uint64_t before = unordered ? td_writer_finish(writer) : 0, entries = 0;
    coder->unordered += unordered;
    for (tide_map_entry entry = {0}; tide_map_next(codec->type, value, &entry);) {
        tide_status status = encode_all(coder, codec->key, entry.key, 1);
        if (status == TIDE_OK && codec->element) status = encode_all(coder, codec->element, entry.value, 1);
        if (status != TIDE_OK) return failed_at_key(coder, status, codec->key->type, entry.key);
        if (unordered) entries += td_writer_finish(writer);
    }
    coder->unordered -= unordered;
    if (unordered) td_write_u64(writer, td_hash_mix(before, entries));
    return TIDE_OK;
}

static tide_status encode_one(encoder *coder, const td_codec *codec, const char *value) {
    if (codec->proxy) return encode_proxy(coder, codec, value);
    switch (codec->type->kind) {
    case TIDE_STRING: {
        const tide_string *string = (const void *)value;
        td_write_blob(coder->writer, string->data, string->length);
        return TIDE_OK;
    }
    case TIDE_KIND_STRUCT:
        for (size_t i = 0; i < codec->part_count; i++) TD_TRY(encode_part(coder, &codec->parts[i], value));
        return TIDE_OK;
    case TIDE_ANY: return encode_any(coder, (const void *)value);
    case TIDE_KIND_VARIANT: return encode_variant(coder, codec, value);
    case TIDE_KIND_ARRAY:
    case TIDE_KIND_LIST: return encode_sequence(coder, codec, value);
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: return encode_map(coder, codec, value);
    default: // opaque, since numbers are flat; only a hash gets here
        if (codec->type->hooks.hash) td_write_u64(coder->writer, codec->type->hooks.hash(codec->type, value));
        return TIDE_OK;
    }
}

tide_status td_encode(td_writer *writer, const td_codec *codec, const void *values, size_t count, size_t *failed) {
    encoder coder = {.writer = writer, .plain_data.allocator = writer->heap->allocator};
    tide_status status = encode_all(&coder, codec, values, count);
    tide_bytes_free(&coder.plain_data);
    if (failed) *failed = coder.failed;
    if (status == TIDE_OK) return writer->status;
    return td_fail(writer->heap, status, "%s%s: %s", codec->type->name, coder.path, writer->heap->message);
}
