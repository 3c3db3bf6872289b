-- `move` as people also write it: with `iter` in `run`, and with a call of a C function for each entity, as in drawing.
local bench = require "bench"
local ecs = require "ecs"

local COUNT, DT = 100000, 1 / 64

-- It stands for a host's function: it is written in C, takes two numbers, allocates nothing, and has no compiled form.
local draw = os.difftime

local function flat(id, p, v, dt)
    p.x, p.y = p.x + v.x * dt, p.y + v.y * dt
    draw(id, 0)
end

local function nested(id, t, v, dt)
    t.pos.x, t.pos.y = t.pos.x + v.x * dt, t.pos.y + v.y * dt
    draw(id, 0)
end

-- These numbers stay exact in an f32, so all sides end with the same sum.
local function start_of(i) return { x = i % 1000 + 0.0, y = i % 600 + 0.0 }, { x = i % 13 - 6.0, y = i % 7 - 3.0 } end

local function new_world(count, is_nested, describe)
    local world = ecs.new_world { compile = true }
    local Point = world:struct("Point", { x = "f32", y = "f32" })
    world:component("Place", is_nested and { pos = Point } or { x = "f32", y = "f32" })
    world:component("Velocity", { x = "f32", y = "f32" })
    for i = 1, count do
        local position, velocity = start_of(i)
        world:spawn { Place = is_nested and { pos = position } or position, Velocity = velocity }
    end
    local description = describe(world:query { "Place", "Velocity" })
    description.name = "subject"
    world:system(description)
    for _ = 1, 3 do
        world:step(0)
    end
    return world
end

local function advance(world, frames)
    for _ = 1, frames do
        world:step(DT)
    end
end

local function tide(frames, is_nested, describe)
    return {
        setup = function() return new_world(COUNT, is_nested, describe) end,
        run = function(world) advance(world, frames) end,
        result = function(world)
            local sum = 0
            for _, place in world:query({ "Place" }):iter() do
                local position = is_nested and place.pos or place
                sum = sum + position.x + position.y
            end
            return sum
        end,
    }
end

local function with_each(each)
    return function(query) return { query = query, each = each } end
end

local function with_iter(query)
    return {
        run = function(dt)
            for _, p, v in query:iter() do
                p.x, p.y = p.x + v.x * dt, p.y + v.y * dt
            end
        end,
    }
end

local each = tide(
    30,
    false,
    with_each(function(_, p, v, dt)
        p.x, p.y = p.x + v.x * dt, p.y + v.y * dt
    end)
)
each.name, each.target = "each", 2
bench.run { name = "move with iter", items = COUNT * 30, rounds = 3, tide(30, false, with_iter), each }

-- The baselines have one table for each entity, and the loop's body in line.
local function flat_loop(objects, dt)
    for i = 1, #objects do
        local o = objects[i]
        o.x, o.y = o.x + o.vx * dt, o.y + o.vy * dt
        draw(i, 0)
    end
end

local function nested_loop(objects, dt)
    for i = 1, #objects do
        local o = objects[i]
        o.pos.x, o.pos.y = o.pos.x + o.vx * dt, o.pos.y + o.vy * dt
        draw(i, 0)
    end
end

local function plain(frames, is_nested)
    return {
        name = "plain tables",
        target = 1.5,
        setup = function()
            local objects = {}
            for i = 1, COUNT do
                local p, v = start_of(i)
                objects[i] = is_nested and { pos = p, vx = v.x, vy = v.y } or { x = p.x, y = p.y, vx = v.x, vy = v.y }
            end
            return objects
        end,
        run = function(objects)
            for _ = 1, frames do
                (is_nested and nested_loop or flat_loop)(objects, DT)
            end
        end,
        result = function(objects)
            local sum = 0
            for _, o in ipairs(objects) do
                sum = sum + (o.pos or o).x + (o.pos or o).y
            end
            return sum
        end,
    }
end

for _, is_nested in ipairs { false, true } do
    local name = is_nested and "nested move and a C call" or "move and a C call"
    local describe = with_each(is_nested and nested or flat)
    bench.run { name = name, items = COUNT * 5, rounds = 3, tide(5, is_nested, describe), plain(5, is_nested) }

    if bench.wanted("garbage of " .. name) then
        local world <close> = new_world(1000, is_nested, describe)
        collectgarbage()
        collectgarbage "stop"
        advance(world, 10)
        local before = collectgarbage "count"
        advance(world, 100)
        local made = (collectgarbage "count" - before) * 1024
        bench.report { name = "garbage of " .. name, unit = "bytes", figure = made, limit = 0.5 }
        collectgarbage "restart"
    end
end
