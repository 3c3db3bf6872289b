-- Scenes and prefabs are written and read back whole.
local ecs = require "ecs"
local json = require "dkjson"
local lu = require "luaunit"
local sample = require "saves.sample"
local support = require "support"

local eq, file, read, write = lu.assertEquals, support.file, support.read, support.write
local T = {}
local w

function T.setUp() w = sample.world() end

local function saved(from)
    local path = file()
    from:save(path)
    return path
end

local function parse(text)
    local value, at, err = json.decode(text)
    lu.assertNil(err)
    lu.assertNil(text:find("%S", at))
    return value
end

function T.test_extreme_numbers_survive_saves_and_scenes()
    local values = {
        i = { math.mininteger, math.maxinteger, (1 << 53) + 1 },
        u = { math.maxinteger },
        d = { math.huge, -math.huge, 0.1 + 0.2, 5e-324, 1.7976931348623157e308 },
        f = { 0.1, 16777215, math.huge },
    }
    local fields = { i = ecs.list("i64"), u = ecs.list("u64"), d = ecs.list("f64"), f = ecs.list("f32"), nan = "f64" }
    local e = w:spawn { [w:component("Edge", fields)] = values }
    local want = ecs.copy(w:get(e, "Edge"))
    w:get(e, "Edge").nan = 0 / 0
    parse(w:to_json())
    for call, source in pairs { load = saved(w), from_json = w:to_json() } do
        local other = sample.world()
        other:component("Edge", fields)
        other[call](other, source)
        local got = ecs.copy(other:get(other:entities()[1], "Edge"))
        lu.assertNaN(got.nan)
        got.nan = 0
        eq(got, want)
    end
end

function T.test_a_handwritten_scene_is_added_with_links_resolved()
    local old, seen = w:spawn { Pos = {} }, {}
    w:observe("Link", "add", function(_, link) seen[#seen + 1] = w:get(link.to, "Pos").x end)
    local text = [[{ "format": 1, "resources": { "Score": { "n": 9007199254740993 } }, "entities": [
    { "id": "dog", "components": { "Link": { "to": "man", "all": ["dog", "man"] } } },
    { "id": "man", "name": "Man", "components": { "Pos": { "x": 1.5 }, "Mark": true } },
    { "id": "hat", "parent": "man" }, {} ] }]]
    local first = w:from_json(text)
    eq(w:resource("Score").n, (1 << 53) + 1)
    for _, id in ipairs { first, w:load_scene(file(text)) } do
        eq(ecs.copy(w:get(id.dog, "Link")), { to = id.man, all = { id.dog, id.man } })
        eq({ w:children(id.man), w:name(id.man), w:has(id.man, "Mark") }, { { id.hat }, "Man", true })
    end
    eq({ w:count(), w:alive(old), seen, w:from_json("{}") }, { 9, true, { 1.5, 1.5 }, {} })
end

function T.test_scenes_round_trip_every_kind_and_the_tree()
    local e, a, b = sample.spawn_every_kind(w), w:spawn { Pos = { x = 1 } }, w:spawn { Pos = { x = 2 } }
    w:set_parent(b, e)
    w:set_parent(a, e)
    local path, other = file(), sample.declare_every_kind(sample.world())
    w:save_scene(path)
    eq(#parse(read(path)).entities, 3)
    eq(#parse(w:to_json { w:spawn { Mark = true } }).entities, 1)
    other:spawn_many(10, { Mark = true })
    other:load_scene(path)
    local kids = other:children(other:find("all"))
    eq({ sample.check_every_kind(other).cache, other:count() }, { 0, 13 })
    eq({ other:get(kids[1], "Pos").x, other:get(kids[2], "Pos").x }, { 2, 1 })
end

function T.test_a_scene_with_a_bom_loads()
    local text = '{\r\n"entities": [ { "id": "a", "components": { "Pos": { "x": 2 } } } ]\r\n}\r\n'
    eq(w:get(w:load_scene(file(text)).a, "Pos").x, 2)
    eq(w:get(w:load_scene(file("\239\187\191" .. text)).a, "Pos").x, 2)
end

function T.test_prefabs_are_read_once_and_instances_are_separate()
    local path = file [[{ "entities": [ { "id": "body", "components": { "Pos": { "x": 1 }, "Link": { "to": "tail" } } },
    { "id": "tail", "parent": "body", "components": { "Link": { "all": ["body"] } } } ] }]]
    local nested = w:load_scene(file(json.encode {
        entities = {
            { id = "owner" },
            { id = "pet", parent = "owner", prefab = path, components = { Mark = true } },
        },
    }))
    eq({ w:parent(nested.pet), w:has(nested.pet, "Mark"), w:get(nested.pet, "Pos").x }, { nested.owner, true, 1 })
    local prefab = w:prefab(path)
    write(path, "changed")
    for _, x in ipairs { 5, 1 } do
        local body, id = w:instantiate(prefab, x == 5 and { Pos = { x = 5 } } or nil)
        eq(
            { id.body, w:get(body, "Link").to, w:children(body), w:get(body, "Pos").x },
            { body, id.tail, { id.tail }, x }
        )
        eq({ ecs.copy(w:get(id.tail, "Link").all), w:has(id.tail, "Pos") }, { { body }, false })
        w:get(id.tail, "Link").all:clear()
    end
    lu.assertError(w.instantiate, w, prefab, { Pos = { z = 1 } })
    eq(w:count(), 7)
end

support.run("round trip", T)
