-- A world with a field of every kind, and with names that would do harm if they were taken for HTML.
local ecs = require "ecs"
local world = ecs.world()

local Vec = world:struct("Vec", { { "x", "f32" }, { "y", "f32" } })
local Element = world:enum("Element", { { "fire", label = "Flame" }, "ice", { "void", hidden = true } })
local Moves = world:flags("Moves", { "walk", "swim", "fly" })
local Circle = world:struct("Circle", { { "radius", "f32", default = 2 } })
local Box = world:struct("Box", { { "width", "f32", default = 3 }, { "height", "f32" } })
local Shape = world:variant("Shape", { { "circle", Circle }, { "box", Box } })
local Slot = world:struct("Slot", { { "count", "u8", default = 1 }, { "serial", "i32", readonly = true } })

local Kinds = world:component("Kinds", {
    { "on", "bool" },
    { "small", "i8" },
    { "big", "i64", default = math.mininteger + 1 },
    { "huge", "u64", default = -1 },
    { "ratio", "f32", default = 0.1 },
    { "precise", "f64" },
    {
        "hp",
        "i32",
        default = 50,
        min = 0,
        max = 100,
        label = "Hit points",
        tooltip = "<b>Life</b>",
        category = "Combat",
    },
    { "text", "string", default = "<img src=x onerror='window.injected = 1'>" },
    { "target", "entity" },
    { "extra", "any" },
    { "at", Vec },
    { "element", Element, category = "Combat" },
    { "moves", Moves },
    { "shape", Shape },
    { "pair", ecs.array("i32", 2) },
    { "slots", ecs.list(Slot) },
    { "prices", ecs.map("string", "i32") },
    { "threat", ecs.map("entity", "f32") },
    { "weak_to", ecs.set(Element) },
    { "serial", "i32", default = 7, readonly = true },
    { "origin", Vec, readonly = true },
    { "secret", "i32", hidden = true },
})
local Position = world:component("Position", { { "x", "f32" }, { "y", "f32" } })
world:component("Log", { { "lines", ecs.list "i32" }, { "seen", ecs.map("i32", "bool") }, { "last", "i32" } })
world:component("Sealed", { { "n", "i32" } }, { readonly = true })
world:component("Internal", { { "n", "i32" } }, { hidden = true })
world:tag "Frozen"
world:resource("Rules", { { "gravity", "f32", default = 9.5 } })

local function named(name, values, parent)
    local e = world:spawn(values)
    world:set_name(e, name)
    world:set_parent(e, parent)
    return e
end

local hero = named("Hero", { Kinds = { slots = { { serial = 11 } }, prices = { ["a/b~c"] = 1 } }, Internal = {} })
named("Sword", { Frozen = true, Position = {} }, hero)
named("Mover", { Position = {}, Clock = {}, Compass = {}, Sealed = {} })
named("<script>window.injected = 1</script><img src=x onerror='window.injected = 1'>", { Frozen = true })

world:system {
    name = "move",
    query = { Position, without = { "Frozen" } },
    each = function(_, p) p.x = p.x + 1 end,
}
world:system {
    name = "<i>slow</i>",
    compile = false,
    query = { Kinds },
    each = function()
        if world:state("test").fail then error "<h1>broken</h1>" end
    end,
}

-- For the lines that tests send.
_G.ecs, _G.world, _G.hero, _G.kinds = ecs, world, hero, world:get(hero, Kinds)
