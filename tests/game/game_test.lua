-- Plays a copy of the sample game with no window. The copy can be edited, as a person would while it runs.
local lu = require "luaunit"

local function shell(command)
    local pipe = assert(io.popen(command .. " 2>&1"))
    local output = pipe:read "a"
    return output, select(3, pipe:close())
end

local folder

local function read(name)
    local file <close> = assert(io.open(folder .. "/" .. name, "rb"))
    return file:read "a"
end

local function write(name, text)
    local file <close> = assert(io.open(folder .. "/" .. name, "wb"))
    file:write(text)
end

local function run(arguments, environment)
    local command = "cd '%s' && %s '%s' --script scripts/game.lua %s"
    return shell(command:format(folder, environment or "", os.getenv "UNDERTOW", arguments))
end

local function play(arguments, environment)
    local output, status = run("--headless " .. arguments, environment)
    lu.assertEquals(status, 0, output)
    return output
end

local function summary(output) return assert(output:match "frame %d+, %d+ entities, hash %x+", output) end

-- Most tests are about something else, and are quicker without them.
local function thin_the_plankton()
    local text, count = read("scripts/plankton.lua"):gsub("COUNT = 100000", "COUNT = 300")
    lu.assertEquals(count, 1)
    write("scripts/plankton.lua", text)
end

-- Adds a system that runs `body` in every frame.
local function each_frame(body)
    local system = 'local world = require("ecs").world() world:system { name = "test", run = function() %s end }'
    write("scripts/game.lua", read "scripts/game.lua" .. system:format(body))
end

-- Replaces the keys in some of the host's frames, and prints the subtitle whenever it changes.
local function press(keys_by_frame)
    local system = [[
    local world, keys, frame, shown = require("ecs").world(), %s, 0, nil
    world:system { name = "press", phase = "menu", before = { "menu" }, run = function()
      frame = frame + 1
      if keys[frame] or world:resource "Paused" then world:set_resource("Input", keys[frame]) end
      local text = world:get(world:find "Subtitle", "Label")
      if text and text.text ~= shown then shown = text.text print(shown) end
    end }
  ]]
    write("scripts/game.lua", read "scripts/game.lua" .. system:format(keys_by_frame))
end

local function count_pixels(name, bgr) return select(2, read(name):gsub(bgr, "")) end

TestGame = {}

function TestGame.setUp()
    folder = shell("mktemp -d"):match "[^\n]+"
    shell(
        ("cp -r '%s'/scripts '%s'/prefabs '%s'"):format(
            os.getenv "UNDERTOW_SOURCE",
            os.getenv "UNDERTOW_SOURCE",
            folder
        )
    )
end

function TestGame.tearDown() shell(("rm -r '%s'"):format(folder)) end

function TestGame.test_all_the_plankton_is_moved_by_a_compiled_system()
    lu.assertStrContains(play("--frames 3", "TIDE_COMPILE=1"), "drift: compiled, 100000 entities, 0 interpreted")
end

function TestGame.test_compiling_changes_nothing()
    thin_the_plankton()
    lu.assertEquals(summary(play "--frames 400"), summary(play("--frames 400", "TIDE_COMPILE=0")))
end

function TestGame.test_a_whole_round_is_played_and_scored()
    thin_the_plankton()
    each_frame [[
    local round = world:resource "Round"
    round.lives = 3
    for _, name in ipairs { "Jelly", "Dart", "Puffer", "Pearl", "Wave" } do
      local seen = world:state "seen"
      if world:find(name) and not seen[name] then seen[name] = true print("saw " .. name) end
    end
    if round.state == "over" and round.clock == 0 then print("best " .. round.best) end
  ]]
    local output = play "--frames 3650"
    for _, name in ipairs { "Jelly", "Dart", "Puffer", "Pearl", "Wave" } do
        lu.assertStrContains(output, "saw " .. name)
    end
    lu.assertTrue(tonumber(output:match "best (%d+)") > 4000, output)
end

function TestGame.test_bodies_touch_by_both_radii_and_only_on_layers_that_are_sensed()
    thin_the_plankton()
    each_frame [[
    if world:frame() > 1 then return end
    local function body(name, x, fields) world:set_name(world:spawn { Position = { x = x }, Body = fields }, name) end
    body("sensor", 5000, { radius = 5, senses = { "pearl" }, is = { "pearl" } })
    body("huge", 5400, { radius = 396, is = { "pearl" } })
    body("small", 4994, { radius = 2, is = { "pearl" } })
    body("apart", 5008, { radius = 2, is = { "pearl" } })
    body("unsensed", 5001, { radius = 2, is = { "enemy" } })
    world:system { name = "tell", on = "Contact", run = function(contact, e)
      print(world:name(e) .. " touches " .. world:name(contact.other))
    end }
  ]]
    local touched = {}
    for name in play("--frames 3"):gmatch "sensor touches (%a+)" do
        touched[name] = true
    end
    lu.assertEquals(touched, { huge = true, small = true })
end

function TestGame.test_a_save_resumes_the_same_game()
    thin_the_plankton()
    play "--frames 300 --save half.save"
    lu.assertEquals(summary(play "--load half.save --frames 200"), summary(play "--frames 500"))
end

function TestGame.test_a_pause_changes_nothing_in_the_game()
    thin_the_plankton()
    local unpaused = summary(play "--frames 200")
    press [[{ [10] = { pause = true }, [11] = { x = 1 }, [19] = { pause = true },
      [100] = { pause = true }, [139] = { action = true } }]]
    local output = play "--frames 250"
    lu.assertEquals(summary(output), unpaused)
    lu.assertStrMatches(output, ".*\n> Resume <\n.*\n> Resume <     Restart from second 0  \n.*")
end

function TestGame.test_the_menu_restarts_from_the_last_checkpoint()
    thin_the_plankton()
    each_frame 'world:resource("Round").lives = 3'
    local unbroken = summary(play "--frames 1000")
    press "{ [1100] = { pause = true }, [1101] = { x = 1 }, [1102] = { action = true } }"
    local output = play "--frames 1171" -- the round began in frame 31, so its second checkpoint is frame 931
    lu.assertStrContains(output, "> Restart from second 15 <")
    lu.assertEquals(summary(output), unbroken)
end

function TestGame.test_an_error_is_shown_on_screen_and_the_game_goes_on()
    local ERROR_COLOR = "[\130-\160][\130-\160]\255"
    thin_the_plankton()
    play "--frames 10 --picture good.bmp"
    each_frame 'if world:frame() == 5 then error "seaweed in the works" end'
    local output, status = run "--headless --frames 10 --picture bad.bmp"
    lu.assertEquals(status, 1)
    lu.assertStrContains(output, "seaweed in the works")
    lu.assertStrContains(output, "frame 10,")
    lu.assertTrue(count_pixels("bad.bmp", ERROR_COLOR) > count_pixels("good.bmp", ERROR_COLOR) + 1000)
end

function TestGame.test_errors_that_repeat_are_printed_once()
    thin_the_plankton()
    each_frame 'world:system { name = "second", run = error } error("seaweed " .. world:frame())'
    local output = run "--headless --frames 10"
    lu.assertEquals(select(2, output:gsub("stack traceback", "")), 1, output)
end

function TestGame.test_a_broken_edit_is_survived_and_its_repair_is_reloaded()
    thin_the_plankton()
    write("repaired.lua", read "scripts/hud.lua" .. 'print "repaired"')
    each_frame [[
    if world:frame() == 5 then os.execute "echo 'end end' >> scripts/hud.lua" end
    if world:frame() == 15 then os.execute "cp repaired.lua scripts/hud.lua" end
  ]]
    local output = play "--frames 25"
    lu.assertStrMatches(output, ".*hud.lua:%d+:.*repaired.*frame 25,.*")
end

function TestGame.test_an_edited_prefab_changes_what_is_alive()
    thin_the_plankton()
    write("edited.json", (read("prefabs/jelly.json"):gsub('"radius": 11', '"radius": 33')))
    each_frame [[
    local jelly, seen = world:find "Jelly", world:state "seen"
    if jelly and not seen.jelly then
      seen.jelly = jelly
      os.execute "cp edited.json prefabs/jelly.json"
    end
    if world:alive(seen.jelly) then print("radius " .. world:get(seen.jelly, "Body").radius) end
  ]]
    lu.assertStrMatches(play "--frames 300", ".*radius 11.*radius 33.*")
end

function TestGame.test_mistakes_on_the_command_line_are_explained()
    for arguments, expected in pairs {
        ["--headless"] = { 2, "needs --frames" },
        ["--frames -1"] = { 2, "usage" },
        ["--headless --frames 1 --load missing.save"] = { 1, "missing.save" },
        ["--headless --frames 1 --script missing.lua"] = { 1, "missing.lua" },
    } do
        local output, status = run(arguments)
        lu.assertEquals(status, expected[1], output)
        lu.assertStrContains(output, expected[2])
    end
end

os.exit(lu.LuaUnit.run(), true)
