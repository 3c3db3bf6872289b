// JSON as a flat array of tokens, in which a container is followed by its contents, and a key by its value.
#ifndef TIDE_SERIAL_JSON_PARSER_H
#define TIDE_SERIAL_JSON_PARSER_H

#include "serial/json/arena.h"
#include "serial/json/source.h"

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

typedef struct td_token {
    const char *text; // a string without its escapes, or a number as written; not zero-terminated
    uint32_t length;  // of `text`, or how many elements or keys a container has
    uint32_t at, end; // offsets in the source
    uint32_t span;    // how many tokens the value takes, this one included
    td_token_kind kind;
} td_token;

// Takes one element of a streamed array. Its tokens end when this returns, but their texts last with the parser.
typedef tide_status (*td_element_fn)(void *context, const td_token *element);

// Start with `source` set and the rest zero.
typedef struct td_parser {
    const td_source *source;
    TD_ARRAY(td_token) tokens;
    td_arena strings;
    char *workspace; // all the memory that yajl gets
    size_t workspace_size;
    // The elements of the array under this key of the outermost object go to `on_element` and leave no tokens, so a
    // large file needs only the tokens of one.
    const char *streamed_key;
    td_element_fn on_element;
    void *context;
} td_parser;

// Prepares `source`, which is the parser's, and parses all of it into `tokens`. Refuses duplicate keys.
tide_status td_parse_source(td_parser *parser, td_source *source);

// Parses again the one value between two offsets, in place of the last tokens.
tide_status td_parse(td_parser *parser, size_t from, size_t to);
void td_parser_free(td_parser *parser);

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

// Short enough for a message, and never cut inside a character.
typedef struct td_excerpt {
    char text[128];
} td_excerpt;

td_excerpt td_excerpt_of(const char *text, size_t length);
static inline td_excerpt td_token_text(const td_token *token) { return td_excerpt_of(token->text, token->length); }

// A scalar as it is written, or "an array" or "an object".
td_excerpt td_token_show(const td_source *source, const td_token *token);

#endif
