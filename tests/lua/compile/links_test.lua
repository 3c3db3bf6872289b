-- Calls on links give the same in every tier, and those that only read run in kernels.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"
local twins = require "compile.twins"

local T = {}

local function linked_up(scenario)
    return function(world, ids)
        local R = {
            Likes = world:relation("Likes", { n = "i32", x = "f64" }),
            Near = world:relation("Near", { n = "i32" }, { symmetric = true }),
            Aims = world:relation("Aims", {}, { exclusive = true }),
        }
        for k, e in ipairs(ids) do
            for i = 1, k % 5 do
                world:link(e, R.Likes, ids[k * i * 3 % #ids + 1], { n = k + i, x = i / 2 })
            end
            if k % 3 == 0 then world:link(e, R.Near, ids[k % 7 + 1], { n = k }) end
            if k % 4 ~= 0 then world:link(e, R.Aims, ids[k * 7 % #ids + 1]) end
            if k > 1 and k % 6 ~= 0 then world:set_parent(e, ids[k // 2]) end
        end
        for k = 2, #ids, 10 do
            world:unlink(ids[k + 1], R.Likes, (world:target(ids[k + 1], R.Likes)))
        end
        return scenario(world, R.Likes, R.Near, R.Aims, ids)
    end
end

local function reads(scenario) twins.assert_no_exits((twins.run(linked_up(scenario), { frames = 1 }))) end

local function writes(scenario)
    local info = twins.run(linked_up(scenario))
    lu.assertEquals(info.interpreted, 0, info.reason)
end

function T.test_linked()
    reads(function(world, Likes, Near, Aims)
        return function(e, c)
            local liked, near = world:linked(e, Likes, c.other), world:linked(c.other, Near, e)
            c.i = (liked and liked.n or -1) + (near and near.n or 0)
            c.on = world:linked(e, Aims, c.other) == true
        end
    end)
end

function T.test_target_and_source()
    reads(function(world, Likes, _, Aims)
        return function(e, c)
            local target, value = world:target(e, Likes)
            if target then c.x = value.x + world:get(target, "C").k end
            c.other = world:source(e, Aims) or world:target(e, ecs.ChildOf) or e
        end
    end)
end

function T.test_loops()
    reads(function(world, Likes, Near)
        return function(e, c)
            local sum = 0
            for other, value in world:targets(e, Likes) do
                sum = sum * 3 + value.n + other
                for _, near in world:sources(other, Near) do
                    if near.n > 100 then break end
                    sum = sum + near.n
                end
            end
            for child in world:sources(e, ecs.ChildOf) do
                sum = sum + world:get(child, "C").k
            end
            c.i = sum
        end
    end)
end

function T.test_stores_to_values()
    writes(function(world, Likes, Near)
        return function(e, c)
            for _, value in world:sources(e, Likes) do
                value.n = value.n + c.k
            end
            local other, value = world:target(e, Near)
            if other then
                value.n = value.n + 1
                c.i = world:linked(other, Near, e).n
            end
        end
    end)
end

function T.test_references_are_compared_by_link()
    twins.run(linked_up(function(world, Likes, Near)
        return function(e, c)
            local _, first = world:target(e, Likes)
            local same = 0
            for _, value in world:targets(e, Likes) do
                if value == first then same = same + 1 end
            end
            local other, near = world:target(e, Near)
            c.i, c.on = same, other ~= nil and near == world:linked(other, Near, e)
        end
    end))
end

function T.test_linking_and_unlinking_in_loops()
    writes(function(world, Likes, _, Aims)
        return function(e, c)
            for other, value in world:targets(e, Likes) do
                if value.n % 3 == 0 then world:unlink(e, Likes, other) end
                if value == nil or c.k % 11 == 0 then world:link(e, Likes, c.other) end
                world:link(other, Aims, e)
            end
        end
    end)
end

function T.test_mistakes_and_observers()
    twins.run(linked_up(function(world, Likes, _, Aims, ids)
        local heard = 0
        world:observe(Aims, "remove", function(a, b) heard = heard * 31 % 1000003 + a + b end)
        world:observe(Likes, "remove", function(a, _, value) heard = heard + a * value.n end)
        return function(e, c)
            local other, value = world:target(e, Likes)
            world:link(e, Aims, ids[1])
            if c.k % 50 == 49 then world:destroy(other or e) end
            if c.k % 9 == 0 then world:unlink(e, Likes) end
            c.i = value.n
        end, function() return heard end
    end))
end

function T.test_monitors_and_change_filters_hear_of_compiled_changes()
    twins.run(linked_up(function(world, Likes, Near, Aims, ids)
        local heard, hidden = {}, world:spawn()
        world:disable(hidden)
        for i, query in ipairs { world:query { "C" }, world:query { without = { Aims }, with = { Near } } } do
            world:observe(query, "enter", function(e) heard[#heard + 1] = i .. "+" .. e end)
            world:observe(query, "exit", function(e) heard[#heard + 1] = i .. "-" .. e end)
        end
        local changed = world:query { changed_any = { Likes, ecs.ChildOf } }
        return function(e, c)
            local _, value = world:target(e, Likes)
            if value and c.k % 7 == 0 then value.n = value.n + 1 end
            if c.k % 9 == 0 and not world:unlink(e, Aims) then world:link(e, Aims, ids[1]) end
            if c.k == 100 then world:set_parent(ids[200], hidden) end
            if c.k == 110 then world:link(ids[210], ecs.ChildOf, hidden) end
            if c.k == 250 then world:unlink(ids[210], ecs.ChildOf) end
            if c.k == 260 then world:destroy(ids[280 + world:frame()]) end
        end, function()
            local seen = {}
            changed:each(function(e) seen[#seen + 1] = e end)
            return { table.concat(heard, " "), seen }
        end
    end))
end

function T.test_vectors_and_methods_of_values()
    writes(function(world, _, _, _, ids)
        local Rope = world:relation("Rope", { offset = ecs.vec2, turns = ecs.list "i32" })
        world:methods(Rope, { length = function(rope) return rope.offset:length() + #rope.turns end })
        for k, e in ipairs(ids) do
            world:link(e, Rope, ids[k // 2 + 1], { offset = ecs.vec2(k, 1), turns = { k } })
        end
        return function(e, c)
            for _, rope in world:sources(e, Rope) do
                c.x = c.x + rope:length()
                if c.k % 4 == 0 then
                    rope.offset = rope.offset * 2
                    rope.turns:push(c.k)
                end
            end
        end
    end)
end

function T.test_searches_with_links()
    twins.run(linked_up(function(world, Likes, _, Aims)
        local query = world:query { "C", ecs.via(Aims, "C"), with = { Likes }, at = { "C", "vel" } }
        return function(e, c)
            for other, _, aimed in query:near(c.vel, 3) do
                c.i = c.i + other + aimed.k
            end
            if c.k % 40 == 0 then world:unlink(e, Likes) end
        end
    end))
end

function T.test_via()
    local hashes = {}
    for mode, compile in ipairs { false, true } do
        local world <close> = ecs.new_world { compile = compile }
        local Pos, Goal = world:component("Pos", { x = "f64" }), world:component("Goal", { x = "f64" })
        local Aims = world:relation("Aims", {}, { exclusive = true })
        local ids = world:spawn_many(300, { Pos = { x = 1 } })
        for k, e in ipairs(ids) do
            if k % 3 > 0 then world:set(e, Goal, { x = k }) end
            if k % 5 > 0 then world:link(e, Aims, ids[k // 4 + 1]) end
            if k > 1 then world:set_parent(e, ids[k - 1]) end
        end
        local function system(name, query, each) return world:system { name = name, query = query, each = each } end
        local goal = ecs.optional(ecs.readonly(ecs.via(Aims, Goal)))
        local chase = system("chase", { Pos, goal }, function(_, p, g) p.x = p.x + (g and g.x or 0.5) end)
        local push = system("push", { Pos, ecs.via(Aims, Pos) }, function(_, p, other) other.x = other.x + p.x end)
        local down = { Pos, ecs.via(ecs.ChildOf, Pos), order = "parents_first" }
        local chain = system("chain", down, function(_, p, above) p.x = p.x + above.x end)
        world:step(1)
        if compile then
            twins.assert_no_exits(chase:info())
            lu.assertEquals({ push:info().interpreted, chain:info().interpreted }, { 0, 0 })
        end
        hashes[mode] = world:hash()
    end
    lu.assertEquals(hashes[2], hashes[1])
end

support.run("links", T)
