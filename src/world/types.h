// What the rest of the world calls to declare types, and to keep their dormant values right.
#ifndef TIDE_WORLD_TYPES_H
#define TIDE_WORLD_TYPES_H

#include "world/dormant.h"

#include <tide/world.h>

// For a world with no types yet: the Nth of the list gets the id TIDE_FIRST_TYPE + N, whatever it nests.
tide_status td_world_declare_list(tide_world *world, const tide_typelist *list);

// Frees the types that were replaced, unless a callback or a transaction may still need them.
void td_world_collect_types(tide_world *world);

// Frees what retains types. It comes before td_registry_finish.
void td_world_finish_types(tide_world *world);

#endif
