-- An instance of a prefab is still one after a snapshot or a save.
local ecs = require "ecs"
local lu = require "luaunit"

function TestAnInstanceKeepsItsPrefab()
    local prefab, save = os.tmpname(), os.tmpname()
    local file = assert(io.open(prefab, "w"))
    file:write [[{ "entities": [ { "id": "a", "components": { "Pos": { "x": 1 } } }, { "parent": "a" } ] }]]
    file:close()
    local world, restored, loaded = ecs.new_world(), ecs.new_world(), ecs.new_world()
    world:component("Pos", { x = "f32" })
    world:instantiate(world:prefab(prefab), { Pos = { x = 2 } })
    world:instantiate(world:prefab(prefab))
    world:save(save)
    restored:restore(world:snapshot())
    loaded:load(save)
    local scenes = { world:to_json(), restored:to_json(), loaded:to_json() }
    os.remove(prefab)
    os.remove(save)
    lu.assertStrContains(scenes[1], '"prefab"')
    lu.assertEquals({ scenes[2], scenes[3] }, { scenes[1], scenes[1] })
end

os.exit(lu.LuaUnit.run(), true)
