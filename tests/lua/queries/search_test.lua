-- Searching by place, as a script sees it. compile/search_test.lua compares the tiers.
local ecs = require "ecs"
local lu = require "luaunit"

local eq = lu.assertEquals
local T = {}
local ORIGIN, NAN = { x = 0, y = 0 }, 0 / 0
local world, Pos, placed

function T.setUp()
    world = ecs.new_world()
    Pos = world:component("Pos", { x = "f64", y = "f64" })
    placed = world:query { Pos, at = Pos }
end

local function put(x, y) return world:spawn { Pos = { x = x, y = y or 0 } } end

local function listed(loop)
    local ids = {}
    for e in loop do
        ids[#ids + 1] = e
    end
    return ids
end

local function found(loop)
    local ids = listed(loop)
    table.sort(ids)
    return ids
end

-- Enough bystanders that the index follows single changes, and is not simply built again.
local function add_bystanders()
    for i = 1, 500 do
        put(1000 + i, i % 7)
    end
end

function T.test_edges_count_and_a_point_is_anything_with_coordinates()
    local center, edge = put(0), put(3, 4)
    put(NAN)
    put(math.huge)
    eq(found(placed:near(ORIGIN, 5)), { center, edge })
    eq(found(placed:near(ecs.vec3(0, 0, 9), 4.999)), { center })
    eq(found(placed:near(world:get(edge, Pos), math.huge)), { center, edge })
    eq(found(placed:inside(ecs.vec2(3, 4), setmetatable({}, { __index = { x = 3, y = 4 } }))), { edge })
    eq(
        { listed(placed:inside(ecs.vec2(3, 4), ORIGIN)), listed(placed:near({ x = NAN, y = 0 }, math.huge)) },
        { {}, {} }
    )
    eq({ placed:nearest(ecs.vec2(1.5, 2), 2.5) }, { center, world:get(center, Pos) })
    lu.assertNil(placed:nearest(ecs.vec2(1.5, 2), 2.4))
end

function T.test_at_follows_a_path_and_requires_its_type()
    local Rig = world:component("Rig", { arm = world:struct("Arm", { tip = ecs.vec3 }) })
    local low, high = world:spawn { Rig = {}, Pos = {} }, world:spawn { Rig = { arm = { tip = { z = 9 } } }, Pos = {} }
    put(0)
    local q = world:query { Pos, at = { Rig, "arm.tip" } }
    eq({ q:count(), found(q:near(ecs.vec3(), 1)), (q:nearest(ecs.vec3(0, 0, 5), 9)) }, { 2, { low }, high })
    local system = world:system { name = "count", query = { Pos, at = { Rig, "arm.tip" } }, each = function() end }
    world:step(1)
    eq(system:info().entities, 2)
end

function T.test_outside_systems_every_kind_of_change_is_seen()
    add_bystanders()
    local e, snapshot = put(50), world:snapshot()
    local function expect(x, ids) eq(found(placed:near({ x = x, y = 0 }, 0.5)), ids) end
    local moves = {
        function(x) world:get(e, Pos).x = x end,
        function(x) world:set(e, Pos, { x = x }) end,
        function(x) world:patch(e, Pos, { x = x }) end,
        function(x)
            placed:each(function(id, p) p.x = id == e and x or p.x end)
        end,
        function(x)
            world:system { name = "move", run = function() world:get(e, Pos).x = x end }
            world:step(1)
        end,
    }
    for x, move in ipairs(moves) do
        move(x)
        expect(x, { e })
        expect(x - 1, {})
    end
    local copy = world:clone(e)
    expect(#moves, { e, copy })
    world:remove(e, Pos)
    expect(#moves, { copy })
    world:restore(snapshot)
    expect(50, { e })
end

function T.test_a_turn_keeps_the_positions_of_its_first_search()
    local leaver, comer, doomed, seen = put(1), put(60), put(2), {}
    local function look() seen[#seen + 1] = found(placed:near(ORIGIN, 5)) end
    world:system {
        name = "first",
        run = function()
            look()
            world:get(leaver, Pos).x, world:get(comer, Pos).x = 70, 0
            world:destroy(doomed)
            world:tag "Late"
            look()
        end,
    }
    world:system { name = "second", run = look }
    world:step(1)
    eq(seen, { { leaver, doomed }, { leaver }, { comer } })
end

function T.test_links_decide_what_matches()
    local Owns, Flag = world:relation("Owns", {}), world:component("Flag", { n = "i32" })
    add_bystanders()
    local a, b, c, target = put(1), put(2), put(3), world:spawn { Flag = { n = 7 }, Pos = { x = 500 } }
    world:link(b, Owns, target)
    world:step(1)
    local owners, others = world:query { with = { Owns }, at = Pos }, world:query { without = { Owns }, at = Pos }
    local flagged = world:query { ecs.via(Owns, Flag), ecs.via(Owns, Pos), at = Pos }
    local function all()
        return { found(owners:near(ORIGIN, 5)), found(others:near(ORIGIN, 5)), found(flagged:near(ORIGIN, 5)) }
    end
    eq(all(), { { b }, { a, c }, { b } })
    eq(select(2, flagged:nearest(ORIGIN, 5)).n, 7)
    for e in others:near(ORIGIN, math.huge) do
        if e ~= a and e ~= target then world:link(e, Owns, target) end
    end
    world:link(world:spawn(), Owns, target)
    eq({ all(), flagged:count() }, { { { b, c }, { a }, { b, c } }, 502 })
    world:remove(target, Flag)
    eq(all(), { { b, c }, { a }, {} })
    world:add(target, Flag)
    eq(all(), { { b, c }, { a }, { b, c } })
    world:unlink(c, Owns)
    eq(all(), { { b }, { a, c }, { b } })
    world:destroy(target)
    eq(all(), { {}, { a, b, c }, {} })
end

function T.test_disabled_entities_are_hidden_and_order_is_ignored()
    add_bystanders()
    local parent, child, other = put(3), put(2), put(1)
    world:set_parent(child, parent)
    local both = world:query { at = Pos, disabled = true, order = { { Pos, "x" } } }
    local order = listed(placed:near(ORIGIN, 5))
    world:disable(parent)
    eq({ listed(placed:near(ORIGIN, 5)), listed(both:near(ORIGIN, 5)) }, { { other }, order })
    world:step(1)
    world:set_parent(child, other)
    eq(found(placed:near(ORIGIN, 5)), { child, other })
    world:enable(parent)
    eq(listed(placed:near(ORIGIN, 5)), order)
end

function T.test_the_indexes_of_dropped_queries_are_collected()
    world:spawn_many(20000, { Pos = {} })
    local kept, alive = setmetatable({}, { __mode = "v" }), 0
    for i = 1, 60 do
        local q = world:query { at = Pos }
        kept[i] = q:nearest(ORIGIN, 1) and q
    end
    for _ in pairs(kept) do
        alive = alive + 1
    end
    lu.assertTrue(alive < 20, alive .. " are left")
end

function T.test_searching_changes_neither_the_hash_nor_a_later_order()
    local function play(looks)
        T.setUp()
        local ids = {}
        for i = 1, 300 do
            ids[i] = put(world:random() * 40, world:random() * 40)
        end
        for i = 1, 200 do
            if looks then placed:nearest(ORIGIN, i) end
            world:get(ids[i], Pos).x = world:random() * 40
            if i % 9 == 0 then world:clone(ids[i]) end
            if i % 7 == 0 then world:destroy(ids[i]) end
        end
        return { world:hash(), listed(placed:near(ORIGIN, 30)), listed(placed:inside(ORIGIN, ecs.vec2(9, 9))) }
    end
    eq(play(true), play(false))
end

function T.test_accept_is_asked_nearest_first_and_may_raise()
    local ids, asked = { put(3), put(-1), put(1), put(2) }, {}
    lu.assertNil(placed:nearest(ORIGIN, 9, function(e) asked[#asked + 1] = e end))
    eq(asked, { ids[2], ids[3], ids[4], ids[1] })
    lu.assertErrorMsgContains("fussy", placed.nearest, placed, ORIGIN, 9, function() error "fussy" end)
    lu.assertError(placed.nearest, placed, ORIGIN, 9, function() world:close() end)
    eq((placed:nearest(ORIGIN, 9, function(_, p) return p.x > 1 end)), ids[4])
end

function T.test_a_migration_may_move_or_remove_the_coordinates()
    add_bystanders()
    local e = put(2)
    eq(found(placed:near(ORIGIN, 2)), { e })
    world:component("Pos", { { "z", "f32", default = 5 }, { "y", "f32" }, { "x", "i32" } })
    eq({ found(placed:near(ecs.vec3(), 2)), found(placed:near(ecs.vec3(0, 0, 5), 2)) }, { {}, { e } })
    world:component("Pos", { x = "i32" })
    lu.assertErrorMsgContains("Pos.y", placed.near, placed, ORIGIN, 1)
    lu.assertErrorMsgContains("Pos.y", placed.count, placed)
    lu.assertErrorMsgContains("Pos.y", placed.first, placed)
    world:component("Pos", { x = "i32", y = "i32" })
    eq(found(placed:near(ORIGIN, 2)), { e })
end

-- So many leave that the index sets them aside, and then some come back, at the positions that the turn began with.
function T.test_the_nearest_is_right_while_many_leave_and_return()
    world:component("Taken", {})
    local free, ids, gone = world:query { without = { "Taken" }, at = Pos }, {}, {}
    for i = 1, 900 do
        ids[i] = put(i % 2 == 0 and i or -i)
    end
    world:system {
        name = "take",
        run = function()
            for i, e in ipairs(ids) do
                eq(free:nearest(ORIGIN, math.huge), e)
                world:get(e, Pos).x = 5000 + i
                if i % 3 == 0 then
                    world:destroy(e)
                else
                    world:set(e, "Taken")
                    gone[#gone + 1] = e
                end
                if i % 290 == 0 then
                    world:remove(gone[7], "Taken")
                    eq(found(free:near(ORIGIN, i)), { gone[7] })
                    eq(free:nearest(ORIGIN, math.huge), gone[7])
                    world:set(gone[7], "Taken")
                end
            end
            lu.assertNil(free:nearest(ORIGIN, math.huge))
        end,
    }
    world:step(1)
    world:remove(gone[9], "Taken")
    eq({ free:nearest(ORIGIN, 5000), free:nearest(ORIGIN, 6000) }, { nil, gone[9] })
end

function T.test_mistakes_are_named()
    local raises = lu.assertErrorMsgContains
    raises("radius", placed.near, placed, ORIGIN, -1)
    raises("radius", placed.nearest, placed, ORIGIN, NAN)
    raises("the y of the point of near", placed.near, placed, { x = 1 }, 1)
    raises("the high corner of inside", placed.inside, placed, ORIGIN, 5)
    raises("function", placed.nearest, placed, ORIGIN, 1, true)
    raises("no `at`", placed.near, world:query { Pos }, ORIGIN, 1)
    raises("change filter", world.query, world, { at = Pos, changed = { Pos } })
    raises("'place'", world.query, world, { at = { Pos, "place" } })
    raises("Pos.x", world.query, world, { at = { Pos, "x" } })
    raises("`at`", world.query, world, { at = { Pos, "x", "y" } })
end

require("support").run("search", T)
