// Carries a save between platforms: `travel write FILE` on one, then `travel read FILE` on another, which checks
// that it loads to the world it would have built itself.
#include "game.h"

#include <stdio.h>
#include <string.h>

TIDE_TYPELIST(game, Position, Velocity, Frozen, Numbers, Monster);

TIDE_SYSTEM(move, (write, Position, p), (read, Velocity, v), (without, Frozen)) {
    p->x += v->x * (float)dt;
    p->y += v->y * (float)dt;
}

static bool populate(tide_world *world) {
    bool ok = tide_add_system(world, move) == TIDE_OK;
    tide_entity previous = 0;
    for (int i = 0; ok && i < 1000; i++) {
        tide_entity entity = tide_spawn(world);
        Position start = {(float)tide_random(world), (float)i};
        ok = !tide_set(world, entity, Position, start) && !tide_set(world, entity, Velocity, {start.y, start.x});
        if (i % 3 == 0) ok = ok && !tide_set(world, entity, Frozen) && !tide_set_parent(world, entity, previous);
        if (i % 5 == 0)
            ok = ok && !tide_set(world, entity, Numbers, {.letter = '\xe9', .i8 = -1, .u64 = UINT64_MAX, .f64 = 0.1});
        if (i % 7 == 0) ok = ok && !tide_set(world, entity, Monster, {.title = TIDE_TEXT("é"), .path = {&start, 1, 0}});
        if (i % 11 == 10) ok = ok && !tide_destroy(world, entity);
        if (i % 11 != 10) previous = entity;
    }
    for (int frame = 0; ok && frame < 60; frame++) ok = tide_step(world, 1.0 / 60) == TIDE_OK;
    return ok;
}

// The hash after one more frame, which also tries the order of iteration and the generator.
static bool outcome(tide_world *world, uint64_t *hash) {
    tide_spawn(world);
    tide_random(world);
    return tide_step(world, 0.1) == TIDE_OK && tide_hash(world, hash) == TIDE_OK;
}

int main(int argc, char **argv) {
    tide_world *world = tide_world_new(&(tide_world_desc){.types = &game});
    if (!world || argc != 3) return 2;
    uint64_t built = 0, loaded = 0;
    bool ok = populate(world);
    if (strcmp(argv[1], "write") == 0)
        ok = ok && tide_save(world, argv[2]) == TIDE_OK;
    else
        ok = ok && outcome(world, &built) && tide_load(world, argv[2], NULL) == TIDE_OK && outcome(world, &loaded);

    if (!ok) fprintf(stderr, "%s\n", tide_error(world));
    if (built != loaded) fprintf(stderr, "the save holds another world\n");
    tide_world_free(world);
    return ok && built == loaded ? 0 : 1;
}
