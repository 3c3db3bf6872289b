-- What each way of installing must be able to run: in a host, under `tide run`, or in stock Lua.
local ecs = require "ecs"
local world = ecs.world()
local Position = world:component("Position", { x = "f32", y = "f32" })
local Velocity = world:component("Velocity", { x = "f32", y = "f32" })

world:system {
    name = "move",
    query = { Position, Velocity },
    each = function(_, p, v, dt) p.x = p.x + v.x * dt end,
}

world:system {
    name = "begin",
    phase = "startup",
    run = function()
        local ship = world:spawn { Position = {}, Velocity = { x = 2 } }
        world:set_name(ship, "ship")
        -- This error passes through the binding's frames, as an exception where Lua is built as C++.
        assert(not pcall(function() return world:get(ship, Position).z end))
        if not os.getenv "TIDE_NO_JSON" then assert(world:to_json():find "Velocity") end
    end,
}

world:system {
    name = "report",
    phase = "render",
    run = function()
        if world:get(world:find "ship", Position).x > 0 then print "the ship moved" end
    end,
}
