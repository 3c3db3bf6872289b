-- Calls the whole API with right, wrong, stale and foreign arguments, from systems, observers, metamethods, coroutines
-- and finalizers. Any call may raise; none may crash or hang, and each world must be consistent afterwards.
local ecs = require "ecs"
local support = require "support"

local random = math.random
local SCRIPT, SAVE, SCENE = support.file(), support.file(), support.file()
local NAMES = { "A", "B", "C", "Tag", "Vec", "Mood", "Can", "Shape" }
local RELATIONS = { "R", "S", ecs.ChildOf }
local KEYS = { "a", "b", "c", "d" }
local PRIMITIVES = { "bool", "i8", "u16", "i32", "u64", "f32", "f64", "string", "entity", "any" }
local FUNCTIONS = { "new_world", "list", "map", "readonly", "copy", "equal", "equal", "typeof", "case" }
local SYSTEMS = { "s1", "s2", "s3" }
local ODD =
    { false, true, 0, -1, 1 << 40, math.mininteger, 0.5, 0 / 0, math.huge, "", "a\0b", ("x"):rep(99), io.stdout }

local pools, fuel, depth, tally, restoring
local act, value_of

local function pick(list) return list[random(math.max(#list, 1))] end

local function chance(one_in) return random(one_in) == 1 end

local function keep(kind, value)
    local pool = pools[kind]
    if value ~= nil then pool[random(math.min(#pool + 1, 12))] = value end
    return value
end

local function meddle()
    for _ = 1, random(0, 2) do
        act()
    end
end

local function callback(...)
    for i = 1, select("#", ...) do
        local argument = select(i, ...)
        if type(argument) == "userdata" then keep("ref", argument) end
    end
    meddle()
    if chance(12) then error(chance(2) and "on purpose" or {}) end
    if chance(12) then coroutine.yield() end
    return not chance(4)
end

-- An error at a world's end has no caller to go to, and would be printed as a warning.
local function follow_restores(w, type, change, options)
    w:observe(type, change, function(...)
        if restoring == w then return callback(...) end
        pcall(callback, ...)
    end, options)
end

local function restore(w, snapshot)
    local outer = restoring
    restoring = w
    local ok, problem = pcall(w.restore, w, snapshot)
    restoring = outer
    assert(ok, problem)
end

local function junk()
    if chance(8) then
        local cycle = {}
        cycle[pick { 1, "a" }] = cycle
        return cycle
    end
    return pick(pools[pick { "world", "type", "ref", "query", "system", "snapshot", "entity", "other" }]) or pick(ODD)
end

local function or_junk(value)
    if chance(25) then return chance(2) and junk() or ODD[random(#ODD + 1)] end
    return value
end

-- The same table, now and then behind metamethods that change the world.
local function disguise(plain)
    if not chance(10) then return plain end
    local function meddling(fn)
        return function(_, key)
            meddle()
            return fn(plain, key)
        end
    end
    if chance(4) then return setmetatable({}, { __index = plain }) end
    return setmetatable({}, { __index = meddling(rawget), __len = meddling(rawlen), __pairs = meddling(pairs) })
end

local function several(most, make)
    local list = {}
    for i = 1, random(0, most) do
        list[i] = make(i)
    end
    return disguise(list)
end

local function any_type() return or_junk(chance(3) and pick(pools.type) or pick(NAMES)) end
local function component() return or_junk(chance(6) and pick(pools.type) or NAMES[random(5)]) end
local function relation() return or_junk(pick(RELATIONS)) end
local function entity() return or_junk(pick(pools.entity)) end

local function field_type()
    local element = chance(2) and pick(PRIMITIVES) or NAMES[random(4, #NAMES)]
    local key = pick { "string", "i8", "entity", "Mood" }
    return or_junk(
        pick { element, element, ecs.list(element), ecs.array(element, 2), ecs.map(key, element), ecs.set(key) }
    )
end

local function fields()
    local made = {}
    for _, key in ipairs(KEYS) do
        local attributes = { field_type(), was = chance(8) and pick(KEYS) or nil, readonly = chance(12) }
        if attributes[1] == "any" then attributes.default = { {} } end
        made[key] = not chance(4) and attributes or nil
    end
    return disguise(made)
end

local function parts_of(list, level)
    local made = {}
    for _, field in ipairs(list) do
        if chance(2) then made[field.name] = value_of(field.type, level) end
    end
    return disguise(made)
end

local MAKERS = {
    bool = function() return chance(2) end,
    string = function() return pick(KEYS) end,
    entity = entity,
    any = function() return chance(4) and junk() or { 1, a = {} } end,
    enum = function() return pick(KEYS) end,
    flags = function() return { pick(KEYS) } end,
    struct = function(T, level) return parts_of(T.fields, level) end,
    variant = function(T, level) return parts_of({ pick(T.cases) }, level) end,
    list = function(T, level)
        return several(3, function() return value_of(T.element, level) end)
    end,
    array = function(T, level)
        return several(2, function() return value_of(T.element, level) end)
    end,
    set = function(T, level)
        return several(3, function() return value_of(T.key, level) end)
    end,
    map = function(T, level) return disguise { [value_of(T.key, level) or 1] = value_of(T.element, level) } end,
}

function value_of(T, level)
    level = (level or 0) + 1
    if level > 5 or chance(40) then return pick(pools.ref) end
    local make = MAKERS[T.kind]
    if make then return or_junk(make(T, level)) end
    return or_junk(random(0, 3))
end

local function typed(w)
    local T = w:type(component())
    return T, value_of(T)
end

local function bundle(w)
    local made = {}
    for _ = 1, random(0, 3) do
        local T, value = typed(w)
        made[chance(2) and T or T.name] = value
    end
    if chance(6) then made[pick(RELATIONS)] = entity() end
    return or_junk(disguise(made))
end

local function description()
    local made = { pick { component(), ecs.readonly(component()), ecs.optional(component()) } }
    if chance(2) then made[pick { "with", "without", "any", "changed", "added", "changed_any" }] = { component() } end
    if chance(6) then made[#made + 1] = ecs.via(relation(), component()) end
    if chance(6) then made[pick { "with", "without" }] = { relation() } end
    made.order = chance(6) and "parents_first" or nil
    if chance(6) then
        made.order = { or_junk { component(), pick { "x", "n", "pos.x" }, pick { "descending", "ascending" } } }
    end
    made.disabled = chance(6) and or_junk(true) or nil
    return or_junk(made)
end

local function query(w) return keep("query", chance(2) and pick(pools.query) or w:query(description())) end

local function arithmetic(_, c) c.a = c.a + 1 end

-- Loads as a script, which does what the fuzzer does.
local function write_script()
    package.loaded.fuzzer_callback = callback
    support.write(SCRIPT, ("package.loaded.fuzzer_callback() -- %d"):format(random(3)))
end

-- A key of the reference, and the type of what lies under it.
local function child_of(ref)
    local T = ecs.typeof(ref)
    local part = pick(T.fields or T.cases or {})
    if part then return part.name, part.type end
    if T.members then return pick(KEYS), { kind = "bool" } end
    return T.key and value_of(T.key) or random(#ref + 1), T.element or { kind = "bool" }
end

local function declare_types(w)
    w:enum("Mood", chance(2) and KEYS or { "d", "a", "b", "c" })
    w:flags("Can", KEYS)
    w:tag "Tag"
    w:struct("Vec", { a = pick { "f32", "f64" }, b = ecs.list "i32", c = "any" })
    w:variant("Shape", { { "a", "Vec" }, { "b", "string" } })
end

local function declare_relation(w, name)
    local symmetric = chance(3)
    w:relation(name, fields(), { exclusive = chance(2), symmetric = symmetric, cascade = not symmetric and chance(2) })
end

local function new_world()
    local w = keep("world", ecs.new_world { compile = chance(2) })
    declare_types(w)
    for i = 1, 3 do
        pcall(w.component, w, NAMES[i], fields())
    end
    for i = 1, 2 do
        pcall(declare_relation, w, RELATIONS[i])
    end
    return w
end

local SELDOM = { __gc = function() return chance(40) and act() end }

-- So many finalizers come due at once that for a while every allocation runs some.
local function storm()
    for _ = 1, 600 do
        setmetatable({}, SELDOM)
    end
end

local function method_of(object)
    local names = support.keys(debug.getmetatable(object).__index)
    table.sort(names)
    return pick(names)
end

-- Their strings are paths, so they are never given junk ones.
local TAKES_PATH = { save = true, load = true, save_scene = true, load_scene = true, load_script = true, prefab = true }

-- Each with its weight.
local ACTIONS = {
    { 12, function(w) keep("entity", w:spawn(bundle(w))) end },
    { 2, function(w) keep("entity", w:spawn_many(or_junk(3), bundle(w))[1]) end },
    { 6, function(w) w[pick { "set", "add", "patch" }](w, entity(), typed(w)) end },
    { 2, function(w) w:set(entity(), bundle(w)) end },
    { 4, function(w) w[pick { "remove", "has", "destroy", "children", "name" }](w, entity(), component()) end },
    { 2, function(w) keep("entity", w:count() < 200 and w:clone(entity()) or nil) end },
    { 2, function(w) w:set_parent(entity(), entity()) end },
    { 1, function(w) w[pick { "disable", "enable", "enabled" }](w, entity()) end },
    { 1, function(w) w[pick { "get", "has" }](w, entity(), component(), component()) end },
    { 1, function(w) keep("other", w:observe(w:query(description()), pick { "enter", "exit" }, callback)) end },
    { 1, function(w) declare_relation(w, RELATIONS[random(2)]) end },
    { 4, function(w) w:link(entity(), relation(), entity()) end },
    { 4, function(w) w:link(entity(), "R", entity(), value_of(w:type "R")) end },
    { 2, function(w) w:unlink(entity(), relation(), chance(2) and entity() or nil) end },
    { 3, function(w) callback(w[pick { "linked", "target", "source" }](w, entity(), relation(), entity())) end },
    { 1, function(w) keep("other", w:observe(relation(), pick { "add", "replace", "remove" }, callback)) end },
    {
        3,
        function(w)
            for _, value in w[pick { "targets", "sources" }](w, entity(), relation()) do
                callback(value)
            end
        end,
    },
    { 1, function(w) w:set_name(entity(), or_junk(pick(KEYS))) end },
    { 10, function(w) keep("ref", w:inspect(entity())[pick(NAMES)]) end },
    { 2, function(w) w[pick { "set_resource", "remove_resource", "send" }](w, typed(w)) end },
    { 2, function(w) keep("ref", w:resource(component())) end },
    { 2, function(w) keep("type", w:component(NAMES[random(3)], fields())) end },
    { 1, function(w) keep("type", w[pick { "enum", "flags", "variant" }](w, any_type(), pick { KEYS, fields() })) end },
    { 1, declare_types },
    { 4, function(w) w:step(or_junk(0.5)) end },
    { 1, function(w) keep("other", w:observe(component(), pick { "add", "replace", "remove" }, callback)) end },
    {
        1,
        function(w) follow_restores(w, component(), pick { "add", "remove" }, { restores = or_junk(true) }) end,
    },
    { 2, function(w) w:send_after(or_junk(random(0, 2)), typed(w)) end },
    { 2, function(w) w[pick { "remove_after", "destroy_after" }](w, or_junk(random(0, 2)), entity(), component()) end },
    { 1, function(w) w:defer(or_junk(callback)) end },
    {
        2,
        function(w)
            local function name() return chance(3) and pick { "update", "fixed_update", "render" } or pick(KEYS) end
            local key = pick { "after", "before", "when", "fixed", "presentation" }
            local value = key == "when" and callback or (key == "after" or key == "before") and name() or true
            local phase = w:phase(name(), chance(2) and { [key] = or_junk(value) } or nil)
            phase[pick { "enable", "enable", "disable", "run" }](phase, or_junk(0.5))
        end,
    },
    { 1, function(w) w:unload_script(or_junk(SCRIPT)) end },
    { 1, function(w) w:on_error(chance(2) and callback or nil) end },
    { 1, function(w) keep("snapshot", w:snapshot()) end },
    { 1, function(w) restore(w, or_junk(pick(pools.snapshot))) end },
    { 1, function(w) w[chance(2) and "save" or "load"](w, SAVE) end },
    { 1, function(w) return w:count() < 200 and w:from_json(w:to_json(chance(2) and { entity() } or nil)) end },
    {
        1,
        function(w)
            w:save_scene(SCENE, { entity() })
            keep("other", w:prefab(SCENE))
        end,
    },
    {
        1,
        function(w) w:instantiate(keep("other", w:prefab { entities = { { components = bundle(w) } } }), bundle(w)) end,
    },
    {
        1,
        function(w)
            write_script()
            w[chance(2) and "load_script" or "reload_scripts"](w, SCRIPT)
        end,
    },
    { 3, function(w) query(w):each(chance(4) and arithmetic or callback) end },
    { 1, function(w) keep("other", query(w):iter()) end },
    {
        2,
        function(w)
            for _, ref in query(w):iter() do
                callback(ref)
            end
        end,
    },
    { 2, function() ecs[pick(FUNCTIONS)](junk(), junk()) end },
    { 1, function() return table[pick { "remove", "insert", "sort" }](pick(pools.ref), or_junk(1)) end },
    { 1, function() return chance(6) and pick(pools.world):close(), chance(4) and new_world() end },
    { 4, function() setmetatable({}, { __gc = meddle }) end },
    { 1, storm },
    { 1, function() collectgarbage(chance(8) and "collect" or "step") end },
    {
        2,
        function() coroutine.resume(keep("thread", chance(2) and pick(pools.thread) or coroutine.create(callback))) end,
    },
    {
        3,
        function(w)
            keep(
                "system",
                w:system(disguise {
                    name = pick(SYSTEMS),
                    phase = or_junk(pick { "startup", "fixed_update", "update" }),
                    query = chance(4) and query(w) or description(),
                    each = or_junk(pick { callback, arithmetic, { arithmetic, callback } }),
                    run = chance(2) and callback or nil,
                    when = chance(4) and callback or nil,
                    on = chance(4) and component() or nil,
                })
            )
        end,
    },
    {
        14,
        function()
            local ref = pick(pools.ref)
            local child = ref[or_junk((child_of(ref)))]
            if ecs.typeof(child) then keep("ref", child) end
        end,
    },
    {
        12,
        function()
            local ref = pick(pools.ref)
            local key, T = child_of(ref)
            ref[or_junk(key)] = value_of(T)
        end,
    },
    {
        8,
        function()
            local ref, name = pick(pools.ref), pick { "push", "insert", "remove", "swap", "sort", "clear" }
            local at, T = child_of(ref)
            local arguments = { push = { value_of(T) }, insert = { at, value_of(T) }, sort = { callback } }
            ref[name](or_junk(ref), table.unpack(arguments[name] or { at, 1 }))
        end,
    },
    {
        4,
        function()
            local ref = pick(pools.ref)
            for _, child in pairs(ref) do
                callback(child, tostring(ref), ecs.equal(ref, disguise(ecs.copy(ref))))
            end
        end,
    },
    {
        6,
        function()
            local object = pick(pools[pick { "world", "world", "query", "system", "other" }])
            if type(object) == "function" then return object() end
            local name = method_of(object)
            if not TAKES_PATH[name] and name ~= "spawn_many" and name ~= "close" then
                object[name](or_junk(object), junk(), junk(), junk())
            end
        end,
    },
}

local WEIGHTED = {}
for _, action in ipairs(ACTIONS) do
    for _ = 1, action[1] do
        WEIGHTED[#WEIGHTED + 1] = action[2]
    end
end

function act()
    if fuel <= 0 or depth > 6 then return end
    fuel, depth = fuel - 1, depth + 1
    local outer = depth - 1
    local ok = pcall(pick(WEIGHTED), chance(6) and pick(pools.world) or pools.current)
    tally[ok] = tally[ok] + 1
    depth = outer
end

local function check(w)
    local listed = w:entities()
    assert(#listed == w:count(), "the count of entities is wrong")
    for _, e in ipairs(listed) do
        for name, ref in pairs(w:inspect(e)) do
            assert(ecs.equal(ref, w:get(e, name)) and (ref == true or ecs.copy(ref)), "a component differs from itself")
        end
    end
    local hash = w:hash()
    w:restore(w:snapshot())
    assert(w:hash() == hash, "a snapshot changed the hash")
end

-- Plays one round, and returns how many of its calls succeeded and how many raised.
return function(seed)
    math.randomseed(seed)
    -- A restless collector runs finalizers in the midst of as many calls as it can.
    if chance(3) then
        collectgarbage("generational", 2, 50)
    else
        collectgarbage("incremental", 120, pick { 8, 40, 400 }, 1)
    end
    pools, fuel, depth, tally = {}, 0, 0, { [true] = 0, [false] = 0 }
    for _, kind in ipairs { "world", "type", "ref", "query", "system", "snapshot", "entity", "thread", "other" } do
        pools[kind] = {}
    end
    fuel = 1500
    while fuel > 0 do
        if not (pools.current and pcall(pools.current.count, pools.current)) then
            pools.current = select(2, pcall(new_world))
        end
        depth = 0
        act()
    end
    for _, w in ipairs(pools.world) do
        if pcall(w.count, w) then check(w) end
    end
    return tally[true], tally[false]
end
