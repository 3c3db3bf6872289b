// A three-way merge of JSON values: what changed from `base` to `ours` is done to `told_to_new`, whose text stays as it
// is everywhere else. With `told_to_new` as the base, it turns one value into another with the fewest changes to the
// text.
#ifndef TIDE_JSON_MERGE_H
#define TIDE_JSON_MERGE_H

#include "json/splice.h"

typedef struct td_merger {
    td_output *out;
    const td_style *style;
    const td_source *ours, *told_to_new;
} td_merger;

// Appends the merged value. `base` is NULL if both sides added it. Where both changed the same thing, the output fails
// with TIDE_INVALID and the place in their text.
void td_merge(const td_merger *merger, const td_token *base, const td_token *ours, const td_token *told_to_new,
              unsigned depth);

// Merges one entry of their object. `key` is their key, and `base` and `ours` are values, or NULL where that side lacks
// the entry. If they lack it, `key` is NULL, and `our_key` is added unless they removed it.
void td_merge_entry(const td_merger *merger, td_splice *splice, const td_token *base, const td_token *our_key,
                    const td_token *key, unsigned depth);

// Fails the output with a place in their text.
void td_merge_conflict(const td_merger *merger, size_t at, const char *what, const char *how);

// Whether two values mean the same, whatever their layout and the order of their keys. Running out of memory fails
// `out`.
bool td_tokens_equal(td_output *out, const td_token *a, const td_token *b);

#endif
