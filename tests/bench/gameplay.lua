-- Whole gameplay scripts, beside the same functions on plain Lua tables. The plain side neither rounds nor checks, so
-- the two do not end in the same state; tests/lua/gameplay/verify_test.lua checks Tide's.
local bench = require "bench"
local ecs = require "ecs"
local plain = require "gameplay.plain"
local scripts = require "gameplay.scripts"

local SIZE, STEPS = 20000, 20

-- Nanoseconds for each entity and step. Only one world is alive at a time, so each pays for its own garbage.
local function measure(module, name)
    collectgarbage()
    local world, best = scripts.advance(scripts.start(module, name, SIZE, { compile = true }), STEPS), math.huge
    for _ = 1, 3 do
        local began = os.clock()
        scripts.advance(world, STEPS)
        best = math.min(best, os.clock() - began)
    end
    return best * 1e9 / STEPS / SIZE
end

local measured, slower, log_of_tide, log_of_plain = 0, 0, 0, 0
for _, name in ipairs(scripts.names) do
    if bench.wanted(name) then
        local baseline, figure = measure(plain, name), measure(ecs, name)
        bench.report { name = name, figure = figure, baseline = "plain Lua", baseline_figure = baseline, target = 2 }
        measured, slower = measured + 1, slower + (figure >= baseline and 1 or 0)
        log_of_tide, log_of_plain = log_of_tide + math.log(figure), log_of_plain + math.log(baseline)
    end
end

if measured == #scripts.names then
    bench.report {
        name = "geometric mean",
        figure = math.exp(log_of_tide / measured),
        baseline = "plain Lua",
        baseline_figure = math.exp(log_of_plain / measured),
        target = 1 / 4,
    }
    bench.report { name = "slower than plain Lua", unit = "scripts", figure = slower, limit = 2 }
end
