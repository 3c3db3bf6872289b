-- Traffic: cars follow one another along two-lane roads, stop at lights, overtake, and reroute around jams.
local floor, abs, insert = math.floor, math.abs, table.insert
local LENGTH, CAR, HEADWAY = 80, 4, 0.5
local ACCEL, BRAKE = 14, 20
local COMFORT = 2 * math.sqrt(ACCEL * BRAKE)
local DIRECTIONS = { { 1, 0, "ew" }, { -1, 0, "ew" }, { 0, 1, "ns" }, { 0, -1, "ns" } }

local function leave(lane, car)
    for i = 1, #lane do
        if lane[i] == car then return table.remove(lane, i) end
    end
end

-- The intelligent driver model.
local function acceleration(speed, desired, gap, closing)
    local margin = speed * HEADWAY + speed * closing / COMFORT
    local crowding = (margin > 0 and 1 + margin or 1) / (gap > 0.1 and gap or 0.1)
    return ACCEL * (1 - (speed / desired) ^ 4 - crowding * crowding)
end

local function choose_exit(road, goal, avoid)
    local best, lowest, exits = nil, math.huge, road.to.exits
    for i = 1, #exits do
        local exit = exits[i]
        local cost = abs(exit.to.x - goal.x)
            + abs(exit.to.y - goal.y)
            + 0.3 * (#exit.lanes[1] + #exit.lanes[2])
            + (exit == avoid and 3 or 0)
        if exit.to ~= road.from and cost < lowest then
            best, lowest = exit, cost
        end
    end
    return best
end

return function(n)
    local seed = 20240611
    local function random()
        seed = seed * 48271 % 2147483647
        return seed / 2147483647
    end

    local distance, crossings, reroutes, mirror_checks = 0, 0, 0, 0
    local side = math.ceil(math.sqrt(n / 28))
    local nodes, roads, cars, stuck = {}, {}, {}, {}
    for i = 1, side * side do
        nodes[i] = {
            x = (i - 1) % side,
            y = floor((i - 1) / side),
            green = i % 2 == 0 and "ew" or "ns",
            timer = random() * 1.5,
            exits = {},
        }
    end
    for _, node in ipairs(nodes) do
        for _, d in ipairs(DIRECTIONS) do
            local x, y = node.x + d[1], node.y + d[2]
            if x >= 0 and x < side and y >= 0 and y < side then
                local road =
                    { from = node, to = nodes[y * side + x + 1], dx = d[1], dy = d[2], axis = d[3], lanes = { {}, {} } }
                insert(roads, road)
                insert(node.exits, road)
            end
        end
    end
    local function random_node() return nodes[floor(random() * #nodes) + 1] end

    for i = 0, n - 1 do
        local road, slot, goal = roads[i % #roads + 1], floor(i / #roads), random_node()
        local car = {
            road = road,
            lane = slot % 2 + 1,
            s = LENGTH - 2 - floor(slot / 2) * 15 - random() * 9,
            leader = false,
            speed = 8 + random() * 8,
            desired = 16 + random() * 12,
            accel = 0,
            goal = goal,
            next = choose_exit(road, goal),
            patience = random() * 0.5,
            x = 0,
            y = 0,
        }
        cars[i + 1] = car
        insert(road.lanes[car.lane], car)
    end

    local function follow(road, index)
        local lane, leader = road.lanes[index], false
        for i = 1, #lane do
            local car = lane[i]
            local speed = car.speed
            local gap, ahead = 1000, speed
            if leader then
                gap, ahead = leader.s - car.s - CAR, leader.speed
            elseif road.to.green ~= road.axis then
                gap, ahead = LENGTH - car.s, 0
            else
                local onward = car.next.lanes[index]
                local tail = onward[#onward]
                if tail then
                    gap, ahead = LENGTH - car.s + tail.s - CAR, tail.speed
                end
            end
            local accel = acceleration(speed, car.desired, gap, speed - ahead)
            car.accel, car.leader = accel > -3 * BRAKE and accel or -3 * BRAKE, leader
            leader = car
        end
    end

    local function change_lane(car)
        local lanes = car.road.lanes
        local other, index = lanes[3 - car.lane], 1
        for i = 1, #other do
            local offset = other[i].s - car.s
            mirror_checks = mirror_checks + 1
            if offset > -CAR and offset < CAR then return end
            if offset > 0 then index = i + 1 end
        end
        leave(lanes[car.lane], car)
        insert(other, index, car)
        car.lane = 3 - car.lane
    end

    local function step()
        local dt = 1 / 60
        for i = 1, #nodes do
            local node = nodes[i]
            node.timer = node.timer - dt
            if node.timer <= 0 then
                node.green, node.timer = node.green == "ew" and "ns" or "ew", 1.5
            end
        end

        for i = 1, #roads do
            follow(roads[i], 1)
            follow(roads[i], 2)
        end

        local waiting = 0
        for i = 1, n do
            local car = cars[i]
            local speed = car.speed + car.accel * dt
            if speed < 0 then speed = 0 end
            car.speed, car.s, distance = speed, car.s + speed * dt, distance + speed * dt
            if car.s >= LENGTH then
                local road = car.next
                leave(car.road.lanes[car.lane], car)
                insert(road.lanes[car.lane], car)
                car.road, car.s = road, car.s - LENGTH
                if road.to == car.goal then car.goal = random_node() end
                car.next, crossings = choose_exit(road, car.goal), crossings + 1
            end
            if speed < car.desired * 0.5 then
                car.patience = car.patience - dt
                if car.patience <= 0 then
                    waiting = waiting + 1
                    stuck[waiting] = car
                end
            end
        end

        for i = 1, waiting do
            local car = stuck[i]
            local exit = choose_exit(car.road, car.goal, car.next)
            if exit ~= car.next then
                car.next, reroutes = exit, reroutes + 1
            end
            if car.leader then change_lane(car) end
            car.patience = 0.3 + random() * 0.4
        end

        for i = 1, n do
            local car = cars[i]
            local road, s, offset = car.road, car.s, car.lane * 3
            car.x = road.from.x * LENGTH + road.dx * s - road.dy * offset
            car.y = road.from.y * LENGTH + road.dy * s + road.dx * offset
        end
    end

    local function summary()
        local x = 0
        for i = 1, n do
            x = x + cars[i].x
        end
        return {
            distance = distance,
            crossings = crossings,
            reroutes = reroutes,
            mirror_checks = mirror_checks,
            mean_x = x / n,
        }
    end

    return step, summary
end
