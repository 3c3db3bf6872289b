// Many entries of numbers are sorted by radix, and any others by merging.
#include "query/sorting.h"

enum { RADIX_ENTRIES = 128, RADIX_DIGITS = 256 };

static void merge_runs(td_entry_form form, const uint64_t *left, const uint64_t *middle, const uint64_t *end,
                       uint64_t *to) {
    const uint64_t *right = middle;
    for (; left < middle && right < end; to += form.width) {
        const uint64_t **next = td_entry_precedes(form, right, left) ? &right : &left;
        td_entry_copy(form.width, to, *next);
        *next += form.width;
    }
    if (left < middle) memcpy(to, left, (size_t)(middle - left) * sizeof *to);
    if (right < end) memcpy(to, right, (size_t)(end - right) * sizeof *to);
}

// These two return the buffer that holds the result.
static uint64_t *sort_by_merging(td_entry_form form, uint64_t *from, uint64_t *to, size_t count) {
    size_t words = count * form.width;
    for (size_t run = form.width; run < words; run *= 2) {
        for (size_t at = 0; at < words; at += 2 * run) {
            size_t middle = at + run < words ? at + run : words, end = middle + run < words ? middle + run : words;
            merge_runs(form, from + at, from + middle, from + end, to + at);
        }
        uint64_t *merged = to;
        to = from;
        from = merged;
    }
    return from;
}

static void distribute_entries(size_t width, const uint64_t *from, uint64_t *to, size_t count, size_t word,
                               unsigned shift) {
    uint32_t places[RADIX_DIGITS] = {0};
    for (size_t i = 0; i < count; i++) places[from[i * width + word] >> shift & (RADIX_DIGITS - 1)]++;
    for (uint32_t digit = 0, total = 0; digit < RADIX_DIGITS; digit++) {
        uint32_t size = places[digit];
        places[digit] = total;
        total += size;
    }
    for (size_t i = 0; i < count; i++, from += width)
        td_entry_copy(width, to + width * places[from[word] >> shift & (RADIX_DIGITS - 1)]++, from);
}

// It passes over each byte in which all entries agree, and each word that is in order already, as ids often are.
static uint64_t *sort_by_radix(size_t width, uint64_t *from, uint64_t *to, size_t count) {
    for (size_t word = width; word-- > 0;) {
        uint64_t varying = 0;
        bool ordered = true;
        for (size_t at = word + width; at < count * width; at += width) {
            varying |= from[at] ^ from[word];
            ordered &= from[at - width] <= from[at];
        }
        for (unsigned shift = 0; !ordered && shift < 64; shift += 8) {
            if (!(varying >> shift & (RADIX_DIGITS - 1))) continue;
            distribute_entries(width, from, to, count, word, shift);
            uint64_t *distributed = to;
            to = from;
            from = distributed;
        }
    }
    return from;
}

void td_sort_entries(td_entry_form form, uint64_t *entries, uint64_t *spare, size_t count) {
    const uint64_t *sorted = form.texts || count < RADIX_ENTRIES ? sort_by_merging(form, entries, spare, count)
                                                                 : sort_by_radix(form.width, entries, spare, count);
    if (sorted != entries) memcpy(entries, sorted, count * form.width * sizeof *entries);
}
