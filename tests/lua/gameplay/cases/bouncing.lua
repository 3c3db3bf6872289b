-- Balls bounce around a box with a sprung floor; an upvalue counts the impacts for the sound mixer.
local box = { width = 80, height = 45, gravity = 30, restitution = 0.85, kick = 25 }

local function reflect(x, v, lo, hi)
    if x < lo then return 2 * lo - x, -v * box.restitution, true end
    if x > hi then return 2 * hi - x, -v * box.restitution, true end
    return x, v, false
end

return function(world, _, n)
    local Vec2 = world:struct("Vec2", { x = "f32", y = "f32" })
    local Ball = world:component("Ball", { pos = Vec2, vel = Vec2, radius = "f32", squash = "f32" })
    local audio = world:resource("Audio", { impacts = "i32", volume = "f32" })

    local seed = 42
    local function random(lo, hi)
        seed = seed * 48271 % 2147483647
        return lo + (hi - lo) * seed / 2147483647
    end
    for _ = 1, n do
        world:spawn {
            Ball = {
                pos = { x = random(2, 78), y = random(2, 43) },
                vel = { x = random(-30, 30), y = random(-20, 20) },
                radius = random(0.3, 1.5),
            },
        }
    end

    local impacts = 0
    world:system {
        name = "bounce",
        query = { Ball },
        each = function(_, ball, dt)
            local pos, vel, r = ball.pos, ball.vel, ball.radius
            vel.y = vel.y - box.gravity * dt
            local hit_x, hit_y
            pos.x, vel.x, hit_x = reflect(pos.x + vel.x * dt, vel.x, r, box.width - r)
            pos.y, vel.y, hit_y = reflect(pos.y + vel.y * dt, vel.y, r, box.height - r)
            if hit_y and vel.y > 0 and vel.y < 8 then vel.y = box.kick end
            if hit_x or hit_y then
                impacts = impacts + 1
                ball.squash = 1
            else
                ball.squash = math.max(0, ball.squash - 6 * dt)
            end
        end,
    }

    world:system {
        name = "mix",
        after = { "bounce" },
        run = function()
            audio.impacts, audio.volume = audio.impacts + impacts, math.min(1, impacts * 20 / n)
            impacts = 0
        end,
    }
end
