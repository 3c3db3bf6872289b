-- Entities and their components: ids, tags, patches, names, the tree and clones.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w, Num, Hp, Mark, log

function T.setUp()
    w = ecs.new_world()
    Num = w:component("Num", { n = "i32" })
    Hp = w:component("Hp", { n = "i32" })
    Mark = w:tag "Mark"
    log = {}
end

-- Entities numbered 1 to count.
local function crowd(count)
    local ids = {}
    for i = 1, count do
        ids[i] = w:spawn { Num = { n = i } }
    end
    return ids
end

local function note(value) log[#log + 1] = value end

function T.test_dead_ids_stay_dead_and_harmless()
    local dead, seen = w:spawn { Num = {} }, {}
    eq({ w:destroy(dead), w:destroy(dead) }, { true, false })
    seen[dead] = true
    for _ = 1, 70000 do
        local e = w:spawn()
        assert(math.type(e) == "integer" and not seen[e], "an id came back")
        seen[e] = true
        w:destroy(e)
    end
    local heir = w:spawn { Num = { n = 7 } }
    for _, e in ipairs { dead, false } do
        local id = e or nil
        lu.assertNil((w:get(id, Num)))
        eq({ w:has(id, Num), w:alive(id), w:remove(id, Num), w:destroy(id) }, { false, false, false, false })
        for _, call in ipairs { "set", "add", "patch" } do
            lu.assertError(w[call], w, id, Num, { n = 1 })
        end
    end
    eq({ w:entities(), w:get(heir, Num).n }, { { heir }, 7 })
end

function T.test_a_reference_follows_its_entity_and_dies_with_it()
    local Extra, ids = w:component("Extra", { k = "f64" }), crowd(600)
    local kept, removed, destroyed = w:get(ids[600], Num), w:get(ids[2], Num), w:get(ids[3], Num)
    w:system { name = "idle", query = { Num, Extra }, each = function() end }
    eq({ kept.n, removed.n, destroyed.n }, { 600, 2, 3 })
    w:remove(ids[2], Num)
    for i = 3, 500 do
        w:destroy(ids[i])
    end
    w:set(ids[600], Extra)
    w:spawn_many(3000, { Num = { n = -1 }, Extra = {} })
    w:step(1)
    collectgarbage()
    kept.n = kept.n + 1
    eq(w:get(ids[600], Num).n, 601)
    for _, stale in ipairs { removed, destroyed } do
        raises("Num", function() return stale.n end)
        raises("Num", function() stale.n = 1 end)
    end
end

function T.test_spawn_many_refuses_absurd_counts()
    for _, count in ipairs { -1, 1 << 40, 1.5, "2" } do
        raises("number of entities", w.spawn_many, w, count, {})
    end
    eq({ w:spawn_many(0, { Num = {} }), #w:spawn_many(2), w:count() }, { {}, 2, 2 })
end

function T.test_tags_are_switched_with_booleans()
    local e = w:spawn { [Mark] = false }
    eq({ w:inspect(e), w:add(e, Mark), w:add(e, Mark), w:inspect(e) }, { {}, true, false, { Mark = true } })
    w:set(e, Mark, false)
    lu.assertNil(w:get(e, Mark))
    w:set(e, { Mark = {} })
    lu.assertTrue(w:get(e, Mark))
    w:set(e, { Mark = false, Num = { n = 2 } })
    eq(support.keys(w:inspect(e)), { "Num" })
    raises("Num", w.set, w, e, Num, false)
    raises("twice", w.spawn, w, { Num = {}, [Num] = {} })
    raises("not as a list", w.spawn, w, { Mark })
end

function T.test_add_keeps_what_is_there_and_patch_merges()
    local Body = w:component("Body", { at = w:struct("At", { x = "i32", y = "i32" }), l = ecs.list "i32" })
    local e = w:spawn { Body = { at = { x = 1, y = 2 }, l = { 1, 2 } } }
    w:add(e, Body, {})
    w:patch(e, Body, { at = { y = 5 }, l = { 3 } })
    eq(ecs.copy(w:get(e, Body)), { at = { x = 1, y = 5 }, l = { 3 } })
    raises("has no Num", w.patch, w, e, Num, {})
    raises("Body.z", w.add, w, e, Body, { z = 1 })
end

function T.test_a_patch_beside_a_container_is_the_same_with_an_observer_and_without()
    local At = w:struct("At", { x = "i32", y = "i32", trail = ecs.list "i32" })
    local fields = { n = "i32", at = At, stock = ecs.map("string", "i32"), note = "string", data = "any" }
    local Quiet, Heard, data = w:component("Quiet", fields), w:component("Heard", fields), {}
    w:observe(Heard, "replace", function(_, new, old) log[#log + 1] = old.n .. " to " .. new.n end)
    for _, Bag in ipairs { Quiet, Heard } do
        local start = { n = 1, at = { x = 2, trail = { 3 } }, stock = { nails = 4 }, note = "old", data = data }
        local e, changed = w:spawn { [Bag] = start }, w:query { Bag, changed = { Bag } }
        local bag = w:get(e, Bag)
        changed:each(function() end)
        raises(".at.y", w.patch, w, e, Bag, { n = 9, note = "lost", stock = {}, at = { y = "far" } })
        eq({ bag.n, bag.note, bag.stock.nails, changed:count() }, { 1, "old", 4, 0 })
        w:patch(e, Bag, { n = 5, at = { y = 6 }, note = "new" })
        eq({ bag.n, ecs.copy(bag.at), bag.note }, { 5, { x = 2, y = 6, trail = { 3 } }, "new" })
        eq({ ecs.copy(bag.stock), bag.data == data, changed:count() }, { { nails = 4 }, true, 1 })
        w:patch(e, Bag, { stock = { rope = 7 }, at = bag.at })
        eq({ ecs.copy(bag.stock), bag.at.y }, { { rope = 7 }, 6 })
        w:observe(Bag, "remove", function() log[#log + 1] = pcall(w.patch, w, e, Bag, { n = 0 }) end)
        w:destroy(e)
    end
    eq(log, { false, "1 to 5", "5 to 5", false })
end

function T.test_a_destroyed_entity_lives_until_its_observers_finish()
    local parent, child, other, seen = w:spawn { Num = { n = 1 } }, w:spawn { Num = { n = 2 } }, w:spawn(), {}
    w:set_parent(child, parent)
    w:observe(
        Num,
        "remove",
        function(e, num)
            seen[#seen + 1] = { num.n, w:alive(e), (pcall(w.set, w, e, Mark)), (pcall(w.set_parent, w, other, e)) }
        end
    )
    w:destroy(parent)
    eq({ seen, w:entities() }, { { { 2, true, false, false }, { 1, true, false, false } }, { other } })
end

function T.test_names_and_the_tree()
    local top, a, b = table.unpack(w:spawn_many(3))
    w:set_name(b, "twin")
    w:set_name(a, "twin")
    for _, child in ipairs { a, b, a } do
        w:set_parent(child, top)
    end
    local clone = w:clone(a)
    eq({ w:find "twin", w:name(clone), w:children(top), w:name(top), w:find "none" }, { b, "twin", { b, a, clone } })
    raises("cycle", w.set_parent, w, top, a)
    w:set_parent(a, nil)
    w:set_name(b, nil)
    eq({ w:find "twin", w:parent(a) }, { a })
    w:destroy(a)
    for _, method in ipairs { "set_name", "set_parent", "clone" } do
        lu.assertError(w[method], w, a)
    end
    eq({ w:children(a), w:inspect(a), w:name(a), w:parent(a) }, { {}, {} })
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

support.run("entities", T)
