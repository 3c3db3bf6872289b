-- The same system with compile = false and compile = true: equal state, errors and order of side effects,
-- and the right values. Functions avoid needless side effects so that they have a chance to compile.
local lu = require "luaunit"
local ecs = require "ecs"

local eq = lu.assertEquals
local T = {}
local N, MIN, MAX, NAN, INF = 700, math.mininteger, math.maxinteger, 0 / 0, math.huge
local sqrt = math.sqrt
local FIELDS = {
    k = "i32",
    a = "i64",
    b = "i64",
    i = "i64",
    j = "i64",
    x = "f64",
    y = "f64",
    u = "f64",
    v = "f64",
    f = "f32",
    small = "u8",
    bits = "i32",
    other = "entity",
}

function T.tearDown() rawset(math, "sqrt", sqrt) end

local function f32(x) return (string.unpack("f", string.pack("f", x))) end

-- Tells 1 from 1.0 and 0.0 from -0.0; all NaNs are alike.
local function exact(value)
    if type(value) == "table" then
        local out = {}
        for k, item in pairs(value) do
            out[k] = exact(item)
        end
        return out
    end
    if math.type(value) ~= "float" then return value end
    return value ~= value and "nan" or ("%a"):format(value)
end

-- Runs `scenario(w, ids, run, log)` in both modes and compares. Entity k starts with row(k) in component C.
-- `run(each)` declares the system if given one, and steps; errors go to log.errors.
local function twins(row, scenario)
    local results = {}
    for mode, compile in ipairs { false, true } do
        local w <close> = ecs.new_world { compile = compile, threads = 1 }
        local ids, log, rows = {}, { errors = {} }, {}
        w:component("C", FIELDS)
        for k = 1, N do
            local value = row(k)
            value.k = k
            ids[k] = w:spawn { C = value }
        end
        w:on_error(function(err) table.insert(log.errors, tostring(err):match "[^\n]*") end)
        scenario(w, ids, function(each)
            if each then w:system { name = "subject", query = { "C" }, each = each } end
            w:step(0.5)
        end, log)
        local info = w:find_system("subject"):info()
        eq(info.compiled, compile, info.reason)
        local hash = w:hash()
        for _, e in ipairs(w:entities()) do
            rows[tostring(e)] = exact(ecs.copy(w:get(e, "C")))
        end
        results[mode] = { rows = rows, log = exact(log), count = w:count(), hash = hash }
    end
    for e, values in pairs(results[1].rows) do
        eq(results[2].rows[e], values)
    end
    for _, part in ipairs { "count", "log", "hash" } do
        eq(results[2][part], results[1][part], part)
    end
end

-- For a function of its own row: plain Lua on a plain table says what is right.
local function like_lua(row, each)
    twins(row, function(w, ids, run, log)
        local want = {}
        for k, e in ipairs(ids) do
            want[k] = ecs.copy(w:get(e, "C"))
            each(e, want[k], 0.5)
            for name, value in pairs(want[k]) do
                if FIELDS[name] == "f64" then want[k][name] = value * 1.0 end
            end
        end
        run(each)
        eq(log.errors, {})
        for k, e in ipairs(ids) do
            eq(exact(ecs.copy(w:get(e, "C"))), exact(want[k]))
        end
    end)
end

-- Rows that pair every value of one list with every value of another.
local function grid(first, firsts, second, seconds)
    return function(k) return { [first] = firsts[k % #firsts + 1], [second] = seconds[k // #firsts % #seconds + 1] } end
end

local function blank() return {} end

-- How many live entities have each value of a field.
local function census(w, field)
    local counts = {}
    for _, c in w:query { "C" }:iter() do
        counts[c[field]] = (counts[c[field]] or 0) + 1
    end
    return counts
end

local INTS = { MIN, MIN + 1, -(1 << 31), -65, -7, -1, 1, 2, 7, 63, 64, 1 << 31, (1 << 53) + 1, MAX }
local FLOATS = { -INF, -1e308, -5.5, -1.0, -0.0, 0.0, 5e-324, 0.1, 2.0, 5.5, 1e308, INF, NAN }

function T.test_integers_wrap_and_shift_at_64_bits()
    like_lua(grid("a", INTS, "b", INTS), function(_, c)
        c.i = c.a * c.b + c.a - -c.b + math.abs(c.a)
        c.j = (c.a << c.b) ~ (c.a >> c.b) ~ ~c.b
        c.u = c.k * 2147483647 * c.k
        c.bits = c.a + 1 > c.a and 1 or 2
    end)
end

function T.test_division_and_modulo_round_down()
    like_lua(grid("a", INTS, "b", INTS), function(_, c)
        c.i, c.j, c.u, c.v = c.a // c.b, c.a % c.b, c.a / c.b, c.a // 4 + c.a % -8
    end)
    like_lua(grid("x", FLOATS, "y", FLOATS), function(_, c)
        c.u, c.v, c.x = c.x // c.y, c.x % c.y, c.x / c.y
    end)
end

function T.test_negative_zero_and_unfused_arithmetic()
    like_lua(grid("x", FLOATS, "y", FLOATS), function(_, c)
        c.u, c.v, c.x, c.y = -c.x, 0 - c.x, c.x + 0.0, c.y * 0
    end)
    like_lua(function(k) return { x = k / 7, y = 0.1 * k } end, function(_, c)
        c.u, c.v, c.y = c.x * c.y - c.y * c.x, c.x / 10 + 1e16 - 1e16, c.x * c.y + c.x / 3
    end)
end

function T.test_nan_in_comparisons_min_and_max()
    like_lua(grid("x", FLOATS, "y", FLOATS), function(_, c)
        local less, bits = c.x < c.y, 0
        if not less then bits = bits + 1 end
        if c.x >= c.y then bits = bits + 2 end
        if c.x == c.y then bits = bits + 4 end
        if c.x ~= c.x then bits = bits + 8 end
        if c.x then bits = bits + 16 end
        c.bits, c.u, c.v = bits, math.min(c.x, c.y), math.max(c.x, c.y)
    end)
end

function T.test_f32_rounds_at_each_store_and_only_there()
    twins(function(k) return { x = k / 10, f = 16777216 } end, function(w, ids, run)
        run(function(_, c)
            c.v = c.f + 1 - c.f
            c.f = c.x
            c.u = c.f
            c.f = c.f * 3 + 0.1
        end)
        for k, e in ipairs(ids) do
            local c = w:get(e, "C")
            eq({ c.v, c.u, c.f }, { 1, f32(k / 10), f32(f32(k / 10) * 3 + 0.1) })
        end
    end)
end

function T.test_a_range_error_halfway_keeps_exactly_the_earlier_writes()
    for _, bad in ipairs { 256, -1, 2.5, NAN } do
        twins(function(k) return { x = k == 350 and bad or 9 } end, function(w, ids, run, log)
            run(function(_, c)
                c.i = c.i + 1
                c.small = c.x
                c.j = c.j + 1
            end)
            lu.assertStrContains(log.errors[1] or "", "C.small")
            for k, e in ipairs(ids) do
                local c = w:get(e, "C")
                eq({ c.i, c.small, c.j }, k == 350 and { 1, 0, 0 } or c.i == 0 and { 0, 0, 0 } or { 1, 9, 1 })
            end
        end)
    end
end

function T.test_a_rare_branch_changes_what_the_rest_of_the_loop_reads()
    for which = 1, 3 do
        twins(blank, function(w, _, run)
            local gain, config, wind = 0, { add = 0 }, w:resource("Wind", { n = "i32" })
            local change = ({
                function() gain = gain + 1 end,
                function() config.add = config.add + 1 end,
                function() w:resource("Wind").n = wind.n + 1 end,
            })[which]
            run(function(_, c)
                if c.k % 100 == 37 then change() end
                c.i = gain + config.add + wind.n
            end)
            local counts = census(w, "i")
            for level = 1, 7 do
                lu.assertNotNil(counts[level])
            end
        end)
    end
end

function T.test_running_totals_and_side_effects_keep_their_order()
    twins(blank, function(w, _, run, log)
        local total, score, heard = 0, w:resource("Score", { n = "i32" }), {}
        run(function(_, c)
            total, score.n = total + 1, score.n + 1
            c.i, c.j = total, score.n
        end)
        eq({ total, score.n, #census(w, "i"), #census(w, "j") }, { N, N, N, N })
        w:system {
            name = "hear",
            phase = "render",
            on = w:event("Ping", { k = "i32" }),
            run = function(ping) heard[#heard + 1] = ping.k end,
        }
        w:observe("C", "add", function(_, c) log[#log + 1] = -c.k end)
        run(function(_, c)
            c.a = c.a + 1
            if c.k % 50 == 7 then
                w:send("Ping", { k = c.k })
                w:spawn { C = { k = -c.k } }
            end
        end)
        eq({ #heard, heard, census(w, "a") }, { 14, { table.unpack(log) }, { [0] = 14, [1] = N } })
    end)
end

function T.test_aliases_of_the_current_entity()
    twins(blank, function(w, ids, run)
        local kept = w:get(ids[200], "C")
        run(function(e, c)
            c.i = 5
            local same = w:get(e, "C")
            same.i = same.i + 1
            c.j = c.i
        end)
        eq({ census(w, "i"), census(w, "j") }, { { [6] = N }, { [6] = N } })
        run(function(_, c)
            c.a = c.a + 1
            c.b = kept.a
        end)
        eq({ kept.b, census(w, "a") }, { 1, { [1] = N } })
    end)
end

-- Pairs neighbours, so that whatever the order one of the two comes later, probably in the same block.
local function couple(w, ids)
    for k, e in ipairs(ids) do
        w:get(e, "C").other = ids[k % 2 == 1 and k + 1 or k - 1]
    end
end

function T.test_reads_and_writes_through_get_on_another_entity()
    twins(blank, function(w, ids, run)
        couple(w, ids)
        run(function(_, c) c.i = w:get(c.other, "C").i + 1 end)
        eq(census(w, "i"), { N // 2, N // 2 })
        run(function(_, c)
            c.j = c.j + 1
            if c.k % 100 == 51 or c.k % 100 == 52 then w:get(c.other, "C").j = 10 end
        end)
        eq(census(w, "j"), { [1] = N - 14, [10] = 7, [11] = 7 })
    end)
end

function T.test_arguments_kept_by_a_rare_branch()
    local kept
    for _, each in ipairs {
        function(_, c)
            c.i = c.k
            if c.k % 100 == 0 then kept[c.k // 100] = function() return c end end
        end,
        function(_, c)
            c.i = c.k
            if c.k % 100 == 0 then kept[c.k // 100] = c end
        end,
        function(...)
            local _, c = ...
            c.i = c.k
            if c.k % 100 == 0 then rawset(kept, c.k // 100, c) end
        end,
    } do
        twins(blank, function(_, _, run)
            kept = {}
            run(each)
            for n = 1, 7 do
                eq((type(kept[n]) == "function" and kept[n]() or kept[n]).i, n * 100)
            end
        end)
    end
end

function T.test_only_stores_that_run_mark_a_change()
    twins(blank, function(w, ids, run)
        local changed = w:query { "C", changed = { "C" } }
        changed:each(function() end)
        run(function(_, c)
            if c.k % 300 == 1 then c.i = c.i end
        end)
        lu.assertItemsEquals(changed:entities(), { ids[1], ids[301], ids[601] })
    end)
end

require("support").run("same meaning", T)
