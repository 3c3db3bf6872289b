-- Loads a world's scripts and runs them again when they change. bindings/lua/reload/script.c calls in here.
--
-- Each load and each reload is one attempt, inside a transaction of the world. A unit that runs gets a new record, and
-- the old one is never written to, so putting back the table of units undoes a failed attempt here. That table is only
-- copied once a unit runs again, so a first load costs the same however many scripts there are. A module that must run
-- again is false in `package.loaded`, not nil, so that putting it back needs no memory.

local Claims = require "claims"
local Sources = require "sources"
local classes = require "classes"
local describe_changes = require "changes"
local modules = require "modules"
local native = require "native"
local tables = require "tables"
local units = require "units"

---@class tide.Attempt
---@field reloading boolean
---@field added table<string, true> the keys of the units that are new
---@field before tide.Units? the units as it began, once one has run again
---@field ran table<string, true> by key
---@field retired table<tide.Unit, true>
---@field scripts integer how many ran
---@field spawned table<string, true> the keys of the units that did
---@field warnings string[] are given if it works
---@field doomed string? why it must fail, though a script caught the error
---@field hint string? goes under the message if it fails

---@class tide.Scripts
---@field world ecs.World
---@field sources tide.Sources
---@field units tide.Units
---@field claims tide.Claims
---@field made table<integer, true> the handles that a top level was the first to declare
---@field late table<string|integer, string> the file that declared each system or observer, outside a top level
---@field keys table<string, string> the key of the unit that each path last ran as
---@field namesakes table<string, table> by file name, a list of the units with change queries, and each one's index
---@field states table<string, table>
---@field is_state table<table, true>
---@field runs integer
---@field rewired integer how many runs have changed what a unit needs
---@field broken boolean whether the last reload failed
---@field current tide.Unit? the unit whose top level is running
---@field attempt tide.Attempt?
local Scripts = {}
Scripts.__index = Scripts

---@param world ecs.World
---@return tide.Scripts
function Scripts.new(world)
    local scripts = {
        world = world,
        sources = Sources.new(),
        units = {},
        claims = Claims.new {},
        made = {},
        late = {},
        keys = {},
        namesakes = {},
        states = {},
        is_state = {},
        runs = 0,
        rewired = 0,
        broken = false,
    }
    return setmetatable(scripts, Scripts)
end

---@param name string
---@return table
function Scripts:state(name)
    self.states[name] = self.states[name] or {}
    self.is_state[self.states[name]] = true
    return self.states[name]
end

---@param path string
---@param text string?
function Scripts:provide(path, text) self.sources:provide(path, text) end

---@param path string
---@return boolean
function Scripts:is_provided(path) return self.sources.provided[path] ~= nil end

---A line for each place in the scripts and their modules whose result may differ between platforms.
---@return string
function Scripts:unportable()
    local found = {}
    for _, path in ipairs(tables.keys(self.sources.files)) do
        -- A file may be missing, or have an edit that does not compile.
        local compiles, chunk = pcall(native.compile, self.sources.files[path].text, path)
        if compiles then native.find_unportable(chunk, found) end
    end
    return table.concat(found)
end

Scripts.require = modules.require

function Scripts:note_world() self.current.bound = true end

---@param name string
---@param where string
---@param handle integer
function Scripts:note_system(name, where, handle)
    local earlier = self.current.systems[name]
    self.current.bound, self.current.systems[name] = true, where
    self.claims:add(self.current, "systems", name)
    table.insert(self.current.steps, handle)
    if handle > self.current.started then self.made[handle] = true end
    if earlier and earlier ~= where and self.attempt then
        local warning = "this replaces the system '" .. name .. "' of " .. earlier .. "rename one to keep both"
        table.insert(self.attempt.warnings, where .. warning)
    end
end

---@param key string of a unit that the running top level loads or requires
function Scripts:note_need(key)
    self.current.needs[key] = true
    table.insert(self.current.steps, key)
end

---@param observer integer
function Scripts:note_observer(observer)
    self.current.bound = true
    table.insert(self.current.observers, observer)
    table.insert(self.current.steps, observer)
    self.made[observer] = true
end

---@param name string
---@param handle integer zero for a built-in phase
---@param conditional boolean
function Scripts:note_phase(name, handle, conditional)
    self.current.bound, self.current.conditions[name] = true, conditional or nil
    if handle > 0 then table.insert(self.current.steps, handle) end
    if handle > self.current.started then self.made[handle] = true end
end

---@param declared string|integer a system's name or an observer's handle
---@param path string? of the file whose function declared it
function Scripts:note_late(declared, path) self.late[declared] = self.keys[path] and path end

---@param name string
---@param shape tide.Shape? nil if the declaration failed
function Scripts:note_type(name, shape)
    self.current.bound, self.current.types[name] = true, shape or self.current.types[name]
    self.claims:add(self.current, "types", name)
    if shape or not self.attempt then return end
    for _, unit in ipairs(units.in_order(self.units, self.units)) do
        if unit ~= self.current and unit.types[name] then
            self.attempt.hint = self.current.path .. " and " .. unit.path .. " both declare the type '" .. name .. "'"
        end
    end
end

---Names a change query, which resumes by that name across reloads and saves. The name has no folder in it, since
---folders differ between machines. Scripts with the same file name are numbered in the order they first ask.
---@param terms integer a hash of them
---@return string
function Scripts:name_query(terms)
    local unit = self.current --[[@as tide.Unit]]
    local file = unit.module and unit.key or native.basename(unit.path)
    local namesakes = self.namesakes[file] or {}
    self.namesakes[file] = namesakes
    if not namesakes[unit.key] then
        namesakes[#namesakes + 1] = unit.key
        namesakes[unit.key] = #namesakes
    end
    unit.queries[terms] = (unit.queries[terms] or 0) + 1
    return file .. "/" .. namesakes[unit.key] .. "/" .. unit.queries[terms]
end

---@param where string
function Scripts:note_spawn(where)
    local attempt, key = self.attempt, self.current.key
    if attempt and (attempt.reloading or not attempt.added[key]) and not attempt.spawned[key] then
        attempt.spawned[key] = true
        local warning = "this spawns at top level, so again with every reload; spawn in a startup system"
        table.insert(attempt.warnings, (where ~= "" and where or self.current.path .. ": ") .. warning)
    end
end

---A startup system has been undone, and with it the modules that ran since. They run again when next required.
---@param serial integer
function Scripts:forget_since(serial)
    for _, unit in next, self.units do
        if unit.module and unit.started and unit.started > serial then
            native.loaded[unit.module], unit.place = nil, nil
            unit.steps, unit.systems, unit.observers, unit.types, unit.conditions = {}, {}, {}, {}, {}
        end
    end
end

---Makes `unit` the owner of what is declared, until the result is closed.
---@param unit tide.Unit
---@return table
function Scripts:enter(unit)
    local outer, running = self.current, nil
    local scope = setmetatable({}, {
        __close = function()
            self.current, unit.running = outer, nil
            native.leave(self.world, outer ~= nil, running)
        end,
    })
    self.current, running, unit.running = unit, native.enter(self.world), true
    return scope
end

---Removes a unit's observers, before it runs again or goes. Its systems stay, to keep their handles and timers.
---@param unit tide.Unit
function Scripts:retire(unit)
    local retired = self.attempt and self.attempt.retired or {}
    if retired[unit] then return end
    retired[unit] = true
    for _, observer in ipairs(unit.observers) do
        native.remove_observer(self.world, observer)
    end
end

---Copies the table of units. Call it before the attempt first replaces a unit.
function Scripts:preserve()
    local attempt = self.attempt
    if not attempt or attempt.before then return end
    local before = tables.copy(self.units)
    for key in next, attempt.added do
        before[key] = nil
    end
    attempt.before = before
end

---Starts a new record for a unit.
---@param path string
---@param text string
---@param module string?
---@param script string
---@return tide.Unit
function Scripts:track(path, text, module, script)
    local key = module and "=" .. module or "@" .. path
    local old = self.units[key]
    if old then self:preserve() end
    if self.attempt and not old then self.attempt.added[key] = true end
    self.runs = self.runs + 1
    local unit = {
        key = key,
        path = path,
        module = module,
        script = script,
        text = text,
        order = old and old.order or self.runs,
        place = old and old.place,
        steps = {},
        classes = {},
        lineage = old and old.lineage or classes.lineage(),
        root = old ~= nil and old.root,
        bound = false,
        needs = {},
        lazy = old and old.lazy or {},
        systems = {},
        observers = {},
        conditions = {},
        queries = {},
        types = {},
    }
    if old then self:retire(old) end
    self.units[key], self.keys[path] = unit, key
    return unit
end

---Runs a unit's text, and returns what that returns.
---@param unit tide.Unit
---@param ... any
---@return any
function Scripts:run(unit, ...)
    if self.attempt then self.attempt.ran[unit.key] = true end
    unit.started = native.serial(self.world)
    local chunk = native.compile(unit.text, unit.path)
    local value = native.within(self:enter(unit), chunk, ...)
    local old = self.attempt and self.attempt.before and self.attempt.before[unit.key]
    if not (old and tables.same_keys(old.needs, unit.needs)) then self.rewired = self.rewired + 1 end
    return value
end

---@param path string
---@param text string
---@param root boolean?
function Scripts:run_script(path, text, root)
    local unit = self:track(path, text, nil, path)
    unit.root = unit.root or root == true
    if unit.root then unit.place = unit.place or native.serial(self.world) end
    if not self.attempt.ran[unit.key] then self.attempt.scripts = self.attempt.scripts + 1 end
    native.guard(self.run, self, unit)
end

---@param path string
function Scripts:open_script(path)
    local text, problem = self.sources:open(path)
    if not text then error(problem, 0) end
    if self.current then self:note_need("@" .. path) end
    self:run_script(path, self.sources.files[path].text, not self.current)
end

---Where a fresh start would declare each system and observer.
---@return userdata
function Scripts:placements()
    local list, world = {}, self.world
    units.replay(self.units, function() return native.serial(world) end, function(handle, place)
        -- A system that the host declared before a script replaced it stays where the host put it.
        local at = #list
        list[at + 1], list[at + 2] = handle, not self.made[handle] and handle < place and handle or place
    end)
    return native.placements(list)
end

---Runs after all the units have. It drops the units and systems that nothing wants any more, and checks for clashes.
---@return userdata? placements unless units were only added, which leaves everything in its place
function Scripts:drop_unused_and_check()
    local attempt = self.attempt --[[@as tide.Attempt]]
    if attempt.doomed then error(attempt.doomed, 0) end
    if attempt.before then
        local reachable = units.reachable(self.units)
        for _, unit in ipairs(units.in_order(self.units, self.units)) do
            if not reachable[unit.key] then
                self:retire(unit)
                self.units[unit.key] = nil
            end
        end
    end
    local clash = units.clash(self.units, self.claims, attempt.ran)
    if clash then error(clash, 0) end
    if not attempt.before then return nil end
    local wanted = units.declared(self.units, "systems")
    for _, name in ipairs(tables.keys(units.declared(attempt.before, "systems"))) do
        if not wanted[name] then native.remove_system(self.world, name) end
    end
    wanted = units.declared(self.units, "conditions")
    for _, name in ipairs(tables.keys(units.declared(attempt.before, "conditions"))) do
        if not wanted[name] then native.remove_condition(self.world, name) end
    end
    return self:placements()
end

---Stops watching the files that no unit uses. After a failed reload they stay, since the fix may be in one of them.
---@param only_new boolean? whether the files that were watched before are known to be in use
function Scripts:forget_files(only_new)
    if self.broken then return end
    local sources, used = self.sources, {}
    for path in next, only_new and sources.unclaimed or {} do
        local unit = self.units[self.keys[path]]
        used[path] = unit and unit.path == path
    end
    for _, unit in next, only_new and {} or self.units do
        used[unit.path] = true
    end
    for path in next, only_new and sources.unclaimed or sources.files do
        if not used[path] then
            sources.files[path], self.keys[path] = nil, nil
        end
    end
    sources.unclaimed = {}
end

---Drops what the indexes hold for units that have been replaced.
function Scripts:tidy()
    local made = {}
    for _, unit in next, self.units do
        for _, step in ipairs(unit.steps) do
            made[step] = self.made[step]
        end
    end
    self.claims, self.made = Claims.new(self.units), made
end

---Calls `body(self, argument)`, all or nothing.
---@generic T
---@param body fun(self: tide.Scripts, argument: T)
---@param argument T
---@param reloading boolean
---@return tide.Attempt? attempt
---@return string? problem
function Scripts:try(body, argument, reloading)
    local current, loaded, origins = self.current, tables.copy(native.loaded), tables.copy(modules.origins)
    local attempt =
        { reloading = reloading, added = {}, ran = {}, retired = {}, scripts = 0, spawned = {}, warnings = {} }
    local ok, problem = native.transact(self.world, function()
        self.attempt = attempt
        body(self, argument)
        return self:drop_unused_and_check()
    end)
    self.attempt, self.current = nil, current
    if ok then return attempt end
    self.units = attempt.before or self.units
    for key in next, attempt.added do
        if self.units[key] then self.units[key] = nil end
    end
    tables.restore(native.loaded, loaded)
    tables.restore(modules.origins, origins)
    return nil, attempt.hint and attempt.hint .. "\n" .. problem or problem
end

---Tidies up after a successful attempt. Callers ignore its errors: the world has already changed, so running out of
---memory here must not be reported as a failed reload.
---@param attempt tide.Attempt
---@param started number? when a reload began
function Scripts:conclude(attempt, started)
    local before = attempt.before
    if before then
        for _, unit in next, before do
            if unit.module and native.loaded[unit.module] == false then native.loaded[unit.module] = nil end
        end
        classes.renew(units.in_order(self.units, attempt.ran))
        self:tidy()
    end
    self:forget_files(not before)
    for declared, path in next, before and self.late or {} do
        if not self.units[self.keys[path]] then self.late[declared] = nil end
    end
    for _, warning in ipairs(attempt.warnings) do
        native.warn(self.world, warning)
    end
    if before and started and native.reports(self.world) then
        native.report(self.world, describe_changes(before, self.units, attempt.ran, native.clock() - started))
    end
end

---@param path string
---@return string? problem
function Scripts:load(path)
    local outer = self.attempt
    if outer then
        -- Transactions do not nest, so what a failed script did is undone with the one that loaded it.
        local runs = self.runs
        local ok, problem = pcall(self.open_script, self, path)
        if not ok and self.runs > runs then outer.doomed = outer.doomed or problem end
        return problem
    end
    local attempt, problem = self:try(self.open_script, path, false)
    pcall(attempt and self.conclude or self.forget_files, self, attempt)
    return problem
end

---Drops a script, with the modules and scripts that nothing else needs, and all the code that they declared.
---@param key string
function Scripts:drop_script(key)
    self:preserve()
    local gone, paths, systems = units.reachable(self.units), {}, {}
    local all = tables.copy(self.units)
    gone[key], self.units[key] = true, nil
    for kept in next, units.reachable(self.units) do
        gone[kept] = nil
    end
    for _, unit in ipairs(units.in_order(all, gone)) do
        self:retire(unit)
        self.units[unit.key], paths[unit.path] = nil, true
        for name in next, unit.systems do
            systems[name] = true
        end
    end
    for declared, path in next, self.late do
        if paths[path] and type(declared) == "string" then systems[declared] = true end
        if paths[path] and type(declared) == "number" then native.remove_observer(self.world, declared) end
    end
    local wanted = units.declared(self.units, "systems")
    for _, name in ipairs(tables.keys(systems)) do
        if not wanted[name] then native.remove_system(self.world, name, true) end
    end
end

---@param path string
---@return boolean loaded
---@return string? problem
function Scripts:unload(path)
    local key = "@" .. path
    if not self.units[key] then return false end
    if self.units[key].running then return true, "cannot unload " .. path .. " while its top level is running" end
    if self.attempt then
        self:drop_script(key)
        return true
    end
    local attempt, problem = self:try(self.drop_script, key, false)
    if attempt then pcall(self.conclude, self, attempt) end
    return true, problem
end

---@param stale table<string, true> keys
function Scripts:run_again(stale)
    self:preserve()
    local list = units.in_order(self.units, stale)
    for _, unit in ipairs(list) do
        self:retire(unit)
        if unit.module then native.loaded[unit.module] = false end
    end
    local reachable, rewired
    local function due(unit)
        if self.units[unit.key] ~= unit or unit.root then return self.units[unit.key] == unit end
        if rewired ~= self.rewired then
            reachable, rewired = units.reachable(self.units), self.rewired
        end
        return reachable[unit.key]
    end
    for _, unit in ipairs(list) do
        if not unit.module and due(unit) then self:run_script(unit.path, self.sources.files[unit.path].text) end
    end
    -- These are only required inside functions, but their errors too belong to this reload.
    for _, unit in ipairs(list) do
        if unit.module and due(unit) then native.guard(modules.load, self, unit.module, unit.script) end
    end
end

---@return integer? count
---@return string? problem
function Scripts:reload()
    if not self.sources:poll() then return 0 end
    local started, stale = native.clock(), {}
    for key, unit in next, self.units do
        if unit.text ~= self.sources.files[unit.path].text or modules.moved(self, unit) then stale[key] = true end
    end
    local was_broken = self.broken
    self.broken = false
    if not next(stale) then
        self:forget_files()
        if was_broken then native.report(self.world, "the scripts are back to the version that is running") end
        return 0
    end
    units.spread(self.units, self.claims, stale)
    local attempt, problem = self:try(self.run_again, stale, true)
    self.broken = not attempt
    if not attempt then return nil, problem end
    pcall(self.conclude, self, attempt, started)
    return attempt.scripts
end

return Scripts
