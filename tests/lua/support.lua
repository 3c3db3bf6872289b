-- What the Lua tests share.
local lu = require "luaunit"

local support = {}

-- Asserts that the call raises a message with `text` in it, and returns the message.
function support.raises(text, fn, ...)
    local ok, message = pcall(fn, ...)
    lu.assertFalse(ok, "expected an error about " .. text)
    lu.assertStrContains(tostring(message), text)
    return tostring(message)
end

-- The keys that `pairs` gives, in its order.
function support.keys(value)
    local list = {}
    for key in pairs(value) do
        list[#list + 1] = key
    end
    return list
end

-- Declares the component C. Returns a reference to a new one, and its entity.
function support.one(world, fields, value)
    world:component("C", fields)
    local e = world:spawn { C = value or {} }
    return world:get(e, "C"), e
end

-- Finalizers need one cycle to run and another to be freed, and may free more in turn.
function support.collect()
    for _ = 1, 4 do
        collectgarbage()
    end
end

function support.write(path, text)
    local file <close> = assert(io.open(path, "wb"))
    assert(file:write(text))
end

function support.read(path)
    local file <close> = assert(io.open(path, "rb"))
    return file:read "a"
end

local files = {}

-- The path of a new file, which lasts until the suite ends.
function support.file(text)
    files[#files + 1] = os.tmpname()
    support.write(files[#files], text or "")
    return files[#files]
end

-- Runs the cases and exits, closing the state so that leaks show.
function support.run(name, cases)
    local failures = lu.LuaUnit.new():runSuiteByInstances { { name, cases } }
    for _, path in ipairs(files) do
        os.remove(path)
    end
    os.exit(failures == 0, true)
end

return support
