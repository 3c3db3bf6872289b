// Whole structs, arrays and flags, stored from a table or a reference and copied to a table, one word at a time.
#include "place.h"

#include <tide/value.h>

static bool has_hooks(const tide_type *type) {
    return type->hooks.construct || type->hooks.copy || type->hooks.move || type->hooks.destroy;
}

// Zero if it is not flat. A host's struct with bytes that no field covers is not.
static size_t count_words(const tide_type *type) {
    if (has_hooks(type) || type->kind == TIDE_ANY) return 0;
    if (type->kind < TIDE_ANY || type->kind == TIDE_KIND_ENUM || type->kind == TIDE_KIND_FLAGS) return 1;
    if (type->kind == TIDE_KIND_ARRAY) return type->length * count_words(type->element);
    size_t words = 0, size = 0;
    for (size_t i = 0; type->kind == TIDE_KIND_STRUCT && i < type->field_count; i++) {
        size_t more = count_words(type->fields[i].type);
        if (!more) return 0;
        words += more;
        size += type->fields[i].type->size;
    }
    return type->scripted || size == type->size ? words : 0;
}

bool tlc_is_flat(const tide_type *type) { return count_words(type) - 1 < TLC_MAX_PLANNED; }

static bool has_parts(const tide_type *type) { return type->kind == TIDE_KIND_STRUCT || type->kind == TIDE_KIND_ARRAY; }
static size_t count_parts(const tide_type *type) { return type->field_count + type->length; }

static tlc_location part_of(const tlc_location *whole, size_t i) {
    const tide_type *type = whole->spot.type;
    return type->kind == TIDE_KIND_STRUCT ? tlc_field_location(whole, &type->fields[i])
                                          : tlc_element_location(whole, i);
}

static tlc_value key_of_part(tlc_compiler *c, const tide_type *type, size_t i) {
    return type->kind == TIDE_KIND_STRUCT ? tlc_text_value(c, type->fields[i].name) : tlc_int_value(c, (int64_t)i + 1);
}

static void exit_whole(tlc_compiler *c) {
    tlc_exit(c, TLC_EXIT_OTHER, "a whole value that is large, holds a container, or comes from a table that varies");
}

static void add_word(tlc_plan *plan, const tlc_location *at, tlc_ssa word) {
    plan->places[plan->count] = *at;
    plan->words[plan->count++] = word;
}

// `value` is a field's default, or NULL for the type's own.
static tlc_ssa default_word(tlc_compiler *c, const tide_type *type, const void *value) {
    tlc_builder *b = &c->b;
    switch (type->kind) {
    case TIDE_F32: return tlc_float(b, value ? *(const float *)value : 0);
    case TIDE_F64: return tlc_float(b, value ? *(const double *)value : 0);
    case TIDE_STRING:
        return tlc_pointer(b, tlc_text_object(c, value ? *(const tide_string *)value : (tide_string){"", 0}));
    case TIDE_KIND_ENUM: return tlc_int(b, value ? tide_integer_get(type, value) : type->members[0].value);
    default: return tlc_int(b, value ? tide_integer_get(type, value) : 0);
    }
}

static const void *default_of_part(const tide_type *type, const void *whole, size_t i) {
    if (type->kind == TIDE_KIND_ARRAY) return whole ? (const char *)whole + i * type->element->size : NULL;
    return whole ? (const char *)whole + type->fields[i].offset : type->fields[i].default_value;
}

static void plan_default(tlc_compiler *c, tlc_plan *plan, const tlc_location *at, const void *value) {
    const tide_type *type = at->spot.type;
    if (!has_parts(type)) add_word(plan, at, default_word(c, type, value));
    for (size_t i = 0; has_parts(type) && i < count_parts(type); i++) {
        tlc_location part = part_of(at, i);
        plan_default(c, plan, &part, default_of_part(type, value, i));
    }
}

static void plan_copy(tlc_compiler *c, tlc_plan *plan, const tlc_location *at, const tlc_location *from) {
    const tide_type *type = at->spot.type;
    if (!has_parts(type)) add_word(plan, at, tlc_load(c, from));
    for (size_t i = 0; has_parts(type) && i < count_parts(type); i++) {
        tlc_location part = part_of(at, i), source = part_of(from, i);
        plan_copy(c, plan, &part, &source);
    }
}

// Those that the table may have, or -1.
static int list_keys(tlc_compiler *c, tlc_atom table, tide_tagged *keys) {
    if (table.kind == TLC_OBJECT && tlc_lua_type(table) == LUA_TTABLE)
        return tlc_fixed_keys(c, (tlc_object *)table.about, keys, TLC_MAX_PLANNED);
    if (table.kind != TLC_TEMP) return -1;
    int count = 0;
    for (const struct tlc_temp_field *field = ((const tlc_temp *)table.about)->fields; field; field = field->next) {
        if (count == TLC_MAX_PLANNED) return -1;
        keys[count++] = field->key;
    }
    return count;
}

static void require_nil(tlc_compiler *c, tlc_value value) {
    tlc_require(c, tlc_mask_of(c, tlc_use_value(c, value), TLC_NIL), TLC_EXIT_OTHER, "a value with such a metatable");
}

// How many keys it has, which are all fields of a struct, or else one and those after it. If not, the rows exit.
static size_t check_table(tlc_compiler *c, const tide_type *type, tlc_atom table) {
    tide_tagged keys[TLC_MAX_PLANNED];
    int count = list_keys(c, table, keys);
    bool is_struct = type->kind == TIDE_KIND_STRUCT;
    bool fits = count >= 0 && (type->kind != TIDE_KIND_ARRAY || (size_t)count <= type->length);
    for (int i = 0; i < count; i++) {
        const char *name = tlc_name_of(tlc_constant_atom(c, keys[i]));
        fits &= is_struct ? name && tide_field_find(type, name)
                          : keys[i].tag == TLC_TAG_INT && keys[i].value.u - 1 < (uint64_t)count;
    }
    if (!fits) exit_whole(c);
    if (!tlc_is_live(c)) return 0;
    require_nil(c, is_struct ? tlc_metafield(c, table, "__pairs") : tlc_metatable(c, table));
    return (size_t)count;
}

static tlc_value element_of(tlc_compiler *c, const tide_type *type, tlc_atom table, size_t i) {
    tlc_value value = tlc_use_value(c, tlc_raw_index(c, table, key_of_part(c, type, i)->atoms[0]));
    tlc_require(c, tlc_not(&c->b, tlc_mask_of(c, value, TLC_NIL)), TLC_EXIT_OTHER, "a sequence with holes");
    return value;
}

static tlc_ssa encode_flags(tlc_compiler *c, const tide_type *type, tlc_atom table, size_t count) {
    tlc_ssa bits = tlc_int(&c->b, 0);
    for (size_t i = 0; i < count; i++) {
        TLC_CASES(c, element, element_of(c, type, table, i))
        TLC_CASES(c, name, tlc_member_key(c, type, element.atom))
        tlc_give(c, tlc_int_value(c, tlc_flag_bit(c, type, name.atom)));
        bits = tlc_op(&c->b, TIDE_OP_OR, bits, tlc_as_integer(c, tlc_take(c), TLC_EXIT_ERROR));
    }
    return bits;
}

static void plan_table(tlc_compiler *c, tlc_plan *plan, const tlc_location *at, tlc_atom table, const void *base);

// Nil stands for `fallback`, as in plan_default, and a struct's table starts from it.
static void plan_part(tlc_compiler *c, tlc_plan *plan, const tlc_location *at, tlc_value value, const void *fallback) {
    const tide_type *type = at->spot.type;
    value = tlc_use_value(c, value);
    if (!tlc_is_container(type)) {
        TLC_CASES(c, each, value) {
            tlc_ssa word = each.atom.kind == TLC_NIL ? default_word(c, type, fallback)
                                                     : tlc_encode(c, type, each.atom, TLC_EXIT_ERROR);
            tlc_give(c, tlc_scalar_value(c, word));
        }
        add_word(plan, at, tlc_take(c)->atoms[0].x);
    } else if (value->count > 1) {
        exit_whole(c);
    } else if (value->atoms[0].kind == TLC_NIL) {
        plan_default(c, plan, at, fallback);
    } else if (value->atoms[0].kind != TLC_REF) {
        plan_table(c, plan, at, value->atoms[0], type->kind == TIDE_KIND_STRUCT ? fallback : NULL);
    } else {
        tlc_plan_store(c, plan, at, value->atoms[0], false);
    }
}

static void plan_table(tlc_compiler *c, tlc_plan *plan, const tlc_location *at, tlc_atom table, const void *base) {
    const tide_type *type = at->spot.type;
    size_t given = check_table(c, type, table);
    if (type->kind == TIDE_KIND_FLAGS) add_word(plan, at, encode_flags(c, type, table, given));
    for (size_t i = 0; i < count_parts(type) && tlc_is_live(c); i++) {
        tlc_location part = part_of(at, i);
        tlc_value value = c->pass.nil;
        c->pass.converting = true;
        if (type->kind == TIDE_KIND_STRUCT)
            value = tlc_index(c, tlc_single(c, table), key_of_part(c, type, i));
        else if (i < given)
            value = element_of(c, type, table, i);
        c->pass.converting = false;
        plan_part(c, plan, &part, value, default_of_part(type, base, i));
    }
}

void tlc_plan_store(tlc_compiler *c, tlc_plan *plan, const tlc_location *at, tlc_atom source, bool nil_is_default) {
    const tide_type *type = at->spot.type;
    if (!tlc_is_flat(type)) exit_whole(c);
    if (!tlc_is_live(c)) return;
    if (source.kind == TLC_NIL && nil_is_default) {
        plan_default(c, plan, at, NULL);
    } else if (!tlc_is_container(type)) {
        add_word(plan, at, tlc_encode(c, type, source, TLC_EXIT_ERROR));
    } else if (source.kind == TLC_REF && ((const tlc_spot *)source.about)->type == type) {
        tlc_location from = tlc_location_of(source);
        plan_copy(c, plan, at, &from);
    } else {
        plan_table(c, plan, at, source, NULL);
    }
}

void tlc_carry_out(tlc_compiler *c, const tlc_plan *plan) {
    for (int i = 0; i < plan->count && tlc_is_live(c); i++) {
        const tlc_location *at = &plan->places[i];
        if (at->spot.readonly) tlc_exit(c, TLC_EXIT_OTHER, "a whole value with a readonly field");
        tlc_store(c, at, plan->words[i]);
        tlc_usage_at(c, &at->spot)->stores++;
    }
}

void tlc_store_whole(tlc_compiler *c, const tlc_location *at, tlc_value value, bool nil_is_default) {
    TLC_CASES(c, each, value) {
        tlc_plan plan;
        plan.count = 0;
        tlc_plan_store(c, &plan, at, each.atom, nil_is_default);
        tlc_carry_out(c, &plan);
    }
}

void tlc_ref_replace(tlc_compiler *c, tlc_atom ref, tlc_value value, bool only_check) {
    tlc_location at = tlc_location_of(ref);
    tlc_plan unused;
    if (!only_check) {
        tlc_store_whole(c, &at, value, true);
        return;
    }
    TLC_CASES(c, each, value) {
        unused.count = 0;
        tlc_plan_store(c, &unused, &at, each.atom, true);
    }
}

tlc_value tlc_ref_copy(tlc_compiler *c, tlc_atom ref) {
    tlc_location at = tlc_location_of(ref);
    const tide_type *type = at.spot.type;
    if (!has_parts(type) || !tlc_is_flat(type)) {
        tlc_exit(c, TLC_EXIT_CALL, "ecs.copy on more than a small struct or array");
        return c->pass.nil;
    }
    tlc_value table = tlc_new_temp(c, ++c->pass.births);
    for (size_t i = 0; i < count_parts(type); i++) {
        tlc_location part = part_of(&at, i);
        tlc_value value = tlc_value_at(c, &part);
        if (value->atoms[0].kind == TLC_REF) value = tlc_ref_copy(c, value->atoms[0]);
        tlc_assign(c, table, key_of_part(c, type, i), value);
    }
    return table;
}
