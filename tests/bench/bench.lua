-- Times Tide and its baselines in turn, and prints the rows that scripts/bench gathers. bench.h gives their format.
--
--   bench.run {
--       name = "move", items = count * frames,  -- figures are nanoseconds for each item
--       { setup = ..., run = ..., result = ... },  -- Tide first
--       { name = "plain Lua", run = ..., result = ..., target = 1 / 25 },
--       bench.luajit(source),
--   }
--
-- In each round `setup()` makes a state, `run(state)` is timed, and `result(state)` gives a value on which the sides
-- must agree. Only `run` is needed. A baseline's `target` is how many times as long Tide may take. A row may also have
-- `rounds`; `limit`, nanoseconds that meet the target whatever the ratio; and `clock`, a function for threaded runs.
local bench = {}

-- Whether `scripts/bench topic:text` asked for this row. `run` asks by itself; ask first to skip a costly set-up.
function bench.wanted(name) return name:find(os.getenv "TIDE_BENCH_ROWS" or "", 1, true) ~= nil end

-- A row measured some other way: { name, unit, figure, baseline, baseline_figure, target, limit, same }.
function bench.report(row)
    print(
        ("row\t%s\t%s\t%.6g\t%s\t%.6g\t%g\t%g\t%s"):format(
            row.name,
            row.unit or "ns",
            row.figure,
            row.baseline or "",
            row.baseline_figure or 0,
            row.target or 0,
            row.limit or 0,
            row.same == false and "differs" or "same"
        )
    )
    io.stdout:flush()
end

local function output_of(command)
    local pipe = assert(io.popen(command))
    local output = pipe:read "a"
    return pipe:close() and output or nil
end

-- Seconds on the wall clock. Each reading costs a few milliseconds, so time runs that are much longer.
function bench.wall_clock() return tonumber(output_of "date +%s.%N") end

local LUAJIT_ROUND = [[
local side = (function() %s end)()
local state = side.setup and side.setup()
local began = os.clock()
side.run(state)
print(os.clock() - began, side.result and ("%%.17g"):format(side.result(state)))
]]

-- A baseline that runs in LuaJIT, or nil where that is not installed; so put it last. `source` returns a side, which
-- starts afresh in each round and whose result is a number.
function bench.luajit(source)
    if not output_of "command -v luajit" then return nil end
    local function measure()
        local path = os.tmpname()
        local file = assert(io.open(path, "w"))
        assert(file:write(LUAJIT_ROUND:format(source)):close())
        local output = output_of("luajit " .. path)
        os.remove(path)
        local seconds, result = assert(output, "the LuaJIT baseline failed"):match "(%S+)%s+(%S+)"
        return tonumber(seconds), tonumber(result)
    end
    return { name = "LuaJIT", measure = measure }
end

local function measure(side, clock)
    if side.measure then return side.measure() end
    local state = side.setup and side.setup()
    collectgarbage() -- so that no side pays for another's garbage
    local began = clock()
    side.run(state)
    return clock() - began, side.result and side.result(state)
end

-- Runs the sides in turn, round after round, and reports the best time of each. Returns their figures.
function bench.run(row)
    if not bench.wanted(row.name) then return end
    local best, differs = {}, {}
    for _ = 1, row.rounds or 5 do
        local expected
        for i, side in ipairs(row) do
            local seconds, result = measure(side, row.clock or os.clock)
            best[i] = math.min(best[i] or math.huge, seconds * 1e9 / row.items)
            if i == 1 then expected = result end
            if result ~= nil and result ~= expected then differs[i] = true end
        end
    end
    if #row == 1 then bench.report { name = row.name, figure = best[1], limit = row.limit } end
    for i = 2, #row do
        bench.report {
            name = row.name,
            figure = best[1],
            baseline = row[i].name,
            baseline_figure = best[i],
            target = row[i].target,
            limit = row[i].target and row.limit,
            same = not differs[i],
        }
    end
    return table.unpack(best)
end

return bench
