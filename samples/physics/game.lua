-- All of Tumble's gameplay. Edit it while the game runs.
local ecs = require "ecs"
local world = ecs.world()
local host = world:host()
local vec2, vec3, readonly = ecs.vec2, ecs.vec3, ecs.readonly

local BINS, BIN_WIDTH, MOST_BALLS = 8, 1.5, 200
local GREY, GOLD, PINK, BLUE = vec3(0.4, 0.45, 0.55), vec3(1, 0.8, 0.2), vec3(1, 0.4, 0.7), vec3(0.4, 0.8, 1)

local Ball = world:component("Ball", { worth = { "i32", default = 1 }, split = "bool" })
local Peg = world:component("Peg", { kind = world:enum("PegKind", { "plain", "gold", "splitter" }), glow = "f32" })
local Dropper = world:component("Dropper", { wait = "f32" })
local score = world:resource("Score", { points = "i64" })
local input, hud = world:resource "Input", world:resource "Hud"
local balls = world:query { Ball }

local function spawn_fixed(position, body, layer)
    body.mass = 0
    return world:spawn { Transform = { position = position }, Body = body, Sprite = { colour = GREY, layer = layer } }
end

world:system {
    name = "build",
    phase = "startup",
    run = function()
        for row = 0, 6 do
            for column = 0, 8 - row % 2 do
                local kind = (row * 5 + column * 3) % 11
                local peg =
                    spawn_fixed(vec2((column - 4 + row % 2 / 2) * 1.2, 4.5 + row * 1.3), { size = vec2(0.3, 0.3) }, 2)
                world:set(peg, Peg, { kind = kind == 0 and "splitter" or kind == 5 and "gold" or "plain" })
            end
        end
        for edge = 0, BINS do
            local height = edge % BINS == 0 and 16 or 1.5
            spawn_fixed(
                vec2((edge - BINS / 2) * BIN_WIDTH, height / 2),
                { shape = "box", size = vec2(0.15, height) },
                0
            )
            if edge > 0 then hud.bins:push(0) end
        end
        world:set(spawn_fixed(vec2(0, 2.9), { shape = "box", size = vec2(2.2, 0.15) }, 0), "Velocity", { spin = 2 })
        world:set(spawn_fixed(vec2(0, 15.6), { shape = "box", size = vec2(1, 0.3) }, 3), Dropper)
    end,
}

world:system {
    name = "drop",
    query = { Dropper, "Transform" },
    each = function(_, dropper, transform, dt)
        transform.position.x = math.max(-5, math.min(5, transform.position.x + input.steer * 6 * dt))
        dropper.wait = dropper.wait - dt
        if not input.drop or dropper.wait > 0 then return end
        dropper.wait = 0.15
        world:spawn {
            Ball = {},
            Transform = { position = transform.position + vec2(world:random() * 0.1, -0.5) },
            Velocity = {},
            Body = { size = vec2(0.4, 0.4) },
            Sprite = { colour = BLUE, layer = 1 },
        }
    end,
}

world:system {
    name = "blow",
    query = { readonly "Transform", "Velocity", with = { Ball } },
    each = function(_, transform, velocity, dt)
        velocity.linear = velocity.linear + host.wind(transform.position, world:time()) * dt
    end,
}

-- A gold peg makes a ball heavier, which takes a new body. A pink one makes two of it.
world:system {
    name = "strike",
    on = "Collision",
    query = { Ball, "Transform", "Sprite" },
    each = function(e, ball, transform, sprite, collision)
        local peg = world:get(collision.other, Peg)
        if not peg then return end
        peg.glow = math.min(1, 0.3 + collision.impulse / 4)
        if peg.kind == "gold" and ball.worth == 1 then
            ball.worth, sprite.colour = 5, GOLD
            world:set(e, "Body", { size = vec2(0.55, 0.55), mass = 3 })
        elseif peg.kind == "splitter" and not ball.split and balls:count() < MOST_BALLS then
            ball.split = true
            world:clone(e)
            transform.position.x = transform.position.x + 0.1
        end
    end,
}

world:system {
    name = "fade",
    query = { Peg, "Sprite" },
    each = function(_, peg, sprite, dt)
        peg.glow = math.max(0, peg.glow - 2 * dt)
        local colour = peg.kind == "gold" and GOLD or peg.kind == "splitter" and PINK or GREY
        sprite.colour = colour:lerp(vec3(1, 1, 1), peg.glow)
    end,
}

world:system {
    name = "land",
    query = { readonly(Ball), readonly "Transform" },
    each = function(e, ball, transform)
        if transform.position.y > -1 then return end
        local bin = math.max(1, math.min(BINS, math.floor(transform.position.x / BIN_WIDTH + BINS / 2) + 1))
        hud.bins[bin] = hud.bins[bin] + 1
        score.points = score.points + ball.worth * math.ceil(math.abs(bin - (BINS + 1) / 2))
        hud.title = ("Tumble: %d points"):format(score.points)
        world:destroy(e)
    end,
}

-- The host runs this phase by itself, whenever it wants a picture.
world:system {
    name = "sparkle",
    phase = "render",
    after = { "draw_bodies" },
    query = { readonly(Peg), readonly "Transform" },
    each = function(_, peg, transform)
        if peg.glow > 0 then host.spark(transform, peg.glow * 0.5, vec3(1, 1, peg.glow)) end
    end,
}
