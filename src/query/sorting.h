// Sorting and merging the entries of an order (order.h).
#ifndef TIDE_QUERY_SORTING_H
#define TIDE_QUERY_SORTING_H

#include <string.h>
#include <tide/type.h>

// An entry is `width` words, and the last is an id. A word whose bit is set in `texts` holds the address of a
// tide_string, and `descending` has the bit too if that string sorts the other way.
typedef struct td_entry_form {
    size_t width;
    uint32_t texts, descending;
} td_entry_form;

static inline const tide_string *td_entry_text(uint64_t word) {
    return (const tide_string *)(uintptr_t)word; // NOLINT(performance-no-int-to-ptr)
}

static inline int td_text_compare(const tide_string *a, const tide_string *b) {
    size_t length = a->length < b->length ? a->length : b->length;
    int order = length ? memcmp(a->data, b->data, length) : 0;
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static inline bool td_entry_precedes(td_entry_form form, const uint64_t *a, const uint64_t *b) {
    for (size_t i = 0; i + 1 < form.width; i++) {
        if (a[i] == b[i]) continue;
        if (!(form.texts >> i & 1)) return a[i] < b[i];
        int order = td_text_compare(td_entry_text(a[i]), td_entry_text(b[i]));
        if (order) return (order > 0) == (form.descending >> i & 1);
    }
    return a[form.width - 1] < b[form.width - 1];
}

static inline void td_entry_copy(size_t width, uint64_t *to, const uint64_t *from) {
    to[0] = from[0];
    to[1] = from[1];
    if (width > 2) to[2] = from[2];
    if (width > 3) memcpy(to + 3, from + 3, (width - 3) * sizeof *to);
}

// Sorts `count` entries. `spare` has room for as many.
void td_sort_entries(td_entry_form form, uint64_t *entries, uint64_t *spare, size_t count);

#endif
