-- Factory: drills, belts, inserters, furnaces and assemblers in production lines that share overloaded power networks.
local floor, sin, min, insert, remove = math.floor, math.sin, math.min, table.insert, table.remove
local SPACING, BELT_SPEED, SWING, STACK = 0.1, 1, 0.06, 6
local RECIPES = {
    iron_ore = { time = 0.14, draw = 90, needs = {} },
    copper_ore = { time = 0.14, draw = 90, needs = {} },
    iron = { time = 0.12, draw = 180, needs = { { item = "iron_ore", count = 1 } } },
    copper = { time = 0.12, draw = 180, needs = { { item = "copper_ore", count = 1 } } },
    circuit = { time = 0.2, draw = 150, needs = { { item = "iron", count = 1 }, { item = "copper", count = 2 } } },
}

local function consume(items, needs)
    for i = 1, #needs do
        if items[needs[i].item] < needs[i].count then return false end
    end
    for i = 1, #needs do
        local need = needs[i]
        items[need.item] = items[need.item] - need.count
    end
    return true
end

local function take(source)
    local cargo = source.cargo
    if cargo then
        local first = cargo[1]
        return first and first.at >= 0.8 and remove(cargo, 1).item
    end
    if source.output == 0 then return nil end
    source.output = source.output - 1
    return source.product
end

local function has_room(cargo)
    local last = cargo[#cargo]
    return not last or last.at >= SPACING
end

local function give(target, item)
    local cargo = target.cargo
    if cargo then
        if not has_room(cargo) then return false end
        cargo[#cargo + 1] = { item = item, at = 0 }
        return true
    end
    local count = target.items[item] or 0
    if target.recipe and count >= STACK then return false end
    target.items[item] = count + 1
    return true
end

return function(n)
    local seed = 20240611
    local function random()
        seed = seed * 48271 % 2147483647
        return seed / 2147483647
    end

    local belts, arms, machines, consumers, generators, networks = {}, {}, {}, {}, {}, {}
    local made, moves, handoffs, energy, time = {}, 0, 0, 0, 0

    local network
    local function machine(product)
        local recipe, items = RECIPES[product], {}
        for _, need in ipairs(recipe.needs) do
            items[need.item] = floor(random() * 5)
        end
        local m = {
            product = product,
            recipe = recipe,
            items = items,
            output = floor(random() * 3),
            progress = 0,
            working = false,
            network = network,
            draw = 0,
        }
        insert(machines, m)
        insert(consumers, m)
        return m
    end
    local function inserter(from, to)
        local arm = { from = from, to = to, holding = false, swing = 0, network = network, draw = 0 }
        insert(arms, arm)
        insert(consumers, arm)
    end
    local function connect(from, to, item)
        local belt
        for i = 1, 5 do
            local cargo = {}
            for k = 1, 6 do
                cargo[k] = { item = item, at = 1 - (k - 0.4 * random()) / 6 }
            end
            belt = { next = belt, cargo = cargo }
            insert(belts, belt)
            if i == 1 then inserter(belt, to) end
        end
        inserter(from, belt)
    end
    for line = 0, floor(n / 36) - 1 do
        if line % 8 == 0 then
            network = { supply = 0, demand = 0, satisfaction = 1 }
            insert(networks, network)
        end
        insert(generators, { network = network, output = 560, phase = random() * 6.28 })
        local assembler = machine("circuit")
        for _, metal in ipairs { "iron", "copper" } do
            local furnace = machine(metal)
            connect(machine(metal .. "_ore"), furnace, metal .. "_ore")
            connect(furnace, assembler, metal)
        end
        inserter(assembler, { items = {} })
    end

    local function step()
        local dt = 1 / 60
        time = time + dt
        for i = 1, #generators do
            local g = generators[i]
            g.network.supply = g.network.supply + g.output * (1 + 0.2 * sin(time * 3 + g.phase))
        end
        for i = 1, #consumers do
            local c = consumers[i]
            local net = c.network
            net.demand = net.demand + c.draw
        end
        for i = 1, #networks do
            local net = networks[i]
            net.satisfaction = net.demand > 0 and min(1, net.supply / net.demand) or 1
            energy = energy + net.demand * net.satisfaction * dt
            net.supply, net.demand = 0, 0
        end

        local stride = BELT_SPEED * dt
        for i = 1, #belts do
            local belt = belts[i]
            local cargo, limit = belt.cargo, 1
            for k = 1, #cargo do
                local c = cargo[k]
                local at = c.at + stride
                if at > limit then at = limit end
                if at > c.at then c.at = at end
                limit = c.at - SPACING
            end
            local first = cargo[1]
            if first and first.at >= 1 and belt.next and has_room(belt.next.cargo) then
                first.at, handoffs = 0, handoffs + 1
                insert(belt.next.cargo, remove(cargo, 1))
            end
        end

        for i = 1, #arms do
            local arm = arms[i]
            arm.draw = arm.swing > 0 and 20 or 1
            if arm.swing > 0 then
                arm.swing = arm.swing - dt * arm.network.satisfaction
            elseif not arm.holding then
                local item = take(arm.from)
                if item then
                    arm.holding, arm.swing = item, SWING
                end
            elseif give(arm.to, arm.holding) then
                arm.holding, arm.swing, moves = false, SWING, moves + 1
            end
        end

        for i = 1, #machines do
            local m = machines[i]
            local recipe = m.recipe
            if not m.working and m.output < STACK and consume(m.items, recipe.needs) then
                m.working, m.progress, m.draw = true, 0, recipe.draw
            end
            if m.working then
                m.progress = m.progress + dt * m.network.satisfaction
                if m.progress >= recipe.time then
                    m.working, m.output, m.draw = false, m.output + 1, 5
                    made[m.product] = (made[m.product] or 0) + 1
                end
            end
        end
    end

    local function summary()
        local on_belts = 0
        for _, belt in ipairs(belts) do
            on_belts = on_belts + #belt.cargo
        end
        return {
            plates = (made.iron or 0) + (made.copper or 0),
            circuits = made.circuit or 0,
            moves = moves,
            handoffs = handoffs,
            on_belts = on_belts,
            energy = energy,
        }
    end

    return step, summary
end
