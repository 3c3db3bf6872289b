// Indexing a reference, and reading C values in place.
#include "ref/ref.h"
#include "state/message.h"
#include "state/scalar.h"
#include "translator.h"
#include "value/read.h"

enum { MOST_NAMED = 6, MOST_COPIED = 12 };

tlg_value tlg_load_number(tlg_translator *t, tide_kind kind, tlg_address at) {
    static const tlg_op loads[] = {
        [TIDE_BOOL] = TLG_LOAD_U8, [TIDE_I8] = TLG_LOAD_I8,   [TIDE_I16] = TLG_LOAD_I16, [TIDE_I32] = TLG_LOAD_I32,
        [TIDE_I64] = TLG_LOAD_64,  [TIDE_U8] = TLG_LOAD_U8,   [TIDE_U16] = TLG_LOAD_U16, [TIDE_U32] = TLG_LOAD_U32,
        [TIDE_U64] = TLG_LOAD_64,  [TIDE_F32] = TLG_LOAD_F32, [TIDE_F64] = TLG_LOAD_F64, [TIDE_ENTITY] = TLG_LOAD_64};
    tlg_value value;
    tlg_emit_value(t, (tlg_step){(uint8_t)loads[kind], .a = at.word, .n = at.offset},
                   kind == TIDE_F32 || kind == TIDE_F64 ? TLG_FLOAT : TLG_INT, &value);
    return value;
}

static bool push_string(tlg_program *p, const tlg_step *step) {
    tide_string string;
    memcpy(&string, tlg_step_address(p, step), sizeof string);
    lua_pushlstring(p->L, string.data, string.length);
    return tlg_take_top(p, step);
}

static bool push_simple(tlg_program *p, const tlg_step *step) {
    return tl_push_simple(p->L, p->world, tlg_step_type(p, step), tlg_step_address(p, step)) && tlg_take_top(p, step);
}

// Any value that is not read as a reference, with no test of what it is.
static tlg_value load(tlg_translator *t, const tide_type *type, tlg_address at) {
    tlg_value value;
    bool is_string = type->kind == TIDE_STRING;
    if (type->kind > TIDE_BOOL && type->kind <= TIDE_F64) return tlg_load_number(t, type->kind, at);
    tlg_step push = {TLG_HELP_PUSH, .a = at.word, .n = at.offset, .data = tlg_type_data(type),
                     .as.helper = is_string ? push_string : push_simple};
    tlg_step *step = tlg_emit_value(t, push, is_string ? TLG_STRING : TLG_UNKNOWN, &value);
    if (!is_string) tlg_or_generic(t, step);
    return value;
}

static tlg_step *emit_is_set(tlg_translator *t, tlg_value bits) {
    return tlg_emit(t, (tlg_step){TLG_INE, .a = bits.word, .b = tlg_int(t, 0).word});
}

bool tlg_give_entity(tlg_translator *t, tlg_value id) {
    tlg_or_give(t, emit_is_set(t, id), TLG_IS(TLG_NIL));
    return tlg_give(t, id);
}

// Looks ahead for comparisons of the register that is being loaded with strings that it can never be.
static void note_strangers(tlg_translator *t, const tide_type *type) {
    const tlb_function *function = tlg_function(t);
    const tlb_code *load = tlg_code(t);
    for (const tlb_code *code = load + 1; load->op == TLB_GET && code < function->code + function->code_count; code++) {
        tlb_registers written = {{0}};
        const tlb_constant *other = code->y.source == TLB_CONSTANT ? &function->constants[code->y.index] : NULL;
        if (code->op == TLB_EQUAL && code->x.index == load->a && other && other->type == LUA_TSTRING) {
            const char *name = lua_pushlstring(t->L, other->string.data, other->string.length);
            if (!tide_member_find(type, name))
                tlg_note_at(t, code, TLG_NO_MEMBER, lua_pushfstring(t->L, "'%s' is no member of %s", name, type->name));
            lua_settop(t->L, t->top);
        }
        tlb_add_writes(code, &written);
        if (tlb_has(&written, load->a)) return;
    }
}

bool tlg_give_place(tlg_translator *t, const tide_type *type, tlg_address at) {
    if (type->kind == TIDE_BOOL) return tlg_give_test(t, emit_is_set(t, tlg_load_number(t, TIDE_BOOL, at)));
    if (type->kind == TIDE_ENTITY) return tlg_give_entity(t, tlg_load_number(t, TIDE_ENTITY, at));
    if (type->kind == TIDE_KIND_OPAQUE) return false;
    if (type->kind != TIDE_KIND_ENUM) return tlg_give(t, load(t, type, at));
    note_strangers(t, type);
    tlg_give(t, tlg_load_number(t, type->element->kind, at));
    t->s.type = type->id;
    t->s.misses = 0;
    t->s.phase = TLG_MEMBER;
    return true;
}

static bool push_member(tlg_program *p, const tlg_step *step) {
    const tide_member *member = tide_member_of(tlg_step_type(p, step), p->words[step->a].i);
    if (member)
        lua_pushstring(p->L, member->name);
    else
        lua_pushinteger(p->L, p->words[step->a].i);
    return tlg_take_top(p, step);
}

// Each of the first few members that turn up gets steps of its own, in which its name is a constant.
void tlg_name_member(tlg_translator *t) {
    tlg_value number = t->s.results[0], name;
    const tide_type *type = tide_type_get(t->p->core, t->s.type);
    tlg_observe(t);
    const tide_member *member = tide_member_of(type, tlg_word_now(t, number).i);
    if (member && t->s.misses < MOST_NAMED) {
        tlg_step is = {TLG_IEQ, .a = number.word, .b = tlg_int(t, member->value).word};
        tlg_or_retry(t, tlg_emit_check(t, is));
        name = tlg_text(t, member->name);
    } else {
        tlg_step push = {TLG_HELP_PUSH, .a = number.word, .data = tlg_type_data(type), .as.helper = push_member};
        tlg_emit_value(t, push, TLG_UNKNOWN, &name);
    }
    tlg_give(t, name);
}

// How many tables a copy takes; more than MOST_COPIED if it cannot be virtual.
static size_t tables_in(const tide_type *type) {
    size_t count = 1;
    if (tide_vector_size(type)) return count;
    if (!tl_reads_as_reference(type)) return type->kind == TIDE_ANY || type->proxy ? MOST_COPIED + 1 : 0;
    if (type->kind != TIDE_KIND_STRUCT || !type->field_count || type->field_count > TLG_MAX_FIELDS)
        return MOST_COPIED + 1;
    for (size_t i = 0; i < type->field_count; i++) count += tables_in(type->fields[i].type);
    return count;
}

bool tlg_can_copy(tlg_translator *t, const tide_type *type) {
    return tables_in(type) <= MOST_COPIED && t->s.virtual_count + MOST_COPIED < TLG_MANY_VIRTUALS;
}

// Nothing has changed yet, so if a finalizer disturbs the address the instruction can still be left to Lua.
tlg_value tlg_copy(tlg_translator *t, const tide_type *type, tlg_address at) {
    if (type->kind != TIDE_KIND_STRUCT) {
        tlg_value value = load(t, type, at);
        if (t->s.allocated) tlg_or_generic(t, tlg_emit(t, (tlg_step){TLG_STEADY, .n = 0}));
        t->s.allocated = false;
        return value;
    }
    if (tide_vector_size(type)) return tlg_vector_at(t, type, at, TLG_IS(TLG_DEAD), TLG_IS(TLG_DEAD));
    tlg_value table = tlg_new_table(t, 0, (int)type->field_count);
    for (const tide_field *field = type->fields; field < type->fields + type->field_count; field++) {
        tlg_value value = tlg_copy(t, field->type, (tlg_address){at.word, at.offset + (int32_t)field->offset});
        tlg_add_field(&t->s.virtuals[table.word], tlg_text(t, field->name), value);
    }
    return table;
}

static const char *name_in(tlg_translator *t, tlg_value *key) {
    return key->kind == TLG_STRING && tlg_pin(t, key) ? tlg_constant_text(t, *key) : NULL;
}

static tlg_address address_in(tlg_translator *t, tlg_virtual *reference, const tide_field *field) {
    tlg_address at = tlg_address_of(t, reference);
    t->p->accesses++;
    return (tlg_address){at.word, at.offset + (int32_t)field->offset};
}

static bool get_flag(tlg_translator *t, tlg_virtual *flags, const tide_type *type, const tide_member *member) {
    tlg_value bits = tlg_load_number(t, type->element->kind, tlg_address_of(t, flags));
    return tlg_give_test(t, emit_is_set(t, tlg_compute(t, TLG_AND, TLG_INT, bits, tlg_int(t, member->value))));
}

bool tlg_reference_get(tlg_translator *t, tlg_value value, tlg_value *key) {
    tlg_virtual *reference = &t->s.virtuals[value.word];
    const tide_type *type = tlg_type_of(t, reference);
    if (t->s.virtual_count >= 2 * TLG_MANY_VIRTUALS) return false;
    if (type->kind >= TIDE_KIND_ARRAY) return type->kind != TIDE_KIND_OPAQUE && tlg_container_get(t, value, key);
    const char *name = name_in(t, key);
    const tide_member *member = name && type->kind == TIDE_KIND_FLAGS ? tide_member_find(type, name) : NULL;
    if (member) return get_flag(t, reference, type, member);
    const tide_field *field = name ? tide_field_find(type, name) : NULL;
    if (!field) {
        tlg_value method = name ? tlg_assume_method(t, type, *key) : TLG_IS(TLG_NIL);
        return method.kind == TLG_FUNCTION && tlg_give(t, method);
    }
    tlg_address at = address_in(t, reference, field);
    if (type->kind == TIDE_KIND_VARIANT) {
        tlg_value held = tlg_load_number(t, TIDE_U32, tlg_address_of(t, reference));
        tlg_or_give(t, tlg_emit_comparison(t, TLB_EQUAL, held, tlg_int(t, field - type->fields)), TLG_IS(TLG_NIL));
    }
    if (tide_vector_size(field->type)) return tlg_give(t, tlg_vector_at(t, field->type, at, value, *key));
    if (!tl_reads_as_reference(field->type)) return tlg_give_place(t, field->type, at);
    return tlg_give(t, tlg_child(t, value, *key, field->type, field));
}

static bool set_flag(tlg_translator *t, tlg_virtual *flags, const tide_member *member, bool wanted) {
    const tide_type *type = tlg_type_of(t, flags)->element;
    tlg_address at = tlg_address_of(t, flags);
    tlg_value bits = tlg_compute(t, wanted ? TLG_OR : TLG_AND, TLG_INT, tlg_load_number(t, type->kind, at),
                                 tlg_int(t, wanted ? member->value : ~member->value));
    return tlg_store(t, flags, type, NULL, at, bits);
}

bool tlg_reference_set(tlg_translator *t, tlg_value target, tlg_value *key, tlg_value *value) {
    tlg_virtual *reference = &t->s.virtuals[target.word];
    const tide_type *type = tlg_type_of(t, reference);
    if (tlg_is_readonly(t, reference)) return false;
    if (type->kind >= TIDE_KIND_ARRAY)
        return type->kind != TIDE_KIND_OPAQUE && tlg_container_set(t, target, key, value);
    const char *name = name_in(t, key);
    const tide_member *member = name && type->kind == TIDE_KIND_FLAGS ? tide_member_find(type, name) : NULL;
    tlg_kind kind = tlg_narrow(t, value);
    if (member) return (kind == TLG_TRUE || kind == TLG_FALSE) && set_flag(t, reference, member, kind == TLG_TRUE);
    const tide_field *field = name && type->kind == TIDE_KIND_STRUCT ? tide_field_find(type, name) : NULL;
    if (!field || field->attributes.readonly || field->type->attributes.readonly ||
        !tlg_can_write(t, field->type, value))
        return false;
    if (tl_reads_as_reference(field->type) && !tlg_may_displace(t, reference, field)) return false;
    return tlg_store(t, reference, field->type, field, address_in(t, reference, field), *value);
}
