// Working on a value with only its type and a pointer: paths, numbers, members, containers and variants.
#include "type_fixture.h"

#include <math.h>
#include <stdio.h>

TYPE_SUITE(value);

static tide_type_id declare_bag(void) {
    tide_type_id slot =
        STRUCT("Slot", FIELD("item", TIDE_STRING, .default_value = TEXT("air")), FIELD("count", TIDE_U8));
    tide_type_id mood = ENUM("Mood", MEMBER("calm", 3), MEMBER("angry", -1));
    return STRUCT(
        "Bag", FIELD("slots", ARRAY(slot, 3)), FIELD("spare", LIST(slot)), FIELD("prices", MAP(TIDE_STRING, TIDE_F32)),
        FIELD("by_level", MAP(TIDE_I8, slot)), FIELD("by_mood", MAP(mood, TIDE_I32)), FIELD("mood", mood),
        FIELD("held", VARIANT("Held", FIELD("coins", TIDE_I32, .default_value = &(int32_t){9}), FIELD("slot", slot))));
}

Test(value, defaults_are_zero_or_given_and_padding_is_zero) {
    tide_place bag = fresh(declare_bag());
    CHECK(has_text(bag, "slots[2].item", "air") && number_at(bag, "slots[2].count") == 0);
    CHECK(has_text(bag, "mood", "calm") && number_at(bag, "held.coins") == 9);
    discard(bag);
    unsigned char bytes[16];
    memset(bytes, 0xFF, sizeof bytes);
    OK(tide_value_construct(type_of(STRUCT("Gap", FIELD("a", TIDE_U8), FIELD("b", TIDE_F64))), bytes));
    CHECK(memcmp(bytes, (char[16]){0}, sizeof bytes) == 0);
}

// Tags take no bytes, so a list of them can be made nearly full by hand.
Test(value, a_list_stops_at_the_limit_of_elements) {
    tide_place place = fresh(LIST(TAG("Nothing")));
    tide_list *list = place.value;
    OK(tide_list_insert(place.type, list, 0, NULL));
    list->count = list->capacity = TIDE_MAX_ELEMENTS - 1;
    OK(tide_list_insert(place.type, list, list->count, NULL));
    FAILS(TIDE_LIMIT, "the limit is 1073741824", tide_list_insert(place.type, list, list->count, NULL));
    CHECK(list->count == TIDE_MAX_ELEMENTS);
    list->count = 0;
    discard(place);
}

Test(value, paths_lead_through_every_kind) {
    tide_place bag = fresh(declare_bag());
    push(bag, "spare");
    put(bag, "prices", TEXT("green apple"));
    put(bag, "by_level", &(int8_t){-128});
    put(bag, "by_mood", &(int32_t){-1});
    const char *paths[] = {"slots[2].count",       "spare[0].count", "prices[green apple]",
                           "by_level[-128].count", "by_mood[angry]", "held.coins"};
    for (int i = 0; i < 6; i++) set_number(bag, paths[i], i + 1);
    for (int i = 0; i < 6; i++) CHECK(number_at(bag, paths[i]) == i + 1);
    CHECK(at(bag, "").value == bag.value && number_at(at(bag, "slots"), "[2].count") == 1);
    discard(bag);
}

Test(value, a_bad_path_says_where_and_why) {
    const char *cases[][2] = {{"slots[0].z", "Bag.slots[0].z: Slot has no field 'z' (it has item, count)"},
                              {"slots[3]", "has 3 elements"},
                              {"slots[-1]", "out of range"},
                              {"slots[18446744073709551617]", "out of range"},
                              {"slots[]", "out of range"},
                              {"slots[1", "']' is missing"},
                              {"slots[1]count", "must follow"},
                              {"slots.", "has no fields"},
                              {"mood[0]", "cannot be indexed"},
                              {"prices[pear]", "no key 'pear'"},
                              {"by_level[128]", "not a key of type i8"},
                              {"by_mood[sad]", "no member 'sad' (it has calm, angry)"},
                              {"held.slot", "holds 'coins'"}};
    tide_place bag = fresh(declare_bag()), found;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        FAILS(TIDE_INVALID, cases[i][1], tide_path_find(bag.type, bag.value, cases[i][0], &found));
    FAILS(TIDE_INVALID, "Bag.slots[2].count: u8 cannot hold 300",
          tide_path_set(bag.type, bag.value, "slots[2].count", TIDE_I32, &(int32_t){300}));
    FAILS(TIDE_INVALID, "cannot hold \"7\"", tide_path_set(bag.type, bag.value, "held.coins", TIDE_STRING, TEXT("7")));
    FAILS(TIDE_INVALID, "no type", tide_path_get(bag.type, bag.value, "mood", 999, &found));
    discard(bag);
}

static bool converts(tide_type_id to, void *out, tide_type_id from, const void *in) {
    return tide_value_assign(type_of(to), out, type_of(from), in) == TIDE_OK;
}

Test(value, numbers_convert_if_exact_and_floats_round) {
    int64_t wide = 7;
    uint64_t unsigned_wide = 0;
    uint8_t byte = 0;
    float single = 0;
    size_t calls = metered.calls;
    const double inexact[] = {0.5, NAN, INFINITY, 0x1p63, -0x1p64};
    for (size_t i = 0; i < 5; i++) CHECK(!converts(TIDE_I64, &wide, TIDE_F64, &inexact[i]) && wide == 7);
    CHECK(converts(TIDE_I64, &wide, TIDE_F64, &(double){-0x1p63}) && wide == INT64_MIN);
    CHECK(converts(TIDE_U64, &unsigned_wide, TIDE_F32, &(float){0x1p63F}) && unsigned_wide == UINT64_C(1) << 63);
    CHECK(!converts(TIDE_I64, &wide, TIDE_U64, &unsigned_wide) && strstr(tide_error(world), "9223372036854775808"));
    CHECK(converts(TIDE_F32, &single, TIDE_U64, &unsigned_wide) && single == 0x1p63F);
    CHECK(!converts(TIDE_U64, &unsigned_wide, TIDE_I8, &(int8_t){-1}));
    CHECK(!converts(TIDE_U64, &unsigned_wide, TIDE_F64, &(double){0x1p64}));
    CHECK(converts(TIDE_U8, &byte, TIDE_I16, &(int16_t){255}) && !converts(TIDE_U8, &byte, TIDE_I16, &(int16_t){256}));
    CHECK(converts(TIDE_F32, &single, TIDE_F64, &(double){0.1}) && single == 0.1F);
    CHECK(converts(TIDE_F32, &single, TIDE_F64, &(double){1e300}) && isinf(single));
    CHECK(metered.calls == calls);
    CHECK(!converts(TIDE_U8, &byte, TIDE_BOOL, &(bool){true}) &&
          !converts(TIDE_ENTITY, &unsigned_wide, TIDE_U8, &byte));
}

Test(value, enums_and_flags_go_to_and_from_text) {
    tide_place can = fresh(FLAGS("Can", MEMBER("swim", 1), MEMBER("fly", 4), MEMBER("dig", INT64_MIN)));
    CHECK(can.type->size == 8 && has_text(can, "", ""));
    set_text(can, "", "dig | swim");
    FAILS(TIDE_INVALID, "no member 'run'", tide_members_parse(can.type, can.value, "fly|run"));
    FAILS(TIDE_INVALID, "no member ''", tide_members_parse(can.type, can.value, "fly|"));
    FAILS(TIDE_INVALID, "bits 0x2", tide_integer_set(can.type, can.value, 3));
    CHECK(has_text(can, "", "swim|dig") && tide_integer_get(can.type, can.value) == INT64_MIN + 1);
    discard(can);

    const tide_type *gear = type_of(SCRIPTED("Gear", .kind = TIDE_KIND_ENUM, .element.id = TIDE_I8,
                                             MEMBERS(MEMBER("back", -1), MEMBER("high", 5))));
    int8_t value = 0;
    tide_bytes text = {0};
    FAILS(TIDE_INVALID, "no member with the value 0", tide_members_format(gear, &value, &text));
    FAILS(TIDE_INVALID, "no member 'High'", tide_members_parse(gear, &value, "High"));
    OK(tide_members_parse(gear, &value, "back"));
    CHECK(value == -1 && tide_integer_set(gear, &value, 5) == TIDE_OK &&
          has_text((tide_place){gear, &value}, "", "high"));
    FAILS(TIDE_INVALID, "i8 cannot hold 128", tide_integer_set(type_of(TIDE_I8), &value, 128));
}

static bool reads(tide_place list, const char *letters) {
    if (tide_list_count(list.type, list.value) != strlen(letters)) return false;
    for (size_t i = 0; letters[i]; i++)
        if (((tide_string *)tide_list_at(list.type, list.value, i))->data[0] != letters[i]) return false;
    return true;
}

Test(value, lists_insert_remove_and_swap) {
    tide_place list = fresh(LIST(TIDE_STRING));
    CHECK(list.type->element->kind == TIDE_STRING && !tide_list_at(list.type, list.value, 0));
    OK(tide_list_insert(list.type, list.value, 0, TEXT("b")));
    OK(tide_list_insert(list.type, list.value, 0, TEXT("a")));
    OK(tide_list_insert(list.type, list.value, 1, tide_list_at(list.type, list.value, 1))); // while it grows
    OK(tide_list_insert(list.type, list.value, 3, TEXT("c")));
    CHECK(reads(list, "abbc"));
    OK(tide_list_remove(list.type, list.value, 1));
    OK(tide_list_swap(list.type, list.value, 0, 2));
    FAILS(TIDE_INVALID, "index 4", tide_list_insert(list.type, list.value, 4, NULL));
    FAILS(TIDE_INVALID, "index 3", tide_list_remove(list.type, list.value, 3));
    FAILS(TIDE_INVALID, "out of range", tide_list_swap(list.type, list.value, SIZE_MAX, 0));
    CHECK(reads(list, "cba"));
    tide_list_clear(list.type, list.value);
    CHECK(reads(list, ""));
    discard(list);
}

Test(value, a_map_agrees_with_an_ordered_model) {
    enum { KEYS = 300 };
    tide_place map = fresh(MAP(TIDE_STRING, TIDE_I32));
    int32_t values[KEYS] = {0}, inserted[KEYS] = {0};
    uint32_t seed = 1;
    char text[8];
    for (int32_t turn = 1; turn <= 20000; turn++) {
        seed = seed * 1664525 + 1013904223;
        unsigned key = (seed >> 8) % KEYS;
        tide_string name = {text, (size_t)snprintf(text, sizeof text, "%u", key)};
        if ((seed >> 28) < (turn / 2000 % 2 ? 14U : 4U)) {
            CHECK(tide_map_remove(map.type, map.value, &name) == (inserted[key] ? TIDE_OK : TIDE_ABSENT));
            inserted[key] = 0;
        } else {
            OK(tide_map_set(map.type, map.value, &name, &turn));
            values[key] = turn;
            if (!inserted[key]) inserted[key] = turn;
        }
        if (turn % 50) continue;
        size_t walked = 0, expected = 0;
        int32_t last = 0;
        for (tide_map_entry entry = {0}; tide_map_next(map.type, map.value, &entry); walked++) {
            long found = strtol(((const tide_string *)entry.key)->data, NULL, 10);
            CHECK(inserted[found] > last && *(int32_t *)entry.value == values[found]);
            last = inserted[found];
        }
        for (size_t i = 0; i < KEYS; i++) expected += inserted[i] != 0;
        CHECK(walked == expected && tide_map_count(map.type, map.value) == expected);
    }
    discard(map);
}

Test(value, a_walk_survives_overwriting_and_deleting) {
    tide_place map = fresh(MAP(TIDE_I32, TIDE_STRING));
    for (int32_t key = 0; key < 64; key++) put(map, "", &key);
    int32_t expected = 0;
    for (tide_map_entry entry = {0}; tide_map_next(map.type, map.value, &entry); expected += 2) {
        CHECK(*(const int32_t *)entry.key == expected);
        OK(tide_map_set(map.type, map.value, entry.key, TEXT("seen")));
        OK(tide_map_remove(map.type, map.value, &(int32_t){expected + 1}));
        if (expected % 4) OK(tide_map_remove(map.type, map.value, entry.key));
    }
    CHECK(expected == 64 && tide_map_count(map.type, map.value) == 16 && has_text(map, "[60]", "seen"));
    discard(map);
}

Test(value, a_set_that_keeps_its_size_stops_allocating) {
    tide_place set = fresh(SET(TIDE_U32));
    size_t calls = 0;
    for (uint32_t key = 0; key < 5000; key++) {
        CHECK(put(set, "", &key).value && put(set, "", &key).value);
        if (key >= 10) OK(tide_map_remove(set.type, set.value, &(uint32_t){key - 10}));
        if (key == 100) calls = metered.calls;
    }
    CHECK(metered.calls == calls && tide_map_count(set.type, set.value) == 10);
    discard(set);
}

Test(value, a_variant_switches_to_a_case_chosen_at_run_time) {
    tide_place bag = fresh(declare_bag()), held = at(bag, "held");
    OK(tide_variant_set(held.type, held.value, (size_t)(tide_field_find(held.type, "slot") - held.type->fields), NULL));
    set_text(held, "slot.item", "sword");
    OK(tide_variant_set(held.type, held.value, 1, at(held, "slot").value));
    FAILS(TIDE_INVALID, "no case with the index 2", tide_variant_set(held.type, held.value, 2, NULL));
    CHECK(!strcmp(tide_variant_case(held.type, held.value)->name, "slot") && has_text(held, "slot.item", "sword"));
    OK(tide_variant_set(held.type, held.value, 0, NULL));
    CHECK(number_at(held, "coins") == 9);
    uint64_t broken[8] = {7};
    CHECK(!tide_value_new(held.type, broken) && strstr(tide_error(world), "index 7"));
    discard(bag);
}

Test(value, equality_ignores_nan_the_sign_of_zero_and_map_order) {
    tide_type_id id = MAP(TIDE_U8, TIDE_F64);
    tide_place a = fresh(id), b = fresh(id);
    const double left[] = {NAN, 0.0, 1}, right[] = {-NAN, -0.0, 1};
    for (uint8_t i = 0; i < 3; i++) {
        OK(tide_map_set(a.type, a.value, &i, &left[i]));
        OK(tide_map_set(b.type, b.value, &(uint8_t){(uint8_t)(2 - i)}, &right[2 - i]));
    }
    CHECK(tide_value_equal(a.type, a.value, b.value));
    CHECK(tide_value_hash(a.type, a.value) == tide_value_hash(a.type, b.value));
    set_number(b, "[2]", 2);
    CHECK(!tide_value_equal(a.type, a.value, b.value));
    CHECK(tide_value_hash(a.type, a.value) != tide_value_hash(a.type, b.value));
    discard(a);
    discard(b);
}

static tide_entity halve(void *context, tide_entity entity) {
    ++*(int *)context;
    return entity / 2;
}

Test(value, entities_are_remapped_however_deep_and_as_keys) {
    tide_type_id link = VARIANT("Link", FIELD("to", ARRAY(TIDE_ENTITY, 2)));
    tide_place web = fresh(STRUCT("Web", FIELD("links", MAP(TIDE_ENTITY, LIST(link))), FIELD("id", TIDE_U64)));
    const tide_entity keys[] = {20, 10, 21};
    for (size_t i = 0; i < 3; i++)
        *(tide_entity *)at(push(put(web, "links", &keys[i]), ""), "to[1]").value = 100 + 2 * i;
    set_number(web, "id", 8);
    int visits = 0;
    OK(tide_value_remap(web.type, web.value, halve, &visits));
    CHECK(visits == 6 && number_at(web, "id") == 8);
    CHECK(tide_map_count(at(web, "links").type, at(web, "links").value) == 2);
    CHECK(*(tide_entity *)at(web, "links[10][0].to[1]").value == 50 &&
          *(tide_entity *)at(web, "links[5][0].to[1]").value == 51);
    discard(web);
}

Test(value, assignment_may_read_from_its_own_target) {
    tide_place nested = fresh(LIST(STRUCT("Row", FIELD("cells", LIST(STRUCT("Cell", FIELD("text", TIDE_STRING)))))));
    push(push(nested, ""), "cells");
    push(at(nested, "[0]"), "cells");
    tide_place cells = at(nested, "[0].cells");
    OK(tide_value_assign(nested.type, nested.value, cells.type, cells.value));
    CHECK(tide_list_count(nested.type, nested.value) == 2);
    discard(nested);
    tide_place text = fresh(TIDE_STRING);
    OK(tide_string_set(text.type, text.value, "a\0tide", 6));
    OK(tide_string_set(text.type, text.value, ((tide_string *)text.value)->data + 2, 4));
    CHECK(has_text(text, "", "tide"));
    discard(text);
}

Test(value, the_wrong_kind_or_a_wild_count_is_refused) {
    tide_place number = fresh(TIDE_F32);
    FAILS(TIDE_INVALID, "f32 is not a list", tide_list_insert(number.type, number.value, 0, NULL));
    FAILS(TIDE_INVALID, "not a map", tide_map_set(number.type, number.value, number.value, NULL));
    FAILS(TIDE_INVALID, "not a variant", tide_variant_set(number.type, number.value, 0, NULL));
    FAILS(TIDE_INVALID, "not an integer", tide_integer_set(number.type, number.value, 0));
    FAILS(TIDE_INVALID, "not a string", tide_string_set(number.type, number.value, "", 0));
    FAILS(TIDE_INVALID, "NULL", tide_value_copy(number.type, number.value, NULL));
    CHECK(tide_value_construct(NULL, number.value) == TIDE_INVALID && !tide_map_count(number.type, number.value));
    tide_list list;
    tide_string string;
    FAILS(TIDE_LIMIT, "limit", tide_value_copy(type_of(LIST(TIDE_U8)), &list, &(tide_list){&list, UINT32_MAX, 0}));
    FAILS(TIDE_LIMIT, "too long", tide_value_copy(type_of(TIDE_STRING), &string, &(tide_string){"", SIZE_MAX}));
    discard(number);
}

Test(value, containers_hold_tags_and_over_aligned_values) {
    tide_type_id wide = SCRIPTED("Wide", .align = 64, FIELDS(FIELD("v", TIDE_U8))), tag = TAG("Tag");
    tide_place all =
        fresh(STRUCT("All", FIELD("list", LIST(wide)), FIELD("map", MAP(TIDE_U8, wide)), FIELD("tags", LIST(tag))));
    for (uint8_t i = 0; i < 9; i++)
        CHECK((uintptr_t)push(all, "list").value % 64 == 0 && (uintptr_t)put(all, "map", &i).value % 64 == 0 &&
              push(all, "tags").value);
    tide_place copy = {all.type, tide_value_new(all.type, all.value)};
    CHECK(tide_value_equal(all.type, all.value, copy.value) && at(copy, "tags[8]").type->id == tag);
    discard(all);
    discard(copy);
}

Test(value, any_number_of_tags_takes_no_time) {
    tide_type_id many = ARRAY(ARRAY(ARRAY(TAG("Tag"), 1 << 14), 1 << 14), 1 << 14);
    tide_type_id more = ARRAY(ARRAY(ARRAY(TAG("Tag"), 1 << 15), 1 << 15), 1 << 15);
    tide_place a = fresh(STRUCT("A", FIELD("tags", many), FIELD("v", TIDE_U8))), same = fresh(a.type->id);
    tide_place b = fresh(STRUCT("B", FIELD("tags", more), FIELD("v", TIDE_F32, .default_value = &(float){3})));
    OK(tide_value_assign(a.type, a.value, b.type, b.value));
    CHECK(!tide_value_equal(a.type, a.value, same.value));
    CHECK(tide_value_hash(a.type, a.value) != tide_value_hash(a.type, same.value));
    discard(a);
    discard(same);
    discard(b);
}

Test(value, plain_data_for_an_any_is_checked) {
    const char table[] = {
        TIDE_DATA_TABLE, 1, 0, 0, 0, TIDE_DATA_STRING, 1, 0, 0, 0, 'k', TIDE_DATA_INTEGER, 1, 0, 0, 0, 0, 0, 0, 0, 0};
    const size_t length = sizeof table - 1;
    tide_place any = fresh(TIDE_ANY);
    OK(tide_any_set_data(any.type, any.value, table, length));
    for (size_t cut = 0; cut < length; cut++)
        FAILS(TIDE_CORRUPT, "cut short", tide_any_set_data(any.type, any.value, table, cut));
    FAILS(TIDE_CORRUPT, "more follows", tide_any_set_data(any.type, any.value, table, length + 1));
    FAILS(TIDE_CORRUPT, "unknown tag", tide_any_set_data(any.type, any.value, "\x09", 1));
    FAILS(TIDE_CORRUPT, "key is nil", tide_any_set_data(any.type, any.value, "\6\1\0\0\0\0\1", 7));
    FAILS(TIDE_CORRUPT, "key is NaN", tide_any_set_data(any.type, any.value, "\6\1\0\0\0\4\0\0\0\0\0\0\xF8\x7F\1", 15));
    char deep[(TIDE_MAX_DATA_DEPTH + 1) * 6];
    for (size_t i = 0; i < sizeof deep; i++) deep[i] = "\6\1\0\0\0\2"[i % 6];
    FAILS(TIDE_CORRUPT, "too deep", tide_any_set_data(any.type, any.value, deep, sizeof deep));
    const tide_any_box *box = ((tide_any *)any.value)->box;
    tide_bytes data = {0};
    const char *why = NULL;
    OK(box->of->encode(box, &data, &why));
    CHECK(data.length == length && memcmp(data.data, table, length) == 0);
    tide_bytes_free(&data);
    tide_place holder = fresh(STRUCT("Holder", FIELD("bag", TIDE_ANY, .default_value = any.value)));
    CHECK(((tide_any *)holder.value)->box != box && ((tide_any *)holder.value)->box->references == 1);
    discard(holder);
    discard(any);
}

static void free_box(tide_any_box *box) { free(box); }

static tide_status duplicate_box(const tide_any_box *box, tide_any *out, const char **why) {
    (void)why;
    out->box = malloc(sizeof *box);
    *out->box = (tide_any_box){box->of, 1};
    return TIDE_OK;
}

Test(value, copies_share_an_any_but_defaults_do_not) {
    static const tide_any_class class = {.free = free_box, .duplicate = duplicate_box};
    tide_any given;
    OK(duplicate_box(&(tide_any_box){&class, 1}, &given, NULL));
    tide_type_id inner = STRUCT("Inner", FIELD("bags", LIST(TIDE_ANY), .default_value = &(tide_list){&given, 1, 0}));
    tide_value_destroy(type_of(TIDE_ANY), &given);
    tide_type_id outer = STRUCT("Outer", FIELD("inner", inner));
    tide_place a = fresh(outer), b = fresh(outer), copy = {a.type, tide_value_new(a.type, a.value)};
    CHECK(!tide_value_equal(a.type, a.value, b.value) && tide_value_equal(a.type, a.value, copy.value));
    CHECK(((tide_any *)at(a, "inner.bags[0]").value)->box->references == 2);
    discard(a);
    discard(b);
    discard(copy);
}
