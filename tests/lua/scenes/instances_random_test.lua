-- Random nested prefabs are spawned, edited at random, saved as a scene and loaded again. However much of the scene is
-- written as differences, the loaded world must be the edited one.
local ecs = require "ecs"
local json = require "dkjson"
local lu = require "luaunit"
local support = require "support"

local random = math.random
local ROUNDS = 150 * (tonumber(os.getenv "TIDE_LONG") or 1)
local TYPES = { "Mark", "Stats", "Links" }

local function new_world()
    local world = ecs.new_world()
    world:tag "Mark"
    world:component("Serial", { n = "i32" }) -- tells entities apart across a load
    world:struct("Aim", { at = "entity", power = { "i8", default = 1 } })
    world:variant("Order", { { "wait", "i8" }, { "aim", "Aim", default = { power = 2 } } })
    world:component("Stats", { hp = { "i8", default = 2 }, bag = { ecs.list "i8", default = { 1 } }, note = "any" })
    world:component("Links", {
        aim = { "Aim", default = { power = 0 } },
        pair = ecs.array("Aim", 2),
        order = "Order",
        threat = ecs.map("entity", "Aim"),
    })
    return world
end

local function pick(list) return list[random(#list)] end
local function maybe(value) return random(2) == 1 and value or nil end

-- Written as both a script and a scene would, given the `links` of either.
local function random_value(type, links)
    local function object(fields) return setmetatable(fields, { __jsontype = "object" }) end
    local function aim() return object { at = maybe(pick(links)), power = maybe(random(0, 2)) } end
    if type == "Mark" then return true end
    if type == "Stats" then return object { hp = maybe(random(0, 2)), bag = maybe { maybe(1) }, note = maybe { 1 } } end
    return object {
        aim = maybe(aim()),
        pair = maybe { aim() },
        order = maybe(random(2) == 1 and { wait = random(0, 1) } or { aim = aim() }),
        threat = maybe { [pick(links)] = aim() },
    }
end

local function random_patch(links)
    local patch = setmetatable({}, { __jsontype = "object" })
    for _, type in ipairs(TYPES) do
        patch[type] = maybe(random(5) == 1 and json.null or random_value(type, links))
    end
    return patch
end

-- Writes a prefab that may hold instances of the earlier ones. Every file uses the same ids.
local function write_prefab(path, earlier)
    local items, links, order = {}, {}, {}
    for i = 1, random(4) do
        local id = random(4) > 1 and "n" .. i or nil
        local inner = earlier[1] and maybe(pick(earlier))
        items[i] = { item = { id = id, name = maybe("n" .. random(3)), prefab = inner and inner.path }, inner = inner }
        items[i].link = id or "#" .. i - 1
        links[#links + 1] = items[i].link
        if inner then links[#links + 1] = items[i].link .. "/" .. pick(inner.links) end
        table.insert(order, random(4) == 1 and random(i) or i, items[i]) -- so that some children come first
    end
    local entities = {}
    for i, entry in ipairs(order) do
        entry.item.parent = i > 1 and random(5) > 1 and order[random(i - 1)].link or nil
    end
    for i, entry in ipairs(items) do
        entry.item.components = random_patch(links)
        entry.item.overrides = entry.inner and { [pick(entry.inner.links)] = random_patch(links) }
        entities[i] = entry.item
    end
    support.write(path, json.encode { entities = entities })
    return { path = path, links = links }
end

local function edit(world)
    local all = world:entities()
    local e, type, choice = pick(all), pick(TYPES), random(14)
    if choice <= 5 then
        world:set(e, type, random_value(type, all))
    elseif choice <= 8 then
        world:remove(e, type)
    elseif choice == 9 then
        world:set_name(e, maybe("n" .. random(3)))
    elseif choice == 10 then
        world:clone(e)
    elseif choice == 11 and world:parent(e) then
        world:destroy(e)
    elseif choice == 12 then
        pcall(world.set_parent, world, e, maybe(pick(all))) -- a cycle is refused
    else
        world:set_parent(world:spawn(), maybe(e))
    end
end

-- The entities by their Serial. Links to those that are dead or not `wanted` are left out, as a scene leaves them.
local function dump(world, wanted)
    local function serial(e) return wanted[e] and world:get(e, "Serial").n or nil end
    local function aim(value) return value and { at = serial(value.at), power = value.power } end
    local all = {}
    for e in pairs(wanted) do
        local links, stats = world:get(e, "Links"), world:get(e, "Stats")
        local row = { name = world:name(e), parent = serial(world:parent(e)), mark = world:has(e, "Mark") }
        row.stats = stats and ecs.copy(stats)
        for i, child in ipairs(world:children(e)) do
            row[i] = serial(child)
        end
        if links then
            row.links = { aim(links.aim), aim(links.pair[1]), aim(links.pair[2]), aim(links.order.aim) or false }
            row.wait, row.threat = links.order.wait, {}
            for key, value in pairs(links.threat) do
                if serial(key) then row.threat[serial(key)] = aim(value) end
            end
        end
        all[serial(e)] = row
    end
    return all
end

local function subtrees(world, tops, set)
    for _, e in ipairs(tops) do
        set[e] = true
        subtrees(world, world:children(e), set)
    end
    return set
end

local T = {}

function T.test_an_edited_world_comes_back()
    local paths, scene, folded = { support.file(), support.file(), support.file() }, support.file(), 0
    for round = 1, ROUNDS do
        math.randomseed(round)
        local world <close> = new_world()
        local loaded <close> = new_world()
        local prefabs = {}
        for i, path in ipairs(paths) do
            prefabs[i] = write_prefab(path, prefabs)
        end
        world:load_scene(paths[3])
        world:instantiate(world:prefab(pick(paths)))
        for _ = 1, random(0, 6) do
            edit(world)
        end
        local all = world:entities()
        for n, e in ipairs(all) do
            world:set(e, "Serial", { n = n })
        end
        local chosen = round % 3 == 0 and { pick(all), pick(all) } or nil
        world:save_scene(scene, chosen)
        loaded:load_scene(scene)
        local expected = dump(world, subtrees(world, chosen or all, {}))
        lu.assertEquals(dump(loaded, subtrees(loaded, loaded:entities(), {})), expected, "round " .. round)
        if support.read(scene):find '"prefab"' then folded = folded + 1 end
    end
    lu.assertTrue(folded > ROUNDS / 4, "too few scenes had an instance")
end

support.run("TestRandomInstances", T)
