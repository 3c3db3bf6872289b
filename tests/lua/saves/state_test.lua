-- What snapshots, hashes and saves hold, as a script sees it.
local ecs = require "ecs"
local lu = require "luaunit"

local eq = lu.assertEquals
local path

TestSavedState = {}

function TestSavedState.setUp() path = os.tmpname() end
function TestSavedState.tearDown() os.remove(path) end

local function new_world(options)
    local world = ecs.new_world(options)
    world:component("Pos", { x = "f32" })
    world:component("Box", { value = "any", cache = { "i32", default = 3, transient = true } })
    world:event("Ping", { n = "i32" })
    return world
end

-- Calls `check` twice, with a function that keeps a world's state and returns one that brings it back into any world.
local function both_ways(check)
    check(function(from)
        local snapshot = from:snapshot()
        return function(into) into:restore(snapshot) end
    end)
    check(function(from)
        from:save(path)
        return function(into) into:load(path) end
    end)
end

function TestSavedState.test_a_startup_system_that_has_run_does_not_run_again()
    both_ways(function(keep)
        local function game()
            local world = new_world()
            world:system { name = "level", phase = "startup", run = function() world:spawn {} end }
            return world
        end
        local world, other = game(), game()
        local unstarted = world:snapshot()
        world:step(1)
        keep(world)(other)
        other:step(1)
        eq(other:count(), 1)
        other:restore(unstarted)
        other:step(1)
        eq({ other:count(), other:frame() }, { 1, 1 })
    end)
end

function TestSavedState.test_enabled_and_the_fixed_step_are_not_state()
    both_ways(function(keep)
        local world, runs = new_world(), 0
        local idle = world:system { name = "idle", run = function() runs = runs + 100 end }
        world:system { name = "tick", phase = "fixed_update", run = function() runs = runs + 1 end }
        local hash, back = world:hash(), keep(world)
        idle:disable()
        world:set_fixed_step(0.5)
        eq(world:hash(), hash)
        back(world)
        world:step(1)
        eq(runs, 2)
    end)
end

function TestSavedState.test_timers_and_event_cursors_go_by_system_name()
    both_ways(function(keep)
        local world, other, log = new_world(), new_world(), {}
        local systems = {
            { name = "early", on = "Ping", run = function(ping) log[#log + 1] = "early " .. ping.n end },
            { name = "sender", run = function() ecs.world():send("Ping", { n = ecs.world():frame() }) end },
            { name = "late", on = "Ping", run = function(ping) log[#log + 1] = "late " .. ping.n end },
            { name = "slow", every = 1.5, run = function(dt) log[#log + 1] = "slow " .. dt end },
        }
        for _, system in ipairs(systems) do
            world:system(system)
        end
        world:step(1)
        other:system { name = "unrelated", run = function() end }
        keep(world)(other)
        for _, system in ipairs(systems) do
            other:system(system)
        end
        log = {}
        other:step(1)
        eq(log, { "early 1", "late 2", "slow 2.0" })
    end)
end

function TestSavedState.test_a_change_query_goes_back_to_what_it_had_seen()
    both_ways(function(keep)
        local world = new_world()
        local ids, changed = world:spawn_many(3, { Pos = {} }), world:query { changed = { "Pos" } }
        changed:each(function() end)
        world:get(ids[2], "Pos").x = 1
        local back = keep(world)
        changed:each(function() end)
        eq(changed:entities(), {})
        back(world)
        eq(changed:entities(), { ids[2] })
    end)
end

function TestSavedState.test_open_loops_end_and_references_follow_ids()
    both_ways(function(keep)
        local world, visits = new_world(), 0
        local ids = world:spawn_many(5, { Pos = { x = 1 } })
        local back, kept = keep(world), world:get(ids[5], "Pos")
        local later = world:get(world:spawn { Pos = {} }, "Pos")
        for _ in world:query({ "Pos" }):iter() do
            visits = visits + 1
            world:destroy(ids[5])
            back(world)
        end
        eq({ visits, kept.x }, { 1, 1 })
        lu.assertError(function() return later.x end)
        world:spawn { Pos = { x = 7 } }
        eq(later.x, 7)
    end)
end

function TestSavedState.test_going_back_raises_inside_a_system_but_keeping_does_not()
    both_ways(function(keep)
        local world, back = new_world(), nil
        world:spawn { Pos = {} }
        world:system {
            name = "checkpoint",
            query = { "Pos" },
            each = function(_, pos)
                pos.x = pos.x + 1
                back = back or keep(world)
                lu.assertError(back, world)
            end,
        }
        world:step(1)
        world:step(1)
        back(world)
        eq({ world:get(world:entities()[1], "Pos").x, world:frame() }, { 1, 1 })
    end)
end

function TestSavedState.test_the_generator_and_the_order_of_maps_come_back()
    both_ways(function(keep)
        local world, other = new_world(), ecs.new_world()
        local stock = world:resource("Shop", { stock = ecs.map("string", "i32") }).stock
        stock.pear, stock.gone = 1, 0
        stock.apple = 2
        stock.gone = nil
        world:seed(5)
        keep(world)(other)
        local keys = {}
        for key in pairs(other:resource("Shop").stock) do
            keys[#keys + 1] = key
        end
        eq({ keys, other:hash(), other:random(1 << 40) }, { { "pear", "apple" }, world:hash(), world:random(1 << 40) })
    end)
end

function TestSavedState.test_a_snapshot_shares_a_handle_and_keeps_transient_fields_after_its_world_is_gone()
    local world, other = new_world(), new_world()
    local weak = setmetatable({ setmetatable({ "kept" }, {}) }, { __mode = "v" })
    local entity = world:spawn { Box = { value = weak[1], cache = 9 } }
    local snapshot = world:snapshot()
    world:close()
    collectgarbage()
    other:restore(snapshot)
    lu.assertIs(other:get(entity, "Box").value, weak[1])
    eq(ecs.copy(other:get(entity, "Box")), { value = { "kept" }, cache = 9 })
end

function TestSavedState.test_a_save_holds_plain_data_and_resets_transient_fields()
    local world, data = new_world(), { 1, 2.5, "three", [true] = { [0.5] = false }, big = math.mininteger }
    local entity = world:spawn { Box = { value = data, cache = 9 } }
    world:save(path)
    eq(world:load(path), {})
    eq(ecs.copy(world:get(entity, "Box")), { value = data, cache = 3 })
    data.call = print
    world:get(entity, "Box").value = data
    lu.assertErrorMsgContains("Box.value", world.save, world, path)
end

function TestSavedState.test_equal_states_give_equal_files()
    local function saved(nan, keys)
        local world, data = new_world(), { nan = nan }
        for _, key in ipairs(keys) do
            data[key] = true
        end
        world:spawn { Pos = { x = nan }, Box = { value = data } }
        world:save(path)
        local file <close> = assert(io.open(path, "rb"))
        return file:read "a"
    end
    eq(saved(0 / 0, { "a", "b", "c", 7 }), saved(-(0 / 0), { 7, "c", "b", "a" }))
end

function TestSavedState.test_a_loaded_type_can_be_declared_again()
    local world, other = new_world(), ecs.new_world()
    world:component("Bag", { items = { "any", default = { "rope" } }, size = { "u8", default = 4, max = 9 } })
    local entity = world:spawn { Bag = { size = 5 } }
    world:save(path)
    other:load(path)
    local first, second = other:get(other:spawn { Bag = {} }, "Bag"), other:get(other:spawn { Bag = {} }, "Bag")
    eq({ first.items, first.size }, { { "rope" }, 4 })
    lu.assertNotIs(first.items, second.items)
    other:component("Bag", { size = "f64" })
    eq(ecs.copy(other:get(entity, "Bag")), { size = 5 })
end

function TestSavedState.test_the_hash_is_the_same_compiled_or_not_and_on_any_number_of_threads()
    local function trail(options)
        local world, hashes = new_world(options), {}
        world:spawn_many(5000, { Pos = { x = 1 } })
        world:system {
            name = "grow",
            query = { "Pos" },
            each = function(e, pos, dt)
                if e % 3 == 0 then pos.x = pos.x * 1.1 + dt end
            end,
        }
        world:system { name = "watch", query = { changed = { "Pos" } }, each = function() end }
        for frame = 1, 4 do
            world:step(0.1)
            hashes[frame] = world:hash()
        end
        return hashes
    end
    local interpreted = trail { compile = false }
    eq({ trail { compile = true }, trail { compile = true, threads = 3 } }, { interpreted, interpreted })
end

os.exit(lu.LuaUnit.run(), true)
