// Replaces a world's state with one from a snapshot or a save. See arrival.h.
#include "save/arrival.h"

#include "schedule/checkpoint.h"
#include "schedule/systems.h"
#include "storage/backlog.h"
#include "storage/upkeep.h"
#include "world/backup.h"

tide_status td_arrival_begin(td_arrival *arrival, tide_world *world, const char *call) {
    TD_TRY(td_require_idle(world, call));
    TD_TRY(td_schedule_preserve(world));
    TD_TRY(td_before_change(world));
    *arrival = (td_arrival){.world = world, .mark = world->registry.journal.count};
    tide_status status = td_state_init(&arrival->state, &world->heap);
    if (status != TIDE_OK) td_state_finish(&arrival->state);
    return status;
}

// The new state's events continue the old state's numbering, so a number that a script has kept names none of them.
static tide_status renumber_events(td_state *fresh, const td_state *old) {
    for (size_t id = 0; id < old->by_type.count; id++) {
        const td_queue *before = old->by_type.items[id].queue;
        if (!before) continue;
        td_queue *queue = td_state_queue(fresh, before->type);
        if (!queue) return TIDE_NO_MEMORY;
        uint64_t shift = before->next - queue->first;
        queue->first += shift;
        queue->next += shift;
        queue->base += shift;
        for (size_t i = 0; i < fresh->progress.count; i++)
            if (fresh->progress.items[i]->on == id) fresh->progress.items[i]->event += shift;
    }
    return TIDE_OK;
}

tide_status td_arrival_add_resources(td_arrival *arrival, td_knows_fn knows, const void *context, tide_bytes *added) {
    const td_registry *registry = &arrival->world->registry;
    for (tide_type_id id = TIDE_FIRST_TYPE; id < registry->slots.count; id++) {
        const tide_type *type = td_registry_get(registry, id);
        if (!type || !registry->slots.items[id].resource || type->kind != TIDE_KIND_STRUCT || type->attributes.relation)
            continue;
        const char *was = type->attributes.was;
        td_resource *resource = td_type_data_of(&arrival->state, id).resource;
        if ((resource && resource->present) || knows(context, type->name)) continue;
        if (was && !td_registry_find(registry, was) && knows(context, was)) continue;
        if (!(resource = td_state_resource(&arrival->state, type))) return TIDE_NO_MEMORY;
        TD_TRY(td_value_init(type, resource->value, NULL));
        resource->present = true;
        if (!added) continue;
        TD_TRY(td_bytes_append(registry->heap, added, type->name, strlen(type->name)));
        TD_TRY(td_bytes_append(registry->heap, added, "\n", 1));
    }
    return TIDE_OK;
}

// Points each system at the progress of the new state that has its name.
static tide_status adopt_progress(tide_world *world, td_state *fresh) {
    td_systems systems = world->schedule ? *td_live_systems(world->schedule) : (td_systems){0};
    for (size_t i = 0; i < systems.count; i++) {
        if (systems.items[i].enabled) continue;
        td_progress *progress = td_progress_find(&fresh->progress, systems.items[i].progress->name);
        if (progress && !progress->disabled) TD_TRY(td_backlog_follow(fresh, progress, false));
    }
    TD_TRY(td_progress_inherit(&world->heap, &fresh->progress, &world->state.progress));
    for (td_system *system = systems.items; systems.count--; system++) {
        tide_type_id on = system->definition->desc.on;
        system->definition->failed = false;
        system->progress = td_progress_find(&fresh->progress, system->progress->name);
        if (system->progress->disabled == system->enabled)
            (void)td_backlog_follow(fresh, system->progress, system->enabled);
        if (system->progress->on != on || !on) td_backlog_restart(fresh, system->progress, on);
        system->progress->renders = td_phase_of(world, system->definition->desc.phase)->presentation;
        system->progress->foreign = false;
        td_passing_restart(world, fresh, system);
    }
    return TIDE_OK;
}

tide_status td_arrival_adopt(td_arrival *arrival) {
    TD_TRY(renumber_events(&arrival->state, &arrival->world->state));
    TD_TRY(td_handover_plan(arrival->world, &arrival->handover, &arrival->state));
    TD_TRY(adopt_progress(arrival->world, &arrival->state));
    td_handover_leave(arrival->world, &arrival->handover);
    td_world_swap(arrival->world, &arrival->state);
    td_dormant_clear(arrival->world);
    arrival->adopted = true;
    return TIDE_OK;
}

void td_arrival_end(td_arrival *arrival) {
    tide_world *world = arrival->world;
    td_state_finish(&arrival->state);
    if (!arrival->adopted) td_registry_undo(&world->registry, arrival->mark, false);
    if (arrival->adopted) td_state_validate(&world->state);
    if (arrival->adopted) td_handover_arrive(world, &arrival->handover);
    TD_RELEASE(&world->heap, arrival->handover.newcomers);
}
