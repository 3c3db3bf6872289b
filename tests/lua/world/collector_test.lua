-- Snapshots and worlds hold C memory, which must be given back in time under either mode of the collector.
local ecs = require "ecs"
local lu = require "luaunit"

TestCollector = {}

function TestCollector.tearDown() collectgarbage "incremental" end

local function crowded_world()
    local world = ecs.new_world()
    world:component("P", { x = "f64", y = "f64" })
    world:spawn_many(30000, { P = {} })
    world:step(1)
    return world
end

-- The most that were uncollected at once, of objects that each stay for a while in a ring of 8.
local function most_uncollected(mode, make)
    collectgarbage(mode)
    collectgarbage()
    local ring, uncollected, most = {}, setmetatable({}, { __mode = "k" }), 0
    for i = 1, 120 do
        ring[i % 8] = make()
        uncollected[ring[i % 8]] = true
        local count = 0
        for _ in pairs(uncollected) do
            count = count + 1
        end
        most = math.max(most, count)
    end
    return most
end

function TestCollector.test_a_ring_of_snapshots_or_worlds_stays_small()
    local world = crowded_world()
    for _, mode in ipairs { "generational", "incremental" } do
        lu.assertTrue(most_uncollected(mode, function() return world:snapshot() end) <= 32, mode)
        lu.assertTrue(most_uncollected(mode, crowded_world) <= 32, mode)
    end
end

function TestCollector.test_a_stopped_collector_stays_stopped()
    local world, collected = crowded_world(), false
    collectgarbage "stop"
    setmetatable({}, { __gc = function() collected = true end })
    for _ = 1, 40 do
        world:snapshot():close()
    end
    local was_collected = collected
    collectgarbage "restart"
    lu.assertFalse(was_collected)
end

function TestCollector.test_a_snapshot_can_be_closed()
    local world = ecs.new_world()
    local first = world:snapshot()
    local second
    first:close()
    first:close()
    do
        local scoped <close> = world:snapshot()
        second = scoped
        world:restore(second)
    end
    for _, snapshot in ipairs { first, second } do
        lu.assertErrorMsgContains("this snapshot is closed", world.restore, world, snapshot)
    end
end

os.exit(lu.LuaUnit.run(), true)
