-- Runs the API fuzzer: a short seeded share, or with `fuzz_test.lua <seconds> [first seed]` for that much CPU time.
-- A long run prints each seed before it plays it.
local lu = require "luaunit"
local play = require "misuse.fuzzer"
local support = require "support"

local seconds, first_seed = tonumber(table.remove(arg, 1)), tonumber(table.remove(arg, 1)) or 1
local rounds = 20 * (tonumber(os.getenv "TIDE_LONG") or 1)
local T = {}

function T.test_no_call_crashes_or_leaves_a_world_inconsistent()
    local played, succeeded, raised = 0, 0, 0
    while seconds and os.clock() < seconds or not seconds and played < rounds do
        if seconds then io.stderr:write("seed ", first_seed + played, "\n") end
        local good, bad = play(first_seed + played)
        played, succeeded, raised = played + 1, succeeded + good, raised + bad
    end
    print(("%d rounds: %d calls succeeded and %d raised"):format(played, succeeded, raised))
    -- A fuzzer whose calls nearly all succeed, or nearly all raise, has stopped testing much.
    lu.assertTrue(succeeded > raised / 4 and raised > succeeded / 10)
end

support.run("fuzz", T)
