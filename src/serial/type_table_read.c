// Reads the type table into a scratch registry, which checks each entry as it would any declaration.
#include "serial/type_table.h"

#include <tide/value.h>

enum { LEAST_ENTRY = 13, LEAST_FIELD = 12, LEAST_MEMBER = 16 }; // bytes

// One entry as it is read, and what its descriptor points to.
typedef struct entry {
    td_reader *reader;
    td_stored_types *types;
    tide_type_desc desc;
    TD_ARRAY(tide_field_desc) fields;
    TD_ARRAY(tide_member) members;
    TD_ARRAY(char *) texts;
    TD_ARRAY(tide_place) defaults;
} entry;

const tide_type *td_read_type(td_reader *reader, const td_stored_types *types, const char **name) {
    uint32_t number = td_read_u32(reader);
    struct td_stored_type found = {0};
    if ((number >= TIDE_BOOL && number <= TIDE_ANY) || (name && number == TD_HIDDEN))
        found.type = td_registry_get(&types->registry, number);
    else if (number >= TD_FIRST_STORED_TYPE && number - TD_FIRST_STORED_TYPE < types->table.count)
        found = types->table.items[number - TD_FIRST_STORED_TYPE];
    else
        td_read_fail(reader, "there is no type number %lu", (unsigned long)number);
    if (name && found.type) *name = found.alias ? found.alias : found.type->name;
    return found.type;
}

static tide_type_ref read_ref(entry *e) {
    const tide_type *type = td_read_type(e->reader, e->types, NULL);
    return (tide_type_ref){.id = type ? type->id : 0};
}

static bool have_memory(entry *e, bool allocated) {
    return td_read_check(e->reader, allocated ? TIDE_OK : TIDE_NO_MEMORY) == TIDE_OK;
}

// Never NULL.
static const char *read_text(entry *e) {
    if (!have_memory(e, TD_RESERVE(e->reader->heap, e->texts, e->texts.count + 1))) return "";
    char *text = e->texts.items[e->texts.count++] = td_read_text(e->reader);
    return text ? text : "";
}

// Returns whether a default follows.
static bool read_attributes(entry *e, tide_attributes *attributes, uint32_t allowed) {
    tide_bound *bounds[] = {&attributes->min, &attributes->max, &attributes->step};
    const char **texts[] = {&attributes->was, &attributes->label, &attributes->tooltip, &attributes->category};
    uint32_t present = td_read_u32(e->reader);
    if (present & ~allowed) td_read_fail(e->reader, "unknown attributes 0x%lx", (unsigned long)(present & ~allowed));
    attributes->readonly = present & TD_STORED_READONLY;
    attributes->transient = present & TD_STORED_TRANSIENT;
    attributes->hidden = present & TD_STORED_HIDDEN;
    attributes->relation = present & TD_STORED_RELATION;
    attributes->exclusive = present & TD_STORED_EXCLUSIVE;
    attributes->symmetric = present & TD_STORED_SYMMETRIC;
    attributes->cascade = present & TD_STORED_CASCADE;
    for (unsigned i = 0; i < 3; i++)
        if (present & (TD_STORED_FIRST_BOUND << i)) *bounds[i] = (tide_bound){true, td_read_f64(e->reader)};
    for (unsigned i = 0; i < 4; i++)
        if (present & (TD_STORED_FIRST_TEXT << i)) *texts[i] = read_text(e);
    return present & TD_STORED_DEFAULT;
}

static const void *read_default(entry *e, const tide_type *type) {
    const td_codec *codec = td_codec_of(&e->types->codecs, type);
    if (!have_memory(e, codec && TD_RESERVE(e->reader->heap, e->defaults, e->defaults.count + 1))) return NULL;
    void *value = tide_value_new(type, NULL);
    if (!have_memory(e, value)) return NULL;
    e->defaults.items[e->defaults.count++] = (tide_place){type, value};
    td_decode(e->reader, codec, value, 1);
    return value;
}

static void read_fields(entry *e) {
    for (size_t left = td_read_count(e->reader, LEAST_FIELD); left && e->reader->status == TIDE_OK; left--) {
        tide_field_desc field = {.name = read_text(e)};
        field.type = read_ref(e);
        if (read_attributes(e, &field.attributes, TD_STORED_ATTRIBUTES) && e->reader->status == TIDE_OK)
            field.default_value = read_default(e, td_registry_get(&e->types->registry, field.type.id));
        have_memory(e, TD_PUSH(e->reader->heap, e->fields, field));
    }
}

static void read_members(entry *e) {
    for (size_t left = td_read_count(e->reader, LEAST_MEMBER); left && e->reader->status == TIDE_OK; left--) {
        tide_member member = {.name = read_text(e)};
        member.value = (int64_t)td_read_u64(e->reader);
        read_attributes(e, &member.attributes, TD_STORED_ATTRIBUTES & ~TD_STORED_DEFAULT);
        have_memory(e, TD_PUSH(e->reader->heap, e->members, member));
    }
}

// A type that was stored as a struct becomes that struct under its own name, so that it can still be a component.
// Any other proxy stands in for its type, and is returned.
static const tide_type *read_proxy(entry *e) {
    const tide_type *proxy = td_read_type(e->reader, e->types, NULL);
    if (!proxy || proxy->kind != TIDE_KIND_STRUCT || !e->desc.name) return proxy;
    e->desc.kind = TIDE_KIND_STRUCT;
    for (const tide_field *field = proxy->fields; field < proxy->fields + proxy->field_count; field++) {
        tide_field_desc copy = {field->name, {.id = field->type->id}, 0, field->default_value, field->attributes};
        if (!have_memory(e, TD_PUSH(e->reader->heap, e->fields, copy))) break;
    }
    return NULL;
}

static void read_parts(entry *e, unsigned kind) {
    if (kind < TIDE_KIND_STRUCT || kind > TIDE_KIND_SET) {
        td_read_fail(e->reader, "there is no kind of type %u", kind);
        return;
    }
    e->desc.kind = (tide_kind)kind;
    if (kind == TIDE_KIND_STRUCT || kind == TIDE_KIND_VARIANT) {
        read_fields(e);
        return;
    }
    if (kind == TIDE_KIND_MAP || kind == TIDE_KIND_SET) e->desc.key = read_ref(e);
    if (kind != TIDE_KIND_SET) e->desc.element = read_ref(e);
    if (kind == TIDE_KIND_ARRAY) e->desc.length = td_read_u32(e->reader);
    if (kind == TIDE_KIND_ENUM || kind == TIDE_KIND_FLAGS) read_members(e);
}

// Codecs and earlier entries point at the types so far, so none may be replaced.
static const tide_type *declare(entry *e) {
    td_registry *registry = &e->types->registry;
    e->desc.fields = e->fields.items;
    e->desc.field_count = e->fields.count;
    e->desc.members = e->members.items;
    e->desc.member_count = e->members.count;
    size_t mark = registry->journal.count;
    tide_type_id id = 0;
    if (td_read_check(e->reader, td_registry_declare(registry, &e->desc, &id)) != TIDE_OK) return NULL;
    for (size_t i = mark; i < registry->journal.count; i++)
        if (registry->journal.items[i].before)
            td_read_fail(e->reader, "%s is described twice", registry->journal.items[i].before->name);
    return td_registry_get(registry, id);
}

static void read_entry(entry *e) {
    td_heap *heap = e->reader->heap;
    unsigned kind = td_read_u8(e->reader);
    const char *name = read_text(e);
    e->desc = (tide_type_desc){.name = *name ? name : NULL, .scripted = true};
    if (*name && td_registry_find(&e->types->registry, name)) td_read_fail(e->reader, "%s is described twice", name);
    read_attributes(e, &e->desc.attributes, TD_STORED_ATTRIBUTES & ~TD_STORED_DEFAULT);

    struct td_stored_type stored = {0};
    if (kind == TD_STORED_PROXY)
        stored.type = read_proxy(e);
    else
        read_parts(e, kind);
    if (!have_memory(e, TD_RESERVE(heap, e->types->table, e->types->table.count + 1))) return;
    if (stored.type)
        have_memory(e, (stored.alias = td_text_copy(heap, name)) != NULL);
    else
        stored.type = declare(e);
    e->types->table.items[e->types->table.count++] = stored;
}

static void release_entry(entry *e) {
    td_heap *heap = e->reader->heap;
    for (size_t i = 0; i < e->texts.count; i++) td_text_free(heap, e->texts.items[i]);
    for (size_t i = 0; i < e->defaults.count; i++)
        tide_value_free(e->defaults.items[i].type, e->defaults.items[i].value);
    TD_RELEASE(heap, e->fields);
    TD_RELEASE(heap, e->members);
    TD_RELEASE(heap, e->texts);
    TD_RELEASE(heap, e->defaults);
}

tide_status td_type_table_read(td_reader *reader, td_stored_types *types) {
    types->codecs.heap = reader->heap;
    TD_TRY(td_read_check(reader, td_registry_init(&types->registry, reader->heap)));
    for (size_t left = td_read_count(reader, LEAST_ENTRY); left && reader->status == TIDE_OK; left--) {
        entry e = {.reader = reader, .types = types};
        read_entry(&e);
        release_entry(&e);
    }
    return reader->status;
}

void td_stored_types_free(td_stored_types *types) {
    td_heap *heap = types->codecs.heap;
    if (!heap) return;
    for (size_t i = 0; i < types->table.count; i++) td_text_free(heap, types->table.items[i].alias);
    TD_RELEASE(heap, types->table);
    td_codecs_free(&types->codecs);
    td_registry_finish(&types->registry);
}
