// Tickets tell whether an element of a list, a map or a variant is still the one that a reference was made for.
//
// They form a tree that mirrors the paths to such elements: a root's component, its fields, their elements. Each node
// has a number that is never used again. Overwriting, moving or removing a place drops its node, which cuts off all
// below it, and a reference whose path no longer leads to its own number raises. Only the elements that a script has
// looked at have nodes, and those of the dead are swept up as the table fills.
#ifndef TL_TICKET_H
#define TL_TICKET_H

#include "ref.h"

// What stands for the parent of a root's node, whose key is the owner.
static inline uint64_t tl_ticket_root(tl_root root, tide_type_id type) {
    return UINT64_C(1) << 63 | (uint64_t)root << 32 | type;
}

// Zero if there is none, as when `parent` is zero.
uint64_t tl_ticket_find(const tl_world *world, uint64_t parent, uint64_t key);

// Makes room for `count` calls of tl_ticket_take, which finds the ticket or issues one. False when out of memory.
bool tl_tickets_reserve(tl_world *world, size_t count);
uint64_t tl_ticket_take(tl_world *world, uint64_t parent, uint64_t key);

void tl_ticket_drop(const tl_world *world, uint64_t parent, uint64_t key);

static inline void tl_ticket_drop_root(const tl_world *world, tl_root root, tide_type_id type, uint64_t owner) {
    if (world->tickets) tl_ticket_drop(world, tl_ticket_root(root, type), owner);
}

// These go before a transaction and after its rollback, which brings back the tickets that were dropped meanwhile.
void tl_tickets_checkpoint(tl_world *world);
void tl_tickets_rollback(tl_world *world);
void tl_tickets_free(tl_world *world);

uint64_t tl_hash_bytes(const char *data, size_t length);

#endif
