-- The score, the clock and the titles. prefabs/hud.json places the labels, and this gives them their text.
local common = require "common"
local ecs = require "ecs"
local menu = require "menu"
local rules = require "round"
local world = ecs.world()

local HEART = "\127"

local round = common.round
local spawn_hud = common.spawner "hud"

world:system {
    name = "make_hud",
    phase = "startup",
    run = function() spawn_hud(ecs.vec2()) end,
}

---@return table<string, string> text by the name of its label
local function texts()
    if round.state == "title" then
        return {
            Title = "UNDERTOW",
            Subtitle = "Swim in circles to swing the anchor. It kills while it is gold.",
            Prompt = "Arrows or WASD: swim   Space: start   P: pause   F5: save   F9: load",
        }
    elseif round.state == "over" then
        return {
            Title = round.lives > 0 and "SURFACED" or "SUNK",
            Subtitle = ("Score %d   Best %d"):format(round.score, round.best),
            Prompt = "Space: dive again   P: go back to a checkpoint",
        }
    end
    local missing = rules.WAVE_PEARLS - round.pearls
    return {
        Score = tostring(round.score),
        Combo = round.combo > 1 and ("combo x%d"):format(round.combo) or "",
        Clock = tostring(math.ceil(rules.SECONDS - round.clock)),
        Lives = HEART:rep(round.lives),
        Prompt = missing > 0 and ("Pearls %s%s"):format(("O"):rep(round.pearls), ("."):rep(missing)) or "Space: WAVE!",
    }
end

world:system {
    name = "hud",
    phase = "render",
    run = function()
        local text, hud = menu.texts() or texts(), world:find "HUD"
        for _, e in ipairs(hud and world:children(hud) or {}) do
            world:patch(e, "Label", { text = text[world:name(e)] or "" })
        end
    end,
}
