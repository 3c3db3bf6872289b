-- Saving over a scene that was loaded, and reloading scenes and prefabs.

local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, file, read, write = lu.assertEquals, support.file, support.read, support.write
local T = {}

local function new_world()
    local world = ecs.new_world()
    world:tag "Mark"
    world:component("Unit", { hp = { "i32", default = 10 }, armor = "i32", boss = "entity", note = "any" })
    world:resource("Score", { points = "i32" })
    return world
end

local function open(path, options)
    local world = new_world()
    return world, world:load_scene(path, options)
end

local function with(text, old, new)
    local from, to = text:find(old, 1, true)
    return text:sub(1, from - 1) .. new .. text:sub(to + 1)
end

local LEVEL = [[
{
	"$schema": "scene.schema.json",
	"entities": [
		// Where it begins.
		{ "id": "gate", "components": { "Unit": { "hp": 1e1 } } },
		{ "name": "Imp", "components": { "Unit": { "armor": 2, "hp": 3 } } }, // small
	],
}
]]

local DOG = [[{ "entities": [
  { "id": "body", "components": { "Unit": { "hp": 20, "armor": 1 } } }, // good boy
  { "id": "tail", "parent": "body", "components": { "Unit": { "hp": 1 } } }
] }]]

local function level_of(prefab, more)
    return file(('{ "entities": [{ "id": "rex", "prefab": "%s"%s }] }'):format(prefab, more or ""))
end

function T.test_one_changed_field_is_one_changed_number()
    local path = file(LEVEL)
    local world = open(path)
    world:save_scene(path)
    eq(read(path), LEVEL)
    world:get(world:find "Imp", "Unit").armor = 15
    world:save_scene(path)
    eq(read(path), with(LEVEL, '"armor": 2', '"armor": 15'))
end

function T.test_what_is_new_follows_the_style()
    local path = file(LEVEL)
    local world, ids = open(path)
    world:set(ids.gate, "Mark", true)
    world:spawn { Unit = { boss = world:find "Imp" } }
    world:save_scene(path)
    local expected = with(LEVEL, "1e1 } }", '1e1 }, "Mark": true }')
    expected = with(expected, '{ "name"', '{ "id": "Imp", "name"')
    eq(read(path), with(expected, "// small", '// small\n\t\t{ "components": { "Unit": { "boss": "Imp" } } },'))
end

function T.test_a_resource_is_added_only_once_it_changes()
    local path = file(LEVEL)
    local world = open(path)
    world:resource("Score").points = 3
    world:save_scene(path)
    eq(open(path):resource("Score").points, 3)
end

function T.test_roots_are_written_in_the_order_they_were_made()
    local world, save = new_world(), file()
    local function make(names)
        for name in names:gmatch "." do
            world:set_name(world:spawn(name < "f" and {} or nil), name)
        end
    end
    local function order(of) return (of:to_json():gsub('.-"name": "(.)"', "%1"):match "%a*") end
    make "abc"
    world:destroy(world:find "a")
    world:destroy(world:find "b")
    make "def"
    world:destroy(world:find "c")
    make "gh"
    eq(order(world), "defgh")
    local restored, loaded = new_world(), new_world()
    restored:restore(world:snapshot())
    world:save(save)
    loaded:load(save)
    eq({ order(restored), order(loaded) }, { "defgh", "defgh" })
end

function T.test_the_encoding_stays()
    local function utf16(text) return "\xFF\xFE" .. text:gsub(".", "%0\0") end
    for _, encode in ipairs { utf16, function(text) return "\xEF\xBB\xBF" .. text:gsub("\n", "\r\n") end } do
        local path = file(encode(LEVEL))
        local world = open(path)
        world:get(world:find "Imp", "Unit").hp = 4
        world:save_scene(path)
        eq(read(path), encode(with(LEVEL, '"hp": 3', '"hp": 4')))
    end
end

function T.test_what_was_skipped_stays_even_once_it_is_declared()
    local text = '{"entities":[{"id":"a","components":{"Glow":{"watts":5},"Unit":{"mana":3,"hp":1}}}]}'
    local path = file(text)
    local world, ids = open(path, { unknown = "skip" })
    world:component("Glow", { watts = "i32" })
    world:component("Unit", { hp = "i32", mana = "i32" })
    for hp = 2, 3 do
        world:get(ids.a, "Unit").hp = hp
        world:save_scene(path)
        eq(read(path), with(text, '"hp":1', '"hp":' .. hp))
    end
end

function T.test_a_value_that_no_longer_reads_is_written_again()
    local path = file '{"entities":[{"id":"a","components":{"Pace":{"n":1.5}}}]}'
    local world = ecs.new_world()
    world:component("Pace", { n = "f32" })
    world:get(world:load_scene(path).a, "Pace").n = 2
    world:component("Pace", { n = "i32" })
    world:save_scene(path)
    eq(read(path), '{"entities":[{"id":"a","components":{"Pace":{"n":2}}}]}')
end

function T.test_a_change_on_disk_is_kept()
    local path = file(LEVEL)
    local world = open(path)
    local theirs = with(with(LEVEL, '"hp": 3', '"hp": 8'), "// Where", '{ "id": "new" },\n\t\t// Where')
    write(path, theirs)
    for armor = 5, 6 do
        world:get(world:find "Imp", "Unit").armor = armor
        world:save_scene(path)
        eq(read(path), with(theirs, '"armor": 2', '"armor": ' .. armor))
    end
    eq({ world:reload_scripts(), world:count(), world:get(world:find "Imp", "Unit").hp }, { 1, 3, 8 })
end

function T.test_a_save_that_would_lose_a_change_on_disk_is_refused()
    local path = file(LEVEL)
    local world = open(path)
    world:get(world:find "Imp", "Unit").armor = 5
    for text, reason in pairs {
        [with(LEVEL, '"armor": 2', '"armor": 3')] = path .. ":6:46: 'armor' was changed both on disk and in the world",
        ['{ "entities": [{ "id": "gate" }] }'] = "'Imp' was removed on disk, but changed in the world",
        ["{ oops"] = "has changed on disk and does not load: " .. path .. ":1:3:",
    } do
        write(path, text)
        support.raises(reason, world.save_scene, world, path)
        eq(read(path), text)
    end
end

function T.test_an_edited_prefab_is_not_frozen_into_a_level()
    local dog = file(DOG)
    local level, copy = level_of(dog), file()
    local world, text = open(level), read(level)
    write(dog, with(DOG, "20", "50"))
    for _ = 1, 2 do
        world:save_scene(level)
        world:save_scene(copy)
        eq(read(level), text)
        lu.assertNotStrContains(read(copy), "hp")
        world:reload_scripts()
    end
end

function T.test_an_instance_restored_into_another_world_is_still_one()
    local dog, world = file(DOG), new_world()
    world:instantiate(world:prefab(dog))
    local bare, busy = new_world(), new_world()
    busy:prefab(file '{ "entities": [{}] }')
    for _, other in ipairs { bare, busy } do
        other:restore(world:snapshot())
        eq(other:to_json(), world:to_json())
    end
    write(dog, with(DOG, "20", "50"))
    eq({ busy:reload_scripts(), busy:get(busy:entities()[1], "Unit").hp }, { 1, 50 })
end

function T.test_an_instance_saved_over_its_prefab_edits_it()
    local dog = file(DOG)
    local world = new_world()
    local prefab = world:prefab(dog)
    local rex, other = world:instantiate(prefab), world:instantiate(prefab)
    world:set_parent(world:spawn { Mark = true }, rex)
    for hp = 21, 22 do
        world:get(rex, "Unit").hp = hp
        world:save_scene(dog, { rex })
    end
    local hat = '1 } } },\n  { "parent": "body", "components": { "Mark": true } }\n]'
    eq(read(dog), with(with(DOG, "20", "22"), "1 } } }\n]", hat))
    eq(world:reload_scripts(), 1)
    eq({ #world:children(rex), #world:children(other), world:get(other, "Unit").hp }, { 2, 2, 22 })
end

function T.test_live_instances_take_the_fields_that_they_had_not_changed()
    local dog = file(DOG)
    local world = new_world()
    local prefab, nested = world:prefab(dog), world:prefab { entities = { { prefab = dog } } }
    local hurt, inner = world:instantiate(prefab, { Unit = { hp = 3 } }), world:instantiate(nested)
    local pinned = world:load_scene(level_of(dog, ', "components": { "Unit": { "hp": 20 } }')).rex
    write(dog, with(DOG, '"hp": 20, "armor": 1', '"hp": 50, "armor": 2'))
    eq({ world:reload_scripts(), world:reload_scripts() }, { 1, 0 })
    local found = {}
    for i, e in ipairs { hurt, pinned, inner, world:instantiate(prefab), (world:instantiate(nested)) } do
        found[i] = { world:get(e, "Unit").hp, world:get(e, "Unit").armor }
    end
    eq(found, { { 3, 2 }, { 20, 2 }, { 50, 2 }, { 50, 2 }, { 50, 2 } })
end

function T.test_live_instances_gain_and_lose_parts()
    local dog = file(DOG)
    local world = new_world()
    local rex, ids = world:instantiate(world:prefab(dog))
    local bow = world:spawn()
    world:set_parent(bow, ids.tail)
    write(dog, with(DOG, '"id": "tail"', '"id": "ear", "name": "Ear"'))
    world:reload_scripts()
    eq({ world:alive(ids.tail), world:children(rex) }, { false, { world:find "Ear", bow } })
end

function T.test_a_broken_edit_is_reported_once_and_changes_nothing()
    local dog = file(DOG)
    local world, ids = open(level_of(dog))
    local prefab, hash = world:prefab(dog), world:hash()
    write(dog, with(with(DOG, "20", "50"), '"hp": 1 ', '"mana": 1 '))
    local count, problem = world:reload_scripts()
    eq({ count, select(2, problem:gsub("no field 'mana'", "")) }, { nil, 1 })
    lu.assertStrContains(problem, dog .. ":3:")
    eq({ world:reload_scripts(), world:reload_scripts(), world:hash() }, { 0, 0, hash })
    eq(world:get(world:instantiate(prefab), "Unit").hp, 20)
    world:component("Unit", { hp = "i32", armor = "i32", mana = "i32" })
    eq({ world:reload_scripts(), world:get(ids.rex, "Unit").hp }, { 1, 50 })
end

function T.test_a_scene_that_was_unloaded_is_not_reloaded()
    local path = file(LEVEL)
    local world = open(path)
    for _, e in ipairs(world:entities()) do
        world:destroy(e)
    end
    write(path, with(LEVEL, "// Where", "{}, //"))
    eq({ world:reload_scripts(), world:count() }, { 0, 0 })
end

function T.test_mistakes_in_reshaping_have_their_place()
    local dog = file(DOG)
    for overrides, reason in pairs {
        ['"tail": { "$parent": "tail" }'] = "is its own ancestor",
        ['"tail": { "$place": -1 }'] = "$place must be a whole number from 0",
        ['"body": { "$name": "x" }'] = "cannot rename, move or disable the prefab's first entity",
    } do
        local level = level_of(dog, ', "overrides": { ' .. overrides .. " }")
        lu.assertStrContains(support.raises(reason, open, level), level .. ":1:")
    end
end

function T.test_a_path_is_also_looked_for_beside_the_script()
    local name = file(DOG):match "[^/\\]+$"
    local world = new_world()
    world:load_script(file(('local w = require("ecs").world() w:instantiate(w:prefab %q)'):format(name)))
    eq(world:count(), 2)
end

function T.test_a_prefab_takes_what_spawn_takes()
    local world = new_world()
    local boss, note = world:spawn(), { seen = 1 }
    local prefab = world:prefab { Unit = { armor = 2, boss = boss, note = note }, Mark = true }
    local first, second = world:instantiate(prefab, { Unit = { hp = 1 } }), world:instantiate(prefab)
    world:get(first, "Unit").note.seen = 2
    eq(ecs.copy(world:get(second, "Unit")), { hp = 10, armor = 2, boss = boss, note = { seen = 1 } })
    eq({ world:has(first, "Mark"), world:get(first, "Unit").armor }, { true, 2 })
    support.raises("Unti", world.prefab, world, { Unti = {} })
end

function T.test_a_file_that_was_removed_comes_back_with_its_text()
    local folder, name = file(LEVEL):match "^(.*)[/\\]([^/\\]+)$"
    local path = folder .. "/./" .. name
    local world = open(path)
    os.remove(path)
    world:save_scene(path)
    eq(read(path), LEVEL)
end

function T.test_a_written_file_keeps_what_someone_adds_to_it()
    local world, path = new_world(), file ""
    local rex = world:instantiate(world:prefab(file(DOG)), { Unit = { hp = 3 } })
    os.remove(path)
    world:save_scene(path)
    local text = "// Mine.\n" .. with(read(path), '"hp": 3', '"hp": 3, "armor": 7')
    write(path, text)
    eq(world:reload_scripts(), 0)
    for hp = 4, 5 do
        world:get(rex, "Unit").hp = hp
        world:save_scene(path)
        eq(read(path), with(text, '"hp": 3', '"hp": ' .. hp))
    end
    write(path, text)
    world:get(rex, "Unit").hp = 6
    support.raises("both on disk and in the world", world.save_scene, world, path)
    eq(read(path), text)
end

function T.test_a_written_file_that_nobody_touched_is_written_afresh()
    local world, path = new_world(), file ""
    local unit = world:spawn { Unit = { hp = 3 } }
    world:save_scene(path)
    world:get(unit, "Unit").hp = 10
    world:save_scene(path, { unit })
    eq(read(path), world:to_json { unit })
end

function T.test_writing_many_files_keeps_few_texts_and_loses_no_edit()
    local world, paths = new_world(), {}
    world:spawn { Unit = { note = ("x"):rep(1 << 19) } }
    for i = 1, 40 do
        paths[i] = file ""
        world:save_scene(paths[i])
    end
    lu.assertTrue(world:memory().total < 1 << 24)
    world:save_scene(paths[1])
    write(paths[2], "// Mine.\n" .. read(paths[2]))
    support.raises("changed on disk since the world wrote it", world.save_scene, world, paths[2])
end

function T.test_editing_a_prefab_for_long_takes_no_more_memory()
    local padded = DOG .. "//" .. ("x"):rep(20000)
    local dog, idle = file(padded), file(DOG)
    local level = level_of(dog)
    local world, ids = open(level)
    local text, before = read(level), world:memory().total
    local prefab, still = world:prefab(dog), world:instantiate(world:prefab(idle))
    for hp = 100, 300 do
        local snapshot = world:snapshot()
        write(dog, with(padded, "20", hp))
        world:reload_scripts()
        eq({ world:get(ids.rex, "Unit").hp, world:get(world:instantiate(prefab), "Unit").hp }, { hp, hp })
        local latest = world:snapshot()
        world:restore(snapshot)
        world:save_scene(level, { ids.rex })
        eq(read(level), text)
        world:restore(latest)
    end
    lu.assertTrue(world:memory().total - before < 1 << 21)
    write(idle, with(DOG, "20", "21"))
    world:reload_scripts()
    eq(world:get(still, "Unit").hp, 21)
end

function T.test_a_save_does_not_undo_an_edit_that_a_restore_has_taken_back()
    local path, other = file(LEVEL), file(LEVEL)
    local world, ids = open(path)
    world:load_scene(other)
    local before, edited = world:snapshot(), with(LEVEL, '"armor": 2', '"armor": 22')
    write(path, edited)
    eq(world:reload_scripts(), 1)
    local after = world:snapshot()
    world:restore(before)
    support.raises("gone back to before an edit", world.save_scene, world, path)
    eq(read(path), edited)

    world:restore(after)
    world:get(ids.gate, "Unit").hp = 4
    world:save_scene(path, { ids.gate, world:find "Imp" })
    eq(read(path), with(edited, "1e1", "4"))

    world:restore(before)
    write(other, edited)
    world:reload_scripts()
    support.raises("gone back to before an edit", world.save_scene, world, path)
end

function T.test_a_save_does_not_undo_an_edit_that_a_binary_load_has_taken_back()
    local path, before, after = file(LEVEL), file "", file ""
    local world, edited = open(path), with(LEVEL, '"armor": 2', '"armor": 22')
    world:save(before)
    write(path, edited)
    world:reload_scripts()
    world:save(after)
    world:load(before)
    support.raises("gone back to before an edit", world.save_scene, world, path)
    world:load(after)
    world:save_scene(path)
    eq(read(path), edited)
end

function T.test_a_save_does_not_undo_what_a_second_load_brought()
    for _, text in ipairs { LEVEL, with(LEVEL, '"armor": 2', '"armor": 22') } do
        local path = file(LEVEL)
        local world, ids = open(path)
        local function load_again()
            world:destroy(ids.gate)
            world:destroy(world:find "Imp")
            world:load_scene(path)
        end
        local before = world:snapshot()
        write(path, text)
        load_again()
        world:restore(before)
        support.raises("a later load", world.save_scene, world, path)
        load_again()
        world:save_scene(path)
        eq(read(path), text)
    end
end

function T.test_a_load_counts_as_a_second_one_after_the_text_was_dropped()
    local path, edited = file(LEVEL), with(LEVEL, '"armor": 2', '"armor": 22')
    local world, ids = open(path)
    local before = world:snapshot()
    world:destroy(ids.gate)
    world:destroy(world:find "Imp")
    world:load_scene(file("{} //" .. ("x"):rep(1 << 21)))
    write(path, edited)
    world:load_scene(path)
    world:save_scene(path)
    world:restore(before)
    support.raises("a later load", world.save_scene, world, path)
    eq(read(path), edited)
end

function T.test_a_save_is_refused_only_while_it_would_undo_an_edit()
    local path, other = file(LEVEL), file(LEVEL)
    local world, ids = open(path)
    local items, edited = { ids.gate, world:find "Imp" }, with(LEVEL, '"armor": 2', '"armor": 22')
    world:load_scene(other)
    local before = world:snapshot()
    write(path, edited)
    world:reload_scripts()
    local after = world:snapshot()
    world:restore(before)
    write(other, edited)
    world:reload_scripts()
    world:restore(after)
    world:save_scene(path, items)
    eq(read(path), edited)

    world:restore(before)
    os.remove(path)
    world:save_scene(path, items)
    world:save_scene(path, items)
    eq(read(path), LEVEL)
end

function T.test_a_prefab_of_values_has_its_own_plain_data()
    local world, note = new_world(), { hp = 1 }
    local prefab = world:prefab { Unit = { note = note } }
    note.hp = 2
    eq(world:get(world:instantiate(prefab), "Unit").note, { hp = 1 })
end

local function naming(text, prefab) return with(text, "PREFAB", prefab:match "[^/\\]+$") end

function T.test_an_instance_may_lie_under_another_of_its_roots()
    local pair = file '{ "entities": [{ "id": "a" }, { "id": "b", "name": "B" }, { "id": "c", "parent": "a" }] }'
    local text = naming('{ "entities": [{ "id": "it", "prefab": "PREFAB", "parent": "it/b" }] }', pair)
    local world, ids = open(file(text))
    eq(world:parent(ids.it), world:find "B")
    support.raises("in a cycle", open, file(with(text, "it/b", "it/c")))
end

function T.test_what_names_a_removed_part_does_without_it()
    local pair = file '{ "entities": [{ "id": "a" }, { "id": "b", "parent": "a" }] }'
    local text = naming(
        [[{ "entities": [{ "id": "it", "prefab": "PREFAB" },
        { "id": "foe", "parent": "it/b", "components": { "Hate": { "of": { "it/b": 1, "it": 2 } } } }] }]],
        pair
    )
    local path, worlds, ids = file(text), { new_world(), new_world() }, {}
    for i, world in ipairs(worlds) do
        world:component("Hate", { of = ecs.map("entity", "i32") })
        ids[i] = world:load_scene(path)
        write(path, with(text, '"id": "it",', '"id": "it", "overrides": { "b": null },'))
    end
    worlds[1]:reload_scripts()
    for i, world in ipairs(worlds) do
        local hate = world:get(ids[i].foe, "Hate").of
        eq({ #hate, support.keys(hate), world:parent(ids[i].foe) }, { 1, { ids[i].it } })
    end
end

function T.test_a_parent_that_is_a_removed_part_stays_in_the_file()
    local pair = file '{ "entities": [{ "id": "a" }, { "id": "b", "parent": "a" }] }'
    local text = naming(
        [[{ "entities": [{ "id": "foe", "parent": "it/b" },
        { "id": "it", "prefab": "PREFAB", "overrides": { "b": null } }] }]],
        pair
    )
    local path = file(text)
    local world, ids = open(path)
    world:save_scene(path)
    eq(read(path), text)
    world:set_parent(ids.it, ids.foe)
    world:save_scene(path)
    world, ids = open(path)
    eq({ world:parent(ids.it), world:parent(ids.foe) }, { ids.foe })
    world:destroy(ids.it)
    world:save_scene(path)
    lu.assertNotStrContains(read(path), "it/b")
end

support.run("TestSceneEdits", T)
