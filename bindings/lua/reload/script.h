// What the rest of the binding calls for scripts, hot reload and the time budget.
#ifndef TL_SCRIPT_H
#define TL_SCRIPT_H

#include "state/binding.h"

// The world methods load_script, reload_scripts and state.
int tl_world_load_script(lua_State *L);
int tl_world_reload_scripts(lua_State *L);
int tl_world_state(lua_State *L);

// tide_reload_scenes, which does nothing in a build without JSON.
tide_status tl_scenes_reload(lua_State *L, tl_world *world, size_t *count);

// These tell the script that is loading what it did, and do nothing when none is. `world` is the stack index of the
// world. They leave the stack as it was, and may raise when out of memory.

// After world:system succeeded.
void tl_script_note_system(lua_State *L, int world, tide_system system);
// After world:observe succeeded.
void tl_script_note_observer(lua_State *L, int world, tide_observer observer);
// After tide_type_declare of a named type, with zero for `type` if that failed, before raising. Keeps tide_error.
void tl_script_note_type(lua_State *L, int world, const char *name, tide_type_id type);
// After any call that made entities. Only needed while the world's `loading` is set.
void tl_script_note_spawn(lua_State *L, int world);

// Before ecs.world() returns `world`, if that is loading. It takes no index.
void tl_script_note_world(lua_State *L, tl_world *world);

// After a startup system was undone, with the modules that it was the first to require. Never raises.
void tl_script_note_undone(tl_world *world, tide_serial since);

// Gives the world's errors back to the host's callback, if it has one: in place of tide_on_error(core, NULL, NULL).
void tl_host_take_errors(tide_world *core);

// Go around each protected call from the core into Lua, on the thread that runs it. They nest, and neither raises.
void tl_budget_enter(lua_State *L);
void tl_budget_leave(lua_State *L);

// For compiled code, which the hook cannot see. If this is true, the next instruction of Lua's own raises.
bool tl_budget_is_spent(lua_State *L);

#endif
