#include "query/filter.h"

static tide_status resolve(const td_registry *registry, const tide_term *term, size_t index, td_term *out) {
    td_heap *heap = registry->heap;
    tide_type_id id = term->type || !term->name ? term->type : td_registry_find(registry, term->name);
    const tide_type *type = td_registry_get(registry, id);
    if (!type && !term->type && term->name)
        return td_fail(heap, TIDE_INVALID, "the query names '%s', which is not a declared type", term->name);
    if (!type) return td_fail(heap, TIDE_INVALID, "term %zu of the query: no type has the id %u", index, id);
    if (type->kind != TIDE_KIND_STRUCT)
        return td_fail(heap, TIDE_INVALID, "the query names %s, which is %s; only structs and tags are components",
                       type->name, tide_kind_name(type->kind));
    if ((unsigned)term->access > TIDE_ADDED)
        return td_fail(heap, TIDE_INVALID, "the query gives %s the access %d, which is no tide_access", type->name,
                       (int)term->access);
    *out = (td_term){id, term->access};
    return TIDE_OK;
}

tide_status td_filter_init(td_filter *filter, const td_registry *registry, const tide_query_desc *desc) {
    *filter = (td_filter){.parents_first = desc->parents_first, .peek = desc->peek};
    if (desc->term_count > TIDE_MAX_TERMS)
        return td_fail(registry->heap, TIDE_LIMIT, "the query has %zu terms; the most is %d", desc->term_count,
                       TIDE_MAX_TERMS);
    if (desc->term_count && !desc->terms)
        return td_fail(registry->heap, TIDE_INVALID, "the query has a term_count but its terms are NULL");
    for (size_t i = 0; i < desc->term_count; i++)
        filter->column_count += (unsigned)desc->terms[i].access <= TIDE_OPTIONAL_WRITE;
    uint32_t column = 0;
    filter->term_count = filter->column_count;
    for (size_t i = 0; i < desc->term_count; i++) {
        td_term term = {0};
        TD_TRY(resolve(registry, &desc->terms[i], i, &term));
        if (td_term_writes(term) && !desc->manual_marks) filter->marks |= UINT64_C(1) << column;
        filter->terms[term.access <= TIDE_OPTIONAL_WRITE ? column++ : filter->term_count++] = term;
        filter->watches |= td_term_watches(term);
        filter->writes |= td_term_writes(term);
    }
    return TIDE_OK;
}

void td_filter_reset(td_heap *heap, td_filter *filter) {
    TD_RELEASE(heap, filter->matches);
    TD_RELEASE(heap, filter->pools);
    TD_RELEASE(heap, filter->archetypes);
    filter->clusters_seen = filter->archetypes_seen = filter->dead_count = 0;
    filter->ready = false;
}

bool td_filter_accepts(const td_filter *filter, const td_archetype *archetype) {
    bool wants_any = false, has_any = false;
    for (uint32_t i = 0; i < filter->term_count; i++) {
        bool has = td_archetype_has(archetype, filter->terms[i].type);
        switch (filter->terms[i].access) {
        case TIDE_OPTIONAL_READ:
        case TIDE_OPTIONAL_WRITE: break;
        case TIDE_ANY_OF:
            wants_any = true;
            has_any |= has;
            break;
        default:
            if (has == (filter->terms[i].access == TIDE_WITHOUT)) return false;
        }
    }
    return has_any || !wants_any;
}

bool td_filter_changed(const td_filter *filter, const td_state *state, uint32_t slot, uint64_t since) {
    for (uint32_t i = filter->column_count; filter->watches && i < filter->term_count; i++) {
        const td_pool *pool = td_pool_of(state, filter->terms[i].type);
        if (!td_term_watches(filter->terms[i]) || !pool->tracked) continue;
        td_mark mark = td_pool_mark(pool, td_pool_row(pool, slot));
        if ((filter->terms[i].access == TIDE_ADDED ? mark.added : mark.changed) <= since) return false;
    }
    return true;
}

bool td_filter_is_new(const td_filter *filter, const td_state *state) {
    for (uint32_t i = 0; i < filter->term_count; i++) {
        const td_pool *pool = td_pool_of(state, filter->terms[i].type);
        if (!pool || !pool->packed || (td_term_watches(filter->terms[i]) && !pool->tracked)) return true;
    }
    return false;
}

tide_status td_filter_prepare(td_filter *filter, td_state *state, const td_registry *registry) {
    td_pool *unpacked[TIDE_MAX_TERMS];
    size_t count = 0;
    for (uint32_t i = 0; i < filter->term_count; i++) {
        const tide_type *type = td_registry_get(registry, filter->terms[i].type);
        if (!type || type->kind != TIDE_KIND_STRUCT)
            return td_fail(state->heap, TIDE_INVALID, "the query names a type whose declaration was undone");
        td_pool *pool = td_state_pool(state, type);
        if (!pool) return TIDE_NO_MEMORY;
        if (td_term_watches(filter->terms[i])) TD_TRY(td_pool_track(state->heap, pool, state->clock.tick));
        if (!pool->packed) unpacked[count++] = pool;
    }
    if (count) TD_TRY(td_state_add_packed(state, unpacked, count));
    filter->ready = true;
    return TIDE_OK;
}

static tide_status add_match(td_filter *filter, td_heap *heap, td_cluster *cluster, const td_archetype *archetype) {
    if (!TD_RESERVE(heap, filter->matches, filter->matches.count + 1) ||
        !TD_RESERVE(heap, filter->pools, filter->pools.count + filter->term_count + 1))
        return TIDE_NO_MEMORY;
    size_t at = filter->matches.count++;
    for (; at && filter->matches.items[at - 1].cluster->rank > cluster->rank; at--)
        filter->matches.items[at] = filter->matches.items[at - 1];
    filter->matches.items[at] = (td_match){cluster, (uint32_t)filter->pools.count};
    for (uint32_t i = 0; i < filter->term_count; i++) {
        uint32_t index = 0;
        while (index < archetype->type_count && archetype->types[index] != filter->terms[i].type) index++;
        filter->pools.items[filter->pools.count++] = index < archetype->type_count ? index : TD_NO_POOL;
    }
    return TIDE_OK;
}

tide_status td_filter_match(td_filter *filter, const td_state *state) {
    if (filter->removals_seen != state->clusters.removals) {
        filter->removals_seen = state->clusters.removals;
        filter->matches.count = filter->pools.count = filter->clusters_seen = 0;
    }
    for (; filter->clusters_seen < state->clusters.all.count; filter->clusters_seen++) {
        td_cluster *cluster = state->clusters.all.items[filter->clusters_seen];
        const td_archetype *archetype = &state->archetypes.all.items[cluster->archetype];
        if (td_filter_accepts(filter, archetype)) TD_TRY(add_match(filter, state->heap, cluster, archetype));
    }
    return TIDE_OK;
}

tide_status td_filter_count(td_filter *filter, const td_state *state, size_t *count) {
    const td_archetype *all = state->archetypes.all.items;
    for (; filter->archetypes_seen < state->archetypes.all.count; filter->archetypes_seen++)
        if (td_filter_accepts(filter, &all[filter->archetypes_seen]) &&
            !TD_PUSH(state->heap, filter->archetypes, (uint32_t)filter->archetypes_seen))
            return TIDE_NO_MEMORY;
    *count = 0;
    for (size_t i = 0; i < filter->archetypes.count; i++) *count += all[filter->archetypes.items[i]].entity_count;
    return TIDE_OK;
}
