// The C functions that the files of lua/ call, as the module "native". No script can reach them.
#include "each/callback.h"
#include "ref/part.h"
#include "reload/script.h"
#include "state/table.h"

#include <lualib.h>
#include <string.h>
#include <tide/transaction.h>

static bool starts_with(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

// Adds a traceback, unless an inner call has, and leaves out the loader's frames with the C functions that they call.
static int script_traceback(lua_State *L) {
    static const char heading[] = "\nstack traceback:";
    if (lua_type(L, 1) != LUA_TSTRING || !strstr(lua_tostring(L, 1), heading)) tl_traceback(L);
    size_t length = 0;
    const char *line = lua_tolstring(L, -1, &length), *end = line + length;
    luaL_Buffer kept;
    luaL_buffinit(L, &kept);
    size_t before_c_frames = 0, before_trailer = 0;
    while (line < end) {
        const char *next = (const char *)memchr(line + 1, '\n', (size_t)(end - line - 1));
        if (!next) next = end;
        if (starts_with(line, "\n\t" TL_OWN_PREFIX)) {
            luaL_buffsub(&kept, luaL_bufflen(&kept) - before_c_frames);
        } else {
            // Lua has skipped some levels here, among which the loader's may be.
            if (starts_with(line, "\n\t...")) luaL_buffsub(&kept, luaL_bufflen(&kept) - before_c_frames);
            luaL_addlstring(&kept, line, (size_t)(next - line));
            if (!starts_with(line, "\n\t[C]")) {
                before_c_frames = luaL_bufflen(&kept);
                if (!starts_with(line, heading)) before_trailer = before_c_frames;
            }
        }
        line = next;
    }
    luaL_buffsub(&kept, luaL_bufflen(&kept) - before_trailer);
    luaL_pushresult(&kept);
    return 1;
}

// guard(f, ...): calls it under the time budget. An error gains a traceback.
static int guard(lua_State *L) {
    lua_pushcfunction(L, script_traceback);
    lua_insert(L, 1);
    tl_budget_enter(L);
    int status = lua_pcall(L, lua_gettop(L) - 2, 0, 1);
    tl_budget_leave(L);
    return status == LUA_OK ? 0 : lua_error(L);
}

// within(scope, f, ...): calls it so that it cannot yield, as `require` does, and closes `scope` however that ends.
static int within(lua_State *L) {
    lua_toclose(L, 1);
    lua_call(L, lua_gettop(L) - 2, 1);
    return 1;
}

static int run_and_commit(lua_State *L) {
    lua_call(L, 0, 1);
    tl_world *world = tl_check_world(L, 1);
    const tide_placement *list = (const tide_placement *)lua_touserdata(L, 2);
    size_t count = list ? lua_rawlen(L, 2) / sizeof *list : 0;
    // This can fail: the order of all the systems is only judged now.
    if ((list && tide_rearrange_phases(world->core, list, count) != TIDE_OK) ||
        tide_transaction_commit(world->core) != TIDE_OK) {
        lua_pushstring(L, tide_error(world->core));
        return lua_error(L);
    }
    if (list) tide_rearrange(world->core, list, count);
    return 0;
}

// placements(list): packs a list in which each handle is followed by its place, for transact.
static int placements(lua_State *L) {
    size_t count = lua_rawlen(L, 1) / 2;
    tide_placement *list = (tide_placement *)lua_newuserdatauv(L, count * sizeof *list, 0);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, 1, (lua_Integer)i * 2 + 1);
        lua_rawgeti(L, 1, (lua_Integer)i * 2 + 2);
        list[i] = (tide_placement){(uint64_t)lua_tointeger(L, -2), (tide_serial)lua_tointeger(L, -1)};
        lua_pop(L, 2);
    }
    return 1;
}

static int serial(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)tide_serial_next(tl_check_world(L, 1)->core));
    return 1;
}

// Pushes the state that the binding keeps outside the core and that a rollback must restore: on_error, the `meta`
// attributes, the methods and the epoch. May raise.
static void push_checkpoint(lua_State *L, tl_world *world) {
    lua_createtable(L, 3, 0);
    tl_core(L, world);
    tl_push_slot(L, world, TL_ON_ERROR);
    lua_rawseti(L, -2, 1);
    tl_push_slot(L, world, TL_META);
    tl_push_pairs(L, -1);
    lua_rawseti(L, -3, 2);
    lua_pop(L, 1);
    lua_pushinteger(L, (lua_Integer)tl_epoch(world));
    lua_rawseti(L, -2, 3);
    tl_push_slot(L, world, TL_METHODS);
    tl_push_pairs(L, -1);
    lua_setfield(L, -3, "methods");
    lua_pop(L, 1);
    if (!world->loading) tl_parts_checkpoint(world);
}

// Call this after tide_transaction_rollback. It never raises.
static void restore_checkpoint(lua_State *L, tl_world *world, int checkpoint) {
    if (!world->core) return;
    lua_rawgeti(L, checkpoint, 1);
    tl_set_on_error(L, world);
    lua_rawgeti(L, checkpoint, 2);
    tl_set_slot(L, world, TL_META);
    lua_getfield(L, checkpoint, "methods");
    tl_set_slot(L, world, TL_METHODS);
    lua_rawgeti(L, checkpoint, 3);
    world->undone = *world->state_version - (uint64_t)lua_tointeger(L, -1);
    lua_pop(L, 1);
    tl_parts_rollback(L, world);
}

// transact(world, f): true, or false and a message with the world as it was. `f` may return placements, which are
// applied once the rest can no longer fail.
static int transact(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    lua_settop(L, 2);
    tl_budget_forgive(L);
    push_checkpoint(L, world);
    tl_check(L, world, tide_transaction_begin(tl_core(L, world)));
    lua_pushcfunction(L, run_and_commit);
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
    tl_world *running = world->module->running;
    bool loading = world->loading, ok = lua_pcall(L, 2, 0, 0) == LUA_OK;
    // With no memory left, `leave` may not have been reached.
    world->module->running = running;
    world->loading = loading;
    if (!ok && world->core) {
        lua_State *outer = tl_enter(world, L);
        tide_transaction_rollback(world->core);
        tl_leave(world, outer);
        restore_checkpoint(L, world, 3);
    }
    lua_pushboolean(L, ok);
    if (ok) return 1;
    lua_insert(L, -2);
    return 2;
}

// enter(world): marks it as loading and as the running world, and returns the one that was.
static int enter(lua_State *L) {
    tl_world *world = tl_check_world(L, 1), *outer = world->module->running;
    world->loading = true;
    world->module->running = world;
    if (!outer) return 0;
    tl_push_slot(L, outer, TL_SELF);
    return 1;
}

// leave(world, loading, outer)
static int leave(lua_State *L) {
    tl_world *world = (tl_world *)tl_test(L, 1, &tl_world_class);
    world->loading = lua_toboolean(L, 2);
    world->module->running = (tl_world *)tl_test(L, 3, &tl_world_class);
    return 0;
}

// remove_system(world, name, restart)
static int remove_system(lua_State *L) {
    const char *name = luaL_checkstring(L, 2);
    tl_world *world = tl_check_world(L, 1);
    tide_system system = tide_system_find(world->core, name);
    if (system && lua_toboolean(L, 3)) tl_check(L, world, tide_system_restart(world->core, system));
    if (system) tl_check(L, world, tide_system_remove(world->core, system));
    return 0;
}

// remove_condition(world, name): takes a phase's `when` away.
static int remove_condition(lua_State *L) {
    tide_phase_desc desc = {.name = luaL_checkstring(L, 2)};
    tl_world *world = tl_check_world(L, 1);
    tide_phase_info info;
    if (!tide_phase_get(world->core, tide_phase_find(world->core, desc.name), &info)) return 0;
    desc.fixed = info.serial && info.fixed;
    desc.presentation = info.serial && info.presentation;
    tl_check(L, world, tide_phase_declare(world->core, &desc, NULL));
    return 0;
}

static int remove_observer(lua_State *L) {
    tl_world *world = tl_check_world(L, 1);
    tl_check(L, world, tide_observer_remove(world->core, (tide_observer)luaL_checkinteger(L, 2)));
    return 0;
}

static int warn(lua_State *L) {
    const char *message = luaL_checkstring(L, 2);
    tide_warn(tl_check_world(L, 1)->core, "%s", message);
    return 0;
}

static int reports(lua_State *L) {
    lua_pushboolean(L, tl_host_listens(tl_check_world(L, 1)->core));
    return 1;
}

static int report(lua_State *L) {
    const char *message = luaL_checkstring(L, 2);
    tl_host_report(tl_check_world(L, 1)->core, TIDE_LUA_RELOADED, message);
    return 0;
}

static int clock_now(lua_State *L) {
    lua_pushnumber(L, td_seconds());
    return 1;
}

static int milliseconds(lua_State *L) {
    lua_Integer tenths = (lua_Integer)(luaL_checknumber(L, 1) * 1e4 + 0.5);
    lua_pushfstring(L, "%I.%I ms", tenths / 10, tenths % 10);
    return 1;
}

// tail(key): all but the first character.
static int tail(lua_State *L) {
    lua_pushstring(L, luaL_checkstring(L, 1) + 1);
    return 1;
}

// is_library(name): whether it is loaded with no file, whatever files of that name there are.
static int is_library(lua_State *L) {
    static const char *const names[] = {"ecs",         LUA_GNAME,       LUA_COLIBNAME,  LUA_TABLIBNAME,
                                        LUA_IOLIBNAME, LUA_OSLIBNAME,   LUA_STRLIBNAME, LUA_UTF8LIBNAME,
                                        LUA_DBLIBNAME, LUA_MATHLIBNAME, LUA_LOADLIBNAME};
    const char *name = luaL_checkstring(L, 1);
    bool found = false;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) found = found || strcmp(name, names[i]) == 0;
    lua_pushboolean(L, found);
    return 1;
}

void tl_script_push_native(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"guard", guard},
        {"within", within},
        {"transact", transact},
        {"placements", placements},
        {"serial", serial},
        {"enter", enter},
        {"leave", leave},
        {"remove_system", remove_system},
        {"remove_condition", remove_condition},
        {"remove_observer", remove_observer},
        {"warn", warn},
        {"reports", reports},
        {"report", report},
        {"clock", clock_now},
        {"milliseconds", milliseconds},
        {"tail", tail},
        {"is_library", is_library},
        {NULL, NULL},
    };
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    luaL_setfuncs(L, tl_script_file_functions, 0);
    luaL_setfuncs(L, tl_script_class_functions, 0);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_setfield(L, -2, "loaded");
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_setfield(L, -2, "preload");
}
