-- Writes, reads and reloads files whose names are outside ASCII, in the folder that `command_plays` has left.
--   paths.lua folder
local ecs = require "ecs"

local home = arg[1] .. "/José 日本/"
local world = ecs.new_world()
world:load_script(home .. "game.lua")
world:step(1)
world:save(home .. "à.save")
world:save_scene(home .. "場面.json")

local other = ecs.new_world()
other:load_script(home .. "game.lua")
other:load(home .. "à.save")
assert(other:hash() == world:hash())
other:load_scene(home .. "場面.json")
assert(other:query({ "Pet" }):count() == 2)

-- Lua's own `io` cannot reach that folder, but a scene that is saved over another changes its file as an editor would.
local cat = other:query({ "Pet" }):first()
other:get(cat, "Pet").x = 70
other:save_scene(home .. "猫.json", { cat })
local third = ecs.new_world()
third:load_script(home .. "game.lua")
third:step(1)
assert(select(2, third:query({ "Pet" }):first()).x == 71)

-- A prefab that is opened with backslashes is the one that a scene names, so an edit on disk merges with its instance.
local level, backslashed = arg[1] .. "/level.json", home:gsub("/", "\\")
local kitten = world:instantiate(world:prefab(backslashed .. "猫.json"), { Pet = { x = 3 } })
world:save_scene(level, { kitten })
local text = assert(io.open(level, "rb")):read "a"
collectgarbage()
assert(assert(io.open(level, "wb")):write("// Mine.\n", (text:gsub('"entities": %[', '%0 { "id": "added" },'))):close())
world:get(kitten, "Pet").x = 4
world:save_scene(level, { kitten })
assert(assert(io.open(level, "rb")):read("a"):find 'added.*"x": 4')

local ok, why = pcall(world.load_script, world, home .. "néant.lua")
assert(not ok and why:find "日本/néant.lua", why)
