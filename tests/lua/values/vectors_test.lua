-- Vectors and quaternions, as values and in fields.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local vec2, vec3, quat = ecs.vec2, ecs.vec3, ecs.quat
local T = {}
local w

function T.setUp() w = ecs.new_world() end

local function is(v, ...) eq({ v:unpack() }, { ... }) end

local function near(v, ...) lu.assertAlmostEquals({ v:unpack() }, { ... }, 1e-12) end

local function body(value) return support.one(w, { pos = vec3, aim = vec2, rot = quat, data = "any" }, value) end

function T.test_a_vector_from_a_link_writes_to_that_link()
    local world = ecs.new_world()
    local Spring = world:relation("Spring", { rest = ecs.vec2 })
    local from, first, second = world:spawn(), world:spawn(), world:spawn()
    world:link(from, Spring, first)
    world:link(from, Spring, second)
    local rests = {}
    for target, spring in world:targets(from, Spring) do
        rests[target] = spring.rest
    end
    local near_rest, far_rest = rests[first], rests[second]
    near_rest.x, far_rest.y = 1, 2
    lu.assertEquals(tostring(world:linked(from, Spring, first).rest), "vec2(1.0, 0.0)")
    lu.assertEquals(tostring(world:linked(from, Spring, second).rest), "vec2(0.0, 2.0)")
    world:unlink(from, Spring, first)
    lu.assertErrorMsgContains("is gone", function() rests[first].x = 3 end)
end

function T.test_constructors_take_numbers_or_anything_with_the_coordinates()
    is(vec3(), 0, 0, 0)
    is(quat(), 0, 0, 0, 1)
    is(vec2(quat(1, 2, 3, 4)), 1, 2)
    is(vec2 { x = 1, y = 2, name = "p" }, 1, 2)
    eq({ math.type(vec2(1, 2).x), 1 / vec2(-0.0, 0).x }, { "float", -math.huge })
    eq({ tostring(vec3(1, 2.5, -3)), support.keys(vec3()), vec2().z }, { "vec3(1.0, 2.5, -3.0)", { "x", "y", "z" } })
    raises("the y of a vec2 must be a number, not nil", vec2, 1)
    raises("not nil", vec2, nil)
    raises("x, y and z, not a vec2", vec3, vec2())
end

function T.test_operators_and_methods()
    local a, b = vec2(6, -8), vec3(1, 2, 2)
    is((a + { x = 1, y = 1 }) * 2 - vec2(4, 0) / vec2(2, 1), 12, -14)
    is(-(3 * b) * b, -3, -12, -12)
    eq({ a:length(), b:length_squared(), a:distance(vec2(6, 0)), b:dot(b), a:cross(vec2(1, 0)) }, { 10, 9, 8, 9, 8 })
    is(b:cross(vec3(0, 0, 1)), 2, -1, 0)
    is(a:normalized(), 0.6, -0.8)
    is(vec3():normalized(), 0, 0, 0)
    is(a:clamped(5), 3, -4)
    is(b:lerp(vec3(3, 2, 0), 0.5), 2, 2, 1)
    near(a:rotated(math.pi / 2), 8, 6)
    eq(vec2(-1, 0):angle(), math.pi)
    eq({ a == vec2(6, -8), a == vec3(6, -8, 0), a == { x = 6, y = -8 } }, { true, false, false })
    raises("an operand of + must be a vec2, or have the numbers x and y, not a vec3", function() return a + b end)
    raises("zero or more", a.clamped, a, -1)
    raises("zero or more", b.clamped, b, 0 / 0)
end

function T.test_quaternions()
    local X, Z = vec3(1, 0, 0), vec3(0, 0, 5)
    local quarter = quat.axis_angle(Z, math.pi / 2)
    near(quarter * X, 0, 1, 0)
    near(quat.axis_angle(X, math.pi / 2) * quarter * X, 0, 0, 1)
    near(quarter * 3 * (quarter * 3):inverse(), 0, 0, 0, 1)
    near(quat():slerp(-quarter, 1 / 3) * X, math.sqrt(0.75), 0.5, 0)
    is(quat.axis_angle(vec3(), 1), 0, 0, 0, 1)
    local point = support.one(w, { x = "f32", y = "f32", z = "i32" }, { x = 1 })
    near(quarter * point, 0, 1, 0)
    near(
        quarter * w:resource("Turn", { x = "f64", y = "f64", z = "f64", w = { "f64", default = 1 } }),
        quarter:unpack()
    )
end

function T.test_a_mistake_names_the_line_of_the_script()
    local line = debug.getinfo(1, "l").currentline + 1
    raises("vectors_test.lua:" .. line .. ": the argument of dot", function() return (vec2():dot(5)) end)
end

function T.test_the_types_belong_to_no_world_and_leave_their_names_free()
    local Own = w:struct("vec2", { u = "i32" })
    local C = w:component("C", { { "a", vec2 }, { "b", "vec2" }, { "c", ecs.list(quat) } })
    eq({ C.fields[1].type == vec2, C.fields[2].type == Own, C.fields[3].type.name }, { true, true, "list<ecs.quat>" })
    eq({ vec3.name, vec3.kind, vec3.size, w:type(vec3).size }, { "ecs.vec3", "struct", 12, 12 })
    eq(ecs.typeof(w:get(w:spawn { C = {} }, C).b), Own)
end

function T.test_a_vector_is_taken_wherever_a_table_is()
    local Spot = w:component("Spot", { x = "i32", y = "f64", path = ecs.list(vec2), by = ecs.map("string", "f32") })
    local e = w:spawn { Spot = vec2(1, 0.1) }
    local spot = w:get(e, Spot)
    spot.path, spot.by = { vec2(1, 2), { y = 4 } }, vec2(5, 6)
    w:patch(e, Spot, vec2(2, 0.1))
    eq({ spot.x, spot.y, spot.path[2] == vec2(0, 4), spot.by.y }, { 2, 0.1, true, 6 })
    eq({ ecs.equal(spot.path[1], vec2(1, 2)), ecs.equal(spot.path[1], { x = 1, y = 2 }) }, { true, true })
    raises("Spot.x is i32", w.set, w, e, Spot, vec2(0.5, 0))
    raises("Spot has no field 'z'", w.set, w, e, Spot, vec3())
    local inherited = setmetatable({ path = { vec3() } }, { __index = {} })
    raises("Spot.path[1] is ecs.vec2 and cannot hold a vec3", w.set, w, e, Spot, inherited)
    raises("cannot hold a vec2", body, { pos = vec2() })
end

function T.test_a_field_reads_as_a_value_and_a_coordinate_is_written_back()
    local b, e = body { pos = vec3(1, 2, 3) }
    local before = b.pos
    b.pos = b.pos * 2
    before.x = 0.1
    is(before, 0.1, 2, 3)
    is(b.pos, string.unpack("f", string.pack("f", 0.1)), 4, 6)
    b.data = before
    for _, copy in ipairs { vec3(before), ecs.copy(before), ecs.copy(b).pos, b.data } do
        copy.y = 9
    end
    eq({ b.pos.y, before.y, b.data.y }, { 4, 2, 9 })

    raises("C.pos.x is readonly", function() select(2, w:query({ ecs.readonly "C" }):first()).pos.x = 1 end)
    raises("C.pos.y is f32", function() before.y = "1" end)
    w:component("C", { place = { vec3, was = "pos" } })
    before.z = 7
    eq(b.place.z, 7)
    w:destroy(e)
    raises("was destroyed", function() before.z = 8 end)
    is(before, 0.1, 2, 7)
end

function T.test_an_element_is_written_back_while_its_place_is_there()
    local Aim = w:variant("Aim", { { "at", vec2 }, { "none", "bool" } })
    local c = support.one(w, { list = ecs.list(vec2), map = ecs.map("string", vec2), aim = Aim })
    c.list, c.map = { vec2(3, 0), vec2(1, 0) }, { home = vec2() }
    c.list:sort(function(p, q) return p.x < q.x end)
    local read = { c.list[2], select(2, pairs(c.map)()), c.aim.at }
    for i, v in ipairs(read) do
        v.y = i
    end
    eq({ c.list[2].x, c.list[2].y, c.map.home.y, c.aim.at.y }, { 3, 1, 2, 3 })
    is(c.list:remove(), 3, 1)
    c.map.home, c.aim.none = nil, true
    for _, v in ipairs(read) do
        raises("which this vector was read from, is gone", function() v.y = 0 end)
    end
end

local function route()
    local c, e = support.one(w, { list = ecs.list(vec2), map = ecs.map("string", vec2), slots = ecs.array(vec2, 2) })
    c.list, c.map, c.slots = { vec2(3, 0), vec2(1, 0), vec2(2, 0) }, { home = vec2() }, { vec2(2, 0), vec2(1, 0) }
    return c, e
end

local function by_x(p, q) return p.x < q.x end

function T.test_a_store_raises_once_its_element_has_moved_or_gone()
    for _, change in ipairs {
        function(c) c.list:remove(1) end,
        function(c) c.list:insert(1, vec2()) end,
        function(c) c.list:swap(1, 3) end,
        function(c) c.list:sort(by_x) end,
        function(c) c.list:clear() end,
        function(c) table.remove(c.list, 1) end,
        function(c) table.insert(c.list, 1, vec2()) end,
        function(c) table.sort(c.list, by_x) end,
        function(c) table.move(c.list, 2, 3, 1) end,
        function(c) c.list = { vec2() } end,
        function(_, e) w:set(e, "C", { list = { vec2() } }) end,
        function() w:restore(w:snapshot()) end,
    } do
        local c, e = route()
        local first = c.list[1]
        change(c, e)
        c.list:push(vec2())
        local hash = w:hash()
        raises("C.list[1], which this vector was read from, is gone or has moved", function() first.y = 9 end)
        eq(w:hash(), hash)
        is(first, 3, 0)
    end
    local c = route()
    local home, slot = c.map.home, c.slots[1]
    c.map.home = nil
    c.map.home = vec2()
    table.sort(c.slots, by_x)
    raises("is gone or has moved", function() home.x = 1 end)
    raises("is gone or has moved", function() slot.x = 1 end)
end

function T.test_a_store_reaches_an_element_that_has_stayed()
    local c = route()
    local first, again, home, slot = c.list[1], c.list[1], c.map.home, c.slots[2]
    c.list:swap(2, 3)
    table.remove(c.list, 2)
    for i = 1, 40 do
        c.list:push(vec2())
        c.map["key" .. i] = vec2()
    end
    c.list[1], c.map.home = vec2(7, 7), vec2(7, 7)
    collectgarbage()
    w:component("C", { more = "i32", list = ecs.list(vec2), map = ecs.map("string", vec2), slots = ecs.array(vec2, 2) })
    first.x, again.y, home.y, slot.y = 4, 5, 6, 8
    is(c.list[1], 4, 5)
    is(c.map.home, 7, 6)
    is(c.slots[2], 1, 8)
end

function T.test_a_table_in_an_any_takes_copies_of_the_vectors_of_fields()
    local b, e = body { pos = vec3(1, 2, 3) }
    for _, padding in ipairs { 0, 500 } do
        for _, store in ipairs {
            function(data) b.data = data end,
            function(data) w:patch(e, "C", { data = data }) end,
            function(data) w:spawn { C = { data = data } } end,
        } do
            local pos, free = b.pos, vec2()
            local data = { p = pos, deep = { { pos } }, free = free }
            data.cycle = data
            for i = 1, padding do
                data[i] = { i }
            end
            store(data)
            store(data)
            data.p.x = 9
            pos.y = padding
            is(b.pos, 1, padding, 3)
            eq({ data.deep[1][1].x, rawequal(data.p, pos), rawequal(data.free, free) }, { 9, false, true })
        end
    end
    local kept = { b.pos }
    b.data = kept
    lu.assertIs(b.data, kept)
end

function T.test_a_table_that_looks_like_a_saved_vector_stays_a_table()
    local function lookalikes()
        return {
            { __vector = true, x = 1, y = 2 },
            { ___vector = true, x = 1.5, y = 2, z = 3, w = 4 },
            { __vector = true, ___vector = true, x = 1, y = 2 },
            { __vector = 1, x = 1, y = 2 },
        }
    end
    local b, e = body { data = lookalikes() }
    local hash, snapshot, path = w:hash(), w:snapshot(), support.file()
    w:save(path)
    local ways = { function() w:restore(snapshot) end, function() w:load(path) end }
    if pcall(w.to_json, w) then ways[3] = function() w:from_json(w:to_json()) end end
    for i, refill in ipairs(ways) do
        refill()
        eq(w:get(e, "C").data, lookalikes())
        if i < 3 then eq(w:hash(), hash) end
    end
    eq(w:get(w:clone(e), "C").data, lookalikes())
    b.data = { __vector = true, x = 1.0, y = 2.0 }
    hash, b.data = w:hash(), vec2(1, 2)
    lu.assertNotEquals(w:hash(), hash)
    local Marked = w:resource("Marked", { __vector = { "bool", default = true }, x = "i32", y = "i32" })
    eq(ecs.copy(Marked), { __vector = true, x = 0, y = 0 })
end

function T.test_a_vector_type_is_no_component_by_name_either()
    local _, e = body { aim = vec2() }
    local why = "can only be the type of a field"
    for _, method in ipairs { "add", "get", "has", "remove" } do
        raises(why, w[method], w, e, "ecs.vec2")
    end
    raises(why, w.spawn, w, { ["ecs.vec2"] = {} })
    raises(why, w.query, w, { "ecs.quat" })
    if pcall(w.to_json, w) then
        raises(why, function() w:instantiate(w:prefab { entities = { { components = { ["ecs.vec2"] = {} } } } }) end)
    end
    eq(w:component("Named", { at = "ecs.vec2" }).fields[1].type, vec2)
end

function T.test_nil_is_called_nil_where_an_entity_is_needed()
    for _, method in ipairs { "disable", "enable", "clone", "set_name", "set_parent" } do
        raises(" nil, which is no entity", w[method], w, nil)
    end
end

function T.test_vectors_are_state_in_fields_and_in_any()
    local b, e = body { pos = vec3(1, 2, 3), data = { turn = quat(1, 2, 3, 0.1) } }
    local other = w:spawn { C = { data = b.pos } }
    local hash, snapshot, path = w:hash(), w:snapshot(), support.file()
    w:save(path)
    w:get(other, "C").data.x = 5
    lu.assertNotEquals(w:hash(), hash)
    w:get(other, "C").data.x = 1
    eq(w:hash(), hash)
    local ways = { function(world) world:restore(snapshot) end, function(world) world:load(path) end }
    if pcall(w.to_json, w) then
        ways[3] = function(world)
            world:component("C", { pos = vec3, aim = vec2, rot = quat, data = "any" })
            world:from_json(w:to_json())
        end
    end
    for _, fill in ipairs(ways) do
        local world = ecs.new_world()
        fill(world)
        is(world:get(e, "C").pos, 1, 2, 3)
        is(world:get(e, "C").rot, 0, 0, 0, 1)
        is(world:get(e, "C").data.turn, 1, 2, 3, 0.1)
        is(world:get(other, "C").data, 1, 2, 3)
    end
end

function T.test_prefabs_and_the_schema_know_vectors()
    local b = body { pos = vec3(1, 2, 3) }
    if not pcall(w.to_json, w) then lu.skip "this build has no JSON" end
    for _, value in ipairs { b, { pos = b.pos } } do
        is(w:get(w:instantiate(w:prefab { entities = { { components = { C = value } } } }), "C").pos, 1, 2, 3)
    end
    lu.assertStrContains(w:schema(), '"x-vector": "quat"')
end

function T.test_math_has_its_own_functions_and_the_rest_of_the_library()
    local m = ecs.math
    eq(
        { m.sin(1e22), m.pow(-2, 3), m.log(1000, 10), m.atan(0, -1), m.exp(0) },
        { -0.8522008497671888, -8, 3, math.pi, 1 }
    )
    eq({ m.floor, m.pi, m.random, m.randomseed }, { math.floor, math.pi })
    raises("number expected", m.pow, 2)
end

support.run("vectors", T)
