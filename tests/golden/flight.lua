-- A game of vectors and ecs.math, which must have one hash in every tier, on any threads and on every processor.
local ecs = require "ecs"

local GOLDEN = 0x15aeabf432e796e7
local vec2, vec3, quat, m = ecs.vec2, ecs.vec3, ecs.quat, ecs.math

local function play(options)
    local world <close> = ecs.new_world(options)
    local Ship = world:component("Ship", { pos = vec3, vel = vec3, rot = quat, aim = vec2, heat = "f64" })
    local sky = world:resource("Sky", { sun = vec3 })
    for k = 1, 1200 do
        local pos = vec3(m.sin(k), m.cos(k * 1e7), m.tan(k / 1000)) * m.pow(k, 0.6)
        world:spawn { Ship = { pos = pos, aim = vec2(1, 0):rotated(k), heat = world:random() } }
    end

    world:system {
        name = "orbit",
        run = function() sky.sun = quat.axis_angle(vec3(1, 2, 3), world:time()) * vec3(30, 0, 0) end,
    }
    world:system {
        name = "fly",
        query = { Ship },
        each = function(_, ship, dt)
            local towards = (sky.sun - ship.pos):normalized()
            ship.rot = ship.rot:slerp(quat.axis_angle(towards:cross(ship.vel), ship.heat), dt):normalized()
            ship.vel = (ship.vel * m.exp(-dt) + ship.rot * towards * 20 * dt):clamped(8)
            ship.pos = ship.pos + ship.vel * dt
            ship.aim = ship.aim:lerp(vec2(towards), 0.25):rotated(m.asin(towards.z / 2))
        end,
    }
    -- `heat` is a double that feeds on itself, so a last bit that differs anywhere shows.
    world:system {
        name = "glow",
        query = { Ship },
        each = function(_, ship)
            local heat, distance = ship.heat, ship.pos:distance(sky.sun)
            heat = m.sin(heat * 9) + m.cos(heat * 3e6) + m.atan(m.tan(heat), ship.aim:angle()) + m.acos(m.cos(heat))
            ship.heat = heat + m.log(1 + distance) + m.log(distance, 3) + m.pow(distance, m.exp(-heat * heat))
        end,
    }
    for _ = 1, 12 do
        world:step(0.125)
    end
    return world:hash()
end

for _, options in ipairs { { compile = false }, { compile = true }, { compile = true, threads = 2 } } do
    local hash = play(options)
    assert(hash == GOLDEN, ("the hash is 0x%016x, and not 0x%016x"):format(hash, GOLDEN))
end
