// One frame: the phases in order, and each system's turn.
//
// Any callback may declare or remove systems, which moves them, so a system is looked up again after each.
#include "base/threads.h"
#include "schedule/checkpoint.h"
#include "schedule/systems.h"
#include "storage/backlog.h"
#include "transaction/transaction.h"
#include "world/timers.h"
#include "world/types.h"

#include <math.h>

// Thirty frames of 1/60 add up to just under half a second, and should count as one.
static const double NEARLY = 1 - 1e-9;

// What is left of `time` after its whole periods.
static double left_over(double time, double period) {
    double left = fmod(time, period);
    return left < period * NEARLY ? left : 0;
}

typedef struct running {
    tide_world *world;
    td_turn *turn;
    const tide_system_desc *desc;
    tide_query *query;
    tide_run run;
    size_t entities;
    td_remainder remainder;
    bool due; // it has had its turn, even if `when` refused it
    bool ran;
} running;

// NULL if it has been removed.
static td_system *system_of_turn(const tide_world *world, const td_turn *turn) {
    const td_systems *systems = &world->schedule->systems;
    if (turn->index < systems->count && systems->items[turn->index].handle == turn->handle)
        return systems->items[turn->index].definition ? &systems->items[turn->index] : NULL;
    return td_system_of(world, turn->handle);
}

static td_system *system_of(const running *r) { return system_of_turn(r->world, r->turn); }

// A callback may end with a call that found nothing to remove, which is no error.
static tide_status outcome(tide_status status) { return status == TIDE_ABSENT ? TIDE_OK : status; }

static tide_status run_loop(running *r, uint64_t since) {
    const tide_system_desc *desc = r->desc;
    td_loop_desc loop = {.each = desc->each,
                         .context = desc->context,
                         .dt = r->run.dt,
                         .since = since,
                         .may_split = desc->parallel,
                         .read_only = desc->parallel && !desc->begin,
                         .event = r->run.event,
                         .event_number = r->run.event_number,
                         .target = r->run.target,
                         .remainder = r->query->filter.watches && !desc->on ? &r->remainder : NULL};
    if (desc->begin) TD_TRY(outcome(desc->begin(&r->run, &loop.may_split)));
    if (TD_UNLIKELY(r->world->schedule->stale) && loop.may_split) td_schedule_refresh(r->world);
    tide_status status = td_loop_run(r->query, &loop, &r->entities);
    tide_status ended = desc->end ? outcome(desc->end(&r->run)) : TIDE_OK;
    return ended == TIDE_OK ? status : ended;
}

static tide_status run_once(running *r, uint64_t since) {
    if (r->desc->run) TD_TRY(outcome(r->desc->run(&r->run)));
    return r->desc->each ? run_loop(r, since) : TIDE_OK;
}

static bool has_changed(const running *r, tide_entity target, uint64_t since) {
    const td_state *state = &r->world->state;
    return tide_query_matches(r->query, target) &&
           (td_filter_changed(&r->query->filter, state, td_slot(target), since) ||
            td_unfinished_has(&state->unfinished, since, target));
}

// The events that a turn leaves wait for the next, so the changes that their targets are tested for must too.
static void leave_targets(running *r, const td_queue *queue, uint64_t end, uint64_t since) {
    for (uint64_t number = r->run.event_number; number < end; number++) {
        tide_entity target = td_queue_target(queue, number);
        if (has_changed(r, target, since)) td_remainder_add(r->world, &r->remainder, &target, 1);
    }
}

static tide_status run_events(running *r, uint64_t since) {
    const td_state *state = &r->world->state;
    const td_queue *queue = td_type_data_of(state, r->desc->on).queue;
    uint64_t end = td_next_event(state, r->desc->on), number = 0;
    tide_status status = TIDE_OK;
    while (queue && status == TIDE_OK) {
        td_system *system = system_of(r);
        if (!system || !system->enabled || system->progress->on != r->desc->on) break;
        if (!td_backlog_take(state, system->progress, end, &number)) return TIDE_OK;
        r->run.event = td_queue_value(queue, number);
        r->run.event_number = number;
        r->run.target = td_queue_target(queue, number);
        if (!r->query || has_changed(r, r->run.target, since)) status = run_once(r, since);
    }
    if (r->run.event && r->query && r->query->filter.watches) leave_targets(r, queue, end, since);
    return status;
}

// Moves the timer of a system that has a period, and says whether it is due.
static bool is_due(td_turn *turn, td_progress *progress, double every, double dt) {
    progress->timer += dt;
    progress->elapsed += dt;
    if (turn->over || progress->timer < every * NEARLY) return false;
    progress->timer = left_over(progress->timer, every);
    return turn->over = true;
}

// When entities are packed decides the order of later loops. So running a presentation phase by itself packs none.
static tide_status pack_changes(tide_world *world) {
    if (world->schedule->looking) return TIDE_OK;
    td_moves_end_loans(&world->moves);
    return td_state_needs_pack(&world->state) ? td_state_pack(&world->state) : TIDE_OK;
}

static tide_status work(running *r) {
    td_system *system = system_of(r);
    TD_TRY(pack_changes(r->world));
    if (r->query) TD_TRY(td_query_prepare(r->query));
    if (r->query && r->query->filter.watches && !system->progress->renders) td_query_watch(r->query);
    r->ran = true;
    r->remainder.everything = !r->desc->on; // until its loop begins
    system->progress->held = false;
    system->progress->started |= r->desc->phase == TIDE_STARTUP;
    tide_status status = r->desc->on ? run_events(r, system->progress->since) : run_once(r, system->progress->since);
    bool looked = r->query && r->query->filter.watches && (!r->desc->on || r->run.event);
    if (status == TIDE_OK) r->remainder.everything = false;
    system = looked ? system_of(r) : NULL;
    if (system && td_watch_alike(system->definition, r->turn->definition))
        td_consume(r->world, &system->progress->since, &r->remainder);
    if (TD_UNLIKELY(r->remainder.entities.items)) TD_RELEASE(&r->world->heap, r->remainder.entities);
    return status;
}

// A startup system that fails leaves no half-built level behind, and has not started.
static tide_status work_or_undo(running *r) {
    tide_world *world = r->world;
    tide_serial since = ++world->serial;
    uint64_t failures = td_atomic_get(&world->heap.failures);
    size_t deferred = world->deferred.queue.count;
    TD_TRY(td_startup_begin(world));
    tide_status status = work(r);
    if (status == TIDE_OK) return td_transaction_commit(world);
    char message[TD_MESSAGE_SIZE];
    td_explain_status(world, status, failures);
    memcpy(message, tide_error(world), sizeof message);
    td_deferred_drop(world, deferred);
    td_transaction_rollback(world);
    r->turn->definition->failed = true;
    if (r->desc->undone) r->desc->undone(r->desc->context, since);
    return td_fail(&world->heap, status, "%s", message);
}

static tide_status take_turn(running *r, td_progress *progress) {
    bool open = true;
    if (!r->desc->when) progress->held = false; // its phase was passed over, and no longer is
    if (r->desc->every > 0) {
        if (!is_due(r->turn, progress, r->desc->every, r->run.dt)) return TIDE_OK;
        r->run.dt = progress->elapsed;
        progress->elapsed = 0; // even if `when` refuses the turn, since time spent held is in no `dt`
    } else if (r->turn->over) {
        return TIDE_OK;
    }
    r->due = true;
    r->turn->definition->erring = false;
    r->world->schedule->dt = r->run.dt;
    tide_status status = r->desc->when ? outcome(r->desc->when(&r->run, &open)) : TIDE_OK;
    td_system *system = system_of(r);
    if (!system) return status;
    if (status != TIDE_OK || !open) {
        tide_status held = td_backlog_hold(&r->world->state, system->progress);
        return status == TIDE_OK ? held : status;
    }
    return r->desc->phase == TIDE_STARTUP ? work_or_undo(r) : work(r);
}

// Few callers look at the status of a destroy or a send, so marking a system parallel could break it unnoticed.
static void warn_of_refusal(tide_world *world, td_definition *definition) {
    td_atomic_set(&world->refused, false);
    if (definition->warned) return;
    definition->warned = true;
    tide_warn(world, "system '%s' is parallel, so its calls that change the world or draw random numbers did nothing",
              definition->desc.name);
}

static void report(tide_world *world, td_turn *turn, tide_status status) {
    td_definition *definition = turn->definition;
    char message[TD_MESSAGE_SIZE];
    turn->over = true;
    td_fail(&world->heap, status, "system '%s': %s", definition->desc.name, tide_error(world));
    memcpy(message, tide_error(world), sizeof message);
    td_report_error(world);
    definition->erring = true;
    if (!definition->error) definition->error = td_alloc(&world->heap, sizeof message);
    if (definition->error) memcpy(definition->error, message, sizeof message);
}

static void add_turn(tide_system_total *sum, const running *r, double seconds) {
    sum->runs += r->ran;
    sum->entities += r->entities;
    sum->seconds += seconds;
}

// A turn that `when` refused takes time too, which belongs to this system and not to the next.
static void bill(const running *r, td_system *system, double seconds) {
    uint64_t step = r->world->schedule->steps;
    if (system->billed_step != step) system->frame = (tide_system_total){0};
    system->billed_step = step;
    add_turn(&system->frame, r, seconds);
    add_turn(&system->total, r, seconds);
    if (r->ran) system->entities = r->entities;
}

// `*clock` is when the system before it ended, which spares reading the clock twice.
static void run_system(tide_world *world, td_turn *turn, double dt, double *clock) {
    const tide_system_desc *desc = &turn->definition->desc;
    running r = {.world = world,
                 .turn = turn,
                 .desc = desc,
                 .query = turn->definition->query,
                 .run = {.world = world, .context = desc->context, .dt = dt}};
    td_system *system = system_of(&r);
    if (!system || !system->enabled ||
        (desc->phase == TIDE_STARTUP && (system->progress->started || turn->definition->failed)))
        return;
    uint64_t failures = td_atomic_get(&world->heap.failures);
    world->maker = (td_maker){turn->definition->serial, desc->name, ++world->turns};
    tide_status status = take_turn(&r, system->progress);
    world->maker = (td_maker){0};
    if (td_atomic_get(&world->refused)) warn_of_refusal(world, turn->definition);
    if (status != TIDE_OK) {
        td_explain_status(world, status, failures);
        report(world, turn, status);
    }
    // Each system's changes are packed by themselves, so that it makes no difference whether a system that only looks
    // comes between two others.
    if ((status = pack_changes(world)) != TIDE_OK) report(world, turn, status);
    if (!r.due) return;
    double now = td_seconds(), seconds = now - *clock;
    *clock = now;
    if ((system = system_of(&r))) bill(&r, system, seconds);
}

static unsigned take_fixed_steps(td_clock *clock, td_pace pace) {
    unsigned steps = 0;
    clock->fixed_time += clock->dt;
    for (; steps < pace.max_steps && clock->fixed_time >= pace.seconds * NEARLY; steps++)
        clock->fixed_time = clock->fixed_time < pace.seconds ? 0 : clock->fixed_time - pace.seconds;
    clock->fixed_time = left_over(clock->fixed_time, pace.seconds);
    return steps;
}

// An error in the phase's `when` closes it for the rest of the frame.
static bool phase_is_open(tide_world *world, td_stint *stint, double dt, double *clock) {
    td_schedule *schedule = world->schedule;
    if (stint->over || td_phase_at(&schedule->phases, stint->phase)->disabled) return false;
    if (!stint->gate || !stint->gate->when) return true;
    bool open = true;
    uint64_t failures = td_atomic_get(&world->heap.failures);
    schedule->dt = dt;
    tide_run run = {.world = world, .context = stint->gate->context, .dt = dt};
    tide_status status = outcome(stint->gate->when(&run, &open));
    if (status == TIDE_OK) status = pack_changes(world);
    *clock = td_seconds();
    if (status == TIDE_OK) return open;
    stint->over = true;
    td_explain_status(world, status, failures);
    td_fail(&world->heap, status, "phase '%s': %s", td_phase_at(&schedule->phases, stint->phase)->name,
            tide_error(world));
    td_report_error(world);
    return false;
}

// `forced` is for tide_phase_run.
static void run_stint(tide_world *world, td_stint *stint, double dt, bool forced, double *clock) {
    bool open = forced || phase_is_open(world, stint, dt, clock);
    for (size_t i = stint->first; i < stint->end; i++) {
        td_turn *turn = &world->schedule->turns.items[i];
        td_system *reader = turn->definition->desc.on ? system_of_turn(world, turn) : NULL;
        if (!open) {
            if (reader && td_passing_hold(world, reader) != TIDE_OK) report(world, turn, TIDE_NO_MEMORY);
            continue;
        }
        if (reader && !forced && reader->passing.graced) td_passing_resume(world, reader);
        td_system *billed = forced ? system_of_turn(world, turn) : NULL;
        if (billed) billed->frame = (tide_system_total){0}; // or runs would add up for as long as no step came
        run_system(world, turn, dt, clock);
        if (reader && (forced || td_phase_at(&world->schedule->phases, stint->phase)->disabled) &&
            (reader = system_of_turn(world, turn)))
            td_passing_restart(world, &world->state, reader);
    }
}

static void run_phases(tide_world *world, double dt) {
    td_schedule *schedule = world->schedule;
    td_pace pace = schedule->fixed;
    unsigned fixed_steps = take_fixed_steps(&world->state.clock, pace);
    td_stint *stints = schedule->stints.items;
    double clock = td_seconds();
    for (size_t first = 0, end = 0; first < schedule->stints.count; first = end) {
        bool fixed = stints[first].fixed;
        while (end < schedule->stints.count && stints[end].fixed == fixed) end++;
        for (unsigned pass = 0; pass < (fixed ? fixed_steps : 1); pass++)
            for (size_t i = first; i < end; i++) run_stint(world, &stints[i], fixed ? pace.seconds : dt, false, &clock);
    }
}

// Moves the systems that get no turns past the events that they will never read.
static void pass_over_events(tide_world *world, const td_systems *systems) {
    td_state *state = &world->state;
    for (size_t i = 0; i < systems->count; i++) {
        const td_system *system = &systems->items[i];
        td_progress *progress = system->progress;
        if (!progress->on) continue;
        if (progress->started && system->definition->desc.phase == TIDE_STARTUP)
            td_backlog_restart(state, progress, progress->on);
        if (system->definition->failed) (void)td_backlog_hold(state, progress);
        if (!system->enabled) (void)td_backlog_follow(state, progress, false);
    }
    // A restore may have brought the backlog of a system that is not declared.
    for (size_t i = 0; world->may_have_events && i < state->progress.count; i++)
        if (!tide_system_find(world, state->progress.items[i]->name))
            td_backlog_restart(state, state->progress.items[i], 0);
}

// Frees the events that every system has seen, or never will.
static void drop_events(tide_world *world) {
    td_state *state = &world->state;
    if (!world->schedule->looking) pass_over_events(world, td_live_systems(world->schedule));
    // Only a restore brings events of a type that no system has ever read.
    size_t types = world->may_have_events ? state->by_type.count : world->readers.count;
    world->may_have_events &= world->schedule->looking;
    for (tide_type_id type = 0; type < types; type++) {
        td_queue *queue = td_type_data_of(state, type).queue;
        if (queue) queue->demand = (struct td_demand){queue->next, 0};
    }
    for (size_t i = 0; i < state->progress.count; i++) {
        const td_progress *progress = state->progress.items[i];
        td_queue *queue = td_type_data_of(state, progress->on).queue;
        if (!queue) continue;
        if (progress->event < queue->demand.oldest) queue->demand.oldest = progress->event;
        queue->demand.awaited += td_backlog_awaited(state, progress);
    }
    for (tide_type_id type = 0; type < types; type++) {
        td_queue *queue = td_type_data_of(state, type).queue;
        if (!queue || queue->first == queue->next) continue;
        td_queue_drop(&world->heap, queue, queue->demand.oldest);
        td_backlog_squeeze(state, type);
    }
}

// Lists the turns of one phase, or with TIDE_NO_PHASE of all. A phase with neither systems nor `when` gets no stint.
static void list_turns(td_schedule *schedule, tide_phase only) {
    size_t at = 0;
    for (tide_phase id = TIDE_STARTUP; id != TIDE_NO_PHASE; id = td_phase_at(&schedule->phases, id)->next) {
        const td_phase *phase = td_phase_at(&schedule->phases, id);
        bool wanted = only == TIDE_NO_PHASE || only == id;
        size_t first = schedule->turns.count;
        for (; at < schedule->order.count; at++) {
            const td_system *system = &schedule->systems.items[schedule->order.items[at]];
            if (system->definition->desc.phase != id) break;
            if (!wanted) continue;
            schedule->turns.items[schedule->turns.count++] =
                (td_turn){system->handle, schedule->order.items[at], system->definition, false};
            system->definition->references++;
        }
        if (!wanted || (first == schedule->turns.count && !phase->gate)) continue;
        if (phase->gate) phase->gate->references++;
        schedule->stints.items[schedule->stints.count++] =
            (td_stint){id, phase->gate, first, schedule->turns.count, phase->fixed, false};
    }
}

// Does all that may fail before a step, or a run of one phase. The pack comes last, since it alone changes the state.
static tide_status begin_turns(tide_world *world, tide_phase only, double dt) {
    TD_TRY(td_schedule_preserve(world));
    TD_TRY(td_before_change(world));
    td_schedule *schedule = td_schedule_of(world);
    if (!schedule || !TD_RESERVE(&world->heap, schedule->turns, schedule->systems.count) ||
        !TD_RESERVE(&world->heap, schedule->stints, TD_BUILT_IN_PHASES + schedule->phases.declared.count))
        return TIDE_NO_MEMORY;
    td_schedule_refresh(world);
    schedule->looking = only != TIDE_NO_PHASE && td_phase_at(&schedule->phases, only)->presentation;
    if (!schedule->looking) td_state_limit_clusters(&world->state); // since spawning fills clusters without a pack
    TD_TRY(pack_changes(world));
    list_turns(schedule, only);
    schedule->dt = dt;
    world->stepping = true;
    world->busy++;
    return TIDE_OK;
}

static tide_status end_turns(tide_world *world) {
    td_schedule *schedule = world->schedule;
    if (world->readers.count || world->may_have_events) drop_events(world);
    if (TD_UNLIKELY(world->state.unfinished.items)) td_drop_unclaimed_changes(&world->state);
    while (schedule->turns.count)
        td_definition_release(world, schedule->turns.items[--schedule->turns.count].definition);
    while (schedule->stints.count) td_gate_release(world, schedule->stints.items[--schedule->stints.count].gate);
    world->busy--;
    world->stepping = false;
    td_world_collect_types(world);
    return td_take_error(world);
}

tide_status tide_step(tide_world *world, double dt) {
    td_clock *clock = &world->state.clock;
    TD_TRY(td_require_idle(world, "step"));
    if (!isfinite(clock->time + dt) || dt < 0)
        return td_fail(&world->heap, TIDE_INVALID, "cannot step by %g: dt must be finite, and not negative", dt);
    TD_TRY(begin_turns(world, TIDE_NO_PHASE, dt));
    clock->time += dt;
    clock->dt = dt;
    clock->frame++;
    world->schedule->steps++;
    if (world->schedule->unchecked) td_schedule_check_names(world);
    if (world->state.timers.agenda.count) {
        td_fire_timers(world);
        if (pack_changes(world) != TIDE_OK) td_report_error(world);
    }
    run_phases(world, dt);
    return end_turns(world);
}

tide_status tide_phase_run(tide_world *world, tide_phase phase, double dt) {
    TD_TRY(td_require_idle(world, "running a phase"));
    if (!td_require_phase(world, phase, "tide_phase_run")) return TIDE_INVALID;
    if (!isfinite(dt) || dt < 0)
        return td_fail(&world->heap, TIDE_INVALID, "cannot run a phase for %g: dt must be finite, and not negative",
                       dt);
    TD_TRY(begin_turns(world, phase, dt));
    double clock = td_seconds();
    if (world->schedule->stints.count) run_stint(world, world->schedule->stints.items, dt, true, &clock);
    return end_turns(world);
}

double tide_time(const tide_world *world) { return world->state.clock.time; }
uint64_t tide_frame(const tide_world *world) { return world->state.clock.frame; }
double tide_dt(const tide_world *world) { return world->stepping ? world->schedule->dt : world->state.clock.dt; }

tide_status tide_set_fixed_step(tide_world *world, double seconds, unsigned max_steps) {
    TD_TRY(td_require_writable(world));
    if (!isfinite(seconds) || seconds <= 0)
        return td_fail(&world->heap, TIDE_INVALID, "the fixed step cannot be %g seconds; it must be above zero",
                       seconds);
    if (max_steps < 1 || max_steps > TIDE_MAX_FIXED_STEPS)
        return td_fail(&world->heap, TIDE_INVALID, "max_steps cannot be %u; it must be from 1 to %d", max_steps,
                       TIDE_MAX_FIXED_STEPS);
    if (!td_schedule_of(world)) return TIDE_NO_MEMORY;
    world->schedule->fixed = (td_pace){seconds, max_steps};
    return TIDE_OK;
}

double tide_fixed_alpha(const tide_world *world) {
    double seconds = (world->schedule ? world->schedule->fixed : TD_DEFAULT_PACE).seconds;
    return left_over(world->state.clock.fixed_time, seconds) / seconds;
}
