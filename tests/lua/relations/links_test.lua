-- Links: their values, order, observers and queries, and what copying and declaring again do to them.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local world, Pos, Likes, In, Near, Wed, log

function T.setUp()
    world, log = ecs.new_world(), {}
    Pos = world:component("Pos", { x = "f64" })
    Likes = world:relation("Likes", { n = { "i32", default = 7 }, gifts = ecs.list "string", rival = "entity" })
    In = world:relation("In", { n = "i32" }, { exclusive = true, cascade = true })
    Near = world:relation("Near", { n = "i32" }, { symmetric = true })
    Wed = world:relation("Wed", {}, { symmetric = true, exclusive = true })
end

local function some(count) return table.unpack(world:spawn_many(count, { Pos = {} })) end

local function all(...)
    local list = {}
    for other in ... do
        list[#list + 1] = other
    end
    return list
end

local function watch(R)
    for _, change in ipairs { "add", "replace", "remove" } do
        world:observe(R, change, function(a, b, value) log[#log + 1] = { change, a, b, value == true or value.n } end)
    end
end

function T.test_a_reference_names_its_link()
    local a, b, c = some(3)
    world:link(a, Likes, b, { gifts = { "rose" } })
    world:link(a, Likes, c)
    local value = world:linked(a, Likes, b)
    local gifts = value.gifts
    gifts:push "ring"
    eq({ value.n, #gifts, value == world:linked(a, Likes, b) }, { 7, 2, true })
    lu.assertFalse(value == world:linked(a, Likes, c) or gifts == world:linked(a, Likes, c).gifts)
    world:unlink(a, Likes, b)
    raises("link", function() return value.n end)
    raises("link", function() return #gifts end)
    world:link(a, Likes, b, { n = 1 })
    eq({ value.n, #gifts }, { 1, 0 })

    world:link(a, Near, b)
    lu.assertTrue(world:linked(a, Near, b) == world:linked(b, Near, a))
end

function T.test_a_loop_skips_what_goes_and_does_not_meet_what_comes()
    local a, b, c, d, e = some(5)
    for _, other in ipairs { b, c, d } do
        world:link(a, Likes, other)
    end
    local seen = {}
    for other in world:targets(a, Likes) do
        seen[#seen + 1] = other
        world:destroy(c)
        world:unlink(a, Likes, other)
        world:link(a, Likes, e)
    end
    eq(seen, { b, d })
    eq(all(world:targets(c, Likes)), {})
end

function T.test_observers_hear_each_change_once()
    local a, b, c = some(3)
    watch(In)
    watch(Near)
    world:link(a, In, b, { n = 1 })
    world:link(a, In, b, { n = 2 })
    world:link(a, In, c, { n = 3 })
    eq(log, { { "add", a, b, 1 }, { "replace", a, b, 2 }, { "remove", a, b, 2 }, { "add", a, c, 3 } })
    log = {}
    world:link(b, Near, a, { n = 4 })
    world:link(a, Near, b, { n = 5 })
    eq(log, { { "add", b, a, 4 }, { "replace", b, a, 5 } })
    log = {}
    world:destroy(c)
    lu.assertItemsEquals(log, { { "remove", a, c, 3 }, { "remove", b, a, 5 } })
end

function T.test_an_end_that_is_being_destroyed_takes_no_links()
    local a, b, c = some(3)
    world:link(a, In, b)
    world:observe(
        In,
        "remove",
        function(source, target)
            log = { (pcall(world.link, world, c, Likes, source)), (pcall(world.link, world, target, Likes, c)) }
        end
    )
    world:destroy(b)
    eq({ log, world:entities() }, { { false, false }, { c } })
end

function T.test_the_tree_is_a_relation()
    local parent, a, b = some(3)
    watch(ecs.ChildOf)
    world:link(a, ecs.ChildOf, parent)
    world:set_parent(b, parent)
    world:link(a, ecs.ChildOf, parent)
    eq(world:children(parent), { a, b })
    world:set_parent(a, parent)
    eq({ all(world:sources(parent, ecs.ChildOf)), log[#log] }, { { b, a }, { "replace", a, parent, true } })
    raises("cycle", world.link, world, parent, ecs.ChildOf, a)
    eq(world:parent(world:spawn { [ecs.ChildOf] = a }), a)
end

function T.test_via_follows_the_first_target()
    local a, b, c = some(3)
    local bare = world:spawn()
    local query = world:query { ecs.via(Likes, Pos) }
    world:link(a, Likes, b)
    world:link(a, Likes, c)
    world:link(b, Likes, bare)
    world:link(b, Likes, c)
    query:each(function(_, theirs) theirs.x = theirs.x + 1 end)
    world:unlink(a, Likes, b)
    world:destroy(bare)
    query:each(function(_, theirs) theirs.x = theirs.x + 10 end)
    eq({ world:get(a, Pos).x, world:get(b, Pos).x, world:get(c, Pos).x }, { 0, 1, 20 })
    eq(world:query({ Pos, without = { Likes } }):entities(), { c })
end

function T.test_a_loop_follows_links_that_change_under_it()
    local a, b, c, d = some(4)
    local near, far = world:spawn { Pos = { x = 1 } }, world:spawn { Pos = { x = 9 } }
    for _, e in ipairs { a, b, c, d } do
        world:link(e, In, near)
    end
    local seen = {}
    for e, theirs in world:query({ ecs.via(In, Pos) }):iter() do
        seen[#seen + 1] = { e, theirs.x }
        world:unlink(b, In)
        world:link(c, In, far)
    end
    eq(seen, { { a, 1 }, { c, 9 }, { d, 1 } })
end

function T.test_a_store_through_via_changes_the_target()
    local a, b = some(2)
    local changed = world:query { changed = { Pos } }
    world:link(a, In, b)
    changed:each(function() end)
    world:query({ ecs.via(In, Pos) }):each(function(_, theirs) theirs.x = 1 end)
    eq(changed:entities(), { b })
end

function T.test_a_clone_copies_the_links_of_its_sources()
    local root, part, out, spouse = some(4)
    world:set_parent(part, root)
    world:link(root, Likes, out, { n = 1 })
    world:link(root, Likes, part, { n = 2, rival = part })
    world:link(out, Likes, root)
    world:link(out, Near, part, { n = 3 })
    world:link(root, Wed, spouse)
    local copy = world:clone(root)
    local twin = world:children(copy)[1]
    eq({ all(world:targets(copy, Likes)), all(world:sources(copy, Likes)) }, { { out, twin }, {} })
    eq({ world:linked(copy, Likes, twin).rival, world:linked(twin, Near, out).n }, { twin, 3 })
    eq({ world:target(copy, Wed), (world:target(spouse, Wed)) }, { nil, root })
end

function T.test_values_migrate_and_options_must_fit()
    local a, b, c = some(3)
    world:link(a, Likes, b, { n = 1 })
    world:link(a, Likes, c, { n = 2 })
    local held, snapshot = world:linked(a, Likes, c), world:snapshot()
    local fields = { amount = { "f64", was = "n" }, note = { "string", default = "new" } }
    local hash = world:hash()
    raises("Likes", world.relation, world, "Likes", fields, { exclusive = true })
    raises("Likes", world.relation, world, "Likes", fields, { symmetric = true })
    raises("Likes", world.component, world, "Likes", fields)
    raises("cascade", world.relation, world, "Odd", {}, { symmetric = true, cascade = true })
    eq({ world:hash(), held.n }, { hash, 2 })

    world:relation("Likes", fields, { cascade = true })
    eq({ held.amount, held.note }, { 2, "new" })
    world:destroy(c)
    lu.assertFalse(world:alive(a))
    world:restore(snapshot)
    eq({ held.amount, all(world:targets(a, Likes)) }, { 2, { b, c } })
end

function T.test_a_failed_reload_puts_links_back()
    local a, b, c = some(3)
    world:link(a, Likes, b, { n = 1 })
    world:link(a, Likes, c, { n = 2 })
    world:link(c, In, b)
    local hash = world:hash()
    local script = support.file(([[
        local world = require("ecs").world()
        local Likes = world:relation("Likes", { other = "f32" })
        world:link(%d, world:relation("New", {}), %d)
        world:unlink(%d, Likes, %d)
        world:destroy(%d)
        error "stop"
    ]]):format(a, b, a, b, b))
    raises("stop", world.load_script, world, script)
    eq({ world:hash(), all(world:targets(a, Likes)), world:linked(a, Likes, c).n }, { hash, { b, c }, 2 })
    lu.assertNil(world:type "New")
end

function T.test_a_save_declares_its_relations()
    local a, b = some(2)
    world:link(a, In, b, { n = 3 })
    local path, other = support.file(), ecs.new_world()
    world:save(path)
    other:load(path)
    eq({ other:hash(), other:linked(a, "In", b).n }, { world:hash(), 3 })
    other:destroy(b)
    eq(other:count(), 0)
end

function T.test_relations_and_components_do_not_mix()
    local a, b = some(2)
    world:link(a, Likes, b)
    local hash = world:hash()
    for _, method in ipairs { "get", "has", "set", "add", "remove" } do
        raises("relation", world[method], world, a, Likes)
    end
    for _, method in ipairs { "link", "unlink", "linked", "target", "source", "targets", "sources" } do
        raises("relation", world[method], world, a, Pos, b)
    end
    raises("relation", world.query, world, { Likes })
    raises("relation", world.send, world, Likes)
    raises("relation", world.set_resource, world, Likes)
    raises("relation", world.remove_after, world, 1, a, Likes)
    raises("relation", world.has, world, a, Pos, Likes)
    raises("relation", world.component, world, "Needy", {}, { requires = { Likes } })
    raises("relation", world.query, world, { ecs.via(Pos, Pos) })
    raises("Likes.n", world.link, world, a, Likes, b, { n = 0.5 })
    eq(world:hash(), hash)
end

function T.test_unlinking_from_a_disabled_parent_ends_as_any_call_with_observers()
    local parent, child = some(2)
    world:set_parent(child, parent)
    world:disable(parent)
    world:observe(world:query { Pos }, "enter", function()
        world:defer(function() log[#log + 1] = "deferred" end)
        error "shown"
    end)
    raises("shown", world.unlink, world, child, ecs.ChildOf, parent)
    eq(log, { "deferred" })
end

function T.test_a_monitor_follows_a_component_that_becomes_a_relation()
    local query = world:query { with = { world:tag "Owned" } }
    world:observe(query, "enter", function() log[#log + 1] = "enter" end)
    world:observe(query, "exit", function() log[#log + 1] = "exit" end)
    local Owned, a, b = world:relation("Owned", {}), some(2)
    world:link(a, Owned, b)
    world:destroy(a)
    eq(log, { "enter", "exit" })
end

function T.test_replace_observers_get_a_copy_of_the_old_value()
    local a, b = some(2)
    for _, R in ipairs { Likes, In, Near } do
        local olds = {}
        world:observe(R, "replace", function(source, target, value, old)
            eq({ source, target }, { a, b })
            if value.n == 2 then world:link(a, R, b, { n = 3 }) end
            olds[#olds + 1] = old
        end)
        world:link(a, R, b, { n = 1 })
        world:link(R == Near and b or a, R, R == Near and a or b, { n = 2 })
        eq({ #olds, olds[1].n, olds[2].n }, { 2, 2, 1 })
    end
    world:observe(ecs.ChildOf, "replace", function(_, _, _, old) log[#log + 1] = old end)
    world:set_parent(a, b)
    world:set_parent(a, b)
    eq(log, { true })
end

function T.test_a_failed_script_gives_a_links_abandoned_value_as_the_old_one()
    local a, b = some(2)
    world:link(a, Likes, b, { gifts = { "rose" } })
    world:link(a, Near, b, { n = 1 })
    world:set_parent(a, b)
    local function note(text) log[#log + 1] = text end
    world:observe(Likes, "replace", function(_, _, value, old) note(old.gifts[1] .. ">" .. value.gifts[1]) end)
    world:observe(Near, "replace", function(_, _, value, old) note(old.n .. ">" .. value.n) end)
    world:observe(ecs.ChildOf, "replace", function(_, _, _, old) note(old) end)
    local text = [[local w, a, b = require("ecs").world(), %d, %d
        w:link(a, "Likes", b, { gifts = { "ring" } }) w:link(b, "Near", a, { n = 2 }) w:set_parent(a, b) error "stop"]]
    raises("stop", world.load_script, world, support.file(text:format(a, b)))
    eq(log, { "rose>ring", "1>2", true, true, "2>1", "ring>rose" })
end

function T.test_an_instance_takes_a_partner_from_another_as_a_spawn_does()
    local a, b = some(2)
    world:link(a, Wed, b)
    local prefab, hash = world:prefab { Pos = {} }, world:hash()
    world:observe(Wed, "remove", function(_, target) log[#log + 1] = "remove " .. target end)
    world:observe(Wed, "add", function(_, target) log[#log + 1] = "add " .. target end)
    world:observe(world:query { with = { Wed } }, "exit", function(e) log[#log + 1] = "exit " .. e end)
    raises("Likes", world.instantiate, world, prefab, { [Wed] = a, [Likes] = b + 99 })
    eq({ world:hash(), log }, { hash, {} })
    local made = world:instantiate(prefab, { [Wed] = a, [ecs.ChildOf] = b })
    eq({ world:target(a, Wed), world:parent(made), world:target(b, Wed) }, { made, b })
    eq(log, { "remove " .. b, "exit " .. b, "add " .. a })
end

support.run("links", T)
