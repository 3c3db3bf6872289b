-- The generator's rules for what a function does with one entity: `e`, its components `a`, `b` and `o`, and `dt`.
-- generator.lua explains their form, and the first part of prelude.lua declares the names that they use.
local RULES = {}

RULES.int = {
    leaves = { "{0|1|2|3|7|-1|-5|64|255|1000}", "{a.k|a.i|a.small|a.big|a.tiny|b.n|a.k|b.n}", "{GAIN|cfg.level}" },
    { 12, "(<int> {+|-|*|&|~|+|-} <int>)" },
    { 3, "(<int> {//|%} {2|3|4|7|-3|-8|16|(<int> % 5 + 1)})" },
    { 2, "(<int> {<<|>>} {1|3|63|64|-2|<int>})" },
    { 1, "({-|~} <int>)" },
    { 1, "(<int> | <int>)", plain = true },
    { 1, "{math.maxinteger|math.mininteger|(1 << 53 ~ 1)|e|world:frame()|world:count()}" },
    { 3, "(<bool> and <int> or <int>)" },
    { 2, "math.{min|max}(<int>, <int>)" },
    { 1, "math.{abs|floor}(<int>)" },
    { 1, "math.fmod(<int>, {3|-7})" },
    { 2, "(math.tointeger(math.{floor|ceil}(<num>)) or 0)" },
    { 1, "(<int> {//|%} <int>)", "errors" },
    {
        3,
        "{b.slots[<slot>]|#b.slots|#b.items|#b.weights|#b.stock|#<str>|(b.slots[<int>] or 0)|b.grid[<slot>][2]}",
        "containers",
    },
    { 2, "{(b.stock[<str>] or 0)|(b.items[<slot>] and b.items[1].count or 0)|b.many[<int> % 20 + 1]}", "containers" },
    { 3, "{SMALL[<slot>]|BIG[<int> % 40 + 1]|(BIG[<int>] or -1)|KINDS[<state>].cost|#SMALL|#GRID[<slot>]}", "tables" },
    {
        2,
        "{GRID[<slot>][<int> % 12 + 1]|(BY_NAME[<str>] or 0)|(ROWS[<slot>]:byte(<slot>) or 0)|(ids[<ent>] or 0)}",
        "tables",
    },
    { 3, "{count|stats.hits|res.n|res.slots[<slot>]|tally[<slot>]|#list|(seen[<int> % 9] or 0)|kept.i}", "ordered" },
    { 2, "{world:random(9)|world:random(-3, <int> % 4)|math.random(6)|roll()}", "random" },
    { 2, "{(peer(<ent>) or a).k|(peer(<ent>) or a).i|(world:get(e, B)).n|world:resource(Res).fixed}", "world" },
    { 1, "{select('#', pair(<num>, <num>))|total(<int>, <int>, <int>)|factorial(<int> % 4)}", "calls" },
}

RULES.num = {
    leaves = {
        "{0.0|-0.0|0.5|1.0|2.0|-1.5|0.1|1e10|3|0}",
        "{a.x|a.y|a.d|a.pos.x|a.pos.y|b.w|a.x|a.d}",
        "{dt|SPEED|cfg.drag|res.wind|mixed}",
    },
    { 5, "<int>" },
    { 14, "(<num> {+|-|*|/|+|-|*} <num>)" },
    { 2, "(<num> {//|%} {2.5|-1.5|<num> / 1})" },
    { 2, "(<num> {^ 2|^ 0.5|^ <num>|- 0|+ 0|* 1|/ 4|/ 3})" },
    { 1, "(- <num>)" },
    { 1, "{math.huge|(0 / 0)|2 ^ 53|2 ^ 63|-2 ^ 63|math.pi|world:time()|world:dt()|world:fixed_alpha()}" },
    { 4, "(<bool> and <num> or <num>)" },
    { 4, "math.{min|max}(<num>, <num>{|, <num>})" },
    { 3, "math.{sqrt|abs|floor|ceil|abs|sin|cos|tan|asin|acos|atan|exp|log|deg|rad}(<num>)" },
    { 1, "math.{atan|log}(<num>, {2|10|<num>})" },
    { 1, "{math.fmod(<num>, 0.75)|(math.modf(<num>))|select(2, math.modf(<num>))}" },
    { 4, "{clamp(<num>, -1, <num>)|lerp(<num>, <num>, 0.25)|(pair(<num>, <num>))|sign(<num>)}", "calls" },
    { 2, "{EASE[<state>](<num>)|STEPS[<slot>](<num>)|scaled(<num>)(<num>)|callable(<num>)}", "calls" },
    { 3, "{<vec>.x|<vec>.y|<vec>:length()|(#<vec>)|<vec>:dot(<vec>)}", "temps" },
    { 2, "({ <num>, <num>, <num>, 4 })[<slot>]", "temps", plain = true },
    {
        3,
        "{KINDS[<state>].speed|(KINDS[<state>].bonus or 1)|CROWD[<int> % 30 + 1].{mass|size}|MIXED[<slot>]}",
        "tables",
    },
    { 1, "{derived.base|(DEFAULTS[<str>])|(select(2, table.unpack(GRID[<slot>])))}", "tables" },
    { 2, "{(b.weights[<int> % 5] or 0)|a[b.field]|a.pos[<bool> and 'x' or 'y']|ecs.copy(a.pos).y}", "containers" },
    { 1, "(b.shape.circle and b.shape.circle.r or b.shape.box.w)", "containers" },
    { 2, "{sum|best|res.total|stats.mass|kept.x}", "ordered" },
    { 1, "{world:random()|math.random()}", "random" },
    { 3, "{(o and o.v or 0)|(peer(<ent>) or a).x|(world:get(<ent>, Opt) or ZERO).v|target.y}", "world" },
    { 1, "{o.v|peer(<ent>).d|<any>|b.weights[2]|a.nothing}", "errors" },
}

RULES.bool = {
    leaves = { "{true|false|a.on|a.flags.{red|green|blue}|a.on|enabled}", "(a.k % {2|3|5|17} == 0)" },
    { 10, "(<num> {<|<=|>|>=|==|~=} <num>)" },
    { 5, "(<int> {<|<=|>|>=|==|~=} {<int>|0|5|2.5|<num>})" },
    { 5, "(<bool> {and|or|==|~=} <bool>)" },
    { 2, "(not <any>)" },
    { 3, "(<state> {==|~=} {<state>|<str>})" },
    { 2, "(<any> {==|~=} {<any>|nil})" },
    { 1, "{(math.type(<num>) == 'float')|(type(<any>) == 'number')|math.ult(<int>, <int>)}" },
    {
        3,
        "{world:has(<ent>, {Tag|Opt|'A'})|world:alive(<ent>)|(o ~= nil)|(peer(<ent>) == a)|(world:parent(e) == nil)}",
        "world",
    },
    {
        1,
        "{(ecs.case(b.shape) == 'box')|(b.keys[<int> % 4] ~= nil)|a.flags[<bool> and 'red' or 'blue']}",
        "containers",
    },
    { 1, "{(<vec> == <vec>)|(<vec> < <vec>)|(getmetatable(<vec>) == Vec)}", "temps" },
    {
        1,
        "{(KINDS[<state>] == KINDS.idle)|(ROWS[<slot>]:sub(a.small, a.small) == '#')|\z
            (CROWD[<slot>] == CROWD[a.small])}",
        "tables",
    },
    { 1, "found", "ordered" },
}

RULES.rare = { leaves = { "(a.k % {13|29|50} == {1|7})", "(a.k == {1|30|64|65})", "(a.k % 11 == 3 and <bool>)" } }
RULES.slot = { leaves = { "{1|2|3|4}", "(a.k % 4 + 1)" }, { 1, "(<int> % 4 + 1)" } }
RULES.ent = { leaves = { "{e|a.other|a.other|b.friend|boss}" }, { 1, "(<bool> and <ent> or {nil|<ent>})" } }

RULES.state = {
    leaves = { "{a.state|a.state|'idle'|'run'|'hide'|mode}" },
    { 1, "(<bool> and <state> or <state>)" },
    { 1, "{NEXT[<state>]|NAMES[<int> % 3 + 1]}", "tables" },
}

RULES.grow = { leaves = { "{l:push(<num>)|l:push()|l:insert(1, <num>)|l[#l + 1] = <num>|table.insert(l, <num>)}" } }
RULES.item = {
    leaves = { "(b.items[1] or EMPTY)" },
    { 2, "{ count = <int> % 99, wear = <bool> and <num> or nil }", plain = true },
}
RULES.note = { leaves = { "(b.notes[1] or EMPTY)" }, { 2, "{ text = <str>, at = a.pos }", plain = true } }

RULES.str = {
    leaves = { "{b.name|b.field|'x'|'run'|''|'a longer one'|'a longer two'}" },
    { 1, "<state>" },
    { 1, "(<bool> and <str> or <str>)" },
    { 2, "{(<str> .. <int>):sub(1, 1)|('k' .. <num> .. <state>)|tostring(<bool> and <num> or nil)}", "strings" },
    { 1, "('{%d%%|%03d|%+5d|%x|%.1f|%-8.3g|%s}/%s'):format(<int>, <bool>)", "strings" },
    { 1, "{res.label|((b.notes[1] or EMPTY).text or '')|world:get(b.friend or e, B).name}", "strings" },
}

RULES.vec = {
    leaves = { "vec(a.x, {a.y|1|dt})", "UP" },
    { 3, "vec(<num>, <num>)" },
    { 3, "(<vec> {+|-} {<vec>|a.pos})" },
    { 2, "{(<vec> * <num>)|(- <vec>)|(a.pos + <vec>)|(<bool> and <vec> or <vec>)}" },
}

RULES.any = {
    leaves = { "{nil|a.other|a.on|a.x|a.state|o|b.name}" },
    { 3, "{<num>|<bool>|<int>|<str>|<ent>}" },
    { 2, "(<any> {and|or} <any>)" },
    { 1, "{KINDS[<state>].bonus|BIG[<num>]|SMALL[<any>]|ODD[<slot>]|ODD[<any>]}", "tables" },
}

RULES.statement = {
    leaves = { "{a.x|a.y|a.d|a.pos.x|a.pos.y|b.w} = <num>" },
    { 10, "{a.x|a.y|a.d|a.pos.x|a.pos.y|b.w} = <num>" },
    { 6, "{a.big = <int>|a.i = <int> % 100000|a.small = <int> & 15|b.n = <int> % 50 - 25|a.tiny = <int> % 256 - 128}" },
    { 1, "a.pos.x, a.pos.y = a.pos.x + {b.home.x * dt, a.pos.y + dt * b.home.y|a.pos.y * dt, a.pos.y + a.x * dt}" },
    { 3, "{a.on|a.flags.red|a.flags.blue} = <bool>" },
    { 2, "{a.state = <state>|a.other = <ent>|a.state = <int> % 3}" },
    { 1, "{a.x, a.y = a.y, a.x|a.d, a.x = pair(<num>, <num>)}" },
    { 9, "local <new_num> = <num>", declares = "num" },
    { 5, "local <new_int> = <int>", declares = "int" },
    { 2, "local <new_bool> = <bool>", declares = "bool" },
    { 1, "local <new_any> = <any>", declares = "any" },
    { 1, "local <new_state> = <state>", declares = "state" },
    { 3, "local <new_vec> = <vec>", "temps", declares = "vec" },
    { 8, "<assignment>" },
    { 9, "if <bool> then <block> {end|else <block> end|elseif <bool> then <block> else <block> end}" },
    { 2, "if <bool> then <block> <leave> end" },
    {
        3,
        "for <loop_int> = {1, 3|4, 1, -1|1, <int> % 5|<int> % 4, 0, -1|0, 40, 13|1, 20|1, a.small / 2|\z
            3, <int> % 9, <slot>} do <body> end",
        "loops",
    },
    { 1, "for <loop_num> = {0.5, 2|1, 0, -0.25|(a.on and 1 or 1.5), 3} do <body> end", "loops" },
    { 1, "do local n = <int> % 6; while n > 0 and <bool> do n = n - 1; <body> end end", "loops" },
    { 1, "do local n = 0; repeat n = n + 1; do <body> end until n > 3 or <bool> end", "loops" },
    { 1, "for _ = 1, <slot> do if <bool> then goto skip end do <body> end ::skip:: end", "loops" },
    {
        2,
        "for _, <loop_num> in {ipairs(b.weights)|ipairs(b.slots)|pairs(b.weights)|ipairs(SMALL)|ipairs(MIXED)|\z
            ipairs(BIG)|pairs(BY_NAME)} do <body> end",
        "loops",
    },
    {
        1,
        "for _, item in ipairs(b.items) do item.count = (item.count + <int>) % 200; item.wear = <num>; <body> end",
        "containers",
    },
    {
        4,
        "{b.slots[<slot>] = <int> % 999|b.many[<int> % 20 + 1] = <int> % 99|b.grid[<slot>][1] = a.k|\z
            a[b.field] = <num>}",
        "containers",
    },
    { 2, "{if #b.weights > 1 then b.weights[2] = <num> end|b.stock.run = <int> % 9|b.name = b.name}", "containers" },
    { 1, "if b.shape.circle then b.shape.circle.r = <num> end", "containers" },
    {
        3,
        "do local u, w = vec(<num>, 1), vec(2, a.x); for _ = 1, <int> % 4 do {u = u + <vec>|w = u; u = u * 2|\z
            u = - u; w = u; w.x = 1|if <bool> then u = u - w end|u.x = u.x + 1; u, w = w, vec(u.x, 2)|\z
            w = vec(w.y, w.x + 1); w.inner = u; u = vec(1, w.inner.x)}; <body> end a.d = u.x + {w.x|u.y} end",
        "temps",
    },
    { 2, "{a.pos = <vec>|a.pos = b.home|b.home = a.pos|nudge(a.pos, <num>)}", "temps" },
    {
        1,
        "do local t = {}; if <bool> then t[#t + 1] = <num> end table.insert(t, <num>); t.n = #t; \z
            a.d = t[1] + t.n end",
        "temps",
        plain = true,
    },
    {
        1,
        "do local n = <num>; local function bump(by) n = n + by end bump(1); if <bool> then \z
            bump(<num>) end a.d = n end",
        "calls",
    },
    {
        6,
        "{count = count + 1|sum = sum {+|-} <num>|stats.hits = stats.hits + <int> % 3|\z
            stats.mass = <num> + stats.mass|last = e}",
        "sums",
    },
    {
        4,
        "{res.n = res.n + <int> % 7|res.total = res.total + <num>|res.byte = res.byte + 1|res.slots[<slot>] = a.k}",
        "sums",
    },
    {
        2,
        "do local s = <slot>; {tally[s] = tally[s] + 1|res.slots[s] = res.slots[s] - 2|\z
            seen[s] = (seen[s] or 0) + 1} end",
        "sums",
    },
    { 1, "{seen[<int> % 30]|stats.extra|ids[<ent> or 0]} = <rare> and a.k or nil", "ordered" },
    { 1, "for _, other in ipairs(PEERS) do a.d = other.{x|k} + <num>; <body> end", "world" },
    {
        1,
        "do local tile = TILES[<int> % 24 + 1]; {a.d = tile.bonus or tile.speed|tile.cost = tile.cost + 1} end",
        "tables",
    },
    {
        1,
        "do local t = { eat = <num>, sleep = 2, work = a.x }; if <bool> then t.play = 1 end \z
            for key, <loop_num> in pairs(t) do b.name = key; <body> end end",
        "temps",
        plain = true,
    },
    { 1, "for _, <loop_num> in pairs({ <num>, 2, a.y }) do <body> end", "temps", plain = true },
    {
        1,
        "do local t = {}; for i, v in ipairs(b.weights) do t[i] = v * <num> end t[a.small] = 1; \z
            a.d = t[<slot>] or 0 end",
        "temps",
        plain = true,
    },
    {
        2,
        "{sum, stats.mass = <num>, <num>|CROWD[1].mass = <num>}; do <block> end a.d = {sum|stats.mass|CROWD[1].mass}",
        "sums",
    },
    {
        1,
        "if #b.items > 0 and #b.weights > 1 then table.remove(b.items); a.d = table.remove(b.weights, 1) end",
        "lists",
    },
    { 1, "b.stock[{'hide'|'idle'|<str>}] = <rare> and 1 or nil", "containers" },
    { 4, "b.{name|field} = <str>", "strings" },
    { 1, "{b.name, b.field = b.field, b.name|do local s = b.name; b.name = <str>; b.field = s end}", "strings" },
    { 1, "{res.label|world:get(b.friend or e, B).name|b.notes[1].text} = <str>", "strings" },
    { 3, "do local l = b.weights; if #l < 6 then <grow> end end", "lists" },
    { 2, "if <bool> then a.d = b.weights:remove({|#b.weights|1|<int> % 3}) or -1 end", "lists" },
    { 1, "if <bool> then b.{weights|items|notes}:clear() end", "lists" },
    { 3, "if #b.items < 5 then b.items:{push(|insert(1, }<item>) end", "lists" },
    { 1, "if #b.items > 0 and #b.items < 6 then b.items[{1|#b.items|#b.items + 1}] = <item> end", "lists" },
    { 3, "if #b.notes < 5 then b.notes:{push(|insert(1, }<note>) end", "lists" },
    { 2, "if #b.notes > 1 then b.name = b.notes:remove({1|2|}).text end", "lists" },
    {
        2,
        "for i = #b.items, 1, -1 do local item = b.items[i]; item.wear = <num>; "
            .. "if <bool> then b.items:remove(i) {|else a.x = item.wear} end {||a.y = item.count} end",
        "lists",
    },
    {
        1,
        "do local l = {res.log|world:get(b.friend or e, B).weights}; if #l > 3 then l:remove(1) else <grow> end end",
        "lists",
    },
    {
        3,
        "for key, <loop_num> in pairs(b.stock) do {b.stock[key] = <int> % 9|a.on = key == <str>}; <body> end",
        "containers",
    },
    { 1, "for <loop_int> in pairs(b.keys) do <body> end", "containers" },
    { 1, "for key, <loop_num> in pairs({a.pos|b.home}) do a[key] = <num>; <body> end", "containers" },
    { 1, "for key, on in pairs(a.flags) do a.flags[key] = on ~= <bool> end", "containers" },
    { 1, "b.slots = { <int> % 9, a.k }; a.flags = { <bool> and 'red' or 'blue' }", "temps", plain = true },
    { 2, "{a.pos = MOVED|b.notes[1] = <note>|b.grid[2] = b.grid[<slot>]|a.flags = (peer(<ent>) or a).flags}", "temps" },
    { 2, "world:{set|add}({e|e|boss}, {Opt|Extra}, {ZERO|holding(<num>)})", "world" },
    { 1, "{world:set(e, Tag, a.k % 4 == 0)|world:set(e, A, a)|if o then world:set(e, Opt) end}", "world" },
    { 2, "do local t = world:get(<ent>, {Opt|Extra}); if t then t.v = {t.v + <num>|<num>} end end", "sums" },
    {
        4,
        "{best = math.max(best, <num>)|found = <bool>|mode = <state>|list[#list + 1] = <num>|\z
            seen[<int> % 9] = a.k|res.on = <bool>}",
        "ordered",
    },
    {
        2,
        "{(peer(<ent>) or a).{x|d} = <num>|kept.i = <int> % 9|CROWD[<slot>].mass = <num>|GAIN = <int> % 3|\z
            last = <any>}",
        "ordered",
    },
    { 2, "{if o then o.v = <num> end|world:get(e, A).y = <num>|world:add(e, B)|world:remove(<ent>, Never)}", "world" },
    { 5, "if <rare> then <effect> end", "exits" },
    {
        1,
        "if <rare> then {a.small = <num>|a.state = <any>|error('stop')|a.on = <any>|a.other = <int>|\z
            b.slots[<int>] = 1} end",
        "errors",
    },
    { 1, "{assert(a.k ~= 40 or <any>)|a.i = <num> // 1|a.big = <num> & 1}", "errors" },
}

RULES.effect = {
    leaves = {
        "note({<any>|<num>|count|sum|res.n|stats.hits|#list})",
        "world:{destroy(<ent>)|remove(<ent>, {Tag|Opt})|set(e, Tag, <bool>)|add(e, {Tag|Opt})|patch(e, A, MOVED)}",
        "{if born(200) then spawn(a.k) end|if #b.weights < 6 then b.weights:push(<num>) end|b.items:clear()|\z
            b.name = <str>|b.stock[<str>] = 1|b.shape.box = BOX}",
        "{shake(<int>)|note(tostring(a.k) .. b.name)|poke(<ent>)}",
    },
}

return RULES
