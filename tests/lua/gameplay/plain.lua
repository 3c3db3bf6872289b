-- A pure-Lua stand-in for a subset of the ECS API, with one plain table per component value.
--   ecs.new_world()                 fast: systems get the tables themselves; no checks, no rounding
--   ecs.new_world { exact = true }  the oracle: systems get checked references
-- Options for testing the cases: reverse (visiting order), first_id, id_step.
local ecs = {}

-- Types ---------------------------------------------------------------------------------------------

local Type = {}
local function new_type(t) return setmetatable(t, Type) end

local primitives = {}
for name, zero in pairs { bool = false, f32 = 0.0, f64 = 0.0, string = "" } do
    primitives[name] = new_type { name = name, kind = name, zero = zero }
end
primitives.entity = new_type { name = "entity", kind = "entity" }
for _, bits in ipairs { 8, 16, 32, 64 } do
    local i, u, half = "i" .. bits, "u" .. bits, 1 << (bits - 1)
    primitives[i] = new_type { name = i, kind = i, zero = 0, lo = -half, hi = half - 1 }
    primitives[u] = new_type { name = u, kind = u, zero = 0, lo = 0, hi = 2 * half - 1 }
end
primitives.u64.lo, primitives.u64.hi = math.mininteger, math.maxinteger

function ecs.array(T, n) return new_type { kind = "array", element = T, length = n, compound = true } end
function ecs.list(T) return new_type { kind = "list", element = T, compound = true } end
function ecs.map(K, V) return new_type { kind = "map", key = K, element = V, compound = true } end
function ecs.optional(T) return { term = T, optional = true } end
function ecs.readonly(T) return { term = T, readonly = true } end

local function fail(where, message, ...) error(where .. ": " .. message:format(...), 0) end

local function sorted_keys(t)
    local keys = {}
    for k in pairs(t) do
        keys[#keys + 1] = k
    end
    table.sort(keys)
    return keys
end

-- Values --------------------------------------------------------------------------------------------

local DATA, TYPE, ROOT, WHERE, FROZEN, GONE, ORDER = {}, {}, {}, {}, {}, {}, {} -- private keys
local Ref = {}
local List = { insert = table.insert, remove = table.remove, sort = table.sort }
local FastList = { __index = List }
function List:push(v) self[#self + 1] = v end
function List:clear()
    for i = #self, 1, -1 do
        self[i] = nil
    end
end

local function check(T, v, where)
    local kind = T.kind
    if math.type(v) then
        if kind == "f32" then return (string.unpack("f", string.pack("f", v))) end
        if kind == "f64" then return v * 1.0 end
        if kind == "entity" and math.type(v) == "integer" then return v end
        if kind == "enum" and T.names[v] then return T.names[v] end
        local i = T.lo and math.tointeger(v)
        if i and i >= T.lo and i <= T.hi then return i end
    elseif
        kind == "bool" and type(v) == "boolean"
        or kind == "string" and type(v) == "string"
        or kind == "entity" and v == nil
        or kind == "enum" and T.values[v]
    then
        return v
    end
    fail(where, "cannot store %s as %s", tostring(v), T.name)
end

-- Makes fresh storage for `v`, filling in defaults. `where` is nil in fast mode.
local function build(T, v, where)
    if not T.compound then
        if v == nil then return T.zero end
        if where then return check(T, v, where) end
        return v
    end
    if getmetatable(v) == Ref then
        v = ecs.copy(v)
    elseif v == nil then
        v = {}
    end
    if where and type(v) ~= "table" then fail(where, "expected a table, got %s", type(v)) end
    local out = {}
    if T.fields then
        if where then
            for k in pairs(v) do
                if not T.by_name[k] then fail(T.name .. "." .. tostring(k), "no such field") end
            end
        end
        for _, f in ipairs(T.fields) do
            local x = v[f.name]
            if x == nil then x = f.default end
            out[f.name] = build(f.type, x, where and f.where)
        end
    elseif T.kind == "flags" then
        for _, name in ipairs(T.members) do
            out[name] = false
        end
        for _, name in pairs(v) do
            if out[name] == nil then fail(where or T.name, "no flag %s", tostring(name)) end
            out[name] = true
        end
    elseif T.kind == "map" then
        if where then out[ORDER] = sorted_keys(v) end
        for k, x in pairs(v) do
            out[build(T.key, k, where)] = build(T.element, x, where)
        end
    else
        if where and #v > (T.length or #v) then fail(where, "too many elements") end
        for i = 1, T.length or #v do
            out[i] = build(T.element, v[i], where)
        end
        if T.kind == "list" and not where then setmetatable(out, FastList) end
    end
    return out
end

-- Replaces a value in place, so that references to it and to its parts stay live.
local function overwrite(dst, src)
    for k in pairs(dst) do
        if src[k] == nil then dst[k] = nil end
    end
    for k, v in pairs(src) do
        if type(v) == "table" and dst[k] then
            overwrite(dst[k], v)
        else
            dst[k] = v
        end
    end
end

function ecs.copy(v)
    if type(v) ~= "table" then return v end
    local out, flags = {}, getmetatable(v) == Ref and v[TYPE].kind == "flags"
    for k, x in pairs(v) do
        if not flags then
            out[k] = ecs.copy(x)
        elseif x then
            out[#out + 1] = k
        end
    end
    return out
end

-- References (exact mode) ---------------------------------------------------------------------------

local function ref(T, data, root, where, frozen)
    return setmetatable({ [DATA] = data, [TYPE] = T, [ROOT] = root, [WHERE] = where, [FROZEN] = frozen or false }, Ref)
end

local function open(r, writing)
    if r[ROOT][GONE] then fail(r[WHERE], "the component is gone") end
    if writing and r[FROZEN] then fail(r[WHERE], "is read-only") end
    return r[DATA], r[TYPE]
end

-- The type and the printable name of r[k].
local function locate(r, data, T, k)
    if T.fields then
        local f = T.by_name[k] or fail(T.name .. "." .. tostring(k), "no such field")
        return f.type, f.where
    elseif T.kind == "flags" then
        if data[k] == nil then fail(r[WHERE], "no flag %s", tostring(k)) end
        return primitives.bool, r[WHERE]
    elseif T.kind == "map" then
        check(T.key, k, r[WHERE])
    elseif not (math.type(k) and k % 1 == 0 and k >= 1 and k <= (T.length or #data)) then
        fail(r[WHERE], "index %s is out of range", tostring(k))
    end
    return T.element, r[WHERE]
end

local CheckedList = {}
function CheckedList:push(v) self:insert(#self + 1, v) end
function CheckedList:insert(i, v)
    local data, T = open(self, true)
    table.insert(data, i, build(T.element, v, self[WHERE]))
end
function CheckedList:remove(i) table.remove(open(self, true), i or #self) end -- the API promises no result
function CheckedList:clear() List.clear((open(self, true))) end
function CheckedList:sort(less) table.sort(open(self, true), less) end

function Ref:__index(k)
    local data, T = open(self)
    if T.kind == "list" and CheckedList[k] then return CheckedList[k] end
    if T.element and not T.key and k == (T.length or #data) + 1 then return nil end -- for ipairs
    local V, where = locate(self, data, T, k)
    local v = data[k]
    if V.compound and v then return ref(V, v, self[ROOT], where, self[FROZEN]) end
    return v
end

function Ref:__newindex(k, v)
    local data, T = open(self, true)
    local V, where = locate(self, data, T, k)
    if T.key and v == nil then
        for i, key in ipairs(data[ORDER]) do
            if key == k then
                table.remove(data[ORDER], i)
                break
            end
        end
        data[k] = nil
        return
    end
    if v == nil and V.kind ~= "entity" then fail(where, "cannot store nil") end
    v = build(V, v, where)
    if T.key and data[k] == nil then table.insert(data[ORDER], k) end
    if V.compound and data[k] then
        overwrite(data[k], v)
    else
        data[k] = v
    end
end

function Ref:__len()
    local data, T = open(self)
    return T.length or #(T.fields or T.members or data[ORDER] or data)
end

function Ref:__pairs()
    local data, T = open(self)
    local keys, i = {}, 0
    for j = 1, #self do
        keys[j] = T.fields and T.fields[j].name or T.members and T.members[j] or T.key and data[ORDER][j] or j
    end
    return function()
        repeat
            i = i + 1
        until not T.key or keys[i] == nil or data[keys[i]] ~= nil
        if keys[i] ~= nil then return keys[i], self[keys[i]] end
    end
end

-- Declarations --------------------------------------------------------------------------------------

local World = {}
World.__index = World

function ecs.new_world(options)
    options = options or {}
    return setmetatable({
        exact = options.exact,
        reverse = options.reverse,
        next_id = options.first_id or 1,
        id_step = options.id_step or 1,
        named = {},
        stores = {},
        components = {},
        live = {},
        population = 0,
        globals = {},
        schedule = {},
        clock = 0.0,
        frames = 0,
    }, World)
end

function World:type(name) return self.named[name] end

local function resolve(world, T)
    if type(T) == "string" then return primitives[T] or world.named[T] or fail(T, "no such type") end
    T.element, T.key = T.element and resolve(world, T.element), T.key and resolve(world, T.key)
    return T
end

local function declare(world, T)
    if world.named[T.name] then fail(T.name, "the stand-in cannot redeclare a type") end
    world.named[T.name] = new_type(T)
    if T.kind == "component" or T.kind == "tag" then
        T.store, T.queries = {}, {}
        world.stores[T], world.stores[T.name] = T.store, T.store
        table.insert(world.components, T)
    end
    return T
end

local function record(world, kind, name, specs)
    local T = { name = name, kind = kind, fields = {}, by_name = {}, compound = true }
    for i, key in ipairs(sorted_keys(specs)) do
        local spec, f = specs[key], {}
        if type(spec) == "string" or getmetatable(spec) == Type then spec = { spec } end
        if math.type(key) then
            f.name, f.type = spec[1], spec[2]
        else
            f.name, f.type = key, spec[1]
        end
        f.type, f.default, f.where = resolve(world, f.type), spec.default, name .. "." .. f.name
        T.fields[i], T.by_name[f.name] = f, f
    end
    return declare(world, T)
end

function World:component(name, fields) return record(self, "component", name, fields) end
function World:struct(name, fields) return record(self, "struct", name, fields) end
function World:tag(name) return declare(self, { name = name, kind = "tag" }) end

function World:flags(name, members)
    return declare(self, { name = name, kind = "flags", members = members, compound = true })
end

function World:enum(name, members)
    local T = { name = name, kind = "enum", members = {}, names = {}, values = {} }
    for key, v in pairs(members) do
        local k = key
        if math.type(k) then
            k, v = v, k - 1
        else
            T.names[v] = k
        end -- a listed member's value is unspecified
        T.values[k] = v
        table.insert(T.members, k)
    end
    table.sort(T.members, function(a, b) return T.values[a] < T.values[b] end)
    T.zero = T.members[1]
    return declare(self, T)
end

local function instantiate(world, T, value)
    if T.kind == "tag" then return true end
    local data = build(T, value, world.exact and T.name or nil)
    return world.exact and ref(T, data, data, T.name) or data
end

function World:resource(T, fields)
    if fields and not self.globals[T] then self.globals[T] = instantiate(self, record(self, "resource", T, fields)) end
    return self.globals[type(T) == "string" and T or T.name]
end

function World:resources()
    local out = {}
    for name, value in pairs(self.globals) do
        out[name] = value
    end
    return out
end

-- Queries keep parallel arrays. A leaver leaves a hole (false) that is closed before the next loop. --

local function refresh(world, q, e)
    local matches, i = world.live[e], q.slot[e]
    for store, wanted in pairs(q.filter) do
        if (store[e] ~= nil) ~= wanted then matches = false end
    end
    if matches then
        if not i then
            i = #q.owner + 1
            q.owner[i], q.slot[e] = e, i
        end
        q.ids[i] = e
        for c, term in ipairs(q.terms) do
            local v = term.type.store[e] or false
            if term.readonly and getmetatable(v) == Ref then v = ref(v[TYPE], v[DATA], v[ROOT], v[WHERE], true) end
            q.columns[c][i] = v
        end
    elseif i and q.ids[i] then
        q.ids[i] = false
        q.holes[#q.holes + 1] = e
    end
end

local function compact(q)
    for h, e in ipairs(q.holes) do
        local i, last = q.slot[e], #q.owner
        if i and not q.ids[i] then
            q.slot[q.owner[last]] = i
            q.slot[e] = nil
            for _, column in ipairs(q.columns) do
                column[i] = column[last]
                column[last] = nil
            end
        end
        q.holes[h] = nil
    end
end

local function new_query(world, spec)
    local q = { terms = {}, filter = {}, slot = {}, owner = {}, ids = {}, holes = {}, columns = {} }
    local function watch(T, wanted)
        T = resolve(world, T)
        T.queries[q], q.filter[T.store] = true, wanted
        return T
    end
    local names, arguments = "", ""
    for c, T in ipairs(spec) do
        local term = {}
        while type(T) == "table" and T.term do
            term.optional, term.readonly, T = term.optional or T.optional, term.readonly or T.readonly, T.term
        end
        term.type = watch(T, not term.optional or nil)
        q.terms[c], q.columns[c] = term, {}
        names, arguments = names .. ", c" .. c, arguments .. ("c%d[i]%s, "):format(c, term.optional and " or nil" or "")
    end
    for _, T in ipairs(spec.with or {}) do
        watch(T, true)
    end
    for _, T in ipairs(spec.without or {}) do
        watch(T, false)
    end
    q.loop = assert(
        load(
            ("local each, dt, ids%s = ... for i = %s do local e = ids[i] if e then each(e, %sdt) end end"):format(
                names,
                world.reverse and "#ids, 1, -1" or "1, #ids",
                arguments
            ),
            "=loop"
        )
    )
    table.insert(q.columns, q.ids)
    table.insert(q.columns, q.owner)
    for _, e in ipairs(world:entities()) do
        refresh(world, q, e)
    end
    return q
end

-- Entities ------------------------------------------------------------------------------------------

local function changed(world, e, T)
    for q in pairs(T.queries) do
        refresh(world, q, e)
    end
end

function World:get(e, T) return self.stores[T][e] end
function World:has(e, T) return self.stores[T][e] ~= nil end
function World:alive(e) return self.live[e] ~= nil end
function World:count() return self.population end

function World:entities()
    local ids = sorted_keys(self.live)
    if self.reverse then table.sort(ids, function(a, b) return a > b end) end
    return ids
end

function World:inspect(e)
    local out = {}
    for _, T in ipairs(self.components) do
        out[T.name] = T.store[e]
    end
    return out
end

function World:spawn(values)
    local e = self.next_id
    self.next_id, self.live[e], self.population = e + self.id_step, true, self.population + 1
    for key, value in pairs(values or {}) do
        local T = resolve(self, key)
        T.store[e] = instantiate(self, T, value)
    end
    for T in pairs(values or {}) do
        changed(self, e, resolve(self, T))
    end
    return e
end

function World:set(e, T, value)
    if not self.live[e] then fail("set", "entity %s is not alive", tostring(e)) end
    if type(T) == "table" and getmetatable(T) ~= Type then
        for U, v in pairs(T) do
            self:set(e, U, v)
        end
        return
    end
    T = resolve(self, T)
    local old, new = T.store[e], instantiate(self, T, value)
    if not old then
        T.store[e] = new
        changed(self, e, T)
    elseif old ~= true then
        overwrite(old[DATA] or old, new[DATA] or new)
    end
end

function World:add(e, T, value)
    if not self.stores[T][e] then self:set(e, T, value) end
end

function World:remove(e, T)
    T = resolve(self, T)
    local old = T.store[e]
    if not old then return false end
    if self.exact and old ~= true then old[ROOT][GONE] = true end
    T.store[e] = nil
    changed(self, e, T)
    return true
end

function World:destroy(e)
    if not self.live[e] then return false end
    self.live[e], self.population = nil, self.population - 1
    for _, T in ipairs(self.components) do
        self:remove(e, T)
    end
    return true
end

-- Systems -------------------------------------------------------------------------------------------

function World:system(spec)
    local s = { name = spec.name, each = spec.each, run = spec.run, after = spec.after or {} }
    s.query = spec.query and new_query(self, spec.query)
    function s.info() return { name = s.name, compiled = false, entities = s.visited, interpreted = s.visited } end
    table.insert(self.schedule, s)
    self.order = nil
    return s
end

function World:systems()
    local order, placed, by_name = {}, {}, {}
    local function place(s)
        if placed[s] then return end
        placed[s] = true
        for _, name in ipairs(s.after) do
            place(by_name[name] or fail(s.name, "no system named %s", name))
        end
        order[#order + 1] = s
    end
    for _, s in ipairs(self.schedule) do
        by_name[s.name] = s
    end
    for _, s in ipairs(self.schedule) do
        place(s)
    end
    return order
end

function World:time() return self.clock end
function World:frame() return self.frames end

function World:step(dt)
    self.clock, self.frames = self.clock + dt, self.frames + 1
    self.order = self.order or self:systems()
    for _, s in ipairs(self.order) do
        if s.run then s.run(dt) end
        if s.each then
            local q = s.query
            compact(q)
            s.visited = #q.ids
            q.loop(s.each, dt, q.ids, table.unpack(q.columns, 1, #q.terms))
        end
    end
end

return ecs
