// Someone else's game, in C or in C++: native types and a native system beside the script that it is given.
#include <stdio.h>
#include <tide/lua.h>
#include <tide/tide.h>
#ifdef TIDE_INSPECTOR
#include <tide/inspector.h>
#endif

TIDE_STRUCT(Position, (float, x), (float, y));
TIDE_STRUCT(Velocity, (float, x), (float, y));
TIDE_TYPELIST(game, Position, Velocity);

TIDE_SYSTEM(climb, (write, Position, p)) { p->y += (float)dt; }

static bool play(tide_world *world, const char *script) {
    tide_lua *lua = tide_lua_new(world, NULL);
    bool ok = lua && tide_add_system(world, climb) == TIDE_OK && tide_lua_load(lua, script) == TIDE_OK;
#ifdef TIDE_INSPECTOR
    ok = ok && tide_inspector_poll(NULL);
#endif
    ok = ok && tide_step(world, 0.5) == TIDE_OK;
    if (!ok) fprintf(stderr, "%s\n", tide_error(world));

    const Position *ship = tide_get(world, tide_find(world, "ship"), Position);
    ok = ok && ship && ship->x == 1 && ship->y == 0.5F;
    tide_lua_free(lua);
    return ok;
}

int main(int argc, char **argv) {
    static tide_world_desc desc;
    desc.types = &game;
    tide_world *world = tide_world_new(&desc);
    bool ok = world && argc == 2 && play(world, argv[1]);
    tide_world_free(world);
    return ok ? 0 : 1;
}
