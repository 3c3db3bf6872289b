-- Factory: drills, belts, inserters, furnaces and assemblers in production lines that share overloaded power networks.
local SPACING, BELT_SPEED, SWING, STACK = 0.1, 1, 0.06, 6
local RECIPES = {
    iron_ore = { time = 0.14, draw = 90, needs = {} },
    copper_ore = { time = 0.14, draw = 90, needs = {} },
    iron = { time = 0.12, draw = 180, needs = { { item = "iron_ore", count = 1 } } },
    copper = { time = 0.12, draw = 180, needs = { { item = "copper_ore", count = 1 } } },
    circuit = { time = 0.2, draw = 150, needs = { { item = "iron", count = 1 }, { item = "copper", count = 2 } } },
}

local Inventory = {}
function Inventory.count(items, item) return items[item] or 0 end
function Inventory.add(items, item, count) items[item] = Inventory.count(items, item) + count end

function Inventory.consume(items, needs)
    for _, need in ipairs(needs) do
        if Inventory.count(items, need.item) < need.count then return false end
    end
    for _, need in ipairs(needs) do
        Inventory.add(items, need.item, -need.count)
    end
    return true
end

return function(world, ecs, n)
    local Cargo = world:struct("Cargo", { item = "string", at = "f32" })
    local Belt = world:component("Belt", { cargo = ecs.list(Cargo), next = "entity" })
    local Inserter = world:component("Inserter", { from = "entity", to = "entity", holding = "string", swing = "f32" })
    local Machine = world:component("Machine", { recipe = "string", progress = "f32", output = "i32" })
    local Storage = world:component("Storage", { items = ecs.map("string", "i32") })
    local Consumer = world:component("Consumer", { network = "entity", draw = "f32" })
    local Generator = world:component("Generator", { network = "entity", output = "f32", phase = "f32" })
    local Network = world:component("Network", { supply = "f32", demand = "f32", satisfaction = "f32" })
    local Working = world:tag("Working")
    local Crafted = world:event("Crafted", { item = "string" })
    local totals =
        world:resource("Totals", { made = ecs.map("string", "i32"), moves = "i32", handoffs = "i32", energy = "f64" })

    local network
    local function machine(recipe)
        local items = {}
        for _, need in ipairs(RECIPES[recipe].needs) do
            items[need.item] = world:random(0, 4)
        end
        return world:spawn {
            Machine = { recipe = recipe, output = world:random(0, 2) },
            Storage = { items = items },
            Consumer = { network = network },
        }
    end
    local function inserter(from, to)
        world:spawn { Inserter = { from = from, to = to }, Consumer = { network = network } }
    end
    local function connect(from, to, item)
        local belt
        for i = 1, 5 do
            local cargo = {}
            for k = 1, 6 do
                cargo[k] = { item = item, at = 1 - (k - 0.4 * world:random()) / 6 }
            end
            belt = world:spawn { Belt = { next = belt, cargo = cargo } }
            if i == 1 then inserter(belt, to) end
        end
        inserter(from, belt)
    end
    for line = 0, n // 36 - 1 do
        if line % 8 == 0 then network = world:spawn { Network = { satisfaction = 1 } } end
        world:spawn { Generator = { network = network, output = 560, phase = world:random() * 6.28 } }
        local assembler = machine("circuit")
        for _, metal in ipairs { "iron", "copper" } do
            local furnace = machine(metal)
            connect(machine(metal .. "_ore"), furnace, metal .. "_ore")
            connect(furnace, assembler, metal)
        end
        inserter(assembler, world:spawn { Storage = {} })
    end

    local function has_room(belt)
        local last = belt.cargo[#belt.cargo]
        return not last or last.at >= SPACING
    end

    local function take(source)
        local belt = world:get(source, Belt)
        if belt then
            local first = belt.cargo[1]
            return first and first.at >= 0.8 and belt.cargo:remove(1).item
        end
        local maker = world:get(source, Machine)
        if maker.output == 0 then return nil end
        maker.output = maker.output - 1
        return maker.recipe
    end

    local function give(target, item)
        local belt = world:get(target, Belt)
        if belt then
            if not has_room(belt) then return false end
            belt.cargo:push { item = item, at = 0 }
            return true
        end
        local items = world:get(target, Storage).items
        if world:has(target, Machine) and Inventory.count(items, item) >= STACK then return false end
        Inventory.add(items, item, 1)
        return true
    end

    local function each(name, query, fn) world:system { name = name, query = query, each = fn } end

    each("generate", { Generator }, function(_, generator)
        local net = world:get(generator.network, Network)
        net.supply = net.supply + generator.output * (1 + 0.2 * math.sin(world:time() * 3 + generator.phase))
    end)

    each("demand", { Consumer }, function(_, consumer)
        local net = world:get(consumer.network, Network)
        net.demand = net.demand + consumer.draw
    end)

    each("balance", { Network }, function(_, net, dt)
        net.satisfaction = net.demand > 0 and math.min(1, net.supply / net.demand) or 1
        totals.energy = totals.energy + net.demand * net.satisfaction * dt
        net.supply, net.demand = 0, 0
    end)

    each("belts", { Belt }, function(_, belt, dt)
        local limit = 1
        for _, cargo in ipairs(belt.cargo) do
            cargo.at = math.max(cargo.at, math.min(cargo.at + BELT_SPEED * dt, limit))
            limit = cargo.at - SPACING
        end
        local first = belt.cargo[1]
        if first and first.at >= 1 and belt.next and give(belt.next, first.item) then
            belt.cargo:remove(1)
            totals.handoffs = totals.handoffs + 1
        end
    end)

    each("inserters", { Inserter, Consumer }, function(_, arm, consumer, dt)
        consumer.draw = arm.swing > 0 and 20 or 1
        if arm.swing > 0 then
            arm.swing = arm.swing - dt * world:get(consumer.network, Network).satisfaction
        elseif arm.holding == "" then
            local item = take(arm.from)
            if item then
                arm.holding, arm.swing = item, SWING
            end
        elseif give(arm.to, arm.holding) then
            arm.holding, arm.swing = "", SWING
            totals.moves = totals.moves + 1
        end
    end)

    each("start", { Machine, Storage, Consumer, without = { Working } }, function(e, maker, storage, consumer)
        local recipe = RECIPES[maker.recipe]
        if maker.output < STACK and Inventory.consume(storage.items, recipe.needs) then
            maker.progress, consumer.draw = 0, recipe.draw
            world:add(e, Working)
        end
    end)

    each("craft", { Machine, Consumer, with = { Working } }, function(e, maker, consumer, dt)
        maker.progress = maker.progress + dt * world:get(consumer.network, Network).satisfaction
        if maker.progress >= RECIPES[maker.recipe].time then
            maker.output, consumer.draw = maker.output + 1, 5
            world:remove(e, Working)
            world:send(Crafted, { item = maker.recipe })
        end
    end)

    world:system {
        name = "ledger",
        on = Crafted,
        run = function(crafted) Inventory.add(totals.made, crafted.item, 1) end,
    }

    return function()
        local on_belts, made = 0, totals.made
        for _, belt in world:query { Belt }:iter() do
            on_belts = on_belts + #belt.cargo
        end
        return {
            plates = Inventory.count(made, "iron") + Inventory.count(made, "copper"),
            circuits = Inventory.count(made, "circuit"),
            moves = totals.moves,
            handoffs = totals.handoffs,
            on_belts = on_belts,
            energy = totals.energy,
        }
    end
end
