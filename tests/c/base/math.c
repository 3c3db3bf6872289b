// tide/math.h, against the C library's functions in a wider type.
#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <string.h>
#include <tide/math.h>

// Where `long double` is no wider, the reference may be one ulp off itself.
static const double ALLOWED = LDBL_MANT_DIG > DBL_MANT_DIG ? 1 : 2;

static void check(const char *name, double got, long double exact, double x, double y) {
    double nearest = (double)exact;
    if (!isfinite(nearest) || exact == 0) {
        bool same = isnan(nearest) ? isnan(got) && !signbit(got) : got == nearest && !signbit(got) == !signbit(nearest);
        if (!same) cr_assert_fail("%s(%a, %a) is %a, not %a", name, x, y, got, nearest);
        return;
    }
    int exponent;
    (void)frexpl(exact, &exponent);
    long double ulp = ldexpl(1, (exponent < DBL_MIN_EXP ? DBL_MIN_EXP : exponent) - DBL_MANT_DIG);
    if (!(fabsl(got - exact) <= ALLOWED * ulp)) cr_assert_fail("%s(%a, %a) is %a, not %a", name, x, y, got, nearest);
}

static void check_all(double x, double y) {
    check("sin", tide_sin(x), sinl(x), x, 0);
    check("cos", tide_cos(x), cosl(x), x, 0);
    check("tan", tide_tan(x), tanl(x), x, 0);
    check("asin", tide_asin(x), asinl(x), x, 0);
    check("acos", tide_acos(x), acosl(x), x, 0);
    check("atan", tide_atan(x), atanl(x), x, 0);
    check("atan2", tide_atan2(x, y), atan2l(x, y), x, y);
    check("exp", tide_exp(x), expl(x), x, 0);
    check("log", tide_log(x), logl(x), x, 0);
    check("log_base", tide_log_base(x, y), logl(x) / logl(y), x, y);
    check("pow", tide_pow(x, y), powl(x, y), x, y);
}

Test(math, special_and_hard_arguments) {
    // The last is the double that lies closest to a multiple of pi / 2.
    static const double sizes[] = {
        0,      5e-324, 1e-310, 1e-300, 0.5,  1,       2,        2.5, 3,          709.78,
        745.13, 1074,   0x1p20, 0x1p53, 1e22, DBL_MAX, INFINITY, NAN, 0x1p53 - 1, 0x1.6ac5b262ca1ffp+849};
    const size_t count = 2 * sizeof sizes / sizeof *sizes;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            check_all(i % 2 ? -sizes[i / 2] : sizes[i / 2], j % 2 ? -sizes[j / 2] : sizes[j / 2]);
}

static uint64_t next_bits(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 32;
}

static double sample(uint64_t *state, unsigned kind) {
    uint64_t bits = next_bits(state);
    double any, unit = (double)(next_bits(state) >> 11) * 0x1p-52 - 1;
    memcpy(&any, &bits, sizeof any);
    const double kinds[] = {any,
                            unit,
                            750 * unit,
                            ldexp(unit, (int)(bits % 80) - 40),
                            (double)(bits % 3000000) * 1.5707963267948966,
                            1 + ldexp(unit, -(int)(bits % 53))};
    return kinds[kind % (sizeof kinds / sizeof *kinds)];
}

Test(math, random_arguments) {
    uint64_t state = 1;
    for (unsigned i = 0; i < 20000; i++) {
        double x = sample(&state, i);
        check_all(x, sample(&state, i / 6));
        double y = sample(&state, 2) / log(fabs(x));
        check("pow", tide_pow(fabs(x), y), powl(fabs(x), y), x, y);
    }
}

Test(math, whole_powers_and_their_logarithms_are_exact) {
    for (int base = 2; base < 200; base++) {
        int64_t power = base;
        for (int exponent = 1; power < INT64_C(1) << 53; exponent++, power *= base)
            cr_assert(tide_pow(base, exponent) == (double)power && tide_log_base((double)power, base) == exponent);
    }
}
