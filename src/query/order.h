// The *order* of a sorted query. Each entity has an *entry*: its keys, packed into words so that unsigned words
// compare as the values should, and then its id, which breaks ties.
//
//     sorted   | 1 40 e7 | 1 52 e2 | 3 10 e9 |       the entries, as of the last run
//     cells    slot 2 -> | 1 52 e2 |                 the same entries, by slot
//
// A run reads each match's keys in storage order and compares them with its cell. Only the entries that differ are
// sorted, and then merged with the rest. Comparing values needs no change marks, so a sorted query slows no system that
// writes its keys, and sees writes through any pointer. The result depends on the values alone: all here is a cache.
#ifndef TIDE_QUERY_ORDER_H
#define TIDE_QUERY_ORDER_H

#include "query/spans.h"

typedef struct td_order td_order;

// Gives the filter the order that `desc` asks for, if any, and makes it require the keys' types.
tide_status td_order_new(td_filter *filter, const td_registry *registry, const tide_query_desc *desc);
void td_order_free(td_heap *heap, td_order *order);

// Drops the cache. `order` may be NULL.
void td_order_forget(td_heap *heap, td_order *order);

// Finds the keys' fields again if their types have been declared anew. Fails, and names the field, if one is gone.
tide_status td_order_resolve(td_order *order, const td_registry *registry);

// Sorts a listing's entities into a roster, which the order keeps. `stamp` is as for td_roster, and is used only if
// the listing is `whole`.
tide_status td_order_sort(td_order *order, const td_state *state, const td_listing *listing, const td_spans *spans,
                          bool whole, uint64_t stamp, td_roster **out);

// The type of a key, or zero after the last.
tide_type_id td_order_type(const td_order *order, size_t key);

// Whether the order has kept the entries of its last run. The two that follow need those, and give the first entities
// without a run. An entity whose entry is out of date becomes a *contender*: it gets a new entry in a heap. Entries of
// either kind are checked only when they come first, and are passed over if they no longer hold.
bool td_order_is_kept(const td_order *order);

// Takes note of a slot that may have changed. `entity` is the slot's, if that matches the query, and otherwise zero.
// False if a run is needed instead.
bool td_order_review(td_order *order, const td_state *state, uint32_t slot, tide_entity entity);

// Writes the first entities, once all changes have been reviewed. False if a run is needed to know so many.
bool td_order_lead(const td_filter *filter, const td_state *state, tide_entity *out, size_t capacity, size_t *count);

#endif
