-- Random scenes in random styles are loaded, changed and saved, again and again. The file must load to the same world,
-- and keep the text of everything that was not touched.

local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local random = math.random
local ROUNDS = 100 * (tonumber(os.getenv "TIDE_LONG") or 1)

local function pick(list) return list[random(#list)] end
local function chance(one_in) return random(one_in) == 1 end

local function new_world()
    local world = ecs.new_world()
    world:tag "Mark"
    world:component("Serial", { n = "i32" }) -- tells roots apart across a load
    world:component("Stats", {
        hp = { "i32", default = 2 },
        speed = "f32",
        side = world:enum("Side", { "friend", "foe" }),
        bag = ecs.list "i32",
        counts = ecs.map("string", "i32"),
        note = "any",
    })
    world:component("Links", { to = "entity", threat = ecs.map("entity", "i32") })
    world:resource("Score", { points = "i32", leader = "entity" })
    return world
end

local serial = 0
local function next_serial()
    serial = serial + 1
    return serial
end

local function random_style()
    return {
        line = pick { "\n", "\r\n" },
        indent = pick { "  ", "    ", "\t" },
        colon = pick { ": ", ":", " : " },
        pad = pick { "", " " },
        trailing = chance(3),
        broken = random(0, 5),
    }
end

-- Entries are texts, or pairs of a key and a text, whose order is shuffled.
local function container(style, depth, brackets, entries)
    local lines, broken = {}, depth < style.broken and #entries > 0
    for i = brackets == "{}" and #entries or 0, 2, -1 do
        local j = random(i)
        entries[i], entries[j] = entries[j], entries[i]
    end
    local margin = style.line .. style.indent:rep(depth + 1)
    for i, entry in ipairs(entries) do
        local text = type(entry) == "table" and '"' .. entry[1] .. '"' .. style.colon .. entry[2] or entry
        if chance(12) then text = ("/* note %d */ "):format(next_serial()) .. text end
        if i < #entries or style.trailing then text = text .. "," end
        if broken and chance(8) then text = text .. (" // note %d"):format(next_serial()) end
        lines[i] = text
    end
    local open, close = brackets:sub(1, 1), brackets:sub(2)
    if not broken then return open .. style.pad .. table.concat(lines, style.pad) .. style.pad .. close end
    return open .. margin .. table.concat(lines, margin) .. style.line .. style.indent:rep(depth) .. close
end

local function some(entries)
    local kept = {}
    for _, entry in ipairs(entries) do
        if chance(2) then kept[#kept + 1] = entry end
    end
    return kept
end

local function random_components(style, depth, links, root)
    local function object(entries) return container(style, depth + 1, "{}", some(entries)) end
    local stats = object {
        { "hp", pick { "2", "7", "1e1" } },
        { "speed", pick { "1.50", "0", "-2.0" } },
        { "side", pick { '"friend"', '"foe"', "1" } },
        { "bag", container(style, depth + 2, "[]", some { "1", "2", "3" }) },
        { "counts", container(style, depth + 2, "{}", some { { "a", "1" }, { "b", "2" } }) },
        { "note", pick { "null", '{"x":[1,2.0]}', '"hi"' } },
        { "unheard_of", "[0]" },
    }
    local entries = some {
        { "Mark", pick { "true", "{}", "null" } },
        { "Stats", chance(8) and "true" or stats },
        { "Links", object { { "to", '"' .. pick(links) .. '"' }, { "threat", '{"' .. pick(links) .. '":3}' } } },
        { "Unknown", '{ "kept": 1 }' },
    }
    if root then entries[#entries + 1] = { "Serial", '{"n":' .. next_serial() .. "}" } end
    return container(style, depth, "{}", entries)
end

-- Returns the file, the names of its members, and the text of each item that has an id. A prefab has one root.
local function random_scene(prefabs, is_prefab)
    local style, nodes, names, items, texts = random_style(), {}, {}, {}, {}
    for i = 1, random(1, is_prefab and 4 or 7) do
        local node = { id = not chance(4) and "n" .. next_serial() or nil, at = #names + 1 }
        node.prefab = #prefabs > 0 and chance(2) and pick(prefabs) or nil
        node.parent = i > 1 and (is_prefab or chance(2)) and pick(names) or nil
        names[#names + 1] = node.id or "#" .. i - 1
        for j = 2, node.prefab and #node.prefab.names or 0 do
            names[#names + 1] = names[node.at] .. "/" .. node.prefab.names[j]
        end
        nodes[i] = node
    end
    for i, node in ipairs(nodes) do
        local entries = some { { "name", '"N' .. random(3) .. '"' } }
        local function add(key, text) entries[#entries + 1] = text and { key, text } or nil end
        add("id", node.id and '"' .. node.id .. '"')
        add("parent", node.parent and '"' .. node.parent .. '"')
        add("prefab", node.prefab and '"' .. node.prefab.path:match "[^/\\]+$" .. '"')
        add("components", (not node.parent or not chance(4)) and random_components(style, 3, names, not node.parent))
        if node.prefab and #node.prefab.names > 1 and chance(2) then
            local part = node.prefab.names[random(2, #node.prefab.names)]
            add("overrides", container(style, 3, "{}", { { part, random_components(style, 4, names) } }))
        end
        items[i] = container(style, 2, "{}", entries)
        if node.id then texts[node.id] = items[i] end
    end
    local top = some { { "$schema", '"s.json"' }, { "format", "1" }, { "resources", '{"Score":{"points":4}}' } }
    top[#top + 1] = { "entities", container(style, 1, "[]", items) }
    local path = support.file("// top" .. style.line .. container(style, 0, "{}", top) .. style.line)
    return { path = path, names = names, texts = texts }
end

local function all_entities(world)
    local list = {}
    local function add(e)
        list[#list + 1] = e
        for _, child in ipairs(world:children(e)) do
            add(child)
        end
    end
    local roots = {}
    for _, e in ipairs(world:entities()) do
        if not world:parent(e) then roots[#roots + 1] = e end
    end
    -- An item becomes a root with no Serial if its parent is a part that a prefab has since removed.
    local function serial_of(e) return world:has(e, "Serial") and world:get(e, "Serial").n or 0 end
    table.sort(roots, function(a, b) return serial_of(a) < serial_of(b) end)
    for _, root in ipairs(roots) do
        add(root)
    end
    return list
end

local function dump(world)
    local list, number, lines = all_entities(world), {}, {}
    lu.assertEquals(#list, world:count())
    for i, e in ipairs(list) do
        number[e] = i
    end
    for i, e in ipairs(list) do
        local stats, links, threat = world:get(e, "Stats"), world:get(e, "Links"), {}
        for target, amount in pairs(links and links.threat or {}) do
            if number[target] then threat["e" .. number[target]] = amount end
        end
        lines[i] = {
            name = world:name(e),
            parent = number[world:parent(e) or 0],
            mark = world:has(e, "Mark"),
            stats = stats and ecs.copy(stats),
            links = links and { to = number[links.to or 0], threat = threat },
        }
    end
    local score = world:resource "Score"
    return { lines, score.points, number[score.leader or 0] }
end

local function is_within(world, e, top)
    while e and e ~= top do
        e = world:parent(e)
    end
    return e ~= nil
end

local function ensure(world, e, name)
    if not world:has(e, name) then world:set(e, name, {}) end
    return world:get(e, name)
end

local function make_root(world, e)
    world:set_parent(e, nil)
    world:set(e, "Serial", { n = next_serial() })
end

local CHANGES = {
    function(world, e) ensure(world, e, "Stats").hp = random(3) end,
    function(world, e) ensure(world, e, "Stats").side = pick { "friend", "foe" } end,
    function(world, e) table.insert(ensure(world, e, "Stats").bag, 1, random(9)) end,
    function(world, e) table.remove(ensure(world, e, "Stats").bag) end,
    function(world, e) ensure(world, e, "Stats").counts[pick { "a", "b", "c" }] = chance(2) and random(9) or nil end,
    function(world, e) ensure(world, e, "Stats").note = pick { false, { x = { 1, 3 } }, "ho" } end,
    function(world, e, other) ensure(world, e, "Links").to = other end,
    function(world, e, other) ensure(world, e, "Links").threat[other] = random(9) end,
    function(world, e) world:remove(e, pick { "Mark", "Stats", "Links" }) end,
    function(world, e) world:set(e, "Mark", true) end,
    function(world, e) world:set_name(e, not chance(3) and "N" .. random(3) or nil) end,
    function(world, e) world:destroy(e) end,
    function(world, e) world:set_parent(world:spawn { Stats = { hp = 5 } }, e) end,
    function(world, e) make_root(world, chance(2) and e or world:clone(e)) end,
    function(world, e) world:set_parent(e, world:parent(e)) end,
    function(world, e, other)
        if not is_within(world, other, e) then world:set_parent(e, other) end
    end,
    function(world, e) world:resource("Score").leader = e end,
}
local VALUES_ONLY = 6 -- the first of those, which change one entity and need no ids

local function load(path)
    local world = new_world()
    return world, world:load_scene(path, { unknown = "skip" })
end

local function check_saved(world, path, before)
    world:save_scene(path)
    local after = support.read(path)
    local ok, problem = pcall(function() lu.assertEquals(dump((load(path))), dump(world)) end)
    if not ok then error(("%s\nbefore:\n%s\nafter:\n%s"):format(problem, before, after)) end
    world:save_scene(path)
    lu.assertEquals(support.read(path), after)
    return after
end

local function random_level()
    local prefabs = {}
    for i = 1, random(0, 2) do
        prefabs[i] = random_scene(prefabs, true)
    end
    return random_scene(prefabs, false), prefabs
end

local T = {}

function T.test_any_change_is_saved()
    for round = 1, ROUNDS do
        math.randomseed(round)
        local level = random_level()
        local world, ids = load(level.path)
        local text, snapshot = support.read(level.path), world:snapshot()
        lu.assertEquals(check_saved(world, level.path, text), text)
        for step = 1, 4 do
            for _ = 1, random(4) do
                local list = all_entities(world)
                if #list > 0 then pick(CHANGES)(world, pick(list), pick(list)) end
            end
            text = check_saved(world, level.path, text)
            lu.assertStrContains(text, "// top")
            for id, e in pairs(ids) do
                if world:alive(e) then lu.assertStrContains(text, '"' .. id .. '"') end
            end
            if step == 3 and chance(2) then
                world:restore(snapshot)
                ids = {}
            end
        end
    end
end

function T.test_untouched_text_stays()
    for round = 1, ROUNDS do
        math.randomseed(-round)
        local level = random_level()
        local world, ids = load(level.path)
        local before, id = support.read(level.path), nil
        for name in pairs(ids) do
            id = (not id or name < id) and name or id
        end
        for _ = 1, id and random(3) or 0 do
            CHANGES[random(VALUES_ONLY)](world, ids[id])
        end
        make_root(world, world:spawn {})
        local after = check_saved(world, level.path, before)
        for other, text in pairs(level.texts) do
            if other ~= id then lu.assertStrContains(after, text) end
        end
        for note in before:gmatch "note %d+" do
            if not (id and level.texts[id]:find(note, 1, true)) then lu.assertStrContains(after, note) end
        end
        lu.assertEquals(select(2, after:gsub("unheard_of", "")), select(2, before:gsub("unheard_of", "")))
        if before:find "\r" then lu.assertNil(after:find "[^\r]\n") end
    end
end

-- One world edits and saves a file, and another that has it open, itself or as a prefab, must come to the same.
function T.test_a_reload_gives_what_a_load_would()
    for round = 1, ROUNDS do
        math.randomseed(round + 1000000)
        local level, prefabs = random_level()
        local path = #prefabs > 0 and chance(2) and pick(prefabs).path or level.path
        local game, editor = load(level.path), load(path)
        for _ = 1, random(3) do
            local list = all_entities(editor)
            local change = random(path == level.path and #CHANGES or 13)
            if #list > 1 then CHANGES[change](editor, list[random(2, #list)], pick(list)) end
        end
        local before = support.read(path)
        editor:save_scene(path)
        local loads, fresh = pcall(load, level.path)
        local count = game:reload_scripts()
        lu.assertEquals(count ~= nil, loads)
        if loads then
            local ok, problem = pcall(function() lu.assertEquals(dump(game), dump(fresh)) end)
            if not ok then error(("round %d: %s\n%s\n%s"):format(round, problem, before, support.read(path))) end
        end
    end
end

-- Two worlds change one file. The second save has both changes, or is refused and leaves the file alone.
function T.test_two_editors_lose_nothing()
    local merged = 0
    for round = 1, ROUNDS do
        math.randomseed(round + 2000000)
        local level = random_level()
        local worlds, marks = { load(level.path), (load(level.path)) }, {}
        for i, world in ipairs(worlds) do
            local list = all_entities(world)
            pick(CHANGES)(world, pick(list), pick(list))
            list, marks[i] = all_entities(world), 1000 + i
            if #list == 0 then make_root(world, world:spawn {}) end
            ensure(world, pick(all_entities(world)), "Stats").counts["by" .. i] = marks[i]
        end
        worlds[1]:save_scene(level.path)
        local first = support.read(level.path)
        local saved, problem = pcall(worlds[2].save_scene, worlds[2], level.path)
        if saved then
            merged = merged + 1
            load(level.path)
            lu.assertStrContains(support.read(level.path), '"by1"')
            lu.assertStrContains(support.read(level.path), '"by2"')
        else
            lu.assertStrContains(problem, "on disk")
            lu.assertEquals(support.read(level.path), first)
        end
    end
    lu.assertTrue(merged > ROUNDS / 3, "too few saves were merged")
end

support.run("TestRandomEdits", T)
