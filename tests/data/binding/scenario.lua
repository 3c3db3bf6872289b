-- Uses every part of the module, for the tests that fail each allocation in turn. It is given the module, and
-- finds the files that it names in the working directory.
local ecs = ...
local path = "written"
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
local move = w:system {
    name = "move",
    after = { "hear" },
    query = { Vec, without = { Mark } },
    when = function() return true end,
    run = function() w:spawn { Vec = { x = 1 } } end,
    compile = true,
    each = function(id, v, dt)
        for _ = 1, score.n % 3 do
            v.y = math.max(v.y, math.sqrt(v.x + 1))
        end
        v.x = v.x + dt
        if v.y > 90 then w:add(id, Mark) end -- which leaves the kernel
    end,
}
w:system { name = "level", phase = "startup", run = function() w:spawn_many(40, { Vec = {} }) end }
w:system { name = "tick", phase = "fixed_update", every = 0.02, run = function() score.n = w:random(9) end }
w:observe(Mark, "remove", function(id) w:send(Hit, { by = "arrow" }, id) end)
w:spawn { Vec = { y = 99 } }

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
local Near = w:relation("Near", { how = "string" }, { symmetric = true })
w:observe(Near, "remove", function(_, _, near) score.n = score.n + #near.how end)
w:link(e, Near, w:spawn { [ecs.ChildOf] = e, [Near] = e }, { how = "close" })
for other, near in w:targets(e, Near) do
    near.how = w:linked(other, Near, e).how .. "r"
end
w:query({ ecs.via(Near, Unit), with = { ecs.ChildOf } }):each(function(_, theirs) theirs.mood = "calm" end)
w:destroy(w:clone(e))
w:send(Hit, { by = "arrow" }, e)
w:send_after(0, Hit, { by = "spear" }, e)
w:remove_after(9, e, Mark)
w:destroy_after(9, e)
w:observe(Vec, "replace", function(_, _, old)
    w:defer(function() score.n = score.n + (old.x > 0 and 1 or 0) end)
end, { restores = true })
w:set(e, Vec, {})
w:phase("late", { when = function() return true end }):run(0)
w:step(1)
-- With too little memory to compile, a system takes a slower tier.
local info = move:info()
if info.tier ~= "blocks" then error(info.reason) end
assert(info.general < info.entities and move:listing())

local q = w:query { Unit, changed = { Unit } }
for _, each in q:iter() do
    for _ in pairs(each.by) do
        score.n = score.n + 1
    end
end
w:query({ Vec, order = "parents_first" }):each(function(_, v) v.y = 2 end)
w:query({ Mark, without = { Unit } }):destroy_all()
assert(q:first() or q:entities() and w:children(e) and w:entities() and w:resources() and w:types())
assert(ecs.equal(unit, ecs.copy(unit)) and tostring(step) and Unit.fields and w:systems()[1]:info() and w:inspect(e))

fields.extra = "f64"
w:component("Unit", fields)
w:relation("Near", { how = "string", far = "f32" }, { symmetric = true })
w:restore(w:snapshot())
w:save(path)
w:load(path)
assert(unit.bag[1][1] and unit.name == "spear" and w:hash() and w:memory())

-- A script and its module, an edit that migrates a type and one that fails.
local function edit(edition)
    assert(os.remove("part.lua") and os.rename(edition, "part.lua"))
    return w:reload_scripts()
end
w:load_script("game.lua")
w:step(1)
assert(edit "good.lua")
local _, why = edit "bad.lua"
assert(why and why:find "a bad edit", why)
w:step(1)
assert(w:state("log").version == 2)

local has_json, schema = pcall(w.schema, w)
assert(has_json or schema:find "no JSON", schema)
if has_json then
    w:from_json(w:to_json { e })
    w:save_scene(path, { w:load_scene("level.json").pet })
    w:instantiate(w:prefab(path))
    w:instantiate(w:prefab { entities = { { id = "a", components = { [Vec] = { x = 1 } } } } }, { Vec = { y = 3 } })
end
w:on_error(print)
ecs.new_world():spawn()
