// What the hash depends on, and what it must not.
#include "fixture.h"

#include <math.h>

Test(hash, ignores_type_ids_unused_types_threads_and_the_contents_of_fresh_memory) {
    books zeros = {0}, ones = {.fill = 0xFF};
    tide_world *threaded = tide_world_new(&(tide_world_desc){.types = &saved_types, .threads = 3});
    cr_assert(game_add_systems(threaded));
    tide_world *worlds[] = {new_game(&zeros), new_game(&ones), new_shuffled_game(), threaded};
    uint64_t trails[4];
    for (size_t i = 0; i < 4; i++) {
        start_game(worlds[i], 200);
        trails[i] = play(worlds[i], 10);
        cr_assert_eq(trails[i], trails[0], "world %zu", i);
        tide_world_free(worlds[i]);
    }
}

static uint64_t hash_with(tide_world *world, tide_entity entity, unsigned char padding, uint32_t x, uint64_t y) {
    Pos *pos = memset(tide_edit(world, entity, Pos), padding, sizeof(Pos));
    memcpy(&pos->x, &x, sizeof x);
    memcpy(&pos->y, &y, sizeof y);
    return hash_of(world);
}

Test(hash, and_saves_ignore_padding_and_the_bits_of_a_nan) {
    tide_world *world = tide_world_new(&(tide_world_desc){.types = &saved_types});
    tide_entity entity = tide_spawn(world);
    OK(world, tide_set(world, entity, Pos));
    uint64_t hash = hash_with(world, entity, 0, 0x7FC00000, 0x7FF8000000000000);
    tide_bytes first = save_of(world);
    cr_assert_eq(hash_with(world, entity, 0xAB, 0xFF800001, 0xFFF0000000000001), hash);
    tide_bytes second = save_of(world);
    cr_assert(first.length == second.length && memcmp(first.data, second.data, first.length) == 0);
    cr_assert_neq(hash_with(world, entity, 0, 0x7F800000, 0x7FF8000000000000), hash);
    cr_assert_neq(hash_with(world, entity, 0, 0x7FC00000, 0x7FF0000000000000), hash);
    cr_assert_neq(hash_with(world, entity, 0, 0x80000000, 0), hash_with(world, entity, 0, 0, 0));
    tide_bytes_free(&first);
    tide_bytes_free(&second);
    tide_world_free(world);
}

Test(hash, ignores_the_order_of_fields) {
    tide_world *a = tide_world_new(NULL), *b = tide_world_new(NULL);
    DECLARE(a, "Unit", FIELD("hp", TIDE_I32), FIELD("name", TIDE_STRING), FIELD("age", TIDE_U8));
    DECLARE(b, "Unit", FIELD("age", TIDE_U8), FIELD("hp", TIDE_I32), FIELD("name", TIDE_STRING));
    set_number(a, tide_spawn(a), "Unit.hp", 3);
    set_number(b, tide_spawn(b), "Unit.hp", 3);
    cr_assert_eq(hash_of(a), hash_of(b));
    tide_world_free(a);
    tide_world_free(b);
}

Test(hash, ignores_transient_fields_but_not_any_values) {
    tide_world *world = started_game(5);
    uint64_t hash = hash_of(world);
    Hero *hero = tide_edit(world, tide_find(world, "hero"), Hero);
    hero->cache++;
    cr_assert_eq(hash_of(world), hash);
    OK(world, tide_any_set_data(tide_type_get(world, TIDE_ANY), &hero->script, &(char){TIDE_DATA_NIL}, 1));
    cr_assert_neq(hash_of(world), hash);
    tide_world_free(world);
}

// Returns false when there are no more changes.
static bool change(tide_world *world, int which) {
    tide_entity entity = tide_find(world, "hero"), twin = tide_find(world, "twin");
    Hero *hero = tide_edit(world, entity, Hero);
    switch (which) {
    case 0: hero->brave = false; break;
    case 1: hero->path.items[1].y = nextafter(4, 5); break;
    case 2: hero->skin.handle++; break;
    case 3: hero->can = 0; break;
    case 4: set_number(world, entity, "Hero.prices[fig]", 5); break;
    case 5: tide_edit_resource(world, Score)->n++; break;
    case 6: OK(world, tide_remove_resource(world, Score)); break;
    case 7: OK(world, tide_destroy(world, tide_spawn(world))); break;
    case 8: OK(world, tide_set_name(world, entity, "Hero")); break;
    case 9: OK(world, tide_set_parent(world, twin, entity)); break;
    case 10: OK(world, tide_send(world, 0, Ping)); break;
    case 11: (void)tide_random(world); break;
    case 12: OK(world, tide_set(world, twin, Note)); break;
    case 13: OK(world, tide_set(world, twin, Mark)); break;
    case 14: (void)tide_edit(world, entity, Pos); break;
    case 15: OK(world, tide_step(world, 0)); break;
    default: return false;
    }
    return true;
}

Test(hash, moves_with_each_part_of_the_state) {
    tide_world *world = started_game(40);
    tide_snapshot *snapshot = snapshot_of(world);
    uint64_t hash = hash_of(world);
    for (int which = 0; change(world, which); which++) {
        cr_assert_neq(hash_of(world), hash, "change %d", which);
        OK(world, tide_restore(world, snapshot));
        cr_assert_eq(hash_of(world), hash, "change %d", which);
    }
    tide_snapshot_free(snapshot);
    tide_world_free(world);
}
