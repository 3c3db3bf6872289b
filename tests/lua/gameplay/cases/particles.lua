-- A fountain of sparks that drift in the wind, fade out and are recycled in place.
local config = { gravity = -9.8, drag = 0.6, spread = 3, lift = 8 }

local function roll(particle)
    particle.seed = (particle.seed * 1664525 + 1013904223) & 0xFFFFFFFF
    return particle.seed / 0x100000000
end

return function(world, ecs, n)
    local Position = world:component("Position", { x = "f32", y = "f32" })
    local Velocity = world:component("Velocity", { x = "f32", y = "f32" })
    local Particle = world:component("Particle", { age = "f32", life = "f32", seed = "u32" })
    local Look = world:component("Look", { size = "f32", alpha = { "u8", default = 255 } })
    local wind = world:resource("Wind", { x = { "f32", default = 1.5 }, y = "f32" })

    for i = 1, n do
        world:spawn {
            Position = {},
            Velocity = {},
            Look = {},
            Particle = { life = i % 97 / 60 + 0.01, seed = i * 7919 },
        }
    end

    world:system {
        name = "simulate",
        query = { Position, Velocity, Particle },
        each = function(_, p, v, particle, dt)
            particle.age = particle.age + dt
            if particle.age >= particle.life then
                particle.age, particle.life = 0, 1 + roll(particle)
                p.x, p.y = 0, 0
                v.x = (roll(particle) * 2 - 1) * config.spread
                v.y = config.lift * (0.5 + roll(particle))
                return
            end
            v.x = v.x + (wind.x - v.x) * config.drag * dt
            v.y = v.y + ((wind.y - v.y) * config.drag + config.gravity) * dt
            p.x = p.x + v.x * dt
            p.y = p.y + v.y * dt
        end,
    }

    world:system {
        name = "fade",
        after = { "simulate" },
        query = { ecs.readonly(Particle), Look },
        each = function(_, particle, look)
            local t = math.min(particle.age / particle.life, 1)
            look.size = 0.2 + 0.6 * t
            look.alpha = math.floor(255 * (1 - t * t))
        end,
    }
end
