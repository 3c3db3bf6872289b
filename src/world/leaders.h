// The first few entities of a sorted query. A loop visits all its entities, so comparing all their keys costs it
// little, but a game may ask for the first alone again and again. Once it does, the query follows the moves (moves.h)
// of its keys' types, and looks only at the entities in that log and at those on loan.
#ifndef TIDE_WORLD_LEADERS_H
#define TIDE_WORLD_LEADERS_H

#include "world/query.h"

// Writes the first `capacity` entities of a prepared, sorted query. False if it would have to sort to know them.
bool td_leaders_take(tide_query *query, tide_entity *out, size_t capacity, size_t *count);

// Call this when the query has just been sorted for the sake of `wanted` of its `total` entities.
void td_leaders_note(tide_query *query, size_t wanted, size_t total);

#endif
