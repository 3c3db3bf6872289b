-- The text of a world's scripts and modules, from the disk or from the host, and whether it has changed.
--
-- A watched file's `text` is the last one seen that was not empty: editors pass through missing and empty files as they
-- save. Only a difference in text counts as an edit.

local native = require "native"

local BOM = "\xEF\xBB\xBF"

---@class tide.File
---@field text string? nil while the file has never been there
---@field stamp userdata what the file system last said of it

---@class tide.Sources
---@field files table<string, tide.File> by path
---@field unclaimed table<string, true> the paths that have become watched since this was last emptied
---@field provided table<string, string> texts from the host, by path
---@field edited boolean whether a watched text changed since this was last cleared
local Sources = {}
Sources.__index = Sources

---@return tide.Sources
function Sources.new() return setmetatable({ files = {}, unclaimed = {}, provided = {}, edited = false }, Sources) end

---@param path string
---@return string? text
---@return string? problem
function Sources:fetch(path)
    local text = self.provided[path]
    if text then return text end
    return native.read(path)
end

---@param file tide.File
---@param text string?
function Sources:update(file, text)
    if text and text ~= file.text and (text ~= "" and text ~= BOM or not file.text) then
        file.text, self.edited = text, true
    end
end

---Reads a file as it is now, and watches it from here on, even if it is missing.
---@param path string
---@return string? text
---@return string? problem
function Sources:open(path)
    local file = self.files[path]
    if file then
        local text, problem = self:fetch(path)
        self:update(file, text)
        return text, problem
    end
    local stamp = native.stamp()
    native.stale(stamp, path)
    local text, problem = self:fetch(path)
    self.unclaimed[path], self.files[path] = true, { text = text, stamp = stamp }
    return text, problem
end

---@param path string
---@param text string?
function Sources:provide(path, text)
    self.provided[path] = text
    if self.files[path] then self:open(path) end
end

---Looks at every watched file, and returns whether any was edited since the last poll.
---@return boolean
function Sources:poll()
    local stale, provided = native.stale, self.provided
    for path, file in next, self.files do
        if not provided[path] and stale(file.stamp, path) then self:update(file, native.read(path, file.stamp)) end
    end
    local edited = self.edited
    self.edited = false
    return edited
end

---@param path string
---@return boolean
function Sources:has(path) return self.provided[path] ~= nil or native.exists(path) end

---Finds a module among the provided texts, else on `package.path`, else beside the script that wants it.
---@param name string
---@param script string? that script's path
---@return string? path the first that exists
---@return string[] candidates
function Sources:find(name, script)
    local package = native.loaded.package
    local search = type(package) == "table" and package.path
    local candidates = native.candidates(name, type(search) == "string" and search or "", "")
    local beside = script and native.candidates(name, "?.lua;?/init.lua", script) or {}
    table.move(beside, 1, #beside, #candidates + 1, candidates)
    for _, list in ipairs { beside, native.candidates(name, "?.lua;?/init.lua", ""), candidates } do
        for _, path in ipairs(list) do
            if self.provided[path] then return path, candidates end
        end
    end
    local permitted = {}
    for _, path in ipairs(candidates) do
        if native.may_read(path, script or "") then
            permitted[#permitted + 1] = path
            if native.exists(path) then return path, permitted end
        end
    end
    return nil, permitted
end

return Sources
