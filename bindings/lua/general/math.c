// The functions of `math` and ecs.math that have steps of their own.
#include "private/numbers.h"
#include "translator.h"

#include <tide/math.h>

static bool are_numbers(tlg_translator *t, tlg_value *arguments, int count) {
    for (int i = 0; i < count; i++) {
        tlg_narrow(t, &arguments[i]);
        if (!tlg_is_number(arguments[i])) return false;
    }
    return count > 0;
}

// Asks the function itself, if its one argument is a constant.
static bool fold(tlg_translator *t, const tlg_value *arguments, int count) {
    if (count != 1 || !tlg_is_constant(t, arguments[0])) return false;
    tlg_peek(t, t->s.inputs[0]);
    tlg_peek(t, arguments[0]);
    lua_call(t->L, 1, 1);
    return tlg_give(t, tlg_pop_constant(t));
}

static double arc_tangent(double y) { return atan2(y, 1); }
static double to_degrees(double x) { return x * (180.0 / 3.141592653589793238462643383279502884); }
static double to_radians(double x) { return x * (3.141592653589793238462643383279502884 / 180.0); }

enum { SQRT, SIN, COS, TAN, ASIN, ACOS, ATAN, EXP, LOG, DEG, RAD };

TLG_BUILTIN(of_a_float) {
    static double (*const functions[])(double) = {sqrt,        sin, cos, tan,        asin,      acos,
                                                  arc_tangent, exp, log, to_degrees, to_radians};
    if (!are_numbers(t, arguments, count)) return false;
    if (count > 1 && variant == LOG) return tlg_call_quietly(t);
    if (fold(t, arguments, count)) return true;
    tlg_value result;
    tlg_step step = {variant == SQRT ? TLG_SQRT : TLG_UNARY, .a = tlg_to_float(t, arguments[0]).word,
                     .as.unary = functions[variant]};
    if (count > 1 && variant == ATAN)
        step = (tlg_step){TLG_BINARY, .a = step.a, .b = tlg_to_float(t, arguments[1]).word, .as.binary = atan2};
    tlg_emit_result(t, step, TLG_FLOAT, &result);
    return tlg_give(t, result);
}

static const struct {
    double (*of_one)(double);
    double (*of_two)(double, double); // without it, a second argument is ignored
} portable_functions[] = {
    {tide_sin, NULL},        {tide_cos, NULL}, {tide_tan, NULL},          {tide_asin, NULL}, {tide_acos, NULL},
    {tide_atan, tide_atan2}, {tide_exp, NULL}, {tide_log, tide_log_base}, {NULL, tide_pow},
};

// The variant is a position in that list.
TLG_BUILTIN(portable) {
    tlg_value result;
    tlg_step step = {TLG_UNARY, .as.unary = portable_functions[variant].of_one};
    bool of_two = count > 1 && portable_functions[variant].of_two;
    if (!are_numbers(t, arguments, count) || (!of_two && !step.as.unary)) return false;
    if (fold(t, arguments, count)) return true;
    if (of_two)
        step = (tlg_step){TLG_BINARY, .b = tlg_to_float(t, arguments[1]).word,
                          .as.binary = portable_functions[variant].of_two};
    step.a = tlg_to_float(t, arguments[0]).word;
    tlg_emit_result(t, step, TLG_FLOAT, &result);
    return tlg_give(t, result);
}

// The variant is the step for a float.
TLG_BUILTIN(to_integer) {
    if (!are_numbers(t, arguments, count)) return false;
    if (arguments[0].kind == TLG_INT) return tlg_give(t, arguments[0]);
    return fold(t, arguments, count) || tlg_give_computed(t, (tlg_op)variant, TLG_INT, arguments[0], arguments[0]);
}

TLG_BUILTIN(absolute) {
    if (!are_numbers(t, arguments, count)) return false;
    tlg_value x = arguments[0];
    return fold(t, arguments, count) ||
           tlg_give_computed(t, x.kind == TLG_INT ? TLG_IABS : TLG_FABS, (tlg_kind)x.kind, x, x);
}

// Takes the second argument away, having put the better of the first two first.
static void reduce(tlg_translator *t, tlg_value *arguments, tlg_value better) {
    arguments[0] = better;
    t->s.input_count--;
    memmove(&arguments[1], &arguments[2], (size_t)(t->s.input_count - 2) * sizeof *arguments);
}

// With the variant, the greatest. The result keeps its type, so an integer and a float take a test.
TLG_BUILTIN(least) {
    if (!are_numbers(t, arguments, count)) return false;
    if (count == 1) return tlg_give(t, arguments[0]);
    tlg_value best = arguments[0], next = arguments[1];
    if (best.kind == next.kind) {
        tlg_op op = (tlg_op)((best.kind == TLG_INT ? TLG_IMIN : TLG_FMIN) + variant);
        if (count == 2) return tlg_give_computed(t, op, (tlg_kind)best.kind, best, next);
        reduce(t, arguments, tlg_compute(t, op, (tlg_kind)best.kind, best, next));
        return true;
    }
    tlg_step *replaces = tlg_emit_comparison(t, TLB_LESS, variant ? best : next, variant ? next : best);
    reduce(t, arguments, best);
    tlg_or_resume(t, replaces, TLG_READY);
    arguments[0] = next;
    tlg_observe(t);
    return true;
}

TLG_BUILTIN(remainder_of) {
    tlg_value result;
    if (count < 2 || !are_numbers(t, arguments, count)) return false;
    if (arguments[0].kind == TLG_INT && arguments[1].kind == TLG_INT) return tlg_call_quietly(t);
    uint16_t a = tlg_to_float(t, arguments[0]).word, b = tlg_to_float(t, arguments[1]).word;
    tlg_emit_result(t, (tlg_step){TLG_BINARY, .a = a, .b = b, .as.binary = fmod}, TLG_FLOAT, &result);
    return tlg_give(t, result);
}

TLG_BUILTIN(number_type) {
    return are_numbers(t, arguments, count) &&
           tlg_give(t, tlg_text(t, arguments[0].kind == TLG_INT ? "integer" : "float"));
}

const tlg_builtin tlg_math_builtins[] = {
    {"math.sqrt", of_a_float, SQRT},
    {"math.sin", of_a_float, SIN},
    {"math.cos", of_a_float, COS},
    {"math.tan", of_a_float, TAN},
    {"math.asin", of_a_float, ASIN},
    {"math.acos", of_a_float, ACOS},
    {"math.atan", of_a_float, ATAN},
    {"math.exp", of_a_float, EXP},
    {"math.log", of_a_float, LOG},
    {"math.deg", of_a_float, DEG},
    {"math.rad", of_a_float, RAD},
    {"math.floor", to_integer, TLG_FLOOR},
    {"math.ceil", to_integer, TLG_CEIL},
    {"math.abs", absolute, 0},
    {"math.min", least, 0},
    {"math.max", least, 1},
    {"math.fmod", remainder_of, 0},
    {"math.type", number_type, 0},
    {"ecs.math.sin", portable, 0},
    {"ecs.math.cos", portable, 1},
    {"ecs.math.tan", portable, 2},
    {"ecs.math.asin", portable, 3},
    {"ecs.math.acos", portable, 4},
    {"ecs.math.atan", portable, 5},
    {"ecs.math.exp", portable, 6},
    {"ecs.math.log", portable, 7},
    {"ecs.math.pow", portable, 8},
    {NULL, NULL, 0},
};
