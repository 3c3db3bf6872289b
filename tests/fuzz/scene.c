// Any bytes as a scene and as a script's prefab table. A load that fails must change nothing, and one that succeeds
// must give a world whose scene loads and is written the same. Saving over the text must leave one that loads.
#define _POSIX_C_SOURCE 200809L
#include "../c/json/splice.h"
#include "../macros/game.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TIDE_MAP(Grudges, tide_entity, Element);
TIDE_MAP(Slots, int8_t, Shape);
TIDE_MAP(Resists, Element, tide_any);
TIDE_STRUCT(Links, (tide_entity, to, (was, "target")), (Grudges, grudges), (Slots, slots), (Resists, resists));
TIDE_STRUCT((Likes, (relation)), (int32_t, amount), (tide_entity, rival));
TIDE_TAG((StoredIn, (relation), (exclusive), (cascade)));
TIDE_STRUCT((Near, (relation), (symmetric)), (tide_string, how));
TIDE_TAG((Wed, (relation), (symmetric), (exclusive)));
TIDE_TYPELIST(game, Position, Frozen, Health, Numbers, Wide, Monster, Links, Likes, StoredIn, Near, Wed);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

// Changes to single bytes seldom get past the parser, so half the time a whole value is replaced.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    for (size_t at = seed & 1 && size ? (seed >> 8) % size : size; at < size; at++) {
        size_t spliced = splice((char *)data, size, room, at, SHAPES[(seed >> 1) % SHAPE_COUNT]);
        if (spliced) return spliced;
    }
    return LLVMFuzzerMutate(data, size, room);
}

static void require(bool condition, const tide_world *world) {
    if (condition) return;
    fprintf(stderr, "last error: %s\n", tide_error(world));
    abort();
}

// Prefabs are looked for in the folder of fixtures, and an input that might spell a way out of it is passed over.
static bool may_leave_the_folder(const uint8_t *data, size_t size) {
    static const char *const WAYS[] = {"\"/", "..", "\\/", "\\u002", "\\u005"};
    char recent[8] = "       ";
    for (size_t i = 0; i < size; i++) {
        if (data[i] == '/' && i > 1 && !data[i - 1] && !data[i - 2]) return true; // it begins a string of plain data
        if (!data[i]) continue;
        memmove(recent, recent + 1, sizeof recent - 2);
        recent[sizeof recent - 2] = (char)data[i];
        for (size_t way = 0; way < sizeof WAYS / sizeof *WAYS; way++)
            if (strstr(recent, WAYS[way])) return true;
        if (strstr(recent, "\"\\\\") || (data[i] == '\\' && i > 1 && !data[i - 1] && !data[i - 2])) return true;
    }
    return false;
}

// The first generation may move entities and keys about, but the next must not.
static void check_settles(tide_world *world, bool must_write) {
    tide_bytes texts[3] = {{0}};
    tide_status status = tide_to_json(world, NULL, 0, &texts[0]);
    require(status == TIDE_OK || (!must_write && status == TIDE_INVALID), world);
    for (int i = 1; status == TIDE_OK && i < 3; i++) {
        tide_world *next = tide_world_new(&(tide_world_desc){.types = &game});
        require(tide_from_json(next, texts[i - 1].data, texts[i - 1].length, NULL) == TIDE_OK, next);
        require(tide_count(next) == tide_count(world) && tide_to_json(next, NULL, 0, &texts[i]) == TIDE_OK, next);
        tide_world_free(next);
    }
    require(status != TIDE_OK || strcmp(texts[1].data, texts[2].data) == 0, world);
    for (int i = 0; i < 3; i++) tide_bytes_free(&texts[i]);
}

static void change(tide_world *world, size_t choice) {
    tide_entity first = tide_entity_next(world, 0), second = tide_entity_next(world, first), made = tide_spawn(world);
    if (choice & 1) tide_set_parent(world, made, first);
    if (choice & 2) tide_set_parent(world, first, second);
    size_t count = 0;
    const tide_type_id *types = tide_inspect(world, first, &count);
    if (choice & 4 && count) tide_set_id(world, first, types[choice / 32 % count], NULL);
    if (choice & 8) tide_set(world, first, Links, {.to = made});
    if (choice & 16) tide_destroy(world, second);
}

// A text that names prefabs is passed over, as its copy is not beside them.
static void check_edit(const uint8_t *data, size_t size, bool skip_unknown) {
    char path[] = "/tmp/tide-fuzz-XXXXXX";
    int file = mkstemp(path);
    if (file < 0 || write(file, data, size) != (ssize_t)size || close(file) != 0) abort();
    tide_scene_options options = {.skip_unknown = skip_unknown};
    tide_world *world = tide_world_new(&(tide_world_desc){.types = &game});
    if (tide_load_scene(world, path, &options) == TIDE_OK) {
        change(world, size / 2 + data[size / 2]);
        tide_status status = tide_save_scene(world, path, NULL, 0);
        require(status == TIDE_OK || (status == TIDE_INVALID && size >= 200), world);
        tide_world *next = tide_world_new(&(tide_world_desc){.types = &game});
        require(status != TIDE_OK ||
                    (tide_load_scene(next, path, &options) == TIDE_OK && tide_count(next) == tide_count(world)),
                next);
        tide_world_free(next);
    }
    tide_world_free(world);
    remove(path);
}

static bool names_prefab(const uint8_t *data, size_t size) {
    for (size_t i = 0; i + strlen("prefab") <= size; i++)
        if (memcmp(data + i, "prefab", strlen("prefab")) == 0) return true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (may_leave_the_folder(data, size)) return -1;
    tide_world *world = tide_world_new(&(tide_world_desc){.types = &game});
    tide_scene_options options = {.skip_unknown = size & 1, .path = TIDE_TEST_DATA "/fuzz/scene/input"};
    uint64_t hash = 0, hash_after = 0;
    tide_prefab *prefab = NULL;
    tide_hash(world, &hash);
    if (size && data[0] == TIDE_DATA_TABLE) {
        if (tide_prefab_from_data(world, data, size, &options, &prefab) == TIDE_OK)
            require(tide_instantiate(prefab, NULL, NULL) == TIDE_OK, world);
        if (prefab) check_settles(world, false);
    } else if (tide_from_json(world, (const char *)data, size, &options) == TIDE_OK) {
        check_settles(world, size < 200); // only a longer text can hold an `any` that is too deep to write
        if (!names_prefab(data, size)) check_edit(data, size, options.skip_unknown);
    } else {
        require(tide_hash(world, &hash_after) == TIDE_OK && hash_after == hash && strchr(tide_error(world), ':'),
                world);
    }
    tide_world_free(world);
    return 0;
}
