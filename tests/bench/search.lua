-- A flock that finds its neighbours with `near`, against its twin with no ECS on LuaJIT.
local bench = require "bench"
local ecs = require "ecs"

local SIZE, WARM_UP, FRAMES = 5000, 60, 60

local twin = bench.luajit(([[
    local function play(step, frames) for _ = 1, frames do step(1 / 60) end return step end
    return {
        setup = function() return play(dofile "tests/bench/games/boids/plain.lua"(%d), %d) end,
        run = function(step) play(step, %d) end,
    }
]]):format(SIZE, WARM_UP, FRAMES))
if twin then twin.target = 1 / 2 end

local function play(world, frames)
    for _ = 1, frames do
        world:step(1 / 60)
    end
    return world
end

local function setup()
    local world = ecs.new_world()
    dofile "tests/bench/search/boids.lua"(world, ecs, SIZE)
    return play(world, WARM_UP)
end

bench.run {
    name = "5,000 boids with near",
    items = SIZE * FRAMES,
    { setup = setup, run = function(world) play(world, FRAMES) end },
    twin,
}
