-- The generator's rules for searches by place. `PLACES` has queries whose positions the other rules write, or do not.
--
-- Any number of entities may come to lie on one spot, so a loop whose body is generated ends after a few turns.
local RULES = {}

RULES.point = {
    leaves = { "{a.pos|a.pos|b.home|a|[: x = a.k / 8, y = -1 :]}" },
    { 4, "[: x = <num>, y = {-1|3|<num>} :]" },
    { 2, "{<vec>|ecs.vec2(a.pos.x, <num>)|(ecs.vec2(b.home) + a.pos)|DEFAULTS|(peer(<ent>) or a).pos}" },
    { 1, "{(<bool> and a.pos or b.home)|(<rare> and MOVED or a.pos)}", "errors" },
}

RULES.radius = {
    leaves = { "{0|0.25|0.5|1|4.1|a.small / 8}" },
    { 3, "{0.3|a.k % 3|math.huge}" },
    { 1, "<num>", "errors" },
}

RULES.search = {
    leaves = { "PLACES.{moving|moving|homes|flat|tagged}:near(<leaf_point>, <leaf_radius>)" },
    { 4, "PLACES.{moving|homes|flat|tagged}:near(<point>, <radius>)" },
    { 2, "PLACES.{moving|homes|flat}:inside(<point>, {<point>|[: x = a.pos.x + 0.5, y = 5 :]})" },
    { 1, "(<bool> and PLACES.moving or PLACES.homes):near(<point>, <radius>)" },
    { 1, "PLACES.deep:near([: x = a.k % 9, y = <num>, z = 1 :], <radius>)" },
}

RULES.nearest = {
    leaves = { "PLACES.{moving|homes|flat|tagged}:nearest(<leaf_point>, {math.huge|<leaf_radius>})" },
    { 1, "PLACES.{moving|homes|flat|tagged}:nearest(<point>, <radius>)" },
    {
        3,
        "PLACES.{moving|homes|tagged}:nearest(<point>, {9|<radius>}, function(id, near_a, near_b, near_o) \z
            return {id ~= e|near_a.k % 5 == a.k % 5 and id ~= e|near_o|\z
            near_b.n > <leaf_int>|near_a.x < <leaf_num>} end)",
    },
}

RULES.ent = { { 8, "(<nearest>)", "searches" } }
RULES.num = { { 6, "(select(2, <nearest>) or a).{k|x|pos.x}", "searches" } }

RULES.statement = {
    {
        30,
        "for id, near_a, near_b, near_o in <search> do {a.i = (a.i * 31 + id) % 1009|a.d = a.d / 2 + near_b.w|\z
            if near_o then b.w = near_o.v end|count = count + 1|near_a.y = near_a.y + 1|a.y = near_a.x|\z
            near_a.pos.x = near_a.pos.x + 0.125|if near_a.k > a.k then a.other = id; break end} end",
        "searches",
    },
    {
        20,
        "do local left = 4; for _, {near_a|_}, _, {o|_} in <search> do left = left - 1; if left < 0 then break end \z
            <body> end end",
        "searches",
        turns = 4,
    },
    {
        8,
        "do local id, near_a, near_b = <nearest>; if id then b.friend, a.y = id, near_a.x + near_b.n end end",
        "searches",
    },
    { 6, "{a.pos.x = a.pos.x + <num>|b.home = a.pos|a.pos.y = a.k % 2}", "searches" },
}

return RULES
