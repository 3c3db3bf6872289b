-- Runs a generated program interpreted and compiled, and compares the state, errors and effects of the two.
local ecs = require "ecs"
local programs = require "compile.random.program"

local function before(a, b)
    if type(a) == type(b) then return a < b end
    return type(a) == "number"
end

-- Appends the exact text of a value. A table that was seen before is given by its number, so that sharing shows.
local function describe(value, out, seen)
    local kind = type(value)
    if kind == "number" then
        out[#out + 1] = math.type(value) == "integer" and value or value ~= value and "nan" or ("%a"):format(value)
    elseif kind == "string" then
        out[#out + 1] = "'" .. (#value > 80 and value:gsub("\nstack traceback:.*", "") or value) .. "'"
    elseif kind == "userdata" then
        local _, copy = pcall(ecs.copy, value)
        out[#out + 1] = "reference"
        if type(copy) ~= "userdata" then describe(copy, out, seen) end
    elseif kind ~= "table" then
        out[#out + 1] = (kind == "boolean" or kind == "nil") and tostring(value) or kind
    elseif seen[value] then
        out[#out + 1] = "@" .. seen[value]
    else
        seen[value], out[#out + 1] = #out, getmetatable(value) and "object{" or "{"
        local keys = {}
        for key in next, value do
            keys[#keys + 1] = key
        end
        if not pcall(table.sort, keys) then table.sort(keys, before) end
        for _, key in ipairs(keys) do
            out[#out + 1] = key
            describe(rawget(value, key), out, seen)
        end
        out[#out + 1] = "}"
    end
end

local function outcome(program, chunk, compile)
    local log, facts = {}, { raised = false, entities = 0, singly = 0 }
    local function note(...)
        local values, out, seen = table.pack(...), {}, {}
        for i = 1, values.n do
            describe(values[i], out, seen)
        end
        log[#log + 1] = table.concat(out, " ")
    end
    local function note_error(message)
        message = tostring(message):match("[^\n]*"):gsub("%-nan", "nan"):gsub("0x%x+", "address")
        -- Before 5.4.5, the interpreter may blame an earlier line for these.
        message = message:gsub("%d+: attempt to divide by zero", "//"):gsub("%d+: attempt to perform 'n%%", "%%")
        facts.raised = facts.raised or message
        note(message)
    end

    local opened, systems, report, between = programs.start(program, chunk, compile, note)
    local world <close> = opened
    local watchers = {}
    for i, name in ipairs(program.watched and { "A", "B", "Opt", "Extra", program.game and "M" or nil } or {}) do
        watchers[i] = world:query { name, changed = { name } }
        watchers[i]:each(function() end)
    end
    if program.observed then world:observe("A", "remove", function(e)
        note(e)
        report()
    end) end
    world:on_error(note_error)

    for frame = 1, program.frames do
        world:step(0.25)
        -- What Lua holds takes long to describe, and a difference in it seldom heals.
        if frame == program.frames or not program.game then note(pcall(report)) end
        for _, watcher in ipairs(watchers) do
            note(table.concat(watcher:entities(), " "))
            watcher:each(function() end)
        end
        note("frame", frame, world:hash(), math.random(1000))
        for _, system in ipairs(systems) do
            local info = system:info()
            facts.entities = facts.entities + info.entities
            facts.singly = facts.singly + info.interpreted + info.general
            -- Workers rely on this: what the compiler calls an error is one.
            local blamed = not program.game and (info.reason or ""):find "leave the kernel: it raises"
            if blamed and not facts.raised then note "no error" end
        end
        if program.restless then between(frame) end
    end
    return log, facts
end

-- Long entries are cut down to the place where they part.
local function excerpts(a, b)
    local at = 1
    while at <= #a and a:byte(at) == b:byte(at) do
        at = at + 1
    end
    return a:sub(math.max(1, at - 150), at + 150), b:sub(math.max(1, at - 150), at + 150)
end

-- Returns a description of the first difference, or nil; then facts of the compiled run: the first error that a system
-- `raised`, how many `entities` the systems ran, and how many of them ran `singly`, outside blocks.
return function(program)
    local chunk = assert(programs.load(program))
    local expected = outcome(program, chunk, false)
    local got, facts = outcome(program, chunk, true)
    for i = 1, math.max(#expected, #got) do
        -- Lua 5.4.4 forgets to close a generic `for` that is left by `break` if a closure has captured one of its
        -- variables, and later closes whatever is in that register. There is then nothing to compare with.
        if expected[i] and expected[i]:find("(metamethod 'close')", 1, true) then break end
        if got[i] ~= expected[i] then
            local report = "entry %d of the log\ninterpreted: %s\ncompiled:    %s"
            return report:format(i, excerpts(expected[i] or "nothing", got[i] or "nothing")), facts
        end
    end
    return nil, facts
end
