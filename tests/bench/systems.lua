-- Lua systems, compiled and interpreted, beside hand-written loops over one plain array a field.
local bench = require "bench"
local ecs = require "ecs"

local COUNT, DT = 100000, 1 / 64

-- Each is the body of a system, and of the plain loop once its fields are turned into arrays.
local MOVE = [[
    p.x = p.x + v.x * dt
    p.y = p.y + v.y * dt
]]

local STEER = [[
    local dx, dy = 500 - p.x, 300 - p.y
    local distance = sqrt(dx * dx + dy * dy)
    local sx, sy = v.x, v.y
    if distance > 1 then
        sx, sy = sx + dx / distance * 40 * dt, sy + dy / distance * 40 * dt
    end
    local speed = sqrt(sx * sx + sy * sy)
    if speed > 6 then
        sx, sy = sx / speed * 6, sy / speed * 6
    end
    v.x, v.y = sx, sy
]]

local PLAIN = [[
local sqrt, count, frames, dt = math.sqrt, %d, %d, %.17g
return {
    setup = function()
        local px, py, vx, vy = {}, {}, {}, {}
        for i = 1, count do
            px[i], py[i], vx[i], vy[i] = i %% 1000 + 0.0, i %% 600 + 0.0, i %% 13 - 6.0, i %% 7 - 3.0
        end
        return { px, py, vx, vy }
    end,
    run = function(arrays)
        local px, py, vx, vy = arrays[1], arrays[2], arrays[3], arrays[4]
        for _ = 1, frames do
            for i = 1, count do %s end
        end
    end,
    result = function(arrays)
        local sum = 0
        for i = 1, count do
            for _, array in ipairs(arrays) do sum = sum + math.abs(array[i]) end
        end
        return math.floor(sum / count * 100 + 0.5)
    end,
}
]]

local function plain_source(body, frames)
    return PLAIN:format(COUNT, frames, DT, (body:gsub("([pv])%.([xy])", "%1%2[i]")))
end

local function plain(body, frames, target)
    local side = load(plain_source(body, frames))()
    side.name, side.target = "plain Lua", target
    return side
end

local function declare(world, body, order)
    local each = load("local sqrt = math.sqrt return function(_, p, v, dt) " .. body .. " end")()
    return world:system { name = "subject", query = { "Position", "Velocity", order = order }, each = each }
end

local function new_world(count, options)
    local world = ecs.new_world(options)
    world:component("Position", { x = "f32", y = "f32" })
    world:component("Velocity", { x = "f32", y = "f32" })
    for i = 1, count do
        world:spawn { Position = { x = i % 1000, y = i % 600 }, Velocity = { x = i % 13 - 6, y = i % 7 - 3 } }
    end
    return world
end

local function advance(world, frames, dt)
    for _ = 1, frames do
        world:step(dt)
    end
end

-- Tide stores f32 and the plain loops doubles, so the result is the mean magnitude, to two decimals.
local function tide(body, frames, options, count)
    return {
        setup = function()
            local world = new_world(count or COUNT, options)
            declare(world, body)
            return world
        end,
        run = function(world) advance(world, frames, DT) end,
        result = function(world)
            local sum = 0
            for _, p, v in world:query({ "Position", "Velocity" }):iter() do
                sum = sum + math.abs(p.x) + math.abs(p.y) + math.abs(v.x) + math.abs(v.y)
            end
            return math.floor(sum / world:count() * 100 + 0.5)
        end,
    }
end

local function named(name, target, side)
    side.name, side.target = name, target
    return side
end

local function beside_plain_lua(name, body, frames, compile, target)
    if not bench.wanted(name) then return end
    bench.run {
        name = name,
        items = COUNT * frames,
        tide(body, frames, { compile = compile }),
        plain(body, frames, target),
        bench.luajit(plain_source(body, frames)),
    }
end

beside_plain_lua("move, compiled", MOVE, 50, true, 1 / 25)
beside_plain_lua("steer, compiled", STEER, 20, true, 1 / 12)
beside_plain_lua("move, interpreted", MOVE, 5, false, 7)

-- Each entity's parent is a random one of those before it, so a level of the tree lies all over the columns.
local function over_a_tree(frames)
    local side = tide(MOVE, frames, { compile = true })
    function side.setup()
        local world = new_world(COUNT, { compile = true })
        local all = world:entities()
        for i = 2, #all do
            world:set_parent(all[i], all[world:random(i - 1)])
        end
        declare(world, MOVE, "parents_first")
        world:step(0)
        return world
    end
    return side
end

bench.run { name = "move, parents first", items = COUNT * 50, over_a_tree(50), plain(MOVE, 50, 0.3) }

bench.run {
    name = "steer, two threads",
    items = COUNT * 2000,
    rounds = 3,
    clock = bench.wall_clock,
    tide(STEER, 2000, { compile = true, threads = 2 }),
    named("one thread", 1 / 1.7, tide(STEER, 2000, { compile = true, threads = 1 })),
}

bench.run {
    name = "steer, 10 entities",
    items = 10 * 20000,
    tide(STEER, 20000, { compile = true }, 10),
    named("interpreted", 1, tide(STEER, 20000, { compile = false }, 10)),
}

bench.run {
    name = "compiling steer",
    items = 200,
    limit = 1e6,
    {
        setup = function() return new_world(1, { compile = true }) end,
        run = function(world)
            for _ = 1, 200 do
                local system = declare(world, STEER)
                world:step(DT)
                assert(system:info().compiled)
            end
        end,
    },
}

for _, compile in ipairs { true, false } do
    local name = compile and "garbage of move, compiled" or "garbage of move, interpreted"
    if bench.wanted(name) then
        local world <close> = new_world(1000, { compile = compile })
        declare(world, MOVE)
        collectgarbage "stop"
        advance(world, 1, DT)
        local before = collectgarbage "count"
        advance(world, 100, DT)
        local made = (collectgarbage "count" - before) * 1024
        bench.report { name = name, unit = "bytes", figure = made, limit = 0.5 }
        collectgarbage "restart"
    end
end
