// The table of instructions, and the value of a pure one.
#include "kernel/ops.h"

const td_op_info td_ops[TD_OP_COUNT] = {
    [TIDE_OP_CONSTANT] = {"constant", "=", TD_PURE},
    [TIDE_OP_INPUT] = {"input", "=", TD_PURE},
    [TIDE_OP_FADD] = {"fadd", "fff", TD_PURE},
    [TIDE_OP_FSUB] = {"fsub", "fff", TD_PURE},
    [TIDE_OP_FMUL] = {"fmul", "fff", TD_PURE},
    [TIDE_OP_FDIV] = {"fdiv", "fff", TD_PURE},
    [TIDE_OP_FMIN] = {"fmin", "fff", TD_PURE},
    [TIDE_OP_FMAX] = {"fmax", "fff", TD_PURE},
    [TIDE_OP_FMOD] = {"fmod", "fff", TD_PURE},
    [TIDE_OP_FREM] = {"frem", "fff", TD_PURE},
    [TIDE_OP_POW] = {"pow", "fff", TD_PURE},
    [TIDE_OP_ATAN2] = {"atan2", "fff", TD_PURE},
    [TIDE_OP_FNEG] = {"fneg", "ff", TD_PURE},
    [TIDE_OP_FABS] = {"fabs", "ff", TD_PURE},
    [TIDE_OP_SQRT] = {"sqrt", "ff", TD_PURE},
    [TIDE_OP_FLOOR] = {"floor", "ff", TD_PURE},
    [TIDE_OP_CEIL] = {"ceil", "ff", TD_PURE},
    [TIDE_OP_ROUND32] = {"round32", "ff", TD_PURE},
    [TIDE_OP_SIN] = {"sin", "ff", TD_PURE},
    [TIDE_OP_COS] = {"cos", "ff", TD_PURE},
    [TIDE_OP_TAN] = {"tan", "ff", TD_PURE},
    [TIDE_OP_ASIN] = {"asin", "ff", TD_PURE},
    [TIDE_OP_ACOS] = {"acos", "ff", TD_PURE},
    [TIDE_OP_EXP] = {"exp", "ff", TD_PURE},
    [TIDE_OP_LOG] = {"log", "ff", TD_PURE},
    [TIDE_OP_LOG2] = {"log2", "ff", TD_PURE},
    [TIDE_OP_LOG10] = {"log10", "ff", TD_PURE},
    [TIDE_OP_IADD] = {"iadd", "iii", TD_PURE},
    [TIDE_OP_ISUB] = {"isub", "iii", TD_PURE},
    [TIDE_OP_IMUL] = {"imul", "iii", TD_PURE},
    [TIDE_OP_IDIV] = {"idiv", "iii", TD_PURE},
    [TIDE_OP_IMOD] = {"imod", "iii", TD_PURE},
    [TIDE_OP_IREM] = {"irem", "iii", TD_PURE},
    [TIDE_OP_AND] = {"and", "iii", TD_PURE},
    [TIDE_OP_OR] = {"or", "iii", TD_PURE},
    [TIDE_OP_XOR] = {"xor", "iii", TD_PURE},
    [TIDE_OP_SHL] = {"shl", "iii", TD_PURE},
    [TIDE_OP_TO_FLOAT] = {"to_float", "fi", TD_PURE},
    [TIDE_OP_TO_INT] = {"to_int", "if", TD_PURE},
    [TIDE_OP_FLT] = {"flt", "mff", TD_PURE},
    [TIDE_OP_FLE] = {"fle", "mff", TD_PURE},
    [TIDE_OP_FEQ] = {"feq", "mff", TD_PURE},
    [TIDE_OP_ILT] = {"ilt", "mii", TD_PURE},
    [TIDE_OP_IEQ] = {"ieq", "mii", TD_PURE},
    [TIDE_OP_ULT] = {"ult", "mii", TD_PURE},
    [TIDE_OP_MIXED_LT] = {"mixed_lt", "mif", TD_PURE},
    [TIDE_OP_MIXED_GT] = {"mixed_gt", "mif", TD_PURE},
    [TIDE_OP_BOTH] = {"both", "mmm", TD_PURE},
    [TIDE_OP_EITHER] = {"either", "mmm", TD_PURE},
    [TIDE_OP_UNLESS] = {"unless", "mmm", TD_PURE},
    [TIDE_OP_NOT] = {"not", "mm", TD_PURE},
    [TIDE_OP_SELECT] = {"select", "n==m", TD_PURE},
    [TIDE_OP_COPY] = {"copy", "==", TD_PURE},
    [TIDE_OP_ENTITY] = {"entity", "i", TD_ROW},
    [TIDE_OP_PRESENT] = {"present", "m", TD_ROW},
    [TIDE_OP_UNSETTLED] = {"unsettled", "mi", TD_ROW},
    [TIDE_OP_ADDRESS] = {"address", "i", TD_ROW},
    [TIDE_OP_FIELD] = {"field", "k", TD_ROW},
    [TIDE_OP_PUT] = {"put", "-k", TD_FINAL},
    [TIDE_OP_MARK] = {"mark", "-", TD_FINAL},
    [TIDE_OP_PEEK] = {"peek", "ki", TD_READ},
    [TIDE_OP_GET] = {"get", "ii", TD_PURE},
    [TIDE_OP_ALIVE] = {"alive", "mi", TD_PURE},
    [TIDE_OP_SAME_TEXT] = {"same_text", "mii", TD_READ},
    [TIDE_OP_OBSERVED] = {"observed", "m", TD_PURE},
    [TIDE_OP_TEXT_KEY] = {"text_key", "ii", TD_READ},
    [TIDE_OP_CALL] = {"call", "iin", TD_READ},
    [TIDE_OP_LOAD] = {"load", "ki", TD_ROW},
    [TIDE_OP_STORE] = {"store", "-ik", TD_EFFECT},
    [TIDE_OP_LOAD_TEXT] = {"load_text", "ii", TD_ROW},
    [TIDE_OP_STORE_TEXT] = {"store_text", "-ii", TD_EFFECT},
    [TIDE_OP_MOVE] = {"move", "-iii", TD_EFFECT},
    [TIDE_OP_EFFECT] = {"effect", "nii", TD_EFFECT},
    [TIDE_OP_RANDOM] = {"random", "f", TD_EFFECT},
    [TIDE_OP_RANDOM_RANGE] = {"random_range", "iii", TD_EFFECT},
    [TIDE_OP_DEFER_SET] = {"defer_set", "-ik", TD_EFFECT},
    [TIDE_OP_DEFER_ADD] = {"defer_add", "-in", TD_EFFECT},
    [TIDE_OP_DEFER_SUB] = {"defer_sub", "-in", TD_EFFECT},
    [TIDE_OP_DEFER_MARK] = {"defer_mark", "-i", TD_EFFECT},
    [TIDE_OP_DEFER_CALL] = {"defer_call", "-ii", TD_EFFECT},
    [TIDE_OP_VARIABLE] = {"variable", "==", TD_ROW},
    [TIDE_OP_LOOP] = {"loop", "-", TD_EFFECT},
    [TIDE_OP_KEEP] = {"keep", "==", TD_ROW},
    [TIDE_OP_ASSIGN] = {"assign", "===", TD_ROW},
    [TIDE_OP_REPEAT] = {"repeat", "-m", TD_EFFECT},
    [TIDE_OP_EXIT] = {"exit", "-", TD_EFFECT},
    [TD_OP_MUL_ADD] = {"mul_add", "ffff", TD_PURE},
    [TD_OP_MUL_SUB] = {"mul_sub", "ffff", TD_PURE},
    [TD_OP_FIELD_PAIR] = {"field_pair", "k", TD_ROW},
    [TD_OP_PUT_PAIR] = {"put_pair", "-kk", TD_FINAL},
    [TD_OP_ADVANCE_PAIR] = {"advance_pair", "-k", TD_FINAL},
    [TD_OP_END] = {"end", "-", TD_EFFECT},
};

tide_word tide_kernel_evaluate(tide_op op, tide_word a, tide_word b, tide_word c) {
    tide_word result = {0};
    switch ((int)op) {
#define VALUE(op, member, value)                                                                                       \
    case op:                                                                                                           \
        result.member = value;                                                                                         \
        break;
#define COMPARE(op, condition) VALUE(op, i, -(int64_t)(condition))
        TD_DENSE_OPS(VALUE)
        TD_SPARSE_OPS(VALUE)
        TD_MASK_OPS(VALUE)
        TD_COMPARE_OPS(COMPARE)
    case TIDE_OP_SELECT: result = c.u ? a : b; break;
    default: break;
    }
    return result;
}
