-- What the binding adds to scenes and prefabs: their arguments, and prefabs from tables.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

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

function T.test_a_value_in_a_prefab_table_has_the_fields_that_it_inherits()
    local Class = { __index = { x = 5, length = print } }
    local inner = support.file '{ "entities": [ {}, { "id": "kid" } ] }'
    local components, patch = { Pos = setmetatable({ y = 1 }, Class) }, { [Pos] = setmetatable({ y = 2 }, Class) }
    w:instantiate(w:prefab { entities = { { prefab = inner, components = components, overrides = { kid = patch } } } })
    local values = {}
    w:query({ Pos }):each(function(_, pos) values[pos.y] = pos.x end)
    eq(values, { 5, 5 })
end

function T.test_dropped_prefabs_do_not_pile_up()
    local text = ('{ "entities": [ { "components": { "Link": { "note": "%s" } } } ] }'):format(("x"):rep(1 << 20))
    local path, most = support.file(text), 0
    for _ = 1, 40 do
        w:prefab(path)
        most = math.max(most, w:memory().total)
    end
    lu.assertTrue(most < 12 << 20, most)
end

function T.test_a_save_and_a_scene_that_are_mixed_up_are_named()
    local save, scene = support.file(), support.file()
    w:save(save)
    w:save_scene(scene)
    raises("this is a binary save, which is read with load", w.load_scene, w, save)
    raises("a JSON scene is read with load_scene", w.load, w, scene)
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
