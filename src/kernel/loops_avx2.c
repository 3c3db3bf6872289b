// The loops that AVX2 makes faster. Each gives the same bits as its portable twin, and touches no row past the block.
#include "kernel/kernel.h"

#if defined(__GNUC__) && defined(__x86_64__) && !defined(_WIN32) // gcc misaligns spilled vectors on Windows
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,fma")))
#define INLINE AVX2 __attribute__((always_inline)) static inline
#define LOOP(name) AVX2 static void name(tide_executor *executor, const td_step *step, uint64_t rows)

typedef __m256d vec;
enum { WIDTH = 4 };

INLINE vec get(const tide_word *words) { return _mm256_load_pd(&words->f); }
INLINE void set(tide_word *words, vec value) { _mm256_store_pd(&words->f, value); }
INLINE __m256i ints(vec value) { return _mm256_castpd_si256(value); }
INLINE vec bits(__m256i value) { return _mm256_castsi256_pd(value); }
INLINE __m256i all(uint64_t value) { return _mm256_set1_epi64x((long long)value); }

INLINE vec multiply(vec a, vec b) {
    __m256i cross = _mm256_add_epi64(_mm256_mul_epu32(_mm256_srli_epi64(ints(a), 32), ints(b)),
                                     _mm256_mul_epu32(ints(a), _mm256_srli_epi64(ints(b), 32)));
    return bits(_mm256_add_epi64(_mm256_mul_epu32(ints(a), ints(b)), _mm256_slli_epi64(cross, 32)));
}

INLINE vec shift(vec a, vec count) {
    __m256i right = _mm256_srlv_epi64(ints(a), _mm256_sub_epi64(all(0), ints(count)));
    return bits(_mm256_or_si256(_mm256_sllv_epi64(ints(a), ints(count)), right));
}

// Each half goes exactly into the mantissa of a large constant, so the only rounding is in their sum.
INLINE vec to_float(vec a) {
    __m256i low = _mm256_blend_epi32(ints(_mm256_set1_pd(0x1p52)), ints(a), 0x55);
    __m256i high = _mm256_xor_si256(_mm256_srli_epi64(ints(a), 32), ints(_mm256_set1_pd(0x1p84 + 0x1p63)));
    return (bits(high) - _mm256_set1_pd(0x1p84 + 0x1p63 + 0x1p52)) + bits(low);
}

INLINE vec absolute(vec a) { return _mm256_andnot_pd(_mm256_set1_pd(-0.0), a); }

INLINE vec unsigned_less(vec a, vec b) {
    __m256i sign = all((uint64_t)1 << 63);
    return bits(_mm256_cmpgt_epi64(_mm256_xor_si256(ints(b), sign), _mm256_xor_si256(ints(a), sign)));
}

#define VECTORS(count, ...)                                                                                            \
    for (size_t first = 0; first < (count); first += TD_GROUP, as += da, bs += db, cs += dc)                           \
        for (size_t half = 0; half < TD_GROUP; half += WIDTH) {                                                        \
            const size_t row = first + half;                                                                           \
            const tide_word *a = as + half, *b = bs + half, *c = cs + half;                                            \
            (void)a, (void)b, (void)c;                                                                                 \
            __VA_ARGS__;                                                                                               \
        }

// Runs the statement for each four rows, with `a`, `b` and `c` the operands from `row` on. A whole block is unrolled.
#define EACH_VECTOR(...)                                                                                               \
    const tide_word *as = executor->words + step->a, *bs = executor->words + step->b;                                  \
    const tide_word *cs = executor->words + step->c;                                                                   \
    tide_word *to = executor->words + step->to;                                                                        \
    const size_t da = step->advance[0], db = step->advance[1], dc = step->advance[2], count = executor->count;         \
    (void)rows;                                                                                                        \
    if (count > TD_LANES - TD_GROUP) {                                                                                 \
        _Pragma("GCC unroll 8") VECTORS(TD_LANES, __VA_ARGS__)                                                         \
    } else {                                                                                                           \
        VECTORS(count, __VA_ARGS__)                                                                                    \
    }

#define VALUES(X)                                                                                                      \
    X(TIDE_OP_FADD, get(a) + get(b))                                                                                   \
    X(TIDE_OP_FSUB, get(a) - get(b))                                                                                   \
    X(TIDE_OP_FMUL, get(a) * get(b))                                                                                   \
    X(TIDE_OP_FDIV, get(a) / get(b))                                                                                   \
    X(TIDE_OP_FMIN, _mm256_min_pd(get(a), get(b)))                                                                     \
    X(TIDE_OP_FMAX, _mm256_max_pd(get(a), get(b)))                                                                     \
    X(TIDE_OP_FNEG, -get(a))                                                                                           \
    X(TIDE_OP_FABS, absolute(get(a)))                                                                                  \
    X(TIDE_OP_SQRT, _mm256_sqrt_pd(get(a)))                                                                            \
    X(TIDE_OP_FLOOR, _mm256_floor_pd(get(a)))                                                                          \
    X(TIDE_OP_CEIL, _mm256_ceil_pd(get(a)))                                                                            \
    X(TIDE_OP_ROUND32, _mm256_cvtps_pd(_mm256_cvtpd_ps(get(a))))                                                       \
    X(TIDE_OP_IADD, bits(_mm256_add_epi64(ints(get(a)), ints(get(b)))))                                                \
    X(TIDE_OP_ISUB, bits(_mm256_sub_epi64(ints(get(a)), ints(get(b)))))                                                \
    X(TIDE_OP_IMUL, multiply(get(a), get(b)))                                                                          \
    X(TIDE_OP_AND, _mm256_and_pd(get(a), get(b)))                                                                      \
    X(TIDE_OP_OR, _mm256_or_pd(get(a), get(b)))                                                                        \
    X(TIDE_OP_XOR, _mm256_xor_pd(get(a), get(b)))                                                                      \
    X(TIDE_OP_SHL, shift(get(a), get(b)))                                                                              \
    X(TIDE_OP_TO_FLOAT, to_float(get(a)))                                                                              \
    X(TIDE_OP_COPY, get(a))                                                                                            \
    X(TD_OP_MUL_ADD, get(c) + get(a) * get(b))                                                                         \
    X(TD_OP_MUL_SUB, get(c) - get(a) * get(b))

#define COMPARISONS(X)                                                                                                 \
    X(TIDE_OP_FLT, _mm256_cmp_pd(get(a), get(b), _CMP_LT_OQ))                                                          \
    X(TIDE_OP_FLE, _mm256_cmp_pd(get(a), get(b), _CMP_LE_OQ))                                                          \
    X(TIDE_OP_FEQ, _mm256_cmp_pd(get(a), get(b), _CMP_EQ_OQ))                                                          \
    X(TIDE_OP_ILT, bits(_mm256_cmpgt_epi64(ints(get(b)), ints(get(a)))))                                               \
    X(TIDE_OP_IEQ, bits(_mm256_cmpeq_epi64(ints(get(a)), ints(get(b)))))                                               \
    X(TIDE_OP_ULT, unsigned_less(get(a), get(b)))

#define VALUE(op, value)                                                                                               \
    LOOP(loop_##op) { EACH_VECTOR(set(to + row, value)) }
VALUES(VALUE)

// A bit for each of eight rows. Narrowing the two halves to one vector leaves its middle quarters crossed.
INLINE uint64_t signs(vec low, vec high) {
    __m256 crossed = _mm256_shuffle_ps(_mm256_castpd_ps(low), _mm256_castpd_ps(high), 0xDD);
    return (uint64_t)_mm256_movemask_ps(crossed);
}

static inline uint64_t uncrossed(uint64_t found) {
    uint64_t differences = (found ^ found >> 2) & 0x0C0C0C0C0C0C0C0C;
    return found ^ differences ^ differences << 2;
}

// Sets `found` to the rows for which the condition holds.
#define FIND(condition)                                                                                                \
    uint64_t found = 0;                                                                                                \
    {                                                                                                                  \
        vec low = _mm256_setzero_pd();                                                                                 \
        EACH_VECTOR((void)to; if (half) found |= signs(low, condition) << (row - half); else low = condition)          \
    }                                                                                                                  \
    found = uncrossed(found)

#define COMPARE(op, condition)                                                                                         \
    LOOP(loop_##op) {                                                                                                  \
        FIND(condition);                                                                                               \
        executor->words[step->to].u = found;                                                                           \
    }
COMPARISONS(COMPARE)

// Moves each row's bit into its sign, which is what a blend looks at.
INLINE vec choose(uint64_t mask, size_t row, vec yes, vec no) {
    __m256i counts = _mm256_sub_epi64(_mm256_setr_epi64x(63, 62, 61, 60), all(row));
    return _mm256_blendv_pd(no, yes, bits(_mm256_sllv_epi64(all(mask), counts)));
}

LOOP(loop_select) {
    uint64_t mask = executor->words[step->c].u;
    __m256i chosen = all(mask), counts = _mm256_setr_epi64x(63, 62, 61, 60);
    EACH_VECTOR(set(to + row, _mm256_blendv_pd(get(b), get(a), bits(_mm256_sllv_epi64(chosen, counts))));
                counts = _mm256_sub_epi64(counts, all(WIDTH)))
}

LOOP(loop_keep) { EACH_VECTOR(set(to + row, choose(rows, row, get(a), get(to + row)))); }

// Runs the portable loop instead if the condition fails for any of the rows.
#define REQUIRE(condition)                                                                                             \
    FIND(condition);                                                                                                   \
    if (rows & ~found) {                                                                                               \
        td_portable_loop(step)(executor, step, rows);                                                                  \
        return;                                                                                                        \
    }

INLINE vec below(vec a, vec b) { return _mm256_cmp_pd(a, b, _CMP_LT_OQ); }
INLINE vec splat(double value) { return _mm256_set1_pd(value); }

// An integer below 2^51 in magnitude lies exactly in the mantissa of this constant.
#define BIAS splat(0x1.8p52)
INLINE vec small_to_float(vec a) { return bits(_mm256_add_epi64(ints(a), ints(BIAS))) - BIAS; }
INLINE vec small_to_int(vec whole) { return bits(_mm256_sub_epi64(ints(whole + BIAS), ints(BIAS))); }

LOOP(loop_to_int){
    REQUIRE(below(absolute(get(a)), splat(0x1p51)))
        EACH_VECTOR(set(to + row, small_to_int(_mm256_round_pd(get(a), _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC))))}

// With such operands, rounding cannot carry a quotient across an integer.
INLINE vec divides_as_floats(vec a, vec b) {
    vec small = unsigned_less(bits(_mm256_add_epi64(ints(a), all(1ULL << 50))), bits(all(1ULL << 51)));
    return _mm256_and_pd(small, unsigned_less(bits(_mm256_sub_epi64(ints(b), all(1))), bits(all(1ULL << 50))));
}

INLINE vec quotient(vec a, vec b) { return _mm256_floor_pd(a / b); }
INLINE vec rest_of(vec a, vec b) { return _mm256_fnmadd_pd(quotient(a, b), b, a); }

LOOP(loop_idiv){REQUIRE(divides_as_floats(get(a), get(b)))
                    EACH_VECTOR(set(to + row, small_to_int(quotient(small_to_float(get(a)), small_to_float(get(b))))))}

LOOP(loop_imod){REQUIRE(divides_as_floats(get(a), get(b)))
                    EACH_VECTOR(set(to + row, small_to_int(rest_of(small_to_float(get(a)), small_to_float(get(b))))))}

// Here a float's quotient is at most one too large, and the fused product leaves its remainder exact.
INLINE vec has_small_quotient(vec a, vec b) {
    return _mm256_and_pd(below(absolute(a), b * splat(0x1p50)), below(b, splat(0x1p900)));
}

INLINE vec wrapped(vec rest, vec b) { return _mm256_blendv_pd(rest, rest + b, below(rest, splat(0))); }
INLINE vec float_rem(vec a, vec b) {
    return _mm256_or_pd(wrapped(rest_of(absolute(a), b), b), _mm256_and_pd(a, splat(-0.0)));
}

LOOP(loop_frem){REQUIRE(has_small_quotient(get(a), get(b))) EACH_VECTOR(set(to + row, float_rem(get(a), get(b))))}

LOOP(loop_fmod){REQUIRE(has_small_quotient(get(a), get(b)))
                    EACH_VECTOR(set(to + row, wrapped(float_rem(get(a), get(b)), get(b))))}

INLINE __m128 two_pairs(const char *field, size_t stride) {
    __m128i low = _mm_loadl_epi64((const __m128i *)field), high = _mm_loadl_epi64((const __m128i *)(field + stride));
    return _mm_castsi128_ps(_mm_unpacklo_epi64(low, high));
}

INLINE __m128i four_words(const char *field, size_t stride) {
    int32_t w[WIDTH];
    for (size_t i = 0; i < WIDTH; i++) memcpy(&w[i], field + i * stride, sizeof w[i]);
    return _mm_setr_epi32(w[0], w[1], w[2], w[3]);
}

INLINE void load_pairs(tide_executor *executor, const td_step *step, size_t stride) {
    const char *field = td_field(executor, step);
    tide_word *xs = executor->words + step->to, *ys = executor->words + step->c;
    size_t row = 0, count = executor->count;
    for (; row + WIDTH <= count; row += WIDTH, field += WIDTH * stride) {
        bool packed = stride == 2 * sizeof(float);
        __m128 low = packed ? _mm_loadu_ps((const float *)field) : two_pairs(field, stride);
        __m128 high = packed ? _mm_loadu_ps((const float *)field + WIDTH) : two_pairs(field + 2 * stride, stride);
        set(xs + row, _mm256_cvtps_pd(_mm_shuffle_ps(low, high, 0x88)));
        set(ys + row, _mm256_cvtps_pd(_mm_shuffle_ps(low, high, 0xDD)));
    }
    for (; row < count; row++, field += stride) {
        xs[row] = td_word_load(TIDE_F32, field);
        ys[row] = td_word_load(TIDE_F32, field + sizeof(float));
    }
}

LOOP(loop_field_pair) {
    (void)rows;
    if (step->stride == 2 * sizeof(float))
        load_pairs(executor, step, 2 * sizeof(float));
    else
        load_pairs(executor, step, step->stride);
}

INLINE void load_words(tide_executor *executor, const td_step *step, int kind) {
    const char *field = td_field(executor, step);
    tide_word *to = executor->words + step->to;
    size_t row = 0, count = executor->count, stride = step->stride;
    for (; row + WIDTH <= count; row += WIDTH, field += WIDTH * stride) {
        __m128i words = four_words(field, stride);
        set(to + row, kind == TIDE_F32 ? _mm256_cvtps_pd(_mm_castsi128_ps(words)) : bits(_mm256_cvtepi32_epi64(words)));
    }
    for (; row < count; row++, field += stride) to[row] = td_word_load(kind, field);
}

LOOP(loop_field_f32) {
    (void)rows;
    load_words(executor, step, TIDE_F32);
}

LOOP(loop_field_i32) {
    (void)rows;
    load_words(executor, step, TIDE_I32);
}

// The rows, from the first on, that are all to be stored and fill whole vectors.
INLINE size_t whole_rows(uint64_t rows) { return ~rows ? td_lowest_bit(~rows) / WIDTH * WIDTH : TD_LANES; }

INLINE void put_pairs(tide_executor *executor, const td_step *step, size_t count, size_t stride) {
    char *field = td_field(executor, step);
    tide_operand x = td_operand_of(executor, step->a, step->advance[0]);
    tide_operand y = td_operand_of(executor, step->b, step->advance[1]);
    for (size_t row = 0; row < count; row += WIDTH, field += WIDTH * stride) {
        __m128 xs = _mm256_cvtpd_ps(get(x.words + (row & x.spread)));
        __m128 ys = _mm256_cvtpd_ps(get(y.words + (row & y.spread)));
        float pairs[2 * WIDTH];
        _mm_storeu_ps(pairs, _mm_unpacklo_ps(xs, ys));
        _mm_storeu_ps(pairs + WIDTH, _mm_unpackhi_ps(xs, ys));
        if (stride == 2 * sizeof(float))
            memcpy(field, pairs, sizeof pairs);
        else
            for (size_t i = 0; i < WIDTH; i++) memcpy(field + i * stride, pairs + 2 * i, 2 * sizeof(float));
    }
}

LOOP(loop_put_pair) {
    size_t count = whole_rows(rows);
    if (step->stride == 2 * sizeof(float))
        put_pairs(executor, step, count, 2 * sizeof(float));
    else
        put_pairs(executor, step, count, step->stride);
    if (rows &= ~td_rows_below(count)) td_portable_loop(step)(executor, step, rows);
}

// Takes `width` floats from each row, for as many rows as fill a vector.
INLINE void add_scaled(char *field, size_t stride, const char *rate, size_t rate_stride, vec factor, size_t count,
                       size_t width) {
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row += WIDTH / width) {
        float old[WIDTH], rates[WIDTH];
        for (size_t i = 0; i < WIDTH / width; i++) {
            memcpy(old + i * width, field + (row + i) * stride, width * sizeof(float));
            memcpy(rates + i * width, rate + (row + i) * rate_stride, width * sizeof(float));
        }
        __m128 x = width == 2 ? two_pairs(field + row * stride, stride) : _mm_loadu_ps(old);
        __m128 y = width == 2 ? two_pairs(rate + row * rate_stride, rate_stride) : _mm_loadu_ps(rates);
        _mm_storeu_ps(old, _mm256_cvtpd_ps(_mm256_cvtps_pd(x) + _mm256_cvtps_pd(y) * factor));
        for (size_t i = 0; i < WIDTH / width; i++)
            memcpy(field + (row + i) * stride, old + i * width, width * sizeof(float));
    }
}

// Fields that fill their columns are one flat array of floats. Others are taken in pairs, and then the odd one.
LOOP(loop_add_scaled) {
    char *field = td_field(executor, step);
    const char *rate = td_rate(executor, step);
    const size_t width = step->rate.width, stride = step->stride, rate_stride = step->rate.stride;
    const size_t count = whole_rows(rows), size = width * sizeof(float), last = size - sizeof(float);
    const vec factor = _mm256_set1_pd(td_factor(executor, step));
    if (stride == size && rate_stride == size) {
        add_scaled(field, sizeof(__m128), rate, sizeof(__m128), factor, count * width / WIDTH, WIDTH);
    } else {
        for (size_t at = 0; at < last; at += 2 * sizeof(float))
            add_scaled(field + at, stride, rate + at, rate_stride, factor, count, 2);
        if (width % 2) add_scaled(field + last, stride, rate + last, rate_stride, factor, count, 1);
    }
    if (rows &= ~td_rows_below(count)) td_portable_loop(step)(executor, step, rows);
}

LOOP(loop_put_f32) {
    char *field = td_field(executor, step);
    tide_operand from = td_operand_of(executor, step->a, step->advance[0]);
    size_t count = whole_rows(rows), stride = step->stride;
    for (size_t row = 0; row < count; row += WIDTH) {
        float values[WIDTH];
        _mm_storeu_ps(values, _mm256_cvtpd_ps(get(from.words + (row & from.spread))));
        for (size_t i = 0; i < WIDTH; i++) memcpy(field + (row + i) * stride, &values[i], sizeof(float));
    }
    TD_EACH_ROW(row, rows & ~td_rows_below(count)) td_word_store(TIDE_F32, field + row * stride, td_at(from, row));
}

bool td_has_avx2(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

td_loop_fn *td_avx2_loop(const td_step *step) {
#define BY_OP(op, ...) [op] = loop_##op,
    static td_loop_fn *const loops[TD_OP_COUNT] = {
        [TIDE_OP_SELECT] = loop_select,       [TIDE_OP_KEEP] = loop_keep,           [TIDE_OP_IDIV] = loop_idiv,
        [TIDE_OP_IMOD] = loop_imod,           [TIDE_OP_FMOD] = loop_fmod,           [TIDE_OP_FREM] = loop_frem,
        [TIDE_OP_TO_INT] = loop_to_int,       [TD_OP_FIELD_PAIR] = loop_field_pair, [TD_OP_PUT_PAIR] = loop_put_pair,
        [TD_OP_ADD_SCALED] = loop_add_scaled, VALUES(BY_OP) COMPARISONS(BY_OP)};

    int op = step->op;
    if (op == TIDE_OP_FIELD)
        return step->kind == TIDE_F32 ? loop_field_f32 : step->kind == TIDE_I32 ? loop_field_i32 : NULL;
    if (op == TIDE_OP_PUT) return step->kind == TIDE_F32 ? loop_put_f32 : NULL;
    return (op == TIDE_OP_COPY || op == TIDE_OP_KEEP) && step->type == TIDE_WORD_MASK ? NULL : loops[op];
}

#else

bool td_has_avx2(void) { return false; }

td_loop_fn *td_avx2_loop(const td_step *step) {
    (void)step;
    return NULL;
}

#endif
