-- Sending events, and which systems receive them.
local ecs = require "ecs"
local log = require "log"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local note, frame, fresh_frame, marker = log.note, log.frame, log.fresh_frame, log.marker
local T = {}
local w, Hp

function T.setUp()
    w = log.new_world()
    Hp = w:component("Hp", { n = "i32" })
end

function T.test_events_reach_each_system_once_in_order()
    local Hit, payload = w:event("Hit", { n = "i32" }), {}
    marker("early", { on = Hit, run = function(hit) note("early" .. hit.n) end })
    marker("sender", {
        run = function()
            for n = 1, w:frame() == 1 and 2 or 0 do
                payload.n = n
                w:send(Hit, payload)
            end
        end,
    })
    marker("late", {
        on = Hit,
        run = function(hit)
            note("late" .. hit.n)
            if hit.n == 2 then w:send("Hit", { n = 3 }) end
        end,
    })
    eq({ frame(), frame(), frame() }, { { "late1", "late2" }, { "early1", "early2", "early3", "late3" }, {} })
end

function T.test_targeted_events_need_a_matching_target()
    local Hit = w:event("Hit", { n = "i32" })
    local hero, rock, ghost = w:spawn { Hp = { n = 100 } }, w:spawn(), w:spawn { Hp = {} }
    w:system { name = "hurt", on = Hit, query = { Hp }, each = function(_, h, hit) h.n = h.n * 2 - hit.n end }
    marker("log", { on = Hit, run = function(_, target) note(target or "nobody") end })
    for n, target in ipairs { hero, rock, ghost, hero } do
        w:send(Hit, { n = n }, target)
    end
    w:send(Hit, { n = 50 })
    w:destroy(ghost)
    local heir = w:spawn { Hp = {} }
    local seen = frame()
    eq({ seen[1], seen[2], seen[#seen], w:get(hero, Hp).n, w:get(heir, Hp).n }, { hero, rock, "nobody", 394, 0 })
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
    eq({ fresh_frame(), fresh_frame() }, { { { 4, false } }, {} })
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
    raises("zero", fresh_frame)
    eq(fresh_frame(), { 1 })
    w:send(Hit, { n = 2 })
    open = false
    fresh_frame()
    w:send(Hit, { n = 3 })
    fresh_frame()
    open = true
    eq(fresh_frame(), { 2 })
end

support.run("events", T)
