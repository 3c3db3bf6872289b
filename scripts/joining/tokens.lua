-- Splits C into tokens, and expands its macros well enough to tell what each name is.

---@class Token
---@field text string
---@field space string the blanks and comments before it
---@field is_name? boolean
---@field file? SourceFile where it is written; nil if `##` made it
---@field directive? Token[] for a preprocessor line, its tokens after the `#`
---@field is_member? boolean it names a member of a struct
---@field is_plain? boolean it names something else; an argument of a macro can do both
---@field is_parameter? boolean of the macro whose definition it is in

---@class Macro
---@field parameters? table<string, integer>
---@field variadic? integer the position of `...`
---@field body Token[]
---@field own table<Token, boolean> the tokens of its body, where its own name is not expanded again

local tokens = {}

---@return integer after the position after the blanks and comments; in a directive, a newline is not one
local function skip_space(text, at, in_directive)
    while true do
        local after = text:match(in_directive and "^[ \t\r]+()" or "^%s+()", at)
            or text:match("^\\\r?\n()", at)
            or text:match("^//[^\n]*()", at)
            or text:match("^/%*.-%*/()", at)
        if not after then return at end
        at = after
    end
end

local function skip_token(text, at)
    local quote = text:match("^[\"']", at)
    if not quote then
        return text:match("^%d[%w_.]*()", at)
            or text:match("^[%w_]+()", at)
            or text:match("^%->()", at)
            or text:match("^##()", at)
            or text:match("^%.%.%.()", at)
            or at + 1
    end
    repeat
        local found, after = text:match("([\\\n" .. quote .. "])()", at + 1)
        at = found == "\\" and after or after - 1
    until found ~= "\\"
    return text:sub(at, at) == quote and at + 1 or at
end

---@param text string which ends with a newline
---@param file SourceFile
---@return Token[] tokens the last of which is empty, and has the space at the end
function tokens.split(text, file)
    local all, directive, at = {}, nil, 1
    while true do
        local first = skip_space(text, at, directive)
        if directive and text:sub(first, first) == "\n" then
            directive, first = nil, skip_space(text, at)
        end
        local after = skip_token(text, first)
        local token = { text = text:sub(first, after - 1), space = text:sub(at, first - 1), file = file }
        token.is_name = token.text:find "^[%a_]" ~= nil
        table.insert(directive or all, token)
        if first > #text then return all end
        if token.text == "#" and not directive then
            directive = {}
            token.directive = directive
        end
        at = after
    end
end

---@param words Token[] the tokens of a `#define`
---@return Macro
function tokens.macro(words)
    local macro, at = { own = {} }, 3
    if words[at] and words[at].text == "(" and words[at].space == "" then
        local count = 0
        macro.parameters = {}
        repeat
            at = at + 1
            local text = words[at].text
            if words[at].is_name or text == "..." then
                count = count + 1
                macro.parameters[text == "..." and "__VA_ARGS__" or text] = count
                if text == "..." then macro.variadic = count end
            end
        until text == ")"
        at = at + 1
        for i = 3, #words do
            words[i].is_parameter = macro.parameters[words[i].text] ~= nil
        end
    end
    macro.body = table.move(words, at, #words, 1, {})
    for _, token in ipairs(macro.body) do
        macro.own[token] = true
    end
    return macro
end

-- Takes the arguments of a macro from the top of `pending`, which starts with their opening bracket.
local function take_arguments(pending, macro)
    local arguments, depth = { {} }, 0
    table.remove(pending)
    while #pending > 0 do
        local token = table.remove(pending)
        local text = token.text
        depth = depth + (text == "(" and 1 or text == ")" and -1 or 0)
        if depth < 0 then break end
        if text == "," and depth == 0 and #arguments ~= macro.variadic then
            arguments[#arguments + 1] = {}
        else
            table.insert(arguments[#arguments], token)
        end
    end
    return arguments
end

local function substitute(macro, arguments, spelt)
    local result, body = {}, macro.body
    for i, token in ipairs(body) do
        local position = macro.parameters and macro.parameters[token.text]
        local pieces = position and (arguments[position] or {}) or { token }
        local before = i > 1 and body[i - 1].text
        if before == "#" then
            if #pieces == 1 then spelt[pieces[1].text] = true end
        elseif before == "##" and #result > 0 and #pieces > 0 then
            local left, right = result[#result].text, pieces[1].text
            spelt[left], spelt[right], spelt[left .. right] = true, true, true
            result[#result] = { text = left .. right, is_name = left:find "^[%a_]" ~= nil }
            table.move(pieces, 2, #pieces, #result + 1, result)
        elseif token.text ~= "##" then
            table.move(pieces, 1, #pieces, #result + 1, result)
        end
    end
    return result
end

-- Gives the code of every branch of every `#if`, without the directives. A token keeps its identity through a macro.
---@param list Token[]
---@param macros table<string, Macro> which the list's own definitions are added to
---@return Token[] code
---@return table<string, boolean> spelt the names whose spelling matters, since `#` or `##` takes or makes them
function tokens.expand(list, macros)
    local code, pending, spelt = {}, {}, {}
    local function push(more)
        for i = #more, 1, -1 do
            pending[#pending + 1] = more[i]
        end
    end
    push(list)
    while #pending > 0 do
        local token = table.remove(pending)
        local words = token.directive
        ---@type Macro?
        local macro = macros[token.text]
        if macro and (macro.own[token] or macro.parameters and pending[#pending].text ~= "(") then macro = nil end
        if words then
            local verb, name = words[1] and words[1].text, words[2] and words[2].text
            local defined = verb == "define" and tokens.macro(words)
            if defined then macros[name] = macros[name] or defined end
            if verb == "undef" then macros[name] = nil end
        elseif macro then
            push(substitute(macro, macro.parameters and take_arguments(pending, macro), spelt))
        else
            code[#code + 1] = token
        end
    end
    return code, spelt
end

return tokens
