-- Exits and their reasons, kernels that go out of date, q:each, events, threads, and the interpreter's references.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"
local twins = require "compile.twins"

local eq, contains = lu.assertEquals, lu.assertStrContains
local T = {}

local function here(offset) return ("runner_test.lua:%d: "):format(debug.getinfo(2, "l").currentline + offset) end

local function counters(count, options)
    local world = ecs.new_world(options or { compile = true })
    world:component("N", { n = "i32" })
    return world, world:spawn_many(count, { N = {} })
end

local function total(world)
    local sum = 0
    for _, c in world:query({ "N" }):iter() do
        sum = sum + c.n
    end
    return sum
end

-- How many instructions the interpreter runs, to the nearest hundred. A count hook leaves kernels on.
local function instructions(fn)
    local count = 0
    debug.sethook(function() count = count + 100 end, "", 100)
    fn()
    debug.sethook()
    return count
end

function T.test_the_reason_gives_the_line_the_share_and_the_cause()
    local info = twins.run(function(world)
        return function(e, c)
            if c.k % 20 == 0 then world:set_name(e, "rare") end
        end
    end, { frames = 1 })
    eq({ info.tier, info.general }, { "blocks", 15 })
    contains(info.reason, here(-4) .. "5.0% of entities leave the kernel: it calls world:set_name; ")
end

function T.test_the_reason_names_a_key_that_a_kernel_cannot_make()
    for _, name in ipairs { ("k"):rep(256), "a\0b" } do
        local info = twins.run(function(world, ids)
            local prices = { ore = 1, gem = 2, 1, 2, 3, 4, 5, 6, 7, 8 }
            for k = 5, #ids, 5 do
                world:get(ids[k], "C").name = name
            end
            return function(_, c) c.i = prices[c.name] or 0 end
        end, { frames = 1 })
        eq({ info.tier, info.general }, { "blocks", 60 })
        contains(info.reason, "a key of more than 255 bytes, or with a zero byte")
        lu.assertNotStrContains(info.reason, "\n")
    end
end

function T.test_a_system_that_always_exits_runs_in_the_general_tier()
    local info = twins.run(function()
        return function(_, c) c.name = c.name:upper() end
    end, { frames = 1 })
    eq({ info.tier, info.general }, { "general", twins.SIZE })
    contains(info.reason, here(-3) .. "it has no kernel")
    contains(info.reason, "it calls upper")
    lu.assertNotStrContains(info.reason, "\n")
end

function T.test_the_advice_for_a_nested_query_gives_a_kernel()
    local nested = twins.run(function(world)
        local all = world:query { "C" }
        return function(_, c)
            for _, other in all:iter() do
                c.i = other.k
            end
        end
    end, { frames = 1 })
    contains(nested.reason, "it calls iter; a kernel cannot loop over a query")
    local copied = twins.run(function()
        local all = { { k = 1 }, { k = 2 } }
        return function(_, c)
            for _, other in ipairs(all) do
                c.i = other.k
            end
        end
    end, { frames = 1 })
    eq(copied.tier, "blocks")
end

function T.test_the_advice_for_a_slow_call_fits_that_call()
    local info = twins.run(function(world)
        world:observe(world:query { "C" }, "exit", function() end)
        return function(e) world:disable(e) end
    end, { frames = 1 })
    contains(info.reason, "through world:disable; it is fastest in a world where no query is observed")
end

function T.test_a_system_that_mostly_exits_leaves_its_kernel()
    local info = twins.run(function()
        return function(_, c) c.i = c.k > 5 and #os.date "%Y" or 0 end
    end, { frames = 1 })
    eq({ info.tier, info.general }, { "general", twins.SIZE - 5 })
    contains(info.reason, "it calls os.date")
end

function T.test_an_exit_undoes_what_the_kernel_stored_for_that_entity_and_those_after()
    local info = twins.run(function()
        local list, count = {}, 0
        return function(_, c)
            count = count + c.k
            for _, point in ipairs(c.path) do
                point.x = point.x + c.k
            end
            if c.k % 40 == 0 then list[#list + 1] = c.k end
        end, function() return { count, #list } end
    end, { frames = 2 })
    eq({ info.tier, info.general }, { "blocks", twins.SIZE // 40 })
end

function T.test_a_sum_out_of_range_raises_at_its_entity()
    local _, trace = twins.run(function(world)
        local score = world:resource("Score", { first = "i32", second = "u8" })
        return function(_, c)
            score.first, score.second, c.i = score.first + 1, score.second + 1, 7
        end
    end, { frames = 1 })
    contains(trace[1], "Score.second")
end

function T.test_an_entity_that_loops_on_alone_exits()
    local info = twins.run(function()
        return function(_, c)
            for i = 1, c.k == 100 and 500 or 3 do
                c.i = c.i + i
            end
        end
    end, { frames = 1 })
    eq(info.general, 1)
    contains(info.reason, "loops for long")
end

function T.test_entities_that_all_loop_for_long_stay_in_blocks()
    twins.assert_no_exits(twins.run(function()
        return function(_, c)
            local sum = 0
            for i = 1, 20000 do
                sum = sum + i * c.x
            end
            c.x = sum
        end
    end, { size = 128, frames = 1 }))
end

function T.test_reading_a_table_that_never_changes_is_not_blamed()
    local info = twins.run(function(world)
        local rows = {}
        for y = 1, 20 do
            rows[y] = { ("air "):rep(20):byte(1, -1) }
        end
        return function(_, c) c.i = rows[c.k % 20 + 1][c.k % 50 + 1] + world:random(3) end
    end, { frames = 1 })
    contains(info.reason, "it calls world:random")
    lu.assertNotStrContains(info.reason, "table")
end

function T.test_a_store_stays_in_the_kernel_once_its_key_is_there()
    twins.assert_no_exits(twins.run(function()
        local last = {}
        return function(_, c)
            if c.k % 10 == 0 then last.k = c.k end
        end, function() return last.k end
    end, { frames = 2 }))
end

function T.test_what_a_kernel_assumed_may_change()
    local sqrt = math.sqrt
    twins.run(function()
        rawset(math, "sqrt", sqrt)
        local gain, rates, helper = 2, { 1, 2, 3 }, function(x) return x end
        local changes = {
            function() gain = 0.5 end,
            function() rawset(math, "sqrt", math.abs) end,
            function() helper = math.floor end,
            function() rates[4] = 9 end,
            function()
                setmetatable(rates, { __index = function() return 7 end })
            end,
            function() gain = nil end,
            function() gain = "3" end,
        }
        return function(_, c) c.x = helper(math.sqrt(c.k) * gain) + (rates[c.k % 6] or #rates) end, function(frame)
            return changes[frame] and changes[frame]()
        end
    end, { frames = 8 })
    rawset(math, "sqrt", sqrt)
end

function T.test_a_migration_recompiles()
    local world <close> = counters(100)
    local system = world:system { name = "count", query = { "N" }, each = function(_, c) c.n = c.n + 1 end }
    world:step(1)
    contains(system:listing(), "put i32")
    world:component("N", { { "before", "f64" }, { "n", "u8" } })
    lu.assertNil(system:listing())
    world:step(1)
    contains(system:listing(), "put u8")
    eq(total(world), 200)
    twins.assert_no_exits(system:info())
end

function T.test_a_line_hook_turns_kernels_off_while_it_is_set()
    local world <close> = counters(100)
    local system = world:system { name = "count", query = { "N" }, each = function(_, c) c.n = c.n + 1 end }
    local kept = {}
    debug.sethook(function()
        local name, value = debug.getlocal(2, 2)
        if name == "c" then kept[value] = true end
    end, "l")
    world:step(1)
    debug.sethook()
    eq({ system:info().compiled, system:info().interpreted, #support.keys(kept) }, { false, 100, 100 })
    lu.assertTrue(instructions(function() world:step(1) end) < 200)
    eq({ system:info().compiled, total(world) }, { true, 200 })
end

function T.test_closures_of_one_function_share_a_kernel_in_a_query()
    local world <close> = counters(1000)
    local query = world:query { "N" }
    local function add(amount)
        local seen = 0
        query:each(function(_, c)
            c.n, seen = c.n + amount, seen + 1
        end)
        return seen
    end
    lu.assertTrue(instructions(function()
        for amount = 1, 30 do
            eq(add(amount), 1000)
        end
    end) < 10000)
    eq(total(world), 465000)
end

function T.test_a_query_keeps_apart_upvalues_that_were_once_shared()
    local world <close> = counters(200)
    local query, read = world:query { "N" }, nil
    local function make()
        local count = 0
        read = read or function() return count end
        return function(_, c)
            count = count + 1
            c.n = read()
        end
    end
    query:each(make())
    eq(total(world), 200 * 201 // 2)
    query:each(make())
    eq(total(world), 200 * 200)
end

function T.test_a_query_raises_the_very_error_and_may_nest()
    local world <close> = counters(200)
    local query, failure = world:query { "N" }, {}
    eq(select(2, pcall(query.each, query, function() error(failure) end)) == failure, true)
    local depth = 0
    local function visit(_, c)
        c.n = c.n + 1
        if depth > 0 then return end
        depth = 1
        query:each(visit)
        c.n = c.n + 1000
    end
    query:each(visit)
    eq(total(world), 1400)
end

function T.test_a_query_takes_many_different_functions()
    local world <close> = counters(3)
    local query = world:query { "N" }
    for i = 1, 100 do
        query:each(load("local _, c = ... c.n = c.n + " .. i))
    end
    eq(total(world), 3 * 5050)
end

function T.test_events_compile()
    local world <close>, ids = counters(3)
    local Hit = world:event("Hit", { amount = "i32" })
    local function hurt(_, c, hit) c.n = c.n * 10 + hit.amount end
    local system = world:system { name = "hurt", on = Hit, query = { "N" }, each = hurt }
    for amount = 1, 3 do
        world:send(Hit, { amount = amount }, ids[2])
    end
    world:step(1)
    eq({ world:get(ids[2], "N").n, system:info().tier, system:info().general }, { 123, "general", 3 })
end

function T.test_a_list_of_functions_stops_for_an_entity_that_stops_matching()
    local _, trace = twins.run(function(world)
        local reached = 0
        return {
            function(e, c)
                if c.k % 10 == 0 then world:remove(e, "C") end
            end,
            function() reached = reached + 1 end,
        }, function() return reached end
    end, { frames = 1 })
    eq(trace[1][2], 270)
end

function T.test_threads_give_the_same_state_and_marks()
    local info = twins.run(function(world)
        local changed, speeds = world:query { "C", changed = { "C" } }, { idle = 0, run = 2, hide = 0.5 }
        return function(_, c, dt)
            if c.k % 3 > 0 then c.small = math.floor(c.x * dt * speeds[c.state] + world:get(c.other, "C").k) % 256 end
        end, function()
            local count = changed:count()
            changed:each(function() end)
            return count
        end
    end, { size = 20000, threads = 4, frames = 2 })
    twins.assert_no_exits(info)
end

function T.test_a_system_with_more_stores_than_a_kernel_can_undo_stays_off_the_workers()
    local hashes = {}
    for threads = 1, 2 do
        local world <close> = ecs.new_world { compile = threads > 1, threads = threads }
        world:component("Board", { at = { "i32", default = 1 }, rows = ecs.array(ecs.array("u8", 32), 2) })
        world:spawn_many(5000, { Board = {} })
        local stores = ("row[j] = i "):rep(40)
        local wipe = load(([[
            local _, board = ...
            local row = board.rows[board.at]
            for i = 1, 8 do for j = 1, 8 do %s end end]]):format(stores))
        world:system { name = "wipe", query = { "Board" }, each = wipe }
        world:step(1)
        hashes[threads] = world:hash()
    end
    eq(hashes[2], hashes[1])
end

function T.test_an_error_on_a_worker_is_the_interpreters()
    local _, trace = twins.run(function()
        return function(_, c) c.small = c.k == 15000 and 256 or 1 end
    end, { size = 20000, threads = 4, frames = 1, unordered = true })
    contains(trace[1], here(-2) .. "C.small")
end

function T.test_of_several_errors_on_workers_the_first_is_raised()
    for first = 3000, 18000, 3000 do
        local _, trace = twins.run(function()
            return function(_, c) c.small = c.k >= first and c.k or 1 end
        end, { size = 20000, threads = 4, frames = 1, unordered = true })
        contains(trace[1], "C.small")
    end
end

function T.test_a_loop_makes_no_garbage_either_way()
    for _, compile in ipairs { false, true } do
        local world <close> = counters(500, { compile = compile })
        world:system { name = "count", query = { "N" }, each = function(_, c) c.n = c.n + 1 end }
        collectgarbage "stop"
        world:step(1)
        local before = collectgarbage "count"
        world:step(1)
        local after = collectgarbage "count"
        collectgarbage "restart"
        eq(after, before)
    end
end

function T.test_every_way_of_keeping_an_argument_keeps_its_entity()
    local ways = {
        "kept[#kept + 1] = c",
        "local t = { c }; keep(t[1])",
        "local t = {}; t[c] = 1; keep(next(t))",
        "last = c; keep(last)",
        "keep(c or nil)",
        "local _ = spy + c",
        "local _ = c * spy",
        "local _ = spy[c]",
        "local _ = c < spy",
        "local _ = c .. spy",
        "keep((function() return c end)())",
    }
    local header = [[
        local kept, last = ...
        local function keep(c) kept[#kept + 1] = c end
        local function first(a) keep(a) end
        local function second(_, b) keep(b) end
        local spy = setmetatable({}, { __add = second, __index = second, __mul = first, __lt = first,
            __concat = first })
        return function(_, c) %s end]]
    for _, way in ipairs(ways) do
        local world <close>, ids = counters(3, { compile = false })
        local kept = {}
        world:query({ "N" }):each(load(header:format(way))(kept))
        for i, e in ipairs(ids) do
            lu.assertTrue(kept[i] == world:get(e, "N"), way)
        end
    end
end

function T.test_functions_that_are_huge_stripped_or_recursive_still_run()
    local sources = {
        "local _, c = ... " .. ("c.x = math.sin(c.x) * 3 + (c.on and c.k or 0.5) "):rep(3000),
        "local _, c = ... local t = {} " .. ("t = { t = t, c.k } "):rep(3000) .. "c.i = t[1]",
        "local _, c = ... local function f(n) return n < 2 and n or f(n - 1) + f(n - 2) end c.i = f(c.k % 9)",
        "local _, c = ... local n = 0 goto inside ::top:: n = n + 1 ::inside:: if n < c.k % 4 then \z
            goto top end c.i = n",
    }
    for _, source in ipairs(sources) do
        local _, trace = twins.run(function() return load(string.dump(load(source), true)) end, { size = 20 })
        eq(#trace, 3)
    end
end

function T.test_a_failed_script_takes_back_what_its_kernels_stored()
    local world <close> = counters(200)
    local script = support.file [[
        local ecs = require "ecs"
        local world = ecs.world()
        local query = world:query { ecs.readonly "N" }
        query:each(function(e) world:get(e, "N").n = 5 end)
        error "too late"
    ]]
    world:query({ "N" }):each(function() end)
    support.raises("too late", world.load_script, world, script)
    eq(total(world), 0)
end

function T.test_the_first_each_of_a_query_leaves_no_rows_to_pack()
    local world <close> = counters(200)
    local query = world:query { ecs.readonly "N" }
    query:each(function() end)
    local hash = world:hash()
    query:each(function() end)
    eq(world:hash(), hash)
end

function T.test_a_finalizer_may_step_a_world_whose_kernel_was_collected_first()
    local sum
    do
        local world = counters(100)
        local function step_again()
            world:step(1)
            sum = total(world)
        end
        world:state("finalizer").guard = setmetatable({}, { __gc = step_again })
        world:system { name = "count", query = { "N" }, each = function(_, c) c.n = c.n + math.abs(-1) end }
        world:step(1)
    end
    support.collect()
    eq(sum, 200)
end

support.run("runner", T)
