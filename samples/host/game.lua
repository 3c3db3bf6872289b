-- The rules of the host sample. Edit and save this while it runs: the balls and the score stay.
-- Position, Velocity, Physics, Bounce and the system "fall" are main.c's.
local ecs = require "ecs"
local world = ecs.world()

local BALLS = 200
local POINTS_PER_JUMP = 1
local JUMP_SPEED = 12
local CHARGE_PER_SECOND = 0.4

-- Try adding a field here.
local Charge = world:component("Charge", { energy = "f32", jumps = "i32" })
local score = world:resource("Score", { points = "i64" })

world:resource("Physics").gravity = 9.8

-- A startup system runs once, and not again with each reload.
world:system {
    name = "drop",
    phase = "startup",
    run = function()
        for _ = 1, BALLS do
            world:spawn {
                Position = { x = world:random() * 40, y = 1 + world:random() * 9 },
                Velocity = { x = world:random() * 4 - 2 },
                [Charge] = { energy = world:random() },
            }
        end
    end,
}

-- Tide compiles this one and the next to run at native speed.
world:system {
    name = "charge",
    query = { Charge },
    each = function(_, charge, dt) charge.energy = math.min(1, charge.energy + CHARGE_PER_SECOND * dt) end,
}

world:system {
    name = "walls",
    after = { "fall" },
    query = { ecs.readonly "Position", "Velocity" },
    each = function(_, p, v)
        if (p.x < 0 and v.x < 0) or (p.x > 40 and v.x > 0) then v.x = -v.x end
    end,
}

-- The host sends a Bounce to each ball that hits the floor. One with a full charge jumps.
world:system {
    name = "jump",
    after = { "fall" },
    on = "Bounce",
    query = { Charge, "Velocity" },
    each = function(_, charge, v)
        if charge.energy < 1 then return end
        charge.energy, charge.jumps = 0, charge.jumps + 1
        v.y = JUMP_SPEED
        score.points = score.points + POINTS_PER_JUMP
    end,
}
