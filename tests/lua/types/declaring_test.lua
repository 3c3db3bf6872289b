-- Declaring types, and what their handles show.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w

function T.setUp() w = ecs.new_world() end

local function column(list, key)
    local values = {}
    for i, item in ipairs(list) do
        values[i] = item[key]
    end
    return values
end

function T.test_listed_fields_are_laid_out_as_in_c()
    local Mixed = w:struct("Mixed", { { "a", "u8" }, { "b", "f64" }, { "c", "u16", default = 3, label = "C" } })
    eq({ Mixed.name, Mixed.kind, Mixed.size, Mixed.align, Mixed.native }, { "Mixed", "struct", 24, 8, false })
    eq(column(Mixed.fields, "offset"), { 0, 8, 16 })
    eq(Mixed.fields[3], { name = "c", type = w:type "u16", offset = 16, default = 3, label = "C" })
    eq({ Mixed.fields[1].type.kind, tostring(Mixed), Mixed.members, Mixed.element }, { "u8", "Mixed" })
    raises("no property 'feilds'", function() return Mixed.feilds end)
end

function T.test_keyed_fields_have_one_order()
    eq(
        column(w:struct("Keyed", { z = "f32", flag = "bool", a = "f32", wide = "f64" }).fields, "name"),
        { "wide", "a", "z", "flag" }
    )
end

function T.test_handles_of_containers_and_variants()
    local Vec = w:struct("Vec", { x = "f32" })
    local given = { ecs.array(Vec, 3), ecs.list "Vec", ecs.map("string", ecs.list "i8"), ecs.set "entity" }
    local All = w:struct("All", { { "a", given[1] }, { "l", given[2] }, { "m", given[3] }, { "s", given[4] } })
    local declared = column(All.fields, "type")
    for _, types in ipairs { declared, given } do
        eq(column(types, "kind"), { "array", "list", "map", "set" })
        eq(
            { types[1].length, types[1].element, types[3].key.kind, types[3].element.element.name },
            { 3, Vec, "string", "i8" }
        )
    end
    for i, type in ipairs(given) do
        lu.assertTrue(type == declared[i] and rawequal(w:type(type), declared[i]), type.name)
    end
    local Shape = w:variant("Shape", { { "dot", Vec, label = "Dot" }, { "size", "f32" } })
    eq(
        { Shape.kind, column(Shape.cases, "name"), Shape.cases[1].type, Shape.cases[1].label },
        { "variant", { "dot", "size" }, Vec, "Dot" }
    )
end

function T.test_attributes_of_types_and_members()
    local Unit = w:component("Unit", { hp = "i32" }, { category = "People", hidden = true, meta = { icon = print } })
    local Element = w:enum(
        "Element",
        { { "fire", label = "Fire", meta = { hot = true } }, "ice" },
        { tooltip = "Of spells" }
    )
    eq(
        { Unit.category, Unit.hidden, Unit.meta.icon, w:tag("Flag", { label = "A flag" }).label },
        { "People", true, print, "A flag" }
    )
    eq(
        Element.member_list,
        { { name = "fire", value = 0, label = "Fire", meta = { hot = true } }, { name = "ice", value = 1 } }
    )
    eq(Element.tooltip, "Of spells")
    w:component("Unit", { hp = "i32" })
    eq({ Unit.category, Unit.meta }, {})
end

function T.test_bad_declarations_name_the_place_and_register_nothing()
    local hash = w:hash()
    for text, fields in pairs {
        ["Bad.v has the unknown key 'tip'"] = { v = { "i32", tip = "" } },
        ["Bad.v's min must be a number"] = { v = { "i32", min = "0" } },
        ["Bad.v's meta must be a table"] = { v = { "i32", meta = 1 } },
        ["Bad.v: no type is named 'Nope'"] = { v = ecs.list "Nope" },
        ["Bad.v: the type Far belongs to another world"] = { v = ecs.new_world():tag "Far" },
        ["Bad.v: a type is a handle or a name"] = { v = {} },
        ["Bad.v[1] is u8"] = { v = { ecs.list "u8", default = { -1 } } },
        ["all keyed by name, or all listed"] = { { "a", "u8" }, b = "u8" },
        ["field 1 of Bad"] = { "a" },
        ["Bad.a"] = { { "a", "u8" }, { "a", "u8" } },
        ["Bad.huge"] = { huge = ecs.array(ecs.array("f64", 1 << 20), 1 << 20) },
        ["the fields of Bad must be a table"] = "i32",
    } do
        raises(text, w.component, w, "Bad", fields)
    end
    raises("Bad", w.component, w, "Bad", {}, { default = 1 })
    raises("Bad", w.enum, w, "Bad", {})
    raises("Bad.a", w.enum, w, "Bad", { a = 1.5 })
    raises("Bad", w.enum, w, "Bad", { "a", "a" })
    for _, name in ipairs { "", "f32", "a\0b", 5 } do
        lu.assertError(w.tag, w, name)
    end
    for _, length in ipairs { 0, -1, 1 << 40, 1.5, "2" } do
        raises("length", ecs.array, "u8", length)
    end
    eq({ w:types(), w:hash() }, { {}, hash })
end

function T.test_no_type_contains_itself_or_nests_without_end()
    local Node = w:struct("Node", { n = "i32" })
    raises("Node.kids", w.struct, w, "Node", { kids = ecs.list(Node) })
    raises("64", function()
        local type = "i32"
        for _ = 1, 100 do
            type = ecs.list(type)
        end
    end)
end

function T.test_types_lists_handles_in_declaration_order()
    local declared = { w:tag "Z", w:enum("E", { "a" }), w:event("A", { l = ecs.list "i32" }), w:event "Bare" }
    lu.assertTrue(rawequal(w:tag "Z", declared[1]) and rawequal(w:type "A", declared[3]))
    eq({ w:types(), w:type "Nope", declared[1].kind, declared[1].fields }, { declared, nil, "struct", {} })
end

function T.test_any_struct_and_only_a_struct_is_a_component()
    local e = w:spawn { [w:struct("Plain", { n = "i32" })] = { n = 1 } }
    eq(w:get(e, "Plain").n, 1)
    for _, type in ipairs { w:enum("E", { "a" }), "i32", ecs.list "i32" } do
        lu.assertError(w.set, w, e, type)
        lu.assertError(w.spawn, w, { [type] = {} })
        lu.assertError(w.set_resource, w, type)
        lu.assertError(w.query, w, { type })
    end
end

function T.test_five_thousand_types()
    local values = {}
    for i = 1, 5000 do
        values[w:component("T" .. i, { n = "i32" })] = i % 10 == 0 and { n = i } or nil
    end
    local e = w:spawn(values)
    eq({ #w:types(), #support.keys(w:inspect(e)), w:get(e, "T4990").n, w:has(e, "T4999") }, { 5000, 500, 4990, false })
end

support.run("declarations", T)
