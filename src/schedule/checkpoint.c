// Records the schedule for a transaction, and puts it back. See checkpoint.h.
#include "schedule/checkpoint.h"

#include "schedule/systems.h"
#include "world/backup.h"
#include "world/handover.h"
#include "world/observers.h"

// Most transactions only add systems, which a rollback can simply remove. So nothing is copied until
// td_schedule_preserve says that more is about to change.
typedef struct td_checkpoint {
    struct td_checkpoint *outer;
    uint64_t mark;         // the world's serial as it began
    size_t progress_count; // those after them in the state's table belong to new systems, until it is preserved
    size_t phase_changes;  // the length of the phases' journal as it began
    td_pace fixed;
    bool preserved;
    td_systems systems;         // whose progress is among the copies
    td_progress_table progress; // copies, with `event` holding the backlog: event numbers are not state
} td_checkpoint;

tide_status td_schedule_checkpoint(tide_world *world, bool lenient) {
    td_schedule *schedule = td_schedule_of(world);
    td_checkpoint *checkpoint = schedule ? td_alloc(&world->heap, sizeof *checkpoint) : NULL;
    if (!checkpoint) return TIDE_NO_MEMORY;
    *checkpoint = (td_checkpoint){.outer = schedule->checkpoint,
                                  .mark = ++world->serial,
                                  .progress_count = world->state.progress.count,
                                  .phase_changes = schedule->phases.journal.count,
                                  .fixed = schedule->fixed};
    schedule->checkpoint = checkpoint;
    if (lenient) schedule->lenient_since = checkpoint->mark;
    td_observers_checkpoint(world);
    return TIDE_OK;
}

tide_status td_schedule_preserve(tide_world *world) {
    TD_TRY(td_require_whole(world, "changing a system"));
    td_checkpoint *checkpoint = world->schedule ? world->schedule->checkpoint : NULL;
    if (!checkpoint || checkpoint->preserved) return TIDE_OK;
    const td_state *state = &world->state;
    const td_systems *systems = td_live_systems(world->schedule);
    if (!TD_RESERVE(&world->heap, checkpoint->systems, systems->count)) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < checkpoint->progress_count; i++) {
        td_progress *copy = td_progress_copy(&world->heap, &checkpoint->progress, state->progress.items[i]);
        if (!copy) {
            td_progress_table_free(&world->heap, &checkpoint->progress);
            return TIDE_NO_MEMORY;
        }
        copy->event = td_progress_backlog(world->transaction->saved ? &world->transaction->state : state, copy);
    }
    for (size_t i = 0; i < systems->count && systems->items[i].handle < checkpoint->mark; i++) {
        td_system copy = systems->items[i];
        copy.definition->references++;
        copy.progress = td_progress_find(&checkpoint->progress, copy.definition->desc.name);
        checkpoint->systems.items[checkpoint->systems.count++] = copy;
    }
    checkpoint->preserved = true;
    return TIDE_OK;
}

static td_checkpoint *pop_checkpoint(td_schedule *schedule) {
    td_checkpoint *checkpoint = schedule->checkpoint;
    schedule->checkpoint = checkpoint->outer;
    if (schedule->lenient_since == checkpoint->mark) {
        schedule->lenient_since = 0;
        schedule->doubtful = false;
    }
    return checkpoint;
}

static void free_checkpoint(tide_world *world, td_checkpoint *checkpoint) {
    td_progress_table_free(&world->heap, &checkpoint->progress);
    for (size_t i = 0; i < checkpoint->systems.count; i++)
        td_definition_release(world, checkpoint->systems.items[i].definition);
    TD_RELEASE(&world->heap, checkpoint->systems);
    td_free(&world->heap, checkpoint, sizeof *checkpoint);
}

void td_schedule_abandon(tide_world *world) { free_checkpoint(world, pop_checkpoint(world->schedule)); }

tide_status td_schedule_commit(tide_world *world) {
    td_schedule *schedule = world->schedule;
    if (!schedule) return TIDE_OK;
    if (schedule->doubtful && !schedule->checkpoint->outer) TD_TRY(td_schedule_order(world, 0));
    td_schedule_abandon(world);
    if (!schedule->checkpoint) td_phases_commit(world);
    td_observers_end_checkpoint(world);
    return TIDE_OK;
}

static void name_systems(const td_systems *systems, bool present) {
    for (size_t i = 0; i < systems->count; i++)
        systems->items[i].definition->label->system = present ? systems->items[i].handle : 0;
}

// Swaps the recorded systems with the current ones, so that freeing the checkpoint frees those being discarded.
static void exchange(tide_world *world, td_checkpoint *checkpoint) {
    td_schedule *schedule = world->schedule;
    td_state *state = &world->state;
    td_systems systems = *td_live_systems(schedule);
    td_progress_table table = state->progress;
    schedule->systems = checkpoint->systems;
    state->progress = checkpoint->progress;
    checkpoint->systems = systems;
    checkpoint->progress = table;
    name_systems(&checkpoint->systems, false);
    name_systems(&schedule->systems, true);
    for (size_t i = 0; i < state->progress.count; i++) {
        td_progress *progress = state->progress.items[i];
        progress->event = td_next_event(state, progress->on) - progress->event;
    }
    schedule->stale = schedule->unchecked = true;
    td_count_readers(world);
}

// The newest system with a handle between the two, or NULL. A release may declare others, which are to stay.
static td_system *newest_between(td_schedule *schedule, uint64_t mark, uint64_t end) {
    td_system *all = schedule->systems.items;
    for (size_t i = schedule->systems.count; i-- > 0 && all[i].handle > mark;)
        if (all[i].handle <= end && all[i].definition) return &all[i];
    return NULL;
}

void td_schedule_carry_progress(tide_world *world, td_state *backup) {
    if (world->schedule->checkpoint->preserved) return;
    td_progress_table live = world->state.progress;
    world->state.progress = backup->progress;
    backup->progress = live;
}

void td_schedule_rollback(tide_world *world) {
    td_schedule *schedule = world->schedule;
    if (!schedule) return;
    td_checkpoint *checkpoint = pop_checkpoint(schedule);
    uint64_t end = world->serial;
    schedule->fixed = checkpoint->fixed;
    td_observers_undo(world, checkpoint->mark);
    if (checkpoint->preserved) exchange(world, checkpoint);
    for (td_system *system; (system = newest_between(schedule, checkpoint->mark, end));) td_system_drop(world, system);
    td_phases_undo(world, checkpoint->phase_changes);
    free_checkpoint(world, checkpoint);
    td_observers_end_checkpoint(world);
}
