// All that yajl does not do, or does wrongly: encodings, comments, trailing commas, and strict checks of strings.
// Bytes are only ever replaced one for one after decoding, so an offset still gives the line and column of the file.
#include "serial/json/source.h"

#include "serial/format.h"

#include <string.h>

// White space that takes no column. It stands for the later bytes of a character in a blanked comment.
#define FILLER '\v'

static bool is_continuation(char c) { return ((unsigned char)c & 0xC0) == 0x80; }
static bool is_high_surrogate(long unit) { return unit >= 0xD800 && unit < 0xDC00; }
static bool is_low_surrogate(long unit) { return unit >= 0xDC00 && unit < 0xE000; }

size_t td_utf8_length(const char *text, size_t available) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) return 1;
    size_t length = 2 + (size_t)(bytes[0] >= 0xE0) + (size_t)(bytes[0] >= 0xF0);
    if (bytes[0] < 0xC2 || bytes[0] > 0xF4 || length > available) return 0;
    for (size_t i = 1; i < length; i++)
        if (!is_continuation(text[i])) return 0;
    bool overlong = (bytes[0] == 0xE0 && bytes[1] < 0xA0) || (bytes[0] == 0xF0 && bytes[1] < 0x90);
    bool no_character = (bytes[0] == 0xED && bytes[1] >= 0xA0) || (bytes[0] == 0xF4 && bytes[1] >= 0x90);
    return overlong || no_character ? 0 : length;
}

static size_t locate(const td_source *source, size_t at, size_t *column) {
    size_t line = 1;
    *column = 1;
    for (size_t i = 0; i < at; i++) {
        char c = source->text[i];
        if (c == '\n' || (c == '\r' && (i + 1 == source->length || source->text[i + 1] != '\n'))) {
            line++;
            *column = 1;
        } else if (!is_continuation(c) && c != FILLER) {
            ++*column;
        }
    }
    return line;
}

size_t td_source_line(const td_source *source, size_t at) {
    size_t column = 0;
    return locate(source, at, &column);
}

tide_status td_source_fail(const td_source *source, size_t at, tide_status status, const char *format, ...) {
    td_heap *heap = source->heap;
    va_list arguments;
    va_start(arguments, format);
    td_vfail(heap, status, format, arguments);
    va_end(arguments);
    if (source->from_table && source->entity)
        return td_fail(heap, status, "%s, entity %zu: %s", source->name, source->entity, heap->message);
    if (source->from_table) return td_fail(heap, status, "%s: %s", source->name, heap->message);
    size_t column = 0, line = locate(source, at, &column);
    return td_fail(heap, status, "%s:%zu:%zu: %s", source->name, line, column, heap->message);
}

static size_t put_utf8(char *out, long code) {
    static const unsigned char LEADS[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t length = 1 + (size_t)(code >= 0x80) + (size_t)(code >= 0x800) + (size_t)(code >= 0x10000);
    for (size_t i = length; i-- > 1; code >>= 6) out[i] = (char)(0x80 | (code & 0x3F));
    out[0] = (char)(LEADS[length] | code);
    return length;
}

static long unit_at(const td_source *source, size_t at, bool big_endian) {
    const unsigned char *bytes = (const unsigned char *)source->text + at;
    if (at + 2 > source->length) return -1;
    return big_endian ? bytes[0] << 8 | bytes[1] : bytes[1] << 8 | bytes[0];
}

// Converts up to the first broken character, and returns the length of the result. With `out` NULL it only measures.
static size_t convert_utf16(const td_source *source, bool big_endian, char *out, bool *whole) {
    size_t length = 0, at = unit_at(source, 0, big_endian) == 0xFEFF ? 2 : 0;
    for (char unused[4]; at < source->length; at += 2) {
        long code = unit_at(source, at, big_endian);
        if (is_high_surrogate(code) && is_low_surrogate(unit_at(source, at + 2, big_endian))) {
            at += 2;
            code = 0x10000 + ((code - 0xD800) << 10) + (unit_at(source, at, big_endian) - 0xDC00);
        } else if (code < 0 || is_high_surrogate(code) || is_low_surrogate(code)) {
            break;
        }
        length += put_utf8(out ? out + length : unused, code);
    }
    *whole = at == source->length;
    return length;
}

static tide_status decode_utf16(td_source *source, bool big_endian) {
    tide_bytes decoded = {0};
    bool whole = false;
    TD_TRY(td_bytes_append(source->heap, &decoded, NULL, convert_utf16(source, big_endian, NULL, &whole)));
    convert_utf16(source, big_endian, decoded.data, &whole);
    tide_bytes_free(&source->storage);
    source->storage = decoded;
    source->text = decoded.data;
    source->length = decoded.length;
    if (whole) return TIDE_OK;
    return td_source_fail(source, source->length, TIDE_CORRUPT, "the text is UTF-16, but this character is broken");
}

static bool starts_with(const td_source *source, const char *bytes, size_t length) {
    return source->length >= length && memcmp(source->text, bytes, length) == 0;
}

// Without a BOM, UTF-16 shows in the zero half of its first character, since JSON begins with ASCII.
static tide_status decode(td_source *source) {
    if (starts_with(source, "\xFF\xFE\0\0", 4) || starts_with(source, "\0\0\xFE\xFF", 4))
        return td_source_fail(source, 0, TIDE_CORRUPT, "the text is UTF-32; save it as UTF-8");
    if (starts_with(source, TD_SAVE_MAGIC, TD_SAVE_VERSION_AT))
        return td_source_fail(source, 0, TIDE_CORRUPT, "this is a binary save, which is read with load");
    bool half_zero = source->length >= 2 && !source->text[0] != !source->text[1];
    if (half_zero || starts_with(source, "\xFF\xFE", 2) || starts_with(source, "\xFE\xFF", 2))
        TD_TRY(decode_utf16(source, source->text[0] == '\0' || source->text[0] == '\xFE'));
    while (starts_with(source, "\xEF\xBB\xBF", 3)) {
        source->text += 3;
        source->length -= 3;
    }
    return TIDE_OK;
}

static tide_status blank(td_source *source, size_t from, size_t to) {
    if (!source->storage.data) {
        TD_TRY(td_bytes_append(source->heap, &source->storage, source->text, source->length));
        source->text = source->storage.data;
    }
    char *text = source->storage.data + (source->text - source->storage.data);
    for (size_t i = from; i < to; i++)
        if (text[i] != '\n' && text[i] != '\r') text[i] = is_continuation(text[i]) ? FILLER : ' ';
    return TIDE_OK;
}

// `*at` is at the slash and the star, or the two slashes, and moves past the comment.
static tide_status blank_comment(td_source *source, size_t *at) {
    const char *text = source->text;
    size_t start = *at, end = start + 2;
    if (text[start + 1] == '/') {
        while (end < source->length && text[end] != '\n' && text[end] != '\r') end++;
    } else {
        while (end + 1 < source->length && (text[end] != '*' || text[end + 1] != '/')) end++;
        end += 2;
        if (end > source->length) return td_source_fail(source, start, TIDE_CORRUPT, "this comment is never closed");
    }
    *at = end;
    return blank(source, start, end);
}

// The code unit of the \uXXXX at an offset, or -1.
static long escaped_unit(const td_source *source, size_t at) {
    if (at + 6 > source->length || source->text[at] != '\\' || source->text[at + 1] != 'u') return -1;
    long unit = 0;
    for (size_t i = at + 2; i < at + 6; i++) {
        int digit = td_hex_digit(source->text[i]);
        if (digit < 0) return -1;
        unit = unit * 16 + digit;
    }
    return unit;
}

static tide_status pass_escape(const td_source *source, size_t *at) {
    if (*at + 1 == source->length || (source->text[*at + 1] && strchr("\"\\/bfnrt", source->text[*at + 1]))) {
        *at += 2;
        return TIDE_OK;
    }
    long unit = escaped_unit(source, *at);
    if (unit < 0) return td_source_fail(source, *at, TIDE_CORRUPT, "invalid escape; a backslash is written \\\\");
    bool pair = is_high_surrogate(unit) && is_low_surrogate(escaped_unit(source, *at + 6));
    if (!pair && (is_high_surrogate(unit) || is_low_surrogate(unit)))
        return td_source_fail(source, *at, TIDE_CORRUPT, "\\u%04lX is half of a surrogate pair", (unsigned long)unit);
    *at += pair ? 12 : 6;
    return TIDE_OK;
}

// `*at` is at the opening quote, and moves past the closing one.
static tide_status pass_string(const td_source *source, size_t *at) {
    const char *text = source->text;
    for (size_t i = *at + 1, end = source->length; i < end;) {
        unsigned char c = (unsigned char)text[i];
        if (c == '"') {
            *at = i + 1;
            return TIDE_OK;
        }
        if (c == '\\') {
            TD_TRY(pass_escape(source, &i));
        } else if (c >= ' ') {
            size_t length = c < 0x80 || source->from_table ? 1 : td_utf8_length(text + i, end - i);
            if (!length)
                return td_source_fail(source, i, TIDE_CORRUPT, "byte 0x%02X is not UTF-8; save the file as UTF-8", c);
            i += length;
        } else if (c == '\n' || c == '\r') {
            break;
        } else {
            return td_source_fail(source, i, TIDE_CORRUPT, "a control character in a string is written \\u%04X", c);
        }
    }
    return td_source_fail(source, *at, TIDE_CORRUPT, "this string is not closed on its line");
}

static bool is_word_part(char c) {
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '.' || c == '+' || c == '-';
}

static tide_status clean(td_source *source) {
    size_t comma = 0; // the offset of the last token, if that is a comma after a value
    char last = ',';
    for (size_t at = 0, end = source->length; at < end;) {
        const char *text = source->text;
        while (at + 1 < end && td_json_is_space(text[at])) at++;
        size_t start = source->sound = at;
        char c = text[at];
        if (c == '"') {
            TD_TRY(pass_string(source, &at));
        } else if (c == '/' && at + 1 < end && (text[at + 1] == '/' || text[at + 1] == '*')) {
            TD_TRY(blank_comment(source, &at));
            continue;
        } else if (is_word_part(c)) {
            while (at < end && is_word_part(text[at])) at++;
        } else {
            if (comma && (c == ']' || c == '}')) TD_TRY(blank(source, comma, comma + 1));
            at++;
        }
        if (at - start > source->longest && (c != '"' || memchr(source->text + start, '\\', at - start)))
            source->longest = at - start;
        comma = c == ',' && last != ',' && last != '[' && last != '{' ? start : 0;
        last = c;
    }
    return TIDE_OK;
}

tide_status td_source_check_size(const td_source *source, uint64_t size) {
    return size <= INT32_MAX ? TIDE_OK : td_fail(source->heap, TIDE_LIMIT, "%s is larger than 2 GiB", source->name);
}

tide_status td_source_prepare(td_source *source) {
    if (!source->from_table) TD_TRY(decode(source));
    TD_TRY(td_source_check_size(source, source->length));
    return clean(source);
}
