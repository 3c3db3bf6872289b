-- Vector arithmetic against the same written coordinate by coordinate, in both tiers; and ecs.math against `math`.
local bench = require "bench"
local ecs = require "ecs"

local COUNT, DT = 100000, 1 / 64
local vec3, sqrt = ecs.vec3, math.sqrt
local GOAL = vec3(300, 200, 100)
local GOAL_X, GOAL_Y, GOAL_Z = GOAL:unpack()

-- A call of a C function keeps a system out of blocks, as drawing does.
local draw = os.difftime

local function side(name, is_scalar, each, frames, target)
    local function setup()
        local world, fields = ecs.new_world { compile = true }, { { "pos", vec3 }, { "vel", vec3 } }
        for i, field in ipairs(is_scalar and { "x", "y", "z", "vx", "vy", "vz" } or {}) do
            fields[i] = { field, "f32" }
        end
        world:component("Body", fields)
        for i = 1, COUNT do
            local x, y, vx, vz = i % 1000, i % 600, i % 13 - 6, i % 7 - 3
            local scalars = is_scalar and { x = x, y = y, vx = vx, vz = vz }
            world:spawn { Body = scalars or { pos = vec3(x, y, 0), vel = vec3(vx, 0, vz) } }
        end
        world:system { name = "subject", query = { "Body" }, each = each }
        for _ = 1, 3 do
            world:step(0)
        end
        return world
    end
    local function run(world)
        for _ = 1, frames do
            world:step(DT)
        end
    end
    local function result(world)
        local sum = 0
        for _, b in world:query({ "Body" }):iter() do
            sum = sum + (is_scalar and b.x + b.vz or b.pos.x + b.vel.z)
        end
        return sum
    end
    return { name = name, setup = setup, run = run, result = result, target = target }
end

local function compare(name, frames, with_vectors, with_scalars)
    bench.run {
        name = name,
        items = COUNT * frames,
        rounds = 3,
        side(nil, false, with_vectors, frames),
        side("scalar form", true, with_scalars, frames, 1.2),
    }
end

local function move(_, b, dt) b.pos = b.pos + b.vel * dt end

local function scalar_move(_, b, dt)
    b.x, b.y, b.z = b.x + b.vx * dt, b.y + b.vy * dt, b.z + b.vz * dt
end

local function steer(_, b, dt) b.vel = (b.vel + (GOAL - b.pos):normalized() * 20 * dt):clamped(8) end

local function scalar_steer(_, b, dt)
    local x, y, z = GOAL_X - b.x, GOAL_Y - b.y, GOAL_Z - b.z
    local length = sqrt(x * x + y * y + z * z)
    if length == 0 then length = 1.0 end
    x, y, z = b.vx + x / length * 20 * dt, b.vy + y / length * 20 * dt, b.vz + z / length * 20 * dt
    length = sqrt(x * x + y * y + z * z)
    local factor = length > 8 and 8 / length or 1.0
    b.vx, b.vy, b.vz = x * factor, y * factor, z * factor
end

local function drawn(each)
    return function(e, b, dt)
        each(e, b, dt)
        draw(e, 0)
    end
end

compare("vector move", 100, move, scalar_move)
compare("vector steering", 30, steer, scalar_steer)
compare("vector move, with a C call", 5, drawn(move), drawn(scalar_move))
compare("vector steering, with a C call", 5, drawn(steer), drawn(scalar_steer))

for _, name in ipairs { "sin", "atan", "exp", "log" } do
    local function with(library)
        local fn = library[name]
        local timed = side("math." .. name, true, function(_, b) b.z = fn(b.x / 100 + 0.5) end, 10, 1)
        timed.result = nil
        return timed
    end
    bench.run { name = "ecs.math." .. name, items = COUNT * 10, rounds = 3, with(ecs.math), with(math) }
end
