// Makes stamps, and finds the item that one was made for. See stamps.h.
//
// A stamp is a row of words: the digests of the item, of the indices of its equals nearby, and of its two neighbours,
// and then its *anchors*. An anchor is a field whose value no other item has, such as an id. Its word is a digest of
// that field in every item. An item is the one that was seen if one of these holds:
//
// - It is unchanged and at the same index, and so are its equals.
// - It is at the same index and an anchor is unchanged, so the list has not shifted, whatever else in it is changing.
// - It is unchanged, had and has no equal, and has moved along with a neighbour.
#include "stamps.h"

#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <tide/scene.h>

enum { NEARBY = 256, MOST_ANCHORS = 8, MOST_ANCHORED_ITEMS = 64, WORD_DIGITS = 12 };
enum { ITEM_WORD, EQUALS_WORD, BEFORE_WORD, AFTER_WORD, ANCHOR_WORDS, STAMP_WORDS = ANCHOR_WORDS + MOST_ANCHORS };

typedef struct stamp {
    char words[STAMP_WORDS][WORD_DIGITS]; // in hexadecimal
    size_t count;
} stamp;

// The digests of a stretch of a list.
typedef struct survey {
    size_t first, end;
    uint64_t items[TI_MAX_LIMIT + 2 * NEARBY];
    size_t field_count;
    uint64_t fields[MOST_ANCHORS][MOST_ANCHORED_ITEMS];
} survey;

// tide_value_hash passes over script values, and over types that only a hook can compare.
static uint64_t digest_of(const tide_type *type, const void *value) {
    uint64_t digest = tide_value_hash(type, value);
    if (!type->has_any && !type->hooks.equal) return digest;
    tide_bytes text = {0};
    if (tide_value_to_json(type, value, &text) == TIDE_OK) digest = td_hash_bytes(digest, text.data, text.length);
    tide_bytes_free(&text);
    return digest;
}

static uint64_t item_digest(tide_place list, size_t index) {
    return digest_of(list.type->element, tide_list_at(list.type, list.value, index));
}

// Covers what the stamps of `count` items need.
static void take_survey(survey *out, tide_place list, size_t first, size_t count) {
    const tide_type *element = list.type->element;
    size_t length = tide_list_count(list.type, list.value);
    out->first = first > NEARBY ? first - NEARBY : 0;
    out->end = first + count + NEARBY < length ? first + count + NEARBY : length;
    for (size_t i = out->first; i < out->end; i++) out->items[i - out->first] = item_digest(list, i);
    bool anchored = element->kind == TIDE_KIND_STRUCT && length > 1 && length <= MOST_ANCHORED_ITEMS;
    out->field_count = !anchored ? 0 : element->field_count < MOST_ANCHORS ? element->field_count : MOST_ANCHORS;
    for (size_t f = 0; f < out->field_count; f++)
        for (size_t i = 0; i < length; i++)
            out->fields[f][i] = digest_of(element->fields[f].type,
                                          (char *)tide_list_at(list.type, list.value, i) + element->fields[f].offset);
}

static void spell_word(char word[WORD_DIGITS], uint64_t digest) {
    for (int i = 0; i < WORD_DIGITS; i++) word[i] = "0123456789abcdef"[digest >> (60 - 4 * i) & 15];
}

static bool word_is(const char word[WORD_DIGITS], uint64_t digest) {
    char spelt[WORD_DIGITS];
    spell_word(spelt, digest);
    return memcmp(word, spelt, WORD_DIGITS) == 0;
}

static uint64_t add_index(uint64_t pattern, size_t index) { return td_hash_mix(pattern, (uint64_t)index + 1); }

static stamp stamp_of(const survey *of, size_t index) {
    stamp out = {.count = ANCHOR_WORDS};
    uint64_t digest = of->items[index - of->first], pattern = 0;
    for (size_t i = index > NEARBY ? index - NEARBY : 0; i < of->end && i <= index + NEARBY; i++)
        if (of->items[i - of->first] == digest) pattern = add_index(pattern, i);
    spell_word(out.words[ITEM_WORD], digest);
    spell_word(out.words[EQUALS_WORD], pattern);
    spell_word(out.words[BEFORE_WORD], index ? of->items[index - 1 - of->first] : 0);
    spell_word(out.words[AFTER_WORD], index + 1 < of->end ? of->items[index + 1 - of->first] : 0);
    for (size_t f = 0; f < of->field_count; f++) {
        uint64_t column = add_index(0, f);
        size_t equals = 0;
        for (size_t i = 0; i < of->end; i++) {
            column = td_hash_mix(column, of->fields[f][i]);
            equals += of->fields[f][i] == of->fields[f][index];
        }
        if (equals == 1) spell_word(out.words[out.count++], column);
    }
    return out;
}

static stamp stamp_at(tide_place list, size_t index) {
    survey near;
    take_survey(&near, list, index, 1);
    return stamp_of(&near, index);
}

static tide_string stamp_text(const stamp *of) {
    return (tide_string){(const char *)of->words, of->count * WORD_DIGITS};
}

void ti_write_stamps(tide_json *json, const char *key, tide_place list, size_t first, size_t count) {
    survey near;
    take_survey(&near, list, first, count);
    tide_json_open(json, key, '[');
    for (size_t i = first; i < first + count; i++) {
        stamp made = stamp_of(&near, i);
        tide_json_string(json, NULL, stamp_text(&made).data, stamp_text(&made).length);
    }
    tide_json_close(json, ']');
}

static bool same_word(const stamp *a, size_t in_a, const stamp *b, size_t in_b) {
    return memcmp(a->words[in_a], b->words[in_b], WORD_DIGITS) == 0;
}

static bool is_in_place(tide_place list, size_t index, const stamp *seen) {
    if (index >= tide_list_count(list.type, list.value)) return false;
    stamp now = stamp_at(list, index);
    if (same_word(seen, ITEM_WORD, &now, ITEM_WORD) && same_word(seen, EQUALS_WORD, &now, EQUALS_WORD)) return true;
    for (size_t i = ANCHOR_WORDS; i < seen->count; i++)
        for (size_t j = ANCHOR_WORDS; j < now.count; j++)
            if (same_word(seen, i, &now, j)) return true;
    return false;
}

static bool find_item(tide_place list, size_t *index, const stamp *seen) {
    if (is_in_place(list, *index, seen)) return true;
    if (!word_is(seen->words[EQUALS_WORD], add_index(0, *index))) return false;
    size_t found = 0;
    for (size_t i = 0, count = tide_list_count(list.type, list.value); i < count; i++) {
        if (!word_is(seen->words[ITEM_WORD], item_digest(list, i))) continue;
        *index = i;
        found++;
    }
    if (found != 1) return false;
    stamp now = stamp_at(list, *index);
    return same_word(seen, BEFORE_WORD, &now, BEFORE_WORD) || same_word(seen, AFTER_WORD, &now, AFTER_WORD);
}

// A pointer, as it is followed one step further at a time.
typedef struct course {
    tide_bytes *path;
    size_t step_at;    // where its last step begins
    tide_string seen;  // the stamps still to be used
    tide_bytes *taken; // the stamps so far
} course;

static bool follow_steps(const ti_walk *walk, tide_place whole, tide_string pointer) {
    course *on = walk->context;
    for (size_t at = 0, end; at < pointer.length; at = end) {
        for (end = at + 1; end < pointer.length && pointer.data[end] != '/';) end++;
        on->step_at = on->path->length + 1;
        if (!ti_append(walk->request, on->path, (tide_string){pointer.data + at, end - at}) ||
            !ti_follow(walk, whole, (tide_string){on->path->data, on->path->length}))
            return false;
    }
    return true;
}

static bool take_stamp(ti_request *request, tide_string *seen, stamp *out) {
    size_t length = strcspn(seen->data, ",");
    out->count = length / WORD_DIGITS;
    if (length % WORD_DIGITS || out->count < ANCHOR_WORDS || out->count > STAMP_WORDS)
        return ti_refuse(request, TI_BAD_REQUEST, "seen must hold stamps that the inspector gave, joined by commas");
    memcpy(out->words, seen->data, length);
    length += length < seen->length;
    *seen = (tide_string){seen->data + length, seen->length - length};
    return true;
}

static bool resolve_step(const ti_walk *walk, tide_place place, tide_string step) {
    course *on = walk->context;
    if (place.type->kind != TIDE_KIND_LIST) return true;
    size_t index = tide_list_count(place.type, place.value);
    if (!ti_text_is(step, "-")) {
        uint64_t number = 0;
        stamp seen;
        if (!on->seen.length || !ti_parse_number(step, &number)) return true;
        if (!take_stamp(walk->request, &on->seen, &seen)) return false;
        index = (size_t)number;
        if (!find_item(place, &index, &seen))
            return ti_refuse(walk->request, TI_CONFLICT,
                             "the game has changed or removed item %" PRIu64
                             " since it was shown; pause to edit a list that keeps changing",
                             number + 1);
    }
    char digits[24];
    snprintf(digits, sizeof digits, "%zu", index);
    on->path->length = on->step_at;
    return ti_append(walk->request, on->path, ti_text(digits));
}

bool ti_resolve_stamps(ti_request *request, tide_place whole, tide_string pointer, tide_string seen,
                       tide_bytes *resolved) {
    course on = {.path = resolved, .seen = seen};
    return follow_steps(&(ti_walk){.request = request, .to_parent = true, .arrive = resolve_step, .context = &on},
                        whole, pointer);
}

static bool stamp_step(const ti_walk *walk, tide_place place, tide_string step) {
    course *on = walk->context;
    size_t index = 0;
    if (place.type->kind != TIDE_KIND_LIST) return true;
    if (!ti_step_index(walk->request, place, step, tide_list_count(place.type, place.value), &index)) return false;
    stamp made = stamp_at(place, index);
    return (!on->taken->length || ti_append(walk->request, on->taken, ti_text(","))) &&
           ti_append(walk->request, on->taken, stamp_text(&made));
}

bool ti_stamps_along(ti_request *request, tide_place whole, tide_string pointer, tide_bytes *seen) {
    tide_bytes path = {0};
    course on = {.path = &path, .taken = seen};
    bool done = follow_steps(&(ti_walk){.request = request, .to_parent = true, .arrive = stamp_step, .context = &on},
                             whole, pointer);
    tide_bytes_free(&path);
    return done;
}
