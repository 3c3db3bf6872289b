// tests/data/version1.save was written by the first release and is never made again: every release must load it.
// It was taken between packs, so it has holes, waiting entities and loose values, besides a value of every kind.
#include "fixture.h"
#include "save_checks.h"

static const tide_entity HERO = 0x100000001, LATE = 0x100000007;

static void load_version1(tide_world *world) {
    tide_bytes dropped = {0};
    OK(world, tide_load(world, TIDE_TEST_DATA "/version1.save", &dropped));
    cr_assert_str_eq(dropped.data, "");
    tide_bytes_free(&dropped);
}

static void expect_text(tide_world *world, tide_entity entity, const char *name, const char *path, tide_string text) {
    tide_type_id id = id_of(world, name);
    tide_place place = {0};
    OK(world, tide_path_find(tide_type_get(world, id), tide_get_id(world, entity, id), path, &place));
    cr_assert(tide_value_equal(place.type, place.value, &text), "%s.%s", name, path);
}

static void expect_common_contents(tide_world *world) {
    cr_assert(tide_count(world) == 16 && tide_frame(world) == 7 && tide_time(world) == 0.875 &&
              tide_dt(world) == 0.125);
    cr_assert(tide_find(world, "hero") == HERO && tide_find(world, "twin") == 3 &&
              strcmp(tide_name(world, 2), "twin") == 0);
    cr_assert(tide_first_child(world, HERO) == 3 && tide_next_sibling(world, 3) == 2 && tide_parent(world, 2) == HERO);
    cr_assert(tide_has_id(world, HERO, id_of(world, "Mark")) && !tide_alive(world, 9));
    cr_assert_eq(((const Score *)tide_get_resource_id(world, id_of(world, "Score")))->n, 3423795934305191898U);

    const struct {
        const char *path;
        double number;
    } numbers[] = {{"Pos.x", 8},
                   {"Pos.y", 9},
                   {"Hero.hp", -5},
                   {"Hero.pair[0]", -1},
                   {"Hero.pair[1]", 2},
                   {"Hero.path[0].x", 1.5},
                   {"Hero.path[0].y", 0.1},
                   {"Hero.path[1].y", 4},
                   {"Hero.prices[pear]", 3},
                   {"Hero.prices[fig]", 4},
                   {"Hero.cache", 7}};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        cr_assert_eq(number_at(world, HERO, numbers[i].path), numbers[i].number, "%s", numbers[i].path);
    expect_text(world, HERO, "Hero", "shape.label.text", (tide_string)TIDE_TEXT("a\0b"));
    expect_text(world, LATE, "Note", "text", (tide_string)TIDE_TEXT("late"));

    cr_assert_eq(tide_random_range(world, 0, 1000000), 427739);
    const tide_entity next[] = {0x10000000C, 0x100000009, 0x200000006};
    for (size_t i = 0; i < 3; i++) cr_assert_eq(tide_spawn(world), next[i]);
}

Test(version1, loads_into_an_empty_world) {
    tide_world *world = tide_world_new(NULL);
    load_version1(world);
    expect_common_contents(world);
    cr_assert_eq(number_at(world, HERO, "Hero.skin"), 1042);
    cr_assert_null(fault_in_loaded_world(world));
    tide_world_free(world);
}

static tide_status keep_ping(const tide_run *run) {
    *(uint32_t *)run->context = ((const Ping *)run->event)->n;
    return TIDE_OK;
}

Test(version1, loads_into_the_game_which_then_goes_on) {
    tide_world *world = new_game(NULL);
    load_version1(world);
    expect_common_contents(world);
    const Hero *hero = tide_get(world, HERO, Hero);
    const tide_type *type = tide_type_get(world, TIDE_ID(Hero));
    cr_assert(hero->brave && hero->mood == Mood_wild && hero->can == Can_fly && hero->skin.handle == 42);
    cr_assert_not_null(tide_map_find(tide_field_find(type, "friends")->type, &hero->friends, &(tide_entity){3}));
    tide_map_entry first = {0};
    cr_assert(tide_map_next(tide_field_find(type, "prices")->type, &hero->prices, &first));
    cr_assert_str_eq(((const tide_string *)first.key)->data, "pear");
    tide_bytes script = {0};
    cr_assert_eq(hero->script.box->of->encode(hero->script.box, &script, &(const char *){0}), TIDE_OK);
    cr_assert(script.length == 9 && script.data[0] == TIDE_DATA_INTEGER && script.data[1] == 42);
    tide_bytes_free(&script);
    cr_assert_float_eq(tide_fixed_alpha(world), 0.8, 1e-12);

    uint32_t last_ping = 0;
    tide_system_desc hear = {.name = "hear", .on = TIDE_ID(Ping), .run = keep_ping, .context = &last_ping};
    OK(world, tide_system_declare(world, &hear, NULL));
    OK(world, tide_remove_resource(world, Score));
    OK(world, tide_step(world, 0.125));
    cr_assert_eq(last_ping, 99);
    cr_assert_null(tide_get_resource(world, Score), "the startup system ran again");
    tide_world_free(world);
}
