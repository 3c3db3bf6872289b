-- One thing reached in two ways, and things that change behind a kernel's back.
local ecs = require "ecs"
local lu = require "luaunit"
local twins = require "compile.twins"

local eq = lu.assertEquals
local T = {}

function T.test_a_sum_sees_a_store_to_its_slot_by_another_route()
    twins.run(function()
        local bank, accounts = { gold = 0 }, {}
        for i = 1, 20 do
            accounts[i] = i == 1 and bank or { gold = 0 }
        end
        return function(_, c)
            local from = accounts[c.k % 20 + 1]
            from.gold, bank.gold = from.gold - 1, bank.gold + 1
        end, function() return bank.gold end
    end)
end

function T.test_pairs_sees_the_keys_that_earlier_entities_added()
    twins.run(function(world)
        local seen, sum = { 5 }, 0
        return function(_, c)
            c.i = world:random(3)
            if c.k ~= 200 then
                seen[c.k] = 1
                return
            end
            for _, value in pairs(seen) do
                sum = sum + value
            end
        end, function() return sum end
    end)
end

function T.test_scaled_additions_to_adjacent_fields_match_the_interpreter()
    local names = { "a", "b", "c", "d", "e" }
    for width = 1, #names do
        for variant = 0, 7 do
            local padded, guarded, sign = variant & 1 > 0, variant & 2 > 0, variant & 4 > 0 and "-" or "+"
            local hashes = {}
            for mode, compile in ipairs { false, true } do
                local world <close> = ecs.new_world { compile = compile }
                local fields, lines, rates = { padded and { "pad", "f32" } or nil }, {}, {}
                for i = 1, width do
                    fields[#fields + 1] = { names[i], "f32" }
                    table.insert(lines, 1, (("p.@ = p.@ " .. sign .. " v.@ * dt"):gsub("@", names[i])))
                end
                local P, V = world:component("P", fields), world:component("V", fields)
                for k = 1, 150 do
                    for i = 1, width do
                        rates[names[i]] = k / 7 + i
                    end
                    world:spawn { P = { a = k }, V = rates }
                end
                local source = "local e, p, v, dt = ... if %s then %s end"
                local each = load(source:format(guarded and "e % 9 > 0" or "true", table.concat(lines, " ")))
                local system = world:system { name = "move", query = { P, V }, each = each }
                world:step(0.1)
                hashes[mode] = world:hash()
                if compile and twins.BLOCKS then lu.assertStrContains(system:listing(), "add_scaled") end
            end
            eq(hashes[2], hashes[1])
        end
    end
end

function T.test_a_weak_table_loses_its_entries()
    local _, trace = twins.run(function()
        local strong = { { x = 1 } }
        local weak = setmetatable({ target = strong[1] }, { __mode = "v" })
        local function drop()
            strong[1] = nil
            collectgarbage()
            return weak.target == nil
        end
        return function(_, c) c.i = weak.target and weak.target.x or -1 end, drop
    end)
    lu.assertTrue(trace[3][2])
end

function T.test_a_reference_that_is_fetched_anew_each_frame_keeps_the_kernel()
    local info = twins.run(function(world, ids)
        local wind, aim = world:resource("Wind", { speed = { "f32", default = 2 } }), world:get(ids[1], "C").vel
        local function fetch(frame)
            wind, aim = world:resource "Wind", frame % 2 == 0 and world:get(ids[frame], "C").vel or nil
        end
        return function(_, c) c.x = c.x + wind.speed + (aim and aim.x or 0) end, fetch
    end, { frames = 40 })
    lu.assertNotStrContains(info.reason or "", "no kernel")
end

function T.test_removing_an_element_ends_the_references_to_those_that_moved()
    local _, trace = twins.run(function(world, ids)
        local path = world:get(ids[3], "C").path
        local first, third = path[1], path[3]
        local function is_there(point)
            return (pcall(function() point.x = point.x end))
        end
        return function(_, c)
            if #c.path == 3 then c.path:remove(2) end
        end, function() return { is_there(first), is_there(third) } end
    end)
    eq(trace[1][2], { true, false })
end

function T.test_an_element_that_is_written_after_its_removal_raises()
    local _, trace = twins.run(function()
        return function(_, c)
            local point = c.path[1]
            if c.k == 70 then c.path:remove(1) end
            if point then point.x = 1 end
        end
    end, { frames = 1 })
    lu.assertStrContains(trace[1], "C.path[1]")
end

function T.test_set_tells_an_observer_that_comes_later()
    local _, trace = twins.run(function(world)
        local replaced = 0
        local function count() replaced = replaced + 1 end
        local Aim = world:component("Aim", { x = "f64" })
        return function(e, c) world:set(e, Aim, { x = c.x }) end, function(frame)
            if frame == 3 then world:observe(Aim, "replace", count) end
            return replaced
        end
    end, { frames = 4 })
    eq(trace[4][2], twins.SIZE)
end

function T.test_built_in_functions_that_call_each_other_for_ever_still_compile()
    local info = twins.run(function()
        local endless = setmetatable({}, { __len = table.insert })
        return function(_, c) c.i = c.k < 0 and #endless or 1 end
    end, { frames = 2 })
    twins.assert_no_exits(info)
end

function T.test_a_reference_that_is_replaced_in_a_table_is_new_by_every_route()
    local info = twins.run(function(world, ids)
        local peers = {}
        for i = 1, 20 do
            peers[i] = world:get(ids[i], "C")
        end
        local function elect(frame) peers[1] = world:get(ids[100 + frame], "C") end
        return function(_, c) c.i = peers[1].k * 1000 + peers[c.k % 20 + 1].k end, elect
    end, { frames = 2 })
    twins.assert_no_exits(info)
end

function T.test_an_index_function_may_change_the_list_that_its_table_is_pushed_on()
    twins.run(function(world, ids)
        local Line = world:struct("Line", { text = "string" })
        local Log = world:component("Log", { lines = ecs.list(Line) })
        for _, e in ipairs(ids) do
            world:set(e, Log, { lines = { { text = "a" }, { text = "b" }, { text = "c" }, {} } })
            world:get(e, Log).lines:remove()
        end
        return function(e)
            local lines = world:get(e, Log).lines
            local function oldest() return lines:remove(1).text end
            lines:push(setmetatable({}, { __index = oldest }))
        end
    end)
end

function T.test_an_index_function_may_change_the_table_that_is_being_stored()
    twins.run(function()
        local function spoil(point)
            point.y = 9
            return 1
        end
        return function(_, c) c.pos = setmetatable({ y = 2 }, { __index = spoil }) end
    end)
end

function T.test_a_metamethod_ends_the_element_that_its_caller_holds()
    local _, trace = twins.run(function()
        return function(_, c)
            local function drop()
                c.path:clear()
                return 0
            end
            local chosen = setmetatable({}, { __len = drop })
            table.insert(chosen, c.path[1])
            if chosen[1] then chosen[1].x = 0 end
        end
    end, { frames = 1 })
    lu.assertStrContains(trace[1], "C.path[1]")
end

function T.test_a_table_remove_that_has_been_replaced_does_the_same_either_way()
    local remove = table.remove
    rawset(table, "remove", function(...) return remove(...) end)
    local same, why = pcall(twins.run, function()
        return function(_, c)
            if #c.path > 0 then remove(c.path) end
        end
    end)
    rawset(table, "remove", remove)
    lu.assertTrue(same, why)
end

function T.test_an_entity_reads_back_what_it_stored_in_one_of_many_tables()
    local info = twins.run(function()
        local grudges = {}
        for k = 1, 100 do
            grudges[k] = { [900000] = 0, [900001] = 0, [900002] = 0, [3] = 0 }
        end
        return function(_, c)
            local of, key = grudges[c.k % 100 + 1], c.k % 7 == 0 and 3 or 900000 + c.k % 2
            of[key] = of[key] * 2 + c.k
            c.i = of[key] + of[900000]
        end, function() return grudges[1][900000] end
    end, { frames = 1 })
    eq(info.tier, "general")
end

require("support").run("aliasing", T)
