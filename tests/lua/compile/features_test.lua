-- Each of these is written as a scripter would, and must run in the tier that suits it, from the first frame.
local ecs = require "ecs"
local lu = require "luaunit"
local twins = require "compile.twins"

local blocks, general = {}, {} -- scenarios that no entity exits from, and those that need the general tier

function blocks.helpers_with_several_results_and_early_returns()
    local function order(a, b)
        if a > b then return b, a, true end
        return a, b
    end
    local function push(p, by) p.x = p.x + by end
    return function(_, c, dt)
        local low, high, swapped = order(c.k % 7, c.x % 5)
        push(c.pos, swapped and low or high * dt)
    end
end

function blocks.whole_structs_from_a_vector_class_and_from_references()
    local Vec = {}
    Vec.__index = Vec
    local function vec(x, y) return setmetatable({ x = x, y = y }, Vec) end
    function Vec.__add(a, b) return vec(a.x + b.x, a.y + b.y) end
    return function(_, c, dt)
        c.pos = c.pos + vec(c.vel.x * dt, c.vel.y * dt)
        c.vel = c.on and c.pos or { x = c.vel.y, y = c.vel.x }
    end
end

function general.references_to_a_struct_that_is_then_replaced(world, ids)
    local kept = {}
    return function(_, c)
        if c.k % 3 == 0 then
            c.pos, c.vel = c.vel, c.pos
        else
            c.pos = { x = c.pos.x + 1, y = 2 }
        end
    end, function(frame)
        kept[frame] = world:get(ids[1], "C").pos
        return { kept[1].x, kept[frame].x }
    end
end

function blocks.varargs_and_closures_made_inside()
    local function sum(...)
        local total = 0
        for _, value in ipairs { ... } do
            total = total + value
        end
        return total, select("#", ...)
    end
    return function(_, c)
        local bonus = 0
        local function earn(amount) bonus = bonus + amount end
        if c.on then earn(sum(c.k, 2, c.x)) end
        earn(1)
        c.x = bonus
    end
end

function blocks.integers_for_some_entities_and_floats_for_others()
    return function(_, c)
        local value = c.on and c.k or c.x
        c.x, c.small = math.max(0, value - 9) // 2, math.type(value * 2) == "integer" and 1 or 2
    end
end

function blocks.floats_that_fit_no_integer()
    return function(_, c) c.x = math.floor(c.k * 1e17) end
end

function blocks.enums_flags_and_strings()
    local after = { idle = "run", run = "hide", hide = "idle" }
    return function(_, c)
        c.flags.red, c.flags.green = c.state == "run", c.name == "gem" or #c.name == 0
        c.state = c.flags.red and "idle" or after[c.state]
    end
end

function blocks.a_table_of_handlers()
    local handlers = {
        idle = function(c) c.state = "run" end,
        run = function(c, dt) c.pos.x = c.pos.x + dt end,
    }
    return function(_, c, dt)
        local handler = handlers[c.state]
        if handler then handler(c, dt) end
    end
end

function blocks.large_and_nested_tables()
    local map, kinds = {}, {}
    for y = 1, 30 do
        map[y], kinds[y] = {}, { cost = y, slow = y % 3 == 0 and 0.5 or nil }
        for x = 1, 30 do
            map[y][x] = (x * y) % 30 + 1
        end
    end
    return function(_, c)
        local row = map[c.k % 33]
        local kind = row and kinds[row[c.k % 31]]
        c.x = kind and kind.cost * (kind.slow or 1) or -1
    end
end

function blocks.objects_with_inherited_methods()
    local Base = { armour = 1 }
    Base.__index = Base
    function Base:soak(damage) return math.max(0, damage - self.armour) end
    local kinds = {}
    for i = 1, 20 do
        kinds[i] = setmetatable({ armour = i % 2 == 0 and i or nil }, Base)
    end
    return function(_, c) c.i = kinds[c.k % 20 + 1]:soak(c.k) end
end

function blocks.a_map_of_strings()
    local level = { "#..#", "#~.#", "####" }
    return function(_, c)
        local x = c.k % 5
        c.on = level[c.k % 3 + 1]:sub(x, x) == "#"
    end
end

function blocks.a_table_that_changes_every_frame(_, ids)
    local speeds = {}
    local function shuffle(frame)
        speeds = {}
        for k = frame, #ids, 3 do
            speeds[ids[k]] = k / 2
        end
    end
    return function(e, c) c.x = c.x + (speeds[e] or 0) end, shuffle
end

function blocks.a_reference_fetched_every_frame(world, ids)
    local leader = world:get(ids[1], "C")
    return function(_, c) c.x = c.x + leader.k end, function(frame) leader = world:get(ids[frame + 1], "C") end
end

function blocks.counters_and_sums(world)
    local count, sum, by_state, stats = 0, 0, { idle = 0, run = 0, hide = 0 }, { mass = 0.0 }
    local score = world:resource("Score", { points = "i32", heat = "f32", bins = ecs.array("u16", 5) })
    return function(_, c)
        count, sum, stats.mass = count + 1, sum + c.x / 3, stats.mass - 0.1
        by_state[c.state] = by_state[c.state] + c.k
        score.points, score.heat = score.points + c.k, score.heat + 0.1
        score.bins[c.k % 5 + 1] = score.bins[c.k % 5 + 1] + 1
    end, function() return count, sum, stats.mass, by_state.idle, by_state.run end
end

function blocks.damage_dealt_to_other_entities(world, ids)
    world:component("Health", { hp = "f32" })
    for k = 1, #ids, 2 do
        world:add(ids[k], "Health")
    end
    return function(_, c)
        local health = world:get(c.other, "Health")
        if health then health.hp = health.hp - c.x end
    end
end

function blocks.looking_at_the_world(world, ids)
    local Lit = world:tag "Lit"
    world:add(ids[5], Lit)
    return function(e, c)
        c.on = world:alive(c.other) and world:has(c.other, Lit) or world:parent(e) ~= nil
        c.x = world:time() + world:dt() * world:frame() + world:get(c.other, "C").k + ecs.world():count()
    end
end

function blocks.tags_that_are_already_right(world)
    local Even = world:tag "Even"
    return function(e, c)
        if c.on then
            world:add(e, Even)
        else
            world:remove(e, Even)
        end
    end
end

function blocks.lists_arrays_and_maps()
    return function(_, c, dt)
        for i, point in ipairs(c.path) do
            point.x, c.slots[i] = point.x + dt, #c.path
        end
        c.stock.ore, c.i = c.stock.ore + 1, c.stock[c.name] or -1
    end
end

function blocks.loops_of_every_kind()
    local weights = { near = 1, far = 0.5 }
    return function(_, c)
        local n, steps = c.k, 0
        while n ~= 1 do
            n, steps = n % 2 == 0 and n // 2 or 3 * n + 1, steps + 1
        end
        repeat
            steps = steps / 2
        until steps < 10
        for i = c.k, 1, -7 do
            if i % 5 == 0 then break end
            steps = steps + i
        end
        for name, weight in pairs(weights) do
            steps = steps + weight * #name
        end
        c.x = steps
    end
end

function blocks.the_nearest_of_many()
    local towers = {}
    for i = 1, 40 do
        towers[i] = { x = i * 13 % 70, range = i }
    end
    return function(_, c)
        local nearest, least = nil, math.huge
        for _, tower in ipairs(towers) do
            local distance = math.abs(tower.x - c.x)
            if distance < least then
                nearest, least = tower, distance
            end
        end
        c.i = nearest.range
    end
end

local Vec = {}
Vec.__index = Vec
local function vec(x, y) return setmetatable({ x = x, y = y }, Vec) end
function Vec.__add(a, b) return vec(a.x + b.x, a.y + b.y) end
function Vec.__mul(a, s) return vec(a.x * s, a.y * s) end
function Vec:length() return math.sqrt(self.x ^ 2 + self.y ^ 2) end

function blocks.a_vector_class()
    local GRAVITY = vec(0, -9.8)
    return function(_, c, dt)
        local velocity = GRAVITY * dt + c.vel
        if velocity:length() > 50 then velocity = velocity * 0.5 end
        local next = c.pos + velocity
        c.vel.x, c.vel.y, c.pos.x, c.pos.y = velocity.x, velocity.y, next.x, next.y
    end
end

function blocks.a_vector_summed_over_a_list()
    return function(_, c)
        local centre = vec(0, 0)
        for _, point in ipairs(c.path) do
            centre = centre + point
        end
        centre = centre * (1 / math.max(1, #c.path))
        c.pos.x, c.pos.y = centre.x, centre.y
    end
end

function blocks.a_list_of_functions()
    return {
        function(_, c, dt) c.vel.y = c.vel.y - dt end,
        function(_, c, dt)
            c.pos.x, c.pos.y = c.pos.x + c.vel.x * dt, c.pos.y + c.vel.y * dt
        end,
    }
end

function blocks.movement_alone()
    return function(_, c, dt)
        c.pos.x, c.pos.y = c.pos.x + c.vel.x * dt, c.pos.y + dt * c.vel.y
    end
end

function blocks.more_stores_than_a_block_can_undo(world, ids)
    for _, e in ipairs(ids) do
        for _ = 1, 60 do
            world:get(e, "C").path:push {}
        end
    end
    return function(_, c)
        for i = 1, #c.path do
            c.path[i].y = c.path[i].y + i
        end
    end
end

function blocks.reading_a_field_that_the_system_writes_from_an_entity_elsewhere(world)
    local last = world:query({ "C" }):entities()[twins.SIZE]
    return function(e, c)
        if e ~= last then c.x = c.x + world:get(last, "C").x end
    end
end

function general.a_state_kept_in_a_string()
    local after = { ore = "a rather long name", gem = "ore", [""] = "gem", ["a rather long name"] = "" }
    return function(_, c)
        local before = c.name
        c.name = after[before]
        c.on = before == "ore" and c.name == "a rather long name"
    end
end

function general.making_strings()
    return function(_, c)
        c.name = c.on and ("%s: %03d%% of %.2f"):format(c.state, c.k, c.x) or -c.k .. "," .. c.x .. tostring(c.on)
    end
end

function blocks.pairs_over_maps_structs_and_flags()
    return function(_, c)
        for name, amount in pairs(c.stock) do
            c.stock[name] = amount + #name + #c.stock
        end
        for axis, speed in pairs(c.vel) do
            c.pos[axis] = c.pos[axis] + speed
        end
        for colour, on in pairs(c.flags) do
            c.flags[colour] = not on
        end
    end
end

function general.whole_values_with_parts_left_out(world, ids)
    local Aim = world:component("Aim", { range = { "f32", default = 9 }, at = "entity" })
    for _, e in ipairs(ids) do
        world:add(e, Aim)
    end
    return function(e, c)
        world:set(e, Aim, { at = c.other })
        world:add(e, Aim, { range = 1 })
    end, function(frame)
        if frame == 2 then world:component("Aim", { range = { "f32", default = 5 }, at = "entity" }) end
    end
end

function blocks.a_loop_up_to_infinity()
    return function(_, c)
        for i = 1, math.huge do
            c.i = i
            if i * i > c.k then break end
        end
    end
end

function blocks.references_gathered_in_a_table_each_frame(world)
    local Beacon, beacons = world:component("Beacon", { x = "f32" }), nil
    local ids = world:spawn_many(30, { Beacon = { x = 2 } })
    local function gather(frame)
        beacons = {}
        for i = 1, 20 do
            beacons[i] = world:get(ids[i + frame], Beacon)
            beacons[i].x = i * frame
        end
    end
    gather(0)
    return function(_, c)
        for _, beacon in ipairs(beacons) do
            c.x = math.min(c.x + 1, math.abs(beacon.x - c.k))
        end
    end,
        gather
end

function general.storing_nil_where_there_is_nothing()
    local alarms = {}
    return function(e, c) alarms[e] = c.x < 0 or nil end, function() return next(alarms) end
end

function blocks.pairs_over_a_table_made_inside()
    return function(_, c)
        local best = -1
        for action, score in pairs { eat = c.k % 3, sleep = c.k % 2, work = 1 } do
            if score > best then
                c.i, best = #action, score
            end
        end
    end
end

function blocks.a_table_made_inside_and_filled_by_a_loop()
    return function(_, c)
        local lengths = {}
        for i, point in ipairs(c.path) do
            lengths[i] = point.x + point.y
        end
        c.x = lengths[#lengths] or 0
    end
end

function blocks.a_scratch_table_that_is_written_before_it_is_read()
    local scratch = { x = 0, y = 0 }
    return function(_, c)
        scratch.x, scratch.y = c.vel.x * 2, c.k
        c.x = scratch.x + scratch.y
    end, function() return scratch end
end

function blocks.many_handlers_and_many_keys()
    local handlers, weights = {}, {}
    for i = 1, 20 do
        handlers[i], weights["w" .. i] = function(c) c.i = c.i + i end, i
    end
    return function(_, c)
        handlers[c.k % 20 + 1](c)
        for _, weight in pairs(weights) do
            c.i = c.i + weight
        end
    end
end

function blocks.the_basic_library()
    local prices = setmetatable({ 4, 5, ore = 2 }, { __index = function() return 9 end })
    local corners = {}
    for i = 1, 40 do
        corners[i] = { i, -i }
    end
    return function(_, c)
        local x, y = table.unpack(corners[c.k % 40 + 1])
        c.i = (rawget(prices, c.name) or prices[c.name]) + rawlen(prices) + select(-1, x, y)
        c.x = tonumber(c.on and c.x) or x
        c.on = rawequal(corners[c.k % 3 + 1], corners[2]) or next(corners[1]) ~= 1
    end
end

function blocks.storing_the_string_that_is_there()
    local names = { "ore", "gem", "" }
    return function(_, c) c.name = names[c.k % 3 + 1] end
end

function blocks.sums_under_the_few_keys_of_a_table()
    local by_name, by_side = { ore = 0, gem = 0, [""] = 0.5 }, { 0, 0 }
    return function(_, c)
        by_name[c.name], by_side[c.k % 2 + 1] = by_name[c.name] + c.x, by_side[c.k % 2 + 1] - 1
    end, function() return { by_name.ore, by_name.gem, by_name[""], by_side[1], by_side[2] } end
end

function general.a_table_for_each_entity(_, ids)
    local side = {}
    for _, e in ipairs(ids) do
        side[e] = { n = 0 }
    end
    return function(e, c) side[e].n = side[e].n + c.k end, function() return side[ids[7]].n end
end

function general.lists_that_grow_and_shrink()
    return function(_, c)
        c.path:push { x = c.k }
        if #c.path > 3 then c.path:remove(1) end
    end
end

function general.a_running_total()
    local total = 0
    return function(_, c)
        total = total + c.k
        c.i = total
    end
end

function general.random_numbers(world)
    math.randomseed(5)
    return function(_, c)
        c.x, c.i = world:random() + math.random(), world:random(6) + math.random(-3, 3)
    end,
        math.random
end

function general.following_a_leader(world, ids)
    return function(_, c) c.x = (c.x + (world:get(ids[c.k - 1], "C") or c).x) / 2 end
end

function general.filling_tables()
    local visible, buckets = {}, {}
    local function take()
        local taken = { visible, buckets }
        visible, buckets = {}, {}
        return taken
    end
    return function(e, c)
        if c.on then table.insert(visible, e) end
        buckets[c.k // 3] = (buckets[c.k // 3] or 0) + c.x
    end,
        take
end

local cases = {}

for name, scenario in pairs(blocks) do
    cases["test_" .. name] = function()
        local info, trace = twins.run(scenario, { frames = 2 })
        lu.assertEquals(#trace, 2, "it raised")
        lu.assertEquals(info.entities, twins.SIZE)
        twins.assert_no_exits(info)
    end
end

for name, scenario in pairs(general) do
    cases["test_" .. name] = function()
        local _, trace = twins.run(scenario, { frames = 4 })
        lu.assertEquals(#trace, 4, "it raised")
        local info = twins.run(scenario, { frames = 1 })
        lu.assertEquals({ info.general > 0, info.interpreted, info.entities }, { true, 0, twins.SIZE }, info.reason)
    end
end

require("support").run("features", cases)
