// Observers, and the handler that takes their errors and those of systems.
#include <string.h>

#include "api/api.h"
#include "each/callback.h"
#include "each/routine.h"
#include "query/query.h"
#include "reload/script.h"
#include "state/message.h"
#include "state/object.h"
#include "state/table.h"
#include "value/read.h"

typedef struct observer_handle {
    const tl_class *of;
    tl_world *world; // which is its user value
    tide_observer id;
} observer_handle;

static void withdraw(void *owner) {
    tl_callback *callback = owner;
    callback->world = NULL;
    if (callback->id)
        tide_observer_remove(callback->core, callback->id);
    else
        tl_callback_free(callback);
}

static const tl_class handle_class = {"observer", NULL}, callback_class = {"observer", withdraw};

// An observer's anchored values.
enum { FUNCTION = 1, ROUTINE };

typedef struct change {
    const tl_callback *callback;
    tide_entity entity;
    tide_type_id type;
    tide_entity target; // of a link
} change;

static tl_location find_old_value(lua_State *L, const void *context) {
    const change *seen = context;
    const tide_world *core = tl_core(L, seen->callback->world);
    const void *old = seen->target ? tide_get_old_link_id(core, seen->entity, seen->type, seen->target)
                                   : tide_get_old_id(core, seen->entity, seen->type);
    return (tl_location){tide_type_get(core, seen->type), (void *)old, true};
}

// The new value is on top of the stack. Returns how many arguments it adds.
static int push_old_value(lua_State *L, const change *seen) {
    if (!seen->callback->takes_old) return 0;
    if (lua_isboolean(L, -1))
        lua_pushboolean(L, true);
    else
        tl_push_copy(L, seen->callback->world, find_old_value, seen, TL_WRITTEN, NULL);
    return 1;
}

static int change_arguments(lua_State *L) {
    const change *seen = lua_touserdata(L, 1);
    tl_world *world = seen->callback->world;
    lua_pushinteger(L, (lua_Integer)seen->entity);
    if (!seen->type) return 1;
    tl_component_push(L, world, seen->entity, tide_type_get(world->core, seen->type), false);
    return 2 + push_old_value(L, seen);
}

static tide_status interpret_change(const void *context) {
    const change *seen = context;
    return tl_callback_call(seen->callback, FUNCTION, change_arguments, seen, NULL);
}

static tide_status on_change(void *context, tide_world *core, tide_entity entity, tide_type_id type) {
    const tl_callback *callback = context;
    change seen = {callback, entity, type, 0};
    tide_batch batch;
    if (!callback->world) return TIDE_OK;
    // A world that ends in a finalizer may have lost its compiled code to another finalizer.
    if (callback->takes_old || callback->world->ending) return interpret_change(&seen);
    tl_batch_of_one(&batch, core, &entity, &seen);
    batch.columns[0] = (void *)tide_get_id(core, entity, type);
    return tl_routine_call(callback->routine, &batch, interpret_change);
}

static tide_status on_match(void *context, tide_world *core, tide_entity entity) {
    return on_change(context, core, entity, 0);
}

static int link_arguments(lua_State *L) {
    const change *seen = lua_touserdata(L, 1);
    tl_world *world = seen->callback->world;
    lua_pushinteger(L, (lua_Integer)seen->entity);
    lua_pushinteger(L, (lua_Integer)seen->target);
    tl_link_push(L, world, seen->entity, tide_type_get(world->core, seen->type), seen->target);
    return 3 + push_old_value(L, seen);
}

static tide_status interpret_link(const void *context) {
    const change *seen = context;
    return tl_callback_call(seen->callback, FUNCTION, link_arguments, seen, NULL);
}

static tide_status on_link(void *context, tide_world *core, tide_entity source, tide_type_id relation,
                           tide_entity target) {
    const tl_callback *callback = context;
    change seen = {callback, source, relation, target};
    tide_batch batch;
    if (!callback->world) return TIDE_OK;
    if (callback->takes_old) return interpret_link(&seen);
    tl_batch_of_one(&batch, core, &source, &seen);
    batch.event_number = target;
    return tl_routine_call(callback->routine, &batch, interpret_link);
}

static tide_change check_change(lua_State *L, int index) {
    static const char *const names[] = {
        [TIDE_ON_ADD] = "add", [TIDE_ON_REPLACE] = "replace", [TIDE_ON_REMOVE] = "remove"};
    const char *given = tl_to_name(L, index);
    for (int on = TIDE_ON_ADD; given && on <= TIDE_ON_REMOVE; on++)
        if (strcmp(given, names[on]) == 0) return (tide_change)on;
    tl_raise_value(L, index, "what an observer watches", "'add', 'replace' or 'remove'");
}

static bool read_restores(lua_State *L, int index) {
    static const char *const keys[] = {"restores", NULL};
    if (lua_isnoneornil(L, index)) return false;
    tl_take_options(L, index, "the table of options", keys, 0);
    return tl_option(L, index, "restores") && tl_check_boolean(L, -1, "the option `restores`");
}

// The old value is copied only for a function that can see it.
static bool takes_more_than(lua_State *L, int function, int count) {
    lua_Debug about;
    lua_pushvalue(L, function);
    lua_getinfo(L, ">u", &about);
    return about.isvararg || about.nparams > count;
}

static tide_change check_crossing(lua_State *L, int index) {
    const char *given = tl_to_name(L, index);
    if (given && strcmp(given, "enter") == 0) return TIDE_ON_ENTER;
    if (given && strcmp(given, "exit") == 0) return TIDE_ON_EXIT;
    tl_raise_value(L, index, "what an observer of a query watches", "'enter' or 'exit'");
}

static int observe(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    const tl_query *q = tl_test(L, 2, &tl_query_class);
    if (q && q->world != world) tl_raise(L, "this query belongs to another world");
    if (lua_istable(L, 2)) tl_raise_value(L, 2, "what is observed", "a type, or a query from world:query");
    const tide_type *type = q ? NULL : tl_check_type(L, world, 2);
    bool of_links = type && type->attributes.relation;
    tide_observer_desc desc = {.type = q ? 0 : (of_links ? type : tl_check_struct(L, world, 2))->id,
                               .call = on_change,
                               .release = tl_callback_free};
    desc.on = q ? check_crossing(L, 3) : check_change(L, 3);
    tl_check_function(L, 4, "an observer");
    bool restores = read_restores(L, 5);
    if (restores && q) tl_raise(L, "the option `restores` is for components, and not for queries");
    if (restores && of_links) tl_raise(L, "the option `restores` is for components, but %s is a relation", type->name);

    observer_handle *handle = tl_object_push(L, &handle_class, sizeof *handle, 1);
    handle->world = world;
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    lua_createtable(L, ROUTINE, 0);
    lua_pushvalue(L, 4);
    lua_rawseti(L, -2, FUNCTION);
    tl_routine *routine = tl_routine_push(L, 4, world, world->compile, sizeof *routine);
    lua_rawseti(L, -2, ROUTINE);
    routine->signature.entity = true;
    if (of_links)
        routine->signature.link = desc.type;
    else if (!q)
        routine->signature.columns[routine->signature.column_count++].type = desc.type;
    tl_callback *callback = desc.context = tl_callback_new(L, world, &callback_class);
    callback->routine = routine;
    callback->takes_old = desc.on == TIDE_ON_REPLACE && takes_more_than(L, 4, of_links ? 3 : 2);
    bool scripted = world->loading || (world->hosted && world->calls);
    tide_link_observer_desc links = {desc.type, desc.on, on_link, callback, desc.release, scripted};
    tide_query_observer_desc matches = {q ? q->core : NULL, desc.on, on_match, callback, desc.release, scripted};
    tide_status status = q          ? tide_observe_query(world->core, &matches, &handle->id)
                         : of_links ? tide_observe_links(world->core, &links, &handle->id)
                         : restores ? tide_observe_restores(world->core, &desc, &handle->id)
                         : scripted ? tide_observe_scripted(world->core, &desc, &handle->id)
                                    : tide_observe(world->core, &desc, &handle->id);
    if (status != TIDE_OK) {
        tl_callback_free(callback);
        tl_raise_failure(L, world);
    }
    callback->id = handle->id;
    tl_script_note_observer(L, 1, handle->id);
    return 1;
}

static int remove_observer(lua_State *L) {
    const observer_handle *handle = tl_check_object(L, 1, &handle_class);
    tide_status status = tide_observer_remove(tl_core(L, handle->world), handle->id);
    tl_check(L, handle->world, status);
    lua_pushinteger(L, (lua_Integer)handle->id);
    tl_script_note_late(L, handle->world, true);
    lua_pushboolean(L, status == TIDE_OK);
    return 1;
}

static int on_error(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    lua_settop(L, 2);
    if (!lua_isnil(L, 2)) tl_check_function(L, 2, "the error handler");
    tl_set_on_error(L, world);
    return 0;
}

void tl_observers_open(lua_State *L) {
    static const luaL_Reg methods[] = {{"remove", remove_observer}, {NULL, NULL}};
    tl_class_register(L, &handle_class, NULL, methods);
}

const luaL_Reg tl_observer_methods[] = {{"observe", observe}, {"on_error", on_error}, {NULL, NULL}};
