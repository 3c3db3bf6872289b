-- Heat spreads between the floor plates of a space station, fed by thermostats and lost to space.
local CONDUCTIVITY = { steel = 9, glass = 3, foam = 0.5 }
local SPACE, RADIATION = 3, 2e-10

return function(world, ecs, n)
    local Material = world:enum("Material", { "steel", "glass", "foam" })
    local Heat = world:component("Heat", { kelvin = "f32" })
    local Plate = world:component("Plate", { material = Material, neighbours = ecs.array("entity", 4), flow = "f32" })
    local Heater = world:component("Heater", { on = "bool", power = { "f32", default = 900 } })

    local width, grid = math.ceil(math.sqrt(n)), {}
    for i = 1, n do
        local material = i % 11 == 0 and "foam" or i % 5 == 0 and "glass" or "steel"
        grid[i] = world:spawn { Heat = { kelvin = 260 + i * 13 % 60 }, Plate = { material = material } }
        if i % 23 == 0 then world:add(grid[i], Heater) end
    end
    for i, e in ipairs(grid) do
        local neighbours = world:get(e, Plate).neighbours
        neighbours[1], neighbours[2] = grid[i - width], grid[i + width]
        neighbours[3] = i % width ~= 1 and grid[i - 1] or nil
        neighbours[4] = i % width ~= 0 and grid[i + 1] or nil
    end

    world:system {
        name = "conduct",
        query = { ecs.readonly(Heat), Plate },
        each = function(_, heat, plate)
            local difference = 0
            for side = 1, 4 do
                local other = world:get(plate.neighbours[side], Heat)
                if other then difference = difference + other.kelvin - heat.kelvin end
            end
            plate.flow = difference * CONDUCTIVITY[plate.material] - RADIATION * (heat.kelvin ^ 4 - SPACE ^ 4)
        end,
    }

    world:system {
        name = "warm",
        after = { "conduct" },
        query = { Heat, ecs.readonly(Plate), ecs.optional(Heater) },
        each = function(_, heat, plate, heater, dt)
            local flow = plate.flow
            if heater then
                heater.on = heat.kelvin < (heater.on and 310 or 290)
                if heater.on then flow = flow + heater.power end
            end
            heat.kelvin = heat.kelvin + flow * dt
        end,
    }
end
