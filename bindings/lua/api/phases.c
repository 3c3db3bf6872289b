// Declaring phases, their handles, and deferred calls.
#include <string.h>

#include "api/api.h"
#include "each/callback.h"
#include "private/direct.h"
#include "reload/script.h"
#include "state/message.h"
#include "state/object.h"
#include "state/table.h"

// It goes by name, since a failed reload may take its phase away and give the number to another.
typedef struct phase_handle {
    const tl_class *of;
    tl_world *world; // which is its user value
    char name[];
} phase_handle;

// The core keeps the context of a `when` or a deferred call until it is done with it, and it then does nothing.
static void orphan_callback(void *owner) {
    tl_callback *callback = owner;
    callback->world = NULL;
    if (!callback->id) tl_callback_free(callback);
}

static const tl_class phase_class = {"phase", NULL}, plain_callback_class = {"function", orphan_callback};

// Pops a function.
static tl_callback *new_plain_callback(lua_State *L, tl_world *world) {
    lua_createtable(L, 1, 0);
    lua_insert(L, -2);
    lua_rawseti(L, -2, 1);
    tl_callback *callback = tl_callback_new(L, world, &plain_callback_class);
    callback->id = 1;
    return callback;
}

static int push_nothing(lua_State *L) {
    (void)L;
    return 0;
}

static tide_status ask_phase(const tide_run *run, bool *open) {
    *open = true;
    return tl_callback_call(run->context, 1, push_nothing, NULL, open);
}

// The name is at index 2.
static void push_phase_handle(lua_State *L, tl_world *world, const char *name) {
    tl_core(L, world);
    tl_push_slot(L, world, TL_SYSTEMS);
    lua_pushvalue(L, 2);
    if (lua_rawget(L, -2) != LUA_TNIL) return;
    size_t size = strlen(name) + 1;
    phase_handle *handle = tl_object_push(L, &phase_class, sizeof *handle + size, 1);
    handle->world = world;
    memcpy(handle->name, name, size);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, 1);
    lua_pushvalue(L, 2);
    lua_pushvalue(L, -2);
    lua_rawset(L, -5);
}

// Pushes the option, unless it is nil, and names it in `what`.
static bool phase_option(lua_State *L, const char *name, const char *key, tl_text *what) {
    if (!tl_option(L, 3, key)) return false;
    tl_text_clear(what);
    tl_text_add(what, "`%s` of phase '%s'", key, name);
    return true;
}

static void declare_phase(lua_State *L, tl_world *world, const char *name) {
    static const char *const keys[] = {"after", "before", "when", "fixed", "presentation", NULL};
    tide_phase_desc desc = {.name = name};
    tl_text what;
    tl_need_stack(L, LUA_MINSTACK);
    tl_take_options(L, 3, "a phase", keys, 0);
    if (phase_option(L, name, "after", &what)) desc.after = tl_check_name(L, -1, what.data);
    if (phase_option(L, name, "before", &what)) desc.before = tl_check_name(L, -1, what.data);
    if (phase_option(L, name, "fixed", &what)) desc.fixed = tl_check_boolean(L, -1, what.data);
    if (phase_option(L, name, "presentation", &what)) desc.presentation = tl_check_boolean(L, -1, what.data);
    if (lua_gettop(L) > 3 && tide_phase_name(tide_phase_find(tl_core(L, world), name)))
        tl_raise(L, "phase '%s' is built in, so it takes no option but `when`", name);
    if (phase_option(L, name, "when", &what)) {
        tl_check_function(L, -1, what.data);
        desc.context = new_plain_callback(L, world);
        desc.when = ask_phase;
        desc.release = tl_callback_free;
    }
    tide_phase phase = TIDE_NO_PHASE;
    if (tide_phase_declare(tl_core(L, world), &desc, &phase) != TIDE_OK) {
        if (desc.context) tl_callback_free(desc.context);
        tl_raise_failure(L, world);
    }
    tl_script_note_phase(L, 1, phase);
}

static int world_phase(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    lua_settop(L, 3);
    const char *name = tl_check_name(L, 2, "a phase's name");
    if (!lua_isnil(L, 3)) declare_phase(L, world, name);
    if (tide_phase_find(tl_core(L, world), name) == TIDE_NO_PHASE)
        lua_pushnil(L);
    else
        push_phase_handle(L, world, name);
    return 1;
}

static tide_phase check_phase(lua_State *L, tl_world **world) {
    const phase_handle *handle = tl_check_object(L, 1, &phase_class);
    tide_phase phase = tide_phase_find(tl_core(L, *world = handle->world), handle->name);
    if (phase == TIDE_NO_PHASE) tl_raise(L, "phase '%s' went with the failed reload that declared it", handle->name);
    return phase;
}

static int switch_phase(lua_State *L, bool enabled) {
    tl_world *world;
    tide_phase phase = check_phase(L, &world);
    tl_check(L, world, tide_phase_enable(world->core, phase, enabled));
    return 0;
}

static int enable_phase(lua_State *L) { return switch_phase(L, true); }
static int disable_phase(lua_State *L) { return switch_phase(L, false); }

static int run_phase(lua_State *L) {
    tl_world *world;
    tide_phase phase = check_phase(L, &world);
    double dt = tl_check_number(L, 2, "dt");
    if (tl_world_is_busy(world)) tl_raise(L, "phase:run cannot be called inside a system, an observer or each");
    lua_State *outer = tl_enter(world, L);
    tide_status status = tide_phase_run(world->core, phase, dt);
    tl_leave(world, outer);
    tl_check(L, world, status);
    return 0;
}

static int describe_phase(lua_State *L) {
    tl_world *world;
    tide_phase_info info;
    tide_phase phase = check_phase(L, &world);
    tide_phase_get(world->core, phase, &info);
    lua_createtable(L, 0, 4);
    lua_pushstring(L, ((const phase_handle *)lua_touserdata(L, 1))->name);
    lua_setfield(L, -2, "name");
    lua_pushboolean(L, info.enabled);
    lua_setfield(L, -2, "enabled");
    lua_pushboolean(L, info.fixed);
    lua_setfield(L, -2, "fixed");
    lua_pushboolean(L, info.presentation);
    lua_setfield(L, -2, "presentation");
    return 1;
}

static tide_status call_deferred(void *context, tide_world *core) {
    tl_world *world = ((tl_callback *)context)->world;
    (void)core;
    if (!world) return TIDE_OK;
    world->deferred_calls++;
    tide_status status = tl_callback_call(context, 1, push_nothing, NULL, NULL);
    world->deferred_calls--;
    return status;
}

static int world_defer(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    tl_check_function(L, 2, "the argument of defer");
    lua_settop(L, 2);
    tl_callback *callback = new_plain_callback(L, world);
    lua_State *outer = tl_enter(world, L);
    tide_status status = tide_defer(world->core, &(tide_deferred){call_deferred, callback, tl_callback_free});
    tl_leave(world, outer);
    if (status != TIDE_OK && status != TIDE_FAILED) tl_callback_free(callback);
    tl_check(L, world, status);
    return 0;
}

int tl_call_as_one(lua_State *L, tl_world *world, lua_CFunction body) {
    if (!tide_observed(world->core, 0)) return body(L);
    int count = lua_gettop(L);
    tl_need_stack(L, (size_t)count + 1);
    lua_pushcfunction(L, body);
    for (int i = 1; i <= count; i++) lua_pushvalue(L, i);
    tide_deferred_hold(tl_core(L, world));
    world->holds++;
    bool failed = lua_pcall(L, count, LUA_MULTRET, 0) != LUA_OK;
    world->holds--;
    lua_State *outer = tl_enter(world, L);
    tide_status status = tide_deferred_release(world->core, TIDE_OK);
    tl_leave(world, outer);
    if (failed) return lua_error(L);
    tl_check(L, world, status);
    return lua_gettop(L) - count;
}

void tl_phases_open(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"enable", enable_phase},
        {"disable", disable_phase},
        {"run", run_phase},
        {"info", describe_phase},
        {NULL, NULL},
    };
    tl_class_register(L, &phase_class, NULL, methods);
}

const luaL_Reg tl_phase_methods[] = {{"phase", world_phase}, {"defer", world_defer}, {NULL, NULL}};
