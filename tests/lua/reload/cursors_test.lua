-- A change query keeps its place in the changes across reloads and saves, and never takes another's.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "reload.support"

local eq = lu.assertEquals
local w
local T = { tearDown = support.tearDown }

function T.setUp() w = support.setUp() end

local HEAD = [[w:component("Hp", { n = "i32" })
local function new() return w:query { "Hp", changed = { "Hp" } } end
local function seen(q) local n = 0 for _ in q:iter() do n = n + 1 end return n end ]]

local function reload(name, text)
    support.write(name, text .. " -- edited")
    support.reloads(1)
end

local function next_frame_in_a_fresh_run(name)
    local fresh <close> = ecs.new_world()
    w:save(support.path "save")
    fresh:load_script(support.path(name))
    fresh:load(support.path "save")
    fresh:step(1)
    return fresh:state "log"
end

function T.test_queries_of_a_top_level_go_on_after_a_reload_and_in_a_fresh_run()
    local text = HEAD .. "local a, b = new(), new() " .. support.logger("a", "seen(a)")
    text = text .. support.logger("b", "w:frame() % 3 == 1 and seen(b)")
    support.load("game", text)
    local ids = w:spawn_many(5, { Hp = {} })
    eq(support.step(), { 5, 5 })
    w:get(ids[1], "Hp").n = 1
    reload("game", text)
    eq(support.step(), { 1, false })
    collectgarbage()
    w:get(ids[2], "Hp").n = 1
    eq(support.step(), { 1, false })
    eq(next_frame_in_a_fresh_run "game", { 0, 2 })
    eq(support.step(), { 0, 2 })
end

function T.test_two_scripts_do_not_share_a_cursor()
    support.load("one", HEAD .. "local q = new() " .. support.logger("one", "seen(q)"))
    support.load("two", HEAD .. "local q = new() " .. support.logger("two", "seen(q)"))
    w:spawn_many(3, { Hp = {} })
    eq(support.step(), { 3, 3 })
end

function T.test_a_query_that_a_system_makes_once_goes_on()
    local text = HEAD .. "local q local function once() q = q or new() return q end "
    text = text .. support.logger("a", "seen(once())")
    support.load("game", text)
    w:spawn_many(3, { Hp = {} })
    eq({ support.step(), support.step() }, { { 3 }, { 0 } })
    reload("game", text)
    collectgarbage()
    eq(support.step(), { 0 })
    eq(next_frame_in_a_fresh_run "game", { 0 })
end

-- How many entities each of a system's queries sees after a reload.
local function seen_after_a_reload(count, collect)
    local text = HEAD .. "local qs = {} local function all() local out = {} "
    text = text .. ("for i = 1, %d do qs[i] = qs[i] or new() out[i] = seen(qs[i]) end "):format(count)
    text = text .. "return table.concat(out) end " .. support.logger("a", "all()")
    support.load("game", text)
    w:spawn_many(3, { Hp = {} })
    support.step()
    support.step()
    collectgarbage "stop"
    reload("game", text)
    collectgarbage "restart"
    if collect then collectgarbage() end
    return support.step()[1]
end

local AFTER_A_RELOAD = ("0"):rep(64) .. "33"

function T.test_like_queries_of_a_system_go_on_if_the_old_are_collected()
    eq(seen_after_a_reload(66, true), AFTER_A_RELOAD)
end

function T.test_like_queries_of_a_system_go_on_if_the_old_are_not_collected()
    eq(seen_after_a_reload(66, false), AFTER_A_RELOAD)
end

function T.test_a_query_made_each_frame_always_sees_everything()
    local text = HEAD .. "local function kept() local q = new() table.insert(w:state 'kept', q) return q end "
    text = text .. support.logger("a", "seen(kept())")
    support.load("game", text)
    w:spawn_many(3, { Hp = {} })
    eq({ support.step(), support.step() }, { { 3 }, { 3 } })
    reload("game", text)
    eq({ support.step(), support.step() }, { { 3 }, { 3 } })
    eq(next_frame_in_a_fresh_run "game", { 3 })
end

os.exit(lu.LuaUnit.new():runSuiteByInstances { { "TestCursors", T } } == 0, true)
