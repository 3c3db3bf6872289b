// Stores through references, with the checks and conversions that the binding makes.
#include "location.h"

static tlc_ssa encode_member(tlc_compiler *c, const tide_type *type, tlc_atom atom, tlc_cause cause) {
    if (atom.kind == TLC_ENUM && atom.about == type) return atom.x;
    if (tlc_lua_type(atom) == LUA_TNUMBER) {
        tlc_ssa value = tlc_as_integer(c, tlc_single(c, atom), cause);
        tlc_exit_if(c, tlc_not(&c->b, tlc_is_member(c, type, value)), cause, "a number that is no member");
        return value;
    }
    TLC_CASES(c, each, tlc_member_key(c, type, atom)) {
        const tide_member *member = tlc_name_of(each.atom) ? tide_member_find(type, tlc_name_of(each.atom)) : NULL;
        if (!member) tlc_exit(c, cause, "a name that is no member");
        tlc_give(c, tlc_int_value(c, member ? member->value : 0));
    }
    return tlc_as_integer(c, tlc_take(c), cause);
}

tlc_ssa tlc_encode(tlc_compiler *c, const tide_type *type, tlc_atom atom, tlc_cause cause) {
    tlc_builder *b = &c->b;
    tide_kind kind = type->kind;
    bool is_number = atom.kind == TLC_INT || atom.kind == TLC_FLOAT;
    if (kind == TIDE_KIND_ENUM) return encode_member(c, type, atom, cause);
    if (kind == TIDE_STRING && tlc_lua_type(atom) == LUA_TSTRING) return tlc_text_address(c, atom);
    if (kind == TIDE_BOOL && atom.kind == TLC_BOOL) return tlc_bit(b, atom.x);
    if (kind == TIDE_ENTITY && atom.kind == TLC_NIL) return tlc_int(b, 0);
    if (!is_number || kind == TIDE_BOOL || kind == TIDE_STRING) {
        tlc_exit(c, cause, "a value of the wrong type");
        return tlc_int(b, 0);
    }
    if (kind == TIDE_F32 || kind == TIDE_F64) return tlc_as_float(c, tlc_single(c, atom));
    // A u64 also takes the floats from 2^63 on, which are left to the interpreter.
    tlc_ssa value = tlc_as_integer(c, tlc_single(c, atom), kind == TIDE_U64 ? TLC_EXIT_OTHER : cause);
    tlc_range range = kind == TIDE_ENTITY ? (tlc_range){1, (1LL << 53) - 1} : tlc_kind_range(kind);
    if (value != c->pass.entity || kind != TIDE_ENTITY)
        tlc_exit_if(c, tlc_not(b, tlc_within(b, value, range)), cause, "a number out of range");
    return value;
}

static bool has_pending(tlc_value value) {
    for (int i = 0; i < value->count; i++)
        if (value->atoms[i].kind == TLC_PENDING || value->atoms[i].kind == TLC_SUM) return true;
    return false;
}

tlc_ssa tlc_encode_value(tlc_compiler *c, const tide_type *type, tlc_value value) {
    value = tlc_use_value(c, value);
    if ((type->kind == TIDE_F32 || type->kind == TIDE_F64) && tlc_is_number(value)) return tlc_as_float(c, value);
    TLC_CASES(c, each, value) tlc_give(c, tlc_scalar_value(c, tlc_encode(c, type, each.atom, TLC_EXIT_ERROR)));
    return tlc_take(c)->atoms[0].x;
}

static void store_scalar(tlc_compiler *c, const tlc_location *at, tlc_value value) {
    if (has_pending(value)) {
        TLC_RAW_CASES(c, each, value) {
            if (!tlc_store_pending(c, at, each.atom))
                tlc_store(c, at, tlc_encode_value(c, at->spot.type, tlc_single(c, each.atom)));
        }
    } else {
        tlc_store(c, at, tlc_encode_value(c, at->spot.type, value));
    }
}

// The coordinates count as one store, so that all can be added to a shared vector.
static void store_simple(tlc_compiler *c, const tlc_location *at, tlc_value value) {
    tlc_value coordinates[TLC_MAX_RESULTS];
    int size = tide_vector_size(at->spot.type);
    if (!size) store_scalar(c, at, value);
    if (size && !tlc_coordinates_of(c, value, size, coordinates)) return;
    for (int i = 0; i < size; i++) {
        tlc_location coordinate = tlc_coordinate_location(at, i);
        store_scalar(c, &coordinate, coordinates[i]);
    }
    tlc_usage_at(c, &at->spot)->stores++;
}

static void store_child(tlc_compiler *c, const tlc_location *child, tlc_value value) {
    const tide_type *type = child ? child->spot.type : NULL;
    if (!type)
        tlc_exit(c, TLC_EXIT_RESIZE, "a list, a map or a set");
    else if (child->spot.readonly)
        tlc_exit(c, TLC_EXIT_ERROR, NULL);
    else if (type->kind <= TIDE_ENTITY || type->kind == TIDE_KIND_ENUM || tide_vector_size(type))
        store_simple(c, child, value);
    else
        tlc_replace(c, child, value);
}

// Past an array's end there is nothing to append to.
static void store_slot(tlc_compiler *c, const tlc_location *child, tlc_value value) {
    if (child)
        store_child(c, child, value);
    else
        tlc_exit(c, TLC_EXIT_ERROR, NULL);
}

static void store_flag(tlc_compiler *c, const tlc_location *at, tlc_atom name, tlc_value value) {
    tlc_builder *b = &c->b;
    int64_t bit = tlc_flag_bit(c, at->spot.type, name);
    value = tlc_use_value(c, value);
    tlc_require(c, tlc_mask_of(c, value, TLC_BOOL), TLC_EXIT_ERROR, NULL);
    tlc_ssa others = tlc_op_int(b, TIDE_OP_AND, tlc_load(c, at), ~bit);
    tlc_store(c, at, tlc_select(b, tlc_truth(c, value), tlc_op_int(b, TIDE_OP_OR, others, bit), others));
}

void tlc_ref_set(tlc_compiler *c, tlc_atom ref, tlc_atom key, tlc_value value) {
    tlc_location at = tlc_location_of(ref);
    tide_kind kind = at.spot.type->kind;
    value = tlc_prune(c, value);
    if (at.spot.readonly) tlc_exit(c, TLC_EXIT_ERROR, NULL);
    if (kind == TIDE_KIND_VARIANT) tlc_exit(c, TLC_EXIT_OTHER, "a store to a variant's case");
    if (kind == TIDE_KIND_LIST || kind == TIDE_KIND_MAP) {
        tlc_require(c, tlc_not(&c->b, tlc_mask_of(c, value, TLC_NIL)), TLC_EXIT_RESIZE, "a list, a map or a set");
        value = tlc_prune(c, value);
    }
    if (!tlc_is_live(c)) return;
    if (kind == TIDE_KIND_FLAGS)
        TLC_CASES(c, each, tlc_member_key(c, at.spot.type, key)) store_flag(c, &at, each.atom, value);
    else
        tlc_visit_child(c, &at, key, kind == TIDE_KIND_ARRAY ? store_slot : store_child, value);
}
