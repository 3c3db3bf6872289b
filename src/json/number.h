// Numbers to and from JSON text: exact, the same on every platform, and whatever the locale.
#ifndef TIDE_JSON_NUMBER_H
#define TIDE_JSON_NUMBER_H

#include <tide/type.h>

enum { TD_NUMBER_SIZE = 32 }; // holds any number that is written

typedef struct td_whole {
    uint64_t magnitude;
    bool negative; // never with zero
} td_whole;

// Whether the text is a JSON number with a whole value, such as 5, 5.0 or 1e3, whose magnitude fits in 64 bits.
bool td_whole_parse(const char *text, size_t length, td_whole *out);

// The bits of the integer in two's complement.
static inline uint64_t td_whole_bits(td_whole integer) {
    return integer.negative ? 0 - integer.magnitude : integer.magnitude;
}

// The range of an integer kind.
td_whole td_whole_lowest(tide_kind kind);
td_whole td_whole_highest(tide_kind kind);
bool td_whole_fits(td_whole integer, tide_kind kind);

// The nearest double, or with `single` the nearest float, to a JSON number. Too large a number is infinite.
double td_float_parse(const char *text, size_t length, bool single);

// These return the length, and write no zero byte. A float must be finite, and gets the fewest digits that read back.
size_t td_whole_format(char *out, td_whole integer);
size_t td_float_format(char *out, double value, bool single);

#endif
