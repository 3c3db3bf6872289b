// Searching by place from C, against a uniform grid written by hand, and as worlds of several shapes grow.
#include "bench.h"
#include "search/flock.h"

#include <tide/tide.h>

TIDE_STRUCT(Pos, (float, x), (float, y));
TIDE_TYPELIST(types, Pos);

// Each point has about eight others within the radius.
static const double RADIUS = 1.6;

typedef enum shape { UNIFORM, CROWDED, SCATTERED } shape;

typedef struct field {
    size_t count;
    float side;
    unsigned frame[2]; // Tide's, and the grid's
    uint64_t digest;

    tide_world *world;
    tide_query *moving, *placed;
    tide_found found;
    tide_entity *entities;

    Pos *points;
    struct entry {
        Pos at;
        tide_entity entity;
    } * entries;
    uint32_t *starts;
    tide_entity *listed;
} field;

// Crowded: all but one in a hundred lie in a millionth of the space. Scattered: camps of 200, far from each other.
static Pos place(tide_world *world, shape kind, size_t index, const field *f) {
    double x = tide_random(world), y = tide_random(world), side = f->side;
    if (kind == CROWDED && index % 100 == 0) side *= 1000;
    if (kind != SCATTERED) return (Pos){(float)(x * side), (float)(y * side)};
    uint64_t camp = (uint64_t)tide_random_range(world, 1, (int64_t)f->count / 200) * 0x9E3779B97F4A7C15u;
    camp = (camp ^ camp >> 29) * 0xBF58476D1CE4E5B9u;
    return (Pos){(float)((double)(camp >> 45) + x * sqrt(200)),
                 (float)((double)(camp >> 20 & 0x7FFFF) + y * sqrt(200))};
}

static field open_field(shape kind, size_t count) {
    field f = {.count = count, .side = sqrtf((float)count)};
    f.world = tide_world_new(&(tide_world_desc){.types = &types});
    f.moving = tide_query_new(
        f.world, &(tide_query_desc){&(tide_term){.type = TIDE_ID(Pos), .access = TIDE_WRITE}, .term_count = 1});
    f.placed =
        tide_query_new(f.world, &(tide_query_desc){&(tide_term){.type = TIDE_ID(Pos)}, 1, .at.type = TIDE_ID(Pos)});
    f.entities = calloc(count, sizeof *f.entities);
    f.points = calloc(count, sizeof *f.points);
    f.entries = calloc(count, sizeof *f.entries);
    f.starts = calloc(count, sizeof *f.starts);
    f.listed = calloc(count, sizeof *f.listed);
    for (size_t i = 0; i < count; i++) {
        f.points[i] = place(f.world, kind, i, &f);
        tide_spawn_many(f.world, 1, &(tide_component){TIDE_ID(Pos), &f.points[i]}, 1, &f.entities[i]);
    }
    return f;
}

static void close_field(field *f) {
    tide_found_free(&f->found);
    tide_world_free(f->world);
    void *arrays[] = {f->entities, f->points, f->entries, f->starts, f->listed};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
}

// To and fro, so that the points stay in their field.
static float stride(tide_entity entity, unsigned frame) { return (float)(1 + entity % 4) / (frame % 2 ? -8.0f : 8.0f); }

static void move_batch(tide_batch *batch) {
    const field *f = batch->context;
    for (size_t i = 0; i < batch->count; i++)
        ((Pos *)batch->columns[0])[i].x += stride(batch->entities[i], f->frame[0]);
}

static void near_batch(tide_batch *batch) {
    field *f = batch->context;
    for (const Pos *p = batch->columns[0]; p < (const Pos *)batch->columns[0] + batch->count; p++) {
        tide_query_near(f->placed, (tide_point){p->x, p->y, 0}, RADIUS, &f->found);
        for (size_t i = 0; i < f->found.count; i++) f->digest += f->found.entities[i];
    }
}

static void near_many_batch(tide_batch *batch) {
    enum { TOGETHER = 256 };
    field *f = batch->context;
    const Pos *positions = batch->columns[0];
    for (size_t first = 0; first < batch->count; first += TOGETHER) {
        tide_point points[TOGETHER];
        size_t ends[TOGETHER], count = batch->count - first < TOGETHER ? batch->count - first : TOGETHER;
        for (size_t i = 0; i < count; i++) points[i] = (tide_point){positions[first + i].x, positions[first + i].y, 0};
        tide_query_near_many(f->placed, points, count, RADIUS, &f->found, ends);
        for (size_t i = 0; i < f->found.count; i++) f->digest += f->found.entities[i];
    }
}

static bool is_other(tide_entity entity, void *self) { return entity != *(const tide_entity *)self; }

static void nearest_batch(tide_batch *batch) {
    field *f = batch->context;
    for (size_t i = 0; i < batch->count; i++) {
        const Pos *p = (const Pos *)batch->columns[0] + i;
        tide_entity self = batch->entities[i], other = 0;
        tide_query_nearest(f->placed, (tide_point){p->x, p->y, 0}, HUGE_VAL, is_other, &self, &other);
        f->digest += other;
    }
}

static void move_and_search(field *f, tide_batch_fn search) {
    f->digest = 0;
    tide_query_each(f->moving, move_batch, f);
    tide_query_each(f->placed, search, f);
    f->frame[0]++;
}

static void run_near(void *context) { move_and_search(context, near_batch); }
static void run_near_many(void *context) { move_and_search(context, near_many_batch); }
static void run_nearest(void *context) { move_and_search(context, nearest_batch); }

// It knows the bounds and the radius, which is its cell's size. It has a border of empty cells, and lists what it
// finds.
static void run_grid(void *context) {
    field *f = context;
    const size_t columns = (size_t)(f->side / RADIUS) + 5, cells = columns * columns;
    const double scale = 1 / RADIUS;
#define CELL(p) ((size_t)((p).y * scale + 2) * columns + (size_t)((p).x * scale + 2))
    for (size_t i = 0; i < f->count; i++) f->points[i].x += stride(f->entities[i], f->frame[1]);
    memset(f->starts, 0, (cells + 2) * sizeof *f->starts);
    for (size_t i = 0; i < f->count; i++) f->starts[CELL(f->points[i]) + 2]++;
    for (size_t cell = 2; cell < cells + 2; cell++) f->starts[cell] += f->starts[cell - 1];
    for (size_t i = 0; i < f->count; i++)
        f->entries[f->starts[CELL(f->points[i]) + 1]++] = (struct entry){f->points[i], f->entities[i]};
    uint64_t digest = 0;
    for (const Pos *p = f->points; p < f->points + f->count; p++) {
        size_t found = 0;
        for (size_t row = CELL(*p) - columns, last = row + 2 * columns; row <= last; row += columns) {
            for (const struct entry *e = f->entries + f->starts[row - 1]; e < f->entries + f->starts[row + 2]; e++) {
                double dx = (double)e->at.x - p->x, dy = (double)e->at.y - p->y;
                if (dx * dx + dy * dy <= RADIUS * RADIUS) f->listed[found++] = e->entity;
            }
        }
        for (size_t i = 0; i < found; i++) digest += f->listed[i];
    }
#undef CELL
    f->digest = digest;
    f->frame[1]++;
}

static uint64_t digest_of(void *context) { return ((const field *)context)->digest; }

static void against_a_grid(const char *name, void (*run)(void *context)) {
    if (!bench_wanted(name)) return;
    field f = open_field(UNIFORM, 100000);
    bench_run(&(bench_row){
        .name = name,
        .items = (double)f.count,
        .sides = {{.run = run, .result = digest_of, .context = &f},
                  {"a grid by hand", .run = run_grid, .result = digest_of, .context = &f, .target = 1.5}}});
    close_field(&f);
}

static double nanoseconds_each(field *f, void (*run)(void *context)) {
    double began = bench_seconds(false);
    run(f);
    return (bench_seconds(false) - began) * 1e9 / (double)f->count;
}

static void as_it_grows(const char *name, shape kind, void (*run)(void *context), double target) {
    if (!bench_wanted(name)) return;
    field small = open_field(kind, 10000), large = open_field(kind, 1000000);
    double best_small = HUGE_VAL, best_large = HUGE_VAL;
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 5; i++) best_small = fmin(best_small, nanoseconds_each(&small, run));
        best_large = fmin(best_large, nanoseconds_each(&large, run));
    }
    bench_compare(name, "ns", best_large, "10,000 points", best_small, target, true);
    close_field(&small);
    close_field(&large);
}

enum { NUDGES = 20000 };

static void run_nudges(void *context) {
    field *f = context;
    for (size_t i = 0; i < NUDGES; i++) {
        tide_entity entity = f->entities[tide_random_range(f->world, 0, (int64_t)f->count - 1)];
        Pos *p = tide_edit(f->world, entity, Pos);
        p->x += stride(entity, f->frame[0]);
        tide_query_near(f->placed, (tide_point){p->x, p->y, 0}, RADIUS, &f->found);
    }
    f->frame[0]++;
}

static void mostly_still(void) {
    const char *name = "move one of 100,000 points, and search";
    if (!bench_wanted(name)) return;
    field f = open_field(UNIFORM, 100000);
    size_t before = tide_memory(f.world, 0);
    bench_run(&(bench_row){.name = name, .items = NUDGES, .sides = {{.run = run_nudges, .context = &f}}});
    bench_figure("the index, for each point", "bytes", (double)(tide_memory(f.world, 0) - before) / (double)f.count, 0);
    close_field(&f);
}

int main(void) {
    against_a_grid("100,000 moving points, near", run_near);
    against_a_grid("100,000 moving points, near_many", run_near_many);
    as_it_grows("a million uniform, near_many", UNIFORM, run_near_many, 2);
    as_it_grows("a million crowded, near_many", CROWDED, run_near_many, 2);
    as_it_grows("a million scattered, near_many", SCATTERED, run_near_many, 2);
    as_it_grows("a million uniform, one near at a time", UNIFORM, run_near, 0);
    as_it_grows("a million uniform, a grid by hand", UNIFORM, run_grid, 0);
    as_it_grows("a million uniform, nearest", UNIFORM, run_nearest, 0);
    mostly_still();
    bench_flock();
    return 0;
}
