// What a scene holds, how it is laid out, and what loading one does.
#include "fixture.h"

SCENE_SUITE(scenes);

Test(scenes, an_empty_world) {
    cr_assert_str_eq(scene_text(), json("{\n  'format': 1,\n  'entities': []\n}\n"));
    OK(load("{}"));
    cr_assert_eq(tide_count(world), 0);
}

Test(scenes, defaults_and_transient_fields_are_left_out) {
    tide_type_id base = STRUCT("Base", FIELD("at", Pos, .default_value = &(struct {
                                                            float x;
                                                            double y;
                                                        }){1, 2}));
    tide_entity entity = spawn_with(Unit);
    OK(tide_set_id(world, entity, base, NULL));
    OK(tide_set_id(world, entity, SCRIPTED("Scratch", .attributes.transient = true), NULL));
    set_number(editing(entity, Unit), "cache", 5);
    ENTITIES_ARE("{'components': {'Base': {}, 'Unit': {'mood': 'calm'}}}");
    set_number(editing(entity, Unit), "health", 0);
    set_number(editing(entity, base), "at.x", 0);
    ENTITIES_ARE("{'components': {'Base': {'at': {'x': 0}}, 'Unit': {'health': 0, 'mood': 'calm'}}}");
    OK(tide_destroy(world, entity));
    OK(load(written.data));
    tide_place loaded = component(tide_entity_next(world, 0), base);
    cr_assert(number_at(loaded, "at.x") == 0 && number_at(loaded, "at.y") == 2);
}

Test(scenes, long_values_are_folded) {
    tide_type_id map = STRUCT("Map", FIELD("tiles", LIST(TIDE_I32)), FIELD("note", TIDE_STRING));
    tide_place place = editing(spawn_with(map), map);
    for (int i = 0; i < 100; i++) *(int32_t *)push(place, "tiles").value = 1000 + i;
    set_text(place, "note", "a, \"b\": [c] \\");
    size_t lines = 0;
    for (const char *line = scene_text(); *line; line = strchr(line, '\n') + 1, lines++)
        CHECK(strchr(line, '\n') - line <= 120);
    cr_assert_eq(lines, 20);
    cr_assert(strstr(written.data, json("\n          'tiles': [\n            1000, 1001, ")));
    cr_assert(strstr(written.data, json(" 1099\n          ],\n          'note': 'a, \\'b\\': [c] \\\\'\n        }\n")));
}

Test(scenes, only_linked_entities_have_ids_and_names_serve_where_they_can) {
    LOAD_ENTITIES(
        "{'components': {'Link': {'all': ['a', 'b', 'c', 'd', 'e']}}}, {'id': 'a'}, {'id': 'b', 'name': 'e1'},"
        "{'id': 'c', 'name': 'e1'}, {'id': 'd', 'name': 'x/y'}, {'id': 'e', 'name': ''}, {'name': 'alone'}");
    ENTITIES_ARE("{'components': {'Link': {'all': ['e2', 'e1', 'e3', 'e4', 'e5']}}}, {'id': 'e2'},"
                 "{'id': 'e1', 'name': 'e1'}, {'id': 'e3', 'name': 'e1'}, {'id': 'e4', 'name': 'x/y'},"
                 "{'id': 'e5', 'name': ''}, {'name': 'alone'}");
}

Test(scenes, children_keep_their_order_and_may_come_before_their_parent) {
    LOAD_ENTITIES("{'name': 'b', 'parent': 'top'}, {'id': 'top', 'name': 'top'}, {'name': 'a', 'parent': 'top'}");
    ENTITIES_ARE("{'id': 'top', 'name': 'top'}, {'name': 'b', 'parent': 'top'}, {'name': 'a', 'parent': 'top'}");
    OK(tide_set_parent(world, named("b"), 0));
    OK(tide_set_parent(world, named("b"), named("top")));
    ENTITIES_ARE("{'id': 'top', 'name': 'top'}, {'name': 'a', 'parent': 'top'}, {'name': 'b', 'parent': 'top'}");
}

Test(scenes, a_very_deep_tree) {
    enum { DEPTH = 30000 };
    tide_entity *chain = calloc(DEPTH, sizeof *chain);
    for (size_t i = 0; i < DEPTH; i++) chain[i] = tide_spawn(world);
    for (size_t i = 1; i < DEPTH; i++) OK(tide_set_parent(world, chain[i - 1], chain[i]));
    OK(tide_to_json(world, chain, DEPTH, &written));
    OK(tide_destroy(world, chain[DEPTH - 1]));
    OK(load(written.data));
    cr_assert_eq(tide_count(world), DEPTH);
    free(chain);
}

Test(scenes, chosen_entities_bring_their_subtrees_and_lose_links_that_lead_out) {
    OK(load(
        json("{'resources': {'Score': {}}, 'entities': [{'id': 'out'}, {'id': 'dead', 'name': 'dead'},"
             "{'id': 'top', 'name': 'top', 'parent': 'out', 'components': {"
             "'Link': {'to': 'out', 'all': ['dead', 'kid']}, 'Unit': {'grudges': {'out': 1, 'dead': 2, 'top': 3}}}},"
             "{'id': 'kid', 'name': 'kid', 'parent': 'top'}]}")));
    OK(tide_destroy(world, named("dead")));
    OK(tide_to_json(world, (tide_entity[]){named("kid"), named("top"), named("top")}, 3, &written));
    SAME_JSON(written.data, "{'format': 1, 'entities': [{'id': 'top', 'name': 'top', 'components': {"
                            "'Link': {'all': [null, 'kid']}, 'Unit': {'mood': 'calm', 'grudges': {'top': 3}}}},"
                            "{'id': 'kid', 'name': 'kid', 'parent': 'top'}]}");
    OK(tide_to_json(world, &(tide_entity){0}, 0, &written));
    SAME_JSON(written.data, "{'format': 1, 'entities': []}");
}

Test(scenes, a_default_that_is_an_entity_is_still_written) {
    tide_entity boss = tide_spawn(world);
    spawn_with(STRUCT("Minion", FIELD("boss", TIDE_ENTITY, .default_value = &boss)));
    ENTITIES_ARE("{'id': 'e1'}, {'components': {'Minion': {'boss': 'e1'}}}");
}

Test(scenes, maps_are_read_in_key_order) {
    LOAD_ENTITIES("{'id': 'a', 'name': 'a', 'components': {'Unit': {'stock': {'10': 'c', '-2': 'a', '9': 'b'},"
                  "'tags': ['b', 'ab', 'a', 'b'], 'grudges': {'b': 2, 'a': 1}}}}, {'id': 'b'}");
    tide_place unit = component(named("a"), Unit), stock = at(unit, "stock"), grudges = at(unit, "grudges");
    char order[8] = "";
    for (tide_map_entry entry = {0}; tide_map_next(stock.type, stock.value, &entry);)
        strcat(order, ((tide_string *)entry.value)->data);
    for (tide_map_entry entry = {0}; tide_map_next(grudges.type, grudges.value, &entry);)
        strcat(order, json("%d", *(int32_t *)entry.value));
    cr_assert_str_eq(order, "abc12");
    SAME_JSON(value_text(at(unit, "tags")), "['a', 'ab', 'b']");
}

Test(scenes, resources_are_overwritten_whole) {
    OK(tide_set_resource_id(world, Score, &(int64_t[2]){5, 0}));
    OK(tide_set_resource_id(world, Pos, NULL));
    OK(load(json("{'resources': {'Score': {'leader': 'a'}, 'Mark': true}, 'entities': [{'id': 'a'}]}")));
    SAME_JSON(scene_text(), "{'format': 1, 'resources': {'Mark': true, 'Pos': {}, 'Score': {'leader': 'e1'}},"
                            "'entities': [{'id': 'e1'}]}");
}

static char trace[64];

static void note_id(void *context, const char *id, size_t length, tide_entity entity) {
    CHECK(context == trace && tide_has_id(world, entity, Link));
    strncat(trace, id, length);
}

static tide_status note_add(void *context, tide_world *in, tide_entity entity, tide_type_id type) {
    CHECK(link_of(link_of(entity)) == entity && tide_get_resource_id(in, Score) && type == Link);
    strcat(trace, "+");
    return context ? tide_fail(in, "no thanks") : TIDE_OK;
}

static const char PAIR[] = "{'entities': [{'id': 'a', 'components': {'Link': {'to': 'b'}}}, {},"
                           "{'id': 'b', 'components': {'Link': {'to': 'a'}}}], 'resources': {'Score': {}}}";

Test(scenes, ids_are_reported_and_observers_fire_once_all_is_in_place) {
    OK(tide_observe(world, &(tide_observer_desc){.type = Link, .on = TIDE_ON_ADD, .call = note_add}, NULL));
    OK(tide_from_json(world, json(PAIR), strlen(PAIR), &(tide_scene_options){.on_id = note_id, .context = trace}));
    cr_assert_str_eq(trace, "ab++");
    OK(tide_observe(world, &(tide_observer_desc){Link, TIDE_ON_ADD, note_add, trace, NULL}, NULL));
    FAILS(TIDE_FAILED, "no thanks", load(json(PAIR)));
    cr_assert_eq(tide_count(world), 6);
}

static tide_status load_twice(const tide_run *run) {
    (void)run;
    refused(json("{'entities': [{}, {'parent': 'x'}]}"), "no entity has the id");
    return load(json(PAIR));
}

Test(scenes, loading_works_inside_a_system) {
    OK(tide_system_declare(world, &(tide_system_desc){.name = "load", .run = load_twice}, NULL));
    OK(tide_step(world, 1));
    cr_assert_eq(tide_count(world), 3);
}

static tide_status handle_to_proxy(const tide_type *type, void *proxy, const void *value) {
    (void)type;
    *(tide_entity *)proxy = ~*(const tide_entity *)value;
    return TIDE_OK;
}

static tide_status colour_to_proxy(const tide_type *type, void *proxy, const void *value) {
    char text[16];
    return tide_string_set(type->proxy, proxy, text, (size_t)sprintf(text, "#%06x", *(const unsigned *)value));
}

static tide_status colour_from_proxy(const tide_type *type, void *value, const void *proxy) {
    (void)type;
    const tide_string *text = proxy;
    if (text->length != 7) return tide_fail(world, "a colour is #rrggbb");
    *(unsigned *)value = (unsigned)strtoul(text->data + 1, NULL, 16);
    return TIDE_OK;
}

Test(scenes, a_type_with_a_proxy_is_stored_as_it) {
    tide_type_id colour =
        TYPE(.name = "Colour", .kind = TIDE_KIND_OPAQUE, .size = 4, .align = 4, .proxy.id = TIDE_STRING,
             .hooks = {.to_proxy = colour_to_proxy, .from_proxy = colour_from_proxy});
    tide_type_id handle =
        TYPE(.name = "Handle", .kind = TIDE_KIND_OPAQUE, .size = 8, .align = 8, .proxy.id = TIDE_ENTITY,
             .hooks = {.to_proxy = handle_to_proxy, .from_proxy = handle_to_proxy});
    tide_type_id look = STRUCT("Look", FIELD("tint", colour), FIELD("edge", colour), FIELD("owner", handle));
    const char *items =
        "{'name': 'a', 'components': {'Look': {'tint': '#ff8000', 'owner': 'b'}}}, {'id': 'b', 'name': 'b'}";
    LOAD_ENTITIES(items);
    const char *value = tide_get_id(world, named("a"), look);
    cr_assert(*(const unsigned *)value == 0xff8000 && *(const tide_entity *)(value + 8) == ~named("b"));
    ENTITIES_ARE(items);
    refused(json("{'entities': [{'components': {'Look': {'tint': 'red'}}}]}"), ":1:48: Look.tint: ");
    cr_assert(strstr(tide_error(world), "a colour is #rrggbb"));
}

Test(scenes, an_opaque_type_without_a_proxy_is_refused) {
    tide_type_id socket = TYPE(.name = "Socket", .kind = TIDE_KIND_OPAQUE, .size = 4, .align = 4);
    tide_type_id peer = STRUCT("Peer", FIELD("socket", socket));
    tide_entity entity = spawn_with(peer);
    FAILS(TIDE_INVALID, "Peer.socket: it is opaque", tide_to_json(world, NULL, 0, &written));
    cr_assert(strstr(value_text(component(entity, peer)), "$opaque"));
    FAILS(TIDE_CORRUPT, "opaque", read_value(editing(entity, peer), json("{'socket': 1}")));
}

Test(scenes, roots_are_in_the_order_they_were_made) {
    tide_entity first = tide_spawn(world);
    OK(tide_set_name(world, tide_spawn(world), "older"));
    OK(tide_destroy(world, first));
    OK(tide_set_name(world, tide_spawn(world), "newer"));
    ENTITIES_ARE("{'name': 'older'}, {'name': 'newer'}");
}
