-- What Lua 5.4 and 5.5 write differently in their bytecode. Only the tests of new syntax are for Lua 5.5 alone.
local lu = require "luaunit"
local support = require "support"
local twins = require "compile.twins"

local T = {}

-- The source returns an `each`.
local function run(source, options)
    return twins.run(function(world) return assert(load(source, "=subject"))(world) end, options)
end

local function runs_in_blocks(source) twins.assert_no_exits(run(source, { frames = 2 })) end

function T.test_nested_loops_keep_their_registers_apart()
    runs_in_blocks [[
        local weights = { 2, 3, 5 }
        return function(_, c)
            local sum = 0
            for i = 1, c.k % 3 + 1 do
                local twice = i * 2
                for j, weight in ipairs(weights) do
                    for f = 0.5, 1.5, 0.5 do
                        local function add(n) sum = sum + n * twice + j end
                        add(weight * f)
                    end
                    if j > i then break end
                end
            end
            c.x = sum
        end]]
end

function T.test_what_is_left_to_lua_inside_loops_gets_its_operands_and_names()
    local _, trace = run [[
        local odd = setmetatable({}, { __add = rawequal, __lt = rawequal, __concat = rawequal })
        return function(_, c)
            for i = "1", 2 do
                for word, at in ("a b"):gmatch "(%a)()" do
                    local text, missing = word:rep(i), nil
                    c.name = table.concat({ text, at, tostring(odd + i), tostring(odd < odd) }, " ")
                    if c.k == 200 then c.i = missing.field end
                end
            end
        end]]
    lu.assertStrContains(trace[1], "subject:")
end

function T.test_a_loop_closes_its_fourth_value()
    run [[
        local closed = 0
        local guard = setmetatable({}, { __close = function() closed = closed + 1 end })
        return function(_, c)
            for _ = 1, 2 do
                for _, value in next, { 7, 8 }, nil, c.k == 250 and 1 or guard do
                    c.i = c.i + value + closed
                    if c.on then break end
                end
            end
        end]]
end

function T.test_a_lifted_loop_inside_another_writes_back_its_outer_locals()
    run([[
        local all = (...):query { "C" }
        return function(_, c)
            if c.k > 2 then return end
            for round = 1, 2 do
                local sum = 0
                for _, other in all:iter() do
                    for i = 1, 2 do sum = sum + other.k * round + i end
                end
                c.i = c.i + sum
            end
        end]])
end

function T.test_pairs_gives_as_many_values_as_in_this_lua()
    runs_in_blocks [[
        local t = { 1 }
        return function(_, c) c.i = select("#", pairs(t)) * 10 + select("#", ipairs(t)) end]]
end

function T.test_a_closure_that_escapes_keeps_its_constants()
    local _, trace = twins.run(function()
        local kept
        return function(_, c)
            local k = c.k
            kept = function()
                local inner = function() return "same", "", -1, math.mininteger + 0, -300000, 0x7fffffffffffffff end
                return k, "same", ("long"):rep(20), 0.1, 1 << 40, inner()
            end
        end, function() return { kept() } end
    end)
    lu.assertEquals(
        table.move(trace[1][2], 6, 11, 1, {}),
        { "same", "", -1, math.mininteger, -300000, math.maxinteger }
    )
end

function T.test_a_long_constructor_and_a_long_method_name()
    local name = ("method"):rep(10)
    run(
        ([[
        local object = { %s = function(_, n) return n + 1 end }
        return function(_, c)
            local list = { %s c.k }
            c.i = object:%s(#list + list[1100] + list[#list])
        end]]):format(name, ("3,"):rep(1100), name),
        { size = 20 }
    )
end

function T.test_floats_print_as_in_this_lua()
    run [[return function(_, c) c.name = c.x / 3 .. " " .. tostring(c.vel.y) .. ("%s"):format(1e15 + c.x) end]]
end

function T.test_named_varargs_and_global_declarations()
    lu.skipIf(_VERSION == "Lua 5.4", "this is the syntax of Lua 5.5")
    for _, body in ipairs {
        "local function f(...rest) return rest.n + rest[2] end return function(_, c) c.i = f(1, c.k) end",
        "local function f(...rest) rest[1] = 9 return ... end return function(_, c) c.i = f(1) + c.k end",
        "return function(_, ...rest) rest[1].i = rest.n end",
        "return function(_, c) local function f(...rest) return #rest end c.i = f(1, 2, c.k) end",
        "local _ENV = {} return function(_, c) global once = c.k c.i = once end",
    } do
        local info = run(body, { size = 20 })
        lu.assertNotEquals(info.tier, "blocks")
    end
    runs_in_blocks "global <const> math return function(_, c) c.x = math.abs(c.x - 9) end"
end

support.run("versions", T)
