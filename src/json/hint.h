// What to suggest for a name that is not known: the nearest that is, or else some of those there are.
#ifndef TIDE_JSON_HINT_H
#define TIDE_JSON_HINT_H

#include "json/parser.h"

// Start with `wrong` set and the rest zero, offer every known name, then take the text.
typedef struct td_hint {
    const td_token *wrong; // a string
    const char *nearest;
    size_t distance, offered;
    char listed[160], text[200];
} td_hint;

void td_hint_offer(td_hint *hint, const char *name);

// "; did you mean 'x'?", " (there are a, b)" or nothing, to end a message with.
const char *td_hint_text(td_hint *hint);

#endif
