// A scene that is wrong names the file, the line, the column, the field and the cause, and changes nothing.
#include "fixture.h"
#include "splice.h"

SCENE_SUITE(errors);

Test(errors, syntax) {
    refused("", "level.json:1:1: expected a JSON value, but the text ends");
    refused("// nothing\n", "level.json:2:1: expected a JSON value, but the text ends");
    refused(json("{'format': 1\r\n  'entities': []}"), "level.json:2:3: expected ',' or '}', but found '\"entities\"'");
    refused(json("{'format' 1}"), ":1:11: expected ':', but found '1'");
    refused("{format: 1}", ":1:2: expected a key in double quotes, but found 'format'");
    refused("{'format': 1}", ":1:2: expected a key in double quotes");
    refused("{\xE2\x80\x9C"
            "format\": 1}",
            ":1:2: expected a key in double quotes, but found byte 0xE2");
    refused(json("{'entities': [{} {}]}"), ":1:18: expected ',' or ']', but found '{'");
    refused(json("{'entities': [,]}"), ":1:15: expected a value, but found ','");
    refused(json("{'entities': [{},,]}"), ":1:18: expected a value, but found ','");
    refused(json("{'entities': [{}}"), ":1:17: expected ',' or ']', but found '}'");
    refused(json("{'format': NaN}"), ":1:12: expected a value, but found 'NaN'; put it in double quotes");
    refused(json("{'format': 01}"), ":1:13: expected ',' or '}'");
    refused(json("{'format': 1.}"), ":1:12: expected a value, but found '1.'");
    refused("{}\n{}", ":2:1: expected nothing more, but found '{'");
    refused("{} tr", ":1:4: expected nothing more");
    refused("{ /* open", ":1:3: this comment is never closed");
    refused("/* \xE2\x82\xAC */ x", ":1:9: expected a JSON value");
}

Test(errors, strings) {
    refused(json("{'$schema': 'open,\n'format': 1}"), ":1:13: this string is not closed on its line");
    refused(json("{'$schema': 'C:\\game'}"), ":1:16: invalid escape");
    refused(json("{'$schema': '\\u12'}"), ":1:14: invalid escape");
    refused(json("{'$schema': 'a\tb'}"), ":1:15: a control character in a string is written \\u0009");
    refused(json("{'$schema': '\\ud800x'}"), ":1:14: \\uD800 is half of a surrogate pair");
    refused(json("{'$schema': '\\udc00'}"), "half of a surrogate pair");
    refused(json("{'$schema': '\xC3\xA9\xE9'}"), ":1:15: byte 0xE9 is not UTF-8");
    refused(json("{'$schema': '\xC0\xAF'}"), "not UTF-8");
    refused(json("{'$schema': '\xE0\x80\xAF'}"), "not UTF-8");
    refused(json("{'$schema': '\xED\xA0\x80'}"), "not UTF-8");
    refused(json("{'$schema': '\xF4\x90\x80\x80'}"), "not UTF-8");
}

Test(errors, every_truncation) {
    const char *text = read_text(TIDE_TEST_DATA "/scenes/version1.json");
    tide_scene_options options = {.path = TIDE_TEST_DATA "/scenes/version1.json"};
    uint64_t before = world_hash();
    for (size_t length = 1; length + 1 < strlen(text); length++) {
        char *cut = memcpy(malloc(length), text, length);
        FAILS(TIDE_CORRUPT, "version1.json:", tide_from_json(world, cut, length, &options));
        free(cut);
    }
    cr_assert_eq(world_hash(), before);
}

Test(errors, every_value_in_every_other_shape) {
    const char *clean = read_text(TIDE_TEST_DATA "/scenes/version1.json");
    tide_scene_options options = {.path = TIDE_TEST_DATA "/scenes/version1.json"};
    size_t refusals = 0;
    for (size_t turn = 0; turn < strlen(clean) * SHAPE_COUNT; turn++) {
        char text[2048];
        size_t length = (size_t)snprintf(text, sizeof text, "%s", clean), count = tide_count(world);
        length = splice(text, length, sizeof text, turn / SHAPE_COUNT, SHAPES[turn % SHAPE_COUNT]);
        if (!length || tide_from_json(world, text, length, &options) == TIDE_OK) continue;
        CHECK(tide_count(world) == count && strstr(tide_error(world), "version1.json:"));
        refusals++;
    }
    cr_assert_gt(refusals, 1000);
}

Test(errors, outline) {
    refused("[]", ":1:1: a scene must be an object, not an array");
    refused("5", ":1:1: a scene must be an object, not 5");
    refused(json("{'Entities': []}"), ":1:2: a scene has no key 'Entities'; did you mean 'entities'?");
    refused(json("{'entities': {}}"), ":1:14: entities must be an array, not an object");
    refused(json("{'entities': [[]]}"), ":1:15: an entity must be an object");
    refused(json("{'entities': [{'componets': {}}]}"), "did you mean 'components'?");
    refused(json("{'entities': [{'components': []}]}"), "components must be an object");
    refused(json("{'entities': [{'id': 5}]}"), ":1:22: an id must be a string, not 5");
    refused(json("{'entities': [{'name': 'a\\u0000'}]}"), "a name cannot hold a zero byte");
    refused(json("{'entities': [{'overrides': {}}]}"), ":1:16: overrides need a prefab");
    refused(json("{'resources': []}"), "resources must be an object");
    refused(json("{'resources': {'Score': null}}"), "Score cannot hold null");
    refused(json("{'$schema': 1}"), "$schema must be a string");
    refused(json("{'format': '1'}"), "format must be a whole number");
    refused(json("{'format': 0}"), "format must be a whole number");
}

Test(errors, a_newer_format_is_the_cause_wherever_it_is_given) {
    refused(json("{'format': 2}"), ":1:12: scene format 2 is from a newer version");
    refused(json("{'entities': [{'new': 1}], 'also': 1, 'format': 2}"), "scene format 2 is from a newer version");
}

static void refused_unit(const char *fields, const char *message) {
    refused(
        json("{'resources': {'Score': {}}, 'entities': [{'id': 'first'}, {'components': {'Unit': {\n%s}}}]}", fields),
        message);
}

Test(errors, values) {
    refused_unit("'health': 256",
                 "level.json:2:11: Unit.health is u8 and cannot hold 256; give a whole number from 0 to 255");
    refused_unit("'health': -1", "cannot hold -1");
    refused_unit("'health': 7.5", "Unit.health is u8 and cannot hold 7.5");
    refused_unit("'health': 1.0000000000000000000001", "Unit.health");
    refused_unit("'health': 1e999999999999999999999", "Unit.health");
    refused_unit("'health': '5'", "cannot hold \"5\"");
    refused_unit("'health': null", "cannot hold null");
    refused_unit("'title': 5", ":2:10: Unit.title is string and cannot hold 5");
    refused_unit("'awake': 1", "Unit.awake is bool and cannot hold 1; give true or false");
    refused_unit("'home': {'x': '1,5'}", ":2:15: Unit.home.x is f32 and cannot hold \"1,5\"");
    refused_unit("'home': [1, 2]", "Unit.home is Pos and cannot hold an array");
    refused_unit("'home': true", "Unit.home is Pos and cannot hold true");
    refused_unit("'mood': 3", "Unit.mood is Mood and cannot hold 3");
    refused_unit("'can': 'fly'", "Unit.can is Can");
    refused_unit("'can': [{'a': 1}]", ":2:9: Unit.can is Can and cannot hold an object");
    refused_unit("'pair': [1, 2, 3]", "Unit.pair holds 2 elements, not 3");
    refused_unit("'path': [{}, {'y': []}]", ":2:20: Unit.path[1].y is f64");
    refused_unit("'path': {}", "give an array");
    refused_unit("'stock': {'a': 'b'}", ":2:11: a key of Unit.stock is i32 and cannot hold \"a\"");
    refused_unit("'stock': {'3': 4}", "Unit.stock[3] is string");
    refused_unit("'stock': []", "give an object");
    refused_unit("'tags': [null]", "a key is never null");
    refused_unit("'shape': {}", "give exactly one case");
    refused_unit("'shape': {'at': {}, 'link': {}}", "give exactly one case");
    refused_unit("'shape': {'link': {'to': 1}}", "Unit.shape.link.to is entity and cannot hold 1");
    refused_unit("'extra': {'$float': 1}", "Unit.extra cannot hold 1");
    refused_unit("'extra': {'$table': [[1]]}", "array of [key, value] pairs");
    refused_unit("'extra': {'$table': [[{}, 1]]}", "a key is a boolean, a number or a string");
}

Test(errors, the_nearest_name) {
    refused_unit("'helth': 1", ":2:1: Unit.helth: Unit has no field 'helth'; did you mean 'health'?");
    refused_unit("'TITLE': ''", "did you mean 'title'?");
    refused_unit("'home': {'X': 1}", "Unit.home.X: Pos has no field 'X'; did you mean 'x'?");
    refused_unit("'home': {'z': 1}", "Pos has no field 'z' (there are x, y)");
    refused_unit("'mood': 'Wild'", "Unit.mood: Mood has no member \"Wild\"; did you mean 'wild'?");
    refused_unit("'can': ['swmi']", "did you mean 'swim'?");
    refused_unit("'shape': {'lnk': {}}", "Shape has no case 'lnk'; did you mean 'link'?");
    refused_unit("'shape': {'link': {'all': [null, 'frist']}}",
                 ":2:34: Unit.shape.link.all[1]: no entity has the id 'frist'; did you mean 'first'?");
    refused(json("{'entities': [{'components': {'pos': {}}}]}"), ":1:31: unknown component 'pos'; did you mean 'Pos'?");
    refused(json("{'entities': [{'components': {'Mood': {}}}]}"), "unknown component 'Mood'");
    refused(json("{'resources': {'Scores': {}}}"), "unknown resource 'Scores'; did you mean 'Score'?");
}

Test(errors, unknown_names_can_be_skipped) {
    const char *text = json("{'resources': {'Gone': {}}, 'entities': [{'components': {'Gone': {'a': [1]},"
                            "'Unit': {'gone': 'nowhere', 'home': {'z': 1, 'x': 2}}}}]}");
    tide_scene_options skip = {.skip_unknown = true};
    OK(tide_from_json(world, text, strlen(text), &skip));
    ENTITIES_ARE("{'components': {'Unit': {'mood': 'calm', 'home': {'x': 2}}}}");
    text = json("{'entities': [{'components': {'Unit': {'mood': 'gone'}}}]}");
    FAILS(TIDE_CORRUPT, "scene:1:48: Unit.mood", tide_from_json(world, text, strlen(text), &skip));
}

Test(errors, duplicates) {
    refused_unit("'health': 1,\n'h\\u0065alth': 2", ":3:1: duplicate key 'Unit.health' (first given on line 2)");
    refused_unit("'stock': {'1': 'a', '1.0': 'b'}", "duplicate key Unit.stock[1");
    refused_unit("'extra': {'$table': [[1, 'a'], [1.0, 'b']]}", "its key is a duplicate");
    refused(json("{'entities': [], 'entities': []}"), ":1:18: duplicate key 'entities'");
    refused(json("{'entities': [{'components': {'Mark': true, 'Mark': true}}]}"), "duplicate key 'components.Mark'");
    refused(json("{'entities': [{'id': 'a'},\n{'id': 'a'}]}"), ":2:8: duplicate id 'a'");
    char many[2048] = "'stock': {";
    for (int i = 0; i < 100; i++) strcat(many, json("'%d': '',", i));
    refused_unit(strcat(many, "'57': ''}"), "duplicate key 'stock.57'");
}

Test(errors, parents) {
    refused(json("{'entities': [{'parent': 'x'}]}"), ":1:26: parent: no entity has the id 'x'");
    refused(json("{'entities': [{'name': 'Al'}, {'parent': 'Al'}]}"),
            "parent: 'Al' is an entity's name, but a link takes its id; give it an \"id\"");
    refused(json("{'entities': [{'parent': 'Al'}, {'id': 'a', 'name': 'Al'}]}"), "but a link takes its id, 'a'");
    refused(json("{'entities': [{'id': 'a', 'parent': 'a'}]}"), ":1:37: parent: 'a' is its own ancestor");
    refused(json("{'entities': [{'id': 'a', 'parent': 'c'}, {'id': 'b', 'parent': 'a'}, {'id': 'c', 'parent': 'b'}]}"),
            "in a cycle");
}

static const char *nested(size_t depth) {
    static char text[200000];
    memset(text, '[', depth);
    memset(text + depth, ']', depth);
    text[2 * depth] = '\0';
    return text;
}

Test(errors, nesting) {
    const char *text = json("{'resources': {'Gone': %s}}", nested(254));
    OK(tide_from_json(world, text, strlen(text), &(tide_scene_options){.skip_unknown = true}));
    text = json("{'resources': {'Gone': %s}}", nested(255));
    refused_bytes(TIDE_LIMIT, text, strlen(text), ":1:278: nested more than 256 levels deep");
    refused_bytes(TIDE_LIMIT, nested(90000), 90000, ":1:257: nested more than 256");
    refused_unit(json("'extra': %s", nested(TIDE_MAX_DATA_DEPTH + 1)), "tables nest too deep");
}

Test(errors, files_that_cannot_be_read_or_written) {
    FAILS(TIDE_IO, "missing.json", tide_load_scene(world, "missing.json", NULL));
    FAILS(TIDE_IO, "no/level.json", tide_save_scene(world, "no/level.json", NULL, 0));
    FAILS(TIDE_IO, "space", tide_save_scene(world, "/dev/full", NULL, 0));
}

Test(errors, a_value_that_cannot_be_written_keeps_the_old_file) {
    tide_entity entity = spawn_with(Unit);
    write_text("level.json", "old");
    set_text(editing(entity, Unit), "title", "caf\xE9");
    FAILS(TIDE_INVALID, "Unit.title: the string is not UTF-8", tide_save_scene(world, "level.json", NULL, 0));
    set_text(editing(entity, Unit), "title", "");
    *(int32_t *)at(editing(entity, Unit), "mood").value = 3;
    FAILS(TIDE_INVALID, "Unit.mood: 3 is not a member of Mood (in entity 1)",
          tide_save_scene(world, "level.json", NULL, 0));
    *(int32_t *)at(editing(entity, Unit), "mood").value = -3;
    FAILS(TIDE_INVALID, "Unit.mood: -3 is not a member of Mood", tide_to_json(world, NULL, 0, &written));
    OK(tide_remove_id(world, entity, Unit));
    OK(tide_set_name(world, entity, "\xFF"));
    FAILS(TIDE_INVALID, "its name is not UTF-8", tide_save_scene(world, "level.json", NULL, 0));
    OK(tide_destroy(world, entity));
    FAILS(TIDE_INVALID, "not alive", tide_save_scene(world, "level.json", &entity, 1));
    cr_assert_str_eq(read_text("level.json"), "old");
}

Test(errors, missing_arguments) {
    FAILS(TIDE_INVALID, "NULL", tide_from_json(world, NULL, 1, NULL));
    FAILS(TIDE_CORRUPT, "the text ends", tide_from_json(world, NULL, 0, NULL));
    FAILS(TIDE_INVALID, "NULL", tide_load_scene(world, NULL, NULL));
    FAILS(TIDE_INVALID, "NULL", tide_save_scene(world, NULL, NULL, 0));
    FAILS(TIDE_INVALID, "no place", tide_to_json(world, NULL, 0, NULL));
    FAILS(TIDE_INVALID, "no place", tide_prefab_load(world, "a.json", NULL));
    FAILS(TIDE_INVALID, "no type", tide_schema(world, 9999, &written));
    cr_assert_eq(tide_instantiate(NULL, NULL, NULL), TIDE_INVALID);
}
