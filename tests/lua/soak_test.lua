-- Memory stays flat through many frames of churn, events and reloads. $TIDE_SOAK_FRAMES says how many.
local ecs = require "ecs"
local lu = require "luaunit"

local FRAMES = math.tointeger(tonumber(os.getenv "TIDE_SOAK_FRAMES")) or 20000
local FRAMES_PER_RELOAD, LIFETIME, WAVE = 100, 20, 3

-- Its editions differ in a field, a constant and a system, and one of them fails after it has declared them all.
local GAME = [[
local ecs = require "ecs"
local world = ecs.world()
local Life = world:component("Life", { age = "i32", $FIELD })
local Bag = world:component("Bag", { label = "string", hits = ecs.list "i32", notes = "any" })
local Hurt = world:tag "Hurt"
local Hit = world:event("Hit", { damage = "i32", cause = "string" })
local tally = world:resource("Tally", { hits = "i64", deaths = "i64", edition = "i64" })

world:system { name = "wave", run = function()
    local leader
    for _ = 1, $WAVE do
        local e = world:spawn { Life = {}, Bag = { label = "born " .. world:frame(), notes = { world:frame() } } }
        if leader then world:set_parent(e, leader) else world:set_name(e, "leader " .. world:frame()) end
        leader = leader or e
        world:send(Hit, { damage = 1, cause = "wave " .. world:frame() }, e)
    end
    tally.edition = $EDITION
end }
world:system { name = "hit", on = Hit, query = { Bag }, each = function(e, bag, hit)
    bag.hits[#bag.hits + 1] = hit.damage
    tally.hits = tally.hits + hit.damage
    world:set(e, Hurt)
end }
world:system { name = "heal", query = { added = { Hurt } }, each = function(e) world:remove(e, Hurt) end }
world:system { name = "age", query = { Life }, each = function(e, life)
    life.age = life.age + 1
    if life.age == $LIFETIME then world:destroy(e) end
end }
world:system { name = "only in $KIND", query = { Life, without = { Hurt } }, each = function() end }
world:observe(Life, "remove", function() tally.deaths = tally.deaths + 1 end)
$ENDING
]]
local FIELDS = { "", 'speed = "f32"', 'title = { "string", default = "none" }', 'marks = ecs.list "u8"' }

local function is_broken(edition) return edition % #FIELDS == #FIELDS - 1 end

local function write_edition(path, edition)
    local kind = edition % #FIELDS + 1
    local values = { FIELD = FIELDS[kind], KIND = kind, EDITION = edition, WAVE = WAVE, LIFETIME = LIFETIME }
    values.ENDING = is_broken(edition) and 'error "a broken edit"' or ""
    assert(assert(io.open(path, "w")):write((GAME:gsub("%$(%u+)", values))):close())
end

local function lua_bytes()
    -- What has a finalizer is freed by the second collection.
    collectgarbage()
    collectgarbage()
    return math.floor(collectgarbage "count" * 1024)
end

function test_memory_stays_flat_through_churn_events_and_reloads()
    local world <close> = ecs.new_world()
    local path = os.tmpname()
    local _ <close> = setmetatable({}, { __close = function() os.remove(path) end })
    write_edition(path, 0)
    world:load_script(path)

    -- The most in use during the first quarter, and during the rest.
    local early, late = { world = 0, lua = 0 }, { world = 0, lua = 0 }
    local running = 0
    for edition = 1, FRAMES // FRAMES_PER_RELOAD do
        for _ = 1, FRAMES_PER_RELOAD do
            world:step(1 / 60)
        end
        lu.assertEquals(world:resource("Tally").edition, running)
        write_edition(path, edition)
        lu.assertEquals(world:reload_scripts(), not is_broken(edition) and 1 or nil)
        if not is_broken(edition) then running = edition end

        local peak = world:frame() <= FRAMES // 4 and early or late
        peak.lua = math.max(peak.lua, lua_bytes())
        peak.world = math.max(peak.world, world:memory().total)
    end

    local report = "%d frames: the world's peak went from %d to %d bytes, and Lua's from %d to %d"
    print(report:format(world:frame(), early.world, late.world, early.lua, late.lua))
    local tally = world:resource "Tally"
    lu.assertEquals(tally.hits, WAVE * world:frame())
    lu.assertEquals(tally.deaths, WAVE * (world:frame() - LIFETIME + 1))
    lu.assertTrue(late.world <= early.world + 4096, "the world grew")
    lu.assertTrue(late.lua <= early.lua + 8192, "Lua's heap grew")
end

os.exit(lu.LuaUnit.run(), true)
