-- Runs before each test under wine and node, to put its files in $TIDE_SCRATCH. On Windows, `os.tmpname` gives a name
-- in the drive's root, with a dot and a backslash. In Emscripten, it gives one name for each millisecond.
local folder, count = os.getenv "TIDE_SCRATCH", 0

-- Tests run side by side, so each has a prefix of its own. It is short, since Lua cuts long paths in its messages.
local function prefix()
    local hash = 0
    for byte in (arg[0] .. (os.getenv "TIDE_COMPILE" or "")):gmatch "." do
        hash = (hash * 31 + byte:byte()) % 0x7fffffff
    end
    return hash
end

rawset(os, "tmpname", function()
    count = count + 1
    local path = ("%s/%x_%d"):format(folder, prefix(), count)
    assert(assert(io.open(path, "wb")):close())
    return path
end)
