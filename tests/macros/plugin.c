// A plugin that shares its host's header of types, but no typelist: it learns each world's ids as it is installed.
#include "game.h"

TIDE_STRUCT(Odometer, (float, distance));

TIDE_SYSTEM(drift, (write, Position, p), (read, Velocity, v), (optional_write, Odometer, odometer), (without, Frozen)) {
    p->x += v->x * (float)dt;
    if (odometer) odometer->distance += v->x * (float)dt;
}

tide_status plugin_install(tide_world *world) { return tide_add_system(world, drift); }

tide_status plugin_push(tide_world *world, tide_entity entity) {
    tide_type_id velocity, odometer;
    tide_status status = tide_type_declare(world, TIDE_DESC(Velocity), &velocity);
    if (status == TIDE_OK) status = tide_type_declare(world, TIDE_DESC(Odometer), &odometer);
    if (status == TIDE_OK) status = tide_set_id(world, entity, velocity, &(Velocity){.x = 4});
    if (status == TIDE_OK) status = tide_set_id(world, entity, odometer, NULL);
    return status;
}
