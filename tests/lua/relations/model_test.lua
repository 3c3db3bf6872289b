-- Seeded random changes to links, against a model that keeps each relation as one list in the order of linking.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq = lu.assertEquals
local T = {}

local KINDS = {
    { name = "Likes" },
    { name = "Knows", bare = true },
    { name = "Needs", cascade = true },
    { name = "Aims", exclusive = true },
    { name = "In", exclusive = true, cascade = true },
    { name = "Near", symmetric = true },
    { name = "Wed", symmetric = true, exclusive = true },
    { name = "ChildOf", exclusive = true, cascade = true, bare = true, tree = true },
}

local function new_world()
    local world = ecs.new_world()
    world:component("Id", { n = "i32" })
    for _, kind in ipairs(KINDS) do
        local options = { exclusive = kind.exclusive, symmetric = kind.symmetric, cascade = kind.cascade }
        if not kind.tree then world:relation(kind.name, kind.bare and {} or { n = "i32", text = "string" }, options) end
    end
    return world
end

local function handle(world, kind) return kind.tree and ecs.ChildOf or world:type(kind.name) end

local function joins(kind, link, a, b)
    return link.a == a and link.b == b or kind.symmetric and link.a == b and link.b == a
end

local function keep(list, wanted)
    local kept = {}
    for _, item in ipairs(list) do
        if wanted(item) then kept[#kept + 1] = item end
    end
    return kept
end

-- Links are never changed in place, so a copy of the lists is a copy of the model.
local function copy(model)
    local made = {}
    for key, list in pairs(model) do
        made[key] = table.move(list, 1, #list, 1, {})
    end
    return made
end

-- Pairs of the other end and the value.
local function ends(model, kind, e, of_sources)
    local found = {}
    for _, link in ipairs(model[kind]) do
        local other = (kind.symmetric or not of_sources) and link.a == e and link.b
            or (kind.symmetric or of_sources) and link.b == e and link.a
        if other then found[#found + 1] = { other, kind.bare or link.n } end
    end
    return found
end

local function link(model, kind, a, b, n)
    for i, old in ipairs(model[kind]) do
        if joins(kind, old, a, b) then
            model[kind][i] = { a = old.a, b = old.b, n = n }
            return
        end
    end
    if kind.exclusive then
        model[kind] = keep(
            model[kind],
            function(old) return old.a ~= a and not (kind.symmetric and (old.a == b or old.b == a or old.b == b)) end
        )
    end
    table.insert(model[kind], { a = a, b = b, n = n })
end

local function descends(model, kind, e, ancestor)
    while e and e ~= ancestor do
        e = (ends(model, kind, e)[1] or {})[1]
    end
    return e ~= nil
end

local function destroy(model, root)
    local dead, pending = { [root] = true }, { root }
    for _, e in ipairs(pending) do
        for _, kind in ipairs(KINDS) do
            for _, source in ipairs(kind.cascade and ends(model, kind, e, true) or {}) do
                if not dead[source[1]] then
                    dead[source[1]] = true
                    pending[#pending + 1] = source[1]
                end
            end
        end
    end
    model.alive = keep(model.alive, function(e) return not dead[e] end)
    for _, kind in ipairs(KINDS) do
        model[kind] = keep(model[kind], function(old) return not dead[old.a] and not dead[old.b] end)
    end
end

local function walk(...)
    local found = {}
    for other, value in ... do
        found[#found + 1] = { other, value == true or value.n }
        if value ~= true then eq(value.text, "number " .. value.n) end
    end
    return found
end

local function check(world, model, told)
    eq(world:count(), #model.alive)
    for _, kind in ipairs(KINDS) do
        local R, linked = handle(world, kind), {}
        for _, e in ipairs(model.alive) do
            local targets = ends(model, kind, e)
            eq(walk(world:targets(e, R)), targets, kind.name)
            eq(walk(world:sources(e, R)), ends(model, kind, e, true), kind.name)
            if targets[1] then linked[#linked + 1] = e end
        end
        lu.assertItemsEquals(world:query({ with = { R } }):entities(), linked)
        eq(world:query({ ecs.via(R, "Id") }):count(), #linked)
        if told then eq(told[kind], #model[kind], kind.name) end
    end
end

-- A scene keeps each source's targets in order, under new ids.
local function check_scene(world, model)
    local other, twin = new_world(), {}
    other:from_json(world:to_json())
    for e, id in other:query({ "Id" }):iter() do
        twin[id.n] = e
    end
    for _, kind in ipairs(KINDS) do
        for _, e in ipairs(model.alive) do
            local want = ends(model, kind, e)
            for _, pair in ipairs(want) do
                pair[1] = twin[world:get(pair[1], "Id").n]
            end
            eq(walk(other:targets(twin[world:get(e, "Id").n], handle(other, kind))), want, kind.name)
        end
    end
end

local function play(seed, size, kinds, steps)
    math.randomseed(seed)
    local world, model, told, serial, saved = new_world(), { alive = {} }, nil, 0, nil
    for _, kind in ipairs(KINDS) do
        model[kind] = {}
    end
    if seed % 2 == 0 then
        told = {}
        for _, kind in ipairs(KINDS) do
            told[kind] = 0
            world:observe(handle(world, kind), "add", function() told[kind] = told[kind] + 1 end)
            world:observe(handle(world, kind), "remove", function() told[kind] = told[kind] - 1 end)
        end
    end
    -- A few entities are ends of many links.
    local function pick() return model.alive[math.random(math.random(2) == 1 and 2 or #model.alive)] end

    for step = 1, steps do
        while #model.alive < size do
            serial = serial + 1
            table.insert(model.alive, world:spawn { Id = { n = serial } })
        end
        local kind, a, b, roll = KINDS[kinds[math.random(#kinds)]], pick(), pick(), math.random(1000)
        local R, before = handle(world, kind), #model[kind]
        if roll <= 650 then
            local value = not kind.bare and { n = step, text = "number " .. step } or nil
            local cycle = kind.tree and descends(model, kind, b, a)
            eq(pcall(world.link, world, a, R, b, value), not cycle)
            if not cycle then link(model, kind, a, b, step) end
        elseif roll <= 960 then
            model[kind] = keep(model[kind], function(old) return not joins(kind, old, a, b) end)
            eq(world:linked(a, R, b) ~= nil, #model[kind] < before)
            eq(world:unlink(a, R, b), #model[kind] < before)
        elseif roll <= 965 then
            model[kind] = keep(model[kind], function(old) return old.a ~= a and not (kind.symmetric and old.b == a) end)
            eq(world:unlink(a, R), #model[kind] < before)
        elseif roll <= 985 then
            local victim = model.alive[math.random(#model.alive)]
            world:destroy(victim)
            destroy(model, victim)
        elseif roll <= 992 then
            saved = { model = copy(model), snapshot = world:snapshot(), hash = world:hash() }
        elseif roll <= 995 and saved then
            world:restore(saved.snapshot)
            model = copy(saved.model)
            eq(world:hash(), saved.hash)
            for _, each in ipairs(told and KINDS or {}) do
                told[each] = #model[each]
            end
        else
            local path, hash = support.file(), world:hash()
            world:save(path)
            world:load(path)
            eq(world:hash(), hash)
        end
        if step % (size * 5) == 0 then check(world, model, told) end
    end
    check(world, model, told)
    if world.to_json then check_scene(world, model) end
end

function T.test_every_kind_among_few_entities()
    for seed = 1, 12 do
        play(seed, 8, { 1, 2, 3, 4, 5, 6, 7, 8 }, 400)
    end
end

function T.test_long_lists()
    for seed, kind in ipairs { 1, 1, 2, 6, 6, 4 } do
        play(seed, 70, { kind }, 1400)
    end
end

function T.test_the_tree_as_the_only_cascade()
    for seed = 1, 4 do
        play(seed, 20, { 1, 6, 8, 8 }, 600)
    end
end

-- Ids are reused in the order of destruction.
function T.test_a_subtree_falls_in_the_same_order_with_and_without_observers()
    local spawned = {}
    for way = 1, 2 do
        local world = new_world()
        if way == 2 then world:observe("Id", "remove", function() end) end
        local ids = world:spawn_many(200, { Id = {} })
        math.randomseed(1)
        for _ = 1, 400 do
            local child = math.random(2, #ids)
            world:set_parent(ids[child], ids[math.random(child - 1)])
        end
        world:destroy(ids[2])
        world:destroy(ids[1])
        spawned[way] = world:spawn_many(200)
    end
    eq(spawned[1], spawned[2])
end

support.run("model", T)
