-- A world whose future depends on all that looking could disturb: the order of iteration, change marks, events, the
-- random generator and the ids. It records its hash in every frame.
local ecs = require "ecs"
local world = ecs.world()

local Value = world:component("Value", { n = "i64", history = ecs.list "i32", friend = "entity" })
local Unqueried = world:component("Unqueried", { n = "i32" })
local Nudge = world:event("Nudge", { by = "i32" })
local total = world:resource("Total", { n = "i64" })
local hashes = {}

local function mix(n) total.n = total.n * 31 + n end

world:system {
    name = "churn",
    query = { Value },
    run = function()
        for _ = 1, 3 do
            local e = world:spawn { [Value] = { history = { 1 }, friend = world:find "root" } }
            world:set(e, world:random(2) == 1 and Unqueried or "Clock", {})
            world:set_name(e, world:find "root" and "leaf" or "root")
        end
    end,
    each = function(e, value)
        mix(e)
        local roll = world:random(40)
        if roll == 1 then
            world:destroy(e)
        elseif roll == 2 then
            value.history:push(roll)
            world:send(Nudge, { by = 1 }, e)
        end
    end,
}
world:system { name = "changed", query = { changed = { Value } }, each = mix }
world:system {
    name = "nudged",
    on = Nudge,
    run = function(nudge, target) mix(nudge.by + target) end,
}
world:system {
    name = "record",
    phase = "render",
    run = function() hashes[#hashes + 1] = world:hash() end,
}

_G.world, _G.hashes = world, hashes
