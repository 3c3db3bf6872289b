-- Looks for random programs that differ when compiled, in processes of their own, so that a crash or an endless loop
-- is a finding like any other.
--   hunt.lua search count [first seed [processes]]   prints the seeds that fail
--   hunt.lua shrink seed                             prints the smallest program it finds that still fails
--   hunt.lua show seed                               prints the program
--   hunt.lua run file                                compares a program that was printed, in this process
local compare = require "compile.random.differential"
local generate = require "compile.random.generator"
local programs = require "compile.random.program"
local shrink = require "compile.random.shrink"

local BATCH = 250

local function start(seconds, arguments)
    return assert(io.popen(("ulimit -t %d; exec '%s' '%s' %s"):format(seconds, arg[-1], arg[0], arguments)))
end

local commands = {}

function commands.show(seed) return io.write(programs.to_text(generate(tonumber(seed)))) end

function commands.run(path)
    local file <close> = assert(io.open(path))
    local difference = compare(programs.from_text(file:read "a"))
    print(difference or "They agree.")
    return not difference
end

function commands.shrink(seed)
    local path, output = os.tmpname(), nil
    local function fails(program)
        assert(assert(io.open(path, "w")):write(programs.to_text(program)):close())
        local pipe = start(5, ("run '%s' 2>&1"):format(path))
        local text = pipe:read "a"
        local ok, how, code = pipe:close()
        if not ok then output = ("%s(%s %d)"):format(text, how, code) end
        return not ok
    end
    local program = generate(tonumber(seed))
    if fails(program) then io.write(programs.to_text(shrink(program, fails))) end
    print(output and "--[==[\n" .. output .. "\n]==]" or "They agree.")
    os.remove(path)
    return true
end

-- Prints one line for each seed, so the first that has none is the one that ended the process.
function commands.batch(first, last)
    io.stdout:setvbuf "line"
    for seed = tonumber(first), tonumber(last) do
        local difference, facts = compare(generate(seed))
        print(difference and ("%q"):format(difference):gsub("\\\n", "; ") or facts.raised and "raised" or "ended")
    end
    return true
end

function commands.search(count, first, processes)
    local next_seed, workers, failures, raised = tonumber(first) or 1, {}, 0, 0
    local last_seed = next_seed + tonumber(count) - 1
    local function employ(from, to)
        if from > to then return end
        workers[#workers + 1] = { seed = from, last = to, pipe = start(60, ("batch %d %d"):format(from, to)) }
    end
    repeat
        while #workers < (tonumber(processes) or 1) and next_seed <= last_seed do
            employ(next_seed, math.min(next_seed + BATCH - 1, last_seed))
            next_seed = next_seed + BATCH
        end
        local worker = table.remove(workers, 1)
        for line in worker.pipe:lines() do
            if line == "raised" then
                raised = raised + 1
            elseif line ~= "ended" then
                failures = failures + 1
                print(("seed %d: %s"):format(worker.seed, line))
            end
            worker.seed = worker.seed + 1
        end
        local ok, how, code = worker.pipe:close()
        if not ok then
            failures = failures + 1
            print(("seed %d: the process ended by %s %d"):format(math.min(worker.seed, worker.last), how, code))
            employ(worker.seed + 1, worker.last)
        end
    until #workers == 0 and next_seed > last_seed
    print(("%d programs, %d failed. A system raised in %d."):format(count, failures, raised))
    return failures == 0
end

io.stdout:setvbuf "line"
local command = assert(commands[arg[1]], "usage: hunt.lua search|shrink|show|run ...")
os.exit(command(table.unpack(arg, 2)) and true or false, true)
