// What a host has set up for its scripts (see tide/lua.h): its report callback, the time budget and access to files.
#ifndef TL_HOST_H
#define TL_HOST_H

#include <tide/lua.h>

#include "state/binding.h"

struct tide_lua {
    tide_world *world; // NULL once freed
    lua_State *L;      // NULL once closed
    tl_world *bound;   // valid while both are there
    tide_lua **link;
    tide_lua_desc desc;
    unsigned calls;     // of ours that are running
    bool scenes_failed; // to reload, and none has reloaded since
};

// A host's world has its tide_lua attached under the address of this.
extern const char tl_host_key;

// Whether the world has a host with a report callback. Without one, tl_host_report does nothing.
bool tl_host_listens(const tide_world *core);
void tl_host_report(const tide_world *core, tide_lua_news news, const char *message);

// Sends the world's errors to the host's callback, if there is one. Use it in place of tide_on_error(core, NULL, NULL).
void tl_host_take_errors(tide_world *core);

// The chunk names of the files in lua/ begin with this.
#define TL_OWN_PREFIX "tide:"
#define TL_OWN_CHUNK "=" TL_OWN_PREFIX

// Zero is no limit. May raise.
void tl_budget_set(lua_State *L, double seconds);

// Gives the functions that were stopped their whole budget again.
void tl_budget_forgive(lua_State *L);

// Go around each protected call from the core into Lua, on the thread that runs it. They nest, and neither raises.
void tl_budget_enter(lua_State *L);
void tl_budget_leave(lua_State *L);

// For compiled code, which the hook cannot see. If this is true, the next instruction of Lua's own raises.
bool tl_budget_is_spent(lua_State *L);

// Scripts may use files through the module if the host allows it, or if their state has the `io` library anyway.
// tl_files_allow may raise when `allowed` is true.
void tl_files_allow(lua_State *L, bool allowed);
bool tl_files_allowed(lua_State *L);

// Raises unless they are. `call` is the name of the world's method.
void tl_check_files(lua_State *L, const char *call);

#endif
