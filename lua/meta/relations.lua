---@meta _
-- Relations and their links, for editors.

---@class ecs.RelationOptions: ecs.Attributes
---@field exclusive? boolean a source has at most one target
---@field symmetric? boolean a link leads both ways, with one value
---@field cascade? boolean destroying a target destroys its sources

---@class ecs.Type
---@field relation boolean
---@field exclusive boolean of a relation
---@field symmetric boolean of a relation
---@field cascade boolean of a relation

---@class ecs.World
local World = {}

---Declares a relation, whose links each hold these fields.
---@generic T
---@param name `T`
---@param fields? ecs.Fields
---@param options? ecs.RelationOptions
---@return ecs.Type|{ __reads_as: T }
function World:relation(name, fields, options) end

---Adds the link, or replaces its value.
---@param source ecs.Entity
---@param relation ecs.TypeName
---@param target ecs.Entity
---@param value? table
function World:link(source, relation, target, value) end

---Removes that link, or without a target all of the source's. Returns whether there was one.
---@param source ecs.Entity?
---@param relation ecs.TypeName
---@param target? ecs.Entity
---@return boolean
function World:unlink(source, relation, target) end

---A reference to the link's value, true if the relation has no fields, or nil.
---@generic T
---@param source ecs.Entity?
---@param relation `T`|{ __reads_as: T }
---@param target ecs.Entity?
---@return T
function World:linked(source, relation, target) end

---For `for target, value in world:targets(e, R) do`, oldest link first.
---@generic T
---@param source ecs.Entity?
---@param relation `T`|{ __reads_as: T }
---@return fun(): ecs.Entity, T
function World:targets(source, relation) end

---For `for source, value in world:sources(e, R) do`, oldest link first.
---@generic T
---@param target ecs.Entity?
---@param relation `T`|{ __reads_as: T }
---@return fun(): ecs.Entity, T
function World:sources(target, relation) end

---The oldest link's target and value, or nil.
---@generic T
---@param source ecs.Entity?
---@param relation `T`|{ __reads_as: T }
---@return ecs.Entity?
---@return T
function World:target(source, relation) end

---The oldest link's source and value, or nil.
---@generic T
---@param target ecs.Entity?
---@param relation `T`|{ __reads_as: T }
---@return ecs.Entity?
---@return T
function World:source(target, relation) end
