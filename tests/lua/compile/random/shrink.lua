-- Makes a program smaller for as long as `fails(program)` holds, by deleting statements and simplifying its plan.
local programs = require "compile.random.program"

return function(program, fails)
    local function try(key, value)
        local old = program[key]
        if value == old then return false end
        program[key] = value
        if programs.load(program) and fails(program) then return true end
        program[key] = old
        return false
    end

    repeat
        local length, at = #program.source, 1
        while true do
            local first, last = program.source:find("%b\1\2", at)
            if not first then break end
            at = try("source", program.source:sub(1, first - 1) .. program.source:sub(last + 1)) and first or first + 1
        end
        for _, key in ipairs { "watched", "observed", "restless" } do
            try(key, false)
        end
        try("size", 11)
        try("frames", math.max(1, program.frames - 1))
    until #program.source == length
    return program
end
