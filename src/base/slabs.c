#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "base/slabs.h"

// AddressSanitizer sees the bounds of a block only if it comes from malloc.
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SANITIZED
#endif
#endif

#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__) && !defined(SANITIZED)
#include "base/bits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { UNIT = 1024, UNITS = 2048, SLAB = UNIT * UNITS, SMALLEST = 4 * UNIT };

// A block of more than half a slab has a mapping of its own, which counts as full.
typedef struct td_slab {
    char *base;
    size_t size;
    uint32_t free_units;
    uint32_t first_free; // no unit before it is free
    uint32_t too_long;   // no free run has this many units
    uint64_t used[UNITS / 64];
} td_slab;

static char *map_aligned(size_t size) {
    char *mapped = mmap(NULL, size + SLAB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL; // NOLINT(performance-no-int-to-ptr)
    size_t lead = (0 - (uintptr_t)mapped) % SLAB;
    if (lead) munmap(mapped, lead);
    munmap(mapped + lead + size, SLAB - lead);
    madvise(mapped + lead, size, MADV_HUGEPAGE);
    return mapped + lead;
}

// How many slabs start at or before the address.
static size_t count_up_to(const td_slabs *slabs, const void *address) {
    size_t low = 0;
    for (size_t high = slabs->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)slabs->all[middle]->base <= (uintptr_t)address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static td_slab *add_slab(td_slabs *slabs, size_t size) {
    if (slabs->count == slabs->capacity) {
        td_slab **grown = realloc((void *)slabs->all, (2 * slabs->capacity + 8) * sizeof(td_slab *));
        if (!grown) return NULL;
        slabs->all = grown;
        slabs->capacity = 2 * slabs->capacity + 8;
    }
    td_slab *slab = calloc(1, sizeof *slab);
    if (slab) slab->base = map_aligned(size);
    if (!slab || !slab->base) {
        free(slab);
        return NULL;
    }
    slab->size = size;
    size_t at = slabs->current = count_up_to(slabs, slab->base);
    memmove((void *)(slabs->all + at + 1), (void *)(slabs->all + at), (slabs->count++ - at) * sizeof(td_slab *));
    return slabs->all[at] = slab;
}

static void remove_slab(td_slabs *slabs, size_t at) {
    munmap(slabs->all[at]->base, slabs->all[at]->size);
    free(slabs->all[at]);
    memmove((void *)(slabs->all + at), (void *)(slabs->all + at + 1), (--slabs->count - at) * sizeof(td_slab *));
}

static void flip(td_slab *slab, uint32_t first, uint32_t units) {
    for (uint32_t at = first; at < first + units; at++) slab->used[at / 64] ^= UINT64_C(1) << (at % 64);
}

static void *cut(td_slabs *slabs, td_slab *slab, uint32_t units) {
    if (units > slab->free_units || units >= slab->too_long) return NULL;
    slab->first_free = td_bit_find(slab->used, slab->first_free, UNITS, false);
    for (uint32_t first = slab->first_free; first + units <= UNITS;) {
        uint32_t end = td_bit_find(slab->used, first, first + units, true);
        if (end < first + units) {
            first = td_bit_find(slab->used, end, UNITS, false);
            continue;
        }
        flip(slab, first, units);
        slabs->empty -= slab->free_units == UNITS;
        slab->free_units -= units;
        return slab->base + (size_t)first * UNIT;
    }
    slab->too_long = units;
    return NULL;
}

void *td_slabs_take(td_slabs *slabs, size_t size, size_t align) {
    if (size < SMALLEST || align > UNIT) return NULL;
    if (size > SLAB / 2) {
        td_slab *own = add_slab(slabs, (size + SLAB - 1) / SLAB * SLAB);
        return own ? own->base : NULL;
    }
    uint32_t units = (uint32_t)((size + UNIT - 1) / UNIT);
    for (size_t tried = 0; tried < slabs->count; tried++, slabs->current++) {
        if (slabs->current >= slabs->count) slabs->current = 0;
        void *memory = cut(slabs, slabs->all[slabs->current], units);
        if (memory) return memory;
    }
    td_slab *slab = add_slab(slabs, SLAB);
    if (!slab) return NULL;
    slab->free_units = slab->too_long = UNITS;
    slabs->empty++;
    return cut(slabs, slab, units);
}

bool td_slabs_give(td_slabs *slabs, void *memory, size_t size) {
    size_t at = size < SMALLEST ? 0 : count_up_to(slabs, memory);
    td_slab *slab = at ? slabs->all[--at] : NULL;
    if (!slab || (uintptr_t)memory - (uintptr_t)slab->base >= slab->size) return false;
    if (size <= SLAB / 2) {
        uint32_t first = (uint32_t)(((char *)memory - slab->base) / UNIT), units = (uint32_t)((size + UNIT - 1) / UNIT);
        flip(slab, first, units);
        slab->free_units += units;
        slab->too_long = UNITS;
        if (first < slab->first_free) slab->first_free = first;
        if (slab->free_units < UNITS) return true;
        // Empty slabs are kept, because a world that frees a lot, as in a pack or a migration, soon allocates it again.
        if (slabs->empty <= slabs->count / 2) {
            slabs->empty++;
            return true;
        }
    }
    remove_slab(slabs, at);
    return true;
}

static void discard_free_runs(const td_slab *slab) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (uint32_t first = 0, end = 0; (first = td_bit_find(slab->used, end, UNITS, false)) < UNITS;) {
        end = td_bit_find(slab->used, first, UNITS, true);
        size_t from = ((size_t)first * UNIT + page - 1) / page * page, to = (size_t)end * UNIT / page * page;
        if (from < to) madvise(slab->base + from, to - from, MADV_DONTNEED);
    }
}

void td_slabs_trim(td_slabs *slabs) {
    for (size_t at = slabs->count; at-- > 0;) {
        if (slabs->all[at]->free_units == UNITS) {
            remove_slab(slabs, at);
        } else if (slabs->all[at]->free_units) {
            discard_free_runs(slabs->all[at]);
        }
    }
    slabs->empty = 0;
    if (slabs->count) return;
    free((void *)slabs->all);
    *slabs = (td_slabs){0};
}
#else
void *td_slabs_take(td_slabs *slabs, size_t size, size_t align) {
    (void)slabs, (void)size, (void)align;
    return NULL;
}

bool td_slabs_give(td_slabs *slabs, void *memory, size_t size) {
    (void)slabs, (void)memory, (void)size;
    return false;
}

void td_slabs_trim(td_slabs *slabs) { (void)slabs; }
#endif
