-- Values of type `any`: identity, defaults, how long they live, and saving them.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "api.support"

local eq, raises, collect = lu.assertEquals, support.raises, support.collect
local T = {}
local w, weak

local function world()
    local new = ecs.new_world()
    new:component("Box", { v = "any" })
    return new
end

function T.setUp()
    w, weak = world(), setmetatable({}, { __mode = "v" })
end

local function boxed(value) return w:spawn { Box = { v = value } } end

local function watched(name)
    local value = { name = name }
    weak[name] = value
    return value
end

function T.test_any_lua_value_comes_back_as_itself()
    local box = w:get(boxed(), "Box")
    for _, value in ipairs { false, 1, 1.0, "s", print, w, box, setmetatable({}, {}), coroutine.create(print) } do
        box.v = value
        lu.assertTrue(rawequal(box.v, value) and rawequal(ecs.copy(box).v, value))
        eq(math.type(box.v), math.type(value))
    end
    box.v = nil
    lu.assertNil(box.v)
end

function T.test_a_value_lives_as_long_as_something_holds_it()
    local overwritten, destroyed, kept = boxed(watched "overwritten"), boxed(watched "destroyed"), boxed(watched "kept")
    w:get(overwritten, "Box").v = 1
    w:destroy(destroyed)
    local held = { w:snapshot() }
    w:destroy(kept)
    collect()
    eq(support.keys(weak), { "kept" })
    table.remove(held)
    collect()
    eq(weak, {})
end

function T.test_clones_and_snapshots_share_it_and_the_hash_ignores_it()
    local value = {}
    local e = boxed(value)
    local hash, snapshot = w:hash(), w:snapshot()
    w:get(e, "Box").v = "other"
    eq(w:hash(), hash)
    w:restore(snapshot)
    lu.assertIs(w:get(w:clone(e), "Box").v, value)
end

function T.test_a_snapshot_carries_values_into_other_worlds_after_its_own_is_gone()
    local e = boxed(watched "value")
    for _ = 1, 3 do
        local snapshot = w:snapshot()
        w:close()
        w = nil
        collect()
        w = world()
        w:restore(snapshot)
    end
    collect()
    eq(w:get(e, "Box").v, { name = "value" })
    lu.assertIs(w:get(e, "Box").v, weak.value)
end

function T.test_going_back_and_forth_between_worlds_holds_memory_flat()
    local e = boxed {}
    local function try_futures()
        for _ = 1, 200 do
            local future <close> = world()
            future:restore(w:snapshot())
            future:get(e, "Box").v = {}
            w:restore(future:snapshot())
            collect()
        end
        return collectgarbage "count"
    end
    lu.assertAlmostEquals(try_futures(), try_futures(), 20)
end

function T.test_each_value_gets_a_deep_copy_of_a_default_table()
    local class = {}
    local default = setmetatable({ inner = { n = 1 } }, class)
    default.self = default
    local Inner = w:struct("Inner", { bag = { "any", default = default } })
    local Outer = w:component("Outer", { inner = Inner, l = { ecs.list "any", default = { {} } } })
    default.inner.n = 2
    Inner.fields[1].default.inner.n = 3
    local ids, seen = w:spawn_many(3, { Outer = {} }), {}
    ids[4] = w:spawn()
    w:set(ids[4], Outer)
    local twin = w:clone(ids[1])
    for _, e in ipairs(ids) do
        local outer = w:get(e, Outer)
        local bag = outer.inner.bag
        lu.assertTrue(bag.inner.n == 1 and bag.self == bag and getmetatable(bag) == class and bag == outer.inner.bag)
        lu.assertNil(seen[bag.inner] or seen[outer.l[1]])
        seen[bag.inner], seen[outer.l[1]] = true, true
    end
    lu.assertIs(w:get(twin, Outer).inner.bag, w:get(ids[1], Outer).inner.bag)
end

function T.test_plain_data_survives_a_save_and_is_then_held_by_identity()
    local value, path = { 1, 2.0, "a\0b", { deep = { true } }, [true] = false, [0.5] = math.mininteger }, support.file()
    local e = boxed(value)
    w:save(path)
    w = world()
    w:load(path)
    local twin = w:clone(e)
    local loaded = w:get(e, "Box").v
    eq({ loaded, math.type(loaded[2]) }, { value, "float" })
    lu.assertIs(w:get(twin, "Box").v, loaded)
    loaded.later = 1
    w:save(path)
    w:load(path)
    eq(w:get(e, "Box").v.later, 1)
end

function T.test_a_loaded_type_still_copies_its_default()
    local path = support.file()
    w:spawn { [w:component("Bag", { v = { "any", default = { 1 } } })] = {} }
    w:save(path)
    w = world()
    w:load(path)
    lu.assertNotIs(w:get(w:spawn { Bag = {} }, "Bag").v, w:get(w:spawn { Bag = {} }, "Bag").v)
end

function T.test_a_save_does_not_depend_on_how_a_table_was_built()
    local function saved(from, to, step)
        local value, path = {}, support.file()
        for i = from, to, step do
            value["k" .. i], value[i * 1000] = i, i
        end
        w = world()
        boxed(value)
        w:save(path)
        return support.read(path)
    end
    lu.assertTrue(saved(1, 100, 1) == saved(100, 1, -1))
end

function T.test_saving_names_what_is_not_plain_data()
    local box, path, cycle, deep = w:get(boxed(), "Box"), support.file(), {}, {}
    cycle.a, cycle.b = cycle, cycle
    for _ = 1, 300 do
        deep = { deep }
    end
    for text, value in pairs {
        ["a function"] = { a = print, b = io.stdout },
        ["a metatable"] = setmetatable({}, {}),
        ["contains itself"] = cycle,
        ["200 deep"] = deep,
        ["a key"] = { [{}] = 1 },
    } do
        box.v = value
        lu.assertStrContains(raises(text, w.save, w, path), "Box.v")
    end
end

support.run("any", T)
