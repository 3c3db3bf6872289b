-- The scheduler, observers, events, change detection, the tree, clones and names.
local lu = require "luaunit"
local ecs = require "ecs"
local support = require "api.support"

local eq = lu.assertEquals
local T = {}
local w, Hp, log

function T.setUp()
    w, log = ecs.new_world(), {}
    Hp = w:component("Hp", { n = "i32" })
end

local function note(value) log[#log + 1] = value end

local function drain()
    local taken = log
    log = {}
    return taken
end

local function frame(dt)
    w:step(dt or 1)
    return drain()
end

-- A system that logs its name.
local function marker(name, spec)
    spec = spec or {}
    spec.name, spec.run = name, spec.run or function() note(name) end
    return w:system(spec)
end

function T.test_phases_and_constraints_order_systems()
    w:set_fixed_step(1, 4)
    marker("draw", { phase = "render" })
    marker("post", { phase = "post_update" })
    marker("c")
    marker("b", { before = { "c" } })
    marker("a", { before = { "b" } })
    marker("d", { after = { "c" } })
    marker("fixed", { phase = "fixed_update" })
    marker("pre", { phase = "pre_update" })
    marker("boot", { phase = "startup" })
    eq(frame(), { "boot", "pre", "fixed", "a", "b", "c", "d", "post", "draw" })
    marker("boot", { phase = "startup" })
    marker("late", { phase = "startup" })
    eq(frame(), { "late", "pre", "fixed", "a", "b", "c", "d", "post", "draw" })
end

function T.test_systems_are_replaced_in_place_disabled_and_removed()
    marker("z")
    local m = marker("m")
    marker("a")
    marker("z", { run = function() note "z2" end })
    eq(frame(), { "z2", "m", "a" })
    m:disable()
    eq({ frame(), m:info().enabled, m:info().name, m:info().phase }, { { "z2", "a" }, false, "m", "update" })
    m:enable()
    w:find_system("a"):remove()
    eq({ frame(), (w:find_system("a")) }, { { "z2", "m" } })
end

function T.test_time_and_the_fixed_step()
    w:set_fixed_step(0.25, 3)
    marker("fixed", { phase = "fixed_update", run = function(dt) note { dt, w:dt() } end })
    marker("clock", { run = function() note { w:frame(), w:time(), w:dt() } end })
    eq({ frame(0.125), w:fixed_alpha() }, { { { 1, 0.125, 0.125 } }, 0.5 })
    eq({ frame(0.4375), w:fixed_alpha() }, { { { 0.25, 0.25 }, { 0.25, 0.25 }, { 2, 0.5625, 0.4375 } }, 0.25 })
    eq(#frame(1000), 4)
end

function T.test_every_and_when()
    local open = false
    marker("slow", { every = 0.75, run = function(dt) note { w:frame(), dt } end })
    for _ = 1, 13 do
        w:step(0.25)
    end
    lu.assertTrue(#log >= 4)
    for i = 3, #log do
        eq(log[i], { log[i - 1][1] + 3, 0.75 })
    end
    drain()
    w:find_system("slow"):remove()
    marker("gated", { when = function() return open end })
    eq(frame(), {})
    open = true
    eq(frame(), { "gated" })
end

function T.test_remove_fires_once_however_observers_re_enter()
    local Side = w:component("Side", { k = "i32" })
    local remove_first
    for _, U in ipairs { Hp, Side } do
        w:observe(U, "remove", function(e)
            note(U.name)
            for i = 1, 40 do
                w:destroy(w:spawn { [w:tag(U.name .. i)] = true })
            end
            if remove_first then
                w:remove(e, Hp)
                w:remove(e, Side)
            end
            w:destroy(e)
        end)
    end
    for round = 1, 4 do
        local e = w:spawn { Hp = {}, Side = {} }
        remove_first = round > 2
        if round % 2 == 0 then
            w:remove(e, Hp)
        else
            w:destroy(e)
        end
        lu.assertItemsEquals(drain(), { "Hp", "Side" })
        eq({ w:count(), w:query { Hp }:count(), w:query { Side }:count() }, { 0, 0, 0 })
    end
end

function T.test_an_observer_error_neither_undoes_nor_interrupts()
    w:observe(Hp, "add", function(_, h)
        note(h.n)
        error("bad observer")
    end)
    lu.assertErrorMsgContains("bad observer", w.spawn_many, w, 3, { Hp = { n = 7 } })
    eq({ drain(), w:query { Hp }:count() }, { { 7, 7, 7 }, 3 })
    local Relay = w:tag("Relay")
    w:observe(Relay, "add", function(e) note((pcall(w.set, w, e, Hp, { n = 8 }))) end)
    lu.assertErrorMsgContains("bad observer", w.spawn, w, { Relay = true })
    eq(drain(), { 8, true })
    w:on_error(function() note "handled" end)
    lu.assertTrue(w:alive(w:spawn { Hp = { n = 9 } }))
    lu.assertItemsEquals(log, { "handled", 9 })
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

function T.test_every_kind_of_store_counts_as_a_change()
    local Bag = w:component("Bag", { n = "i32", l = ecs.list("i32"), at = w:struct("At", { x = "i32" }) })
    local e, changed = w:spawn_many(300, { Bag = {} })[150], w:query { Bag, changed = { Bag } }
    local bag = w:get(e, Bag)
    local at, l = bag.at, bag.l
    changed:each(function() end)
    for _, store in ipairs {
        function() bag.n = bag.n end,
        function() at.x = 1 end,
        function() l:push(1) end,
        function() w:patch(e, Bag, { n = 0 }) end,
        function() w:set(e, Bag) end,
    } do
        eq({ w:get(e, Bag).n, changed:count() }, { 0, 0 })
        store()
        eq({ changed:count(), (changed:first()), changed:entities() }, { 1, e, { e } })
        for seen in changed:iter() do
            note(seen)
        end
        eq(drain(), { e })
    end
end

function T.test_systems_see_changes_by_others_only()
    local old = w:spawn { Hp = {} }
    w:system {
        name = "watch",
        query = { Hp, changed = { Hp } },
        each = function(e, h)
            h.n = h.n + 1
            note(e)
        end,
    }
    w:system { name = "greet", query = { Hp, added = { Hp } }, each = function(e) note { e } end }
    marker("poke", {
        run = function()
            if w:frame() == 3 then w:get(old, Hp).n = 0 end
        end,
    })
    frame()
    local new = w:spawn { Hp = {} }
    eq({ frame(), frame(), frame(), frame() }, { { new, { new } }, {}, { old }, {} })
end

function T.test_parents_come_first_and_cascades_are_complete()
    local ids = w:spawn_many(511, { Hp = {} })
    local function node(i) return ids[i * 100 % 511 + 1] end -- tree order is neither id order nor its reverse
    for i = 2, 511 do
        w:set_parent(node(i), node(i // 2))
    end
    w:system {
        name = "depth",
        query = { Hp, order = "parents_first" },
        each = function(e, h)
            local above = w:get((w:parent(e)), Hp)
            h.n = above and above.n + 1 or 1
        end,
    }
    w:step(1)
    for i = 256, 511 do
        eq(w:get(node(i), Hp).n, 9)
    end
    w:observe(Hp, "remove", note)
    w:destroy(node(1))
    table.sort(log)
    table.sort(ids)
    eq({ w:count(), log }, { 0, ids })
end

function T.test_clone_is_deep_and_remaps_inner_links()
    local Link = w:component("Link", { to = "entity", all = ecs.list("entity"), by = ecs.map("string", "entity") })
    local outside, top, a, b = w:spawn(), w:spawn(), w:spawn { Hp = { n = 1 } }, w:spawn { Hp = { n = 2 } }
    w:set_parent(b, top)
    w:set_parent(a, top)
    w:set(top, Link, { to = a, all = { top, outside, b }, by = { k = a } })
    local top2 = w:clone(top)
    local b2, a2 = table.unpack(w:children(top2))
    eq(ecs.copy(w:get(top2, Link)), { to = a2, all = { top2, outside, b2 }, by = { k = a2 } })
    w:get(top2, Link).all:clear()
    w:destroy(outside)
    eq(ecs.copy(w:get(top, Link)), { to = a, all = { top, outside, b }, by = { k = a } })
    w:destroy(top)
    eq({ w:count(), w:get(a2, Hp).n, w:get(b2, Hp).n }, { 3, 1, 2 })
end

support.run("gameplay", T)
