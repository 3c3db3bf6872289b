-- A world comes back whole from a snapshot or a save, and plays on the same. A damaged save is refused.
local ecs = require "ecs"
local json = require "dkjson"
local lu = require "luaunit"
local sample = require "saves.sample"
local support = require "support"

local eq, file, read, write = lu.assertEquals, support.file, support.read, support.write
local T = {}
local w

function T.setUp() w = sample.world() end

local function saved(from)
    local path = file()
    from:save(path)
    return path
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
    local g = sample.world()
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
    lu.skipIf(os.getenv "TIDE_NO_SHELL" ~= nil, "this starts Lua through a POSIX shell")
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

function T.test_load_migrates_and_reports_what_it_dropped()
    w:component("Unit", { hp = "i32", nick = "string", old = "bool", cache = { "i32", transient = true }, nap = "i32" })
    local e = w:spawn { Unit = { hp = 300, nick = "al", old = true, cache = 5, nap = 6 } }
    w:component("Unit", { hp = "i32", nick = "string", old = "bool", cache = { "i32", transient = true } })
    local path, newer, narrow = saved(w), sample.world(), sample.world()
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
        local other = sample.world()
        other:load(path)
        eq(other:get(e, "Box").v, "good")
    end
    w:restore(snap)
    lu.assertError(w.save, w, path .. "/inside-a-file")
    lu.assertError(w.save_scene, w, path .. "/inside-a-file")
end

function T.test_a_flipped_bit_is_refused()
    w:set_parent(sample.spawn_every_kind(w), w:spawn { Pos = {} })
    local bytes, path = read(saved(w)), file()
    for at = 1, #bytes, #bytes // 100 + 1 do
        write(path, bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 1 << at % 8) .. bytes:sub(at + 1))
        local target <close> = sample.world()
        target:spawn { Pos = { x = 4 } }
        local before, hash = dump(target), target:hash()
        lu.assertError(target.load, target, path)
        eq({ target:hash(), dump(target) }, { hash, before })
    end
end

support.run("round trip", T)
