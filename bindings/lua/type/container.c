// Containers that belong to no world yet. Each keeps its element and key as they were given.
#include "type/type.h"

#include <string.h>

#include "state/object.h"
#include "state/table.h"
#include "state/vector.h"

enum { ELEMENT = 1, KEY, NAME };

// Also stands for a primitive, as the element or key that a container shows; and for a vector, as a struct
// whose `length` is its size.
typedef struct container {
    const tl_class *of;
    tide_kind kind;
    int depth;
    size_t length;
} container;

static tide_kind primitive_named(const char *name) {
    for (int kind = TIDE_BOOL; name && kind <= TIDE_ANY; kind++)
        if (strcmp(name, tide_kind_name((tide_kind)kind)) == 0) return (tide_kind)kind;
    return (tide_kind)0;
}

// The name of the type at `index`, which lasts while that value does, or NULL.
static const char *name_of(lua_State *L, int index) {
    const tl_type *handle = tl_test(L, index, &tl_type_class);
    if (handle) return handle->name;
    if (!tl_test(L, index, &tl_container_class)) return tl_to_name(L, index);
    lua_getiuservalue(L, index, NAME);
    const char *name = lua_tostring(L, -1);
    lua_pop(L, 1);
    return name;
}

static container *push_container(lua_State *L, tide_kind kind) {
    container *made = tl_object_push(L, &tl_container_class, sizeof *made, NAME);
    made->kind = kind;
    return made;
}

// Makes the argument at `index` that part of the container on top of the stack, and returns its name.
static const char *take_part(lua_State *L, container *whole, int index, int part) {
    const char *name = name_of(L, index);
    const container *inner = tl_test(L, index, &tl_container_class);
    if (!name) tl_raise_value(L, index, part == KEY ? "the key" : "the element", "a type");
    int depth = inner ? inner->depth + 1 : 1;
    if (depth > whole->depth) whole->depth = depth;
    if (whole->depth > TIDE_MAX_TYPE_DEPTH) tl_raise(L, "types cannot nest more than %d deep", TIDE_MAX_TYPE_DEPTH);
    if (inner && part == KEY && inner->kind > TIDE_ANY)
        tl_raise(L, "a key is an integer, a string, an enum or an entity, not %s", name);
    tide_kind primitive = lua_type(L, index) == LUA_TSTRING ? primitive_named(name) : (tide_kind)0;
    if (primitive) push_container(L, primitive);
    lua_pushvalue(L, index);
    if (primitive) lua_setiuservalue(L, -2, NAME);
    lua_setiuservalue(L, -2, part);
    return name;
}

static int named(lua_State *L) {
    lua_setiuservalue(L, -2, NAME);
    return 1;
}

int tl_ecs_array(lua_State *L) {
    lua_Integer length = tl_check_integer(L, 2, "the length of an array");
    if (length < 1 || length > TIDE_MAX_TYPE_SIZE)
        tl_raise(L, "the length of an array must be from 1 to %d, not %lld", TIDE_MAX_TYPE_SIZE, (long long)length);
    container *array = push_container(L, TIDE_KIND_ARRAY);
    array->length = (size_t)length;
    lua_pushfstring(L, "array<%s,%I>", take_part(L, array, 1, ELEMENT), length);
    return named(L);
}

int tl_ecs_list(lua_State *L) {
    lua_settop(L, 1);
    lua_pushfstring(L, "list<%s>", take_part(L, push_container(L, TIDE_KIND_LIST), 1, ELEMENT));
    return named(L);
}

int tl_ecs_map(lua_State *L) {
    lua_settop(L, 2);
    container *map = push_container(L, TIDE_KIND_MAP);
    const char *key = take_part(L, map, 1, KEY);
    lua_pushfstring(L, "map<%s,%s>", key, take_part(L, map, 2, ELEMENT));
    return named(L);
}

int tl_ecs_set(lua_State *L) {
    lua_settop(L, 1);
    lua_pushfstring(L, "set<%s>", take_part(L, push_container(L, TIDE_KIND_SET), 1, KEY));
    return named(L);
}

static tide_type_id resolve_part(lua_State *L, tl_world *world, int index, int part, const tl_trail *trail) {
    tide_type_id id =
        lua_getiuservalue(L, index, part) == LUA_TNIL ? 0 : tl_resolve_type(L, world, lua_gettop(L), trail);
    lua_pop(L, 1);
    return id;
}

tide_type_id tl_resolve_type(lua_State *L, tl_world *world, int index, const tl_trail *trail) {
    const container *given = tl_test(L, index, &tl_container_class);
    tide_world *core = tl_core(L, world);
    if (!given) {
        const tide_type *type = tl_to_field_type(L, world, index);
        if (type) return type->id;
        tl_text why;
        tl_text_clear(&why);
        tl_text_add_not_type(&why, L, world, index);
        tl_raise_at(L, trail, ": %s", why.data);
    }
    if (given->kind <= TIDE_ANY) return given->kind;
    tl_need_stack(L, 0);
    tide_type_desc desc = {.kind = given->kind, .scripted = true, .length = given->length};
    tide_type_id id;
    desc.key.id = resolve_part(L, world, index, KEY, trail);
    desc.element.id = resolve_part(L, world, index, ELEMENT, trail);
    if (given->kind == TIDE_KIND_STRUCT) desc = *tl_vector_desc((int)given->length);
    if (tide_type_declare(core, &desc, &id) != TIDE_OK) tl_raise_at(L, trail, ": %s", tide_error(core));
    return id;
}

static int index_container(lua_State *L) {
    const container *self = tl_check_object(L, 1, &tl_container_class);
    const char *key = tl_check_name(L, 2, "the property of a type");
    if (strcmp(key, "kind") == 0)
        lua_pushstring(L, tide_kind_name(self->kind));
    else if (strcmp(key, "native") == 0)
        lua_pushboolean(L, self->kind <= TIDE_ANY);
    else if (strcmp(key, "length") == 0 && self->length)
        lua_pushinteger(L, (lua_Integer)self->length);
    else
        lua_getiuservalue(L, 1,
                          strcmp(key, "name") == 0      ? NAME
                          : strcmp(key, "element") == 0 ? ELEMENT
                          : strcmp(key, "key") == 0     ? KEY
                                                        : 0);
    return 1;
}

static int to_string(lua_State *L) {
    lua_pushstring(L, name_of(L, 1));
    return 1;
}

static int equals(lua_State *L) {
    const char *a = name_of(L, 1), *b = name_of(L, 2);
    bool both_handles = tl_test(L, 1, &tl_type_class) && tl_test(L, 2, &tl_type_class);
    lua_pushboolean(L, a && b && !both_handles && strcmp(a, b) == 0);
    return 1;
}

void tl_vector_type_push(lua_State *L, int size) {
    const tide_type_desc *desc = tl_vector_desc(size);
    int properties = lua_gettop(L), constructor = properties - 1;
    push_container(L, TIDE_KIND_STRUCT)->length = (size_t)size;
    lua_pushstring(L, desc->name);
    lua_pushvalue(L, -1);
    lua_setfield(L, properties, "name");
    lua_setiuservalue(L, -2, NAME);
    lua_pushstring(L, tide_kind_name(TIDE_KIND_STRUCT));
    lua_setfield(L, properties, "kind");
    lua_pushboolean(L, true);
    lua_setfield(L, properties, "native");
    lua_pushinteger(L, (lua_Integer)desc->size);
    lua_setfield(L, properties, "size");
    lua_pushinteger(L, (lua_Integer)desc->align);
    lua_setfield(L, properties, "align");

    // It has a metatable of its own, so that the compilers find its functions as they do a class's.
    lua_getmetatable(L, -1);
    tl_push_pairs(L, -1);
    lua_pushvalue(L, constructor);
    lua_setfield(L, -2, "__call");
    lua_pushvalue(L, properties);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, properties + 1);
    lua_copy(L, properties + 1, constructor);
    lua_settop(L, constructor);
}

int tl_vector_type_size(lua_State *L, int index) {
    const container *given = tl_test(L, index, &tl_container_class);
    return given && given->kind == TIDE_KIND_STRUCT ? (int)given->length : 0;
}

void tl_types_open(lua_State *L) {
    luaL_Reg metamethods[] = {{"__index", index_container}, {"__tostring", to_string}, {"__eq", equals}, {NULL, NULL}};
    tl_class_register(L, &tl_container_class, metamethods, NULL);
    metamethods[0].func = tl_handle_index;
    tl_class_register(L, &tl_type_class, metamethods, NULL);
}
