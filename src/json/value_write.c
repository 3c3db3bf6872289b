// Two values are the same to a scene exactly when their whole texts are. That one rule tells 0.0 from -0.0, compares an
// `any` by content, passes over transient fields, and matches a prefab's links with an instance's.
#include "json/value_write.h"

#include "json/data.h"

#include <stdio.h>
#include <tide/any.h>

static void put_value(td_value_writer *writer, const tide_type *type, const void *value, const td_trail *trail);

TD_NOINLINE void td_value_refuse(td_value_writer *writer, const td_trail *trail, const char *why) {
    writer->refused = true;
    if (writer->linker && writer->mode == TD_WRITING && writer->out.status == TIDE_OK)
        writer->out.status =
            td_fail(writer->out.heap, TIDE_INVALID, "cannot write %s: %s", td_trail_show(trail).text, why);
}

static void put_opaque(td_value_writer *writer, const td_trail *trail, const char *why) {
    td_put(&writer->out, "{ \"$opaque\": ");
    td_put_text(&writer->out, why);
    td_put_close(&writer->out);
    td_value_refuse(writer, trail, why);
}

static void put_string(td_value_writer *writer, tide_string string, const td_trail *trail) {
    if (!td_put_string(&writer->out, string.data, string.length))
        td_value_refuse(writer, trail, "the string is not UTF-8");
}

// The entity that a link means, or zero if it leads out of the scene.
static tide_entity follow(td_value_writer *writer, const void *link) {
    tide_entity entity = *(const tide_entity *)link;
    if (!writer->linker || !entity) return entity;
    if (writer->mode == TD_COMPARING_BASE) {
        if (entity - TD_LINK < writer->member_count) return writer->members[entity - TD_LINK];
        writer->refused = true; // a default that is some entity's id, which no load would remap
    }
    return writer->linker->rank(writer->linker->context, entity) ? entity : 0;
}

static void put_entity(td_value_writer *writer, tide_entity entity) {
    if (!entity)
        td_put(&writer->out, "null");
    else if (writer->linker && writer->mode == TD_WRITING)
        writer->linker->put(writer->linker->context, &writer->out, entity);
    else
        td_put_integer(&writer->out, (int64_t)entity, true);
}

static void put_integer(td_value_writer *writer, const tide_type *type, int64_t integer) {
    td_put_integer(&writer->out, integer, td_storage_kind(type) > TIDE_I64);
}

// C can store in an enum or in flags what no member stands for.
static TD_NOINLINE void put_stray(td_value_writer *writer, const tide_type *type, int64_t integer,
                                  const td_trail *trail) {
    char why[160];
    bool negative = integer < 0 && td_storage_kind(type) <= TIDE_I64;
    snprintf(why, sizeof why, "%s%llu is not a member of %s", negative ? "-" : "",
             (unsigned long long)(negative ? 0 - (uint64_t)integer : (uint64_t)integer), type->name);
    put_integer(writer, type, integer);
    td_value_refuse(writer, trail, why);
}

static void put_member(td_value_writer *writer, const tide_member *member, const td_trail *trail) {
    if (!td_put_text(&writer->out, member->name)) td_value_refuse(writer, trail, "its member's name is not UTF-8");
}

static void put_enum(td_value_writer *writer, const tide_type *type, int64_t integer, const td_trail *trail) {
    const tide_member *member = tide_member_of(type, integer);
    if (member)
        put_member(writer, member, trail);
    else
        put_stray(writer, type, integer, trail);
}

static void put_flags(td_value_writer *writer, const tide_type *type, int64_t bits, const td_trail *trail) {
    td_put(&writer->out, "[");
    for (size_t i = 0; i < type->member_count; i++) {
        if (!(bits & type->members[i].value)) continue;
        bits &= ~type->members[i].value;
        td_put_comma(&writer->out);
        put_member(writer, &type->members[i], trail);
    }
    if (bits) {
        td_put_comma(&writer->out);
        put_stray(writer, type, bits, trail);
    }
    td_put(&writer->out, "]");
}

static void put_any(td_value_writer *writer, const tide_any_box *box, const td_trail *trail) {
    td_output *out = &writer->out;
    if (!box) {
        td_put(out, "null");
        return;
    }
    tide_bytes data = {.allocator = out->heap->allocator};
    const char *why = "its value is not plain data";
    tide_status status = box->of->encode ? box->of->encode(box, &data, &why) : TIDE_INVALID;
    if (status == TIDE_NO_MEMORY) {
        td_output_check(out, td_fail(out->heap, status, "out of memory writing %s", td_trail_show(trail).text));
    } else if (status != TIDE_OK) {
        put_opaque(writer, trail, why);
    } else {
        why = td_data_write(out, data.data, data.length, TD_JSON_MAX_DEPTH - writer->depth);
        if (why) td_value_refuse(writer, trail, why);
    }
    tide_bytes_free(&data);
}

void td_element_write(td_value_writer *writer, const tide_type *type, const void *value, const void *initial,
                      const td_trail *trail) {
    bool merges = type->kind == TIDE_KIND_STRUCT || type->proxy, over_default = writer->over_default;
    writer->depth++;
    writer->over_default = true;
    if (merges && writer->linker && writer->mode == TD_WRITING)
        td_value_write(writer, type, value, initial ? initial : td_type_default(type), trail);
    else
        put_value(writer, type, value, trail);
    writer->over_default = over_default;
    writer->depth--;
}

static void put_variant(td_value_writer *writer, const tide_type *type, const char *value, const td_trail *trail) {
    const tide_field *held = tide_variant_case(type, value);
    if (!held) {
        put_opaque(writer, trail, "it holds no case");
        return;
    }
    td_put(&writer->out, "{");
    td_trail step = {trail, .name = held->name};
    if (!td_put_key(&writer->out, held->name)) td_value_refuse(writer, &step, "its name is not UTF-8");
    if (writer->linker && td_field_transient(held))
        td_put(&writer->out, "null");
    else
        td_element_write(writer, held->type, value + held->offset, held->default_value, &step);
    td_put_close(&writer->out);
}

static void put_sequence(td_value_writer *writer, const tide_type *type, const void *value, const td_trail *trail) {
    td_put(&writer->out, "[");
    for (size_t i = 0, count = tide_list_count(type, value); i < count; i++) {
        td_put_comma(&writer->out);
        td_element_write(writer, type->element, tide_list_at(type, value, i), NULL, &(td_trail){trail, .index = i});
    }
    td_put(&writer->out, "]");
}

// A key cannot be null, so an entry whose key leads out of the scene is left out.
tide_status td_entries_sort(td_value_writer *writer, const tide_type *type, const void *map, td_keys *entries) {
    for (tide_map_entry entry = {0}; tide_map_next(type, map, &entry);) {
        td_key key = td_key_of(type->key, entry.key);
        if (type->key->kind == TIDE_ENTITY) {
            key.integer = (int64_t)follow(writer, entry.key);
            if (!key.integer) continue;
            if (writer->linker) key.rank = writer->linker->rank(writer->linker->context, (tide_entity)key.integer);
        }
        key.key = entry.key;
        key.value = entry.value;
        if (!TD_PUSH(writer->out.heap, *entries, key)) return TIDE_NO_MEMORY;
    }
    td_keys_sort(entries);
    return TIDE_OK;
}

void td_key_write(td_value_writer *writer, const tide_type *type, const td_key *entry, const td_trail *trail) {
    const tide_type *of = type->key;
    int64_t integer = of->kind == TIDE_STRING ? 0 : tide_integer_get(of, entry->key);
    bool is_name = of->kind == TIDE_STRING || (of->kind == TIDE_KIND_ENUM && tide_member_of(of, integer)) ||
                   (of->kind == TIDE_ENTITY && writer->linker);
    const char *quote = type->kind == TIDE_KIND_MAP && !is_name ? "\"" : "";
    td_put(&writer->out, quote);
    if (of->kind == TIDE_STRING)
        put_string(writer, entry->text, trail);
    else if (of->kind == TIDE_ENTITY)
        put_entity(writer, (tide_entity)entry->integer);
    else if (of->kind == TIDE_KIND_ENUM)
        put_enum(writer, of, integer, trail);
    else
        put_integer(writer, of, integer);
    td_put(&writer->out, quote);
}

td_trail td_entry_trail(const tide_type *type, const td_key *entry, const td_trail *trail) {
    td_trail step = {trail, .key = entry->text.data, .index = entry->text.length};
    if (type->key->kind != TIDE_STRING) step.index = (size_t)tide_integer_get(type->key, entry->key);
    return step;
}

static void put_map(td_value_writer *writer, const tide_type *type, const void *map, const td_trail *trail) {
    td_output *out = &writer->out;
    td_keys entries = {0};
    td_output_check(out, td_entries_sort(writer, type, map, &entries));
    td_put(out, type->kind == TIDE_KIND_SET ? "[" : "{");
    for (size_t i = 0; i < entries.count; i++) {
        const td_key *entry = &entries.items[i];
        td_put_comma(out);
        td_key_write(writer, type, entry, trail);
        if (type->kind == TIDE_KIND_SET) continue;
        td_put(out, ": ");
        td_trail step = td_entry_trail(type, entry, trail);
        td_element_write(writer, type->element, entry->value, NULL, &step);
    }
    if (type->kind == TIDE_KIND_SET)
        td_put(out, "]");
    else
        td_put_close(out);
    TD_RELEASE(out->heap, entries);
}

static void put_value(td_value_writer *writer, const tide_type *type, const void *value, const td_trail *trail) {
    td_output *out = &writer->out;
    if (type->proxy || type->kind == TIDE_KIND_STRUCT) {
        td_value_write(writer, type, value, NULL, trail);
        return;
    }
    switch (type->kind) {
    case TIDE_BOOL: td_put(out, tide_integer_get(type, value) ? "true" : "false"); break;
    case TIDE_F32: td_put_float(out, (double)*(const float *)value, true); break;
    case TIDE_F64: td_put_float(out, *(const double *)value, false); break;
    case TIDE_STRING: put_string(writer, *(const tide_string *)value, trail); break;
    case TIDE_ENTITY: put_entity(writer, follow(writer, value)); break;
    case TIDE_ANY: put_any(writer, ((const tide_any *)value)->box, trail); break;
    case TIDE_KIND_ENUM: put_enum(writer, type, tide_integer_get(type, value), trail); break;
    case TIDE_KIND_FLAGS: put_flags(writer, type, tide_integer_get(type, value), trail); break;
    case TIDE_KIND_VARIANT: put_variant(writer, type, value, trail); break;
    case TIDE_KIND_ARRAY:
    case TIDE_KIND_LIST: put_sequence(writer, type, value, trail); break;
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: put_map(writer, type, value, trail); break;
    case TIDE_KIND_OPAQUE: put_opaque(writer, trail, "it is opaque; give it a proxy or make it transient"); break;
    default: put_integer(writer, type, tide_integer_get(type, value)); break;
    }
}

// Writes both texts after the output's end, and takes them back.
static bool same_text(td_value_writer *writer, const tide_type *type, const void *value, const void *base) {
    const td_trail *trail = &(td_trail){.name = type->name};
    tide_bytes *bytes = &writer->out.bytes;
    size_t start = bytes->length;
    writer->refused = false;
    writer->mode = TD_COMPARING;
    put_value(writer, type, value, trail);
    size_t length = bytes->length - start;
    writer->mode = TD_COMPARING_BASE;
    put_value(writer, type, base, trail);
    writer->mode = TD_WRITING;
    bool same = writer->out.status == TIDE_OK && !writer->refused && bytes->length - start == 2 * length &&
                memcmp(bytes->data + start, bytes->data + start + length, length) == 0;
    bytes->length = start;
    return same;
}

static bool is_written(const td_value_writer *writer, const tide_type *type, const tide_field *field) {
    return !writer->linker || !(type->attributes.transient || td_field_transient(field));
}

bool td_value_differs(td_value_writer *writer, const tide_type *type, const void *value, const void *base) {
    if (type->proxy) return !same_text(writer, type, value, base);
    const tide_type *unit = type->kind == TIDE_KIND_ARRAY ? type->element : type;
    if (td_storage_kind(unit) <= TIDE_F64 && memcmp(value, base, type->size) == 0) return false;
    if (type->kind <= TIDE_F64) { // only NaNs have the same text for different bits
        bool zero = (type->kind == TIDE_F32 && *(const float *)base == 0) ||
                    (type->kind == TIDE_F64 && *(const double *)base == 0);
        return zero || !tide_value_equal(type, value, base);
    }
    if (type->kind == TIDE_STRING) return !tide_value_equal(type, value, base);
    if (type->kind == TIDE_KIND_LIST && tide_list_count(type, value) != tide_list_count(type, base)) return true;
    if (type->kind != TIDE_KIND_STRUCT) return !same_text(writer, type, value, base);
    for (size_t i = 0; i < type->field_count; i++) {
        const tide_field *field = &type->fields[i];
        if (is_written(writer, type, field) &&
            td_value_differs(writer, field->type, (const char *)value + field->offset,
                             (const char *)base + field->offset))
            return true;
    }
    return false;
}

// An enum whose field declares no default starts as its first member. If it were left out, putting another member
// first would change the meaning of the scene.
static bool has_bare_enum(const tide_type *type, const char *value, bool declared) {
    if (type->proxy) return false;
    if (type->kind == TIDE_KIND_STRUCT) {
        for (size_t i = 0; i < type->field_count; i++) {
            const tide_field *field = &type->fields[i];
            if (!td_field_transient(field) && has_bare_enum(field->type, value + field->offset, field->default_value))
                return true;
        }
        return false;
    }
    if (declared) return false;
    if (type->kind == TIDE_KIND_ARRAY) return type->length && has_bare_enum(type->element, value, false);
    const tide_field *held = type->kind == TIDE_KIND_VARIANT ? tide_variant_case(type, value) : NULL;
    if (held) return !td_field_transient(held) && has_bare_enum(held->type, value + held->offset, held->default_value);
    return type->kind == TIDE_KIND_ENUM;
}

static void write_struct(td_value_writer *writer, const tide_type *type, const char *value, const char *base,
                         const td_trail *trail) {
    td_output *out = &writer->out;
    td_put(out, "{");
    writer->depth++;
    for (const tide_field *field = type->fields; field && field < type->fields + type->field_count; field++) {
        const char *own = value + field->offset, *under = base ? base + field->offset : NULL;
        if (!is_written(writer, type, field)) continue;
        if (under && !td_value_differs(writer, field->type, own, under) &&
            !(writer->over_default && has_bare_enum(field->type, own, field->default_value)))
            continue;
        td_trail step = {trail, .name = field->name};
        if (!td_put_key(out, field->name)) td_value_refuse(writer, &step, "its name is not UTF-8");
        td_value_write(writer, field->type, own, under, &step);
    }
    writer->depth--;
    td_put_close(out);
}

static TD_NOINLINE void write_proxy(td_value_writer *writer, const tide_type *type, const void *value, const void *base,
                                    const td_trail *trail) {
    if (writer->out.status != TIDE_OK) return; // a hook must not write over the first message
    td_spare proxy, base_proxy;
    tide_status status = td_proxy_read(&proxy, type, value);
    if (status != TIDE_OK) {
        if (status == TIDE_NO_MEMORY) writer->out.status = status;
        put_opaque(writer, trail, writer->out.heap->message);
        return;
    }
    status = base ? td_proxy_read(&base_proxy, type, base) : TIDE_ABSENT;
    if (status == TIDE_NO_MEMORY) writer->out.status = status;
    td_value_write(writer, type->proxy, proxy.value, status == TIDE_OK ? base_proxy.value : NULL, trail);
    td_spare_destroy(&proxy);
    if (status == TIDE_OK) td_spare_destroy(&base_proxy);
}

void td_value_write(td_value_writer *writer, const tide_type *type, const void *value, const void *base,
                    const td_trail *trail) {
    if (type->proxy)
        write_proxy(writer, type, value, base, trail);
    else if (type->kind == TIDE_KIND_STRUCT)
        write_struct(writer, type, value, base, trail);
    else
        put_value(writer, type, value, trail);
}
