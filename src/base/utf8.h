// UTF-8 validation.
#ifndef TIDE_BASE_UTF8_H
#define TIDE_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>

static inline bool td_utf8_is_continuation(char c) { return ((unsigned char)c & 0xC0) == 0x80; }

// The length of the well-formed character at `text`, or zero. `available` is at least 1.
static inline size_t td_utf8_length(const char *text, size_t available) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) return 1;
    size_t length = 2 + (size_t)(bytes[0] >= 0xE0) + (size_t)(bytes[0] >= 0xF0);
    if (bytes[0] < 0xC2 || bytes[0] > 0xF4 || length > available) return 0;
    for (size_t i = 1; i < length; i++)
        if (!td_utf8_is_continuation(text[i])) return 0;
    bool overlong = (bytes[0] == 0xE0 && bytes[1] < 0xA0) || (bytes[0] == 0xF0 && bytes[1] < 0x90);
    bool no_character = (bytes[0] == 0xED && bytes[1] >= 0xA0) || (bytes[0] == 0xF4 && bytes[1] >= 0x90);
    return overlong || no_character ? 0 : length;
}

#endif
