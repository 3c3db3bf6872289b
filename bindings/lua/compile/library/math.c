// The `math` library, and ecs.math.
#include "library.h"

static const double PI = 3.141592653589793238462643383279502884;

static void give(tlc_compiler *c, tlc_ssa x) { tlc_give(c, tlc_scalar_value(c, x)); }

// Rows for which the argument is no number exit. The library would convert a string.
static tlc_value number_at(tlc_compiler *c, const tlc_builtin *self, const tlc_value *arguments, int count, int at) {
    tlc_value value = tlc_use_value(c, at < count ? arguments[at] : c->pass.nil);
    for (const tlc_atom *atom = value->atoms; atom < value->atoms + value->count; atom++) {
        if (atom->kind == TLC_INT || atom->kind == TLC_FLOAT) continue;
        tlc_cause cause = atom->kind <= TLC_BOOL ? TLC_EXIT_ERROR : TLC_EXIT_CALL;
        tlc_require(c, tlc_not(&c->b, atom->mask), cause,
                    tlc_lasting_text(c, "%s.%s on what is no number", self->library, self->name));
    }
    return tlc_is_live(c) ? tlc_prune(c, value) : tlc_scalar_value(c, tlc_float(&c->b, 0));
}

static tlc_ssa float_at(tlc_compiler *c, const tlc_builtin *self, const tlc_value *arguments, int count, int at) {
    return tlc_as_float(c, number_at(c, self, arguments, count, at));
}

static bool is_given(const tlc_value *arguments, int count, int at) {
    return at < count && (arguments[at]->count > 1 || arguments[at]->atoms[0].kind != TLC_NIL);
}

TLC_BUILTIN(unary) { give(c, tlc_op(&c->b, (tide_op)self->variant, float_at(c, self, arguments, count, 0), 0)); }

TLC_BUILTIN(angle) {
    tlc_ssa factor = tlc_float(&c->b, self->variant ? 180.0 / PI : PI / 180.0);
    give(c, tlc_op(&c->b, TIDE_OP_FMUL, float_at(c, self, arguments, count, 0), factor));
}

// An optional second argument may be nil in only some rows, which must not be reported as an error.
static tlc_ssa optional_float(tlc_compiler *c, const tlc_builtin *self, const tlc_value *arguments, int count) {
    tlc_require(c, tlc_not(&c->b, tlc_mask_of(c, arguments[1], TLC_NIL)), TLC_EXIT_OTHER,
                "an argument that is sometimes nil");
    return float_at(c, self, arguments, count, 1);
}

TLC_BUILTIN(arc_tangent) {
    tlc_ssa y = float_at(c, self, arguments, count, 0);
    tlc_ssa x = is_given(arguments, count, 1) ? optional_float(c, self, arguments, count) : tlc_float(&c->b, 1);
    give(c, tlc_op(&c->b, (tide_op)self->variant, y, x));
}

TLC_BUILTIN(logarithm) {
    tlc_builder *b = &c->b;
    tlc_ssa x = float_at(c, self, arguments, count, 0);
    if (!is_given(arguments, count, 1)) {
        give(c, tlc_op(b, TIDE_OP_LOG, x, 0));
        return;
    }
    tlc_ssa base = optional_float(c, self, arguments, count);
    tlc_ssa result = tlc_op(b, TIDE_OP_FDIV, tlc_op(b, TIDE_OP_LOG, x, 0), tlc_op(b, TIDE_OP_LOG, base, 0));
    result = tlc_select(b, tlc_op(b, TIDE_OP_FEQ, base, tlc_float(b, 2)), tlc_op(b, TIDE_OP_LOG2, x, 0), result);
    give(c, tlc_select(b, tlc_op(b, TIDE_OP_FEQ, base, tlc_float(b, 10)), tlc_op(b, TIDE_OP_LOG10, x, 0), result));
}

TLC_BUILTIN(portable_logarithm) {
    tlc_ssa x = float_at(c, self, arguments, count, 0);
    if (is_given(arguments, count, 1))
        give(c, tlc_op(&c->b, TIDE_OP_PORTABLE_LOG_BASE, x, optional_float(c, self, arguments, count)));
    else
        give(c, tlc_op(&c->b, TIDE_OP_PORTABLE_LOG, x, 0));
}

TLC_BUILTIN(portable_power) {
    tlc_ssa x = float_at(c, self, arguments, count, 0);
    give(c, tlc_op(&c->b, TIDE_OP_PORTABLE_POW, x, float_at(c, self, arguments, count, 1)));
}

TLC_BUILTIN(absolute) {
    tlc_builder *b = &c->b;
    TLC_CASES(c, each, number_at(c, self, arguments, count, 0)) {
        tlc_ssa x = each.atom.x;
        give(c, each.atom.kind == TLC_FLOAT
                    ? tlc_op(b, TIDE_OP_FABS, x, 0)
                    : tlc_select(b, tlc_op_int(b, TIDE_OP_ILT, x, 0), tlc_op(b, TIDE_OP_ISUB, tlc_int(b, 0), x), x));
    }
}

TLC_BUILTIN(rounding) {
    TLC_CASES(c, each, number_at(c, self, arguments, count, 0)) {
        tlc_ssa x = each.atom.x;
        tlc_give(c, each.atom.kind == TLC_INT ? tlc_scalar_value(c, x)
                                              : tlc_float_to_number(c, tlc_op(&c->b, (tide_op)self->variant, x, 0)));
    }
}

TLC_BUILTIN(split) {
    tlc_builder *b = &c->b;
    TLC_CASES(c, each, number_at(c, self, arguments, count, 0)) {
        tlc_ssa x = each.atom.x, zero = tlc_float(b, 0), fraction = zero;
        tlc_value whole = tlc_scalar_value(c, x);
        if (each.atom.kind == TLC_FLOAT) {
            tlc_ssa cut = tlc_select(b, tlc_op(b, TIDE_OP_FLT, x, zero), tlc_op(b, TIDE_OP_CEIL, x, 0),
                                     tlc_op(b, TIDE_OP_FLOOR, x, 0));
            fraction = tlc_select(b, tlc_op(b, TIDE_OP_FEQ, x, cut), zero, tlc_op(b, TIDE_OP_FSUB, x, cut));
            whole = tlc_float_to_number(c, cut);
        }
        tlc_give_all(c, (tlc_value[]){whole, tlc_scalar_value(c, fraction)}, 2);
    }
}

TLC_BUILTIN(remainder_of) {
    tlc_value first = number_at(c, self, arguments, count, 0), second = number_at(c, self, arguments, count, 1);
    TLC_CASES(c, x, first) TLC_CASES(c, y, second) {
        if (x.atom.kind == TLC_INT && y.atom.kind == TLC_INT) {
            tlc_exit_if(c, tlc_op_int(&c->b, TIDE_OP_IEQ, y.atom.x, 0), TLC_EXIT_ERROR, NULL);
            give(c, tlc_op(&c->b, TIDE_OP_IREM, x.atom.x, y.atom.x));
        } else {
            give(c, tlc_op(&c->b, TIDE_OP_FREM, tlc_as_float(c, tlc_single(c, x.atom)),
                           tlc_as_float(c, tlc_single(c, y.atom))));
        }
    }
}

// The result keeps its type, and the first argument wins a tie. Releases of Lua differ on arguments that are not
// numbers.
TLC_BUILTIN(extreme) {
    if (!count) tlc_exit(c, TLC_EXIT_ERROR, NULL);
    if (count == 1 && !tlc_is_number(tlc_use_value(c, arguments[0]))) tlc_decline(c, self);
    for (int i = 0; i < count; i++)
        for (int k = 0; k < arguments[i]->count; k++) {
            tlc_atom atom = arguments[i]->atoms[k];
            if (atom.kind > TLC_FLOAT && atom.kind < TLC_PENDING)
                tlc_require(c, tlc_not(&c->b, atom.mask), TLC_EXIT_CALL, "math.min or math.max on what is no number");
        }
    tlc_value best = number_at(c, self, arguments, count, 0);
    for (int i = 1; i < count; i++) {
        tlc_value other = number_at(c, self, arguments, count, i);
        best = tlc_merge(c, self->variant ? tlc_less(c, best, other, false) : tlc_less(c, other, best, false), other,
                         best);
    }
    tlc_give(c, best);
}

TLC_BUILTIN(to_integer) {
    tlc_builder *b = &c->b;
    if (!count) tlc_exit(c, TLC_EXIT_ERROR, NULL);
    TLC_CASES(c, each, count ? arguments[0] : c->pass.nil) {
        tlc_ssa x = each.atom.x;
        if (each.atom.kind == TLC_FLOAT) {
            tlc_value integer = tlc_scalar_value(c, tlc_op(b, TIDE_OP_TO_INT, x, 0));
            tlc_give(c, tlc_merge(c, tlc_is_whole(b, x), integer, c->pass.nil));
        } else if (each.atom.kind == TLC_INT) {
            give(c, x);
        } else {
            tlc_decline(c, self);
        }
    }
}

TLC_BUILTIN(number_type) {
    (void)self;
    if (!count) tlc_exit(c, TLC_EXIT_ERROR, NULL);
    TLC_CASES(c, each, count ? arguments[0] : c->pass.nil) {
        bool is_number = each.atom.kind == TLC_INT || each.atom.kind == TLC_FLOAT;
        tlc_give(c, is_number ? tlc_text_value(c, each.atom.kind == TLC_INT ? "integer" : "float") : c->pass.nil);
    }
}

TLC_BUILTIN(unsigned_less) {
    tlc_ssa x = tlc_as_integer(c, number_at(c, self, arguments, count, 0), TLC_EXIT_ERROR);
    give(c, tlc_op(&c->b, TIDE_OP_ULT, x, tlc_as_integer(c, number_at(c, self, arguments, count, 1), TLC_EXIT_ERROR)));
}

const tlc_builtin tlc_portable_builtins[] = {
    {"ecs.math", "sin", unary, TIDE_OP_PORTABLE_SIN},
    {"ecs.math", "cos", unary, TIDE_OP_PORTABLE_COS},
    {"ecs.math", "tan", unary, TIDE_OP_PORTABLE_TAN},
    {"ecs.math", "asin", unary, TIDE_OP_PORTABLE_ASIN},
    {"ecs.math", "acos", unary, TIDE_OP_PORTABLE_ACOS},
    {"ecs.math", "exp", unary, TIDE_OP_PORTABLE_EXP},
    {"ecs.math", "atan", arc_tangent, TIDE_OP_PORTABLE_ATAN2},
    {"ecs.math", "log", portable_logarithm, 0},
    {"ecs.math", "pow", portable_power, 0},
    {NULL, NULL, NULL, 0},
};

const tlc_builtin tlc_math_builtins[] = {
    {"math", "sqrt", unary, TIDE_OP_SQRT},
    {"math", "sin", unary, TIDE_OP_SIN},
    {"math", "cos", unary, TIDE_OP_COS},
    {"math", "tan", unary, TIDE_OP_TAN},
    {"math", "asin", unary, TIDE_OP_ASIN},
    {"math", "acos", unary, TIDE_OP_ACOS},
    {"math", "exp", unary, TIDE_OP_EXP},
    {"math", "atan", arc_tangent, TIDE_OP_ATAN2},
    {"math", "log", logarithm, 0},
    {"math", "deg", angle, true},
    {"math", "rad", angle, false},
    {"math", "abs", absolute, 0},
    {"math", "floor", rounding, TIDE_OP_FLOOR},
    {"math", "ceil", rounding, TIDE_OP_CEIL},
    {"math", "modf", split, 0},
    {"math", "fmod", remainder_of, 0},
    {"math", "min", extreme, false},
    {"math", "max", extreme, true},
    {"math", "tointeger", to_integer, 0},
    {"math", "type", number_type, 0},
    {"math", "ult", unsigned_less, 0},
    {NULL, NULL, NULL, 0},
};
