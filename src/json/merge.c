// Objects merge key by key. An array merges only if one side left its elements alone, since they have no names.
#include "json/merge.h"

#include <stdio.h>

static bool is_integer(const td_token *number) {
    size_t digits = 1;
    while (digits < number->length && number->text[digits] >= '0' && number->text[digits] <= '9') digits++;
    return digits == number->length;
}

// In an `any`, 1 and 1.0 are different values, as are 0.0 and -0.0.
static bool numbers_equal(const td_token *a, const td_token *b) {
    if (td_token_same_text(a, b)) return true;
    if (is_integer(a) || is_integer(b) || (a->text[0] == '-') != (b->text[0] == '-')) return false;
    return td_token_float(a, false) == td_token_float(b, false);
}

// An object, which may be NULL, and the means to find its keys.
typedef struct keyed {
    const td_token *object;
    td_lookup index;
} keyed;

static keyed open_keys(td_output *out, const td_token *object) {
    keyed keys = {object, {0}};
    if (object) td_output_check(out, td_keys_index(out->heap, object, &keys.index));
    return keys;
}

static const td_token *key_in(const keyed *keys, const td_token *like) {
    return keys->object ? td_keys_find(keys->object, &keys->index, like) : NULL;
}

bool td_tokens_equal(td_output *out, const td_token *a, const td_token *b) {
    if (a == b) return true;
    if (a->kind != b->kind || a->span != b->span) return false;
    if (a->kind == TD_JSON_NUMBER) return numbers_equal(a, b);
    if (a->kind < TD_JSON_ARRAY) return td_token_same_text(a, b);
    bool equal = a->length == b->length;
    if (a->kind == TD_JSON_ARRAY) {
        for (const td_token *x = a + 1, *y = b + 1; equal && x < a + a->span; x += x->span, y += y->span)
            equal = td_tokens_equal(out, x, y);
        return equal;
    }
    keyed keys = open_keys(out, b);
    TD_EACH_KEY(key, a) {
        const td_token *other = equal ? key_in(&keys, key) : NULL;
        equal = other && td_tokens_equal(out, key + 1, other + 1);
    }
    td_lookup_free(out->heap, &keys.index);
    return equal;
}

void td_merge_conflict(const td_merger *merger, size_t at, const char *what, const char *how) {
    if (merger->out->status != TIDE_OK) return;
    merger->out->status = td_source_fail(merger->told_to_new, at, TIDE_INVALID, "%s %s", what, how);
}

static void conflict_at_key(const td_merger *m, size_t at, const td_token *key, const char *how) {
    td_excerpt name;
    snprintf(name.text, sizeof name.text, "'%.120s'", td_token_text(key).text);
    td_merge_conflict(m, at, name.text, how);
}

static bool merges(const td_merger *m, const td_token *base, const td_token *ours, const td_token *told_to_new) {
    if (ours->kind == TD_JSON_OBJECT && told_to_new->kind == TD_JSON_OBJECT && (!base || base->kind == TD_JSON_OBJECT))
        return true;
    return td_tokens_equal(m->out, ours, told_to_new) ||
           (base && (td_tokens_equal(m->out, base, ours) || td_tokens_equal(m->out, base, told_to_new)));
}

void td_merge_entry(const td_merger *merger, td_splice *splice, const td_token *base, const td_token *our_key,
                    const td_token *key, unsigned depth) {
    const td_merger *m = merger;
    if (!key && !our_key) return;
    if (!key && base) {
        if (!td_tokens_equal(m->out, base, our_key + 1))
            conflict_at_key(m, splice->open, our_key, "was removed on disk, but changed in the world");
    } else if (!key) {
        td_splice_add(splice);
        td_put_range(m->out, m->ours, our_key->at, our_key->end);
        td_put_styled_colon(m->out, m->style);
        td_put_styled(m->out, m->style, m->ours, our_key + 1, depth, splice->own_line);
    } else if (our_key) {
        if (!merges(m, base, our_key + 1, key + 1))
            conflict_at_key(m, key->at, key, "was changed both on disk and in the world");
        td_splice_keep_key(splice, key);
        td_merge(m, base, our_key + 1, key + 1, depth);
    } else if (base) {
        if (!td_tokens_equal(m->out, base, key + 1))
            conflict_at_key(m, key->at, key, "was changed on disk, but removed in the world");
        td_splice_drop(splice, key->at, key[1].end);
    } else {
        td_splice_copy(splice, key, key + 1);
    }
}

static unsigned deeper(unsigned depth) { return depth + 1 < TD_STYLE_DEPTHS ? depth + 1 : depth; }

static void merge_objects(const td_merger *m, const td_token *base, const td_token *ours, const td_token *told_to_new,
                          unsigned depth) {
    keyed sides[] = {open_keys(m->out, base), open_keys(m->out, ours), open_keys(m->out, told_to_new)};
    td_splice splice;
    td_splice_open(&splice, m->out, m->told_to_new, m->style, told_to_new->at, told_to_new->end, false);
    TD_EACH_KEY(key, told_to_new) {
        const td_token *old = key_in(&sides[0], key);
        td_merge_entry(m, &splice, old ? old + 1 : NULL, key_in(&sides[1], key), key, deeper(depth));
    }
    TD_EACH_KEY(key, ours) {
        const td_token *old = key_in(&sides[0], key);
        if (!key_in(&sides[2], key)) td_merge_entry(m, &splice, old ? old + 1 : NULL, key, NULL, deeper(depth));
    }
    td_splice_close(&splice);
    for (size_t i = 0; i < 3; i++) td_lookup_free(m->out->heap, &sides[i].index);
}

// Their elements, and then ours.
typedef struct elements {
    td_output *out;
    TD_ARRAY(const td_token *) all;
    size_t ours;
} elements;

static bool same_element(void *context, size_t told_to_new, size_t ours) {
    const elements *e = context;
    return td_tokens_equal(e->out, e->all.items[told_to_new], e->all.items[e->ours + ours]);
}

// Merges an array whose elements they have not changed.
static void merge_arrays(const td_merger *m, const td_token *ours, const td_token *told_to_new, unsigned depth) {
    elements e = {m->out, .ours = told_to_new->length};
    if (!TD_RESERVE(m->out->heap, e.all, (size_t)told_to_new->length + ours->length + 1) || !e.all.items) {
        td_output_check(m->out, TIDE_NO_MEMORY);
        return;
    }
    TD_EACH_ELEMENT(element, told_to_new) e.all.items[e.all.count++] = element;
    TD_EACH_ELEMENT(element, ours) e.all.items[e.all.count++] = element;
    td_aligner aligner = {told_to_new->length, ours->length, same_element, .context = &e};
    td_splice splice;
    td_splice_open(&splice, m->out, m->told_to_new, m->style, told_to_new->at, told_to_new->end, false);
    for (td_step step; (step = td_align(&aligner)) != TD_STEP_DONE;) {
        const td_token *old = step == TD_STEP_ADD ? NULL : e.all.items[aligner.old_at++];
        const td_token *now = step == TD_STEP_DROP ? NULL : e.all.items[e.ours + aligner.new_at++];
        if (old && now) {
            td_splice_keep(&splice, old->at, old->end);
            td_merge(m, old, now, old, deeper(depth));
        } else if (old) {
            td_splice_drop(&splice, old->at, old->end);
        } else if (now) {
            td_splice_add(&splice);
            td_put_styled(m->out, m->style, m->ours, now, deeper(depth), splice.own_line);
        }
    }
    td_splice_close(&splice);
    TD_RELEASE(m->out->heap, e.all);
}

void td_merge(const td_merger *merger, const td_token *base, const td_token *ours, const td_token *told_to_new,
              unsigned depth) {
    const td_merger *m = merger;
    if (m->out->status != TIDE_OK) return;
    if (td_tokens_equal(m->out, ours, told_to_new) || (base && td_tokens_equal(m->out, base, ours)))
        td_put_range(m->out, m->told_to_new, told_to_new->at, told_to_new->end);
    else if (ours->kind == TD_JSON_OBJECT && told_to_new->kind == TD_JSON_OBJECT)
        merge_objects(m, base && base->kind == TD_JSON_OBJECT ? base : NULL, ours, told_to_new, depth);
    else if (ours->kind == TD_JSON_ARRAY && told_to_new->kind == TD_JSON_ARRAY)
        merge_arrays(m, ours, told_to_new, depth);
    else
        td_put_styled(m->out, m->style, m->ours, ours, depth,
                      td_has_line_end(m->told_to_new, told_to_new->at, told_to_new->end));
}
