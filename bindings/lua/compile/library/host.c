// Calls of the host's pure functions and effects. They convert their arguments as function/function.c does.
#include "library.h"

#include "compile/references/parcel.h"
#include "function/function.h"
#include "state/vector.h"

enum { MOST_PASSED_KEYS = 32 };

static bool is_passed_simply(const tide_type *type) {
    return type->kind <= TIDE_ENTITY || type->kind == TIDE_KIND_ENUM;
}

static bool is_reference_to(tlc_atom atom, const tide_type *type) {
    return atom.kind == TLC_REF && ((const tlc_spot *)atom.about)->type->id == type->id;
}

// -1 unless the compiler can know them all.
static int keys_to_pass(tlc_compiler *c, tlc_atom table, tide_tagged *keys) {
    if (table.kind == TLC_OBJECT && tlc_lua_type(table) == LUA_TTABLE)
        return tlc_fixed_keys(c, (tlc_object *)table.about, keys, MOST_PASSED_KEYS);
    if (table.kind != TLC_TEMP) return -1;
    int count = 0;
    for (const struct tlc_temp_field *field = ((const tlc_temp *)table.about)->fields; field; field = field->next) {
        if (tlc_certain(&c->b, tlc_mask_of(c, c->slots[field->slot], TLC_NIL))) continue;
        if (count == MOST_PASSED_KEYS) return -1;
        keys[count++] = field->key;
    }
    return count;
}

static void pass_value(tlc_compiler *c, tlc_parcel *parcel, size_t offset, const tide_type *type, tlc_value value);

// Zero unless it is a vector in every row.
static int size_of_vector(tlc_compiler *c, tlc_atom table) {
    if (tlc_lua_type(table) != LUA_TTABLE) return 0;
    tlc_value metatable = tlc_prune(c, tlc_metatable(c, table));
    return metatable->count == 1 ? tlc_vector_class(c, metatable->atoms[0]) : 0;
}

// Any struct with those coordinates takes a vector, but for a vector of another size.
static void pass_vector(tlc_compiler *c, tlc_parcel *parcel, size_t offset, const tide_type *type, tlc_atom vector,
                        int size) {
    if (tide_vector_size(type) && tide_vector_size(type) != size) tlc_exit(c, TLC_EXIT_ERROR, NULL);
    for (int i = 0; i < size && tlc_is_live(c); i++) {
        const tide_field *field = tide_field_find(type, tl_coordinate_names[i]);
        tlc_value value = tlc_use_value(c, tlc_raw_index(c, vector, tlc_text_value(c, tl_vector_fields[i])->atoms[0]));
        tlc_require(c, field ? tlc_mask_of(c, value, TLC_FLOAT) : (tlc_ssa)TLC_FALSE, TLC_EXIT_OTHER,
                    "a vector that does not fit a host function's parameter");
        if (field && tlc_is_live(c)) pass_value(c, parcel, offset + field->offset, field->type, value);
    }
}

// Writes a table's fields over what is there. One that lacks a field could inherit it, so it must have no metatable.
static void pass_table(tlc_compiler *c, tlc_parcel *parcel, size_t offset, const tide_type *type, tlc_atom table) {
    static const char unusual[] = "a host function that is given an unusual table, or a value of another type";
    tide_tagged keys[MOST_PASSED_KEYS];
    int size = size_of_vector(c, table), count = size ? 0 : keys_to_pass(c, table, keys);
    if (size) pass_vector(c, parcel, offset, type, table, size);
    if (count < 0) tlc_exit(c, table.kind <= TLC_FLOAT ? TLC_EXIT_ERROR : TLC_EXIT_OTHER, unusual);
    if (size || !tlc_is_live(c)) return;
    tlc_value forbidden =
        (size_t)count == type->field_count ? tlc_metafield(c, table, "__pairs") : tlc_metatable(c, table);
    tlc_require(c, tlc_mask_of(c, forbidden, TLC_NIL), TLC_EXIT_OTHER, unusual);
    for (int i = 0; i < count && tlc_is_live(c); i++) {
        tlc_atom key = tlc_constant_atom(c, keys[i]);
        const tide_field *field = tlc_name_of(key) ? tide_field_find(type, tlc_name_of(key)) : NULL;
        tlc_value value = tlc_raw_index(c, table, key);
        tlc_require(c, field ? tlc_not(&c->b, tlc_mask_of(c, value, TLC_NIL)) : (tlc_ssa)TLC_FALSE, TLC_EXIT_OTHER,
                    unusual);
        if (field && tlc_is_live(c)) pass_value(c, parcel, offset + field->offset, field->type, value);
    }
}

static void pass_value(tlc_compiler *c, tlc_parcel *parcel, size_t offset, const tide_type *type, tlc_value value) {
    if (is_passed_simply(type)) {
        tlc_parcel_simple(c, parcel, offset, type, value);
        return;
    }
    value = tlc_use_value(c, value);
    if (value->count > 1)
        tlc_exit(c, TLC_EXIT_VARIED, NULL);
    else if (is_reference_to(value->atoms[0], type))
        tlc_parcel_copy(c, parcel, offset, value->atoms[0]);
    else if (type->kind == TIDE_KIND_STRUCT && !type->field_count && value->atoms[0].kind == TLC_BOOL)
        tlc_require(c, value->atoms[0].x, TLC_EXIT_ERROR, NULL);
    else if (type->kind == TIDE_KIND_STRUCT)
        pass_table(c, parcel, offset, type, value->atoms[0]);
    else
        tlc_exit(c, TLC_EXIT_OTHER, "a host function that is given a new container, flags or an any");
}

void tlc_pass_argument(tlc_compiler *c, tlc_parcel *parcel, size_t at, const tide_type *type, tlc_value value) {
    if (!is_passed_simply(type) && is_reference_to(value->atoms[0], type)) {
        tlc_parcel_reference(c, parcel, at, value->atoms[0]);
        return;
    }
    size_t offset = tlc_parcel_argument(c, parcel, at, type);
    if (!is_passed_simply(type)) tlc_parcel_default(c, parcel, offset, type);
    if (tlc_is_live(c)) pass_value(c, parcel, offset, type, value);
}

static bool fits_in_slots(const tide_type *type) {
    for (size_t i = 0; i < type->field_count; i++)
        if (!fits_in_slots(type->fields[i].type)) return false;
    return type->plain && (is_passed_simply(type) || type->kind == TIDE_KIND_STRUCT);
}

// A struct is a new table or a vector, as ecs.copy would make it.
static tlc_value take_result(tlc_compiler *c, tide_kernel_column column, size_t offset, const tide_type *type) {
    if (type->kind != TIDE_KIND_STRUCT) return tlc_parcel_result(c, tide_kernel_place(column, offset), type);
    tlc_value *values = TL_TAKE(c->L, &c->pass_arena, tlc_value, type->field_count + 1);
    for (size_t i = 0; i < type->field_count; i++)
        values[i] = take_result(c, column, offset + type->fields[i].offset, type->fields[i].type);
    if (tide_vector_size(type)) return tlc_new_vector(c, tide_vector_size(type), values);
    tlc_value table = tlc_new_temp(c, ++c->pass.births);
    for (size_t i = 0; i < type->field_count; i++)
        tlc_temp_set(c, (tlc_temp *)table->atoms[0].about, tlc_text_value(c, type->fields[i].name)->atoms[0],
                     values[i]);
    return table;
}

static void emit_host_call(tlc_compiler *c, const tide_function *function, const tlc_value *arguments) {
    const tide_type *result = function->result;
    tlc_parcel *parcel = tlc_parcel_open(c, function);
    tide_kernel_call *plan = parcel->plan;
    for (size_t i = 0; i < function->parameter_count && tlc_is_live(c); i++)
        tlc_pass_argument(c, parcel, i, tl_passed_type(c->world, function->parameters[i].type), arguments[i]);
    if (result && !fits_in_slots(result))
        tlc_exit(c, TLC_EXIT_OTHER, "a host function whose result holds a string or a container");
    if (result) plan->result = tlc_parcel_column(c, parcel, result->size, result->align);
    if (result) plan->initial = tlc_default_to_pass(c, result);
    tlc_parcel_call(c, parcel);
    if (!tlc_is_live(c)) return;
    if (result) tlc_give(c, take_result(c, plan->result, 0, result));
}

// An argument that may be several references or tables is passed by a call of its own for each.
static void split_arguments(tlc_compiler *c, const tide_function *function, tlc_value *arguments, size_t at) {
    while (at < function->parameter_count && is_passed_simply(function->parameters[at].type)) at++;
    if (at == function->parameter_count) {
        emit_host_call(c, function, arguments);
        return;
    }
    tlc_value whole = arguments[at];
    TLC_CASES(c, each, whole) {
        arguments[at] = tlc_single(c, each.atom);
        split_arguments(c, function, arguments, at + 1);
    }
    arguments[at] = whole;
}

void tlc_call_host_function(tlc_compiler *c, const tide_function *function, const tlc_value *arguments, int count) {
    tlc_value given[TIDE_MAX_PARAMETERS];
    if (function->kind == TIDE_ORDINARY)
        tlc_exit(c, TLC_EXIT_CALL,
                 tlc_lasting_text(c, "%s, a host function that is neither pure nor an effect", function->name));
    if ((size_t)count > function->parameter_count) tlc_exit(c, TLC_EXIT_ERROR, NULL);
    for (size_t i = 0; i < function->parameter_count; i++) given[i] = i < (size_t)count ? arguments[i] : c->pass.nil;
    if (tlc_is_live(c)) split_arguments(c, function, given, 0);
}
