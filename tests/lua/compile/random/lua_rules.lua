-- The generator's rules for the rest of the language: tables that are shared, closures, errors and coroutines.
--
-- They keep away from what Lua leaves open: no sequence has holes, no address is printed, and the order of `pairs`
-- counts only where no string key was ever removed. A `fn` calls no other `fn`, so that none can come to call itself.
local RULES = {}

-- A sequence of numbers.
RULES.seq = {
    leaves = { "{queue|queue|cells[a.k % 4 + 1]|cells[2]}", "([: {|a.x|1, 2|a.k, a.y, 3} :])" },
    { 3, "([: <num>{|, <num>|, pair(<num>, 1)|, spread(<int> % 3)|, nothing()} :])" },
    { 2, "{push(<seq>, <num>)|map(<seq>, <fn>)|(<bool> and <seq> or <seq>)|cells[<slot>]}" },
    { 1, "{table.pack(<num>, <num>)|([: table.unpack(<seq>) :])|table.move(SMALL, 1, <slot>, 1, [::])}" },
    { 1, "{ecs.copy(b.weights)|ecs.copy(b.slots)|near(<int> % 6)}" },
}

-- A table with an integer `n` and a number `x`.
RULES.rec = {
    leaves = { "{side_of(e)|(side[e] or pet)|player|Config|pool[a.k % 4 + 1]}", "([: n = a.k, x = a.x :])" },
    { 3, "([: {n = <int>, x = <num>|x = <num>, n = 1, next = <rec>|<num>, n = 2, x = 0.5, [<str>] = 1} :])" },
    { 3, "{pool[<slot>]|side_of(<ent> or e)|(<rec>.next or pet)|(<bool> and <rec> or <rec>)|(stash.record or pet)}" },
    { 3, "<obj>", "classes" },
    { 1, "{loud|setmetatable([::], Loud)|setmetatable([::], [: __index = <rec> :])}", "classes" },
    { 1, "tree(<int> % 4)", "closures" },
}

-- A `rec` with methods.
RULES.obj = {
    leaves = { "{player|pet|pool[1]|pool[3]|Unit.new(1, a.x)}" },
    { 3, "{Unit|Hero}.new(<int>, <num>)" },
    { 2, "{<obj>:hurt(<int>)|(<bool> and <obj> or <obj>)|setmetatable([: n = 0, x = <num> :], {Unit|Hero})}" },
}

-- A function from a number to a number.
RULES.fn = {
    leaves = { "{handler|transform|sign|math.abs|callable|STEPS[a.k % 4 + 1]}" },
    { 4, "(function(x) return x {+|*|-} <leaf_num> end)" },
    { 2, "(function(x) {count = count + 1|sum = x|a.y = x|<leaf_rec>.x = x} return <leaf_int> end)" },
    { 2, "{counter(<num>)|scaled(<num>)|(<bool> and <fn> or <fn>)}" },
    { 1, "(function(...) return select('#', ...) + (...) end)" },
}

-- One of the program's own functions, which take (e, a, b, o, dt, x, ...) and may return a number.
RULES.routine = { leaves = { "simple" }, prefers_locals = true }
RULES.call = { leaves = { "<routine>(e, a, b, o, dt, <leaf_num>{||, nil|, 1, <leaf_any>|, spread(a.k % 3)})" } }

RULES.int = {
    { 6, "{#<seq>|<rec>.n|<rec>.n|#near(<int> % 6)|#(grid[<int> % 6] or EMPTY)|(words[<str>] or 0)}", "shared" },
    { 1, "{(marks[<rec>] or 0)|rawlen(<seq>)|(next(<seq>) or 0)|(rawget(<rec>, 'n') or 0)}", "shared" },
    { 3, "{LEVEL|Config.n|(cfg.bonus or 0)|(_ENV.LEVEL)|(UNSET or 1)}", "globals" },
    { 2, "{fib(<int> % 6)|climb(<int> % 16)|gcd(<int>, 12)|select('#', spread(<int> % 4, <any>))}", "closures" },
    { 1, "select('#', {nothing()|rest()|rest(<any>, nil)|(nothing())|table.unpack(<seq>)})", "closures" },
    {
        2,
        "{#text|#(<str> .. <int>)|((<str>):find('n', 1, true) or 0)|((<str>):byte(-1) or 0)|utf8.len('héé')}",
        "text",
    },
    { 1, "({('1' .. <slot>) + 1|tonumber('0x1' .. <slot>)|string.unpack('i8', string.pack('i8', <int>))})", "text" },
    { 2, "({math.mininteger|math.maxinteger|-1|<int>} {//|%|*|<<|>>} {-1|math.mininteger|63|-64})", "edges" },
    { 1, "{(math.tointeger(<num>) or 0)|(3.0 & <int>)|math.abs(math.mininteger)|(2 ^ 53 ~ 1)}", "edges" },
    { 1, "#loud", "classes" },
}

RULES.num = {
    {
        6,
        "{(<seq>[<slot>] or 0)|<rec>.x|<rec>.x|sum_of(<seq>)|(sparse[<int> % 50] or 0)|(queue[#queue] or 1)}",
        "shared",
    },
    { 4, "{<obj>:power(<num>)|<obj>.armour|(<rec>.armour or 0)}", "classes" },
    { 3, "{SCALE|Config.x|transform(<num>)|handler(<num>)}", "globals" },
    { 5, "{<fn>(<num>)|(<call> or 0)|(select(-1, spread(<slot>, <num>)))|(rest(1, <num>, 2))}", "closures" },
    { 1, "math.max(<num>, table.unpack(<seq>))", "closures" },
    { 1, "(select(2, pcall(<fn>, <num>)))", "protected" },
    { 1, "{(tonumber(<str>) or 0.5)|('1.5' * <num>)}", "text" },
    { 2, "({math.huge|-0.0|2 ^ 63|5e-324|<int>|<num>} {%|//|/|^} {-math.huge|0.0|-0.0|0.5|-3})", "edges" },
}

RULES.bool = {
    {
        4,
        "{(<rec> == <rec>)|(<seq> ~= <seq>)|(next(<seq>) == nil)|rawequal(<rec>, player)|(not grid[<slot>])}",
        "shared",
    },
    { 1, "{(getmetatable(<rec>) == Unit)|(<fn> == <fn>)}", "classes" },
    { 2, "{(<str> {<|<=|>} <str>)|(<str> .. '' == <str>)|((<str>):match('^%a+$') ~= nil)}", "text" },
    { 2, "(pcall({demand|relay|pass_on}, <bool>))", "protected" },
    { 2, "({math.maxinteger|(1 << 53) + 1|math.mininteger|<int>} {<|<=|==|>} {2 ^ 63|2 ^ 53|-2 ^ 63|0 / 0})", "edges" },
}

RULES.str = {
    {
        3,
        "{(<str> .. <str>):sub(-30)|(<str>):upper()|(<str>):rep(2, '-'):sub(1, 50)|((<str>):gsub('n', 'm'))|text}",
        "text",
    },
    { 2, "{('#' .. <int> .. ':' .. <state>)|table.concat([: <int>, <state> :], ',')|string.char(<slot> - 1)}", "text" },
    { 1, "{type(<any>)|math.type(<num>)|tostring(loud)|(loud .. <int>)|('x' .. 1 .. loud)}", "text" },
}
RULES.any = { { 3, "{<rec>|<seq>|stash.value|(<rec>.next)}", "shared" } }

-- Statements that may raise.
RULES.risk = {
    leaves = {
        "{demand|relay|pass_on}(<leaf_bool>, {nil|0|1|2|2|3})",
        "if <leaf_bool> then error({'plain'|'blamed', 2|[: code = a.k :]|nil|a.k|<leaf_str>, 0}) end",
        "a.d = <leaf_any> {+ 1|.. 'x'|// 0|& 1.5|< 1}",
        "a.d = {<leaf_rec>.missing.x|<leaf_seq>[3] * 2|UNSET.x|#<leaf_any>|- <leaf_any>|<leaf_int> % (a.k % 2)}",
        "{<leaf_rec>:missing()|UNSET()|sparse[a.d] = 1|sparse[a.other] = 2|for _ = 1, 2, a.k % 2 do end}",
        "{math.floor(<leaf_any>)|table.insert(queue, 99, 1)|setmetatable(<leaf_num>, nil)|('x'):rep([::])}",
        "{a.small|a.state|a.pos|a.other|b.name|b.weights[9]|b.slots[5]|a.nothing|res.byte} = <leaf_any>",
        "{assert(<leaf_bool>)|assert(<leaf_any>, 'told')|ipairs()|select(0)|for _ in <leaf_int> do end}",
        "{world:get(e, 'Unknown')|world:spawn [: M = [: hp = a.x :] :]|world:send(Hit, [: m = 1 :])|world.get(e, A)}",
        "{world:patch(e, Opt, ZERO)|world:set(a.other, Lit)|world:step(1)|for _, v in viewed:iter() do v.x = 1 end}",
    },
}

RULES.statement = {
    { 8, "local <new_seq> = <seq>", "shared", declares = "seq" },
    { 8, "local <new_rec> = <rec>", "shared", declares = "rec" },
    {
        10,
        "do local r = <rec>; {r.n = r.n + 1|r.x = r.x + <num>|r.n, r.x = <int>, r.n|r.next = <rec>|r.next = nil} end",
        "shared",
    },
    {
        8,
        "do local t = <seq>; if #t < 8 then {t[#t + 1] = <num>|table.insert(t, <num>)|table.insert(t, 1, <num>)} \z
            else {t[#t] = nil|table.remove(t)|a.d = table.remove(t, 1)} end end",
        "shared",
    },
    {
        4,
        "do local t = <seq>; {for i = #t, 1, -1 do t[i] = nil end|if t[2] then t[1], t[2] = t[2], t[1] end|\z
            for i, x in pairs(t) do t[i] = x + i end|pcall(table.sort, t{|, function(p, q) count = count \z
            + 1 return p > q end})} end",
        "shared",
    },
    {
        8,
        "{queue|cells[<slot>]|stash.value} = <seq>",
        "shared",
    },
    { 6, "{stash.record|pool[{2|4}]|side[e]|Config|stash.value} = <rec>", "shared" },
    {
        3,
        "do local r = [: n = <int>, x = 0 :]; if <bool> then stash.record = r end <block> r.x = <num>; a.d = r.n end",
        "shared",
    },
    {
        6,
        "do local key = <int> % 6; local cell = grid[key]; if not cell then cell = [::]; grid[key] = cell end \z
            if #cell < 4 then cell[#cell + 1] = e end end",
        "shared",
    },
    { 2, "if <bool> then {grid = [::]|grid[<int> % 6] = nil|sparse = [::]|words = [::]|side[e] = nil} end", "shared" },
    {
        5,
        "for _, <loop_ent> in ipairs({near(<int> % 6)|grid[<int> % 6] or EMPTY}) do local p = peer(<it>); \z
            if p then a.d = a.d + p.x end <body> end",
        "shared",
        turns = 5,
    },
    {
        5,
        "{sparse[<int> % 50] = <bool> and <num> or nil|sparse[<slot> + 0.0] = 1|words[<str>] = <bool> and a.k or nil|\z
            marks[<rec>] = a.k|stash.value = <any>|rawset(<rec>, 'x', <num>)}",
        "shared",
    },
    {
        5,
        "for _, <loop_num> in {ipairs(<seq>)|next, [: <num>, 2, z = 3 :]|pairs(loud)} do <body> end",
        "shared",
        turns = 4,
    },
    { 2, "do local t = <seq>; for i = 1, #t do local <loop_num> = t[i] or 0; <body> end end", "shared", turns = 4 },
    {
        3,
        "{for key, x in pairs(sparse) do a.d = a.d / 2 + key; if <bool> then sparse[key] = nil end end|\z
            for key, n in pairs(words) do count = count + n * #key end}",
        "shared",
    },
    { 1, "do local t = [::]; for i = 1, <int> % 24 do t[{i|i * 3|'k' .. i}] = i end stash.value = t end", "shared" },
    {
        2,
        "do local r; for i = 1, <slot> do r = [: n = i, x = <num>, next = r :] end {stash.record = r|a.d = r.x} end",
        "shared",
    },

    { 5, "local <new_obj> = <obj>", "classes", declares = "obj" },
    { 6, "{<obj>:hurt(<int>)|<obj>.armour = <bool> and <num> or nil|pet = <obj>|Unit.armour = <num>}", "classes" },
    { 2, "setmetatable(<obj>, {Unit|Hero})", "classes" },
    { 2, "do local guard <close> = {loud|nil|setmetatable([::], Loud)}; <block> end", "classes" },

    { 8, "{LEVEL = <int>|SCALE = <num>|transform = <fn>|handler = <fn>|GAIN = <int>|SPEED = <num>}", "globals" },
    {
        5,
        "if {<rare>|<bool>} then {redefine(<int>)|shake(<int>)|pcall(redefine, <int>)|_ENV['LEVEL'] = 7} end",
        "globals",
    },

    { 5, "local <new_fn> = <fn>", "closures", declares = "fn" },
    { 6, "<call>", "closures" },
    {
        5,
        "local function <fixed_routine>(e, a, b, o, dt, x, ...) <apart> return x + select('#', ...) end",
        "closures",
        declares = "routine",
        turns = 3,
    },
    {
        4,
        "do local <new_num> = <num>; local function act() <inner> end act(); <block> act(); a.d = <it> end",
        "closures",
        turns = 2,
    },
    {
        3,
        "do local made = [::]; for i = 1, 3 do local n = <num>; made[i] = function(x) n = n + x + i return n end end \z
            made[2](1); a.d = made[2](2) + made[1](0); {|handler = made[3]} end",
        "closures",
    },
    {
        3,
        "do local <new_num> = <num>; handler = function(x) <it> = <it> + 1 return <it> end <block> \z
            a.d = handler(1) + <it> end",
        "closures",
    },
    { 2, "do local get, set = cell_of(<num>); if <bool> then set(<num>) end <block> a.d = get() end", "closures" },
    {
        2,
        "do local p, q, r = {spread(<int> % 4)|nothing()|rest(<any>, <any>)|pair(1, <num>), 2}; note(p, q, r) end",
        "closures",
    },
    {
        3,
        "for <loop_int> in {range(<slot>)|evens, 6, 0|range(2), nil, nil, loud} do <body> end",
        "closures",
        turns = 4,
    },
    {
        2,
        "do local function dive(n) if n > 0 then dive(n - 1); <inner> end end dive(<slot>) end",
        "closures",
        turns = 4,
    },
    {
        2,
        "do local n = 0; ::<label>:: n = n + 1; do <block> end if n < 3 and <bool> then goto <label> end end",
        "closures",
        turns = 3,
    },

    { 6, "{text = <str>|text = (text .. <int>):sub(-20)|b.name = <str>|note(<str>)}", "text" },
    { 2, "local <new_str> = <str>", "text", declares = "str" },
    { 2, "for word in ('ab cd ' .. <state>):gmatch('%a+') do words[word] = (words[word] or 0) + 1 end", "text" },
    { 2, "text = ('a-b'):gsub('%a', function(letter) <inner> return letter .. a.k end)", "text", turns = 2 },

    { 8, "do local ok, why = pcall(function() <inner> <risk>; <inner> end); note(ok, plain(why)) end", "protected" },
    { 3, "note(xpcall(function() <risk>; return <any> end, plain))", "protected" },
    { 2, "note(pcall({demand|relay|pass_on}, <bool>, {1|2|3}))", "protected" },
    { 1, "if <rare> then <risk> end", "errors" },

    { 3, "a.d = walker(<num>)", "coroutines" },
    {
        4,
        "for <loop_num> in coroutine.wrap(function() coroutine.yield(<num>); <apart> coroutine.yield(<num>) end) do \z
            <body> end",
        "coroutines",
        turns = 2,
    },
    {
        3,
        "task = task or coroutine.create(function() for e, a, b, o in few:iter() do <apart> \z
            coroutine.yield(e) end end); \z
            if coroutine.status(task) == 'suspended' then local ok, why = coroutine.resume(task); \z
            note(ok, plain(why)); \z
            if coroutine.status(task) == 'dead' then task = nil end end",
        "coroutines",
    },
    { 1, "note(coroutine.isyieldable(), (select(2, coroutine.running())))", "coroutines" },

    {
        3,
        "for <loop_int> = {math.maxinteger - 1, math.maxinteger|math.mininteger + 1, math.mininteger, -1|\z
            1, 2.5|0, math.huge, math.maxinteger|1, 0 / 0|-1, -math.huge, math.mininteger} do <body> end",
        "edges",
        turns = 2,
    },
    { 3, "note(<num>, <int>)", "edges" },
    {
        6,
        "{note(<any>)|os.time()|note(tostring(<int>))|math.ult(1, <int>)|select('#', string.byte(<str>, 1, -1))}",
        "outside",
    },
    { 1, "if <rare> then collectgarbage('step') end", "outside" },
}

return RULES
