---@meta _
-- Phases, deferred calls and timers, for editors.

---@alias ecs.PhaseName ecs.Phase|string

---@class ecs.PhaseOptions
---@field after? ecs.PhaseName the phase that it goes next to; "update" by default, or "fixed_update" if it is fixed
---@field before? ecs.PhaseName
---@field when? fun(): any asked once each time that a step would run it; the built-in phases take this alone
---@field fixed? boolean it runs in each fixed step
---@field presentation? boolean as for "render": what its systems read is neither saved nor hashed

---@class ecs.PhaseInfo
---@field name string
---@field enabled boolean
---@field fixed boolean
---@field presentation boolean

---@class ecs.PhaseHandle
local Phase = {}

---Makes `step` pass it over. Its systems keep the events that are waiting, and drop later ones.
function Phase:disable() end

function Phase:enable() end

---Runs its systems once, even if it is disabled. Time and the frame count stand still.
---@param dt number
function Phase:run(dt) end

---@return ecs.PhaseInfo
function Phase:info() end

---@class ecs.World
local World = {}

---Finds a phase, or with options declares it.
---@param name string
---@param options ecs.PhaseOptions
---@return ecs.PhaseHandle
---@overload fun(self: ecs.World, name: ecs.Phase): ecs.PhaseHandle
---@overload fun(self: ecs.World, name: string): ecs.PhaseHandle?
function World:phase(name, options) end

---Calls `fn` once the running step, or other outermost call, has finished. There it may load and restore.
---@param fn fun()
function World:defer(fn) end

---Removes a script's systems and observers, and stops tracking it. Its types and entities stay.
---@param path string
---@return boolean loaded
function World:unload_script(path) end

---Sends a copy of the value as it is now, after some seconds of world time.
---@param seconds number
---@param type ecs.TypeName
---@param value? table
---@param target? ecs.Entity
function World:send_after(seconds, type, value, target) end

---A second call replaces the first. Removing the component, or `math.huge`, cancels it.
---@param seconds number
---@param e ecs.Entity
---@param type ecs.TypeName
function World:remove_after(seconds, e, type) end

---A second call replaces the first, and `math.huge` cancels it.
---@param seconds number
---@param e ecs.Entity
function World:destroy_after(seconds, e) end
