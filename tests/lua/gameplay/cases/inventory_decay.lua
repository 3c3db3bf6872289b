-- Food in backpacks spoils and is thrown out; foragers keep picking up more while they can carry it.
local ITEMS = {
    berries = { decay = 0.40, weight = 1 },
    fish = { decay = 0.55, weight = 4 },
    bread = { decay = 0.20, weight = 2 },
    flint = { weight = 3 },
}
local LOOT = { "berries", "fish", "berries", "bread", "fish", "bread", "berries" }

return function(world, ecs, n)
    local Stack = world:struct("Stack", { item = "string", count = "u8", freshness = "f32" })
    local Backpack = world:component("Backpack", { stacks = ecs.list(Stack), weight = "i32", chilled = "bool" })
    local Forager = world:component("Forager", { timer = "f32", seed = "u32", capacity = { "i32", default = 30 } })
    local waste = world:resource("Waste", { items = "i64" })

    for i = 1, n do
        local stacks = { { item = "flint", count = 1, freshness = 1 } }
        for s = 1, i % 4 do
            stacks[#stacks + 1] = { item = LOOT[(i + s) % #LOOT + 1], count = s, freshness = (i * s % 90 + 10) / 100 }
        end
        world:spawn {
            Backpack = { stacks = stacks, chilled = i % 6 == 0 },
            Forager = { timer = i % 60 / 60, seed = i },
        }
    end

    world:system {
        name = "spoil",
        query = { Backpack },
        each = function(_, pack, dt)
            local stacks, weight = pack.stacks, 0
            for i = #stacks, 1, -1 do
                local stack = stacks[i]
                local item = ITEMS[stack.item]
                if item.decay then
                    stack.freshness = stack.freshness - item.decay * (pack.chilled and 0.25 or 1) * dt
                end
                if stack.freshness <= 0 then
                    waste.items = waste.items + stack.count
                    stacks:remove(i)
                else
                    weight = weight + item.weight * stack.count
                end
            end
            pack.weight = weight
        end,
    }

    world:system {
        name = "forage",
        after = { "spoil" },
        query = { Backpack, Forager },
        each = function(_, pack, forager, dt)
            forager.timer = forager.timer - dt
            if forager.timer > 0 or pack.weight >= forager.capacity then return end
            forager.timer = 1
            forager.seed = (forager.seed * 1103515245 + 12345) % 2147483648
            local roll = forager.seed >> 12
            pack.stacks:push { item = LOOT[roll % #LOOT + 1], count = 1 + roll % 3, freshness = 1 }
        end,
    }
end
