// Reading and writing scenes of plain data: speed, peak memory, and growth with the number of entities.
#include "bench.h"

#include <tide/scene.h>
#include <tide/tide.h>
#include <tide/typed.h>
#include <unistd.h>

TIDE_STRUCT(Position, (float, x), (float, y));
TIDE_STRUCT(Velocity, (float, x), (float, y));
TIDE_STRUCT(Health, (int, hp), (int, most, (default, 100)));
TIDE_TYPELIST(game, Position, Velocity, Health);

enum { SMALL = 100000, LARGE = 1000000, ROUNDS = 3, MEGABYTES_A_SECOND = 50 };

typedef struct meter {
    size_t live, peak;
} meter;

static void *allocate(void *context, size_t size, size_t align) {
    meter *memory = context;
    memory->live += size;
    if (memory->live > memory->peak) memory->peak = memory->live;
    return aligned_alloc(align, (size + align - 1) / align * align);
}

static void release(void *context, void *block, size_t size, size_t align) {
    (void)align;
    ((meter *)context)->live -= size;
    free(block);
}

static void check(tide_world *world, tide_status status) {
    if (status == TIDE_OK) return;
    fprintf(stderr, "%s\n", tide_error(world));
    exit(EXIT_FAILURE);
}

// Floats use all their digits, as they do after a game has run.
static tide_world *make_world(size_t count) {
    tide_world *world = tide_world_new(&(tide_world_desc){.types = &game});
    for (size_t i = 0; i < count; i++) {
        tide_entity entity = tide_spawn(world);
        float numbers[4];
        for (int n = 0; n < 4; n++) numbers[n] = (float)(tide_random(world) * 2000 - 1000);
        check(world, tide_set(world, entity, Position, {numbers[0], numbers[1]}));
        check(world, tide_set(world, entity, Velocity, {numbers[2], numbers[3]}));
        check(world, tide_set(world, entity, Health, {(int)(i % 100) + 1, 100}));
    }
    return world;
}

typedef struct figures {
    double write, read; // nanoseconds for each entity
    double bytes;       // of the file
    double extra;       // peak bytes of a load, less the entities it leaves
    bool same;          // the loaded world is written as the first was
} figures;

// With no white space, a file has the most work in each byte. These scenes have none inside strings.
static size_t write_file(const char *path, const tide_bytes *text, bool squeezed) {
    FILE *file = fopen(path, "wb");
    size_t length = 0;
    if (!file) exit(EXIT_FAILURE);
    for (const char *at = text->data; *at; at++)
        if (!squeezed || (*at != ' ' && *at != '\n')) length += putc_unlocked(*at, file) != EOF;
    fclose(file);
    return length;
}

static figures measure(size_t count, const char *path, bool squeezed) {
    tide_world *source = make_world(count);
    tide_bytes text = {0}, again = {0};
    figures best = {HUGE_VAL, HUGE_VAL, 0, 0, true};
    check(source, tide_to_json(source, NULL, 0, &text));
    best.bytes = (double)write_file(path, &text, squeezed);
    tide_bytes_free(&text);
    for (int round = 0; round < ROUNDS; round++) {
        meter memory = {0};
        tide_world *world =
            tide_world_new(&(tide_world_desc){.types = &game, .allocator = {allocate, release, &memory}});
        double began = bench_seconds(false);
        check(source, tide_to_json(source, NULL, 0, &text));
        double written = bench_seconds(false);
        check(world, tide_load_scene(world, path, NULL));
        best.read = fmin(best.read, (bench_seconds(false) - written) * 1e9 / (double)count);
        best.write = fmin(best.write, (written - began) * 1e9 / (double)count);
        best.extra = (double)(memory.peak - memory.live) + best.bytes; // the world keeps the text
        if (round == 0) {
            check(world, tide_to_json(world, NULL, 0, &again));
            best.same = strcmp(text.data, again.data) == 0;
        }
        tide_bytes_free(&again);
        tide_bytes_free(&text);
        tide_world_free(world);
    }
    tide_world_free(source);
    return best;
}

static void report(const char *speed, const char *memory, figures found) {
    bench_compare(speed, "ns/byte", found.read * LARGE / found.bytes, "50 MB/s", 1e3 / MEGABYTES_A_SECOND, 1,
                  found.same);
    bench_compare(memory, "MB", found.extra / 1e6, "the file", found.bytes / 1e6, 3, found.same);
}

static bool same_files(const char *one, const char *other) {
    FILE *a = fopen(one, "rb"), *b = fopen(other, "rb");
    if (!a || !b) exit(EXIT_FAILURE);
    bool same = true;
    for (int byte = 0; same && byte != EOF;) same = (byte = getc_unlocked(a)) == getc_unlocked(b);
    fclose(a);
    fclose(b);
    return same;
}

// Each round changes one field, saves over the loaded file, and saves the same world as a new one.
static void measure_edit(const char *path) {
    char other[64];
    snprintf(other, sizeof other, "%s-new", path);
    tide_world *source = make_world(SMALL), *world = tide_world_new(&(tide_world_desc){.types = &game});
    check(source, tide_save_scene(source, path, NULL, 0));
    check(world, tide_load_scene(world, path, NULL));
    double edit = HUGE_VAL, afresh = HUGE_VAL;
    for (int round = 0; round < BENCH_ROUNDS; round++) {
        check(world, tide_set(world, tide_entity_next(world, 0), Health, {1000 + round, 100}));
        double began = bench_seconds(false);
        check(world, tide_save_scene(world, path, NULL, 0));
        double edited = bench_seconds(false);
        check(world, tide_save_scene(world, other, NULL, 0));
        afresh = fmin(afresh, bench_seconds(false) - edited);
        edit = fmin(edit, edited - began);
    }
    bench_compare("scene edit, one change in 100,000", "ms", edit * 1e3, "writing afresh", afresh * 1e3, 2,
                  same_files(path, other));
    remove(other);
    tide_world_free(source);
    tide_world_free(world);
}

int main(void) {
    char path[] = "/tmp/tide-bench-XXXXXX";
    int file = mkstemp(path);
    if (file < 0) return EXIT_FAILURE;
    close(file);
    if (bench_wanted("scene edit")) measure_edit(path);
    remove(path);
    if (!bench_wanted("scene read, scene write, scene memory")) return 0;
    figures small = measure(SMALL, path, false), large = measure(LARGE, path, false);
    report("scene read, a million", "scene memory beyond the world", large);
    report("scene read, a million, minified", "scene memory beyond the world, minified", measure(LARGE, path, true));
    remove(path);
    bench_compare("scene read, growth", "ns", large.read, "at 100,000", small.read, 1.5, small.same);
    bench_compare("scene write, growth", "ns", large.write, "at 100,000", small.write, 1.5, small.same);
    return 0;
}
