// Works out codecs. A type made only of numbers is flattened into runs, which are copied many values at a time.
#include "serial/codec.h"

#include <stdlib.h>

enum { COUNT_SIZE = 4 };

static size_t block_size(const tide_type *type) { return sizeof(td_codec) + type->field_count * sizeof(td_codec_part); }

// Proxies can make a stored value huge. `least` is only a lower bound, so it may be clamped.
static size_t bounded(uint64_t size) { return size < INT32_MAX ? (size_t)size : INT32_MAX; }

static void sign(td_codec *codec, uint64_t word) { codec->signature = td_hash_mix(codec->signature, word); }

static void add_run(td_codec *codec, td_scalar_run run) {
    td_scalar_run *last = codec->run_count ? &codec->runs[codec->run_count - 1] : NULL;
    if (last && last->scalar == run.scalar && last->offset + last->count * td_scalar_width(run.scalar) == run.offset)
        last->count += run.count;
    else if (codec->run_count < TD_MAX_RUNS)
        codec->runs[codec->run_count++] = run;
    else
        codec->flat = false;
}

static void add_runs(td_codec *codec, const td_codec *inner, size_t offset) {
    if (!inner->flat) codec->flat = false;
    for (size_t i = 0; codec->flat && i < inner->run_count; i++) {
        td_scalar_run run = inner->runs[i];
        run.offset += (uint32_t)offset;
        add_run(codec, run);
    }
}

static void plan_number(td_codec *codec) {
    const tide_type *type = codec->type;
    td_scalar scalar = type->kind == TIDE_BOOL  ? TD_SCALAR_BOOL
                       : type->kind == TIDE_F32 ? TD_SCALAR_F32
                       : type->kind == TIDE_F64 ? TD_SCALAR_F64
                       : type->size == 1        ? TD_SCALAR_8
                       : type->size == 2        ? TD_SCALAR_16
                       : type->size == 4        ? TD_SCALAR_32
                                                : TD_SCALAR_64;
    codec->flat = true;
    codec->least = type->size;
    add_run(codec, (td_scalar_run){scalar, 0, 1});
    for (size_t i = 0; i < type->member_count; i++) {
        sign(codec, tide_name_hash(type->members[i].name));
        sign(codec, (uint64_t)type->members[i].value);
    }
}

static void plan_array(td_codec *codec) {
    const td_codec *element = codec->element;
    size_t length = codec->type->length;
    sign(codec, length);
    codec->least = bounded((uint64_t)length * element->least);
    codec->flat = element->flat;
    if (td_codec_fills(element) && element->run_count == 1)
        add_run(codec, (td_scalar_run){element->runs[0].scalar, 0, element->runs[0].count * (uint32_t)length});
    else if (element->least)
        for (size_t i = 0; codec->flat && i < length; i++) add_runs(codec, element, i * element->type->size);
}

static void plan_struct(td_codec *codec) {
    codec->flat = true;
    for (size_t i = 0; i < codec->part_count; i++) {
        const td_codec_part *part = &codec->parts[i];
        codec->least = bounded((uint64_t)codec->least + part->codec->least);
        add_runs(codec, part->codec, part->field->offset);
    }
}

// Links the codec of a type inside, if there is one.
static bool link_inner(td_codecs *codecs, td_codec *codec, const tide_type *inner, const td_codec **out) {
    if (!inner) return true;
    *out = td_codec_of(codecs, inner);
    if (!*out) return false;
    if (!codec->unstorable) codec->unstorable = (*out)->unstorable;
    sign(codec, (*out)->signature);
    return true;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const td_codec_part *)a)->field->name, ((const td_codec_part *)b)->field->name);
}

static bool link_parts(td_codecs *codecs, td_codec *codec) {
    const tide_type *type = codec->type;
    for (size_t i = 0; i < type->field_count; i++) {
        const tide_field *field = &type->fields[i];
        bool transient = td_field_transient(field);
        if (transient && type->kind == TIDE_KIND_STRUCT) continue;
        td_codec_part *part = &codec->parts[codec->part_count++];
        part->field = field;
        sign(codec, tide_name_hash(field->name));
        if (!link_inner(codecs, codec, transient ? NULL : field->type, &part->codec)) return false;
    }
    if (codecs->hashing && type->kind == TIDE_KIND_STRUCT)
        qsort(codec->parts, codec->part_count, sizeof *codec->parts, by_name);
    return true;
}

static bool plan(td_codecs *codecs, td_codec *codec) {
    const tide_type *type = codec->type;
    if (td_struct_transient(type)) {
        sign(codec, type->kind);
        codec->flat = true;
        return true;
    }
    if (type->proxy) {
        if (!link_inner(codecs, codec, type->proxy, &codec->proxy)) return false;
        codec->signature = codec->proxy->signature;
        codec->least = codec->proxy->least;
        return true;
    }
    sign(codec, type->kind);
    if (!link_inner(codecs, codec, type->key, &codec->key) ||
        !link_inner(codecs, codec, type->element, &codec->element) || !link_parts(codecs, codec))
        return false;
    switch (type->kind) {
    case TIDE_KIND_STRUCT: plan_struct(codec); break;
    case TIDE_KIND_ARRAY: plan_array(codec); break;
    case TIDE_KIND_OPAQUE: codec->unstorable = type; break;
    case TIDE_ANY:
    case TIDE_STRING:
    case TIDE_KIND_VARIANT:
    case TIDE_KIND_LIST:
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: codec->least = COUNT_SIZE; break;
    default: plan_number(codec); break;
    }
    return true;
}

const td_codec *td_codec_of(td_codecs *codecs, const tide_type *type) {
    if (!TD_RESERVE(codecs->heap, codecs->by_id, (size_t)type->id + 1)) return NULL;
    while (codecs->by_id.count <= type->id) codecs->by_id.items[codecs->by_id.count++] = NULL;
    if (codecs->by_id.items[type->id]) return codecs->by_id.items[type->id];

    td_codec *codec = td_alloc_zero(codecs->heap, block_size(type));
    if (!codec) return NULL;
    codec->type = type;
    codec->hashing = codecs->hashing;
    if (plan(codecs, codec)) return codecs->by_id.items[type->id] = codec;
    td_free(codecs->heap, codec, block_size(type));
    return NULL;
}

void td_codecs_free(td_codecs *codecs) {
    for (size_t id = 0; id < codecs->by_id.count; id++) {
        td_codec *codec = codecs->by_id.items[id];
        if (codec) td_free(codecs->heap, codec, block_size(codec->type));
    }
    TD_RELEASE(codecs->heap, codecs->by_id);
}
