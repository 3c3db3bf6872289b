// Calls from the core into Lua. Every one is protected, so no Lua error unwinds through the core.
#include "each/callback.h"

#include <string.h>

#include "general/general.h"
#include "query/query.h"
#include "state/host.h"
#include "state/message.h"

// The core cuts messages at 4 KiB, and the traceback must still fit.
enum { LONGEST_MESSAGE = 2500 };

// As luaL_traceback, but with the calls that the general tier has inlined. Lua describes each level, as the first line
// of a traceback from there.
static void push_traceback(lua_State *L, const char *message) {
    enum { MOST_LEVELS = 20 };
    lua_Debug frame;
    luaL_Buffer out;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (lua_getstack(L, MOST_LEVELS, &frame)) {
        luaL_traceback(L, L, message, 1);
        return;
    }
    luaL_buffinit(L, &out);
    luaL_addstring(&out, message);
    luaL_addstring(&out, "\nstack traceback:");
    for (int level = 1; lua_getstack(L, level, &frame); level++) {
        // A function whose source has no name stands in for a C function.
        if (tlg_trace(L, level, &out) || (lua_getinfo(L, "S", &frame) && !frame.short_src[0])) continue;
        luaL_traceback(L, L, NULL, level);
        const char *line = strchr(lua_tostring(L, -1), '\n');
        size_t length = 1 + strcspn(line + 1, "\n");
        if (strncmp(line + length, "\n\t(...tail", 10) == 0) length += 1 + strcspn(line + length + 1, "\n");
        lua_pushlstring(L, line, length);
        lua_remove(L, -2);
        luaL_addvalue(&out);
    }
    luaL_pushresult(&out);
}

int tl_traceback(lua_State *L) {
    lua_settop(L, 1);
    if (!lua_isstring(L, 1) && !(luaL_callmeta(L, 1, "__tostring") && lua_type(L, -1) == LUA_TSTRING)) {
        tl_text text;
        tl_text_clear(&text);
        tl_text_add_value(&text, L, 1);
        lua_pushfstring(L, "the error is %s, not a string", text.data);
    }
    const char *message = lua_tostring(L, -1);
    if (strstr(message, TL_TRACEBACK)) return 1;
    if (strlen(message) > LONGEST_MESSAGE) {
        lua_pushlstring(L, message, LONGEST_MESSAGE);
        message = lua_pushfstring(L, "%s...", lua_tostring(L, -1));
    }
    push_traceback(L, message);
    return 1;
}

static tide_status pop_error(lua_State *L, tide_world *core) {
    tide_status status =
        tide_fail(core, "%s", lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "an error that is not a string");
    lua_pop(L, 1);
    return status;
}

tide_status tl_call(lua_State *L, tl_world *world, int arguments, int results) {
    tide_world *core = world->core;
    tl_world *outer = world->module->running;
    int handler = lua_gettop(L) - arguments;
    lua_pushcfunction(L, tl_traceback);
    lua_insert(L, handler);
    world->module->running = world;
    world->calls++;
    world->protected_calls++;
    int first_open_loop = world->first_open_loop;
    world->first_open_loop = world->open_loops;
    tl_budget_enter(L);
    int outcome = lua_pcall(L, arguments, results, handler);
    tl_budget_leave(L);
    if (world->open_loops) tl_end_open_loops(world, outcome != LUA_OK);
    world->first_open_loop = first_open_loop;
    world->protected_calls--;
    world->calls--;
    world->module->running = outer;
    lua_remove(L, handler);
    return outcome == LUA_OK ? TIDE_OK : pop_error(L, core);
}

tide_status tl_call_prepare(tl_world *world) {
    return lua_checkstack(world->L, 8) ? TIDE_OK : tide_fail(world->core, "not enough memory on Lua's stack");
}

// The arguments are made in a call of their own. Made inside the other, they would cost each level of nested
// observers one more of the 200 C calls that Lua allows.
tide_status tl_call_with(tl_world *world, lua_CFunction arguments, const void *data, bool *truth) {
    lua_State *L = world->L;
    int function = lua_gettop(L);
    lua_pushcfunction(L, arguments);
    lua_pushlightuserdata(L, (void *)data);
    world->calls++;
    bool ready = lua_pcall(L, 1, LUA_MULTRET, 0) == LUA_OK;
    world->calls--;
    tide_status status = ready ? tl_call_prepare(world) : pop_error(L, world->core);
    if (status == TIDE_OK) status = tl_call(L, world, lua_gettop(L) - function, 1);
    if (status == TIDE_OK && truth) *truth = lua_toboolean(L, -1);
    lua_settop(L, function - 1);
    return status;
}

tide_status tl_callback_call(const tl_callback *callback, int value, lua_CFunction arguments, const void *data,
                             bool *truth) {
    if (!callback->world) return TIDE_OK;
    tide_status status = tl_call_prepare(callback->world);
    if (status != TIDE_OK) return status;
    tl_callback_push(callback->world->L, callback, value);
    return tl_call_with(callback->world, arguments, data, truth);
}

void tl_callback_push(lua_State *L, const tl_callback *callback, int value) {
    lua_State *keeper = callback->world->keeper;
    lua_rawgetp(keeper, TL_ANCHORS, callback);
    lua_rawgeti(keeper, -1, value);
    lua_xmove(keeper, L, 1);
    lua_pop(keeper, 1);
}

tl_callback *tl_callback_new(lua_State *L, tl_world *world, const tl_class *of) {
    tide_allocator heap = tide_world_allocator(tl_core(L, world));
    tl_callback *callback = heap.allocate(heap.context, sizeof *callback, _Alignof(tl_callback));
    if (!callback) tl_raise_no_memory(L);
    *callback = (tl_callback){.owner.of = of, .world = world, .core = world->core};
    tl_own(&world->owners, &callback->owner); // first, so that it ends with the world if anchoring raises
    tl_push_slot(L, world, TL_ANCHORS);
    lua_insert(L, -2);
    lua_rawsetp(L, -2, callback);
    lua_pop(L, 1);
    return callback;
}

void tl_callback_free(void *context) {
    tl_callback *callback = context;
    if (callback->world) {
        lua_State *keeper = callback->world->keeper;
        if (lua_rawgetp(keeper, TL_ANCHORS, callback) != LUA_TNIL) { // early releases allocate even for a new key's nil
            lua_pushnil(keeper);
            lua_rawsetp(keeper, TL_ANCHORS, callback);
        }
        lua_pop(keeper, 1);
    }
    tl_disown(&callback->owner);
    tide_allocator heap = tide_world_allocator(callback->core);
    heap.release(heap.context, callback, sizeof *callback, _Alignof(tl_callback));
}

static int message_argument(lua_State *L) {
    lua_pushstring(L, lua_touserdata(L, 1));
    return 1;
}

static tide_status take_error(void *context, tide_world *core, const char *message) {
    tl_world *world = context;
    if (!lua_checkstack(world->L, 8)) return tide_fail(core, "%s", message);
    tl_push_slot(world->L, world, TL_ON_ERROR);
    return tl_call_with(world, message_argument, message, NULL);
}

void tl_set_on_error(lua_State *L, tl_world *world) {
    bool had = !lua_isnil(world->keeper, TL_ON_ERROR), has = !lua_isnil(L, -1);
    tl_set_slot(L, world, TL_ON_ERROR);
    if (!world->core) return;
    if (has)
        tide_on_error(world->core, take_error, world);
    else if (had)
        tl_host_take_errors(world->core);
}
