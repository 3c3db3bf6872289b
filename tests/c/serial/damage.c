// Saves that are cut short, flipped, forged or from the future. Each leaves the world as it was.
#include "fixture.h"
#include "save_checks.h"

static tide_world *world;
static tide_bytes save;
static uint64_t hash;
static books target_books;

static void set_up(void) {
    tide_world *source = started_game(12);
    save = save_of(source);
    tide_world_free(source);
    world = new_game(&target_books);
    start_game(world, 3);
    hash = hash_of(world);
}

static void tear_down(void) {
    tide_bytes_free(&save);
    tide_world_free(world);
}

TestSuite(damage, .init = set_up, .fini = tear_down);

static tide_status load(size_t length) { return tide_load_bytes(world, save.data, length, NULL); }
static void flip(size_t bit) { ((unsigned char *)save.data)[bit / 8] ^= 1U << bit % 8; }

Test(damage, every_flipped_bit_is_refused) {
    size_t refused = 0;
    for (size_t bit = 0; bit < save.length * 8; bit++) {
        flip(bit);
        refused += load(save.length) == TIDE_CORRUPT;
        flip(bit);
    }
    cr_assert(refused == save.length * 8 && hash_of(world) == hash);
    flip(save.length * 4);
    FAILS(world, load(save.length), TIDE_CORRUPT, "checksum");
}

Test(damage, every_shorter_length_is_called_truncated) {
    size_t named = 0;
    for (size_t length = 0; length < save.length; length++)
        named += load(length) == TIDE_CORRUPT && strstr(tide_error(world), "truncated");
    cr_assert(named == save.length && hash_of(world) == hash);
}

Test(damage, bytes_after_the_end_are_refused) {
    cr_assert(tide_bytes_append(&save, "\n", 1));
    FAILS(world, load(save.length), TIDE_CORRUPT, "should have");
    save_reseal(save.data, save.length);
    FAILS(world, load(save.length), TIDE_CORRUPT, "follow the last section");
    cr_assert_eq(hash_of(world), hash);
}

Test(damage, a_newer_version_and_other_kinds_of_file_are_named) {
    save.data[SAVE_VERSION_AT] = 3;
    FAILS(world, load(save.length), TIDE_CORRUPT, "version 3, which is newer");
    FAILS(world, tide_load_bytes(world, "{\"format\": 1}", 13, NULL), TIDE_CORRUPT, "scene");
    FAILS(world, tide_load_bytes(world, "\xEF\xBB\xBF\n// level\n{}", 15, NULL), TIDE_CORRUPT, "scene");
    FAILS(world, tide_load_bytes(world, "\xFE\xFF\0{\0}", 6, NULL), TIDE_CORRUPT, "scene");
    FAILS(world, tide_load_bytes(world, "GIF89a", 6, NULL), TIDE_CORRUPT, "not a Tide save");
    cr_assert_eq(hash_of(world), hash);
}

Test(damage, the_checksum_is_the_documented_one_at_every_length) {
    tide_bytes resealed = {0};
    char name[40] = "";
    for (size_t i = 0; i < 33; i++) {
        name[i] = 'n';
        OK(world, tide_set_name(world, tide_entity_next(world, 0), name));
        OK(world, tide_save_bytes(world, &save));
        resealed.length = 0;
        cr_assert(tide_bytes_append(&resealed, save.data, save.length));
        save_reseal(resealed.data, resealed.length);
        cr_assert_eq(memcmp(resealed.data, save.data, save.length), 0);
    }
    tide_bytes_free(&resealed);
}

Test(damage, a_body_cut_short_behind_a_good_checksum_is_refused) {
    size_t refused = 0;
    for (size_t length = SAVE_BODY_AT; length < save.length; length++) {
        save_reseal(save.data, length);
        refused += load(length) == TIDE_CORRUPT;
    }
    cr_assert(refused == save.length - SAVE_BODY_AT && hash_of(world) == hash);
}

Test(damage, no_forged_count_is_believed) {
    for (size_t at = SAVE_BODY_AT; at + 4 <= save.length; at++) {
        char kept[4];
        memcpy(kept, save.data + at, 4);
        memcpy(save.data + at, "\xFF\xFF\xFF\x0F", 4);
        save_reseal(save.data, save.length);
        size_t before = target_books.peak = target_books.bytes;
        if (load(save.length) == TIDE_NO_MEMORY || target_books.peak - before > 1 << 20)
            cr_assert_fail("the count at byte %zu took %zu bytes", at, target_books.peak - before);
        memcpy(save.data + at, kept, 4);
    }
    cr_assert_gt(target_books.calls, save.length);
}

Test(damage, a_flipped_bit_behind_a_good_checksum_is_refused_or_gives_a_sound_world) {
    size_t loaded = 0;
    for (size_t at = SAVE_BODY_AT; at < save.length; at++) {
        size_t bit = at * 8 + at % 3;
        flip(bit);
        save_reseal(save.data, save.length);
        books books = {0};
        tide_world *target =
            at % 2 ? new_game(&books) : tide_world_new(&(tide_world_desc){.allocator = counting(&books)});
        uint64_t before = hash_of(target);
        bool taken = tide_load_bytes(target, save.data, save.length, NULL) == TIDE_OK;
        const char *fault = taken ? fault_in_loaded_world(target) : hash_of(target) == before ? NULL : "it changed";
        if (fault) cr_assert_fail("bit %zu: %s", bit, fault);
        tide_world_free(target);
        if (books.bytes) cr_assert_fail("bit %zu: a leak", bit);
        loaded += taken;
        flip(bit);
    }
    cr_assert(loaded > 100 && loaded < save.length - 100);
}
