-- Tags that come in thousands of combinations stop splitting clusters, and nothing but speed and memory shows it.
local ecs = require "ecs"
local lu = require "luaunit"

local eq = lu.assertEquals
local COUNT, TAGS = 2000, 14
local T = {}

-- `has` follows the tags that the systems toggle.
local function new_game(has)
    local w = ecs.new_world()
    w:component("P", { n = "i32" })
    for t = 1, TAGS do
        local tag = w:tag("T" .. t)
        local function toggle(e, p)
            p.n = w:random(1000)
            if p.n % 2 == 0 then return end
            local had = w:remove(e, tag)
            if not had then w:add(e, tag) end
            if has then has[t][e] = not had or nil end
        end
        w:system { name = "s" .. t, query = { "P" }, each = toggle }
    end
    return w
end

local function hash_after_a_frame(w)
    w:step(1)
    return w:hash()
end

function T.test_queries_find_the_tagged()
    local has = {}
    for t = 1, TAGS do
        has[t] = {}
    end
    local w <close> = new_game(has)
    w:spawn_many(COUNT, { P = {} })
    for _ = 1, 2 do
        w:step(1)
        for t = 1, TAGS do
            local found = {}
            for e in w:query({ "P", with = { "T" .. t } }):iter() do
                found[e] = true
            end
            eq(found, has[t])
        end
    end
end

function T.test_saves_and_snapshots_replay_from_before_and_after()
    local w <close> = new_game()
    w:spawn_many(COUNT, { P = {} })
    local path = os.tmpname()
    for _ = 1, 2 do
        local snapshot <close> = w:snapshot()
        local before = w:hash()
        w:save(path)
        local after = hash_after_a_frame(w)
        local loaded <close> = new_game()
        loaded:load(path)
        eq({ loaded:hash(), hash_after_a_frame(loaded) }, { before, after })
        w:restore(snapshot)
        eq({ w:hash(), hash_after_a_frame(w) }, { before, after })
    end
    os.remove(path)
end

function T.test_looking_changes_nothing()
    local plain <close> = new_game()
    local watched <close> = new_game()
    watched:system { name = "draw", phase = "render", query = { "P", with = { "T1" } }, each = function() end }
    plain:spawn_many(COUNT, { P = {} })
    watched:spawn_many(COUNT, { P = {} })
    for _ = 1, 2 do
        watched:query({ "P", without = { "T2" }, added = { "T3" } }):each(function() end)
        eq(hash_after_a_frame(watched), hash_after_a_frame(plain))
    end
end

function T.test_an_entity_does_not_cost_a_cluster()
    local w <close> = new_game()
    w:spawn_many(4 * COUNT, { P = {} })
    w:step(1)
    lu.assertTrue(w:memory().total / (4 * COUNT) < 1500)
end

os.exit(lu.LuaUnit.new():runSuiteByInstances { { "TestManyTags", T } } == 0, true)
