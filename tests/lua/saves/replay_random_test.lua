-- A game with churn, timers, events, observers and change filters is kept at a random moment, and must then run the
-- same in a world that declares its types in another order, has others besides, or has none until it has loaded.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local ROUNDS = 25 * (tonumber(os.getenv "TIDE_LONG") or 1)

local DECLARATIONS = {
    function(w) w:component("Pos", { x = "f32", y = "f64" }) end,
    function(w) w:component("Bag", { items = ecs.list "string", seen = ecs.map("entity", "i32") }) end,
    function(w) w:component("Rare", { n = "i16", cache = { "i8", transient = true } }) end,
    function(w) w:tag "Mark" end,
    function(w) w:event("Hit", { amount = "i32", note = "string" }) end,
    function(w) w:event("Echo", { amount = "i32" }) end,
    function(w) w:resource("Trace", { sum = "i64" }) end,
}

local function declare(w, shuffled)
    local order = {}
    for i, declaration in ipairs(DECLARATIONS) do
        table.insert(order, shuffled and math.random(i) or i, declaration)
    end
    for i, declaration in ipairs(order) do
        if shuffled then w:component("Extra" .. i, { n = "i8" }) end
        declaration(w)
    end
end

-- Whatever a system visits goes into Trace in order, so that a difference shows without trusting the hash.
local function trace(w, n)
    local total = w:resource "Trace"
    total.sum = total.sum * 31 + math.floor(n)
end

local function churn(w)
    local all = w:entities()
    for _ = 1, w:random(12) do
        local e, other, choice = all[w:random(#all + 1)], all[w:random(#all + 1)], w:random(11)
        if choice <= 3 or not w:alive(e) then
            w:spawn { Pos = { x = w:random() }, Bag = choice == 1 and {} or nil, Mark = choice == 2 or nil }
        elseif choice == 4 then
            w:destroy(e)
        elseif choice == 5 then
            w:set(e, "Mark", not w:has(e, "Mark"))
        elseif choice == 6 then
            w:set(e, "Rare", { n = w:random(9) })
        elseif choice == 7 then
            w:remove(e, "Pos")
        elseif choice == 8 then
            w:send("Hit", { amount = w:random(9), note = "ouch" }, e)
        elseif choice == 9 then
            pcall(w.set_parent, w, e, other) -- the dead and cycles are refused
        elseif choice == 10 then
            w:set_name(e, "n" .. w:random(3))
        else
            w:set(e, "Bag", { items = { "a" }, seen = { [e] = 1 } })
        end
    end
    trace(w, w:find "n1" or 0)
end

-- Returns a change query that belongs to no system.
local function add_systems(w)
    local function note(e) trace(w, e) end
    local function watch(name, query, every) w:system { name = name, query = query, every = every, each = note } end
    w:observe("Pos", "remove", note)
    w:system { name = "level", phase = "startup", run = function() w:spawn_many(40, { Pos = {} }) end }
    w:system { name = "early", on = "Echo", run = function(echo) trace(w, echo.amount) end }
    w:system { name = "churn", run = function() churn(w) end }
    w:system {
        name = "move",
        phase = "fixed_update",
        query = { "Pos", "Mark" },
        each = function(_, p, _, dt) p.y = p.y + dt end,
    }
    w:system {
        name = "hurt",
        on = "Hit",
        every = 0.07,
        query = { "Pos" },
        each = function(e, _, hit) w:send("Echo", { amount = hit.amount }, e) end,
    }
    watch("moved", { "Pos", changed = { "Pos" }, without = { "Bag" } }, 0.05)
    watch("bagged", { "Bag", added = { "Bag" }, order = "parents_first" })
    watch("seldom", { "Rare", changed = { "Rare" } }, 0.4)
    return w:query { "Pos", changed = { "Pos" } }
end

local function play(w, query, frames)
    local log = {}
    for frame = 1, frames do
        w:step(0.005 * w:random(8))
        if w:frame() % 4 == 0 then query:each(function(e) trace(w, e) end) end
        churn(w)
        log[frame] = { w:resource("Trace").sum, w:count(), w:time(), w:fixed_alpha(), w:hash() }
    end
    return log
end

local T = {}

function T.test_the_same_frames_follow_in_any_world()
    local path = support.file()
    for round = 1, ROUNDS do
        math.randomseed(round)
        local w <close> = ecs.new_world()
        w:seed(round)
        declare(w)
        local query = add_systems(w)
        play(w, query, math.random(0, 40))
        local snapshot, hash = w:snapshot(), w:hash()
        w:save(path)
        local expected = play(w, query, 25)

        local function restore(into) into:restore(snapshot) end
        local function load(into) lu.assertEquals(into:load(path), {}) end
        for _, bring_back in ipairs { restore, load } do
            local function check(world, its_query)
                lu.assertEquals(world:hash(), hash, "round " .. round)
                lu.assertEquals(play(world, its_query, 25), expected, "round " .. round)
            end
            bring_back(w)
            check(w, query)

            local busy <close> = ecs.new_world()
            declare(busy, true)
            local busy_query = add_systems(busy)
            busy:spawn { Extra1 = {}, Pos = {} }
            play(busy, busy_query, math.random(0, 9))
            bring_back(busy)
            check(busy, busy_query)

            local bare <close> = ecs.new_world { compile = false }
            bring_back(bare)
            declare(bare, true)
            check(bare, add_systems(bare))
        end
    end
end

support.run("TestRandomReplay", T)
