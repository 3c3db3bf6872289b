-- Platformer critters walk, jump and fall through a tile map, turning round at walls.
local LEVEL = {
    "########################",
    "#                      #",
    "#    ####      ###     #",
    "#                      #",
    "# ###     ####      ## #",
    "#                      #",
    "#      #    ~~~~  #    #",
    "########################",
}
local TILES = { ["#"] = { solid = true }, ["~"] = { drag = 0.4 }, [" "] = {} }
local GRAVITY, JUMP, TERMINAL = 40, 14, 20

local map = {}
for y, row in ipairs(LEVEL) do
    map[y] = {}
    for x = 1, #row do
        map[y][x] = TILES[row:sub(x, x)]
    end
end

local function tile_at(x, y)
    local row = map[math.floor(y) + 1]
    return row and row[math.floor(x) + 1] or TILES["#"]
end

return function(world, _, n)
    local Contact = world:flags("Contact", { "ground", "wall", "ceiling", "water" })
    local Body = world:component("Body", { x = "f32", y = "f32", vx = "f32", vy = "f32", touching = Contact })
    local Walker = world:component("Walker", { facing = "i8", speed = "f32", hop_in = "f32" })

    for i = 1, n do
        local walker = { facing = i % 2 == 0 and 1 or -1, speed = 2 + i % 31 / 10, hop_in = i % 19 / 10 }
        world:spawn { Body = { x = 1.5 + i % 211 / 10, y = 1.5 + i % 3 * 2 }, Walker = walker }
    end

    world:system {
        name = "walk",
        query = { Body, Walker },
        each = function(_, body, walker, dt)
            if body.touching.wall then walker.facing = -walker.facing end
            body.vx = walker.facing * walker.speed
            walker.hop_in = walker.hop_in - dt
            if body.touching.ground and not body.touching.water and walker.hop_in <= 0 then
                body.vy, walker.hop_in = -JUMP, 1.5
            end
        end,
    }

    world:system {
        name = "collide",
        after = { "walk" },
        query = { Body },
        each = function(_, body, dt)
            local touching, drag = body.touching, tile_at(body.x, body.y).drag
            body.vy = math.min(body.vy + GRAVITY * dt, TERMINAL)
            local x, y = body.x + body.vx * (drag or 1) * dt, body.y + body.vy * (drag or 1) * dt
            touching.water = drag ~= nil
            touching.wall = tile_at(x, body.y).solid == true
            if not touching.wall then body.x = x end
            local blocked = tile_at(body.x, y).solid == true
            touching.ground, touching.ceiling = blocked and body.vy > 0, blocked and body.vy < 0
            if blocked then
                body.vy = 0
            else
                body.y = y
            end
        end,
    }
end
