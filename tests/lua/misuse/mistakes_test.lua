-- Habits from plain Lua, from C and from other libraries: each works, or gets an error that says what would.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w, Vec, Tag, e

function T.setUp()
    w = ecs.new_world()
    Vec, Tag = w:component("Vec", { x = "i32", y = "i32" }), w:tag "Tag"
    e = w:spawn { Vec = { x = 1 }, Tag = true }
end

function T.test_a_type_name_from_c_or_lua_suggests_tides()
    for given, meant in pairs { float = "f32", double = "f64", number = "f64", int = "i32", boolean = "bool" } do
        local hint = ("A.v: no type is named '%s'; did you mean '%s'?"):format(given, meant)
        raises(hint, w.component, w, "A", { v = given })
        raises(hint, w.component, w, "A", { v = ecs.list(given) })
    end
    lu.assertNotStrContains(raises("no type is named 'Vector'", w.get, w, e, "Vector"), "did you mean")
end

function T.test_a_second_type_or_table_is_not_passed_over()
    raises("Tag is one too many", w.remove, w, e, Vec, Tag)
    raises("Tag is one too many", w.remove, w, e, "Vec", "Tag")
    raises("spawn takes one table", w.spawn, w, { Vec = {} }, { Tag = true })
    eq({ w:count(), w:remove(e, assert(Vec, "with a message")) }, { 1, true })
end

function T.test_the_same_type_again_is_no_second_type()
    eq(w:get(e, assert(w:type "Vec", "Vec")).x, 1)
    eq({ w:has(e, next { Tag = Tag }), w:remove(e, next { Tag = Tag }) }, { true, true })
end

function T.test_a_component_that_is_given_no_table_is_named_once()
    raises(": Vec cannot hold true; give a table of fields", function() w:spawn { Vec = true } end)
end

function T.test_a_set_given_by_its_keys_is_told_to_be_a_sequence()
    raises("C.s takes a sequence", support.one, w, { s = ecs.set "i32" }, { s = { [5] = true } })
end

function T.test_an_events_target_must_be_able_to_be_an_entity()
    for _, target in ipairs { 0, -5, 1 << 60 } do
        raises("an event's target must be an entity or nil, not " .. target, w.send, w, Vec, {}, target)
    end
end

function T.test_table_remove_shortens_a_list()
    local fields = { n = ecs.list "i32", e = ecs.list "entity", any = ecs.list "any", v = ecs.list(Vec) }
    local c = support.one(w, fields, { n = { 1, 2, 3 }, e = { e, 9 }, any = { "a" }, v = { { x = 1 }, { x = 2 } } })
    eq({ table.remove(c.n, 1), table.remove(c.n), table.remove(c.n, 2), ecs.copy(c.n) }, { 1, 3, nil, { 2 } })
    eq({ table.remove(c.e, 1), #c.e, c.e[1] }, { e, 1, 9 })
    eq({ table.remove(c.any), table.remove(c.any), #c.any }, { "a", nil, 0 })
    local removed = table.remove(c.v, 1)
    eq(ecs.copy(c.v), { { x = 2, y = 0 } })
    eq(removed.x, 1)
    raises("overwritten, moved or removed", function() removed.x = 5 end)
end

function T.test_table_remove_moves_nil_elements_down()
    local fields = { e = ecs.list "entity", any = ecs.list "any" }
    local c = support.one(w, fields, { e = { 1, nil, 3, 4 }, any = { "a", "b", nil, nil, "e" } })
    eq({ table.remove(c.e, 1), #c.e, ecs.copy(c.e) }, { 1, 3, { nil, 3, 4 } })
    eq({ table.remove(c.any, 1), #c.any, ecs.copy(c.any) }, { "a", 4, { "b", nil, nil, "e" } })
    c.e:push()
    eq({ table.remove(c.e, 3), #c.e, ecs.copy(c.e) }, { 4, 3, { nil, 3 } })
end

function T.test_errors_point_to_the_method_that_was_meant()
    local list = support.one(w, { l = ecs.list(Vec) }, { l = { { x = 2 }, { x = 1 } } }).l
    raises("call a list's methods with ':'", list.push, {})
    raises("query:iter()", pairs, w:query {})
    raises("query:iter()", function()
        for _ in w:query { Vec } do
            error "not reached"
        end
    end)
    w:struct("Config", { n = "i32" })
    local older = w:snapshot()
    local config = w:resource("Config", { n = "i32" })
    w:restore(older)
    raises("a load or a restore left out; world:set_resource makes it again", function() return config.n end)
end

function T.test_printing_a_reference_shows_its_value()
    local c, owner = support.one(w, {
        { "can", w:flags("Can", { "swim", "fly" }) },
        { "by", ecs.map("string", ecs.set "u8") },
        { "mood", w:enum("Mood", { "calm" }) },
        { "held", w:variant("Held", { { "by", "entity" } }) },
        { "notes", ecs.array("any", 3) },
        { "long", ecs.list "i32" },
    }, { can = { "fly" }, by = { a = { 2, 1 }, b = {} }, notes = { 1.5, {} } })
    local shown = "{ can = { 'fly' }, by = { ['a'] = { 2, 1 }, ['b'] = {} }, mood = 'calm', held = { by = nil }, "
    eq(tostring(c), ("C of entity %d %snotes = { 1.5, a table, nil }, long = {} }"):format(owner, shown))
    c.long = { string.byte(("x"):rep(1000), 1, -1) }
    lu.assertStrMatches(tostring(c.long), "C.long of entity %d+ { 120, .*, 120, %.%.%. }")
end

function T.test_a_nil_that_a_script_stores_in_a_list_is_a_value_or_a_mistake()
    local c = support.one(w, { n = ecs.list "i32", e = ecs.list "entity" }, { n = { 1, 2 }, e = { e, e } })
    raises("C.n[1] is i32 and cannot hold nil", function() c.n[1] = nil end)
    c.e[1] = nil
    eq({ #c.n, #c.e }, { 2, 2 })
    w:query({ ecs.readonly "C" }):each(function(_, locked) raises("readonly", table.remove, locked.n) end)
end

function T.test_ipairs_finds_no_positions_where_there_are_none()
    local Mood = w:enum("Mood", { "calm", "wild" })
    local c = support.one(w, {
        names = ecs.map("string", "i32"),
        moods = ecs.set(Mood),
        numbers = ecs.map("i32", "i32"),
        can = w:flags("Can", { "swim" }),
        either = w:variant("Either", { { "n", "i32" } }),
    }, { names = { a = 1 }, moods = { "wild" }, numbers = { 7, 8 } })
    local found = {}
    for _, ref in ipairs { c, c.names, c.moods, c.can, c.either, c.numbers } do
        for _, value in ipairs(ref) do
            found[#found + 1] = value
        end
    end
    eq(found, { 7, 8 })
    raises("C has no field 1", function() return c[1] end)
end

function T.test_the_copy_of_a_variant_that_holds_nil_can_be_written_back()
    local Aim = w:variant("Aim", { { "at", "entity" }, { "note", "any", default = 1 }, { "point", Vec } })
    local c, owner = support.one(w, { aim = Aim })
    local saved = ecs.copy(c)
    eq({ saved, support.keys(c.aim), ecs.equal(c, saved) }, { { aim = { "at" } }, { "at" }, true })
    c.aim = { "note" }
    eq({ ecs.case(c.aim), c.aim.note, ecs.copy(c.aim) }, { "note", nil, { "note" } })
    w:set(owner, "C", saved)
    eq(ecs.case(c.aim), "at")
    raises("Aim has no case 1", function() c.aim = { "point" } end)
end

function T.test_a_table_of_components_inherits_from_its_index_tables()
    w:component("Hp", { n = "i32" })
    local Thing = { Tag = true, Hp = { n = 1 }, describe = print }
    Thing.__index = Thing
    setmetatable(Thing, Thing)
    local Unit = setmetatable({ Vec = { x = 5 }, [w:type "Hp"] = { n = 2 } }, Thing)
    local made = w:spawn(setmetatable({ [Vec] = { y = 3 } }, { __index = Unit }))
    eq({ ecs.copy(w:get(made, Vec)), w:get(made, "Hp").n, w:has(made, Tag) }, { { x = 0, y = 3 }, 2, true })
end

function T.test_a_value_whose_metamethods_turn_its_types_round_is_refused()
    w:struct("B", { n = "i32" })
    local A = w:struct("A", { next = "B" })
    local outer, inner = "A", "B"
    local endless = {}
    setmetatable(endless, {
        __index = function()
            w:struct(outer, { n = "i32" })
            w:struct(inner, { next = outer })
            outer, inner = inner, outer
            return endless
        end,
    })
    raises("kept changing", w.set, w, e, A, endless)
end

function T.test_an_error_from_the_core_in_an_observer_has_the_scripts_line()
    w:observe(Vec, "replace", function() w:set(e, Vec) end)
    local message = raises("nested more than 64 deep", function() w:set(e, Vec) end)
    lu.assertStrMatches(message, ".*mistakes_test.lua:%d+: observers.*")
end

function T.test_a_long_error_keeps_its_traceback()
    w:system { name = "talk", run = function() error(("x"):rep(10000)) end }
    raises("xxx...\nstack traceback:", w.step, w, 1)
end

function T.test_a_vector_field_is_declared_with_the_type_itself()
    raises("no type is named 'vec2'; did you mean ecs.vec2, without quotes?", w.component, w, "B", { pos = "vec2" })
    local message = raises("B.pos is given a vector in place of a type", w.component, w, "B", { pos = ecs.vec3() })
    lu.assertStrContains(message, "{ ecs.vec3, default = ... }")
end

function T.test_the_options_of_a_relation_follow_its_fields()
    raises("R.exclusive is among the fields; a relation's options follow", w.relation, w, "R", { exclusive = true })
    lu.assertNil(w:type "R")
end

function T.test_an_observer_needs_a_query_and_not_its_description()
    raises("must be a type, or a query from world:query, not a table", w.observe, w, { Vec }, "enter", print)
end

function T.test_an_object_in_the_wrong_place_is_called_what_it_is()
    raises("not a phase", w.phase, w, "ai", { after = w:phase "update" })
    raises("not a term", w.query, w, { with = { ecs.readonly(Vec) } })
    raises("not a query", w.destroy, w, w:query { Vec })
    raises("not an observer", w.destroy, w, w:observe(Vec, "add", print))
    raises("not the relation ecs.ChildOf", w.link, w, e, e, ecs.ChildOf)
end

function T.test_a_prefab_gives_the_tree_as_parents()
    if not pcall(w.to_json, w) then return end
    local parts = { { id = "a" }, { components = { [ecs.ChildOf] = "a" } } }
    raises("give the entity a `parent`", w.prefab, w, { entities = parts })
end

support.run("mistakes", T)
