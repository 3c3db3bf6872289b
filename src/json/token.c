// What a token means as a number, and how a message shows it.
#include "json/parser.h"

#include <math.h>
#include <stdio.h>

static double float_in(const td_token *token) {
    double number = 0;
    memcpy(&number, &token->bits, sizeof number);
    return number;
}

bool td_token_whole(const td_token *token, td_whole *out) {
    if (token->form == TD_NUMBER_TEXT) return td_whole_parse(token->text, token->length, out);
    if (token->form == TD_NUMBER_INTEGER) {
        bool negative = token->bits >> 63;
        *out = (td_whole){negative ? 0 - token->bits : token->bits, negative};
        return true;
    }
    double number = float_in(token);
    if (!(fabs(number) < 0x1p64) || number != floor(number)) return false;
    *out = (td_whole){(uint64_t)fabs(number), number < 0};
    return true;
}

double td_token_float(const td_token *token, bool single) {
    if (token->form == TD_NUMBER_TEXT) return td_float_parse(token->text, token->length, single);
    return token->form == TD_NUMBER_FLOAT ? float_in(token) : (double)(int64_t)token->bits;
}

td_excerpt td_excerpt_of(const char *text, size_t length) {
    td_excerpt excerpt;
    size_t kept = length, room = sizeof excerpt.text - sizeof "...";
    if (kept > room)
        for (kept = room; kept && ((unsigned char)text[kept] & 0xC0) == 0x80;) kept--;
    for (size_t i = 0; i < kept; i++) excerpt.text[i] = (char)((unsigned char)text[i] < ' ' ? '?' : text[i]);
    snprintf(excerpt.text + kept, sizeof "...", "%s", kept < length ? "..." : "");
    return excerpt;
}

td_excerpt td_token_text(const td_token *token) {
    static const char *const WORDS[] = {[TD_JSON_NULL] = "nil", [TD_JSON_FALSE] = "false", [TD_JSON_TRUE] = "true"};
    td_excerpt shown = {""};
    td_whole integer;
    if (token->kind < TD_JSON_NUMBER) return td_excerpt_of(WORDS[token->kind], strlen(WORDS[token->kind]));
    if (token->form == TD_NUMBER_TEXT) return td_excerpt_of(token->text, token->length);
    if (token->form == TD_NUMBER_INTEGER && td_token_whole(token, &integer))
        td_whole_format(shown.text, integer);
    else if (isfinite(float_in(token)))
        td_float_format(shown.text, float_in(token), false);
    else
        snprintf(shown.text, sizeof shown.text, "%g", float_in(token));
    return shown;
}

td_excerpt td_token_show(const td_source *source, const td_token *token) {
    if (token->kind >= TD_JSON_ARRAY) {
        if (source->from_table) return (td_excerpt){"a table"};
        return token->kind == TD_JSON_ARRAY ? (td_excerpt){"an array"} : (td_excerpt){"an object"};
    }
    if (!source->from_table) return td_excerpt_of(source->text + token->at, token->end - token->at);
    td_excerpt shown = td_token_text(token), quoted;
    snprintf(quoted.text, sizeof quoted.text, "\"%.124s\"", shown.text);
    return token->kind == TD_JSON_STRING ? quoted : shown;
}
