// A host's types of every kind as Lua sees them, and a script's as C does.
#include <criterion/criterion.h>
#include <lauxlib.h>
#include <lualib.h>
#include <string.h>
#include <tide/lua.h>

#include "../../macros/game.h"

// A container of the host's with four numbered places, as a map, and packed from the front as a list.
typedef struct Rack {
    bool used[4];
    int32_t keys[4];
    Position places[4];
} Rack;

static size_t rack_count(const tide_type *type, const void *rack) {
    const bool *used = ((const Rack *)rack)->used;
    (void)type;
    return (size_t)(used[0] + used[1] + used[2] + used[3]);
}

static void *rack_at(const tide_type *type, const void *rack, size_t index) {
    (void)type;
    return &((Rack *)rack)->places[index];
}

static void *rack_open(const tide_type *type, void *list, size_t index) {
    Rack *rack = list;
    size_t count = rack_count(type, rack);
    if (count == 4) return NULL;
    for (rack->used[count] = true; count > index; count--) rack->places[count] = rack->places[count - 1];
    return &rack->places[index];
}

static void rack_close(const tide_type *type, void *list, size_t index) {
    Rack *rack = list;
    size_t last = rack_count(type, rack) - 1;
    for (rack->used[last] = false; index < last; index++) rack->places[index] = rack->places[index + 1];
}

static void *rack_find(const tide_type *type, const void *map, const void *key) {
    uint32_t at = *(const uint32_t *)key;
    return at < 4 && ((const Rack *)map)->used[at] ? rack_at(type, map, at) : NULL;
}

static void *rack_take(const tide_type *type, void *map, const void *key) {
    uint32_t at = *(const uint32_t *)key;
    if (at >= 4) return NULL;
    ((Rack *)map)->used[at] = true;
    ((Rack *)map)->keys[at] = (int32_t)at;
    return rack_at(type, map, at);
}

static void rack_free(const tide_type *type, void *map, const void *key) {
    (void)type;
    ((Rack *)map)->used[*(const int32_t *)key] = false;
}

static bool rack_next(const tide_type *type, const void *map, tide_map_entry *entry) {
    const Rack *rack = map;
    while (entry->cursor < 4 && !rack->used[entry->cursor]) entry->cursor++;
    if (entry->cursor == 4) return false;
    entry->key = &rack->keys[entry->cursor];
    entry->value = rack_at(type, map, entry->cursor++);
    return true;
}

static const tide_list_ops rack_as_list = {rack_count, rack_at, rack_open, rack_close};
static const tide_map_ops rack_as_map = {rack_count, rack_find, rack_take, rack_free, rack_next};
typedef Rack RackList, RackMap;
typedef struct Secret {
    int number;
} Secret;
TIDE_REFLECT_CUSTOM(RackList, TIDE_KIND_LIST, (element, Position), (list_ops, &rack_as_list));
TIDE_REFLECT_CUSTOM(RackMap, TIDE_KIND_MAP, (key, int32_t), (element, Position), (map_ops, &rack_as_map));
TIDE_REFLECT_CUSTOM(Secret, TIDE_KIND_OPAQUE);
TIDE_STRUCT(Shed, (RackList, list), (RackMap, map), (Secret, first), (Secret, second));
TIDE_TYPELIST(native_types, Position, Monster, Numbers, Wide, Health, Shed);

static tide_world *world;
static tide_lua *lua;
static tide_entity subject;

static void run(const char *source) {
    lua_State *L = tide_lua_state(lua);
    if (luaL_dostring(L, source)) cr_assert_fail("%s", lua_tostring(L, -1));
}

static void open_all(void) {
    world = tide_world_new(&(tide_world_desc){.types = &native_types});
    lua = tide_lua_new(world, NULL);
    subject = tide_spawn(world);
    run("ecs = require 'ecs'; w = ecs.world(); e = w:entities()[1]\n"
        "function raises(text, fn) local ok, why = pcall(fn); assert(not ok and why:find(text, 1, true), why) end");
}

static void close_all(void) {
    tide_lua_free(lua);
    tide_world_free(world);
}

TestSuite(native, .init = open_all, .fini = close_all, .timeout = 300);

Test(native, lua_reads_a_component_of_every_kind) {
    Position path[] = {{5, 6}};
    cr_assert_eq(tide_set_id(world, subject, tide_type_find(world, "Monster"), NULL), TIDE_OK);
    Monster *monster = tide_edit(world, subject, Monster);
    const tide_type *path_type = tide_field_find(tide_type_get(world, tide_type_find(world, "Monster")), "path")->type;
    cr_assert_eq(tide_list_insert(path_type, &monster->path, 0, path), TIDE_OK);
    monster->skin.handle = 12;
    monster->body.mode = (lib_mode)3;
    run("local m = w:get(e, 'Monster')\n"
        "assert(ecs.typeof(m).native and m.title == 'imp' and m.element == 'ice' and m.moves.dig and not m.moves.fly)\n"
        "assert(m.shape.circle == 1 and m.corners[2].y == 4 and m.path[1].x == 5 and m.skin == 12 and m.body.mode == "
        "3)\n"
        "assert(ecs.equal(ecs.copy(m), { title = 'imp', element = 'ice', moves = { 'swim', 'dig' }, skin = 12,\n"
        "  shape = { circle = 1 }, corners = { { x = 1, y = 2 }, { x = 3, y = 4 } }, path = { { x = 5, y = 6 } },\n"
        "  cry = 'a\\0b',\n"
        "  patrols = {}, prices = {}, friends = {}, body = { mass = 1.5, group = 0, centre = { x = 0, y = 0 }, mode = "
        "3 } }))");
}

Test(native, lua_writes_a_component_of_every_kind) {
    run("w:set(e, { Monster = { title = 'ogre', patrols = { {}, { { y = 8 } } }, skin = 3 }, Wide = { serial = 9 } })\n"
        "local m = w:get(e, 'Monster')\n"
        "m.element, m.moves.fly, m.shape.box, m.corners[1].x = 'poison', true, { y = 2 }, 7\n"
        "m.prices.gem, m.friends[e], m.body.mode, m.skin, m.script = 40, true, 'static', m.skin + 1, print\n"
        "raises('Monster.skin is i32', function() m.skin = 'new' end)\n"
        "w:set(e, 'Numbers', { flag = true, i8 = -8, i16 = -16, i64 = math.mininteger, u32 = 1 << 31, u64 = -1, f32 = "
        "0.5 })");
    const Monster *m = tide_get(world, subject, Monster);
    const tide_type *type = tide_type_get(world, tide_type_find(world, "Monster"));
    int32_t price = 0;
    float y = 0;
    cr_assert_str_eq(m->title.data, "ogre");
    cr_assert(m->element == Element_poison && m->moves == (Moves_swim | Moves_fly | Moves_dig));
    cr_assert(m->body.mode == LIB_STATIC && m->skin.handle == 4 && m->script.box);
    cr_assert(tide_path_get(type, m, "prices[gem]", TIDE_I32, &price) == TIDE_OK && price == 40);
    cr_assert(tide_path_get(type, m, "patrols[1][0].y", TIDE_F32, &y) == TIDE_OK && y == 8);
    cr_assert(tide_path_get(type, m, "shape.box.y", TIDE_F32, &y) == TIDE_OK && y == 2);
    cr_assert(tide_path_get(type, m, "corners[0].x", TIDE_F32, &y) == TIDE_OK && y == 7);
    cr_assert_not_null(tide_map_find(tide_field_find(type, "friends")->type, &m->friends, &subject));

    const Numbers *n = tide_get(world, subject, Numbers);
    cr_assert(n->flag && n->i8 == -8 && n->i16 == -16 && n->i64 == INT64_MIN && n->u32 == 1U << 31);
    cr_assert(n->u64 == UINT64_MAX && n->f32 == 0.5F && tide_get(world, subject, Wide)->serial == 9);
}

Test(native, containers_of_the_host_work_as_tides_own) {
    run("w:set(e, 'Shed', { list = { { x = 3 }, { x = 1 } }, map = { [2] = { x = 20 } } })\n"
        "local shed = w:get(e, 'Shed')\n"
        "local list, map = shed.list, shed.map\n"
        "list:insert(2, { x = 2 }); list:push { x = 0 }\n"
        "raises('Shed.list', function() list:push {} end)\n"
        "list:sort(function(a, b) return a.x < b.x end)\n"
        "local kept, moved, entry = list[1], list[3], map[2]\n"
        "assert(list:remove(2).x == 1 and kept.x == 0 and #list == 3)\n"
        "raises('moved', function() moved.x = 1 end)\n"
        "map[0], map[3], entry.y = { x = 5 }, {}, 21\n"
        "raises('Shed.map[9]', function() map[9] = {} end)\n"
        "for key in pairs(map) do if key == 0 then map[3] = nil else assert(key == 2) end end");
    const Shed *shed = tide_get(world, subject, Shed);
    cr_assert(shed->list.places[1].x == 2 && shed->list.places[2].x == 3 && !shed->list.used[3]);
    cr_assert(shed->map.places[0].x == 5 && shed->map.places[2].y == 21 && !shed->map.used[3]);
}

Test(native, an_opaque_value_without_a_proxy_can_only_be_copied) {
    cr_assert_eq(tide_set(world, subject, Shed, {.first = {7}}), TIDE_OK);
    run("local shed = w:get(e, 'Shed')\n"
        "shed.second = shed.first\n"
        "assert(ecs.typeof(shed.first).kind == 'opaque' and ecs.copy(shed).first == nil)\n"
        "raises('Shed.first is Secret', function() return shed.first.number end)\n"
        "raises('Shed.first is Secret', function() shed.first = {} end)\n"
        "raises('Shed.list is RackList', function() shed.list = shed.first end)");
    cr_assert_eq(tide_get(world, subject, Shed)->second.number, 7);
}

Test(native, a_script_may_declare_a_native_type_but_not_change_it) {
    run("assert(w:component('Position', { { 'y', 'f32' }, { 'x', 'f32' } }) == w:type 'Position')\n"
        "raises('Position', function() w:component('Position', { x = 'f64', y = 'f32' }) end)\n"
        "local Health = w:type 'Health'\n"
        "assert(Health.category == 'Combat' and Health.fields[1].default == 100 and Health.fields[1].max == 999)\n"
        "w:set(e, Health)\n"
        "raises('Health.attacker is readonly', function() w:get(e, Health).attacker = e end)\n"
        "raises('host', function() w:close() end)");
}

Test(native, c_reads_and_writes_a_scripted_component_of_every_kind) {
    run("local Slot = w:struct('Slot', { count = 'u8' })\n"
        "w:set(e, w:component('Bag', { name = 'string', mood = w:enum('Mood', { 'calm', 'wild' }), owner = 'entity',\n"
        "  can = w:flags('Can', { 'a', 'b' }), slots = ecs.list(Slot), pair = ecs.array('f64', 2), tags = ecs.set "
        "'i32',\n"
        "  by = ecs.map('string', Slot), held = w:variant('Held', { { 'n', 'i32' }, { 'slot', Slot } }), x = 'any' "
        "}),\n"
        "  { slots = { { count = 3 } }, by = { k = {} }, owner = e })\n"
        "bag = w:get(e, 'Bag'); slot = bag.by.k");
    const tide_type *type = tide_type_get(world, tide_type_find(world, "Bag"));
    void *bag = tide_edit_id(world, subject, type->id);
    tide_place at;
    int32_t count = 0;
    tide_entity owner = 0;
    cr_assert(tide_path_get(type, bag, "slots[0].count", TIDE_I32, &count) == TIDE_OK && count == 3);
    cr_assert(tide_path_get(type, bag, "owner", TIDE_ENTITY, &owner) == TIDE_OK && owner == subject);
    cr_assert_eq(tide_path_set(type, bag, "by[k].count", TIDE_I32, &count), TIDE_OK);
    cr_assert_eq(tide_path_set(type, bag, "pair[1]", TIDE_I32, &count), TIDE_OK);
    cr_assert_eq(tide_path_set(type, bag, "name", TIDE_STRING, &(tide_string){"sack", 4}), TIDE_OK);
    cr_assert(!tide_path_find(type, bag, "mood", &at) && !tide_members_parse(at.type, at.value, "wild"));
    cr_assert(!tide_path_find(type, bag, "can", &at) && !tide_members_parse(at.type, at.value, "b"));
    cr_assert(!tide_path_find(type, bag, "tags", &at) && !tide_map_set(at.type, at.value, &count, NULL));
    cr_assert(!tide_path_find(type, bag, "held", &at) && !tide_variant_set(at.type, at.value, 1, NULL));
    cr_assert(!tide_path_find(type, bag, "x", &at) &&
              !tide_any_set_data(at.type, at.value, &(char){TIDE_DATA_TRUE}, 1));
    run("assert(slot.count == 3 and bag.pair[2] == 3 and bag.name == 'sack' and bag.mood == 'wild' and bag.can.b)\n"
        "assert(bag.tags[3] and ecs.case(bag.held) == 'slot' and bag.x == true)");
}

static int destroy_subject(lua_State *L) {
    lua_pushboolean(L, tide_destroy(world, subject) == TIDE_OK);
    return 1;
}

Test(native, a_function_of_the_host_may_change_the_world_under_a_script) {
    lua_register(tide_lua_state(lua), "destroy_subject", destroy_subject);
    run("w:set(e, 'Monster')\n"
        "local m, seen = w:get(e, 'Monster')\n"
        "w:observe('Monster', 'remove', function(_, dying) seen = dying.title end)\n"
        "local sly = setmetatable({}, { __len = function() assert(destroy_subject()) return 0 end })\n"
        "coroutine.wrap(raises)('destroyed', function() m.path = sly end)\n"
        "assert(seen == 'imp')");
}

Test(native, a_handle_of_another_lua_state_spoils_only_the_value_that_holds_it) {
    tide_snapshot *snapshot = NULL;
    run("w:set(e, 'Monster', { script = { call = print } }) w:spawn { Monster = { script = { 7 } } }");
    cr_assert_eq(tide_snapshot_take(world, &snapshot), TIDE_OK);
    tide_world *first_world = world;
    tide_lua *first_lua = lua;
    open_all();
    cr_assert_eq(tide_restore(world, snapshot), TIDE_OK);
    run("raises('not plain data', function() return w:get(e, 'Monster').script end)\n"
        "local other = w:get(w:entities()[2], 'Monster')\n"
        "other.script[2] = 8\n"
        "assert(other.script[1] == 7 and other.script[2] == 8)");
    tide_world_free(first_world);
    tide_lua_free(first_lua);
    tide_snapshot_free(snapshot);
}

Test(native, a_snapshot_takes_plain_any_values_to_another_lua_state_and_outlives_both) {
    tide_snapshot *snapshot = NULL;
    run("w:set(e, 'Monster', { script = { 1, 'two' } })");
    cr_assert_eq(tide_snapshot_take(world, &snapshot), TIDE_OK);
    tide_world *first_world = world;
    tide_lua *first_lua = lua;
    open_all();
    cr_assert_eq(tide_restore(world, snapshot), TIDE_OK);
    run("assert(w:get(e, 'Monster').script[2] == 'two')");
    tide_world_free(first_world);
    tide_lua_free(first_lua);
    cr_assert_eq(tide_restore(world, snapshot), TIDE_OK);
    run("assert(w:get(e, 'Monster').script[2] == 'two')");
    tide_snapshot_free(snapshot);
}
