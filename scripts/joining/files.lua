-- Reads the sources, and gives each name that is private to a file a spelling that no other file has.
local names = require "names"
local tokens = require "tokens"

---@class SourceFile
---@field path string
---@field text string
---@field tokens Token[] without the includes of Tide's own headers
---@field headers SourceFile[] those that it includes, directly or not, each after the ones that it needs
---@field macros table<string, Macro|false> that it defines
---@field renames table<string, Rename> by key, for what it declares
---@field tags table<string, boolean> the keys of all the tags that it mentions

-- A name is respelt token by token, which leaves members of the same name alone. Where a macro pastes or quotes the
-- name, or a header's macro holds it, the file gets a `#define` for it. If it is a member there too, it stays as it is.
---@class Rename
---@field name string
---@field spelling? string
---@field is_macro? boolean
---@field by_macro? boolean
---@field is_member? boolean

local files = {}

local INCLUDE_FOLDERS = { "bindings/lua/", "bindings/lua/include/", "src/", "src/include/" }

---@type table<string, string> the text of each file, by its path
files.texts = {}

---@type table<string, SourceFile>
local loaded = {}

function files.is_public(path) return path:find "/include/tide/" ~= nil end

local function included_path(from, words)
    if not words or not words[1] or words[1].text ~= "include" then return nil end
    local parts = {}
    for i = 2, #words do
        parts[#parts + 1] = words[i].text
    end
    local name = table.concat(parts):sub(2, -2)
    local is_quoted = words[2].text ~= "<"
    if not is_quoted and not name:find "^tide/" then return nil end
    for _, folder in ipairs { from:match ".*/", table.unpack(INCLUDE_FOLDERS) } do
        local path, count = folder .. name, 1
        while count > 0 do
            path, count = path:gsub("[^/.]+/%.%./", "", 1)
        end
        if files.texts[path] then return path end
    end
    error(("%s: cannot find %s among the sources"):format(from, name), 0)
end

local function add_header(file, header)
    if file.headers[header] then return end
    file.headers[header] = true
    table.insert(file.headers, header)
end

-- A header without a guard is meant to be read again, so it becomes part of the file that includes it.
local function add_tokens(file, path)
    for _, token in ipairs(tokens.split(files.texts[path], file)) do
        local header = included_path(path, token.directive)
        if not header then
            table.insert(file.tokens, token)
        else
            table.insert(file.tokens, { text = "", space = (token.space:gsub("\n$", "")) })
            if files.texts[header]:find "#ifndef ([%w_]+_H)%s+#define %1%s" then
                for _, needed in ipairs(files.load(header).headers) do
                    add_header(file, needed)
                end
                add_header(file, files.load(header))
            else
                table.insert(file.tokens, { text = "", space = "\n" })
                add_tokens(file, header)
            end
        end
    end
end

---@param file SourceFile
---@return table<string, Rename> by key, for all that the file can see
function files.visible(file)
    local visible = {}
    for i = 1, #file.headers + 1 do
        for key, rename in pairs((file.headers[i] or file).renames) do
            visible[key] = rename
        end
    end
    return visible
end

local function analyse(file)
    local macros = {}
    for _, header in ipairs(file.headers) do
        for name, macro in pairs(header.macros) do
            macros[name] = macro
        end
    end
    local code, spelt = tokens.expand(file.tokens, macros)
    local declared = names.declared(code, file.path)
    for i, token in ipairs(code) do
        local key = names.key(code[i - 1], token)
        if key ~= token.text then file.tags[key] = true end
    end
    for _, token in ipairs(file.tokens) do
        local words = token.directive
        if words and words[1] and words[1].text == "define" then
            file.macros[words[2].text] = macros[words[2].text] or false
        end
    end
    -- A struct that a header declares and the file completes is the header's.
    for _, header in ipairs(file.headers) do
        for key in pairs(header.tags) do
            declared[key] = nil
        end
    end
    for key in pairs(declared) do
        file.renames[key] = { name = key:match "%S+$" }
    end
    for name in pairs(file.macros) do
        file.renames[name] = { name = name, is_macro = true }
    end

    local uses, members = names.mark_members(code)
    for _, token in ipairs(uses) do
        local is_foreign = token.file ~= file and file.renames[token.text]
        if is_foreign or token.is_member then spelt[token.text] = true end
    end
    for _, rename in pairs(files.visible(file)) do
        rename.by_macro = rename.by_macro or spelt[rename.name] and not rename.is_macro
        rename.is_member = rename.is_member or members[rename.name]
    end
end

---@param path string
---@return SourceFile
function files.load(path)
    if loaded[path] then return loaded[path] end
    local file =
        { path = path, text = files.texts[path], tokens = {}, headers = {}, macros = {}, renames = {}, tags = {} }
    loaded[path] = file
    add_tokens(file, path)
    if not files.is_public(path) then
        analyse(file)
    else
        for tag in file.text:gmatch "struct ([%w_]+)" do
            file.tags["tag " .. tag] = true
        end
        -- Its macros that decorate a declaration are known, as those that another compiler would get: empty.
        for name, parameters in file.text:gmatch "\n#define ([%w_]+)(%(?[%w_]*%)?)\n" do
            file.macros[name] = tokens.macro(tokens.split(("define %s%s\n"):format(name, parameters), file))
        end
    end
    return file
end

-- All that a source declares is respelt, as any of it may collide with a system header that another file includes. Its
-- macros end with it. What a header declares, and a macro, is respelt only if a header has taken the name.
---@param ordered SourceFile[]
function files.choose_spellings(ordered)
    local taken, suffixes = {}, {}
    for _, for_headers in ipairs { true, false } do
        for _, file in ipairs(ordered) do
            if (file.path:find "%.h$" ~= nil) == for_headers then
                local stem = file.path:match "([^/]+)%.[ch]$":gsub("%W", "_")
                suffixes[stem] = (suffixes[stem] or 0) + 1
                local suffix = "__" .. stem .. (suffixes[stem] > 1 and suffixes[stem] or "")
                for name, rename in pairs(file.renames) do
                    local key = rename.is_macro and "macro " .. name or name
                    local collides = taken[key] or not (for_headers or rename.is_macro)
                    if collides and not (rename.by_macro and rename.is_member) then
                        rename.spelling = rename.name .. suffix
                    end
                    taken[key] = taken[key] or for_headers
                end
            end
        end
    end
end

return files
