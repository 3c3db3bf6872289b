-- What single calls cost from Lua. Their targets are multiples of one entity's `move` in plain Lua.
local bench = require "bench"
local ecs = require "ecs"

local COUNT, ROUNDS = 100000, 15

local function plain_arrays()
    local arrays = { x = {}, y = {}, vx = {}, vy = {} }
    for i = 1, COUNT do
        arrays.x[i], arrays.y[i], arrays.vx[i], arrays.vy[i] = i + 0.0, 2.0, 3.0, 4.0
    end
    return arrays
end

local function plain_move(target)
    return {
        name = "plain Lua move",
        target = target,
        setup = plain_arrays,
        run = function(arrays)
            local x, y, vx, vy, dt = arrays.x, arrays.y, arrays.vx, arrays.vy, 1 / 60
            for i = 1, COUNT do
                x[i] = x[i] + vx[i] * dt
                y[i] = y[i] + vy[i] * dt
            end
        end,
    }
end

local function new_world()
    local world = ecs.new_world()
    return {
        world = world,
        Position = world:component("Position", { x = "f32", y = "f32" }),
        Velocity = world:component("Velocity", { x = "f32", y = "f32" }),
        Health = world:component("Health", { hp = "i32", max = "i32" }),
    }
end

local function peopled_world()
    local state = new_world()
    state.ids = {}
    for i = 1, COUNT do
        state.ids[i] = state.world:spawn { Position = { x = i, y = 2 }, Velocity = { x = 3, y = 4 } }
    end
    return state
end

local function sum_of_x(state)
    local sum = 0
    state.world:query({ state.Position }):each(function(_, p) sum = sum + p.x end)
    return sum
end

bench.run {
    name = "spawn",
    items = COUNT,
    rounds = ROUNDS,
    limit = 700,
    {
        setup = new_world,
        run = function(state)
            local world = state.world
            for i = 1, COUNT do
                world:spawn { Position = { x = i, y = 2 }, Velocity = { x = 3, y = 4 } }
            end
        end,
        result = sum_of_x,
    },
    {
        name = "plain Lua",
        setup = function() return { x = {}, y = {}, vx = {}, vy = {} } end,
        run = function(arrays)
            local x, y, vx, vy = arrays.x, arrays.y, arrays.vx, arrays.vy
            for i = 1, COUNT do
                local values = { Position = { x = i, y = 2 }, Velocity = { x = 3, y = 4 } }
                x[i], y[i], vx[i], vy[i] = values.Position.x, values.Position.y, values.Velocity.x, values.Velocity.y
            end
        end,
        result = function(arrays)
            local sum = 0
            for _, x in ipairs(arrays.x) do
                sum = sum + x
            end
            return sum
        end,
    },
    plain_move(20),
}

bench.run {
    name = "get",
    items = COUNT,
    rounds = ROUNDS,
    limit = 170,
    {
        setup = peopled_world,
        run = function(state)
            local world, Position, ids, sum = state.world, state.Position, state.ids, 0
            for i = 1, COUNT do
                sum = sum + world:get(ids[i], Position).x
            end
            state.sum = sum
        end,
        result = function(state) return state.sum end,
    },
    {
        name = "plain Lua",
        setup = function()
            local arrays = plain_arrays()
            arrays.ids = {}
            for i = 1, COUNT do
                arrays.ids[i] = i
            end
            return arrays
        end,
        run = function(arrays)
            local x, ids, sum = arrays.x, arrays.ids, 0
            for i = 1, COUNT do
                sum = sum + x[ids[i]]
            end
            arrays.sum = sum
        end,
        result = function(arrays) return arrays.sum end,
    },
    plain_move(5),
}

bench.run {
    name = "add_remove",
    items = COUNT,
    rounds = ROUNDS,
    limit = 240,
    {
        setup = peopled_world,
        run = function(state)
            local world, Health, ids, removed = state.world, state.Health, state.ids, 0
            for i = 1, COUNT do
                world:add(ids[i], Health)
            end
            for i = 1, COUNT do
                if world:remove(ids[i], Health) then removed = removed + 1 end
            end
            state.removed = removed
        end,
        result = function(state) return state.removed end,
    },
    {
        name = "plain Lua",
        setup = function() return { hp = {}, max = {} } end,
        run = function(arrays)
            local hp, max, removed = arrays.hp, arrays.max, 0
            for i = 1, COUNT do
                hp[i], max[i] = 0, 0
            end
            for i = 1, COUNT do
                if hp[i] then removed = removed + 1 end
                hp[i], max[i] = nil, nil
            end
            arrays.removed = removed
        end,
        result = function(arrays) return arrays.removed end,
    },
    plain_move(7),
}
