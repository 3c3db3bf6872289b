-- Runs a scenario in two worlds, one interpreted and one compiled, and checks that they cannot be told apart.
local ecs = require "ecs"
local lu = require "luaunit"

local twins = { SIZE = 300, BLOCKS = os.getenv "TIDE_COMPILE" ~= "general" }

local function populate(world, size)
    local Point = world:struct("Point", { { "x", "f32" }, { "y", "f32" } })
    world:component("C", {
        k = "i32",
        i = "i64",
        x = "f64",
        small = "u8",
        on = "bool",
        name = "string",
        other = "entity",
        pos = Point,
        vel = Point,
        state = world:enum("State", { "idle", "run", "hide" }),
        flags = world:flags("Colours", { "red", "green" }),
        slots = ecs.array("i32", 4),
        path = ecs.list(Point),
        stock = ecs.map("string", "i32"),
    })
    local ids = {}
    for k = 1, size do
        local path = { table.unpack({ { x = k }, { y = 1 }, { x = 2 } }, 1, k % 4) }
        local value = { k = k, x = k / 4, on = k % 2 == 0, state = k % 3, path = path, stock = { ore = k } }
        value.name, value.vel = ({ "ore", "gem", "" })[k % 3 + 1], { x = k, y = -0.1 }
        ids[k] = world:spawn { C = value }
    end
    for k, e in ipairs(ids) do
        world:get(e, "C").other = ids[k * 7 % size + 1]
    end
    return ids
end

-- `scenario(world, ids)` returns an `each`, and perhaps a function that is called after every step, whose results
-- must agree too. Returns the compiled system's info, those results, and the system's listing.
function twins.run(scenario, options)
    options = options or {}
    local traces, info, listing = {}, nil, nil
    for mode, compile in ipairs { false, true } do
        local world <close> = ecs.new_world { compile = compile, threads = compile and options.threads or 1 }
        local trace = {}
        world:on_error(function(message) trace[#trace + 1] = message:match "[^\n]*" end)
        local each, after_step = scenario(world, populate(world, options.size or twins.SIZE))
        local system = world:system { name = "subject", query = { "C" }, each = each }
        for frame = 1, options.frames or 3 do
            world:step(0.25)
            info = system:info()
            trace[#trace + 1] = { not options.unordered and world:hash(), after_step and after_step(frame) }
        end
        traces[mode], listing = trace, system:listing()
    end
    lu.assertEquals(traces[2], traces[1])
    return info, traces[2], listing
end

-- That the fastest tier there is took every entity. After its second run a system may change tier by timing.
function twins.assert_no_exits(info)
    local want = twins.BLOCKS and { "blocks", 0, 0 } or { "general", info.entities, 0 }
    lu.assertEquals({ info.tier, info.general, info.interpreted }, want, info.reason)
end

return twins
