-- The traffic, with junctions, roads and lanes as entities, and a system for each thing that a driver does.
local LENGTH, CAR, HEADWAY = 80, 4, 0.5
local ACCEL, BRAKE = 14, 20
local COMFORT = 2 * math.sqrt(ACCEL * BRAKE)
local DIRECTIONS = { { 1, 0, "ew" }, { -1, 0, "ew" }, { 0, 1, "ns" }, { 0, -1, "ns" } }

-- The intelligent driver model.
local function acceleration(speed, desired, gap, closing)
    local wanted = 1 + math.max(0, speed * HEADWAY + speed * closing / COMFORT)
    return ACCEL * (1 - ((speed / desired) ^ 2) ^ 2 - (wanted / math.max(gap, 0.1)) ^ 2)
end

return function(world, ecs, n)
    local vec2, readonly = ecs.vec2, ecs.readonly
    local Axis = world:enum("Axis", { "ew", "ns" })
    local Junction = world:component("Junction", { cell = vec2, green = Axis, timer = "f32" })
    local Exit = world:relation "Exit" -- from a junction to each road that leaves it
    local Road = world:component("Road", { from = "entity", to = "entity", start = vec2, heading = vec2, axis = Axis })
    local Lanes = world:component("Lanes", { cars = ecs.array(ecs.list "entity", 2) }) -- front car first
    local Car = world:component("Car", {
        road = "entity",
        lane = "i32",
        leader = "entity",
        s = "f32",
        speed = "f32",
        accel = "f32",
        desired = "f32",
    })
    local Route = world:component("Route", { goal = "entity", next = "entity", patience = "f32" })
    local Body = world:component("Body", { pos = vec2 })
    local stats =
        world:resource("Stats", { distance = "f64", crossings = "i32", reroutes = "i32", mirror_checks = "i32" })

    local side = math.ceil(math.sqrt(n / 28))
    local junctions, roads = {}, {}
    for i = 1, side * side do
        local cell = vec2((i - 1) % side, (i - 1) // side)
        junctions[i] = world:spawn {
            Junction = { cell = cell, green = i % 2 == 0 and "ew" or "ns", timer = world:random() * 1.5 },
        }
    end
    for _, from in ipairs(junctions) do
        local cell = world:get(from, Junction).cell
        for _, d in ipairs(DIRECTIONS) do
            local x, y = cell.x + d[1], cell.y + d[2]
            if x >= 0 and x < side and y >= 0 and y < side then
                local to = junctions[y * side + x + 1]
                roads[#roads + 1] = world:spawn {
                    Road = { from = from, to = to, start = cell * LENGTH, heading = vec2(d[1], d[2]), axis = d[3] },
                    Lanes = {},
                }
                world:link(from, Exit, roads[#roads])
            end
        end
    end

    local function choose_exit(road, goal, avoid)
        local here, target = world:get(road, Road), world:get(goal, Junction).cell
        local best, lowest = nil, math.huge
        for exit in world:targets(here.to, Exit) do
            local onward, lanes = world:get(exit, Road, Lanes)
            local left = world:get(onward.to, Junction).cell - target
            local cost = math.abs(left.x) + math.abs(left.y) + 0.3 * (#lanes.cars[1] + #lanes.cars[2])
            if exit == avoid then cost = cost + 3 end
            if onward.to ~= here.from and cost < lowest then
                best, lowest = exit, cost
            end
        end
        return best
    end

    -- Joining and leaving a lane keep each car's `leader` right.
    local function cars_in(road, lane) return world:get(road, Lanes).cars[lane] end
    local function join(e, car, index)
        local cars = cars_in(car.road, car.lane)
        index = index or #cars + 1
        car.leader = cars[index - 1]
        if cars[index] then world:get(cars[index], Car).leader = e end
        cars:insert(index, e)
    end
    local function leave(e, car)
        local cars = cars_in(car.road, car.lane)
        for i, other in ipairs(cars) do
            if other == e then
                if cars[i + 1] then world:get(cars[i + 1], Car).leader = car.leader end
                return cars:remove(i)
            end
        end
    end

    for i = 0, n - 1 do
        local road, slot, goal = roads[i % #roads + 1], i // #roads, junctions[world:random(#junctions)]
        local e = world:spawn {
            Car = {
                road = road,
                lane = slot % 2 + 1,
                s = LENGTH - 2 - slot // 2 * 15 - world:random() * 9,
                speed = 8 + world:random() * 8,
                desired = 16 + world:random() * 12,
            },
            Route = { goal = goal, next = choose_exit(road, goal), patience = world:random() * 0.5 },
            Body = {},
        }
        join(e, world:get(e, Car))
    end

    local function each(name, query, fn) world:system { name = name, query = query, each = fn } end

    each("lights", { Junction }, function(_, junction, dt)
        junction.timer = junction.timer - dt
        if junction.timer <= 0 then
            junction.green, junction.timer = junction.green == "ew" and "ns" or "ew", 1.5
        end
    end)

    each("follow", { Car, readonly(Route) }, function(_, car, route)
        local gap, ahead = 1000.0, car.speed
        if car.leader then
            local leader = world:get(car.leader, Car)
            gap, ahead = leader.s - car.s - CAR, leader.speed
        else
            local road, onward = world:get(car.road, Road), cars_in(route.next, car.lane)
            local tail = world:get(onward[#onward], Car)
            if world:get(road.to, Junction).green ~= road.axis then
                gap, ahead = LENGTH - car.s, 0.0
            elseif tail then
                gap, ahead = LENGTH - car.s + tail.s - CAR, tail.speed
            end
        end
        car.accel = math.max(-3 * BRAKE, acceleration(car.speed, car.desired, gap, car.speed - ahead))
    end)

    each("drive", { Car, Route }, function(e, car, route, dt)
        car.speed = math.max(0, car.speed + car.accel * dt)
        car.s, stats.distance = car.s + car.speed * dt, stats.distance + car.speed * dt
        if car.speed < car.desired * 0.5 then route.patience = route.patience - dt end
        if car.s < LENGTH then return end
        leave(e, car)
        car.road, car.s = route.next, car.s - LENGTH
        join(e, car)
        if world:get(car.road, Road).to == route.goal then route.goal = junctions[world:random(#junctions)] end
        route.next, stats.crossings = choose_exit(car.road, route.goal), stats.crossings + 1
    end)

    local function change_lane(e, car)
        local index = 1
        for i, other in ipairs(cars_in(car.road, 3 - car.lane)) do
            local offset = world:get(other, Car).s - car.s
            stats.mirror_checks = stats.mirror_checks + 1
            if offset > -CAR and offset < CAR then return end
            if offset > 0 then index = i + 1 end
        end
        leave(e, car)
        car.lane = 3 - car.lane
        join(e, car, index)
    end

    each("reroute", { Car, Route }, function(e, car, route)
        if route.patience > 0 then return end
        route.patience = 0.3 + world:random() * 0.4
        local exit = choose_exit(car.road, route.goal, route.next)
        if exit ~= route.next then
            route.next, stats.reroutes = exit, stats.reroutes + 1
        end
        if car.leader then change_lane(e, car) end
    end)

    each("place", { readonly(Car), Body }, function(_, car, body)
        local road = world:get(car.road, Road)
        body.pos = road.start + road.heading * car.s + vec2(-road.heading.y, road.heading.x) * (car.lane * 3)
    end)

    return function()
        local x = 0
        for _, body in world:query { Body }:iter() do
            x = x + body.pos.x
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
