#include "world/leaders.h"

#include "query/linked.h"
#include "query/order.h"
#include "world/places.h"

// Following moves slows the writers of a type, so it begins only after so many sorts in one frame, each for the sake
// of one in so many entities.
enum { LEADERS_ASKED = 4, LEADERS_SHARE = 128 };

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
}

bool td_leaders_take(tide_query *query, tide_entity *out, size_t capacity, size_t *count) {
    tide_world *world = query->world;
    const td_moves *moves = &world->moves;
    td_order *order = query->filter.order;
    if (!query->leaders.follows || !moves->slots || !td_order_is_kept(order) ||
        moves->written - query->leaders.read > moves->capacity ||
        query->leaders.unnoted != world->counters.structure - moves->retyped || has_unnoted_writes(world, order))
        return false;
    for (uint64_t at = query->leaders.read; at < moves->written; at++) {
        uint32_t slot = moves->slots[at & (moves->capacity - 1)];
        tide_entity entity =
            slot < world->state.entities.records.count ? td_entity_at(&world->state.entities, slot) : 0;
        if (!td_order_holds(order, &world->state, slot, tide_query_matches(query, entity) ? entity : 0)) return false;
    }
    catch_up_leaders(query);
    *count = td_order_take(order, out, capacity);
    return true;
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
