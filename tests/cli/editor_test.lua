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

os.exit(lu.LuaUnit.run())
