// Each allocation fails in turn. That is an error that changes nothing, and the fixture finds any leak.
#include "fixture.h"

SCENE_SUITE(memory);

#define SCENE TIDE_TEST_DATA "/scenes/version1.json"

// A failure leaves some room behind, which would hide allocations from later turns, so each gets a new world.
Test(memory, loading) {
    tide_status status = TIDE_NO_MEMORY;
    for (size_t turn = 1; status != TIDE_OK; turn++) {
        start_again();
        OK(tide_destroy(world, tide_spawn(world)));
        OK(tide_set_resource_id(world, Score, NULL));
        uint64_t before = world_hash();
        metered.countdown = turn;
        status = tide_load_scene(world, SCENE, NULL);
        if (ran_out_of_memory(status)) CHECK(world_hash() == before && tide_count(world) == 0);
    }
    cr_assert_eq(tide_count(world), 4);
}

Test(memory, cleaning_a_text) {
    char text[2048] = "{'resources': {'Unit': {'stock': {";
    for (int i = 0; i < 40; i++) strcat(text, json("'%d': '\\n', ", i));
    const char *scene = json("%s}}}, 'entities': [{'parent': 'a'}, {'id': 'a'}]} // done", text);
    AFTER_EACH_FAILURE(load(scene)) CHECK(!tide_get_resource_id(world, Unit));
    AFTER_EACH_FAILURE(tide_from_json(world, "\xFF\xFE{\0}\0", 6, NULL)) CHECK(tide_count(world) == 2);
}

Test(memory, writing) {
    OK(tide_load_scene(world, SCENE, NULL));
    char *expected = strdup(scene_text());
    tide_bytes text = {0};
    AFTER_EACH_FAILURE(tide_to_json(world, NULL, 0, &text)) CHECK(!text.length);
    cr_assert_str_eq(text.data, expected);
    write_text("level.json", "old");
    tide_entity hero = named("Hero");
    AFTER_EACH_FAILURE(tide_save_scene(world, "level.json", &hero, 1))
    CHECK(strcmp(read_text("level.json"), "old") == 0);
    cr_assert(strstr(read_text("level.json"), "version1-pet.json"));
    tide_bytes_free(&text);
    free(expected);
}

static void open_level(void) {
    start_again();
    WRITE_ENTITIES("pet.json", "{'id': 'a', 'components': {'Pos': {'x': 1}}}, {'id': 'b', 'parent': 'a'}");
    WRITE_ENTITIES("level.json", "{'name': 'pet', 'prefab': 'pet.json'}, {'name': 'rock', 'components': {'Pos': {}}}");
    OK(tide_load_scene(world, "level.json", NULL));
}

Test(memory, editing) {
    open_level();
    OK(tide_set_parent(world, tide_spawn(world), named("pet")));
    OK(tide_set_name(world, tide_first_child(world, named("pet")), "part"));
    set_number(editing(named("rock"), Pos), "x", 4);
    WRITE_ENTITIES("level.json",
                   "{'name': 'pet', 'prefab': 'pet.json'}, {'name': 'rock', 'components': {'Pos': {'y': 7}}}");
    char *before = strdup(read_text("level.json"));
    AFTER_EACH_FAILURE(tide_save_scene(world, "level.json", NULL, 0))
    CHECK(strcmp(read_text("level.json"), before) == 0);
    free(before);
    start_again();
    OK(tide_load_scene(world, "level.json", NULL));
    ENTITIES_ARE("{'id': 'pet', 'name': 'pet', 'prefab': 'pet.json', 'overrides': {'b': {'$name': 'part'}}},"
                 "{'parent': 'pet'}, {'name': 'rock', 'components': {'Pos': {'x': 4, 'y': 7}}}");
}

// A reload that runs out of memory may be half done, but leaks nothing.
Test(memory, reloading) {
    for (size_t turn = 1, count = 0; count != 1 || !metered.countdown; turn++) {
        metered.countdown = 0;
        open_level();
        prefab_at("pet.json");
        WRITE_ENTITIES("pet.json", "{'id': 'a', 'components': {'Pos': {'x': 2}}}, {'components': {'Unit': {}}}");
        metered.countdown = turn;
        tide_status status = tide_reload_scenes(world, &count);
        cr_assert(status == TIDE_OK || status == TIDE_NO_MEMORY, "%s", tide_error(world));
    }
    metered.countdown = 0;
    cr_assert(number_at(component(named("pet"), Pos), "x") == 2);
}

// A field too large for the stack needs memory to be updated.
Test(memory, a_reload_that_succeeds_has_updated_every_field) {
    for (size_t turn = 1, left = 0; !left; turn++) {
        start_again();
        tide_type_id Grid = STRUCT("Grid", FIELD("cells", ARRAY(TIDE_I64, 100)));
        WRITE_ENTITIES("map.json", "{'name': 'map', 'components': {'Grid': {'cells': [1]}}}");
        OK(tide_load_scene(world, "map.json", NULL));
        WRITE_ENTITIES("map.json", "{'name': 'map', 'components': {'Grid': {'cells': [22]}}}");
        size_t count = 0;
        metered.countdown = turn;
        tide_status status = tide_reload_scenes(world, &count);
        left = metered.countdown;
        metered.countdown = 0;
        if (status == TIDE_OK && count) CHECK(*(const int64_t *)tide_get_id(world, named("map"), Grid) == 22);
    }
}

Test(memory, prefabs) {
    tide_prefab *prefab = NULL;
    const void *base = NULL;
    AFTER_EACH_FAILURE(tide_prefab_load(world, SCENE, &prefab)) CHECK(!prefab);
    for (int migrated = 0; migrated < 2; migrated++) {
        uint64_t before = world_hash();
        AFTER_EACH_FAILURE(tide_prefab_get(prefab, Unit, &base)) CHECK(!base);
        AFTER_EACH_FAILURE(tide_instantiate(prefab, NULL, NULL)) CHECK(world_hash() == before);
        STRUCT("Pos", FIELD("y", TIDE_F64), FIELD("x", TIDE_F64));
    }
    cr_assert_eq(tide_count(world), 8);
    const char table[] = "\6\1\0\0\0\5\10\0\0\0entities\6\1\0\0\0\3\1\0\0\0\0\0\0\0\6\0\0\0\0";
    AFTER_EACH_FAILURE(tide_prefab_from_data(world, table, sizeof table - 1, NULL, &prefab)) CHECK(!prefab);
}

Test(memory, values_and_schemas) {
    tide_place unit = fresh(Unit);
    const char *text = json("{'health': 1, 'title': 'a', 'tags': ['b'], 'extra': {'c': [1]}, 'path': [{}]}");
    AFTER_EACH_FAILURE(read_value(unit, text)) CHECK(number_at(unit, "health") == 100);
    AFTER_EACH_FAILURE(tide_value_to_json(unit.type, unit.value, &written)) CHECK(!written.length);
    AFTER_EACH_FAILURE(tide_schema(world, 0, &written)) CHECK(strstr(written.data, "\"health\": 1,"));
    cr_assert(strstr(written.data, "$defs"));
    discard(unit);
}
