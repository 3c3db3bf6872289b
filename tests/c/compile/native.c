// Compiled systems over a host's own structs.
#include <criterion/criterion.h>
#include <lauxlib.h>
#include <tide/lua.h>
#include <tide/tide.h>

typedef struct part {
    float x;
    int hidden; // from Tide
} part;

typedef struct body {
    part a, b;
} body;

static part after_one_step(const char *script) {
    const tide_field_desc part_fields[] = {{.name = "x", .type.id = TIDE_F32}};
    const tide_type_desc part_type = {
        .name = "Part", .size = sizeof(part), .align = _Alignof(part), .fields = part_fields, .field_count = 1};
    const tide_field_desc body_fields[] = {{.name = "a", .type.desc = &part_type},
                                           {.name = "b", .type.desc = &part_type, .offset = offsetof(body, b)}};
    const tide_type_desc body_type = {
        .name = "Body", .size = sizeof(body), .align = _Alignof(body), .fields = body_fields, .field_count = 2};
    tide_world *world = tide_world_new(NULL);
    tide_type_id id;
    cr_assert_eq(tide_type_declare(world, &body_type, &id), TIDE_OK);
    tide_lua *lua = tide_lua_new(world, NULL);
    lua_State *L = tide_lua_state(lua);
    cr_assert_eq(luaL_dostring(L, script), LUA_OK, "%s", lua_tostring(L, -1));
    tide_entity entity = (tide_entity)lua_tointeger(L, -1);
    *(body *)tide_edit_id(world, entity, id) = (body){{1, 11}, {2, 22}};
    cr_assert_eq(tide_step(world, 1), TIDE_OK);
    part result = ((const body *)tide_get_id(world, entity, id))->a;
    tide_lua_free(lua);
    tide_world_free(world);
    return result;
}

#define SYSTEM(statement)                                                                                              \
    "local world = require 'ecs'.world() "                                                                             \
    "world:system { name = 'subject', compile = true, query = { 'Body' }, each = function(_, body) " statement         \
    " end } return world:spawn { Body = {} }"

Test(compile, assigning_a_struct_replaces_the_bytes_that_no_field_describes) {
    part copied = after_one_step(SYSTEM("body.a = body.b")), built = after_one_step(SYSTEM("body.a = { x = 5 }"));
    cr_assert(copied.x == 2 && copied.hidden == 22);
    cr_assert(built.x == 5 && built.hidden == 0);
}
