// Runs Lua scripts in a host's world, and reloads them as they are edited. This is in the tide::lua library.
//
// The world, the tide_lua and a lua_State of the host's own may be closed in any order. Once the world or the state is
// gone, calls here return TIDE_INVALID, and only tide_lua_free is left to do.
#ifndef TIDE_LUA_H
#define TIDE_LUA_H

#include <tide/base.h>

TIDE_BEGIN_DECLS

struct lua_State;

typedef struct tide_lua tide_lua;

typedef enum tide_lua_news {
    TIDE_LUA_RELOADED, // which scripts ran again, how long that took, and the systems and fields that changed
    TIDE_LUA_WARNING,
    TIDE_LUA_ERROR, // of a load, a reload, a system or an observer
} tide_lua_news;

typedef struct tide_lua_desc {
    struct lua_State *state; // the host's own; by default Tide makes one, with the standard libraries
    // Also becomes the world's tide_on_warning and tide_on_error, so tide_step then returns no system's error.
    // It replaces earlier handlers for good. The message lasts until the function returns.
    void (*report)(void *context, tide_lua_news news, const char *message);
    void *context;
    // Seconds that one call into Lua may take before it fails with a traceback; no limit by default. It uses the
    // state's debug hook, which slows interpreted code.
    double budget;
    // Lets scripts save, load and read any file through the module, though the state has no `io` library. Without
    // either, they can only require the modules under their own folder.
    bool allow_files;
} tide_lua_desc;

// Makes `require "ecs"` work in the state, where ecs.world() is then `world`. A world has one tide_lua at a time, and
// so has a state. NULL if it fails, with the message in tide_error. `desc` may be NULL.
TIDE_API tide_lua *tide_lua_new(tide_world *world, const tide_lua_desc *desc);

// Removes the scripts' systems and observers; their types and entities stay. Closes the state if Tide made it.
// TIDE_BUSY inside a script or one of the world's callbacks.
TIDE_API tide_status tide_lua_free(tide_lua *lua);

// NULL once it is closed.
TIDE_API struct lua_State *tide_lua_state(const tide_lua *lua);

// Runs a script and tracks it, with the modules it requires. One that fails is undone, and is not tracked.
TIDE_API tide_status tide_lua_load(tide_lua *lua, const char *path);

// Runs again the scripts whose text, or whose modules' text, changed. It is cheap enough to call every frame. If it
// fails the old code and data run on, and it returns TIDE_OK from then until the text changes again.
TIDE_API tide_status tide_lua_reload(tide_lua *lua);

// Copies in a file's text, which loading, reloading and `require` then use in place of the disk: "ai/path.lua" is the
// module "ai.path". Providing a path again is an edit for the next reload. NULL `text` goes back to the disk.
TIDE_API tide_status tide_lua_provide(tide_lua *lua, const char *path, const char *text, size_t length);

// These are for the host's own lua_CFunctions and for binding libraries; tide/function.h is the easier way. Types and
// entities are those of the world that the state's tide_lua has, which is NULL if there is none.
TIDE_API tide_world *tide_lua_world(struct lua_State *state);

// The value that the reference at `index` leads to, be it a whole component, a resource, an event or a part of one.
// The address lasts until Lua code or its collector runs, or the world changes. If it is no live reference to that
// type, tide_lua_test returns NULL, and the others raise a Lua error. tide_lua_edit also refuses a readonly reference,
// and marks the component as changed.
TIDE_API const void *tide_lua_test(struct lua_State *state, int index, tide_type_id type);
TIDE_API const void *tide_lua_check(struct lua_State *state, int index, tide_type_id type);
TIDE_API void *tide_lua_edit(struct lua_State *state, int index, tide_type_id type);

// Push what world:get and world:resource give: a reference, or nil if there is no such value. They may raise.
TIDE_API void tide_lua_push(struct lua_State *state, tide_entity entity, tide_type_id type);
TIDE_API void tide_lua_push_resource(struct lua_State *state, tide_type_id type);

// Writes over `out` with LuaCATS annotations for the world's types, native and scripted, and its host functions.
TIDE_API tide_status tide_lua_annotations(tide_world *world, tide_bytes *out);

// Writes over `out` with a line for each place in the loaded scripts and their modules that uses `^`, or a function of
// `math`, whose result may differ between platforms. It is empty if there is none.
TIDE_API tide_status tide_lua_portability(tide_lua *lua, tide_bytes *out);

// Opens the module with no host's world, as `require "ecs"` does in stock Lua. For luaL_requiref.
TIDE_API int luaopen_ecs(struct lua_State *state);

TIDE_END_DECLS

#endif
