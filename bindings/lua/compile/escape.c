// Finds the arguments that a function only indexes, measures and tests. A parameter has its register to itself for the
// whole function, and Lua copies a value before passing it on, so one look at each instruction is enough.
#include "bytecode.h"

static bool captures(const tlc_proto *child, int reg) {
    for (int i = 0; i < child->capture_count; i++)
        if (child->captures[i].local && child->captures[i].index == reg) return true;
    return false;
}

static bool leaks(const tlc_proto *proto, const tlc_code *code, int reg) {
    bool stored = !code->k && code->c == reg;
    switch (code->op) {
    case OP_MOVE:
    case OP_SELF:
    case OP_TESTSET:
    case OP_UNM:
    case OP_BNOT: return code->b == reg;
    case OP_GETTABLE: return code->c == reg;
    case OP_SETTABLE: return code->b == reg || stored;
    case OP_SETTABUP:
    case OP_SETI:
    case OP_SETFIELD: return stored;
    case OP_CLOSURE: return captures(&proto->children[code->bx], reg);
    // One of these follows each arithmetic instruction, and would hand its operands to a metamethod.
    case OP_MMBIN:
    case OP_EQ:
    case OP_LT:
    case OP_LE: return code->a == reg || code->b == reg;
    case OP_MMBINI:
    case OP_MMBINK:
    case OP_SETUPVAL:
    case OP_LTI:
    case OP_LEI:
    case OP_GTI:
    case OP_GEI: return code->a == reg;
    default: return false; // what the function returns is dropped
    }
}

bool tlc_argument_escapes(const tlc_proto *proto, int position) {
    if (position >= proto->parameters) return proto->vararg;
    for (int pc = 0; pc < proto->code_count; pc++)
        if (leaks(proto, &proto->code[pc], position)) return true;
    return false;
}
