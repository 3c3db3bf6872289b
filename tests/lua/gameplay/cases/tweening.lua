-- UI widgets tween one named property back and forth through a table of easing functions.
local easing = {}
function easing.linear(t) return t end
function easing.quad(t) return t < 0.5 and 2 * t * t or 1 - (-2 * t + 2) ^ 2 / 2 end
function easing.sine(t) return (1 - math.cos(math.pi * t)) / 2 end
function easing.back(t) return 1 + 2.70158 * (t - 1) ^ 3 + 1.70158 * (t - 1) ^ 2 end
function easing.elastic(t)
    if t == 0 or t == 1 then return t end
    return 2 ^ (-10 * t) * math.sin((t * 10 - 0.75) * 2 * math.pi / 3) + 1
end

local function lerp(a, b, t) return a + (b - a) * t end

return function(world, _, n)
    local eases, properties = { "linear", "quad", "sine", "back", "elastic" }, { "x", "y", "scale", "opacity" }
    local Widget = world:component("Widget", {
        x = "f32",
        y = "f32",
        scale = { "f32", default = 1 },
        opacity = { "f32", default = 1 },
    })
    local Tween = world:component("Tween", {
        property = "string",
        ease = world:enum("Ease", eases),
        from = "f32",
        to = "f32",
        elapsed = "f32",
        duration = "f32",
        delay = "f32",
    })

    for i = 1, n do
        world:spawn {
            [Widget] = { x = i % 40 * 32, y = i // 40 * 32 },
            [Tween] = {
                property = properties[i % #properties + 1],
                ease = eases[i % #eases + 1],
                from = i % 3,
                to = 4 + i % 7,
                duration = 0.4 + i % 17 / 10,
                delay = i % 13 / 30,
            },
        }
    end

    world:system {
        name = "tween",
        query = { Widget, Tween },
        each = function(_, widget, tween, dt)
            if tween.delay > 0 then
                tween.delay = tween.delay - dt
                return
            end
            tween.elapsed = tween.elapsed + dt
            local t = math.min(tween.elapsed / tween.duration, 1)
            widget[tween.property] = lerp(tween.from, tween.to, easing[tween.ease](t))
            if t == 1 then
                tween.from, tween.to = tween.to, tween.from
                tween.elapsed, tween.delay = 0, 0.1
            end
        end,
    }
end
