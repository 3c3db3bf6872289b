-- Random programs give the same state, errors and effects compiled as interpreted. hunt.lua shrinks one that does not.
--   differential_test.lua [count [first seed]]
local compare = require "compile.random.differential"
local generate = require "compile.random.generator"
local programs = require "compile.random.program"
local shrink = require "compile.random.shrink"

local count = tonumber(arg[1]) or 600 * (tonumber(os.getenv "TIDE_LONG") or 1)
local first = tonumber(arg[2]) or 1
local systems, compiled, raised, failures = 0, 0, 0, 0

for seed = first, first + count - 1 do
    local program = generate(seed)
    local difference, facts = compare(program)
    if difference then
        failures = failures + 1
        print(("seed %d, %s\n%s"):format(seed, difference, programs.to_text(program)))
    end
    raised = raised + (facts.raised and 1 or 0)
    if not program.game and facts.entities > 0 then
        systems = systems + 1
        compiled = compiled + (facts.singly * 2 < facts.entities and 1 or 0)
    end
end

-- Temporaries of two classes meet where ways join, so their metatable is no constant.
local TWO_CLASSES = [[
-- { game = true, size = 20, frames = 14, watched = false, observed = false, restless = true }, from line 275
system { query = by_name, run = function() grid, sum = {}, 0 end, each = function(e, a, b, o, dt)
((a.k % 2 == 0) and setmetatable({ n = 0, x = a.pos.y }, Hero) or Unit.new(b.n, 1.0))
:hurt((b.slots[math.abs(a.i)] or 0));
end };
]]
local disagreement = compare(programs.from_text(TWO_CLASSES))
assert(not disagreement, disagreement)

-- The shrinker keeps what a failure needs, and a program comes back from its text.
local function writes_x(program) return program.source:find "a%.x = " end
local sample = generate(1)
sample.source = sample.source .. "\1do \1local n = 1;\2\1a.x = 2;\2 end\2"
local smallest = programs.from_text(programs.to_text(shrink(sample, writes_x)))
assert(smallest.source == "do a.x = 2; end\n" and smallest.size == 11, smallest.source)

local SUMMARY = "%d programs, %d differ, %d raise. Of the %d that are one system, %d ran mostly in blocks."
print(SUMMARY:format(count, failures, raised, systems, compiled))
local enough_in_blocks = os.getenv "TIDE_COMPILE" == "general" or compiled * 2 > systems
os.exit(failures == 0 and (count < 100 or enough_in_blocks and raised * 4 < count), true)
