-- Code that compiling might slow down, beside itself interpreted: some known shapes, and the random programs of the
-- compiler's tests. None may settle at more than 1.5 times the interpreter's time.
local bench = require "bench"
local ecs = require "ecs"
local generate = require "compile.random.generator"
local programs = require "compile.random.program"

local TARGET = 1.5

local function advance(world, frames)
    for _ = 1, frames do
        world:step(0.25)
    end
end

-- `make(world, entities)` returns the `each` of a system over Cell.
local function shape(name, count, make)
    local function side(compile)
        return {
            name = "interpreted",
            target = TARGET,
            setup = function()
                local world, entities = ecs.new_world { compile = compile }, {}
                world:component("Cell", { index = "i32", value = "f64" })
                world:event "Ping"
                for i = 1, count do
                    entities[i] = world:spawn { Cell = { index = i } }
                end
                world:system { name = "subject", query = { "Cell" }, each = make(world, entities) }
                advance(world, 10)
                return world
            end,
            run = function(world) advance(world, 5) end,
            result = function(world) return world:hash() end,
        }
    end
    bench.run { name = name, items = count * 5, rounds = 3, side(true), side(false) }
end

shape("a Lua object beside each entity", 50000, function(_, entities)
    local objects = {}
    for _, e in ipairs(entities) do
        objects[e] = { visits = 0 }
    end
    return function(e, cell)
        local object = objects[e]
        object.visits = object.visits + 1
        cell.value = object.visits
    end
end)

shape("a long loop in one entity of 64", 3000, function()
    return function(_, cell)
        local total = 0
        for turn = 1, cell.index % 64 == 0 and 20000 or 1 do
            total = total + turn * 0.5
        end
        cell.value = total
    end
end)

-- No entity takes the branch that reads the tables, so they should cost nothing after each event.
shape("events, beside many unread tables", 10000, function(world)
    local points, reads = {}, {}
    for i = 1, 64 do
        points[i] = { x = i + 0.5, y = i + 0.25, z = i + 0.125 }
        reads[i] = ("cell.value = cell.value + points[#].x + points[#].y * points[#].z"):gsub("#", i)
    end
    local source = [[
        local world, points = ...
        return function(_, cell) if cell.index %% 4 == 0 then world:send "Ping" elseif cell.index < 0 then %s end end
    ]]
    return load(source:format(table.concat(reads, "\n")))(world, points)
end)

local PROGRAMS, SIZE, FRAMES = tonumber(os.getenv "TIDE_BENCH_PROGRAMS") or 1000, 200, 8

-- Microseconds a frame, compiled and interpreted, and whether the two ended alike. Both play the same frames, each of
-- which counts with its best time. Returns nothing for a program that raises, since it then does little of its work.
local function settled(program, warm_up, rounds)
    local chunk, best, hashes = assert(programs.load(program)), { {}, {} }, {}
    for _ = 1, rounds do
        for side, times in ipairs(best) do
            local world <close> = programs.start(program, chunk, side == 1, function() end)
            if not pcall(advance, world, warm_up) then return end
            collectgarbage()
            for frame = 1, FRAMES do
                local began = os.clock()
                if not pcall(world.step, world, 0.25) then return end
                times[frame] = math.min(times[frame] or math.huge, os.clock() - began)
            end
            hashes[side] = world:hash()
        end
    end
    local function mean(times)
        local sum = 0
        for _, seconds in ipairs(times) do
            sum = sum + seconds
        end
        return sum * 1e6 / FRAMES
    end
    return mean(best[1]), mean(best[2]), hashes[1] == hashes[2]
end

if bench.wanted "random programs" then
    local results, log_compiled, log_interpreted, all_same = {}, 0, 0, true
    for seed = 1, PROGRAMS do
        local program = generate(seed, SIZE)
        local compiled, interpreted, same = settled(program, 8, 1)
        -- A quick look clears most. The others get longer to settle, and enough rounds to rule out noise.
        if compiled and compiled > 1.2 * interpreted then
            compiled, interpreted, same = settled(program, 60, 5)
        end
        if compiled then
            results[#results + 1] = { seed = seed, compiled = compiled, interpreted = interpreted }
            log_compiled, log_interpreted = log_compiled + math.log(compiled), log_interpreted + math.log(interpreted)
            all_same = all_same and same
        end
    end
    table.sort(results, function(a, b) return a.compiled / a.interpreted > b.compiled / b.interpreted end)

    local function report(name, compiled, interpreted, target)
        bench.report {
            name = name,
            unit = "us",
            figure = compiled,
            baseline = "interpreted",
            baseline_figure = interpreted,
            target = target,
            same = all_same,
        }
    end
    for rank, result in ipairs(results) do
        if rank > 1 and result.compiled <= TARGET * result.interpreted then break end
        report(("random programs, worst: seed %d"):format(result.seed), result.compiled, result.interpreted, TARGET)
    end
    local name = ("random programs, mean of %d"):format(#results)
    report(name, math.exp(log_compiled / #results), math.exp(log_interpreted / #results))
end
