// Writes the type table: types in declaration order, each after those it uses. Layouts, hooks and traits belong to
// the program and not to the state, so they are left out.
#include "serial/type_table.h"

static uint32_t number_of(const td_type_numbers *numbers, const tide_type *type) {
    return type->kind <= TIDE_ANY ? (uint32_t)type->kind : numbers->by_id.items[type->id];
}

static bool by_proxy(const td_codec *codec) { return codec->proxy && !codec->unstorable; }

// The codec of a type that `enter` has met.
static const td_codec *codec_of(const td_codecs *codecs, const tide_type *type) {
    return codecs->by_id.items[type->id];
}

// Gives a number to a type and those it uses, unless it cannot be stored. A struct always gets one, if need be
// without some of its fields, since queries may name it even while it has no values.
static tide_status enter(td_codecs *codecs, td_type_numbers *numbers, const tide_type *type) {
    if (!type) return TIDE_OK;
    const td_codec *codec = td_codec_of(codecs, type);
    if (!codec) return TIDE_NO_MEMORY;
    if (number_of(numbers, type) || (codec->unstorable && type->kind != TIDE_KIND_STRUCT)) return TIDE_OK;
    if (by_proxy(codec)) {
        TD_TRY(enter(codecs, numbers, type->proxy));
    } else {
        TD_TRY(enter(codecs, numbers, type->key));
        TD_TRY(enter(codecs, numbers, type->element));
        for (size_t i = 0; i < type->field_count; i++) TD_TRY(enter(codecs, numbers, type->fields[i].type));
    }
    numbers->by_id.items[type->id] = (uint32_t)(TD_FIRST_STORED_TYPE + numbers->table.count);
    return TD_PUSH(codecs->heap, numbers->table, type) ? TIDE_OK : TIDE_NO_MEMORY;
}

static void write_attributes(td_writer *writer, const tide_attributes *attributes, uint32_t present) {
    const tide_bound bounds[] = {attributes->min, attributes->max, attributes->step};
    const char *const texts[] = {attributes->was, attributes->label, attributes->tooltip, attributes->category};
    if (attributes->readonly) present |= TD_STORED_READONLY;
    if (attributes->transient) present |= TD_STORED_TRANSIENT;
    if (attributes->hidden) present |= TD_STORED_HIDDEN;
    if (attributes->relation) present |= TD_STORED_RELATION;
    if (attributes->exclusive) present |= TD_STORED_EXCLUSIVE;
    if (attributes->symmetric) present |= TD_STORED_SYMMETRIC;
    if (attributes->cascade) present |= TD_STORED_CASCADE;
    for (unsigned i = 0; i < 3; i++) present |= bounds[i].given ? TD_STORED_FIRST_BOUND << i : 0;
    for (unsigned i = 0; i < 4; i++) present |= texts[i] ? TD_STORED_FIRST_TEXT << i : 0;
    td_write_u32(writer, present);
    for (unsigned i = 0; i < 3; i++)
        if (bounds[i].given) td_write_f64(writer, bounds[i].value);
    for (unsigned i = 0; i < 4; i++)
        if (texts[i]) td_write_text(writer, texts[i]);
}

// A default that cannot be stored, such as a function in an `any`, is no reason to refuse the save.
static tide_status try_default(td_heap *heap, const td_codec *codec, const void *value) {
    if (codec->flat) return TIDE_OK;
    td_writer trial;
    td_writer_init(&trial, heap, NULL);
    return td_encode(&trial, codec, value, 1, NULL);
}

static tide_status write_field(td_writer *writer, td_codecs *codecs, const td_type_numbers *numbers,
                               const tide_field *field) {
    const td_codec *codec = codec_of(codecs, field->type);
    tide_status tried = TIDE_ABSENT;
    if (field->default_value && !codec->unstorable) tried = try_default(writer->heap, codec, field->default_value);
    if (tried == TIDE_NO_MEMORY) return tried;

    td_write_text(writer, field->name);
    td_write_u32(writer, codec->unstorable ? TIDE_BOOL : number_of(numbers, field->type));
    write_attributes(writer, &field->attributes,
                     (td_field_transient(field) ? TD_STORED_TRANSIENT : 0) |
                         (tried == TIDE_OK ? TD_STORED_DEFAULT : 0));
    return tried == TIDE_OK ? td_encode(writer, codec, field->default_value, 1, NULL) : TIDE_OK;
}

// A field whose type cannot be stored is left out. A variant's case of such a type is written as a transient bool, so
// that later cases keep their indices.
static tide_status write_fields(td_writer *writer, td_codecs *codecs, const td_type_numbers *numbers,
                                const tide_type *type) {
    bool all = type->kind == TIDE_KIND_VARIANT;
    size_t count = 0;
    for (size_t i = 0; i < type->field_count; i++) count += all || !codec_of(codecs, type->fields[i].type)->unstorable;
    td_write_count(writer, count);
    for (size_t i = 0; i < type->field_count; i++)
        if (all || !codec_of(codecs, type->fields[i].type)->unstorable)
            TD_TRY(write_field(writer, codecs, numbers, &type->fields[i]));
    return TIDE_OK;
}

static void write_members(td_writer *writer, const tide_type *type) {
    td_write_count(writer, type->member_count);
    for (size_t i = 0; i < type->member_count; i++) {
        td_write_text(writer, type->members[i].name);
        td_write_u64(writer, (uint64_t)type->members[i].value);
        write_attributes(writer, &type->members[i].attributes, 0);
    }
}

static tide_status write_entry(td_writer *writer, td_codecs *codecs, const td_type_numbers *numbers,
                               const tide_type *type) {
    bool proxied = by_proxy(codec_of(codecs, type));
    td_write_u8(writer, proxied ? TD_STORED_PROXY : (uint8_t)type->kind);
    td_write_text(writer, td_type_of(type)->unnamed ? NULL : type->name);
    write_attributes(writer, &type->attributes, 0);
    if (proxied) {
        td_write_u32(writer, number_of(numbers, type->proxy));
        return TIDE_OK;
    }
    if (type->kind == TIDE_KIND_STRUCT || type->kind == TIDE_KIND_VARIANT)
        return write_fields(writer, codecs, numbers, type);
    if (type->key) td_write_u32(writer, number_of(numbers, type->key));
    if (type->element) td_write_u32(writer, number_of(numbers, type->element));
    if (type->kind == TIDE_KIND_ARRAY) td_write_count(writer, type->length);
    if (type->kind == TIDE_KIND_ENUM || type->kind == TIDE_KIND_FLAGS) write_members(writer, type);
    return TIDE_OK;
}

tide_status td_type_table_write(td_writer *writer, td_codecs *codecs, const td_registry *registry,
                                td_type_numbers *numbers) {
    const td_type_slot *slots = registry->slots.items;
    if (!TD_RESERVE(writer->heap, numbers->by_id, registry->slots.count)) return TIDE_NO_MEMORY;
    memset(numbers->by_id.items, 0, registry->slots.count * sizeof *numbers->by_id.items);
    numbers->by_id.items[TD_HIDDEN] = TD_HIDDEN;
    for (tide_type_id id = slots[0].next; id; id = slots[id].next)
        if (slots[id].type && !td_type_of(slots[id].type)->unnamed) TD_TRY(enter(codecs, numbers, slots[id].type));

    td_write_count(writer, numbers->table.count);
    for (size_t i = 0; i < numbers->table.count; i++)
        TD_TRY(write_entry(writer, codecs, numbers, numbers->table.items[i]));
    return writer->status;
}

void td_type_numbers_free(td_heap *heap, td_type_numbers *numbers) {
    TD_RELEASE(heap, numbers->by_id);
    TD_RELEASE(heap, numbers->table);
}
