// Huge pages for large worlds that use the default allocator, on Linux. Elsewhere these calls give nothing.
//
// Faulting memory in 4 KiB at a time costs more than filling it with entities does, and random access to a large
// world misses the TLB as often as the cache. So large blocks are cut from 2 MiB slabs that the kernel may map whole.
#ifndef TIDE_BASE_SLABS_H
#define TIDE_BASE_SLABS_H

#include <tide/base.h>

// Zero is empty.
typedef struct td_slabs {
    struct td_slab **all; // by address
    size_t count, capacity;
    size_t empty;   // how many are kept for later
    size_t current; // where the last block came from
} td_slabs;

// NULL if the block is too small to suit, or there is no memory.
void *td_slabs_take(td_slabs *slabs, size_t size, size_t align);

// False if the memory did not come from here.
bool td_slabs_give(td_slabs *slabs, void *memory, size_t size);

// Returns all that is not in use to the system.
void td_slabs_trim(td_slabs *slabs);

#endif
