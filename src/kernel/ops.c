// The table of instructions, and the value of a pure one.
#include "kernel/ops.h"

// Short names for the table alone.
enum {
    PURE = TIDE_OPS_UNGUARDED | TIDE_OPS_REPEATS,
    REPEATS = TIDE_OPS_REPEATS,
    KEPT = TIDE_OPS_KEPT,
    FINAL = TIDE_OPS_FINAL,
    GIVEN = TIDE_OPS_GIVEN,
    COMMUTES = TIDE_OPS_COMMUTES,
    INT_TEST = TIDE_OPS_INT_TEST,
    ON_MASKS = TIDE_OPS_ON_MASKS,
    COLUMN = TIDE_OPS_COLUMN,
    ACCESS = TIDE_OPS_ACCESS,
    WRITES = TIDE_OPS_WRITES,
    LOGGED = TIDE_OPS_LOGGED,
    DEFERRED = TIDE_OPS_DEFERRED,
    ONE_THREAD = TIDE_OPS_ONE_THREAD,
};

const tide_op_info td_ops[TD_OP_COUNT] = {
    [TIDE_OP_CONSTANT] = {"constant", "=", PURE | GIVEN},
    [TIDE_OP_INPUT] = {"input", "=", PURE | GIVEN},
    [TIDE_OP_FADD] = {"fadd", "fff", PURE},
    [TIDE_OP_FSUB] = {"fsub", "fff", PURE},
    [TIDE_OP_FMUL] = {"fmul", "fff", PURE | COMMUTES},
    [TIDE_OP_FDIV] = {"fdiv", "fff", PURE},
    [TIDE_OP_FMIN] = {"fmin", "fff", PURE},
    [TIDE_OP_FMAX] = {"fmax", "fff", PURE},
    [TIDE_OP_FMOD] = {"fmod", "fff", PURE},
    [TIDE_OP_FREM] = {"frem", "fff", PURE},
    [TIDE_OP_POW] = {"pow", "fff", PURE},
    [TIDE_OP_ATAN2] = {"atan2", "fff", PURE},
    [TIDE_OP_FNEG] = {"fneg", "ff", PURE},
    [TIDE_OP_FABS] = {"fabs", "ff", PURE},
    [TIDE_OP_SQRT] = {"sqrt", "ff", PURE},
    [TIDE_OP_FLOOR] = {"floor", "ff", PURE},
    [TIDE_OP_CEIL] = {"ceil", "ff", PURE},
    [TIDE_OP_ROUND32] = {"round32", "ff", PURE},
    [TIDE_OP_SIN] = {"sin", "ff", PURE},
    [TIDE_OP_COS] = {"cos", "ff", PURE},
    [TIDE_OP_TAN] = {"tan", "ff", PURE},
    [TIDE_OP_ASIN] = {"asin", "ff", PURE},
    [TIDE_OP_ACOS] = {"acos", "ff", PURE},
    [TIDE_OP_EXP] = {"exp", "ff", PURE},
    [TIDE_OP_LOG] = {"log", "ff", PURE},
    [TIDE_OP_LOG2] = {"log2", "ff", PURE},
    [TIDE_OP_LOG10] = {"log10", "ff", PURE},
    [TIDE_OP_PORTABLE_SIN] = {"tide_sin", "ff", PURE},
    [TIDE_OP_PORTABLE_COS] = {"tide_cos", "ff", PURE},
    [TIDE_OP_PORTABLE_TAN] = {"tide_tan", "ff", PURE},
    [TIDE_OP_PORTABLE_ASIN] = {"tide_asin", "ff", PURE},
    [TIDE_OP_PORTABLE_ACOS] = {"tide_acos", "ff", PURE},
    [TIDE_OP_PORTABLE_ATAN2] = {"tide_atan2", "fff", PURE},
    [TIDE_OP_PORTABLE_EXP] = {"tide_exp", "ff", PURE},
    [TIDE_OP_PORTABLE_LOG] = {"tide_log", "ff", PURE},
    [TIDE_OP_PORTABLE_LOG_BASE] = {"tide_log_base", "fff", PURE},
    [TIDE_OP_PORTABLE_POW] = {"tide_pow", "fff", PURE},
    [TIDE_OP_IADD] = {"iadd", "iii", PURE | COMMUTES},
    [TIDE_OP_ISUB] = {"isub", "iii", PURE},
    [TIDE_OP_IMUL] = {"imul", "iii", PURE | COMMUTES},
    [TIDE_OP_IDIV] = {"idiv", "iii", PURE},
    [TIDE_OP_IMOD] = {"imod", "iii", PURE},
    [TIDE_OP_IREM] = {"irem", "iii", PURE},
    [TIDE_OP_AND] = {"and", "iii", PURE | COMMUTES},
    [TIDE_OP_OR] = {"or", "iii", PURE | COMMUTES},
    [TIDE_OP_XOR] = {"xor", "iii", PURE | COMMUTES},
    [TIDE_OP_SHL] = {"shl", "iii", PURE},
    [TIDE_OP_TO_FLOAT] = {"to_float", "fi", PURE},
    [TIDE_OP_TO_INT] = {"to_int", "if", PURE},
    [TIDE_OP_FLT] = {"flt", "mff", PURE},
    [TIDE_OP_FLE] = {"fle", "mff", PURE},
    [TIDE_OP_FEQ] = {"feq", "mff", PURE},
    [TIDE_OP_ILT] = {"ilt", "mii", PURE | INT_TEST},
    [TIDE_OP_IEQ] = {"ieq", "mii", PURE | COMMUTES | INT_TEST},
    [TIDE_OP_ULT] = {"ult", "mii", PURE | INT_TEST},
    [TIDE_OP_MIXED_LT] = {"mixed_lt", "mif", PURE},
    [TIDE_OP_MIXED_GT] = {"mixed_gt", "mif", PURE},
    [TIDE_OP_BOTH] = {"both", "mmm", PURE | ON_MASKS},
    [TIDE_OP_EITHER] = {"either", "mmm", PURE | ON_MASKS},
    [TIDE_OP_UNLESS] = {"unless", "mmm", PURE | ON_MASKS},
    [TIDE_OP_NOT] = {"not", "mm", PURE | ON_MASKS},
    [TIDE_OP_SELECT] = {"select", "n==m", PURE},
    [TIDE_OP_COPY] = {"copy", "==", PURE},
    [TIDE_OP_ENTITY] = {"entity", "i", 0},
    [TIDE_OP_PRESENT] = {"present", "m", COLUMN},
    [TIDE_OP_AWAITS_PUT] = {"awaits_put", "mi", COLUMN},
    [TIDE_OP_ADDRESS] = {"address", "i", COLUMN},
    [TIDE_OP_FIELD] = {"field", "k", COLUMN},
    [TIDE_OP_PUT] = {"put", "-k", KEPT | FINAL | COLUMN},
    [TIDE_OP_MARK] = {"mark", "-", KEPT | FINAL | COLUMN},
    [TIDE_OP_PEEK] = {"peek", "ki", REPEATS},
    [TIDE_OP_GET] = {"get", "ii", PURE | ACCESS},
    [TIDE_OP_ALIVE] = {"alive", "mi", PURE | ACCESS},
    [TIDE_OP_SAME_TEXT] = {"same_text", "mii", REPEATS | ACCESS},
    [TIDE_OP_OBSERVED] = {"observed", "m", PURE | ACCESS},
    [TIDE_OP_TEXT_KEY] = {"text_key", "ii", REPEATS | ACCESS},
    [TIDE_OP_CALL] = {"call", "iii", REPEATS | ACCESS},
    [TIDE_OP_POINT] = {"point", "ifff", 0},
    [TIDE_OP_SEARCH] = {"search", "iii", KEPT},
    [TIDE_OP_FOUND] = {"found", "ii", KEPT},
    [TIDE_OP_LOAD] = {"load", "ki", 0},
    [TIDE_OP_STORE] = {"store", "-ik", KEPT | WRITES | LOGGED},
    [TIDE_OP_DEFER_SET] = {"defer_set", "-ik", KEPT | WRITES | LOGGED | DEFERRED | ONE_THREAD},
    [TIDE_OP_DEFER_ADD] = {"defer_add", "-in", KEPT | WRITES | LOGGED | DEFERRED | ONE_THREAD},
    [TIDE_OP_DEFER_SUB] = {"defer_sub", "-in", KEPT | WRITES | LOGGED | DEFERRED | ONE_THREAD},
    [TIDE_OP_DEFER_MARK] = {"defer_mark", "-i", KEPT | LOGGED | DEFERRED | ONE_THREAD},
    [TIDE_OP_FRAME] = {"frame", "-", KEPT},
    [TIDE_OP_PASS] = {"pass", "-k", KEPT},
    [TIDE_OP_PASS_BYTES] = {"pass_bytes", "-ii", KEPT},
    [TIDE_OP_INVOKE] = {"invoke", "-", KEPT},
    [TIDE_OP_RESULT] = {"result", "k", 0},
    [TIDE_OP_EFFECT] = {"effect", "-", KEPT | LOGGED | ONE_THREAD},
    [TIDE_OP_VARIABLE] = {"variable", "==", 0},
    [TIDE_OP_LOOP] = {"loop", "-", KEPT},
    [TIDE_OP_KEEP] = {"keep", "==", 0},
    [TIDE_OP_ASSIGN] = {"assign", "===", 0},
    [TIDE_OP_REPEAT] = {"repeat", "-m", KEPT},
    [TIDE_OP_EXIT] = {"exit", "-", KEPT},
    [TD_OP_MUL_ADD] = {"mul_add", "ffff", PURE},
    [TD_OP_MUL_SUB] = {"mul_sub", "ffff", PURE},
    [TD_OP_FIELD_PAIR] = {"field_pair", "k", COLUMN},
    [TD_OP_PUT_PAIR] = {"put_pair", "-kk", KEPT | FINAL | COLUMN},
    [TD_OP_ADD_SCALED] = {"add_scaled", "-k", KEPT | FINAL | COLUMN},
    [TD_OP_END] = {"end", "-", KEPT},
};

const tide_op_info *tide_op_describe(tide_op op) { return (unsigned)op < TIDE_OP_COUNT ? &td_ops[op] : NULL; }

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
        TD_MATH_OPS(VALUE)
        TD_MASK_OPS(VALUE)
        TD_COMPARE_OPS(COMPARE)
    case TIDE_OP_SELECT: result = c.u ? a : b; break;
    default: break;
    }
    return result;
}
