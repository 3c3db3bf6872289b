// The binding's userdata: their metatables, and a buffer of C memory that a Lua error cannot leak.
#ifndef TL_OBJECT_H
#define TL_OBJECT_H

#include "state/binding.h"

// Gives a class its metatable in this state. Either list may be NULL. One with `release` also gets a finalizer.
void tl_class_register(lua_State *L, const tl_class *of, const luaL_Reg *metamethods, const luaL_Reg *methods);

// The object at `index`, or raises.
void *tl_check_object(lua_State *L, int index, const tl_class *of);

// Pushes an object whose class has `release`, and puts it on the module's list.
void *tl_owner_push(lua_State *L, const tl_class *of, size_t size, int user_values);

static inline void tl_box_release(tide_any_box *box) {
    if (--box->references == 0) box->of->free(box);
}

// Release it when done; after an error the collector does.
typedef struct tl_buffer {
    tl_owner owner;
    tide_bytes bytes;
    tide_bytes boxes; // tide_any_box pointers, each with a reference counted
    bool failed;      // an append found no memory
} tl_buffer;

extern const tl_class tl_buffer_class;

tl_buffer *tl_buffer_push(lua_State *L);
void tl_buffer_add(tl_buffer *buffer, const void *data, size_t length);

// Counts a reference to the box until the buffer is released. False when out of memory.
bool tl_buffer_hold(tl_buffer *buffer, tide_any_box *box);

// Its user value is the set of stores that its `any` values are in.
typedef struct tl_snapshot {
    tl_owner owner;
    tide_snapshot *core;
} tl_snapshot;

extern const tl_class tl_snapshot_class;

// Tells the collector of C memory that a new object holds, so that dropped ones do not pile up. May run finalizers.
void tl_report_memory(lua_State *L, size_t bytes);

#endif
