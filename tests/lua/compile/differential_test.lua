-- Random systems give the same state, errors and effects compiled as interpreted.
--   differential_test.lua [count [first seed]]
local compare = require "compile.differential"

local count = tonumber(arg[1]) or 400 * (tonumber(os.getenv "TIDE_LONG") or 1)
local first = tonumber(arg[2]) or 1
local systems, compiled, wholly, failures = 0, 0, 0, 0

for seed = first, first + count - 1 do
    local difference, entities, interpreted = compare(seed)
    if difference then
        failures = failures + 1
        print(difference)
    end
    if entities > 0 then
        systems = systems + 1
        compiled = compiled + (interpreted * 2 < entities and 1 or 0)
        wholly = wholly + (interpreted == 0 and 1 or 0)
    end
end

print(
    ("%d programs, %d differ. Of the %d that ran as systems, a kernel took most entities in %d, and all in %d."):format(
        count,
        failures,
        systems,
        compiled,
        wholly
    )
)
os.exit(failures == 0 and (count < 100 or compiled * 3 > systems * 2), true)
