-- Runs a generated system interpreted and compiled, and compares the state, errors and effects of the two.
local ecs = require "ecs"
local generate = require "compile.generator"

local PRELUDE = [=[
local world, ecs, note, size = ...
local Pair = world:struct("Pair", { { "x", "f32" }, { "y", "f32" } })
local Item = world:struct("Item", { count = "u8", wear = "f32" })
local Note = world:struct("Note", { text = { "string", default = "blank" }, at = Pair, n = { "i8", default = 4 } })
local Circle, Box = world:struct("Circle", { r = "f32" }), world:struct("Box", { w = "i32", h = "f64" })
local A = world:component("A", {
    k = "i32", i = "i32", small = "u8", tiny = "i8", big = "i64", x = "f32", y = "f32", d = "f64", on = "bool",
    pos = Pair, other = "entity", state = world:enum("State", { "idle", "run", "hide" }),
    flags = world:flags("Colours", { "red", "green", "blue" }),
})
local B = world:component("B", {
    n = "i16", w = "f32", name = "string", field = "string", friend = "entity", home = Pair,
    slots = ecs.array("i32", 4), many = ecs.array("u16", 20), grid = ecs.array(ecs.array("i32", 2), 4),
    weights = ecs.list("f32"), items = ecs.list(Item), stock = ecs.map("string", "i32"), keys = ecs.set("u8"),
    notes = ecs.list(Note),
    shape = world:variant("Shape", { { "circle", Circle }, { "box", Box } }),
})
local Opt, Extra = world:component("Opt", { v = "f64" }), world:component("Extra", { v = "f32" })
local Tag, Never = world:tag "Tag", world:tag "Never"
local res = world:resource("Res", {
    n = "i32", byte = "u8", total = "f32", on = "bool", slots = ecs.array("i64", 4),
    label = "string", log = ecs.list("f32"), wind = { "f32", default = 0.3 }, fixed = { "i32", default = 5 },
})
local Res = world:type "Res"

local GAIN, SPEED, mixed, enabled, mode, cfg = 3, 1.25, 1, true, "run", { level = 2, drag = 0.9 }
local count, sum, best, found, last, seed = 0, 0, 0, false, nil, 7
local stats, tally, seen, list, ids = { hits = 0, mass = 0.0 }, { 0, 0, 0, 0 }, {}, {}, {}
local SMALL, MIXED, ODD = { 5, -2, 9, 0 }, { 1, 2.5, -3, 0.0 }, { true, "run", 4, [2.5] = false }
local NAMES = { "idle", "run", "hide" }
local BIG, GRID, CROWD, ROWS = {}, { {}, {}, {}, {} }, {}, { "#.#.", "", "..##..#", "####" }
for i = 1, 48 do
    BIG[i], CROWD[i] = i * 7 % 11, { mass = i / 4, size = i % 3 == 0 and 0.5 or i }
    GRID[i % 4 + 1][(i - 1) // 4 + 1] = i
end
local KINDS = {
    idle = { cost = 1, speed = 0 }, run = { cost = 4, speed = 2.5, bonus = 3 }, hide = { cost = 2, speed = 0.5 },
}
local NEXT, BY_NAME = { idle = "run", run = "hide", hide = "idle" }, { run = 3 }
local DEFAULTS = setmetatable({ x = 2 }, { __index = function(_, key) return #key / 2 end })
local derived = setmetatable({}, { __index = { base = 1.5 } })
local callable = setmetatable({ by = 3 }, { __call = function(self, x) return x * self.by end })
local ZERO, MOVED, BOX, EMPTY = { v = 0 }, { x = 9 }, { w = 2 }, {}

local function clamp(x, low, high) if x < low then return low elseif x > high then return high end return x end
local function lerp(from, to, t) return from + (to - from) * t end
local function sign(x) return x > 0 and 1 or x < 0 and -1 or 0 end
local function pair(x, y) if x < y then return y, x end return x, y + 1 end
local function total(...) local n = 0 for i = 1, select("#", ...) do n = n + select(i, ...) end return n end
local function factorial(n) if n <= 1 then return 1 end return n * factorial(n - 1) end
local function scaled(by) return function(x) return x * by end end
local function nudge(p, by) p.x, p.y = p.x + by, p.y - by end
local function holding(v) return { v = v } end
local function peer(e) return world:get(e, A) end
local function roll() seed = seed * 48271 % 2147483647 return seed % 10 end
local EASE = { idle = function(t) return t end, run = function(t) return t * t end, hide = math.abs }
local STEPS = { math.floor, sign, EASE.run, function(x) return x > 1 and 1 or x end }

local Vec = {}
Vec.__index = Vec
local function vec(x, y) return setmetatable({ x = x, y = y }, Vec) end
function Vec.__add(p, q) return vec(p.x + q.x, p.y + q.y) end
function Vec.__sub(p, q) return vec(p.x - q.x, p.y - q.y) end
function Vec.__mul(p, s) return vec(p.x * s, p.y * s) end
function Vec.__unm(p) return vec(-p.x, -p.y) end
function Vec.__eq(p, q) return p.x == q.x end
function Vec.__lt(p, q) return p.y < q.y end
function Vec.__len(p) return p.x + p.y end
function Vec:dot(q) return self.x * q.x + self.y * q.y end
function Vec:length() return math.sqrt(self:dot(self)) end
local UP = vec(0, 1.5)

local FLOATS = { 0.0, -0.0, 1.0, -2.5, 0.1, 7.0, 1e9, -1e300, 3.75, math.huge, 0 / 0, 2.0, 5e-324 }
local all = {}
local function spawn(k)
    return world:spawn {
        A = {
            k = k, i = k * 37 % 201 - 100, small = k % 9, tiny = k % 7 - 3,
            big = k % 5 == 0 and math.maxinteger - k or k - 9,
            x = k % 23 / 4 - 2, y = k % 6, d = FLOATS[k % 13 + 1], on = k % 3 == 0, pos = { x = k / 8, y = -1 },
            state = k // 2 % 3, flags = { k % 2 == 0 and "red" or "green" },
        },
        B = {
            n = k % 11 - 5, w = k / 3, name = NAMES[k % 4] or "other", field = k % 2 == 0 and "x" or "d",
            home = { x = k / 7, y = 3 }, slots = { k, 2, -k }, weights = { table.unpack(FLOATS, 3, 2 + k % 4) },
            keys = { k % 4 },
            items = k % 3 == 0 and {} or { { count = k % 50 }, { wear = 1 } },
            stock = { run = k, idle = k % 2 == 0 and 1 or nil }, notes = { { text = NAMES[k % 4] }, {} },
            shape = k % 3 == 1 and { box = { w = k } } or { circle = { r = 0.5 } },
        },
        Opt = k > size // 2 and { v = k } or nil,
        Extra = k % 2 == 0 and {} or nil,
        Tag = k % 4 == 0 or nil,
    }
end
for k = 1, size do
    all[k] = spawn(k)
    ids[all[k]] = k
end
for k, e in ipairs(all) do
    peer(e).other, world:get(e, B).friend = all[k % 7 == 0 and k or k + k % 5 - 2], all[k * 5 % size + 1]
    local b = world:get(e, B)
    for _, spacious in ipairs(k % 16 > 0 and { b.weights, b.items, b.notes } or {}) do
        for _ = 1, 3 do spacious:push() end
        for _ = 1, 3 do spacious:remove() end
    end
end
local boss, kept, target = all[3], peer(all[size // 2]), peer(all[1])
local PEERS, TILES = {}, {}
for i = 1, 24 do PEERS[i], TILES[i] = peer(all[i % 9 + 1]), KINDS[NAMES[i % 3 + 1]] end

local function shake(n)
    GAIN, mixed, enabled, cfg.level, cfg.drag = n % 4, n % 2 == 0 and 0.5 or 2, not enabled, n % 3, n % 5
    SMALL[n % 4 + 1], BIG[n % 40 + 1], KINDS.idle.bonus, BY_NAME.run = n % 9, n % 13, n % 2 == 0 and 2 or nil, n % 6
    TILES[n % 24 + 1] = n % 2 == 0 and KINDS.run or { cost = n % 7, speed = 1 }
    if n % 5 == 0 then EASE.idle, lerp = sign, math.max end
end
local function poke(e)
    local other = peer(e)
    if other then other.x, other.k = 42, other.k + 1 end
end
local function between(frame)
    if frame == 1 then target, sum = peer(all[2]) or target, 0 else shake(frame) end
end
local held = {}
for k = 1, 8 do held[k] = world:get(all[k], B).items[k % 2 + 1] or world:get(all[k], B).notes[2] end
local function report()
    note(count, sum, best, found, last, seed, mode, GAIN, stats, tally, seen, list, CROWD[1], CROWD[2], KINDS)
    for _, element in ipairs(held) do note((pcall(ecs.copy, element))) end
end
return report, between, function() return ]=]

local function exact(value)
    if type(value) == "table" then
        local parts = {}
        for key, item in pairs(value) do
            parts[#parts + 1] = exact(key) .. "=" .. exact(item)
        end
        table.sort(parts)
        return "{" .. table.concat(parts, ",") .. "}"
    end
    if math.type(value) == "float" then return value ~= value and "nan" or ("%a"):format(value) end
    return type(value) == "userdata" and "reference" or tostring(value)
end

local function outcome(chunk, plan, compile)
    local world <close> = ecs.new_world { compile = compile, threads = 1 }
    local log, raised = {}, false
    local function note(...) log[#log + 1] = exact(table.pack(...)) end
    local function note_error(message)
        raised = true
        note((tostring(message):match("[^\n]*"):gsub("%-nan", "nan")))
    end
    local report, between, make_functions = chunk(world, ecs, note, plan.size)
    local terms = { "A", "B", ecs.optional "Opt" }
    local query, system = world:query(terms), nil
    local watchers = {}
    for i, name in ipairs(plan.watched and { "A", "B", "Opt", "Extra" } or {}) do
        watchers[i] = world:query { name, changed = { name } }
        watchers[i]:each(function() end)
    end
    if plan.observed then world:observe("A", "remove", function(e)
        note(e)
        report()
    end) end
    world:on_error(note_error)
    if plan.as_query then
        world:system { name = "subject", run = function() query:each(make_functions()[1]) end }
    else
        system = world:system { name = "subject", query = terms, each = make_functions() }
    end

    math.randomseed(1)
    local entities, interpreted = 0, 0
    for frame = 1, plan.frames do
        world:step(0.25)
        report()
        for _, watcher in ipairs(watchers) do
            note(table.concat(watcher:entities(), " "))
            watcher:each(function() end)
        end
        note(world:hash(), math.random(1000))
        local info = system and system:info()
        if info then
            entities, interpreted = entities + info.entities, interpreted + info.interpreted
        end
        -- Workers rely on this: what the compiler calls an error is one.
        if info and not raised and (info.reason or ""):find "leave the kernel: it raises" then note "no error" end
        if plan.restless then between(frame) end
    end
    return log, entities, interpreted
end

-- Returns a description of the first difference, or nil; then how many entities a system ran, and how many of them
-- were interpreted.
return function(seed)
    local source, dice = generate(seed)
    local plan = {
        size = dice:one_in(4) and 140 + dice:roll(60) or 10 + dice:roll(70),
        frames = 1 + dice:roll(2),
        as_query = dice:one_in(10),
        watched = dice:one_in(3),
        observed = dice:one_in(4),
        restless = dice:one_in(3),
    }
    if plan.as_query then
        plan.size, plan.frames = plan.size + 130, 3
    end
    local chunk = assert(load(PRELUDE .. source .. " end", "=generated"))
    local expected = outcome(chunk, plan, false)
    local got, entities, interpreted = outcome(chunk, plan, true)
    for i = 1, math.max(#expected, #got) do
        if got[i] ~= expected[i] then
            local report = "seed %d, %s, entry %d\ninterpreted: %s\ncompiled:    %s\n%s"
            return report:format(seed, exact(plan), i, expected[i], got[i], source), entities, interpreted
        end
    end
    return nil, entities, interpreted
end
