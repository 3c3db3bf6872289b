-- The whole gameplay scripts of cases/, for the test of their results and for their benchmark.
local scripts = { expected = require "gameplay.cases.expected", names = {} }

for name in pairs(scripts.expected) do
    scripts.names[#scripts.names + 1] = name
end
table.sort(scripts.names)

-- A world of about `size` entities with the script's systems. `module` is `ecs`, or the stand-in of plain.lua.
function scripts.start(module, name, size, options)
    local world = module.new_world(options)
    dofile(assert(package.searchpath("gameplay.cases." .. name, package.path)))(world, module, size)
    return world
end

function scripts.advance(world, steps)
    for _ = 1, steps do
        world:step(1 / 60)
    end
    return world
end

return scripts
