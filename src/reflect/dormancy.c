// Columns of dormant values. See dormancy.h.
#include "reflect/dormancy.h"

#include "reflect/declare.h"
#include "reflect/value.h"

enum { PAGE_BYTES = 4096, SEEN_TYPES = 128 };

static size_t page_length(const tide_type *type) {
    return type->size && type->size < PAGE_BYTES ? PAGE_BYTES / type->size : 1;
}

static char *value_at(const td_dormant_column *column, size_t record) {
    size_t length = page_length(column->type);
    return column->pages.items[record / length] + record % length * column->type->size;
}

static void release(td_heap *heap, td_dormant_column *column) {
    if (--column->references) return;
    const tide_type *type = column->type;
    for (size_t i = 0; !type->plain && i < column->records.count; i++) tide_value_destroy(type, value_at(column, i));
    for (size_t i = 0; i < column->pages.count; i++)
        td_free_aligned(heap, column->pages.items[i], page_length(type) * type->size, type->align);
    TD_RELEASE(heap, column->pages);
    TD_RELEASE(heap, column->records);
    TD_RELEASE(heap, column->groups);
    td_lookup_free(heap, &column->by_key);
    td_lookup_free(heap, &column->by_locator);
    td_text_free(heap, column->name);
    td_type_release(type);
    td_free(heap, column, sizeof *column);
}

tide_status td_dormancy_fork(td_heap *heap, td_dormancy *fork, const td_dormancy *original) {
    *fork = (td_dormancy){0};
    if (!TD_RESERVE(heap, fork->columns, original->columns.count)) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < original->columns.count; i++) {
        original->columns.items[i]->references++;
        fork->columns.items[fork->columns.count++] = original->columns.items[i];
    }
    return TIDE_OK;
}

void td_dormancy_free(td_heap *heap, td_dormancy *dormancy) {
    for (size_t i = 0; i < dormancy->columns.count; i++) release(heap, dormancy->columns.items[i]);
    TD_RELEASE(heap, dormancy->columns);
}

tide_status td_dormancy_add(td_heap *heap, td_dormancy *dormancy, tide_type_id parent, const tide_field *field,
                            td_dormant_column **out) {
    if (!TD_RESERVE(heap, dormancy->columns, dormancy->columns.count + 1)) return TIDE_NO_MEMORY;
    td_dormant_column *column = td_alloc(heap, sizeof *column);
    if (!column) return TIDE_NO_MEMORY;
    *column = (td_dormant_column){.references = 1, .parent = parent, .type = td_type_retain(field->type)};
    column->name = td_text_copy(heap, field->name);
    if (!column->name) {
        release(heap, column);
        return TIDE_NO_MEMORY;
    }
    *out = dormancy->columns.items[dormancy->columns.count++] = column;
    return TIDE_OK;
}

void td_dormancy_remove(td_heap *heap, td_dormancy *dormancy, const td_dormant_column *column) {
    size_t kept = 0;
    for (size_t i = 0; i < dormancy->columns.count; i++) {
        td_dormant_column *other = dormancy->columns.items[i];
        if (other == column)
            release(heap, other);
        else
            dormancy->columns.items[kept++] = other;
    }
    dormancy->columns.count = kept;
}

// Whether `type` contains the column's struct, still without the column's field. `seen` avoids walking a type twice.
static bool awaits(const tide_type *type, const td_dormant_column *column, const tide_type **seen) {
    if (!type || seen[type->id % SEEN_TYPES] == type) return false;
    if (type->id == column->parent && !tide_field_find(type, column->name)) return true;
    for (size_t i = 0; i < td_child_count(type); i++)
        if (awaits(td_child(type, i), column, seen)) return true;
    seen[type->id % SEEN_TYPES] = type;
    return false;
}

void td_dormancy_retire(td_heap *heap, td_dormancy *dormancy, const td_dormant_column *column) {
    const tide_type *seen[SEEN_TYPES] = {0};
    for (size_t i = dormancy->columns.count; i-- > 0 && dormancy->columns.items[i] != column;)
        if (awaits(dormancy->columns.items[i]->type, column, seen)) return;
    td_dormancy_remove(heap, dormancy, column);
}

static uint32_t key_of(uint64_t owner) { return (uint32_t)owner / TD_DORMANT_GROUP; }

static td_dormant_group *find_group(const td_dormant_column *column, uint32_t key) {
    for (size_t cursor = 0, at; (at = td_lookup_next(&column->by_key, key, &cursor));)
        if (column->groups.items[at - 1].key == key) return &column->groups.items[at - 1];
    return NULL;
}

static tide_status index_last_record(td_heap *heap, td_dormant_column *column) {
    uint32_t number = (uint32_t)column->records.count;
    const td_dormant_record *record = &column->records.items[number - 1];
    if (number > 1 && record[-1].owner == record->owner)
        return td_lookup_insert(heap, &column->by_locator, record->locator, number);

    uint32_t key = key_of(record->owner);
    td_dormant_group *group = find_group(column, key);
    if (!group) {
        if (!TD_PUSH(heap, column->groups, (td_dormant_group){.key = key})) return TIDE_NO_MEMORY;
        TD_TRY(td_lookup_insert(heap, &column->by_key, key, (uint32_t)column->groups.count));
        group = &column->groups.items[column->groups.count - 1];
    }
    group->first[record->owner % TD_DORMANT_GROUP] = number;
    return TIDE_OK;
}

tide_status td_dormant_keep(td_dormant_column *column, uint64_t owner, uint64_t locator, const void *value) {
    const tide_type *type = column->type;
    td_heap *heap = td_type_heap(type);
    size_t count = column->records.count;
    if (count == TIDE_MAX_ELEMENTS)
        return td_fail(heap, TIDE_LIMIT, "the dropped field '%s' has more than %d values", column->name,
                       TIDE_MAX_ELEMENTS);
    if (!TD_RESERVE(heap, column->records, count + 1)) return TIDE_NO_MEMORY;
    if (count == column->pages.count * page_length(type)) {
        if (!TD_RESERVE(heap, column->pages, column->pages.count + 1)) return TIDE_NO_MEMORY;
        char *page = td_alloc_aligned(heap, page_length(type) * type->size, type->align);
        if (!page) return TIDE_NO_MEMORY;
        column->pages.items[column->pages.count++] = page;
    }
    TD_TRY(tide_value_copy(type, value_at(column, count), value));
    column->records.items[column->records.count++] = (td_dormant_record){owner, locator, 0};
    return index_last_record(heap, column);
}

static td_dormant_record *first_record(const td_dormant_column *column, uint64_t owner) {
    const td_dormant_group *group = find_group(column, key_of(owner));
    uint32_t number = group ? group->first[owner % TD_DORMANT_GROUP] : 0;
    return number && column->records.items[number - 1].owner == owner ? &column->records.items[number - 1] : NULL;
}

const void *td_dormant_find(const td_dormant_column *column, uint64_t owner, uint64_t locator) {
    const td_dormant_record *records = column->records.items, *first = first_record(column, owner);
    if (!first || first->forgotten) return NULL;
    if (first->locator == locator) return value_at(column, (size_t)(first - records));
    for (size_t cursor = 0, at; (at = td_lookup_next(&column->by_locator, locator, &cursor));)
        if (records[at - 1].owner == owner && records[at - 1].locator == locator) return value_at(column, at - 1);
    return NULL;
}

void td_dormancy_forget(td_dormancy *dormancy, uint64_t owner, uint64_t stamp) {
    for (size_t i = 0; i < dormancy->columns.count; i++) {
        td_dormant_record *first = first_record(dormancy->columns.items[i], owner);
        if (first && !first->forgotten) first->forgotten = stamp;
    }
}

void td_dormancy_recall(td_dormancy *dormancy, uint64_t stamp) {
    for (size_t i = 0; i < dormancy->columns.count; i++) {
        td_dormant_column *column = dormancy->columns.items[i];
        for (size_t j = 0; j < column->records.count; j++)
            if (column->records.items[j].forgotten >= stamp) column->records.items[j].forgotten = 0;
    }
}
