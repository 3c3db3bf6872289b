// Single values: numbers to the last bit, `any`, and what tools get.
#include "fixture.h"
#include "random_values.h"

#include <math.h>

SCENE_SUITE(values);

static void becomes(tide_type_id type, const char *text, const char *expected) {
    tide_place place = fresh(type);
    OK(read_value(place, json("%s", text)));
    cr_assert_str_eq(value_text(place), json("%s", expected));
    discard(place);
}

static void stays(tide_type_id type, const char *text) { becomes(type, text, text); }

Test(values, integers_are_exact) {
    stays(TIDE_I64, "-9223372036854775808");
    stays(TIDE_I64, "9007199254740993");
    stays(TIDE_U64, "18446744073709551615");
    becomes(TIDE_U64, "1.8446744073709551615e19", "18446744073709551615");
    becomes(TIDE_U8, "-0.0e99999", "0");
    becomes(TIDE_I8, " -12800e-2 ", "-128");
    uint64_t value = 7;
    FAILS(TIDE_CORRUPT, "to 18446744073709551615",
          read_value((tide_place){type_of(TIDE_U64), &value}, "18446744073709551616"));
    FAILS(TIDE_CORRUPT, "value:1:1: i64 cannot hold",
          read_value((tide_place){type_of(TIDE_I64), &value}, "9223372036854775808"));
    cr_assert_eq(value, 7);
}

Test(values, floats_are_spelt_one_way) {
    const char *doubles[] = {"0.1",
                             "0.30000000000000004",
                             "-0.0",
                             "0",
                             "100",
                             "0.000001",
                             "1e-7",
                             "1e16",
                             "5e-324",
                             "1.7976931348623157e308",
                             "9007199254740992",
                             "5.684341886080802e-14",
                             "1e23",
                             "'NaN'",
                             "'-Infinity'"};
    for (size_t i = 0; i < sizeof doubles / sizeof *doubles; i++) stays(TIDE_F64, doubles[i]);
    const char *floats[] = {"0.1", "16777216", "3.4028235e38", "1e-45", "7.038531e-26", "1.1754944e-38"};
    for (size_t i = 0; i < sizeof floats / sizeof *floats; i++) stays(TIDE_F32, floats[i]);
    becomes(TIDE_F32, "1e39", "'Infinity'");
    becomes(TIDE_F32, "'-inf'", "'-Infinity'");
    becomes(TIDE_F64, "1e-999999999999", "0");
    becomes(TIDE_F32, "16777217", "16777216");
    becomes(TIDE_F32, "16777217.000000001", "16777218");
    becomes(TIDE_F64, json("9007199254740993.%01000d", 0), "9007199254740992");
    becomes(TIDE_F64, json("9007199254740993.%01000d", 1), "9007199254740994");
}

static int significant_digits(const char *text) {
    int count = 0, zeros = 0;
    for (; *text && *text != 'e'; text++) {
        if (*text > '0' && *text <= '9') count += (count ? zeros : 0) + 1;
        zeros = *text == '0' ? zeros + 1 : *text == '.' ? zeros : 0;
    }
    return count;
}

static double parsed(const char *text, bool single) { return single ? strtof(text, NULL) : strtod(text, NULL); }

// The C library is the judge: the text reads back, here too, and one digit fewer does not.
static void check_float(double number, bool single) {
    float narrow = (float)number, narrow_back = 0;
    double back = 0;
    if (single) number = narrow;
    if (!isfinite(number) || number == 0) return;
    const tide_type *type = type_of(single ? TIDE_F32 : TIDE_F64);
    const char *text = value_text((tide_place){type, single ? (void *)&narrow : &number});
    OK(read_value((tide_place){type, single ? (void *)&narrow_back : &back}, text));
    int digits = significant_digits(text);
    if (parsed(text, single) != number || (single ? narrow_back : back) != number ||
        (digits > 1 && parsed(json("%.*e", digits - 2, number), single) == number))
        cr_assert_fail("%a was written as %s", number, text);
}

Test(values, floats_read_back_from_their_fewest_digits) {
    generator random = {.seed = 1};
    for (int power = -1074; power < 1024; power++) {
        check_float(ldexp(1, power), false);
        check_float(ldexp(1, power), true);
    }
    for (int i = 0; i < rounds(15000); i++) {
        double fraction = (double)generate_below(&random, UINT64_C(1) << 53);
        double brief =
            strtod(json("%de%d", (int)generate_below(&random, 10000000), (int)generate_below(&random, 50) - 30), NULL);
        check_float(ldexp(fraction, (int)generate_below(&random, 2100) - 1127), false);
        check_float(ldexp(fraction, (int)generate_below(&random, 280) - 203), true);
        check_float(ldexp(fraction, -45), i & 1);
        check_float(brief, i & 1);
    }
}

Test(values, any_keeps_what_json_lacks) {
    stays(TIDE_ANY, "null");
    stays(TIDE_ANY, "[1, 1.0, -0.0, 1e100, -9223372036854775808, true, false, 'a\\u0000', {}]");
    stays(TIDE_ANY, "{ '$a': 1, '$table': { '$float': '-Infinity' } }");
    stays(TIDE_ANY, "{ '$table': [['$float', 'NaN']] }");
    becomes(TIDE_ANY, "{'$table': [['a', 1], [2.0, 2], [0.5, 3], [true, 4]]}",
            "{ '$table': [[true, 4], [2, 2], [0.5, 3], ['a', 1]] }");
    becomes(TIDE_ANY, "{'b': 1, 'gone': null, 'a': []}", "{ 'a': {}, 'b': 1 }");
    becomes(TIDE_ANY, "[1, null, 3]", "{ '$table': [[1, 1], [3, 3]] }");
    becomes(TIDE_ANY, "{'$ref': 9223372036854775808}", "{ '$table': [['$ref', 9.223372036854776e18]] }");
}

Test(values, an_any_too_deep_to_read_back_is_not_written) {
    char data[100 * 6 + 1] = {0};
    for (size_t i = 0; i < 100; i++) memcpy(data + i * 6, (char[]){TIDE_DATA_TABLE, 1, 0, 0, 0, TIDE_DATA_TRUE}, 6);
    data[600] = TIDE_DATA_TRUE;
    tide_place extra = at(editing(spawn_with(Unit), Unit), "extra");
    OK(tide_any_set_data(extra.type, extra.value, data, sizeof data));
    FAILS(TIDE_INVALID, "Unit.extra: its tables nest too deep", tide_to_json(world, NULL, 0, &written));
}

Test(values, tools_get_every_field_and_entities_as_numbers) {
    becomes(Link, "{'all': [17, null]}", "{ 'to': null, 'all': [17, null] }");
    stays(MAP(TIDE_ENTITY, Mark), "{ '4294967297': {} }");
    stays(SET(TIDE_ENTITY), "[3, 20]");
    becomes(MAP(tide_type_find(world, "Mood"), TIDE_BOOL), "{'mad': true, 'calm': false}",
            "{ 'calm': false, 'wild': true }");
    becomes(tide_type_find(world, "Mood"), "5", "'wild'");
    tide_place unit = editing(spawn_with(Unit), Unit);
    set_text(unit, "title", "caf\xE9");
    cr_assert(strstr(value_text(unit), "\"caf\xEF\xBF\xBD\"") && strstr(written.data, "\"cache\": 0 }"));
}

Test(values, reading_merges_structs_and_replaces_the_rest_all_or_none) {
    tide_place unit = editing(spawn_with(Unit), Unit);
    OK(read_value(unit,
                  json("{'home': {'x': 1}, 'pair': [1, 2], 'tags': ['a'], 'path': [{}], 'shape': {'at': {'x': 1}}}")));
    OK(read_value(unit, json("{'home': {'y': 2}, 'pair': [3], 'tags': ['b'], 'path': [], 'shape': {'at': {'y': 2}}}")));
    FAILS(TIDE_CORRUPT, "Unit.health", read_value(unit, json("{'title': 'lost', 'health': -1}")));
    ENTITIES_ARE("{'components': {'Unit': {'mood': 'calm', 'home': {'x': 1, 'y': 2}, 'pair': [3, 0], 'tags': ['b'], "
                 "'shape': {'at': "
                 "{'y': 2}}}}}");
}

Test(values, a_very_long_string_with_escapes) {
    enum { LENGTH = 300000 };
    char *text = memset(calloc(1, LENGTH + 3), '\\', LENGTH + 2);
    text[0] = text[LENGTH + 1] = '"';
    tide_place string = fresh(TIDE_STRING);
    OK(read_value(string, text));
    cr_assert(((tide_string *)string.value)->length == LENGTH / 2 && strcmp(value_text(string), text) == 0);
    memset(text, '1', LENGTH + 2);
    FAILS(TIDE_CORRUPT, "111...", read_value(string, text));
    discard(string);
    free(text);
}
