// Declaring types, finding them, and reading what they describe.
#include "type_fixture.h"

#include <stdio.h>

TYPE_SUITE(declare);

Test(declare, built_in_types_have_their_kind_as_id) {
    for (tide_type_id id = TIDE_BOOL; id <= TIDE_ANY; id++)
        CHECK(type_of(id)->kind == (tide_kind)id && tide_type_find(world, tide_kind_name((tide_kind)id)) == id);
    CHECK(type_of(TIDE_U16)->size == 2 && type_of(TIDE_STRING)->size == sizeof(tide_string));
    CHECK(!type_of(0) && !type_of(TIDE_KIND_STRUCT) && !type_of(UINT32_MAX) && !tide_type_next(world, 0));
}

Test(declare, fields_are_laid_out_as_a_c_compiler_would) {
    typedef struct {
        uint8_t a;
        double b;
        int16_t c[3];
        struct {
            uint32_t which;
            union {
                bool small;
                tide_string large;
            };
        } d;
        bool e;
    } model;
    tide_type_id variant = VARIANT("Either", FIELD("small", TIDE_BOOL), FIELD("large", TIDE_STRING));
    const tide_type *type = type_of(STRUCT("Mixed", FIELD("a", TIDE_U8), FIELD("b", TIDE_F64),
                                           FIELD("c", ARRAY(TIDE_I16, 3)), FIELD("d", variant), FIELD("e", TIDE_BOOL)));
    const size_t offsets[] = {offsetof(model, a), offsetof(model, b), offsetof(model, c), offsetof(model, d),
                              offsetof(model, e)};
    CHECK(type->size == sizeof(model) && type->align == _Alignof(model) && type->field_count == 5 && !type->plain);
    for (size_t i = 0; i < 5; i++) CHECK(type->fields[i].offset == offsets[i]);
    CHECK(type_of(variant)->fields[0].offset == offsetof(model, d.small) - offsetof(model, d));
    CHECK(type_of(TAG("Empty"))->size == 0 && type_of(TYPE(.name = "CTag", .size = 1))->size == 0);
}

Test(declare, a_third_party_struct_keeps_the_bytes_it_does_not_show) {
    typedef struct {
        void *secret;
        float mass;
        tide_string label;
    } body;
    const tide_type *type = type_of(TYPE(.name = "Body", .size = sizeof(body), .align = _Alignof(body),
                                         FIELDS(FIELD("label", TIDE_STRING, .offset = offsetof(body, label)),
                                                FIELD("mass", TIDE_F32, .offset = offsetof(body, mass)))));
    body *copy = tide_value_new(type, &(body){&world, 2, {"rock", 4}});
    CHECK(copy->secret == &world && number_at((tide_place){type, copy}, "mass") == 2);
    tide_value_free(type, copy);
}

Test(declare, attributes_and_traits_are_copied) {
    char label[] = "Life";
    double priority = 2.5;
    tide_trait trait = {"priority", &priority, sizeof priority};
    tide_attributes given = {.was = "health",
                             .readonly = true,
                             .transient = true,
                             .hidden = true,
                             .min = {true, 0},
                             .max = {true, 9},
                             .label = label,
                             .tooltip = "Tip",
                             .category = "Combat",
                             .traits = &trait,
                             .trait_count = 1};
    tide_type_id mood = ENUM("Mood", MEMBER("calm", 0), MEMBER("angry", 7, .attributes = given));
    tide_type_id unit = SCRIPTED("Unit", FIELDS(FIELD("hp", TIDE_I32, .attributes = given)), .attributes = given);
    label[0] = '?';
    priority = 0;
    const tide_attributes *all[] = {&type_of(unit)->attributes, &tide_field_find(type_of(unit), "hp")->attributes,
                                    &tide_member_of(type_of(mood), 7)->attributes};
    for (size_t i = 0; i < 3; i++) {
        const tide_attributes *read = all[i];
        CHECK(read->readonly && read->transient && read->hidden && read->min.given && read->max.value == 9);
        CHECK(!read->step.given && !strcmp(read->was, "health") && !strcmp(read->label, "Life"));
        CHECK(!strcmp(read->tooltip, "Tip") && !strcmp(read->category, "Combat") && !tide_trait_find(read, "other"));
        CHECK(*(const double *)tide_trait_find(read, "priority")->data == 2.5);
    }
}

Test(declare, unnamed_containers_are_known_by_shape) {
    tide_type_id vec = STRUCT("Vec", FIELD("x", TIDE_F32)), map = MAP(TIDE_STRING, LIST(vec));
    CHECK(map == MAP(TIDE_STRING, LIST(vec)) && map != MAP(TIDE_I8, LIST(vec)) && ARRAY(vec, 2) != ARRAY(vec, 3));
    cr_assert_str_eq(type_of(map)->name, "map<string,list<Vec>>");
    cr_assert_str_eq(type_of(ARRAY(vec, 2))->name, "array<Vec,2>");
    cr_assert_str_eq(type_of(SET(TIDE_ENTITY))->name, "set<entity>");
    CHECK(tide_type_next(world, 0) == vec && !tide_type_next(world, vec));
}

Test(declare, thousands_of_types_are_found_by_name_and_hash_and_listed_in_order) {
    enum { TYPES = 6000 };
    char name[16];
    for (int i = 0; i < TYPES; i++) {
        (void)snprintf(name, sizeof name, "T%d", i);
        spawn_with(STRUCT(name, FIELD("v", TIDE_I32)));
    }
    tide_type_id id = 0;
    for (int i = 0; i < TYPES; i++) {
        (void)snprintf(name, sizeof name, "T%d", i);
        id = tide_type_next(world, id);
        CHECK(tide_type_find(world, name) == id && tide_type_find_hash(world, tide_name_hash(name)) == id);
    }
    CHECK(!tide_type_next(world, id) && !tide_type_find(world, "T") && !tide_type_find_hash(world, 1));
    CHECK(tide_name_hash("a") == 0xAF63DC4C8601EC8CU);
}

Test(declare, many_fields_and_members_are_found) {
    enum { PARTS = 3000 };
    static char names[PARTS][8];
    static tide_field_desc fields[PARTS];
    static tide_member members[PARTS];
    for (int i = 0; i < PARTS; i++) {
        (void)snprintf(names[i], sizeof names[i], "n%d", i);
        fields[i] = (tide_field_desc)FIELD(names[i], TIDE_U8);
        members[i] = (tide_member)MEMBER(names[i], 7 * (int64_t)i - 50);
    }
    const tide_type *wide = type_of(SCRIPTED("Wide", .fields = fields, .field_count = PARTS));
    const tide_type *many =
        type_of(SCRIPTED("Many", .kind = TIDE_KIND_ENUM, .members = members, .member_count = PARTS));
    for (int i = 0; i < PARTS; i++) {
        CHECK(tide_field_find(wide, names[i])->offset == (size_t)i && !tide_member_find(wide, names[i]));
        CHECK(tide_member_find(many, names[i]) == tide_member_of(many, 7 * (int64_t)i - 50));
    }
    fields[PARTS - 1].name = "n5";
    FAILS(TIDE_INVALID, "Wide.n5 is declared twice", DECLARE_SCRIPTED("Wide", .fields = fields, .field_count = PARTS));
}

Test(declare, a_typelist_numbers_its_types_whatever_they_nest) {
    const tide_type_desc unlisted = {.name = "Unlisted", FIELDS(FIELD("v", TIDE_U8))};
    const tide_type_desc last = {.name = "Last", FIELDS({.name = "inner", .type.desc = &unlisted})};
    const tide_type_desc tag = {.name = "Tag"};
    const tide_type_desc first = {.name = "First",
                                  FIELDS({.name = "a", .type.desc = &last}, {.name = "b", .type.name = "Tag"})};
    const tide_type_desc *types[] = {&first, &tag, &last, &tag};
    char error[256] = "";
    tide_world_desc desc = {.types = &(tide_typelist){types, 3}, .error = error, .error_size = sizeof error};
    tide_world *listed = tide_world_new(&desc);
    for (size_t i = 0; i < 3; i++) CHECK(tide_type_find(listed, types[i]->name) == TIDE_FIRST_TYPE + i);
    CHECK(tide_type_find(listed, "Unlisted") == TIDE_FIRST_TYPE + 3);
    OK(tide_world_free(listed));
    desc.types = &(tide_typelist){types, 4};
    CHECK(!tide_world_new(&desc) && strstr(error, "two types named Tag"));
}

Test(declare, shared_descriptors_are_read_once) {
    enum { LEVELS = 30 };
    char names[LEVELS][8];
    tide_type_desc structs[LEVELS], lists[LEVELS];
    tide_field_desc fields[LEVELS][2];
    for (int i = 0; i < LEVELS; i++) {
        (void)snprintf(names[i], sizeof names[i], "L%d", i);
        lists[i] = (tide_type_desc){.kind = TIDE_KIND_LIST, .element = {i ? &structs[i - 1] : NULL, TIDE_U8, NULL}};
        fields[i][0] = (tide_field_desc){.name = "left", .type.desc = &lists[i]};
        fields[i][1] = (tide_field_desc){.name = "right", .type.desc = &lists[i]};
        structs[i] = (tide_type_desc){.name = names[i], .scripted = true, .fields = fields[i], .field_count = 2};
    }
    tide_entity entity = spawn_with(declared(&structs[LEVELS - 1]));
    STRUCT("L0", FIELD("left", LIST(TIDE_U8), .attributes.label = "Left"), FIELD("right", LIST(TIDE_U8)));
    STRUCT("L0", FIELD("only", TIDE_F32));
    CHECK(tide_has_id(world, entity, tide_type_find(world, names[LEVELS - 1])));
}

static tide_type_id declare_unit(int32_t hp, const char *label) {
    return STRUCT("Unit", FIELD("hp", TIDE_I32, .default_value = &hp, .attributes.label = label),
                  FIELD("note", TIDE_STRING, .default_value = TEXT("none")), FIELD("path", LIST(TIDE_F32)));
}

Test(declare, an_identical_declaration_changes_nothing) {
    const tide_type *first = type_of(declare_unit(1, "HP"));
    uint64_t version = *tide_types_version(world);
    size_t live = metered.live;
    CHECK(type_of(declare_unit(1, "HP")) == first && *tide_types_version(world) == version && metered.live == live);
}

Test(declare, a_default_any_is_compared_by_its_data) {
    const char data[] = {TIDE_DATA_TRUE, TIDE_DATA_TRUE, TIDE_DATA_FALSE};
    uint64_t versions[3];
    for (size_t i = 0; i < 3; i++) {
        tide_place any = fresh(TIDE_ANY);
        OK(tide_any_set_data(any.type, any.value, &data[i], 1));
        STRUCT("Bag", FIELD("items", TIDE_ANY, .default_value = any.value));
        discard(any);
        versions[i] = *tide_types_version(world);
    }
    CHECK(versions[0] == versions[1] && versions[1] != versions[2]);
}

Test(declare, new_defaults_reach_the_types_that_nest_them_and_move_no_value) {
    tide_type_id unit = declare_unit(1, "HP"), squad = STRUCT("Squad", FIELD("units", ARRAY(unit, 2)));
    tide_entity old = spawn_with(squad);
    const void *address = tide_get_id(world, old, squad);
    uint64_t version = *tide_types_version(world);
    CHECK(declare_unit(50, "Life") == unit && *tide_types_version(world) != version);
    CHECK(tide_get_id(world, old, squad) == address && number_at(component(old, squad), "units[1].hp") == 1);
    CHECK(number_at(component(spawn_with(squad), squad), "units[1].hp") == 50);
    cr_assert_str_eq(type_of(squad)->fields[0].type->element->fields[0].attributes.label, "Life");
}

static tide_status redeclare_in_system(const tide_run *run) {
    const tide_type *before = type_of(tide_type_find(world, "Unit"));
    declare_unit((int32_t)tide_frame(run->world), "HP");
    CHECK(!strcmp(before->fields[0].name, "hp"));
    FAILS(TIDE_BUSY, "Unit cannot migrate", DECLARE_SCRIPTED("Unit", FIELDS(FIELD("hp", TIDE_I32))));
    return TIDE_OK;
}

Test(declare, a_callback_may_change_defaults_but_not_migrate_and_memory_stays_flat) {
    tide_type_id unit = declare_unit(0, "HP");
    OK(tide_system_declare(world, &(tide_system_desc){.name = "edit", .run = redeclare_in_system}, NULL));
    size_t live = 0;
    for (int frame = 1; frame <= rounds(20000); frame++) {
        OK(tide_step(world, 1));
        if (frame == 10) live = metered.live;
    }
    CHECK(metered.live == live && number_at(component(spawn_with(unit), unit), "hp") == rounds(20000));
}

static tide_status declare_native_position(size_t x, size_t y) {
    return DECLARE(.name = "Position", .size = 8,
                   FIELDS(FIELD("x", TIDE_F32, .offset = x), FIELD("y", TIDE_F32, .offset = y)));
}

Test(declare, a_script_gets_a_native_type_with_the_same_fields_and_cannot_change_it) {
    OK(declare_native_position(0, 4));
    const tide_type *native = type_of(tide_type_find(world, "Position"));
    CHECK(type_of(STRUCT("Position", FIELD("y", TIDE_F32, .default_value = &(float){1}), FIELD("x", TIDE_F32))) ==
          native);
    FAILS(TIDE_INVALID, "Position.y is left out", DECLARE_SCRIPTED("Position", FIELDS(FIELD("x", TIDE_F32))));
    FAILS(TIDE_INVALID, "Position.z does not exist", DECLARE_SCRIPTED("Position", FIELDS(FIELD("z", TIDE_F32))));
    FAILS(TIDE_INVALID, "Position.y is f32",
          DECLARE_SCRIPTED("Position", FIELDS(FIELD("x", TIDE_F32), FIELD("y", TIDE_F64))));
    FAILS(TIDE_INVALID, "from struct to flags", DECLARE_SCRIPTED("Position", .kind = TIDE_KIND_FLAGS));
    tide_type_id mode = TYPE(.name = "Mode", .kind = TIDE_KIND_ENUM, MEMBERS(MEMBER("off", 4), MEMBER("on", 9)));
    CHECK(ENUM("Mode", MEMBER("on", 0), MEMBER("off", 1)) == mode && tide_member_find(type_of(mode), "on")->value == 9);
    FAILS(TIDE_INVALID, "Mode.off is left out",
          DECLARE_SCRIPTED("Mode", .kind = TIDE_KIND_ENUM, MEMBERS(MEMBER("on", 0))));
}

Test(declare, a_native_declaration_must_repeat_the_layout) {
    OK(declare_native_position(0, 4));
    OK(declare_native_position(0, 4));
    CHECK(*tide_types_version(world) == 0);
    FAILS(TIDE_INVALID, "Position.x is at offset 0, not 4", declare_native_position(4, 0));
    FAILS(TIDE_INVALID, "size 8 and alignment 4, not 64 and 64",
          DECLARE(.name = "Position", .align = 64, FIELDS(FIELD("x", TIDE_F32), FIELD("y", TIDE_F32))));
}

Test(declare, a_host_takes_over_a_scripted_type) {
    tide_type_id position = STRUCT("Position", FIELD("y", TIDE_F64, .default_value = &(double){3}));
    tide_entity entity = spawn_with(position);
    OK(declare_native_position(0, 4));
    CHECK(!type_of(position)->scripted && ((const float *)tide_get_id(world, entity, position))[1] == 3);
}

Test(declare, an_unused_scripted_type_can_be_removed) {
    tide_type_id vec = STRUCT("Vec", FIELD("x", TIDE_F32)), list = LIST(vec), path = STRUCT("Path", FIELD("at", list));
    tide_query *query = tide_query_new(world, &(tide_query_desc){.terms = &(tide_term){.type = path}, .term_count = 1});
    tide_entity entity = spawn_with(path);
    size_t count = 0;
    OK(tide_query_count(query, &count));
    OK(tide_pack(world));
    FAILS(TIDE_INVALID, "Path contains it", tide_type_remove(world, vec));
    FAILS(TIDE_INVALID, "component", tide_type_remove(world, path));
    OK(tide_remove_id(world, entity, path));
    FAILS(TIDE_INVALID, "query", tide_type_remove(world, path));
    tide_query_free(query);
    OK(tide_type_remove(world, path));
    OK(tide_type_remove(world, vec));
    CHECK(!type_of(vec) && !type_of(list) && !tide_type_find(world, "Path") && !tide_type_next(world, 0));
    FAILS(TIDE_INVALID, "no type", tide_type_remove(world, path));
    FAILS(TIDE_INVALID, "native", tide_type_remove(world, TIDE_F32));
    tide_type_id other = TAG("Other");
    CHECK(other != vec && other != path && STRUCT("Path", FIELD("n", TIDE_I8)) == path);
    CHECK(tide_type_next(world, other) == path && number_at(component(spawn_with(path), path), "n") == 0);
}

Test(declare, running_out_of_memory_registers_nothing) {
    const tide_type_desc mood = {.name = "Mood", .kind = TIDE_KIND_ENUM, MEMBERS(MEMBER("calm", 0))};
    const tide_type_desc map = {.kind = TIDE_KIND_MAP, .key.desc = &mood, .element.id = TIDE_STRING};
    AFTER_EACH_FAILURE(DECLARE(.name = "Unit", FIELDS({.name = "lines", .type.desc = &map},
                                                      FIELD("note", TIDE_STRING, .default_value = TEXT("none"))))) {
        CHECK(!tide_type_next(world, 0) && !type_of(FIRST_ID));
    }
    CHECK(tide_type_find(world, "Mood") == FIRST_ID);
}
