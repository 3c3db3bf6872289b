-- Each limit, reached and then passed, in a process that has 2 GB of address space.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

-- A sanitizer's shadow memory alone is larger than the cap.
local capped = os.getenv "TIDE_CAPPED"
if not capped and not os.getenv "LD_PRELOAD" then
    os.exit(os.execute(("ulimit -v 2097152 && TIDE_CAPPED=1 exec '%s' '%s'"):format(arg[-1], arg[0])) or false)
end

local eq, raises = lu.assertEquals, support.raises
local T = {}
local w, Num, e

function T.setUp()
    w = ecs.new_world()
    Num = w:component("Num", { n = "i32" })
    e = w:spawn { Num = { n = 1 } }
end

function T.tearDown() w:close() end

-- The call raises, leaves the state as it was, and keeps no memory to speak of.
local function refused(text, fn, ...)
    local hash, memory = w:hash(), w:memory().total
    raises(text, fn, ...)
    eq(w:hash(), hash)
    lu.assertTrue(w:memory().total < memory + (1 << 20))
end

local function numbered(count, make)
    local list = {}
    for i = 1, count do
        list[i] = make(i)
    end
    return list
end

local function nested(depth, wrap, value)
    for _ = 1, depth do
        value = wrap(value)
    end
    return value
end

function T.test_counts_that_are_huge_negative_or_not_whole()
    local list = support.one(w, { l = ecs.list "i32" }).l
    for _, count in ipairs { 1 << 40, -1, math.maxinteger, math.mininteger, 2.0 ^ 63, 0.5, 0 / 0, math.huge } do
        refused("the number of entities must be", w.spawn_many, w, count, { Num = {} })
        refused("the length of an array must be", ecs.array, "i8", count)
        refused("`threads` must be", ecs.new_world, { threads = count })
        refused("max_steps must be", w.set_fixed_step, w, 1, count)
        refused("out of range", list.insert, list, count, 0)
        refused("out of range", function() list[count] = 0 end)
    end
    refused("takes a sequence", w.spawn, w, { C = { l = { [1 << 40] = 1 } } })
    for _, length in ipairs { (1 << 26) + 1, 1 << 40, -1 } do
        local claim = setmetatable({}, { __len = function() return length end })
        refused("the limit is 67108864", w.spawn, w, { C = { l = claim } })
    end
end

function T.test_times_that_are_negative_or_not_finite()
    for _, time in ipairs { -1, -1e-300, 0 / 0, math.huge, -math.huge } do
        refused("dt must be finite, and not negative", w.step, w, time)
        refused("the fixed step cannot be", w.set_fixed_step, w, time)
        refused("cannot run every", w.system, w, { name = "s", every = time, run = print })
    end
end

function T.test_cyclic_tables()
    local loop = {}
    loop[1] = loop
    local c = support.one(w, { l = ecs.list(ecs.list "i32"), any = "any" }, { any = loop })
    refused("C.l[1][1] is i32 and cannot hold a table", function() c.l = loop end)
    if pcall(w.schema, w) then refused("C.any: it holds a table that contains itself", w.to_json, w) end
    refused("A.x: a type is a handle or a name, not a table", w.component, w, "A", { x = loop })
    refused("a type is a handle or a name, not a table", w.query, w, loop)
    refused("no type may contain itself", w.component, w, "Num", { n = ecs.list(Num) })
end

function T.test_entities() refused("from 0 to 268435455, not 268435456", w.spawn_many, w, 1 << 28) end

function T.test_what_is_within_the_limits_but_not_the_memory()
    lu.skipIf(not capped, "there is no cap")
    local Big = w:component("Big", { bytes = ecs.array("u8", 1 << 24) })
    refused("memory", w.spawn_many, w, (1 << 28) - 1, { Num = {} })
    raises("memory", w.spawn_many, w, 1000, { [Big] = {} })
    eq({ w:count(), w:has(w:spawn { [Big] = {} }, Big) }, { 1, true })
end

function T.test_terms()
    local types = numbered(33, function(i) return w:component("T" .. i, { n = "i8" }) end)
    refused("at most 32 terms", w.query, w, types)
    local last = table.remove(types)
    for _, each in ipairs(types) do
        w:add(e, each)
    end
    eq(select("#", w:query(types):first()), 33)
    types.without = { last }
    refused("at most 32 terms", w.query, w, types)
end

function T.test_observers()
    local calls, wanted
    w:observe(Num, "replace", function()
        calls = calls + 1
        if calls < wanted then w:set(e, Num) end
    end)
    calls, wanted = 0, 64
    w:set(e, Num)
    calls, wanted = 0, 65
    raises("nested more than 64 deep", w.set, w, e, Num)
    eq(calls, 64)
end

function T.test_fixed_steps_and_threads()
    local steps = 0
    w:system { name = "count", phase = "fixed_update", run = function() steps = steps + 1 end }
    w:set_fixed_step(1, 10000)
    w:step(1e12)
    eq(steps, 10000)
    refused("from 1 to 10000, not 10001", w.set_fixed_step, w, 1, 10001)
    ecs.new_world({ threads = 256 }):close()
    refused("from 1 to 256, not 257", ecs.new_world, { threads = 257 })
end

function T.test_types()
    for i = 2, 65472 do
        w:tag("T" .. i)
    end
    refused("65472", w.tag, w, "More")
    eq(w:has(w:spawn { T65472 = true }, "T65472"), true)
end

function T.test_the_size_of_a_type()
    eq(w:component("Big", { bytes = ecs.array("u8", 1 << 24) }).size, 1 << 24)
    refused("16777216 bytes", w.component, w, "Bigger", { big = "Big", more = "u8" })
    refused("16777216 bytes", w.component, w, "Bigger", { rows = ecs.array("Big", 1 << 24) })
end

function T.test_types_within_types()
    local count = 0
    local function wrap(inner)
        count = count + 1
        return w:struct("Level" .. count, { inner = inner })
    end
    refused("64 deep", wrap, nested(64, wrap, "i8"))
    refused("64 deep", nested, 65, ecs.list, "i8")
end

function T.test_fields_and_members()
    local fields = numbered(65536, function(i) return { "f" .. i, "u8" } end)
    eq(w:component("Wide", fields).size, 65536)
    fields[65537] = { "more", "u8" }
    refused("65537 fields; the limit is 65536", w.component, w, "Wider", fields)
    refused("65537 members; the limit is 65536", w.enum, w, "Many", numbered(65537, tostring))
    refused("at most 64 members", w.flags, w, "Bits", numbered(65, tostring))
end

function T.test_tables_within_an_any_in_a_scene()
    lu.skipIf(not pcall(w.schema, w), "this build has no JSON")
    local c = support.one(w, { any = "any" })
    c.any = nested(200, function(inner) return { inner } end)
    w:to_json()
    c.any = { c.any }
    refused("C.any: its tables are nested more than 200 deep", w.to_json, w)
end

function T.test_the_size_of_a_saved_any()
    local text = ("x"):rep(1 << 20)
    local c = support.one(w, { any = "any" }, { any = {} })
    for i = 1, 1025 do
        c.any[i] = text
    end
    refused("C.any: it is larger than 1 GiB", w.save, w, support.file())
end

function T.test_scenes_and_prefabs()
    lu.skipIf(not pcall(w.schema, w), "this build has no JSON")
    refused("nested more than 256 levels deep", w.from_json, w, ("["):rep(1 << 20))

    local function holding(count)
        return function(path)
            local items = ('{ "prefab": "%s" },'):format(path):rep(count)
            return support.file('{ "entities": [' .. items .. "] }")
        end
    end
    local leaf = support.file '{ "entities": [ {} ] }'
    refused("nests prefabs more than 256 deep", w.load_scene, w, nested(300, holding(1), leaf))
    refused("past the limit of 268435456 entities", w.load_scene, w, nested(10, holding(16), leaf))

    local huge = support.file()
    local file = assert(io.open(huge, "wb"))
    assert(file:seek("set", 3 << 30) and file:write " " and file:close()) -- a hole, which takes no disk
    refused("is larger than 2 GiB", w.load_scene, w, huge)
end

function T.test_five_thousand_component_types()
    local types = numbered(5000, function(i) return w:component("T" .. i, { n = { "i32", default = i } }) end)
    local all = {}
    local owners = numbered(5000, function(i)
        all[types[i]] = {}
        return w:spawn { ["T" .. i] = {}, Num = {} }
    end)
    local crowded = w:spawn(all)
    for i = 1, 5000, 100 do
        w:system { name = "s" .. i, query = { types[i] }, each = function(_, t) t.n = -t.n end }
    end
    w:step(1)
    local path, other <close> = support.file(), ecs.new_world()
    w:save(path)
    other:load(path)
    eq({ #other:types(), other:hash(), #support.keys(other:inspect(crowded)) }, { 5001, w:hash(), 5000 })
    for i, owner in ipairs(owners) do
        local n = i % 100 == 1 and -i or i
        eq({ other:get(owner, "T" .. i).n, w:get(crowded, types[i]).n, w:query({ types[i] }):count() }, { n, n, 2 })
    end
    lu.assertTrue(w:destroy(crowded) and w:memory().total < 256 << 20)
end

support.run("limits", T)
