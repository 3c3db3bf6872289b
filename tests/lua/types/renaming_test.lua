-- A type's `was` renames it, with its values and all that refers to it.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w

function T.setUp() w = ecs.new_world() end

local function script(text) return 'local ecs = require "ecs" local w = ecs.world() ' .. text end

local function reload(path, text)
    support.write(path, script(text))
    return w:reload_scripts()
end

function T.test_values_handles_queries_and_events_follow()
    local Mob, heard = w:component("Mob", { hp = "i32" }), 0
    local e = w:spawn { Mob = { hp = 7 } }
    local ref, query = w:get(e, "Mob"), w:query { Mob }
    w:set_resource("Mob", { hp = 8 })
    w:system { name = "hear", on = Mob, run = function(mob) heard = mob.life end }
    w:send("Mob", { hp = 9 })

    lu.assertIs(w:component("Monster", { life = { "f64", was = "hp" } }, { was = "Mob" }), Mob)
    w:step(1)
    eq({ Mob.name, ref.life, w:resource("Monster").life, heard, query:count() }, { "Monster", 7, 8, 9, 1 })
    lu.assertNil(w:type "Mob")
    raises("no type is named", w.get, w, e, "Mob")
    w:component("Mob", { hp = "i32" })
    eq({ w:has(e, "Mob"), w:has(e, "Monster") }, { false, true })
end

function T.test_the_types_that_hold_it_follow()
    w:enum("Kind", { "coin", "gem" })
    local c = support.one(w, { kinds = ecs.list "Kind" }, { kinds = { "gem" } })
    local list = w:type(ecs.list "Kind")
    w:enum("Loot", { "gem", "coin" }, { was = "Kind" })
    eq({ c.kinds[1], list.name }, { "gem", "list<Loot>" })
    lu.assertIs(w:type(ecs.list "Loot"), list)
end

function T.test_a_failed_reload_takes_the_name_back()
    local path = support.file(script 'w:component("Mob", { hp = "i32" })')
    w:load_script(path)
    local e = w:spawn { Mob = { hp = 7 } }
    local Mob, hash = w:type "Mob", w:hash()
    lu.assertNil(reload(path, 'w:component("Monster", { hp = "i32" }) error "late"'))
    local rename = 'w:component("Monster", { hp = "i32" }, { was = "Mob" }) '
    for _, more in ipairs { "", "w:spawn { Monster = {} }" } do
        lu.assertNil(reload(path, rename .. more .. ' error "late"'))
        eq({ Mob.name, w:get(e, "Mob").hp, w:hash() }, { "Mob", 7, hash })
        lu.assertNil(w:type "Monster")
    end
    eq(reload(path, rename), 1)
    eq(reload(path, rename .. "-- again"), 1)
    eq(w:get(e, "Monster").hp, 7)
end

function T.test_a_name_that_the_script_still_declares_is_not_taken()
    local mob = 'w:component("Mob", { hp = "i32" }) '
    local path = support.file(script(mob))
    w:load_script(path)
    local e = w:spawn { Mob = {} }
    eq(reload(path, mob .. 'w:component("Monster", { hp = "i32" }, { was = "Mob" })'), 1)
    eq({ w:has(e, "Mob"), w:has(e, "Monster") }, { true, false })
end

function T.test_the_order_of_iteration_is_that_of_a_fresh_start()
    local function declare(world, name, was)
        world:component("Roll", { n = "i32" })
        for i = 1, 6 do
            world:tag(name .. i, { was = was and was .. i })
        end
        world:system { name = "roll", query = { "Roll" }, each = function(_, roll) roll.n = world:random(1000) end }
    end
    declare(w, "Old")
    for i = 1, 6 do
        w:spawn { Roll = {}, ["Old" .. i] = true }
    end
    w:step(1)
    declare(w, "New", "Old")
    local fresh = ecs.new_world()
    declare(fresh, "New", "Old")
    fresh:restore(w:snapshot())
    w:step(1)
    fresh:step(1)
    eq(w:query({ "Roll" }):entities(), fresh:query({ "Roll" }):entities())
    eq(w:hash(), fresh:hash())
end

function T.test_a_state_with_the_new_name_renames_nothing()
    w:component("Monster", { hp = "i32" }, { was = "Mob" })
    w:spawn { Monster = {} }
    local older = ecs.new_world()
    older:component("Mob", { hp = "i32" })
    older:restore(w:snapshot())
    eq({ older:query({ "Mob" }):count(), older:query({ "Monster" }):count() }, { 0, 1 })
end

function T.test_a_deleted_type_in_a_save_does_not_bring_back_the_old_name()
    local Mob, Likes = w:component("Mob", { hp = "i32" }), w:relation("Likes", { n = "i32" })
    w:component("Nest", { queen = Mob, brood = ecs.list(Mob), taste = Likes })
    local e = w:spawn { Mob = { hp = 3 }, Nest = { queen = { hp = 4 }, brood = { { hp = 5 } } } }
    w:link(e, Likes, e, { n = 6 })
    local path = support.file()
    w:save(path)
    for method, state in pairs { load = path, restore = w:snapshot() } do
        local newer = ecs.new_world()
        newer:component("Monster", { life = { "f64", was = "hp" } }, { was = "Mob" })
        newer:relation("Loves", { n = "i32" }, { was = "Likes" })
        newer[method](newer, state)
        local monster, nest = newer:get(e, "Monster", "Nest")
        eq({ monster.life, nest.queen.life, nest.brood[1].life, newer:linked(e, "Loves", e).n }, { 3, 4, 5, 6 })
        eq({ newer:type "Mob", newer:type "Likes" }, {})
    end
end

function T.test_requirements_follow_it_when_the_old_name_is_used_again()
    local Place, Alive = w:component("Place", { x = "f32" }), w:tag "Alive"
    local Unit = w:component("Unit", { home = Place, path = ecs.list(Place) }, { requires = { Alive, Place } })
    w:component("Squad", { leader = Unit })
    local old = w:get(w:spawn { Unit = { home = { x = 1 }, path = { { x = 2 }, { x = 3 } } } }, Unit)
    w:component("Spot", { x = "f64" }, { was = "Place" })
    w:component("Spot", { x = "f64" })
    local Other = w:tag "Place"
    local e = w:spawn { Unit = {}, Squad = { leader = { home = { x = 0.1 } } } }
    eq({ w:has(e, Alive, Place), w:has(e, Other), w:get(e, "Squad").leader.home.x }, { true, false, 0.1 })
    eq({ old.home.x, old.path[1].x, old.path[2].x }, { 1, 2, 3 })
    lu.assertIs(Unit.requires[2], Place)
end

function T.test_a_failed_script_puts_requirements_back()
    local Place = w:tag "Place"
    w:tag("Unit", { requires = { Place } })
    raises("late", w.load_script, w, support.file(script 'w:tag("Spot", { was = "Place" }) error "late"'))
    lu.assertTrue(w:has(w:spawn { Unit = true }, "Place"))
end

support.run("renaming", T)
