// The usual cases of the functions in tide/math.h. Each td_usual_* is right wherever its td_is_usual_* holds, and
// harmless elsewhere. They have no branch, no comparison and no table, so a loop over them vectorises on any processor,
// and they use only operations that IEEE 754 defines to the bit. A fused multiply-add would change their results.
//
// The polynomials are Chebyshev fits over the ranges that their comments give.
#ifndef TIDE_BASE_ELEMENTARY_H
#define TIDE_BASE_ELEMENTARY_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __GNUC__
#define TD_LANEWISE static inline __attribute__((always_inline))
#else
#define TD_LANEWISE static inline
#endif

#define TD_SIGN_BIT (UINT64_C(1) << 63)
#define TD_ROUNDER 0x1.8p52 // adding it rounds to an integer, which is then in the low bits of the sum

// The high parts end in zeros, so that their products with small integers are exact.
#define TD_LN2_HIGH 0x1.62e42fefa3800p-1
#define TD_LN2_LOW 0x1.ef35793c76730p-45
#define TD_QUARTER_PI_HIGH 0x1.921fb54442d18p-1
#define TD_QUARTER_PI_LOW 0x1.1a62633145c07p-55

TD_LANEWISE uint64_t td_bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

TD_LANEWISE double td_float_of(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

// A mask has all bits set, or none.
TD_LANEWISE uint64_t td_sign_mask(double x) { return 0 - (td_bits_of(x) >> 63); }

TD_LANEWISE double td_blend(uint64_t mask, double yes, double no) {
    return td_float_of((td_bits_of(yes) & mask) | (td_bits_of(no) & ~mask));
}

// Negates `x` if the top bit of `sign` is set.
TD_LANEWISE double td_flip(double x, uint64_t sign) { return td_float_of(td_bits_of(x) ^ (sign & TD_SIGN_BIT)); }

TD_LANEWISE double td_cubic(double z, double c0, double c1, double c2, double c3) {
    return c0 + z * (c1 + z * (c2 + z * c3));
}

// A number with twice the precision, as the sum of two.
typedef struct td_wide {
    double high, low;
} td_wide;

TD_LANEWISE td_wide td_wide_sum(double a, double b) {
    double sum = a + b, part = sum - a;
    return (td_wide){sum, (a - (sum - part)) + (b - part)};
}

// The same, if `a` is zero or the larger in magnitude.
TD_LANEWISE td_wide td_wide_ordered(double a, double b) {
    double sum = a + b;
    return (td_wide){sum, b - (sum - a)};
}

TD_LANEWISE td_wide td_wide_product(double a, double b) {
    const uint64_t top = ~UINT64_C(0) << 27;
    double a1 = td_float_of(td_bits_of(a) & top), a2 = a - a1, b1 = td_float_of(td_bits_of(b) & top), b2 = b - b1;
    double product = a * b;
    return (td_wide){product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2};
}

TD_LANEWISE td_wide td_wide_quotient(td_wide a, td_wide b) {
    double inverse = 1 / b.high, first = a.high * inverse;
    td_wide back = td_wide_product(first, b.high);
    return (td_wide){first, (((a.high - back.high) - back.low) + (a.low - first * b.low)) * inverse};
}

// Sine, cosine and tangent. An angle is reduced to a number of quarter turns, and a rest of at most an eighth of a
// turn.

typedef struct td_angle {
    uint64_t quarters; // only the low two bits count
    td_wide rest;
} td_angle;

TD_LANEWISE bool td_is_usual_angle(double x) { return fabs(x) < 0x1p20; }

// `x` is not negative. The first three parts of pi / 2 have 33 bits each.
TD_LANEWISE td_angle td_usual_angle(double x) {
    double shifted = x * 0x1.45f306dc9c883p-1 + TD_ROUNDER, k = shifted - TD_ROUNDER;
    td_wide second = td_wide_sum(x - k * 0x1.921fb544p+0, k * -0x1.0b4611a6p-34);
    td_wide third = td_wide_sum(second.high, k * -0x1.3198a2ep-69);
    double low = (second.low + third.low) - k * 0x1.b839a252049c1p-104;
    return (td_angle){td_bits_of(shifted), td_wide_ordered(third.high, low)};
}

TD_LANEWISE td_wide td_sin_of_rest(td_wide r) {
    double z = r.high * r.high;
    double tail =
        td_cubic(z, 0x1.71de3a545b148p-19, -0x1.ae6454093c147p-26, 0x1.61217781a8ccdp-33, -0x1.ab13654fd392ap-41);
    double series = td_cubic(z, -0x1.5555555555555p-3, 0x1.1111111111110p-7, -0x1.a01a01a01990ap-13, tail);
    return td_wide_ordered(r.high, r.high * z * series + r.low * (1 - 0.5 * z));
}

TD_LANEWISE td_wide td_cos_of_rest(td_wide r) {
    double z = r.high * r.high;
    double tail = -0x1.27e4fa1272706p-22 + z * (0x1.1eeb634b132cdp-29 + z * -0x1.907999e6897e2p-37);
    double series = td_cubic(z, 0x1.5555555555555p-5, -0x1.6c16c16c16955p-10, 0x1.a01a019f4a826p-16, tail);
    td_wide head = td_wide_ordered(1, -0.5 * z);
    return td_wide_ordered(head.high, head.low + (z * z * series - r.high * r.low));
}

// The sine of the angle after `more` quarter turns.
TD_LANEWISE double td_sin_of_angle(td_angle angle, uint64_t more) {
    uint64_t quarters = angle.quarters + more;
    double size = td_blend(0 - (quarters & 1), td_cos_of_rest(angle.rest).high, td_sin_of_rest(angle.rest).high);
    return td_flip(size, quarters << 62);
}

TD_LANEWISE double td_tan_of_angle(td_angle angle) {
    uint64_t odd = 0 - (angle.quarters & 1);
    td_wide s = td_sin_of_rest(angle.rest), c = td_cos_of_rest(angle.rest);
    td_wide ratio = td_wide_quotient((td_wide){td_blend(odd, c.high, s.high), td_blend(odd, c.low, s.low)},
                                     (td_wide){td_blend(odd, s.high, c.high), td_blend(odd, s.low, c.low)});
    return td_flip(ratio.high + ratio.low, odd);
}

TD_LANEWISE double td_usual_sin(double x) {
    return td_flip(td_sin_of_angle(td_usual_angle(fabs(x)), 0), td_bits_of(x));
}
TD_LANEWISE double td_usual_cos(double x) { return td_sin_of_angle(td_usual_angle(fabs(x)), 1); }
TD_LANEWISE double td_usual_tan(double x) { return td_flip(td_tan_of_angle(td_usual_angle(fabs(x))), td_bits_of(x)); }

// The inverse functions.

// `eighths` of a turn, plus `angle`.
TD_LANEWISE double td_past_eighths(double eighths, td_wide angle) {
    td_wide sum = td_wide_ordered(eighths * TD_QUARTER_PI_HIGH, angle.high);
    return sum.high + (sum.low + (angle.low + eighths * TD_QUARTER_PI_LOW));
}

TD_LANEWISE td_wide td_wide_flip(td_wide x, uint64_t sign) {
    return (td_wide){td_flip(x.high, sign), td_flip(x.low, sign)};
}

TD_LANEWISE bool td_is_usual_sine(double x) { return fabs(x) <= 1; }

// For `x` up to a half this is asin x. Above that, where `steep` is set, it is acos x, which is twice the arc sine of
// the root of (1 - x) / 2.
TD_LANEWISE td_wide td_short_arc(double x, uint64_t steep) {
    double z = td_blend(steep, 0.5 - 0.5 * x, x * x), root = sqrt(z);
    td_wide square = td_wide_product(root, root);
    double lost = ((z - square.high) - square.low) / (2 * root + 0x1p-100);
    double series =
        td_cubic(z, 0x1.65a9c4dfcf8b2p-8, 0x1.1d189408314eep-6, -0x1.e6aaa8a0a04ccp-7, 0x1.d72b2bc8155f8p-6);
    series = td_cubic(z, 0x1.c9cf07674736ap-7, 0x1.782651caa6547p-7, 0x1.52420b04b37bep-7, series);
    series = td_cubic(z, 0x1.f1c71c1db0623p-6, 0x1.6e8bb1c8209a2p-6, 0x1.1c4d35cf95421p-6, series);
    series = z * td_cubic(z, 0x1.5555555555556p-3, 0x1.3333333332ecap-4, 0x1.6db6db6e31f13p-5, series);
    return (td_wide){td_blend(steep, 2 * root, x), td_blend(steep, 2 * (lost + root * series), x * series)};
}

TD_LANEWISE double td_usual_asin(double x) {
    uint64_t steep = td_sign_mask(0.5 - fabs(x));
    td_wide arc = td_wide_flip(td_short_arc(fabs(x), steep), steep);
    return td_flip(td_past_eighths(td_blend(steep, 2, 0), arc), td_bits_of(x));
}

TD_LANEWISE double td_usual_acos(double x) {
    uint64_t steep = td_sign_mask(0.5 - fabs(x)), negative = td_sign_mask(x);
    td_wide arc = td_wide_flip(td_short_arc(fabs(x), steep), ~steep ^ negative);
    return td_past_eighths(td_blend(steep, td_blend(negative, 4, 0), 2), arc);
}

// No product of two such coordinates overflows, or loses bits to underflow.
TD_LANEWISE bool td_is_usual_point(double y, double x) {
    double up = fabs(y), along = fabs(x);
    return up < 0x1p400 && along < 0x1p400 && (up > 0x1p-400 || (up == 0 && along != 0)) &&
           (along > 0x1p-400 || along == 0);
}

// The point is folded into the first eighth of a turn, and then turned back by an eighth if that brings it nearer to
// the axis. So the series takes slopes up to tan(pi / 8).
TD_LANEWISE double td_usual_atan2(double y, double x) {
    uint64_t swapped = td_sign_mask(fabs(x) - fabs(y)), behind = td_sign_mask(x);
    double less = td_blend(swapped, fabs(x), fabs(y)), more = td_blend(swapped, fabs(y), fabs(x));
    uint64_t turned = td_sign_mask(more * 0x1.a827999fcef32p-2 - less);
    td_wide slope = td_wide_quotient(td_wide_ordered(td_blend(turned, -more, 0), less),
                                     td_wide_ordered(more, td_blend(turned, less, 0)));
    double z = slope.high * slope.high;
    double series = -0x1.a09838b71a7cfp-5 + z * (0x1.415ebcba15fd3p-5 + z * -0x1.3a27dd63af0a7p-6);
    series = td_cubic(z, 0x1.3b1262bf324fdp-4, -0x1.10fa73c8057afp-4, 0x1.dfe60585956a5p-5, series);
    series = td_cubic(z, -0x1.2492492436016p-3, 0x1.c71c71852a359p-4, -0x1.745d0b25982f3p-4, series);
    series = z * (-0x1.5555555555555p-2 + z * (0x1.9999999999349p-3 + z * series));
    td_wide arc = {slope.high, slope.high * series + slope.low * (1 - z)};
    double eighths = td_blend(turned, 1, 0);
    eighths = td_blend(swapped, 2 - eighths, eighths);
    eighths = td_blend(behind, 4 - eighths, eighths);
    return td_flip(td_past_eighths(eighths, td_wide_flip(arc, swapped ^ behind)), td_bits_of(y));
}

// Powers and logarithms.

// Beyond this the power is zero or infinite.
TD_LANEWISE bool td_is_usual_exponent(double x) { return fabs(x) < 750; }

// Two to the power of the integer in the low bits of `shifted`.
TD_LANEWISE double td_two_to(double shifted) { return td_float_of((td_bits_of(shifted) + 1023) << 52); }

// The series takes what is left after whole powers of two, at most ln(2) / 2. Those go in as two factors, since one
// might overflow though the result does not.
TD_LANEWISE double td_wide_exp(td_wide x) {
    double k = (x.high * 0x1.71547652b82fep+0 + TD_ROUNDER) - TD_ROUNDER;
    td_wide rest = td_wide_sum(x.high - k * TD_LN2_HIGH, x.low - k * TD_LN2_LOW);
    double r = rest.high;
    double series = 0x1.27e4db3f36203p-22 + r * (0x1.af4e70dd7207dp-26 + r * 0x1.1f7350a074034p-29);
    series = td_cubic(r, 0x1.a01a01abfc8ddp-13, 0x1.a01a01a6e448ep-16, 0x1.71de01f07539bp-19, series);
    series = td_cubic(r, 0x1.5555555555556p-5, 0x1.11111111100b6p-7, 0x1.6c16c16c162bfp-10, series);
    td_wide square = td_wide_product(r, r), line = td_wide_ordered(1, r);
    td_wide head = td_wide_ordered(line.high, 0.5 * square.high);
    series = square.high * r * (0x1.5555555555557p-3 + r * series);
    double low = (line.low + head.low + 0.5 * square.low + rest.low * (head.high + series)) + series;
    double half = 0.5 * k + TD_ROUNDER, other = (k - (half - TD_ROUNDER)) + TD_ROUNDER;
    return (head.high + low) * td_two_to(half) * td_two_to(other);
}

TD_LANEWISE double td_usual_exp(double x) { return td_wide_exp((td_wide){x, 0}); }

// Positive, finite and not subnormal.
TD_LANEWISE bool td_is_usual_magnitude(double x) { return x >= 0x1p-1022 && x <= 0x1.fffffffffffffp1023; }

// A number as (1 + fraction) * 2^exponent, where the first factor is within a factor of the root of two from one.
typedef struct td_factors {
    double fraction, exponent;
} td_factors;

TD_LANEWISE td_factors td_factors_of(double x) {
    uint64_t biased = (td_bits_of(x) + (td_bits_of(1) - td_bits_of(0x1.6a09e667f3bcdp-1))) >> 52;
    return (td_factors){td_float_of(td_bits_of(x) - (biased << 52) + td_bits_of(1)) - 1,
                        td_float_of(td_bits_of(0x1p52) | biased) - (0x1p52 + 1023)};
}

// With s = f / (2 + f), log(1 + f) is 2 atanh(s), and 2s is f - sf.
TD_LANEWISE double td_log_of_factors(td_factors x) {
    double f = x.fraction, s = f / (2 + f), z = s * s, half_square = 0.5 * f * f;
    double series = td_cubic(z, 0x1.c71c62c42db89p-3, 0x1.7462be245eae3p-3, 0x1.39fd25d62ab23p-3, 0x1.2b6776a1bf0b9p-3);
    series = z * td_cubic(z, 0x1.5555555555558p-1, 0x1.99999999951f5p-2, 0x1.2492492e0b70cp-2, series);
    td_wide head = td_wide_ordered(x.exponent * TD_LN2_HIGH, f);
    return head.high + ((head.low + x.exponent * TD_LN2_LOW + s * (half_square + series)) - half_square);
}

TD_LANEWISE double td_usual_log(double x) { return td_log_of_factors(td_factors_of(x)); }

// The logarithm to 64 bits, which a power needs because it multiplies the error by up to 750.
TD_LANEWISE td_wide td_wide_log(td_factors x) {
    td_wide s = td_wide_quotient((td_wide){x.fraction, 0}, td_wide_ordered(2, x.fraction));
    td_wide square = td_wide_product(s.high, s.high), cube = td_wide_product(square.high, s.high);
    td_wide third = td_wide_product(cube.high, 0x1.5555555555555p-1);
    double z = square.high, series = 0x1.df7a2eafecf14p-4 + z * 0x1.e0499f72e39b9p-4;
    series = td_cubic(z, 0x1.745d177b22bcfp-3, 0x1.3b1395976d2f0p-3, 0x1.1118d458653bcp-3, series);
    series = td_cubic(z, 0x1.999999999999ap-2, 0x1.2492492492524p-2, 0x1.c71c71c6ea01fp-3, series);
    double low =
        third.low + cube.high * 0x1.5555555555555p-55 + (cube.low + square.low * s.high) * 0x1.5555555555555p-1;
    low += 2 * s.low * (1 + z * (1 + z)) + x.exponent * TD_LN2_LOW;
    td_wide head = td_wide_ordered(x.exponent * TD_LN2_HIGH, 2 * s.high), sum = td_wide_ordered(head.high, third.high);
    return td_wide_ordered(sum.high, (low + head.low + sum.low) + cube.high * z * series);
}

// The logarithm of x^y.
TD_LANEWISE td_wide td_power_exponent(td_factors x, double y) {
    td_wide logarithm = td_wide_log(x), product = td_wide_product(logarithm.high, y);
    return (td_wide){product.high, product.low + logarithm.low * y};
}

// This bounds the logarithm of `x` by its exponent.
TD_LANEWISE bool td_is_usual_power(double x, double y) {
    return td_is_usual_magnitude(x) && (fabs(td_factors_of(x).exponent) + 1) * fabs(y) < 1000;
}

TD_LANEWISE double td_usual_pow(double x, double y) { return td_wide_exp(td_power_exponent(td_factors_of(x), y)); }

#endif
