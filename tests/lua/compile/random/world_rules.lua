-- The generator's rules for what spans entities: queries, changes of structure, events, and a game's declarations.
--
-- Most of what is spawned and destroyed is a mote, an entity with the component M, since the other rules would raise
-- once their `a` was gone. `born` and `fuel` bound what one frame can start.
local RULES = {}

RULES.all = {
    leaves = {
        "{everyone|everyone|everyone|tagged|touched|downwards|chosen|world:query(TERMS)|ranked|by_name|stirred}",
    },
}
RULES.mote = { leaves = { "{oldest()|(lit:first())|motes:entities()[a.k % 5 + 1]|stash.mote}" } }

-- A reference to an A.
RULES.ref = { leaves = { "{a|kept|target|(peer(a.other) or a)}" }, { 1, "(peer(<ent>) or a)" } }

RULES.mote_value = {
    leaves = { "[: {|hp = a.k % 5|owner = e, x = a.x} :]" },
    { 4, "[: hp = <int> % 9, x = <num>, {owner = <ent>|kind = <state>|label = <str>|at = a.pos|payload = <rec>} :]" },
    { 2, "[: at = [: x = <num>, y = 1 :], bag = {[: a.k, 2 :]|b.slots|[::]} :]" },
    { 1, "(world:get(<mote>, M) or EMPTY)" },
}

RULES.int = {
    { 4, "{motes|lit|few|tagged|nobody|touched}:count()", "queries" },
    { 2, "{<ref>.k|#lit:entities()|#world:children(e)|(select(2, few:first()) or a).i}", "queries" },
    { 3, "{(world:get(<mote>, M) or [: hp = 0 :]).hp|(world:resource(Spare) or pet).n}", "changes" },
}
RULES.num = { { 3, "<ref>.{x|d|pos.x}", "queries" } }
RULES.bool = {
    { 2, "{(<ref> == <ref>)|(nobody:first() == nil)|ecs.equal(a.pos, <ref>.pos)}", "queries" },
    { 2, "{world:has(<ent>, A, Tag)|world:has(e, Extra, Opt, 'B')|world:enabled(<mote>)}", "queries" },
    { 2, "{world:alive(<mote>)|world:has(<mote>, Lit)|world:has(e, Spare)}", "changes" },
}
RULES.ent = {
    {
        2,
        "{world:find(<state>)|(few:first())|(tagged:first())|(ranked:first())|(leaders:first())|world:parent(e)}",
        "queries",
    },
}
RULES.str = { { 1, "(world:name(<ent>) or '')", "queries" } }

-- What is done to the mote `id`, whose component is `m`.
RULES.on_mote = {
    leaves = {
        "m.hp = m.hp - 1; if m.hp <= 0 then world:destroy(id) end",
        "{m.x = m.x + <leaf_num> * dt|m.at.x, m.at.y = m.at.y, a.x|a.d = a.d + m.x|m.kind = NEXT[m.kind]}",
        "{m.payload = <leaf_any>|m.label = <leaf_str>|stash.mote = id|stash.value = {m|m.at|m.bag}|note(m.payload)}",
        "if #m.bag < 4 then m.bag:push(a.k) else m.bag = [: m.hp :] end",
        "if <leaf_bool> then {world:destroy(id)|world:remove(id, Lit)|world:add(id, Lit)|world:patch(id, M, MOVED)} \z
            end",
        "local at = m.at; world:set(id, {Spare|Lit|Extra|M}); if world:alive(id) then at.x = at.x + m.hp end",
        "local owner = peer(m.owner); if owner then owner.x = m.x end",
        "if <leaf_bool> then world:destroy(id); note(pcall(function() return m.hp end)) end",
    },
}

-- A loop over entities that gives `e`, `a`, `b` and `o` new meanings.
RULES.sweep = {
    leaves = { "for e, a, b, o in <all>:iter() do a.x = a.x + b.w * dt end" },
    { 10, "for e, a, b, o in <all>:iter() do <body> end" },
    { 2, "for e, a, b, o in <all>:iter() do if <bool> then goto <label> end do <body> end ::<label>:: end" },
    { 2, "for e, a, b, o in <all>:iter() do <body> if <rare> then <leave> end end" },
    { 1, "do for e, a, b, o in <all>:iter() do <body> if <rare> then goto <label> end end a.d = 7; ::<label>:: end" },
    { 3, "<all>:each(function(e, a, b, o) <inner> end)" },
    { 3, "for _, e in ipairs({all|<all>:entities()}) do local a, b, o = look(e); if a and b then <body> end end" },
    { 1, "for i = #all, 1, -1 do local e = all[i]; local a, b, o = look(e); if a and b then <body> end end" },
    { 1, "do local <new_num> = 0; for e, a, b, o in <all>:iter() do <it> = <it> + <num>; <body> end note(<it>) end" },
}

RULES.statement = {
    { 6, "<sweep>", "queries", turns = "size" },
    { 8, "for e, a, b, o in few:iter() do <body> end", "queries", turns = 4 },
    {
        6,
        "for id, <loop_ref> in {few|viewed}:iter() do if id ~= e then a.d = a.d + <it>.x * <num> end end",
        "queries",
        turns = 4,
    },
    { 4, "for _, <loop_ref> in few:iter() do <body> if <bool> then <leave> end end", "queries", turns = 4 },
    { 3, "few:each(function({e, a, b, o|_, <loop_ref>}) <inner> end)", "queries", turns = 4 },
    { 4, "do local e, a, b, o = {few|tagged|chosen}:first(); if e then <block> end end", "queries" },
    { 3, "do local e = world:find(<state>); local a, b, o = look(e); if a and b then <block> end end", "queries" },
    { 3, "for e, a, b, o in leaders:iter() do <body> end", "queries", turns = 4 },
    { 3, "do local e, a, b, o = {ranked|by_name|leaders}:first(); if e then <block> end end", "queries" },
    { 3, "do local e = <ent>; local a, b, o = world:get(e, A, B, Opt); if a and b then <block> end end", "queries" },
    { 2, "do local id = <mote>; if world:alive(id) then world:{disable|enable}(id) end end", "changes" },
    { 2, "if <rare> then world:disable(e) elseif world:alive(a.other) then world:enable(a.other) end", "changes" },
    { 1, "for _ in nobody:iter() do <body> end", "queries" },
    { 1, "do local step, state, at = few:iter(); note((step(state, at))) end", "queries" },
    { 4, "local <new_ref> = <ref>", "queries", declares = "ref" },
    { 2, "local <new_ent> = <ent>", "queries", declares = "ent" },
    {
        5,
        "{<ref>.{x|d|pos.y} = <num>|target = <ref>|stash.value = <ref>{|.pos|.flags}|PEERS[<slot>] = <ref>}",
        "queries",
    },

    {
        10,
        "if motes:count() < 12 then {|stash.mote = }world:spawn [: {M|[M]} = <mote_value>{|, Lit = true|\z
            , Lit = <bool>} :] end",
        "changes",
    },
    { 8, "for id, m in {motes|lit}:iter() do <on_mote> end", "changes", turns = 8 },
    { 2, "motes:each(function(id, m) <on_mote> end)", "changes", turns = 8 },
    { 6, "do local id = <mote>; local m = world:get(id, M); if m then <on_mote> end end", "changes" },
    {
        3,
        "do local id = <mote>; local m = world:get(id, M); if m then local at = m.at; <block> \z
            if world:alive(id) then m.x, at.y = at.x, <num> end end end",
        "changes",
    },
    {
        10,
        "{world:set(e, {Tag|Lit}, <bool>)|world:{add|set}(e, Spare{|, [: n = a.k, at = a.pos :]})|\z
            world:remove(e, {Spare|Extra|Tag})|a.on = world:add(e, {Extra|Tag})|world:set(e, [: Extra = ZERO, \z
            Lit = false :])}",
        "changes",
    },
    {
        3,
        "do local pos = a.pos; world:{add|remove}(e, {Spare|Extra|Tag}); pos.x = pos.y + <num>; a.y = pos.x end",
        "changes",
    },
    {
        2,
        "do local pos = a.pos; {a.pos = b.home|world:patch(e, A, [: pos = MOVED :])|world:set(e, A, ecs.copy(a))}; \z
            a.d = pos.x end",
        "changes",
    },
    { 2, "do local copy = ecs.copy(b); world:remove(e, B); world:set(e, B, copy); b.w = b.w + 1 end", "changes" },
    { 3, "{world:destroy(<mote>)|if <rare> then lit:destroy_all() end|world:patch(e, A, [: y = <num> :])}", "changes" },
    {
        3,
        "if <bool> and born(3) and world:count() < size + 24 then {spawn(a.k % 99)|world:spawn_many(2, [: M = \z
            EMPTY :])|\z
            local id = oldest(); if id then world:{clone(id)|set_parent(id, e)|set_name(id, 'mote')} end} end",
        "changes",
    },
    { 1, "if a.k % 13 == 11 and a.k ~= size // 2 then world:destroy(e); do return end end", "changes" },
    {
        2,
        "{world:set_resource(Spare, [: n = a.k :])|world:remove_resource(Spare)|world:state('s').n = <int>}",
        "changes",
    },

    {
        12,
        "if born(40) then world:send({Ping|Ping, nil, e|Hit, [: n = a.k, x = <num> :], <ent>|\z
            'Hit', [: from = e, text = <str>, at = a.pos :]{|, e}}) end",
        "events",
    },
}

local ANCHOR =
    "local e = {boss|all[1]|all[size]|(few:first())}; local a, b, o = look(e); if not (a and b) then return end "
local WHEN = "{||||phase = 'post_update', |every = 0.5, |when = function() return count % 3 ~= 1 end, }"

-- What a game declares. Each name that is given to a system is a new one.
RULES.declaration = {
    { 8, "system [: " .. WHEN .. "run = function(dt) " .. ANCHOR .. "{|<block>} <sweeps> {||<block>} end :]" },
    { 2, "system [: run = function(dt) " .. ANCHOR .. "<block> end :]" },
    {
        8,
        "system [: " .. WHEN .. "query = {TERMS|TERMS|TERMS|tagged|downwards|touched|ranked|by_name|stirred}, \z
            {||run = function() grid, sum = [::], 0 end, }each = {<each>|<each>|<each>|[: <each>, <each> :]} :]",
        turns = "size",
    },
    {
        2,
        "system [: query = [: M :], each = function(id, m, dt) local e = m.owner; local a, b, o = look(e); \z
            if a and b then do <on_mote> end <inner> end end :]",
        "changes",
        turns = 12,
    },
    {
        4,
        "system [: on = Hit, query = TERMS, each = function(e, a, b, o, hit) local dt, <fixed_int> = hit.x, hit.n; \z
            {|a.pos = hit.at;|b.name = hit.text;|stash.value = hit;} <inner> end :]",
        "events",
        turns = 40,
    },
    {
        3,
        "system [: on = {Hit|Ping}, run = function(event, to) note(event, to); local dt = 0.5; "
            .. ANCHOR
            .. "<inner> end :]",
        "events",
        turns = 40,
    },
    {
        5,
        "world:observe({M|M|Tag|Spare|Extra|Lit|A}, '{add|add|remove|remove|replace}', function(id, value) \z
            fuel = fuel - 1; if fuel < 0 then return end note(id, value); local dt = 0.5; "
            .. ANCHOR
            .. "<inner> end)",
        "observers",
        turns = 200,
    },
    {
        3,
        "world:observe({lit|tagged|motes|world:query [: A, without = [: Extra :] :]}, '{enter|exit}', function(id) \z
            fuel = fuel - 1; if fuel < 0 then return end note(id); local dt = 0.5; " .. ANCHOR .. "<inner> end)",
        "observers",
        turns = 200,
    },
    {
        3,
        "world:observe(M, '{add|remove|replace}', function(id, m) {count = count + m.hp|m.x = m.x + 1|\z
            side[id] = [: n = m.hp, x = m.x :]|side[id] = nil|push(queue, m.x)|stash.value = m|res.n = m.hp|\z
            redefine(m.hp)|poke(m.owner)|demand(m.hp ~= 4)} end)",
        "observers",
    },
}
RULES.sweeps = { { 1, "<sweep>", turns = "size" } }
RULES.each = { { 1, "function(e, a, b, o, dt) <inner> end" } }
RULES.helper = {
    {
        1,
        "local function <fixed_routine>(e, a, b, o, dt, x, ...) {a.y = x;|sum = sum + select('#', ...);|} <apart> \z
            return {x + <num>|<num>, ...|<call>} end",
        declares = "routine",
        turns = 300,
    },
}

return RULES
