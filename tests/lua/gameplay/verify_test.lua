-- Each gameplay script reaches the state that plain.lua gives it, interpreted and compiled.
local digest = require "gameplay.digest"
local ecs = require "ecs"
local lu = require "luaunit"
local scripts = require "gameplay.scripts"

local cases = {}

for _, name in ipairs(scripts.names) do
    cases["test_" .. name] = function()
        local hashes = {}
        for i, compile in ipairs { false, true } do
            local world <close> = scripts.advance(scripts.start(ecs, name, 2000, { compile = compile }), 120)
            lu.assertEquals(digest(world, ecs), scripts.expected[name])
            hashes[i] = world:hash()
            local entities, interpreted = 0, 0
            for _, system in ipairs(world:systems()) do
                entities, interpreted = entities + system:info().entities, interpreted + system:info().interpreted
            end
            lu.assertEquals(interpreted < entities / 3, compile)
        end
        lu.assertEquals(hashes[2], hashes[1])
    end
end

require("support").run("gameplay", cases)
