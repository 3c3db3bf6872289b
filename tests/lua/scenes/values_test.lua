-- What only a script can put in a scene or a prefab: its own tables, in `any` fields and as the prefab itself.
local ecs = require "ecs"
local lu = require "luaunit"

local eq = lu.assertEquals
local world

TestSceneValues = {}

function TestSceneValues.setUp()
    world = ecs.new_world()
    world:component("Box", { value = { "any", default = { count = 0 } }, other = "entity" })
end

function TestSceneValues.tearDown() world:close() end

function TestSceneValues.test_plain_data_comes_back_exactly()
    local data = {
        list = { 1, 1.0, -0.0, math.mininteger, math.huge, "a\0b", false, {} },
        sparse = { [0] = "zero", [2] = "two", [0.5] = "half", [true] = "yes", ["2"] = "text" },
        lookalike = { ["$float"] = "NaN" },
    }
    local text = world:to_json { world:spawn { Box = { value = data } } }
    world:destroy(world:entities()[1])
    world:from_json(text)
    eq(world:to_json(), text)
    local loaded = world:get(world:entities()[1], "Box").value
    eq(loaded, data)
    eq({ math.type(loaded.list[1]), math.type(loaded.list[2]), 1 / loaded.list[3] }, { "integer", "float", -math.huge })
    eq(world:to_json(), text)
end

function TestSceneValues.test_an_any_like_its_default_is_left_out()
    local box = world:get(world:spawn { Box = {} }, "Box")
    lu.assertStrContains(world:to_json(), '"Box": {}')
    box.value.count = 1
    lu.assertStrContains(world:to_json(), '"Box": { "value": { "count": 1 } }')
    box.value = nil
    lu.assertStrContains(world:to_json(), '"Box": { "value": null }')
end

function TestSceneValues.test_instances_share_no_table()
    for _, given in ipairs { {}, { value = { count = 0 } } } do
        local prefab = world:prefab { entities = { { components = { Box = given } } } }
        for round = 1, 4 do
            local box = world:get(world:instantiate(prefab, round > 2 and { Box = {} } or nil), "Box")
            eq(box.value, { count = 0 })
            box.value.count = round
        end
    end
end

function TestSceneValues.test_a_table_gives_what_spawn_would()
    local Side = world:enum("Side", { "right", "left", "centre" })
    local Kit = world:component("Kit", {
        names = ecs.map("i32", "string"),
        sides = ecs.map(Side, "f32"),
        seen = ecs.set(Side),
        none = ecs.list("u8"),
        big = "u64",
    })
    local values = {
        names = { "one", "two\xFF" },
        sides = { left = 0.1, right = -math.huge, centre = 2 },
        seen = { "centre", "left" },
        none = {},
        big = -1,
    }
    local prefab = world:prefab { entities = { { components = { [Kit] = values } } } }
    local made, spawned = world:get(world:instantiate(prefab), Kit), world:get(world:spawn { [Kit] = values }, Kit)
    lu.assertTrue(ecs.equal(made, spawned))
    local function keys(map)
        local list = {}
        for key in pairs(map) do
            list[#list + 1] = key
        end
        return list
    end
    eq(keys(made.sides), keys(spawned.sides))
end

os.exit(lu.LuaUnit.run(), true)
