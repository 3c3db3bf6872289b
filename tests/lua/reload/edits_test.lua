-- A thousand random edits, a third of them broken, to a running game of a script and a module. After each, the data,
-- the systems and the observers must match a model. TIDE_SEED picks other edits.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "reload.support"

local eq = lu.assertEquals
local EDITS, UNITS = 1000 * (tonumber(os.getenv "TIDE_LONG") or 1), 40
local FIELDS = { "a", "b", "c", "d", "e" }
local NUMBERS = { "i16", "i32", "i64", "u32", "f32", "f64" }
local MEMBERS = { "idle", "walk", "run" }
local SYSTEMS = { game = { "g1", "g2", "g3" }, part = { "p1", "p2" } }

local random = math.random

local function pick(list) return list[random(#list)] end

local function copy(value)
    if type(value) ~= "table" then return value end
    local result = {}
    for key, item in pairs(value) do
        result[key] = copy(item)
    end
    return result
end

local function shuffle(list)
    for i = #list, 2, -1 do
        local j = random(i)
        list[i], list[j] = list[j], list[i]
    end
    return list
end

-- A design is what the two files say. `fields` gives each declared field its type; one field is named "x" or "y".
local function first_design()
    return {
        fields = { a = "i32" },
        renamed = "x",
        members = copy(MEMBERS),
        systems = {},
        observers = { game = 0, part = 0 },
        version = { game = 0, part = 0 },
    }
end

local CHANGES = {
    function(design)
        local name = pick(FIELDS)
        design.fields[name] = not design.fields[name] and pick(NUMBERS) or nil
        return "part"
    end,
    function(design)
        local name = pick(FIELDS)
        design.fields[name] = pick(NUMBERS)
        return "part"
    end,
    function(design)
        design.renamed = design.renamed == "x" and "y" or "x"
        return "part"
    end,
    function(design)
        shuffle(design.members)
        return "part"
    end,
    function(design)
        local file = pick { "game", "part" }
        design.systems[pick(SYSTEMS[file])] = random(3) > 1 and { field = pick(FIELDS), amount = random(9) } or nil
        return file
    end,
    function(design)
        local file = pick { "game", "part" }
        design.observers[file] = random(0, 2)
        return file
    end,
}

local BREAKS = {
    "local = 1",
    "error 'at the end'",
    "w:spawn_many(5, { Unit = {} }) w:query { 'Unit' }:destroy_all() w:tag 'Stray' error 'after spawning'",
    "w:component('Unit', { a = 'f64', stray = 'string' }) w:resource('Seen').n = -1 error 'after migrating'",
    "w:component('Unit', { mood = 'i32', tags = 'bool' })",
    "w:system { name = 'stray', run = print } w:observe('Unit', 'add', error) require 'nowhere'",
    "w:step(1) error 'after a frame'",
}

local function types_text(design)
    local fields = {
        ("{ %q, 'string', was = %q }"):format(design.renamed, design.renamed == "x" and "y" or "x"),
        "{ 'mood', 'Mood', default = 'idle' }",
        "{ 'tags', ecs.list 'Mood' }",
    }
    for i, name in ipairs(FIELDS) do
        if design.fields[name] then
            table.insert(fields, ("{ %q, %q, default = %d }"):format(name, design.fields[name], i))
        end
    end
    return ("w:enum('Mood', { '%s' }) w:component('Unit', { %s }) w:resource('Seen', { n = 'i32' })\n"):format(
        table.concat(design.members, "', '"),
        table.concat(shuffle(fields), ", ")
    )
end

local function text_of(design, file)
    local lines = { file == "part" and types_text(design) or "require 'part'", "-- " .. design.version[file] }
    for _, name in ipairs(SYSTEMS[file]) do
        local system = design.systems[name]
        if system then
            local text = [[local F, on = %q, false
                for _, field in ipairs(w:type('Unit').fields) do on = on or field.name == F end
                w:system { name = %q, query = { 'Unit' },
                    each = function(_, u) if on then u[F] = (u[F] + %d) %% 1000 end end }]]
            table.insert(lines, text:format(system.field, name, system.amount))
        end
    end
    for _ = 1, design.observers[file] do
        table.insert(lines, "w:observe('Unit', 'add', function() w:resource('Seen').n = w:resource('Seen').n + 1 end)")
    end
    return table.concat(lines, "\n") .. "\n"
end

-- The model holds every field that a unit has ever had, so dormant ones too.
local Game = {}
Game.__index = Game

function Game:spawn(slot)
    local unit = { text = "unit " .. random(1000), mood = pick(MEMBERS), tags = { pick(MEMBERS), pick(MEMBERS) } }
    unit.id = self.world:spawn { Unit = { [self.design.renamed] = unit.text, mood = unit.mood, tags = unit.tags } }
    unit.reference = self.world:get(unit.id, "Unit")
    self.units[slot] = unit
    self.seen = self.seen + self.design.observers.game + self.design.observers.part
end

function Game:fill_defaults()
    for _, unit in ipairs(self.units) do
        for i, name in ipairs(FIELDS) do
            if self.design.fields[name] then unit[name] = unit[name] or i end
        end
    end
end

function Game:play()
    local slot = random(UNITS)
    self.world:destroy(self.units[slot].id)
    self:spawn(slot)
    self:fill_defaults()
    self.world:step(1)
    for _, system in pairs(self.design.systems) do
        for _, unit in ipairs(self.design.fields[system.field] and self.units or {}) do
            unit[system.field] = (unit[system.field] + system.amount) % 1000
        end
    end
end

function Game:check()
    local world, design, systems, wanted = self.world, self.design, {}, {}
    for _, system in ipairs(world:systems()) do
        systems[system:info().name] = true
    end
    for name in pairs(design.systems) do
        wanted[name] = true
    end
    eq({ systems, world:count(), #world:types(), world:resource("Seen").n }, { wanted, UNITS, 3, self.seen })
    for _, unit in ipairs(self.units) do
        local expected = { [design.renamed] = unit.text, mood = unit.mood, tags = unit.tags }
        for name in pairs(design.fields) do
            expected[name] = unit[name]
        end
        if not ecs.equal(ecs.copy(unit.reference), expected) then eq(ecs.copy(unit.reference), expected) end
    end
end

function Game:edit()
    local design = copy(self.design)
    local file = pick(CHANGES)(design)
    design.version[file] = design.version[file] + 1
    -- The file that the last edit broke is put right at the same time.
    if self.broken and self.broken ~= file then
        design.version[self.broken] = design.version[self.broken] + 1
        support.write(self.broken, text_of(design, self.broken))
    end
    self.broken, self.edits = random(3) == 1 and file or nil, self.edits + 1
    support.write(file, text_of(design, file) .. (self.broken and pick(BREAKS) or "") .. "\n-- " .. self.edits)
    if self.broken then
        local before = self.world:hash()
        support.reload_fails()
        eq(self.world:hash(), before)
        -- The good half of a failed edit must not linger on the disk.
        local other = file == "game" and "part" or "game"
        support.write(other, text_of(self.design, other))
        self.world:reload_scripts()
    else
        support.reloads(1)
        self.design = design
        self:fill_defaults()
    end
end

function Game:bytes()
    collectgarbage()
    collectgarbage()
    return collectgarbage "count" * 1024 + self.world:memory().total
end

TestEdits = { tearDown = support.tearDown }

function TestEdits.test_a_running_game_matches_its_model_and_its_memory_levels_off()
    math.randomseed(tonumber(os.getenv "TIDE_SEED") or 5)
    local game = { world = support.setUp(), design = first_design(), units = {}, seen = 0, edits = 0 }
    setmetatable(game, Game)
    support.write("part", text_of(game.design, "part"))
    support.load("game", text_of(game.design, "game"))
    for slot = 1, UNITS do
        game:spawn(slot)
    end
    game:fill_defaults()

    local peaks = { 0, 0 }
    for i = 1, EDITS do
        game:edit()
        game:check()
        game:play()
        game:check()
        local half = i <= EDITS // 2 and 1 or 2
        if i % 10 == 0 then peaks[half] = math.max(peaks[half], game:bytes()) end
    end
    lu.assertTrue(peaks[2] < peaks[1] * 1.05, ("memory grew from %d to %d bytes"):format(peaks[1], peaks[2]))
end

os.exit(lu.LuaUnit.run(), true)
