// Keeps and drops the events of systems whose phase is passed over. See passing.h.
#include "schedule/passing.h"

#include "schedule/systems.h"
#include "storage/backlog.h"

static bool reads_events(const td_system *system) {
    return system->definition && system->enabled && system->progress->on;
}

tide_status td_passing_hold(tide_world *world, td_system *system) {
    td_progress *progress = system->progress;
    td_passing *passing = &system->passing;
    if (!reads_events(system)) return TIDE_OK;
    bool first = passing->marked || !progress->held;
    if (first) {
        TD_TRY(td_backlog_keep(&world->state, progress, passing->marked ? passing->kept : UINT64_MAX));
        *passing = (td_passing){0};
        progress->held = true;
    }
    if (!progress->renders) {
        if (!first) td_backlog_drop(&world->state, progress, UINT64_MAX);
        return TIDE_OK;
    }
    if (passing->step == world->schedule->steps) return TIDE_OK;
    uint64_t undecided = td_backlog_undecided(&world->state, progress), expired = passing->by_step[0];
    uint64_t fresh = undecided > passing->graced ? undecided - passing->graced : 0;
    if (fresh > UINT32_MAX) fresh = UINT32_MAX;
    td_backlog_drop(&world->state, progress, expired);
    memmove(passing->by_step, passing->by_step + 1, sizeof passing->by_step - sizeof *passing->by_step);
    passing->by_step[TD_GRACE_STEPS - 1] = (uint32_t)fresh;
    passing->graced += fresh - expired;
    passing->step = world->schedule->steps;
    return TIDE_OK;
}

void td_passing_resume(tide_world *world, td_system *system) {
    td_backlog_drop(&world->state, system->progress, system->passing.graced);
    system->passing = (td_passing){0};
}

static void mark_waiting_events(const td_state *state, td_system *system) {
    system->passing = (td_passing){.marked = true, .kept = td_backlog_undecided(state, system->progress)};
}

void td_passing_restart(const tide_world *world, const td_state *state, td_system *system) {
    system->passing = (td_passing){0};
    if (td_phase_of(world, system->definition->desc.phase)->disabled && !system->progress->held)
        mark_waiting_events(state, system);
}

tide_status td_passing_switch(tide_world *world, tide_phase phase, bool enabled) {
    const td_systems *systems = &world->schedule->systems;
    td_state *state = &world->state;
    for (size_t i = 0; enabled && i < systems->count; i++) {
        const td_system *system = &systems->items[i];
        if (reads_events(system) && system->definition->desc.phase == phase &&
            !TD_RESERVE(&world->heap, system->progress->pauses, system->progress->pauses.count + 1))
            return TIDE_NO_MEMORY;
    }
    for (size_t i = 0; i < systems->count; i++) {
        td_system *system = &systems->items[i];
        if (!system->definition || system->definition->desc.phase != phase) continue;
        if (!enabled) {
            if (!system->passing.graced) mark_waiting_events(state, system);
            continue;
        }
        uint64_t kept = system->passing.marked ? system->passing.kept : 0;
        if (reads_events(system) && td_backlog_undecided(state, system->progress) > kept) {
            (void)td_backlog_keep(state, system->progress, kept);
            td_backlog_drop(state, system->progress, UINT64_MAX);
        }
        system->passing = (td_passing){0};
    }
    return TIDE_OK;
}
