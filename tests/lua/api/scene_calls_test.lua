-- What the binding adds to scenes and prefabs: their arguments, and prefabs from tables.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "api.support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w, Pos

function T.setUp()
    w = ecs.new_world()
    Pos = w:component("Pos", { x = "f32", y = "f32" })
    w:component("Link", { to = "entity", note = "string" })
    w:tag "Mark"
end

local function family()
    return w:prefab {
        entities = {
            { id = "top", components = { [Pos] = { x = 1, y = 2 }, Link = { to = "kid" }, Mark = true } },
            { id = "kid", parent = "top" },
        },
    }
end

function T.test_instantiate_patches_adds_and_removes()
    local Extra = w:component("Extra", { n = "i32" })
    local top, ids =
        w:instantiate(family(), { Pos = { y = 5 }, Link = { note = "hi" }, [Extra] = { n = 1 }, Mark = false })
    eq({ ecs.copy(w:get(top, Pos)), ecs.copy(w:get(top, "Link")) }, { { x = 1, y = 5 }, { to = ids.kid, note = "hi" } })
    eq({ w:get(top, Extra).n, w:has(top, "Mark"), ids.top }, { 1, false, top })
end

function T.test_a_prefab_table_may_hold_references_and_is_read_once()
    local source = w:get(w:spawn { Pos = { x = 3 } }, Pos)
    local prefab = w:prefab { entities = { setmetatable({ components = { Pos = source } }, {}) } }
    source.x = 4
    eq(w:get(w:instantiate(prefab), Pos).x, 3)
end

function T.test_bad_prefabs()
    local cycle = { entities = {} }
    cycle.entities[1] = cycle
    raises("contains itself", w.prefab, w, cycle)
    raises("function", w.prefab, w, { entities = { print } })
    raises("Pos.z", w.prefab, w, { entities = { { components = { Pos = { z = 1 } } } } })
    raises("twice", w.prefab, w, { entities = { { components = { Pos = {}, [Pos] = {} } } } })
    raises("a path or a table", w.prefab, w, 1)
    raises("prefab", w.instantiate, w, {})
    raises("another world", w.instantiate, ecs.new_world(), family())
    eq(w:count(), 0)
end

function T.test_unknown_names_raise_unless_skipped()
    local text = '{ "entities": [ { "id": "a", "components": { "Nope": {}, "Pos": { "x": 1, "z": 2 } } } ] }'
    raises("Nope", w.from_json, w, text)
    raises("unknown", w.from_json, w, text, { unknown = "ignore" })
    eq(w:get(w:load_scene(support.file(text), { unknown = "skip" }).a, Pos).x, 1)
end

function T.test_a_scene_displaces_the_elements_of_just_the_resources_it_gives()
    local given, other = w:resource("Given", { l = ecs.list(Pos) }), w:resource("Other", { l = ecs.list(Pos) })
    given.l, other.l = { {} }, { {} }
    local lost, kept = given.l[1], other.l[1]
    w:from_json '{ "resources": { "Given": { "l": [ { "x": 1 } ] } } }'
    raises("overwritten", function() return lost.x end)
    eq({ kept.x, given.l[1].x }, { 0, 1 })
end

function T.test_lists_of_entities_and_schemas()
    local path, e = support.file(), w:spawn { Mark = true }
    w:spawn { Pos = {} }
    w:save_scene(path, { e })
    eq(support.read(path), w:to_json { e })
    lu.assertNotStrContains(w:to_json { e }, "Pos")
    lu.assertNotStrContains(w:to_json {}, "Mark")
    lu.assertError(w.to_json, w, { "e" })
    lu.assertStrContains(w:schema(), "Link")
    lu.assertNotStrContains(w:schema(Pos), "Link")
end

support.run("scene calls", T)
