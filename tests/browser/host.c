// The world that the tests inspect. It prints the inspector's URL, then runs frames until its input ends. Each line of
// input is Lua, whose result it prints: that is how a test sees the world without going through the inspector.
#define _POSIX_C_SOURCE 200809L

#include <tide/inspector.h>
#include <tide/lua.h>
#include <tide/typed.h>

#include <lauxlib.h>
#include <lua.h>

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Known to tools only as a number of degrees.
typedef struct Heading {
    uint16_t tenths;
} Heading;

static tide_status to_degrees(const tide_type *type, void *proxy, const void *value) {
    (void)type;
    *(double *)proxy = ((const Heading *)value)->tenths / 10.0;
    return TIDE_OK;
}

static tide_status from_degrees(const tide_type *type, void *value, const void *proxy) {
    (void)type;
    double degrees = *(const double *)proxy;
    if (!(degrees >= 0 && degrees < 360)) return TIDE_INVALID;
    ((Heading *)value)->tenths = (uint16_t)(degrees * 10);
    return TIDE_OK;
}

typedef struct Handle {
    int number;
} Handle;

TIDE_REFLECT_CUSTOM(Heading, TIDE_KIND_OPAQUE, (proxy, double), (hook, to_proxy, to_degrees),
                    (hook, from_proxy, from_degrees));
TIDE_REFLECT_CUSTOM(Handle, TIDE_KIND_OPAQUE);
TIDE_STRUCT(Compass, (Heading, heading), (Handle, handle, (transient)));
TIDE_STRUCT(Clock, (int, ticks));
TIDE_TYPELIST(native, Compass, Clock);

TIDE_SYSTEM(tick, (write, Clock, clock)) { clock->ticks++; }

static void on_news(void *inspector, tide_lua_news news, const char *message) {
    if (news == TIDE_LUA_ERROR) tide_inspector_show_error(inspector, message);
}

// False at the end of the input. The wait paces the frames.
static bool answer_input(lua_State *state) {
    char line[4096];
    if (poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, 4) <= 0) return true;
    if (!fgets(line, sizeof line, stdin)) return false;
    bool failed = luaL_dostring(state, line);
    lua_settop(state, 1);
    printf("%s%s\n", failed ? "error: " : "", luaL_tolstring(state, 1, NULL));
    lua_settop(state, 0);
    return true;
}

// Arguments: a script, then "running", "paused", or "alone" for no inspector.
int main(int count, char **arguments) {
    tide_world *world = tide_world_new(&(tide_world_desc){.types = &native});
    if (count != 3 || !world) return 2;
    setvbuf(stdin, NULL, _IONBF, 0);
    setvbuf(stdout, NULL, _IOLBF, 0);

    bool alone = strcmp(arguments[2], "alone") == 0;
    tide_inspector_desc desc = {.paused = strcmp(arguments[2], "paused") == 0, .quiet = true};
    tide_inspector *inspector = alone ? NULL : tide_inspector_new(world, &desc);
    tide_lua *lua = tide_lua_new(world, &(tide_lua_desc){.report = on_news, .context = inspector});
    if (!lua || (!alone && !inspector) || tide_add_system(world, tick) != TIDE_OK ||
        tide_lua_load(lua, arguments[1]) != TIDE_OK) {
        fprintf(stderr, "%s\n", tide_error(world));
        return 1;
    }
    puts(alone ? "" : tide_inspector_url(inspector));
    while (answer_input(tide_lua_state(lua)))
        if (tide_inspector_poll(inspector)) tide_step(world, 1.0 / 60);
    tide_lua_free(lua);
    tide_world_free(world);
    return 0;
}
