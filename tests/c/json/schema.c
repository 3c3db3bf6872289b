// Schemas, as python3-jsonschema judges them, and random worlds, which must round-trip and validate.
#include "fixture.h"
#include "random_values.h"

#include <sys/wait.h>

SCENE_SUITE(schema);

static void write_schema(const char *name, tide_type_id type) {
    OK(tide_schema(world, type, &written));
    write_text(json("%s.schema.json", name), written.data);
}

static void expect(const char *name, const char *verdict, const char *text) {
    static int serial;
    write_text(json("%s.%s%d.json", name, verdict, serial++), json("%s", text));
}

static void validate(void) {
    int status = WEXITSTATUS(shell("/usr/bin/python3 " TIDE_SOURCE_DIR "/tests/c/json/validate.py"));
    if (status == 77 || status == 127) cr_skip_test("needs python3-jsonschema");
    cr_assert_eq(status, 0);
}

static tide_type_id declare_hero(void) {
    tide_type_id element = ENUM("Element", MEMBER("fire", 0, .attributes.label = "Fire"), MEMBER("ice", 1));
    tide_attributes health = {.min = {true, 0}, .max = {true, 1e12}, .label = "Health", .tooltip = "Hit points"};
    return SCRIPTED("Hero", .attributes.tooltip = "The player",
                    FIELDS(FIELD("hp", TIDE_I32, .default_value = &(int32_t){100}, .attributes = health),
                           FIELD("luck", TIDE_F32, .attributes = {.min = {true, 0}, .max = {true, 1}}),
                           FIELD("element", element), FIELD("at", Pos), FIELD("seen", LIST(Pos))));
}

Test(schema, of_a_type) {
    write_schema("hero", declare_hero());
    SAME_JSON(
        written.data,
        "{'$schema': 'https://json-schema.org/draft/2020-12/schema', 'title': 'Hero', 'description': 'The player',"
        "'type': 'object', 'properties': {"
        "'hp': {'title': 'Health', 'description': 'Hit points', 'type': 'integer', 'minimum': 0, 'maximum': "
        "2147483647, 'default': 100},"
        "'luck': {'type': 'number', 'minimum': 0, 'maximum': 1, 'default': 0},"
        "'element': {'$ref': '#/$defs/Element', 'default': 'fire'},"
        "'at': {'$ref': '#/$defs/Pos', 'default': {'x': 0, 'y': 0}},"
        "'seen': {'type': 'array', 'items': {'$ref': '#/$defs/Pos'}, 'default': []}}, 'additionalProperties': false,"
        "'$defs': {'Element': {'title': 'Element', 'type': 'string', 'enum': ['fire', 'ice'],"
        "'oneOf': [{'const': 'fire', 'title': 'Fire'}, {'const': 'ice'}]},"
        "'Pos': {'title': 'Pos', 'type': 'object', 'properties': {"
        "'x': {'type': ['number', 'string'], 'pattern': '^(NaN|-?Infinity)$', 'default': 0},"
        "'y': {'type': ['number', 'string'], 'pattern': '^(NaN|-?Infinity)$', 'default': 0}},"
        "'additionalProperties': false}}}");
    expect("hero", "good", "{'hp': 5.0, 'element': 'ice', 'seen': [{'x': 'NaN'}]}");
    expect("hero", "bad", "{'hp': -1}");
    expect("hero", "bad", "{'luck': 2}");
    expect("hero", "bad", "{'at': {'x': 'one'}}");
    write_schema("byte", TIDE_U8);
    expect("byte", "good", "255");
    expect("byte", "bad", "256");
    validate();
}

Test(schema, of_scenes) {
    declare_hero();
    TAG("game/odd~ name%\xC3\xA9");
    write_schema("scene", 0);
    cr_assert(strstr(written.data, "\"x-minimum\": 0"));
    write_text("scene.good.json", read_text(TIDE_TEST_DATA "/scenes/version1.json"));
    expect("scene", "good", "{'$schema': 'a', 'entities': [{'components': {'Hero': {'hp': -1, 'luck': 2}}}]}");
    expect("scene", "good", "{'resources': {'game/odd~ name%\xC3\xA9': true}}");
    const char *bad[] = {"'Pos': {'z': 1}",
                         "'pos': {}",
                         "'Mark': 1",
                         "'Link': {'to': 1}",
                         "'Unit': {'health': 256}",
                         "'Unit': {'mood': 'sad'}",
                         "'Unit': {'can': ['dig']}",
                         "'Unit': {'pair': [1, 2, 3]}",
                         "'Unit': {'stock': {'a': ''}}",
                         "'Unit': {'shape': {}}",
                         "'game/odd~ name%\xC3\xA9': 1"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        expect("scene", "bad", json("{'entities': [{'components': {%s}}]}", bad[i]));
        expect("scene", "bad", json("{'entities': [{'prefab': 'a', 'overrides': {'b': {%s}}}]}", bad[i]));
    }
    expect("scene", "bad", "{'format': 2}");
    expect("scene", "bad", "{'entities': [{'overrides': {}}]}");
    expect("scene", "good",
           "{'entities': [{'prefab': 'a', 'overrides': {'b': null, 'c': {'$name': 'x', '$place': 1}}}]}");
    validate();
}

enum { TYPES = 4, ENTITIES = 8 };

typedef struct random_world {
    generator random;
    tide_type_id types[TYPES];
    tide_entity entities[ENTITIES];
} random_world;

static void declare_random(random_world *made, tide_world *in, int seed) {
    made->random = (generator){.world = in, .seed = (uint64_t)seed, .with_any = true, .text_only = true};
    for (size_t i = 0; i < TYPES; i++) made->types[i] = generate_struct(&made->random, 3);
}

// Sets or removes some components of each entity.
static void scramble(random_world *made) {
    made->random.entities = made->entities;
    made->random.entity_count = ENTITIES;
    for (size_t i = 0; i < (size_t)ENTITIES * TYPES; i++) {
        const tide_type *type = type_of(made->types[i % TYPES]);
        uint64_t roll = generate_below(&made->random, 4);
        if (roll == 0) tide_remove_id(world, made->entities[i / TYPES], type->id);
        if (roll < 2) continue;
        void *value = generate_new_value(&made->random, type);
        OK(tide_set_id(world, made->entities[i / TYPES], type->id, value));
        tide_value_free(type, value);
    }
}

// Each entity hangs from one on the path to the last, so a scene lists them in order, and a fresh world gives the same
// ids. The whole texts of values, in which entities are numbers, can then be compared.
static void populate(random_world *made) {
    for (size_t i = 0; i < ENTITIES; i++) {
        tide_entity parent = i ? made->entities[i - 1] : 0;
        while (parent && generate_below(&made->random, 3) == 0) parent = tide_parent(world, parent);
        made->entities[i] = tide_spawn(world);
        OK(tide_set_parent(world, made->entities[i], parent));
        if (generate_below(&made->random, 2)) OK(tide_set_name(world, made->entities[i], json("e%zu", i / 2)));
    }
    scramble(made);
}

static void check_same_value(tide_world *other, tide_type_id type, const void *mine, const void *theirs, int seed) {
    tide_bytes text = {0};
    CHECK(!mine == !theirs);
    if (!mine) return;
    OK(tide_value_to_json(tide_type_get(other, type), theirs, &text));
    if (strcmp(value_text((tide_place){type_of(type), (void *)mine}), text.data) != 0)
        cr_assert_fail("seed %d: %s became %s", seed, written.data, text.data);
    tide_place copy = fresh(type);
    OK(read_value(copy, text.data));
    CHECK(copy.type->has_any || tide_value_equal(copy.type, copy.value, mine));
    discard(copy);
    tide_bytes_free(&text);
}

static void check_round_trip(const random_world *made, const char *path, int seed) {
    random_world twin;
    tide_world *other = tide_world_new(NULL);
    tide_bytes again = {0};
    declare_random(&twin, other, seed);
    OK(tide_save_scene(world, path, NULL, 0));
    if (tide_load_scene(other, path, NULL) != TIDE_OK) cr_assert_fail("seed %d: %s", seed, tide_error(other));
    CHECK(tide_to_json(other, NULL, 0, &again) == TIDE_OK && strcmp(again.data, scene_text()) == 0);
    for (size_t t = 0; t < TYPES; t++) {
        tide_type_id type = made->types[t];
        check_same_value(other, type, tide_get_resource_id(world, type), tide_get_resource_id(other, type), seed);
        for (const tide_entity *entity = made->entities; entity < made->entities + ENTITIES; entity++) {
            check_same_value(other, type, tide_get_id(world, *entity, type), tide_get_id(other, *entity, type), seed);
            CHECK(tide_parent(world, *entity) == tide_parent(other, *entity));
        }
    }
    tide_bytes_free(&again);
    OK(tide_world_free(other));
}

static void start_random(random_world *made, int seed) {
    tide_bytes_free(&written);
    close_world();
    open_world();
    declare_random(made, world, seed);
}

// Each world is then the prefab of another, whose instance is changed at random and saved as its differences.
Test(schema, random_worlds_round_trip_and_validate) {
    for (int seed = 1; seed <= rounds(100); seed++) {
        random_world made;
        char name[16], path[32], changed[32];
        snprintf(name, sizeof name, "%d", seed);
        snprintf(path, sizeof path, "%d.good.json", seed);
        snprintf(changed, sizeof changed, "%d.good-instance.json", seed);
        start_random(&made, seed);
        populate(&made);
        void *value = generate_new_value(&made.random, type_of(made.types[0]));
        OK(tide_set_resource_id(world, made.types[0], value));
        tide_value_free(type_of(made.types[0]), value);
        check_round_trip(&made, path, seed);
        if (seed % 3 == 0) write_schema(name, 0);

        start_random(&made, seed);
        instance_of(prefab_at(path));
        SAME_JSON(scene_text(), "{'format': 1, 'entities': [{'prefab': '%s'}]}", path);
        scramble(&made);
        CHECK(strstr(scene_text(), path));
        check_round_trip(&made, changed, seed);
    }
    validate();
}
