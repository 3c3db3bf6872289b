// The context that the core keeps for a Lua system or observer.
//
// It lies on the world's heap, since the core may hold it after Lua is gone. The world anchors its Lua values under
// its address until the core releases it, so a rollback that brings a system back finds them still there.
#ifndef TL_CALLBACK_H
#define TL_CALLBACK_H

#include "state/binding.h"

typedef struct tl_callback {
    tl_owner owner;
    tl_world *world; // NULL once that is closed
    tide_world *core;
    uint64_t id;                // of the system or observer; zero until the core has it
    struct tl_routine *routine; // of a `run` or an observer
    struct tl_each *each;
    struct tl_report *report;
    tide_type_id event;
    bool takes_old; // it is a replace observer with a parameter for the old value
} tl_callback;

// Pops a list of values and anchors it. The class's `release` takes the callback out of the core as the world closes.
tl_callback *tl_callback_new(lua_State *L, tl_world *world, const tl_class *of);

// The core's `release`, also for a callback that the core refused.
void tl_callback_free(void *callback);

// Pushes one of its values. Neither allocates nor raises.
void tl_callback_push(lua_State *L, const tl_callback *callback, int value);

// Calls one of its values. `arguments` pushes what that is given; it gets `data` as its one argument, and may raise.
// Unless `truth` is NULL, it takes whether the result is true.
tide_status tl_callback_call(const tl_callback *callback, int value, lua_CFunction arguments, const void *data,
                             bool *truth);

// The same for the function on top of the stack of world->L, which it pops.
tide_status tl_call_with(tl_world *world, lua_CFunction arguments, const void *data, bool *truth);

// Makes room on the stack of world->L for all of these, or fails.
tide_status tl_call_prepare(tl_world *world);

// A message handler: turns the error into a string with a traceback.
int tl_traceback(lua_State *L);

// For callbacks. Calls the function below `arguments` on the stack of `L`, with `world` as the running world and
// under the time budget. An error is popped and becomes tide_fail, with a traceback. Needs one free slot.
tide_status tl_call(lua_State *L, tl_world *world, int arguments, int results);

// Pops a function or nil, which becomes the world's on_error. TL_ON_ERROR gives the present one.
void tl_set_on_error(lua_State *L, tl_world *world);

#endif
