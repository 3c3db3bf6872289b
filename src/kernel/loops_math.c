// The loops for the functions of tide/math.h. Each works out the usual case for a whole group of rows, in a shape that
// compilers vectorise, and then calls the function itself for any row that is not usual.
#include "base/elementary.h"
#include "kernel/kernel.h"

// X(op, the usual case, whether it applies)
#define TD_MATH_LOOPS(X)                                                                                               \
    X(TIDE_OP_PORTABLE_SIN, td_usual_sin(a), td_is_usual_angle(a))                                                     \
    X(TIDE_OP_PORTABLE_COS, td_usual_cos(a), td_is_usual_angle(a))                                                     \
    X(TIDE_OP_PORTABLE_TAN, td_usual_tan(a), td_is_usual_angle(a))                                                     \
    X(TIDE_OP_PORTABLE_ASIN, td_usual_asin(a), td_is_usual_sine(a))                                                    \
    X(TIDE_OP_PORTABLE_ACOS, td_usual_acos(a), td_is_usual_sine(a))                                                    \
    X(TIDE_OP_PORTABLE_ATAN2, td_usual_atan2(a, b), td_is_usual_point(a, b))                                           \
    X(TIDE_OP_PORTABLE_EXP, td_usual_exp(a), td_is_usual_exponent(a))                                                  \
    X(TIDE_OP_PORTABLE_LOG, td_usual_log(a), td_is_usual_magnitude(a))                                                 \
    X(TIDE_OP_PORTABLE_POW, td_usual_pow(a, b), td_is_usual_power(a, b))

// A group in which one row at most is wanted is left to the function too.
#define TD_MATH_LOOP(name, code, usual, applies)                                                                       \
    static void name(tide_executor *executor, const td_step *step, uint64_t rows) {                                    \
        tide_operand x = td_operand_of(executor, step->a, step->advance[0]);                                           \
        tide_operand y = td_operand_of(executor, step->b, step->advance[1]);                                           \
        for (size_t first = 0; rows; first += TD_GROUP, rows >>= TD_GROUP) {                                           \
            const tide_word *as = x.words + (first & x.spread), *bs = y.words + (first & y.spread);                    \
            uint64_t wanted = rows & td_rows_below(TD_GROUP);                                                          \
            bool several = wanted & (wanted - 1);                                                                      \
            double group[TD_GROUP];                                                                                    \
            if (several) {                                                                                             \
                for (int i = 0; i < TD_GROUP; i++) {                                                                   \
                    const double a = as[i].f, b = bs[i].f;                                                             \
                    (void)b;                                                                                           \
                    group[i] = usual;                                                                                  \
                }                                                                                                      \
            }                                                                                                          \
            TD_EACH_ROW(i, wanted) {                                                                                   \
                const double a = as[i].f, b = bs[i].f;                                                                 \
                (void)b;                                                                                               \
                executor->words[step->to + first + i].f =                                                              \
                    several && (applies) ? group[i] : tide_kernel_evaluate(code, as[i], bs[i], bs[i]).f;               \
            }                                                                                                          \
        }                                                                                                              \
    }

#define TD_PLAIN_MATH_LOOP(code, usual, applies) TD_MATH_LOOP(plain_##code, code, usual, applies)
#define TD_PLAIN_MATH_CASE(code, usual, applies)                                                                       \
    if (step->op == (code)) return plain_##code;
TD_MATH_LOOPS(TD_PLAIN_MATH_LOOP)

// These are not given FMA, so that no compiler can fuse anything.
#if defined(__GNUC__) && defined(__x86_64__) && !defined(_WIN32)
#define TD_WIDE_MATH_LOOP(code, usual, applies)                                                                        \
    __attribute__((target("avx2"))) TD_MATH_LOOP(wide_##code, code, usual, applies)
#define TD_WIDE_MATH_CASE(code, usual, applies)                                                                        \
    if (avx2 && step->op == (code)) return wide_##code;
TD_MATH_LOOPS(TD_WIDE_MATH_LOOP)
#else
#define TD_WIDE_MATH_CASE(code, usual, applies) (void)avx2;
#endif

td_loop_fn *td_math_loop(const td_step *step, bool avx2) { // NOLINT(readability-function-cognitive-complexity)
    TD_MATH_LOOPS(TD_WIDE_MATH_CASE)
    TD_MATH_LOOPS(TD_PLAIN_MATH_CASE)
    return NULL;
}
