-- Values of type `any`: identity, defaults, plain data as state, how long they live, and saving them.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq, raises, collect = lu.assertEquals, support.raises, support.collect
local T = {}
local w, weak

local function world()
    local new = ecs.new_world()
    new:component("Box", { v = "any" })
    new:event("Sent", { v = "any" })
    return new
end

function T.setUp()
    w, weak = world(), setmetatable({}, { __mode = "v" })
end

local function boxed(value) return w:spawn { Box = { v = value } } end

local function watched(name)
    local value = setmetatable({ name = name }, {})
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

local function value_of(e, within) return (within or w):get(e, "Box").v end

function T.test_plain_data_is_hashed_and_rolled_back_whether_or_not_it_has_been_read()
    local e = boxed { ammo = 6, belt = { 1, 2.5, "x" } }
    local hash, snapshot = w:hash(), w:snapshot()
    for _, change in ipairs {
        function(v) v.ammo = 5 end,
        function(v) v.ammo = 6.0 end,
        function(v) v.belt[3] = "y" end,
        function(v) v.belt[4] = print end,
        function(v) v[print] = 1 end,
    } do
        change(value_of(e))
        lu.assertNotEquals(w:hash(), hash)
        w:restore(snapshot)
        eq(w:hash(), hash)
        eq(value_of(e), { ammo = 6, belt = { 1, 2.5, "x" } })
        eq(w:hash(), hash)
    end
    w:get(e, "Box").v = 1
    hash = w:hash()
    w:get(e, "Box").v = 2
    lu.assertNotEquals(w:hash(), hash)
end

function T.test_worlds_restored_from_one_snapshot_share_only_handles()
    local object, key = setmetatable({}, {}), {}
    local e = boxed { n = 1, object = object, call = print, [object] = true, key = key, [key] = "found" }
    local snapshot, other = w:snapshot(), world()
    other:restore(snapshot)
    local theirs = value_of(e, other)
    theirs.n = 2
    eq({ value_of(e).n, other:hash() == w:hash() }, { 1, false })
    lu.assertTrue(theirs.object == object and theirs.call == print and theirs[object])
    lu.assertTrue(theirs.key ~= key and theirs[theirs.key] == "found")
    other:restore(snapshot)
    eq({ value_of(e, other).n, other:hash() }, { 1, w:hash() })
end

function T.test_each_clone_and_each_of_many_owns_its_plain_data()
    local object, inner = setmetatable({}, {}), {}
    local given = { gold = 0, object = object, a = inner, b = inner }
    local ids, seen = w:spawn_many(3, { Box = { v = given } }), { [given] = true, [inner] = true }
    ids[4], ids[5] = w:spawn_many(1, { Box = { v = given } })[1], w:clone(ids[1])
    given.gold = 9
    for _, e in ipairs(ids) do
        local v = value_of(e)
        lu.assertTrue(v.gold == 0 and v.object == object and v.a == v.b and not seen[v] and not seen[v.a])
        seen[v], seen[v.a] = true, true
    end
end

function T.test_the_clone_of_a_tree_shares_within_itself_and_its_observers_can_read_it()
    local shared, heard = { n = 1 }, {}
    local parent = boxed(shared)
    w:set_parent(boxed { shared }, parent)
    w:observe("Box", "add", function(_, box) heard[#heard + 1] = box.v end)
    local twin = w:clone(parent)
    lu.assertNotIs(value_of(twin), shared)
    lu.assertIs(value_of(w:children(twin)[1])[1], value_of(twin))
    eq(heard, { shared, { shared } })
end

-- Tables that refer to each other at random, in every kind of place that can hold an `any`.
local function tangled_world(seed)
    math.randomseed(seed)
    local new, tables = world(), {}
    local function any_table() return tables[math.random(#tables)] end
    for i = 1, 12 do
        tables[i] = { id = i, text = ("x"):rep(math.random(0, 80)) }
    end
    for _ = 1, 20 do
        any_table()[({ 1, 2, "a", "b", 0.5, true })[math.random(6)]] = any_table()
    end
    local Either = new:variant("Either", { { "none", "i8" }, { "some", "any" } })
    new:resource(
        "All",
        { list = ecs.list "any", map = ecs.map("i32", "any"), either = Either, row = ecs.array("any", 1) }
    )
    new:set_resource("All", {
        list = { any_table(), any_table() },
        map = { any_table() },
        either = { some = any_table() },
        row = { any_table() },
    })
    new:spawn { Box = { v = any_table() } }
    new:spawn { Box = { v = any_table() } }
    new:system { name = "read", on = "Sent", run = print }
    new:send("Sent", { v = any_table() })
    return new
end

-- A text that is equal for two worlds if their tables have the same content, and are shared alike.
local function shape(of)
    local numbers, count, out = {}, 0, {}
    local function visit(value)
        if type(value) == "table" and not numbers[value] then
            count = count + 1
            numbers[value] = count
            for _, key in ipairs { "id", "text", 1, 2, "a", "b", 0.5, true } do
                visit(value[key])
            end
        end
        out[#out + 1] = numbers[value] and "#" .. numbers[value] or tostring(value)
    end
    local all = of:resource "All"
    visit { all.list[1], all.list[2], a = all.map[1], b = all.either.some, id = all.row[1] }
    for _, e in ipairs(of:entities()) do
        visit(value_of(e, of))
    end
    of:system { name = "read", on = "Sent", run = function(sent) visit(sent.v) end }
    of:step(1)
    return table.concat(out, " ")
end

function T.test_tables_that_were_one_are_still_one_after_a_load_or_a_restore()
    local path = support.file()
    for seed = 1, 40 do
        local original <close>, loaded, restored = tangled_world(seed), world(), world()
        original:save(path)
        local bytes = support.read(path)
        loaded:load(path)
        restored:restore(seed % 2 == 0 and original:snapshot() or loaded:snapshot())
        eq({ loaded:hash(), restored:hash() }, { original:hash(), original:hash() })
        loaded:save(path)
        lu.assertTrue(support.read(path) == bytes)
        local expected = shape(original)
        eq({ shape(loaded), shape(restored) }, { expected, expected })
        eq(loaded:hash(), original:hash())
    end
end

function T.test_a_chain_of_any_length_is_state()
    local chain, path = nil, support.file()
    for i = 1, 20000 do
        chain = { next = chain, n = i }
    end
    local e = w:clone(boxed(chain))
    w:restore(w:snapshot())
    w:save(path)
    w:load(path)
    local length, link = 0, value_of(e)
    while link do
        length, link = length + 1, link.next
    end
    eq(length, 20000)
end

function T.test_the_users_of_a_default_stay_apart_and_hash_as_if_they_had_read_it()
    local Bag = w:component("Bag", { v = { "any", default = { items = {}, object = setmetatable({}, {}) } } })
    local a, b = w:spawn { Bag = {} }, w:spawn { Bag = {} }
    local hash, snapshot = w:hash(), w:snapshot()
    for _ = 1, 2 do
        local first, second = w:get(a, Bag).v, w:get(b, Bag).v
        eq(w:hash(), hash)
        lu.assertTrue(first.items ~= second.items and first.object ~= second.object)
        first.items[1], first.object.changed = "rope", true
        w:restore(snapshot)
    end
    lu.assertNil(w:get(w:spawn { Bag = {} }, Bag).v.object.changed)
end

function T.test_a_failed_script_or_startup_system_leaves_plain_data_as_it_was()
    local unread = w:clone(boxed { n = 1 })
    local fresh = w:spawn { [w:component("Bag", { v = { "any", default = { n = 1 } } })] = {} }
    local inner = { "rope" }
    local held = { n = 1, items = inner, gone = "soon" }
    local e = boxed(held)
    local meddle = ([[local w = require("ecs").world()
        local v = w:get(%d, "Box").v
        v.n, v.items[2], v.gone, v.extra = 2, "key", nil, true
        v.items = {}
        w:get(%d, "Box").v.n, w:get(%d, "Bag").v.n = 2, 2
        %%s error "late"]]):format(e, unread, fresh)
    w:on_error(function() end)
    for _, also in ipairs { "", "w:spawn()" } do
        raises("late", w.load_script, w, support.file(meddle:format(also)))
        w:system { name = "start" .. also, phase = "startup", run = assert(load(meddle:format(also))) }
        w:step(1)
    end
    eq(
        { held, value_of(unread), w:get(fresh, "Bag").v },
        { { n = 1, items = { "rope" }, gone = "soon" }, { n = 1 }, { n = 1 } }
    )
    lu.assertTrue(value_of(e) == held and held.items == inner)
end

function T.test_a_finalizer_may_read_what_is_being_thawed()
    local shared, ids = { "shared" }, {}
    for i = 1, 300 do
        ids[i] = boxed { shared = shared, text = "text " .. i }
    end
    local snapshot = w:snapshot()
    for round = 1, 20 do
        w:restore(snapshot)
        local seen = {}
        for _ = 1, 10 do
            setmetatable({}, { __gc = function() seen[value_of(ids[round + 1]).shared] = true end })
        end
        seen[value_of(ids[1]).shared] = true
        collect()
        lu.assertNil(next(seen, (next(seen))))
        eq(value_of(ids[300]).text, "text 300")
    end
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
    local loaded = w:get(e, "Box").v
    eq({ loaded, math.type(loaded[2]) }, { value, "float" })
    lu.assertIs(w:get(e, "Box").v, loaded)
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
    local box, path = w:get(boxed(), "Box"), support.file()
    for text, value in pairs {
        ["a function"] = { a = print, b = io.stdout },
        ["a metatable"] = setmetatable({}, {}),
        ["a key"] = { [{}] = 1 },
    } do
        box.v = value
        lu.assertStrContains(raises(text, w.save, w, path), "Box.v")
    end
end

support.run("any", T)
