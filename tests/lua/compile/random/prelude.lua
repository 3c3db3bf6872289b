-- The source that comes before a generated program, and declares the names that the rules use. It leaves two functions
-- for the harness: `report` notes the state that Lua holds, and `between` disturbs it between frames.
local prelude = {}

prelude.system = [=[
local world, ecs, note, size, _ENV = ...
local vec2, vec3, quat = ecs.vec2, ecs.vec3, ecs.quat
local Pair = world:struct("Pair", { { "x", "f32" }, { "y", "f32" } })
local Item = world:struct("Item", { count = "u8", wear = "f32" })
local Note = world:struct("Note", { text = { "string", default = "blank" }, at = Pair, n = { "i8", default = 4 } })
local Circle, Box = world:struct("Circle", { r = "f32" }), world:struct("Box", { w = "i32", h = "f64" })
local A = world:component("A", {
    k = "i32", i = "i32", small = "u8", tiny = "i8", big = "i64", x = "f32", y = "f32", d = "f64", on = "bool",
    pos = Pair, other = "entity", state = world:enum("State", { "idle", "run", "hide" }),
    flags = world:flags("Colours", { "red", "green", "blue" }), at = vec2, go = vec3,
})
local B = world:component("B", {
    n = "i16", w = "f32", name = "string", field = "string", friend = "entity", home = Pair,
    slots = ecs.array("i32", 4), many = ecs.array("u16", 20), grid = ecs.array(ecs.array("i32", 2), 4),
    weights = ecs.list("f32"), items = ecs.list(Item), stock = ecs.map("string", "i32"), keys = ecs.set("u8"),
    notes = ecs.list(Note), rot = quat, route = ecs.list(vec2), corners = ecs.array(vec2, 2),
    spots = ecs.map("string", vec2),
    shape = world:variant("Shape", { { "circle", Circle }, { "box", Box } }),
})
local Opt, Extra = world:component("Opt", { v = "f64" }), world:component("Extra", { v = "f32" })
local Tag, Never = world:tag "Tag", world:tag "Never"
local res = world:resource("Res", {
    n = "i32", byte = "u8", total = "f32", on = "bool", slots = ecs.array("i64", 4),
    label = "string", log = ecs.list("f32"), wind = { "f32", default = 0.3 }, fixed = { "i32", default = 5 },
    pull = { vec2, default = vec2(0.5, -1) },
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

local WIND, SKY, goal = vec2(2, -0.5), vec3(0, 0.6, 0.8), vec2(3, 4)
local WAYPOINTS = { vec2(), vec2(1, 2), vec2(-3, 1), vec2(0, 5) }
local function retrain(n)
    world:methods(A, {
        speed = function(self, by) return self.at:length() * by + n end,
        heading = function(self) return self.at:normalized() end,
        push = function(self, by) self.at = self.at + by end,
        idle = function() return n end, run = function(self) return self.x end,
        hide = function(self) return -self.k end,
        __mod = function(p, q) return type(p) == "number" and p + q.x or p.y - q end,
        __lt = function(self, x) return self.y < x end,
        __len = function(self) return self.small end,
        __call = function(self, x) return self.k * x end,
    })
end
retrain(0)
world:methods(Pair, vec2)

local FLOATS = { 0.0, -0.0, 1.0, -2.5, 0.1, 7.0, 1e9, -1e300, 3.75, math.huge, 0 / 0, 2.0, 5e-324 }
local all = {}
local function spawn(k)
    return world:spawn {
        A = {
            k = k, i = k * 37 % 201 - 100, small = k % 9, tiny = k % 7 - 3,
            big = k % 5 == 0 and math.maxinteger - k or k - 9,
            x = k % 23 / 4 - 2, y = k % 6, d = FLOATS[k % 13 + 1], on = k % 3 == 0, pos = { x = k / 8, y = -1 },
            state = k // 2 % 3, flags = { k % 2 == 0 and "red" or "green" },
            at = vec2(k % 5 - 2, k % 3), go = vec3(k / 4, k % 2, -1),
        },
        B = {
            n = k % 11 - 5, w = k / 3, name = NAMES[k % 4] or "other", field = k % 2 == 0 and "x" or "d",
            home = { x = k / 7, y = 3 }, slots = { k, 2, -k }, weights = { table.unpack(FLOATS, 3, 2 + k % 4) },
            keys = { k % 4 }, rot = quat.axis_angle(SKY, k), spots = { run = vec2(k, 1) },
            route = { table.unpack(WAYPOINTS, 2, 1 + k % 4) },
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
    goal = n % 2 == 0 and vec2(n, 1) or world:has(all[4], A) and peer(all[4]).at or goal
    if n % 3 == 0 then retrain(n) end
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
    note(goal, WIND, WAYPOINTS)
    for _, element in ipairs(held) do note((pcall(ecs.copy, element))) end
end
local TERMS = { A, B, ecs.optional(Opt) }
local everyone = world:query(TERMS)
if SEARCHES then -- only then, since a query with `at` changes how stores to its type are compiled
    local Deep = world:component("Deep", { pos = ecs.vec3 })
    for k = 1, size, 3 do world:set(all[k], Deep, { pos = { x = k % 9, y = k % 4, z = k % 5 } }) end
    local function by(at, with) return world:query { A, B, ecs.optional(Opt), with = with, at = at } end
    PLACES = {
        moving = by { A, "pos" }, homes = by { B, "home" }, flat = by(A), tagged = by({ A, "pos" }, { Tag }),
        deep = by { Deep, "pos" },
    }
end
]=]

prelude.game = prelude.system
    .. [=[
local M = world:component("M", {
    hp = { "i32", default = 3 }, x = "f32", owner = "entity", kind = world:type "State", label = "string", at = Pair,
    bag = ecs.list("i32"), payload = "any",
})
local Hit = world:event("Hit", { n = "i32", x = "f32", from = "entity", text = "string", at = Pair })
local Ping, Few, Lit = world:event "Ping", world:tag "Few", world:tag "Lit"
local Spare = world:component("Spare", { n = "i32", at = Pair })
for k = 1, 8 do
    if k % 2 == 0 then world:add(all[k], Few) end
    if k < 4 then world:set_name(all[k + 3], NAMES[k]) end
    if k > 5 then world:set_parent(all[k], all[k + 2]) end
    world:spawn { M = { hp = k, x = k / 2, owner = all[k], kind = k % 3, bag = { k } }, Lit = k % 2 == 0 or nil }
end
local few = world:query { A, B, ecs.optional(Opt), with = { Few } }
local tagged = world:query { A, B, ecs.optional(Opt), with = { Tag }, without = { Never } }
local touched = world:query { A, B, ecs.optional(Opt), changed = { A } }
local downwards = world:query { A, B, ecs.optional(Opt), order = "parents_first" }
local function by_keys(order, with) return world:query { A, B, ecs.optional(Opt), with = with, order = order } end
local ranked = by_keys { { A, "state" }, { A, "x", "descending" } }
local by_name, leaders = by_keys { { B, "name" }, { A, "d" } }, by_keys({ { A, "pos.y" }, { A, "i" } }, { Few })
local stirred = world:query { A, B, ecs.optional(Opt), changed_any = { Extra, Tag, Opt } }
local viewed = world:query { ecs.readonly(A), with = { Few } }
local motes, lit, nobody = world:query { M }, world:query { M, Lit }, world:query { A, Never }

local Unit = { armour = 2 }
Unit.__index = Unit
function Unit.new(n, x) return setmetatable({ n = n, x = x }, Unit) end
function Unit:power(by) return self.x * by + self.armour end
function Unit:hurt(n) self.n = self.n - n return self end
local Hero = setmetatable({ armour = 5 }, Unit)
Hero.__index = Hero
function Hero.new(n, x) return setmetatable(Unit.new(n, x), Hero) end
function Hero:power(by) return Unit.power(self, by) * 2 end
local Loud = {
    __index = function(_, key) note("index", key) return key == "n" and 1 or key == "x" and 0.5 or nil end,
    __newindex = function(t, key, value) note("newindex", key, value) if key == "x" then rawset(t, key, value) end end,
    __concat = function(p, q) return type(p) .. type(q) end,
    __tostring = function() return "loud" end,
    __len = function() count = count + 1 return 2 end,
    __close = function(_, problem) note("closed", problem) end,
    __pairs = function() return ipairs(SMALL) end,
}
local loud, player, pet = setmetatable({}, Loud), Hero.new(10, 1.5), Unit.new(3, 2)
local pool, side, grid = { Unit.new(1, 0.5), { n = 2, x = 1 }, Hero.new(3, -1), { x = 4.0, n = 0 } }, {}, {}
for k = 1, size do side[all[k]] = { n = k, x = 0.0 } end
local queue, cells, sparse, words, marks = { 1, 2.5 }, { {}, { 1 }, { 2, 3.5 }, {} }, {}, {}, {}
local stash, text, handler, chosen, task, fuel, births = {}, "", sign, few, nil, 24, 0
LEVEL, SCALE, Config, transform = 2, 0.5, { n = 1, x = 2.5 }, sign

local function side_of(e)
    local record = side[e]
    if not record then record = { n = 0, x = 0 }; side[e] = record end
    return record
end
local function push(t, x) if #t < 8 then t[#t + 1] = x end return t end
local function sum_of(t) local n = 0 for _, x in ipairs(t) do n = n + x end return n end
local function map(t, fn) local out = {} for i = 1, #t do out[i] = fn(t[i]) end return out end
local function near(key)
    local found = {}
    for k = key - 1, key + 1 do
        for _, other in ipairs(grid[k] or EMPTY) do found[#found + 1] = other end
    end
    return found
end
local function spread(n, ...) if n <= 0 then return ... end return spread(n - 1, n, ...) end
local function rest(_, ...) return ... end
local function nothing() end
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local function climb(n) if n == 0 then return count end return 1 + climb(n - 1) end
local function gcd(m, n) if n == 0 then return m end return gcd(n, m % n) end
local function tree(n) return { n = n, x = n / 2, next = n > 0 and tree(n - 1) or nil } end
local function counter(n) return function(by) n = n + by return n end end
local function cell_of(x) return function() return x end, function(to) x = to end end
local function range(n) local i = 0 return function() i = i + 1 if i <= n then return i, i / 2 end end end
local function evens(limit, i) if i + 2 <= limit then return i + 2 end end
local function demand(ok, level) if not ok then error("refused", level) end return 1 end
local function relay(ok, level) local n = demand(ok, level) return n + 1 end
local function pass_on(ok, level) return demand(ok, level) end
local function simple(e, a, b, o, dt, x) a.y = x return a.k end
local function look(e) return world:get(e, A), world:get(e, B), world:get(e, Opt) end
local function born(limit) births = births + 1 return births <= limit end
local function oldest() return (motes:first()) end
local function plain(message) return type(message) == "string" and message:gsub("%-nan", "nan") or message end
local walker = coroutine.wrap(function()
    while true do
        for e, a in few:iter() do count, a.y = count + 1, coroutine.yield(a.k) end
        coroutine.yield(0)
    end
end)

local function redefine(n)
    LEVEL, SCALE, transform, handler = n % 5, n % 2 == 0 and 2 or 0.25, STEPS[n % 4 + 1], STEPS[n // 2 % 4 + 1]
    Unit.armour, Hero.armour, chosen = n % 3, n % 2 == 0 and 1.5 or nil, n % 2 == 0 and few or tagged
    if n % 3 == 0 then Config, player, pet = { x = n % 7, n = 4 }, pet, player end
    if n % 4 == 0 then function Unit:power(by) return self.n - by end end
    if n % 4 == 1 then Hero.power, math.sin = nil, math.cos end
    if n % 4 == 2 then setmetatable(cfg, { __index = { bonus = n % 9 } }) end
end
local report_system, between_system = report, between
function between(frame) between_system(frame) redefine(frame + size) end
function report()
    report_system()
    note(player, pet, pool, side, grid, queue, cells, sparse, words, stash, text, loud, births, LEVEL, SCALE, Config)
    for e, m in motes:iter() do note(e, m.payload) end
    note(table.concat(everyone:entities(), " "), handler(1))
end
world:system { name = "refuel", phase = "pre_update", run = function() fuel, births = 24, 0 end }
]=]

return prelude
