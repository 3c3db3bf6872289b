// Patching a component where it lies, so that the lists and maps that a patch does not name are not copied.
#include "value/write.h"

#include "private/direct.h"

bool tl_patches_in_place(lua_State *L, const tl_world *world, tide_entity entity, const tide_type *type, int index) {
    const tide_hooks *hooks = &type->hooks;
    if (!type->has_elements || hooks->construct || hooks->copy || hooks->move || hooks->destroy) return false;
    if (!lua_istable(L, index) || !tide_replaces_unheard(world->core, entity, type->id)) return false;
    if (!lua_getmetatable(L, index)) return true;
    lua_pop(L, 1);
    return false;
}

// The field that the key below the top of the stack names, or NULL.
static const tide_field *patched_field(lua_State *L, const tide_type *type) {
    const char *name = tl_to_name(L, -2);
    return name ? tide_field_find(type, name) : NULL;
}

// The type's default, but for the given fields that a patch merges into, which are as in `base`. NULL if it fails.
static char *start_patch(tl_scratch *scratch, const tide_type *type, const char *base, int index) {
    lua_State *L = scratch->L;
    char *value = tl_scratch_value(scratch, type, NULL);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        const tide_field *field = value ? patched_field(L, type) : NULL;
        if (field && (field->type->kind == TIDE_KIND_STRUCT || field->type->proxy) &&
            tide_value_assign(field->type, value + field->offset, field->type, base + field->offset) != TIDE_OK)
            value = NULL;
    }
    return value;
}

void *tl_convert_patch(tl_scratch *scratch, const tide_type *type, const void *base, int index) {
    return tl_convert_over(scratch, type, start_patch(scratch, type, base, index), index);
}

// The old values end up in the scratch, which destroys them once the component is whole again.
tide_status tl_apply_patch(tl_scratch *scratch, tide_entity entity, const tide_type *type, void *patch, int index) {
    lua_State *L = scratch->L;
    char *spare = tl_scratch_room(scratch, type);
    char *component = spare ? tide_edit_now(scratch->world->core, entity, type->id) : NULL;
    if (!component) return TIDE_NO_MEMORY;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        const tide_field *field = patched_field(L, type);
        if (!field) continue;
        size_t at = field->offset;
        tide_value_move(field->type, spare + at, component + at);
        tide_value_move(field->type, component + at, (char *)patch + at);
        tide_value_move(field->type, (char *)patch + at, spare + at);
    }
    return TIDE_OK;
}
