-- A world with a field of every kind, for the tests of saves and scenes.
local ecs = require "ecs"
local lu = require "luaunit"

local eq = lu.assertEquals
local sample = {}

function sample.world()
    local new = ecs.new_world()
    new:component("Pos", { x = "f32", y = "f64" })
    new:component("Link", { to = "entity", all = ecs.list("entity") })
    new:tag("Mark")
    new:resource("Score", { n = "i64" })
    return new
end

function sample.declare_every_kind(to)
    to:component("All", {
        b = "bool",
        s = "string",
        e = to:enum("Mood", { "calm", "wild" }),
        f = to:flags("Can", { "swim", "fly" }),
        a = ecs.array("i8", 2),
        l = ecs.list("Pos"),
        set = ecs.set("string"),
        m = ecs.map("i32", "string"),
        v = to:variant("Shape", { { "at", "Pos" }, { "link", "Link" } }),
        x = "any",
        cache = { "i32", transient = true },
        hint = { "i32", max = 1 },
    })
    return to
end

function sample.spawn_every_kind(w)
    local e = sample.declare_every_kind(w):spawn()
    w:set(e, "All", {
        b = true,
        s = 'é"\\\n',
        e = "wild",
        f = { "fly" },
        a = { -1, 2 },
        l = { { x = 1.5 } },
        cache = 5,
        set = { "k" },
        m = { [7] = "seven" },
        v = { link = { to = e } },
        x = { list = { 1, "two" } },
        hint = 99,
    })
    w:set_name(e, "all")
    return e
end

function sample.check_every_kind(from)
    local e = from:find("all")
    local r = from:get(e, "All")
    eq({ r.b, r.s, r.e, r.f.swim, r.f.fly, ecs.copy(r.a), ecs.copy(r.l), r.set.k, r.m[7], r.x, r.hint, r.v.link.to }, {
        true,
        'é"\\\n',
        "wild",
        false,
        true,
        { -1, 2 },
        { { x = 1.5, y = 0 } },
        true,
        "seven",
        { list = { 1, "two" } },
        99,
        e,
    })
    return r
end

return sample
