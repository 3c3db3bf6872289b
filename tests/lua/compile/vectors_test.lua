-- Vectors, methods and ecs.math run in each tier, make no garbage there, and give what the interpreter gives.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"
local twins = require "compile.twins"

local vec2, vec3, quat, m = ecs.vec2, ecs.vec3, ecs.quat, ecs.math
local T = {}

local function add_bodies(world, ids)
    local Flat = world:struct("Flat", { x = "f32", y = "f32" })
    world:methods(Flat, vec2)
    local Part = world:struct("Part", { at = vec2, size = "f32" })
    local fields = { pos = vec3, vel = vec3, rot = quat, aim = vec2, flat = Flat, route = ecs.list(vec2), part = Part }
    world:component("Body", fields)
    for k, e in ipairs(ids) do
        local route = { table.unpack({ vec2(k, 1), vec2(2, k), vec2(-1, 0) }, 1, k % 4) }
        world:set(e, "Body", { pos = vec3(k, -k / 3, 1), vel = vec3(k % 5, 1, 0), aim = vec2(k % 7, 2), route = route })
    end
end

local function shift(v, by) return v + by * 0.5 end

-- Each gives a function of the Body, the component C and dt, and perhaps one to call after each step.
local FORMS = {
    move = function()
        return function(b, _, dt) b.pos = b.pos + b.rot * b.vel * dt end
    end,
    steer = function()
        local goal = vec3(3, -2, 1)
        return function(b, _, dt) b.vel = (b.vel + (goal - b.pos):normalized() * 20 * dt):clamped(8) end
    end,
    turn = function()
        return function(b, c, dt)
            b.rot = b.rot:slerp(quat.axis_angle(b.pos, c.k), dt):inverse()
            b.aim = b.aim:rotated(b.aim:angle()):lerp({ x = 1, y = c.k }, 0.5)
        end
    end,
    coordinates = function()
        return function(b, c)
            local before = b.pos
            b.pos, b.aim.x = ecs.copy(b.vel), b.pos.y
            if c.on then before.z = c.k end
            c.x = before.z + b.pos.z
        end
    end,
    accumulator = function()
        return function(b)
            local sum, last = vec2(), b.aim
            for _, stop in ipairs(b.route) do
                sum, last = shift(sum, stop - last), stop
            end
            b.aim = sum
        end
    end,
    closest = function()
        return function(b)
            local best, p, q = nil, b.aim, vec2(1, 1)
            for _, stop in ipairs(b.route) do
                if not best or stop:length() < best:length() then best = stop end
                p, q = q, p + q
            end
            b.aim = (best or q) + p
        end
    end,
    changed_in_a_loop = function()
        return function(b)
            local sum = vec2()
            for _, stop in ipairs(b.route) do
                sum = sum + stop
                stop.y = sum.x
            end
            sum.x = 1
            b.aim = sum
        end
    end,
    choice = function()
        local REST = vec3()
        return function(b, c) b.vel = c.on and REST or c.k > 99 and b.pos or -b.vel end
    end,
    resource = function(world)
        local air = world:resource("Air", { wind = { vec2, default = vec2(1, 2) }, total = vec2 })
        return function(b, _, dt)
            b.aim = b.aim + air.wind * dt
            air.total = air.total + b.aim
        end
    end,
    others = function(world)
        return function(b, c) b.aim = vec2(world:get(c.other, "Body").pos - b.pos) end
    end,
    tables = function()
        local PATH, target = {}, vec2(1, 1)
        for i = 1, 40 do
            PATH[i] = vec2(i, -i)
        end
        return function(b, c) b.aim = c.on and target or PATH[c.k % 40 + 1] - target end, function(frame)
            target = vec2(frame, 2)
        end
    end,
    methods = function(world)
        local function train(factor)
            world:methods("Body", {
                push = function(self, by) self.vel = self.vel + by * factor end,
                __len = function(self) return self.vel:length() end,
                __mul = function(self, by) return self.pos * by end,
            })
        end
        train(0)
        return function(b, c)
            b:push(b * 0.5)
            b.flat.x, b.flat.y = (b.flat + b.aim):clamped(#b):unpack()
            c.x = b.flat:length()
        end, function(frame) return frame == 1 and train(frame) end
    end,
    structs = function()
        return function(b, c)
            b.flat, b.part = b.aim * 2, { at = -b.aim, size = c.k }
        end
    end,
    math = function()
        return function(_, c)
            local x = (c.k - 150) / 100
            c.x = m.sin(x * 1e6) + m.cos(x) + m.tan(x) + m.asin(x / 2) + m.acos(x / 2) + m.atan(x) + m.atan(x, c.k % 3)
            c.pos.x = m.exp(x) + m.log(c.k) + m.log(c.k, 3) + m.pow(x, 3) + m.pow(c.k, x)
        end
    end,
}

for name, form in pairs(FORMS) do
    T["test_" .. name] = function()
        local garbage, before
        local info = twins.run(function(world, ids)
            garbage = math.huge
            add_bodies(world, ids)
            local each, after_step = form(world)
            local function subject(e, c, dt) each(world:get(e, "Body"), c, dt) end
            return subject,
                function(frame)
                    -- Some frames go to compiling.
                    if frame > 2 then garbage = math.min(garbage, collectgarbage "count" - before) end
                    if after_step then after_step(frame) end
                    collectgarbage(frame < 6 and "stop" or "restart")
                    before = collectgarbage "count"
                end
        end, { frames = 6 })
        lu.assertNil(info.reason and info.reason:match "[^\n]*leave the kernel[^\n]*")
        lu.assertEquals(info.interpreted, 0, info.reason)
        lu.assertTrue(garbage * 1024 < twins.SIZE * 16, "garbage in KiB: " .. garbage)
    end
end

function T.test_variables_share_a_vector_that_a_loop_carries()
    twins.run(function(world, ids)
        add_bodies(world, ids)
        return function(e, c)
            local b = world:get(e, "Body")
            local first = b.aim
            local last = first
            for _, stop in ipairs(b.route) do
                last = stop
            end
            last.x = 7
            c.x, c.on = first.x, rawequal(first, last)
        end
    end)
end

function T.test_a_store_follows_its_element_alike_in_each_tier()
    for change, raising in pairs {
        [function(b) b.route:remove(1) end] = true,
        [function(b) b.route:insert(1, vec2()) end] = true,
        [function(b) b.route:swap(1, 2) end] = true,
        [function(b)
            b.route:sort(function(p, q) return p.x < q.x end)
        end] = true,
        [function(b) table.remove(b.route, 1) end] = true,
        [function(b) table.insert(b.route, 1, vec2()) end] = true,
        [function(b) b.route = { vec2() } end] = true,
        [function(b) b.route:push(vec2()) end] = false,
        [function(b) b.route:remove() end] = false,
        [function(b) b.route[1] = b.route[2] end] = false,
    } do
        for _, keeps in ipairs { false, true } do
            local _, trace = twins.run(function(world, ids)
                add_bodies(world, ids)
                local kept = {}
                return function(e, c)
                    local b = world:get(e, "Body")
                    if c.k ~= 39 or #b.route < 2 then return end
                    local first = b.route[1]
                    if keeps then
                        kept[e] = first
                        first = kept[e]
                    end
                    change(b)
                    first.y = 77
                end
            end, { size = 40, frames = 2 })
            lu.assertEquals(type(trace[1]) == "string" and trace[1]:find "is gone or has moved" ~= nil, raising)
        end
    end
end

function T.test_a_table_in_an_any_takes_copies_in_each_tier()
    local _, trace = twins.run(function(world, ids)
        add_bodies(world, ids)
        local memo = world:resource("Memo", { data = "any" })
        return function(e)
            memo.data = { home = world:get(e, "Body").aim }
            memo.data.home.y = 9
        end, function() return world:get(ids[1], "Body").aim.y end
    end)
    lu.assertEquals(trace[3][2], 2)
end

-- Compiled code holds the table itself as a constant, and must read its coordinates afresh.
function T.test_a_vector_of_the_script_is_stored_as_it_changes()
    twins.run(function(world, ids)
        add_bodies(world, ids)
        local cursor = vec2()
        return function(e, c)
            cursor.x = cursor.x + c.k
            world:get(e, "Body").aim = cursor
            world:set(e, "Body", { flat = cursor })
        end
    end)
end

function T.test_a_sum_over_a_query_makes_no_garbage()
    local world <close> = ecs.new_world { compile = true }
    local Body, centre = world:component("Body", { pos = vec2 }), nil
    local bodies = world:query { Body }
    world:spawn_many(2000, { Body = { pos = vec2(1, 2) } })
    world:system {
        name = "centre",
        run = function()
            local sum = vec2()
            for _, b in bodies:iter() do
                sum = sum + b.pos
            end
            centre = sum / bodies:count()
        end,
    }
    world:step(1)
    collectgarbage "stop"
    local before = collectgarbage "count"
    world:step(1)
    local garbage = collectgarbage "count" - before
    collectgarbage "restart"
    lu.assertEquals({ centre:unpack() }, { 1, 2 })
    lu.assertTrue(garbage < 4, "garbage in KiB: " .. garbage)
end

function T.test_mistakes_are_told_alike_on_threads_too()
    local function length_of(v) return v.length(5) end
    for _, mistake in ipairs {
        function(b) b.pos = b.pos + b.aim end,
        function(b) b.pos = b.aim end,
        function(b) b.aim.z = 1 end,
        function(b) b.aim.x = "1" end,
        function(b) b.aim = b.aim * b end,
        function(b) b.aim.x = length_of(b.aim) end,
        function(b) b:nothing() end,
        function(b) b.aim = b.aim:clamped(b.aim.x * 0 / 0) end,
    } do
        local _, trace = twins.run(function(world, ids)
            add_bodies(world, ids)
            return function(e, c)
                if c.k == 200 then mistake(world:get(e, "Body")) end
            end
        end, { threads = 2, frames = 1 })
        lu.assertStrContains(trace[1], "vectors_test.lua:%d+: ", true)
    end
end

support.run("compiled vectors", T)
