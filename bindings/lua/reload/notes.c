// Tells the record of the script that is loading (lua/scripts.lua) what it declares and spawns.
#include "reload/script.h"

#include <inttypes.h>
#include <stdio.h>

static tl_world *loading_world(lua_State *L, int index) {
    tl_world *world = (tl_world *)tl_test(L, index, &tl_world_class);
    if (!world || !world->loading || !world->core) return NULL;
    luaL_checkstack(L, 8, NULL);
    return world;
}

void tl_script_note_world(lua_State *L, tl_world *world) { tl_script_call(L, world, "note_world", 0, 0); }

void tl_script_note_system(lua_State *L, int index, tide_system system) {
    tl_world *world = (tl_world *)lua_touserdata(L, index);
    tide_system_info info;
    if (!world->core || !tide_system_get(world->core, system, &info)) return;
    luaL_checkstack(L, 8, NULL);
    lua_pushstring(L, info.name);
    if (!world->loading) {
        tl_script_note_late(L, world, false);
        return;
    }
    luaL_where(L, 1);
    lua_pushinteger(L, (lua_Integer)system);
    tl_script_call(L, world, "note_system", 3, 0);
}

void tl_script_note_observer(lua_State *L, int index, tide_observer observer) {
    tl_world *world = loading_world(L, index);
    lua_pushinteger(L, (lua_Integer)observer);
    if (world)
        tl_script_call(L, world, "note_observer", 1, 0);
    else
        tl_script_note_late(L, (tl_world *)lua_touserdata(L, index), false);
}

void tl_script_note_phase(lua_State *L, int index, tide_phase phase) {
    tl_world *world = loading_world(L, index);
    tide_phase_info info;
    if (!world || !tide_phase_get(world->core, phase, &info)) return;
    lua_pushstring(L, info.name);
    lua_pushinteger(L, (lua_Integer)info.serial);
    lua_pushboolean(L, info.conditional);
    tl_script_call(L, world, "note_phase", 3, 0);
}

void tl_script_note_spawn(lua_State *L, int index) {
    tl_world *world = loading_world(L, index);
    if (!world) return;
    luaL_where(L, 1);
    tl_script_call(L, world, "note_spawn", 1, 0);
}

static int forget_since(lua_State *L) {
    tl_script_call(L, (tl_world *)lua_touserdata(L, 1), "forget_since", 1, 0);
    return 0;
}

void tl_script_note_undone(tl_world *world, tide_serial since) {
    lua_State *L = world->L;
    if (lua_isnil(world->keeper, TL_SCRIPTS) || !lua_checkstack(L, 3)) return;
    lua_pushcfunction(L, forget_since);
    lua_pushlightuserdata(L, world);
    lua_pushinteger(L, (lua_Integer)since);
    if (lua_pcall(L, 2, 0, 0) != LUA_OK) lua_pop(L, 1);
}

// Writes what tells a field from another of the same name and type. A default that holds other types is left out, since
// its hash changes when they migrate.
static void describe_field(const tide_field *field, char *text, size_t size) {
    const tide_type *type = field->type;
    uint64_t hash = 0;
    if (field->default_value && type->kind == TIDE_KIND_ENUM) {
        const tide_member *member = tide_member_of(type, tide_integer_get(type, field->default_value));
        hash = member ? tide_name_hash(member->name) : 0;
    } else if (type->kind < TIDE_ANY) {
        const union {
            uint64_t number;
            tide_string string;
        } zero = {.string = {NULL, 0}};
        hash = tide_value_hash(type, field->default_value ? field->default_value : &zero);
    }
    snprintf(text, size, "%" PRIx64 " %d %d", hash, field->attributes.readonly, field->attributes.transient);
}

// Adds a tide.Part to the shape on top of the stack.
static void add_part(lua_State *L, const char *name, const char *type, const char *detail, const char *was) {
    lua_createtable(L, 0, 3);
    lua_pushstring(L, type);
    lua_setfield(L, -2, "type");
    lua_pushstring(L, detail);
    lua_setfield(L, -2, "detail");
    lua_pushstring(L, was);
    lua_setfield(L, -2, "was");
    lua_setfield(L, -2, name);
}

// Returns the tide.Shape (lua/units.lua) of the tide_type it is given.
static int make_shape(lua_State *L) {
    const tide_type *type = (const tide_type *)lua_touserdata(L, 1);
    char detail[48];
    lua_newtable(L);
    add_part(L, "", tide_kind_name(type->kind), "", type->attributes.was);
    for (size_t i = 0; i < type->field_count; i++) {
        const tide_field *field = &type->fields[i];
        describe_field(field, detail, sizeof detail);
        add_part(L, field->name, field->type->name, detail, field->attributes.was);
    }
    for (size_t i = 0; i < type->member_count; i++) {
        const tide_member *member = &type->members[i];
        snprintf(detail, sizeof detail, "%" PRId64, member->value);
        add_part(L, member->name, "member", detail, member->attributes.was);
    }
    return 1;
}

// The type is retained meanwhile, since a finalizer could replace it.
static void push_shape(lua_State *L, const tide_type *type) {
    tide_type_retain(type);
    lua_pushcfunction(L, make_shape);
    lua_pushlightuserdata(L, (void *)type);
    int status = lua_pcall(L, 1, 1, 0);
    tide_type_release(type);
    if (status != LUA_OK) lua_error(L);
}

void tl_script_note_type(lua_State *L, int index, const char *name, tide_type_id id) {
    tl_world *world = loading_world(L, index);
    if (!world) return;
    lua_pushstring(L, name);
    const tide_type *type = id ? tide_type_get(tl_core(L, world), id) : NULL;
    if (type && !type->scripted) {
        lua_pop(L, 1);
        return;
    }
    if (type) push_shape(L, type);
    tl_script_call(L, world, "note_type", type ? 2 : 1, 0);
}
