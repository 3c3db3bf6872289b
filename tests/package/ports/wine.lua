-- Runs before each test under wine. There, `os.tmpname` gives a name in the drive's root, with a dot and a backslash,
-- which the tests could not put in a module's name or in JSON.
local tmpname, folder = os.tmpname, os.getenv "TIDE_SCRATCH"

rawset(os, "tmpname", function()
    local path = folder .. "/" .. tmpname():gsub("%W", "_")
    assert(assert(io.open(path, "wb")):close())
    return path
end)
