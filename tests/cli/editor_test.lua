-- What lua-language-server makes of a sample, given the annotations that `tide types` prints.
local lu = require "luaunit"
local shell = require "shell"

local WAVES = shell.source .. "/samples/waves/"

TestEditor = { setUp = shell.setUp, tearDown = shell.tearDown }
local T = TestEditor

-- Sets the folder up as docs/cli.md says, and returns the server's report.
local function check(text, code, settings)
    shell.write("project/game.lua", shell.read(WAVES .. "game.lua"))
    shell.write("project/balance.lua", shell.read(WAVES .. "balance.lua"))
    shell.write("project/meta/ecs.lua", (shell.tide "types"))
    shell.write("project/meta/game.lua", (shell.tide "types project/game.lua"))
    settings = settings or '{ "runtime.version": "Lua 5.4", "diagnostics.disable": ["missing-fields"] }'
    shell.write("project/.luarc.json", settings)
    shell.write("project/game.lua", text)
    local options = ' --check "$PWD/project" --checklevel Warning --logpath "$PWD/log" --metapath "$PWD/std"'
    return (shell.run(shell.quote(os.getenv "LANGUAGE_SERVER") .. options, code))
end

function T.test_the_sample_is_clean() lu.assertStrContains(check(shell.read(WAVES .. "game.lua"), 0), "no problems") end

function T.test_a_misspelt_field_is_flagged()
    for right, wrong in pairs { ["Health%).hp"] = "Health).hpp", ["%[enemy.kind%].points"] = "[enemy.kidn].points" } do
        local text, count = shell.read(WAVES .. "game.lua"):gsub(right, wrong)
        lu.assertEquals(count, 1)
        local report = check(text, 1)
        lu.assertStrContains(report, ("Undefined field `%s`"):format(wrong:match "%.(%a+)"))
        lu.assertStrContains(report, "1 problem")
    end
end

function T.test_with_no_settings_listed_fields_pass_and_a_misspelt_write_does_not()
    local text = 'w:component("Color", { { "r", "u8" }, { "g", "u8" } }) w:get(w:spawn(), "Position").z = 1'
    local report = check(shell.HEAD .. text, 1, "{}")
    lu.assertStrContains(report, "`Position` for `z`")
    lu.assertNotStrContains(report, "missing-fields")
end

local PROLOGUE = [[
local ecs = require "ecs" local w = ecs.world()
local Spot = w:component("Spot", { x = "f32", y = "f32" })
local Body = w:component("Body", { at = Spot, path = ecs.list(Spot), mass = "f32", seen = ecs.set "string" })
local e, q = w:spawn(), w:query { Spot, ecs.readonly(Body) }
]]

-- Returns the numbers of the lines of `text` that the server complains of.
local function flagged(text)
    shell.write("own/game.lua", PROLOGUE)
    shell.write("own/meta/ecs.lua", (shell.tide "types"))
    shell.write("own/meta/game.lua", (shell.tide "types own/game.lua"))
    shell.write("own/.luarc.json", '{ "runtime.version": "Lua 5.4", "diagnostics.disable": ["missing-fields"] }')
    shell.write("own/game.lua", PROLOGUE .. text)
    local options = ' --check "$PWD/own" --checklevel Warning --logpath "$PWD/log" --metapath "$PWD/std"'
    local report, lines = shell.run(shell.quote(os.getenv "LANGUAGE_SERVER") .. options, 1), {}
    for file, number in report:gmatch "([%w/]+)%.lua:(%d+):%d+" do
        lines[file:find "meta/" and file or number - shell.count(PROLOGUE, "\n")] = true
    end
    return lines
end

function T.test_values_and_loops_are_checked_and_right_code_passes()
    local wrong = {
        "w:spawn { Spot = { z = 1 } }",
        "w:spawn { [Spot] = { mass = 1 } }",
        "w:spawn_many(2, { [Body] = { at = { z = 1 } } })",
        "w:spawn { Body = { path = { { x = 1 }, { z = 1 } } } }",
        "w:set(e, Spot, { mass = 1 })",
        'w:set(e, "Body", { x = 1 })',
        "w:set(e, { Spot = { z = 1 } })",
        "for _, spot in q:iter() do spot.z = 1 end",
        "for _, _, body in q:iter() do print(body.mas) end",
        'for _, spot in w:query({ "Spot" }):iter() do print(spot.mass) end',
        "q:each(function(_, spot) print(spot.z) end)",
    }
    local right = [[
        w:spawn { Spot = { x = 1 }, [Body] = { at = { y = 1 }, path = { { x = 1 } }, seen = { "a" } } }
        w:set(e, Spot, { 1, 2 })
        w:set(e, "Body", w:get(e, Body))
        w:set(e, Body, { at = w:get(e, Spot) })
        w:get(e, Body).seen.door = false
        for id, spot, body in q:iter() do spot.x = body.mass + body.at.y + id end
        ---@param type ecs.Type
        ---@param name string
        ---@param query ecs.Query
        local function generic(type, name, query)
            w:set(e, type, { other = 1 })
            w:set(e, name, { other = 1 })
            w:spawn { [type] = { other = 1 }, [name] = { other = 1 } }
            for _, value in query:iter() do value.other = 1 end
        end
        generic(Spot, Spot.name, q)
        w:system { name = "idle", query = q, each = function() end }
    ]]
    local expected = {}
    for line in ipairs(wrong) do
        expected[line] = true
    end
    lu.assertEquals(flagged(table.concat(wrong, "\n") .. "\n" .. right), expected)
end

os.exit(lu.LuaUnit.run())
