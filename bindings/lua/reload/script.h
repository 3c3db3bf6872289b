// What the rest of the binding calls for scripts, hot reload and the time budget.
#ifndef TL_SCRIPT_H
#define TL_SCRIPT_H

#include "state/host.h"

// The world methods load_script, unload_script, reload_scripts and state.
int tl_world_load_script(lua_State *L);
int tl_world_unload_script(lua_State *L);
int tl_world_reload_scripts(lua_State *L);
int tl_world_state(lua_State *L);

// These tell the script that is loading what it did, and do nothing when none is. `world` is the stack index of the
// world. They leave the stack as it was, and may raise when out of memory.

// After world:system succeeded.
void tl_script_note_system(lua_State *L, int world, tide_system system);
// After world:observe succeeded.
void tl_script_note_observer(lua_State *L, int world, tide_observer observer);
// After world:phase declared one.
void tl_script_note_phase(lua_State *L, int world, tide_phase phase);
// After tide_type_declare of a named type, with zero for `type` if that failed, before raising. Keeps tide_error.
void tl_script_note_type(lua_State *L, int world, const char *name, tide_type_id type);
// After any call that made entities. Only needed while the world's `loading` is set.
void tl_script_note_spawn(lua_State *L, int world);

// Notes that the calling function's file declared the system or the observer whose name or handle is on top of the
// stack, which it pops. With `gone` it forgets that. It is for when no script is loading.
void tl_script_note_late(lua_State *L, tl_world *world, bool gone);

// Before ecs.world() returns `world`, if that is loading. It takes no index.
void tl_script_note_world(lua_State *L, tl_world *world);

// After a startup system was undone, with the modules that it was the first to require. Never raises.
void tl_script_note_undone(tl_world *world, tide_serial since);

// Pushes what the file lua/<name>.lua returns, running it on first use.
void tl_script_push_module(lua_State *L, const char *name);

// Calls a method of the world's tide.Scripts (lua/scripts.lua) with the `arguments` on top of the stack.
void tl_script_call(lua_State *L, tl_world *world, const char *method, int arguments, int results);

// find_unportable(chunk, found) appends a line to the list `found` for each use of what is not portable.
int tl_script_find_unportable(lua_State *L);

// world:load_script. The host may load any file, whatever scripts may.
int tl_script_load(lua_State *L, bool by_host);

// Pushes the path at `index` in the form by which files are told apart. Raises if it is no path.
const char *tl_script_push_path(lua_State *L, int index);

// Pushes the part "native", the C functions that the others call. Those on files and classes are listed apart.
void tl_script_push_native(lua_State *L);
extern const luaL_Reg tl_script_file_functions[], tl_script_class_functions[];

#endif
