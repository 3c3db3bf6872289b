-- The factory, with items as an enum, and relations for the power networks and for what each belt leads to.
local SPACING, BELT_SPEED, SWING, STACK = 0.1, 1, 0.06, 6
local RECIPES = {
    iron_ore = { time = 0.14, draw = 90, needs = {} },
    copper_ore = { time = 0.14, draw = 90, needs = {} },
    iron = { time = 0.12, draw = 180, needs = { { item = "iron_ore", count = 1 } } },
    copper = { time = 0.12, draw = 180, needs = { { item = "copper_ore", count = 1 } } },
    circuit = { time = 0.2, draw = 150, needs = { { item = "iron", count = 1 }, { item = "copper", count = 2 } } },
}

local function consume(storage, needs)
    for _, need in ipairs(needs) do
        if storage[need.item] < need.count then return false end
    end
    for _, need in ipairs(needs) do
        storage[need.item] = storage[need.item] - need.count
    end
    return true
end

return function(world, ecs, n)
    local math, readonly = ecs.math, ecs.readonly
    local Item = world:enum("Item", { "iron_ore", "copper_ore", "iron", "copper", "circuit" })
    local Storage = world:component(
        "Storage",
        { iron_ore = "i32", copper_ore = "i32", iron = "i32", copper = "i32", circuit = "i32" }
    )
    local Cargo = world:struct("Cargo", { item = Item, at = "f32" })
    local Belt = world:component("Belt", { cargo = ecs.list(Cargo) })
    local Inserter =
        world:component("Inserter", { from = "entity", to = "entity", item = Item, holding = "bool", swing = "f32" })
    local Machine = world:component("Machine", { product = Item, progress = "f32", output = "i32", working = "bool" })
    local Consumer = world:component("Consumer", { draw = "f32" })
    local Generator = world:component("Generator", { output = "f32", phase = "f32" })
    local Network = world:component("Network", { supply = "f32", demand = "f32", satisfaction = "f32" })
    local WiredTo = world:relation("WiredTo", {}, { exclusive = true })
    local Feeds = world:relation("Feeds", {}, { exclusive = true })
    local totals = world:resource("Totals", { made = Storage, moves = "i32", handoffs = "i32", energy = "f64" })

    local network
    local function machine(product)
        local stock = {}
        for _, need in ipairs(RECIPES[product].needs) do
            stock[need.item] = world:random(0, 4)
        end
        return world:spawn {
            Machine = { product = product, output = world:random(0, 2) },
            Storage = stock,
            Consumer = {},
            [WiredTo] = network,
        }
    end
    local function inserter(from, to)
        world:spawn { Inserter = { from = from, to = to }, Consumer = {}, [WiredTo] = network }
    end
    local function connect(from, to, item)
        local belt
        for i = 1, 5 do
            local cargo = {}
            for k = 1, 6 do
                cargo[k] = { item = item, at = 1 - (k - 0.4 * world:random()) / 6 }
            end
            belt = world:spawn { Belt = { cargo = cargo }, [Feeds] = belt }
            if i == 1 then inserter(belt, to) end
        end
        inserter(from, belt)
    end
    for line = 0, n // 36 - 1 do
        if line % 8 == 0 then network = world:spawn { Network = { satisfaction = 1 } } end
        world:spawn { Generator = { output = 560, phase = world:random() * 6.28 }, [WiredTo] = network }
        local assembler = machine "circuit"
        for _, metal in ipairs { "iron", "copper" } do
            local furnace = machine(metal)
            connect(machine(metal .. "_ore"), furnace, metal .. "_ore")
            connect(furnace, assembler, metal)
        end
        inserter(assembler, world:spawn { Storage = {} })
    end

    world:methods(Belt, {
        put = function(belt, item)
            local last = belt.cargo[#belt.cargo]
            if last and last.at < SPACING then return false end
            belt.cargo:push { item = item, at = 0 }
            return true
        end,
    })

    local function take(source)
        local belt, maker = world:get(source, Belt, Machine)
        if belt then
            local first = belt.cargo[1]
            return first and first.at >= 0.8 and belt.cargo:remove(1).item
        end
        if maker.output == 0 then return nil end
        maker.output = maker.output - 1
        return maker.product
    end

    local function give(target, item)
        local belt, storage = world:get(target, Belt, Storage)
        if belt then return belt:put(item) end
        if storage[item] >= STACK and world:has(target, Machine) then return false end
        storage[item] = storage[item] + 1
        return true
    end

    local function each(name, query, fn) world:system { name = name, query = query, each = fn } end
    local Power = ecs.via(WiredTo, Network)

    each(
        "generate",
        { readonly(Generator), Power },
        function(_, generator, net)
            net.supply = net.supply + generator.output * (1 + 0.2 * math.sin(world:time() * 3 + generator.phase))
        end
    )

    each(
        "demand",
        { readonly(Consumer), Power },
        function(_, consumer, net) net.demand = net.demand + consumer.draw end
    )

    each("balance", { Network }, function(_, net, dt)
        net.satisfaction = net.demand > 0 and math.min(1, net.supply / net.demand) or 1
        totals.energy = totals.energy + net.demand * net.satisfaction * dt
        net.supply, net.demand = 0, 0
    end)

    each("belts", { Belt }, function(_, belt, dt)
        local limit = 1.0
        for _, cargo in ipairs(belt.cargo) do
            cargo.at = math.max(cargo.at, math.min(cargo.at + BELT_SPEED * dt, limit))
            limit = cargo.at - SPACING
        end
    end)

    each("hand off", { Belt, ecs.via(Feeds, Belt) }, function(_, belt, onward)
        local first = belt.cargo[1]
        if first and first.at >= 1 and onward:put(first.item) then
            belt.cargo:remove(1)
            totals.handoffs = totals.handoffs + 1
        end
    end)

    each("inserters", { Inserter, Consumer, readonly(Power) }, function(_, arm, consumer, net, dt)
        consumer.draw = arm.swing > 0 and 20 or 1
        if arm.swing > 0 then
            arm.swing = arm.swing - dt * net.satisfaction
        elseif not arm.holding then
            local item = take(arm.from)
            if item then
                arm.item, arm.holding, arm.swing = item, true, SWING
            end
        elseif give(arm.to, arm.item) then
            arm.holding, arm.swing, totals.moves = false, SWING, totals.moves + 1
        end
    end)

    each("craft", { Machine, Storage, Consumer, readonly(Power) }, function(_, maker, storage, consumer, net, dt)
        local recipe = RECIPES[maker.product]
        if not maker.working and maker.output < STACK and consume(storage, recipe.needs) then
            maker.working, maker.progress, consumer.draw = true, 0, recipe.draw
        end
        if not maker.working then return end
        maker.progress = maker.progress + dt * net.satisfaction
        if maker.progress >= recipe.time then
            maker.working, maker.output, consumer.draw = false, maker.output + 1, 5
            totals.made[maker.product] = totals.made[maker.product] + 1
        end
    end)

    return function()
        local on_belts = 0
        for _, belt in world:query { Belt }:iter() do
            on_belts = on_belts + #belt.cargo
        end
        return {
            plates = totals.made.iron + totals.made.copper,
            circuits = totals.made.circuit,
            moves = totals.moves,
            handoffs = totals.handoffs,
            on_belts = on_belts,
            energy = totals.energy,
        }
    end
end
