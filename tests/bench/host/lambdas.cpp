// host.c's systems as lambdas.
#include "sides.h"

#include <tide/tide.hpp>

TIDE_CLASS_FROM_C(Position);
TIDE_CLASS_FROM_C(Velocity);

void add_move_lambda(tide_world *world) {
    tide::world_ref(world).system("move", [](Position &p, const Velocity &v, tide::dt dt) {
        p.x += v.x * static_cast<float>(dt);
        p.y += v.y * static_cast<float>(dt);
    });
}

void add_bounce_lambda(tide_world *world) {
    tide::world_ref(world).system("bounce", [](tide::world_ref of, tide::entity e, Position &p, Velocity &v) {
        p.x += v.x;
        if (p.x > 1000 || p.x < 0) v.x = -v.x;
        if (p.x < -1000) of.destroy(e);
    });
}
