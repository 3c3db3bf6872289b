-- Starts a generated program in a world, and keeps one as text.
local ecs = require "ecs"
local prelude = require "compile.random.prelude"

local programs = {}

local PLAN = { "game", "size", "frames", "watched", "observed", "restless" }

local function prelude_of(program) return program.game and prelude.game or prelude.system end
local function unmarked(source) return (source:gsub("[\1\2]", "")) end

-- The first line is the plan. Errors count lines from the prelude's start, so it also says which line comes next.
function programs.to_text(program)
    local plan = {}
    for i, key in ipairs(PLAN) do
        plan[i] = key .. " = " .. tostring(program[key])
    end
    local line = select(2, prelude_of(program):gsub("\n", "")) + 1
    return ("-- { %s }, from line %d\n%s\n"):format(table.concat(plan, ", "), line, unmarked(program.source))
end

function programs.from_text(text)
    local plan, source = text:match "^%-%- (%b{})[^\n]*\n(.*)"
    local program = load("return " .. assert(plan, "a program begins with its plan"))()
    program.source = source
    return program
end

-- Returns the chunk, or nil and a message.
function programs.load(program)
    local source = "return report, between, function(system) " .. unmarked(program.source) .. " end"
    return load(prelude_of(program) .. source, "=generated")
end

local function copy(original)
    local result = {}
    for key, value in pairs(original) do
        result[key] = value
    end
    return result
end

-- Returns the world, the program's systems, and the prelude's `report` and `between`. The program has its own globals.
function programs.start(program, chunk, compile, note)
    local world, globals, systems = ecs.new_world { compile = compile, threads = 1 }, copy(_G), {}
    globals.math, globals.SEARCHES = copy(math), program.source:find "PLACES"
    local report, between, declare = chunk(world, ecs, note, program.size, globals)
    declare(function(description)
        description.name = "s" .. #systems + 1
        systems[#systems + 1] = world:system(description)
    end)
    math.randomseed(1)
    return world, systems, report, between
end

return programs
