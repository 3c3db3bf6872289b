#include "world/leaders.h"

#include "query/linked.h"
#include "query/order.h"
#include "world/places.h"

// Following moves slows the writers of a type, so it begins only after so many sorts in one frame, each for the sake
// of one in so many entities.
enum { LEADERS_ASKED = 4, LEADERS_SHARE = 128 };

// Loans are reviewed at each call, which is slower than a run once they take up more than this part of the log.
enum { LEADERS_LENT_SHARE = 16 };

// A native callback's writes are noted only once it returns.
static bool has_unnoted_writes(const tide_world *world, const td_order *order) {
    for (const td_loop *loop = world->loop; loop; loop = loop->outer)
        for (uint32_t i = 0; loop->filter->marks >> i; i++)
            for (size_t k = 0; loop->filter->marks >> i & 1 && td_order_type(order, k); k++)
                if (loop->filter->terms[i].type == td_order_type(order, k)) return true;
    return false;
}

static void catch_up_leaders(tide_query *query) {
    query->leaders.read = query->world->moves.written;
    query->leaders.unnoted = query->world->counters.structure - query->world->moves.retyped;
    query->world->moves.read_early = query->world->moves.lent;
}

static bool review_moves(const tide_query *query, uint64_t from, uint64_t to) {
    const td_state *state = &query->world->state;
    const td_moves *moves = &query->world->moves;
    if (from < to && moves->written - from > moves->capacity) return false;
    for (uint64_t at = from; at < to; at++) {
        uint32_t slot = moves->slots[at & (moves->capacity - 1)];
        tide_entity entity = slot < state->entities.records.count ? td_entity_at(&state->entities, slot) : 0;
        if (!td_order_review(query->filter.order, state, slot, tide_query_matches(query, entity) ? entity : 0))
            return false;
    }
    return true;
}

bool td_leaders_take(tide_query *query, tide_entity *out, size_t capacity, size_t *count) {
    tide_world *world = query->world;
    const td_moves *moves = &world->moves;
    const td_order *order = query->filter.order;
    uint64_t read = query->leaders.read;
    if (!query->leaders.follows || !moves->slots || !td_order_is_kept(order) ||
        query->leaders.unnoted != world->counters.structure - moves->retyped || has_unnoted_writes(world, order) ||
        moves->lent_to - moves->lent_from > moves->capacity / LEADERS_LENT_SHARE ||
        !review_moves(query, moves->lent_from, moves->lent_to < read ? moves->lent_to : read) ||
        !review_moves(query, read, moves->written))
        return false;
    catch_up_leaders(query);
    return td_order_lead(&query->filter, &world->state, out, capacity, count);
}

void td_leaders_note(tide_query *query, size_t wanted, size_t total) {
    tide_world *world = query->world;
    const td_order *order = query->filter.order;
    if (wanted > total / LEADERS_SHARE || query->filter.watches || td_filter_has_via(&query->filter)) return;
    if (query->leaders.frame != world->state.clock.frame) query->leaders.asked = 0;
    query->leaders.frame = world->state.clock.frame;
    if (!query->leaders.follows && ++query->leaders.asked < LEADERS_ASKED) return;
    for (size_t k = 0; td_order_type(order, k); k++) td_moves_begin_following(world, td_order_type(order, k));
    query->leaders.follows = td_moves_lengthen(&world->heap, &world->moves, total) == TIDE_OK;
    catch_up_leaders(query);
}
