// Carries the schedule across a change of state, and back to how it was when a transaction began.
#include "schedule/schedule.h"
#include "schedule/systems.h"
#include "world/observers.h"

typedef struct td_checkpoint {
    td_systems systems;               // whose progress is among the copies
    TD_ARRAY(td_progress *) progress; // copies, with `event` holding the backlog: event numbers are not state
    td_pace fixed;
} td_checkpoint;

void td_world_swap(tide_world *world, td_state *fresh) {
    td_state old = world->state;
    world->state = *fresh;
    *fresh = old;
    world->state_version++;
    world->may_have_events = true;
    for (tide_query *query = world->queries; query; query = query->next) td_filter_reset(&world->heap, &query->filter);
    td_drop_dead_cursors(world);
}

tide_status td_world_adopt(tide_world *world, td_state *fresh) {
    size_t count = world->schedule ? world->schedule->systems.count : 0;
    for (size_t i = 0; i < count; i++)
        if (!td_state_progress(fresh, world->schedule->systems.items[i].definition->desc.name)) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        td_system *system = &world->schedule->systems.items[i];
        tide_type_id on = system->definition->desc.on;
        system->progress = td_state_progress(fresh, system->definition->desc.name);
        if (system->progress->on != on) system->progress->event = td_next_event(fresh, on);
        system->progress->on = on;
    }
    td_world_swap(world, fresh);
    return TIDE_OK;
}

static void free_checkpoint(tide_world *world) {
    td_checkpoint *checkpoint = world->schedule->checkpoint;
    world->schedule->checkpoint = NULL;
    for (size_t i = 0; i < checkpoint->progress.count; i++)
        td_progress_free(&world->heap, checkpoint->progress.items[i]);
    for (size_t i = 0; i < checkpoint->systems.count; i++)
        td_definition_release(world, checkpoint->systems.items[i].definition);
    TD_RELEASE(&world->heap, checkpoint->progress);
    TD_RELEASE(&world->heap, checkpoint->systems);
    td_free(&world->heap, checkpoint, sizeof *checkpoint);
}

static bool copy_schedule(tide_world *world, td_checkpoint *checkpoint) {
    const td_state *state = &world->state;
    td_systems *systems = &world->schedule->systems;
    if (!TD_RESERVE(&world->heap, checkpoint->progress, state->progress.count) ||
        !TD_RESERVE(&world->heap, checkpoint->systems, systems->count))
        return false;
    for (size_t i = 0; i < state->progress.count; i++) {
        const td_progress *progress = state->progress.items[i];
        td_progress *copy = td_progress_new(&world->heap, progress->name);
        if (!copy) return false;
        char *name = copy->name;
        *copy = *progress;
        copy->name = name;
        copy->event = td_progress_backlog(state, progress);
        checkpoint->progress.items[checkpoint->progress.count++] = copy;
    }
    for (size_t i = 0; i < systems->count; i++) {
        size_t at = 0;
        while (state->progress.items[at] != systems->items[i].progress) at++;
        systems->items[i].recent = false;
        systems->items[i].definition->references++;
        checkpoint->systems.items[i] = systems->items[i];
        checkpoint->systems.items[i].progress = checkpoint->progress.items[at];
    }
    checkpoint->systems.count = systems->count;
    checkpoint->fixed = world->schedule->fixed;
    return true;
}

tide_status td_schedule_checkpoint(tide_world *world) {
    td_schedule *schedule = td_schedule_of(world);
    if (schedule) schedule->checkpoint = td_alloc_zero(&world->heap, sizeof(td_checkpoint));
    if (!schedule || !schedule->checkpoint) return TIDE_NO_MEMORY;
    if (!copy_schedule(world, schedule->checkpoint)) {
        free_checkpoint(world);
        return TIDE_NO_MEMORY;
    }
    td_observers_checkpoint(world);
    return TIDE_OK;
}

tide_status td_schedule_commit(tide_world *world) {
    if (!world->schedule) return TIDE_OK;
    TD_TRY(td_schedule_order(world, false));
    free_checkpoint(world);
    td_observers_end_checkpoint(world, false);
    return TIDE_OK;
}

static void swap_bytes(void *a, void *b, size_t size) {
    for (size_t i = 0; i < size; i++) {
        char byte = ((char *)a)[i];
        ((char *)a)[i] = ((char *)b)[i];
        ((char *)b)[i] = byte;
    }
}

// The checkpoint takes what is being given up, and frees it.
void td_schedule_rollback(tide_world *world) {
    td_schedule *schedule = world->schedule;
    if (!schedule) return;
    td_checkpoint *checkpoint = schedule->checkpoint;
    td_state *state = &world->state;
    swap_bytes(&schedule->systems, &checkpoint->systems, sizeof schedule->systems);
    swap_bytes(&state->progress, &checkpoint->progress, sizeof state->progress);
    for (size_t i = 0; i < state->progress.count; i++) {
        td_progress *progress = state->progress.items[i];
        progress->event = td_next_event(state, progress->on) - progress->event;
    }
    for (size_t i = 0; i < schedule->systems.count; i++)
        schedule->order.items[schedule->systems.items[i].position] = (uint32_t)i;
    schedule->order.count = schedule->systems.count;
    schedule->stale = schedule->unchecked = true;
    schedule->fixed = checkpoint->fixed;
    td_count_readers(world);
    free_checkpoint(world);
    td_observers_end_checkpoint(world, true);
}
