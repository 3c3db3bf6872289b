-- Queries with an `order`.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"
local twins = require "compile.twins"

local eq, raises = lu.assertEquals, support.raises
local T = {}
local world, Hp

function T.setUp()
    world = ecs.new_world()
    Hp = world:component("Hp", { n = "i32" })
end

function T.tearDown() world:close() end

local function listed(q)
    local list = {}
    for e in q:iter() do
        list[#list + 1] = e
    end
    return list
end

-- Few entities are sorted afresh, and many keep their order, so both sizes are tried.
function T.test_every_kind_of_key_sorts_both_ways()
    local inf, nan = math.huge, 0 / 0
    local kinds = {
        { "f64", { -inf, -1.5, -5e-324, { 0.0, -0.0 }, 5e-324, 1, 1 + 2 ^ -52, inf }, { nan, -nan } },
        { "f32", { -inf, -2, { -0.0, 0.0 }, 0.5, inf }, { nan, -nan } },
        { "i64", { math.mininteger, -1, 0, 1 << 53, (1 << 53) + 1, math.maxinteger } },
        { "u64", { 0, 1, math.maxinteger, math.mininteger, -1 } },
        { "i8", { -128, -1, 0, 127 } },
        { "i16", { -32768, -1, 255, 256 } },
        { "u16", { 0, 255, 32768, 65535 } },
        { "u32", { 0, 1 << 31, (1 << 32) - 1 } },
        { "bool", { false, true } },
        { world:enum("Rank", { major = 7, private = -2, captain = 3 }), { "private", "captain", "major" } },
        { "string", { "", "\0", "10", "9", "a", "a\0", "a\0b", "a long prefix, 1", "a long prefix, 2", "\xff" } },
    }
    for number, kind in ipairs(kinds) do
        local Key, entries = world:component("Key" .. number, { value = kind[1] }), {}
        local function add(values, place)
            for _, value in ipairs(type(values) == "table" and values or { values }) do
                entries[#entries + 1] = { e = world:spawn { [Key] = { value = value } }, place = place }
            end
        end
        local rising = world:query { order = { { Key, "value" } } }
        local falling = world:query { order = { { Key, "value", "descending" } } }
        for round = 1, 70 do
            add(kind[3] or {})
            for place = #kind[2], 1, -1 do
                add(kind[2][place], place)
            end
            for sign, q in pairs((round == 2 or round > 68) and { [1] = rising, [-1] = falling } or {}) do
                table.sort(entries, function(a, b)
                    local x, y = a.place and a.place * sign or inf, b.place and b.place * sign or inf
                    return x < y or x == y and a.e < b.e
                end)
                local expected = {}
                for i, entry in ipairs(entries) do
                    expected[i] = entry.e
                end
                eq({ listed(q), q:entities(), (q:first()) }, { expected, expected, expected[1] }, Key.name)
            end
        end
    end
end

function T.test_a_loop_keeps_the_order_that_it_began_with()
    local q = world:query { Hp, order = { { Hp, "n" } } }
    local ids, seen, inner = {}, {}, nil
    for _, n in ipairs { 3, 1, 4, 2 } do
        ids[n] = world:spawn { Hp = { n = n } }
    end
    q:each(function(e, hp)
        seen[#seen + 1] = hp.n
        if e ~= ids[1] then return end
        world:get(ids[4], Hp).n = -4
        world:destroy(ids[2])
        inner = q:entities()
    end)
    eq({ seen, inner }, { { 1, 3, -4 }, { ids[4], ids[1], ids[3] } })
end

function T.test_changes_come_in_order()
    local a, b, c = table.unpack(world:spawn_many(3, { Hp = {} }))
    local q = world:query { changed = { Hp }, order = { { Hp, "n", "descending" } } }
    eq(listed(q), { a, b, c })
    world:get(c, Hp).n, world:get(a, Hp).n = 2, 1
    eq({ listed(q), listed(q) }, { { c, a }, {} })
end

function T.test_keys_follow_migrations_and_failed_reloads()
    local ids = {}
    for i = 1, 200 do
        ids[i] = world:spawn { Hp = { n = 210 - i } }
    end
    local q = world:query { Hp, order = { { Hp, "n" } } }
    eq(q:first(), ids[200])
    world:component("Hp", { wide = "f64", n = "f32" })
    world:get(ids[7], Hp).n = -0.5
    eq(q:first(), ids[7])
    local script = [[
        local world = require("ecs").world()
        world:component("Hp", { n = "u8" })
        world:get(%d, "Hp").n = 255
        assert(world:state("test").q:first() == %d)
        error "undone"
    ]]
    world:get(ids[7], Hp).n, world:state("test").q = 1, q
    raises("undone", world.load_script, world, support.file(script:format(ids[7], ids[200])))
    eq(q:first(), ids[7])
    world:component("Hp", { wide = "f64" })
    for _, use in ipairs { q.first, q.count, q.entities, q.iter } do
        raises("Hp has no field 'n'", use, q)
    end
    world:component("Hp", { n = "i32" })
    eq(#q:entities(), 200)
end

function T.test_wrong_keys_raise()
    local Odd = world:component("Odd", { who = "entity", at = ecs.vec2, bits = world:flags("Bits", { "a" }) })
    for text, order in pairs {
        ["Odd.who"] = { { Odd, "who" } },
        ["Odd.at,"] = { { Odd, "at" } },
        ["Odd.bits"] = { { Odd, "bits" } },
        ["no field 'z'"] = { { Odd, "at.z" } },
        ["'descending'"] = { { Hp, "n", "up" } },
        ["the field"] = { { Hp } },
        ["a table such as"] = { Hp, "n" },
        ["a list of keys"] = "n",
        ["relation"] = { { world:relation("Likes", { n = "i32" }), "n" } },
    } do
        raises(text, world.query, world, { order = order })
    end
end

function T.test_a_sorted_system_runs_in_blocks()
    local outcomes = {}
    for mode, compile in ipairs { false, true } do
        local w <close> = ecs.new_world { compile = compile, threads = 2 }
        local Sprite = w:component("Sprite", { pos = ecs.vec2 })
        for i = 1, 3000 do
            w:spawn { Sprite = { pos = { y = i * 7919 % 1000 } } }
        end
        local last = 0
        local system = w:system {
            name = "draw",
            query = { Sprite, order = { { Sprite, "pos.y" } } },
            each = function(e, sprite)
                last = e
                sprite.pos.y = sprite.pos.y + e % 5
            end,
        }
        w:step(1)
        w:step(1)
        if compile then twins.assert_no_exits(system:info()) end
        outcomes[mode] = { w:hash(), last }
    end
    eq(outcomes[2], outcomes[1])
end

function T.test_compiled_code_sees_its_own_writes_in_the_next_loop()
    local ids, taken = {}, {}
    for i = 1, 300 do
        ids[i] = world:spawn { Hp = { n = i } }
    end
    local q = world:query { Hp, order = { { Hp, "n" } } }
    world:system {
        name = "take",
        run = function()
            for i = 1, 300 do
                local e, hp = q:first()
                taken[i], hp.n = e, hp.n + 1000
            end
        end,
    }
    world:step(1)
    eq(taken, ids)
end

-- Keys come from a small set, so that entities often return to the ones that they had.
function T.test_first_serves_as_a_priority_queue()
    local Job = world:component("Job", { n = "i32", name = "string", tries = "i32" })
    world:component("Done", {})
    local function value() return { n = world:random(5), name = ("x"):rep(world:random(0, 2)) } end
    for _, order in ipairs { { { Job, "n" } }, { { Job, "name", "descending" }, { Job, "n" } } } do
        local q = world:query { Job, without = { "Done" }, order = order }
        local afresh, ids = world:query { without = { "Done" }, order = order }, {}
        for i = 1, 300 do
            ids[i] = world:spawn { Job = value() }
        end
        for round = 1, 1500 do
            local first, job = q:first()
            eq(first, afresh:entities()[1])
            local roll, other = world:random(7), ids[world:random(#ids)]
            if roll == 1 then
                world:destroy(first)
                ids[#ids + 1] = world:spawn { Job = value() }
            elseif roll == 2 then
                world:set(first, "Done")
            elseif roll == 3 then
                job.tries = round
            elseif roll <= 5 then
                world:set(first, Job, value())
            elseif world:has(other, "Done") then
                world:remove(other, "Done")
            elseif world:has(other, Job) then
                world:get(other, Job).n = world:random(5)
            end
            if round % 700 == 0 then eq(listed(q), afresh:entities()) end
        end
        for _, e in ipairs(afresh:entities()) do
            eq(q:first(), e)
            world:destroy(e)
        end
        lu.assertNil(q:first())
    end
end

support.run("order", T)
