// Declaring systems, the callbacks that run them, and their handles.
#include <string.h>

#include "api/api.h"
#include "each/callback.h"
#include "each/each.h"
#include "query/query.h"
#include "reload/script.h"
#include "state/message.h"
#include "state/object.h"
#include "state/table.h"

enum { WORLD = 1, SPEC };

// A system's anchored values.
enum { RUN = 1, WHEN, RUNNER, ROUTINE, REPORT };

typedef struct system_handle {
    const tl_class *of;
    tl_world *world; // which is its user value
    tide_system id;
} system_handle;

static void withdraw(void *owner) {
    tl_callback *callback = owner;
    tide_system_info info;
    callback->world = NULL;
    if (!callback->id)
        tl_callback_free(callback);
    else if (tide_system_get(callback->core, callback->id, &info) && !info.native)
        tide_system_remove(callback->core, callback->id);
}

static const tl_class handle_class = {"system", NULL}, callback_class = {"system", withdraw};

static int run_arguments(lua_State *L) {
    const tide_run *run = lua_touserdata(L, 1);
    const tl_callback *callback = run->context;
    if (!callback->event) {
        lua_pushnumber(L, run->dt);
        return 1;
    }
    tl_ref_push(L, callback->world, TL_EVENT, run->event_number, callback->event, true);
    tl_entity_push(L, run->target);
    return 2;
}

static int no_arguments(lua_State *L) {
    (void)L;
    return 0;
}

static tide_status interpret_run(const void *context) {
    const tide_run *run = context;
    return tl_callback_call(run->context, RUN, run_arguments, run, NULL);
}

static tide_status on_run(const tide_run *run) {
    const tl_callback *callback = run->context;
    tide_batch batch;
    if (!callback->world) return TIDE_OK;
    tl_batch_of_one(&batch, run->world, &run->target, run);
    batch.dt = run->dt;
    batch.event_number = run->event_number;
    return tl_routine_call(callback->routine, &batch, interpret_run);
}

static tide_status on_when(const tide_run *run, bool *open) {
    *open = false;
    return tl_callback_call(run->context, WHEN, no_arguments, NULL, open);
}

static tide_status on_begin(const tide_run *run, bool *parallel) {
    const tl_callback *callback = run->context;
    if (!callback->world) return TIDE_OK;
    return tl_each_begin(callback->each, callback->world->L, run, parallel);
}

static void on_each(tide_batch *batch) {
    const tl_callback *callback = batch->context;
    if (callback->world) tl_each_batch(callback->each, batch);
}

static tide_status on_end(const tide_run *run) {
    const tl_callback *callback = run->context;
    return callback->world ? tl_each_end(callback->each, run) : TIDE_OK;
}

static void on_undone(void *context, tide_serial since) {
    const tl_callback *callback = context;
    if (callback->world) tl_script_note_undone(callback->world, since);
}

static void describe(void *context, tide_script_info *info) {
    const tl_callback *callback = context;
    if (callback->world) tl_describe_system(callback->routine, callback->each, callback->report, info);
}

static void push_handle(lua_State *L, tl_world *world, tide_system id) {
    tl_core(L, world);
    tl_push_slot(L, world, TL_SYSTEMS);
    if (lua_rawgeti(L, -1, (lua_Integer)id) == LUA_TNIL) {
        lua_pop(L, 1);
        system_handle *handle = tl_object_push(L, &handle_class, sizeof *handle, 1);
        *handle = (system_handle){&handle_class, world, id};
        tl_push_slot(L, world, TL_SELF);
        lua_setiuservalue(L, -2, 1);
        lua_pushvalue(L, -1);
        lua_rawseti(L, -3, (lua_Integer)id);
    }
    lua_remove(L, -2);
}

// A declaration that is being read. Whatever `desc` points to is left on the stack.
typedef struct reader {
    lua_State *L;
    tl_world *world;
    tide_system_desc desc;
    tl_text what;
} reader;

// Pushes the option, unless it is nil, and names it in `what`.
static bool option(reader *r, const char *key) {
    if (!tl_option(r->L, SPEC, key)) return false;
    tl_text_clear(&r->what);
    tl_text_add(&r->what, "`%s` of system '%s'", key, r->desc.name);
    return true;
}

static tide_phase read_phase(reader *r) {
    if (!option(r, "phase")) return TIDE_UPDATE;
    const tide_world *core = tl_core(r->L, r->world);
    tide_phase phase = tide_phase_find(core, tl_to_name(r->L, -1));
    if (phase != TIDE_NO_PHASE) return phase;
    tl_text names;
    tl_text_clear(&names);
    for (tide_phase_info info; tide_phase_get(core, phase = tide_phase_next(core, phase), &info);) {
        const char *joint = tide_phase_next(core, phase) == TIDE_NO_PHASE ? " or " : ", ";
        tl_text_add(&names, "%s%s", names.length ? joint : "", info.name);
        if (names.length <= 400) continue;
        tl_text_add(&names, " or another phase's name");
        break;
    }
    tl_raise_value(r->L, -1, r->what.data, names.data);
}

static const char *const *read_names(reader *r, const char *key) {
    lua_State *L = r->L;
    if (!option(r, key)) return NULL;
    size_t count = tl_take_list(L, -1, r->what.data);
    const char **names = lua_newuserdatauv(L, (count + 1) * sizeof *names, 0);
    tl_text_add(&r->what, ": each name");
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, -2, (lua_Integer)i + 1);
        names[i] = tl_check_name(L, -1, r->what.data);
        lua_pop(L, 1);
    }
    names[count] = NULL;
    return names;
}

static bool read_function(reader *r, const char *key, int values, int value) {
    if (!option(r, key)) return false;
    tl_check_function(r->L, -1, r->what.data);
    lua_rawseti(r->L, values, value);
    return true;
}

static tl_routine *read_run(reader *r, bool compile, int values) {
    if (!read_function(r, "run", values, RUN)) return NULL;
    lua_rawgeti(r->L, values, RUN);
    tl_routine *routine = tl_routine_push(r->L, -1, r->world, compile, sizeof *routine);
    lua_rawseti(r->L, values, ROUTINE);
    routine->signature.dt = !r->desc.on;
    routine->signature.event = r->desc.on;
    routine->signature.target = r->desc.on;
    r->desc.run = on_run;
    return routine;
}

static tl_each *read_each(reader *r, tl_terms *terms, bool compile, int values) {
    lua_State *L = r->L;
    tide_system_desc *desc = &r->desc;
    bool has_query = option(r, "query");
    if (has_query) {
        tl_terms_read(L, r->world, -1, terms);
        desc->query = tl_terms_desc(terms);
    }
    if (!option(r, "each")) return NULL;
    if (!has_query) tl_raise(L, "system '%s' has `each` and so needs a `query`", desc->name);
    if (!lua_istable(L, -1) && !lua_isfunction(L, -1))
        tl_raise_value(L, -1, r->what.data, "a function or a list of them");
    if (lua_istable(L, -1)) tl_take_list(L, -1, r->what.data);
    tl_core(L, r->world);
    tl_each *each =
        tl_each_push(L, lua_gettop(L), &(tl_each_desc){r->world, terms->terms, terms->count, desc->on, compile});
    lua_rawseti(L, values, RUNNER);
    desc->begin = on_begin;
    desc->each = on_each;
    desc->end = on_end;
    return each;
}

static int declare(lua_State *L) {
    static const char *const keys[] = {"name", "phase", "after", "before", "query",   "on",
                                       "each", "run",   "every", "when",   "compile", NULL};
    reader r = {L, tl_check_world(L, WORLD),
                .desc = {.describe = describe, .undone = on_undone, .release = tl_callback_free}};
    tide_system_desc *desc = &r.desc;
    tl_terms terms;
    lua_settop(L, SPEC);
    tl_need_stack(L, LUA_MINSTACK);
    tl_take_options(L, SPEC, "a system", keys, 0);
    lua_createtable(L, REPORT, 0);
    int values = lua_gettop(L);

    lua_getfield(L, SPEC, "name");
    desc->name = tl_check_name(L, -1, "a system's `name`");
    desc->phase = read_phase(&r);
    desc->after = read_names(&r, "after");
    desc->before = read_names(&r, "before");
    if (option(&r, "on")) desc->on = tl_check_struct(L, r.world, -1)->id;
    if (option(&r, "every")) desc->every = tl_check_number(L, -1, r.what.data);
    bool compile = option(&r, "compile") ? tl_check_boolean(L, -1, r.what.data) : r.world->compile;
    tl_routine *routine = read_run(&r, compile, values);
    if (read_function(&r, "when", values, WHEN)) desc->when = on_when;
    tl_each *each = read_each(&r, &terms, compile, values);
    if (!desc->run && !each) tl_raise(L, "system '%s' needs `each` or `run`", desc->name);

    tl_report *report = lua_newuserdatauv(L, sizeof *report, 0);
    lua_rawseti(L, values, REPORT);
    lua_pushvalue(L, values);
    tl_callback *callback = desc->context = tl_callback_new(L, r.world, &callback_class);
    callback->routine = routine;
    callback->each = each;
    callback->report = report;
    callback->event = desc->on;
    tide_system id = 0;
    if (tide_system_declare(r.world->core, desc, &id) != TIDE_OK) {
        tl_callback_free(callback);
        tl_raise_failure(L, r.world);
    }
    callback->id = id;
    tl_script_note_system(L, WORLD, id);
    push_handle(L, r.world, id);
    return 1;
}

static int find_system(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    tide_system id = tide_system_find(world->core, tl_check_name(L, 2, "a system's name"));
    if (id)
        push_handle(L, world, id);
    else
        lua_pushnil(L);
    return 1;
}

static int list_systems(lua_State *L) {
    tl_world *world = tl_check_world(L, WORLD);
    lua_Integer count = 0;
    lua_newtable(L);
    for (tide_system id = 0; (id = tide_system_next(tl_core(L, world), id));) {
        push_handle(L, world, id);
        lua_rawseti(L, -2, ++count);
    }
    return 1;
}

static const system_handle *check_handle(lua_State *L) { return tl_check_object(L, 1, &handle_class); }

static tide_system_info info_of(lua_State *L, const system_handle *handle) {
    tide_system_info info;
    if (!tide_system_get(tl_core(L, handle->world), handle->id, &info)) tl_raise(L, "this system has been removed");
    return info;
}

static int switch_to(lua_State *L, bool enabled) {
    const system_handle *handle = check_handle(L);
    info_of(L, handle);
    tl_check(L, handle->world, tide_system_enable(handle->world->core, handle->id, enabled));
    return 0;
}

static int enable(lua_State *L) { return switch_to(L, true); }
static int disable(lua_State *L) { return switch_to(L, false); }

static int remove_system(lua_State *L) {
    const system_handle *handle = check_handle(L);
    tide_status status = tide_system_remove(tl_core(L, handle->world), handle->id);
    lua_pushboolean(L, tl_check(L, handle->world, status) == TIDE_OK);
    return 1;
}

static int show_info(lua_State *L) {
    const system_handle *handle = check_handle(L);
    lua_createtable(L, 0, 9);
    lua_pushstring(L, info_of(L, handle).name);
    lua_setfield(L, -2, "name");
    tide_system_info info = info_of(L, handle);
    lua_pushstring(L, info.script.reason);
    lua_setfield(L, -2, "reason");
    lua_pushstring(L, info.script.tier);
    lua_setfield(L, -2, "tier");
    lua_pushinteger(L, (lua_Integer)info.script.general);
    lua_setfield(L, -2, "general");
    lua_pushstring(L, info.phase_name);
    lua_setfield(L, -2, "phase");
    lua_pushboolean(L, info.enabled);
    lua_setfield(L, -2, "enabled");
    lua_pushboolean(L, info.native);
    lua_setfield(L, -2, "native");
    lua_pushboolean(L, info.script.compiled);
    lua_setfield(L, -2, "compiled");
    lua_pushinteger(L, (lua_Integer)info.entities);
    lua_setfield(L, -2, "entities");
    lua_pushinteger(L, (lua_Integer)info.script.interpreted);
    lua_setfield(L, -2, "interpreted");
    lua_pushnumber(L, info.seconds);
    lua_setfield(L, -2, "seconds");
    return 1;
}

static int listing(lua_State *L) {
    const system_handle *handle = check_handle(L);
    tide_system_info info = info_of(L, handle);
    const tl_callback *callback = info.context;
    // Only a context that the world anchors is one of ours.
    tl_push_slot(L, handle->world, TL_ANCHORS);
    if (lua_rawgetp(L, -1, info.context) != LUA_TNIL) tl_push_listing(L, callback->routine, callback->each);
    return 1;
}

void tl_systems_open(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"enable", enable},  {"disable", disable}, {"remove", remove_system},
        {"info", show_info}, {"listing", listing}, {NULL, NULL},
    };
    tl_class_register(L, &handle_class, NULL, methods);
}

const luaL_Reg tl_system_methods[] = {
    {"system", declare},
    {"find_system", find_system},
    {"systems", list_systems},
    {NULL, NULL},
};
