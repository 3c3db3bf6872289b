-- Finds the names that a C file keeps to itself, and tells the tokens that name members from those that do not.
local names = {}

local function set(text)
    local result = {}
    for word in text:gmatch "%S+" do
        result[word] = true
    end
    return result
end

local OPENS, CLOSES = set "( [ {", set ") ] }"
local TAGGED, ENDS_MEMBER = set "struct union enum", set "; , [ :"
local DECORATIONS = set "__attribute__ __declspec _Alignas _Atomic _Pragma"
local NONE = { text = "" }

-- A tag is kept apart from other names, as in C.
---@param before? Token
---@param token Token
---@return string
function names.key(before, token) return before and TAGGED[before.text] and "tag " .. token.text or token.text end

---@return table<integer, integer> for the position of each opening bracket, that of its partner
local function match_brackets(code, path)
    local partners, open = {}, {}
    for i, token in ipairs(code) do
        if OPENS[token.text] then open[#open + 1] = i end
        if CLOSES[token.text] then partners[table.remove(open) or 0] = i end
    end
    if partners[0] or #open > 0 then
        error(path .. ": each branch of an #if must close the brackets that it opens", 0)
    end
    return partners
end

---@return string? kind "struct", "union" or "enum", if the brace at `at` opens the body of one
---@return Token? tag
local function body_kind(code, at)
    local last, second = code[at - 1] or NONE, code[at - 2] or NONE
    if code[at].text ~= "{" then return nil end
    if TAGGED[last.text] then return last.text end
    if TAGGED[second.text] and last.is_name then return second.text, last end
end

---@param inside string? what the innermost bracket opens: a kind of body, "offsetof", or "pointer" in a struct
local function is_member(code, at, inside)
    local before, after = (code[at - 1] or NONE).text, (code[at + 1] or NONE).text
    if before == "." or before == "->" then return true end
    if inside == "offsetof" then return before == "," end
    if inside == "pointer" then return true end
    return (inside == "struct" or inside == "union") and ENDS_MEMBER[after] and before ~= ":"
end

---@param code Token[]
---@return Token[] uses the names that are not members
---@return table<string, boolean> members
function names.mark_members(code)
    local uses, members, nest = {}, {}, {}
    for i, token in ipairs(code) do
        local inside = nest[#nest]
        if OPENS[token.text] then
            local is_pointer = (inside == "struct" or inside == "union")
                and token.text == "("
                and code[i + 1].text == "*"
            nest[#nest + 1] = body_kind(code, i)
                or is_pointer and "pointer"
                or (code[i - 1] or NONE).text == "offsetof" and "offsetof"
        elseif CLOSES[token.text] then
            nest[#nest] = nil
        elseif token.is_name and is_member(code, i, inside) then
            token.is_member, members[token.text] = true, true
        elseif token.is_name then
            token.is_plain, uses[#uses + 1] = true, token
        end
    end
    return uses, members
end

-- Adds the tags and the constants that the body at `at` defines, and those of the bodies within it.
local function add_body(found, code, at, partners)
    for i = at, partners[at] do
        local kind, tag = body_kind(code, i)
        if tag then found["tag " .. tag.text] = true end
        local j = i + 1
        while kind == "enum" and j < partners[i] do
            if code[j].is_name and (j == i + 1 or code[j - 1].text == ",") then found[code[j].text] = true end
            j = (partners[j] or j) + 1
        end
    end
end

-- Reads one declaration or function at file scope, and returns the position after it.
local function add_declaration(found, code, at, partners)
    local is_own, name, settled, has_value = false, nil, false, false
    while code[at] do
        local token, before = code[at], code[at - 1] or NONE
        local text, after = token.text, (partners[at] or at) + 1
        local is_function = text == "{" and not has_value and not body_kind(code, at)
        if text == ";" or text == "," or is_function then
            if is_own and name then found[name] = true end
            if text ~= "," then return after end
            name, settled, has_value = nil, false, false
        elseif body_kind(code, at) then
            add_body(found, code, at, partners)
        elseif text == "static" or text == "typedef" then
            is_own = true
        elseif text == "(" and not settled and code[at + 1].text == "*" then
            name, after = nil, at + 1
        elseif text == "=" or text == "[" or text == ")" or text == "(" and not DECORATIONS[before.text] then
            settled, has_value = true, has_value or text == "="
        elseif token.is_name and not settled and not DECORATIONS[text] then
            name = text
        end
        at = after
    end
    return at
end

---@param code Token[] with its macros expanded
---@param path string
---@return table<string, boolean> keys of its static functions and variables, its types, and its enums' constants
function names.declared(code, path)
    local found, partners, at = {}, match_brackets(code, path), 1
    while code[at] do
        at = add_declaration(found, code, at, partners)
    end
    return found
end

return names
