-- Snapshots, hashes, replay, binary saves, scenes, prefabs and schemas. Needs dkjson.
local lu = require "luaunit"
local ecs = require "ecs"
local support = require "api.support"
local json = require "dkjson"

local eq, file, read, write = lu.assertEquals, support.file, support.read, support.write
local T = {}
local w

local function world()
    local new = ecs.new_world()
    new:component("Pos", { x = "f32", y = "f64" })
    new:component("Link", { to = "entity", all = ecs.list("entity") })
    new:tag("Mark")
    new:resource("Score", { n = "i64" })
    return new
end

function T.setUp() w = world() end

local function saved(from)
    local path = file()
    from:save(path)
    return path
end

local function parse(text)
    local value, at, err = json.decode(text)
    lu.assertNil(err)
    lu.assertNil(text:find("%S", at))
    return value
end

-- Everything a script can read, without the help of `hash`.
local function dump(from)
    local all = { time = from:time(), frame = from:frame() }
    for name, r in pairs(from:resources()) do
        all[name] = ecs.copy(r)
    end
    for _, e in ipairs(from:entities()) do
        local item = { from:children(e), name = from:name(e), parent = from:parent(e) }
        for name, r in pairs(from:inspect(e)) do
            item[name] = r == true or ecs.copy(r)
        end
        all[tostring(e)] = item
    end
    return all
end

-- A game whose outcome depends on order, ids, events, change marks and timers. It keeps nothing in Lua.
local function game()
    local g = world()
    local function mix(n) g:resource("Score").n = g:resource("Score").n * 31 + n end
    g:event("Ping", { n = "i32" })
    g:set_fixed_step(0.3125, 8)
    g:system { name = "hear", on = "Ping", run = function(ping) mix(ping.n) end }
    g:system { name = "watch", query = { "Pos", changed = { "Pos" } }, each = function(e) mix(e) end }
    g:system {
        name = "drift",
        phase = "fixed_update",
        query = { "Pos", with = { "Mark" } },
        each = function(_, p, dt) p.x = p.x + dt end,
    }
    g:system { name = "breed", every = 0.625, run = function() g:spawn_many(40, { Pos = { y = g:frame() } }) end }
    g:system {
        name = "churn",
        query = { "Pos" },
        each = function(e)
            mix(e)
            local roll = (g:resource("Score").n >> 20) % 23
            if roll == 0 then
                g:destroy(e)
            elseif roll < 4 then
                g:add(e, "Mark")
            elseif roll < 7 then
                g:remove(e, "Mark")
            end
            if roll == 9 then g:send("Ping", { n = g:frame() }) end
        end,
    }
    return g
end

local function play(g, frames)
    local trail = {}
    for i = 1, frames do
        g:step(0.125)
        trail[i] = { g:resource("Score").n, g:count(), g:hash() }
    end
    return trail
end

local function started()
    local g = game()
    g:spawn_many(400, { Pos = {} })
    play(g, 7)
    g:send("Ping", { n = 99 })
    return g
end

if arg[1] == "--replay" then -- the second process of test_replay_is_the_same_in_another_process
    write(arg[2], json.encode(play(started(), 5)))
    os.exit(true)
end

function T.test_restore_goes_back_and_can_be_repeated()
    w:destroy(w:spawn())
    local top, kid = w:spawn { Pos = { x = 1 } }, w:spawn { Mark = true }
    w:set(top, "Link", { all = { kid } })
    w:set_parent(kid, top)
    w:set_name(kid, "kid")
    local kept, before, hash, snap = w:get(top, "Pos"), dump(w), w:hash(), w:snapshot()
    local following = w:spawn()
    for round = 1, 3 do
        kept.x, w:resource("Score").n = 5, round
        w:get(top, "Link").all:push(top)
        w:destroy(kid)
        w:step(1)
        w:restore(snap)
        eq({ w:hash(), dump(w), kept.x, w:find("kid"), w:alive(following) }, { hash, before, 1, kid, false })
        eq(w:spawn(), following)
    end
end

function T.test_a_restored_world_is_usable_and_no_observer_fires()
    local e = w:spawn { Pos = { x = 1 } }
    local snap, path, fired = w:snapshot(), saved(w), 0
    for _, kind in ipairs { "add", "replace", "remove" } do
        w:observe("Pos", kind, function() fired = fired + 1 end)
    end
    local q = w:query { "Pos" }
    for _, back in ipairs { function() w:restore(snap) end, function() w:load(path) end } do
        w:component("Later", { s = "string" })
        local lost = w:get(w:spawn { Pos = {}, Later = { s = "gone" } }, "Later")
        w:destroy(e)
        fired = 0
        back()
        lu.assertError(function() return lost.s end)
        w:set(e, w:component("Later", { s = "string" }), { s = "here" })
        eq({ fired, q:entities(), w:query { "Later" }:entities(), w:get(e, "Later").s }, { 0, { e }, { e }, "here" })
    end
end

function T.test_replay_after_restore_and_after_load()
    local g = started()
    local snap, path = g:snapshot(), saved(g)
    local trail, final = play(g, 12), dump(g)
    g:restore(snap)
    eq({ play(g, 12), dump(g) }, { trail, final })
    local fresh = game()
    fresh:load(path)
    eq({ play(fresh, 12), dump(fresh) }, { trail, final })
end

function T.test_replay_is_the_same_in_another_process()
    local words, out = { arg[0], "--replay" }, file()
    for i = -1, -math.huge, -1 do
        if not arg[i] then break end
        table.insert(words, 1, arg[i])
    end
    words[#words + 1] = out
    for i, word in ipairs(words) do
        words[i] = "'" .. word:gsub("'", "'\\''") .. "'"
    end
    lu.assertTrue(os.execute(table.concat(words, " ")))
    eq(read(out), json.encode(play(started(), 5)))
end

local function declare_every_kind(to)
    to:component("All", {
        b = "bool",
        s = "string",
        e = to:enum("Mood", { "calm", "wild" }),
        f = to:flags("Can", { "swim", "fly" }),
        a = ecs.array("i8", 2),
        l = ecs.list("Pos"),
        set = ecs.set("string"),
        m = ecs.map("i32", "string"),
        v = to:variant("Shape", { { "at", "Pos" }, { "link", "Link" } }),
        x = "any",
        cache = { "i32", transient = true },
        hint = { "i32", max = 1 },
    })
    return to
end

local function spawn_every_kind()
    local e = declare_every_kind(w):spawn()
    w:set(e, "All", {
        b = true,
        s = 'é"\\\n',
        e = "wild",
        f = { "fly" },
        a = { -1, 2 },
        l = { { x = 1.5 } },
        cache = 5,
        set = { "k" },
        m = { [7] = "seven" },
        v = { link = { to = e } },
        x = { list = { 1, "two" } },
        hint = 99,
    })
    w:set_name(e, "all")
    return e
end

local function check_every_kind(from)
    local e = from:find("all")
    local r = from:get(e, "All")
    eq({ r.b, r.s, r.e, r.f.swim, r.f.fly, ecs.copy(r.a), ecs.copy(r.l), r.set.k, r.m[7], r.x, r.hint, r.v.link.to }, {
        true,
        'é"\\\n',
        "wild",
        false,
        true,
        { -1, 2 },
        { { x = 1.5, y = 0 } },
        true,
        "seven",
        { list = { 1, "two" } },
        99,
        e,
    })
    return r
end

function T.test_load_migrates_and_reports_what_it_dropped()
    w:component("Unit", { hp = "i32", nick = "string", old = "bool", cache = { "i32", transient = true }, nap = "i32" })
    local e = w:spawn { Unit = { hp = 300, nick = "al", old = true, cache = 5, nap = 6 } }
    w:component("Unit", { hp = "i32", nick = "string", old = "bool", cache = { "i32", transient = true } })
    local path, newer, narrow = saved(w), world(), world()
    newer:component("Unit", {
        hp = "f64",
        title = { "string", was = "nick" },
        cache = { "i32", transient = true },
        nap = { "i32", default = 1 },
    })
    eq(newer:load(path), { "Unit.old" })
    eq(ecs.copy(newer:get(e, "Unit")), { hp = 300, title = "al", cache = 0, nap = 1 })
    narrow:component("Unit", { hp = "u8" })
    narrow:spawn { Unit = { hp = 1 } }
    local before = dump(narrow)
    lu.assertErrorMsgContains("Unit.hp", narrow.load, narrow, path)
    eq(dump(narrow), before)
end

function T.test_a_save_that_raises_keeps_the_old_file()
    w:component("Box", { v = "any" })
    local e = w:spawn { Box = { v = "good" } }
    local path, snap = saved(w), w:snapshot()
    for _, bad in ipairs { print, { inner = coroutine.create(print) }, io.stdout } do
        w:get(e, "Box").v = bad
        lu.assertError(w.save, w, path)
        lu.assertError(w.to_json, w)
        local other = world()
        other:load(path)
        eq(other:get(e, "Box").v, "good")
    end
    w:restore(snap)
    lu.assertError(w.save, w, path .. "/inside-a-file")
    lu.assertError(w.save_scene, w, path .. "/inside-a-file")
end

function T.test_a_flipped_bit_is_refused()
    w:set_parent(spawn_every_kind(), w:spawn { Pos = {} })
    local bytes, path = read(saved(w)), file()
    for at = 1, #bytes, #bytes // 100 + 1 do
        write(path, bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 1 << at % 8) .. bytes:sub(at + 1))
        local target <close> = world()
        target:spawn { Pos = { x = 4 } }
        local before, hash = dump(target), target:hash()
        lu.assertError(target.load, target, path)
        eq({ target:hash(), dump(target) }, { hash, before })
    end
end

function T.test_extreme_numbers_survive_saves_and_scenes()
    local values = {
        i = { math.mininteger, math.maxinteger, (1 << 53) + 1 },
        u = { math.maxinteger },
        d = { math.huge, -math.huge, 0.1 + 0.2, 5e-324, 1.7976931348623157e308 },
        f = { 0.1, 16777215, math.huge },
    }
    local fields = { i = ecs.list("i64"), u = ecs.list("u64"), d = ecs.list("f64"), f = ecs.list("f32"), nan = "f64" }
    local e = w:spawn { [w:component("Edge", fields)] = values }
    local want = ecs.copy(w:get(e, "Edge"))
    w:get(e, "Edge").nan = 0 / 0
    parse(w:to_json())
    for call, source in pairs { load = saved(w), from_json = w:to_json() } do
        local other = world()
        other:component("Edge", fields)
        other[call](other, source)
        local got = ecs.copy(other:get(other:entities()[1], "Edge"))
        lu.assertNaN(got.nan)
        got.nan = 0
        eq(got, want)
    end
end

function T.test_a_handwritten_scene_is_added_with_links_resolved()
    local old, seen = w:spawn { Pos = {} }, {}
    w:observe("Link", "add", function(_, link) seen[#seen + 1] = w:get(link.to, "Pos").x end)
    local text = [[{ "format": 1, "resources": { "Score": { "n": 9007199254740993 } }, "entities": [
    { "id": "dog", "components": { "Link": { "to": "man", "all": ["dog", "man"] } } },
    { "id": "man", "name": "Man", "components": { "Pos": { "x": 1.5 }, "Mark": true } },
    { "id": "hat", "parent": "man" }, {} ] }]]
    local first = w:from_json(text)
    eq(w:resource("Score").n, (1 << 53) + 1)
    for _, id in ipairs { first, w:load_scene(file(text)) } do
        eq(ecs.copy(w:get(id.dog, "Link")), { to = id.man, all = { id.dog, id.man } })
        eq({ w:children(id.man), w:name(id.man), w:has(id.man, "Mark") }, { { id.hat }, "Man", true })
    end
    eq({ w:count(), w:alive(old), seen, w:from_json("{}") }, { 9, true, { 1.5, 1.5 }, {} })
end

function T.test_scenes_round_trip_every_kind_and_the_tree()
    local e, a, b = spawn_every_kind(), w:spawn { Pos = { x = 1 } }, w:spawn { Pos = { x = 2 } }
    w:set_parent(b, e)
    w:set_parent(a, e)
    local path, other = file(), declare_every_kind(world())
    w:save_scene(path)
    eq(#parse(read(path)).entities, 3)
    eq(#parse(w:to_json { w:spawn { Mark = true } }).entities, 1)
    other:spawn_many(10, { Mark = true })
    other:load_scene(path)
    local kids = other:children(other:find("all"))
    eq({ check_every_kind(other).cache, other:count() }, { 0, 13 })
    eq({ other:get(kids[1], "Pos").x, other:get(kids[2], "Pos").x }, { 2, 1 })
end

function T.test_a_scene_with_a_bom_loads()
    local text = '{\r\n"entities": [ { "id": "a", "components": { "Pos": { "x": 2 } } } ]\r\n}\r\n'
    eq(w:get(w:load_scene(file(text)).a, "Pos").x, 2)
    eq(w:get(w:load_scene(file("\239\187\191" .. text)).a, "Pos").x, 2)
end

function T.test_prefabs_are_read_once_and_instances_are_separate()
    local path = file [[{ "entities": [ { "id": "body", "components": { "Pos": { "x": 1 }, "Link": { "to": "tail" } } },
    { "id": "tail", "parent": "body", "components": { "Link": { "all": ["body"] } } } ] }]]
    local nested = w:load_scene(file(json.encode {
        entities = {
            { id = "owner" },
            { id = "pet", parent = "owner", prefab = path, components = { Mark = true } },
        },
    }))
    eq({ w:parent(nested.pet), w:has(nested.pet, "Mark"), w:get(nested.pet, "Pos").x }, { nested.owner, true, 1 })
    local prefab = w:prefab(path)
    write(path, "changed")
    for _, x in ipairs { 5, 1 } do
        local body, id = w:instantiate(prefab, x == 5 and { Pos = { x = 5 } } or nil)
        eq(
            { id.body, w:get(body, "Link").to, w:children(body), w:get(body, "Pos").x },
            { body, id.tail, { id.tail }, x }
        )
        eq({ ecs.copy(w:get(id.tail, "Link").all), w:has(id.tail, "Pos") }, { { body }, false })
        w:get(id.tail, "Link").all:clear()
    end
    lu.assertError(w.instantiate, w, prefab, { Pos = { z = 1 } })
    eq(w:count(), 7)
end

support.run("saves and scenes", T)
