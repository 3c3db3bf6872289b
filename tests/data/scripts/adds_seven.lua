local world = require("ecs").world()
local tally = world:resource "Tally"

world:system { name = "add", run = function() tally.n = tally.n + 7 end }
