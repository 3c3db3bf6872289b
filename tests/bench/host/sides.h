// The sides of host.c's rows that are written in C++.
#ifndef BENCH_HOST_SIDES_H
#define BENCH_HOST_SIDES_H

#include <tide/tide.h>

TIDE_STRUCT(Position, (float, x), (float, y));
TIDE_STRUCT(Velocity, (float, x, (default, 1)), (float, y, (default, 2)));

TIDE_BEGIN_DECLS

void add_move_lambda(tide_world *world);
void add_bounce_lambda(tide_world *world);

// A registry of entities whose Position.x is their number, and their ids in the order of `numbers`.
void *entt_open(const uint32_t *numbers, size_t count);
void entt_close(void *self);
uint64_t entt_sum_by_registry(void *self);
uint64_t entt_sum_by_view(void *self);

TIDE_END_DECLS

#endif
