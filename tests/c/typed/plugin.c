// A shared library uses its host's types, in worlds that gave them different ids.
#include "game.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <string.h>

static void *library;
static tide_status (*install)(tide_world *world);
static tide_status (*push)(tide_world *world, tide_entity entity);

static void load(void) {
    library = dlopen(PLUGIN_PATH, RTLD_NOW);
    cr_assert_not_null(library, "%s", dlerror());
    void *symbols[] = {dlsym(library, "plugin_install"), dlsym(library, "plugin_push")};
    cr_assert(symbols[0] && symbols[1]);
    memcpy(&install, &symbols[0], sizeof install);
    memcpy(&push, &symbols[1], sizeof push);
}

static void unload(void) { dlclose(library); }

TestSuite(plugin, .init = load, .fini = unload);

static tide_world *forward_world(void) {
    TIDE_TYPELIST(types, Position, Velocity, Frozen);
    return tide_world_new(&(tide_world_desc){.types = &types});
}

static tide_world *backward_world(void) {
    TIDE_TYPELIST(types, Health, Frozen, Velocity, Position);
    return tide_world_new(&(tide_world_desc){.types = &types});
}

Test(plugin, serves_two_worlds_with_different_ids) {
    tide_world *worlds[] = {forward_world(), backward_world()};
    cr_assert_neq(tide_type_find(worlds[0], "Position"), tide_type_find(worlds[1], "Position"));
    cr_assert_neq(tide_type_find(worlds[0], "Velocity"), tide_type_find(worlds[1], "Velocity"));
    for (int i = 0; i < 2; i++) cr_assert_eq(install(worlds[i]), TIDE_OK, "%s", tide_error(worlds[i]));

    for (int i = 0; i < 2; i++) {
        tide_world *world = worlds[i];
        tide_type_id position = tide_type_find(world, "Position");
        tide_entity ship = tide_spawn(world);
        cr_assert_eq(tide_set_id(world, ship, position, &(Position){1, 2}), TIDE_OK);
        cr_assert_eq(push(world, ship), TIDE_OK);
        cr_assert_eq(tide_step(world, 0.5), TIDE_OK);

        const Position *at = tide_get_id(world, ship, position);
        cr_assert(at->x == 3 && at->y == 2);
        cr_assert_eq(*(const float *)tide_get_id(world, ship, tide_type_find(world, "Odometer")), 2);
        tide_world_free(world);
    }
}

Test(plugin, is_refused_by_a_host_with_another_layout) {
    TIDE_STRUCT(Velocity, (double, x), (double, y));
    TIDE_TYPELIST(types, Position, Velocity);
    tide_world *world = tide_world_new(&(tide_world_desc){.types = &types});
    cr_assert_eq(install(world), TIDE_INVALID);
    cr_assert_not_null(strstr(tide_error(world), "Velocity"), "%s", tide_error(world));
    cr_assert_eq(tide_system_find(world, "drift"), 0);
    tide_world_free(world);
}
