#include "world/lapses.h"

static uint64_t hash_of_lapse(td_lapse lapse) {
    return td_hash_mix(td_hash_mix(lapse.type, lapse.entity), lapse.target);
}

// Zero if it is not listed.
static uint32_t number_of_lapse(const td_lapses *lapses, td_lapse lapse) {
    size_t cursor = 0;
    for (uint32_t number; (number = td_lookup_next(&lapses->latest, hash_of_lapse(lapse), &cursor));) {
        const td_lapse *found = &lapses->all.items[number - 1];
        if (found->entity == lapse.entity && found->target == lapse.target && found->type == lapse.type) return number;
    }
    return 0;
}

tide_status td_lapses_add(td_heap *heap, td_lapses *lapses, td_lapse lapse) {
    uint32_t earlier = number_of_lapse(lapses, lapse), number = (uint32_t)lapses->all.count + 1;
    if (!TD_PUSH(heap, lapses->all, lapse)) return TIDE_NO_MEMORY;
    if (!earlier) return td_lookup_insert(heap, &lapses->latest, hash_of_lapse(lapse), number);
    td_lookup_renumber(&lapses->latest, hash_of_lapse(lapse), earlier, number);
    return TIDE_OK;
}

bool td_lapses_have(const td_lapses *lapses, td_lapse lapse, size_t known) {
    return lapses->all.count > known && number_of_lapse(lapses, lapse) > known;
}

void td_lapses_free(td_heap *heap, td_lapses *lapses) {
    TD_RELEASE(heap, lapses->all);
    td_lookup_free(heap, &lapses->latest);
}
