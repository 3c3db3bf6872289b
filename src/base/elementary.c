// The functions of tide/math.h: the usual cases from elementary.h, and here the huge, tiny and special arguments.
// Every NaN that they give is the same one, since processors differ in the NaN that an invalid operation makes.
#include "base/elementary.h"

#include <tide/math.h>

enum { WINDOW_WORDS = 7, LEADING_ZERO_WORDS = 2 };

// The bits of 2 / pi, after as many zeros as the smallest argument needs before the point.
static const uint32_t two_over_pi[] = {
    0,          0,          0xA2F9836E, 0x4E441529, 0xFC2757D1, 0xF534DDC0, 0xDB629599, 0x3C439041, 0xFE5163AB,
    0xDEBBC561, 0xB7246E3A, 0x424DD2E0, 0x06492EEA, 0x09D1921C, 0xFE1DEB1C, 0xB129A73E, 0xE88235F5, 0x2EBB4484,
    0xE99C7026, 0xB45F7E41, 0x3991D639, 0x835339F4, 0x9C845F8B, 0xBDF9283B, 0x1FF897FF, 0xDE05980F, 0xEF2F118B,
    0x5A0A6D1F, 0x6D367ECF, 0x27CB09B7, 0x4F463F66, 0x9E5FEA2D, 0x7527BAC7, 0xEBE5F17B, 0x3D0739F7, 0x8A5292EA,
    0x6BFB5FB1, 0x1F8D5D08, 0x56033046, 0xFC7B6BAB, 0xF0CFBC20, 0x9AF4361D,
};

// Multiplies `x`, which is at least 2^20, by 2 / pi in integers. The bits of the constant that give only whole turns
// are skipped, so the product has two bits of quarter turns, and then 222 of their fraction, of which 53 are inexact.
static td_angle huge_angle(double x) {
    uint64_t mantissa = (td_bits_of(x) << 12 >> 12) | UINT64_C(1) << 52;
    unsigned skipped = (unsigned)(td_bits_of(x) >> 52) + 32 * LEADING_ZERO_WORDS - 1075 - 2;
    uint32_t product[WINDOW_WORDS]; // the highest word first
    uint64_t carry = 0;
    for (unsigned i = WINDOW_WORDS; i-- > 0;) {
        const uint32_t *at = two_over_pi + skipped / 32 + i;
        uint64_t word = ((uint64_t)at[0] << 32 | at[1]) << skipped % 32 >> 32;
        uint64_t low = word * (uint32_t)mantissa + (uint32_t)carry;
        product[i] = (uint32_t)low;
        carry = (carry >> 32) + (low >> 32) + word * (mantissa >> 32);
    }

    // A fraction of more than a half counts back from the next quarter turn.
    uint32_t back = 0 - (product[0] >> 29 & 1);
    uint64_t quarters = (product[0] >> 30) + (back & 1);
    td_wide fraction = {((product[0] ^ back) & 0x3FFFFFFF) * 0x1p-30, 0};
    double unit = 0x1p-30;
    for (unsigned i = 1; i < WINDOW_WORDS; i++) {
        unit *= 0x1p-32;
        td_wide sum = td_wide_sum(fraction.high, (product[i] ^ back) * unit);
        fraction = (td_wide){sum.high, fraction.low + sum.low};
    }
    td_wide rest = td_wide_product(fraction.high, 2 * TD_QUARTER_PI_HIGH);
    rest.low += fraction.high * (2 * TD_QUARTER_PI_LOW) + fraction.low * (2 * TD_QUARTER_PI_HIGH);
    return (td_angle){quarters, td_wide_flip(td_wide_ordered(rest.high, rest.low), (uint64_t)back << 32)};
}

double tide_sin(double x) {
    if (td_is_usual_angle(x)) return td_usual_sin(x);
    return isfinite(x) ? td_flip(td_sin_of_angle(huge_angle(fabs(x)), 0), td_bits_of(x)) : NAN;
}

double tide_cos(double x) {
    if (td_is_usual_angle(x)) return td_usual_cos(x);
    return isfinite(x) ? td_sin_of_angle(huge_angle(fabs(x)), 1) : NAN;
}

double tide_tan(double x) {
    if (td_is_usual_angle(x)) return td_usual_tan(x);
    return isfinite(x) ? td_flip(td_tan_of_angle(huge_angle(fabs(x))), td_bits_of(x)) : NAN;
}

double tide_asin(double x) { return td_is_usual_sine(x) ? td_usual_asin(x) : NAN; }
double tide_acos(double x) { return td_is_usual_sine(x) ? td_usual_acos(x) : NAN; }
double tide_atan(double x) { return tide_atan2(x, 1); }

double tide_atan2(double y, double x) {
    if (isnan(x) || isnan(y)) return NAN;
    if (!td_is_usual_point(y, x)) {
        // Find a point of a usual size in the same direction.
        if (isinf(x) || isinf(y)) {
            x = copysign(isinf(x) ? 1 : 0, x);
            y = copysign(isinf(y) ? 1 : 0, y);
        }
        if (y == 0) x = copysign(1, x);
        if (x > 0 && fabs(y / x) < 0x1p-60) return y / x;
        int exponent;
        (void)frexp(fabs(x) > fabs(y) ? x : y, &exponent);
        x = ldexp(x, -exponent);
        y = ldexp(y, -exponent);
    }
    return td_usual_atan2(y, x);
}

static double extreme_exp(double x) { return isnan(x) ? NAN : x > 0 ? INFINITY : 0; }

double tide_exp(double x) { return td_is_usual_exponent(x) ? td_usual_exp(x) : extreme_exp(x); }

static bool has_finite_log(double x) { return x > 0 && isfinite(x); }

// Takes subnormal numbers too.
static td_factors any_factors_of(double x) {
    if (td_is_usual_magnitude(x)) return td_factors_of(x);
    td_factors factors = td_factors_of(x * 0x1p54);
    factors.exponent -= 54;
    return factors;
}

double tide_log(double x) {
    if (has_finite_log(x)) return td_log_of_factors(any_factors_of(x));
    return x == 0 ? -INFINITY : x > 0 ? INFINITY : NAN;
}

double tide_log_base(double x, double base) {
    if (!has_finite_log(x) || !has_finite_log(base) || x == 1 || base == 1) {
        double ratio = tide_log(x) / tide_log(base);
        return isnan(ratio) ? NAN : ratio;
    }
    td_wide ratio = td_wide_quotient(td_wide_log(any_factors_of(x)), td_wide_log(any_factors_of(base)));
    return ratio.high + ratio.low;
}

static double power_of_magnitude(double x, double y) {
    if (x == 1) return 1;
    if (!has_finite_log(x) || isinf(y)) return (x > 1) == (y > 0) ? INFINITY : 0;
    td_wide exponent = td_power_exponent(any_factors_of(x), y);
    return td_is_usual_exponent(exponent.high) ? td_wide_exp(exponent) : extreme_exp(exponent.high);
}

double tide_pow(double x, double y) {
    if (td_is_usual_power(x, y)) return td_usual_pow(x, y);
    if (y == 0 || x == 1) return 1;
    bool whole = floor(y) == y;
    if (isnan(x) || isnan(y) || (x < 0 && isfinite(x) && !whole)) return NAN;
    double size = power_of_magnitude(fabs(x), y);
    return whole && floor(y / 2) != y / 2 ? copysign(size, x) : size;
}
