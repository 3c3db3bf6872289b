// Files as people save them give the same world as a clean one.
#include "fixture.h"

#include <locale.h>

SCENE_SUITE(files);

#define TITLE "\xC3\xA9\xE2\x82\xAC\xF0\x9F\x8C\x8A // /* ,] */"

static const char CLEAN[] = "{\n"
                            "'format': 1,\n"
                            "'resources': {'Score': {'points': 1000, 'leader': 'b'}},\n"
                            "'entities': [\n"
                            "{'id': 'a', 'components': {'Pos': {'x': 1.5, 'y': 0.1}, 'Link': {'all': ['b', 'a']}}},\n"
                            "{'id': 'b', 'parent': 'a', 'components': {'Unit': {'health': 5, 'title': '" TITLE "'}}}\n"
                            "]\n"
                            "}\n";

// Both from memory, where the text must stay as it is, and from a file.
static void same_as_clean(const char *text, size_t length) {
    char *copy = memcpy(malloc(length), text, length);
    start_again();
    OK(load(json("%s", CLEAN)));
    uint64_t clean = world_hash();
    start_again();
    OK(tide_from_json(world, copy, length, NULL));
    CHECK(world_hash() == clean && memcmp(copy, text, length) == 0);
    start_again();
    write_bytes("level.json", copy, length);
    OK(tide_load_scene(world, "level.json", NULL));
    CHECK(world_hash() == clean);
    free(copy);
}

// The clean text with every `old` replaced.
static void same_with(const char *old, const char *replacement) {
    char text[4096] = "";
    CHECK(strstr(CLEAN, old));
    for (const char *at = CLEAN; *at;) {
        bool found = strncmp(at, old, strlen(old)) == 0;
        strncat(text, found ? replacement : at, found ? strlen(replacement) : 1);
        at += found ? strlen(old) : 1;
    }
    same_as_clean(json("%s", text), strlen(text));
}

Test(files, a_byte_order_mark) { same_with("{\n", "\xEF\xBB\xBF{\n"); }

Test(files, line_ends) {
    same_with("\n", "\r\n");
    same_with("\n", "\r");
    same_with("\n", "");
    same_with("\n", " \t\n\n");
}

Test(files, comments) {
    same_with("\n", " // it's \"so\", \xE9 ]\n");
    same_with("\n", " // no more\r");
    same_with(": ", "/**/:/* \xE2\x82\xAC\n * / */");
    same_with("]\n}\n", "]}// at the very end");
}

Test(files, trailing_commas) {
    same_with("}", ",}");
    same_with("'a']", "'a' , ]");
    same_with("\n]\n", ", // more to come\n] , /* here too */\n");
}

Test(files, numbers_for_integers) {
    same_with("'health': 5", "'health': 5.0");
    same_with("'health': 5", "'health': 0.05E+2");
    same_with("1000", "1e3");
    same_with("'format': 1", "'format': 1.0");
}

Test(files, escapes) { same_with(TITLE, "\\u00e9\\u20AC\\ud83c\\udf0a \\/\\/ /* ,] */"); }

Test(files, a_schema_key) { same_with("'format'", "'$schema': './scene.schema.json', 'format'"); }

Test(files, former_names) {
    same_with("'health': 5", "'hp': 5");
    same_with("'health': 5", "'health': 5, 'hp': 9");
}

Test(files, any_key_order) {
    const char *text = json("{'entities': [{'components': {'Link': {'all': ['b', 'a']}, 'Pos': {'y': 0.1, 'x': 1.5}},"
                            "'id': 'a'}, {'components': {'Unit': {'title': '%s', 'health': 5}}, 'parent': 'a',"
                            "'id': 'b'}], 'resources': {'Score': {'leader': 'b', 'points': 1000}}, 'format': 1}",
                            TITLE);
    same_as_clean(text, strlen(text));
}

static size_t to_utf16(const char *text, bool big_endian, char *out) {
    size_t length = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        unsigned more = (*at >= 0xC0) + (*at >= 0xE0) + (*at >= 0xF0), code = *at++ & (more ? 0x3FU >> more : 0x7F);
        while (more--) code = code << 6 | (*at++ & 0x3F);
        unsigned units[] = {code > 0xFFFF ? 0xD7C0 + (code >> 10) : code, 0xDC00 + (code & 0x3FF)};
        for (unsigned i = 0; i <= (code > 0xFFFF); i++, length += 2) {
            out[length + big_endian] = (char)(units[i] & 0xFF);
            out[length + !big_endian] = (char)(units[i] >> 8);
        }
    }
    return length;
}

Test(files, utf16) {
    char text[2048];
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        same_as_clean(text, to_utf16(json("\xEF\xBB\xBF// a comment\r\n%s", CLEAN), big_endian, text));
        refused_bytes(TIDE_CORRUPT, text, to_utf16(json("%s", CLEAN), big_endian, text), "needs a byte order mark");
    }
    size_t length = to_utf16(json("\xEF\xBB\xBF{\n '\xE2\x82\xAC': 1}"), false, text);
    refused_bytes(TIDE_CORRUPT, text, length, "level.json:2:2: a scene has no key '\xE2\x82\xAC'");
    refused_bytes(TIDE_CORRUPT, text, length - 1, "level.json:2:8: the text is UTF-16, but");
    refused_bytes(TIDE_CORRUPT, "\xFF\xFE{\0\0\xD8}\0", 8, "level.json:1:2: the text is UTF-16, but");
    refused_bytes(TIDE_CORRUPT, "\xFF\xFE\0\0{\0\0\0", 8, "UTF-32");
}

// Few machines have such a locale installed, so the test compiles one.
Test(files, a_locale_with_a_decimal_comma) {
    write_text("charmap", "CHARMAP\n<U002C> \\x2c\n<U002E> \\x2e\nEND CHARMAP\n");
    write_text("source",
               "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"<U002E>\"\ngrouping 3\nEND LC_NUMERIC\n");
    shell("localedef -c -f ./charmap -i ./source ./comma 2>/dev/null");
    setenv("LOCPATH", folder, 1);
    if (!setlocale(LC_NUMERIC, "comma")) cr_skip_test("needs glibc's localedef");
    cr_assert_str_eq(json("%.1f", 1.5), "1,5");
    const char *item = "{'components': {'Pos': {'x': 1.5e-30, 'y': 1234.5678901234567}}}";
    LOAD_ENTITIES(item);
    cr_assert(number_at(component(tide_entity_next(world, 0), Pos), "y") == 1234.5678901234567);
    ENTITIES_ARE(item);
    setlocale(LC_NUMERIC, "C");
}

Test(files, a_version_1_scene_loads_and_is_written_the_same) {
    OK(tide_load_scene(world, TIDE_TEST_DATA "/scenes/version1.json", NULL));
    tide_entity hero = named("Hero"), pet = tide_first_child(world, hero), tail = tide_first_child(world, pet);
    tide_place unit = component(hero, Unit);
    cr_assert_eq(tide_count(world), 4);
    cr_assert_eq(*(const int64_t *)resource(Score).value, INT64_MIN);
    cr_assert(number_at(unit, "health") == 7 && number_at(unit, "path[1].y") == 0.1 &&
              number_at(unit, "pair[0]") == -1);
    cr_assert(has_text(unit, "mood", "wild") && has_text(unit, "can", "swim|fly") &&
              has_text(unit, "stock[10]", "rope"));
    cr_assert(*(tide_entity *)at(unit, "shape.link.to").value == tail && link_of(tail) == hero && link_of(pet) == tail);
    cr_assert(!tide_has_id(world, tail, Mark) && number_at(component(pet, Pos), "x") == 1);
    cr_assert_eq(chdir(TIDE_TEST_DATA "/scenes"), 0);
    start_again();
    OK(tide_load_scene(world, "version1.json", NULL));
    cr_assert_str_eq(scene_text(), read_text("version1.json"));
}
