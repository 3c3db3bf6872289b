// The tokenizer: one pass of recursive descent. The text is never changed, so whatever lies between two tokens is their
// layout and comments, which a save keeps.
#include "json/parser.h"

enum { FEW_KEYS = 16 }; // are compared pair by pair

typedef struct parse {
    td_parser *parser;
    const td_source *source;
    const char *text;
    size_t at, to;
} parse;

static size_t comment_end(const char *text, size_t at, size_t to) {
    if (at + 1 >= to || text[at] != '/' || (text[at + 1] != '/' && text[at + 1] != '*')) return at;
    size_t end = at + 2;
    if (text[at + 1] == '/') {
        while (end < to && text[end] != '\n' && text[end] != '\r') end++;
        return end;
    }
    while (end + 1 < to && (text[end] != '*' || text[end + 1] != '/')) end++;
    return end + 1 < to ? end + 2 : at;
}

size_t td_skip_comment(const td_source *source, size_t at) { return comment_end(source->text, at, source->length); }

static inline size_t skip(const char *text, size_t at, size_t to) {
    for (size_t end = 0;; at = end) {
        while (at < to && td_json_is_space(text[at])) at++;
        if (at == to || text[at] != '/' || (end = comment_end(text, at, to)) == at) return at;
    }
}

size_t td_skip_layout(const td_source *source, size_t at) { return skip(source->text, at, source->length); }

// Moves to the next token and returns its first byte, or zero at the end.
static inline char peek(parse *p) {
    p->at = skip(p->text, p->at, p->to);
    return (char)(p->at < p->to ? p->text[p->at] : 0);
}

static TD_NOINLINE tide_status unexpected(const parse *p, const char *expected) {
    const char *text = p->text;
    size_t at = p->at, end = at;
    if (at == p->to) return td_source_fail(p->source, at, TIDE_CORRUPT, "expected %s, but the text ends", expected);
    unsigned char first = (unsigned char)text[at];
    if (first == '/' && at + 1 < p->to && text[at + 1] == '*')
        return td_source_fail(p->source, at, TIDE_CORRUPT, "this comment is never closed");
    if (!first || (at + 1 < p->to && !text[at + 1]))
        return td_source_fail(p->source, at, TIDE_CORRUPT,
                              "expected %s, but found a zero byte; UTF-16 needs a byte order mark", expected);
    if (first < ' ' || first > '~')
        return td_source_fail(p->source, at, TIDE_CORRUPT, "expected %s, but found byte 0x%02X%s", expected, first,
                              first > '~' ? ", perhaps of a curly quote or a special space" : "");
    while (end < p->to && text[end] > ' ' && text[end] <= '~' && !strchr(",:[]{}", text[end])) end++;
    td_excerpt found = td_excerpt_of(text + at, end > at ? end - at : 1);
    bool needs_quotes = strcmp(found.text, "NaN") == 0 || strcmp(found.text + (first == '-'), "Infinity") == 0;
    return td_source_fail(p->source, at, TIDE_CORRUPT, "expected %s, but found '%s'%s", expected, found.text,
                          needs_quotes ? "; put it in double quotes" : "");
}

// Adds the token that reaches from the present place to `end`, and moves past it.
static inline tide_status add(parse *p, td_token_kind kind, size_t end, const char *text, size_t length) {
    td_token token = {{text}, (uint32_t)length, (uint32_t)p->at, (uint32_t)end, 1, kind, TD_NUMBER_TEXT};
    p->at = end;
    return TD_PUSH(p->source->heap, p->parser->tokens, token) ? TIDE_OK : TIDE_NO_MEMORY;
}

// The code unit of the \uXXXX at an offset, or -1.
static long escaped_unit(const parse *p, size_t at) {
    if (at + 6 > p->to || p->text[at] != '\\' || p->text[at + 1] != 'u') return -1;
    long unit = 0;
    for (const char *c = p->text + at + 2; c < p->text + at + 6; c++) {
        bool letter = (*c | 0x20) >= 'a' && (*c | 0x20) <= 'f';
        if (!letter && (*c < '0' || *c > '9')) return -1;
        unit = unit * 16 + (letter ? (*c | 0x20) - 'a' + 10 : *c - '0');
    }
    return unit;
}

// Moves `*at` past an escape, and gives its character.
static tide_status read_escape(const parse *p, size_t *at, long *code) {
    static const char LETTERS[] = "\"\\/bfnrt", MEANINGS[] = "\"\\/\b\f\n\r\t";
    const char *letter = p->text[*at + 1] ? strchr(LETTERS, p->text[*at + 1]) : NULL;
    long unit = letter ? MEANINGS[letter - LETTERS] : escaped_unit(p, *at), low = escaped_unit(p, *at + 6);
    if (unit < 0) return td_source_fail(p->source, *at, TIDE_CORRUPT, "invalid escape; a backslash is written \\\\");
    bool pair = unit >= 0xD800 && unit < 0xDC00 && low >= 0xDC00 && low < 0xE000;
    if (!pair && unit >= 0xD800 && unit < 0xE000)
        return td_source_fail(p->source, *at, TIDE_CORRUPT, "\\u%04lX is half of a surrogate pair",
                              (unsigned long)unit);
    *code = pair ? 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00) : unit;
    *at += letter ? 2 : 6 + 6 * (size_t)pair;
    return TIDE_OK;
}

// Adds a string that has been checked and has escapes. `close` is the offset of its last quote.
static TD_NOINLINE tide_status add_unescaped(parse *p, size_t close) {
    static const unsigned char LEADS[] = {0, 0, 0xC0, 0xE0, 0xF0};
    char *text = td_arena_take(p->source->heap, &p->parser->strings, close - p->at, 1), *out = text;
    if (!text) return TIDE_NO_MEMORY;
    for (size_t at = p->at + 1; at < close;) {
        long code = 0;
        if (p->text[at] != '\\') {
            *out++ = p->text[at++];
            continue;
        }
        TD_TRY(read_escape(p, &at, &code));
        size_t length = 1 + (size_t)(code >= 0x80) + (size_t)(code >= 0x800) + (size_t)(code >= 0x10000);
        for (size_t i = length; i-- > 1; code >>= 6) out[i] = (char)(0x80 | (code & 0x3F));
        out[0] = (char)(LEADS[length] | code);
        out += length;
    }
    return add(p, TD_JSON_STRING, close + 1, text, (size_t)(out - text));
}

static tide_status parse_string(parse *p) {
    bool escapes = false;
    for (size_t at = p->at + 1; at < p->to;) {
        unsigned char c = (unsigned char)p->text[at];
        long code = 0;
        if (c == '"')
            return escapes ? add_unescaped(p, at) : add(p, TD_JSON_STRING, at + 1, p->text + p->at + 1, at - p->at - 1);
        if (c >= ' ' && c < 0x80 && c != '\\') {
            at++;
        } else if (c == '\n' || c == '\r' || (c == '\\' && at + 1 == p->to)) {
            break;
        } else if (c == '\\') {
            TD_TRY(read_escape(p, &at, &code));
            escapes = true;
        } else if (c < ' ') {
            return td_source_fail(p->source, at, TIDE_CORRUPT, "a control character in a string is written \\u%04X", c);
        } else {
            size_t length = td_utf8_length(p->text + at, p->to - at);
            if (!length)
                return td_source_fail(p->source, at, TIDE_CORRUPT, "byte 0x%02X is not UTF-8; save the file as UTF-8",
                                      c);
            at += length;
        }
    }
    return td_source_fail(p->source, p->at, TIDE_CORRUPT, "this string is not closed on its line");
}

// These two move `*at` past what they are named for, and return whether it was there.
static bool pass_byte(const parse *p, size_t *at, char one, char other) {
    bool found = *at < p->to && (p->text[*at] == one || p->text[*at] == other);
    *at += found;
    return found;
}

static bool pass_digits(const parse *p, size_t *at) {
    size_t start = *at;
    while (*at < p->to && p->text[*at] >= '0' && p->text[*at] <= '9') ++*at;
    return *at > start;
}

static tide_status parse_number(parse *p) {
    size_t end = p->at;
    pass_byte(p, &end, '-', '-');
    bool valid = pass_byte(p, &end, '0', '0') || pass_digits(p, &end);
    if (valid && pass_byte(p, &end, '.', '.')) valid = pass_digits(p, &end);
    if (valid && pass_byte(p, &end, 'e', 'E')) {
        pass_byte(p, &end, '+', '-');
        valid = pass_digits(p, &end);
    }
    return valid ? add(p, TD_JSON_NUMBER, end, p->text + p->at, end - p->at) : unexpected(p, "a value");
}

static uint64_t hash_key(const td_token *key) { return td_hash_bytes(0, key->text, key->length); }

tide_status td_keys_index(td_heap *heap, const td_token *object, td_lookup *index) {
    if (object->length <= FEW_KEYS) return TIDE_OK;
    TD_TRY(td_lookup_reserve(heap, index, object->length));
    TD_EACH_KEY(key, object) { TD_TRY(td_lookup_insert(heap, index, hash_key(key), (uint32_t)(key - object))); }
    return TIDE_OK;
}

const td_token *td_keys_find(const td_token *object, const td_lookup *index, const td_token *like) {
    if (!index->count) {
        TD_EACH_KEY(key, object) {
            if (td_token_same_text(key, like)) return key;
        }
        return NULL;
    }
    uint64_t hash = hash_key(like);
    size_t cursor = 0;
    for (uint32_t offset = 0; (offset = td_lookup_next(index, hash, &cursor)) != 0;)
        if (td_token_same_text(object + offset, like)) return object + offset;
    return NULL;
}

// Refuses a duplicate key. An object that is `named` comes straight after its own key.
static tide_status check_keys(const td_source *source, const td_token *object, bool named, td_lookup *seen) {
    TD_EACH_KEY(key, object) {
        const td_token *first = td_keys_find(object, seen, key);
        if (first && first != key)
            return td_source_fail(source, key->at, TIDE_CORRUPT, "duplicate key '%s%s%s' (first given on line %zu)",
                                  named ? td_token_text(object - 1).text : "", named ? "." : "",
                                  td_token_text(key).text, td_source_locate(source, first->at).line);
        if (object->length > FEW_KEYS)
            TD_TRY(td_lookup_insert(source->heap, seen, hash_key(key), (uint32_t)(key - object)));
    }
    return TIDE_OK;
}

static tide_status parse_value(parse *p, unsigned depth, bool named);

static tide_status parse_container(parse *p, bool object, unsigned depth, bool named) {
    td_parser *parser = p->parser;
    if (depth == TD_JSON_MAX_DEPTH)
        return td_source_fail(p->source, p->at, TIDE_LIMIT, "nested more than %d levels deep", TD_JSON_MAX_DEPTH);
    size_t index = parser->tokens.count;
    bool streamed = !object && named && td_parser_streams(parser, depth);
    char close = object ? '}' : ']';
    uint32_t count = 0;
    TD_TRY(add(p, object ? TD_JSON_OBJECT : TD_JSON_ARRAY, p->at + 1, NULL, 0));
    for (; peek(p) != close; count++) {
        if (object) {
            TD_TRY(peek(p) == '"' ? parse_string(p) : unexpected(p, "a key in double quotes"));
            if (peek(p) != ':') return unexpected(p, "':'");
            p->at++;
        }
        TD_TRY(parse_value(p, depth + 1, object));
        if (streamed) TD_TRY(td_parser_hand_over(parser, index + 1));
        if (peek(p) == ',')
            p->at++;
        else if (peek(p) != close)
            return unexpected(p, object ? "',' or '}'" : "',' or ']'");
    }
    td_token *token = &parser->tokens.items[index];
    token->length = count;
    token->end = (uint32_t)++p->at;
    token->span = (uint32_t)(parser->tokens.count - index);
    if (!object || count < 2) return TIDE_OK;
    td_lookup seen = {0};
    tide_status status = check_keys(p->source, token, named, &seen);
    if (seen.slots) td_lookup_free(p->source->heap, &seen);
    return status;
}

static tide_status parse_value(parse *p, unsigned depth, bool named) {
    char first = peek(p);
    if (first == '"') return parse_string(p);
    if (first == '-' || (first >= '0' && first <= '9')) return parse_number(p);
    if (first == '{' || first == '[') return parse_container(p, first == '{', depth, named);
    td_token_kind kind = first == 't' ? TD_JSON_TRUE : first == 'f' ? TD_JSON_FALSE : TD_JSON_NULL;
    const char *word = first == 't' ? "true" : first == 'f' ? "false" : "null";
    size_t end = p->at + strlen(word);
    if (end <= p->to && memcmp(p->text + p->at, word, end - p->at) == 0) return add(p, kind, end, NULL, 0);
    return unexpected(p, depth ? "a value" : "a JSON value");
}

tide_status td_parse(td_parser *parser, size_t from, size_t to) {
    parse p = {parser, parser->source, parser->source->text, from, to};
    parser->tokens.count = 0;
    if (parser->source->from_table) return td_parse_table(parser, from, to);
    TD_TRY(parse_value(&p, 0, false));
    peek(&p);
    return p.at == to ? TIDE_OK : unexpected(&p, "nothing more");
}

tide_status td_parse_all(td_parser *parser) {
    const td_source *source = parser->source;
    return td_parse(parser, source->from_table ? 0 : td_source_start(source), source->length);
}

void td_parser_free(td_parser *parser) {
    TD_RELEASE(parser->source->heap, parser->tokens);
    td_arena_free(&parser->strings);
}
