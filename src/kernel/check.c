// Checks a program before it is lowered: operands come earlier, have the right types and are in scope; loops nest;
// fields lie within their columns.
#include "kernel/kernel.h"

typedef struct checker {
    const tide_kernel_desc *desc;
    uint16_t *scope; // for each value, the LOOP it is confined to, or zero
    uint16_t open[TD_MAX_NESTING + 1];
    int depth;
} checker;

static bool has_type(char letter, int type, const tide_instruction *in) {
    switch (letter) {
    case 'i': return type == TIDE_WORD_INT;
    case 'f': return type == TIDE_WORD_FLOAT;
    case 'm': return type == TIDE_WORD_MASK;
    case 'n': return type == TIDE_WORD_INT || type == TIDE_WORD_FLOAT;
    case '=': return type == in->type && type >= TIDE_WORD_INT && type <= TIDE_WORD_MASK;
    case 'k':
        if (in->kind == TIDE_ANY) return has_type('n', type, in);
        return type == (in->kind >= TIDE_F32 ? TIDE_WORD_FLOAT : TIDE_WORD_INT);
    default: return type == TIDE_WORD_NONE;
    }
}

static const char *check_operand(const checker *c, size_t at, uint16_t operand, char letter) {
    const tide_instruction *all = c->desc->instructions;
    if (operand >= at) return "an operand does not come before it";
    if (all[operand].op == TIDE_OP_ASSIGN || !has_type(letter, all[operand].type, &all[at]))
        return "an operand has the wrong type";
    for (int depth = 0; depth <= c->depth; depth++)
        if (c->scope[operand] == c->open[depth]) return NULL;
    return "an operand belongs to a loop that has ended";
}

static const char *check_memory(const checker *c, const tide_instruction *in) {
    bool deferred = td_op_has(in->op, TIDE_OPS_DEFERRED) && td_op_has(in->op, TIDE_OPS_WRITES);
    bool typed = deferred || strchr(td_ops[in->op].types, 'k');
    if (typed && (in->kind < TIDE_BOOL || in->kind > TIDE_F64) && !(deferred && in->kind == TIDE_ANY))
        return "its kind is no number";
    if (in->column >= TIDE_MAX_TERMS) return "there is no such column";
    if (in->op != TIDE_OP_FIELD && in->op != TIDE_OP_PUT) return NULL;
    size_t size = c->desc->column_sizes[in->column];
    return in->immediate.u > size || td_kind_size(in->kind) > size - in->immediate.u ? "it lies outside its column"
                                                                                     : NULL;
}

static const char *check_place(checker *c, size_t at) {
    const tide_instruction *in = &c->desc->instructions[at];
    c->scope[at] = td_op_has(in->op, TIDE_OPS_GIVEN) ? 0 : c->open[c->depth];
    switch (in->op) {
    case TIDE_OP_SEARCH:
    case TIDE_OP_FOUND:
    case TIDE_OP_INPUT:
    case TIDE_OP_FRAME:
    case TIDE_OP_INVOKE:
    case TIDE_OP_EFFECT:
    case TIDE_OP_CALL: return in->immediate.p ? NULL : "it points to nothing";
    case TIDE_OP_PUT:
    case TIDE_OP_MARK: return c->depth ? "it is inside a loop" : NULL;
    case TIDE_OP_ASSIGN: return c->desc->instructions[in->a].op == TIDE_OP_VARIABLE ? NULL : "it assigns no variable";
    case TIDE_OP_LOOP:
        if (c->depth == TD_MAX_NESTING) return "loops nest too deep";
        c->open[++c->depth] = (uint16_t)at;
        return NULL;
    case TIDE_OP_KEEP:
    case TIDE_OP_REPEAT:
        if (!c->depth) return "it is outside any loop";
        c->scope[at] = c->open[c->depth - 1];
        c->depth -= in->op == TIDE_OP_REPEAT;
        return NULL;
    default: return NULL;
    }
}

static const char *check_instruction(checker *c, size_t at) {
    const tide_instruction *in = &c->desc->instructions[at];
    if (in->op >= TIDE_OP_COUNT) return "there is no such instruction";
    const char *types = td_ops[in->op].types, *fault = check_memory(c, in);
    if (!fault && !has_type(types[0], in->type, in)) fault = "its value has the wrong type";
    if (!fault) fault = check_operand(c, at, in->guard, 'm');
    const uint16_t operands[] = {in->a, in->b, in->c};
    for (int i = 0; i < 3 && !fault && types[i + 1]; i++) fault = check_operand(c, at, operands[i], types[i + 1]);
    return fault ? fault : check_place(c, at);
}

tide_status td_kernel_check(td_heap *heap, const tide_kernel_desc *desc) {
    const tide_instruction *first = desc->instructions;
    if (desc->count > UINT16_MAX) return td_fail(heap, TIDE_LIMIT, "a kernel has at most 65535 instructions");
    if (!first || !desc->count || first->op != TIDE_OP_CONSTANT || first->type != TIDE_WORD_MASK ||
        first->immediate.u != UINT64_MAX || first->guard)
        return td_fail(heap, TIDE_INVALID, "a kernel's first instruction must be the mask that is set");

    checker c = {.desc = desc, .scope = td_alloc_zero(heap, desc->count * sizeof *c.scope)};
    if (!c.scope) return TIDE_NO_MEMORY;
    const char *fault = NULL;
    size_t at = 1;
    while (at < desc->count && !(fault = check_instruction(&c, at))) at++;
    td_free(heap, c.scope, desc->count * sizeof *c.scope);
    if (fault) return td_fail(heap, TIDE_INVALID, "instruction %zu of the kernel is wrong: %s", at, fault);
    return c.depth ? td_fail(heap, TIDE_INVALID, "the kernel's loop at instruction %d has no end", c.open[c.depth])
                   : TIDE_OK;
}
