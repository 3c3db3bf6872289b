// Each MISUSE_ case must fail to compile, with the message that CMakeLists.txt gives. With none, this compiles.
#include "game.h"

TIDE_STRUCT(Transform, (Position, at), (float, angle));
TIDE_TYPELIST(game, Position, Velocity, Transform, Hit);

TIDE_SYSTEM(move, (write, Position, p), (read, Velocity, v), (optional_read, Health, health)) {
    p->x += health ? v->x : 0;
#if defined(MISUSE_write_to_read)
    v->x = 0;
#elif defined(MISUSE_write_to_optional_read)
    health->hp = 0;
#endif
}

#if defined(MISUSE_unreflected_field)
typedef struct Unreflected {
    int x;
} Unreflected;
TIDE_STRUCT(Outer, (Unreflected, inner));
#elif defined(MISUSE_pointer_field)
TIDE_STRUCT(Named, (char *, text));
#elif defined(MISUSE_wrong_field_type)
typedef lib_vec other_vec;
TIDE_REFLECT(other_vec, (double, x));
#elif defined(MISUSE_undeducible_field)
typedef lib_body other_body;
TIDE_REFLECT(other_body, centre);
#elif defined(MISUSE_unknown_attribute)
TIDE_STRUCT(Mana, (int, points, (colour, "blue")));
#elif defined(MISUSE_array_field)
TIDE_STRUCT(Named, (char, name[5]));
#elif defined(MISUSE_reflected_array_field)
typedef struct Named {
    char name[1];
} Named;
TIDE_REFLECT(Named, name[1]);
#elif defined(MISUSE_first_field_as_default)
TIDE_STRUCT(Spawner, (Position, at, (default, 1)));
#elif defined(MISUSE_aligned_type)
TIDE_STRUCT((Lanes, (align, 64)), (float, first));
#elif defined(MISUSE_flag_with_value)
TIDE_FLAGS(Layers, (ground, (value, 8)));
#elif defined(MISUSE_unknown_term)
TIDE_SYSTEM(thaw, (has, Frozen)) {}
#elif defined(MISUSE_unnamed_column)
TIDE_SYSTEM(look, (read, Position)) {}
#endif

void use(tide_world *world, tide_entity entity, Position position) {
    tide_set(world, entity, Position, position);
#if defined(MISUSE_unlisted_get)
    (void)tide_get(world, entity, Health);
#elif defined(MISUSE_unlisted_set)
    tide_set(world, entity, Frozen);
#elif defined(MISUSE_unlisted_mask)
    (void)TIDE_MASK(game, Position, Health);
#elif defined(MISUSE_wrong_value)
    tide_set(world, entity, Velocity, position);
#elif defined(MISUSE_first_field_as_value)
    tide_set(world, entity, Transform, position);
#elif defined(MISUSE_wrong_resource)
    tide_set_resource(world, Velocity, position);
#elif defined(MISUSE_wrong_event)
    tide_send(world, entity, Hit, position);
#elif defined(MISUSE_write_to_get)
    tide_get(world, entity, Position)->x = 0;
#endif
}
