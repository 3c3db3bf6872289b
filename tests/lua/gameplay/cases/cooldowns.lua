-- Casters run down four ability cooldowns and cast the best ability that is ready and affordable.
local ABILITIES = {
    { name = "spark", cooldown = 1.2, cost = 4, damage = 5 },
    { name = "frost", cooldown = 3, cost = 12, damage = 18 },
    { name = "fireball", cooldown = 5, cost = 25, damage = 40 },
    { name = "meteor", cooldown = 9, cost = 50, damage = 120 },
}
local GLOBAL_COOLDOWN = 0.5

return function(world, ecs, n)
    local Hotbar = world:component("Hotbar", { timers = ecs.array("f32", 4), ready = "u8", lockout = "f32" })
    local Caster = world:component("Caster", { mana = "f32", haste = "f32", level = "i32" })
    local meter = world:resource("Meter", { damage = "i64", casts = ecs.array("i32", 4) })

    for i = 1, n do
        world:spawn {
            Hotbar = { timers = { i % 11 / 10, i % 29 / 10, i % 47 / 10, i % 89 / 10 } },
            Caster = { mana = i % 100, haste = 1 + i % 6 * 0.05, level = 1 + i % 20 },
        }
    end

    world:system {
        name = "cool_down",
        query = { Hotbar, Caster },
        each = function(_, bar, caster, dt)
            caster.mana = math.min(100, caster.mana + 14 * dt)
            bar.lockout = math.max(0, bar.lockout - dt)
            local ready = 0
            for slot = 1, #bar.timers do
                bar.timers[slot] = math.max(0, bar.timers[slot] - dt * caster.haste)
                if bar.timers[slot] == 0 then ready = ready | 1 << (slot - 1) end
            end
            bar.ready = ready
        end,
    }

    world:system {
        name = "cast",
        after = { "cool_down" },
        query = { Hotbar, Caster },
        each = function(_, bar, caster)
            if bar.lockout > 0 or bar.ready == 0 then return end
            for slot = #ABILITIES, 1, -1 do
                local ability, bit = ABILITIES[slot], 1 << (slot - 1)
                if bar.ready & bit ~= 0 and caster.mana >= ability.cost then
                    caster.mana = caster.mana - ability.cost
                    bar.timers[slot], bar.lockout, bar.ready = ability.cooldown, GLOBAL_COOLDOWN, bar.ready & ~bit
                    meter.damage = meter.damage + ability.damage * (10 + caster.level) // 10
                    meter.casts[slot] = meter.casts[slot] + 1
                    break
                end
            end
        end,
    }
end
