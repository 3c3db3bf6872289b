-- The generator's rules for vectors, methods and ecs.math. A `flat` is a vec2, a `solid` a vec3 and a `turn` a quat.
local RULES = {}

RULES.flat = {
    leaves = { "{a.at|a.at|WIND|res.pull|goal}", "vec2(a.x, {a.y|1|dt})" },
    { 3, "vec2({<num>, <num>|<solid>|a.pos|a|})" },
    { 6, "(<flat> {+|-|*|/} {<flat>|<flat>|a.pos|[: x = <num>, y = 2 :]})" },
    { 2, "({a.pos|[: x = 1, y = <int> :]} {+|-|*} <flat>)" },
    { 3, "({<flat> * <num>|<num> * <flat>|<flat> / <num>|- <flat>|- a.pos})" },
    { 4, "{<flat>|<flat>|a.pos}:{normalized()|clamped(<int> % 9)|lerp(<flat>, <num>)|rotated(<num>)}" },
    { 2, "(<bool> and <flat> or <flat>)" },
    { 1, "{ecs.copy(<flat>)|ecs.copy(b).corners[1]}" },
    { 2, "({b.route[<slot>]|b.corners[<slot>]|b.spots[<state>]} or WIND)", "containers" },
    { 1, "WAYPOINTS[<slot>]", "tables" },
    { 2, "(peer(<ent>) or a).at", "world" },
    { 1, "{lerp(<flat>, <flat>, 0.25)|scaled(<num>)(<flat>)|a:heading()}", "calls" },
    { 1, "({<flat> + <solid>|<flat> * <any>|vec2(<any>)|<flat>:clamped(<num>)|<num> / <flat>|a + b})", "errors" },
}

RULES.solid = {
    leaves = { "{a.go|a.go|SKY}", "vec3(a.x, a.y, {1|dt})" },
    { 2, "vec3({<num>, <num>, <num>|<turn>})" },
    { 5, "({<solid> {+|-|*|/} <solid>|<solid> {*|/} <num>|- <solid>})" },
    { 3, "<solid>:{normalized()|clamped(3)|lerp(<solid>, <num>)|cross(<solid>)}" },
    { 3, "(<turn> * {<solid>|[: x = 1, y = <num>, z = 3 :]})" },
    { 1, "(<bool> and <solid> or <solid>)" },
}

RULES.turn = {
    leaves = { "{b.rot|b.rot|quat()}" },
    { 2, "quat.axis_angle(<solid>, <num>)" },
    { 2, "({<turn> {*|*|+|-} <turn>|<turn> {*|/} <num>|- <turn>})" },
    { 2, "<turn>:{normalized()|inverse()|slerp(<turn>, <num>)}" },
}

RULES.num = {
    {
        8,
        "{<flat>.{x|y}|<solid>.{x|z}|<turn>.w|<flat>[<bool> and 'x' or 'y']|(select(2, <flat>:unpack()))}",
        "vectors",
    },
    { 5, "{<flat>|a.pos}:{length()|length_squared()|angle()|{distance|dot|cross}(<flat>)}", "vectors" },
    { 2, "<solid>:{length()|{distance|dot}(<solid>)}", "vectors" },
    { 4, "ecs.math.{{sin|cos|tan|asin|acos|atan|exp|log}(<num>)|{atan|log|pow}(<num>, {2|<num>})}", "vectors" },
    { 4, "{a:speed(<num>)|(a % <num>)|(<num> % a)|#a|a(<num>)|a[<state>](a)|(a < <num> and 1 or 2)}", "vectors" },
}

RULES.bool = { { 3, "{(<flat> == {<flat>|<solid>|a.pos})|(<solid> ~= <solid>)|(<turn> == b.rot)}", "vectors" } }

RULES.statement = {
    { 8, "{a.at = <flat>|a.at = <flat>|a.go = <solid>|b.rot = <turn>|a.at, a.go = <flat>, <solid>}", "vectors" },
    { 2, "{a.pos = <flat>|a.at = a.pos|a.at = [: x = <num>{|, y = <num>} :]}", "vectors" },
    { 4, "local <new_flat> = <flat>", "vectors", declares = true },
    { 2, "local <new_solid> = <solid>", "vectors", declares = true },
    { 4, "do local <new_flat> = <flat>; <block> <it>.{x|y} = <num> a.d = <it>.x + a.at.y end", "vectors" },
    { 3, "{a.at.{x|y}|a.go.z|b.rot.w|b.corners[<int> % 2 + 1].y} = <num>", "vectors" },
    { 2, "do local <new_flat> = <flat> for _ = 1, a.small do <it> = <it> + <flat> end a.at = <it> end", "vectors" },
    {
        2,
        "for _, <loop_flat> in {ipairs(b.route)|pairs(b.spots)|ipairs(WAYPOINTS)} do <body> end",
        "vectors",
        turns = 4,
    },
    {
        4,
        "do local p, q = <flat>, {nil|<flat>} for i = 1, a.small do \z
            {p, q = q or p, p + <flat>|if <bool> then q = p end p = p * 2|q = b.route[i] or q|q = p p = <flat>} \z
            {|||if <bool> then break end|p.x = i|if p == q then a.y = i end} end \z
            {|||p.y = 3|a.on = rawequal(p, q)} a.at = p + (q or WIND) end",
        "vectors",
    },
    { 2, "{b.route[1]|b.corners[<int> % 2 + 1]|b.spots[<state>]} = <flat>", "vectors" },
    { 1, "if #b.route < 4 then b.route:push(<flat>) else a.at = b.route:remove(1) end", "vectors" },
    { 2, "{res.pull = res.pull + <flat>|res.pull = <flat>|(peer(<ent>) or a).at = <flat>}", "vectors" },
    { 1, "if <rare> then {goal = <flat>|goal.x = <num>|WIND.y = <num>|retrain(<int>)} end", "vectors" },
    { 2, "a:push(<flat>)", "vectors" },
    { 1, "{a.at = {<solid>|<any>}|a.at.{x|z} = <any>|a.go = <flat>|a:missing()}", "errors" },
}

return RULES
