// Lua's arithmetic. A number may be an integer for some rows and a float for others, and each gets its own rules.
#include "bytecode/known.h"
#include "operators.h"
#include "state/vector.h"

static const char *const events[] = {"__add",  "__sub", "__mul",  "__mod", "__pow", "__div", "__idiv",
                                     "__band", "__bor", "__bxor", "__shl", "__shr", "__unm", "__bnot"};

static bool is_bitwise(int op) { return op >= LUA_OPBAND && op != LUA_OPUNM; }

bool tlc_is_number(tlc_value value) {
    for (int i = 0; i < value->count; i++)
        if (value->atoms[i].kind != TLC_INT && value->atoms[i].kind != TLC_FLOAT) return false;
    return true;
}

tlc_ssa tlc_as_float(tlc_compiler *c, tlc_value number) {
    tlc_ssa result = 0;
    for (const tlc_atom *atom = number->atoms; atom < number->atoms + number->count; atom++) {
        if (atom->kind != TLC_INT && atom->kind != TLC_FLOAT) continue;
        tlc_ssa x = atom->kind == TLC_INT ? tlc_op(&c->b, TIDE_OP_TO_FLOAT, atom->x, 0) : atom->x;
        result = result ? tlc_select(&c->b, atom->mask, x, result) : x;
    }
    return result ? result : tlc_float(&c->b, 0);
}

tlc_ssa tlc_as_integer(tlc_compiler *c, tlc_value value, tlc_cause cause) {
    tlc_builder *b = &c->b;
    TLC_CASES(c, each, value) {
        tlc_ssa x = each.atom.x;
        if (each.atom.kind == TLC_FLOAT) {
            tlc_exit_if(c, tlc_not(b, tlc_is_whole(b, x)), cause, "a float that is no integer");
            x = tlc_op(b, TIDE_OP_TO_INT, x, 0);
        } else if (each.atom.kind != TLC_INT) {
            tlc_exit(c, each.atom.kind <= TLC_BOOL ? cause : TLC_EXIT_OTHER, "something else as an integer");
        }
        tlc_give(c, tlc_scalar_value(c, x));
    }
    tlc_ssa x = tlc_take(c)->atoms[0].x;
    return tlc_is_live(c) ? x : tlc_int(b, 0);
}

tlc_value tlc_float_to_number(tlc_compiler *c, tlc_ssa whole) {
    tlc_builder *b = &c->b;
    tlc_ssa fits = tlc_op(b, TIDE_OP_FLT, tlc_op(b, TIDE_OP_FABS, whole, 0), tlc_float(b, 0x1p63));
    if (c->thorough) fits = tlc_either(b, fits, tlc_op(b, TIDE_OP_FEQ, whole, tlc_float(b, -0x1p63)));
    tlc_atom integer = {.kind = TLC_INT, .x = tlc_op(b, TIDE_OP_TO_INT, whole, 0)};
    return tlc_usually(c, fits, integer, (tlc_atom){.kind = TLC_FLOAT, .x = whole},
                       "rounding a float that fits no integer");
}

static tlc_ssa on_integers(tlc_compiler *c, int op, tlc_ssa x, tlc_ssa y) {
    static const uint8_t ops[] = {[LUA_OPADD] = TIDE_OP_IADD, [LUA_OPSUB] = TIDE_OP_ISUB,  [LUA_OPMUL] = TIDE_OP_IMUL,
                                  [LUA_OPMOD] = TIDE_OP_IMOD, [LUA_OPIDIV] = TIDE_OP_IDIV, [LUA_OPBAND] = TIDE_OP_AND,
                                  [LUA_OPBOR] = TIDE_OP_OR,   [LUA_OPBXOR] = TIDE_OP_XOR,  [LUA_OPSHL] = TIDE_OP_SHL};
    tlc_builder *b = &c->b;
    if (op == LUA_OPMOD || op == LUA_OPIDIV) tlc_exit_if(c, tlc_op_int(b, TIDE_OP_IEQ, y, 0), TLC_EXIT_ERROR, NULL);
    switch (op) {
    case LUA_OPSHR: return tlc_op(b, TIDE_OP_SHL, x, tlc_op(b, TIDE_OP_ISUB, tlc_int(b, 0), y));
    case LUA_OPUNM: return tlc_op(b, TIDE_OP_ISUB, tlc_int(b, 0), x);
    case LUA_OPBNOT: return tlc_op_int(b, TIDE_OP_XOR, x, -1);
    default: return tlc_op(b, (tide_op)ops[op], x, y);
    }
}

static tlc_ssa power(tlc_compiler *c, tlc_ssa x, tlc_ssa y) {
    tlc_builder *b = &c->b;
    tlc_ssa squares =
        c->known->squares_by_multiplying ? tlc_op(b, TIDE_OP_FEQ, y, tlc_float(b, 2)) : (tlc_ssa)TLC_FALSE;
    tlc_ssa when = b->when, square = tlc_op(b, TIDE_OP_FMUL, x, x);
    b->when = tlc_unless(b, when, squares);
    tlc_ssa general = tlc_op(b, TIDE_OP_POW, x, y);
    b->when = when;
    return tlc_select(b, squares, square, general);
}

static tlc_ssa on_floats(tlc_compiler *c, int op, tlc_ssa x, tlc_ssa y) {
    static const uint8_t ops[] = {[LUA_OPADD] = TIDE_OP_FADD, [LUA_OPSUB] = TIDE_OP_FSUB, [LUA_OPMUL] = TIDE_OP_FMUL,
                                  [LUA_OPMOD] = TIDE_OP_FMOD, [LUA_OPDIV] = TIDE_OP_FDIV, [LUA_OPUNM] = TIDE_OP_FNEG};
    if (op == LUA_OPPOW) return power(c, x, y);
    if (op == LUA_OPIDIV) return tlc_op(&c->b, TIDE_OP_FLOOR, tlc_op(&c->b, TIDE_OP_FDIV, x, y), 0);
    return tlc_op(&c->b, (tide_op)ops[op], x, y);
}

static tlc_ssa integer_of(tlc_value number) { return number->atoms[number->atoms[0].kind != TLC_INT].x; }

static tlc_value on_numbers(tlc_compiler *c, int op, tlc_value x, tlc_value y) {
    tlc_builder *b = &c->b;
    if (is_bitwise(op)) {
        tlc_ssa first = tlc_as_integer(c, x, TLC_EXIT_ERROR);
        return tlc_scalar_value(c, on_integers(c, op, first, x == y ? first : tlc_as_integer(c, y, TLC_EXIT_ERROR)));
    }
    tlc_ssa when = b->when, integers = tlc_both(b, tlc_mask_of(c, x, TLC_INT), tlc_mask_of(c, y, TLC_INT));
    if (op == LUA_OPPOW || op == LUA_OPDIV || !tlc_possible(b, integers))
        return tlc_scalar_value(c, on_floats(c, op, tlc_as_float(c, x), tlc_as_float(c, y)));
    if (tlc_certain(b, integers)) return tlc_scalar_value(c, on_integers(c, op, integer_of(x), integer_of(y)));

    tlc_atom atoms[] = {{.kind = TLC_INT, .mask = integers}, {.kind = TLC_FLOAT}};
    b->when = tlc_both(b, when, integers);
    atoms[0].x = on_integers(c, op, integer_of(x), integer_of(y));
    b->when = tlc_unless(b, when, integers);
    atoms[1].x = on_floats(c, op, tlc_as_float(c, x), tlc_as_float(c, y));
    b->when = when;
    return tlc_chain(c, atoms, 2);
}

static tlc_value add_to_pending(tlc_compiler *c, int op, tlc_atom shared, tlc_atom number) {
    tlc_pending *sum = TLC_NEW(c, tlc_pending, 0);
    *sum = *(const tlc_pending *)shared.about;
    sum->op = op == LUA_OPADD ? TIDE_OP_DEFER_ADD : TIDE_OP_DEFER_SUB;
    return tlc_single(c, (tlc_atom){.kind = TLC_SUM, .x = number.x, .about = sum});
}

static tlc_value on_atoms(tlc_compiler *c, int op, tlc_atom x, tlc_atom y) {
    bool x_number = x.kind == TLC_INT || x.kind == TLC_FLOAT, y_number = y.kind == TLC_INT || y.kind == TLC_FLOAT;
    if (op <= LUA_OPSUB && x.kind == TLC_PENDING && y_number) return add_to_pending(c, op, x, y);
    if (op == LUA_OPADD && y.kind == TLC_PENDING && x_number) return add_to_pending(c, op, y, x);
    tlc_value a = tlc_use_value(c, tlc_single(c, x)), b = tlc_use_value(c, tlc_single(c, y));
    if (tlc_is_number(a) && tlc_is_number(b)) return on_numbers(c, op, a, b);
    if (tlc_lua_type(x) == LUA_TSTRING || tlc_lua_type(y) == LUA_TSTRING)
        tlc_exit(c, TLC_EXIT_OTHER, "arithmetic on a string");
    return tlc_call_metamethod(c, events[op], a->atoms[0], b->atoms[0], NULL);
}

// Rows whose operand is nil or a boolean raise. Making them exit first often leaves only numbers, which need no path
// for each atom.
static tlc_value without_mistakes(tlc_compiler *c, tlc_value value, tlc_value other) {
    for (int i = 0; i < other->count; i++)
        if (other->atoms[i].kind > TLC_FLOAT) return value;
    tlc_ssa wrong = tlc_either(&c->b, tlc_mask_of(c, value, TLC_NIL), tlc_mask_of(c, value, TLC_BOOL));
    tlc_require(c, tlc_not(&c->b, wrong), TLC_EXIT_ERROR, NULL);
    return tlc_prune(c, value);
}

// The metamethod of a value that is a vector of one size in every row, or NULL. One call of it gives one temporary,
// where a call for each atom would give as many.
static tlc_value shared_operator(tlc_compiler *c, const char *name, tlc_value value) {
    lua_State *thread = c->mirrors->thread;
    int size = 0;
    for (const tlc_atom *atom = value->atoms; atom < value->atoms + value->count; atom++) {
        int its = atom->kind == TLC_TEMP     ? ((const tlc_temp *)atom->about)->vector_size
                  : atom->kind == TLC_OBJECT ? tl_vector_size(thread, ((const tlc_object *)atom->about)->slot)
                                             : 0;
        if (!its || (size && its != size)) return NULL;
        size = its;
    }
    tide_tagged function;
    const tlc_object *key = tlc_text_value(c, name)->atoms[0].about;
    tl_vector_metatable_push(thread, size);
    lua_pushvalue(thread, key->slot);
    lua_rawget(thread, -2);
    lua_remove(thread, -2);
    if (!tlc_mirrors_pop(c->mirrors, &function)) tl_raise(c->L, "not enough memory");
    return function.tag == TLC_TAG_NIL ? NULL : tlc_constant_value(c, function);
}

tlc_value tlc_arith(tlc_compiler *c, int op, tlc_value a, tlc_value b) {
    if (a == c->pass.unusable || b == c->pass.unusable) tlc_exit(c, TLC_EXIT_VARIED, NULL);
    a = without_mistakes(c, tlc_prune(c, a), b);
    b = without_mistakes(c, tlc_prune(c, b), a);
    if (!tlc_is_live(c)) return c->pass.nil;
    if (tlc_is_number(a) && tlc_is_number(b)) return on_numbers(c, op, a, b);
    tlc_value shared = a->count > 1 || b->count > 1 ? shared_operator(c, events[op], tlc_is_number(a) ? b : a) : NULL;
    if (shared) {
        tlc_call_value(c, shared, (tlc_value[]){a, b}, 2, false);
        return tlc_take(c);
    }
    TLC_RAW_CASES(c, x, a) TLC_RAW_CASES(c, y, b) tlc_give(c, on_atoms(c, op, x.atom, y.atom));
    return tlc_take(c);
}
