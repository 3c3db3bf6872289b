-- AI drivers chase checkpoints round a circuit; their cars use a bicycle model with a gearbox.
local TRACK = { { 0, 0 }, { 60, -10 }, { 100, 20 }, { 80, 60 }, { 30, 45 }, { -15, 35 } }
local CAR = { wheelbase = 2.6, lock = math.rad(35), power = 9, brakes = 18, drag = 0.012 }
local GEARS = { { top = 8, pull = 1.5 }, { top = 16, pull = 1.2 }, { top = 26, pull = 1 }, { top = 99, pull = 0.8 } }

local function clamp(x, lo, hi)
    if x < lo then
        return lo
    elseif x > hi then
        return hi
    end
    return x
end

local function wrap(angle) return (angle + math.pi) % (2 * math.pi) - math.pi end

return function(world, ecs, n)
    local Car = world:component("Car", {
        x = "f32",
        y = "f32",
        heading = "f32",
        speed = "f32",
        wheel = "f32",
        gear = { "u8", default = 1 },
    })
    local Controls = world:component("Controls", { steer = "f32", throttle = "f32", braking = "bool" })
    local Driver = world:component("Driver", { checkpoint = "u8", passed = "u16", nerve = "f32" })

    for i = 1, n do
        local start = TRACK[i % #TRACK + 1]
        world:spawn {
            Car = { x = start[1] + i % 17 - 8, y = start[2] + i % 13 - 6, heading = i % 5 - 2, speed = i % 11 },
            Controls = {},
            Driver = { checkpoint = (i + 1) % #TRACK + 1, nerve = 0.7 + i % 31 / 100 },
        }
    end

    world:system {
        name = "drive",
        query = { ecs.readonly(Car), Controls, Driver },
        each = function(_, car, controls, driver)
            local x, y = table.unpack(TRACK[driver.checkpoint])
            local dx, dy = x - car.x, y - car.y
            if dx * dx + dy * dy < 64 then
                driver.checkpoint, driver.passed = driver.checkpoint % #TRACK + 1, driver.passed + 1
            end
            local turn = wrap(math.atan(dy, dx) - car.heading)
            controls.steer = clamp(turn * 1.5, -1, 1)
            controls.braking = math.abs(turn) > driver.nerve and car.speed > 10
            controls.throttle = controls.braking and 0 or driver.nerve
        end,
    }

    world:system {
        name = "physics",
        after = { "drive" },
        query = { Car, ecs.readonly(Controls) },
        each = function(_, car, controls, dt)
            if car.speed > GEARS[car.gear].top then car.gear = car.gear + 1 end
            if car.gear > 1 and car.speed < GEARS[car.gear - 1].top - 2 then car.gear = car.gear - 1 end
            local push = controls.throttle * CAR.power * GEARS[car.gear].pull - (controls.braking and CAR.brakes or 0)
            car.speed = math.max(0, car.speed + (push - CAR.drag * car.speed ^ 2) * dt)
            car.wheel = car.wheel + clamp(controls.steer * CAR.lock - car.wheel, -2 * dt, 2 * dt)
            car.heading = wrap(car.heading + car.speed / CAR.wheelbase * math.tan(car.wheel) * dt)
            car.x = car.x + math.cos(car.heading) * car.speed * dt
            car.y = car.y + math.sin(car.heading) * car.speed * dt
        end,
    }
end
