-- Observers that keep something outside the world in step with a component.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w, Body, open, made

local function own(world)
    local function create(e, body)
        made = made + 1
        body.handle, open[made] = made, e
    end
    local function release(e, body)
        eq(open[body.handle], e)
        open[body.handle] = nil
    end
    world:observe("Body", "add", create, { restores = true })
    world:observe("Body", "remove", release, { restores = true })
    world:observe("Body", "replace", function(e, body, old)
        release(e, old)
        create(e, body)
    end, { restores = true })
end

local function declare(world) return world:component("Body", { mass = "f32", handle = { "i32", transient = true } }) end

function T.setUp()
    w, open, made = ecs.new_world(), {}, 0
    Body = declare(w)
end

function T.tearDown() w:close() end

local function check()
    local expected = {}
    for e, body in w:query({ Body }):iter() do
        expected[body.handle] = e
    end
    eq(open, expected)
end

function T.test_replace_gives_a_copy_of_the_old_value()
    local Bag, Tag, seen = w:component("Bag", { items = ecs.list "string" }), w:tag "Tag", {}
    local e = w:spawn { Bag = { items = { "rope" } }, Tag = true }
    w:observe(Bag, "replace", function(_, bag, old) seen[#seen + 1] = { #bag.items, old } end)
    w:observe(Tag, "replace", function(...) seen[#seen + 1] = { ... } end)
    w:observe(Bag, "remove", function(...) seen[#seen + 1] = select("#", ...) end)
    w:patch(e, Bag, { items = {} })
    w:set(e, { Bag = {}, Tag = true })
    w:remove(e, Bag)
    eq(seen, { { 0, { items = { "rope" } } }, { 0, { items = {} } }, { e, true, true }, 2 })
end

function T.test_handles_follow_their_components()
    own(w)
    local e, path = w:spawn { Body = { mass = 1 } }, support.file()
    w:clone(e)
    local snapshot = w:snapshot()
    w:save(path)
    w:set(e, Body, { mass = 2 })
    w:spawn { Body = {} }
    check()
    made = 100
    w:restore(snapshot)
    eq(made, 101)
    check()
    w:load(path)
    check()
    local script = [[
        local w = require("ecs").world()
        w:component("Body", { handle = { "f64", transient = true }, mass = "f32" })
        w:patch(%d, "Body", { mass = 5 })
        w:destroy(w:entities()[2])
        w:spawn { Body = {} }
        error "stop"
    ]]
    raises("stop", w.load_script, w, support.file(script:format(e)))
    check()
    w:close()
    eq(open, {})
end

function T.test_a_scripts_observers_hear_of_its_failed_reload()
    local text = 'local w = require("ecs").world() w:state("host").own(w) '
    local path = support.file(text)
    w:state("host").own = own
    w:load_script(path)
    w:spawn { Body = {} }
    support.write(path, text .. "w:destroy(w:entities()[1]) w:spawn { Body = {} } error 'stop'")
    lu.assertStrContains(select(2, w:reload_scripts()), "stop")
    check()
end

function T.test_monitors_and_links_hear_nothing_of_a_restore()
    local Holds, seen = w:relation("Holds", {}, { cascade = true }), {}
    own(w)
    local snapshot = w:snapshot()
    local holder = w:spawn { Body = {} }
    w:spawn { Body = {}, [Holds] = holder }
    local later = w:snapshot()
    for _, change in ipairs { "enter", "exit" } do
        w:observe(w:query { Body }, change, function() seen[#seen + 1] = change end)
    end
    w:observe(Holds, "remove", function() seen[#seen + 1] = "unlink" end)
    w:observe(Body, "remove", function(e) w:destroy(e) end, { restores = true })
    w:restore(snapshot)
    check()
    w:restore(later)
    check()
    eq(seen, {})
    w:destroy(holder)
    table.sort(seen)
    eq({ seen, open }, { { "exit", "exit", "unlink" }, {} })
    raises("restores", w.observe, w, Holds, "add", print, { restores = true })
    raises("restores", w.observe, w, w:query { Body }, "enter", print, { restores = true })
end

function T.test_a_world_that_is_collected_ends_too()
    (function()
        local world = ecs.new_world()
        declare(world)
        own(world)
        world:spawn_many(3, { Body = {} })
    end)()
    support.collect()
    eq({ made, open }, { 3, {} })
end

function T.test_an_error_is_raised_once_the_restore_is_done_even_in_a_coroutine()
    local snapshot = w:snapshot()
    w:spawn { Body = {} }
    w:observe(Body, "remove", function() error "stuck" end, { restores = true })
    coroutine.wrap(raises)("stuck", w.restore, w, snapshot)
    eq(w:count(), 0)
    raises("restores", w.observe, w, Body, "add", print, { restore = true })
end

support.run("TestOwning", T)
