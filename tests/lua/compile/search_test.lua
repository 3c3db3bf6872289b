-- Searches by place give the same in every tier, and run in kernels.
local ecs = require "ecs"
local lu = require "luaunit"

local BLOCKS = os.getenv "TIDE_COMPILE" ~= "general"
local T = {}

-- Even, with a clump and a pile, so that entities have very different numbers of neighbours.
local function populate(world, size)
    local Point = world:struct("Point", { x = "f32", y = "f32" })
    world:component("Body", { pos = Point, vel = Point })
    world:component("Deep", { x = "f64", y = "i32", z = "f32" })
    world:component("Sense", { k = "i32", n = "i64", sum = "f64", foe = "entity" })
    world:component("Shield", { n = "i32" })
    for k = 1, size do
        local spread = k % 37 == 0 and 0 or k % 11 == 0 and 4 or math.sqrt(size) * 2
        local x, y = world:random() * spread, world:random() * spread
        world:spawn {
            Body = { pos = { x = x, y = y } },
            Deep = { x = x, y = y // 1, z = k % 5 },
            Sense = { k = k },
            Shield = k % 3 == 0 and { n = k } or nil,
        }
    end
end

-- `make(world, q, deep)` returns an `each` of a Body and a Sense. Returns the compiled system's info after its first
-- step, before timing can change its tier; or with `traced`, what happened.
local function compare(make, options)
    options = options or {}
    local traces, info = {}, nil
    for mode, compile in ipairs { false, true } do
        local world <close> = ecs.new_world { compile = compile, threads = compile and options.threads or 1 }
        local trace = {}
        world:on_error(function(message) trace[#trace + 1] = message:match "[^\n]*" end)
        populate(world, options.size or 400)
        local q = world:query { "Body", ecs.readonly "Sense", ecs.optional "Shield", at = { "Body", "pos" } }
        local touched = world:query { "Sense", changed = { "Sense" } }
        local each = make(world, q, world:query { "Deep", at = "Deep" })
        local system = world:system { name = "subject", query = { "Body", "Sense" }, each = each }
        for frame = 1, options.frames or 3 do
            touched:each(function() end)
            if options.outside then
                local ok, message = pcall(function() world:query { "Body", "Sense" }:each(each) end)
                trace[#trace + 1] = ok or message
            else
                world:step(0.25)
            end
            if frame == 1 then info = system:info() end
            trace[#trace + 1] = { world:hash(), table.concat(touched:entities(), " ") }
        end
        traces[mode] = trace
    end
    lu.assertEquals(traces[2], traces[1])
    if options.traced then return traces[2] end
    return info
end

local function assert_in_blocks(info, exits)
    local want = BLOCKS and { "blocks", exits or 0, 0 } or { "general", info.entities, 0 }
    lu.assertEquals({ info.tier, info.general, info.interpreted }, want, info.reason)
    if not exits then lu.assertNil(info.reason) end
end

local function sensing(_, q, deep)
    return function(e, b, s)
        local n, sum = 0, 0
        for other, ob, os, shield in q:near(b.pos, 3 + s.k % 3) do
            n, sum = (n * 31 + other) % 1000003, sum + (ob.pos.x - b.pos.x) / os.k + (shield and shield.n or 0)
        end
        local low = { x = b.pos.x - 2, y = b.pos.y - 3, z = 1 }
        for other, at in deep:inside(low, { x = b.pos.x, y = b.pos.y, z = 9 }) do
            n = (n * 31 + other + at.y) % 1000003
            if n % 5 == 0 then break end
        end
        local foe, _, fs = q:nearest(b.pos, 9, function(other, _, os) return other ~= e and os.k % 7 == s.k % 7 end)
        if s.k % 4 > 0 then
            s.n, s.sum, s.foe = n + (fs and fs.k or 0), sum, foe or deep:nearest({ x = n, y = 0, z = 0 }, 5e5)
        end
        b.vel.x = sum
    end
end

function T.test_all_three_searches_run_in_a_kernel() assert_in_blocks(compare(sensing)) end

function T.test_a_kernel_that_writes_other_fields_runs_on_threads()
    assert_in_blocks(compare(sensing, { threads = 2, size = 2100, frames = 1 }))
end

function T.test_searches_nest()
    assert_in_blocks(compare(function(_, q)
        return function(_, b, s)
            local n = 0
            for _, ob in q:near(b.pos, 0.5) do
                for other in q:near(ob.pos, 0.25) do
                    n = (n * 31 + other) % 1000003
                end
                n = n + q:nearest(ob.pos, 0)
            end
            s.n = n
        end
    end))
end

function T.test_a_block_that_finds_very_many_takes_fewer_rows()
    local world <close> = ecs.new_world { compile = true }
    populate(world, 6000)
    local q = world:query { at = "Deep" }
    world:system {
        name = "subject",
        query = { "Deep", "Sense" },
        each = function(_, at, s)
            if s.k > 130 then return end
            for _ in q:near(at, math.huge) do
                s.n = s.n + 1
            end
        end,
    }
    world:step(1)
    for _, s in world:query({ "Sense" }):iter() do
        lu.assertEquals(s.n, s.k > 130 and 0 or 6000)
    end
end

local function moving(_, q)
    return function(_, b, s)
        b.pos.x = b.pos.x + 0.5
        if s.k % 100 > 70 then
            for other in q:near(b.pos, 3) do
                s.n = (s.n * 31 + other) % 1000003
            end
        end
        b.pos.y = b.pos.y + s.n % 3
    end
end

function T.test_the_first_search_sees_what_earlier_rows_stored() assert_in_blocks(compare(moving), 1) end

function T.test_outside_a_system_each_search_sees_the_last_store() compare(moving, { outside = true }) end

function T.test_a_search_by_a_row_that_is_dropped_fixes_nothing()
    compare(function(world, q)
        return function(_, b, s)
            if s.k % 150 == 3 then world:spawn { Body = { pos = b.pos }, Sense = { k = 1 } } end
            if s.k < 30 then return end
            for other in q:near(b.pos, 50) do
                s.n = (s.n * 31 + other) % 1000003
            end
        end
    end)
end

function T.test_an_error_leaves_later_rows_untouched()
    for _, threads in ipairs { 1, 2 } do
        local trace = compare(function(_, q)
            return function(_, b, s)
                for _, _, os in q:near(b.pos, 2) do
                    s.n = s.n + os.k
                end
                assert(s.k ~= 700, "unlucky")
            end
        end, { size = 2100, threads = threads, frames = 1, traced = true })
        lu.assertStrContains(trace[1], "unlucky")
    end
end

function T.test_what_is_found_may_be_written_to_or_destroyed()
    compare(function(world, q)
        return function(e, b, s)
            for other, ob, _, shield in q:near(b.pos, 1.5) do
                ob.vel.y = ob.vel.y + 1
                if shield and s.k % 20 == 0 and other ~= e then world:destroy(other) end
            end
        end
    end)
end

function T.test_mistakes_raise_as_in_the_interpreter()
    local mistakes = {
        function(q, b) return q:nearest(b.pos, -1) end,
        function(q, b) return q:nearest(b, 1) end,
        function(q, b) return q:nearest(b.pos, 1, 5) end,
        function(q, b) return (q:nearest({ x = b.pos.x, y = "0" }, 1)) end,
        function(q, b)
            return q:nearest(b.pos, 1, function(_, _, s) s.n = 0 end)
        end,
        function(q, b)
            for _ in q:near(b.pos, 0 / 0) do
                b.vel.x = 1
            end
        end,
        function(q, b)
            for _ in q:inside(b.pos, setmetatable({ x = 1 }, { __index = {} })) do
                b.vel.x = 1
            end
        end,
    }
    for _, mistake in ipairs(mistakes) do
        local trace = compare(function(_, q)
            return function(_, b, s)
                if s.k == 200 then mistake(q, b) end
                s.n = 1
            end
        end, { frames = 1, traced = true })
        lu.assertStrContains(trace[1], "search_test.lua")
    end
end

require("support").run("search", T)
