-- The rules of scenes and prefabs, as a script sees them.
local ecs = require "ecs"
local json = require "dkjson"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w

function T.setUp()
    w = ecs.new_world()
    w:component("Unit", { hp = { "i32", default = 5 }, speed = "f32", boss = "entity", nick = "string" })
    w:tag "Mark"
    w:resource("Score", { n = "i32", best = "i32" })
end

local function scene(entities) return '{"entities": [' .. entities .. "]}" end
local function written(...) return json.decode(w:to_json(...), 1, json.null).entities end

-- Temporary files share a folder, so this is how one names another.
local function file_name(path) return path:match "[^/\\]*$" end

local PET = scene [[
    {"id": "body", "components": {"Unit": {"hp": 1, "speed": 2}, "Mark": true}},
    {"id": "tail", "name": "Tail", "parent": "body", "components": {"Unit": {"boss": "body"}, "Mark": true}}]]

function T.test_every_key_is_optional() eq({ w:from_json "{}", w:from_json(scene "{}"), w:count() }, { {}, {}, 1 }) end

function T.test_only_the_resources_given_are_overwritten()
    w:set_resource("Score", { n = 1, best = 2 })
    w:from_json "{}"
    eq(ecs.copy(w:resource "Score"), { n = 1, best = 2 })
    w:from_json '{"resources": {"Score": {"n": 3}}}'
    eq(ecs.copy(w:resource "Score"), { n = 3, best = 0 })
end

function T.test_a_load_that_raises_names_the_place_and_changes_nothing()
    local hash = w:hash()
    w:observe("Mark", "add", error)
    local path = support.file [[
{"resources": {"Score": {"n": 1}}, "entities": [{"components": {"Mark": true}},
  {"components": {"Unit": {"sped": 1}}}]}]]
    lu.assertStrContains(raises(path .. ":2:28: Unit.sped", w.load_scene, w, path), "'speed'")
    raises("duplicate id 'a'", w.from_json, w, scene '{"id": "a"}, {"id": "a"}')
    raises("cycle", w.from_json, w, scene '{"id": "a", "parent": "b"}, {"id": "b", "parent": "a"}')
    raises("Unit.boss", w.from_json, w, scene '{"components": {"Unit": {"boss": "nobody"}}}')
    eq(w:hash(), hash)
end

function T.test_chosen_entities_lose_resources_and_links_that_lead_out()
    w:component("Links", { to = ecs.list "entity" })
    local top, child, outside, dead = w:spawn(), w:spawn(), w:spawn(), w:spawn()
    w:set_parent(child, top)
    w:set_parent(top, outside)
    w:set(child, "Links", { to = { top, outside, dead } })
    w:destroy(dead)
    local links = { Links = { to = { "e1", json.null, json.null } } }
    eq(written { top }, { { id = "e1" }, { parent = "e1", components = links } })
    lu.assertNotStrContains(w:to_json { top }, "Score")
end

function T.test_maps_are_written_and_read_in_key_order()
    local c = support.one(w, { by = ecs.map("i32", "bool") })
    c.by[10], c.by[9], c.by[-1] = true, true, true
    c.by[2] = true
    lu.assertStrContains(w:to_json(), '{ "-1": true, "2": true, "9": true, "10": true }')
    local ids = w:from_json(scene '{"id": "a", "components": {"C": {"by": {"10": true, "9": true}}}}')
    eq(support.keys(w:get(ids.a, "C").by), { 9, 10 })
    raises("a key of C.by is i32", w.from_json, w, scene '{"components": {"C": {"by": {"x": true}}}}')
end

function T.test_text_that_is_not_utf8_is_never_written()
    local path = support.file "old"
    local function refused(text, values)
        local e = w:spawn(values)
        lu.assertStrContains(raises(text, w.save_scene, w, path), "UTF-8 (in entity " .. e .. ")")
        w:destroy(e)
    end
    w:enum("Drink", { "tea", "caf\xE9" })
    w:flags("Drinks", { "caf\xE9" })
    w:variant("Cup", { { "tea", "i8" }, { "caf\xE9", "i8" } })
    w:component("Menu", { one = "Drink", some = "Drinks", cup = "Cup", ["caf\xE9"] = "i8" })
    w:tag "Caf\xE9"
    refused("Unit.nick", { Unit = { nick = "caf\xE9" } })
    refused("Menu.one", { Menu = { one = "caf\xE9" } })
    refused("Menu.some", { Menu = { some = { "caf\xE9" } } })
    refused("Menu.cup", { Menu = { cup = { ["caf\xE9"] = 1 } } })
    refused("Menu.caf", { Menu = { ["caf\xE9"] = 1 } })
    refused("Caf", { ["Caf\xE9"] = true })
    eq(support.read(path), "old")
end

function T.test_transient_values_are_not_written_wherever_they_lie()
    w:struct("Cache", { n = "i8" }, { transient = true })
    w:variant("Job", { { "idle", "i8" }, { "busy", "any", transient = true } })
    support.one(w, { caches = ecs.list "Cache", job = "Job" }, { caches = { { n = 1 } }, job = { busy = print } })
    eq(written()[1].components.C, { caches = { {} }, job = { busy = json.null } })
    w:from_json(w:to_json())
    eq(ecs.case(w:get(w:entities()[2], "C").job), "busy")
    eq(json.decode(w:schema "Job").properties.busy.type, "null")
end

function T.test_a_scene_loads_after_its_tag_gains_fields()
    w:spawn { Mark = true }
    local text = w:to_json()
    w:component("Mark", { level = { "i8", default = 2 } })
    w:from_json(text)
    eq(w:get(w:entities()[2], "Mark").level, 2)
end

function T.test_a_scene_loads_after_its_type_is_renamed()
    w:component("Health", { hp = "i32" }, { was = "Life" })
    local ids = w:from_json [[{"resources": {"Life": {"hp": 4}}, "entities": [
        {"id": "old", "components": {"Life": {"hp": 1}}},
        {"id": "both", "components": {"Health": {"hp": 2}, "Life": {"hp": 3}}}]}]]
    eq({ w:get(ids.old, "Health").hp, w:get(ids.both, "Health").hp, w:resource("Health").hp }, { 1, 2, 4 })
end

function T.test_a_save_given_as_a_scene_is_named()
    local path = support.file()
    w:save(path)
    raises("binary save", w.load_scene, w, path)
end

function T.test_patches_merge_and_remove_beside_a_relative_prefab()
    local item = [[{"id": "pet", "prefab": "%s", "components": {"Unit": {"hp": 9}},
        "overrides": {"tail": {"Mark": null, "Unit": {"speed": 3}}}}]]
    local body = w:load_scene(support.file(scene(item:format(file_name(support.file(PET)))))).pet
    local tail = w:children(body)[1]
    eq(ecs.copy(w:get(body, "Unit")), { hp = 9, speed = 2, nick = "" })
    eq(ecs.copy(w:get(tail, "Unit")), { hp = 5, speed = 3, nick = "", boss = body })
    eq({ w:has(body, "Mark"), w:has(tail, "Mark") }, { true, false })
end

function T.test_an_override_wins_over_components_that_link_forward()
    local items = [[{"id": "pet", "prefab": %q, "components": {"Unit": {"hp": 2, "boss": "later"}},
        "overrides": {"body": {"Unit": {"hp": 3}}}}, {"id": "later"}]]
    local ids = w:from_json(scene(items:format(support.file(PET))))
    eq({ w:get(ids.pet, "Unit").hp, w:get(ids.pet, "Unit").boss }, { 3, ids.later })
end

function T.test_prefabs_that_contain_each_other_raise()
    local first = support.file()
    local second = support.file(scene(('{"prefab": %q}'):format(file_name(first))))
    support.write(first, scene(('{"prefab": %q}'):format(file_name(second))))
    raises("cycle", w.prefab, w, first)
end

function T.test_an_instance_is_saved_as_what_differs()
    local path = support.file(PET)
    local body, ids = w:instantiate(w:prefab(path), { Unit = { hp = 5 } })
    local owner = w:spawn()
    w:set_name(owner, "Owner")
    w:remove(ids.tail, "Mark")
    w:get(ids.tail, "Unit").boss = owner
    local overrides = { tail = { Mark = json.null, Unit = { boss = "Owner" } } }
    eq(written()[1], { prefab = path, components = { Unit = { hp = 5 } }, overrides = overrides })
    eq(written({ body })[1].overrides.tail.Unit, { boss = json.null })
end

function T.test_an_instance_stays_one_when_its_parts_change()
    local path = support.file(PET)
    local function overrides(change)
        local body, ids = w:instantiate(w:prefab(path))
        change(ids.tail)
        local first = written({ body })[1]
        eq(first.prefab, path)
        return first.overrides
    end
    eq(overrides(function(tail) w:destroy(tail) end), { tail = json.null })
    eq(overrides(function(tail) w:set_parent(w:spawn(), tail) end), nil)
    eq(overrides(function(tail) w:set_name(tail, "Stump") end), { tail = { ["$name"] = "Stump" } })
end

function T.test_an_instance_of_a_table_is_saved_in_full()
    local first = written({ (w:instantiate(w:prefab((json.decode(PET, 1, nil, nil))))) })[1]
    eq({ first.prefab, first.components.Unit.speed }, { nil, 2 })
end

support.run("TestSceneRules", T)
