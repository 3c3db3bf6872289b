// The calls of tide/lua.h that take references from a Lua stack and push them, for a host's own lua_CFunctions.
#include "ref/part.h"

#include <tide/lua.h>

static tl_world *host_world_of(lua_State *L) {
    const tl_module *module = tl_module_get(L);
    return module ? module->host : NULL;
}

static const tide_type *check_host_type(lua_State *L, tide_type_id id, const char *call) {
    const tl_world *world = host_world_of(L);
    if (!world) tl_raise(L, "%s: this Lua state has no host's world, or it is closed", call);
    const tide_type *type = tide_type_get(world->core, id);
    if (!type) tl_raise(L, "%s: no type has the id %u in this world", call, (unsigned)id);
    return type;
}

tide_world *tide_lua_world(lua_State *state) {
    const tl_world *world = host_world_of(state);
    return world ? world->core : NULL;
}

const void *tide_lua_test(lua_State *state, int index, tide_type_id type) {
    const tl_ref *ref = tl_to_ref(state, index);
    tl_location location;
    bool found = ref && ref->world->hosted && tl_ref_find(ref, &location) && location.type->id == type;
    return found ? location.value : NULL;
}

TL_COLD TL_NORETURN static void raise_not_reference(lua_State *L, int index, tide_type_id id, const char *call) {
    const tide_type *type = check_host_type(L, id, call);
    const tl_ref *ref = tl_to_ref(L, index);
    tl_text text;
    tl_text_clear(&text);
    tl_text_add(&text, "a reference to %s is expected, not ", type->name);
    if (ref) {
        tl_text_add(&text, "one to %s", tl_ref_read(L, ref).type->name);
        if (!ref->world->hosted) tl_text_add(&text, " in another world");
    } else {
        tl_text_add_value(&text, L, index);
    }
    luaL_argerror(L, lua_absindex(L, index), text.data);
    tl_raise(L, "%s", text.data); // luaL_argerror does not return, which the compiler cannot know.
}

const void *tide_lua_check(lua_State *state, int index, tide_type_id type) {
    const void *value = tide_lua_test(state, index, type);
    if (!value) raise_not_reference(state, index, type, "tide_lua_check");
    return value;
}

void *tide_lua_edit(lua_State *state, int index, tide_type_id type) {
    if (!tide_lua_test(state, index, type)) raise_not_reference(state, index, type, "tide_lua_edit");
    const tl_ref *ref = tl_to_ref(state, index);
    tl_location location = tl_ref_writable(state, ref);
    if (!tl_ref_mark(ref, &location)) tl_raise_failure(state, ref->world);
    if (location.type->has_elements) tl_end_root_elements(ref);
    return location.value;
}

void tide_lua_push(lua_State *state, tide_entity entity, tide_type_id type) {
    luaL_checkstack(state, 2, NULL);
    const tide_type *found = check_host_type(state, type, "tide_lua_push");
    tl_world *world = host_world_of(state);
    if (tide_has_id(world->core, entity, type))
        tl_component_push(state, world, entity, found, false);
    else
        lua_pushnil(state);
}

void tide_lua_push_resource(lua_State *state, tide_type_id type) {
    luaL_checkstack(state, 2, NULL);
    check_host_type(state, type, "tide_lua_push_resource");
    tl_world *world = host_world_of(state);
    if (tide_get_resource_id(world->core, type))
        tl_ref_push(state, world, TL_RESOURCE, 0, type, false);
    else
        lua_pushnil(state);
}
