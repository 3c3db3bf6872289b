-- The general tier: what it runs, and that it cannot be told from the interpreter, even at its limits.
local ecs = require "ecs"
local lu = require "luaunit"

local T = {}

-- `source` is the body of a `run` function. It sees `world`, a query `q`, `ids`, and `log`, whose values must agree.
-- `setup` comes before the function. Returns the compiled world's log and system.
local function agree(source, setup, step)
    local logs, system = {}, nil
    for mode, compile in ipairs { false, true } do
        local world, log, ids = ecs.new_world { compile = compile }, {}, {}
        local Point = world:struct("Point", { { "x", "f32" }, { "y", "f32" } })
        world:component("C", { k = "i32", pos = Point, path = ecs.list(Point), stock = ecs.map("string", "i32") })
        world:component("Tag", {})
        for k = 1, 100 do
            ids[k] = world:spawn { C = { k = k, path = { { x = k } }, stock = { ore = k, gem = 2, tin = 3 } } }
        end
        local function note(...) log[#log + 1] = { ... } end
        world:on_error(function(message) note(message:match "[^\n]*") end)
        local text = ("local world, q, ids, log = ... %s\nreturn function() %s end"):format(setup or "", source)
        local run = assert(load(text, "=script"))(world, world:query { "C" }, ids, note)
        system = world:system { name = "subject", run = run }
        for _ = 1, 3 do
            (step or world.step)(world, 0.25)
            note(world:hash())
        end
        logs[mode] = log
    end
    lu.assertEquals(logs[2], logs[1])
    return logs[2], system
end

-- The pattern once for each number up to `count`, which takes the place of each `@`.
local function times(count, pattern)
    local pieces = {}
    for i = 1, count do
        pieces[i] = pattern:gsub("@", i)
    end
    return table.concat(pieces, " ")
end

function T.test_a_run_function_is_compiled_and_listed()
    local log, system = agree "local sum = 0 for i = 1, 10 do sum = sum + world:get(ids[i], 'C').k end log(sum)"
    lu.assertEquals(log[1], { 55 })
    lu.assertEquals(system:info().tier, "general")
    lu.assertStrContains(system:listing():lower(), "iadd")
end

function T.test_an_observer_runs_within_a_run()
    agree(
        "for i = 1, 3 do world:add(ids[i], 'Tag') log(seen) world:remove(ids[i], 'Tag') end",
        "local seen = 0 world:observe('Tag', 'add', function(e) seen = seen + world:get(e, 'C').k end)"
    )
end

local STATS = [[
    local Mood = world:enum("Mood", { "calm", "wild" })
    local Stats = world:component("Stats", { hp = { "u8", default = 7 }, speed = "f32", mood = Mood, on = "bool" })
    world:component("Boss", { stats = { Stats, default = { speed = 9 } } })
]]

function T.test_a_table_that_was_made_earlier_is_a_value_with_no_call_out()
    local log, system = agree(
        [[for i, kind in ipairs(kinds) do
            local e = world:spawn { Stats = kind, Boss = { stats = kind } }
            local stats, boss = world:get(e, "Stats", "Boss")
            log(stats.hp, stats.speed, stats.mood, stats.on, boss.stats.speed)
            boss.stats, kind.hp = kinds[i % 3 + 1], kind.hp and kind.hp + 1
            world:get(ids[i], "C").pos = places[i]
        end]],
        STATS
            .. [[local kinds = { { hp = 1, speed = 2.5, mood = "wild", on = true }, {}, { hp = 3.0 } }
        local places = { { x = 1, y = 2 }, require("ecs").vec2(3, 4), { y = 5 } }]]
    )
    lu.assertEquals({ log[1], log[2] }, { { 1, 2.5, "wild", true, 2.5 }, { 7, 0, "calm", false, 9 } })
    lu.assertNil(system:info().reason)
end

function T.test_a_table_that_was_made_earlier_may_inherit_or_be_refused()
    for table, refused in pairs {
        ["{ hp = 256 }"] = true,
        ["{ hp = '1' }"] = true,
        ["{ hp = 1, luck = 2 }"] = true,
        ["{ 1 }"] = true,
        ["{ mood = 'sad' }"] = true,
        ["{ on = 1 }"] = true,
        ["require('ecs').vec2(1, 2)"] = true,
        ["{ mood = 1 }"] = false,
        ["setmetatable({ hp = 2 }, { __index = { speed = 3 } })"] = false,
    } do
        local source = "for _, kind in ipairs(kinds) do world:set(ids[1], Stats, kind) end log 'taken'"
        local log = agree(source, ("%s local kinds = { { hp = 5 }, %s }"):format(STATS, table))
        lu.assertEquals(log[1][1] ~= "taken", refused, table)
    end
end

function T.test_nil_leaves_a_gap_in_a_list_of_entities_and_shortens_it_at_the_end()
    local setup = "local row = world:resource('Row', { seats = require('ecs').list 'entity' })"
    local fill = "row.seats = { ids[1], ids[2], ids[3], ids[4] } "
    local log, system = agree(fill .. "for i = 1, 3 do row.seats[i] = nil end log(#row.seats, row.seats[2])", setup)
    lu.assertEquals(log[1], { 4 })
    lu.assertNil(system:info().reason)
    log = agree(
        fill .. "for _, i in ipairs { 9, 3, 4 } do row.seats[i] = nil end log(#row.seats) row.seats[0] = nil",
        setup
    )
    lu.assertEquals(log[1], { 2 })
end

function T.test_a_lifted_loop_gives_back_its_locals()
    local log = agree "local sum, last = 0 for e, c in q:iter() do sum, last = sum + c.k, e end log(sum, last)"
    lu.assertEquals(log[1][1], 5050)
end

function T.test_a_lifted_loop_fails_part_way()
    agree "for _, c in q:iter() do c.k = c.k + 1 c.pos.x = 1 // (c.k - 70) end"
end

function T.test_a_lifted_loop_changes_the_world()
    agree [[local n = 0
        for e, c in q:iter() do
            n = n + 1
            if c.k == 5 then world:destroy(ids[50]) world:spawn { C = { k = 500 } } world:add(e, "Tag") end
        end
        log(n)]]
end

function T.test_a_type_is_declared_in_a_lifted_loop()
    agree(
        "local n = 0 for _, c in q:iter() do n = n + c.k if c.k == 9 then declare() end end log(n)",
        "local made = 0 local function declare() made = made + 1 world:component('T' .. made, { x = 'i32' }) end"
    )
end

function T.test_sort_leaves_ties_in_the_same_order()
    agree [[local list = {}
        for i = 1, 90 do list[i] = { key = i * 7 % 5, i = i } end
        table.sort(list, function(a, b) return a.key < b.key end)
        log(list)]]
end

function T.test_sort_refuses_an_invalid_order()
    local log = agree "table.sort({ 1, 1, 1, 1, 1, 1 }, function(a, b) return a <= b end)"
    lu.assertStrContains(log[1][1], "script:2: invalid order function for sorting")
end

function T.test_pairs_walks_a_map_that_changes()
    agree [[local stock = world:get(ids[1], "C").stock
        for name, n in pairs(stock) do log(name, n) stock[name] = n > 2 and n - 1 or nil end]]
end

function T.test_error_levels()
    for level = 0, 3 do
        local setup = ("local function fail() error('no', %d) end\n"):format(level)
        agree("outer()", setup .. "local function outer() fail() end")
        agree("outer()", setup .. "local function outer() return fail() end")
        agree("table.sort({ 1, 2 }, fail)", setup)
    end
end

function T.test_an_error_level_in_a_long_loop()
    agree("check()", "local function check() for _, c in q:iter() do if c.k == 80 then error('no', 2) end end end")
    agree("for _, c in q:iter() do check(c.k) end", "local function check(k) if k == 80 then error('no', 2) end end")
end

function T.test_a_traceback_has_the_inlined_calls()
    local world <close>, message = ecs.new_world(), nil
    world:on_error(function(text) message = text end)
    local source = "local function a() error 'no' end\nlocal function b() a() end\nreturn function() b() end"
    world:system { name = "subject", run = load(source, "=script")() }
    world:step(1)
    lu.assertStrMatches(message, ".*script:1:.*script:2:.*script:3:.*")
end

function T.test_temporaries_make_no_garbage()
    local world <close>, sum = ecs.new_world(), 0
    local function vector(x, y) return { x = x, y = y } end
    local function run()
        for i = 1, 2000 do
            local v = vector(i, 1)
            sum = sum + (function() return v.x + v.y end)()
        end
    end
    world:system { name = "subject", run = run }
    for _ = 1, 3 do
        world:step(1)
    end
    collectgarbage "stop"
    local before = collectgarbage "count"
    world:step(1)
    local grown = collectgarbage "count" - before
    collectgarbage "restart"
    lu.assertTrue(grown < 8, grown)
    lu.assertEquals(sum, 4 * 2003000)
end

function T.test_steps_from_a_coroutine()
    local function step(world, dt) coroutine.wrap(world.step)(world, dt) end
    agree("for _, c in q:iter() do c.k = c.k + 1 end log(coroutine.isyieldable()) coroutine.yield()", nil, step)
end

function T.test_a_value_is_stored_over_itself()
    agree [[local c = world:get(ids[1], "C")
        c.path = c.path
        c.stock = c.stock
        c.path:push(c.path[1])
        world:set(ids[1], "C", c)
        world:set(ids[1], "C", { path = c.path, stock = c.stock })
        log(#c.path, c.stock.ore)]]
end

function T.test_every_kind_of_store_is_seen()
    local setup = "local t, n, key = { x = 0 }, 0, { 'x' } local function get() return n end"
    for _, store in ipairs {
        "rawset(t, 'x', i)",
        "t[key[1]] = i",
        "({ t })[i // i][key[1]] = i",
        "setmetatable(t, { __index = { y = i } })",
        "debug.setupvalue(get, 1, i)",
        "coroutine.wrap(function() n = i end)()",
        "local _ <close> = setmetatable({}, { __close = function() t.x = i end })",
        "string.gsub('a', 'a', function() n = i end)",
    } do
        local loop =
            "local sum = 0 for i = 1, 9 do if i > 4 then %s end sum = sum + t.x + (t.y or 0) + get() end log(sum)"
        agree(loop:format(store), setup)
    end
end

function T.test_a_function_with_very_many_constants()
    local log = agree(("local t = { %s } log(#t, t[70000])"):format(times(70000, "@.5,")))
    lu.assertEquals(log[1], { 70000, 70000.5 })
end

function T.test_a_wide_tree_of_calls()
    local setup = "local function f0(n) return n + 1 end"
    for depth = 1, 9 do
        setup = setup .. (" local function f%d(n) return F(F(F(F(n)))) end"):format(depth):gsub("F", "f" .. depth - 1)
    end
    lu.assertEquals(agree("log(f9(0))", setup)[1], { 1 << 18 })
end

function T.test_very_many_references_at_once()
    local source = "local c, t = world:get(ids[1], 'C'), {} %s log(0 %s)"
    lu.assertEquals(agree(source:format(times(150, "local p@ = c.path[1]"), times(150, "+ p@.x")))[1], { 150 })
end

function T.test_very_many_captured_locals()
    local inner = times(150, "local b@ = @") .. times(150, " keep = function() return b@ end")
    local outer = times(90, "local a@ = {}") .. " inner() log(keep(), " .. times(90, "#a@ +") .. " 0)"
    agree(outer, ("local keep local function inner() %s end"):format(inner))
    inner = times(180, "local b@ = @") .. times(180, " keep = function() return b@ end")
    agree(outer, ("local keep local function inner() %s end"):format(inner))
end

function T.test_many_assumptions_after_many_look_ups()
    local setup = "local list, t = { 1 }, {} for i = 1, 300 do t['f' .. i] = { x = i } end"
    agree(("local n = 0 for _ = 1, 3 do %s end log(n)"):format(times(300, "n = n + list[1] + t.f@.x")), setup)
end

function T.test_a_system_removes_itself()
    local world <close>, sum = ecs.new_world(), 0
    local held = {}
    local function run()
        held.system:remove()
        held.system = nil
        collectgarbage()
        collectgarbage()
        for i = 1, 10 do
            sum = sum + i
        end
    end
    held.system = world:system { name = "subject", run = run }
    world:step(1)
    world:step(1)
    lu.assertEquals(sum, 55)
end

function T.test_an_observer_removes_and_reenters_itself()
    agree(
        "world:add(ids[1], 'Tag')",
        [[local depth, held = 0, {}
        held.observer = world:observe("Tag", "add", function(e)
            depth = depth + 1
            if depth < 5 then world:add(ids[depth + 1], "Tag") else held.observer:remove() held.observer = nil end
            collectgarbage()
            log(e, depth)
        end)]]
    )
end

function T.test_a_loop_waits_for_a_finalizer()
    agree [[local done, turns = false, 0
        setmetatable({}, { __gc = function() done = true end })
        repeat
            turns = turns + 1
            collectgarbage()
        until done or turns == 1000
        log(done)]]
end

function T.test_a_collection_clears_a_weak_table()
    agree [[local weak = setmetatable({}, { __mode = "v" })
        local function fill() weak[1] = {} end
        fill()
        collectgarbage()
        log(weak[1] == nil)]]
end

function T.test_a_count_hook_stops_endless_loops()
    for _, loop in ipairs {
        "while true do end",
        "::again:: goto again",
        "for i = 1, math.huge do local t = { i } end",
        "repeat for _, c in q:iter() do c.k = 1 end until false",
        "local function f() return f() end f()",
    } do
        local function step(world, dt)
            local calls = 0
            debug.sethook(function()
                calls = calls + 1
                if calls == 50 then error("too long", 0) end
            end, "", 1000)
            world:step(dt)
            debug.sethook()
        end
        lu.assertStrContains(agree(loop, nil, step)[1][1], "too long")
    end
end

function T.test_new_functions_and_tables_in_each_frame_leave_memory_level()
    local world <close>, state = ecs.new_world(), {}
    local function run()
        local class = { __index = { n = 1 } }
        state.object, state.get = setmetatable({}, class), function() return state.object.n end
        state.sum = state.get()
    end
    world:system { name = "subject", run = run }
    local function after(frames)
        for _ = 1, frames do
            world:step(1)
        end
        collectgarbage()
        return collectgarbage "count"
    end
    local settled = after(200)
    lu.assertTrue(after(2000) < settled + 16)
end

require("support").run("the general tier", T)
