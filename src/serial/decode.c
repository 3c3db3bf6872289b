// Decodes stored values. It builds them through the ordinary operations on values, so whatever the bytes are, the
// result is a value that a host could have made. A count is checked before anything is allocated for it.
#include "serial/codec.h"

#include "reflect/any.h"

static void decode_flat(td_reader *reader, const td_codec *codec, char *values, size_t count) {
    size_t size = codec->type->size, stored = codec->least;
    const unsigned char *from = td_read_items(reader, count, stored);
    if (!from) return;
    bool whole = codec->run_count == 1 && stored == size;
    for (size_t most = TD_MAX_ROOM / stored, now; count; count -= now, values += now * size) {
        now = whole ? count : most < 8 ? 1 : count < most ? count : most;
        const unsigned char *at = from;
        for (const td_scalar_run *run = codec->runs; run < codec->runs + codec->run_count; run++) {
            td_scalar scalar = td_scalar_bits(run->scalar);
            size_t width = td_scalar_width(scalar);
            if (whole || now == 1)
                td_scalars_copy(scalar, values + run->offset, width, at, width, now * run->count);
            else
                for (size_t i = 0; i < run->count; i++)
                    td_scalars_copy(scalar, values + run->offset + i * width, size, at + i * width, stored, now);
            at += run->count * width;
        }
        from += now * stored;
    }
}

static void decode_proxy(td_reader *reader, const td_codec *codec, void *value) {
    td_spare proxy;
    if (reader->status != TIDE_OK || td_read_check(reader, td_spare_make(&proxy, codec->proxy->type, NULL)) != TIDE_OK)
        return;
    if (td_decode(reader, codec->proxy, proxy.value, 1) == TIDE_OK)
        td_read_check(reader, td_proxy_write(codec->type, value, proxy.value));
    td_spare_destroy(&proxy);
}

static void decode_bytes(td_reader *reader, const tide_type *type, void *value) {
    size_t length = 0;
    const char *data = td_read_blob(reader, &length);
    if (type->kind == TIDE_STRING) {
        td_read_check(reader, tide_string_set(type, value, data, length));
    } else if (length && reader->data) {
        td_read_check(reader, td_any_read(reader->data, type, value, data, length));
    } else if (length) {
        td_read_check(reader, tide_any_set_data(type, value, data, length));
    } else {
        tide_value_destroy(type, value);
        *(tide_any *)value = (tide_any){0};
    }
}

static void decode_part(td_reader *reader, const td_codec_part *part, char *value) {
    if (part->codec) td_decode(reader, part->codec, value + part->field->offset, 1);
}

static void decode_variant(td_reader *reader, const td_codec *codec, char *value) {
    uint32_t index = td_read_u32(reader);
    if (index >= codec->part_count)
        td_read_fail(reader, "%s has no case %lu", codec->type->name, (unsigned long)index);
    else if (td_read_check(reader, tide_variant_set(codec->type, value, index, NULL)) == TIDE_OK)
        decode_part(reader, &codec->parts[index], value);
}

static void decode_list(td_reader *reader, const td_codec *codec, void *list) {
    const tide_type *type = codec->type;
    size_t count = td_read_count(reader, codec->element->least);
    tide_list_clear(type, list);
    if (td_read_check(reader, td_list_reserve(type, list, count)) != TIDE_OK) return;
    if (!type->list_ops && codec->element->least && td_codec_fills(codec->element)) {
        tide_list *own = list;
        own->count = (uint32_t)count;
        decode_flat(reader, codec->element, own->items, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (td_read_check(reader, tide_list_insert(type, list, i, NULL)) != TIDE_OK) return;
        if (codec->element->least == 0) td_read_u8(reader);
        td_decode(reader, codec->element, tide_list_at(type, list, i), 1);
    }
}

static void decode_entry(td_reader *reader, const td_codec *codec, void *map, const void *key) {
    const tide_type *type = codec->type;
    if (tide_map_find(type, map, key))
        td_read_fail(reader, "a %s holds one key twice", type->name);
    else if (td_read_check(reader, tide_map_set(type, map, key, NULL)) == TIDE_OK && codec->element)
        td_decode(reader, codec->element, tide_map_find(type, map, key), 1);
}

// A map's default need not be empty. A walk over a host's map may not survive a removal, so it starts again.
static void clear_map(td_reader *reader, const tide_type *type, void *map) {
    for (tide_map_entry entry = {0}; reader->status == TIDE_OK && tide_map_next(type, map, &entry);) {
        td_read_check(reader, tide_map_remove(type, map, entry.key));
        if (type->map_ops) entry.cursor = 0;
    }
}

static void decode_map(td_reader *reader, const td_codec *codec, void *map) {
    size_t count = td_read_count(reader, codec->key->least + (codec->element ? codec->element->least : 0));
    clear_map(reader, codec->type, map);
    td_spare key;
    if (!count || reader->status != TIDE_OK ||
        td_read_check(reader, td_spare_make(&key, codec->key->type, NULL)) != TIDE_OK)
        return;
    for (size_t i = 0; i < count && td_decode(reader, codec->key, key.value, 1) == TIDE_OK; i++)
        decode_entry(reader, codec, map, key.value);
    td_spare_destroy(&key);
}

static void decode_one(td_reader *reader, const td_codec *codec, char *value) {
    if (codec->proxy) {
        decode_proxy(reader, codec, value);
        return;
    }
    switch (codec->type->kind) {
    case TIDE_STRING:
    case TIDE_ANY: decode_bytes(reader, codec->type, value); break;
    case TIDE_KIND_STRUCT:
        for (size_t i = 0; i < codec->part_count; i++) decode_part(reader, &codec->parts[i], value);
        break;
    case TIDE_KIND_VARIANT: decode_variant(reader, codec, value); break;
    case TIDE_KIND_ARRAY: td_decode(reader, codec->element, value, codec->type->length); break;
    case TIDE_KIND_LIST: decode_list(reader, codec, value); break;
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: decode_map(reader, codec, value); break;
    default: td_read_fail(reader, "%s has no stored form", codec->type->name); break; // numbers are flat
    }
}

tide_status td_decode(td_reader *reader, const td_codec *codec, void *values, size_t count) {
    if (!codec->flat)
        for (size_t i = 0; i < count && reader->status == TIDE_OK; i++)
            decode_one(reader, codec, (char *)values + i * codec->type->size);
    else if (codec->least)
        decode_flat(reader, codec, values, count);
    return reader->status;
}
