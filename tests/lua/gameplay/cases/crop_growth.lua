-- Crops drink from their soil, grow through stages, ripen, and are harvested into a barn and replanted.
local SPECIES = {
    wheat = { growth = 1.1, thirst = 0.20, yield = 3, rotation = "beans" },
    beans = { growth = 1.6, thirst = 0.12, yield = 2, rotation = "pumpkin" },
    pumpkin = { growth = 0.7, thirst = 0.35, yield = 6, rotation = "wheat" },
}
local NEXT_STAGE = { seed = "sprout", sprout = "flower", flower = "ripe" }

return function(world, ecs, n)
    local kinds = { "wheat", "beans", "pumpkin" }
    local Species = world:enum("Species", kinds)
    local Stage = world:enum("Stage", { "seed", "sprout", "flower", "ripe" })
    local Soil = world:component("Soil", { moisture = "f32", drainage = "f32" })
    local Crop = world:component("Crop", { species = Species, stage = Stage, progress = "f32", parched = "u16" })
    local Irrigated, Ripe = world:tag("Irrigated"), world:tag("Ripe")
    local weather = world:resource("Weather", { raining = "bool" })
    local barn = world:resource("Barn", { stock = ecs.map("string", "i32") })

    for i = 1, n do
        world:spawn {
            Soil = { moisture = i % 10 / 10, drainage = 0.05 + i % 7 / 50 },
            Crop = { species = kinds[i % 3 + 1], stage = i % 4 == 0 and "flower" or "seed", progress = i % 53 / 53 },
            Irrigated = i % 5 == 0 or nil,
        }
    end

    world:system {
        name = "grow",
        query = { Soil, Crop, without = { Ripe } },
        run = function() weather.raining = world:frame() % 180 < 50 end,
        each = function(e, soil, crop, dt)
            local species = SPECIES[crop.species]
            local water = (weather.raining and 0.9 or 0) + (world:has(e, Irrigated) and 0.25 or 0)
            local moisture = soil.moisture + (water - species.thirst - soil.drainage * soil.moisture) * dt
            soil.moisture = moisture < 0 and 0 or moisture > 1 and 1 or moisture
            if moisture < 0.05 then
                crop.parched = crop.parched + 1
                return
            end
            crop.progress = crop.progress + species.growth * (0.5 + soil.moisture) * dt
            if crop.progress >= 1 then
                crop.progress, crop.stage = 0, NEXT_STAGE[crop.stage]
                if crop.stage == "ripe" then world:add(e, Ripe) end
            end
        end,
    }

    world:system {
        name = "harvest",
        query = { Crop, with = { Ripe } },
        each = function(e, crop)
            if world:frame() % 20 ~= 0 then return end
            local name, species = crop.species, SPECIES[crop.species]
            barn.stock[name] = (barn.stock[name] or 0) + math.max(1, species.yield - crop.parched // 60)
            world:set(e, Crop, { species = species.rotation })
            world:remove(e, Ripe)
        end,
    }
end
