// The vector structs as fields, and how a program tells their types from others.
#include <criterion/criterion.h>
#include <tide/tide.h>

TIDE_STRUCT((own_vec2, (name, "vec2")), (float, x), (float, y));
TIDE_LIST(Stops, tide_vec2);
TIDE_STRUCT(Ship, (tide_vec3, pos, (default, {1, 2, 3})), (tide_quat, rot), (Stops, stops), (own_vec2, own));
TIDE_TYPELIST(ship_types, Ship);

static void check_ship(tide_world *world, tide_entity entity) {
    const tide_type *type = tide_type_get(world, tide_type_find(world, "Ship"));
    cr_assert_eq(tide_vector_size(type), 0);
    cr_assert_eq(tide_vector_size(tide_field_find(type, "pos")->type), 3);
    cr_assert_eq(tide_vector_size(tide_field_find(type, "rot")->type), 4);
    cr_assert_eq(tide_vector_size(tide_field_find(type, "stops")->type->element), 2);
    cr_assert_eq(tide_vector_size(tide_field_find(type, "own")->type), 0);
    const Ship *ship = tide_get_id(world, entity, type->id);
    cr_assert(ship->pos.x == 1 && ship->pos.y == 2 && ship->pos.z == 3);
    cr_assert(ship->rot.x == 0 && ship->rot.y == 0 && ship->rot.z == 0 && ship->rot.w == 1);
}

Test(vectors, are_recognised_also_in_a_world_that_has_them_from_a_save) {
    tide_world *world = tide_world_new(&(tide_world_desc){.types = &ship_types}), *other = tide_world_new(NULL);
    tide_entity entity = tide_spawn(world);
    cr_assert_eq(tide_set(world, entity, Ship), TIDE_OK);
    check_ship(world, entity);
    cr_assert_eq(tide_vector_size(NULL), 0);

    tide_bytes saved = {0};
    cr_assert_eq(tide_save_bytes(world, &saved), TIDE_OK);
    cr_assert_eq(tide_load_bytes(other, saved.data, saved.length, NULL), TIDE_OK);
    check_ship(other, entity);
    cr_assert_eq(tide_type_declare(other, TIDE_DESC(Ship), NULL), TIDE_OK);
    check_ship(other, entity);
    tide_bytes_free(&saved);
    tide_world_free(other);
    tide_world_free(world);
}
