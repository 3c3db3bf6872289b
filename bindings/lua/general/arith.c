// Arithmetic and comparisons.
#include "bytecode/known.h"
#include "private/numbers.h"
#include "ref/ref.h"
#include "translator.h"

tlg_step *tlg_emit_result(tlg_translator *t, tlg_step step, tlg_kind kind, tlg_value *result) {
    for (const tlg_value *input = t->s.inputs; input < t->s.inputs + t->s.input_count; input++) {
        if (!tlg_is_number(*input) || tlg_is_needed(t, input->word)) continue;
        *result = (tlg_value){(uint8_t)kind, false, step.d = input->word};
        return tlg_emit(t, step);
    }
    return tlg_emit_value(t, step, kind, result);
}

bool tlg_give_computed(tlg_translator *t, tlg_op op, tlg_kind kind, tlg_value a, tlg_value b) {
    tlg_value result;
    tlg_step *step = tlg_emit_result(t, (tlg_step){(uint8_t)op, .a = a.word, .b = b.word}, kind, &result);
    if (op == TLG_IDIV || op == TLG_IMOD || op == TLG_FLOOR || op == TLG_CEIL) tlg_or_generic(t, step);
    return tlg_give(t, result);
}

tlg_value tlg_to_float(tlg_translator *t, tlg_value number) {
    if (number.kind == TLG_FLOAT) return number;
    if (tlg_is_constant(t, number)) return tlg_float(t, (double)tlg_word_now(t, number).i);
    return tlg_compute(t, TLG_TO_FLOAT, TLG_FLOAT, number, number);
}

tlg_value tlg_to_int(tlg_translator *t, tlg_value number) {
    if (number.kind == TLG_FLOAT)
        tlg_or_generic(t, tlg_emit_value(t, (tlg_step){TLG_TO_INT, .a = number.word}, TLG_INT, &number));
    return number;
}

void tlg_require_within(tlg_translator *t, tlg_value value, lua_Integer low, lua_Integer high) {
    lua_Integer now = tlg_word_now(t, value).i;
    if (tlg_is_constant(t, value) && now >= low && now <= high) return;
    tlg_step within = {TLG_WITHIN, .a = value.word, .b = tlg_int(t, low).word, .c = tlg_int(t, high).word};
    tlg_or_generic(t, tlg_emit(t, within));
}

static double square_or_power(double a, double b) { return b == 2 ? a * a : pow(a, b); }

static bool give_power(tlg_translator *t, tlg_value a, tlg_value b) {
    tlg_value result;
    bool squares = tlb_known_of(t->L)->squares_by_multiplying;
    if (squares && tlg_is_constant(t, b) && tlg_word_now(t, b).f == 2)
        return tlg_give_computed(t, TLG_FMUL, TLG_FLOAT, a, a);
    tlg_step power = {TLG_BINARY, .a = a.word, .b = b.word, .as.binary = squares ? square_or_power : pow};
    tlg_emit_result(t, power, TLG_FLOAT, &result);
    return tlg_give(t, result);
}

static bool float_arith(tlg_translator *t, int op, tlg_value a, tlg_value b) {
    static const tlg_op steps[] = {[LUA_OPADD] = TLG_FADD, [LUA_OPSUB] = TLG_FSUB, [LUA_OPMUL] = TLG_FMUL,
                                   [LUA_OPMOD] = TLG_FMOD, [LUA_OPDIV] = TLG_FDIV, [LUA_OPUNM] = TLG_FNEG};
    if (op == LUA_OPPOW) return give_power(t, a, b);
    if (op == LUA_OPMUL && tlg_is_constant(t, b) && tlg_word_now(t, b).f == 1) return tlg_give(t, a);
    if (op != LUA_OPIDIV) return tlg_give_computed(t, steps[op], TLG_FLOAT, a, b);
    tlg_step round = {TLG_UNARY, .a = tlg_compute(t, TLG_FDIV, TLG_FLOAT, a, b).word, .as.unary = floor};
    tlg_emit_result(t, round, TLG_FLOAT, &a);
    return tlg_give(t, a);
}

static bool integer_arith(tlg_translator *t, int op, tlg_value a, tlg_value b) {
    static const tlg_op steps[] = {
        [LUA_OPADD] = TLG_IADD,  [LUA_OPSUB] = TLG_ISUB, [LUA_OPMUL] = TLG_IMUL, [LUA_OPMOD] = TLG_IMOD,
        [LUA_OPIDIV] = TLG_IDIV, [LUA_OPBAND] = TLG_AND, [LUA_OPBOR] = TLG_OR,   [LUA_OPBXOR] = TLG_XOR,
        [LUA_OPSHL] = TLG_SHL,   [LUA_OPSHR] = TLG_SHR,  [LUA_OPUNM] = TLG_ISUB, [LUA_OPBNOT] = TLG_XOR};
    if (op == LUA_OPUNM || op == LUA_OPBNOT) a = tlg_int(t, op == LUA_OPUNM ? 0 : -1);
    lua_Integer divisor = tlg_is_constant(t, b) ? tlg_word_now(t, b).i : 0;
    if (op == LUA_OPMOD && divisor > 0 && !(divisor & (divisor - 1)))
        return tlg_give_computed(t, TLG_AND, TLG_INT, a, tlg_int(t, divisor - 1));
    return tlg_give_computed(t, steps[op], TLG_INT, a, b);
}

bool tlg_arith(tlg_translator *t) {
    static const char *const events[] = {"__add",  "__sub", "__mul",  "__mod", "__pow", "__div", "__idiv",
                                         "__band", "__bor", "__bxor", "__shl", "__shr", "__unm", "__bnot"};
    tlg_value *inputs = t->s.inputs;
    int op = tlg_code(t)->index;
    tlg_narrow(t, &inputs[0]);
    tlg_narrow(t, &inputs[1]);
    tlg_value a = inputs[0], b = inputs[1];
    if (!tlg_is_number(a) || !tlg_is_number(b)) return tlg_call_metamethod(t, events[op]);
    if (tlg_code(t)->adds_zero) op = LUA_OPADD;
    bool integers = a.kind == TLG_INT && b.kind == TLG_INT, is_bitwise = op >= LUA_OPBAND && op != LUA_OPUNM;
    bool may_raise =
        is_bitwise ? !integers : integers && (op == LUA_OPMOD || op == LUA_OPIDIV) && !tlg_word_now(t, b).i;
    if (tlg_is_constant(t, a) && tlg_is_constant(t, b) && !may_raise) {
        if (op < LUA_OPUNM) tlg_peek(t, a);
        tlg_peek(t, b);
        lua_arith(t->L, op);
        return tlg_give(t, tlg_pop_constant(t));
    }
    if (is_bitwise || (integers && op != LUA_OPPOW && op != LUA_OPDIV)) {
        a = tlg_to_int(t, a);
        return integer_arith(t, op, a, tlg_to_int(t, b));
    }
    a = tlg_to_float(t, a);
    return float_arith(t, op, a, tlg_to_float(t, b));
}

// An integer is compared with a float as a float only if that is exact.
static tlg_value to_exact_float(tlg_translator *t, tlg_value number) {
    const lua_Integer exact = (lua_Integer)1 << 53;
    if (number.kind == TLG_INT) tlg_require_within(t, number, -exact, exact);
    return tlg_to_float(t, number);
}

tlg_step *tlg_emit_comparison(tlg_translator *t, tlb_op op, tlg_value a, tlg_value b) {
    tlg_op step = op == TLB_LESS ? TLG_ILT : op == TLB_LESS_EQUAL ? TLG_ILE : TLG_IEQ;
    if (a.kind == TLG_FLOAT || b.kind == TLG_FLOAT) {
        a = to_exact_float(t, a);
        b = to_exact_float(t, b);
        step = op == TLB_LESS ? TLG_FLT : op == TLB_LESS_EQUAL ? TLG_FLE : TLG_FEQ;
    }
    return tlg_emit(t, (tlg_step){(uint8_t)step, .a = a.word, .b = b.word});
}

static bool compare_numbers(tlg_translator *t, tlb_op op, tlg_value a, tlg_value b) {
    if (!tlg_is_constant(t, a) || !tlg_is_constant(t, b)) return tlg_give_test(t, tlg_emit_comparison(t, op, a, b));
    tlg_peek(t, a);
    tlg_peek(t, b);
    int relation = op == TLB_LESS ? LUA_OPLT : op == TLB_LESS_EQUAL ? LUA_OPLE : LUA_OPEQ;
    return tlg_give(t, tlg_boolean(lua_compare(t->L, -2, -1, relation)));
}

bool tlg_raw_equal(tlg_translator *t, tlg_value *a, tlg_value *b) {
    tlg_narrow(t, a);
    tlg_narrow(t, b);
    if (tlg_is_number(*a) && tlg_is_number(*b)) return compare_numbers(t, TLB_EQUAL, *a, *b);
    if (tlg_same(*a, *b) || (a->kind == b->kind && a->kind <= TLG_TRUE)) return tlg_give(t, TLG_IS(TLG_TRUE));
    if (tlg_lua_type(t, *a) != tlg_lua_type(t, *b) || a->kind <= TLG_TRUE) return tlg_give(t, TLG_IS(TLG_FALSE));
    // A table or a closure that is still virtual is like no other, but two references may have one userdata.
    if (tlg_lua_type(t, *a) != LUA_TUSERDATA && (a->kind == TLG_VIRTUAL || b->kind == TLG_VIRTUAL))
        return tlg_give(t, TLG_IS(TLG_FALSE));
    if (tlg_is_constant(t, *a) && tlg_is_constant(t, *b)) return tlg_give(t, TLG_IS(TLG_FALSE));
    uint16_t left = tlg_use(t, tlg_realize(t, *a)), right = tlg_use(t, tlg_realize(t, *b));
    return tlg_give_test(t, tlg_emit(t, (tlg_step){TLG_SAME, .a = left, .b = right, .n = true}));
}

// Only two tables, or two userdata, that are not the same are given to __eq.
static bool equal(tlg_translator *t, tlg_value *a, tlg_value *b) {
    int type = tlg_lua_type(t, *a);
    if (type != tlg_lua_type(t, *b) || (type != LUA_TTABLE && type != LUA_TUSERDATA) || tlg_same(*a, *b))
        return tlg_raw_equal(t, a, b);
    if (type == LUA_TUSERDATA) return false;
    if (tlg_metafield(t, a, "__eq").kind == TLG_NIL && tlg_metafield(t, b, "__eq").kind == TLG_NIL)
        return tlg_raw_equal(t, a, b);
    if (a->kind != TLG_VIRTUAL && b->kind != TLG_VIRTUAL) {
        tlg_step differ = {TLG_SAME, .a = tlg_use(t, *a), .b = tlg_use(t, *b), .n = false};
        tlg_or_give(t, tlg_emit_check(t, differ), TLG_IS(TLG_TRUE));
    }
    return tlg_call_metamethod(t, "__eq");
}

static bool compare_strings(tlg_program *p, const tlg_step *step) {
    return lua_compare(p->L, tlg_index(p, step->a), tlg_index(p, step->b), step->n);
}

bool tlg_compare(tlg_translator *t) {
    tlg_value *a = &t->s.inputs[0], *b = &t->s.inputs[1];
    tlb_op op = tlg_code(t)->op;
    tlg_narrow(t, a);
    tlg_narrow(t, b);
    if (op == TLB_EQUAL) return equal(t, a, b);
    if (tlg_is_number(*a) && tlg_is_number(*b)) return compare_numbers(t, op, *a, *b);
    if (a->kind != TLG_STRING || b->kind != TLG_STRING) return tlg_call_metamethod(t, op == TLB_LESS ? "__lt" : "__le");
    return tlg_give_test(
        t, tlg_emit(t, (tlg_step){TLG_HELP, .a = tlg_use(t, *a), .b = tlg_use(t, *b),
                                  .n = op == TLB_LESS ? LUA_OPLT : LUA_OPLE, .as.helper = compare_strings}));
}
