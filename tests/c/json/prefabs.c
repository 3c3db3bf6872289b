// Prefabs: nesting, patches, links, limits and migration.
#include "fixture.h"

#include <sys/stat.h>

SCENE_SUITE(prefabs);

static tide_prefab *pet(void) {
    WRITE_ENTITIES("pet.json",
                   "{'id': 'body', 'name': 'pet', 'components': {'Pos': {'x': 1, 'y': 2}, 'Link': {'to': 'tail'}}},"
                   "{'id': 'tail', 'parent': 'body', 'components': {'Link': {'to': 'body'}, 'Mark': true}}");
    return prefab_at("pet.json");
}

Test(prefabs, are_read_once_and_links_stay_inside_each_instance) {
    tide_prefab *prefab = pet();
    write_text("pet.json", "changed");
    for (int i = 0; i < 2; i++) {
        tide_entity body = instance_of(prefab), tail = tide_first_child(world, body);
        cr_assert(link_of(body) == tail && link_of(tail) == body && number_at(component(body, Pos), "x") == 1);
        set_number(editing(body, Pos), "x", 9);
    }
    tide_prefab_free(prefab);
    cr_assert_eq(tide_count(world), 4);
}

static void keep_tail(void *tail, const char *id, size_t length, tide_entity entity) {
    if (length == 4 && memcmp(id, "tail", 4) == 0) *(tide_entity *)tail = entity;
}

Test(prefabs, the_first_entity_takes_the_callers_values) {
    tide_prefab *prefab = pet();
    tide_entity owner = tide_spawn(world), body = 0, tail = 0;
    const void *base = NULL, *none = &base;
    OK(tide_prefab_get(prefab, Link, &base));
    OK(tide_prefab_get(prefab, Mark, &none));
    tide_place link = {type_of(Link), tide_value_new(type_of(Link), base)};
    *(tide_entity *)push(link, "all").value = owner;
    tide_instance_desc desc = {.components = (tide_component[]){{Link, link.value}, {Unit, NULL}},
                               .count = 2,
                               .without = &Pos,
                               .without_count = 1,
                               .on_id = keep_tail,
                               .context = &tail};
    OK(tide_instantiate(prefab, &desc, &body));
    cr_assert(!none && link_of(body) == tail && *(tide_entity *)at(component(body, Link), "all[0]").value == owner);
    cr_assert(tide_has_id(world, body, Unit) && !tide_has_id(world, body, Pos));
    uint64_t before = world_hash();
    desc.components = (tide_component[]){{Link, link.value}, {TIDE_F32, NULL}};
    FAILS(TIDE_INVALID, "f32", tide_instantiate(prefab, &desc, &body));
    cr_assert(body == 0 && world_hash() == before);
    discard(link);
}

Test(prefabs, nest_relative_to_the_file_that_names_them) {
    pet();
    cr_assert(mkdir("a", 0700) == 0 && mkdir("a/b", 0700) == 0);
    WRITE_ENTITIES("a/b/pair.json", "{'id': 'lead'}, {'id': 'left', 'parent': 'lead', 'prefab': '..\\\\..\\\\pet.json',"
                                    "'name': 'left', 'overrides': {'tail': {'Pos': {'x': 3}}}},"
                                    "{'parent': 'lead', 'name': 'right', 'prefab': '../../pet.json'}");
    WRITE_ENTITIES("a/level.json",
                   "{'overrides': {'left/tail': {'Pos': {'y': 4}, 'Mark': null}, '#2': {'Link': {'to': 'left'}},"
                   "'left': {'Pos': {'x': 5}, 'Link': {'all': ['fan']}}}, 'prefab': 'b/pair.json', 'id': 'pair'},"
                   "{'id': 'fan', 'name': 'fan', 'components': {'Link': {'to': 'pair/#2/tail'}}}");
    tide_spawn(world);
    OK(tide_load_scene(world, "a/level.json", NULL));
    tide_entity left = named("left"), right = named("right"), tail = tide_first_child(world, left);
    cr_assert(link_of(left) == tail && link_of(tail) == left && link_of(right) == left);
    cr_assert(link_of(named("fan")) == tide_first_child(world, right) && tide_next_sibling(world, left) == right);
    SAME_JSON(value_text(component(tail, Pos)), "{'x': 3, 'y': 4}");
    SAME_JSON(value_text(component(left, Pos)), "{'x': 5, 'y': 2}");
    cr_assert(!tide_has_id(world, tail, Mark) && tide_has_id(world, tide_first_child(world, right), Mark));
}

Test(prefabs, components_and_an_override_of_the_first_entity_both_apply) {
    pet();
    LOAD_ENTITIES("{'prefab': 'pet.json', 'components': {'Pos': {'x': 7}}, 'overrides': {'body': {'Pos': {'y': 8}}}}");
    SAME_JSON(value_text(component(named("pet"), Pos)), "{'x': 7, 'y': 8}");
}

Test(prefabs, leave_resources_alone) {
    write_text("level.json", json("{'resources': {'Score': {}}, 'entities': [{}]}"));
    instance_of(prefab_at("level.json"));
    LOAD_ENTITIES("{'prefab': 'level.json'}");
    cr_assert_null(tide_get_resource_id(world, Score));
}

static void refused_prefab(tide_status status, const char *item, const char *message) {
    const char *text = json("{'entities': [\n%s]}", item);
    refused_bytes(status, text, strlen(text), message);
}

Test(prefabs, errors) {
    tide_prefab *prefab = pet();
    write_text("empty.json", "{}");
    WRITE_ENTITIES("bad.json", "{'components': {'Pos': {'z': 1}}}");
    WRITE_ENTITIES("loop.json", "{'prefab': './level.json'}");
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    refused_prefab(TIDE_IO, "{'prefab': 'missing.json'}", "level.json:2:12: cannot read 'missing.json'");
    refused_prefab(TIDE_IO, "{'prefab': 'pipe'}", "the prefab 'pipe' is not a file");
    refused_prefab(TIDE_CORRUPT, "{'prefab': 'empty.json'}", "the prefab 'empty.json' has no entities");
    refused_prefab(TIDE_CORRUPT, "{'prefab': 'bad.json'}", "bad.json:1:39: Pos.z");
    cr_assert(strstr(tide_error(world), "named by level.json:2"));
    refused_prefab(TIDE_CORRUPT, "{'prefab': 'level.json'}", "contains itself, in a cycle");
    refused_prefab(TIDE_CORRUPT, "{'prefab': 'loop.json'}",
                   "loop.json:1:26: the prefab './level.json' contains itself");
    refused_prefab(TIDE_CORRUPT, "{'prefab': 'pet.json', 'overrides': {'tale': {}}}",
                   ":2:38: overrides: pet.json has no entity with the id 'tale'; did you mean 'tail'?");
    refused_prefab(TIDE_CORRUPT, "{'id': 'a', 'prefab': 'pet.json', 'parent': 'a/tail'}", "in a cycle");
    refused_prefab(TIDE_CORRUPT, "{'prefab': 'pet.json'}, {'parent': 'tail'}", "no entity has the id 'tail'");
    FAILS(TIDE_CORRUPT, "empty.json has no entities", tide_prefab_load(world, "empty.json", &prefab));
    cr_assert_null(prefab);
}

Test(prefabs, an_expansion_past_the_entity_limit_is_refused_before_memory_is_spent) {
    WRITE_ENTITIES("0.json", "{'components': {'Pos': {}}}");
    for (int i = 1; i <= 40; i++)
        write_text(json("%d.json", i),
                   json("{'entities': [{'prefab': '%d.json'}, {'prefab': './%d.json'}]}", i - 1, i - 1));
    size_t calls = metered.calls;
    refused_prefab(TIDE_LIMIT, "{'prefab': '40.json'}", "29.json:1:38: the scene expands past the limit");
    cr_assert_lt(metered.calls - calls, 2000);
    tide_spawn(world);
    refused_prefab(TIDE_LIMIT, "{'prefab': '28.json'}", "entities");
    instance_of(prefab_at("10.json"));
    cr_assert_eq(tide_count(world), 1025);
}

Test(prefabs, nest_256_deep_and_no_deeper) {
    WRITE_ENTITIES("0.json", "{'name': 'core'}");
    for (int i = 1; i <= 300; i++) write_text(json("%d.json", i), json("{'entities': [{'prefab': '%d.json'}]}", i - 1));
    OK(tide_load_scene(world, "256.json", NULL));
    cr_assert(tide_count(world) == 1 && named("core"));
    refused_prefab(TIDE_LIMIT, "{'prefab': '256.json'}", "more than 256 deep");
    refused_prefab(TIDE_LIMIT, "{'prefab': '100.json'}, {'prefab': '300.json'}", "more than 256 deep");
}

Test(prefabs, follow_migrations) {
    tide_type_id gun = STRUCT("Gun", FIELD("ammo", TIDE_I32), FIELD("heat", TIDE_I32), FIELD("owner", TIDE_ENTITY));
    WRITE_ENTITIES("gun.json", "{'id': 'a', 'components': {'Gun': {'ammo': 300, 'heat': 2, 'owner': 'a'}}}");
    tide_prefab *prefab = prefab_at("gun.json");
    STRUCT("Gun", FIELD("shots", TIDE_F64, .attributes.was = "ammo"), FIELD("owner", TIDE_ENTITY));
    STRUCT("Gun", FIELD("owner", TIDE_ENTITY), FIELD("rounds", TIDE_I16, .attributes.was = "shots"),
           FIELD("range", TIDE_I8, .default_value = &(int8_t){9}));
    tide_entity first = instance_of(prefab);
    SAME_JSON(value_text(component(first, gun)), "{'owner': %d, 'rounds': 300, 'range': 9}", (int)first);
    const void *base = NULL;
    OK(tide_prefab_get(prefab, gun, &base));
    cr_assert(number_at((tide_place){type_of(gun), (void *)base}, "rounds") == 300);
    OK(tide_destroy(world, first));
    STRUCT("Gun", FIELD("rounds", TIDE_U8));
    FAILS(TIDE_INVALID, "Gun.", tide_instantiate(prefab, NULL, NULL));
    FAILS(TIDE_INVALID, "300", tide_prefab_get(prefab, gun, &base));
    STRUCT("Gun", FIELD("heat", TIDE_F32));
    first = instance_of(prefab);
    SAME_JSON(value_text(component(first, gun)), "{'heat': 2}");
    OK(tide_destroy(world, first));
    OK(tide_type_remove(world, gun));
    FAILS(TIDE_INVALID, "no longer declared", tide_instantiate(prefab, NULL, NULL));
    cr_assert_eq(tide_count(world), 0);
}

static tide_status free_prefab(void *prefab, tide_world *in, tide_entity entity, tide_type_id type) {
    (void)in, (void)entity, (void)type;
    tide_prefab_free(prefab);
    return TIDE_OK;
}

Test(prefabs, an_observer_may_free_the_prefab) {
    tide_prefab *prefab = pet();
    OK(tide_observe(world, &(tide_observer_desc){Pos, TIDE_ON_ADD, free_prefab, prefab, NULL}, NULL));
    cr_assert(link_of(instance_of(prefab)));
}

// The JSON of an `any` is the shortest way to spell plain data.
static tide_status prefab_of_table(const char *table, tide_prefab **out) {
    tide_place any = fresh(TIDE_ANY);
    tide_bytes data = {0};
    const char *why = NULL;
    OK(read_value(any, table));
    const tide_any_box *box = ((tide_any *)any.value)->box;
    OK(box->of->encode(box, &data, &why));
    for (char *at = data.data; (at = memchr(at, '~', data.length - (size_t)(at - data.data))) != NULL;) *at = '\xFF';
    FAILS(TIDE_INVALID, "malformed", tide_prefab_from_data(world, data.data, data.length - 1, NULL, out));
    tide_status status = tide_prefab_from_data(world, data.data, data.length, NULL, out);
    tide_bytes_free(&data);
    discard(any);
    return status;
}

Test(prefabs, come_from_a_scripts_table) {
    tide_prefab *prefab = pet();
    tide_type_id big =
        STRUCT("Big", FIELD("n", TIDE_U64), FIELD("raw", TIDE_STRING), FIELD("by", MAP(TIDE_U8, TIDE_I8)));
    OK(prefab_of_table(
        json("{'entities': [{'components': {'Pos': {'x': {'$float': 'Infinity'}}, 'Mark': {}, 'Link': true,"
             "'Big': {'n': -1, 'raw': '~', 'by': [7, 8]}, 'Unit': {'path': {}, 'can': {}, 'tags': {},"
             "'stock': {'$table': [[5, 'five']]}}}}, {'prefab': 'pet.json', 'components': {'Pos': false}}]}"),
        &prefab));
    tide_entity first = instance_of(prefab);
    cr_assert(has_text(component(first, big), "raw", "\xFF"));
    set_text(editing(first, big), "raw", "");
    ENTITIES_ARE("{'components': {'Big': {'n': 18446744073709551615, 'by': {'1': 7, '2': 8}}, 'Link': {}, 'Mark': true,"
                 "'Pos': {'x': 'Infinity'}, 'Unit': {'mood': 'calm', 'stock': {'5': 'five'}}}},"
                 "{'prefab': 'pet.json', 'components': {'Pos': null}}");
    FAILS(TIDE_CORRUPT, "prefab table, entity 2: Pos.z",
          prefab_of_table(json("{'entities': [{}, {'components': {'Pos': {'z': 1}}}]}"), &prefab));
}
