// A C host: balls fall and bounce natively, and game.lua gives them rules, which you can edit while it runs.
//
//   sample_host [--frames N] [script]
//
// With --frames it runs flat out. Otherwise it keeps to real time, until Ctrl-C or, with no terminal, for ten seconds.
#define _POSIX_C_SOURCE 200809L
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tide/lua.h>
#include <tide/tide.h>
#include <tide/typed.h>
#include <time.h>
#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <io.h>
#include <windows.h>
#else
#include <unistd.h>
#endif

enum { FPS = 60 };

TIDE_STRUCT(Position, (float, x), (float, y));
TIDE_STRUCT(Velocity, (float, x), (float, y));
TIDE_STRUCT(Physics, (float, gravity, (default, 9.8f)), (float, bounciness, (default, 0.8f)));
TIDE_STRUCT(Bounce, (float, speed));
TIDE_TYPELIST(types, Position, Velocity, Physics, Bounce);

TIDE_SYSTEM(fall, (write, Position, p), (write, Velocity, v)) {
    const Physics *physics = tide_get_resource(world, Physics);
    if (!physics) return;
    v->y -= physics->gravity * (float)dt;
    p->x += v->x * (float)dt;
    p->y += v->y * (float)dt;
    if (p->y < 0) {
        tide_send(world, entity, Bounce, {.speed = -v->y});
        p->y = 0;
        v->y *= -physics->bounciness;
    }
}

// Reads a field of a type that only the script declares. Zero if an edit has taken it away.
static double script_number(tide_world *world, tide_type_id type, const void *value, const char *field) {
    double number = 0;
    if (value) tide_path_get(tide_type_get(world, type), value, field, TIDE_F64, &number);
    return number;
}

static void print_summary(tide_world *world, const char *end) {
    tide_type_id charge = tide_type_find(world, "Charge"), score = tide_type_find(world, "Score");
    double height = 0, energy = 0, balls = 0;
    for (tide_entity e = tide_entity_next(world, 0); e; e = tide_entity_next(world, e)) {
        const Position *position = tide_get(world, e, Position);
        if (!position) continue;
        balls++;
        height += position->y;
        if (charge) energy += script_number(world, charge, tide_get_id(world, e, charge), "energy");
    }
    double points = score ? script_number(world, score, tide_get_resource_id(world, score), "points") : 0;
    printf("frame %-6llu balls %-5.0f height %-6.2f energy %-6.2f score %-8.0f%s",
           (unsigned long long)tide_frame(world), balls, balls > 0 ? height / balls : 0, balls > 0 ? energy / balls : 0,
           points, end);
    fflush(stdout);
}

typedef struct listener {
    tide_world *world;
    bool failing; // a system has, since the last reload
} listener;

// Prints reloads, warnings and errors. Systems fail again in every frame, so only the first of their errors is news.
static void report(void *context, tide_lua_news news, const char *message) {
    listener *self = (listener *)context;
    bool in_system = news == TIDE_LUA_ERROR && tide_busy(self->world);
    if (!in_system || !self->failing) fprintf(stderr, "\n%s\n", message);
    if (in_system || news == TIDE_LUA_RELOADED) self->failing = in_system;
}

static volatile sig_atomic_t stopping;

static void stop(int number) {
    (void)number;
    stopping = 1;
}

#ifdef _WIN32
static bool is_terminal(void) { return _isatty(_fileno(stdout)); }
static double seconds_now(void) { return (double)clock() / CLOCKS_PER_SEC; } // there, the time on the wall
static void rest(double seconds) { Sleep((DWORD)(seconds * 1000)); }
#else
static bool is_terminal(void) { return isatty(STDOUT_FILENO); }

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void rest(double seconds) { nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL); }
#endif

static void wait_for_frame(double *began) {
    double left = *began + 1.0 / FPS - seconds_now();
    if (left > 0) rest(left);
    *began = seconds_now();
}

static bool play(tide_world *world, const char *script, long long frames) {
    listener news = {world, false};
    tide_lua *lua = tide_lua_new(world, &(tide_lua_desc){.report = report, .context = &news, .budget = 2});
    if (!lua) fprintf(stderr, "%s\n", tide_error(world));
    bool loaded = lua && tide_lua_load(lua, script) == TIDE_OK;

    bool real_time = frames < 0, terminal = is_terminal();
    if (real_time && !terminal) frames = 10LL * FPS;
    if (real_time && loaded) printf("Edit %s and save it. Ctrl-C stops.\n", script);
    double began = 0;
    for (long long frame = 0; loaded && frame != frames && !stopping; frame++) {
        tide_lua_reload(lua);
        tide_step(world, 1.0 / FPS);
        print_summary(world, real_time && terminal ? "\r" : "\n");
        if (real_time) wait_for_frame(&began);
    }
    if (real_time && terminal) puts("");
    tide_lua_free(lua);
    return loaded;
}

int main(int argc, char **argv) {
    const char *script = SAMPLE_SCRIPT;
    long long frames = -1;
    for (int i = 1; i < argc; i++) {
        char *end = NULL;
        if (strcmp(argv[i], "--frames") == 0 && i + 1 < argc) frames = strtoll(argv[++i], &end, 10);
        if (end ? *end || end == argv[i] || frames < 0 : argv[i][0] == '-') {
            fputs("Usage: sample_host [--frames N] [script]\n", stderr);
            return 2;
        }
        if (!end) script = argv[i];
    }
    signal(SIGINT, stop);

    tide_world *world = tide_world_new(&(tide_world_desc){.types = &types});
    if (!world) return 1;
    bool ready = tide_set_resource(world, Physics) == TIDE_OK && tide_add_system(world, fall) == TIDE_OK;
    if (!ready) fprintf(stderr, "%s\n", tide_error(world));
    bool played = ready && play(world, script, frames);
    tide_world_free(world);
    return played ? 0 : 1;
}
