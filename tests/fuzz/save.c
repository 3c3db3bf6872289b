// Loads arbitrary bytes as a save, with the header repaired so that they reach the reader proper. A load must fail
// and change nothing, or give a sound world.
#include "../c/support/save_checks.h"
#include "../c/support/saved_game.h"

#include <stdio.h>
#include <stdlib.h>

// A few bytes can describe a type of megabytes, so the world has a budget, as a careful host's would.
enum { BUDGET = 4 << 20 };

static void *allocate(void *context, size_t size, size_t align) {
    size_t *used = context;
    void *memory = size <= BUDGET - *used ? aligned_alloc(align, (size + align - 1) / align * align) : NULL;
    if (memory) *used += size;
    return memory;
}

static void release(void *context, void *memory, size_t size, size_t align) {
    (void)align;
    *(size_t *)context -= size;
    free(memory);
}

static void require(const char *fault) {
    if (!fault) return;
    (void)fprintf(stderr, "%s\n", fault);
    abort();
}

static void load_into_new_world(const unsigned char *save, size_t size, bool with_game) {
    size_t used = 0;
    tide_world *world = tide_world_new(
        &(tide_world_desc){.types = with_game ? &saved_types : NULL, .allocator = {allocate, release, &used}});
    uint64_t before = 0, after = 0;
    if (!world || (with_game && !game_add_systems(world)) || !tide_spawn(world) || tide_hash(world, &before) != TIDE_OK)
        require("the world cannot be made");
    tide_bytes dropped = {0};
    if (tide_load_bytes(world, save, size, &dropped) == TIDE_OK)
        require(fault_in_loaded_world(world));
    else if (tide_hash(world, &after) == TIDE_OK && after != before)
        require("a failed load changed the world");
    tide_bytes_free(&dropped);
    tide_world_free(world);
    require(used ? "memory leaked" : NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned char *save = malloc(size);
    if (!save) return 0;
    memcpy(save, data, size);
    bool with_game = size > SAVE_CHECKSUM_AT && save[SAVE_CHECKSUM_AT] % 2;
    save_reseal(save, size);
    load_into_new_world(save, size, with_game);
    free(save);
    return 0;
}
