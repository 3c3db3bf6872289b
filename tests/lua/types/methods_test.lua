-- world:methods.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w, purse

function T.setUp()
    w = ecs.new_world()
    purse = support.one(w, { coins = "i32" }, { coins = 3 })
end

local function times(n)
    return { worth = function(self) return self.coins * n end }
end

function T.test_they_reach_held_references_and_outlast_migrations_and_restores()
    local snapshot, given = w:snapshot(), times(2)
    w:methods("C", given)
    given.worth = nil
    eq(purse:worth(), 6)
    w:component("C", { coins = "f64", owner = "entity" })
    w:restore(snapshot)
    eq(purse:worth(), 6)
    eq(w:resource("Bank", { vault = ecs.array("C", 2) }).vault[2]:worth(), 0)
    w:methods("C", {})
    raises("C has no field 'worth'", function() return purse:worth() end)
end

function T.test_every_operator_is_passed_on()
    local closed
    w:methods("C", {
        __sub = function(a, b) return type(a) .. "-" .. type(b) end,
        __concat = function() return "joined" end,
        __le = function(a, b) return a.coins <= b end,
        __len = function(self) return self.coins end,
        __call = function(_, ...) return coroutine.yield(...) end,
        __tostring = function() return "a purse" end,
        __pairs = function() return next, { only = true } end,
        __close = function(self) closed = self.coins end,
    })
    eq({ purse - 1, 1 - purse, purse .. "", purse <= 3 }, { "userdata-number", "number-userdata", "joined", true })
    eq({ #purse, tostring(purse), support.keys(purse) }, { 3, "a purse", { "only" } })
    eq({ coroutine.wrap(function() purse(1, 2) end)() }, { 1, 2 })
    do
        local _ <close> = purse
    end
    eq(closed, 3)

    -- Other types keep what they had.
    local spot = w:resource("Spot", { x = "f32", y = "f32" })
    eq({ #spot, support.keys(spot), spot - ecs.vec2(1, 2) == ecs.vec2(-1, -2) }, { 2, { "x", "y" }, true })
    eq(spot - purse, "userdata-userdata")
    raises("Spot has no operator __sub", function() return spot - spot end)
end

function T.test_a_struct_can_have_the_methods_of_a_vector()
    local spot = w:resource("Spot", { x = { "i32", default = 3 }, y = { "f64", default = 4 }, name = "string" })
    w:methods("Spot", ecs.vec2)
    eq({ spot:length(), spot + spot == ecs.vec2(6, 8), 2 * -spot == ecs.vec2(-6, -8) }, { 5, true, true })
    raises("Spot.z must be a field of a number type", w.methods, w, "Spot", ecs.vec3)
end

function T.test_what_is_refused_changes_nothing()
    w:methods("C", times(2))
    for _, name in ipairs { "__index", "__newindex", "__eq", "__gc" } do
        raises("C cannot have " .. name, w.methods, w, "C", { [name] = print })
    end
    raises("C.coins is a field", w.methods, w, "C", { coins = print })
    raises("C.rate must be a function, not 2", w.methods, w, "C", { rate = 2 })
    raises("must be a string, not 1", w.methods, w, "C", { print })
    raises("not a struct", w.methods, w, "f32", {})
    raises("methods of its own", w.methods, w, w:type(ecs.vec2), {})
    raises("C.worth is a method", w.component, w, "C", { worth = "i32" })
    eq(purse:worth(), 6)
end

function T.test_a_reload_may_make_a_field_of_one_and_a_failed_reload_is_undone()
    local head = "local w = require('ecs').world() "
    local path = support.file(head .. "w:methods('C', { worth = function() return 1 end })")
    w:load_script(path)
    support.write(path, head .. "w:methods('C', {}) error 'no'")
    lu.assertNil(w:reload_scripts())
    eq(purse:worth(), 1)
    support.write(path, head .. "w:component('C', { worth = { 'i32', default = 2 } })")
    eq({ w:reload_scripts(), purse.worth }, { 1, 2 })
end

support.run("methods", T)
