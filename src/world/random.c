// The world's random numbers. Where the world cannot change, as on a worker, they give the lowest value.
#include "world/world.h"

void tide_seed(tide_world *world, uint64_t seed) {
    if (td_before_change(world) == TIDE_OK) td_clock_seed(&world->state.clock, seed);
}

static uint64_t next(tide_world *world) {
    return td_before_change(world) == TIDE_OK ? td_clock_random(&world->state.clock) : 0;
}

double tide_random(tide_world *world) { return (double)(next(world) >> 11) * 0x1p-53; }

// Draws within the smallest power of two that covers the range until one falls inside it, so none is favoured.
int64_t tide_random_range(tide_world *world, int64_t low, int64_t high) {
    if (high < low) return low;
    uint64_t range = (uint64_t)high - (uint64_t)low, mask = range, drawn = 0;
    for (unsigned shift = 1; shift < 64; shift *= 2) mask |= mask >> shift;
    do {
        drawn = next(world) & mask;
    } while (drawn > range);
    return (int64_t)((uint64_t)low + drawn);
}
