// How far each query has come in the changes. A query that filters by change and belongs to no system keeps a cursor in
// the state, under a key that is the same in another run of the program. The key comes from the query's name, if it has
// one. Otherwise it comes from the query's *family*, which is its terms and the system that made it, and from its
// number in that family. Declaring a system again restarts those numbers, as a fresh run would.
//
// A query that is made and used within one frame is a new query each time. Its cursor is not `lasting`, and is never
// handed on to a later query.
#include "world/query.h"

// The top bits of a key are flags. An unnamed query's key has its family's hash below them, and its number in the low
// half. In a save of version 1 a key has no flags: it is a serial number above a hash of the terms.
static const uint64_t KEY = UINT64_C(1) << 63, NAMED = UINT64_C(1) << 62, IN_SYSTEM = UINT64_C(1) << 61;
enum { FLAG_BITS = 3, OLD_TERM_BITS = 20 };

// How many cursors of one family outlive their queries. A system may make a query every frame, so not all can.
enum { HANDED_ON = 64 };

static uint64_t family_of(uint64_t key) { return key >> 32 << 32; }

static uint64_t hash_of_terms(const tide_query *query) {
    const td_filter *filter = &query->filter;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < filter->term_count; i++) {
        td_term term = filter->terms[filter->given[i]];
        hash = td_hash_mix(hash + term.access, td_registry_get(&query->world->registry, term.type)->name_hash);
        if (term.via) hash = td_hash_mix(hash, td_registry_get(&query->world->registry, term.via)->name_hash);
    }
    return hash;
}

// NULL if no such query has been made.
static td_family *find_family(const td_families *families, uint64_t key) {
    size_t at = 0;
    for (uint32_t number; (number = td_lookup_next(&families->by_key, key >> 32, &at));)
        if (families->all.items[number - 1].key == key) return &families->all.items[number - 1];
    return NULL;
}

static td_family *ensure_family(td_heap *heap, td_families *families, uint64_t key) {
    td_family *family = find_family(families, key);
    if (family) return family;
    size_t count = families->all.count;
    if (!TD_RESERVE(heap, families->all, count + 1) ||
        td_lookup_insert(heap, &families->by_key, key >> 32, (uint32_t)count + 1) != TIDE_OK)
        return NULL;
    families->all.items[families->all.count++] = (td_family){.key = key};
    return &families->all.items[count];
}

// Whether a later query may take this cursor over. A named query may be made again, and so may a system's queries when
// the system is declared again. Their cursors stay, so it does not matter when the old query is freed.
static bool is_awaited(const td_cursor *cursor) {
    if (cursor->key & NAMED) return true;
    return cursor->lasting && (cursor->key & (KEY | NAMED | IN_SYSTEM)) == (KEY | IN_SYSTEM) &&
           (uint32_t)cursor->key <= HANDED_ON;
}

tide_status td_cursor_name(tide_query *query, const char *name) {
    tide_world *world = query->world;
    uint64_t terms = hash_of_terms(query);
    if (name) {
        query->key = KEY | NAMED | td_hash_mix(terms, tide_name_hash(name)) >> FLAG_BITS;
    } else {
        uint64_t maker = world->maker.name ? tide_name_hash(world->maker.name) : 0;
        uint64_t key = KEY | (world->maker.name ? IN_SYSTEM : 0) | td_hash_mix(terms, maker) >> FLAG_BITS;
        td_family *family = ensure_family(&world->heap, &world->families, family_of(key));
        if (!family) return TIDE_NO_MEMORY;
        if (family->maker != world->maker.serial) *family = (td_family){family->key, world->maker.serial, 0};
        TD_TRY(td_lookup_insert(&world->heap, &world->families.live_keys, family->key | (family->count + 1),
                                family->count + 1));
        query->key = family->key | ++family->count;
    }
    query->old_key = ++world->query_serial << OLD_TERM_BITS | terms >> (64 - OLD_TERM_BITS);
    query->made = name || !world->state.clock.frame ? UINT64_MAX : world->state.clock.frame;
    // A system that is declared again restarts its numbers, so an old query with this key may not have been collected
    // yet. If freeing that query would have dropped its cursor, the new query must start afresh.
    td_cursor *left = query->key & IN_SYSTEM && !name ? td_cursor_find(query) : NULL;
    if (left && !is_awaited(left)) *left = (td_cursor){.key = left->key};
    return TIDE_OK;
}

static uint32_t number_of(const td_state *state, const td_cursor *cursor) {
    return (uint32_t)(cursor - state->cursors.items) + 1;
}

td_cursor *td_cursor_find(tide_query *query) {
    td_state *state = &query->world->state;
    td_cursor *cursor = td_state_cursor(state, query->key);
    if (cursor || !(cursor = td_state_cursor(state, query->old_key))) return cursor;
    td_lookup_remove(&state->cursors_by_key, cursor->key, number_of(state, cursor));
    cursor->key = query->key;
    (void)td_lookup_insert(state->heap, &state->cursors_by_key, cursor->key, number_of(state, cursor));
    return cursor;
}

tide_status td_cursor_ensure(tide_query *query) {
    return td_cursor_find(query) ? TIDE_OK : td_state_add_cursor(&query->world->state, (td_cursor){.key = query->key});
}

static void swap(td_state *state, td_cursor *a, td_cursor *b) {
    td_lookup_renumber(&state->cursors_by_key, a->key, number_of(state, a), number_of(state, b));
    td_lookup_renumber(&state->cursors_by_key, b->key, number_of(state, b), number_of(state, a));
    td_cursor moved = *a;
    *a = *b;
    *b = moved;
}

static void drop_last(td_state *state) {
    const td_cursor *last = &state->cursors.items[--state->cursors.count];
    td_lookup_remove(&state->cursors_by_key, last->key, number_of(state, last));
}

void td_cursor_drop(tide_query *query) {
    td_state *state = &query->world->state;
    td_lookup *live_keys = &query->world->families.live_keys;
    if (!(query->key & NAMED)) td_lookup_remove(live_keys, query->key, (uint32_t)query->key);
    td_cursor *cursor = td_cursor_find(query);
    if (!cursor || is_awaited(cursor)) return;
    size_t at = 0;
    for (uint32_t number; (number = td_lookup_next(live_keys, query->key, &at));)
        if (number == (uint32_t)query->key) return;
    swap(state, cursor, &state->cursors.items[state->cursors.count - 1]);
    drop_last(state);
}

static bool is_still_to_be_made(const tide_world *world, const td_cursor *cursor) {
    if (!(cursor->key & KEY)) return cursor->key >> OLD_TERM_BITS > world->query_serial;
    if (!cursor->lasting) return false;
    if (is_awaited(cursor)) return true;
    const td_family *family = find_family(&world->families, family_of(cursor->key));
    return !family || (uint32_t)cursor->key > family->count;
}

static void keep(td_state *state, td_cursor *cursor, size_t *kept) {
    if (cursor && number_of(state, cursor) > *kept) swap(state, cursor, &state->cursors.items[(*kept)++]);
}

void td_drop_dead_cursors(tide_world *world) {
    td_state *state = &world->state;
    size_t kept = 0;
    for (tide_query *query = world->queries; query; query = query->next)
        if (query->key) keep(state, td_cursor_find(query), &kept);
    for (size_t i = kept; i < state->cursors.count; i++)
        if (is_still_to_be_made(world, &state->cursors.items[i])) keep(state, &state->cursors.items[i], &kept);
    while (state->cursors.count > kept) drop_last(state);
}

// The *remainder* of a failed run: the entities that it did not finish, which storage/unfinished.h keeps for the next.

void td_remainder_add(tide_world *world, td_remainder *remainder, const tide_entity *entities, size_t count) {
    if (!TD_RESERVE(&world->heap, remainder->entities, remainder->entities.count + count)) {
        remainder->everything = true;
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (tide_alive(world, entities[i])) remainder->entities.items[remainder->entities.count++] = entities[i];
}

// If `*from` points into `entities`, adds those from there on and sets it to NULL. If it is NULL, adds them all.
static void add_from(tide_world *world, td_remainder *remainder, const tide_entity *entities, size_t count,
                     const tide_entity **from) {
    size_t skipped = *from ? ((uintptr_t)*from - (uintptr_t)entities) / sizeof *entities : 0;
    if (skipped >= count) return;
    td_remainder_add(world, remainder, entities + skipped, count - skipped);
    *from = NULL;
}

void td_remainder_add_rest(tide_world *world, td_remainder *remainder, const td_listing *listing,
                           const tide_entity *from) {
    for (size_t i = listing->first; i < listing->end; i++) {
        td_span span = world->spans.items[i];
        add_from(world, remainder, span.chunk->entities + span.from, (size_t)(span.to - span.from), &from);
    }
    if (listing->roster)
        add_from(world, remainder, listing->roster->entities.items, listing->roster->entities.count, &from);
}

void td_consume(tide_world *world, uint64_t *since, const td_remainder *remainder) {
    td_state *state = &world->state;
    size_t count = remainder->entities.count;
    if (remainder->everything || !TD_RESERVE(&world->heap, state->unfinished, state->unfinished.count + count)) return;
    if (TD_UNLIKELY(state->unfinished.count)) td_unfinished_drop(&state->unfinished, *since);
    *since = state->clock.tick++;
    if (TD_UNLIKELY(count))
        (void)td_unfinished_add(&world->heap, &state->unfinished, *since, remainder->entities.items, count);
}

static bool has_reader(const td_state *state, uint64_t since) {
    for (size_t i = 0; i < state->progress.count; i++)
        if (state->progress.items[i]->since == since) return true;
    for (size_t i = 0; i < state->cursors.count; i++)
        if (state->cursors.items[i].since == since) return true;
    return false;
}

void td_drop_unclaimed_changes(td_state *state) {
    td_unfinished *all = &state->unfinished;
    for (size_t at = 0; at < all->count;) {
        uint64_t since = all->items[at].since;
        size_t first = 0;
        if (has_reader(state, since)) {
            at += td_unfinished_find(all, since, &first);
        } else {
            td_unfinished_drop(all, since);
        }
    }
    if (!all->count) TD_RELEASE(state->heap, *all);
}
