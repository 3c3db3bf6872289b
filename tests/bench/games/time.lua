-- Plays one game, in Lua 5.4 or LuaJIT. Prints the seconds of each frame after the warm-up, and then the summary.
--   time.lua name form size warm-up frames
local catalog = require "games.catalog"

local step, summary = catalog.play(arg[1], arg[2], tonumber(arg[3]), tonumber(arg[4]))
for _ = 1, tonumber(arg[5]) do
    local began = os.clock()
    -- Each frame enters the interpreter afresh, as a host's does. node optimises WebAssembly only between calls, so a
    -- game that stayed in one call would run three times slower.
    assert(pcall(step))
    print(os.clock() - began)
end
for key, value in pairs(summary()) do
    print(("%s %.17g"):format(key, value))
end
