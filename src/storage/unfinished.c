#include "storage/unfinished.h"

#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b) {
    const td_unfinished_entry *left = a, *right = b;
    if (left->since != right->since) return left->since < right->since ? -1 : 1;
    return (left->entity > right->entity) - (left->entity < right->entity);
}

// The index of the first entry that is not below `wanted`.
static size_t lower_bound(const td_unfinished *all, td_unfinished_entry wanted) {
    size_t low = 0;
    for (size_t high = all->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare(&all->items[middle], &wanted) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

size_t td_unfinished_find(const td_unfinished *all, uint64_t since, size_t *first) {
    *first = lower_bound(all, (td_unfinished_entry){since, 0});
    return (since == UINT64_MAX ? all->count : lower_bound(all, (td_unfinished_entry){since + 1, 0})) - *first;
}

bool td_unfinished_has(const td_unfinished *all, uint64_t since, tide_entity entity) {
    td_unfinished_entry wanted = {since, entity};
    size_t at = lower_bound(all, wanted);
    return at < all->count && compare(&all->items[at], &wanted) == 0;
}

// The tick is usually the newest, so only the new entries are sorted.
tide_status td_unfinished_add(td_heap *heap, td_unfinished *all, uint64_t since, const tide_entity *entities,
                              size_t count) {
    if (!count) return TIDE_OK;
    if (!TD_RESERVE(heap, *all, all->count + count)) return TIDE_NO_MEMORY;
    size_t kept = lower_bound(all, (td_unfinished_entry){since, 0});
    for (size_t i = 0; i < count; i++) all->items[all->count++] = (td_unfinished_entry){since, entities[i]};
    qsort(all->items + kept, all->count - kept, sizeof *all->items, compare);
    for (size_t i = kept; i < all->count; i++)
        if (!kept || compare(&all->items[kept - 1], &all->items[i]) != 0) all->items[kept++] = all->items[i];
    all->count = kept;
    return TIDE_OK;
}

void td_unfinished_drop(td_unfinished *all, uint64_t since) {
    size_t first = 0, count = td_unfinished_find(all, since, &first);
    if (!count) return;
    all->count -= count;
    memmove(all->items + first, all->items + first + count, (all->count - first) * sizeof *all->items);
}
