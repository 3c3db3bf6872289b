-- The `changed` filter: what counts as a change, and who sees it.
local ecs = require "ecs"
local log = require "log"
local lu = require "luaunit"
local support = require "support"

local eq = lu.assertEquals
local note, drain, frame, marker = log.note, log.drain, log.frame, log.marker
local T = {}
local w, Num, Hp

function T.setUp()
    w = log.new_world()
    Num = w:component("Num", { n = "i32" })
    Hp = w:component("Hp", { n = "i32" })
end

local function visited(q)
    local list = {}
    for e in q:iter() do
        list[#list + 1] = e
    end
    return list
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

function T.test_each_of_several_changed_types_must_have_changed()
    local Size = w:component("Size", { n = "i32" })
    local e, q = w:spawn { Num = {}, Size = {} }, w:query { changed = { Num, Size } }
    eq(visited(q), { e })
    w:get(e, Num).n = 1
    eq(q:count(), 0)
    w:get(e, Size).n = 1
    eq(visited(q), { e })
end

support.run("changes", T)
