// Writing Lua values as C values. A number is checked and stored in place. Anything larger is built in scratch memory
// that belongs to its steps, so that a value that does not fit changes nothing, and is left to Lua to complain of.
//
// The scratch is filled with the default once, when the steps are written. They then store just the fields that the
// value gives, which are the same each time.
#include "ref/ref.h"
#include "state/message.h"
#include "state/scalar.h"
#include "state/vector.h"
#include "translator.h"

enum { LARGEST_BUILT = 4096, DEEPEST = 8 };

static bool has_own_ways(const tide_type *type) {
    if (type->hooks.construct || type->hooks.copy || type->list_ops || type->map_ops || type->proxy) return true;
    for (size_t i = 0; i < type->field_count; i++)
        if (has_own_ways(type->fields[i].type)) return true;
    return type->kind == TIDE_KIND_ARRAY && has_own_ways(type->element);
}

// Makes a shallow copy of a default independent of it, or with no translator only says whether that can be done.
static bool detach(tlg_translator *t, const tide_type *type, char *value) {
    tide_string string;
    bool done = true;
    if (type->plain) return true;
    switch (type->kind) {
    case TIDE_STRING:
        memcpy(&string, value, sizeof string);
        if (t) string.data = string.length ? memcpy(tlg_take(t, string.length + 1), string.data, string.length) : NULL;
        if (t) memcpy(value, &string, sizeof string);
        return true;
    case TIDE_KIND_STRUCT:
        for (size_t i = 0; i < type->field_count; i++)
            done &= detach(t, type->fields[i].type, value + type->fields[i].offset);
        return done;
    case TIDE_KIND_ARRAY:
        for (size_t i = 0; i < type->length; i++) done &= detach(t, type->element, value + i * type->element->size);
        return done;
    case TIDE_KIND_LIST: done = !tide_list_count(type, value); break;
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: done = !tide_map_count(type, value); break;
    default: return false;
    }
    if (t) memset(value, 0, type->size);
    return done;
}

static bool can_build(const tide_type *type) {
    return type->size <= LARGEST_BUILT && type->align <= 16 && !type->has_any && !has_own_ways(type) &&
           detach(NULL, type, (char *)tide_type_default(type));
}

static void start_from(tlg_translator *t, const tide_type *type, char *scratch, const void *initial) {
    if (!type->size) return;
    memcpy(scratch, initial ? initial : tide_type_default(type), type->size);
    detach(t, type, scratch);
}

static bool is_number_type(const tide_type *type) {
    return tl_is_scalar_kind(type->kind) || type->kind == TIDE_KIND_ENUM;
}

// Whether one step can fill it from a real table, whose keys are known only as the step runs.
static bool is_flat(const tide_type *type) {
    if (type->kind != TIDE_KIND_STRUCT || tide_vector_size(type)) return false;
    for (size_t i = 0; i < type->field_count; i++)
        if (!is_number_type(type->fields[i].type)) return false;
    return type->field_count > 0;
}

static bool can_write(tlg_translator *t, const tide_type *type, tlg_value *value, int depth);

static bool can_write_vector(tlg_translator *t, const tide_type *type, tlg_virtual *table, int size) {
    for (int i = 0; i < size; i++) {
        const tide_field *field = tide_field_find(type, tl_coordinate_names[i]);
        if (!field || !can_write(t, field->type, &table->parts[2 * i + 2], 0) ||
            !tlg_is_number(table->parts[2 * i + 2]))
            return false;
    }
    return !tide_vector_size(type) || tide_vector_size(type) == size;
}

// A table with a metatable may inherit the fields that it lacks.
static bool can_write_struct(tlg_translator *t, const tide_type *type, tlg_virtual *table, int depth) {
    size_t given = 0;
    for (int i = 1; i < table->count; i += 2) {
        if (tlg_narrow(t, &table->parts[i + 1]) == TLG_NIL) continue;
        const char *name = tlg_constant_text(t, table->parts[i]);
        const tide_field *field = name ? tide_field_find(type, name) : NULL;
        if (!field || !can_write(t, field->type, &table->parts[i + 1], depth + 1)) return false;
        given++;
    }
    return table->parts[0].kind == TLG_NIL || given == type->field_count;
}

static bool can_write_table(tlg_translator *t, const tide_type *type, tlg_virtual *table, int depth) {
    int size = tlg_vector_size(t, table);
    if (type->kind == TIDE_KIND_STRUCT)
        return size ? can_write_vector(t, type, table, size) : can_write_struct(t, type, table, depth);
    int length = tlg_virtual_length(t, table);
    if (table->parts[0].kind != TLG_NIL || 1 + 2 * length != table->count) return false;
    if (type->kind == TIDE_KIND_MAP || type->kind == TIDE_KIND_SET) return !length;
    if (type->kind != TIDE_KIND_LIST && (type->kind != TIDE_KIND_ARRAY || (size_t)length > type->length)) return false;
    for (int i = 1; i <= length; i++)
        if (!can_write(t, type->element, &table->parts[2 * i], depth + 1)) return false;
    return true;
}

static bool can_write(tlg_translator *t, const tide_type *type, tlg_value *value, int depth) {
    tlg_kind kind = tlg_narrow(t, value);
    if (type->kind == TIDE_BOOL) return kind == TLG_TRUE || kind == TLG_FALSE;
    if (tl_is_scalar_kind(type->kind)) return tlg_is_number(*value) || (type->kind == TIDE_ENTITY && kind == TLG_NIL);
    if (type->kind == TIDE_STRING || type->kind == TIDE_KIND_ENUM) return kind == TLG_STRING;
    if (depth > DEEPEST || !(tl_reads_as_reference(type) || tide_vector_size(type)) || !can_build(type)) return false;
    if (kind == TLG_TABLE) return tide_vector_size(type) || is_flat(type); // a step finds out whether it fits
    tlg_virtual *table = tlg_as(t, *value, TLG_NEW);
    if (table) return can_write_table(t, type, table, depth);
    if (kind == TLG_TRUE) return type->kind == TIDE_KIND_STRUCT && !type->field_count;
    const tlg_virtual *reference = tlg_reference(t, value);
    return reference && reference->n == (int32_t)type->id;
}

bool tlg_can_write(tlg_translator *t, const tide_type *type, tlg_value *value) { return can_write(t, type, value, 0); }

static bool find_member(tlg_program *p, const tlg_step *step) {
    const char *name = tl_to_name(p->L, tlg_index(p, step->a));
    const tide_member *member = name ? tide_member_find(tlg_step_type(p, step), name) : NULL;
    if (member) p->words[step->d].i = member->value;
    return member;
}

static tlg_value to_member(tlg_translator *t, const tide_type *type, tlg_value value) {
    const char *name = tlg_constant_text(t, value);
    const tide_member *member = name ? tide_member_find(type, name) : NULL;
    if (member) return tlg_int(t, member->value);
    tlg_step find = {TLG_HELP, .a = tlg_use(t, value), .data = tlg_type_data(type), .as.helper = find_member};
    tlg_or_generic(t, tlg_emit_value(t, find, TLG_INT, &value));
    return value;
}

// The number to store for a value of a scalar type or an enum.
static tlg_value to_number(tlg_translator *t, const tide_type *type, tlg_value value) {
    if (type->kind == TIDE_KIND_ENUM) return to_member(t, type, value);
    if (!tlg_is_number(value)) return tlg_int(t, value.kind == TLG_TRUE);
    if (type->kind == TIDE_F32 || type->kind == TIDE_F64) return tlg_to_float(t, value);
    value = tlg_to_int(t, value);
    lua_Integer values = type->size < 8 ? (lua_Integer)1 << 8 * type->size : 0,
                low = type->kind <= TIDE_I64 ? -values / 2 : 0;
    if (type->kind == TIDE_ENTITY) tlg_require_within(t, value, 1, ((lua_Integer)1 << 53) - 1);
    if (values) tlg_require_within(t, value, low, low + values - 1);
    return value;
}

static void store_number(tlg_translator *t, const tide_type *type, tlg_address at, tlg_value number) {
    tlg_op op = type->kind == TIDE_F32 ? TLG_STORE_F32
                : type->size == 8      ? TLG_STORE_64
                : type->size == 4      ? TLG_STORE_32
                : type->size == 2      ? TLG_STORE_16
                                       : TLG_STORE_8;
    tlg_emit(t, (tlg_step){(uint8_t)op, .a = at.word, .b = number.word, .n = at.offset});
}

static bool borrow_string(tlg_program *p, const tlg_step *step) {
    tide_string string;
    string.data = lua_tolstring(p->L, tlg_index(p, step->b), &string.length);
    memcpy(step->data, &string, sizeof string);
    return true;
}

static void emit_copy(tlg_translator *t, const tide_type *type, tlg_address to, tlg_address from) {
    tlg_emit(t, (tlg_step){TLG_COPY, .a = to.word, .b = from.word, .c = tlg_int(t, from.offset).word, .n = to.offset,
                           .as.size = type->size});
}

static char *take_scratch(tlg_translator *t, size_t size) {
    char *room = tlg_take(t, size + 16);
    return room + (0 - (uintptr_t)room) % 16;
}

// Pops a value into the field of that name.
static bool take_field(lua_State *L, const tide_type *type, const char *name, char *value) {
    const tide_field *field = tide_field_find(type, name);
    if (!field) return false;
    bool is_enum = field->type->kind == TIDE_KIND_ENUM;
    tide_kind kind = is_enum ? field->type->element->kind : field->type->kind;
    const tide_member *member = is_enum ? tide_member_find(field->type, tl_to_name(L, -1)) : NULL;
    tl_scalar scalar = {member ? member->value : 0};
    if (is_enum ? !member : !tl_scalar_take(L, -1, kind, &scalar)) return false;
    tl_scalar_store(value + field->offset, kind, scalar);
    lua_pop(L, 1);
    return true;
}

// Fills the scratch `b` with the value `c`, and then with what the table gives. Of tables with a metatable it takes
// only vectors.
static bool take_table(tlg_program *p, const tlg_step *step) {
    lua_State *L = p->L;
    const tide_type *type = tlg_step_type(p, step);
    int table = tlg_index(p, step->a), top = lua_gettop(L);
    char *scratch = p->words[step->b].p;
    bool fits = type->size == (size_t)step->n;
    memcpy(scratch, p->words[step->c].p, (size_t)step->n);
    if (lua_getmetatable(L, table)) {
        tl_vector vector;
        fits = fits && tl_to_vector(L, table, &vector) && vector.size == tl_vector_size_like(type);
        for (int i = 0; fits && i < vector.size; i++) {
            lua_pushnumber(L, vector.at[i]);
            fits = take_field(L, type, tl_coordinate_names[i], scratch);
        }
    } else {
        for (lua_pushnil(L); fits && lua_next(L, table);) fits = take_field(L, type, tl_to_name(L, -2), scratch);
    }
    lua_settop(L, top);
    return fits;
}

static void build_from_real(tlg_translator *t, const tide_type *type, char *scratch, tlg_value table) {
    const void *initial = memcpy(tlg_take(t, type->size), scratch, type->size);
    uint16_t from = tlg_use(t, table);
    tlg_or_generic(
        t, tlg_emit(t, (tlg_step){TLG_HELP, .a = from, .b = tlg_pointer(t, scratch), .c = tlg_pointer(t, initial),
                                  .n = (int32_t)type->size, .data = tlg_type_data(type), .as.helper = take_table}));
}

static void build(tlg_translator *t, const tide_type *type, char *scratch, tlg_value value);

// Returns how many coordinates the value has, if it is a vector, real or virtual, that the struct is to take.
static int coordinates_of(tlg_translator *t, const tide_type *type, tlg_value value, tlg_value coordinates[4]) {
    const tlg_virtual *table = tlg_as(t, value, TLG_NEW);
    int size = value.kind == TLG_TABLE ? tide_vector_size(type) : tlg_vector_size(t, table);
    for (int i = 0; table && i < size; i++) coordinates[i] = table->parts[2 * i + 2];
    if (value.kind == TLG_TABLE && size) tlg_read_real_vector(t, value, size, coordinates);
    return size;
}

static void build_table(tlg_translator *t, const tide_type *type, char *scratch, const tlg_virtual *table) {
    uint32_t count = table->count / 2u;
    if (type->kind != TIDE_KIND_STRUCT) start_from(t, type, scratch, NULL);
    if (type->kind == TIDE_KIND_LIST && count) {
        tide_list list = {take_scratch(t, count * type->element->size), count, count};
        memcpy(scratch, &list, sizeof list);
        scratch = list.items;
    }
    for (uint32_t i = 0; i < count; i++) {
        tlg_value key = table->parts[2 * i + 1], value = table->parts[2 * i + 2];
        if (type->kind != TIDE_KIND_STRUCT) {
            start_from(t, type->element, scratch + i * type->element->size, NULL);
            build(t, type->element, scratch + i * type->element->size, value);
        } else if (value.kind != TLG_NIL) {
            const tide_field *field = tide_field_find(type, tlg_constant_text(t, key));
            build(t, field->type, scratch + field->offset, value);
        }
    }
}

static void build(tlg_translator *t, const tide_type *type, char *scratch, tlg_value value) {
    tlg_virtual *table = tlg_as(t, value, TLG_NEW), *reference = tlg_as(t, value, TLG_COMPONENT);
    tlg_value coordinates[4] = {{0}};
    int size = coordinates_of(t, type, value, coordinates);
    if (size) {
        for (int i = 0; i < size; i++) {
            const tide_field *field = tide_field_find(type, tl_coordinate_names[i]);
            build(t, field->type, scratch + field->offset, coordinates[i]);
        }
    } else if (table) {
        build_table(t, type, scratch, table);
    } else if (value.kind == TLG_TABLE) {
        build_from_real(t, type, scratch, value);
    } else if (reference) {
        emit_copy(t, type, (tlg_address){tlg_pointer(t, scratch), 0}, tlg_address_of(t, reference));
    } else if (type->kind == TIDE_STRING) {
        tlg_emit(t, (tlg_step){TLG_HELP, .b = tlg_use(t, value), .data = scratch, .as.helper = borrow_string});
    } else if (is_number_type(type)) {
        tlg_value number = to_number(t, type, value);
        tlg_word now = tlg_word_now(t, number);
        if (tlg_is_constant(t, number))
            tl_scalar_store(scratch, type->element ? type->element->kind : type->kind, (tl_scalar){now.i});
        else
            store_number(t, type, (tlg_address){tlg_pointer(t, scratch), 0}, number);
    }
}

void *tlg_build(tlg_translator *t, const tide_type *type, const void *initial, tlg_value value) {
    char *scratch = take_scratch(t, type->size);
    start_from(t, type, scratch, initial);
    build(t, type, scratch, value);
    return scratch;
}

static bool assign(tlg_program *p, const tlg_step *step) {
    const tide_type *type = tlg_step_type(p, step);
    const tide_string *from = (const tide_string *)(void *)p->words[step->b].p;
    void *to = tlg_step_address(p, step);
    if (type->kind == TIDE_STRING) return tide_string_set(type, to, from->data, from->length) == TIDE_OK;
    return tide_value_assign(type, to, type, from) == TIDE_OK;
}

bool tlg_store(tlg_translator *t, tlg_virtual *reference, const tide_type *type, const tide_field *field,
               tlg_address at, tlg_value value) {
    if (is_number_type(type)) {
        tlg_value number = to_number(t, type, value);
        tlg_mark(t, reference);
        store_number(t, type, at, number);
        return tlg_give_all(t, NULL, 0);
    }
    tlg_value coordinates[4] = {{0}};
    int size = tide_vector_size(type) ? coordinates_of(t, type, value, coordinates) : 0;
    if (size) {
        tlg_mark(t, reference);
        for (int i = 0; i < size; i++, at.offset += (int32_t)sizeof(float))
            store_number(t, type->fields[i].type, at, tlg_to_float(t, coordinates[i]));
        return tlg_give_all(t, NULL, 0);
    }
    const void *initial = field && type->kind == TIDE_KIND_STRUCT ? field->default_value : NULL;
    if (initial && !detach(NULL, type, (char *)initial)) return false;
    tlg_virtual *source = type->plain ? tlg_as(t, value, TLG_COMPONENT) : NULL;
    tlg_address from =
        source ? tlg_address_of(t, source) : (tlg_address){tlg_pointer(t, tlg_build(t, type, initial, value)), 0};
    tlg_mark(t, reference);
    if (type->plain)
        emit_copy(t, type, at, from);
    else
        tlg_or_generic(t, tlg_emit(t, (tlg_step){TLG_HELP, .a = at.word, .b = from.word, .n = at.offset,
                                                 .data = tlg_type_data(type), .as.helper = assign}));
    if (type->has_elements) tlg_drop_addresses_of(t, TLG_CHILD, 0);
    return tlg_give_all(t, NULL, 0);
}
