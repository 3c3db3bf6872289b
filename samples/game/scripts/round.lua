-- The rules of a round: a minute, three lives, and more points for each kill that follows another quickly.
local common = require "common"
local ecs = require "ecs"
local effects = require "effects"
local menu = require "menu"
local world = ecs.world()

local round = common.round
local rules = { SECONDS = 60, LIVES = 3, WAVE_PEARLS = 5 }
local COMBO_SECONDS = 1.8
local LIFE_BONUS = 1000

local strays = world:query { with = { "Stray" } }

local function begin()
    world:set_resource("Round", { state = "playing", lives = rules.LIVES, best = round.best })
    menu.plan_checkpoints(rules.SECONDS)
end

local function finish()
    local at = common.diver_position()
    round.score = round.score + round.lives * LIFE_BONUS
    round.state, round.clock, round.combo = "over", 0, 0
    round.best = math.max(round.best, round.score)
    strays:destroy_all()
    effects.blast(at, 700)
end

---@param at ecs.vec2
---@param points integer
function rules.score_kill(at, points)
    round.combo, round.combo_left = round.combo + 1, COMBO_SECONDS
    local gained = points * math.min(round.combo, 20)
    round.score = round.score + gained
    effects.popup(at, tostring(gained))
end

world:system {
    name = "round",
    run = function(dt)
        round.clock = round.clock + dt
        if round.state == "playing" then
            round.combo_left = math.max(round.combo_left - dt, 0)
            if round.combo_left == 0 then round.combo = 0 end
            if round.clock >= rules.SECONDS or round.lives <= 0 then finish() end
        -- The pause keeps a last frantic press from skipping the score.
        elseif world:resource("Input").action and (round.state == "title" or round.clock > 1) then
            begin()
        end
    end,
}

return rules
