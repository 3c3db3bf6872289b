-- A hundred thousand specks that drift with the current and light up when they are stirred. `drift` is ordinary Lua,
-- which Tide compiles: change it and watch.
local common = require "common"
local ecs = require "ecs"
local world = ecs.world()

local COUNT = 100000

local Plankton = world:component("Plankton", {
    { "vx", "f32" },
    { "vy", "f32" },
    { "home_x", "f32" },
    { "home_y", "f32" },
    { "age", "f32", min = 0, max = 1, tooltip = "At 1 it starts again from home, which fills the gaps" },
    { "stirred", "f32", min = 0, max = 1 },
})

local sea = world:resource("Sea", {
    { "current", "f32", default = 34, min = 0, max = 200 },
    { "glow", "f32", default = 0.13, min = 0, max = 0.5 },
    { "wake", "f32", default = 46, min = 0, max = 150, tooltip = "How far the anchor stirs the water" },
})
local blast = world:resource "Blast"

world:system {
    name = "seed_plankton",
    phase = "startup",
    after = { "dive_in", "make_hud" }, -- so that those come first in the inspector's tree
    run = function()
        for _ = 1, COUNT do
            local x, y = common.WIDTH * world:random(), common.HEIGHT * world:random()
            world:spawn {
                Position = { x = x, y = y },
                Speck = {},
                [Plankton] = { home_x = x, home_y = y, age = world:random() },
            }
        end
    end,
}

-- Much like a sine with a period of 1, and cheaper.
local function swell(phase)
    local t = 2 * (phase - phase // 1) - 1
    return 4 * t * (1 - math.abs(t))
end

-- Read by `drift`, and filled in before it in each frame.
local diver, anchor = {}, {}

local function track(swimmer, name)
    local e = world:find(name)
    local p, v = world:get(e, "Position"), world:get(e, "Velocity")
    if p and v then
        swimmer.x, swimmer.y, swimmer.vx, swimmer.vy = p.x, p.y, v.x, v.y
    else
        swimmer.x, swimmer.y, swimmer.vx, swimmer.vy = -1e6, -1e6, 0.0, 0.0
    end
end

-- The pull of a swimmer's wake on a speck.
local function wake(swimmer, reach, p)
    local dx, dy = p.x - swimmer.x, p.y - swimmer.y
    local near = math.max(1 - (dx * dx + dy * dy) / (reach * reach), 0.0)
    return near * (swimmer.vx + 6 * dx), near * (swimmer.vy + 6 * dy)
end

world:system {
    name = "drift",
    phase = "post_update",
    query = { "Position", Plankton, "Speck" },
    run = function()
        track(diver, "Diver")
        track(anchor, "Anchor")
    end,
    each = function(_, p, plankton, speck, dt)
        local time = world:time()
        local flow_x = swell(p.y / 370 + p.x / 1500 + time * 0.05)
        local flow_y = swell(p.x / 430 - p.y / 1100 - time * 0.04)

        local ax, ay = wake(anchor, sea.wake, p)
        local bx, by = wake(diver, 24, p)
        local push_x, push_y = 7 * (ax + bx), 7 * (ay + by)
        if blast.radius < blast.reach then
            local dx, dy = p.x - blast.x, p.y - blast.y
            local distance = math.sqrt(dx * dx + dy * dy) + 1
            local push = 4200 * math.max(1 - math.abs(distance - blast.radius) / 26, 0.0) / distance
            push_x, push_y = push_x + push * dx, push_y + push * dy
        end

        plankton.vx = plankton.vx + (push_x + 3 * (flow_x * sea.current - plankton.vx)) * dt
        plankton.vy = plankton.vy + (push_y + 3 * (flow_y * sea.current - plankton.vy)) * dt
        p.x, p.y = p.x + plankton.vx * dt, p.y + plankton.vy * dt

        local shock = (math.abs(push_x) + math.abs(push_y)) / 5000
        plankton.stirred = math.min(math.max(plankton.stirred - 0.9 * dt, shock), 1.0)
        plankton.age = plankton.age + dt / 4
        if plankton.age >= 1 then
            p.x, p.y, plankton.age, plankton.stirred = plankton.home_x, plankton.home_y, 0, 0
            plankton.vx, plankton.vy = 0, 0
        end

        local shimmer = (flow_x * flow_x + flow_y * flow_y) / 2
        speck.glow = 4 * plankton.age * (1 - plankton.age) * (sea.glow * (0.25 + shimmer) + 0.7 * plankton.stirred)
    end,
}
