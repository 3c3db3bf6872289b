// JSON as a flat array of tokens, in which a container is followed by its contents, and a key by its value. Comments
// and trailing commas are allowed. A script's table gives the same tokens, but its keys may be any scalars.
#ifndef TIDE_JSON_PARSER_H
#define TIDE_JSON_PARSER_H

#include "base/lookup.h"
#include "json/number.h"
#include "json/source.h"

#include <string.h>

typedef enum td_token_kind {
    TD_JSON_NULL,
    TD_JSON_FALSE,
    TD_JSON_TRUE,
    TD_JSON_NUMBER,
    TD_JSON_STRING,
    TD_JSON_ARRAY,
    TD_JSON_OBJECT,
} td_token_kind;

// The numbers of a script's table are never turned into text.
typedef enum td_number_form { TD_NUMBER_TEXT, TD_NUMBER_INTEGER, TD_NUMBER_FLOAT } td_number_form;

typedef struct td_token {
    union {
        const char *text; // a string without its escapes, or a number as written; not zero-terminated
        uint64_t bits;    // of a number in another form, whose `length` is zero
    };
    uint32_t length;  // of `text`, or how many elements or keys a container has
    uint32_t at, end; // offsets in the source
    uint32_t span;    // how many tokens the value takes, this one included
    td_token_kind kind;
    td_number_form form;
} td_token;

// Takes one element of a streamed array. Its tokens end when this returns, but their texts last with the parser.
typedef tide_status (*td_element_fn)(void *context, const td_token *element);

// Start with `source` set and the rest zero.
typedef struct td_parser {
    const td_source *source;
    TD_ARRAY(td_token) tokens;
    td_arena strings;
    // The elements of the array under this key of the outermost object go to `on_element` and leave no tokens, so a
    // large file needs only the tokens of one.
    const char *streamed_key;
    td_element_fn on_element;
    void *context;
} td_parser;

// Parses all of a decoded source into `tokens`. Refuses duplicate keys.
tide_status td_parse_all(td_parser *parser);

// Parses again the one value between two offsets, in place of the last tokens.
tide_status td_parse(td_parser *parser, size_t from, size_t to);
void td_parser_free(td_parser *parser);

static inline bool td_json_is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// The offset past the comment at `at`, if there is one; and past all white space and comments.
size_t td_skip_comment(const td_source *source, size_t at);
size_t td_skip_layout(const td_source *source, size_t at);

// Loop over an array's elements, or over an object's keys, each of which has its value at `key + 1`.
#define TD_EACH_ELEMENT(element, array)                                                                                \
    for (const td_token *element = (array) + 1; (element) < (array) + (array)->span; (element) += (element)->span)
#define TD_EACH_KEY(key, object)                                                                                       \
    for (const td_token *key = (object) + 1; (key) < (object) + (object)->span; (key) += 1 + (key)[1].span)

// Whether a string token is `word`, which may be NULL.
static inline bool td_token_is(const td_token *token, const char *word) {
    if (!word) return false;
    uint32_t same = 0;
    while (same < token->length && word[same] && word[same] == token->text[same]) same++;
    return same == token->length && !word[same];
}

// The value under a key of an object, or NULL.
static inline const td_token *td_token_member(const td_token *object, const char *word) {
    TD_EACH_KEY(key, object) {
        if (td_token_is(key, word)) return key + 1;
    }
    return NULL;
}

static inline bool td_token_same_text(const td_token *a, const td_token *b) {
    return a->length == b->length &&
           (!a->length || (a->text[0] == b->text[0] && memcmp(a->text, b->text, a->length) == 0));
}

// For finding many keys in one object. The index starts as zero, stays so for a small object, and is freed by the
// caller. td_keys_find gives the key with the text of `like`, or NULL.
tide_status td_keys_index(td_heap *heap, const td_token *object, td_lookup *index);
const td_token *td_keys_find(const td_token *object, const td_lookup *index, const td_token *like);

// Whether a number, or a string that spells one, has a whole value whose magnitude fits in 64 bits.
bool td_token_whole(const td_token *token, td_whole *out);

// With `single`, a number in text is rounded straight to a float.
double td_token_float(const td_token *token, bool single);

// Short enough for a message, and never cut inside a character.
typedef struct td_excerpt {
    char text[128];
} td_excerpt;

td_excerpt td_excerpt_of(const char *text, size_t length);
td_excerpt td_token_text(const td_token *token); // of a scalar, without quotes

// A scalar as it is written, or "an array" or "an object".
td_excerpt td_token_show(const td_source *source, const td_token *token);

// What the tokenizers of texts and of tables share.

tide_status td_parse_table(td_parser *parser, size_t from, size_t to);

// Whether an array at this depth, whose key is the last token, is the streamed one.
static inline bool td_parser_streams(const td_parser *parser, unsigned depth) {
    return depth == 1 && td_token_is(&parser->tokens.items[parser->tokens.count - 1], parser->streamed_key);
}

// Passes the element whose tokens begin at `index` to `on_element`, and drops those tokens.
static inline tide_status td_parser_hand_over(td_parser *parser, size_t index) {
    parser->tokens.count = index;
    return parser->on_element ? parser->on_element(parser->context, &parser->tokens.items[index]) : TIDE_OK;
}

#endif
