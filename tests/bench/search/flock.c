// The rules of games/boids by hand in C, with floats and a grid that is sorted anew in each frame.
#include "flock.h"

#include "bench.h"

#include <lauxlib.h>
#include <lualib.h>
#include <tide/lua.h>

enum { BOIDS = 5000, THREATS = 4, WARM_UP = 60, FRAMES = 20, MAX_NEIGHBOURS = 12 };
enum { SIZE = 1272, VIEW = 24, COLUMNS = SIZE / VIEW + 3, CELLS = COLUMNS * COLUMNS };

static const float DT = 1.0f / 60;

typedef struct boid {
    float x, y, vx, vy;
    int flock, number;
} boid;

typedef struct flock {
    boid boids[BOIDS], sorted[BOIDS], hawks[THREATS];
    uint32_t starts[CELLS + 2];
} flock;

static int cell_of(const boid *b) { return ((int)(b->y / VIEW) + 1) * COLUMNS + (int)(b->x / VIEW) + 1; }
static float wrapped(float x) { return x < 0 ? x + SIZE : x >= SIZE ? x - SIZE : x; }

static void steer(const flock *f, const boid *b, float *ax, float *ay) {
    float px = 0, py = 0, vx = 0, vy = 0, sx = 0, sy = 0;
    int count = 0;
    for (int row = cell_of(b) - COLUMNS, last = row + 2 * COLUMNS; row <= last; row += COLUMNS) {
        for (uint32_t at = f->starts[row - 1]; at < f->starts[row + 2] && count < MAX_NEIGHBOURS; at++) {
            const boid *o = &f->sorted[at];
            float dx = o->x - b->x, dy = o->y - b->y, d2 = dx * dx + dy * dy;
            if (d2 >= VIEW * VIEW || o->number == b->number) continue;
            if (d2 < 9 * 9 && d2 > 0) sx -= dx / d2, sy -= dy / d2;
            if (o->flock == b->flock) count++, px += dx, py += dy, vx += o->vx, vy += o->vy;
        }
    }
    *ax = sx * 900 + (count ? px / (float)count * 0.4f + (vx / (float)count - b->vx) * 0.6f : 0);
    *ay = sy * 900 + (count ? py / (float)count * 0.4f + (vy / (float)count - b->vy) * 0.6f : 0);
}

static void repel(const boid *b, float x, float y, float radius, float force, float *ax, float *ay) {
    float dx = b->x - x, dy = b->y - y;
    if (dx * dx + dy * dy < radius * radius) *ax += dx * force, *ay += dy * force;
}

static void advance(boid *b, float vx, float vy) {
    *b = (boid){wrapped(b->x + vx * DT), wrapped(b->y + vy * DT), vx, vy, b->flock, b->number};
}

static void step_by_hand(flock *f) {
    memset(f->starts, 0, sizeof f->starts);
    for (int i = 0; i < BOIDS; i++) f->starts[cell_of(&f->boids[i]) + 2]++;
    for (int cell = 2; cell < CELLS + 2; cell++) f->starts[cell] += f->starts[cell - 1];
    for (int i = 0; i < BOIDS; i++) f->sorted[f->starts[cell_of(&f->boids[i]) + 1]++] = f->boids[i];
    for (boid *b = f->boids; b < f->boids + BOIDS; b++) {
        float ax, ay;
        steer(f, b, &ax, &ay);
        for (int i = 0; i < THREATS; i++) {
            repel(b, f->hawks[i].x, f->hawks[i].y, 60, 5, &ax, &ay);
            repel(b, SIZE / 2.0f, (float)(SIZE * (i + 1)) / 5, (float)(25 + 5 * i), 9, &ax, &ay);
        }
        float vx = b->vx + ax * DT, vy = b->vy + ay * DT, speed = sqrtf(vx * vx + vy * vy);
        float factor = speed > 70 ? 70 / speed : speed < 30 && speed > 0 ? 30 / speed : 1;
        advance(b, vx * factor, vy * factor);
    }
    for (int i = 0; i < THREATS; i++) {
        boid *hawk = &f->hawks[i];
        float c = cosf((float)(i + 1) / 5 * DT), s = sinf((float)(i + 1) / 5 * DT);
        advance(hawk, hawk->vx * c - hawk->vy * s, hawk->vx * s + hawk->vy * c);
    }
}

static float roll(uint64_t *seed) { return (float)((*seed = *seed * 6364136223846793005u + 1) >> 41) / (1 << 23); }

static void open_flock(flock *f) {
    uint64_t seed = 1;
    for (int i = 0; i < BOIDS; i++) {
        float angle = roll(&seed) * 6.2831853f, x = roll(&seed) * SIZE, y = roll(&seed) * SIZE;
        f->boids[i] = (boid){x, y, cosf(angle) * 50, sinf(angle) * 50, i % 3, i};
    }
    for (int i = 0; i < THREATS; i++)
        f->hawks[i] = (boid){(float)(SIZE * (i + 1)) / 5, SIZE / 2.0f, 60, (float)(10 * i + 10), 0, 0};
}

static void run_by_hand(void *context) {
    for (int frame = 0; frame < FRAMES; frame++) step_by_hand(context);
}

static void run_script(void *context) {
    for (int frame = 0; frame < FRAMES; frame++) {
        lua_pushvalue(context, -1);
        lua_call(context, 0, 0);
    }
}

void bench_flock(void) {
    const char *name = "5,000 boids in Lua with near";
    if (!bench_wanted(name)) return;
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    luaL_requiref(L, "ecs", luaopen_ecs, 1);
    flock *f = calloc(1, sizeof *f);
    if (!f || luaL_dostring(L, "local world = ecs.new_world() "
                               "dofile 'tests/bench/games/boids/idiomatic.lua'(world, ecs, 5000) "
                               "return function() world:step(1 / 60) end")) {
        fprintf(stderr, "%s\n", f ? lua_tostring(L, -1) : "out of memory");
        exit(1);
    }
    open_flock(f);
    for (int frame = 0; frame < WARM_UP; frame += FRAMES) {
        run_script(L);
        run_by_hand(f);
    }
    bench_run(
        &(bench_row){.name = name,
                     .items = BOIDS * FRAMES,
                     .sides = {{.run = run_script, .context = L}, {"C by hand", .run = run_by_hand, .context = f}}});
    free(f);
    lua_close(L);
}
