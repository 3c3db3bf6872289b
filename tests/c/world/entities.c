#include "small_game.h"

TestSuite(entities, .init = open_world, .fini = close_world);

Test(entities, components_are_added_replaced_and_removed) {
    tide_entity e = tide_spawn(world);
    cr_assert_null(tide_get(world, e, Hp));
    OK(tide_set(world, e, Hp));
    cr_assert_eq(tide_get(world, e, Hp)->n, 100);
    OK(tide_set(world, e, Hp, {7}));
    OK(tide_set(world, e, Frozen));
    cr_assert_eq(tide_get(world, e, Hp)->n, 7);
    cr_assert_not_null(tide_get(world, e, Frozen));
    size_t count = 0;
    const tide_type_id *types = tide_inspect(world, e, &count);
    cr_assert(count == 2 && types[0] == TIDE_ID(Hp) && types[1] == TIDE_ID(Frozen));
    OK(tide_remove(world, e, Hp));
    cr_assert_eq(tide_remove(world, e, Hp), TIDE_ABSENT);
    cr_assert_eq(tide_remove(world, e, Pos), TIDE_ABSENT);
    cr_assert(!tide_has(world, e, Hp) && tide_has(world, e, Frozen));
}

Test(entities, a_dead_id_is_harmless) {
    tide_entity dead = spawn_hp(1);
    OK(tide_destroy(world, dead));
    tide_entity heir = spawn_hp(2), forged[] = {dead, 0, 99, heir | UINT64_C(1) << 53, UINT64_MAX};
    for (size_t i = 0; i < sizeof forged / sizeof *forged; i++) {
        cr_assert(!tide_alive(world, forged[i]) && !tide_get(world, forged[i], Hp) && !tide_edit(world, forged[i], Hp));
        cr_assert_eq(tide_destroy(world, forged[i]), TIDE_ABSENT);
        FAILS(TIDE_INVALID, i ? "does not exist" : "cannot set Hp: entity 1 was destroyed",
              tide_set(world, forged[i], Hp));
    }
    cr_assert_eq(tide_entity_next(world, 0), heir);
    cr_assert_eq(tide_entity_next(world, heir), 0);
    cr_assert_eq(tide_get(world, heir, Hp)->n, 2);
}

Test(entities, a_slot_that_runs_out_of_generations_is_retired) {
    tide_entity first = tide_spawn(world), last = first;
    size_t memory = tide_memory(world, 0);
    bool ascending = true;
    for (int i = 0; i < (1 << 21) + 10 && ascending; i++) {
        tide_destroy(world, last);
        tide_entity next = tide_spawn(world);
        ascending = next >> 53 == 0 && (next > last || (uint32_t)next > (uint32_t)last);
        last = next;
    }
    cr_assert(ascending && (uint32_t)last == 2 && !tide_alive(world, first));
    cr_assert_leq(tide_memory(world, 0), memory + 1024);
}

Test(entities, bad_types_are_refused_and_nothing_changes) {
    tide_entity e = spawn_hp(1);
    tide_component twice[] = {{TIDE_ID(Hp), NULL}, {TIDE_ID(Pos), NULL}, {TIDE_ID(Hp), NULL}};
    FAILS(TIDE_INVALID, "id 9999", tide_set_id(world, e, 9999, NULL));
    FAILS(TIDE_INVALID, "f32 is no component", tide_set_id(world, e, TIDE_F32, NULL));
    FAILS(TIDE_INVALID, "id 0", tide_remove_id(world, e, 0));
    FAILS(TIDE_INVALID, "Hp is given twice", tide_set_many(world, e, twice, 3));
    FAILS(TIDE_INVALID, "Hp is given twice", tide_spawn_many(world, 2, twice, 3, NULL));
    FAILS(TIDE_INVALID, "NULL", tide_spawn_many(world, 2, NULL, 1, NULL));
    FAILS(TIDE_LIMIT, "at most", tide_spawn_many(world, SIZE_MAX, twice, 1, NULL));
    cr_assert(tide_count(world) == 1 && tide_get(world, e, Hp)->n == 1 && !tide_has(world, e, Pos));
}

Test(entities, values_are_copied_even_from_themselves) {
    tide_entity e = tide_spawn(world);
    char text[] = "first";
    OK(tide_set(world, e, Label, {{text, 5}}));
    text[0] = 'x';
    OK(tide_set_id(world, e, TIDE_ID(Label), tide_get(world, e, Label)));
    cr_assert_str_eq(tide_get(world, e, Label)->text.data, "first");
}

Test(entities, resources_keep_their_address_and_are_counted) {
    cr_assert_null(tide_get_resource(world, Label));
    OK(tide_set_resource(world, Label, {TIDE_TEXT("one")}));
    const Label *label = tide_get_resource(world, Label);
    OK(tide_set_resource(world, Hp));
    OK(tide_set_resource(world, Label, {TIDE_TEXT("two")}));
    tide_edit_resource(world, Hp)->n++;
    cr_assert_str_eq(label->text.data, "two");
    cr_assert_eq(tide_get_resource(world, Hp)->n, 101);
    cr_assert(tide_memory(world, TIDE_ID(Label)) > 0 && tide_memory(world, TIDE_ID(Pos)) == 0);
    OK(tide_remove_resource(world, Label));
    cr_assert_eq(tide_remove_resource(world, Label), TIDE_ABSENT);
    cr_assert_null(tide_edit_resource(world, Label));
    FAILS(TIDE_INVALID, "resource", tide_set_resource_id(world, TIDE_I32, NULL));
}

Test(entities, five_thousand_types_work) {
    enum { TYPES = 5000 };
    static tide_component all[TYPES];
    for (int i = 0; i < TYPES; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "T%d", i);
        tide_field_desc field = {.name = "n", .type.id = TIDE_I32, .default_value = &i};
        OK(tide_type_declare(world, &(tide_type_desc){.name = name, .fields = &field, .field_count = 1}, &all[i].type));
        OK(tide_spawn_many(world, 1, &all[i], 1, NULL));
    }
    tide_entity e = 0;
    OK(tide_spawn_many(world, 1, all + TYPES - 300, 300, &e));
    tide_query *last = QUERY({.type = all[TYPES - 1].type}, {.type = all[0].type, .access = TIDE_WITHOUT});
    cr_assert_eq(visit_all(last), 2);
    OK(tide_pack(world));
    cr_assert_eq(*(const int32_t *)tide_get_id(world, e, all[TYPES - 1].type), TYPES - 1);
}

// The first outputs of xoshiro256** seeded through SplitMix64 with zero.
Test(entities, the_random_sequence_is_fixed) {
    for (int round = 0; round < 2; round++) {
        cr_assert_eq((uint64_t)tide_random_range(world, INT64_MIN, INT64_MAX) ^ UINT64_C(1) << 63, 0x99EC5F36CB75F2B4U);
        cr_assert_eq(tide_random(world), (double)(0xBF6E1F784956452AU >> 11) * 0x1p-53);
        tide_seed(world, 0);
    }
    int seen[3] = {0};
    for (int i = 0; i < 300; i++) seen[tide_random_range(world, -1, 1) + 1]++;
    cr_assert(seen[0] > 60 && seen[1] > 60 && seen[2] > 60);
    cr_assert_eq(tide_random_range(world, 5, 4), 5);
}

static void note_release(void *data) { note("%s", (const char *)data); }

Test(entities, attachments_are_released_latest_first) {
    static char a[] = "a", b[] = "b", c[] = "c";
    OK(tide_attach(world, a, a, note_release));
    OK(tide_attach(world, b, b, note_release));
    OK(tide_attach(world, c, c, note_release));
    OK(tide_attach(world, b, NULL, NULL));
    cr_assert(tide_attached(world, c) == c && !tide_attached(world, b));
    close_world();
    cr_assert_str_eq(notes(), "c a");
}

Test(entities, a_world_that_cannot_be_made_says_why) {
    char error[100];
    cr_assert_null(tide_world_new(&(tide_world_desc){.threads = 100000, .error = error, .error_size = sizeof error}));
    cr_assert_not_null(strstr(error, "100000 threads"));
}

TIDE_ENUM(Element, fire, (ice, (value, 5)));
TIDE_STRUCT(Spell, (Element, element));

Test(entities, a_path_reaches_an_enum_by_its_value) {
    tide_type_id id = 0;
    OK(tide_type_declare(world, TIDE_DESC(Spell), &id));
    const tide_type *type = tide_type_get(world, id);
    Spell spell = {Element_fire};
    double value = 0;
    OK(tide_path_set(type, &spell, "element", TIDE_U8, &(uint8_t){5}));
    FAILS(TIDE_INVALID, "Spell.element", tide_path_set(type, &spell, "element", TIDE_U8, &(uint8_t){4}));
    OK(tide_path_get(type, &spell, "element", TIDE_F64, &value));
    cr_assert(spell.element == Element_ice && value == 5);
}
