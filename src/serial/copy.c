// Copies a state. Entities and their components are copied here, block by block; each other section copies itself.
#include "serial/copy.h"

#include "reflect/convert.h"
#include "serial/counterpart.h"
#include "serial/sections.h"
#include "storage/any_state.h"

// A block that will be taken from the donor and filled. The first two are addresses of pointers to it.
typedef struct td_loan {
    void *borrower, *lender;
    const void *source;
    size_t size;
} td_loan;

static tide_status borrow(td_copy *copy, td_loan loan) {
    return TD_PUSH(copy->to.state->heap, copy->loans, loan) ? TIDE_OK : TIDE_NO_MEMORY;
}

// Gives the pointer at `borrower` a block from td_alloc with a copy of `source`. `lender` may be NULL.
static tide_status copy_block(td_copy *copy, td_loan loan, size_t capacity) {
    if (loan.lender) return borrow(copy, loan);
    void *block = td_alloc(copy->to.state->heap, capacity);
    if (!block) return TIDE_NO_MEMORY;
    memcpy(block, loan.source, loan.size);
    memcpy(loan.borrower, (void *)&block, sizeof block);
    return TIDE_OK;
}

// `donor` may be NULL.
tide_status td_copy_sparse(td_copy *copy, td_sparse *to, const td_sparse *from, td_sparse *donor, size_t item_size) {
    if (!TD_RESERVE(copy->to.state->heap, to->pages, from->pages.count)) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < from->pages.count; i++) {
        to->pages.items[to->pages.count++] = NULL;
        if (!from->pages.items[i]) continue;
        td_loan loan = {(void *)&to->pages.items[i], NULL, from->pages.items[i], TD_SPARSE_PAGE * item_size};
        if (donor && i < donor->pages.count && donor->pages.items[i]) loan.lender = (void *)&donor->pages.items[i];
        TD_TRY(copy_block(copy, loan, loan.size));
    }
    return TIDE_OK;
}

// Whether an array of the donor's is large enough, and not so large as to waste memory.
static bool worth_borrowing(size_t capacity, size_t count) { return count <= capacity && capacity / 4 <= count; }

// Until the loan is made, `to` has the capacity of a block that is still the donor's, and no items.
tide_status td_copy_array(td_copy *copy, void *to, const void *from, void *donor, size_t item_size) {
    TD_ARRAY(char) source, lender = {0}, fresh = {0};
    memcpy(&source, from, sizeof source);
    if (donor) memcpy(&lender, donor, sizeof lender);
    if (!source.count) return TIDE_OK;
    bool borrows = worth_borrowing(lender.capacity, source.count);
    fresh.count = source.count;
    fresh.capacity = borrows ? lender.capacity : source.count;
    memcpy(to, &fresh, sizeof fresh);
    td_loan loan = {to, borrows ? donor : NULL, source.items, source.count * item_size};
    return copy_block(copy, loan, loan.size);
}

// A page owns its marks only while it has values, so it borrows both or neither.
static tide_status copy_page(td_copy *copy, td_pool *pool, const td_page *from, td_page *lender, bool bitwise) {
    td_page *to = &pool->pages.items[pool->pages.count++];
    *to = (td_page){.newest = from->newest, .capacity = from->capacity, .loose = from->loose};
    if (!from->values) return TIDE_OK;
    td_loan values = {(void *)&to->values, NULL, from->values, from->capacity * pool->size};
    td_loan marks = {(void *)&to->marks, NULL, from->marks, td_marks_size(from->capacity)};
    if (lender && lender->values && lender->capacity == from->capacity && !lender->marks == !from->marks) {
        values.lender = (void *)&lender->values;
        marks.lender = (void *)&lender->marks;
        TD_TRY(borrow(copy, values));
    } else {
        to->values = td_values_alloc(copy->to.state->heap, pool->type, from->capacity);
        if (!to->values) return TIDE_NO_MEMORY;
        if (bitwise) memcpy(to->values, from->values, values.size);
    }
    return from->marks ? copy_block(copy, marks, marks.size) : TIDE_OK;
}

// The index leads to a row only once it holds its value, so that the pool can be freed at any point.
static tide_status convert_values(td_heap *heap, td_pool *to, const td_pool *from, td_plan *plan) {
    for (uint32_t slot = td_pool_next(from, 0); slot; slot = td_pool_next(from, slot)) {
        uint32_t row = td_pool_row(from, slot);
        TD_TRY(td_pool_reserve(heap, to, slot, false));
        TD_TRY(td_plan_apply(plan, td_pool_value(to, row), td_pool_value(from, row), 1));
        *td_pool_entry(to, slot) = row;
    }
    return TIDE_OK;
}

// `plan` is NULL if the values are copied as bytes.
static tide_status copy_rows(td_copy *copy, td_pool *to, const td_pool *from, td_pool *donor, td_plan *plan) {
    td_heap *heap = copy->to.state->heap;
    if (!TD_RESERVE(heap, to->pages, from->pages.count) || !TD_RESERVE(heap, to->free_rows, from->loose_capacity))
        return TIDE_NO_MEMORY;
    for (size_t i = 1; i < from->pages.count; i++) {
        td_page *lender = donor && i < donor->pages.count ? &donor->pages.items[i] : NULL;
        TD_TRY(copy_page(copy, to, &from->pages.items[i], lender, !plan));
    }
    to->free_rows.count = from->free_rows.count;
    if (to->free_rows.count) memcpy(to->free_rows.items, from->free_rows.items, to->free_rows.count * sizeof(uint32_t));
    if (plan) return convert_values(heap, to, from, plan);
    return td_copy_sparse(copy, &to->index, &from->index, donor ? &donor->index : NULL, sizeof(uint32_t));
}

// The donor lends its pages only if they would do, and hold nothing to destroy.
tide_status td_copy_pool(td_copy *copy, td_pool *to, const td_pool *from, td_pool *donor) {
    const tide_type *type = to->type;
    to->count = from->count;
    to->loose_capacity = from->loose_capacity;
    to->free_page = from->free_page;
    to->packed = from->packed;
    to->tracked = from->tracked;
    to->watched_at = from->watched_at;
    td_plan *plan = NULL;
    if (!type->plain || !td_type_same_shape(type, from->type)) TD_TRY(td_plan_new(type, from->type, NULL, &plan));
    bool lends = donor && !plan && donor->type->plain && donor->size == type->size && donor->type->align == type->align;
    tide_status status = copy_rows(copy, to, from, lends ? donor : NULL, plan);
    td_plan_free(plan);
    return status;
}

static tide_status copy_pool(td_copy *copy, const td_pool *from, const tide_type *type) {
    td_pool *to = td_state_pool(copy->to.state, type), *donor = NULL;
    if (!to) return TIDE_NO_MEMORY;
    if (copy->donor.state) donor = td_pool_of(copy->donor.state, td_registry_find(copy->donor.types, type->name));
    TD_TRY(td_copy_pool(copy, to, from, donor));
    td_clusters_note(&copy->to.state->clusters, to);
    return TIDE_OK;
}

static tide_status copy_stores(td_copy *copy) {
    const td_state *from = copy->from;
    if (!TD_RESERVE(copy->to.state->heap, copy->type_ids, from->by_type.count)) return TIDE_NO_MEMORY;
    for (size_t id = 0; id < from->by_type.count; id++) {
        td_type_data store = from->by_type.items[id];
        if (store.resource && !store.resource->present) store.resource = NULL;
        if (store.queue && copy->to.types && store.queue->first == store.queue->next) store.queue = NULL;
        if (store.parcels && !store.parcels->count) store.parcels = NULL;
        const tide_type *foreign = store.pool       ? store.pool->type
                                   : store.resource ? store.resource->type
                                   : store.queue    ? store.queue->type
                                   : store.parcels  ? store.parcels->type
                                                    : NULL;
        if (store.links && store.links->values && (store.links->count || store.trace))
            foreign = store.links->values->type;
        const tide_type *type = foreign;
        if (foreign && copy->to.types) TD_TRY(td_counterpart_struct(copy->to.types, foreign, foreign->name, &type));
        copy->type_ids.items[copy->type_ids.count++] = type ? type->id : 0;
        if (store.pool) TD_TRY(copy_pool(copy, store.pool, type));
    }
    return TIDE_OK;
}

// Only the archetypes in use come along.
static tide_status copy_archetypes(td_copy *copy) {
    td_state *to = copy->to.state;
    const td_archetypes *from = &copy->from->archetypes;
    if (!TD_RESERVE(to->heap, copy->archetypes, from->all.count)) return TIDE_NO_MEMORY;
    TD_ARRAY(tide_type_id) types = {0};
    tide_status status = TIDE_OK;
    for (size_t i = 0; i < from->all.count && status == TIDE_OK; i++) {
        const td_archetype *archetype = &from->all.items[i];
        uint32_t *number = &copy->archetypes.items[i];
        *number = 0;
        if (!archetype->entity_count && !(archetype->cluster && archetype->cluster->chunks.count)) continue;
        if (!TD_RESERVE(to->heap, types, archetype->type_count)) status = TIDE_NO_MEMORY;
        for (uint32_t k = 0; k < archetype->type_count && status == TIDE_OK; k++)
            td_insert_type_id(types.items, k, copy->type_ids.items[archetype->types[k]]);
        if (status == TIDE_OK)
            status = td_archetype_intern(to->heap, &to->archetypes, types.items, archetype->type_count, number);
        if (status == TIDE_OK) to->archetypes.all.items[*number].entity_count = archetype->entity_count;
    }
    TD_RELEASE(to->heap, types);
    return status;
}

static tide_status copy_chunk(td_copy *copy, td_cluster *cluster, const td_chunk *from) {
    td_state *to = copy->to.state, *donor = copy->donor.state;
    td_chunk *chunk = td_alloc(to->heap, td_chunk_size(cluster));
    if (!chunk) return TIDE_NO_MEMORY;
    *chunk = *from;
    chunk->cluster = cluster;
    chunk->entities = NULL;
    size_t number = from->place >> TD_ROW_BITS;
    to->clusters.chunks.items[number] = cluster->chunks.items[cluster->chunks.count++] = chunk;

    td_chunk *lender = donor && number < donor->clusters.chunks.count ? donor->clusters.chunks.items[number] : NULL;
    td_loan loan = {(void *)&chunk->entities, NULL, from->entities, from->count * sizeof(tide_entity)};
    if (lender && lender->capacity == from->capacity) loan.lender = (void *)&lender->entities;
    return copy_block(copy, loan, from->capacity * sizeof(tide_entity));
}

// A cluster keeps its spare chunk until a sweep, even if one of its types is no longer packed.
static tide_status copy_cluster(td_copy *copy, const td_cluster *from) {
    td_state *state = copy->to.state;
    td_cluster *to = td_state_cluster(state, copy->archetypes.items[from->archetype]);
    if (!to || !TD_RESERVE(state->heap, to->chunks, from->chunks.count)) return TIDE_NO_MEMORY;
    to->count = from->count;
    to->capacity = from->capacity;
    to->hole_count = from->hole_count;
    to->filling = from->filling;
    if (from->touched) td_cluster_touch(&state->clusters, to);
    for (size_t i = 0; i < from->chunks.count; i++) TD_TRY(copy_chunk(copy, to, from->chunks.items[i]));

    // Columns are in order of type id, which differs between the two.
    for (uint32_t column = 0; column < from->pool_count; column++) {
        uint32_t at = td_cluster_column(to, copy->type_ids.items[from->pools[column]->type->id]);
        for (size_t i = 0; i < from->chunks.count; i++)
            to->chunks.items[i]->rows[at] = from->chunks.items[i]->rows[column];
    }
    return TIDE_OK;
}

static tide_status copy_clusters(td_copy *copy) {
    td_heap *heap = copy->to.state->heap;
    td_clusters *to = &copy->to.state->clusters;
    const td_clusters *from = &copy->from->clusters;
    if (!TD_RESERVE(heap, to->chunks, from->chunks.count) || !TD_RESERVE(heap, to->free_chunks, from->chunks.count))
        return TIDE_NO_MEMORY;
    while (to->chunks.count < from->chunks.count) to->chunks.items[to->chunks.count++] = NULL;
    for (size_t i = 0; i < from->free_chunks.count; i++)
        to->free_chunks.items[to->free_chunks.count++] = from->free_chunks.items[i];
    for (size_t i = 0; i < from->all.count; i++)
        if (from->all.items[i]->chunks.count) TD_TRY(copy_cluster(copy, from->all.items[i]));
    return TIDE_OK;
}

// A new array has room to spare, so that it can be borrowed next time by a world that has grown a little.
static tide_status reserve_entities(td_copy *copy) {
    td_state *to = copy->to.state;
    const td_state *from = copy->from, *donor = copy->donor.state;
    size_t slots = from->entities.records.count, dirty = from->dirty.count;
    copy->borrows_records = donor && worth_borrowing(donor->entities.records.capacity, slots);
    copy->borrows_dirty = donor && worth_borrowing(donor->dirty.capacity, dirty);
    size_t spare = donor ? 8 : SIZE_MAX;
    if (!copy->borrows_records && !TD_RESERVE(to->heap, to->entities.records, slots + slots / spare))
        return TIDE_NO_MEMORY;
    return copy->borrows_dirty || TD_RESERVE(to->heap, to->dirty, dirty + dirty / spare) ? TIDE_OK : TIDE_NO_MEMORY;
}

tide_status td_copy_entities(td_copy *copy) {
    copy->to.state->clusters.loose_tags = copy->from->clusters.loose_tags;
    TD_TRY(copy_stores(copy));
    TD_TRY(copy_archetypes(copy));
    TD_TRY(copy_clusters(copy));
    return reserve_entities(copy);
}

tide_status td_copy_prepare(td_copy *copy) {
    TD_TRY(td_sections_copy(copy));
    return copy->to.types ? td_state_separate(copy->to.state, &copy->data_bytes) : TIDE_OK;
}

static void exchange(void *a, void *b, size_t size) {
    unsigned char *left = a, *right = b;
    for (size_t i = 0; i < size; i++) {
        unsigned char kept = left[i];
        left[i] = right[i];
        right[i] = kept;
    }
}

void td_copy_complete(const td_copy *copy, td_state *to, td_state *donor) {
    for (size_t i = 0; i < copy->loans.count; i++) {
        const td_loan *loan = &copy->loans.items[i];
        void *block = NULL;
        exchange(loan->borrower, loan->lender, sizeof block);
        memcpy((void *)&block, loan->borrower, sizeof block);
        memcpy(block, loan->source, loan->size);
    }
    if (copy->borrows_records) exchange(&to->entities.records, &donor->entities.records, sizeof to->entities.records);
    if (copy->borrows_dirty) exchange(&to->dirty, &donor->dirty, sizeof to->dirty);

    const td_state *from = copy->from;
    const td_record *source = from->entities.records.items;
    const uint32_t *archetypes = copy->archetypes.items;
    td_record *records = to->entities.records.items;
    size_t count = to->entities.records.count = from->entities.records.count;
    // A snapshot may be taken by a remove observer, but the destruction that called it does not come along.
    for (size_t i = 0; i < count; i++)
        records[i] =
            (td_record){source[i].stamp & ~(uint32_t)TD_DYING, archetypes[source[i].archetype], source[i].place};
    to->entities.free_slot = from->entities.free_slot;
    to->entities.alive = from->entities.alive;
    to->dirty.count = from->dirty.count;
    if (to->dirty.count) memcpy(to->dirty.items, from->dirty.items, to->dirty.count * sizeof(tide_entity));
}

void td_copy_free(td_heap *heap, td_copy *copy) {
    TD_RELEASE(heap, copy->type_ids);
    TD_RELEASE(heap, copy->archetypes);
    TD_RELEASE(heap, copy->loans);
}

tide_status td_state_clone(td_state *to, const td_state *from) {
    td_copy copy = {.to.state = to, .from = from};
    tide_status status = td_state_init(to, from->heap);
    if (status == TIDE_OK) status = td_copy_prepare(&copy);
    if (status == TIDE_OK)
        td_copy_complete(&copy, to, NULL);
    else
        td_state_finish(to);
    td_copy_free(from->heap, &copy);
    return status;
}
