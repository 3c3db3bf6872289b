// Routes that list, start, move and cancel timers.
#include "timers.h"

#include "value.h"

#include <inttypes.h>
#include <math.h>

static bool list_first(ti_request *request, tide_entity entity, size_t most, tide_bytes *list) {
    if (!ti_append(request, list, (tide_string){NULL, most * sizeof(tide_timer_info)})) return false;
    list->length =
        tide_timer_list(request->world, entity, TI_ITEMS(tide_timer_info, *list), most) * sizeof(tide_timer_info);
    return true;
}

bool ti_list_timers(ti_request *request, tide_entity entity, tide_bytes *list) {
    return list_first(request, entity, tide_timer_count(request->world), list);
}

bool ti_keep_timer(ti_request *request, ti_undo *undo, const tide_timer_info *timer) {
    ti_kept_timer one = {timer->kind, timer->seconds, timer->entity, timer->type, {0}, timer->timer};
    tide_place event = {tide_type_get(request->world, timer->type), (void *)timer->value};
    if (timer->kind == TIDE_TIMER_SEND && !ti_keep(request, &one.event, event)) return false;
    if (ti_append(request, &undo->timers, (tide_string){(const char *)&one, sizeof one})) return true;
    ti_kept_free(&one.event);
    return false;
}

bool ti_keep_removal_timer(ti_request *request, ti_undo *undo) {
    tide_bytes list = {0};
    bool done = ti_list_timers(request, request->entity, &list);
    for (size_t i = 0; done && i < TI_COUNT(tide_timer_info, list); i++) {
        const tide_timer_info *timer = &TI_ITEMS(tide_timer_info, list)[i];
        if (timer->kind == TIDE_TIMER_REMOVE && timer->type == request->type->id)
            done = ti_keep_timer(request, undo, timer);
    }
    tide_bytes_free(&list);
    return done;
}

static bool start_timer(ti_request *request, const ti_kept_timer *timer) {
    tide_world *world = request->world;
    if (timer->kind == TIDE_TIMER_DESTROY)
        return ti_check(request, tide_destroy_after(world, timer->seconds, timer->entity));
    if (timer->kind == TIDE_TIMER_REMOVE)
        return ti_check(request, tide_remove_after_id(world, timer->seconds, timer->entity, timer->type));
    const tide_type *type = tide_type_get(world, timer->type);
    if (!type) return true;
    void *value = ti_kept_as(request, &timer->event, type);
    if (!value) return false;
    bool done = ti_check(request, tide_send_after_id(world, timer->seconds, timer->entity, type->id, value));
    tide_value_free(type, value);
    return done;
}

static bool move_timer_back(ti_request *request, const ti_undo *undo) {
    tide_status status = tide_timer_set(request->world, undo->id, fmax(undo->seconds - tide_time(request->world), 0));
    return status == TIDE_ABSENT ? ti_refuse(request, TI_NOT_FOUND, "it has fired") : ti_check(request, status);
}

// Ids rise with each timer, so that of the one just started is the highest.
static bool find_restarted(ti_request *request, const ti_kept_timer *timer, tide_timer *id) {
    tide_bytes list = {0};
    bool done = ti_list_timers(request, timer->entity, &list);
    for (size_t i = 0; done && i < TI_COUNT(tide_timer_info, list); i++) {
        const tide_timer_info *one = &TI_ITEMS(tide_timer_info, list)[i];
        if (one->kind == timer->kind && one->type == timer->type && one->timer > *id) *id = one->timer;
    }
    tide_bytes_free(&list);
    return done;
}

// A timer that starts again has a new id, which the older entries that moved it must follow.
static bool restart_timer(ti_request *request, const ti_kept_timer *timer) {
    bool done = start_timer(request, timer);
    const tide_bytes *undos = &request->inspector->undos;
    for (size_t i = 0; done && i < TI_COUNT(ti_undo, *undos); i++) {
        ti_undo *older = &TI_ITEMS(ti_undo, *undos)[i];
        if (older->revert == move_timer_back && older->id == timer->id)
            done = find_restarted(request, timer, &older->id);
    }
    return done;
}

bool ti_restart_timers(ti_request *request, const ti_undo *undo) {
    for (size_t i = 0; i < TI_COUNT(ti_kept_timer, undo->timers); i++)
        if (!restart_timer(request, &TI_ITEMS(ti_kept_timer, undo->timers)[i])) return false;
    return true;
}

bool ti_retarget_events(ti_request *request, tide_entity_fn new_id, void *context) {
    tide_bytes list = {0};
    ti_undo events = {0};
    bool done = ti_list_timers(request, 0, &list);
    for (size_t i = 0; done && i < TI_COUNT(tide_timer_info, list); i++) {
        const tide_timer_info *timer = &TI_ITEMS(tide_timer_info, list)[i];
        if (timer->kind == TIDE_TIMER_SEND && new_id(context, timer->entity) != timer->entity)
            done = ti_keep_timer(request, &events, timer);
    }
    ti_undo_remap(&events, new_id, context);
    for (size_t i = 0; done && i < TI_COUNT(ti_kept_timer, events.timers); i++) {
        const ti_kept_timer *timer = &TI_ITEMS(ti_kept_timer, events.timers)[i];
        done = restart_timer(request, timer) && ti_check(request, tide_timer_set(request->world, timer->id, INFINITY));
    }
    ti_undo_release(&events);
    tide_bytes_free(&list);
    return done;
}

static void write_timer(ti_request *request, const tide_timer_info *timer) {
    static const char *const kinds[] = {"send", "remove", "destroy"};
    tide_json *json = &request->reply;
    const tide_type *type = tide_type_get(request->world, timer->type);
    tide_json_open(json, NULL, '{');
    ti_json_unsigned(json, "id", timer->timer);
    ti_json_string(json, "kind", kinds[timer->kind]);
    tide_json_float(json, "seconds", timer->seconds);
    ti_json_entity(json, "entity", timer->entity);
    ti_json_string(json, "name", tide_name(request->world, timer->entity));
    ti_json_string(json, "type", type ? type->name : NULL);
    if (timer->value) ti_show(request, (tide_place){type, (void *)timer->value}, ti_text(""), 0, TI_DEFAULT_LIMIT);
    tide_json_close(json, '}');
}

void ti_get_timers(ti_request *request) {
    uint64_t limit = 0;
    tide_bytes list = {0};
    if (!ti_expect_arguments(request, "limit") || !ti_argument_limit(request, &limit) ||
        !list_first(request, request->entity, (size_t)limit, &list))
        return;
    if (!request->entity) ti_json_unsigned(&request->reply, "count", tide_timer_count(request->world));
    tide_json_open(&request->reply, "timers", '[');
    for (size_t i = 0; i < TI_COUNT(tide_timer_info, list); i++)
        write_timer(request, &TI_ITEMS(tide_timer_info, list)[i]);
    tide_json_close(&request->reply, ']');
    tide_bytes_free(&list);
}

static bool read_seconds(ti_request *request, double *seconds) {
    return ti_read_body(request, tide_type_get(request->world, TIDE_F64), seconds);
}

static void move_timer(ti_request *request, double seconds) {
    tide_bytes list = {0};
    if (!ti_list_timers(request, 0, &list)) return;
    const tide_timer_info *timer = NULL;
    for (size_t i = 0; i < TI_COUNT(tide_timer_info, list); i++)
        if (TI_ITEMS(tide_timer_info, list)[i].timer == request->id) timer = &TI_ITEMS(tide_timer_info, list)[i];
    bool cancels = seconds == INFINITY;
    ti_undo undo = {.revert = cancels ? ti_restart_timers : move_timer_back, .id = request->id};
    if (timer) undo.seconds = tide_time(request->world) + timer->seconds;
    if (!timer)
        ti_refuse(request, TI_NOT_FOUND, "timer %" PRIu64 " has fired or was cancelled", request->id);
    else if ((!cancels || ti_keep_timer(request, &undo, timer)) &&
             ti_check(request, tide_timer_set(request->world, request->id, seconds)))
        ti_undo_push(request, &undo, cancels ? "cancelling" : "moving", "a timer");
    ti_undo_release(&undo);
    tide_bytes_free(&list);
}

void ti_move_timer(ti_request *request) {
    double seconds = 0;
    if (read_seconds(request, &seconds)) move_timer(request, seconds);
}

void ti_cancel_timer(ti_request *request) { move_timer(request, INFINITY); }

// Undoing starts the timer that this one replaces, or else one that never fires, which cancels it.
void ti_start_timer(ti_request *request) {
    if (!ti_expect_arguments(request, "type")) return;
    const char *name = ti_argument_text(request, "type").data;
    const tide_type *type = name ? ti_expect_struct(request, name) : NULL;
    if (name && (!type || !ti_expect_writable(request, &type->attributes, name))) return;
    ti_kept_timer fresh = {
        .kind = name ? TIDE_TIMER_REMOVE : TIDE_TIMER_DESTROY, .entity = request->entity, .type = name ? type->id : 0};
    tide_timer_info old = {.kind = fresh.kind, .seconds = INFINITY, .entity = fresh.entity, .type = fresh.type};
    tide_bytes list = {0};
    if (!read_seconds(request, &fresh.seconds) || !ti_list_timers(request, request->entity, &list)) return;
    for (size_t i = 0; i < TI_COUNT(tide_timer_info, list); i++) {
        const tide_timer_info *timer = &TI_ITEMS(tide_timer_info, list)[i];
        if (timer->kind == old.kind && timer->type == old.type) old = *timer;
    }
    ti_undo undo = {.revert = ti_restart_timers, .entity = request->entity};
    if (ti_keep_timer(request, &undo, &old) && start_timer(request, &fresh))
        ti_undo_push(request, &undo, "starting", "a timer");
    ti_undo_release(&undo);
    tide_bytes_free(&list);
}
