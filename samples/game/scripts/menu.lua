-- The pause menu, and the checkpoints that it goes back to. The host runs the `menu` phase in every frame, and does not
-- step while there is a Paused resource.
local common = require "common"
local ecs = require "ecs"
local world = ecs.world()

local menu = {}
local CHECKPOINT_SECONDS = 15

local Checkpoint = world:event("Checkpoint", {}, { hidden = true })
local checkpoint = world:state "checkpoint" -- is no part of the world, so going back leaves it alone

---Plans a round's checkpoints. They are sent to a stray, so those that are left when the round ends reach no one.
---@param seconds number
function menu.plan_checkpoints(seconds)
    local stray = world:spawn { Stray = true }
    for at = 0, seconds - 1, CHECKPOINT_SECONDS do
        world:send_after(at, Checkpoint, nil, stray)
    end
end

local function take_checkpoint()
    if common.round.state ~= "playing" then return end
    if checkpoint.snapshot then checkpoint.snapshot:close() end
    checkpoint.snapshot, checkpoint.second = world:snapshot(), math.floor(common.round.clock + 0.5)
end

local function go_back()
    local best = common.round.best
    world:restore(checkpoint.snapshot)
    common.round.best = best
end

-- It waits for the end of the step, so that the snapshot is of a whole frame.
world:system {
    name = "checkpoint",
    on = Checkpoint,
    query = { with = { "Stray" } },
    each = function() world:defer(take_checkpoint) end,
}

world:system {
    name = "menu",
    phase = "menu",
    run = function()
        local input, paused = world:resource "Input", world:resource "Paused"
        if not paused then
            if input.pause then world:set_resource "Paused" end
        elseif input.pause or input.action then
            if input.action and paused.restart then world:defer(go_back) end
            world:remove_resource "Paused"
        elseif input.x ~= 0 then
            paused.restart = input.x > 0 and checkpoint.snapshot ~= nil
        end
    end,
}

---@return table<string, string>? text by the name of its label, while the game is paused
function menu.texts()
    local paused = world:resource "Paused"
    if not paused then return nil end
    local function item(text, chosen) return (chosen and "> %s <" or "  %s  "):format(text) end
    local items = { item("Resume", not paused.restart) }
    if checkpoint.snapshot then
        items[2] = item(("Restart from second %d"):format(checkpoint.second), paused.restart)
    end
    return { Title = "PAUSED", Subtitle = table.concat(items, "   "), Prompt = "Left, Right: choose   Space: confirm" }
end

return menu
