---@meta _
-- Queries, their order and their searches by place, for editors.

---@class ecs.Term

---`{ Sprite, "layer" }` or `{ Body, "pos.y", "descending" }`.
---@class ecs.OrderKey
---@field [1] ecs.TypeName
---@field [2] string the field, by its dotted path
---@field [3]? "ascending"|"descending"

---@class ecs.QueryDescription
---@field [integer] ecs.TypeName|ecs.Term each gives one argument; a tag gives true
---@field with? ecs.TypeName[]
---@field without? ecs.TypeName[]
---@field any? ecs.TypeName[] at least one of these
---@field changed? ecs.TypeName[] each was added or stored to since this query last ran
---@field added? ecs.TypeName[]
---@field changed_any? ecs.TypeName[] at least one of these components or relations has changed or gone since then
---@field disabled? boolean it matches disabled entities too
---@field at? ecs.TypeName|[ecs.TypeName, string] for searches: a component, or a field of one, with x, y and perhaps z
---@field order? "parents_first"|ecs.OrderKey[]

---For the editor alone, a query is also a list of its terms. It cannot tell their order, so each column has the fields
---of them all.
---@class ecs.Query
local Query = {}

---For `for e, a, b in q:iter() do`.
---@generic T
---@param self ecs.Query|`T`[]|{ __reads_as: T }[]
---@return fun(): ecs.Entity, T, T, T, T, T, T, T, T
function Query.iter(self) end

---@generic T
---@param self ecs.Query|`T`[]|{ __reads_as: T }[]
---@param each fun(e: ecs.Entity, a: T, b: T, c: T, d: T, ...: any)
function Query.each(self, each) end

---A loop like `iter` over the matches at most `radius` away, in no particular order. The query needs `at`.
---@generic T
---@param self ecs.Query|`T`[]|{ __reads_as: T }[]
---@param point ecs.Point2|ecs.Point3|ecs.Point4
---@param radius number
---@return fun(): ecs.Entity, T, T, T, T, T, T, T, T
function Query.near(self, point, radius) end

---The same for a box, edges included.
---@generic T
---@param self ecs.Query|`T`[]|{ __reads_as: T }[]
---@param low ecs.Point2|ecs.Point3|ecs.Point4
---@param high ecs.Point2|ecs.Point3|ecs.Point4
---@return fun(): ecs.Entity, T, T, T, T, T, T, T, T
function Query.inside(self, low, high) end

---The closest match within `radius` that is accepted, and its components. Of equals, the lowest id.
---@param point ecs.Point2|ecs.Point3|ecs.Point4
---@param radius number may be `math.huge`
---@param accept? fun(e: ecs.Entity, ...: any): any asked nearest first
---@return ecs.Entity?
---@return any ...
function Query:nearest(point, radius, accept) end

---@return integer
function Query:count() end

---The first entity, and its components.
---@return ecs.Entity?
---@return any ...
function Query:first() end

---@return ecs.Entity[]
function Query:entities() end

---@return integer count
function Query:destroy_all() end
