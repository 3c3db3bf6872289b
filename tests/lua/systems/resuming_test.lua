-- A paused system keeps the events that were waiting, and a failed run the changes that it had not finished.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local ROUNDS = tonumber(os.getenv "TIDE_LONG") or 1
local T = {}

local function through_a_save(world)
    local path = support.file()
    world:save(path)
    world:load(path)
end

function T.test_time_spent_held_is_in_no_dt()
    local w, paused, turns = ecs.new_world(), false, {}
    w:system {
        name = "regenerate",
        every = 1,
        when = function() return not paused end,
        run = function(dt) turns[#turns + 1] = dt end,
    }
    for frame = 1, 252 do
        paused = frame > 4 and frame <= 244
        w:step(0.25)
    end
    eq(turns, { 1, 1, 1 })
end

-- Plays at random beside a model, in which each reader has a list of its own. Returns the hash of each frame.
local function play_pauses(seed, rendering)
    math.randomseed(seed)
    local w, readers, hashes, sent = ecs.new_world(), {}, {}, 0
    w:event("Hit", { n = "i32", text = "string" })
    for i = 1, 3 do
        local reader = { open = true, enabled = true, waiting = {}, fresh = {} }
        readers[i] = reader
        reader.system = w:system {
            name = "reader" .. i,
            on = "Hit",
            when = function() return reader.open end,
            run = function(hit)
                eq({ hit.n, hit.text }, { reader.waiting[1], "hit " .. table.remove(reader.waiting, 1) })
                assert(hit.n % 23 ~= 0, "unlucky")
            end,
        }
    end
    if rendering then w:system { name = "draw", phase = "render", on = "Hit", every = 9, run = function() end } end
    local failures = 0
    w:on_error(function(message)
        lu.assertStrContains(message, "unlucky")
        failures = failures + 1
    end)
    local function settle(reader, keep)
        if keep then table.move(reader.fresh, 1, #reader.fresh, #reader.waiting + 1, reader.waiting) end
        reader.fresh = {}
    end
    for frame = 1, 300 do
        for _ = 1, math.random(0, 12) do
            local reader, action = readers[math.random(3)], math.random(60)
            if action == 1 then
                reader.open = not reader.open
            elseif action <= 3 then
                settle(reader, reader.enabled and not reader.held)
                reader.enabled = not reader.enabled
                reader.system[reader.enabled and "enable" or "disable"](reader.system)
            elseif action == 4 then
                local hash = w:hash()
                if frame % 10 == 0 then through_a_save(w) end
                w:restore(w:snapshot())
                eq(w:hash(), hash)
            else
                sent = sent + 1
                w:send("Hit", { n = sent, text = "hit " .. sent })
                for _, each in ipairs(readers) do
                    table.insert(each.fresh, sent)
                end
            end
        end
        for _, reader in ipairs(readers) do
            settle(reader, reader.enabled and (reader.open or not reader.held))
            if reader.enabled then reader.held = not reader.open end
        end
        failures = 0
        w:step(1)
        for _, reader in ipairs(readers) do
            if reader.enabled and reader.open and #reader.waiting > 0 then failures = failures - 1 end
        end
        lu.assertTrue(failures >= 0, "a reader that did not fail has events left")
        hashes[frame] = w:hash()
    end
    return hashes
end

function T.test_random_pauses_agree_with_a_model_whatever_renders()
    for seed = 1, 6 * ROUNDS do
        eq(play_pauses(seed, true), play_pauses(seed, false))
    end
end

-- A world whose function `set_up` fails for the entities in `broken`, and counts the others' visits.
local function newcomers(count, options)
    local w, ids = ecs.new_world(options), {}
    w:component("New", { divisor = { "i32", default = 1 }, visits = "i32" })
    for i = 1, count do
        ids[i] = w:spawn { New = {} }
    end
    w:on_error(function() end)
    return w, ids
end

local function set_up(_, new) new.visits = new.visits + 1 // new.divisor end

function T.test_a_loop_over_changes_may_break_while_a_closure_has_its_variables()
    for _, compile in ipairs { false, true } do
        local w, seen = newcomers(3, { compile = compile }), 0
        local query = w:query { "New", changed = { "New" } }
        local function run()
            for _, new in query:iter() do
                seen = seen + (function() return new.divisor end)()
                if seen > 0 then break end
            end
            seen = seen + #tostring(math.max(1, 2, 3, 4, 5))
        end
        w:system { name = "first", run = run }
        w:step(1)
        eq(seen, 2)
    end
end

local LOOPS = {
    function(w, filter) w:system { name = "set_up", query = { "New", [filter] = { "New" } }, each = set_up } end,
    function(w, filter)
        local query = w:query { "New", [filter] = { "New" } }
        w:system { name = "set_up", run = function() query:each(set_up) end }
    end,
    function(w, filter)
        local query = w:query { "New", [filter] = { "New" } }
        local function run()
            for e, new in query:iter() do
                set_up(e, new)
            end
        end
        w:system { name = "set_up", run = run }
    end,
}

local function fail_then_mend(declare, filter, count, broken, options)
    local w, ids = newcomers(count, options)
    declare(w, filter)
    w:get(ids[broken], "New").divisor = 0
    w:step(1)
    ids[#ids + 1] = w:spawn { New = {} }
    w:step(1)
    through_a_save(w)
    w:restore(w:snapshot())
    local hash = w:hash()
    w:get(ids[broken], "New").divisor = 1
    w:step(1)
    w:step(1)
    for i, e in ipairs(ids) do
        eq(w:get(e, "New").visits, 1, ("entity %d, with %d broken"):format(i, broken))
    end
    return hash
end

function T.test_each_change_is_finished_once_however_the_loop_is_written()
    for _, declare in ipairs(LOOPS) do
        for broken = 1, 3 do
            fail_then_mend(declare, "added", 3, broken, { compile = false })
            fail_then_mend(declare, "added", 300, broken * 100, { compile = true })
        end
    end
    fail_then_mend(LOOPS[1], "changed", 5, 3)
    fail_then_mend(LOOPS[2], "changed", 5, 3)
end

function T.test_the_same_changes_are_left_on_any_number_of_threads()
    for _, broken in ipairs { 5, 3000, 5000 } do
        local one = fail_then_mend(LOOPS[1], "added", 5000, broken, { threads = 1 })
        eq(fail_then_mend(LOOPS[1], "added", 5000, broken, { threads = 3 }), one)
    end
end

function T.test_an_error_before_the_loop_uses_up_nothing()
    local w, ids = newcomers(2)
    local function run() assert(w:frame() > 1) end
    w:system { name = "set_up", query = { "New", added = { "New" } }, run = run, each = set_up }
    w:step(1)
    w:step(1)
    eq({ w:get(ids[1], "New").visits, w:get(ids[2], "New").visits }, { 1, 1 })
end

function T.test_what_is_left_counts_as_changed_for_that_query_alone()
    local w, ids = newcomers(4)
    local query, other = w:query { "New", added = { "New" } }, w:query { "New", added = { "New" } }
    other:each(function() end)
    raises("stop", query.each, query, function(e)
        if e ~= ids[2] then return end
        w:destroy(e)
        error "stop"
    end)
    eq({ query:entities(), query:count(), other:count() }, { { ids[3], ids[4] }, 2, 0 })
end

function T.test_events_that_are_left_still_find_their_targets_changed()
    local w, ids = newcomers(3)
    w:event "Greet"
    w:system { name = "greet", on = "Greet", query = { "New", added = { "New" } }, each = set_up }
    w:get(ids[2], "New").divisor = 0
    for _, at in ipairs { 1, 2, 3, 1 } do
        w:send("Greet", nil, ids[at])
    end
    w:step(1)
    w:step(1)
    eq(w:get(ids[3], "New").visits, 1)
end

support.run("resuming", T)
