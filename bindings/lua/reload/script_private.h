// What the host API, the C side of scripts and the time budget share among themselves.
#ifndef TL_SCRIPT_PRIVATE_H
#define TL_SCRIPT_PRIVATE_H

#include "reload/script.h"

#include <tide/lua.h>

// The chunk names of the files in lua/ begin with this.
#define TL_OWN_PREFIX "tide:"
#define TL_OWN_CHUNK "=" TL_OWN_PREFIX

// Zero is no limit. May raise.
void tl_budget_set(lua_State *L, double seconds);

// Gives the functions that were stopped their whole budget again.
void tl_budget_forgive(lua_State *L);

// Pushes what the file lua/<name>.lua returns, running it on first use.
void tl_script_push_part(lua_State *L, const char *name);

// Calls a method of the world's tide.Scripts (lua/scripts.lua) with the `arguments` on top of the stack.
void tl_script_call(lua_State *L, tl_world *world, const char *method, int arguments, int results);

// world:load_script. The host may load any file, whatever scripts may.
int tl_script_load(lua_State *L, bool by_host);

// Pushes the path at `index` in the form by which files are told apart. Raises if it is no path.
const char *tl_script_push_path(lua_State *L, int index);

// Pushes the part "native", the C functions that the others call. Those on files and classes are listed apart.
void tl_script_push_native(lua_State *L);
extern const luaL_Reg tl_script_file_functions[], tl_script_class_functions[];

// The host's callback, if the world has a host and that has one.
bool tl_host_listens(const tide_world *core);
void tl_host_report(const tide_world *core, tide_lua_news news, const char *message);

#endif
