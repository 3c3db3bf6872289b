-- After any edits, systems and observers run in the order that a fresh start gives.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "reload.support"

local eq, logger = lu.assertEquals, support.logger

TestOrder = { setUp = support.setUp, tearDown = support.tearDown }

local function observer(name)
    return ("w:observe('Probe', 'add', function() table.insert(w:state 'log', %q) end) "):format(name)
end

local function declare_for_host(world, name)
    local function log() table.insert(world:state "log", name) end
    world:system { name = name, run = log }
    world:observe("Probe", "add", log)
end

-- The order of a frame's systems, and then that of the observers.
local function order(world)
    world:step(1)
    world:spawn { Probe = true }
    local log = world:state "log"
    local text = table.concat(log, " ")
    table.move({}, 1, #log, 1, log)
    return text
end

function TestOrder.test_a_script_keeps_its_place_among_the_hosts_declarations()
    local w = support.world
    w:tag "Probe"
    declare_for_host(w, "first")
    support.load("game", "")
    declare_for_host(w, "last")
    support.write("game", logger "a" .. logger "b" .. observer "x")
    support.reloads(1)
    eq(order(w), "first a b last first x last")
    support.write("game", logger "b" .. logger "last" .. logger "first" .. logger "a")
    support.reloads(1)
    eq(order(w), "first b last a first last")
end

function TestOrder.test_a_failed_reload_leaves_the_order()
    support.load("game", logger "a" .. logger "b")
    support.write("game", logger "b" .. logger "a" .. "error 'late'")
    support.reload_fails "late"
    eq(support.step(), { "a", "b" })
end

function TestOrder.test_a_module_first_required_by_a_system_stays_behind_the_scripts()
    support.write("late", logger "late")
    local lazy = "w:system { name = 'lazy', run = function() require 'late' end } "
    support.load("game", lazy .. logger "a")
    support.step()
    support.write("late", logger "later" .. logger "late")
    support.write("game", lazy .. logger "a" .. logger "b")
    support.reloads(1)
    eq(support.step(), { "a", "b", "later", "late" })
end

-- A file may require or load only those after it, so there are no cycles.
local FILES = { "one", "two", "inner", "m1", "m2", "m3" }
local PHASES = { "pre_update", "update", "update", "update" }

local function random_line(files, at, serial)
    local kind, name = math.random(6), "n" .. serial
    if kind == 1 and at < 3 then return ("w:load_script %q "):format(support.path "inner") end
    if kind <= 2 and at < #files then return ("require %q "):format(FILES[math.random(math.max(at + 1, 4), #files)]) end
    if kind == 3 then return observer(name) end
    local more = ("phase = %q,"):format(PHASES[math.random(#PHASES)])
    if kind == 4 then more = ("phase = 'post_update', after = { 'n%d' },"):format(math.random(0, serial - 1)) end
    return logger(name, nil, more)
end

local function edit(files, serial)
    local at = math.random(#files)
    local lines, kind = files[at], math.random(4)
    if kind <= 2 or #lines == 0 then
        table.insert(lines, math.random(#lines + 1), random_line(files, at, serial))
        return
    end
    local line = table.remove(lines, math.random(#lines))
    local target = line:find "^w:[so]" and math.random(2) == 1 and files[math.random(#files)] or lines
    if kind == 3 then table.insert(target, math.random(#target + 1), line) end
end

local function start()
    local world = ecs.new_world()
    world:tag "Probe"
    declare_for_host(world, "n0")
    world:load_script(support.path "one")
    declare_for_host(world, "between")
    world:load_script(support.path "two")
    declare_for_host(world, "end")
    return world
end

-- A constraint on a system that an edit has removed would only fill the log with warnings.
local function save(files)
    local reached, text = { true, true }, ""
    for at, lines in ipairs(files) do
        local own = reached[at] and table.concat(lines) or ""
        text = text .. own
        reached[3] = reached[3] or own:find "load_script"
        for module = 4, #files do
            reached[module] = reached[module] or own:find(('require "%s"'):format(FILES[module]))
        end
    end
    for at, lines in ipairs(files) do
        local own = table.concat(lines, "\n"):gsub("after = { '(%w+)' },", function(name)
            if not text:find(('name = "%s"'):format(name)) then return "" end
        end)
        support.write(FILES[at], own)
    end
end

function TestOrder.test_random_edits_give_the_order_of_a_fresh_start()
    for seed = 1, 12 * (tonumber(os.getenv "TIDE_LONG") or 1) do
        math.randomseed(seed)
        local files, serial = { {}, {}, {}, {}, {}, {} }, 0
        save(files)
        local live <close> = start()
        for round = 1, 25 do
            for _ = 1, math.random(5) do
                serial = serial + 1
                edit(files, serial)
            end
            save(files)
            local count, problem = live:reload_scripts()
            lu.assertNotNil(count, problem)
            local fresh <close> = start()
            eq(order(live), order(fresh), ("seed %d, round %d"):format(seed, round))
        end
    end
end

os.exit(lu.LuaUnit.run(), true)
