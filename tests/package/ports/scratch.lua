-- Runs before each test under wine and node, to put its files in $TIDE_SCRATCH. On Windows, `os.tmpname` gives a name
-- in the drive's root, with a dot and a backslash. In Emscripten, it gives one name for each millisecond.
local folder, count = os.getenv "TIDE_SCRATCH", 0

rawset(os, "tmpname", function()
    count = count + 1
    local path = ("%s/%s_%s_%d"):format(folder, arg[0]:gsub("%W", "_"), os.getenv "TIDE_COMPILE" or "", count)
    assert(assert(io.open(path, "wb")):close())
    return path
end)
