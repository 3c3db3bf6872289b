// Firing the timers that are due.
#ifndef TIDE_WORLD_TIMERS_H
#define TIDE_WORLD_TIMERS_H

#include "world/world.h"

// Call this at the start of a step, once the clock has moved. Errors wait for td_take_error.
void td_fire_timers(tide_world *world);

// Refuses a time that is negative or NaN, with a message that names `call`.
tide_status td_check_seconds(tide_world *world, const char *call, double seconds);

#endif
