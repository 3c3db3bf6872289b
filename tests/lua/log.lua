-- A log of what systems and observers did, for tests of their order.
local log = {}
local world, entries

-- Makes the world of the next test, and empties the log.
function log.new_world()
    world, entries = require("ecs").new_world(), {}
    return world
end

function log.note(value) entries[#entries + 1] = value end

function log.entries() return entries end

function log.drain()
    local taken = entries
    entries = {}
    return taken
end

-- Steps, and drains the log.
function log.frame(dt)
    world:step(dt or 1)
    return log.drain()
end

-- Steps with an empty log, and returns the log.
function log.fresh_frame(dt)
    entries = {}
    world:step(dt or 1)
    return entries
end

-- Declares a system that logs its name.
function log.marker(name, spec)
    spec = spec or {}
    spec.name, spec.run = name, spec.run or function() log.note(name) end
    return world:system(spec)
end

return log
