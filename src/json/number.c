// Short numbers take one exact multiplication or division. The others go through the C library, which is only ever
// given digits and an exponent: with no decimal point there is nothing for a locale to change.
#include "json/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DIGITS = 780,       // no tie between two doubles has more
    MAX_EXPONENT = 1000000, // far past every float, and far from overflow
    MAX_EXACT_POWER = 22,
    FLOAT_DIGITS = 9, // always enough
    DOUBLE_DIGITS = 17,
};

static const double POWERS[MAX_EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

// The value is `digits` times ten to the `exponent`. There are no leading or trailing zeros.
typedef struct decimal {
    char digits[MAX_DIGITS + TD_NUMBER_SIZE];
    size_t count;
    int64_t exponent;
    bool negative;
} decimal;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Returns the end of the digits. Any that are too many to keep become a last 1, which rounds the same way.
static const char *scan_digits(const char *at, const char *end, decimal *number, bool fraction) {
    for (; at < end && is_digit(*at); at++) {
        number->exponent -= fraction;
        if (number->count == MAX_DIGITS) {
            number->exponent++;
            if (*at != '0') number->digits[MAX_DIGITS - 1] = '1';
        } else if (number->count || *at != '0') {
            number->digits[number->count++] = *at;
        }
    }
    return at;
}

// Returns the end of the exponent, or NULL if it has no digits.
static const char *scan_exponent(const char *at, const char *end, decimal *number) {
    bool negative = at < end && *at == '-';
    if (at < end && (*at == '-' || *at == '+')) at++;
    if (at == end || !is_digit(*at)) return NULL;
    int64_t exponent = 0;
    for (; at < end && is_digit(*at); at++)
        if (exponent < (int64_t)INT32_MAX * 2) exponent = exponent * 10 + (*at - '0');
    number->exponent += negative ? -exponent : exponent;
    return at;
}

static bool scan(const char *text, size_t length, decimal *number) {
    const char *end = text + length;
    number->count = 0;
    number->exponent = 0;
    number->negative = length && *text == '-';
    const char *at = text + number->negative;
    if (at == end || !is_digit(*at)) return false;
    at = scan_digits(at, end, number, false);
    if (end - at > 1 && *at == '.' && is_digit(at[1])) at = scan_digits(at + 1, end, number, true);
    if (at < end && (*at == 'e' || *at == 'E')) at = scan_exponent(at + 1, end, number);
    for (; number->count && number->digits[number->count - 1] == '0'; number->count--) number->exponent++;
    if (!number->count) number->exponent = 0;
    if (number->exponent > MAX_EXPONENT) number->exponent = MAX_EXPONENT;
    if (number->exponent < -MAX_EXPONENT) number->exponent = -MAX_EXPONENT;
    return at == end;
}

bool td_whole_parse(const char *text, size_t length, td_whole *out) {
    decimal number;
    if (!scan(text, length, &number) || number.exponent < 0) return false;
    uint64_t magnitude = 0;
    for (size_t i = 0; i < number.count + (size_t)number.exponent; i++) {
        unsigned digit = i < number.count ? (unsigned)(number.digits[i] - '0') : 0;
        if (magnitude > (UINT64_MAX - digit) / 10) return false;
        magnitude = magnitude * 10 + digit;
    }
    *out = (td_whole){magnitude, number.negative && magnitude};
    return true;
}

td_whole td_whole_highest(tide_kind kind) {
    bool is_signed = kind <= TIDE_I64;
    unsigned bits = 8U << (kind - (is_signed ? TIDE_I8 : TIDE_U8));
    return (td_whole){UINT64_MAX >> (64 - bits + is_signed), false};
}

td_whole td_whole_lowest(tide_kind kind) {
    return kind <= TIDE_I64 ? (td_whole){td_whole_highest(kind).magnitude + 1, true} : (td_whole){0, false};
}

bool td_whole_fits(td_whole integer, tide_kind kind) {
    return integer.magnitude <= (integer.negative ? td_whole_lowest(kind) : td_whole_highest(kind)).magnitude;
}

size_t td_whole_format(char *out, td_whole integer) {
    size_t length = 1 + (size_t)integer.negative;
    for (uint64_t rest = integer.magnitude; rest >= 10; rest /= 10) length++;
    out[0] = '-';
    for (size_t i = length; i-- > (size_t)integer.negative; integer.magnitude /= 10)
        out[i] = (char)('0' + integer.magnitude % 10);
    return length;
}

// With exact operands, one operation rounds correctly. Rounding that again to a float goes wrong only from a tie.
static bool scale_quickly(uint64_t digits, int64_t exponent, bool single, double *out) {
    if (FLT_EVAL_METHOD != 0 || digits >> DBL_MANT_DIG || llabs(exponent) > MAX_EXACT_POWER) return false;
    double value = exponent < 0 ? (double)digits / POWERS[-exponent] : (double)digits * POWERS[exponent];
    uint64_t bits = 0, tie = UINT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG - 1);
    memcpy(&bits, &value, sizeof bits);
    if (single && (bits & (2 * tie - 1)) == tie) return false;
    *out = single ? (double)(float)value : value;
    return true;
}

// `digits` has room for an exponent after its `count`.
static double scale_slowly(char *digits, size_t count, int64_t exponent, bool single) {
    digits[count++] = 'e';
    count += td_whole_format(digits + count, (td_whole){(uint64_t)llabs(exponent), exponent < 0});
    digits[count] = '\0';
    return single ? (double)strtof(digits, NULL) : strtod(digits, NULL);
}

double td_float_parse(const char *text, size_t length, bool single) {
    decimal number;
    scan(text, length, &number);
    uint64_t digits = 0;
    double value = 0;
    bool few = number.count <= DOUBLE_DIGITS;
    for (size_t i = 0; few && i < number.count; i++) digits = digits * 10 + (uint64_t)(number.digits[i] - '0');
    if (!few || !scale_quickly(digits, number.exponent, single, &value))
        value = scale_slowly(number.digits, number.count, number.exponent, single);
    return number.negative ? -value : value;
}

typedef struct shortest {
    uint64_t digits;
    int exponent;
} shortest;

static bool reads_back(shortest candidate, double value, bool single) {
    double read = 0;
    if (scale_quickly(candidate.digits, candidate.exponent, single, &read)) return read == value;
    char digits[2 * TD_NUMBER_SIZE];
    size_t count = td_whole_format(digits, (td_whole){candidate.digits, false});
    return scale_slowly(digits, count, candidate.exponent, single) == value;
}

// Whether the digits, or the next ones up, read back as the value. The gap above a power of two is twice that below it,
// so the nearest digits may fail where the next ones succeed.
static bool nudge_until_exact(shortest *candidate, double value, bool single) {
    if (reads_back(*candidate, value, single)) return true;
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    candidate->digits++;
    return bits << (64 - DBL_MANT_DIG + 1) == 0 && reads_back(*candidate, value, single);
}

// Tries more and more decimal places, while the scaled value is small enough to be rounded reliably.
static bool shorten_quickly(double value, bool single, shortest *out) {
    if (value >= (single ? 1e7 : 1e15)) return false;
    for (int places = 0; places <= MAX_EXACT_POWER; places++) {
        double scaled = value * POWERS[places];
        if (scaled >= 1e15) break;
        *out = (shortest){(uint64_t)(scaled + 0.5), -places}; // NOLINT(bugprone-incorrect-roundings): it is checked
        if (nudge_until_exact(out, value, single)) return true;
    }
    return false;
}

static shortest rounded(double value, int count) {
    char text[2 * TD_NUMBER_SIZE];
    snprintf(text, sizeof text, "%.*e", count - 1, value);
    shortest result = {0};
    const char *at = text;
    for (; *at != 'e'; at++)
        if (is_digit(*at)) result.digits = result.digits * 10 + (uint64_t)(*at - '0');
    result.exponent = (int)strtol(at + 1, NULL, 10) - (count - 1);
    return result;
}

static shortest shorten(double value, bool single) {
    shortest result = {0};
    if (!shorten_quickly(value, single, &result)) {
        // If a normal number has a shorter form, it appears here as trailing zeros.
        int count = single ? FLT_DIG : DBL_DIG, enough = single ? FLOAT_DIGITS : DOUBLE_DIGITS;
        if (value < (single ? (double)FLT_MIN : DBL_MIN)) count = 1;
        for (;; count++) {
            result = rounded(value, count);
            if (count == enough || nudge_until_exact(&result, value, single)) break;
        }
    }
    for (; result.digits % 10 == 0; result.digits /= 10) result.exponent++;
    return result;
}

size_t td_float_format(char *out, double value, bool single) {
    char *at = out;
    if (signbit(value)) *at++ = '-';
    if (value == 0) { // many readers take "-0" for the integer
        size_t length = signbit(value) ? strlen("0.0") : 1;
        memcpy(at, "0.0", length);
        return (size_t)(at - out) + length;
    }
    shortest number = shorten(value < 0 ? -value : value, single);
    char digits[TD_NUMBER_SIZE];
    int count = (int)td_whole_format(digits, (td_whole){number.digits, false});
    int point = count + number.exponent, exponent = 0; // `point` digits come before the decimal point
    if (point > DOUBLE_DIGITS - 1 || point < -5) {
        exponent = point - 1;
        point = 1;
    }
    for (int i = point > 0 ? 0 : point - 1; i < count || i < point; i++) {
        if (i == point) *at++ = '.';
        *at++ = (char)(i >= 0 && i < count ? digits[i] : '0');
    }
    if (exponent) {
        *at++ = 'e';
        at += td_whole_format(at, (td_whole){(uint64_t)abs(exponent), exponent < 0});
    }
    return (size_t)(at - out);
}
