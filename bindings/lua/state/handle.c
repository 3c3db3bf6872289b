// Making handles, keeping their caches fresh, and finding the type that an argument names.
#include "state/handle.h"

#include <string.h>

#include "state/message.h"

const tl_class tl_type_class = {"type", NULL}, tl_container_class = {"type", NULL};
const tl_class tl_child_of_class = {"type", NULL};

static const tl_field no_fields[1];

const tl_type tl_blank_handle = {.version = TL_NEVER, .slots = (tl_field *)no_fields, .name = ""};

const char *tl_intern(lua_State *L, tl_world *world, const char *name, const void **key) {
    lua_pushstring(L, name);
    tl_push_slot(L, world, TL_NAMES);
    lua_pushvalue(L, -2);
    if (lua_rawget(L, -2) == LUA_TNIL) {
        lua_copy(L, -3, -1);
        lua_pushvalue(L, -1);
        lua_pushvalue(L, -1);
        lua_rawset(L, -4);
    }
    name = lua_tostring(L, -1);
    if (key) *key = lua_topointer(L, -1);
    lua_pop(L, 3);
    return name;
}

uint64_t tl_field_path_key(const tide_type *type, const tide_field *field) {
    const char *was = field->attributes.was;
    return tide_name_hash(was && !tide_field_find(type, was) ? was : field->name);
}

static const tide_type *check_id(lua_State *L, const tl_world *world, tide_type_id id) {
    const tide_type *type = tide_type_get(tl_core(L, world), id);
    if (!type) tl_raise(L, "this type no longer exists");
    return type;
}

// Pushes the handle as it is, making it if need be.
static tl_type *push_handle(lua_State *L, tl_world *world, tide_type_id id) {
    luaL_checkstack(L, 8, NULL);
    tl_push_slot(L, world, TL_HANDLES);
    if (lua_rawgeti(L, -1, id) == LUA_TNIL) {
        lua_pop(L, 1);
        tl_type *handle = tl_object_push(L, &tl_type_class, sizeof *handle, 2);
        *handle = tl_blank_handle;
        handle->of = &tl_type_class;
        handle->world = world;
        handle->id = id;
        tl_push_slot(L, world, TL_SELF);
        lua_setiuservalue(L, -2, 1);
        handle->name = tl_intern(L, world, check_id(L, world, id)->name, &handle->key);
        if (lua_rawgeti(L, -2, id) == LUA_TNIL) { // unless a finalizer has just made one
            lua_copy(L, -2, -1);
            lua_rawseti(L, -3, id);
        } else {
            lua_remove(L, -2);
        }
    }
    lua_remove(L, -2);
    return lua_touserdata(L, -1);
}

// Fills the cache of the handle on top of the stack, or gives up if a finalizer changes the types meanwhile.
static void refresh(lua_State *L, tl_type *handle) {
    tl_world *world = handle->world;
    const tide_type *type = check_id(L, world, handle->id);
    uint64_t version = *world->types_version;
    size_t count = type->kind == TIDE_KIND_STRUCT ? type->field_count : 0, capacity = 1;
    while (capacity < count * 4) capacity *= 2;
    tl_field *slots = lua_newuserdatauv(L, capacity * sizeof *slots, 0);
    memset(slots, 0, capacity * sizeof *slots);
    if (version == *world->types_version && strcmp(handle->name, type->name) != 0)
        handle->name = tl_intern(L, world, type->name, &handle->key);

    for (size_t i = 0; i < count && version == *world->types_version; i++) {
        const tide_field *field = &type->fields[i];
        tl_field slot = {
            .offset = (uint32_t)field->offset,
            .kind = (uint16_t)field->type->kind,
            .readonly = field->attributes.readonly || field->type->attributes.readonly,
            .field = field,
            .path_key = tl_field_path_key(type, field),
        };
        slot.name = tl_intern(L, world, field->name, &slot.key);
        size_t at = tl_hash_address(slot.key);
        while (slots[at & (capacity - 1)].key) at++;
        slots[at & (capacity - 1)] = slot;
    }
    if (version != *world->types_version) {
        lua_pop(L, 1);
        return;
    }
    lua_setiuservalue(L, -2, 2);
    handle->slots = slots;
    handle->mask = (uint32_t)capacity - 1;
    handle->type = type;
    handle->version = version;
}

void tl_handle_push(lua_State *L, tl_world *world, tide_type_id id) {
    tl_core(L, world);
    tl_type *handle = push_handle(L, world, id);
    while (handle->version != *world->types_version) refresh(L, handle);
    world->by_id[id % TL_HANDLE_CACHE] = handle;
}

tl_type *tl_handle_of(lua_State *L, tl_world *world, tide_type_id id) {
    tl_handle_push(L, world, id);
    tl_type *handle = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return handle;
}

static bool is_vector_name(const char *name) {
    return name && (strcmp(name, "vec2") == 0 || strcmp(name, "vec3") == 0 || strcmp(name, "quat") == 0);
}

static bool names_vector_type(const char *name) {
    return name && name[0] == 'e' && strncmp(name, "ecs.", strlen("ecs.")) == 0 &&
           is_vector_name(name + strlen("ecs."));
}

static tide_type_id id_named(lua_State *L, const tl_world *world, int index, tl_type **handle) {
    const char *name = tl_to_name(L, index);
    tide_type_id id = name && !names_vector_type(name) ? tide_type_find(world->core, name) : 0;
    lua_rawgeti(world->keeper, TL_HANDLES, id);
    *handle = lua_touserdata(world->keeper, -1);
    lua_pop(world->keeper, 1);
    bool is_tree = !id && (name ? strcmp(name, "ChildOf") == 0 : tl_test(L, index, &tl_child_of_class) != NULL);
    return is_tree ? TIDE_CHILD_OF : id;
}

const tide_type *tl_to_type(lua_State *L, tl_world *world, int index) {
    const void *key = lua_topointer(L, index);
    tl_type **cached = &world->by_key[tl_hash_address(key) % TL_HANDLE_CACHE], *handle = *cached;
    if (!world->core) return NULL;
    // A handle that is out of date may have the name that its type had before it was renamed.
    if (!handle || (handle != key && (handle->key != key || handle->version != *world->types_version)))
        handle = tl_test(L, index, &tl_type_class);
    tide_type_id id = handle ? handle->id : id_named(L, world, index, &handle);
    if (handle && handle->world != world) return NULL;
    if (handle) *cached = handle;
    return handle && handle->version == *world->types_version ? handle->type : tide_type_get(world->core, id);
}

const tide_type *tl_to_field_type(lua_State *L, tl_world *world, int index) {
    const char *name = tl_to_name(L, index);
    if (!world->core || !names_vector_type(name)) return tl_to_type(L, world, index);
    return tide_type_get(world->core, tide_type_find(world->core, name));
}

// What Tide calls a primitive that C or Lua calls `name`, or NULL.
static const char *own_word_for(const char *name) {
    static const char *const words[][2] = {
        {"float", "f32"},   {"double", "f64"},   {"number", "f64"}, {"int", "i32"},
        {"integer", "i64"}, {"boolean", "bool"}, {"table", "any"},  {"function", "any"},
    };
    for (size_t i = 0; name && i < sizeof words / sizeof *words; i++)
        if (strcmp(name, words[i][0]) == 0) return words[i][1];
    return NULL;
}

void tl_text_add_not_type(tl_text *text, lua_State *L, const tl_world *world, int index) {
    const tl_type *handle = tl_test(L, index, &tl_type_class);
    if (handle) {
        tl_text_add(text, "the type %s %s", handle->name,
                    handle->world == world ? "no longer exists" : "belongs to another world");
    } else if (tl_test(L, index, &tl_container_class) || names_vector_type(tl_to_name(L, index))) {
        tl_text_add(text, "an array, a list, a map, a set or a vector can only be the type of a field");
    } else {
        tl_text_add(text,
                    lua_type(L, index) == LUA_TSTRING ? "no type is named " : "a type is a handle or a name, not ");
        tl_text_add_value(text, L, index);
        const char *name = tl_to_name(L, index), *meant = own_word_for(name);
        if (meant) tl_text_add(text, "; did you mean '%s'?", meant);
        if (is_vector_name(name)) tl_text_add(text, "; did you mean ecs.%s, without quotes?", name);
    }
}

TL_COLD TL_NORETURN static void raise_not_type(lua_State *L, const tl_world *world, int index) {
    tl_text text;
    tl_core(L, world);
    tl_text_clear(&text);
    tl_text_add_not_type(&text, L, world, index);
    tl_raise(L, "%s", text.data);
}

const tide_type *tl_check_type(lua_State *L, tl_world *world, int index) {
    const tide_type *type = tl_to_type(L, world, index);
    if (!type) raise_not_type(L, world, index);
    return type;
}

const tide_type *tl_check_struct(lua_State *L, tl_world *world, int index) {
    const tide_type *type = tl_check_type(L, world, index);
    if (type->kind != TIDE_KIND_STRUCT)
        tl_raise(L, "%s is not a struct; only structs are components, resources and events", type->name);
    if (type->attributes.relation)
        tl_raise(L, "%s is a relation, not a component, a resource or an event; use link, unlink and linked",
                 type->name);
    return type;
}

const tide_type *tl_check_relation(lua_State *L, tl_world *world, int index) {
    const tide_type *type = tl_check_type(L, world, index);
    if (!type->attributes.relation) tl_raise(L, "%s is not a relation; declare one with world:relation", type->name);
    return type;
}
