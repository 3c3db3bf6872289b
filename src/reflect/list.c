// Arrays and lists, Tide's own and a host's.
#include "reflect/declare.h"
#include "reflect/value.h"

#include <string.h>

static bool is_list(const tide_type *type) { return type && type->kind == TIDE_KIND_LIST; }

size_t tide_list_count(const tide_type *type, const void *list) {
    if (!type || !list) return 0;
    if (!is_list(type)) return type->length;
    return type->list_ops ? type->list_ops->count(type, list) : ((const tide_list *)list)->count;
}

static char *slot_at(const tide_type *type, const void *list, size_t index) {
    if (type->list_ops) return type->list_ops->at(type, list, index);
    char *items = is_list(type) ? ((const tide_list *)list)->items : (char *)list;
    return items + index * type->element->size;
}

void *tide_list_at(const tide_type *type, const void *list, size_t index) {
    return index < tide_list_count(type, list) ? slot_at(type, list, index) : NULL;
}

// The two ranges may overlap.
static void move_elements(const tide_type *element, char *to, char *from, size_t count) {
    size_t size = element->size;
    if (!count) return;
    if (td_type_of(element)->bitwise_move) {
        memmove(to, from, count * size);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        size_t offset = ((uintptr_t)to < (uintptr_t)from ? i : count - 1 - i) * size;
        tide_value_move(element, to + offset, from + offset);
    }
}

static void free_items(const tide_type *type, const tide_list *list) {
    if (list->capacity)
        td_free_aligned(td_type_heap(type), list->items, list->capacity * type->element->size, type->element->align);
}

tide_status td_list_reserve(const tide_type *type, void *list, size_t total) {
    tide_list *own = list;
    if (type->list_ops || total <= own->capacity) return TIDE_OK;
    const tide_type *element = type->element;
    if (total > TIDE_MAX_ELEMENTS || (element->size && total > SIZE_MAX / 4 / element->size))
        return td_fail(td_type_heap(type), TIDE_LIMIT, "a %s cannot have %zu elements; the limit is %d", type->name,
                       total, TIDE_MAX_ELEMENTS);
    size_t capacity = total > (size_t)own->capacity * 2 ? total : (size_t)own->capacity * 2;
    if (capacity > TIDE_MAX_ELEMENTS) capacity = TIDE_MAX_ELEMENTS;
    char *items = td_alloc_aligned(td_type_heap(type), capacity * element->size, element->align);
    if (!items) return TIDE_NO_MEMORY;
    move_elements(element, items, own->items, own->count);
    free_items(type, own);
    own->items = items;
    own->capacity = (uint32_t)capacity;
    return TIDE_OK;
}

tide_status td_list_adopt(const tide_type *type, void *list, size_t index, void *element) {
    char *slot = NULL;
    if (type->list_ops) {
        slot = type->list_ops->insert(type, list, index);
        if (!slot) return td_fail(td_type_heap(type), TIDE_NO_MEMORY, "out of memory adding to a %s", type->name);
    } else {
        tide_list *own = list;
        TD_TRY(td_list_reserve(type, list, (size_t)own->count + 1));
        slot = slot_at(type, list, index);
        move_elements(type->element, slot + type->element->size, slot, own->count++ - index);
    }
    tide_value_move(type->element, slot, element);
    return TIDE_OK;
}

static tide_status check_index(const tide_type *type, const void *list, size_t index, size_t past_end) {
    size_t count = tide_list_count(type, list);
    if (index < count + past_end) return TIDE_OK;
    return td_fail(td_type_heap(type), TIDE_INVALID, "index %zu is out of range: this %s has %zu elements", index,
                   type->name, count);
}

tide_status tide_list_insert(const tide_type *type, void *list, size_t index, const void *element) {
    TD_TRY(td_expect(type, list, is_list(type), "a list"));
    TD_TRY(check_index(type, list, index, 1));
    tide_list *own = list;
    if (!type->list_ops && element && type->element->plain && index == own->count && own->count < own->capacity) {
        memcpy(slot_at(type, list, own->count++), element, type->element->size);
        return TIDE_OK;
    }
    td_spare spare; // since `element` may lie in the list
    TD_TRY(td_spare_make(&spare, type->element, element));
    tide_status status = td_list_adopt(type, list, index, spare.value);
    if (status != TIDE_OK) tide_value_destroy(type->element, spare.value);
    td_spare_close(&spare);
    return status;
}

static void erase(const tide_type *type, void *list, size_t index) {
    char *slot = slot_at(type, list, index);
    tide_value_destroy(type->element, slot);
    if (type->list_ops)
        type->list_ops->erase(type, list, index);
    else
        move_elements(type->element, slot, slot + type->element->size, --((tide_list *)list)->count - index);
}

tide_status tide_list_remove(const tide_type *type, void *list, size_t index) {
    TD_TRY(td_expect(type, list, is_list(type), "a list"));
    TD_TRY(check_index(type, list, index, 0));
    erase(type, list, index);
    return TIDE_OK;
}

tide_status tide_list_swap(const tide_type *type, void *list, size_t a, size_t b) {
    if (!type) return TIDE_INVALID;
    TD_TRY(td_expect(type, list, td_kind_is_sequence(type->kind), "a list or an array"));
    TD_TRY(check_index(type, list, a > b ? a : b, 0));
    if (a == b) return TIDE_OK;
    td_spare spare;
    TD_TRY(td_spare_open(&spare, type->element));
    tide_value_move(type->element, spare.value, slot_at(type, list, a));
    tide_value_move(type->element, slot_at(type, list, a), slot_at(type, list, b));
    tide_value_move(type->element, slot_at(type, list, b), spare.value);
    td_spare_close(&spare);
    return TIDE_OK;
}

void tide_list_clear(const tide_type *type, void *list) {
    if (!is_list(type) || !list) return;
    if (type->list_ops) {
        for (size_t count = tide_list_count(type, list); count > 0; count--) erase(type, list, count - 1);
        return;
    }
    tide_list *own = list;
    td_values_destroy(type->element, own->items, own->count);
    own->count = 0;
}

void td_list_destroy(const tide_type *type, void *list) {
    tide_list_clear(type, list);
    if (!type->list_ops) free_items(type, list);
}
