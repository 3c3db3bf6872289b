// Declaring a type again migrates its live values, all or none.
#include "random_values.h"
#include "type_fixture.h"

TYPE_SUITE(migrate);

static void sum_first_floats(tide_batch *batch) {
    size_t size = type_of(tide_type_find(world, "Unit"))->size;
    for (size_t i = 0; i < batch->count; i++)
        *(double *)batch->context += *(float *)((char *)batch->columns[0] + i * size);
}

Test(migrate, fields_match_by_name_then_by_former_name) {
    enum { UNITS = 3000 };
    tide_type_id unit = STRUCT("Unit", FIELD("hp", TIDE_I16), FIELD("speed", TIDE_F32), FIELD("nick", TIDE_STRING));
    tide_query *query = tide_query_new(world, &(tide_query_desc){.terms = &(tide_term){.type = unit}, .term_count = 1});
    static tide_entity units[UNITS];
    double sum = 0;
    for (int i = 0; i < UNITS; i++) {
        units[i] = spawn_with(unit);
        set_number(editing(units[i], unit), "hp", i);
        set_number(editing(units[i], unit), "speed", 2);
        set_text(editing(units[i], unit), "nick", i % 2 ? "odd" : "even");
        if (i == 0) OK(tide_query_each(query, sum_first_floats, &sum));
        if (i == UNITS / 2) OK(tide_pack(world)); // so that some rows are packed and some loose
    }
    for (int i = 0; i < UNITS; i += 3) OK(tide_destroy(world, units[i]));
    CHECK(unit == STRUCT("Unit", FIELD("speed", TIDE_F32), FIELD("armor", TIDE_U8, .default_value = &(uint8_t){3}),
                         FIELD("title", TIDE_STRING, .attributes.was = "nick"), FIELD("hp", TIDE_F64)));
    for (int i = 0; i < UNITS; i++) {
        tide_place value = component(units[i], unit);
        CHECK(i % 3 == 0 || (number_at(value, "hp") == i && number_at(value, "armor") == 3 &&
                             has_text(value, "title", i % 2 ? "odd" : "even")));
    }
    sum = 0;
    OK(tide_query_each(query, sum_first_floats, &sum));
    CHECK(sum == 2 * 2000);
}

Test(migrate, plain_fields_of_every_size_are_reordered) {
    const char *names[] = {"a", "b", "c", "d", "e", "f", "g"};
    const size_t sizes[] = {1, 2, 4, 8, 12, 16, 5};
    tide_field_desc forward[7], backward[7];
    for (size_t i = 0; i < 7; i++)
        forward[i] = backward[6 - i] = (tide_field_desc)FIELD(names[i], ARRAY(TIDE_U8, sizes[i]));
    tide_type_id id = SCRIPTED("Bytes", .fields = forward, .field_count = 7);
    unsigned char bytes[48];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (unsigned char)(i + 1);
    tide_entity entities[500];
    OK(tide_spawn_many(world, 500, &(tide_component){id, bytes}, 1, entities));
    SCRIPTED("Bytes", .fields = backward, .field_count = 7);
    CHECK(number_at(component(entities[499], id), "e[11]") == 27);
    SCRIPTED("Bytes", .fields = forward, .field_count = 7);
    for (size_t i = 0; i < 500; i++) CHECK(memcmp(tide_get_id(world, entities[i], id), bytes, sizeof bytes) == 0);
}

Test(migrate, adding_a_field_copies_no_string_unless_it_must) {
    tide_type_id id = STRUCT("Sign", FIELD("text", TIDE_STRING, .default_value = TEXT("stop")));
    tide_entity entity = spawn_with(id);
    const char *before = ((const tide_string *)tide_get_id(world, entity, id))->data;
    AFTER_EACH_FAILURE(DECLARE_SCRIPTED("Sign", FIELDS(FIELD("note", TIDE_STRING), FIELD("text", TIDE_STRING)))) {}
    CHECK(((const tide_string *)at(component(entity, id), "text").value)->data == before);
    STRUCT("Sign", FIELD("note", TIDE_STRING), FIELD("text", TIDE_STRING),
           FIELD("back", TIDE_STRING, .attributes.was = "text"));
    STRUCT("Sign", FIELD("note", TIDE_STRING), FIELD("text", TIDE_STRING), FIELD("back", TIDE_STRING),
           FIELD("by", TIDE_STRING, .default_value = TEXT("law")));
    set_text(editing(entity, id), "text", "go!!");
    CHECK(has_text(component(entity, id), "back", "stop") && has_text(component(entity, id), "by", "law"));
}

Test(migrate, one_inexact_value_stops_it_all) {
    tide_type_id stats = STRUCT("Stats", FIELD("hp", TIDE_I32), FIELD("speed", TIDE_F64));
    tide_type_id party =
        STRUCT("Party", FIELD("name", TIDE_STRING, .default_value = TEXT("crew")), FIELD("all", LIST(stats)));
    tide_entity single = spawn_with(stats), last = 0;
    set_number(editing(single, stats), "speed", 0.1);
    for (int i = 0; i < 100; i++) push(editing(last = spawn_with(party), party), "all");
    set_number(editing(last, party), "all[0].hp", 300);
    uint64_t version = *tide_types_version(world);
    const tide_type *before = type_of(party);
    FAILS(TIDE_INVALID, "Party.all[].hp (Stats.hp) is u8 and cannot hold 300",
          DECLARE_SCRIPTED("Stats", FIELDS(FIELD("hp", TIDE_U8), FIELD("speed", TIDE_F32))));
    FAILS(TIDE_INVALID, "Stats.speed is i64 and cannot hold 0.1 (f64)",
          DECLARE_SCRIPTED("Stats", FIELDS(FIELD("speed", TIDE_I64))));
    FAILS(TIDE_INVALID, "Stats.hp is string", DECLARE_SCRIPTED("Stats", FIELDS(FIELD("hp", TIDE_STRING))));
    CHECK(type_of(party) == before && *tide_types_version(world) == version);
    CHECK(number_at(component(single, stats), "speed") == 0.1 && number_at(component(last, party), "all[0].hp") == 300);
}

Test(migrate, types_need_not_convert_where_there_are_no_values) {
    tide_type_id id = STRUCT("Log", FIELD("lines", LIST(TIDE_STRING)), FIELD("n", TIDE_I32));
    tide_entity entity = spawn_with(id);
    STRUCT("Log", FIELD("lines", LIST(TIDE_F32)), FIELD("n", TIDE_I32));
    OK(tide_destroy(world, entity));
    STRUCT("Log", FIELD("n", TIDE_STRING));
    entity = spawn_with(id);
    FAILS(TIDE_INVALID, "Log cannot stop being a struct", DECLARE_SCRIPTED("Log", .kind = TIDE_KIND_FLAGS));
    OK(tide_destroy(world, entity));
    CHECK(FLAGS("Log", MEMBER("on", 1)) == id && tide_set_id(world, tide_spawn(world), id, NULL) == TIDE_INVALID);
}

Test(migrate, members_and_cases_match_by_name) {
    tide_type_id mood = ENUM("Mood", MEMBER("calm", 0), MEMBER("angry", 1), MEMBER("sad", 2));
    tide_type_id can = FLAGS("Can", MEMBER("swim", 1), MEMBER("fly", 2), MEMBER("dig", 4));
    tide_type_id shape =
        VARIANT("Shape", FIELD("dot", TIDE_BOOL), FIELD("circle", TIDE_I8, .default_value = &(int8_t){5}));
    tide_type_id id = STRUCT("Unit", FIELD("mood", mood), FIELD("can", can), FIELD("shape", shape),
                             FIELD("lines", MAP(mood, TIDE_U8)));
    tide_entity entity = spawn_with(id);
    tide_place unit = editing(entity, id);
    set_text(unit, "mood", "angry");
    set_text(unit, "can", "swim|dig");
    set_number(put(unit, "lines", &(int32_t){0}), "", 7);
    OK(tide_variant_set(type_of(shape), at(unit, "shape").value, 1, NULL));

    FAILS(TIDE_INVALID, "Unit.mood is Mood and cannot hold 'angry'",
          DECLARE_SCRIPTED("Mood", .kind = TIDE_KIND_ENUM, MEMBERS(MEMBER("calm", 0))));
    FAILS(TIDE_INVALID, "cannot hold 'dig'",
          DECLARE_SCRIPTED("Can", .kind = TIDE_KIND_FLAGS, MEMBERS(MEMBER("swim", 1))));
    FAILS(TIDE_INVALID, "cannot hold 'circle'",
          DECLARE_SCRIPTED("Shape", .kind = TIDE_KIND_VARIANT, FIELDS(FIELD("dot", TIDE_BOOL))));
    ENUM("Mood", MEMBER("furious", 0, .attributes.was = "angry"), MEMBER("calm", 1));
    FLAGS("Can", MEMBER("dig", 1), MEMBER("swim", INT64_C(1) << 40));
    VARIANT("Shape", FIELD("disc", TIDE_F64, .attributes.was = "circle"), FIELD("label", TIDE_STRING));
    unit = component(entity, id);
    CHECK(has_text(unit, "mood", "furious") && has_text(unit, "can", "dig|swim"));
    CHECK(number_at(unit, "shape.disc") == 5 && number_at(unit, "lines[calm]") == 7);
}

Test(migrate, arrays_grow_and_shrink_unless_a_value_would_be_lost) {
    tide_type_id id = STRUCT("Row", FIELD("v", ARRAY(TIDE_U8, 3), .default_value = (uint8_t[]){1, 2, 0}));
    tide_entity entity = spawn_with(id);
    FAILS(TIDE_INVALID, "Row.v is array<u8,1> and cannot hold 3 elements",
          DECLARE_SCRIPTED("Row", FIELDS(FIELD("v", ARRAY(TIDE_U8, 1)))));
    STRUCT("Row", FIELD("v", ARRAY(TIDE_F32, 2)));
    STRUCT("Row", FIELD("v", LIST(TIDE_I64)));
    STRUCT("Row", FIELD("v", ARRAY(TIDE_U8, 4)));
    CHECK(memcmp(tide_get_id(world, entity, id), (uint8_t[]){1, 2, 0, 0}, 4) == 0);
}

Test(migrate, a_tag_gains_and_loses_fields) {
    tide_type_id id = TAG("Burning");
    tide_entity entity = spawn_with(id);
    SCRIPTED("Burning", .align = 64, FIELDS(FIELD("heat", TIDE_F32, .default_value = &(float){2})));
    CHECK(number_at(component(entity, id), "heat") == 2 && (uintptr_t)tide_get_id(world, entity, id) % 64 == 0);
    set_number(editing(entity, id), "heat", 5);
    TAG("Burning");
    CHECK(tide_has_id(world, entity, id));
    STRUCT("Burning", FIELD("heat", TIDE_I8));
    CHECK(number_at(component(entity, id), "heat") == 5);
}

Test(migrate, defaults_follow_a_nested_type_or_are_left_out) {
    tide_type_id vec = STRUCT("Vec", FIELD("x", TIDE_F32));
    tide_type_id box = STRUCT("Box", FIELD("low", vec, .default_value = &(float){0.5F}),
                              FIELD("high", vec, .default_value = &(float){4}));
    STRUCT("Vec", FIELD("y", TIDE_I64, .default_value = &(int64_t){9}), FIELD("x", TIDE_I8));
    tide_place value = component(spawn_with(box), box);
    CHECK(number_at(value, "low.x") == 0 && number_at(value, "high.x") == 4 && number_at(value, "high.y") == 9);
}

Test(migrate, a_native_type_pins_what_it_contains) {
    tide_type_id vec = STRUCT("Vec", FIELD("x", TIDE_F32));
    TYPE(.name = "Route", FIELDS(FIELD("points", LIST(vec))));
    STRUCT("Vec", FIELD("x", TIDE_F32, .default_value = &(float){1}));
    FAILS(TIDE_INVALID, "the native Route.points contains it", DECLARE_SCRIPTED("Vec", FIELDS(FIELD("x", TIDE_F64))));
}

static tide_status sum_hits(const tide_run *run) {
    tide_place hit = {type_of(tide_type_find(world, "Hit")), (void *)run->event};
    *(double *)run->context += number_at(hit, "damage") * (double)run->target;
    CHECK(has_text(hit, "cause", "fire"));
    return TIDE_OK;
}

Test(migrate, resources_and_pending_events_migrate) {
    typedef struct {
        int16_t amount;
        tide_string cause;
    } old_hit;
    tide_type_id hit = STRUCT("Hit", FIELD("amount", TIDE_I16), FIELD("cause", TIDE_STRING));
    double sum = 0;
    OK(tide_system_declare(world, &(tide_system_desc){.name = "sum", .on = hit, .run = sum_hits, .context = &sum},
                           NULL));
    tide_entity target = tide_spawn(world);
    for (int16_t i = 1; i <= 300; i++) OK(tide_send_id(world, target, hit, &(old_hit){i, {"fire", 4}}));
    OK(tide_set_resource_id(world, hit, &(old_hit){7, {"ice", 3}}));
    FAILS(TIDE_INVALID, "cannot hold 256", DECLARE_SCRIPTED("Hit", FIELDS(FIELD("amount", TIDE_U8))));
    STRUCT("Hit", FIELD("damage", TIDE_F64, .attributes.was = "amount"));
    STRUCT("Hit", FIELD("big", ARRAY(TIDE_F64, 100)), FIELD("damage", TIDE_F64), FIELD("cause", TIDE_STRING));
    OK(tide_step(world, 1));
    CHECK(sum == 45150 * (double)target && number_at(resource(hit), "damage") == 7 &&
          has_text(resource(hit), "cause", "ice"));
}

// Declares the type again with its fields reversed, less the one at `dropped`.
static tide_status reverse_fields(tide_type_id id, size_t dropped) {
    const tide_type *type = type_of(id);
    tide_field_desc fields[8];
    size_t count = 0;
    for (size_t i = type->field_count; i-- > 0;)
        if (i != dropped) fields[count++] = (tide_field_desc)FIELD(type->fields[i].name, type->fields[i].type->id);
    return DECLARE_SCRIPTED(type->name, .fields = fields, .field_count = count);
}

static uint64_t hash_of(tide_place place) { return tide_value_hash(place.type, place.value); }

static void drop_and_return_a_field(generator *random, tide_type_id inner, tide_entity entity, tide_type_id outer) {
    const tide_type *type = type_of(inner);
    char names[8][2] = {""};
    tide_field_desc fields[8];
    size_t count = type->field_count, dropped = generate_below(random, count);
    for (size_t i = 0; i < count; i++) {
        names[i][0] = type->fields[i].name[0];
        fields[i] = (tide_field_desc)FIELD(names[i], type->fields[i].type->id);
    }
    uint64_t hash = hash_of(component(entity, outer)), resource_hash = hash_of(resource(outer));
    AFTER_EACH_FAILURE(reverse_fields(inner, dropped)) { CHECK(hash_of(component(entity, outer)) == hash); }
    OK(reverse_fields(inner, SIZE_MAX));
    AFTER_EACH_FAILURE(DECLARE_SCRIPTED(type_of(inner)->name, .fields = fields, .field_count = count)) {}
    CHECK(hash_of(component(entity, outer)) == hash && hash_of(resource(outer)) == resource_hash);
}

Test(migrate, random_structs_lose_a_field_and_get_it_back_whatever_allocation_fails) {
    generator random = {.world = world, .seed = 3};
    for (int round = 0; round < rounds(60); round++) {
        tide_type_id outer = generate_struct(&random, 3);
        tide_entity entity = spawn_with(outer);
        OK(tide_set_resource_id(world, outer, NULL));
        generate_value(&random, type_of(outer), editing(entity, outer).value);
        generate_value(&random, type_of(outer), tide_edit_resource_id(world, outer));
        for (tide_type_id id = 0; (id = tide_type_next(world, id));)
            if (type_of(id)->kind == TIDE_KIND_STRUCT && type_of(id)->field_count)
                drop_and_return_a_field(&random, id, entity, outer);
        close_world();
        open_world();
        random.world = world;
    }
}
