// Nearness is the number of edits, swaps of neighbours included, ignoring case.
#include "json/hint.h"

#include <stdio.h>

enum { LONGEST = 64, MAX_LISTED = 8 };

static bool alike(char a, char b) { return a == b || ((a ^ b) == 0x20 && (a | 0x20) >= 'a' && (a | 0x20) <= 'z'); }
static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static size_t edits(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            row[j] = i + j;
            if (!i || !j) continue;
            row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void td_hint_offer(td_hint *hint, const char *name) {
    size_t used = strlen(hint->listed), length = strlen(name), wrong = hint->wrong->length;
    if (hint->offered++ <= MAX_LISTED)
        snprintf(hint->listed + used, sizeof hint->listed - used, "%s%s", used ? ", " : "",
                 hint->offered > MAX_LISTED ? "..." : name);
    if (length > LONGEST || wrong > LONGEST) return;
    size_t distance = edits(hint->wrong->text, wrong, name, length), longer = length > wrong ? length : wrong;
    if (distance > longer / 2 || (hint->nearest && distance >= hint->distance)) return;
    hint->nearest = name;
    hint->distance = distance;
}

const char *td_hint_text(td_hint *hint) {
    if (hint->nearest)
        snprintf(hint->text, sizeof hint->text, "; did you mean '%s'?", hint->nearest);
    else if (hint->offered)
        snprintf(hint->text, sizeof hint->text, " (there %s %s)", hint->offered > 1 ? "are" : "is", hint->listed);
    return hint->text;
}
