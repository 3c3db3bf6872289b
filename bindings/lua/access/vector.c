// Reading a vector through a reference, and the C functions that lua/vector.lua needs.
#include "state/vector.h"
#include "access/access.h"
#include "state/scalar.h"

// A loop aims one reference at each entity in turn, so the vector takes a root of its own.
void tl_ref_push_vector(lua_State *L, int index, int key, const tide_type *type, const void *value) {
    const tl_ref *owner = lua_touserdata(L, index);
    tl_vector vector = tl_vector_at(type, value);
    if (owner->depth) {
        lua_pushvalue(L, index);
    } else {
        tl_ref *root =
            tl_ref_push(L, owner->world, (tl_root)owner->root, owner->owner, owner->root_type, owner->locked);
        root->target = owner->target;
    }
    lua_pushvalue(L, key);
    tl_vector_push(L, &vector, true);
}

void tl_ref_push_element_vector(lua_State *L, const tl_ref *container, const tl_child *element) {
    tl_vector vector = tl_vector_at(element->type, element->value);
    tl_ref_push_child(L, container, element);
    lua_pushboolean(L, false);
    tl_vector_push(L, &vector, true);
}

enum { VECTOR_OWNER = 1, VECTOR_KEY, VECTOR_SIZE, COORDINATE_NAME, COORDINATE_VALUE };

TL_NORETURN static void raise_vector_gone(lua_State *L, const tl_trail *trail) {
    tl_raise_at(L, trail, ", which this vector was read from, is gone or has moved; change an ecs.copy of it");
}

// Finds the place that a vector was read from, if there is still one for a vector of its size.
static tl_child find_vector(lua_State *L, tl_location around, const tl_trail *trail) {
    tl_child child = {0};
    const char *name = around.type->field_count ? tl_to_name(L, VECTOR_KEY) : NULL;
    const tide_field *field = name ? tl_field_or_heir(around.type, name) : NULL;
    if (tide_vector_size(around.type))
        child = (tl_child){.type = around.type, .value = around.value, .readonly = around.readonly};
    else if (field)
        tl_child_of_field(around, field, &child);
    if (!child.value || tide_vector_size(child.type) != lua_tointeger(L, VECTOR_SIZE)) raise_vector_gone(L, trail);
    return child;
}

// write_back(owner, key, size, name, n)
static int write_back(lua_State *L) {
    lua_settop(L, COORDINATE_VALUE);
    const tl_ref *owner = tl_check_ref(L);
    const tl_trail outer = {.ref = owner};
    bool is_element = owner->depth && tl_part_of(owner)->of_vector;
    if (is_element && owner->world->core && tl_ref_is_detached(owner)) raise_vector_gone(L, &outer);
    tl_location around = tl_ref_read(L, owner);
    const tl_trail place =
        is_element ? outer : (tl_trail){&outer, .name = tl_to_name(L, VECTOR_KEY), .key = VECTOR_KEY};
    const tl_trail trail = {&place, .name = tl_to_name(L, COORDINATE_NAME), .key = COORDINATE_NAME};
    tl_child child = find_vector(L, around, &place);
    int coordinate = tl_coordinate_named(trail.name, (int)child.type->field_count);
    if (coordinate < 0 || lua_type(L, COORDINATE_VALUE) != LUA_TNUMBER) {
        tl_text why;
        tl_text_clear(&why);
        if (coordinate < 0)
            tl_text_add_unknown(&why, L, child.type, COORDINATE_NAME);
        else
            tl_text_add_misfit(&why, L, child.type->fields[coordinate].type, COORDINATE_VALUE);
        tl_raise_at(L, &trail, "%s", why.data);
    }
    if (child.readonly) tl_raise_readonly(L, owner, &trail);
    if (!tl_ref_mark(owner, &around)) tl_raise_at(L, &trail, ": %s", tide_error(owner->world->core));
    char *value = find_vector(L, around, &place).value;
    tl_scalar number = {.number = lua_tonumber(L, COORDINATE_VALUE)};
    tl_scalar_store(value + child.type->fields[coordinate].offset, TIDE_F32, number);
    return 0;
}

// has_field(reference, name)
static int reference_has_field(lua_State *L) {
    const tl_ref *ref = tl_to_ref(L, 1);
    const tide_type *type = ref ? tl_ref_type(ref) : NULL;
    lua_pushboolean(L, type && tide_field_find(type, tl_to_name(L, 2)));
    return 1;
}

// refuse(what, wanted, value)
static int refuse_operand(lua_State *L) { tl_raise_value(L, 3, luaL_checkstring(L, 1), luaL_checkstring(L, 2)); }

const luaL_Reg tl_vector_functions[] = {
    {"write_back", write_back},
    {"has_field", reference_has_field},
    {"refuse", refuse_operand},
    {NULL, NULL},
};
