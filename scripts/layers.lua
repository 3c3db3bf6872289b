-- Checks that includes follow the architecture: in src/ a folder includes only those before it, and everything else
-- reaches the core, or another binding, through public headers alone.
--   lua5.4 layers.lua files...
local LAYERS = { "include", "private", "base", "reflect", "storage", "serial", "query", "world", "schedule", "transaction", "step", "kernel", "save", "json", "scene" }
-- The parts of src/base that need no world, which the bindings may include too.
local SHARED = { arena = true, assert = true, bits = true, clock = true, hash = true, utf8 = true }
local rank = {}
for i, name in ipairs(LAYERS) do
    rank[name] = i
end

---@param path string
---@return string? path without its `..` steps, if there is such a file
local function existing(path)
    local file = io.open(path)
    if not file then return nil end
    file:close()
    local count
    repeat
        path, count = path:gsub("[^/.]+/%.%./", "", 1)
    until count == 0
    return path
end

---@param from string a source file
---@param to string a file of the project that it includes
---@return string? why it may not
local function forbidden(from, to)
    local from_layer, to_layer = from:match "^src/([^/]+)/", to:match "^src/([^/]+)/"
    if from:find "^bindings/" and SHARED[to:match "^src/base/(%w+)%.h$"] then return nil end
    if to:find "^src/private/" then return nil end
    if from_layer then
        if not rank[from_layer] then return "src/" .. from_layer .. " is not a layer" end
        if not rank[to_layer] then return "the core may include nothing outside its layers" end
        if rank[to_layer] > rank[from_layer] then return from_layer .. " comes before " .. to_layer end
    elseif not to:find "/include/tide/" and (to_layer or to:find "^bindings/") then
        if from:match "^[^/]+/[^/]+" ~= to:match "^[^/]+/[^/]+" then return "it is not a public header" end
    end
    return nil
end

local clean = true
for _, path in ipairs(arg) do
    local number = 0
    for line in io.lines(path) do
        number = number + 1
        local name = line:match '^%s*#%s*include%s*["<]([^">]+)'
        local why
        if name then
            local own = path:match "^bindings/[^/]+/" or path:match ".*/"
            local target = existing(path:match ".*/" .. name) or existing(own .. name) or existing("src/" .. name)
            why = target and forbidden(path, target)
            if path:find "^src/" and (name:find "lua%.h$" or name:find "^l[au]+x?lib%.h$") then
                why = "the core knows nothing of Lua"
            elseif name:find "^tide/detail/" and not path:find "^src/include/" then
                why = "it is not a public header"
            end
        end
        if why then
            io.stderr:write(("%s:%d: may not include %s: %s\n"):format(path, number, name, why))
            clean = false
        end
    end
end
os.exit(clean)
