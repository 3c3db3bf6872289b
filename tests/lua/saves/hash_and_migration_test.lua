-- What the hash notices, and what restoring and loading do when declarations differ or the call fails.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}

local function saved(world)
    local path = support.file()
    world:save(path)
    return path
end

local function game()
    local w = ecs.new_world()
    w:component("Unit", { hp = "i32", tags = ecs.set "string", note = "any", cache = { "i8", transient = true } })
    w:tag "Mark"
    w:event("Ping", { n = "i32" })
    w:resource("Score", { n = "i32" })
    w:system { name = "listen", on = "Ping", run = function() end }
    w:system { name = "slow", every = 10, run = function() end }
    return w, table.unpack(w:spawn_many(3, { Unit = {} }))
end

function T.test_every_part_of_the_state_moves_the_hash_and_comes_back()
    local changes = {
        function() end,
        function(w) w:destroy(w:spawn()) end,
        function(w, a) w:get(a, "Unit").hp = 1 end,
        function(w, _, b) w:get(b, "Unit").hp = 1 end,
        function(w, a) w:patch(a, "Unit", { tags = { "x", "y" } }) end,
        function(w, a) w:patch(a, "Unit", { tags = { "y", "x" } }) end,
        function(w, a) w:patch(a, "Unit", { tags = { "xy" } }) end,
        function(w, a) w:set(a, "Mark") end,
        function(w) w:resource("Score").n = 1 end,
        function(w) w:remove_resource "Score" end,
        function(w, a) w:set_name(a, "x") end,
        function(w, a) w:set_name(a, "y") end,
        function(w, a, b) return w:set_name(a, "x"), w:set_name(b, "x") end,
        function(w, a, b) return w:set_name(b, "x"), w:set_name(a, "x") end,
        function(w, a, b, c) return w:set_parent(b, a), w:set_parent(c, a) end,
        function(w, a, b, c) return w:set_parent(c, a), w:set_parent(b, a) end,
        function(w) w:send("Ping", { n = 1 }) end,
        function(w) w:send("Ping", { n = 2 }) end,
        function(w, a) w:send("Ping", { n = 1 }, a) end,
        function(w) w:random() end,
        function(w) w:seed(1) end,
        function(w) w:step(0) end,
        function(w) w:step(1) end,
        function(w) return w:find_system("slow"):disable(), w:step(1) end,
    }
    local seen = {}
    for i, change in ipairs(changes) do
        local w, a, b, c = game()
        change(w, a, b, c)
        local hash, restored, loaded = w:hash(), game(), game()
        eq(seen[hash], nil, "change " .. i)
        seen[hash] = i
        restored:restore(w:snapshot())
        loaded:load(saved(w))
        eq({ math.type(hash), restored:hash(), loaded:hash() }, { "integer", hash, hash }, "change " .. i)
    end
end

function T.test_what_is_not_state_leaves_the_hash_alone()
    local w, a = game()
    local hash = w:hash()
    w:patch(a, "Unit", { cache = 1 })
    w:component("Unused", { n = "i8" })
    w:system { name = "new", run = function() end }
    w:observe("Unit", "add", print)
    w:find_system("slow"):disable()
    w:set_fixed_step(1)
    w:state("kept").n = 1
    w:snapshot()
    saved(w)
    eq(w:hash(), hash)
end

function T.test_values_equal_to_an_old_default_keep_it()
    local function declare(hp, bag)
        local w = ecs.new_world()
        w:component("Unit", { hp = { "i32", default = hp }, bag = { ecs.list "i32", default = bag } })
        return w
    end
    local old, restored, loaded = declare(1, {}), declare(2, { 2 }), declare(2, { 2 })
    local e = old:spawn { Unit = {} }
    restored:restore(old:snapshot())
    loaded:load(saved(old))
    eq(ecs.copy(restored:get(e, "Unit")), { hp = 1, bag = {} })
    eq(ecs.copy(loaded:get(e, "Unit")), { hp = 1, bag = {} })
end

function T.test_members_and_cases_go_by_name()
    local function declare(first, second)
        local w = ecs.new_world()
        w:enum("Side", { first, second })
        w:flags("Sides", { first, second })
        w:variant("Either", { { first, "i8" }, { second, "i8" } })
        w:component("C", { side = "Side", sides = "Sides", either = "Either", by = ecs.map("Side", "i8") })
        return w
    end
    local value = { side = "left", sides = { "left" }, either = { left = 1 }, by = { left = 2 } }
    local old, new = declare("left", "right"), declare("right", "left")
    local e = old:spawn { C = value }
    new:load(saved(old))
    eq(ecs.copy(new:get(e, "C")), value)
    new:restore(old:snapshot())
    eq(ecs.copy(new:get(e, "C")), value)
end

function T.test_dropped_fields_are_listed_once_wherever_they_lie()
    local old, new = ecs.new_world(), ecs.new_world()
    old:struct("Vec", { x = "f32", z = "f32" })
    old:component("Body", { at = "Vec", path = ecs.list "Vec", mass = "f32" })
    old:resource("Camera", { at = "Vec", zoom = "f32" })
    old:spawn_many(2, { Body = { path = { {} } } })
    new:struct("Vec", { x = "f32" })
    new:component("Body", { at = "Vec", path = ecs.list "Vec" })
    new:resource("Camera", { at = "Vec" })
    eq(new:load(saved(old)), { "Body.mass", "Camera.zoom", "Vec.z" })
end

function T.test_a_script_gives_a_loaded_type_its_meta()
    local function declare(w) return w:component("C", { n = { "i8", meta = { unit = "m" } } }, { meta = { v = 2 } }) end
    local old, new = ecs.new_world(), ecs.new_world()
    declare(old)
    old:spawn { C = { n = 1 } }
    new:load(saved(old))
    local C = declare(new)
    eq({ C.fields[1].meta.unit, C.meta.v, new:hash() }, { "m", 2, old:hash() })
end

function T.test_a_type_that_no_longer_fits_stops_a_load_only_if_it_has_values()
    local old, new = ecs.new_world(), ecs.new_world()
    old:enum("Item", { "sword" })
    old:component("Stock", { counts = ecs.map("Item", "i32") })
    local e = old:spawn()
    new:component("Item", { weight = "f32" })
    eq({ new:load(saved(old)), new:alive(e), #new:types() }, { {}, true, 1 })
    old:set(e, "Stock")
    raises("Item as its key", new.load, new, saved(old))
end

function T.test_a_failure_changes_neither_state_nor_types()
    local old = ecs.new_world()
    old:component("Added", { n = "i8" })
    old:component("Unit", { hp = "f64" })
    old:spawn { Added = {}, Unit = { hp = 0.5 } }
    local w, a = game()
    local unit, hash, types = w:get(a, "Unit"), w:hash(), #w:types()
    raises("Unit.hp", w.load, w, saved(old))
    raises("Unit.hp", w.restore, w, old:snapshot())
    local bytes = support.read(saved(w))
    raises("truncated", w.load, w, support.file(bytes:sub(1, -2)))
    raises("newer", w.load, w, support.file(bytes:sub(1, 8) .. "\3" .. bytes:sub(10)))
    eq({ w:hash(), #w:types(), unit.hp }, { hash, types, 0 })
end

function T.test_a_startup_system_that_saves_has_run()
    local path = support.file()
    local function level()
        local w = ecs.new_world()
        w:system { name = "level", phase = "startup", run = function() return w:spawn(), w:save(path) end }
        return w
    end
    level():step(0)
    local copy = level()
    copy:load(path)
    copy:step(0)
    eq(copy:count(), 1)
end

function T.test_a_snapshot_is_whole_after_a_component_has_turned_transient()
    local w <close> = ecs.new_world()
    local Kept = w:component("Kept", { n = "i32" })
    w:component("Cache", { n = "i32" })
    local both, plain = w:spawn { Kept = { n = 2 }, Cache = { n = 3 } }, w:spawn { Kept = { n = 1 } }
    w:spawn { Cache = {} }
    w:component("Cache", { n = "i32" }, { transient = true })
    w:step(0)
    local hash, order = w:hash(), w:query({ Kept }):entities()
    w:restore(w:snapshot())
    eq({ w:hash(), w:query({ Kept }):entities() }, { hash, order })
    eq({ #order, w:get(both, Kept).n, w:get(both, "Cache").n, w:get(plain, Kept).n }, { 2, 2, 3, 1 })
end

support.run("TestSavingRules", T)
