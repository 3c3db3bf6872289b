// Saving and loading, and loading after the types have changed.
#include "fixture.h"

Test(save, loading_replays_the_same_frames_in_any_world) {
    tide_world *world = started_game(3000);
    tide_bytes save = save_of(world), dropped = {0};
    uint64_t hash = hash_of(world), trail = play(world, 12);
    tide_world *targets[] = {world, new_game(NULL), new_shuffled_game()};
    for (size_t i = 0; i < 3; i++) {
        OK(targets[i], tide_load_bytes(targets[i], save.data, save.length, &dropped));
        cr_assert(hash_of(targets[i]) == hash && strcmp(dropped.data, "") == 0);
        cr_assert_eq(play(targets[i], 12), trail);
        tide_world_free(targets[i]);
    }
    tide_bytes_free(&save);
    tide_bytes_free(&dropped);
}

Test(save, systems_declared_after_loading_take_up_their_progress) {
    tide_world *world = started_game(100), *late = tide_world_new(&(tide_world_desc){.types = &saved_types});
    OK(late, transfer(late, world, NULL));
    cr_assert(game_add_systems(late));
    cr_assert_eq(play(late, 12), play(world, 12));
    tide_world_free(world);
    tide_world_free(late);
}

Test(save, declares_the_types_a_world_lacks_with_their_defaults_and_attributes) {
    tide_world *world = started_game(30), *empty = tide_world_new(NULL);
    DECLARE(world, "Unused", FIELD("n", TIDE_U8));
    OK(empty, transfer(empty, world, NULL));
    expect_same_contents(world, empty, false);
    const tide_type *hero = tide_type_get(empty, id_of(empty, "Hero"));
    const tide_field *hp = tide_field_find(hero, "hp");
    cr_assert(hero->scripted && strcmp(hero->attributes.category, "People") == 0 && id_of(empty, "Unused"));
    cr_assert(*(const int32_t *)hp->default_value == 100 && hp->attributes.min.given && !hp->attributes.max.given);
    cr_assert_str_eq(hp->attributes.tooltip, "Hit points");
    cr_assert_str_eq(tide_member_of(tide_field_find(hero, "mood")->type, 5)->attributes.label, "Wild");
    cr_assert_eq(number_at(empty, tide_find(empty, "hero"), "Hero.cache"), 7);

    // The texture is only its proxy in that world, and is a texture again in one that knows the type.
    cr_assert_eq(number_at(empty, tide_find(empty, "hero"), "Hero.skin"), 1042);
    uint64_t hash = hash_of(world);
    OK(world, transfer(world, empty, NULL));
    cr_assert(hash_of(world) == hash && tide_get(world, tide_find(world, "hero"), Hero)->skin.handle == 42);
    tide_world_free(world);
    tide_world_free(empty);
}

static tide_world *old_units(size_t count, tide_entity *last) {
    tide_world *world = tide_world_new(NULL);
    tide_type_id inner = DECLARE(world, "Inner", FIELD("kept", TIDE_I8), FIELD("lost", TIDE_STRING));
    DECLARE(world, "Unit", FIELD("zest", TIDE_BOOL), FIELD("hp", TIDE_I32), FIELD("speed", TIDE_F32), FIELD("a", inner),
            FIELD("b", inner), FIELD("cache", TIDE_I32, .attributes.transient = true), FIELD("memo", TIDE_I32),
            FIELD("scratch", TIDE_I32, .attributes.transient = true));
    while (count--) {
        *last = tide_spawn(world);
        const char *paths[] = {"Unit.hp", "Unit.speed", "Unit.b.kept", "Unit.cache", "Unit.memo"};
        for (size_t i = 0; i < 5; i++) set_number(world, *last, paths[i], i || count ? (double)i : 300);
    }
    return world;
}

Test(save, migrates_resets_transient_fields_and_lists_what_it_dropped) {
    tide_entity unit = 0;
    tide_world *old = old_units(2000, &unit), *world = tide_world_new(NULL);
    tide_type_id inner = DECLARE(world, "Inner", FIELD("kept", TIDE_F64));
    DECLARE(world, "Unit", FIELD("b", inner), FIELD("a", inner), FIELD("pace", TIDE_F64, .attributes.was = "speed"),
            FIELD("hp", TIDE_U16), FIELD("cache", TIDE_I32, .default_value = &(int32_t){11}),
            FIELD("memo", TIDE_I32, .default_value = &(int32_t){12}, .attributes.transient = true));
    tide_bytes dropped = {0};
    OK(world, transfer(world, old, &dropped));
    cr_assert_str_eq(dropped.data, "Inner.lost\nUnit.zest\n");
    cr_assert(number_at(world, unit, "Unit.hp") == 300 && number_at(world, unit, "Unit.pace") == 1);
    cr_assert(number_at(world, unit, "Unit.b.kept") == 2 && tide_count(world) == 2000);
    cr_assert(number_at(world, unit, "Unit.cache") == 11 && number_at(world, unit, "Unit.memo") == 12);
    tide_bytes_free(&dropped);
    tide_world_free(old);
    tide_world_free(world);
}

Test(save, a_value_that_does_not_convert_leaves_the_state_and_the_types) {
    tide_entity unit = 0;
    tide_world *old = old_units(2000, &unit), *world = tide_world_new(NULL);
    DECLARE(world, "Unit", FIELD("hp", TIDE_U8));
    set_number(world, tide_spawn(world), "Unit.hp", 1);
    uint64_t hash = hash_of(world), version = *tide_state_version(world);
    tide_bytes dropped = {0};
    FAILS(world, transfer(world, old, &dropped), TIDE_INVALID, "Unit.hp");
    cr_assert(hash_of(world) == hash && *tide_state_version(world) == version && !dropped.length);
    cr_assert_eq(id_of(world, "Inner"), 0);
    tide_bytes_free(&dropped);
    tide_world_free(old);
    tide_world_free(world);
}

Test(save, a_renamed_type_takes_the_values_and_one_of_another_kind_is_refused) {
    tide_entity unit = 0;
    tide_world *old = old_units(1, &unit), *renamed = tide_world_new(NULL), *clashing = tide_world_new(NULL);
    tide_field_desc hp = FIELD("hp", TIDE_I64);
    tide_type_desc soldier = {.name = "Soldier", .fields = &hp, .field_count = 1, .attributes.was = "Unit"};
    OK(renamed, tide_type_declare(renamed, &soldier, NULL));
    OK(renamed, transfer(renamed, old, NULL));
    cr_assert(number_at(renamed, unit, "Soldier.hp") == 300 && !id_of(renamed, "Unit"));

    tide_type_desc list = {.name = "Unit", .kind = TIDE_KIND_LIST, .element.id = TIDE_I8};
    OK(clashing, tide_type_declare(clashing, &list, NULL));
    FAILS(clashing, transfer(clashing, old, NULL), TIDE_INVALID, "Unit was a struct");
    tide_world_free(old);
    tide_world_free(renamed);
    tide_world_free(clashing);
}

static size_t count_with(tide_world *world, tide_type_id type) {
    tide_query *query = tide_query_new(world, &(tide_query_desc){.terms = &(tide_term){.type = type}, .term_count = 1});
    size_t count = 0;
    OK(world, tide_query_count(query, &count));
    tide_query_free(query);
    return count;
}

Test(save, a_transient_type_is_left_out_whether_or_not_it_is_queried) {
    tide_world *world = started_game(0);
    tide_field_desc n = FIELD("n", TIDE_STRING);
    tide_type_desc desc = {.name = "Cache", .fields = &n, .field_count = 1, .attributes.transient = true};
    tide_type_id cache = 0;
    OK(world, tide_type_declare(world, &desc, &cache));
    tide_entity hero = tide_find(world, "hero");
    for (int queried = 0; queried < 2; queried++) {
        uint64_t hash = hash_of(world);
        OK(world, tide_set_id(world, hero, cache, NULL));
        OK(world, tide_set_resource_id(world, cache, NULL));
        cr_assert_eq(hash_of(world), hash);
        if (queried) cr_assert(count_with(world, cache) == 1 && tide_pack(world) == TIDE_OK);
        OK(world, transfer(world, world, NULL));
        cr_assert(!tide_has_id(world, hero, cache) && !tide_get_resource_id(world, cache));
    }
    play(world, 2);
    cr_assert(count_with(world, cache) == 0 && tide_get(world, hero, Pos)->y == 9);
    tide_world_free(world);
}

Test(save, stored_values_replace_defaults_that_are_not_empty) {
    tide_world *world = started_game(0), *empty = tide_world_new(NULL);
    const tide_type *hero = tide_type_get(world, TIDE_ID(Hero));
    tide_type_id holder = DECLARE(
        world, "Holder", FIELD("hero", hero->id, .default_value = tide_get(world, tide_find(world, "hero"), Hero)));
    tide_entity entity = tide_spawn(world);
    OK(world, tide_set_id(world, entity, holder, &(Hero){.hp = 1}));
    OK(empty, transfer(empty, world, NULL));
    OK(world, transfer(world, empty, NULL));
    OK(world, transfer(world, world, NULL));
    const Hero *loaded = tide_get_id(world, entity, holder);
    cr_assert(loaded->path.count == 0 && !loaded->script.box && loaded->shape.which == Shape_circle);
    cr_assert_eq(tide_map_count(tide_field_find(hero, "prices")->type, &loaded->prices), 0);
    OK(empty, tide_set_id(empty, entity, id_of(empty, "Holder"), NULL));
    cr_assert_eq(number_at(empty, entity, "Holder.hero.prices[fig]"), 4);
    tide_world_free(world);
    tide_world_free(empty);
}

TIDE_STRUCT(Cell, (uint8_t, kind), (float, heat));
TIDE_ARRAY(Grid, Cell, 3000);
TIDE_ARRAY(Heights, double, 2000);
TIDE_LIST(Marks, Mark);
TIDE_STRUCT(Terrain, (bool, wet), (Heights, heights));
TIDE_STRUCT(Level, (Grid, grid), (Marks, marks), (tide_string, text));

Test(save, values_larger_than_any_buffer_round_trip) {
    tide_world *world = tide_world_new(NULL), *other = tide_world_new(NULL);
    tide_type_id level = 0, terrain = 0;
    OK(world, tide_type_declare(world, TIDE_DESC(Level), &level));
    OK(world, tide_type_declare(world, TIDE_DESC(Terrain), &terrain));
    static char text[50000];
    static Level big;
    static Terrain hills = {.wet = true};
    for (int i = 0; i < 2000; i++) big.grid[i + 1000] = (Cell){(uint8_t)i, (float)(hills.heights[i] = i * 0.5)};
    big.text = (tide_string){memset(text, 'x', sizeof text), sizeof text};
    big.marks = (Marks){(Mark *)text, 5, 5};
    OK(world, tide_spawn_many(world, 20, (tide_component[]){{level, &big}, {terrain, &hills}}, 2, NULL));
    cr_assert(count_with(world, terrain) == 20 && tide_pack(world) == TIDE_OK);
    OK(other, transfer(other, world, NULL));
    expect_same_contents(world, other, true);
    tide_world_free(world);
    tide_world_free(other);
}

Test(save, a_slot_that_has_used_up_its_ids_stays_retired) {
    tide_world *world = tide_world_new(NULL);
    tide_entity entity = 0;
    while ((uint32_t)(entity = tide_spawn(world)) == 1) (void)tide_destroy(world, entity);
    OK(world, transfer(world, world, NULL));
    cr_assert(tide_count(world) == 1 && tide_entity_next(world, 0) == entity && tide_spawn(world) == entity + 1);
    tide_world_free(world);
}

Test(save, a_variant_that_holds_no_case_is_named_by_its_path) {
    tide_world *world = started_game(0);
    tide_type_desc by_name = {.kind = TIDE_KIND_MAP, .key.id = TIDE_STRING, .element.name = "Shape"};
    tide_type_id atlas = DECLARE(world, "Atlas", {.name = "shapes", .type.desc = &by_name});
    OK(world, tide_set_resource_id(world, atlas, NULL));
    const tide_type *map = tide_type_get(world, atlas)->fields[0].type;
    const tide_string key = TIDE_TEXT("moon");
    OK(world, tide_map_set(map, tide_edit_resource_id(world, atlas), &key, NULL));
    Shape *shape = tide_map_find(map, tide_edit_resource_id(world, atlas), &key);
    shape->which = 2;
    tide_bytes save = {0};
    FAILS(world, tide_save_bytes(world, &save), TIDE_INVALID, "Atlas.shapes[moon]: Shape has no case 2");
    shape->which = Shape_circle;
    tide_bytes_free(&save);
    tide_world_free(world);
}
