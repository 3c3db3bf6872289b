-- Traffic: cars follow one another along two-lane roads, stop at lights, overtake, and reroute around jams.
local LENGTH, CAR, HEADWAY = 80, 4, 0.5
local ACCEL, BRAKE = 14, 20
local DIRECTIONS = { { 1, 0, "ew" }, { -1, 0, "ew" }, { 0, 1, "ns" }, { 0, -1, "ns" } }

local Lane = {}
Lane.__index = Lane

function Lane.new() return setmetatable({ cars = {} }, Lane) end -- front car first
function Lane:last() return self.cars[#self.cars] end
function Lane:insert(index, e) table.insert(self.cars, index, e) end

function Lane:remove(e)
    for i, other in ipairs(self.cars) do
        if other == e then return table.remove(self.cars, i) end
    end
end

-- The intelligent driver model.
local function acceleration(speed, desired, gap, closing)
    local wanted = 1 + math.max(0, speed * HEADWAY + speed * closing / (2 * math.sqrt(ACCEL * BRAKE)))
    return ACCEL * (1 - (speed / desired) ^ 4 - (wanted / math.max(gap, 0.1)) ^ 2)
end

return function(world, ecs, n)
    local Axis = world:enum("Axis", { "ew", "ns" })
    local Light = world:component("Light", { green = Axis, timer = "f32" })
    local OnRoad = world:component("OnRoad", { road = "i32", lane = "i32", s = "f32", leader = "entity" })
    local Motion = world:component("Motion", { speed = "f32", accel = "f32", desired = "f32" })
    local Route = world:component("Route", { goal = "i32", next = "i32", patience = "f32" })
    local Position = world:component("Position", { x = "f32", y = "f32" })
    local Stuck = world:tag("Stuck")
    local stats = { distance = 0, crossings = 0, reroutes = 0, mirror_checks = 0 }

    local side = math.ceil(math.sqrt(n / 28))
    local nodes, roads = {}, {}
    for i = 1, side * side do
        local light = world:spawn { Light = { green = i % 2 == 0 and "ew" or "ns", timer = world:random() * 1.5 } }
        nodes[i] = { x = (i - 1) % side, y = (i - 1) // side, light = light, exits = {} }
    end
    for _, node in ipairs(nodes) do
        for _, d in ipairs(DIRECTIONS) do
            local x, y = node.x + d[1], node.y + d[2]
            if x >= 0 and x < side and y >= 0 and y < side then
                local road =
                    { id = #roads + 1, from = node, to = nodes[y * side + x + 1], dx = d[1], dy = d[2], axis = d[3] }
                road.lanes = { Lane.new(), Lane.new() }
                roads[road.id] = road
                table.insert(node.exits, road)
            end
        end
    end

    local function choose_exit(road, goal, avoid)
        local best, lowest = nil, math.huge
        for _, exit in ipairs(road.to.exits) do
            local cost = math.abs(exit.to.x - nodes[goal].x)
                + math.abs(exit.to.y - nodes[goal].y)
                + 0.3 * (#exit.lanes[1].cars + #exit.lanes[2].cars)
                + (exit.id == avoid and 3 or 0)
            if exit.to ~= road.from and cost < lowest then
                best, lowest = exit, cost
            end
        end
        return best.id
    end

    for i = 0, n - 1 do
        local road, slot = roads[i % #roads + 1], i // #roads
        local lane, goal = slot % 2 + 1, world:random(#nodes)
        table.insert(
            road.lanes[lane].cars,
            world:spawn {
                OnRoad = { road = road.id, lane = lane, s = LENGTH - 2 - slot // 2 * 15 - world:random() * 9 },
                Motion = { speed = 8 + world:random() * 8, desired = 16 + world:random() * 12 },
                Route = { goal = goal, next = choose_exit(road, goal), patience = world:random() * 0.5 },
                Position = {},
            }
        )
    end

    local lights = world:query { Light }
    local drivers = world:query { OnRoad, Motion, Route }
    local stuck = world:query { OnRoad, Route, with = { Stuck } }
    local placed = world:query { OnRoad, Position }
    local function system(name, run) world:system { name = name, run = run } end

    system("lights", function(dt)
        for _, light in lights:iter() do
            light.timer = light.timer - dt
            if light.timer <= 0 then
                light.green, light.timer = light.green == "ew" and "ns" or "ew", 1.5
            end
        end
    end)

    system("leaders", function()
        for _, road in ipairs(roads) do
            for _, lane in ipairs(road.lanes) do
                for i, e in ipairs(lane.cars) do
                    world:get(e, OnRoad).leader = lane.cars[i - 1]
                end
            end
        end
    end)

    system("follow", function()
        for _, at, motion, route in drivers:iter() do
            local road = roads[at.road]
            local gap, ahead = 1000, motion.speed
            if at.leader then
                gap, ahead = world:get(at.leader, OnRoad).s - at.s - CAR, world:get(at.leader, Motion).speed
            elseif world:get(road.to.light, Light).green ~= road.axis then
                gap, ahead = LENGTH - at.s, 0
            else
                local tail = roads[route.next].lanes[at.lane]:last()
                if tail then
                    gap, ahead = LENGTH - at.s + world:get(tail, OnRoad).s - CAR, world:get(tail, Motion).speed
                end
            end
            motion.accel = math.max(-3 * BRAKE, acceleration(motion.speed, motion.desired, gap, motion.speed - ahead))
        end
    end)

    system("drive", function(dt)
        for e, at, motion, route in drivers:iter() do
            motion.speed = math.max(0, motion.speed + motion.accel * dt)
            at.s = at.s + motion.speed * dt
            stats.distance = stats.distance + motion.speed * dt
            if at.s >= LENGTH then
                local road = roads[route.next]
                roads[at.road].lanes[at.lane]:remove(e)
                table.insert(road.lanes[at.lane].cars, e)
                at.road, at.s = road.id, at.s - LENGTH
                if road.to == nodes[route.goal] then route.goal = world:random(#nodes) end
                route.next = choose_exit(road, route.goal)
                stats.crossings = stats.crossings + 1
            end
            if motion.speed < motion.desired * 0.5 then
                route.patience = route.patience - dt
                if route.patience <= 0 then world:add(e, Stuck) end
            end
        end
    end)

    local function change_lane(e, at)
        local lanes = roads[at.road].lanes
        local other, index = lanes[3 - at.lane], 1
        for i, car in ipairs(other.cars) do
            local offset = world:get(car, OnRoad).s - at.s
            stats.mirror_checks = stats.mirror_checks + 1
            if offset > -CAR and offset < CAR then return end
            if offset > 0 then index = i + 1 end
        end
        lanes[at.lane]:remove(e)
        other:insert(index, e)
        at.lane = 3 - at.lane
    end

    system("reroute", function()
        for e, at, route in stuck:iter() do
            local exit = choose_exit(roads[at.road], route.goal, route.next)
            if exit ~= route.next then
                route.next, stats.reroutes = exit, stats.reroutes + 1
            end
            if at.leader then change_lane(e, at) end
            route.patience = 0.3 + world:random() * 0.4
            world:remove(e, Stuck)
        end
    end)

    system("place", function()
        for _, at, p in placed:iter() do
            local road = roads[at.road]
            p.x = road.from.x * LENGTH + road.dx * at.s - road.dy * at.lane * 3
            p.y = road.from.y * LENGTH + road.dy * at.s + road.dx * at.lane * 3
        end
    end)

    return function()
        local x = 0
        for _, _, p in placed:iter() do
            x = x + p.x
        end
        return {
            distance = stats.distance,
            crossings = stats.crossings,
            reroutes = stats.reroutes,
            mirror_checks = stats.mirror_checks,
            mean_x = x / n,
        }
    end
end
