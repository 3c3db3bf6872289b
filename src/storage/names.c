#include "storage/names.h"

#include <string.h>

static td_name *name_at(const td_names *names, uint32_t slot) {
    return td_sparse_at(&names->by_slot, slot, sizeof(td_name));
}

static uint64_t hash_of(const char *text) { return td_hash_bytes(0, text, strlen(text)); }

uint32_t td_name_find(const td_names *names, const char *text) {
    size_t cursor = 0;
    uint64_t hash = hash_of(text);
    for (;;) {
        uint32_t slot = td_lookup_next(&names->earliest, hash, &cursor);
        if (!slot || strcmp(name_at(names, slot)->text, text) == 0) return slot;
    }
}

tide_status td_name_set(td_heap *heap, td_names *names, uint32_t slot, const char *text) {
    td_name *name = td_sparse_ensure(heap, &names->by_slot, slot, sizeof *name);
    if (!name) return TIDE_NO_MEMORY;
    if (name->text && strcmp(name->text, text) == 0) return TIDE_OK;
    TD_TRY(td_lookup_reserve(heap, &names->earliest, names->earliest.count + 1));
    char *copy = td_text_copy(heap, text);
    if (!copy) return TIDE_NO_MEMORY;
    td_name_clear(heap, names, slot);

    uint32_t earliest = td_name_find(names, copy);
    *name = (td_name){.text = copy, .older = names->newest, .previous_same = slot, .next_same = slot};
    *(names->newest ? &name_at(names, names->newest)->newer : &names->oldest) = slot;
    names->newest = slot;
    if (!earliest) return td_lookup_insert(heap, &names->earliest, hash_of(copy), slot);
    name->next_same = earliest;
    name->previous_same = name_at(names, earliest)->previous_same;
    name_at(names, name->previous_same)->next_same = name_at(names, earliest)->previous_same = slot;
    return TIDE_OK;
}

void td_name_clear(td_heap *heap, td_names *names, uint32_t slot) {
    if (!td_name_of(names, slot)) return;
    td_name *name = name_at(names, slot);
    if (td_name_find(names, name->text) == slot) {
        td_lookup_remove(&names->earliest, hash_of(name->text), slot);
        // The removal has just made room, so this cannot fail.
        if (name->next_same != slot) td_lookup_insert(heap, &names->earliest, hash_of(name->text), name->next_same);
    }
    name_at(names, name->previous_same)->next_same = name->next_same;
    name_at(names, name->next_same)->previous_same = name->previous_same;
    *(name->older ? &name_at(names, name->older)->newer : &names->oldest) = name->newer;
    *(name->newer ? &name_at(names, name->newer)->older : &names->newest) = name->older;
    td_text_free(heap, name->text);
    *name = (td_name){0};
}

void td_names_free(td_heap *heap, td_names *names) {
    for (uint32_t slot = names->oldest; slot; slot = name_at(names, slot)->newer)
        td_text_free(heap, name_at(names, slot)->text);
    td_sparse_free(heap, &names->by_slot, sizeof(td_name));
    td_lookup_free(heap, &names->earliest);
}
