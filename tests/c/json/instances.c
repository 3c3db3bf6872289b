// An instance is saved as its prefab and what differs, or in full where that would lose something.
#include "fixture.h"

#include <sys/stat.h>

static tide_entity body, head, tail;

static const char PET[] =
    "{'id': 'body', 'name': 'pet', 'components': {'Pos': {'x': 1, 'y': 2}, 'Link': {'to': 'tail'}}},"
    "{'parent': 'body', 'components': {'Unit': {'extra': [1], 'grudges': {'tail': 1, 'body': 2}}}},"
    "{'id': 'tail', 'parent': 'body', 'components': {'Link': {'all': ['body']}, 'Mark': true}}";

static void spawn_pet(void) {
    start_again();
    WRITE_ENTITIES("pet.json", PET);
    body = instance_of(prefab_at("pet.json"));
    head = tide_first_child(world, body);
    tail = tide_next_sibling(world, head);
}

SCENE_SUITE(instances);

// Loading the scene must give a world that, with no prefab to lean on, is written as this one is.
static void check_round_trip(void) {
    char *scene = strdup(scene_text());
    cr_assert_eq(rename("pet.json", "away.json"), 0);
    char *full = strdup(scene_text());
    cr_assert(!strstr(full, "prefab") && rename("away.json", "pet.json") == 0);
    start_again();
    OK(load(scene));
    cr_assert_str_eq(scene_text(), scene);
    cr_assert_eq(rename("pet.json", "away.json"), 0);
    cr_assert_str_eq(scene_text(), full);
    cr_assert_eq(rename("away.json", "pet.json"), 0);
    free(scene);
    free(full);
}

static void check_saved_in_full(void) {
    cr_assert_null(strstr(scene_text(), "prefab"), "%s", written.data);
    check_round_trip();
}

Test(instances, an_untouched_one_is_only_its_prefab) {
    spawn_pet();
    set_number(editing(head, Unit), "cache", 1);
    OK(read_value(at(editing(head, Unit), "extra"), "[1]"));
    ENTITIES_ARE("{'prefab': 'pet.json'}");
    check_round_trip();
}

Test(instances, only_differences_are_saved) {
    spawn_pet();
    tide_entity owner = spawn_with(Link);
    *(tide_entity *)at(editing(owner, Link), "to").value = head;
    *(tide_entity *)at(editing(tail, Link), "to").value = tail;
    OK(tide_set_parent(world, body, owner));
    OK(tide_set_name(world, body, NULL));
    set_number(editing(body, Pos), "x", 0);
    set_number(editing(head, Unit), "home.y", 3);
    OK(tide_set_id(world, head, Pos, NULL));
    OK(tide_remove_id(world, tail, Mark));
    ENTITIES_ARE("{'id': 'e1', 'components': {'Link': {'to': 'e2/#1'}}},"
                 "{'id': 'e2', 'name': null, 'parent': 'e1', 'prefab': 'pet.json', 'components': {'Pos': {'x': 0}},"
                 "'overrides': {'#1': {'Pos': {}, 'Unit': {'home': {'y': 3}}}, 'tail': {'Link': {'to': 'e2/tail'}, "
                 "'Mark': null}}}");
    check_round_trip();
}

Test(instances, nested_ones_are_saved_as_the_outermost) {
    spawn_pet();
    OK(tide_destroy(world, body));
    WRITE_ENTITIES(
        "pair.json",
        "{'prefab': 'pet.json'}, {'id': 'b', 'name': 'b', 'prefab': 'pet.json', 'components': {'Pos': {'x': 5}}}");
    instance_of(prefab_at("pair.json"));
    ENTITIES_ARE("{'prefab': 'pair.json'}");
    set_number(editing(named("b"), Pos), "x", 1);
    OK(tide_remove_id(world, link_of(named("b")), Mark));
    OK(tide_remove_id(world, link_of(named("pet")), Mark));
    ENTITIES_ARE("{'prefab': 'pair.json', 'overrides': {'#0/tail': {'Mark': null}, 'b': {'Pos': {'x': 1}}, 'b/tail': "
                 "{'Mark': null}}}");
    OK(tide_to_json(world, &(tide_entity){named("pet")}, 1, &written));
    SAME_JSON(written.data, "{'format': 1, 'entities': [%s]}",
              "{'prefab': 'pair.json', 'overrides': {'#0/tail': {'Mark': null}, 'b': null}}");
}

Test(instances, a_changed_tree_is_saved_as_its_changes) {
    const char *expected[] = {
        "{'prefab': 'pet.json', 'overrides': {'#1': null}}",
        "{'id': 'pet', 'prefab': 'pet.json'}, {'parent': 'pet/tail'}",
        "{'id': 'pet', 'prefab': 'pet.json', 'overrides': {'tail': {'$parent': 'pet/#1'}}}",
        "{'prefab': 'pet.json', 'overrides': {'#1': {'$parent': null}}}",
        "{'prefab': 'pet.json', 'overrides': {'#1': {'$place': 1}, 'tail': {'$place': 0}}}",
        "{'prefab': 'pet.json', 'overrides': {'tail': {'$name': 'renamed'}}}",
    };
    for (int change = 0; change < 6; change++) {
        spawn_pet();
        if (change == 0) OK(tide_destroy(world, head));
        if (change == 1) OK(tide_set_parent(world, tide_spawn(world), tail));
        if (change == 2) OK(tide_set_parent(world, tail, head));
        if (change == 3 || change == 4) OK(tide_set_parent(world, head, 0));
        if (change == 4) OK(tide_set_parent(world, head, body));
        if (change == 5) OK(tide_set_name(world, tail, "renamed"));
        ENTITIES_ARE(expected[change]);
        check_round_trip();
    }
}

Test(instances, are_compared_with_the_text_that_they_were_made_from) {
    spawn_pet();
    WRITE_ENTITIES("pet.json", "{'id': 'a', 'components': {'Pos': {'y': 9}}}, {'parent': 'a'}, {'id': 'tail'}");
    ENTITIES_ARE("{'prefab': 'pet.json'}");
}

Test(instances, are_saved_in_full_if_the_file_has_lost_their_parts) {
    const char *others[] = {"{}", "{}, {}, {}", "{}, {}, {}, {}", "broken"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        spawn_pet();
        WRITE_ENTITIES("pet.json", others[i]);
        check_saved_in_full();
    }
}

Test(instances, saving_over_the_prefab_edits_it) {
    spawn_pet();
    set_number(editing(body, Pos), "x", 8);
    OK(tide_save_scene(world, "./pet.json", &body, 1));
    cr_assert(!strstr(read_text("pet.json"), "prefab") && strstr(read_text("pet.json"), "\"id\": \"body\""));
    cr_assert(number_at(component(instance_of(prefab_at("pet.json")), Pos), "x") == 8);
}

Test(instances, the_path_is_relative_to_the_scene) {
    cr_assert(mkdir("levels", 0700) == 0 && mkdir("parts", 0700) == 0 && mkdir("levels/deep", 0700) == 0);
    cr_assert_eq(symlink("levels/deep", "shortcut"), 0);
    WRITE_ENTITIES("parts/pet.json", PET);
    const char *cases[][2] = {{"level.json", "parts/pet.json"},
                              {"parts/level.json", "pet.json"},
                              {"levels/a.json", "../parts/pet.json"},
                              {"shortcut/a.json", "../../parts/pet.json"}};
    for (size_t i = 0; i < 8; i++) {
        start_again();
        instance_of(prefab_at(json("%s%sparts/pet.json", i & 1 ? folder : "", i & 1 ? "/" : "")));
        for (int generation = 0; generation < 2; generation++) {
            OK(tide_save_scene(world, cases[i / 2][0], NULL, 0));
            SAME_JSON(read_text(cases[i / 2][0]), "{'format': 1, 'entities': [{'prefab': '%s'}]}", cases[i / 2][1]);
            start_again();
            OK(tide_load_scene(world, cases[i / 2][0], NULL));
        }
    }
}

Test(instances, stay_instances_through_clones_and_saves) {
    spawn_pet();
    tide_entity copy = 0;
    OK(tide_clone(world, body, &copy));
    OK(tide_save(world, "game.save"));
    start_again();
    OK(tide_load(world, "game.save", NULL));
    ENTITIES_ARE("{'prefab': 'pet.json'}, {'prefab': 'pet.json'}");
}

Test(instances, one_from_a_text_is_saved_in_full) {
    spawn_pet();
    OK(tide_destroy(world, body));
    tide_prefab *prefab = NULL;
    const char *text = read_text("pet.json");
    OK(tide_prefab_from_json(world, text, strlen(text), NULL, &prefab));
    instance_of(prefab);
    cr_assert(!strstr(scene_text(), "prefab") && tide_count(world) == 3);
}
