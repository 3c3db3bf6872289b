-- Links in scenes and prefabs: reading, writing, saving as an edit and reloading.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, file, read, write = lu.assertEquals, support.file, support.read, support.write
local T = {}

local function new_world()
    local world = ecs.new_world()
    world:tag "Mark"
    world:relation("Likes", { n = { "i32", default = 7 }, rival = "entity" })
    world:relation("In", {}, { exclusive = true })
    world:relation("Near", { n = "i32" }, { symmetric = true })
    return world
end

local function with(text, old, new)
    local from, to = text:find(old, 1, true)
    return text:sub(1, from - 1) .. new .. text:sub(to + 1)
end

local function links(world, e, relation, sorted)
    local list = {}
    for other, value in world:targets(e, relation) do
        list[#list + 1] = world:name(other) .. (value == true and "" or value.n)
    end
    if sorted then table.sort(list) end
    return table.concat(list, " ")
end

local LEVEL = [[
{ "entities": [
  { "id": "a", "name": "a", "components": {
    "Likes": ["c", { "target": "b", "value": { "n": 1, "rival": "c" } }], // in this order
    "In": "b"
  } },
  { "id": "b", "name": "b", "components": { "Near": [{ "target": "c", "value": { "n": 2 } }] } },
  { "id": "c", "name": "c" }
] }
]]

function T.test_reading()
    local world = new_world()
    local ids = world:from_json(LEVEL)
    eq({ links(world, ids.a, "Likes"), links(world, ids.a, "In"), links(world, ids.c, "Near") }, { "c7 b1", "b", "b2" })
    eq(world:linked(ids.a, "Likes", ids.b).rival, ids.c)
end

function T.test_mistakes_load_nothing()
    for _, case in ipairs {
        { '"In": "b"', '"In": "nobody"', "nobody" },
        { '"In": "b"', '"In": ["b", "c"]', "In" },
        { '["c", ', '["b", ', "twice" },
        { '"target": "b"', '"tarjet": "b"', "tarjet" },
        { '"n": 1', '"n": "one"', "one" },
    } do
        local world = new_world()
        support.raises(case[3], world.from_json, world, with(LEVEL, case[1], case[2]))
        eq(world:count(), 0)
    end
end

function T.test_saving_edits_only_what_changed()
    local world, path = new_world(), file(LEVEL)
    local ids = world:load_scene(path)
    world:save_scene(path)
    eq(read(path), LEVEL)
    world:linked(ids.a, "Likes", ids.b).n = 5
    world:link(ids.a, "In", ids.c)
    world:save_scene(path)
    eq(read(path), with(with(LEVEL, '"n": 1', '"n": 5'), '"In": "b"', '"In": "c"'))
    world:unlink(ids.a, "Likes", ids.c)
    world:unlink(ids.c, "Near")
    world:link(ids.c, "Likes", ids.a)
    world:save_scene(path)
    local other = new_world()
    other:load_scene(path)
    eq(other:to_json(), world:to_json())
    lu.assertStrContains(read(path), "// in this order")
end

function T.test_a_reload_keeps_what_the_game_changed()
    local world, path = new_world(), file(LEVEL)
    local ids = world:load_scene(path)
    world:link(ids.a, "Likes", ids.a, { n = 9 })
    world:linked(ids.b, "Near", ids.c).n = 3
    write(path, with(with(with(LEVEL, '["c", ', "["), '"n": 1', '"n": 4'), '"In": "b"', '"In": "c"'))
    world:reload_scripts()
    eq({ links(world, ids.a, "Likes"), links(world, ids.a, "In") }, { "b4 a9", "c" })
    eq(links(world, ids.c, "Near"), "b3")
end

local CART = [[{ "entities": [
  { "id": "body", "name": "body", "components": { "Likes": ["wheel"] } },
  { "id": "wheel", "name": "wheel", "parent": "body", "components": { "In": "body" } }
] }]]

function T.test_each_instance_has_its_own_links()
    local world, path = new_world(), file(CART)
    local prefab, shed = world:prefab(path), world:spawn()
    world:set_name(shed, "shed")
    local one, two = world:instantiate(prefab), world:instantiate(prefab, { In = shed })
    eq({ world:target(one, "Likes"), (world:target(two, "Likes")) }, { world:children(one)[1], world:children(two)[1] })
    eq(links(world, two, "In"), "shed")

    world:unlink(one, "Likes")
    world:link(world:children(two)[1], "Near", one, { n = 2 })
    local level, other = file(), new_world()
    world:save_scene(level)
    other:load_scene(level)
    eq(other:to_json(), world:to_json())
    eq(other:query({ with = { "Likes" } }):count(), 1)

    write(path, with(CART, '"In": "body"', '"Likes": ["body"]'))
    world:reload_scripts()
    local wheel = world:children(two)[1]
    eq({ links(world, wheel, "In"), world:target(wheel, "Likes"), links(world, one, "Likes") }, { "", two, "" })
end

function T.test_links_that_lead_outside_are_left_out()
    local world, path = new_world(), file()
    local ids = world:from_json(LEVEL)
    world:save_scene(path, { ids.a, ids.c })
    local other = new_world()
    other:load_scene(path)
    eq({ links(other, other:find "a", "Likes"), links(other, other:find "c", "Near") }, { "c7", "" })
end

-- Each entity's name, with its targets in order. A reload need not keep the order of symmetric links.
local function summary(world, reloaded)
    local lines = {}
    for _, e in ipairs(world:entities()) do
        local lists = { links(world, e, "Likes"), links(world, e, "In"), links(world, e, "Near", reloaded) }
        lines[world:name(e)] = table.concat(lists, " | ")
    end
    return lines
end

function T.test_random_edits_are_saved_and_followed()
    local cart = file(CART)
    for seed = 1, 25 do
        math.randomseed(seed)
        local path = file(with(LEVEL, '{ "id": "c"', ('{ "id": "cart", "prefab": "%s" },\n  { "id": "c"'):format(cart)))
        local editor, follower = new_world(), new_world()
        editor:load_scene(path)
        follower:load_scene(path)
        for round = 1, 6 do
            local all = editor:entities()
            for _ = 1, 6 do
                local a, b = all[math.random(#all)], all[math.random(#all)]
                local relation = ({ "Likes", "In", "Near" })[math.random(3)]
                if math.random(2) == 1 then editor:unlink(a, relation, b) end
                if math.random(3) > 1 then editor:link(a, relation, b, relation ~= "In" and { n = round } or nil) end
            end
            editor:save_scene(path)
            local fresh = new_world()
            fresh:load_scene(path)
            eq(summary(fresh), summary(editor), "seed " .. seed)
            assert(follower:reload_scripts())
            eq(summary(follower, true), summary(editor, true), "reload, seed " .. seed)
        end
    end
end

function T.test_two_partners_are_refused_at_their_place_and_never_saved()
    local world, text = new_world(), '{ "entities": [{ "id": "a" }, { "id": "b" },\n{ "id": "c" }] }'
    world:relation("Wed", {}, { symmetric = true, exclusive = true })
    local path = file(text)
    local ids = world:load_scene(path)
    world:link(ids.a, "Wed", ids.b)
    text = with(text, '"c"', '"c", "components": { "Wed": "b" }')
    write(path, text)
    support.raises("would not load", world.save_scene, world, path)
    eq(read(path), text)
    support.raises(":2:", world.from_json, world, with(text, '"a"', '"a", "components": { "Wed": "b" }'))
    ids = world:from_json(with(text, '"id": "b"', '"id": "b", "components": { "Wed": "c" }'))
    eq(world:target(ids.b, "Wed"), ids.c)
end

function T.test_two_partners_are_refused_in_instances_too()
    local world = new_world()
    world:relation("Wed", {}, { symmetric = true, exclusive = true })
    local couple = file '{ "entities": [{ "id": "a" }, { "id": "b", "components": { "Wed": "a" } }] }'
    local single = file '{ "entities": [{ "id": "a" }] }'
    local function scene(prefab, more)
        return ('{ "entities": [{ "id": "x" }, { "id": "it", "prefab": "%s"%s },\n{ "id": "c" }] }'):format(
            prefab:match "[^/\\]+$",
            more or ""
        )
    end
    local function wed(text) return with(text, '"c"', '"c", "components": { "Wed": "it" }') end

    local path = file(scene(single))
    local ids = world:load_scene(path)
    world:link(ids.x, "Wed", ids.it)
    write(path, wed(scene(single)))
    support.raises("would not load", world.save_scene, world, path)

    support.raises(":2:", world.load_scene, world, file(wed(scene(couple))))
    for _, patch in ipairs { "null", '{ "Wed": null }' } do
        ids = world:load_scene(file(wed(scene(couple, ', "overrides": { "b": ' .. patch .. " }"))))
        eq(world:target(ids.it, "Wed"), ids.c)
    end
end

support.run("relations", T)
