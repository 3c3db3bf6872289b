// ecs.vec2, ecs.vec3, ecs.quat and ecs.math; and world:methods, which can give a struct the methods of a vector.
#include <string.h>

#include "access/access.h"
#include "api/api.h"
#include "bytecode/known.h"
#include "ref/methods.h"
#include "reload/script.h"
#include "state/table.h"
#include "state/vector.h"
#include "type/type.h"
#include "value/math.h"

// Its address is the key in the registry of what lua/vector.lua returned, in which each size also has its `type`.
static const char vector_library_key = 0;

static void push_natives(lua_State *L) {
    static const char *const standard[][2] = {{"getmetatable", "getmetatable"},
                                              {"setmetatable", "setmetatable"},
                                              {"select", "select"},
                                              {"type", "type"},
                                              {"sqrt", "math.sqrt"}};
    const tlb_known *known = tlb_known_of(L);
    lua_newtable(L);
    luaL_setfuncs(L, tl_vector_functions, 0);
    luaL_setfuncs(L, tl_math_functions, 0);
    for (size_t i = 0; i < sizeof standard / sizeof *standard; i++) {
        lua_pushcfunction(L, tlb_known_function(known, standard[i][1]));
        lua_setfield(L, -2, standard[i][0]);
    }
}

// Copies the entries of the table under `name` in the one at `from` to the one on top of the stack.
static void add_entries(lua_State *L, int from, const char *name) {
    lua_getfield(L, from, name);
    for (lua_pushnil(L); lua_next(L, -2); lua_rawset(L, -5)) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
    }
    lua_pop(L, 1);
}

void tl_vectors_open(lua_State *L) {
    tl_push_inlined_chunk(L, "vector.lua");
    push_natives(L);
    lua_call(L, 1, 1);
    int library = lua_gettop(L), class = library + 1;
    for (int size = 2; size <= 4; size++, lua_settop(L, library)) {
        lua_rawgeti(L, library, size);
        lua_getfield(L, class, "metatable");
        tl_vector_register(L, size);
        lua_getfield(L, class, "construct");
        lua_newtable(L);
        add_entries(L, class, "methods");
        if (size == 4) {
            lua_getfield(L, library, "axis_angle");
            lua_setfield(L, -2, "axis_angle");
        }
        tl_vector_type_push(L, size);
        lua_setfield(L, class, "type");
    }
    lua_pushvalue(L, library);
    tl_seal(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &vector_library_key);
}

void tl_vectors_export(lua_State *L) {
    int module = lua_gettop(L);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &vector_library_key);
    for (int size = 2; size <= 4; size++, lua_pop(L, 1)) {
        lua_rawgeti(L, module + 1, size);
        lua_getfield(L, -1, "type");
        lua_setfield(L, module, tl_vector_desc(size)->name + strlen("ecs."));
    }
    tl_math_push(L);
    lua_setfield(L, module, "math");
    lua_settop(L, module);
}

enum { METHODS_WORLD = 1, METHODS_TYPE, METHODS_GIVEN };

static bool is_listed(const char *name, const char *const *list) {
    while (*list && strcmp(*list, name) != 0) list++;
    return *list;
}

static const char *const operator_names[] = {
    "__add",  "__sub",    "__mul",  "__div",   "__mod",      "__pow",   "__unm", "__idiv",
    "__band", "__bor",    "__bxor", "__shl",   "__shr",      "__bnot",  "__lt",  "__le",
    "__len",  "__concat", "__call", "__close", "__tostring", "__pairs", NULL,
};

typedef struct method_check {
    lua_State *L;
    const tide_type *type;
    tl_text why;
} method_check;

static bool is_sound_method(void *context) {
    static const char *const refused[] = {"__index", "__newindex", "__eq", "__gc", NULL};
    method_check *check = context;
    const char *name = tl_to_name(check->L, -2), *owner = check->type->name;
    if (name && !is_listed(name, refused) && !tide_field_find(check->type, name) && lua_isfunction(check->L, -1))
        return true;
    tl_text_clear(&check->why);
    if (!name) {
        tl_text_add(&check->why, "the name of a method of %s must be a string, not ", owner);
        tl_text_add_value(&check->why, check->L, -2);
    } else if (is_listed(name, refused)) {
        tl_text_add(&check->why, "%s cannot have %s, which references need for themselves", owner, name);
    } else if (tide_field_find(check->type, name)) {
        tl_text_add(&check->why, "%s.%s is a field, and so cannot be a method", owner, name);
    } else {
        tl_text_add(&check->why, "the method %s.%s must be a function, not ", owner, name);
        tl_text_add_value(&check->why, check->L, -1);
    }
    return false;
}

// Pushes a table of the methods that no script can reach. Returns the size of the vector that they are from, or zero.
static int push_given_methods(lua_State *L) {
    int size = tl_vector_type_size(L, METHODS_GIVEN);
    if (!size) {
        if (!lua_istable(L, METHODS_GIVEN))
            tl_raise_value(L, METHODS_GIVEN, "the methods", "a table of functions, ecs.vec2, ecs.vec3 or ecs.quat");
        tl_push_pairs(L, METHODS_GIVEN);
        return 0;
    }
    lua_rawgetp(L, LUA_REGISTRYINDEX, &vector_library_key);
    lua_rawgeti(L, -1, size);
    int class = lua_gettop(L);
    lua_newtable(L);
    add_entries(L, class, "methods");
    add_entries(L, class, "operators");
    return size;
}

int tl_world_give_methods(lua_State *L) {
    tl_world *world = tl_check_world(L, METHODS_WORLD);
    lua_settop(L, METHODS_GIVEN);
    int size = push_given_methods(L), methods = lua_gettop(L);
    const tide_type *type = tl_check_type(L, world, METHODS_TYPE);
    tide_type_id id = type->id;
    if (type->kind != TIDE_KIND_STRUCT) tl_raise(L, "%s is not a struct; only structs have methods", type->name);
    if (tide_vector_size(type)) tl_raise(L, "%s has methods of its own, which cannot be changed", type->name);
    for (int i = 0; i < size; i++) {
        const tide_field *field = tide_field_find(type, tl_coordinate_names[i]);
        if (!field || field->type->kind < TIDE_I8 || field->type->kind > TIDE_F64)
            tl_raise(L, "%s.%s must be a field of a number type, for the methods of %s", type->name,
                     tl_coordinate_names[i], tl_vector_desc(size)->name);
    }
    method_check check = {.L = L, .type = type};
    if (!tl_visit_entries(L, methods, is_sound_method, &check)) tl_raise(L, "%s", check.why.data);

    for (const char *const *name = operator_names; *name; name++, lua_pop(L, 1))
        if (lua_getfield(L, methods, *name) != LUA_TNIL) tl_operator_enable(L, world, *name);
    if (world->loading) tl_script_note_world(L, world);
    tl_push_slot(L, world, TL_METHODS);
    lua_pushvalue(L, methods);
    lua_rawseti(L, -2, id);
    return 0;
}

void tl_check_not_methods(lua_State *L, tl_world *world, const tide_type_desc *desc) {
    tide_type_id id = tide_type_find(tl_core(L, world), desc->name);
    if (!id) id = tide_type_find(world->core, desc->attributes.was);
    bool has_methods = tl_methods_push(L, world, id);
    for (size_t i = 0; has_methods && i < desc->field_count; i++, lua_pop(L, 1))
        if (lua_getfield(L, -1, desc->fields[i].name) != LUA_TNIL)
            tl_raise(L, "%s.%s is a method, and so cannot be a field; replace the methods first", desc->name,
                     desc->fields[i].name);
    lua_pop(L, 1);
}
