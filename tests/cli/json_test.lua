-- `tide schema` and `tide dump`.
local json = require "dkjson"
local lu = require "luaunit"
local shell = require "shell"

local contains, eq, script, tide = lu.assertStrContains, lu.assertEquals, shell.script, shell.tide

TestJson = { setUp = shell.setUp, tearDown = shell.tearDown }
local T = TestJson

local GAME = [[
print "loading"
w:component("Unit", { hp = "i32", mood = w:enum("Mood", { "calm", "cross" }), tags = ecs.list "string" })
w:resource("Score", { points = "i32" }).points = 9
w:set_name(w:spawn { Unit = { hp = 3, mood = "cross", tags = { "a" } } }, "hero")
]]

local function decode(text)
    local value, rest, problem = json.decode(text)
    eq({ problem, text:sub(rest) }, { nil, "\n" })
    return value
end

function T.test_schema_of_scenes_and_of_one_type()
    script(GAME)
    lu.assertIsTable(decode((tide "schema game.lua")).properties.entities)
    local unit = tide "schema game.lua Unit"
    lu.assertIsString(decode(unit)["$schema"])
    contains(unit, '"hp"')
    lu.assertNotStrContains(unit, '"points"')
    contains(select(2, tide("schema game.lua Unti", 1)), "no type 'Unti' (it has Mood, Unit, Score)")
end

function T.test_dump_needs_no_script()
    script(GAME .. [[local first, second = w:spawn(), w:spawn { Unit = {}, [w:tag "Pet"] = true }
        w:set_parent(second, w:find "hero") w:set_parent(first, w:find "hero") w:set_name(first, 'a"\255')]])
    tide "run game.lua --frames 2 --fps 4 --save out.save"
    shell.run "rm game.lua"
    local dump = decode((tide "dump out.save"))
    eq(dump.resources, { Score = { points = 9 } })
    eq(dump.entities[1].name, "hero")
    eq(dump.entities[1].components, { Unit = { hp = 3, mood = "cross", tags = { "a" } } })
    eq(dump.entities[2].components, { Unit = { hp = 0, mood = "calm", tags = {} }, Pet = true })
    eq({ dump.entities[3].name, dump.entities[3].parent }, { 'a"\u{FFFD}', dump.entities[1].id })
    eq({ dump.frame, dump.time, #dump.entities }, { 2, 0.5, 3 })
end

function T.test_dump_refuses_what_is_no_save()
    script(GAME)
    tide "run game.lua --frames 1 --save out.save"
    shell.write("short.save", shell.read("out.save"):sub(1, -9))
    for _, name in ipairs { "short.save", "game.lua", "absent.save" } do
        local out, err = tide("dump " .. name, 1)
        eq(out, "")
        contains(err, name)
    end
end

os.exit(lu.LuaUnit.run())
