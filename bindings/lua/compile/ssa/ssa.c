// The builder: appending and sharing instructions, masks, and the simplifications that keep every bit of a result.
#include "ssa.h"

#include "base/hash.h"

#include <math.h>
#include <string.h>

static const tlc_range ANY = {INT64_MIN, INT64_MAX};

static tlc_ssa append(tlc_builder *b, const tide_instruction *in, tlc_formula formula) {
    if (in->type == TIDE_WORD_MASK && formula == TLC_UNKNOWN) formula = tlc_logic_variable(&b->logic);
    if (b->count == TLC_MAX_INSTRUCTIONS || (in->type == TIDE_WORD_MASK && formula == TLC_UNKNOWN))
        tl_raise(b->L, "it is too long");
    tlc_ssa at = b->count++;
    b->code[at] = *in;
    b->code[at].line = (uint32_t)b->line;
    b->facts[at] = (tlc_facts){.range = ANY, .formula = formula};
    if (in->type == TIDE_WORD_MASK) b->logic.nodes[formula].value = at;
    return at;
}

void tlc_builder_reset(tlc_builder *b, lua_State *L) {
    b->L = L;
    b->count = 0;
    b->when = TLC_TRUE;
    b->line = 0;
    memset(b->buckets, 0, sizeof b->buckets);
    tlc_logic_reset(&b->logic);
    append(b, &(tide_instruction){.op = TIDE_OP_CONSTANT, .type = TIDE_WORD_MASK, .immediate.i = -1}, TLC_ALWAYS);
    append(b, &(tide_instruction){.op = TIDE_OP_CONSTANT, .type = TIDE_WORD_MASK}, TLC_NEVER);
}

void tlc_builder_rewind(tlc_builder *b, tlc_ssa count) {
    while (b->count > count) {
        const tlc_facts *facts = &b->facts[--b->count];
        if (facts->bucket) b->buckets[facts->bucket - 1] = facts->next;
    }
}

void tlc_builder_hide(tlc_builder *b, tlc_ssa first) {
    for (tlc_ssa at = first; at < b->count; at++)
        b->facts[at].hidden = !(tide_op_describe(b->code[at].op)->flags & TIDE_OPS_GIVEN);
}

static bool implies(tlc_builder *b, tlc_ssa x, tlc_ssa y) {
    return x == y || tlc_logic_choose(&b->logic, b->facts[x].formula, b->facts[y].formula, TLC_ALWAYS) == TLC_ALWAYS;
}

bool tlc_certain(tlc_builder *b, tlc_ssa mask) { return implies(b, b->when, mask); }

bool tlc_possible(tlc_builder *b, tlc_ssa mask) {
    return tlc_logic_choose(&b->logic, b->facts[b->when].formula, b->facts[mask].formula, TLC_NEVER) != TLC_NEVER;
}

tlc_ssa tlc_append(tlc_builder *b, tide_instruction in) {
    in.guard = b->when;
    return append(b, &in, TLC_UNKNOWN);
}

static bool same(const tide_instruction *x, const tide_instruction *y) {
    return x->op == y->op && x->type == y->type && x->kind == y->kind && x->column == y->column && x->a == y->a &&
           x->b == y->b && x->c == y->c && x->immediate.u == y->immediate.u;
}

tlc_ssa tlc_share(tlc_builder *b, tide_instruction in) {
    uint64_t operation = in.op | (uint64_t)in.column << 8 | (uint64_t)in.a << 16 | (uint64_t)in.b << 32;
    uint16_t bucket = td_hash_mix(td_hash_mix(0, in.immediate.u), operation) & (TLC_SSA_BUCKETS - 1);
    for (tlc_ssa at = b->buckets[bucket]; at; at = b->facts[at].next)
        if (same(&b->code[at], &in) && !b->facts[at].hidden && tlc_certain(b, b->code[at].guard)) return at;

    bool free = (tide_op_describe(in.op)->flags & TIDE_OPS_GIVEN) || in.op == TIDE_OP_PRESENT;
    in.guard = free ? TLC_TRUE : b->when;
    tlc_ssa at = append(b, &in, TLC_UNKNOWN);
    b->facts[at].bucket = (uint16_t)(bucket + 1);
    b->facts[at].next = b->buckets[bucket];
    return b->buckets[bucket] = at;
}

static tlc_ssa constant(tlc_builder *b, tide_word_type type, tide_word value) {
    if (type == TIDE_WORD_MASK) return tlc_mask(value.u);
    tlc_ssa at = tlc_share(b, (tide_instruction){.op = TIDE_OP_CONSTANT, .type = (uint8_t)type, .immediate = value});
    if (type == TIDE_WORD_INT) b->facts[at].range = (tlc_range){value.i, value.i};
    return at;
}

tlc_ssa tlc_int(tlc_builder *b, int64_t value) { return constant(b, TIDE_WORD_INT, (tide_word){.i = value}); }
tlc_ssa tlc_float(tlc_builder *b, double value) { return constant(b, TIDE_WORD_FLOAT, (tide_word){.f = value}); }
tlc_ssa tlc_pointer(tlc_builder *b, const void *address) { return tlc_int(b, (int64_t)(uintptr_t)address); }

tlc_ssa tlc_input(tlc_builder *b, tide_word_type type, const void *word, const char *note) {
    tide_instruction in = {.op = TIDE_OP_INPUT, .type = (uint8_t)type, .note = note};
    in.immediate.p = word;
    return tlc_share(b, in);
}

// Masks.

static tlc_ssa combine(tlc_builder *b, tide_op op, tlc_ssa x, tlc_ssa y, tlc_formula formula) {
    if (formula != TLC_UNKNOWN) {
        tlc_ssa old = b->logic.nodes[formula].value;
        if (old < b->count && b->facts[old].formula == formula && !b->facts[old].hidden) return old;
    }
    // Folding an operand's NOT into this instruction usually leaves the NOT unused.
    if (op == TIDE_OP_BOTH && b->code[x].op == TIDE_OP_NOT) return combine(b, TIDE_OP_UNLESS, y, b->code[x].a, formula);
    if ((op == TIDE_OP_BOTH || op == TIDE_OP_UNLESS) && b->code[y].op == TIDE_OP_NOT)
        return combine(b, op == TIDE_OP_BOTH ? TIDE_OP_UNLESS : TIDE_OP_BOTH, x, b->code[y].a, formula);
    return append(b, &(tide_instruction){.op = (uint8_t)op, .type = TIDE_WORD_MASK, .a = x, .b = y}, formula);
}

static tlc_formula formula_of(const tlc_builder *b, tlc_ssa x) { return b->facts[x].formula; }

tlc_ssa tlc_both(tlc_builder *b, tlc_ssa x, tlc_ssa y) {
    return combine(b, TIDE_OP_BOTH, x, y, tlc_logic_choose(&b->logic, formula_of(b, x), formula_of(b, y), TLC_NEVER));
}

tlc_ssa tlc_either(tlc_builder *b, tlc_ssa x, tlc_ssa y) {
    return combine(b, TIDE_OP_EITHER, x, y,
                   tlc_logic_choose(&b->logic, formula_of(b, x), TLC_ALWAYS, formula_of(b, y)));
}

tlc_ssa tlc_unless(tlc_builder *b, tlc_ssa x, tlc_ssa y) {
    if (x == TLC_TRUE) return tlc_not(b, y);
    return combine(b, TIDE_OP_UNLESS, x, y, tlc_logic_choose(&b->logic, formula_of(b, y), TLC_NEVER, formula_of(b, x)));
}

tlc_ssa tlc_not(tlc_builder *b, tlc_ssa x) {
    return combine(b, TIDE_OP_NOT, x, 0, tlc_logic_choose(&b->logic, formula_of(b, x), TLC_NEVER, TLC_ALWAYS));
}

tlc_ssa tlc_nonzero(tlc_builder *b, tlc_ssa x) {
    const tide_instruction *in = &b->code[x];
    bool is_stored_mask = in->op == TIDE_OP_SELECT && in->a == tlc_int(b, 1) && in->b == tlc_int(b, 0);
    return is_stored_mask ? in->c : tlc_not(b, tlc_op_int(b, TIDE_OP_IEQ, x, 0));
}

tlc_ssa tlc_is_whole(tlc_builder *b, tlc_ssa real) {
    return tlc_op(b, TIDE_OP_FEQ, tlc_op(b, TIDE_OP_TO_FLOAT, tlc_op(b, TIDE_OP_TO_INT, real, 0), 0), real);
}

tlc_ssa tlc_bit(tlc_builder *b, tlc_ssa mask) { return tlc_select(b, mask, tlc_int(b, 1), tlc_int(b, 0)); }

tlc_ssa tlc_within(tlc_builder *b, tlc_ssa x, tlc_range range) {
    tlc_range known = b->facts[x].range;
    if (known.low >= range.low && known.high <= range.high) return TLC_TRUE;
    int64_t size = (int64_t)((uint64_t)range.high - (uint64_t)range.low + 1);
    return tlc_op_int(b, TIDE_OP_ULT, tlc_op_int(b, TIDE_OP_ISUB, x, range.low), size);
}

// Ranges.

tlc_range tlc_kind_range(tide_kind kind) {
    switch (kind) {
    case TIDE_I8: return (tlc_range){INT8_MIN, INT8_MAX};
    case TIDE_I16: return (tlc_range){INT16_MIN, INT16_MAX};
    case TIDE_I32: return (tlc_range){INT32_MIN, INT32_MAX};
    case TIDE_BOOL:
    case TIDE_U8: return (tlc_range){0, UINT8_MAX};
    case TIDE_U16: return (tlc_range){0, UINT16_MAX};
    case TIDE_U32: return (tlc_range){0, UINT32_MAX};
    default: return ANY;
    }
}

static int64_t least(int64_t x, int64_t y) { return x < y ? x : y; }
static int64_t most(int64_t x, int64_t y) { return x > y ? x : y; }
static bool is_below(tlc_range range, int bits) { return range.low > -(1LL << bits) && range.high < 1LL << bits; }

static tlc_range range_of(tide_op op, tlc_range x, tlc_range y) {
    bool small = is_below(x, 62) && is_below(y, 62);
    switch (op) {
    case TIDE_OP_IADD: return small ? (tlc_range){x.low + y.low, x.high + y.high} : ANY;
    case TIDE_OP_ISUB: return small ? (tlc_range){x.low - y.high, x.high - y.low} : ANY;
    case TIDE_OP_IMUL:
        if (!(is_below(x, 33) && is_below(y, 29)) && !(is_below(x, 29) && is_below(y, 33))) return ANY;
        return (tlc_range){least(least(x.low * y.low, x.low * y.high), least(x.high * y.low, x.high * y.high)),
                           most(most(x.low * y.low, x.low * y.high), most(x.high * y.low, x.high * y.high))};
    case TIDE_OP_IDIV: return y.low > 0 ? (tlc_range){least(x.low, 0), most(x.high, 0)} : ANY;
    case TIDE_OP_IMOD: return y.low >= 0 ? (tlc_range){0, most(y.high - 1, 0)} : ANY;
    case TIDE_OP_AND: return y.low >= 0 ? (tlc_range){0, y.high} : x.low >= 0 ? (tlc_range){0, x.high} : ANY;
    case TIDE_OP_OR:
    case TIDE_OP_XOR: return small && x.low >= 0 && y.low >= 0 ? (tlc_range){0, x.high + y.high} : ANY;
    case TIDE_OP_SHL: return x.low >= 0 && y.high <= 0 ? (tlc_range){0, x.high} : ANY;
    default: return ANY;
    }
}

// Numbers.

static tide_word_type result_type(const tide_op_info *info) {
    return info->types[0] == 'm' ? TIDE_WORD_MASK : info->types[0] == 'f' ? TIDE_WORD_FLOAT : TIDE_WORD_INT;
}

static bool is_power_of_two(int64_t x) { return x > 0 && (x & (x - 1)) == 0; }

// Strength reduction for a constant second operand. Returns zero if no cheaper instruction gives the same bits.
static tlc_ssa with_constant(tlc_builder *b, tide_op op, tlc_ssa x, tide_word y) {
    int exponent;
    switch (op) {
    case TIDE_OP_IADD:
    case TIDE_OP_ISUB:
    case TIDE_OP_OR:
    case TIDE_OP_XOR:
    case TIDE_OP_SHL: return y.i == 0 ? x : 0;
    case TIDE_OP_IMUL: return y.i == 1 ? x : 0;
    case TIDE_OP_FMUL: return y.f == 1 ? x : 0;
    case TIDE_OP_IMOD: return is_power_of_two(y.i) ? tlc_op_int(b, TIDE_OP_AND, x, y.i - 1) : 0;
    case TIDE_OP_IDIV:
        if (!is_power_of_two(y.i) || b->facts[x].range.low < 0) return 0;
        frexp((double)y.i, &exponent);
        return tlc_op_int(b, TIDE_OP_SHL, x, 1 - exponent);
    case TIDE_OP_FDIV: // the reciprocal of a power of two is exact
        if (!isnormal(y.f) || !isnormal(1 / y.f) || fabs(frexp(y.f, &exponent)) != 0.5) return 0;
        return tlc_op(b, TIDE_OP_FMUL, x, tlc_float(b, 1 / y.f));
    default: return 0;
    }
}

// The result of an integer comparison that the ranges decide, or else -1.
static int decided(tide_op op, tlc_range x, tlc_range y) {
    if (op == TIDE_OP_ULT && (x.low < 0 || y.low < 0)) return -1;
    if (op == TIDE_OP_IEQ) return x.high < y.low || y.high < x.low ? 0 : -1;
    return x.high < y.low ? 1 : x.low >= y.high ? 0 : -1;
}

static bool is_exact_f32(const tide_instruction *in) { return in->op == TIDE_OP_ROUND32 || in->kind == TIDE_F32; }

tlc_ssa tlc_op(tlc_builder *b, tide_op op, tlc_ssa x, tlc_ssa y) {
    const tide_op_info *info = tide_op_describe(op);
    if (!info->types[2]) y = 0; // It has one operand.
    tide_word_type type = result_type(info);
    if (tlc_is_constant(b, x) && tlc_is_constant(b, y))
        return constant(b, type,
                        tide_kernel_evaluate(op, tlc_constant_of(b, x), tlc_constant_of(b, y), (tide_word){0}));
    if ((info->flags & TIDE_OPS_COMMUTES) && tlc_is_constant(b, x)) return tlc_op(b, op, y, x);
    tlc_ssa simpler = y && tlc_is_constant(b, y) ? with_constant(b, op, x, tlc_constant_of(b, y)) : 0;
    if (simpler) return simpler;
    if (op == TIDE_OP_ROUND32 && is_exact_f32(&b->code[x])) return x;
    if (info->flags & TIDE_OPS_INT_TEST) {
        int known = x == y ? op == TIDE_OP_IEQ : decided(op, b->facts[x].range, b->facts[y].range);
        if (known >= 0) return tlc_mask(known);
    }
    tlc_ssa at = tlc_share(b, (tide_instruction){.op = (uint8_t)op, .type = (uint8_t)type, .a = x, .b = y});
    b->facts[at].range = range_of(op, b->facts[x].range, b->facts[y].range);
    return at;
}

tlc_ssa tlc_op_int(tlc_builder *b, tide_op op, tlc_ssa x, int64_t y) { return tlc_op(b, op, x, tlc_int(b, y)); }

tlc_ssa tlc_select(tlc_builder *b, tlc_ssa mask, tlc_ssa yes, tlc_ssa no) {
    if (yes == no || tlc_certain(b, mask)) return yes;
    if (!tlc_possible(b, mask)) return no;
    if (tlc_type_of(b, yes) == TIDE_WORD_MASK) return tlc_either(b, tlc_both(b, mask, yes), tlc_unless(b, no, mask));
    // If the mask is a conjunction, a half that holds for every row of the path need not be tested.
    const tide_instruction *test = &b->code[mask];
    if ((test->op == TIDE_OP_BOTH || test->op == TIDE_OP_UNLESS) && tlc_certain(b, test->a))
        return test->op == TIDE_OP_BOTH ? tlc_select(b, test->b, yes, no) : tlc_select(b, test->b, no, yes);
    if (test->op == TIDE_OP_NOT) return tlc_select(b, test->a, no, yes);
    if (test->op == TIDE_OP_FLT && test->a == yes && test->b == no) return tlc_op(b, TIDE_OP_FMIN, yes, no);
    if (test->op == TIDE_OP_FLT && test->b == yes && test->a == no) return tlc_op(b, TIDE_OP_FMAX, yes, no);
    tlc_ssa at =
        tlc_share(b, (tide_instruction){.op = TIDE_OP_SELECT, .type = b->code[yes].type, .a = yes, .b = no, .c = mask});
    tlc_range x = b->facts[yes].range, y = b->facts[no].range;
    b->facts[at].range = (tlc_range){least(x.low, y.low), most(x.high, y.high)};
    return at;
}

tlc_ssa tlc_read_memory(tlc_builder *b, tide_instruction in) {
    in.type = in.kind >= TIDE_F32 ? TIDE_WORD_FLOAT : TIDE_WORD_INT;
    tlc_ssa at = in.op == TIDE_OP_LOAD ? tlc_append(b, in) : tlc_share(b, in);
    b->facts[at].range = tlc_kind_range((tide_kind)in.kind);
    return at;
}

tlc_ssa tlc_peek(tlc_builder *b, tide_kind kind, tlc_ssa address, size_t offset) {
    return tlc_read_memory(
        b, (tide_instruction){.op = TIDE_OP_PEEK, .kind = (uint8_t)kind, .a = address, .immediate.u = offset});
}
