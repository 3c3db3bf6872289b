-- A game of churn, events and reloads holds its memory flat: for 20,000 frames, or a million with TIDE_LONG=50.
local ecs = require "ecs"
local lu = require "luaunit"
local support = require "support"

local FRAMES = 20000 * (tonumber(os.getenv "TIDE_LONG") or 1)
local T = {}

local GAME = [[
local ecs = require "ecs"
local w = ecs.world()
local version = %d
local Pos = w:component("Pos", { x = version %% 2 == 0 and "f32" or "f64", extra = version %% 3 == 0 and "i32" or nil })
local Life = w:component("Life", { left = "i32" })
local Item = w:struct("Item", { name = "string" })
local Bag = w:component("Bag", {
    items = ecs.list(Item), by = ecs.map("entity", Item), notes = { "any", default = {} },
})
local Hurt, Hit = w:tag "Hurt", w:event("Hit", { by = "string" })
local tally = w:resource("Tally", { hits = "i64", deaths = "i64", seen = ecs.map("i64", Item) })

w:observe(Life, "remove", function() tally.deaths = tally.deaths + 1 end)
w:system { name = "spawn", run = function()
    local gem = { name = "gem" .. w:frame() }
    local e = w:spawn { Pos = {}, Life = { left = w:frame() * 7 %% 60 }, Bag = { items = { gem } } }
    local bag = w:get(e, Bag)
    bag.by[e], bag.notes.owner = bag.items[1], bag
    w:set_name(e, "unit " .. e)
    w:set_parent(w:spawn { Pos = {} }, e)
    w:send(Hit, { by = bag.by[e].name }, e)
    tally.seen[w:frame()], tally.seen[w:frame() - 10] = {}, nil
    tally.seen[w:frame()].name = "seen"
    for hurt in w:query({ changed = { Hurt } }):iter() do w:remove(hurt, Hurt) end
end }
w:system { name = "move", query = { Pos }, each = function(_, pos, dt) pos.x = pos.x + dt * version end }
w:system { name = "hurt", on = Hit, query = { Bag }, each = function(e, bag, hit)
    bag.items:push { name = hit.by }
    tally.hits = tally.hits + 1
    w:add(e, Hurt)
end }
w:system { name = "age", query = { Life }, each = function(e, life)
    life.left = life.left - 1
    if life.left <= 0 then w:destroy(e) end
end }
w:system { name = "fail " .. version, every = 0.2, run = function() error "on purpose" end }
assert(version %% 7 ~= 0, "a bad edit")
]]

-- In bytes. The process's size shows what neither Tide nor Lua counts, unless a sanitizer holds on to freed memory.
local function measure(w)
    support.collect()
    local sizes = { tide = w:memory().total, lua = math.floor(collectgarbage "count" * 1024) }
    local status <close> = not os.getenv "LD_PRELOAD" and io.open "/proc/self/status" or nil
    sizes.process = status and status:read("a"):match "VmRSS:%s*(%d+)" * 1024
    return sizes
end

local function play()
    local w <close> = ecs.new_world()
    local path, version, reloads, errors = support.file(GAME:format(1)), 1, 0, 0
    local peaks = { {}, {}, {}, {} }
    w:on_error(function(message)
        lu.assertStrContains(message, "on purpose")
        errors = errors + 1
    end)
    w:load_script(path)
    for frame = 1, FRAMES do
        w:step(1 / 60)
        if frame % 50 == 0 then
            version = version + 1
            support.write(path, GAME:format(version))
            reloads = reloads + (w:reload_scripts() or 0)
        end
        if frame % 170 == 0 then w:restore(w:snapshot()) end
        if frame % (FRAMES // 200) == 0 then
            local peak = peaks[(frame - 1) * 4 // FRAMES + 1]
            for what, size in pairs(measure(w)) do
                peak[what] = math.max(peak[what] or 0, size)
            end
        end
    end
    local tally = w:resource "Tally"
    lu.assertEquals({ reloads, tally.hits }, { version - 1 - version // 7, FRAMES })
    lu.assertTrue(errors > FRAMES // 20 and tally.deaths > FRAMES - 60)
    return peaks
end

-- The first quarter is for warming up.
function T.test_memory_stays_flat()
    local peaks = play()
    for what, slack in pairs { tide = 8 << 10, lua = 8 << 10, process = 2 << 20 } do
        local early, late = peaks[2][what], peaks[4][what]
        if early then
            print(("%s: at most %d bytes in the second quarter, and %d in the last"):format(what, early, late))
            lu.assertTrue(late <= early + slack, what .. " grew")
        end
    end
end

support.run("soak", T)
