-- Runs programs in a scratch folder, to their end or in the background.
local lu = require "luaunit"

local shell = { HEAD = 'local ecs = require "ecs" local w = ecs.world() ', source = os.getenv "TIDE_SOURCE_DIR" }

local PATIENCE = 60 -- seconds
local folder, running

function shell.quote(text) return "'" .. text:gsub("'", "'\\''") .. "'" end

local function tide(arguments) return shell.quote(os.getenv "TIDE") .. " " .. arguments end

function shell.setUp()
    folder = os.tmpname()
    os.remove(folder)
    assert(os.execute("mkdir " .. shell.quote(folder)))
end

function shell.tearDown()
    if running then running:stop "KILL" end
    assert(os.execute("rm -r " .. shell.quote(folder)))
end

-- A relative name is in the scratch folder. Nil if it is missing.
function shell.read(name)
    local file = io.open(name:sub(1, 1) == "/" and name or folder .. "/" .. name, "rb")
    if not file then return nil end
    local text = file:read "a"
    file:close()
    return text
end

-- Saves by rename, so that a running program never sees half of it.
function shell.write(name, text)
    local path = folder .. "/" .. name
    if name:find "/" then assert(os.execute("mkdir -p " .. shell.quote(path:match "(.*)/"))) end
    assert(assert(io.open(path .. "~", "wb")):write(text):close())
    assert(os.rename(path .. "~", path))
end

-- The text sees `ecs` and its world `w`, and begins on line 1.
function shell.script(text) shell.write("game.lua", shell.HEAD .. text) end

local function in_folder(command)
    os.remove(folder .. "/stdout")
    os.remove(folder .. "/stderr")
    return ("cd %s && exec %s >stdout 2>stderr </dev/null"):format(shell.quote(folder), command)
end

-- Checks the exit code, and returns what went to stdout and to stderr.
local function outcome(expected, _, how, code)
    local out, err = shell.read "stdout", shell.read "stderr"
    lu.assertEquals({ how, code }, { "exit", expected }, out:sub(-2000) .. err)
    return out, err
end

function shell.run(command, code) return outcome(code or 0, os.execute(in_folder(command))) end

function shell.tide(arguments, code) return shell.run(tide(arguments), code) end

local Process = {}
Process.__index = Process

function shell.start(command)
    local pipe = assert(io.popen("echo $$; " .. in_folder(command)))
    running = setmetatable({ pipe = pipe, id = pipe:read "l" }, Process)
    return running
end

function shell.start_tide(arguments) return shell.start(tide(arguments)) end

-- Waits until the pattern is in "stdout" or "stderr".
function Process:await(stream, pattern)
    local began = os.time()
    while not (shell.read(stream) or ""):find(pattern) do
        local waited = os.time() - began
        lu.assertTrue(waited < PATIENCE, ("no '%s' in %s; stderr:\n%s"):format(pattern, stream, shell.read "stderr"))
        os.execute "sleep 0.02"
    end
end

function Process:signal(name) os.execute(("kill -%s %s"):format(name, self.id)) end

function Process:stop(signal)
    running = nil
    self:signal(signal)
    return self.pipe:close()
end

-- Presses Ctrl-C, and then is like `run`.
function Process:interrupt(code) return outcome(code or 0, self:stop "INT") end

function shell.count(text, pattern) return select(2, text:gsub(pattern, "")) end

return shell
