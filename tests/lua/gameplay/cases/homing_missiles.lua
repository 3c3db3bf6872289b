-- Missiles home in on drones, written with a small vector class that overloads operators.
local Vec = {}
Vec.__index = Vec
local function vec(x, y) return setmetatable({ x = x, y = y }, Vec) end
function Vec.__add(a, b) return vec(a.x + b.x, a.y + b.y) end
function Vec.__sub(a, b) return vec(a.x - b.x, a.y - b.y) end
function Vec.__mul(a, s) return vec(a.x * s, a.y * s) end
function Vec:length() return math.sqrt(self.x * self.x + self.y * self.y) end

return function(world, ecs, n)
    local Position = world:component("Position", { x = "f32", y = "f32" })
    local Velocity = world:component("Velocity", { x = "f32", y = "f32" })
    local Missile = world:component("Missile", { target = "entity", speed = "f32", agility = { "f32", default = 3 } })
    local score = world:resource("Score", { hits = "i32" })

    local drones = {}
    for i = 1, n // 10 do
        drones[i] = world:spawn { Position = vec(i * 53 % 400, i * 29 % 400), Velocity = vec(i % 21 - 10, i % 13 - 6) }
    end
    for i = 1, n - #drones do
        world:spawn {
            Position = vec(i * 17 % 400, i * 71 % 400),
            Velocity = {},
            Missile = { target = drones[i % #drones + 1], speed = 80 + i % 40 },
        }
    end

    world:system {
        name = "home",
        query = { ecs.readonly(Position), Velocity, Missile },
        each = function(e, p, v, missile, dt)
            local goal = world:get(missile.target, Position)
            if not goal then return end
            local offset = vec(goal.x, goal.y) - p
            local distance = offset:length()
            if distance < 6 then
                score.hits = score.hits + 1
                world:spawn { Position = { x = p.x, y = p.y - 300 }, Velocity = {}, Missile = missile }
                world:destroy(e)
                return
            end
            local steered = v + (offset * (missile.speed / distance) - v) * (missile.agility * dt)
            v.x, v.y = steered.x, steered.y
        end,
    }

    world:system {
        name = "move",
        after = { "home" },
        query = { Position, ecs.readonly(Velocity) },
        each = function(_, p, v, dt)
            p.x, p.y = p.x + v.x * dt, p.y + v.y * dt
        end,
    }
end
