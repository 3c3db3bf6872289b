#include "query/filter.h"

#include "query/order.h"

#include <stdlib.h>

// Types may be declared again as something else, so a filter is checked whenever it is prepared, too.
static tide_status check_linked(const td_registry *registry, td_term term) {
    const tide_type *type = td_registry_get(registry, term.type), *via = td_registry_get(registry, term.via);
    bool filters = term.access == TIDE_WITH || term.access == TIDE_WITHOUT || term.access == TIDE_ANY_OF ||
                   term.access == TIDE_CHANGED_ANY;
    if (type->attributes.relation && !filters)
        return td_fail(
            registry->heap, TIDE_INVALID,
            "the query uses %s as a component, but it is a relation; name it in with, without, any or changed_any, or "
            "reach a target's component via it",
            type->name);
    if (!term.via) return TIDE_OK;
    if (!via || !via->attributes.relation)
        return td_fail(registry->heap, TIDE_INVALID, "the query reaches %s via %s, which is not a relation", type->name,
                       via ? via->name : "an unknown type");
    if (term.access > TIDE_OPTIONAL_WRITE)
        return td_fail(registry->heap, TIDE_INVALID, "the query filters by %s via %s, but via is only for arguments",
                       type->name, via->name);
    return TIDE_OK;
}

static bool is_linked(const td_registry *registry, td_term term) {
    return term.via || (td_registry_get(registry, term.type)->attributes.relation && term.access != TIDE_CHANGED_ANY);
}

static tide_status resolve(const td_registry *registry, const tide_term *term, size_t index, td_term *out) {
    td_heap *heap = registry->heap;
    tide_type_id id = term->type || !term->name ? term->type : td_registry_find(registry, term->name);
    const tide_type *type = id == TD_HIDDEN ? NULL : td_registry_get(registry, id);
    if (!type && !term->type && term->name)
        return td_fail(heap, TIDE_INVALID, "the query names '%s', which is not a declared type", term->name);
    if (!type) return td_fail(heap, TIDE_INVALID, "term %zu of the query: no type has the id %u", index, id);
    if (type->kind != TIDE_KIND_STRUCT)
        return td_fail(heap, TIDE_INVALID, "the query names %s, which is %s; only structs and tags are components",
                       type->name, tide_kind_name(type->kind));
    if ((unsigned)term->access > TIDE_CHANGED_ANY)
        return td_fail(heap, TIDE_INVALID, "the query gives %s the access %d, which is not a tide_access", type->name,
                       (int)term->access);
    *out = (td_term){id, term->access, term->via};
    return check_linked(registry, *out);
}

tide_status td_filter_init(td_filter *filter, const td_registry *registry, const tide_query_desc *desc) {
    *filter = (td_filter){.parents_first = desc->parents_first, .disabled = desc->disabled};
    if (desc->term_count > TIDE_MAX_TERMS)
        return td_fail(registry->heap, TIDE_LIMIT, "the query has %zu terms; the most is %d", desc->term_count,
                       TIDE_MAX_TERMS);
    if (desc->term_count && !desc->terms)
        return td_fail(registry->heap, TIDE_INVALID, "the query has a term_count but its terms are NULL");
    for (size_t i = 0; i < desc->term_count; i++) {
        td_term term = {.access = desc->terms[i].access};
        filter->column_count += (unsigned)term.access <= TIDE_OPTIONAL_WRITE;
        filter->watch_end += (unsigned)term.access <= TIDE_OPTIONAL_WRITE || td_term_watches(term);
    }
    uint32_t column = 0, watch = filter->column_count, other = filter->column_count;
    filter->term_count = filter->watch_end;
    for (size_t i = 0; i < desc->term_count; i++) {
        td_term term = {0};
        TD_TRY(resolve(registry, &desc->terms[i], i, &term));
        if (td_term_writes(term) && !desc->manual_marks) filter->marks |= UINT64_C(1) << column;
        uint32_t *next = term.access <= TIDE_OPTIONAL_WRITE ? &column
                         : td_term_watches(term)            ? &watch
                                                            : &filter->term_count;
        filter->given[next == &column ? column : other++] = (uint8_t)*next;
        filter->linked |= (uint32_t)is_linked(registry, term) << *next;
        filter->changed_any |= (uint32_t)(term.access == TIDE_CHANGED_ANY) << *next;
        filter->terms[(*next)++] = term;
        filter->watches |= td_term_watches(term);
        filter->writes |= td_term_writes(term);
    }
    return td_order_new(filter, registry, desc);
}

tide_status td_filter_require(td_filter *filter, const td_registry *registry, const tide_term *term,
                              tide_type_id *type) {
    td_term added = {0};
    TD_TRY(resolve(registry, term, filter->term_count, &added));
    *type = added.type;
    if (is_linked(registry, added))
        return td_fail(registry->heap, TIDE_INVALID, "the query uses a field of %s, but that is a relation",
                       td_registry_get(registry, added.type)->name);
    for (const td_term *had = filter->terms; had < filter->terms + filter->term_count; had++)
        if (had->type == added.type && !had->via && (had->access <= TIDE_WRITE || had->access == TIDE_WITH))
            return TIDE_OK;
    if (filter->term_count == TIDE_MAX_TERMS)
        return td_fail(registry->heap, TIDE_LIMIT, "the query also requires %s, and so has more than %d terms",
                       td_registry_get(registry, added.type)->name, TIDE_MAX_TERMS);
    filter->given[filter->term_count] = (uint8_t)filter->term_count;
    filter->terms[filter->term_count++] = added;
    return TIDE_OK;
}

const tide_field *td_field_on_path(const tide_type *type, const char *name, size_t length) {
    for (size_t i = 0; type->kind == TIDE_KIND_STRUCT && i < type->field_count; i++)
        if (strncmp(type->fields[i].name, name, length) == 0 && !type->fields[i].name[length]) return &type->fields[i];
    return NULL;
}

void td_filter_finish(td_heap *heap, td_filter *filter) {
    td_filter_reset(heap, filter);
    td_order_free(heap, filter->order);
    filter->order = NULL;
}

// Keeps the arrays' memory, which the filter is about to fill again.
static void forget(td_filter *filter) {
    filter->matches.count = filter->sources.count = filter->archetypes.count = 0;
    filter->clusters_seen = filter->archetypes_seen = filter->dead_count = 0;
    filter->ready = false;
    if (filter->roster) filter->roster->whole = false;
}

void td_filter_reset(td_heap *heap, td_filter *filter) {
    forget(filter);
    TD_RELEASE(heap, filter->matches);
    TD_RELEASE(heap, filter->sources);
    TD_RELEASE(heap, filter->archetypes);
    TD_RELEASE(heap, filter->traced);
    td_order_forget(heap, filter->order);
    td_roster_release(heap, filter->roster);
    filter->roster = NULL;
}

static void follow_version(td_filter *filter, const td_state *state) {
    if (filter->version != state->clusters.version) forget(filter);
    filter->version = state->clusters.version;
}

// The one test of whether a set of types matches a query. `unknown` has a bit for each term that the archetype cannot
// answer, as when it is a cluster's and the term's type is not packed. Such a term is assumed to pass.
static inline bool may_accept(const td_filter *filter, const td_archetype *archetype, uint32_t unknown) {
    bool wants_any = false, has_any = false;
    if (td_archetype_has(archetype, TD_HIDDEN) && !filter->disabled) return false;
    for (uint32_t i = 0; i < filter->term_count; i++) {
        bool has = td_archetype_has(archetype, filter->terms[i].type), open = unknown >> i & 1;
        switch (filter->terms[i].access) {
        case TIDE_CHANGED_ANY:
        case TIDE_OPTIONAL_READ:
        case TIDE_OPTIONAL_WRITE: break;
        case TIDE_ANY_OF:
            wants_any = true;
            has_any |= has || open;
            break;
        default:
            if (!open && has == (filter->terms[i].access == TIDE_WITHOUT)) return false;
        }
    }
    return has_any || !wants_any;
}

bool td_filter_accepts(const td_filter *filter, const td_archetype *archetype) {
    return may_accept(filter, archetype, filter->linked);
}

static bool has_any_changed(const td_filter *filter, const td_state *state, uint32_t slot, uint64_t since) {
    for (uint32_t i = filter->column_count; i < filter->watch_end; i++) {
        if (!(filter->changed_any >> i & 1)) continue;
        td_type_data data = td_type_data_of(state, filter->terms[i].type);
        uint32_t row = data.pool ? td_pool_row(data.pool, slot) : 0;
        if (!since && data.links && td_links_any(data.links, TD_TARGETS, slot)) return true;
        if (row && td_pool_mark(data.pool, row).changed > since) return true;
        if (since && td_trace_has(data.trace, td_entity_at(&state->entities, slot), since)) return true;
    }
    return false;
}

bool td_filter_changed(const td_filter *filter, const td_state *state, uint32_t slot, uint64_t since) {
    for (uint32_t i = filter->column_count; i < filter->watch_end; i++) {
        if (filter->changed_any >> i & 1) continue;
        const td_pool *pool = td_pool_of(state, filter->terms[i].type);
        TD_ASSERT(pool->tracked);
        td_mark mark = td_pool_mark(pool, td_pool_row(pool, slot));
        if ((filter->terms[i].access == TIDE_ADDED ? mark.added : mark.changed) <= since) return false;
    }
    return !filter->changed_any || has_any_changed(filter, state, slot, since);
}

bool td_filter_starts_tracking(const td_filter *filter, const td_state *state) {
    for (uint32_t i = filter->column_count; i < filter->watch_end; i++) {
        const td_pool *pool = td_pool_of(state, filter->terms[i].type);
        if (filter->changed_any >> i & 1 ? !td_type_data_of(state, filter->terms[i].type).trace
                                         : !pool || !pool->tracked)
            return true;
    }
    return false;
}

tide_status td_filter_prepare(td_filter *filter, td_state *state, const td_registry *registry) {
    follow_version(filter, state);
    filter->unpacked = 0;
    for (uint32_t i = 0; i < filter->term_count; i++) {
        const tide_type *type = td_registry_get(registry, filter->terms[i].type);
        if (!type || type->kind != TIDE_KIND_STRUCT)
            return td_fail(state->heap, TIDE_INVALID, "the query names a type whose declaration was undone");
        TD_TRY(check_linked(registry, filter->terms[i]));
        uint32_t linked = (uint32_t)is_linked(registry, filter->terms[i]) << i;
        filter->linked = (filter->linked & ~(UINT32_C(1) << i)) | linked;
        filter->unpacked |= linked;
        if (type->attributes.relation && filter->changed_any >> i & 1) TD_TRY(td_state_trace_links(state, type));
        if (type->attributes.relation) continue;
        td_pool *pool = td_state_pool(state, type);
        if (!pool) return TIDE_NO_MEMORY;
        if (td_term_watches(filter->terms[i])) TD_TRY(td_pool_track(state->heap, pool, state->clock.tick));
        if (filter->changed_any >> i & 1 && !td_state_trace(state, type->id)) return TIDE_NO_MEMORY;
        filter->unpacked |= (uint32_t)!pool->packed << i;
    }
    filter->ready = true;
    return TIDE_OK;
}

static tide_status add_match(td_filter *filter, td_heap *heap, td_cluster *cluster, const td_archetype *archetype) {
    if (!TD_RESERVE(heap, filter->sources, filter->sources.count + filter->watch_end + 1) ||
        !TD_PUSH(heap, filter->matches, (td_match){cluster->rank, cluster, NULL, (uint32_t)filter->sources.count}))
        return TIDE_NO_MEMORY;
    for (uint32_t i = 0; i < filter->watch_end; i++) {
        uint32_t index = 0;
        while (index < archetype->type_count && archetype->types[index] != filter->terms[i].type) index++;
        filter->sources.items[filter->sources.count++] =
            (td_source_column){.index = index < archetype->type_count ? index : TD_NO_POOL};
    }
    return TIDE_OK;
}

static int by_rank(const void *a, const void *b) {
    uint64_t left = ((const td_match *)a)->rank, right = ((const td_match *)b)->rank;
    return (left > right) - (left < right);
}

// Sorts the matches from `sorted` on, and merges them with those before, from the end backwards.
static tide_status merge_matches(td_filter *filter, td_heap *heap, size_t sorted) {
    size_t count = filter->matches.count, fresh = count - sorted;
    if (sorted && !TD_RESERVE(heap, filter->matches, count + fresh)) return TIDE_NO_MEMORY;
    td_match *matches = filter->matches.items;
    if (fresh > 1) qsort(matches + sorted, fresh, sizeof *matches, by_rank);
    if (!sorted || !fresh) return TIDE_OK;
    const td_match *spare = memcpy(matches + count, matches + sorted, fresh * sizeof *matches);
    while (fresh)
        matches[--count] =
            sorted && matches[sorted - 1].rank > spare[fresh - 1].rank ? matches[--sorted] : spare[--fresh];
    return TIDE_OK;
}

tide_status td_filter_match(td_filter *filter, const td_state *state) {
    TD_ASSERT(td_filter_is_ready(filter, state));
    if (filter->clusters_seen == state->clusters.all.count) return TIDE_OK;
    size_t sorted = filter->matches.count, sources = filter->sources.count;
    tide_status status = TIDE_OK;
    for (size_t i = filter->clusters_seen; i < state->clusters.all.count && status == TIDE_OK; i++) {
        td_cluster *cluster = state->clusters.all.items[i];
        const td_archetype *archetype = &state->archetypes.all.items[cluster->archetype];
        if (may_accept(filter, archetype, filter->unpacked))
            status = add_match(filter, state->heap, cluster, archetype);
    }
    if (status == TIDE_OK) status = merge_matches(filter, state->heap, sorted);
    if (status == TIDE_OK) {
        filter->clusters_seen = state->clusters.all.count;
    } else {
        filter->matches.count = sorted;
        filter->sources.count = sources;
    }
    return status;
}

void td_filter_locate(td_filter *filter, td_match *match) {
    match->first = match->cluster->chunks.items[0];
    for (uint32_t i = 0; i < filter->watch_end; i++) {
        td_source_column *source = &filter->sources.items[match->sources + i];
        if (source->index == TD_NO_POOL) continue;
        const td_pool *pool = match->cluster->pools[source->index];
        source->first = td_pool_value(pool, match->first->rows[source->index]);
    }
}

tide_status td_filter_count(td_filter *filter, const td_state *state, size_t *count) {
    const td_archetype *all = state->archetypes.all.items;
    follow_version(filter, state);
    for (; filter->archetypes_seen < state->archetypes.used.count; filter->archetypes_seen++) {
        uint32_t number = state->archetypes.used.items[filter->archetypes_seen];
        if (td_filter_accepts(filter, &all[number]) && !TD_PUSH(state->heap, filter->archetypes, number))
            return TIDE_NO_MEMORY;
    }
    *count = 0;
    for (size_t i = 0; i < filter->archetypes.count; i++) *count += all[filter->archetypes.items[i]].entity_count;
    return TIDE_OK;
}
