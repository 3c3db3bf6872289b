// The only file that knows yajl. It crashes if its allocator fails, so it gets a workspace that is known to be enough.
// Its messages name no cause that a user could act on, so syntax errors are explained from the tokens before them.
#include "serial/json/parser.h"

#include "base/hash.h"

#include <stdio.h>
#include <yajl/yajl_parse.h>

enum {
    // yajl has a handle, a stack of a byte for each level, and two buffers. Those start at 2 KiB and double until they
    // hold a token, so each takes under four times the longest in all.
    WORKSPACE_BASE = 16 * 1024,
    WORKSPACE_PER_BYTE = 8,
    FEW_KEYS = 16, // are compared pair by pair
};

typedef struct parse {
    td_parser *parser;
    const td_source *source;
    yajl_handle handle;
    size_t from, to;
    size_t last_end; // of the last token
    size_t workspace_used;
    tide_status status;
    size_t depth;
    bool streaming;
    uint32_t open[TD_JSON_MAX_DEPTH]; // the containers' tokens. While open, an object's length counts values too.
} parse;

static void *workspace_take(void *context, size_t size) {
    parse *p = context;
    char *block = p->parser->workspace + p->workspace_used;
    memcpy(block, &size, sizeof size);
    p->workspace_used += TD_ALIGN + (size + TD_ALIGN - 1) / TD_ALIGN * TD_ALIGN;
    return block + TD_ALIGN;
}

static void *workspace_grow(void *context, void *old, size_t size) {
    size_t old_size = 0;
    void *fresh = workspace_take(context, size);
    if (!old) return fresh;
    memcpy(&old_size, (char *)old - TD_ALIGN, sizeof old_size);
    return memcpy(fresh, old, old_size < size ? old_size : size);
}

static void workspace_keep(void *context, void *memory) { (void)context, (void)memory; }

td_excerpt td_excerpt_of(const char *text, size_t length) {
    td_excerpt excerpt;
    size_t kept = length, room = sizeof excerpt.text - sizeof "...";
    if (kept > room)
        for (kept = room; kept && ((unsigned char)text[kept] & 0xC0) == 0x80;) kept--;
    for (size_t i = 0; i < kept; i++) excerpt.text[i] = (char)((unsigned char)text[i] < ' ' ? '?' : text[i]);
    snprintf(excerpt.text + kept, sizeof "...", "%s", kept < length ? "..." : "");
    return excerpt;
}

td_excerpt td_token_show(const td_source *source, const td_token *token) {
    if (token->kind < TD_JSON_ARRAY) return td_excerpt_of(source->text + token->at, token->end - token->at);
    if (source->from_table) return (td_excerpt){"a table"};
    return token->kind == TD_JSON_ARRAY ? (td_excerpt){"an array"} : (td_excerpt){"an object"};
}

static bool same_text(const td_token *a, const td_token *b) {
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

// The object has just been closed.
static tide_status refuse_duplicate(const parse *p, const td_token *object, const td_token *first,
                                    const td_token *second) {
    bool named = p->depth && p->parser->tokens.items[p->open[p->depth - 1]].kind == TD_JSON_OBJECT;
    return td_source_fail(p->source, second->at, TIDE_CORRUPT, "duplicate key '%s%s%s' (first given on line %zu)",
                          named ? td_token_text(object - 1).text : "", named ? "." : "", td_token_text(second).text,
                          td_source_line(p->source, first->at));
}

static tide_status check_few_keys(const parse *p, const td_token *object) {
    TD_EACH_KEY(key, object) {
        for (const td_token *earlier = object + 1; earlier < key; earlier += 1 + earlier[1].span)
            if (same_text(earlier, key)) return refuse_duplicate(p, object, earlier, key);
    }
    return TIDE_OK;
}

static tide_status check_many_keys(const parse *p, const td_token *object, td_lookup *seen) {
    TD_TRY(td_lookup_reserve(p->source->heap, seen, object->length));
    TD_EACH_KEY(key, object) {
        uint64_t hash = td_hash_bytes(0, key->text, key->length);
        size_t cursor = 0;
        for (uint32_t earlier = 0; (earlier = td_lookup_next(seen, hash, &cursor)) != 0;)
            if (same_text(object + earlier, key)) return refuse_duplicate(p, object, object + earlier, key);
        TD_TRY(td_lookup_insert(p->source->heap, seen, hash, (uint32_t)(key - object)));
    }
    return TIDE_OK;
}

static tide_status check_keys(const parse *p, const td_token *object) {
    if (object->length <= FEW_KEYS) return check_few_keys(p, object);
    td_lookup seen = {0};
    tide_status status = check_many_keys(p, object, &seen);
    td_lookup_free(p->source->heap, &seen);
    return status;
}

// yajl's callbacks return whether to go on.
static int proceed(parse *p, tide_status status) {
    p->status = status;
    return status == TIDE_OK;
}

static int finish_value(parse *p, size_t index) {
    td_parser *parser = p->parser;
    if (!p->streaming || p->depth != 2) return 1;
    parser->tokens.count = index;
    return !parser->on_element || proceed(p, parser->on_element(parser->context, &parser->tokens.items[index]));
}

static size_t consumed(const parse *p) { return p->from + yajl_get_bytes_consumed(p->handle); }

static int add(parse *p, td_token_kind kind, size_t at, size_t end, const char *text, size_t length) {
    td_parser *parser = p->parser;
    td_token token = {text, (uint32_t)length, (uint32_t)at, (uint32_t)end, 1, kind};
    if (!TD_PUSH(p->source->heap, parser->tokens, token)) return proceed(p, TIDE_NO_MEMORY);
    if (p->depth) parser->tokens.items[p->open[p->depth - 1]].length++;
    p->last_end = end;
    return kind >= TD_JSON_ARRAY || finish_value(p, parser->tokens.count - 1);
}

static int add_word(parse *p, td_token_kind kind, size_t length) {
    size_t end = consumed(p);
    return add(p, kind, end - length, end, NULL, 0);
}

static int on_null(void *context) { return add_word(context, TD_JSON_NULL, strlen("null")); }

static int on_boolean(void *context, int value) {
    return value ? add_word(context, TD_JSON_TRUE, strlen("true")) : add_word(context, TD_JSON_FALSE, strlen("false"));
}

static int on_number(void *context, const char *text, size_t length) {
    parse *p = context;
    // A number that ends the text comes from yajl's own buffer, once the count of bytes has started again.
    bool in_place = (uintptr_t)text - (uintptr_t)p->source->text < p->source->length;
    size_t at = in_place ? (size_t)(text - p->source->text) : p->to - length;
    return add(p, TD_JSON_NUMBER, at, at + length, p->source->text + at, length);
}

static int on_string(void *context, const unsigned char *bytes, size_t length) {
    parse *p = context;
    const char *text = (const char *)bytes, *source = p->source->text;
    size_t at = (size_t)((uintptr_t)text - (uintptr_t)source);
    if (at < p->source->length) return add(p, TD_JSON_STRING, at - 1, at + length + 1, text, length);
    text = td_arena_text(p->source->heap, &p->parser->strings, text, length);
    if (!text) return proceed(p, TIDE_NO_MEMORY);
    for (at = p->last_end; source[at] != '"';) at++;
    return add(p, TD_JSON_STRING, at, consumed(p), text, length);
}

static int open_container(parse *p, td_token_kind kind) {
    if (p->depth == TD_JSON_MAX_DEPTH)
        return proceed(p, td_source_fail(p->source, consumed(p) - 1, TIDE_LIMIT, "nested more than %d levels deep",
                                         TD_JSON_MAX_DEPTH));
    if (!add_word(p, kind, 1)) return 0;
    const td_token *tokens = p->parser->tokens.items;
    size_t index = p->parser->tokens.count - 1;
    if (p->depth == 1)
        p->streaming = kind == TD_JSON_ARRAY && tokens[0].kind == TD_JSON_OBJECT &&
                       td_token_is(&tokens[index - 1], p->parser->streamed_key);
    p->open[p->depth++] = (uint32_t)index;
    return 1;
}

static int on_object(void *context) { return open_container(context, TD_JSON_OBJECT); }
static int on_array(void *context) { return open_container(context, TD_JSON_ARRAY); }

static int on_close(void *context) {
    parse *p = context;
    size_t index = p->open[--p->depth];
    td_token *token = &p->parser->tokens.items[index];
    p->last_end = consumed(p);
    token->end = (uint32_t)p->last_end;
    token->span = (uint32_t)(p->parser->tokens.count - index);
    if (token->kind == TD_JSON_OBJECT) {
        token->length /= 2;
        if (token->length > 1 && !proceed(p, check_keys(p, token))) return 0;
    }
    return finish_value(p, index);
}

static size_t skip_space(const parse *p, size_t at) {
    while (at < p->to && td_json_is_space(p->source->text[at])) at++;
    return at;
}

// What should come after the last token, and where.
static const char *expectation(const parse *p, size_t *at) {
    *at = skip_space(p, p->last_end);
    if (!p->depth) return p->parser->tokens.count ? "nothing more" : "a JSON value";
    const td_token *inside = &p->parser->tokens.items[p->open[p->depth - 1]];
    bool object = inside->kind == TD_JSON_OBJECT, after_key = object && inside->length % 2;
    if (inside->length) {
        if (*at == p->to || p->source->text[*at] != (after_key ? ':' : ',')) {
            if (after_key) return "':'";
            return object ? "',' or '}'" : "',' or ']'";
        }
        *at = skip_space(p, *at + 1);
    }
    return object && !after_key ? "a key in double quotes" : "a value";
}

static tide_status explain(const parse *p) {
    size_t at = 0;
    const char *expected = expectation(p, &at), *text = p->source->text;
    if (at == p->to && at < p->source->length) return TIDE_ABSENT; // all is well as far as it was asked to go
    if (at == p->to) return td_source_fail(p->source, at, TIDE_CORRUPT, "expected %s, but the text ends", expected);
    unsigned char first = (unsigned char)text[at];
    if (first < ' ' || first > '~')
        return td_source_fail(p->source, at, TIDE_CORRUPT, "expected %s, but found byte 0x%02X%s", expected, first,
                              first > '~' ? ", perhaps of a curly quote or a special space" : "");
    size_t end = at;
    while (end < p->to && text[end] > ' ' && text[end] <= '~' && !strchr(",:[]{}", text[end])) end++;
    td_excerpt found = td_excerpt_of(text + at, end > at ? end - at : 1);
    bool needs_quotes = strcmp(found.text, "NaN") == 0 || strcmp(found.text + (first == '-'), "Infinity") == 0;
    return td_source_fail(p->source, at, TIDE_CORRUPT, "expected %s, but found '%s'%s", expected, found.text,
                          needs_quotes ? "; put it in double quotes" : "");
}

tide_status td_parse(td_parser *parser, size_t from, size_t to) {
    static const yajl_callbacks CALLBACKS = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_string,
        .yajl_end_map = on_close,
        .yajl_start_array = on_array,
        .yajl_end_array = on_close,
    };
    const td_source *source = parser->source;
    if (!parser->workspace) {
        bool fits = source->longest < SIZE_MAX / 2 / WORKSPACE_PER_BYTE;
        parser->workspace_size = fits ? WORKSPACE_BASE + WORKSPACE_PER_BYTE * source->longest : SIZE_MAX;
        parser->workspace = td_alloc(source->heap, parser->workspace_size);
        if (!parser->workspace) return TIDE_NO_MEMORY;
    }
    parser->tokens.count = 0;
    parse p = {.parser = parser, .source = source, .from = from, .to = to, .last_end = from};
    if (from == to) return explain(&p);
    yajl_alloc_funcs memory = {workspace_take, workspace_grow, workspace_keep, &p};
    p.handle = yajl_alloc(&CALLBACKS, &memory, &p);
    yajl_config(p.handle, yajl_dont_validate_strings, 1);
    yajl_status result = yajl_parse(p.handle, (const unsigned char *)source->text + from, to - from);
    if (result == yajl_status_ok) result = yajl_complete_parse(p.handle);
    yajl_free(p.handle);
    if (p.status != TIDE_OK) return p.status;
    return result == yajl_status_ok && skip_space(&p, p.last_end) == to ? TIDE_OK : explain(&p);
}

// One stray quote turns every later string inside out, so a fault in a string yields to any fault before it.
tide_status td_parse_source(td_parser *parser, td_source *source) {
    tide_status status = td_source_prepare(source);
    if (status == TIDE_OK) return td_parse(parser, 0, source->length);
    if (status != TIDE_CORRUPT || !source->sound) return status;
    parser->on_element = NULL;
    tide_status earlier = td_parse(parser, 0, source->sound);
    return earlier == TIDE_OK || earlier == TIDE_ABSENT ? status : earlier;
}

void td_parser_free(td_parser *parser) {
    td_heap *heap = parser->source->heap;
    TD_RELEASE(heap, parser->tokens);
    td_arena_free(heap, &parser->strings);
    td_free(heap, parser->workspace, parser->workspace_size);
    parser->workspace = NULL;
}
