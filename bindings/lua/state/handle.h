// Type handles: one userdata for each type that Lua has seen, which the world keeps for good. A handle caches its
// type's fields under the addresses of their interned names. The cache holds while `version` is the world's.
#ifndef TL_HANDLE_H
#define TL_HANDLE_H

#include "state/binding.h"

extern const tl_class tl_type_class, tl_container_class; // type/container.c makes the second kind

extern const tl_class tl_child_of_class; // ecs.ChildOf, which stands for the tree in any world, and has no handle

// Versions that no world's types ever have.
#define TL_NEVER UINT64_MAX
#define TL_CLOSED (UINT64_MAX - 1)

typedef struct tl_field {
    const void *key;  // lua_topointer of its name; NULL in an empty slot
    const char *name; // lasts as long as the world's userdata
    uint32_t offset;
    uint16_t kind; // tide_kind
    bool readonly;
    const tide_field *field;
    uint64_t path_key;
} tl_field;

struct tl_type {
    const tl_class *of;
    tl_world *world;
    tide_type_id id;
    uint32_t mask; // of `slots`
    uint64_t version;
    const tide_type *type;
    tl_field *slots;  // of a struct, hashed by key
    const void *key;  // lua_topointer of its name
    const char *name; // lasts as long as the world's userdata
};

static inline size_t tl_hash_address(const void *key) { return (size_t)(((uintptr_t)key * 0x9E3779B1u) >> 20); }

// NULL also for a name too long to be interned.
static inline const tl_field *tl_field_by_key(const tl_type *handle, const void *key) {
    for (size_t at = tl_hash_address(key);; at++) {
        const tl_field *slot = &handle->slots[at & handle->mask];
        if (!slot->key) return NULL;
        if (slot->key == key) return slot;
    }
}

// A handle with no fields, for a reference that has not needed its own yet.
extern const tl_type tl_blank_handle;

// The handle if it is at hand and up to date, or NULL.
static inline const tl_type *tl_handle_cached(const tl_world *world, tide_type_id id) {
    const tl_type *handle = world->by_id[id % TL_HANDLE_CACHE];
    return handle && handle->id == id && handle->version == *world->types_version ? handle : NULL;
}

// The same for the handle or the name at `index`. The world keeps both, so no other value can have their address.
static inline const tl_type *tl_handle_given(lua_State *L, const tl_world *world, int index) {
    const void *key = lua_topointer(L, index);
    const tl_type *handle = world->by_key[tl_hash_address(key) % TL_HANDLE_CACHE];
    return handle && (handle == key || handle->key == key) && handle->version == *world->types_version ? handle : NULL;
}

// The up-to-date handle of a type. Raises if the world is closed or the type is gone; may run finalizers.
tl_type *tl_handle_of(lua_State *L, tl_world *world, tide_type_id id);
void tl_handle_push(lua_State *L, tl_world *world, tide_type_id id);

// The type that the handle or name at `index` gives in this world, or NULL. Runs no Lua code and never raises.
const tide_type *tl_to_type(lua_State *L, tl_world *world, int index);

// The same, but the name of a vector type, which only fields can have, gives that type too.
const tide_type *tl_to_field_type(lua_State *L, tl_world *world, int index);

// As tl_to_type, but raising in place of NULL. The second wants a struct that is no relation.
const tide_type *tl_check_type(lua_State *L, tl_world *world, int index);
const tide_type *tl_check_struct(lua_State *L, tl_world *world, int index);
const tide_type *tl_check_relation(lua_State *L, tl_world *world, int index);

// A copy of `name` that lasts as long as the world's userdata. May run finalizers.
const char *tl_intern(lua_State *L, tl_world *world, const char *name, const void **key);

// The `path_key` of a field or a case, which it keeps when it is renamed.
uint64_t tl_field_path_key(const tide_type *type, const tide_field *field);

#endif
