-- When observers run, how they nest, and what their errors do.
local log = require "log"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local note, drain = log.note, log.drain
local T = {}
local w, Num, Hp, Mark

function T.setUp()
    w = log.new_world()
    Num = w:component("Num", { n = "i32" })
    Hp = w:component("Hp", { n = "i32" })
    Mark = w:tag "Mark"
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

function T.test_what_is_removed_and_added_again_before_its_add_is_heard_is_added_once()
    local Likes, friend, heard = w:relation "Likes", w:spawn(), {}
    w:observe(Mark, "add", function(e)
        w:remove(e, Num)
        w:add(e, Num)
        if w:unlink(e, Likes, friend) then w:link(e, Likes, friend) end
    end)
    for _, change in ipairs { "add", "remove" } do
        w:observe(Num, change, function() heard[#heard + 1] = change end)
        w:observe(Likes, change, function() heard[#heard + 1] = change .. "-link" end)
    end
    w:spawn { Mark = true, Num = {}, [Likes] = friend }
    w:set(w:spawn(), { Mark = true, Num = {} })
    w:spawn_many(2, { Mark = true, Num = {} })
    w:spawn { Num = {} }
    eq(table.concat(heard, " "), "remove add remove-link add-link remove add remove add remove add add")

    local adds = 0
    w:observe(Mark, "add", function(e) return w:remove(e, Hp) and w:add(e, Hp) end)
    w:observe(Hp, "add", function() adds = adds + 1 end)
    w:spawn { Mark = true, Hp = {} }
    eq(adds, 1)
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
    lu.assertItemsEquals(log.entries(), { "handled", 9 })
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
    eq(log.entries(), { "add1", true, "replace2", "replace3", "add3", "remove3" })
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

support.run("observers", T)
