-- How long a reference lasts, and what it means meanwhile.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w, c, e, fields

local function items(count)
    local list = {}
    for i = 1, count do
        list[i] = { n = i, parts = { { x = i } } }
    end
    return list
end

function T.setUp()
    w = ecs.new_world()
    local Vec = w:struct("Vec", { x = "i32" })
    local Item = w:struct("Item", { n = "i32", parts = ecs.list(Vec) })
    fields = {
        l = ecs.list(Item),
        m = ecs.map("string", Item),
        v = w:variant("Either", { { "one", Item }, { "other", Item } }),
        inner = w:struct("Inner", { l = ecs.list(Item), k = "i32" }),
        n = "i32",
    }
    c, e = support.one(w, fields, { l = items(4), m = { a = { n = 1 }, b = { n = 2 } }, inner = { l = items(1) } })
end

-- Which of the references can still be written after `change`: their `n`, or "-".
local function survivors(refs, change)
    change()
    local seen = {}
    for i, ref in ipairs(refs) do
        local ok, n = pcall(function()
            ref.n = ref.n
            return ref.n
        end)
        if not ok then lu.assertStrContains(n, "was overwritten, moved or removed") end
        seen[i] = ok and n or "-"
    end
    return table.concat(seen)
end

local function in_list(change)
    c.l = items(4)
    return survivors({ c.l[1], c.l[2], c.l[3], c.l[4] }, function() change(c.l) end)
end

function T.test_only_the_elements_of_a_list_that_are_displaced_come_loose()
    eq(in_list(function(l) l[2] = { n = 2 } end), "1-34")
    eq(in_list(function(l) l:insert(3, {}) end), "12--")
    eq(in_list(function(l) l:remove(3) end), "12--")
    eq(in_list(function(l) l:swap(1, 3) end), "-2-4")
    eq(in_list(function(l) l:swap(2, 2) end), "1234")
    eq(in_list(function(l) l:clear() end), "----")
    eq(
        in_list(function(l)
            l[2].n, l[3].parts = 7, {}
        end),
        "1734"
    )
    eq(in_list(function(l) pcall(l.insert, l, 1, { n = "bad" }) end), "1234")
    eq(in_list(function(l) l:push(l:remove()) end), "123-")
    local rank = { 1, 3, 2, 4 }
    eq(
        in_list(function(l)
            l:sort(function(a, b) return rank[a.n] < rank[b.n] end)
        end),
        "1--4"
    )
    eq(
        in_list(function(l)
            for _ = 1, 1000 do
                l:push {}
            end
        end),
        "1234"
    )
end

function T.test_only_the_entries_of_a_map_that_are_displaced_come_loose()
    eq(
        survivors({ c.m.a, c.m.b }, function()
            for i = 1, 1000 do
                c.m["k" .. i] = {}
            end
        end),
        "12"
    )
    eq(survivors({ c.m.a, c.m.b }, function() c.m.a = { n = 1 } end), "-2")
    eq(
        survivors({ c.m.a, c.m.b }, function()
            c.m.b = nil
            c.m.b = { n = 2 }
        end),
        "1-"
    )
end

function T.test_a_case_that_is_left_stays_gone()
    local v = c.v
    eq(
        survivors({ v.one }, function()
            v.other = {}
            v.one = {}
        end),
        "-"
    )
    eq(survivors({ v.one }, function() v.one = { n = 1 } end), "-")
    eq(survivors({ v.one }, function() c.v = { one = { n = 2 } } end), "-")
    eq({ v.one.n, c.v.one.n }, { 1, 2 })
end

function T.test_overwriting_what_holds_an_element_displaces_it()
    local function after(change)
        w:set(e, "C", { l = items(1), m = { a = { n = 2 } }, inner = { l = { { n = 3 } } } })
        return survivors({ c.l[1], c.m.a, c.inner.l[1] }, change)
    end
    eq(after(function() c.l = items(1) end), "-23")
    eq(after(function() c.inner = ecs.copy(c.inner) end), "12-")
    eq(after(function() w:set(e, "C", c) end), "---")
    eq(after(function() w:set(e, { C = c }) end), "---")
    eq(after(function() w:add(e, "C", c) end), "123")
    eq(after(function() w:patch(e, "C", { n = 1, inner = { k = 1 } }) end), "123")
    eq(after(function() w:patch(e, "C", { m = { a = {} }, inner = { l = items(1) } }) end), "1--")
    eq(after(function() w:set(w:clone(e), "C") end), "123")
    eq(after(function() w:restore(w:snapshot()) end), "---")
    eq(
        after(function()
            local copy = ecs.copy(c)
            w:remove(e, "C")
            w:set(e, "C", copy)
        end),
        "---"
    )
end

function T.test_what_lies_within_an_element_goes_with_it()
    local parts, part = c.l[2].parts, c.l[2].parts[1]
    c.l[1] = {}
    eq({ #parts, part.x }, { 1, 2 })
    c.l[2] = items(2)[2]
    c.l[2].parts[1].x = 7
    eq({ #parts, part.x, parts[1].x, parts[1] == part, part == c.l[2].parts[1] }, { 1, 2, 2, true, false })
    raises("C.l[2].parts was", parts.push, parts)
    raises("C.l[2].parts[1] was", function() part.x = 1 end)
end

function T.test_a_loose_reference_keeps_its_value_and_cannot_be_written()
    local inner, list, item = c.inner, c.inner.l, c.inner.l[1]
    c.inner = { k = 5 }
    w:restore(w:snapshot())
    w:destroy(e)
    support.collect()
    eq({ inner.k, #list, item.n, item.parts[1].x, ecs.copy(inner.l) }, { 0, 1, 1, 1, items(1) })
    raises("this C.inner was overwritten, moved or removed", function() inner.k = 1 end)
    raises("this C.inner.l was overwritten", function() list[1] = {} end)
    raises("this C.inner.l[1] was overwritten", function() item.n = 2 end)
end

function T.test_a_reference_that_is_stored_in_its_own_place_stays_there()
    local inner, item = c.inner, c.l[2]
    c.inner, c.l[2] = inner, item
    inner.k, item.n = 6, 7
    eq({ c.inner.k, c.l[2].n }, { 6, 7 })
end

function T.test_a_reference_from_a_readonly_term_comes_loose_too()
    local _, seen = w:query({ ecs.readonly "C" }):first()
    local inner, item = seen.inner, seen.l[1]
    c.inner, c.l[1] = { k = 9 }, { n = 9 }
    eq({ inner.k, item.n, seen.inner.k, seen.l[1].n }, { 0, 1, 9, 9 })
end

function T.test_set_patch_and_restore_refill_the_fields_that_references_lead_to()
    local inner, snapshot = c.inner, w:snapshot()
    w:set(e, "C", { inner = { k = 1 } })
    eq(inner.k, 1)
    w:patch(e, "C", { inner = { k = 2 } })
    eq(inner.k, 2)
    w:restore(snapshot)
    eq(inner.k, 0)
end

function T.test_an_element_that_has_ended_does_not_return_in_a_loose_value()
    local list, item = c.l, c.l[1]
    w:set(e, "C", { l = { { n = 8 } } })
    c.l = {}
    eq(list[1].n, 8)
    raises("was overwritten, moved or removed", function() return item.n end)
end

function T.test_a_loose_reference_ends_with_its_own_type_alone()
    local item = table.remove(c.l)
    fields.n = "f64"
    w:component("C", fields)
    eq(item.n, 4)
    w:struct("Item", { n = "f64" })
    raises("its type has changed", function() return item.n end)
end

function T.test_the_values_of_loose_references_are_freed()
    local big = w:resource("Big", { a = ecs.list "i64", b = ecs.list "i64" })
    for i = 1, 10000 do
        big.b[i] = i
    end
    local before, most = w:memory().total, 0
    for _ = 1, 1000 do
        local _ = big.a
        big.a = big.b
        most = math.max(most, w:memory().total)
    end
    lu.assertTrue(most - before < 200 * 80000, most - before)
end

function T.test_references_that_only_a_finalizer_kept_still_work()
    local kept
    setmetatable({ c.inner, table.remove(c.l) }, { __gc = function(object) kept = object end })
    support.collect()
    local item = kept[1].l[1]
    c.inner = {}
    eq(item.n, 1)
    raises("overwritten, moved or removed", function() item.n = 2 end)
    raises("overwritten, moved or removed", function() kept[2].n = 2 end)
end

function T.test_elements_of_a_resource()
    local bank = w:resource("Bank", { l = ecs.list "Item" })
    bank.l = items(2)
    eq(survivors({ bank.l[1], bank.l[2] }, function() bank.l:remove() end), "1-")
    eq(survivors({ bank.l[1] }, function() w:set_resource("Bank", bank) end), "-")
end

function T.test_a_kept_element_outlasts_many_that_come_and_go()
    local kept = c.l[3]
    local function churn()
        for _ = 1, 5000 do
            local other = w:spawn { C = { l = items(1) } }
            assert(w:get(other, "C").l[1].parts[1].x == 1)
            w:destroy(other)
        end
        return w:memory().total
    end
    lu.assertTrue(churn() * 1.5 > math.max(churn(), churn()))
    eq(kept.n, 3)
end

function T.test_a_component_that_comes_back_revives_its_references()
    local inner = c.inner
    w:remove(e, "C")
    raises("C.inner belonged to entity " .. e .. ", which no longer has it", function() return inner.k end)
    w:set(e, "C", { inner = { k = 5 } })
    eq(inner.k, 5)
    w:destroy(e)
    raises("this C belonged to entity " .. e .. ", which was destroyed; copy what", function() return c.n end)
    lu.assertStrContains(tostring(c), "gone")
end

function T.test_paths_follow_migrations()
    local inner, item, part = c.inner, c.m.b, c.l[2].parts[1]
    w:struct("Vec", { { "pad", "f64" }, { "x", "i64" } })
    fields.renamed, fields.inner, fields.first = { fields.inner, was = "inner" }, nil, "f64"
    w:component("C", fields)
    inner.k = 8
    eq({ c.renamed.k, item.n, part.x, part.pad, inner == c.renamed }, { 8, 2, 2, 0, true })
    fields.renamed = nil
    w:component("C", fields)
    raises("C.inner no longer exists", function() return inner.k end)
end

function T.test_an_enum_key_follows_its_name()
    local Mood = w:enum("Mood", { "calm", "angry" })
    local by = w:resource("By", { mood = ecs.map(Mood, "Item") }).mood
    by.angry = { n = 4 }
    local kept = by[1]
    w:enum("Mood", { "angry", "glad", "calm" })
    eq(kept.n, 4)
end

function T.test_the_same_place_and_its_type()
    lu.assertTrue(c.l[1] == c.l[1] and c.m.a.parts == c.m.a.parts and c.l[1] ~= c.l[2] and c.m.a ~= c.m.b)
    lu.assertFalse(c == w:get(w:clone(e), "C") or c == w or c.l == c.inner.l)
    lu.assertTrue(ecs.typeof(c) == w:type "C" and ecs.typeof(c.l[1]) == w:type "Item" and ecs.typeof(c.l) == fields.l)
    lu.assertNil(ecs.typeof {})
    eq(tostring(c.l[2]), "C.l[2] of entity " .. e .. " { parts = { { x = 2 } }, n = 2 }")
end

function T.test_reading_and_rejected_writes_mark_no_change()
    local changed = w:query { changed = { "C" } }
    changed:each(function() end)
    ecs.copy(c)
    support.keys(c.m)
    pcall(function() c.n = c.l[1].n + 0.5 end)
    pcall(function() c.l[1].n = "1" end)
    pcall(c.l.push, c.l, 5)
    pcall(function() c.l[9] = {} end)
    eq(changed:count(), 0)
    c.l[1].parts[1].x = 1
    eq(changed:count(), 1)
end

function T.test_a_metamethod_may_destroy_migrate_or_close_midway()
    local function meddling(act)
        return setmetatable({}, { __index = function(_, key) return key == "n" and (act() or 5) or nil end })
    end
    c.l[1] = meddling(function() w:struct("Item", { n = "f64", parts = ecs.list "Vec", more = "string" }) end)
    eq(ecs.copy(c.l[1]), { n = 5, parts = {}, more = "" })
    raises("out of range", function()
        c.l[3] = meddling(function() c.l:clear() end)
    end)
    raises("destroyed", c.l.push, c.l, meddling(function() w:destroy(e) end))
    raises("closed", w.spawn, w, { Vec = {}, Item = meddling(function() w:close() end) })
end

function T.test_an_argument_of_each_stays_true_to_what_the_function_does_to_its_entity()
    local Num, Other = w:component("Num", { n = "i32" }), w:tag "Other"
    local ids, watcher = w:spawn_many(600, { Num = { n = 1 } }), w:query { changed = { Num } }
    local q, turns = w:query { Num }, 0
    q:each(function(id, num)
        turns = turns + 1
        if turns == 300 then watcher:each(function() end) end
        if turns % 7 == 0 then
            w:remove(id, Num)
            w:spawn { Num = { n = -1 }, [Other] = true }
            w:set(id, Num, { n = 5 })
        end
        num.n = num.n * 2
    end)
    local sum = 0
    for _, id in ipairs(ids) do
        sum = sum + w:get(id, Num).n
    end
    eq({ sum, w:query({ Num, with = { Other } }):destroy_all(), watcher:count() }, { 515 * 2 + 85 * 10, 85, 301 })
    raises("destroyed", q.each, q, function(id, num)
        w:destroy(id)
        num.n = num.n + 1
    end)
end

function T.test_field_access_makes_no_garbage()
    local function touch()
        for i = 1, 1000 do
            c.n = c.n + i
            c.inner.k, c.l[2].parts[1].x, c.m.a.n = i, i, i
        end
    end
    collectgarbage "stop"
    touch()
    local before = collectgarbage "count"
    touch()
    local after = collectgarbage "count"
    collectgarbage "restart"
    eq(after, before)
end

function T.test_elements_outlast_a_failed_script_that_displaced_them_but_not_a_good_one()
    local script = [[
        local w = require("ecs").world()
        local c = w:get(%d, "C")
        c.l:clear()
        c.m.a = nil
        for _ = 1, 300 do -- enough new references to sweep away any that seem dead
            c.l:push { n = 9, parts = { {} } }
            local _ = c.l[#c.l].parts[1]
        end
        assert(%s)
    ]]
    local part = c.l[2].parts[1]
    local refs = { c.l[2], c.m.a, c.m.b }
    local function failing() raises("assertion failed", w.load_script, w, support.file(script:format(e, false))) end
    eq({ survivors(refs, failing), part.x }, { "212", 2 })
    eq(survivors(refs, function() w:load_script(support.file(script:format(e, true))) end), "--2")
    eq(survivors(refs, failing), "--2")
end

function T.test_a_failed_script_does_not_end_an_open_loop()
    w:spawn_many(4, { C = {} })
    local path, visits = support.file 'require("ecs").world():spawn { C = {} } error "bad edit"', 0
    for _ in w:query({ "C" }):iter() do
        raises("bad edit", w.load_script, w, path)
        visits = visits + 1
    end
    eq(visits, 5)
end

support.run("references", T)
