-- Guards idle, chase, attack, flee and return to their posts as the player circles the map.
local tuning = { sight = 45, reach = 4, leash = 35, walk = 8, run = 22, swing = 0.4 }

local function move_towards(p, x, y, step)
    local dx, dy = x - p.x, y - p.y
    local distance = math.sqrt(dx * dx + dy * dy)
    if distance <= math.max(step, 0.01) then return true end
    p.x, p.y = p.x + dx / distance * step, p.y + dy / distance * step
    return false
end

return function(world, _, n)
    local State = world:enum("State", { "idle", "chase", "attack", "flee", "retreat" })
    local Position = world:component("Position", { x = "f32", y = "f32" })
    local Brain = world:component("Brain", {
        state = State,
        timer = "f32",
        courage = { "i8", default = 3 },
        post_x = "f32",
        post_y = "f32",
    })
    local player = world:resource("Player", { x = "f32", y = "f32", angle = "f32", wounds = "i32" })

    for i = 1, n do
        local x, y = i * 37 % 161 - 80, i * 59 % 157 - 78
        world:spawn {
            Position = { x = x, y = y },
            Brain = { post_x = x, post_y = y, timer = i % 9 / 9, courage = i % 3 },
        }
    end

    local function enter(brain, state, timer)
        brain.state, brain.timer = state, timer or 0
    end

    world:system {
        name = "think",
        query = { Position, Brain },
        run = function(dt)
            player.angle = player.angle + 0.35 * dt
            player.x, player.y = 45 * math.cos(player.angle), 45 * math.sin(player.angle)
        end,
        each = function(_, p, brain, dt)
            local state = brain.state
            local distance = math.sqrt((player.x - p.x) ^ 2 + (player.y - p.y) ^ 2)
            brain.timer = brain.timer - dt
            if state == "idle" then
                if brain.timer <= 0 then enter(brain, distance < tuning.sight and "chase" or "idle", 0.5) end
            elseif state == "chase" then
                move_towards(p, player.x, player.y, tuning.run * dt)
                if distance < tuning.reach then
                    enter(brain, "attack", tuning.swing)
                elseif math.abs(p.x - brain.post_x) + math.abs(p.y - brain.post_y) > tuning.leash then
                    enter(brain, "retreat")
                end
            elseif state == "attack" then
                if brain.timer > 0 then return end
                player.wounds, brain.courage = player.wounds + 1, brain.courage - 1
                if brain.courage > 0 then
                    enter(brain, "chase")
                else
                    enter(brain, "flee", 0.5)
                end
            elseif state == "flee" then
                move_towards(p, player.x, player.y, -tuning.run * dt)
                if brain.timer <= 0 then enter(brain, "retreat") end
            elseif move_towards(p, brain.post_x, brain.post_y, tuning.walk * dt) then
                brain.courage = 3
                enter(brain, "idle", 1)
            end
        end,
    }
end
