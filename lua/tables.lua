-- Table helpers for the parts of the module written in Lua.
--
-- Those parts never see a script's globals. They run in a small environment that bindings/lua/reload/sandbox.c builds,
-- where `require` gives only each other and "native".

local tables = {}

---@generic T: table
---@param source T
---@return T
function tables.copy(source)
    local copy = {}
    for key, value in next, source do
        copy[key] = value
    end
    return copy
end

---The keys of a table, sorted, so that nothing depends on the order of `next`.
---@param source table<string, any>
---@return string[]
function tables.keys(source)
    local keys = {}
    for key in next, source do
        keys[#keys + 1] = key
    end
    table.sort(keys)
    return keys
end

---@param a table
---@param b table
---@return boolean
function tables.same_keys(a, b)
    for key in next, a do
        if b[key] == nil then return false end
    end
    for key in next, b do
        if a[key] == nil then return false end
    end
    return true
end

---Makes `target` hold what `saved` holds, in place.
---@param target table
---@param saved table
function tables.restore(target, saved)
    for key in next, target do
        if saved[key] == nil then target[key] = nil end
    end
    for key, value in next, saved do
        target[key] = value
    end
end

return tables
