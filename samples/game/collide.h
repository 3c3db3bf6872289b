// Collision: a native system that tells the scripts which circles overlap.
#ifndef GAME_COLLIDE_H
#define GAME_COLLIDE_H

#include <tide/base.h>

tide_status collide_install(tide_world *world);

#endif
