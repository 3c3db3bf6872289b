// One function for each kind. With `from_table` each kind also takes what a script would write for it.
#include "json/value_read.h"

#include "json/data.h"
#include "json/hint.h"

#include <tide/any.h>

// One value and the tokens for it.
typedef struct job {
    const td_value_reader *reader;
    const tide_type *type;
    void *value;
    const td_token *token;
    const td_trail *trail;
    bool is_key; // of the map or set that the trail leads to
} job;

static TD_NOINLINE tide_status cannot_hold(const job *j, const char *advice) {
    const td_source *source = j->reader->source;
    bool inner = j->trail->parent != NULL;
    return td_source_fail(source, j->token->at, TIDE_CORRUPT, "%s%s%s%s%s cannot hold %s; %s",
                          j->is_key ? "a key of " : "", td_trail_show(j->trail).text, inner ? " is " : "",
                          inner ? j->type->name : "", inner ? " and" : "", td_token_show(source, j->token).text,
                          advice);
}

// Adds the position and the path to a message that a hook or a container left.
static tide_status located(const job *j, tide_status status) {
    const td_source *source = j->reader->source;
    if (status == TIDE_OK || status == TIDE_NO_MEMORY) return status;
    return td_source_fail(source, j->token->at, TIDE_CORRUPT, "%s: %s", td_trail_show(j->trail).text,
                          source->heap->message);
}

static tide_status read_element(const job *j, void *value, const td_token *token, size_t index) {
    return td_value_read(j->reader, j->type->element, value, token, &(td_trail){j->trail, .index = index});
}

static TD_NOINLINE tide_status refuse_integer(const job *j) {
    td_output advice = {.heap = j->reader->source->heap};
    td_put(&advice, "give a whole number from ");
    td_put_integer(&advice, (int64_t)td_whole_bits(td_whole_lowest(j->type->kind)), false);
    td_put(&advice, " to ");
    td_put_integer(&advice, (int64_t)td_whole_highest(j->type->kind).magnitude, true);
    td_put_bytes(&advice, "", 1);
    if (advice.status == TIDE_OK) advice.status = cannot_hold(j, advice.bytes.data);
    return td_output_finish(&advice, NULL);
}

// An object's keys are `quoted`, whatever their type.
static bool integer_of(const job *j, bool quoted, int64_t *out) {
    td_whole integer;
    tide_kind kind = td_storage_kind(j->type);
    if (j->token->kind != TD_JSON_NUMBER && !(quoted && j->token->kind == TD_JSON_STRING)) return false;
    if (!td_token_whole(j->token, &integer)) return false;
    *out = (int64_t)td_whole_bits(integer);
    bool bit_pattern = kind == TIDE_U64 && j->reader->source->from_table && td_whole_fits(integer, TIDE_I64);
    return bit_pattern || td_whole_fits(integer, kind);
}

static tide_status read_integer(const job *j, bool quoted) {
    int64_t integer = 0;
    return integer_of(j, quoted, &integer) ? tide_integer_set(j->type, j->value, integer) : refuse_integer(j);
}

static tide_status read_float(const job *j) {
    const td_token *token = j->token;
    bool single = j->type->kind == TIDE_F32;
    double number = 0;
    if (token->kind == TD_JSON_NUMBER)
        number = td_token_float(token, single);
    else if (!td_data_special_float(token, &number))
        return cannot_hold(j, "give a number, or \"NaN\", \"Infinity\" or \"-Infinity\"");
    float rounded = (float)number;
    memcpy(j->value, single ? (void *)&rounded : (void *)&number, j->type->size);
    return TIDE_OK;
}

static tide_status read_entity(const job *j, bool quoted) {
    const td_token *token = j->token;
    tide_entity entity = 0;
    if (token->kind != TD_JSON_NULL && j->reader->link) {
        uint32_t member = 0;
        if (token->kind != TD_JSON_STRING) return cannot_hold(j, "give an entity's id as a string, or null");
        TD_TRY(j->reader->link(j->reader->context, token, j->trail, &member));
        entity = TD_LINK + member;
    } else if (token->kind != TD_JSON_NULL) {
        td_whole integer;
        bool numeric = token->kind == (quoted ? TD_JSON_STRING : TD_JSON_NUMBER);
        if (!numeric || !td_token_whole(token, &integer) || integer.negative || integer.magnitude >> 53)
            return cannot_hold(j, "give an entity's number, or null");
        entity = integer.magnitude;
    }
    memcpy(j->value, &entity, sizeof entity);
    return TIDE_OK;
}

static TD_NOINLINE tide_status refuse_member(const job *j, const td_token *name) {
    td_hint hint = {.wrong = name};
    for (size_t i = 0; i < j->type->member_count; i++) td_hint_offer(&hint, j->type->members[i].name);
    return td_source_fail(j->reader->source, name->at, TIDE_CORRUPT, "%s: %s has no member %s%s",
                          td_trail_show(j->trail).text, j->type->name, td_token_show(j->reader->source, name).text,
                          td_hint_text(&hint));
}

const tide_member *td_member_named(const tide_type *type, const td_token *name) {
    if (name->kind != TD_JSON_STRING) return NULL;
    for (size_t i = 0; i < type->member_count; i++)
        if (td_token_is(name, type->members[i].name)) return &type->members[i];
    for (size_t i = 0; i < type->member_count; i++)
        if (td_token_is(name, type->members[i].attributes.was)) return &type->members[i];
    return NULL;
}

static tide_status read_enum(const job *j) {
    int64_t number = 0;
    const tide_member *member = td_member_named(j->type, j->token);
    if (!member && integer_of(j, false, &number)) member = tide_member_of(j->type, number);
    if (member) return tide_integer_set(j->type, j->value, member->value);
    return j->token->kind == TD_JSON_STRING ? refuse_member(j, j->token) : cannot_hold(j, "give a member's name");
}

static tide_status read_flags(const job *j) {
    int64_t bits = 0;
    if (!td_token_is_array(j->reader->source, j->token)) return cannot_hold(j, "give an array of members' names");
    TD_EACH_ELEMENT(name, j->token) {
        if (name->kind != TD_JSON_STRING)
            return cannot_hold(&(job){j->reader, j->type, j->value, name, .trail = j->trail}, "give members' names");
        const tide_member *member = td_member_named(j->type, name);
        if (!member) return refuse_member(j, name);
        bits |= member->value;
    }
    return tide_integer_set(j->type, j->value, bits);
}

static tide_status read_any(const job *j) {
    if (j->token->kind == TD_JSON_NULL) return tide_value_assign(j->type, j->value, j->type, &(tide_any){0});
    td_output data = {.heap = j->reader->source->heap};
    tide_status status = td_data_read(j->reader->source, j->token, j->trail, &data);
    if (status == TIDE_OK)
        status = located(j, tide_any_set_data(j->type, j->value, data.bytes.data, data.bytes.length));
    tide_bytes_free(&data.bytes);
    return status;
}

// Files mostly keep the order of the fields, so the search starts after the last one found.
const tide_field *td_field_named(const tide_type *type, const td_token *name, size_t *next) {
    for (size_t tried = 0; tried < type->field_count; tried++) {
        if (*next >= type->field_count) *next = 0;
        if (td_token_is(name, type->fields[(*next)++].name)) return &type->fields[*next - 1];
    }
    for (size_t i = 0; i < type->field_count; i++)
        if (td_token_is(name, type->fields[i].attributes.was)) return &type->fields[i];
    return NULL;
}

static TD_NOINLINE tide_status refuse_field(const job *j, const td_token *name) {
    td_hint hint = {.wrong = name};
    for (size_t i = 0; i < j->type->field_count; i++) td_hint_offer(&hint, j->type->fields[i].name);
    td_excerpt shown = td_token_text(name);
    return td_source_fail(j->reader->source, name->at, TIDE_CORRUPT, "%s.%s: %s has no %s '%s'%s",
                          td_trail_show(j->trail).text, shown.text, j->type->name,
                          j->type->kind == TIDE_KIND_VARIANT ? "case" : "field", shown.text, td_hint_text(&hint));
}

static tide_status read_field(const job *j, const tide_field *field, const td_token *token) {
    td_trail step = {j->trail, .name = field->name};
    return td_value_read(j->reader, field->type, (char *)j->value + field->offset, token, &step);
}

static bool is_noted(const td_lookup *skipped, tide_type_id owner, const td_token *key) {
    return skipped->count && td_lookup_next(skipped, td_hash_bytes(owner, key->text, key->length), &(size_t){0});
}

tide_status td_skip_key(const td_value_reader *reader, tide_type_id owner, const td_token *key) {
    if (!reader->skipped || reader->reread || is_noted(reader->skipped, owner, key)) return TIDE_OK;
    return td_lookup_insert(reader->source->heap, reader->skipped, td_hash_bytes(owner, key->text, key->length), 1);
}

bool td_key_was_skipped(const td_value_reader *reader, tide_type_id owner, const td_token *key) {
    return reader->reread && is_noted(reader->skipped, owner, key);
}

static tide_status read_struct(const job *j) {
    bool is_tag = !j->type->field_count;
    // Any component may be given as true, as in a spawn, so that files still load once a tag has gained fields.
    bool is_component = j->reader->link && !j->trail->parent;
    if (j->token->kind == TD_JSON_TRUE && (is_tag || is_component || j->reader->source->from_table)) return TIDE_OK;
    if (j->token->kind != TD_JSON_OBJECT) return cannot_hold(j, is_tag ? "give true" : "give an object of fields");
    size_t next = 0;
    TD_EACH_KEY(key, j->token) {
        const tide_field *field = td_field_named(j->type, key, &next);
        if (!field && !j->reader->skip_unknown) return refuse_field(j, key);
        if (!field) TD_TRY(td_skip_key(j->reader, j->type->id, key));
        if (!field || td_key_outdated(j->token, key, field->name, field->attributes.was)) continue;
        if (td_key_was_skipped(j->reader, j->type->id, key)) continue;
        TD_TRY(read_field(j, field, key + 1));
    }
    return TIDE_OK;
}

static tide_status read_variant(const job *j) {
    if (j->token->kind != TD_JSON_OBJECT || j->token->length != 1) return cannot_hold(j, "give exactly one case");
    size_t next = 0;
    const tide_field *held = td_field_named(j->type, j->token + 1, &next);
    if (!held) return refuse_field(j, j->token + 1);
    TD_TRY(located(j, tide_variant_set(j->type, j->value, (size_t)(held - j->type->fields), NULL)));
    if (td_field_transient(held) && j->token[2].kind == TD_JSON_NULL) return TIDE_OK;
    return read_field(j, held, j->token + 2);
}

static TD_NOINLINE tide_status reset(const job *j) {
    td_spare fresh;
    TD_TRY(td_spare_make(&fresh, j->type, NULL));
    td_spare_replace(&fresh, j->value);
    return TIDE_OK;
}

static tide_status read_sequence(const job *j) {
    const tide_type *type = j->type;
    bool is_list = type->kind == TIDE_KIND_LIST;
    if (!td_token_is_array(j->reader->source, j->token)) return cannot_hold(j, "give an array");
    if (!is_list && j->token->length > type->length)
        return td_source_fail(j->reader->source, j->token->at, TIDE_CORRUPT, "%s holds %zu elements, not %zu",
                              td_trail_show(j->trail).text, type->length, (size_t)j->token->length);
    if (is_list)
        tide_list_clear(type, j->value);
    else
        TD_TRY(reset(j));
    size_t index = 0;
    TD_EACH_ELEMENT(element, j->token) {
        if (is_list) TD_TRY(located(j, tide_list_insert(type, j->value, index, NULL)));
        TD_TRY(read_element(j, tide_list_at(type, j->value, index), element, index));
        index++;
    }
    return TIDE_OK;
}

// A script's sequence gives a map the keys 1 to n, which have no tokens: `token` is then NULL.
static tide_status read_key(const job *map, const td_token *token, int64_t place, td_key_value *key) {
    job j = {map->reader, map->type->key, key, token ? token : map->token, map->trail, .is_key = true};
    bool in_object = map->type->kind == TIDE_KIND_MAP && !map->reader->source->from_table;
    if (!token && j.type->kind != TIDE_STRING && j.type->kind != TIDE_ENTITY)
        return located(&j, tide_integer_set(j.type, key, place));
    if (j.token->kind == TD_JSON_NULL) return cannot_hold(&j, "a key is never null");
    if (j.type->kind == TIDE_ENTITY) return read_entity(&j, in_object);
    if (j.type->kind == TIDE_KIND_ENUM) return read_enum(&j);
    if (j.type->kind != TIDE_STRING) return read_integer(&j, map->type->kind == TIDE_KIND_MAP);
    if (j.token->kind != TD_JSON_STRING) return cannot_hold(&j, "give a string");
    key->string = (tide_string){j.token->text, j.token->length};
    return TIDE_OK;
}

tide_status td_key_read(const td_value_reader *reader, const tide_type *map, const td_token *token, td_key_value *key) {
    *key = (td_key_value){0};
    return read_key(&(job){reader, map, .token = token, .trail = &(td_trail){.name = map->name}}, token, 0, key);
}

static tide_status add_key(const job *j, td_keys *entries, const td_token *token, const td_token *value) {
    td_key_value key = {0};
    TD_TRY(read_key(j, token, (int64_t)entries->count + 1, &key));
    td_key entry = td_key_of(j->type->key, &key);
    entry.key = token;
    entry.value = value;
    return TD_PUSH(j->reader->source->heap, *entries, entry) ? TIDE_OK : TIDE_NO_MEMORY;
}

static tide_status gather_keys(const job *j, td_keys *entries) {
    const td_source *source = j->reader->source;
    if (j->type->kind == TIDE_KIND_SET) {
        if (!td_token_is_array(source, j->token)) return cannot_hold(j, "give an array");
        TD_EACH_ELEMENT(element, j->token) TD_TRY(add_key(j, entries, element, NULL));
    } else if (source->from_table && j->token->kind == TD_JSON_ARRAY) {
        TD_EACH_ELEMENT(element, j->token) TD_TRY(add_key(j, entries, NULL, element));
    } else {
        if (j->token->kind != TD_JSON_OBJECT) return cannot_hold(j, "give an object");
        TD_EACH_KEY(key, j->token) TD_TRY(add_key(j, entries, key, key + 1));
    }
    return TIDE_OK;
}

static tide_status fill_map(const job *j, td_keys *entries) {
    TD_TRY(gather_keys(j, entries));
    td_keys_sort(entries);
    if (tide_map_count(j->type, j->value)) TD_TRY(reset(j));
    for (size_t i = 0; i < entries->count; i++) {
        const td_key *entry = &entries->items[i];
        const td_token *name = entry->key;
        td_key_value key = {0};
        TD_TRY(read_key(j, name, (int64_t)i + 1, &key));
        TD_TRY(located(j, tide_map_set(j->type, j->value, &key, NULL)));
        if (!entry->value) continue;
        td_trail step = {j->trail, .index = name ? (size_t)key.integer : i + 1};
        if (name && name->form == TD_NUMBER_TEXT) step = (td_trail){j->trail, .key = name->text, .index = name->length};
        if (name && i && td_key_compare(entry - 1, entry) == 0)
            return td_source_fail(j->reader->source, name->at, TIDE_CORRUPT, "duplicate key %s",
                                  td_trail_show(&step).text);
        TD_TRY(td_value_read(j->reader, j->type->element, tide_map_find(j->type, j->value, &key), entry->value, &step));
    }
    return TIDE_OK;
}

static tide_status read_map(const job *j) {
    td_keys entries = {0};
    tide_status status = fill_map(j, &entries);
    TD_RELEASE(j->reader->source->heap, entries);
    return status;
}

static TD_NOINLINE tide_status read_proxy(const job *j) {
    td_spare proxy;
    TD_TRY(located(j, td_proxy_read(&proxy, j->type, j->value)));
    tide_status status = td_value_read(j->reader, proxy.type, proxy.value, j->token, j->trail);
    if (status == TIDE_OK) status = located(j, td_proxy_write(j->type, j->value, proxy.value));
    td_spare_destroy(&proxy);
    return status;
}

tide_status td_value_read(const td_value_reader *reader, const tide_type *type, void *value, const td_token *token,
                          const td_trail *trail) {
    const job j = {reader, type, value, token, .trail = trail};
    if (type->proxy) return read_proxy(&j);
    switch (type->kind) {
    case TIDE_BOOL:
        if (token->kind != TD_JSON_TRUE && token->kind != TD_JSON_FALSE) return cannot_hold(&j, "give true or false");
        return tide_integer_set(type, value, token->kind == TD_JSON_TRUE);
    case TIDE_F32:
    case TIDE_F64: return read_float(&j);
    case TIDE_STRING:
        if (token->kind != TD_JSON_STRING) return cannot_hold(&j, "give a string");
        return tide_string_set(type, value, token->text, token->length);
    case TIDE_ENTITY: return read_entity(&j, false);
    case TIDE_ANY: return read_any(&j);
    case TIDE_KIND_STRUCT: return read_struct(&j);
    case TIDE_KIND_ENUM: return read_enum(&j);
    case TIDE_KIND_FLAGS: return read_flags(&j);
    case TIDE_KIND_VARIANT: return read_variant(&j);
    case TIDE_KIND_ARRAY:
    case TIDE_KIND_LIST: return read_sequence(&j);
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: return read_map(&j);
    case TIDE_KIND_OPAQUE: return cannot_hold(&j, "it is opaque, and has no proxy to be read as");
    default: return read_integer(&j, false);
    }
}
