// Encodings, which the system's library converts, and lines and columns, which are only counted for a message.
#include "json/source.h"

#include "serial/format.h"

#include <string.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <iconv.h>
#endif

static bool holds(const td_source *source, size_t at, const char *bytes, size_t length) {
    return source->length - at >= length && memcmp(source->text + at, bytes, length) == 0;
}

size_t td_source_start(const td_source *source) {
    size_t at = 0;
    while (holds(source, at, "\xEF\xBB\xBF", 3)) at += 3;
    return at;
}

td_position td_source_locate(const td_source *source, size_t at) {
    td_position position = {1, 1};
    for (size_t i = td_source_start(source); i < at; i++) {
        char c = source->text[i];
        position.column += !td_utf8_is_continuation(c);
        if (c == '\n' || (c == '\r' && (i + 1 == source->length || source->text[i + 1] != '\n')))
            position = (td_position){position.line + 1, 1};
    }
    return position;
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
    td_position position = td_source_locate(source, at);
    return td_fail(heap, status, "%s:%zu:%zu: %s", source->name, position.line, position.column, heap->message);
}

// convert() fills `out`, which has room enough, and cuts it to what was converted. One of the encodings is UTF-8.
// A broken character is TIDE_CORRUPT, with no message.
#ifdef _WIN32
static void swap_bytes(tide_bytes *text) {
    for (size_t i = 0; i + 1 < text->length; i += 2) {
        char first = text->data[i];
        text->data[i] = text->data[i + 1];
        text->data[i + 1] = first;
    }
}

static tide_status convert(td_heap *heap, const char *text, size_t length, td_encoding from, td_encoding to,
                           tide_bytes *out) {
    int room = out->length < INT32_MAX ? (int)out->length : INT32_MAX;
    if (from == TD_UTF8) {
        out->length = 2 * (size_t)MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, (int)length,
                                                      (WCHAR *)(void *)out->data, room / 2);
        if (to == TD_UTF16_BE) swap_bytes(out);
        return out->length ? TIDE_OK : TIDE_CORRUPT;
    }
    tide_bytes units = {0};
    TD_TRY(td_bytes_append(heap, &units, text, length));
    if (from == TD_UTF16_BE) swap_bytes(&units);
    out->length = (size_t)WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, (WCHAR *)(void *)units.data,
                                              (int)(length / 2), out->data, room, NULL, NULL);
    tide_bytes_free(&units);
    return out->length && length % 2 == 0 ? TIDE_OK : TIDE_CORRUPT;
}
#else
static tide_status convert(td_heap *heap, const char *text, size_t length, td_encoding from, td_encoding to,
                           tide_bytes *out) {
    static const char *const NAMES[] = {[TD_UTF8] = "UTF-8", [TD_UTF16_LE] = "UTF-16LE", [TD_UTF16_BE] = "UTF-16BE"};
    iconv_t converter = iconv_open(NAMES[to], NAMES[from]);
    if ((intptr_t)converter == -1)
        return td_fail(heap, TIDE_IO, "iconv cannot convert %s to %s on this system", NAMES[from], NAMES[to]);
    char *input = (char *)text, *output = out->data;
    size_t room = out->length;
    iconv(converter, &input, &length, &output, &room);
    iconv_close(converter);
    out->length -= room;
    return length ? TIDE_CORRUPT : TIDE_OK;
}
#endif

static tide_status decode_utf16(td_source *source, td_encoding encoding) {
    tide_bytes decoded = {0};
    TD_TRY(td_bytes_append(source->heap, &decoded, NULL, source->length / 2 * 3));
    tide_status status = convert(source->heap, source->text, source->length, encoding, TD_UTF8, &decoded);
    tide_bytes_free(&source->storage);
    source->storage = decoded;
    source->text = decoded.data;
    source->length = decoded.length;
    source->encoding = encoding;
    if (status != TIDE_CORRUPT) return status;
    return td_source_fail(source, source->length, status, "the text is UTF-16, but this character is broken");
}

tide_status td_text_encode(td_heap *heap, tide_bytes *text, td_encoding encoding) {
    if (encoding == TD_UTF8) return TIDE_OK;
    tide_bytes encoded = {0};
    TD_TRY(td_bytes_append(heap, &encoded, NULL, 2 * text->length));
    tide_status status = convert(heap, text->data, text->length, TD_UTF8, encoding, &encoded);
    tide_bytes_free(text);
    *text = encoded;
    return status == TIDE_CORRUPT ? td_fail(heap, status, "the text cannot be written as UTF-16") : status;
}

tide_status td_source_check_size(const td_source *source, uint64_t size) {
    return size <= INT32_MAX ? TIDE_OK : td_fail(source->heap, TIDE_LIMIT, "%s is larger than 2 GiB", source->name);
}

tide_status td_source_decode(td_source *source) {
    TD_TRY(td_source_check_size(source, source->length));
    if (source->from_table) return TIDE_OK;
    if (holds(source, 0, "\xFF\xFE\0\0", 4) || holds(source, 0, "\0\0\xFE\xFF", 4))
        return td_source_fail(source, 0, TIDE_CORRUPT, "the text is UTF-32; save it as UTF-8");
    if (holds(source, 0, TD_SAVE_MAGIC, TD_SAVE_VERSION_AT))
        return td_source_fail(source, 0, TIDE_CORRUPT, "this is a binary save, which is read with load");
    if (holds(source, 0, "\xFF\xFE", 2)) TD_TRY(decode_utf16(source, TD_UTF16_LE));
    if (holds(source, 0, "\xFE\xFF", 2)) TD_TRY(decode_utf16(source, TD_UTF16_BE));
    return td_source_check_size(source, source->length);
}
