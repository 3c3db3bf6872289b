-- Checks that includes follow the architecture. A layer may include only itself and the layers listed before it, and
-- code outside the core reaches the core, or another binding, through public headers alone.
--   lua5.4 layers.lua files...

-- Each folder that is divided into layers, with its layers from the lowest up. "." stands for the folder's own files,
-- apart from any that is listed by name.
-- stylua: ignore
local LAYERS = {
    ["src"] = { "include", "private", "base", "reflect", "storage", "serial", "query", "world", "schedule",
                "transaction", "step", "kernel", "save", "json", "scene" },
    ["bindings/lua"] = { "include", "state", "ref", "value", "type", "bytecode", "access", "function", "query",
                         "compile", "general", "each", "reload", "api", "host" },
    ["bindings/lua/compile"] = { ".", "ssa", "values", "operators", "references", "tables", "library", "flow",
                                 "compile.c" },
}
-- The parts of src/base that need no world, which the bindings may include too.
local SHARED = { arena = true, assert = true, bits = true, clock = true, disk = true, hash = true, utf8 = true }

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

---@param path string
---@param root string a key of LAYERS
---@return string? layer nil if the file is not in `root`
---@return integer? rank nil if the layer is not listed
local function layer_of(path, root)
    if path:sub(1, #root + 1) ~= root .. "/" then return nil end
    local first, slash = path:match("^([^/]+)(/?)", #root + 2)
    local layer, found = slash == "" and "." or first, nil
    for rank, name in ipairs(LAYERS[root]) do
        if name == first then return name, rank end
        if name == layer then found = rank end
    end
    return layer, found
end

---@param from string a source file
---@param to string a file of the project that it includes
---@return string? why it may not
local function forbidden(from, to)
    for root in pairs(LAYERS) do
        local from_layer, from_rank = layer_of(from, root)
        local to_layer, to_rank = layer_of(to, root)
        if from_layer and not from_rank then return ("%s/%s is not a layer"):format(root, from_layer) end
        if from_rank and to_rank and to_rank > from_rank then return from_layer .. " comes before " .. to_layer end
    end
    if from:find "^src/" then return not to:find "^src/" and "the core may include nothing outside src/" or nil end
    if from:find "^bindings/" and SHARED[to:match "^src/base/(%w+)%.h$"] then return nil end
    local trusted = from:find "^bindings/lua/" or from:find "^bindings/inspector/" or from:find "^tests/"
    if to:find "^src/private/" and trusted then return nil end
    local private = not to:find "/include/tide/" and (to:find "^src/" or to:find "^bindings/")
    if private and from:match "^[^/]+/[^/]+" ~= to:match "^[^/]+/[^/]+" then return "it is not a public header" end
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
