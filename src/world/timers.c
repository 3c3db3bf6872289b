// Setting, firing and listing timers. storage/timers.h holds them.
#include "world/timers.h"

#include "reflect/any.h"
#include "world/functions.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

tide_status td_check_seconds(tide_world *world, const char *call, double seconds) {
    if (seconds >= 0) return TIDE_OK;
    return td_fail(&world->heap, TIDE_INVALID, "%s cannot wait %g seconds; the time must be zero or more", call,
                   isnan(seconds) ? (double)NAN : seconds);
}

// `*due` is infinite for a timer that never fires.
static tide_status due_time(tide_world *world, const char *call, double seconds, double *due) {
    *due = world->state.clock.time + seconds;
    TD_TRY(td_check_seconds(world, call, seconds));
    return td_before_change(world);
}

// Whether a kernel has set this timer already, in a row that now runs again because an effect failed (see td_replay).
// If setting a timer was what failed, that is simply tried again.
static bool is_replayed_timer(tide_world *world) {
    td_replay *replay = world->functions ? &world->functions->replay : NULL;
    if (!replay || !replay->failed || world->read_only) return false;
    bool made = replay->effects > 0;
    replay->effects -= made;
    if (!made && replay->failed == &world->functions->timer) replay->failed = NULL;
    return made;
}

tide_status tide_send_after_id(tide_world *world, double seconds, tide_entity target, tide_type_id type,
                               const void *value) {
    double due = 0;
    if (is_replayed_timer(world)) return TIDE_OK;
    TD_TRY(due_time(world, "send_after", seconds, &due));
    const tide_type *found = td_require_struct(world, type, "event");
    if (!found) return TIDE_INVALID;
    if (isinf(due)) return TIDE_OK;
    void *copy = NULL;
    TD_TRY(td_value_new(found, value, &copy));
    td_separator data = {&world->heap, TIDE_TO_COPY, NULL};
    tide_status status = td_any_each(found, copy, td_separate, &data);
    td_separator_end(&data);
    if (status == TIDE_OK) status = td_timer_add_send(&world->state, due, target, found, copy);
    if (status != TIDE_OK) tide_value_free(found, copy);
    return status;
}

// With a zero `type` it destroys. An entity that is being destroyed takes a timer too, which then goes with it.
static tide_status set_entity_timer(tide_world *world, const char *call, double seconds, tide_entity entity,
                                    const tide_type *type) {
    double due = 0;
    tide_type_id id = type ? type->id : 0;
    if (is_replayed_timer(world)) return TIDE_OK;
    TD_TRY(due_time(world, call, seconds, &due));
    if (!tide_alive(world, entity) && !td_require_entity(world, entity))
        return td_fail(&world->heap, TIDE_INVALID, "%s: %s", call, tide_error(world));
    if (type && !tide_has_id(world, entity, id))
        return td_fail(&world->heap, TIDE_INVALID, "%s: entity %" PRIu64 " has no %s", call, entity, type->name);
    if (!isinf(due)) return td_timer_put(&world->state, due, entity, id);
    td_timers_cancel_removal(&world->state, td_slot(entity), id);
    return TIDE_OK;
}

tide_status tide_remove_after_id(tide_world *world, double seconds, tide_entity entity, tide_type_id type) {
    const tide_type *found = td_require_struct(world, type, "component");
    return found ? set_entity_timer(world, "remove_after", seconds, entity, found) : TIDE_INVALID;
}

tide_status tide_destroy_after(tide_world *world, double seconds, tide_entity entity) {
    return set_entity_timer(world, "destroy_after", seconds, entity, NULL);
}

// Unlike a host's effect it changes the world, but only in what no running system can read.
static void set_timer_for_kernel(tide_call *call) {
    tide_world *world = call->world;
    double seconds = *(const double *)call->arguments[TIDE_TIMER_SECONDS];
    tide_entity entity = *(const tide_entity *)call->arguments[TIDE_TIMER_ENTITY];
    uint32_t kind = *(const uint32_t *)call->arguments[TIDE_TIMER_KIND];
    tide_type_id type = *(const uint32_t *)call->arguments[TIDE_TIMER_TYPE];
    bool sealed = world->read_only;
    world->read_only = false;
    if (kind == TIDE_TIMER_SEND)
        call->failed = tide_send_after_id(world, seconds, entity, type, call->arguments[TIDE_TIMER_VALUE]) != TIDE_OK;
    else if (kind == TIDE_TIMER_REMOVE)
        call->failed = tide_remove_after_id(world, seconds, entity, type) != TIDE_OK;
    else
        call->failed = tide_destroy_after(world, seconds, entity) != TIDE_OK;
    world->read_only = sealed;
}

const tide_function *tide_timer_effect(tide_world *world) {
    if (!world->functions && !(world->functions = td_alloc_zero(&world->heap, sizeof *world->functions))) return NULL;
    td_function *effect = &world->functions->timer;
    effect->head = (tide_function){.name = "a timer", .kind = TIDE_EFFECT, .parameter_count = TIDE_TIMER_VALUE + 1};
    effect->head.parameters = effect->parameters;
    for (size_t i = 0; i < effect->head.parameter_count; i++) effect->parameters[i].by_value = true;
    effect->world = world;
    effect->call = set_timer_for_kernel;
    return &effect->head;
}

// A removal or a destruction cancels its own timer. One that fails for want of memory stays, for the next step.
static tide_status fire_timer(tide_world *world, uint32_t number) {
    td_state *state = &world->state;
    td_timer timer = *td_timer_at(&state->timers, number);
    if (timer.kind == TIDE_TIMER_REMOVE) return tide_remove_id(world, timer.entity, timer.type);
    if (timer.kind == TIDE_TIMER_DESTROY) return tide_destroy(world, timer.entity);
    tide_status status = tide_send_id(world, timer.entity, timer.type, td_timer_value(state, &timer));
    if (status != TIDE_NO_MEMORY) td_timer_cancel(state, number);
    return status;
}

void td_fire_timers(tide_world *world) {
    td_timers *timers = &world->state.timers;
    // Thirty frames of 1/60 add up to just under half a second, and should reach it.
    double time = world->state.clock.time, reached = time + fmin(time * 1e-11, 1e-6);
    td_timers_heapify(timers);
    while (timers->heap_count && timers->agenda.items[0].due <= reached) {
        uint64_t order = timers->agenda.items[0].order;
        tide_status status = fire_timer(world, timers->agenda.items[0].timer);
        if (status == TIDE_OK) continue;
        td_fail(&world->heap, status, "a timer could not fire: %s", tide_error(world));
        td_report_error(world);
        if (timers->heap_count && timers->agenda.items[0].order == order) return;
    }
}

size_t tide_timer_count(const tide_world *world) { return world->state.timers.agenda.count; }

// While timers are being listed, `seconds` holds the due time.
static int by_firing(const void *first, const void *second) {
    const tide_timer_info *a = first, *b = second;
    if (a->seconds != b->seconds) return a->seconds < b->seconds ? -1 : 1;
    return (a->timer > b->timer) - (a->timer < b->timer);
}

// `list` is in descending order or a heap, with the last to fire on top. This replaces that one with `info`.
static void replace_latest(tide_timer_info *list, size_t count, tide_timer_info info) {
    size_t hole = 0;
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && by_firing(&list[child + 1], &list[child]) > 0;
        if (by_firing(&list[child], &info) < 0) break;
        list[hole] = list[child];
    }
    list[hole] = info;
}

static int by_firing_reversed(const void *a, const void *b) { return by_firing(b, a); }

size_t tide_timer_list(const tide_world *world, tide_entity entity, tide_timer_info *out, size_t capacity) {
    const td_state *state = &world->state;
    size_t count = 0;
    for (size_t i = 0; out && capacity && i < state->timers.agenda.count; i++) {
        td_agenda_entry entry = state->timers.agenda.items[i];
        const td_timer *timer = td_timer_at(&state->timers, entry.timer);
        if (entity && timer->entity != entity) continue;
        const void *value = timer->kind == TIDE_TIMER_SEND ? td_timer_value(state, timer) : NULL;
        tide_timer_info info = {entry.order, timer->kind, timer->type, entry.due, timer->entity, value};
        if (count < capacity) {
            out[count++] = info;
            if (count == capacity) qsort(out, count, sizeof *out, by_firing_reversed);
        } else if (by_firing(&info, out) < 0) {
            replace_latest(out, count, info);
        }
    }
    if (count) qsort(out, count, sizeof *out, by_firing);
    for (size_t i = 0; i < count; i++) out[i].seconds = fmax(out[i].seconds - state->clock.time, 0);
    return count;
}

tide_status tide_timer_set(tide_world *world, tide_timer timer, double seconds) {
    td_timers *timers = &world->state.timers;
    double due = 0;
    TD_TRY(due_time(world, "a timer", seconds, &due));
    for (size_t i = 0; i < timers->agenda.count; i++) {
        if (timers->agenda.items[i].order != timer) continue;
        if (isinf(due))
            td_timer_cancel(&world->state, timers->agenda.items[i].timer);
        else
            td_timer_move(timers, timers->agenda.items[i].timer, due);
        return TIDE_OK;
    }
    return TIDE_ABSENT;
}
