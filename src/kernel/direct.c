// What compiled code must know of a world to work on it directly.
#include "world/monitors.h"

const tide_counters *tide_world_counters(const tide_world *world) { return &world->counters; }

bool tide_needs_marks(const tide_world *world, tide_type_id type) {
    const td_pool *pool = td_pool_of(&world->state, type);
    return world->backup_due || world->read_only || (pool && pool->tracked) ||
           td_type_data_of(&world->state, type).trace || td_moves_follow(&world->moves, type);
}

bool tide_observed(const tide_world *world, tide_type_id type) {
    if (!type || !world->observers.all.count) return world->observers.all.count > 0;
    const tide_type *found = td_registry_get(&world->registry, type);
    return td_watched(world, type) || td_has_universal_monitor(world) || (found && found->attributes.required_count);
}

bool tide_monitored(const tide_world *world) { return world->observers.monitor_count > 0; }

const void *tide_type_default(const tide_type *type) { return td_type_default(type); }

void tide_profile(tide_world *world, bool on) { world->profiling = on; }
bool tide_is_profiling(const tide_world *world) { return world->profiling; }
