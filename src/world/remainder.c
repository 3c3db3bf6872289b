// What a run that failed leaves of its changes: finding those entities in its loop, and keeping them for the next run.
// See storage/unfinished.h.
#include "world/query.h"

void td_remainder_add(tide_world *world, td_remainder *remainder, const tide_entity *entities, size_t count) {
    if (!TD_RESERVE(&world->heap, remainder->entities, remainder->entities.count + count)) {
        remainder->everything = true;
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (tide_alive(world, entities[i])) remainder->entities.items[remainder->entities.count++] = entities[i];
}

// Adds the entities from `*from` on if that lies among them, and all of them once it has been passed and is NULL.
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
