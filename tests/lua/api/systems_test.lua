-- The finer points of queries, systems, observers and events.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "api.support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w, Num, Mark, log

function T.setUp()
    w, log = ecs.new_world(), {}
    Num, Mark = w:component("Num", { n = "i32" }), w:tag "Mark"
end

local function note(value) log[#log + 1] = value end

local function frame(dt)
    log = {}
    w:step(dt or 1)
    return log
end

local function visited(q)
    local list = {}
    for e in q:iter() do
        list[#list + 1] = e
    end
    return list
end

function T.test_terms_and_filters()
    local Other = w:tag "Other"
    local a, b, c = w:spawn { Num = { n = 1 } }, w:spawn { Num = {}, Mark = true }, w:spawn { Other = true }
    eq(w:query({ with = { Num }, without = { Mark } }):entities(), { a })
    lu.assertItemsEquals(w:query({ any = { Mark, Other } }):entities(), { b, c })
    eq({ w:query({ Mark, ecs.optional(Other), Num }):first() }, { b, true, nil, w:get(b, Num) })
    eq({ w:query({ Other, ecs.optional(Num) }):first() }, { c, true })
    lu.assertNil(w:query({ Other, Num }):first())
    eq({ w:query({ Num }):destroy_all(), w:entities() }, { 2, { c } })
end

function T.test_bad_queries()
    local many = {}
    for i = 1, 33 do
        many[i] = w:tag("T" .. i)
    end
    for text, description in pairs {
        ["unknown key 'whith'"] = { Num, whith = { Mark } },
        ["nil at position 2"] = { Num, nil, Mark },
        ["`with` must be a table"] = { with = Mark },
        parents_first = { Num, order = "random" },
        ["at most 32"] = many,
    } do
        raises(text, w.query, w, description)
    end
    many[33] = nil
    eq(select("#", w:query(many):count(), w:spawn(), w:query({ table.unpack(many, 1, 2) }):first()), 3)
end

function T.test_bad_systems_change_nothing()
    w:system { name = "s", run = function() note "old" end }
    for text, spec in pairs {
        ["unknown key 'eahc'"] = { name = "s", eahc = print },
        ["`name` must be"] = { run = print },
        ["`phase` of system 's'"] = { name = "s", run = print, phase = "late" },
        ["`after` of system 's'"] = { name = "s", run = print, after = { 1 } },
        ["`run` of system 's'"] = { name = "s", run = 1 },
        ["needs a `query`"] = { name = "s", each = print },
        ["needs `each` or `run`"] = { name = "s" },
        ["function"] = { name = "s", query = { Num }, each = { print, 1 } },
        every = { name = "s", run = print, every = -1 },
    } do
        raises(text, w.system, w, spec)
    end
    w:system { name = "draw", phase = "render", run = function() end }
    raises("draw", w.system, w, { name = "s", run = print, after = { "draw" } })
    eq(frame(), { "old" })
end

function T.test_a_loop_does_not_see_its_own_writes_unless_it_spanned_frames()
    local a, b = w:spawn { Num = {} }, w:spawn { Num = {} }
    local q = w:query { Num, changed = { Num } }
    for _, num in q:iter() do
        num.n = 1
    end
    eq(visited(q), {})
    w:get(a, Num).n = 2
    for _ in q:iter() do
        w:step(1)
        w:get(b, Num).n = 2
    end
    eq(visited(q), { b })
end

function T.test_a_loop_visits_an_entity_whose_component_came_back_and_ends_at_a_restore()
    local ids, q, turns = w:spawn_many(3, { Num = {} }), w:query { Num }, 0
    for _ in q:iter() do
        turns = turns + 1
        for _, e in ipairs(ids) do
            w:remove(e, Num)
            w:set(e, Num)
        end
    end
    for _ in q:iter() do
        turns = turns + 1
        w:restore(w:snapshot())
    end
    eq(turns, 4)
end

function T.test_each_of_several_changed_types_must_have_changed()
    local Size = w:component("Size", { n = "i32" })
    local e, q = w:spawn { Num = {}, Size = {} }, w:query { changed = { Num, Size } }
    eq(visited(q), { e })
    w:get(e, Num).n = 1
    eq(q:count(), 0)
    w:get(e, Size).n = 1
    eq(visited(q), { e })
end

function T.test_each_follows_run_and_a_list_stops_for_what_stops_matching()
    w:system {
        name = "s",
        query = w:query { Num, without = { Mark } },
        run = function() w:spawn_many(2, { Num = {} }) end,
        each = {
            function(e)
                note "first"
                if #log == 1 then w:set(e, Mark) end
                return false
            end,
            function() note "second" end,
        },
    }
    eq(frame(), { "first", "first", "second" })
end

function T.test_replacing_keeps_the_handle_the_timer_and_enabled()
    local function declare(name)
        return w:system { name = "s", every = 1, run = function(dt) note { name, dt } end }
    end
    local s = declare "old"
    eq(frame(0.75), {})
    lu.assertTrue(rawequal(declare "new", s) and rawequal(w:find_system "s", s) and rawequal(w:systems()[1], s))
    eq({ frame(0.5), frame(0.75), frame(5) }, { { { "new", 1.25 } }, { { "new", 0.75 } }, { { "new", 5 } } })
    s:disable()
    eq({ declare("newer"):info().enabled, frame(), s:remove(), s:remove() }, { false, {}, true, false })
    raises("removed", s.enable, s)
end

function T.test_a_system_declared_in_a_step_starts_with_the_next()
    w:system {
        name = "s",
        run = function()
            w:system { name = "later", phase = "render", run = function() note "later" end }
            w:find_system("s"):remove()
            collectgarbage()
        end,
    }
    eq({ frame(), frame() }, { {}, { "later" } })
end

function T.test_info()
    w:spawn_many(3, { Num = {} })
    local s = w:system { name = "s", phase = "render", query = { Num }, compile = false, each = function() end }
    w:step(1)
    local info = s:info()
    lu.assertIsNumber(info.seconds)
    info.seconds, info.reason = nil, nil
    eq(info, {
        name = "s",
        phase = "render",
        enabled = true,
        native = false,
        compiled = false,
        entities = 3,
        interpreted = 3,
        general = 0,
        tier = "interpreter",
    })
    lu.assertNil(s:listing())
end

function T.test_step_raises_the_first_error_unless_on_error_takes_them()
    w:system {
        name = "first",
        run = function()
            error(setmetatable({}, { __tostring = function() return "custom" end }))
        end,
    }
    w:system { name = "second", when = function() error {} end, run = print }
    w:system { name = "yields", run = coroutine.yield }
    w:system { name = "sound", run = function() note "ran" end }
    local message = raises("first", w.step, w, 1)
    lu.assertStrMatches(message, ".*custom.*stack traceback:.*systems_test.*")
    w:on_error(function(text) note(text:match "first" or text:match "second" or text:match "yields") end)
    eq(coroutine.wrap(frame)(), { "first", "second", "yields", "ran" })
    w:on_error(function() error "the handler's own" end)
    raises("the handler's own", w.step, w, 1)
    w:on_error(nil)
    raises("custom", w.step, w, 1)
end

function T.test_observers_of_each_change()
    for _, change in ipairs { "add", "replace", "remove" } do
        w:observe(Num, change, function(_, num) note(change .. num.n) end)
    end
    local marks = w:observe(Mark, "add", function(_, mark) note(mark) end)
    local e = w:spawn { Num = { n = 1 }, Mark = true }
    w:get(e, Num).n = 2
    w:add(e, Num)
    w:patch(e, Num, {})
    w:set(e, Num, { n = 3 })
    eq({ marks:remove(), marks:remove() }, { true, false })
    w:remove(w:clone(e), Num)
    eq(log, { "add1", true, "replace2", "replace3", "add3", "remove3" })
    raises("'add', 'replace' or 'remove'", w.observe, w, Num, "set", print)
end

function T.test_calls_of_several_changes_finish_despite_observers_errors()
    local Bag = w:component("Bag", { v = { "any", default = {} } })
    w:observe(Bag, "add", function() error "on add" end)
    w:observe(Bag, "remove", function() error "on remove" end)
    raises("on add", w.spawn_many, w, 3, { Bag = {} })
    local e = w:spawn { Mark = true }
    raises("on add", w.set, w, e, { Bag = {}, Mark = false })
    eq({ w:count(), w:has(e, Mark) }, { 4, false })
    local q = w:query { Bag }
    raises("on remove", q.destroy_all, q)
    eq(w:count(), 0)
end

function T.test_observers_nest_sixty_four_deep_and_no_more()
    local limit
    w:observe(Num, "add", function(_, num)
        if num.n < limit then assert(pcall(w.spawn, w, { Num = { n = num.n + 1 } })) end
    end)
    limit = 64
    w:spawn { Num = { n = 1 } }
    limit = 65
    raises("64", w.spawn, w, { Num = { n = 1 } })
end

function T.test_an_event_is_readonly_and_its_reference_ends_with_it()
    local Hit, kept = w:event("Hit", { l = ecs.list(w:struct("Blow", { n = "i32" })) }), nil
    w:system {
        name = "s",
        on = Hit,
        run = function(hit)
            kept = hit.l[1]
            note { kept.n, (pcall(hit.l.clear, hit.l)) }
        end,
    }
    w:send(Hit, { l = { { n = 4 } } })
    raises("Hit.z", w.send, w, Hit, { z = 1 })
    eq({ frame(), frame() }, { { { 4, false } }, {} })
    raises("event", function() return kept.n end)
end

function T.test_backlogs_of_events()
    local Hit, open = w:event("Hit", { n = "i32" }), true
    w:send(Hit, { n = 9 })
    w:system {
        name = "s",
        on = Hit,
        when = function() return open end,
        run = function(hit) note(assert(hit.n > 0 and hit.n, "zero")) end,
    }
    w:send(Hit)
    w:send(Hit, { n = 1 })
    raises("zero", frame)
    eq(frame(), { 1 })
    w:send(Hit, { n = 2 })
    open = false
    frame()
    w:send(Hit, { n = 3 })
    frame()
    open = true
    eq(frame(), { 2 })
end

function T.test_load_keeps_a_startup_system_from_running_twice()
    local function game()
        local world = ecs.new_world()
        world:system { name = "level", phase = "startup", run = function() world:spawn() end }
        return world
    end
    local first, second, path = game(), game(), support.file()
    first:step(1)
    first:save(path)
    eq(second:load(path), {})
    second:step(1)
    eq(second:count(), 1)
end

support.run("systems", T)
