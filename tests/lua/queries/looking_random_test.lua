-- Plays random games twice: once plainly, and once on several threads while queries, render systems, transient
-- components and reloads of unchanged code come and go at random. Values and hashes must agree after every frame.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local ROUNDS, FRAMES = 12 * (tonumber(os.getenv "TIDE_LONG") or 1), 24
local TAGS = { "Red", "Green", "Blue", "Gold" }

local HEAD = [[
local ecs = require "ecs"
local w = ecs.world()
local TAGS = { "Red", "Green", "Blue", "Gold" }
w:component("A", { n = "i32", by = { "i32", default = 1 } })
w:component("B", { n = "i32", text = "string" })
w:component("Cache", { n = "i32", text = "string" }, { transient = true })
w:component("Lit", {}, { transient = true })
for _, tag in ipairs(TAGS) do w:tag(tag) end
w:event("Hit", { n = "i32" })
local trace = w:resource("Trace", { sum = "i64" })
local function note(n) trace.sum = trace.sum * 31 + n end
local function change(e)
    local choice = w:random(40)
    if choice == 1 then w:destroy(e)
    elseif choice == 2 then w:spawn { A = { n = e % 100 }, [TAGS[w:random(4)] ] = true }
    elseif choice == 3 then w:clone(e)
    elseif choice == 4 then w:send("Hit", { n = w:random(9) }, e)
    elseif choice == 5 then w:set(e, "B", { n = w:random(9), text = "b" })
    elseif choice == 6 then w:remove(e, "B")
    elseif choice == 7 then pcall(w.set_parent, w, e, w:random(50)) -- the dead and cycles are refused
    elseif choice <= 11 then w:set(e, TAGS[choice - 7], not w:has(e, TAGS[choice - 7]))
    end
end
]]

-- Each takes a name, a query and options. The one that divides is split among threads, and fails where `by` is zero.
local SYSTEMS = {
    "w:system { name = %q, query = %s, %s each = function(_, a) a.n = w:random(1000) end }",
    "w:system { name = %q, query = %s, %s each = function(e) note(e) change(e) end }",
    "w:system { name = %q, query = %s, %s each = function(_, a) a.n = (a.n * 7 + 3) %% 1000 end }",
    "w:system { name = %q, query = %s, %s each = function(_, a) a.n = (a.n + 5) // a.by end }",
    "w:system { name = %q, query = %s, %s on = 'Hit', each = function(e, a, hit) a.n = hit.n note(e) end }",
    "do local name, q = %q, w:query(%s) w:system { name = name, %s run = function() q:each(note) end } end",
    "do local name, q = %q, w:query(%s) w:system { name = name, %s run = function()"
        .. " for e in q:iter() do note(e) change(e) end end } end",
}

local function pick(list) return list[math.random(#list)] end

local function random_query()
    local filter = pick { "with", "without", "without" }
    local tag = pick { "", ("%s = { %q }, "):format(filter, pick(TAGS)), ("%s = { 'B' }, "):format(filter) }
    local more = pick { "", "", "", "changed = { 'A' }", "added = { 'B' }", "order = 'parents_first'" }
    return "{ 'A', " .. tag .. more .. " }"
end

local function random_game()
    local lines = { HEAD, "w:observe('B', 'remove', note)", SYSTEMS[2]:format("churn", "{ 'A' }", "") }
    for i = 1, math.random(3, 7) do
        local options = pick { "", "", "every = 0.25,", "phase = 'pre_update',", "phase = 'post_update'," }
        lines[#lines + 1] = pick(SYSTEMS):format("s" .. i, random_query(), options)
    end
    return table.concat(lines, "\n")
end

local function looking_query()
    local name = pick { "A", "B", "Cache" }
    local query = { ecs.readonly(name), order = pick { "parents_first", false, false } or nil }
    query[pick { "with", "without", "changed", "added" }] = { pick { "A", "Cache", "Lit", pick(TAGS) } }
    return query
end

local function ignore() end

local function touch_transients(w, e)
    local name = pick { "Cache", "Lit" }
    if not w:remove(e, name) then w:add(e, name) end
end

local MEDDLING = {
    function(w) w:query(looking_query()):each(ignore) end,
    function(w) w:query(looking_query()):entities() end,
    function(w) w:query(looking_query()):first() end,
    function(w)
        for _ in w:query(looking_query()):iter() do
            if math.random(50) == 1 then break end
        end
    end,
    function(w)
        local name, every = "draw" .. math.random(3), pick { 0.3, false } or nil
        w:system { name = name, phase = "render", every = every, query = looking_query(), each = ignore }
    end,
    function(w) w:system { name = "sound", phase = "render", every = pick { 0.2, 9 }, on = "Hit", run = ignore } end,
    function(w)
        local function light(e) return math.random(9) == 1 and touch_transients(w, e) end
        w:system { name = "light", phase = "render", query = { with = { "A" } }, each = light }
    end,
    function(w)
        for _, e in ipairs(w:entities()) do
            if math.random(5) == 1 then touch_transients(w, e) end
        end
    end,
    function(w, path, text)
        support.write(path, text .. " --" .. math.random(1 << 30))
        assert(w:reload_scripts())
    end,
    function(w) w:save(support.file()) end,
    function(w) w:restore(w:snapshot()) end,
    function() collectgarbage() end,
}

local function values_of(w)
    local sum = w:resource("Trace").sum
    for _, e in ipairs(w:entities()) do
        sum = sum * 31 + e + w:get(e, "A").n
    end
    return sum
end

local function play(round, text, meddles)
    local w <close> = ecs.new_world { threads = meddles and math.random(2, 4) or 1 }
    local path, log = support.file(text), {}
    local function meddle()
        for _ = 1, meddles and math.random(0, 3) or 0 do
            pick(MEDDLING)(w, path, text)
        end
    end
    w:seed(round)
    w:on_error(function(message) log[#log + 1] = message:match "system '%w+'" end)
    w:load_script(path)
    w:spawn_many(round % 4 == 0 and 5000 or 120, { A = {} })
    for _ = 1, FRAMES do
        for _ = 1, 2 do
            meddle()
            local e = w:random(w:count())
            if w:alive(e) then w:set(e, "A", { by = w:random(4) == 1 and 0 or 1 }) end
            if w:alive(e) then w:set(e, "B", { n = 1 }) end
            w:spawn { A = {}, Cache = meddles and math.random(2) == 1 and {} or nil }
        end
        meddle()
        w:step(0.1)
        log[#log + 1] = ("frame %d: values %x, hash %x"):format(w:frame(), values_of(w), w:hash())
    end
    return log
end

local T = {}

function T.test_looking_changes_neither_values_nor_hashes()
    for round = 1, ROUNDS do
        math.randomseed(round)
        local text = random_game()
        local expected, found = play(round, text, false), play(round, text, true)
        for i = 1, math.max(#expected, #found) do
            lu.assertEquals(found[i], expected[i], "round " .. round .. " of" .. text:sub(#HEAD + 1))
        end
    end
end

support.run("TestRandomLooking", T)
