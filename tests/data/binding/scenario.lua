-- Uses every part of the module, for the tests that fail each allocation in turn. It is given the module, and a path.
local ecs, path = ...
local w = ecs.world()

local Vec = w:struct("Vec", { x = "f32", y = { "f32", default = 1, meta = {} } })
local Mood, Can = w:enum("Mood", { "calm", "wild" }), w:flags("Can", { "swim", "fly" })
local fields = {
    name = { "string", default = "none" },
    mood = Mood,
    can = Can,
    path = ecs.list(Vec),
    row = ecs.array("u8", 600),
    by = ecs.map("string", Vec),
    tags = ecs.set "i32",
    shape = w:variant("Shape", { { "dot", Vec }, { "text", "string" } }),
    bag = { "any", default = { {} } },
}
local Unit, Mark, Hit = w:component("Unit", fields), w:tag "Mark", w:event("Hit", { by = "string" })
local score = w:resource("Score", { n = "i32" })

w:observe(Unit, "add", function(_, unit) score.n = score.n + #unit.path end)
w:system { name = "hear", on = Hit, query = { Unit }, each = function(_, unit, hit) unit.name = hit.by end }
w:system {
    name = "move",
    after = { "hear" },
    query = { Vec, without = { Mark } },
    when = function() return true end,
    run = function() w:spawn { Vec = { x = 1 } } end,
    each = function(_, v, dt) v.x = v.x + dt end,
}

local e = w:spawn { Unit = { path = { {}, setmetatable({ x = 2 }, {}) }, by = { a = {}, b = {} }, tags = { 1 } } }
local unit = w:get(e, Unit)
local step = unit.path[2]
unit.path:push { x = -1 }
unit.path:sort(function(a, b) return a.x < b.x end)
unit.path:remove(1)
unit.by.c, unit.shape.text, unit.can.fly, unit.bag = unit.by.a, "hello", true, { unit.bag }
w:patch(e, Unit, { mood = "wild" })
w:set(e, { Mark = true, Vec = {} })
w:set_name(e, "first")
w:set_parent(w:spawn_many(2, { Unit = {} })[1], e)
w:destroy(w:clone(e))
w:send(Hit, { by = "arrow" }, e)
w:step(1)

local q = w:query { Unit, changed = { Unit } }
for _, each in q:iter() do
    for _ in pairs(each.by) do
        score.n = score.n + 1
    end
end
w:query({ Vec }):each(function(_, v) v.y = 2 end)
assert(ecs.equal(unit, ecs.copy(unit)) and tostring(step) and Unit.fields and w:systems()[1]:info() and w:inspect(e))

fields.extra = "f64"
w:component("Unit", fields)
w:restore(w:snapshot())
w:save(path)
w:load(path)
assert(unit.bag[1][1] and unit.name == "arrow" and w:hash() and w:memory())

if pcall(w.schema, w, Vec) then
    w:from_json(w:to_json { e })
    w:instantiate(w:prefab { entities = { { id = "a", components = { [Vec] = { x = 1 } } } } }, { Vec = { y = 3 } })
end
w:on_error(print)
ecs.new_world():spawn()
