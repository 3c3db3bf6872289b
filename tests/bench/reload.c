// What hot reload costs: with a million entities, and while nothing changes.
#include "bench.h"

#include <sys/stat.h>
#include <tide/lua.h>
#include <tide/tide.h>
#include <tide/typed.h>
#include <unistd.h>

enum { ENTITIES = 1000000, RELOADS = 50, FILES = 100, CHECKS = 200 };

static const char script[] = "local world = require('ecs').world()\n"
                             "local Body = world:component('Body', { x = 'f32', y = 'f32'%s })\n"
                             "local tuning = world:resource('Tuning', { speed = 'f32' })\n"
                             "world:observe(Body, 'remove', function() end)\n"
                             "world:system { name = 'drift', query = { Body },\n"
                             "  each = function(e, b, dt) b.x = b.x + %d * tuning.speed * dt end }\n";

typedef struct point {
    float x, y;
} point;

typedef struct game {
    size_t entities;
    tide_world *world;
    tide_lua *lua;
    int edits;
} game;

static void check(const game *g, tide_status status) {
    if (status == TIDE_OK) return;
    fprintf(stderr, "%s\n", tide_error(g->world));
    exit(1);
}

static void edit(game *g, const char *more_fields) {
    char text[sizeof script + 64];
    int length = snprintf(text, sizeof text, script, more_fields, ++g->edits);
    check(g, tide_lua_provide(g->lua, "game.lua", text, (size_t)length));
}

static void open_empty(game *g) {
    g->world = tide_world_new(NULL);
    g->lua = tide_lua_new(g->world, NULL);
    g->edits = 0;
    check(g, g->lua ? TIDE_OK : TIDE_FAILED);
}

static void open_game(void *context) {
    game *g = context;
    open_empty(g);
    edit(g, "");
    check(g, tide_lua_load(g->lua, "game.lua"));
    tide_component body = {tide_type_find(g->world, "Body"), &(point){1, 1}};
    if (g->entities > 0) check(g, tide_spawn_many(g->world, g->entities, &body, 1, NULL));
    check(g, tide_step(g->world, 1));
}

static void close_game(void *context) {
    game *g = context;
    tide_lua_free(g->lua);
    tide_world_free(g->world);
}

static void reload_code(void *context) {
    game *g = context;
    for (int i = 0; i < RELOADS; i++) {
        edit(g, "");
        check(g, tide_lua_reload(g->lua));
    }
}

static uint64_t count_edits(void *context) { return (uint64_t)((game *)context)->edits; }

static void add_field(void *context) {
    game *g = context;
    edit(g, ", z = 'f32'");
    check(g, tide_lua_reload(g->lua));
}

// How many kept their `y` and have the new field.
static uint64_t count_migrated(void *context) {
    tide_world *world = ((game *)context)->world;
    const tide_type *body = tide_type_get(world, tide_type_find(world, "Body"));
    const tide_field *y = tide_field_find(body, "y");
    uint64_t count = 0;
    for (tide_entity e = tide_entity_next(world, 0); e; e = tide_entity_next(world, e)) {
        count += *(const float *)(const void *)((const char *)tide_get_id(world, e, body->id) + y->offset) == 1;
    }
    return tide_field_find(body, "z") ? count : 0;
}

static void fill_points(void *context) {
    for (point *p = context; p < (point *)context + ENTITIES; p++) *p = (point){0, 0};
}

static void pass_over_points(void *context) {
    for (point *p = context; p < (point *)context + ENTITIES; p++) *p = (point){p->x + 1, p->y + 1};
}

static uint64_t count_points(void *context) {
    uint64_t count = 0;
    for (const point *p = context; p < (point *)context + ENTITIES; p++) count += p->y == 1;
    return count;
}

typedef struct folder {
    game game;
    char path[32], files[FILES][48];
} folder;

static void check_scripts(void *context) {
    folder *f = context;
    for (int i = 0; i < CHECKS; i++) check(&f->game, tide_lua_reload(f->game.lua));
}

static void stat_files(void *context) {
    folder *f = context;
    struct stat info;
    for (int i = 0; i < CHECKS * FILES; i++) {
        if (stat(f->files[i % FILES], &info) != 0) exit(1);
    }
}

static void bench_idle_check(void) {
    folder f = {.path = "/tmp/tide_bench_XXXXXX"};
    if (!mkdtemp(f.path)) exit(1);
    open_empty(&f.game);
    for (int i = 0; i < FILES; i++) {
        snprintf(f.files[i], sizeof f.files[i], "%s/%d.lua", f.path, i);
        FILE *file = fopen(f.files[i], "w");
        if (!file || fprintf(file, "return %d\n", i) < 0 || fclose(file) != 0) exit(1);
        check(&f.game, tide_lua_load(f.game.lua, f.files[i]));
    }
    bench_run(&(bench_row){"reload: idle check of 100 files",
                           CHECKS,
                           {{.run = check_scripts, .context = &f},
                            {.name = "100 stat calls", .run = stat_files, .context = &f, .target = 2}},
                           .rounds = 15});
    close_game(&f.game);
    for (int i = 0; i < FILES; i++) remove(f.files[i]);
    rmdir(f.path);
}

int main(void) {
    game full = {.entities = ENTITIES}, empty = {0};
    bench_run(&(bench_row){"reload: code only, 1M entities",
                           RELOADS,
                           {{NULL, open_game, reload_code, count_edits, close_game, &full, 0},
                            {"empty world", open_game, reload_code, count_edits, close_game, &empty, 2}},
                           .rounds = BENCH_ROUNDS});

    point *points = malloc(ENTITIES * sizeof *points);
    if (!points) return 1;
    bench_run(&(bench_row){"reload: add a field, 1M entities",
                           ENTITIES,
                           {{NULL, open_game, add_field, count_migrated, close_game, &full, 0},
                            {"raw pass", fill_points, pass_over_points, count_points, NULL, points, 30}},
                           .rounds = BENCH_ROUNDS});
    free(points);

    bench_idle_check();
    return 0;
}
