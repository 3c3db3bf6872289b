-- changed_any, monitors, disabled entities, required components, and get and has with several types.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"
local twins = require "compile.twins"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local world, Hp, Pos, Frozen, Likes, log

local function declare(w)
    w:tag "Frozen"
    w:relation("Likes", { n = "i32" })
    return w:component("Hp", { n = "i32" }), w:component("Pos", { x = "f32", y = "f32" })
end

function T.setUp()
    world, log = ecs.new_world(), {}
    Hp, Pos = declare(world)
    Frozen, Likes = world:type "Frozen", world:type "Likes"
end

function T.tearDown() world:close() end

local function drain()
    local taken = log
    log = {}
    return taken
end

local function monitor(description)
    local q = world:query(description)
    world:observe(q, "enter", function(e) log[#log + 1] = e end)
    world:observe(q, "exit", function(e) log[#log + 1] = -e end)
    return q
end

local function run(q)
    local seen = {}
    q:each(function(e) seen[#seen + 1] = e end)
    table.sort(seen)
    return seen
end

function T.test_changed_any_sees_stores_removals_and_links()
    local Glow = world:component("Glow", { n = "i32" }, { transient = true })
    for _, types in ipairs { { Hp, Pos, Likes }, { Hp, Glow, Likes } } do
        local a, b, c = world:spawn { Hp = {} }, world:spawn { [types[2]] = {} }, world:spawn()
        local q = world:query { changed_any = types }
        lu.assertItemsEquals(run(q), { a, b })
        for i, case in ipairs {
            { function() world:get(a, Hp).n = 0 end, a },
            { function() world:remove(b, types[2]) end, b },
            { function() world:set(c, Frozen) end },
            { function() world:link(c, Likes, a) end, c },
            { function() world:linked(c, Likes, a).n = 1 end, c },
            { function() world:destroy(a) end, c },
        } do
            case[1]()
            if i % 2 == 0 then world:step(1) end
            world:restore(world:snapshot())
            eq({ q:count(), run(q), run(q) }, { #case - 1, { case[2] }, {} }, i)
        end
        world:query({}):destroy_all()
    end
end

function T.test_a_removal_is_state_but_looking_for_one_is_not()
    local function play(looks, loads)
        local w <close> = ecs.new_world()
        local seen, hashes = {}, {}
        declare(w)
        local ids = w:spawn_many(4, { Hp = {} })
        local looker = w:query { changed_any = { "Hp", "Likes", ecs.ChildOf } }
        for i, e in ipairs(ids) do
            if looks then run(looker) end
            if i == 2 then
                w:system {
                    name = "watch",
                    query = { changed_any = { "Hp", ecs.ChildOf } },
                    each = function(changed) seen[#seen + 1] = changed end,
                }
            end
            w:step(1)
            w:remove(e, "Hp")
            w:set_parent(ids[1], i > 1 and e or nil)
            hashes[i] = w:hash()
            if loads then
                local path = support.file()
                w:save(path)
                w:load(path)
            end
        end
        return { seen, hashes }
    end
    local plain = play()
    eq(#plain[1], 3 + 2 + 2)
    eq({ play(true), play(false, true) }, { plain, plain })
end

function T.test_compiled_writes_to_links_count_as_changes()
    local ids = world:spawn_many(400, { Hp = {} })
    for i = 2, 400 do
        world:link(ids[i], Likes, ids[1])
        world:get(ids[i], Hp).n = i
    end
    world:system {
        name = "warm",
        query = { Hp },
        each = function(e, hp)
            local _, link = world:target(e, Likes)
            if hp.n % 100 == 7 then link.n = link.n + 1 end
            if hp.n % 100 == 8 then
                for _, each in world:targets(e, Likes) do
                    each.n = 5
                end
            end
        end,
    }
    world:step(1)
    local q = world:query { changed_any = { Likes } }
    eq(#run(q), 399)
    for _ = 1, 3 do
        world:step(1)
        eq(#run(q), 8)
    end
end

function T.test_an_exit_comes_while_the_value_is_there()
    local e, other = world:spawn { Hp = { n = 3 } }, world:spawn()
    world:link(e, Likes, other, { n = 4 })
    world:observe(
        world:query { Hp, with = { Likes } },
        "exit",
        function(leaving, ...)
            log[#log + 1] = { world:get(leaving, Hp).n, select(2, world:target(leaving, Likes)).n, ... }
        end
    )
    for _, change in ipairs {
        function() world:remove(e, Hp) end,
        function() world:unlink(e, Likes) end,
        function() world:destroy(other) end,
        function() world:destroy(e) end,
    } do
        local snapshot = world:snapshot()
        change()
        world:restore(snapshot)
        eq(drain(), { { 3, 4 } })
    end
end

function T.test_a_query_sees_only_the_net_change()
    local a, b, e = world:spawn(), world:spawn(), world:spawn()
    monitor { with = { ecs.ChildOf } }
    monitor { Hp, without = { Frozen } }
    world:set_parent(e, a)
    world:set_parent(e, b)
    world:set(e, { Hp = {}, Frozen = true })
    eq(drain(), { e })
    world:observe(Hp, "remove", function(dying) world:remove(dying, Frozen) end)
    world:destroy(e)
    eq(drain(), { -e })
end

function T.test_a_set_that_swaps_tags_is_one_change()
    local Idle, Calm, Run = world:tag "Idle", world:tag "Calm", world:tag "Run"
    monitor { Idle, Run }
    monitor { Calm, Run, without = { Idle } }
    monitor { Idle, Run, without = { Calm } }
    local e, stubborn = world:spawn { Idle = true, Calm = true }, world:spawn { Idle = true, Calm = true }
    monitor { Run, without = { Calm, Idle } }
    world:set(e, { Run = true, Idle = false, Calm = false })
    eq(drain(), { e })
    -- It ends with Idle and Run, whichever tag goes first.
    world:observe(world:query { Run, without = { Calm, Idle } }, "enter", function(it) world:add(it, Idle) end)
    world:set(stubborn, { Run = true, Idle = false, Calm = false })
    eq(drain(), { stubborn, -stubborn, stubborn, stubborn })
end

function T.test_an_exit_that_destroys_is_heard_once_when_a_script_is_undone()
    world:observe(monitor { Hp }, "exit", function(e)
        log[#log + 1] = "destroying"
        world:destroy(e)
    end)
    local path = support.file [[require("ecs").world():spawn { Hp = {} }; error "undone"]]
    raises("undone", world.load_script, world, path)
    local e = log[1]
    eq({ drain(), world:count() }, { { e, -e, "destroying" }, 0 })
end

function T.test_an_entity_that_is_destroyed_before_its_turn_to_exit_still_exits()
    local Wed = world:relation("Wed", {}, { symmetric = true, exclusive = true })
    local first, left, second = world:spawn(), world:spawn(), world:spawn()
    world:link(first, Wed, left)
    local wed = monitor { with = { Wed } }
    world:observe(wed, "exit", function(e) return e == first and world:link(first, Wed, second) end)
    world:observe(wed, "enter", function() world:destroy(left) end)
    world:unlink(first, Wed)
    eq(drain(), { -first, first, -left, second })
end

function T.test_monitors_run_among_observers_in_declaration_order()
    world:observe(Hp, "add", function() log[#log + 1] = "first" end)
    monitor { Hp }
    world:observe(Hp, "add", function() log[#log + 1] = "last" end)
    local e = world:spawn { Hp = {} }
    eq(drain(), { "first", e, "last" })
end

function T.test_monitors_follow_scripts_through_reloads()
    local text = [[
        local world = require("ecs").world()
        world:observe(world:query { "Hp" }, "enter", function() table.insert(world:state("log"), %q) end)
    ]]
    local path = support.file(text:format "old")
    world:load_script(path)
    local kept = world:spawn { Hp = {} }
    monitor { Hp }
    support.write(path, text:format "bad" .. ("world:disable(%d); error 'undone'"):format(kept))
    lu.assertStrContains(select(2, world:reload_scripts()), "undone")
    eq({ drain(), world:enabled(kept) }, { { -kept, kept }, true })
    world:spawn { Hp = {} }
    support.write(path, text:format "newer")
    world:reload_scripts()
    world:spawn { Hp = {} }
    world:unload_script(path)
    world:spawn { Hp = {} }
    eq(world:state "log", { "old", "old", "newer" })
end

function T.test_compiled_changes_reach_monitors()
    local counts = {}
    local _, trace = twins.run(function(w, ids)
        local Tag, Kit = w:tag "Tag", w:tag "Kit"
        w:tag("Armed", { requires = { Kit } })
        counts = { 0, 0, 0 }
        for i, q in ipairs { w:query { Kit }, w:query { "C", without = { Tag } }, w:query {} } do
            w:observe(q, "enter", function() counts[i] = counts[i] + 1 end)
            w:observe(q, "exit", function() counts[i] = counts[i] - 1000 end)
        end
        w:disable(ids[1])
        return function(e, c)
            if c.k == 2 then w:add(e, "Armed") end
            if c.k == 3 then w:destroy(w:spawn {}) end
            if c.k == 4 then w:set_parent(e, ids[1]) end
            if c.k == 5 then w:disable(e) end
            if c.k == 6 then w:set(e, Tag, not w:has(e, Tag)) end
        end, function() return { table.unpack(counts) } end
    end)
    eq(trace[3][2], { 1, 1 - 5000, 3 - 6000 })
end

function T.test_mistakes_raise()
    local e = world:spawn()
    raises("change filter", world.observe, world, world:query { changed_any = { Hp } }, "enter", print)
    raises("via", world.observe, world, world:query { ecs.optional(ecs.via(Likes, Hp)) }, "exit", print)
    raises("'enter' or 'exit'", world.observe, world, world:query { Hp }, "add", print)
    raises("'add'", world.observe, world, Hp, "enter", print)
    raises("another world", world.observe, world, ecs.new_world():query {}, "enter", print)
    raises("change filter", world.query, world, { at = Pos, changed_any = { Hp } })
    raises("Nothing", world.component, world, "A", {}, { requires = { "Nothing" } })
    raises("relation", world.component, world, "A", {}, { requires = { Likes } })
    raises("requires", world.component, world, "A", { x = { "f32", requires = { Hp } } })
    raises("only a component", world.enum, world, "A", { "a" }, { requires = { Hp } })
    raises("Nothing", world.has, world, e, Hp, "Nothing")
    raises("$hidden", world.set, world, e, "$hidden")
    world:destroy(e)
    raises("cannot disable", world.disable, world, e)
    eq({ world:enabled(e), world:enabled(nil) }, { false, false })
end

function T.test_disabling_hides_from_loops_and_searches_and_is_state()
    local top, below, free = table.unpack(world:spawn_many(3, { Pos = {} }))
    local shown, all = world:query { Pos, at = Pos }, world:query { Pos, at = Pos, disabled = true }
    local function near(q)
        local count = 0
        for _ in q:near({ x = 0, y = 0 }, 1) do
            count = count + 1
        end
        return count
    end
    world:link(below, ecs.ChildOf, top)
    eq(near(shown), 3)
    world:disable(top)
    local hash, path = world:hash(), support.file()
    world:save(path)
    world:disable(below)
    lu.assertNotEquals(world:hash(), hash)
    world:load(path)
    eq({ world:hash(), near(shown), near(all), run(shown) }, { hash, 1, 3, { free } })
    eq(support.keys(world:inspect(below)), { "Pos" })
    local copy, inner = world:clone(top), world:clone(below)
    world:enable(top)
    eq({ run(shown), world:enabled(world:children(copy)[1]) }, { { top, below, free, inner }, false })
    world:disable(top)
    world:unlink(below, ecs.ChildOf)
    eq(near(shown), 2)
end

local PREFAB = [[{ "entities": [{ "id": "hull" }, { "id": "gun", "parent": "hull", "disabled": true }] }]]

function T.test_scenes_keep_what_is_disabled()
    local prefab = support.file(PREFAB)
    local path = support.file(('{ "entities": [{ "id": "ship", "prefab": %q }] }'):format(prefab))
    local ship = world:load_scene(path).ship
    local gun = world:children(ship)[1]
    local function states(load)
        local w <close> = ecs.new_world()
        load(w)
        local root = w:entities()[1]
        local own = w:enabled(root)
        w:enable(root)
        return { own, w:enabled(w:children(root)[1]) }
    end
    for _, case in ipairs { { true, false }, { false, true }, { false, false }, { true, true }, { true, false } } do
        world[case[1] and "enable" or "disable"](world, ship)
        world[case[2] and "enable" or "disable"](world, gun)
        world:save_scene(path)
        eq(states(function(w) w:load_scene(path) end), case)
        eq(states(function(w) w:from_json(world:to_json()) end), case)
    end
    lu.assertNotStrContains(support.read(path), "disabled")
    support.write(prefab, (PREFAB:gsub("true", "false")))
    world:reload_scripts()
    lu.assertTrue(world:enabled(gun))
    raises("true or false", world.from_json, world, '{ "entities": [{ "disabled": 1 }] }')
end

function T.test_requirements_come_before_observers_and_only_on_adding()
    local Mass = world:component("Mass", { kg = { "i32", default = 3 } }, { requires = { Pos } })
    local Body = world:tag("Body", { requires = { Mass, "Body" } })
    world:component("Pos", { x = "f32", y = "f32" }, { requires = { Body } })
    eq(Mass.requires, { Pos })
    world:observe(Pos, "add", function(e) log[#log + 1] = world:has(e, Body, Mass, Pos) end)
    local e = world:spawn()
    world:add(e, Body)
    world:spawn { Pos = {} }
    world:instantiate(world:prefab { Mass = {} })
    eq({ drain(), world:get(e, Mass).kg }, { { true, true, true }, 3 })
    world:remove(e, Mass)
    world:set(e, Body)
    world:restore(world:snapshot())
    eq({ world:has(e, Mass), world:has(world:clone(e), Mass) }, { false, false })
end

function T.test_a_scene_need_not_spell_out_what_is_required()
    local Mass = world:component("Mass", { kg = { "i32", default = 3 } })
    world:tag("Body", { requires = { Mass } })
    local text = '{ "format": 1, "entities": [{ "id": "a", "components": { "Body": true%s } }] }'
    local path = support.file(text:format "")
    local e = world:load_scene(path).a
    world:save_scene(path)
    eq(support.read(path), text:format "")
    for _, case in ipairs { { ', "Mass": { "kg": 9 }', 9 }, { "", 3 } } do
        support.write(path, text:format(case[1]))
        world:reload_scripts()
        eq(world:get(e, Mass).kg, case[2])
    end
    world:get(e, Mass).kg = 4
    world:save_scene(path)
    lu.assertStrContains(support.read(path), '"kg": 4')
end

function T.test_several_types_at_once_compile()
    local e = world:spawn { Hp = { n = 2 }, Frozen = true }
    local hp, pos, frozen = world:get(e, Hp, Pos, "Frozen")
    eq({ hp.n, pos, frozen, select("#", world:get(nil, Hp, Pos)) }, { 2, nil, true, 2 })
    eq({ world:has(e, Hp, Frozen), world:has(e, Pos, Hp) }, { true, false })
    twins.assert_no_exits((twins.run(function(w, ids)
        local Extra, Tag = w:component("Extra", { n = "i32" }), w:tag "Tag"
        for i, id in ipairs(ids) do
            w:set(id, { Extra = i % 2 == 0 and { n = i } or nil, Tag = i % 3 == 0 })
        end
        w:disable(ids[8])
        return function(id, c)
            local tag, extra = w:get(c.other, Tag, Extra)
            c.i = (extra and extra.n or -1) + (tag and 1000 or 0)
            c.on = w:has(id, Extra, Tag) or not w:enabled(c.other)
        end
    end, { frames = 2 })))
end

support.run("states", T)
