-- Finds, starts and checks the games in this folder. To add a game, add a folder of these files:
--
--   plain.lua    The twin, with no ECS, which LuaJIT must run too. It returns function(n) -> step(dt), summary().
--   tide.lua     The game on Tide. It returns function(world, ecs, n) -> summary().
--   <form>.lua   Any other way to write it on Tide, in the same shape. Each form has a geometric mean of its own.
--                In `idiomatic.lua` a game uses Tide's vectors, searches, sorted queries, relations and timers, where
--                `tide.lua` builds its own from tables.
--
-- `n` is about how many entities there are, and a summary is a table of numbers that show how much work was done.
local catalog = {}

local FOLDER, DT = "tests/bench/games", 1 / 60

-- A twin draws other random numbers and keeps doubles, so it plays another match of the same game.
local TOLERANCE = 0.25

-- Returns a list of { name, form, label }, in order of name, without the twins.
function catalog.list()
    local games, files = {}, os.getenv "TIDE_GAME_FILES" -- for a platform with no shell
    if not files then
        local pipe = assert(io.popen("ls " .. FOLDER .. "/*/*.lua"))
        files = pipe:read "a"
        assert(pipe:close())
    end
    for path in files:gmatch "%S+" do
        local name, form = path:match "([^/]+)/([^/]+)%.lua$"
        local label = form == "tide" and name or name .. ", " .. form
        if form ~= "plain" then games[#games + 1] = { name = name, form = form, label = label } end
    end
    return games
end

-- Starts a game and plays some frames. Returns a function that plays one more, the summary's function, and the world.
function catalog.play(name, form, size, frames, options)
    local make = dofile(("%s/%s/%s.lua"):format(FOLDER, name, form))
    local step, summary, world
    if form == "plain" then
        step, summary = make(size)
    else
        local ecs = require "ecs"
        world = ecs.new_world(options)
        step, summary = function(dt) world:step(dt) end, make(world, ecs, size)
    end
    for _ = 1, frames do
        step(DT)
    end
    return function() step(DT) end, summary, world
end

-- Returns a message unless the game ends in the very same state interpreted, compiled, and on two threads.
function catalog.compare_tiers(game, size, frames)
    local function hash(options)
        local _, _, world = catalog.play(game.name, game.form, size, frames, options)
        local result = world:hash()
        world:close()
        return result
    end
    local expected = hash { compile = false }
    if hash { compile = true } ~= expected then return "compiling changes it" end
    if hash { compile = true, threads = 2 } ~= expected then return "threads change it" end
end

-- Returns a message unless the two summaries show the same work.
function catalog.compare_summaries(ours, twins)
    if not next(twins) then return "the twin's summary is empty" end
    for key, theirs in pairs(twins) do
        local close = ours[key] and math.abs(ours[key] - theirs) <= TOLERANCE * math.abs(theirs)
        if not close then return ("%s is %s, and %s in the twin"):format(key, tostring(ours[key]), theirs) end
    end
end

return catalog
