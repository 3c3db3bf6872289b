-- Writes random programs from rules. They are mostly well typed, so that most run to their end. A program is either one
-- system over what blocks can run, or a small game over the whole language.
--
-- The rules of a kind are a list of { weight, template, feature }, and `leaves`, the templates for when depth runs out.
-- A rule is used only in programs that have its feature. It may also have `declares`, if its local stays in scope;
-- `turns`, about how often it runs its blocks; and `plain`, if its braces are Lua's. In a template:
--
--   {a|b}            a choice                        [: :]       Lua's braces
--   <kind>           an expression of that kind      <leaf_kind> a leaf or a local
--   <new_kind>       the name of a new local         <it>        that name again
--   <fixed_kind>     the same, never assigned, as is <loop_kind>
--   <block>          statements that see that local  <body>      the same in a loop
--   <inner>          the same in a function          <apart>     in a function, and without that local
--   <leave>          break or return                 <label>     a name that is the same throughout the template
--
-- Each statement of the result lies between the bytes \1 and \2, by which shrink.lua finds it.
local RULES = {}
for _, module in ipairs { "entity_rules", "lua_rules", "world_rules", "search_rules", "vector_rules" } do
    for kind, rules in pairs(require("compile.random." .. module)) do
        RULES[kind] = RULES[kind] or { leaves = rules.leaves, prefers_locals = rules.prefers_locals }
        table.move(rules, 1, #rules, #RULES[kind] + 1, RULES[kind])
    end
end

-- These kinds hold statements, so they do not use up depth themselves.
local HOLDERS = { declaration = true, helper = true, each = true, sweep = true, sweeps = true }
local MAX_TURNS = 1500

-- Each feature, and one in how many systems and games have it.
local FEATURES = {
    { "calls", 2, 3 },
    { "tables", 2, 3 },
    { "containers", 2, 3 },
    { "temps", 2, 3 },
    { "loops", 2, 2 },
    { "world", 2, 3 },
    { "sums", 2, 3 },
    { "exits", 3, 8 },
    { "ordered", 4, 3 },
    { "random", 8, 5 },
    { "errors", 6, 12 },
    { "strings", 3, 4 },
    { "lists", 3, 3 },
    { "vectors", 3, 3 },
    { "searches", 5, 5 },
    { "shared", false, 2 },
    { "classes", false, 3 },
    { "globals", false, 3 },
    { "closures", false, 2 },
    { "text", false, 4 },
    { "protected", false, 4 },
    { "coroutines", false, 6 },
    { "edges", false, 4 },
    { "outside", false, 3 },
    { "queries", false, 2 },
    { "changes", false, 2 },
    { "events", false, 3 },
    { "observers", false, 2 },
}

local Generator = {}
Generator.__index = Generator

-- Its own generator, since math.random's sequence differs between releases.
function Generator:roll(n)
    self.state = self.state * 6364136223846793005 + 1442695040888963407
    return (self.state >> 33) % n + 1
end

function Generator:one_in(n) return self:roll(n) == 1 end

function Generator:turns_of(rule) return self.turns * (rule.turns == "size" and self.size or rule.turns or 1) end

-- Returns nil if the program's features allow none.
function Generator:choose_rule(rules)
    local urn = self.urns[rules]
    if not urn then
        urn = {}
        for _, rule in ipairs(rules) do
            for _ = 1, (not rule[3] or self.features[rule[3]]) and rule[1] or 0 do
                urn[#urn + 1] = rule
            end
        end
        self.urns[rules] = urn
    end
    for _ = 1, math.min(#urn, 9) do
        local rule = urn[self:roll(#urn)]
        if not rule.turns or not rules.leaves or self:turns_of(rule) <= MAX_TURNS then return rule end
    end
end

local options_of = setmetatable({}, {
    __index = function(known, group)
        local options, depth, start = {}, 0, 2
        for at, mark in group:gmatch "()([{}|])" do
            depth = depth + (mark == "{" and 1 or mark == "}" and -1 or 0)
            if depth == 0 or depth == 1 and mark == "|" then
                options[#options + 1] = group:sub(start, at - 1)
                start = at + 1
            end
        end
        known[group] = options
        return options
    end,
})

function Generator:resolve_choices(template)
    return (
        template:gsub("%b{}", function(group)
            local options = options_of[group]
            return self:resolve_choices(options[self:roll(#options)])
        end)
    )
end

function Generator:pick_local(kind, assignable)
    local found = {}
    for _, variable in ipairs(self.locals) do
        if (not kind or variable.kind == kind) and not (assignable and variable.fixed) then
            found[#found + 1] = variable
        end
    end
    return #found > 0 and found[self:roll(#found)] or nil
end

function Generator:forget_locals(kept)
    for i = #self.locals, kept + 1, -1 do
        self.locals[i] = nil
    end
end

function Generator:new_name()
    self.names = self.names + 1
    return "v" .. self.names
end

function Generator:block(depth, in_loop, declared)
    local outer, was_in_loop, lines = #self.locals, self.in_loop, {}
    self.in_loop, self.locals[outer + 1] = in_loop, declared
    for i = 1, self:roll(depth == self.depth and self.width or 3) do
        lines[i] = "\1\n" .. self:make("statement", depth) .. ";\2"
    end
    self.in_loop = was_in_loop
    self:forget_locals(outer)
    return table.concat(lines) .. "\n"
end

function Generator:expand(rule, depth, holds_statements)
    local outer_turns, declared, label, looped = self.turns, nil, nil, false
    self.turns = self:turns_of(rule)
    local text = (rule.plain and rule[2] or self:resolve_choices(rule[2])):gsub("<([%l_]+)>", function(kind)
        local role, of = kind:match "(%l+)_(%l+)"
        if RULES[kind] then
            return self:make(kind, HOLDERS[kind] and depth or holds_statements and 2 or depth - 1)
        elseif role == "leaf" then
            return self:make(of, 0)
        elseif role then
            declared = { name = self:new_name(), kind = of, fixed = role ~= "new" }
            return declared.name
        elseif kind == "it" then
            return declared.name
        elseif kind == "label" then
            label = label or self:new_name()
            return label
        elseif kind == "block" or kind == "body" then
            looped = kind == "body"
            return self:block(depth - 1, looped or self.in_loop, declared)
        elseif kind == "inner" or kind == "apart" then
            return self:block(depth - 1, false, kind == "inner" and declared or nil)
        elseif kind == "leave" then
            return (looped or self.in_loop) and self:one_in(2) and "break" or "return"
        elseif kind == "assignment" then
            local variable = self:pick_local(nil, true)
            return variable and variable.name .. " = " .. self:make(variable.kind, 2) or "a.d = 1"
        end
        assert(kind == "close", kind)
    end)
    self.turns = outer_turns
    if rule.declares then self.locals[#self.locals + 1] = declared end
    return text
end

function Generator:make(kind, depth)
    local rules, holds_statements = RULES[kind], kind == "statement" or HOLDERS[kind]
    local variable = not holds_statements and (rules.prefers_locals or self:one_in(3)) and self:pick_local(kind)
    if variable then return variable.name end
    local is_leaf = rules.leaves and (depth <= 0 or not holds_statements and self:one_in(4))
    local rule = not is_leaf and self:choose_rule(rules) or { 1, rules.leaves[self:roll(#rules.leaves)] }
    return self:expand(rule, depth, holds_statements)
end

function Generator:system(as_query)
    local functions = {}
    for i = 1, self:one_in(6) and 2 or 1 do
        functions[i] = "function(e, a, b, o, dt) dt = dt or 0.25" .. self:block(self.depth) .. "end"
    end
    if as_query then return "system { run = function() everyone:each(" .. functions[1] .. ") end }" end
    return "system { query = TERMS, each = { " .. table.concat(functions, ", ") .. " } }"
end

function Generator:game()
    local parts = {}
    for _ = 1, self.features.closures and self:roll(3) - 1 or 0 do
        parts[#parts + 1] = self:make("helper", 2)
    end
    -- The first is a system that runs by itself, without which nothing would happen.
    parts[#parts + 1] = self:expand(RULES.declaration[self:one_in(2) and 1 or 3], self.depth + 1, true)
    for _ = 1, self:roll(3) - 1 + (self.features.observers and 1 or 0) do
        parts[#parts + 1] = self:make("declaration", self.depth + 1)
    end
    return "\1" .. table.concat(parts, ";\n\2\1") .. ";\n\2"
end

-- Returns a program: its `source`, and the plan by which differential.lua runs it. `size` is its number of entities,
-- which the seed decides unless it is given.
return function(seed, size)
    local self = setmetatable({ state = seed * 0x9E3779B97F4A7C15, names = 0, turns = 1 }, Generator)
    local program = { game = seed % 4 ~= 0, frames = 1 + self:roll(2) }
    local as_query = not program.game and self:one_in(10)
    if as_query or self:one_in(program.game and 16 or 4) then
        program.size = 140 + self:roll(60)
    else
        program.size = 10 + self:roll(program.game and 10 or 70)
    end
    -- Some small games go on long enough for what is compiled late, and for assumptions to fail more than once.
    if program.game and program.size < 100 and seed % 5 == 0 then program.frames = 14 end
    program.size, program.frames = size or program.size, as_query and 3 or program.frames
    program.watched, program.restless = self:one_in(3), self:one_in(3)
    program.observed = not program.game and self:one_in(4)

    self.features, self.locals, self.urns, self.size = {}, {}, {}, program.size
    for _, feature in ipairs(FEATURES) do
        local odds = feature[program.game and 3 or 2]
        self.features[feature[1]] = odds and self:one_in(odds)
    end
    self.depth = program.game and self:roll(2) + (self:one_in(8) and 1 or 0) or 1 + self:roll(2)
    self.width = program.game and 5 or 6
    local source = program.game and self:game() or self:system(as_query)
    program.source = source:gsub("%[:", "{"):gsub(":%]", "}")
    return program
end
