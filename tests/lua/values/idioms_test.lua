-- Lua's idioms give on references what they give on tables. Random ones are run on both, and the results compared.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local eq = lu.assertEquals
local T = {}
local ROUNDS = 150 * (tonumber(os.getenv "TIDE_LONG") or 1)

local function copy(value)
    if type(value) ~= "table" then return value end
    local result = {}
    for key, inner in pairs(value) do
        result[key] = copy(inner)
    end
    return result
end

local function pick(list) return list[math.random(#list)] end

-- For each kind of value: the source of a new one, of its places, of its sequences, and of a number that it holds.
local kinds = {}

local function listed(kind, count)
    local parts = {}
    for i = 1, count do
        parts[i] = kind.new()
    end
    return "{ " .. table.concat(parts, ", ") .. " }"
end

kinds.number = {
    new = function() return tostring(math.random(99)) end,
    places = { "c.left.n", "c.right.at.x", "c.row[2].n", "c.ints[1]" },
    lists = { "c.ints" },
    rank = "%s",
}
kinds.vec = {
    new = function() return ("{ x = %d, y = %d }"):format(math.random(99), math.random(99)) end,
    places = { "c.pos", "c.prev", "c.left.at", "c.row[3].at", "c.items[1].at", "c.path[1]", "d.pos", "c.either.one" },
    lists = { "c.path", "c.left.trail", "d.path" },
    rank = "(%s.x * 100 + %s.y)",
}
kinds.item = {
    new = function()
        local text = "{ n = %d, name = 'n%d', at = %s, trail = %s }"
        return text:format(math.random(9999), math.random(9), kinds.vec.new(), listed(kinds.vec, math.random(1, 3)))
    end,
    places = { "c.left", "c.right", "c.row[1]", "c.row[4]", "c.items[1]", "c.items[#c.items]", "c.by.a", "d.by.b" },
    lists = { "c.items", "d.items" },
    arrays = { "c.row" },
    rank = "%s.n",
}
kinds.path = {
    new = function() return listed(kinds.vec, math.random(1, 4)) end,
    places = { "c.path", "d.path", "c.left.trail", "c.items[1].trail", "c.by.a.trail" },
    lists = {},
    rank = "%s[1].x",
}

-- $a, $b and $c are places, $l and $m are lists, $s is a list or an array, and $v is a new value.
local idioms = {
    "$a, $b = $b, $a",
    "$a, $b, $c = $b, $c, $a",
    "$a, $b = $b, $v",
    "$a, $b = $v, $a",
    "local spare = $a; $a = $b; $b = spare",
    "local old = $a; $a = $v; seen[#seen + 1] = rank(old)",
    "local old = $a; $a = old; $a = $v; $b = old",
    "local i, j = $i % #$s + 1, $j % #$s + 1; $s[i], $s[j] = $s[j], $s[i]",
    "for i = 1, #$s // 2 do $s[i], $s[#$s + 1 - i] = $s[#$s + 1 - i], $s[i] end",
    "table.sort($s, function(a, b) return rank(a) < rank(b) end)",
    "table.sort($s, function(a, b) return rank(a) > rank(b) end)",
    "for i = 2, #$s do local v, j = $s[i], i; while j > 1 and rank($s[j - 1]) > rank(v) do"
        .. " $s[j] = $s[j - 1]; j = j - 1 end; $s[j] = v end",
    "table.insert($l, $v)",
    "table.insert($l, $i % (#$l + 1) + 1, $v)",
    "table.insert($l, 1, $l[#$l])",
    "$l[#$l + 1] = $a",
    "if #$l > 1 then seen[#seen + 1] = rank(table.remove($l)) end",
    "if #$l > 1 then table.insert($m, table.remove($l, $i % #$l + 1)) end",
    "if #$l > 1 then local last = $l[#$l]; $l[#$l] = nil; seen[#seen + 1] = rank(last) end",
    "if #$l > 1 then $l[$i % #$l + 1] = $l[#$l]; $l[#$l] = nil end",
    "if #$l > 1 then $l[1], $l[#$l] = $l[#$l], nil end",
    "$l[#$l + 1] = nil",
    "table.move($s, 1, #$s - 1, 2)",
    "table.move($s, 2, #$s, 1)",
    "if #$m < 20 then table.move($l, 1, #$l, #$m + 1, $m) end",
    "local all = { table.unpack($s) }; for i, v in ipairs(all) do $s[#all + 1 - i] = v end",
}

-- The source of a function of one random idiom.
local function random_idiom()
    local kind, idiom
    repeat
        kind, idiom = kinds[pick { "number", "vec", "item", "path" }], pick(idioms)
    until #kind.lists > 0 or not idiom:find "%$[lms]"
    local words = { v = kind.new(), i = math.random(99), j = math.random(99) }
    for name in ("abc"):gmatch "." do
        words[name] = pick(kind.places)
    end
    if #kind.lists > 0 then
        words.l, words.m = pick(kind.lists), pick(kind.lists)
        words.s = pick(math.random(2) == 1 and kind.arrays or kind.lists)
    end
    local text = "local seen = ... local function rank(v) return %s end return function(c, d) %s end"
    return text:format(kind.rank:gsub("%%s", "v"), (idiom:gsub("%$(%a)", words)))
end

local function random_value()
    local vec, item = kinds.vec, kinds.item
    local text = "return { pos = %s, prev = %s, left = %s, right = %s, row = %s, items = %s, path = %s, ints = %s,"
        .. " by = { a = %s, b = %s }, either = { one = %s } }"
    local row, items, path, ints = listed(item, 4), listed(item, 6), listed(vec, 5), listed(kinds.number, 5)
    local source = text:format(
        vec.new(),
        vec.new(),
        item.new(),
        item.new(),
        row,
        items,
        path,
        ints,
        item.new(),
        item.new(),
        vec.new()
    )
    return assert(load(source))()
end

local function new_world(compile)
    local w = ecs.new_world { compile = compile }
    local Vec = w:struct("Vec", { x = "i32", y = "i32" })
    local Item = w:struct("Item", { n = "i32", name = "string", at = Vec, trail = ecs.list(Vec) })
    w:component("C", {
        pos = Vec,
        prev = Vec,
        left = Item,
        right = Item,
        row = ecs.array(Item, 4),
        items = ecs.list(Item),
        path = ecs.list(Vec),
        ints = ecs.list "i32",
        by = ecs.map("string", Item),
        either = w:variant("Either", { { "one", Vec }, { "other", "i32" } }),
    })
    return w
end

local function play(seed, compile)
    math.randomseed(seed)
    local w <close> = new_world(compile)
    local c, d = random_value(), random_value()
    local ref, resource = w:get(w:spawn { C = c }, "C"), (w:set_resource("C", d) or w:resource "C")
    for _ = 1, 12 do
        local source, on_tables, on_references = random_idiom(), {}, {}
        assert(load(source))(on_tables)(c, d)
        c, d = copy(c), copy(d) -- a component holds values, so a table that is stored twice becomes two
        local idiom = assert(load(source))(on_references)
        w:system { name = "idiom", query = { "C" }, each = function(_, own) idiom(own, resource) end }
        w:step(1)
        eq(
            { ecs.copy(ref), ecs.copy(resource), on_references },
            { c, d, on_tables },
            ("seed %d: %s"):format(seed, source)
        )
        if math.random(20) == 1 then collectgarbage() end
    end
end

function T.test_random_idioms_give_what_they_give_on_tables()
    for seed = 1, ROUNDS do
        play(seed, seed % 2 == 0)
    end
end

-- Each kind of element, on enough entities and for enough frames that a system is worth compiling.
function T.test_idioms_on_every_kind_of_element_compiled_or_not()
    local samples = {
        function(w) return w:enum("E", { "a", "b", "c" }), "c", "a", "b" end,
        function(w) return w:flags("F", { "a", "b", "c" }), { "c" }, { "a", "b" }, {} end,
        function(w) return w:variant("V", { { "n", "i32" }, { "s", "string" } }), { n = 1 }, { s = "x" }, { n = 2 } end,
        function(w) return w:struct("S", { x = "i32" }), { x = 1 }, { x = 2 }, { x = 3 } end,
        function() return "string", "one", "two", "three" end,
        function() return "any", { 1 }, false, "x" end,
        function() return "entity", 3, 1, 2 end,
        function() return ecs.array("i32", 2), { 1, 2 }, { 3, 4 }, { 5, 6 } end,
        function() return ecs.map("string", "i32"), { a = 1 }, {}, { b = 2, c = 3 } end,
        function() return ecs.set "i32", { 1 }, { 2, 3 }, {} end,
    }
    local bodies = {
        function(_, c)
            c.l, c.r = c.r, c.l
        end,
        function(_, c)
            local spare = c.l
            c.l = c.list[1]
            c.list[1] = spare
        end,
        function(_, c)
            c.by.a, c.by.b, c.row[1] = c.by.b, c.row[1], c.by.a
        end,
        function(_, c) table.insert(c.list, 1, table.remove(c.list)) end,
        function(_, c) table.insert(c.list, table.remove(c.list, 1)) end,
        function(_, c)
            local last = c.list[#c.list]
            c.list[#c.list] = nil
            c.list[#c.list + 1], c.r = c.r, last
        end,
        function(_, c)
            local first = c.row[1]
            table.move(c.row, 2, 3, 1)
            c.row[3] = first
        end,
    }
    for kind, sample in ipairs(samples) do
        for number, body in ipairs(bodies) do
            for _, compile in ipairs { false, true } do
                local w <close> = ecs.new_world { compile = compile }
                local of, a, b, c = sample(w)
                local fields =
                    { l = of, r = of, list = ecs.list(of), row = ecs.array(of, 3), by = ecs.map("string", of) }
                local model = { l = a, r = b, list = { c, a, b }, row = { b, c, a }, by = { a = a, b = c } }
                local ids = w:spawn_many(70, { [w:component("C", fields)] = model })
                w:system { name = "idiom", query = { "C" }, each = body }
                for _ = 1, 5 do
                    w:step(1)
                    body(nil, model)
                    eq(ecs.copy(w:get(ids[66], "C")), model, ("kind %d, idiom %d"):format(kind, number))
                end
            end
        end
    end
end

function T.test_nil_in_the_last_place_shortens_a_list_compiled_or_not()
    for _, compile in ipairs { false, true } do
        local w = ecs.new_world { compile = compile }
        local c, e = support.one(w, { ints = ecs.list "i32", ids = ecs.list "entity", anys = ecs.list "any" })
        c.ints, c.ids, c.anys = { 1, 2 }, { e, e }, { 1, nil, 3 }
        w:system { name = "ints", query = { "C" }, each = function(_, own) own.ints[#own.ints] = nil end }
        w:system { name = "ids", query = { "C" }, each = function(_, own) own.ids[#own.ids] = nil end }
        w:step(1)
        c.anys[3] = nil
        eq({ #c.ints, #c.ids, #c.anys }, { 1, 1, 1 })
        c.ids[4] = e
        eq({ #c.ids, c.ids[3], c.ids[4] }, { 4, nil, e })
        c.ints = { 1, 2, 3 }
        support.raises("C.ints[2] is i32 and cannot hold nil", function() c.ints[2] = nil end)
        support.raises("out of range", function() c.ints[5] = 1 end)
        support.raises("out of range", function() c.ids[0] = e end)
    end
end

function T.test_a_kernel_sees_that_a_kept_reference_was_cut_loose()
    local w = new_world(true)
    w:component("Sum", { x = "i32" })
    local c, sum = w:get(w:spawn { C = { pos = { x = 1 } } }, "C"), w:get(w:spawn { Sum = {} }, "Sum")
    local pos = c.pos
    local system = w:system { name = "s", query = { "Sum" }, each = function(_, s) s.x = s.x + pos.x end }
    w:step(1)
    lu.assertTrue(system:info().compiled)
    c.pos = { x = 100 }
    w:step(1)
    eq(sum.x, 2)
end

function T.test_a_partial_table_starts_from_the_default_of_its_field()
    for _, compile in ipairs { false, true } do
        local w = ecs.new_world { compile = compile }
        local Size = w:struct("Size", { x = "i32", y = "i32" })
        local Box = w:struct("Box", { size = Size })
        local sized = { Size, default = { x = 1, y = 1 } }
        local Look = w:component("Look", { scale = sized, box = { Box, default = { size = { x = 3 } } } })
        local given, want = { scale = { y = 2 }, box = { size = { y = 4 } } }, { { x = 1, y = 2 }, { x = 3, y = 4 } }
        local look = w:get(w:spawn { Look = given }, Look)
        local function check()
            eq({ ecs.copy(look.scale), ecs.copy(look.box.size) }, want)
            look.scale.x, look.box.size.x = 9, 9
        end
        lu.assertTrue(ecs.equal(look.scale, { y = 2 }))
        check()
        look.scale, look.box = given.scale, given.box
        check()
        w:system {
            name = "set",
            query = { Look },
            each = function(e) w:set(e, Look, { scale = { y = 2 }, box = { size = { y = 4 } } }) end,
        }
        w:step(1)
        check()
        local c = support.one(
            w,
            { shape = w:variant("Shape", { { "none", "bool" }, { "sized", Size, default = { x = 1 } } }) }
        )
        c.shape.sized = { y = 2 }
        eq(ecs.copy(c.shape), { sized = want[1] })
    end
end

support.run("idioms", T)
