// Lua's comparisons, and telling which of a few constants a value is.
#include "operators.h"

#include <math.h>

enum { MAX_SPELLED = 64, KEY_BYTES = 7 };

static bool is_exact_as_float(const tlc_builder *b, tlc_ssa x) {
    return b->facts[x].range.low >= -(1LL << 53) && b->facts[x].range.high <= 1LL << 53;
}

// FLT, FLE or FEQ of two numbers, exactly, whatever their types.
static tlc_ssa compare_numbers(tlc_compiler *c, tide_op op, tlc_atom x, tlc_atom y) {
    tlc_builder *b = &c->b;
    if (x.kind == TLC_INT && y.kind == TLC_INT) {
        if (op == TIDE_OP_FLE) return tlc_not(b, tlc_op(b, TIDE_OP_ILT, y.x, x.x));
        return tlc_op(b, op == TIDE_OP_FLT ? TIDE_OP_ILT : TIDE_OP_IEQ, x.x, y.x);
    }
    tlc_ssa integer = x.kind == TLC_INT ? x.x : y.x, real = x.kind == TLC_INT ? y.x : x.x;
    // Rounding the integer cannot carry it across a float below 2^53.
    if (x.kind == y.kind || is_exact_as_float(b, integer) ||
        (tlc_is_constant(b, real) && fabs(tlc_constant_of(b, real).f) < 0x1p53))
        return tlc_op(b, op, tlc_as_float(c, tlc_single(c, x)), tlc_as_float(c, tlc_single(c, y)));
    tlc_ssa below = tlc_op(b, TIDE_OP_MIXED_LT, integer, real), above = tlc_op(b, TIDE_OP_MIXED_GT, integer, real);
    tlc_ssa less = x.kind == TLC_INT ? below : above, greater = x.kind == TLC_INT ? above : below;
    if (op == TIDE_OP_FLT) return less;
    tlc_ssa at_most = tlc_unless(b, tlc_op(b, TIDE_OP_FEQ, real, real), greater);
    return op == TIDE_OP_FLE ? at_most : tlc_unless(b, at_most, less);
}

static bool is_number(tlc_atom atom) { return atom.kind == TLC_INT || atom.kind == TLC_FLOAT; }

// A value such as math.max(0, x) is an integer in some rows and a float in others. If its integers are exact as floats,
// one comparison serves both.
static tlc_value as_floats_if_exact(tlc_compiler *c, tlc_value value) {
    if (value->count == 1 || !tlc_is_number(value)) return value;
    tlc_ssa integer = value->atoms[value->atoms[0].kind != TLC_INT].x;
    return is_exact_as_float(&c->b, integer) ? tlc_scalar_value(c, tlc_as_float(c, value)) : value;
}

tlc_ssa tlc_less(tlc_compiler *c, tlc_value a, tlc_value b, bool or_equal) {
    a = tlc_use_value(c, a);
    b = tlc_use_value(c, b);
    if (tlc_is_number(a) && tlc_is_number(b)) {
        a = as_floats_if_exact(c, a);
        b = as_floats_if_exact(c, b);
    }
    TLC_CASES(c, x, a) TLC_CASES(c, y, b) {
        if (is_number(x.atom) && is_number(y.atom)) {
            tlc_give(c, tlc_scalar_value(c, compare_numbers(c, or_equal ? TIDE_OP_FLE : TIDE_OP_FLT, x.atom, y.atom)));
            continue;
        }
        if (tlc_lua_type(x.atom) == LUA_TSTRING) tlc_exit(c, TLC_EXIT_OTHER, "the order of strings");
        tlc_give(c, tlc_call_metamethod(c, or_equal ? "__le" : "__lt", x.atom, y.atom, NULL));
    }
    return tlc_truth(c, tlc_take(c));
}

static tide_tagged name_of(tlc_compiler *c, const tide_member *member) {
    return tlc_tagged_object(tlc_text_object(c, (tide_string){member->name, strlen(member->name)}));
}

tlc_ssa tlc_text_address(tlc_compiler *c, tlc_atom string) {
    tlc_builder *b = &c->b;
    if (string.kind != TLC_ENUM) return string.kind == TLC_STRING ? string.x : tlc_pointer(b, string.about);
    const tide_type *type = string.about;
    if (type->member_count > MAX_SPELLED) tlc_exit(c, TLC_EXIT_OTHER, "the name of a member of so large an enum");
    tlc_ssa address = tlc_int(b, name_of(c, type->members).value.i);
    for (size_t i = 1; i < type->member_count && tlc_is_live(c); i++) {
        tlc_ssa is_it = tlc_op_int(b, TIDE_OP_IEQ, string.x, type->members[i].value);
        address = tlc_select(b, is_it, tlc_int(b, name_of(c, &type->members[i]).value.i), address);
    }
    return address;
}

tlc_value tlc_spell(tlc_compiler *c, tlc_atom member) {
    const tide_type *type = member.about;
    if (type->member_count >= TLC_MAX_ATOMS)
        return tlc_single(c, (tlc_atom){.kind = TLC_STRING, .x = tlc_text_address(c, member)});
    tlc_atom atoms[TLC_MAX_ATOMS];
    for (size_t i = 0; i < type->member_count; i++) {
        atoms[i] = tlc_constant_atom(c, name_of(c, &type->members[i]));
        atoms[i].mask = tlc_op_int(&c->b, TIDE_OP_IEQ, member.x, type->members[i].value);
    }
    return tlc_chain(c, atoms, (int)type->member_count);
}

// What TIDE_OP_TEXT_KEY gives. One key of a string serves all the constants that it is compared with.
static int64_t key_of(tide_string text) {
    uint64_t key = text.length < UINT8_MAX ? text.length : UINT8_MAX;
    for (size_t i = 0; i < text.length && i < KEY_BYTES; i++)
        key |= (uint64_t)(unsigned char)text.data[i] << 8 * (i + 1);
    return (int64_t)key;
}

static tlc_ssa text_key(tlc_builder *b, tlc_ssa address) {
    return tlc_share(b, (tide_instruction){.op = TIDE_OP_TEXT_KEY, .type = TIDE_WORD_INT, .a = address});
}

static tlc_ssa same_text(tlc_compiler *c, tlc_atom x, tlc_atom y) {
    if (x.kind == TLC_OBJECT && y.kind == TLC_OBJECT) return tlc_mask(x.about == y.about);
    if (x.kind == TLC_OBJECT) return same_text(c, y, x);
    if (x.kind == TLC_ENUM && y.kind == TLC_ENUM && x.about == y.about) return tlc_op(&c->b, TIDE_OP_IEQ, x.x, y.x);
    if (x.kind == TLC_ENUM && y.kind == TLC_OBJECT) {
        tide_string text = ((const tlc_object *)y.about)->text;
        const tide_member *member = strlen(text.data) == text.length ? tide_member_find(x.about, text.data) : NULL;
        return member ? tlc_op_int(&c->b, TIDE_OP_IEQ, x.x, member->value) : (tlc_ssa)TLC_FALSE;
    }
    tlc_builder *b = &c->b;
    tlc_ssa first = tlc_text_address(c, x), when = b->when, alike = TLC_TRUE;
    tide_instruction in = {.op = TIDE_OP_SAME_TEXT, .type = TIDE_WORD_MASK, .a = first, .b = tlc_text_address(c, y)};
    if (y.kind == TLC_OBJECT) {
        tide_string text = ((const tlc_object *)y.about)->text;
        alike = tlc_op_int(b, TIDE_OP_IEQ, text_key(b, first), key_of(text));
        if (text.length <= KEY_BYTES) return alike;
        in.note = text.data;
    }
    b->when = tlc_both(b, when, alike);
    tlc_ssa same = tlc_both(b, alike, tlc_share(b, in));
    b->when = when;
    return same;
}

static tlc_ssa same_reference(tlc_compiler *c, tlc_atom x, tlc_atom y, bool raw) {
    const tlc_spot *a = x.about, *b = y.about;
    bool whole = x.kind == TLC_REF && y.kind == TLC_REF && !a->field && !b->field && a->space != TLC_IN_RESOURCE &&
                 b->space != TLC_IN_RESOURCE;
    if (raw || !whole) tlc_exit(c, TLC_EXIT_OTHER, "the identity of a reference");
    return tlc_is_live(c) && a->root == b->root ? tlc_op(&c->b, TIDE_OP_IEQ, x.y, y.y) : (tlc_ssa)TLC_FALSE;
}

static tlc_ssa identity_of(tlc_compiler *c, tlc_atom table) {
    return table.kind == TLC_TABLE ? table.x : tlc_pointer(&c->b, table.about);
}

static tlc_ssa equal_atoms(tlc_compiler *c, tlc_atom x, tlc_atom y, bool raw) {
    int type = tlc_lua_type(x);
    if (type != tlc_lua_type(y)) return TLC_FALSE;
    if (type == LUA_TNIL) return TLC_TRUE;
    if (type == LUA_TBOOLEAN) return tlc_select(&c->b, x.x, y.x, tlc_not(&c->b, y.x));
    if (type == LUA_TNUMBER) return compare_numbers(c, TIDE_OP_FEQ, x, y);
    if (type == LUA_TSTRING) return same_text(c, x, y);
    if (x.kind == TLC_REF || y.kind == TLC_REF) return same_reference(c, x, y, raw);
    if (x.kind == TLC_NATIVE || y.kind == TLC_NATIVE)
        tlc_exit(c, TLC_EXIT_OTHER, "the identity of an iterator or a method");

    if (x.kind == TLC_TEMP && y.kind == TLC_TEMP) {
        tlc_note_identity(c, x.about);
        tlc_note_identity(c, y.about);
    }
    bool real = type == LUA_TTABLE && x.kind != TLC_TEMP && y.kind != TLC_TEMP;
    tlc_ssa same =
        real ? tlc_op(&c->b, TIDE_OP_IEQ, identity_of(c, x), identity_of(c, y)) : tlc_mask(x.about == y.about);
    if (raw || (type != LUA_TTABLE && type != LUA_TUSERDATA)) return same;
    TLC_CASES(c, each, tlc_chain(c, (tlc_atom[]){{.kind = TLC_BOOL, .mask = same}, {.kind = TLC_NIL}}, 2)) {
        tlc_give(c, each.atom.kind == TLC_BOOL ? tlc_single(c, each.atom)
                                               : tlc_call_metamethod(c, "__eq", x, y, c->pass.nil));
    }
    return tlc_truth(c, tlc_take(c));
}

tlc_ssa tlc_equal(tlc_compiler *c, tlc_value a, tlc_value b, bool raw) {
    // Asking whether a shared number is nil does not need its value.
    if (b->count == 1 && b->atoms[0].kind == TLC_NIL && a != c->pass.unusable) return tlc_mask_of(c, a, TLC_NIL);
    a = as_floats_if_exact(c, tlc_use_value(c, a));
    TLC_CASES(c, x, a) TLC_CASES(c, y, b) tlc_give(c, tlc_scalar_value(c, equal_atoms(c, x.atom, y.atom, raw)));
    return tlc_truth(c, tlc_take(c));
}

tlc_value tlc_among(tlc_compiler *c, tlc_atom atom, const tide_tagged *constants, int count) {
    tlc_atom atoms[TLC_MAX_ATOMS];
    int found = 0;
    if (count >= TLC_MAX_ATOMS) tlc_exit(c, TLC_EXIT_VARIED, NULL);
    for (int i = 0; i < count && tlc_is_live(c); i++) {
        atoms[found] = tlc_constant_atom(c, constants[i]);
        tlc_ssa equal = atoms[found].mask = equal_atoms(c, atom, atoms[found], true);
        if (!tlc_is_live(c)) return c->pass.nil;
        found += equal != TLC_FALSE;
    }
    atoms[found++] = (tlc_atom){.kind = TLC_NIL};
    return tlc_chain(c, atoms, found);
}

tlc_ssa tlc_same_bits(tlc_compiler *c, tlc_ssa x, tlc_ssa y) {
    tlc_builder *b = &c->b;
    if (x == y) return TLC_TRUE;
    if (tlc_type_of(b, x) == TIDE_WORD_INT) return tlc_op(b, TIDE_OP_IEQ, x, y);
    // The reciprocals tell 0.0 from -0.0.
    tlc_ssa one = tlc_float(b, 1), equal = tlc_op(b, TIDE_OP_FEQ, x, y);
    return tlc_both(b, equal, tlc_op(b, TIDE_OP_FEQ, tlc_op(b, TIDE_OP_FDIV, one, x), tlc_op(b, TIDE_OP_FDIV, one, y)));
}
