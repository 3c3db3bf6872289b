// Memory taken ahead of time, handed out by size class so that a steady workload stops growing.
#ifndef TIDE_BASE_RESERVE_H
#define TIDE_BASE_RESERVE_H

#include <tide/base.h>

// A chain of blocks. NULL is empty.
typedef struct td_reserve td_reserve;

bool td_reserve_add(td_reserve **chain, const tide_allocator *allocator, size_t bytes);
void td_reserve_free(td_reserve **chain, const tide_allocator *allocator);

// NULL when there is no room.
void *td_reserve_take(td_reserve *chain, size_t size, size_t align);

// False if the memory did not come from the chain.
bool td_reserve_give(td_reserve *chain, void *memory, size_t size);

#endif
