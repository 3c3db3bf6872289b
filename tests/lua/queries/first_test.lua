-- `first`, asked again and again while its entities leave, always gives what `entities` starts with.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local T = {}

local function play(seed)
    math.randomseed(seed)
    local random = math.random
    local w <close> = ecs.new_world()
    local P, Q = w:component("P", { x = "f32" }), w:component("Q", { x = "f32" })
    local Brief, Tag = w:component("Brief", { x = "f32" }, { transient = true }), w:tag "Tag"
    local R = w:relation("R", nil, { symmetric = seed % 3 == 0 })
    local One = w:relation("One", nil, { exclusive = true })
    local all = {}
    local function any() return all[random(#all)] end
    local function link(e, relation)
        local target = any()
        if w:alive(target) and target ~= e then w:link(e, relation, target) end
    end
    local function unlink(e, relation)
        for target in w:targets(e, relation) do
            w:unlink(e, relation, target)
        end
    end
    for i = 1, 150 do
        all[i] = w:spawn { Q = random(2) == 1 and {} or nil, Tag = random(4) > 1 }
        w:set(all[i], { P = {}, Brief = random(4) > 1 and {} or nil })
    end
    for _, e in ipairs(all) do
        for _ = 1, random(0, 2) do
            link(e, R)
        end
        if random(3) > 1 then link(e, One) end
    end
    if seed % 2 == 0 then w:step(0) end
    local snapshot <close> = w:snapshot()

    local jobs = {
        { { P, with = { R } }, function(e) unlink(e, R) end },
        { { P, without = { R } }, function(e) link(e, R) end },
        {
            { P, any = { One, Brief } },
            function(e)
                unlink(e, One)
                w:remove(e, Brief)
            end,
        },
        { { P, ecs.via(R, Q) }, function(e) w:unlink(e, R, (w:target(e, R))) end },
        { { P, ecs.via(One, Q) }, function(e) unlink(e, One) end },
        { { P, Brief }, function(e) w:remove(e, Brief) end },
        { { P, without = { Brief } }, function(e) w:add(e, Brief) end },
        { { P, Tag }, function(e) w:remove(e, Tag) end },
        { { P }, function(e) w:disable(e) end },
    }
    local upsets = {
        function(e) w:add(e, ({ Q, Brief, Tag })[random(3)]) end,
        function(e) w:remove(e, ({ Q, Brief, Tag })[random(3)]) end,
        function(e) link(e, random(2) == 1 and R or One) end,
        function(e) unlink(e, random(2) == 1 and R or One) end,
        function(e) w:destroy(e) end,
        function(e) w:enable(e) end,
        function() all[#all + 1] = w:spawn { P = {}, Tag = true, Brief = random(2) == 1 and {} or nil } end,
        function() return random(3) == 1 and w:step(0) end,
        function() return random(6) == 1 and w:restore(snapshot) end,
    }
    local job, calm = jobs[seed // 6 % #jobs + 1], random(2, 12)
    local q, taken = w:query(job[1]), 0
    for turn = 1, 150 do
        local e = q:first()
        lu.assertEquals(e, q:entities()[1], ("seed %d, turn %d"):format(seed, turn))
        if e then
            taken = taken + 1
            if random(3) == 1 then w[random(2) == 1 and "add" or "remove"](w, e, Q) end
            if random(8) > 1 and w:alive(e) then job[2](e) end
        end
        local other = any()
        if random(calm) == 1 and w:alive(other) then upsets[random(#upsets)](other) end
    end
    return taken
end

function T.test_first_is_the_first_of_the_entities_whatever_changes_between_calls()
    local taken, rounds = 0, 162 * (tonumber(os.getenv "TIDE_LONG") or 1)
    for seed = 1, rounds do
        taken = taken + play(seed)
    end
    lu.assertTrue(taken > 50 * rounds)
end

support.run("first", T)
