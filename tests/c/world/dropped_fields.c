// The values of dropped fields lie dormant, and return to their own entities.
#include "type_fixture.h"

TYPE_SUITE(dormant);

static tide_type_id with_note(void) {
    return STRUCT("Unit", FIELD("hp", TIDE_I32), FIELD("note", TIDE_STRING, .default_value = TEXT("none")));
}

static void without_note(void) { STRUCT("Unit", FIELD("hp", TIDE_I32)); }

static tide_entity noted(tide_type_id unit, const char *note) {
    tide_entity entity = spawn_with(unit);
    set_text(editing(entity, unit), "note", note);
    return entity;
}

Test(dormant, values_end_with_their_component) {
    tide_type_id unit = with_note();
    tide_entity kept = noted(unit, "kept"), destroyed = noted(unit, "gone"), stripped = noted(unit, "gone");
    OK(tide_set_resource_id(world, unit, tide_get_id(world, kept, unit)));
    without_note();
    OK(tide_destroy(world, destroyed));
    OK(tide_remove_id(world, stripped, unit));
    OK(tide_set_id(world, stripped, unit, NULL));
    OK(tide_remove_resource_id(world, unit));
    OK(tide_set_resource_id(world, unit, NULL));
    tide_entity late = spawn_with(unit);
    STRUCT("Unit", FIELD("hp", TIDE_I64));
    with_note();
    CHECK(has_text(component(kept, unit), "note", "kept") && has_text(component(late, unit), "note", "none"));
    CHECK(has_text(component(stripped, unit), "note", "none") && has_text(resource(unit), "note", "none"));
}

Test(dormant, the_latest_values_return_and_memory_stays_flat) {
    tide_type_id unit = with_note();
    tide_entity entity = spawn_with(unit);
    size_t live = 0;
    for (int round = 0; round < 1000; round++) {
        const char *note = round % 2 ? "tick" : "tock";
        set_text(editing(entity, unit), "note", note);
        without_note();
        with_note();
        CHECK(has_text(component(entity, unit), "note", note));
        if (round == 2) live = metered.live;
    }
    CHECK(metered.live == live);
}

Test(dormant, values_return_converted_and_under_a_new_name) {
    tide_type_id id = STRUCT("Unit", FIELD("hp", TIDE_I32, .default_value = &(int32_t){300}));
    tide_entity entity = spawn_with(id);
    TAG("Unit");
    FAILS(TIDE_INVALID, "Unit.hp is u8 and cannot hold 300", DECLARE_SCRIPTED("Unit", FIELDS(FIELD("hp", TIDE_U8))));
    STRUCT("Unit", FIELD("life", TIDE_F32, .attributes.was = "hp"));
    CHECK(number_at(component(entity, id), "life") == 300);
}

Test(dormant, a_field_of_an_unrelated_type_starts_afresh) {
    tide_type_id unit = with_note();
    tide_entity entity = noted(unit, "old");
    without_note();
    STRUCT("Unit", FIELD("note", TIDE_F32));
    CHECK(number_at(component(entity, unit), "note") == 0);
}

static tide_type_id flat_vec(void) { return STRUCT("Vec", FIELD("x", TIDE_I32)); }
static tide_type_id full_vec(void) { return STRUCT("Vec", FIELD("x", TIDE_I32), FIELD("y", TIDE_I32)); }

Test(dormant, nested_values_return_to_their_own_places) {
    tide_type_id vec = full_vec(), list = LIST(vec), map = MAP(TIDE_STRING, vec);
    tide_type_id id = STRUCT("Ship", FIELD("at", vec), FIELD("path", list), FIELD("ports", map));
    tide_entity ships[2] = {spawn_with(id), spawn_with(id)};
    for (int i = 0; i < 2; i++) {
        tide_place ship = editing(ships[i], id);
        set_number(ship, "at.y", 10 + i);
        set_number(push(ship, "path"), "y", 20 + i);
        set_number(push(ship, "path"), "y", 30 + i);
        put(ship, "ports", TEXT("sunk"));
        set_number(put(ship, "ports", TEXT("home")), "y", 40 + i);
    }
    flat_vec();
    OK(tide_map_remove(type_of(map), at(editing(ships[0], id), "ports").value, TEXT("sunk")));
    push(editing(ships[0], id), "path");
    STRUCT("Ship", FIELD("at", vec), FIELD("route", list, .attributes.was = "path"), FIELD("ports", map));
    full_vec();
    for (int i = 0; i < 2; i++) {
        tide_place ship = component(ships[i], id);
        CHECK(number_at(ship, "at.y") == 10 + i && number_at(ship, "route[0].y") == 20 + i);
        CHECK(number_at(ship, "route[1].y") == 30 + i && number_at(ship, "ports[home].y") == 40 + i);
    }
    CHECK(number_at(component(ships[0], id), "route[2].y") == 0);
}

Test(dormant, a_dormant_struct_follows_its_type) {
    tide_type_id vec = full_vec(), id = STRUCT("Ship", FIELD("at", vec), FIELD("speed", vec));
    tide_entity ship = spawn_with(id);
    set_number(editing(ship, id), "at.y", 1);
    set_number(editing(ship, id), "speed.y", 2);
    STRUCT("Ship", FIELD("speed", vec));
    flat_vec();
    STRUCT("Ship", FIELD("at", vec), FIELD("speed", vec));
    full_vec();
    CHECK(number_at(component(ship, id), "at.y") == 1 && number_at(component(ship, id), "speed.y") == 2);
}

Test(dormant, values_return_to_scattered_entities_and_not_to_those_that_took_their_slots) {
    enum { ENTITIES = 3000 };
    static tide_entity entities[ENTITIES];
    tide_type_id unit = STRUCT("Unit", FIELD("hp", TIDE_I32));
    OK(tide_spawn_many(world, ENTITIES, NULL, 0, entities));
    for (int32_t i = 0; i < ENTITIES; i++) OK(tide_set_id(world, entities[i * 37 % ENTITIES], unit, &(int32_t){i + 1}));
    TAG("Unit");
    for (int i = 0; i < ENTITIES; i += 7) {
        OK(tide_destroy(world, entities[i * 37 % ENTITIES]));
        entities[i * 37 % ENTITIES] = spawn_with(unit);
    }
    STRUCT("Unit", FIELD("hp", TIDE_I32));
    for (int i = 0; i < ENTITIES; i++)
        CHECK(number_at(component(entities[i * 37 % ENTITIES], unit), "hp") == (i % 7 ? i + 1 : 0));
}

static tide_status collect_digits(const tide_run *run) {
    int32_t *digits = run->context;
    *digits = *digits * 10 + *(const int32_t *)run->event;
    return TIDE_OK;
}

Test(dormant, values_return_to_their_own_events_after_a_rollback) {
    int32_t digits = 0;
    tide_type_id hit = STRUCT("Hit", FIELD("amount", TIDE_I32));
    tide_system_desc reader = {.name = "read", .on = hit, .run = collect_digits, .context = &digits};
    OK(tide_system_declare(world, &reader, NULL));
    OK(tide_send_id(world, 0, hit, &(int32_t){1}));
    OK(tide_step(world, 1));
    OK(tide_send_id(world, 0, hit, &(int32_t){2}));
    OK(tide_send_id(world, 0, hit, &(int32_t){3}));
    TAG("Hit");
    OK(tide_transaction_begin(world));
    CHECK(tide_spawn(world));
    OK(tide_transaction_rollback(world));
    STRUCT("Hit", FIELD("amount", TIDE_I32));
    OK(tide_step(world, 1));
    CHECK(digits == 123);
}

static tide_type_id point_with_y(void) { return STRUCT("Point", FIELD("x", TIDE_I32), FIELD("y", TIDE_I32)); }
static void point_without_y(void) { STRUCT("Point", FIELD("x", TIDE_I32)); }

Test(dormant, values_wait_for_a_dormant_field_that_they_belong_inside) {
    tide_type_id point = point_with_y(), line = STRUCT("Line", FIELD("from", point), FIELD("to", point));
    tide_entity entity = spawn_with(line);
    set_number(editing(entity, line), "to.y", 6);
    size_t live = 0;
    for (int round = 0; round < 100; round++) {
        point_without_y();
        STRUCT("Line", FIELD("from", point));
        point_with_y();
        set_number(editing(entity, line), "from.y", round);
        point_without_y();
        point_with_y();
        STRUCT("Line", FIELD("from", point), FIELD("to", point));
        CHECK(number_at(component(entity, line), "from.y") == round && number_at(component(entity, line), "to.y") == 6);
        if (round == 2) live = metered.live;
    }
    CHECK(metered.live == live);
}

Test(dormant, values_return_inside_a_field_that_came_back_renamed) {
    tide_type_id point = point_with_y(), mark = STRUCT("Mark", FIELD("at", point));
    tide_entity entity = spawn_with(mark);
    set_number(editing(entity, mark), "at.y", 5);
    point_without_y();
    TAG("Mark");
    STRUCT("Mark", FIELD("place", point, .attributes.was = "at"));
    point_with_y();
    CHECK(number_at(component(entity, mark), "place.y") == 5);
}
