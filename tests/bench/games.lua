-- Whole games on Tide, beside the same games written with no ECS, in milliseconds a frame. games/catalog.lua tells how
-- to add one. The sides take turns in fresh processes, and each frame counts with its best time.
local bench = require "bench"
local catalog = require "games.catalog"

local SIZE, WARM_UP, FRAMES = 5000, 60, 60
local ROUNDS = tonumber(os.getenv "TIDE_BENCH_ROUNDS") or 5

-- Another interpreter for both sides, such as the one that runs under node.
local LUA = os.getenv "TIDE_BENCH_LUA" or arg[-1]

-- A row's target is the one under its name, or else the one for any `game` or any `mean`.
local BASELINES = { { name = _VERSION, program = LUA, targets = { game = 1 / 0.8, mean = 1 / 2 } } }
-- The folder of another ecs.so, whose times are then the only baseline.
local OTHER = os.getenv "TIDE_BENCH_MODULE"
if OTHER then
    BASELINES = { { name = "other ecs.so", program = LUA, module = OTHER, targets = {} } }
elseif LUA == arg[-1] and os.execute "command -v luajit >/dev/null" then
    local targets = { ["boids, idiomatic"] = 1 / 2, ["geometric mean, idiomatic"] = 1 / 1.5 }
    BASELINES[2] = { name = "LuaJIT", program = "luajit", targets = targets }
end

-- Plays a round, and updates the side's best times, their mean as its `figure`, and its `summary`.
local function play(side, name)
    local command = "'%s' tests/bench/games/time.lua %s %s %d %d %d"
    local paths = side.module and ("LUA_CPATH='%s/?.so' "):format(side.module) or ""
    local pipe = assert(io.popen(paths .. command:format(side.program, name, side.form, SIZE, WARM_UP, FRAMES)))
    side.figure, side.summary = 0, {}
    for frame = 1, FRAMES do
        side[frame] = math.min(side[frame] or math.huge, (assert(pipe:read "n", name .. " failed")))
        side.figure = side.figure + side[frame] * 1000 / FRAMES
    end
    for key, value in pipe:read("a"):gmatch "(%S+) (%S+)" do
        side.summary[key] = tonumber(value)
    end
    assert(pipe:close())
end

local function report(name, figure, baseline, baseline_figure, kind, problem)
    if problem then print(name .. ": " .. problem) end
    bench.report {
        name = name,
        unit = "ms",
        figure = figure,
        baseline = baseline.name,
        baseline_figure = baseline_figure,
        target = baseline.targets[name] or baseline.targets[kind],
        same = not problem,
    }
end

local function measure(game)
    local ours, twins = { program = LUA, form = game.form }, {}
    for i, baseline in ipairs(BASELINES) do
        twins[i] = { program = baseline.program, module = baseline.module, form = OTHER and game.form or "plain" }
    end
    for _ = 1, ROUNDS do
        for _, side in ipairs { ours, table.unpack(twins) } do
            play(side, game.name)
        end
    end
    local changed = catalog.compare_tiers(game, 400, 90)
    for i, baseline in ipairs(BASELINES) do
        local problem = changed or catalog.compare_summaries(ours.summary, twins[i].summary)
        report(game.label, ours.figure, baseline, twins[i].figure, "game", problem)
    end
    return { ours, table.unpack(twins) }
end

local function geometric_mean(results, side)
    local sum = 0
    for _, sides in ipairs(results) do
        sum = sum + math.log(sides[side].figure)
    end
    return math.exp(sum / #results)
end

local forms = {}
for _, game in ipairs(catalog.list()) do
    if not forms[game.form] then
        forms[game.form], forms[#forms + 1] = {}, game.form
    end
    local results = forms[game.form]
    if bench.wanted(game.label) then
        results[#results + 1] = measure(game)
    else
        results.partial = true
    end
end

for _, form in ipairs(forms) do
    local results, name = forms[form], form == "tide" and "geometric mean" or "geometric mean, " .. form
    for i, baseline in ipairs(results.partial and {} or BASELINES) do
        report(name, geometric_mean(results, 1), baseline, geometric_mean(results, i + 1), "mean")
    end
end
