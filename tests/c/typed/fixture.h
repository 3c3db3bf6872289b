// A world of the types in tests/macros/game.h, for each test.
#ifndef TYPED_FIXTURE_H
#define TYPED_FIXTURE_H

#include "game.h"

#include <criterion/criterion.h>

TIDE_TYPELIST(game, Monster, Position, Velocity, Frozen, Burning, Health, Numbers, Wide, Hit);

static tide_world *world;

#define OK(call) cr_assert_eq(call, TIDE_OK, "%s", tide_error(world))

static void open_world(void) {
    char error[256];
    world = tide_world_new(&(tide_world_desc){.types = &game, .error = error, .error_size = sizeof error});
    cr_assert_not_null(world, "%s", error);
}

static void close_world(void) { tide_world_free(world); }

#endif
