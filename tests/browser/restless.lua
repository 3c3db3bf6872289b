-- A world whose data moves under the user's hands. A test sets `orders` to have a system carry them out.
local ecs = require "ecs"
local world = ecs.world()

local Moves = world:flags("Moves", { "walk", "swim", "fly" })
local Mood = world:enum("Mood", { "calm", "angry", { "dead", readonly = true } })
local Small = world:struct("Small", { { "radius", "f32", default = 2 } })
local Shape = world:variant("Shape", { { "circle", Small }, { "square", Small } })
local Buff = world:struct("Buff", { { "id", "i32" }, { "power", "i32" }, { "age", "i32" } })
local Secret = world:struct("Secret", { { "n", "i32" } }, { hidden = true })

local Unit = world:component("Unit", {
    { "queue", ecs.list "i32" },
    { "buffs", ecs.list(Buff) },
    { "stock", ecs.map("string", "i32") },
    { "moves", Moves },
    { "mood", Mood },
    { "shape", Shape },
    { "threat", ecs.map("entity", "f32") },
    { "secrets", ecs.list(Secret) },
    { "speed", "f32", min = 0, max = 10 },
    { "seconds_until_the_next_attack", "i32" },
})
local Body = world:component("Body", { { "pos", ecs.vec2 } })
world:relation("Likes", { { "amount", "f32" } })
world:relation("StoredIn", {}, { exclusive = true, cascade = true })
world:event("Ping", { { "n", "i32" } })
world:tag "Marked"

local hero = world:spawn {
    [Unit] = {
        queue = { 10, 20, 30, 40, 50 },
        buffs = { { id = 1 }, { id = 2 } },
        stock = { apple = 1, fig = 2, pear = 3 },
        secrets = { {} },
    },
    [Body] = { pos = ecs.vec2(0, 0) },
}
world:set_name(hero, "Hero")
for _, name in ipairs { "Chest", "Sword" } do
    world:set_name(world:spawn { [Body] = { pos = ecs.vec2(name == "Chest" and -50 or 50, 0) } }, name)
end

local orders = { shifts = 0, flips = 0 }

world:system {
    name = "meddle",
    query = { Unit },
    each = function(_, unit)
        if orders.shifts > 0 then
            orders.shifts = orders.shifts - 1
            unit.queue:remove(1)
        end
        if orders.reorder then
            local key, count = pairs(unit.stock)(unit.stock)
            unit.stock[key] = nil
            unit.stock[key] = count
        end
        if orders.flip then
            -- It checks that nothing else has written the flag.
            if unit.moves.walk ~= (orders.flips % 2 == 1) then orders.clobbered = true end
            orders.flips = orders.flips + 1
            unit.moves.walk = not unit.moves.walk
        end
        for i = 1, #unit.buffs do
            unit.buffs[i].age = unit.buffs[i].age + 1
        end
    end,
}

local function spin(seconds)
    local began = os.clock()
    repeat
    until os.clock() > began + seconds
end

-- For the lines that tests send.
_G.ecs, _G.world, _G.hero, _G.unit, _G.orders, _G.spin = ecs, world, hero, world:get(hero, Unit), orders, spin
_G.chest, _G.sword = world:find "Chest", world:find "Sword"
