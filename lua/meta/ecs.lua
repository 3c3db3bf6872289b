---@meta ecs
-- Annotations of `require "ecs"` for editors. `tide types` writes those of a game's own types, as classes of the same
-- names; the handles and lookups here lead to them. `__reads_as` carries that class from a declaration to a lookup,
-- and exists only for the editor.

---A non-zero integer that is never reused.
---@alias ecs.Entity integer

---@alias ecs.Primitive "bool"|"i8"|"i16"|"i32"|"i64"|"u8"|"u16"|"u32"|"u64"|"f32"|"f64"|"string"|"entity"|"any"
---@alias ecs.Kind ecs.Primitive|"struct"|"enum"|"flags"|"variant"|"array"|"list"|"map"|"set"|"opaque"
---@alias ecs.Phase "startup"|"pre_update"|"fixed_update"|"update"|"post_update"|"render"

---A primitive's name, a handle, or the name of a declared type.
---@alias ecs.TypeName ecs.Primitive|ecs.Type|string

---@class ecs.Attributes
---@field default? any
---@field was? string the former name
---@field readonly? boolean no writes through a reference
---@field transient? boolean not saved or hashed
---@field min? number
---@field max? number
---@field step? number
---@field label? string
---@field tooltip? string
---@field category? string
---@field hidden? boolean
---@field meta? table attributes of your own
---@field requires? ecs.TypeName[] of a component: those that are added with it, if they are missing

---`{ hp = "i32", speed = { "f32", default = 1 } }`, or to keep an order `{ { "r", "u8" }, { "g", "u8" } }`.
---@alias ecs.Fields table<string|integer, ecs.Primitive|string|table>

---Component values by name or handle: `{ Position = { x = 1 }, [Frozen] = true }`.
---`tide types` adds the fields of a game's components. A key that could be any of them matches these lines too.
---@class ecs.Values
---@field [""|{ __reads_as: ecs.AnyValue }] ecs.AnyValue|any

---@class ecs.AnyValue
---@field [any] any

---What a struct's value may have under a key that is none of its fields.
---@alias ecs.NoSuchField "there is no such field"

---@class ecs.Field: ecs.Attributes
---@field name string
---@field type ecs.Type
---@field offset integer

---@class ecs.Type: ecs.Attributes
---@field name string
---@field kind ecs.Kind
---@field size integer
---@field align integer
---@field native boolean
---@field fields ecs.Field[] of a struct
---@field cases ecs.Field[] of a variant
---@field members table<string, integer> of an enum or flags
---@field member_list table[] the same members in order, each with its attributes
---@field element ecs.Type of an array, a list or a map
---@field key ecs.Type of a map or a set
---@field length integer of an array

---A reference to a list.
---@class ecs.List<T>: { [integer]: T }
---@field push fun(self: ecs.List, value?: any)
---@field insert fun(self: ecs.List, position: any, value?: any) as `table.insert`
---@field remove fun(self: ecs.List, position?: integer): any as `table.remove`; returns a copy
---@field swap fun(self: ecs.List, a: integer, b: integer)
---@field sort fun(self: ecs.List, before?: fun(a: any, b: any): boolean)
---@field clear fun(self: ecs.List)

---@class ecs.SystemDescription
---@field name string declaring it again replaces the system in place
---@field phase? ecs.PhaseName "update" by default
---@field after? string[]
---@field before? string[]
---@field query? ecs.Query|ecs.QueryDescription
---@field each? function|function[] takes the entity, its components, then `dt`, or with `on` the event
---@field run? function takes `dt`, or with `on` the event and its target; runs before `each`
---@field on? ecs.TypeName an event
---@field every? number seconds
---@field when? fun(): any
---@field compile? boolean false always interprets

---@class ecs.SystemInfo
---@field name string
---@field phase ecs.PhaseName
---@field enabled boolean
---@field native boolean
---@field compiled boolean
---@field tier? "blocks"|"general"|"interpreter" what runs it; nil for a native system
---@field reason? string which lines kept it, or part of it, from a faster tier
---@field entities integer in the last run
---@field general integer how many of them the general tier took
---@field interpreted integer how many of them went through the interpreter
---@field seconds number

---@class ecs.System
local System = {}

function System:enable() end

function System:disable() end

---@return boolean removed
function System:remove() end

---@return ecs.SystemInfo
function System:info() end

---The compiled program as text, or nil if there is none.
---@return string?
function System:listing() end

---@class ecs.Observer
local Observer = {}

---@return boolean removed
function Observer:remove() end

---@class ecs.Snapshot
local Snapshot = {}

---Frees its memory now, as `<close>` does. It cannot be restored afterwards.
function Snapshot:close() end

---@class ecs.Prefab

---@class ecs.SceneOptions
---@field unknown? "skip" skips unknown components and fields

---@class ecs.World
local World = {}

---Frees the world now. A host's world cannot be closed from Lua.
function World:close() end

---Runs one frame.
---@param dt number seconds
function World:step(dt) end

---The sum of `dt`, this frame's included.
---@return number
function World:time() end

---The number of frames, this one included.
---@return integer
function World:frame() end

---The running system's `dt`.
---@return number
function World:dt() end

---As `math.random`, but part of the world's state, so it replays.
---@return number
---@overload fun(self: ecs.World, m: integer, n?: integer): integer
function World:random() end

---@param seed integer
function World:seed(seed) end

---Bytes in use.
---@return { total: integer, types: table<string, integer> }
function World:memory() end

---Declares a component. Declaring a name again migrates the live values.
---@generic T
---@param name `T`
---@param fields ecs.Fields
---@param attributes? ecs.Attributes
---@return ecs.Type|{ __reads_as: T }
function World:component(name, fields, attributes) end

---Declares a component with no fields.
---@generic T
---@param name `T`
---@param attributes? ecs.Attributes
---@return ecs.Type|{ __reads_as: T }
function World:tag(name, attributes) end

---Declares a struct to send as an event.
---@generic T
---@param name `T`
---@param fields? ecs.Fields
---@param attributes? ecs.Attributes
---@return ecs.Type|{ __reads_as: T }
function World:event(name, fields, attributes) end

---Declares a struct to use in fields.
---@generic T
---@param name `T`
---@param fields ecs.Fields
---@param attributes? ecs.Attributes
---@return ecs.Type|{ __reads_as: T }
function World:struct(name, fields, attributes) end

---`{ "a", "b" }` counts from 0; `{ a = 1, b = 5 }` gives the values.
---@generic T
---@param name `T`
---@param members table
---@param attributes? ecs.Attributes
---@return ecs.Type|{ __reads_as: T }
function World:enum(name, members, attributes) end

---Declares a set of named booleans.
---@generic T
---@param name `T`
---@param members table
---@param attributes? ecs.Attributes
---@return ecs.Type|{ __reads_as: T }
function World:flags(name, members, attributes) end

---Declares a value that holds one of several cases: `{ { "circle", Circle }, { "box", Box } }`.
---@generic T
---@param name `T`
---@param cases table
---@param attributes? ecs.Attributes
---@return ecs.Type|{ __reads_as: T }
function World:variant(name, cases, attributes) end

---Gives references to a struct these methods and operators, in place of any that they had.
---@param type ecs.TypeName
---@param methods table<string, function>|ecs.Vec2Type|ecs.Vec3Type|ecs.QuatType a vector's type gives its own
function World:methods(type, methods) end

---A declared type, or nil.
---@generic T
---@param name `T`
---@return ecs.Type|{ __reads_as: T }
function World:type(name) end

---In declaration order.
---@return ecs.Type[]
function World:types() end

---@param values? ecs.Values
---@return ecs.Entity
function World:spawn(values) end

---@param count integer
---@param values? ecs.Values
---@return ecs.Entity[]
function World:spawn_many(count, values) end

---Adds or replaces. Fields left out take their defaults. For a tag, `false` removes it.
---@param e ecs.Entity
---@param type ecs.TypeName|ecs.Values
---@param value? any
function World:set(e, type, value) end

---Adds only if missing.
---@param e ecs.Entity
---@param type ecs.TypeName
---@param value? any
---@return boolean added
function World:add(e, type, value) end

---Writes only the fields given. Raises if the component is missing.
---@param e ecs.Entity
---@param type ecs.TypeName
---@param fields table
function World:patch(e, type, fields) end

---A reference to live data, true for a tag, or nil if the entity lacks it. Each further type gives one more.
---@generic T
---@param e ecs.Entity?
---@param type `T`|{ __reads_as: T }
---@param ... ecs.TypeName
---@return T, any ...
function World:get(e, type, ...) end

---@param e ecs.Entity?
---@param type ecs.TypeName
---@param ... ecs.TypeName
---@return boolean all
function World:has(e, type, ...) end

---@param e ecs.Entity?
---@return boolean
function World:alive(e) end

---Returns whether there was something to remove.
---@param e ecs.Entity?
---@param type ecs.TypeName
---@return boolean
function World:remove(e, type) end

---Destroys the entity and its subtree. Returns whether it was alive.
---@param e ecs.Entity?
---@return boolean
function World:destroy(e) end

---A deep copy, children included, with links among them remapped.
---@param e ecs.Entity
---@return ecs.Entity
function World:clone(e) end

---@return ecs.Entity[]
function World:entities() end

---The number of live entities.
---@return integer
function World:count() end

---Component name to reference, or to true for a tag.
---@param e ecs.Entity
---@return table<string, any>
function World:inspect(e) end

---@param e ecs.Entity
---@param name string?
function World:set_name(e, name) end

---@param e ecs.Entity?
---@return string?
function World:name(e) end

---The earliest entity given that name.
---@param name string
---@return ecs.Entity?
function World:find(name) end

---Makes `e` the last child of `parent`, or with nil detaches it.
---@param e ecs.Entity
---@param parent ecs.Entity?
function World:set_parent(e, parent) end

---@param e ecs.Entity?
---@return ecs.Entity?
function World:parent(e) end

---@param e ecs.Entity?
---@return ecs.Entity[]
function World:children(e) end

---Hides the entity and its subtree from every query that lacks `disabled = true`.
---@param e ecs.Entity
function World:disable(e) end

---@param e ecs.Entity
function World:enable(e) end

---Whether the entity and all its ancestors are enabled.
---@param e ecs.Entity?
---@return boolean
function World:enabled(e) end

---A reference to a resource, or nil. With `fields` it declares it, and creates it if missing.
---@generic T
---@param type `T`|{ __reads_as: T }
---@param fields? ecs.Fields
---@param attributes? ecs.Attributes
---@return T
function World:resource(type, fields, attributes) end

---@param type ecs.TypeName
---@param value? any
function World:set_resource(type, value) end

---@param type ecs.TypeName
---@return boolean
function World:remove_resource(type) end

---Name to reference.
---@return table<string, any>
function World:resources() end

---@generic T
---@param description ecs.QueryDescription|{ [integer]: T }
---@return ecs.Query|T[]
function World:query(description) end

---@param description ecs.SystemDescription
---@return ecs.System
function World:system(description) end

---@param name string
---@return ecs.System?
function World:find_system(name) end

---In the order they run.
---@return ecs.System[]
function World:systems() end

---Paces "fixed_update": 1/60 and 8 by default.
---@param seconds number
---@param max_steps? integer
function World:set_fixed_step(seconds, max_steps) end

---The fraction of a fixed step left over.
---@return number
function World:fixed_alpha() end

---Takes the errors of systems and observers, which are then not raised.
---@param handler fun(message: string)?
function World:on_error(handler) end

---The observer of a relation takes the source, the target, the value and, for "replace", the old value. That of a
---query takes the entity alone.
---@generic T
---@param type `T`|{ __reads_as: T }|ecs.Query
---@param change "add"|"replace"|"remove"|"enter"|"exit" the last two are for a query
---@param observer fun(e: ecs.Entity, value: T, old: T) `old`, for "replace", is a copy of the value that it had
---@param options? { restores: boolean? } it also hears of restores, loads and the world's end
---@return ecs.Observer
function World:observe(type, change, observer, options) end

---Queues an event for the systems whose `on` is its type.
---@param type ecs.TypeName
---@param value? table
---@param target? ecs.Entity
function World:send(type, value, target) end

---Runs a file and tracks it, with the modules it requires. Raises on failure.
---@param path string
function World:load_script(path) end

---Runs again the scripts whose text changed, all or nothing. Then takes in edited scenes and prefabs.
---@return integer? count
---@return string? message
function World:reload_scripts() end

---A table that survives reloads.
---@param name string
---@return table
function World:state(name) end

---The host's functions by name. `tide_lua_annotations` writes their signatures.
---@class ecs.Host
---@field [string] function

---The functions that the host has declared so far. It is empty if there is no host.
---@return ecs.Host
function World:host() end

---An immutable copy of the state, in memory.
---@return ecs.Snapshot
function World:snapshot() end

---@param snapshot ecs.Snapshot
function World:restore(snapshot) end

---A digest of the state.
---@return integer
function World:hash() end

---Writes the state as a binary file that describes its own types.
---@param path string
function World:save(path) end

---Replaces the state. Returns the "Type.field" names that it dropped.
---@param path string
---@param options? { unknown?: "skip" } gives the values of deleted members their default, and lists those too
---@return string[]
function World:load(path, options) end

---A scene of the whole world, or of those entities and their subtrees.
---@param entities? ecs.Entity[]
---@return string
function World:to_json(entities) end

---Adds a scene's entities. Returns scene id to entity.
---@param text string
---@param options? ecs.SceneOptions
---@return table<string, ecs.Entity>
function World:from_json(text, options) end

---@param path string
---@param entities? ecs.Entity[]
function World:save_scene(path, entities) end

---@param path string
---@param options? ecs.SceneOptions
---@return table<string, ecs.Entity>
function World:load_scene(path, options) end

---A scene that is read once and spawned often.
---@param scene string|table a path, a table in the shape of a scene, or what `spawn` takes
---@return ecs.Prefab
function World:prefab(scene) end

---@param prefab ecs.Prefab
---@param values? ecs.Values patch the first entity
---@return ecs.Entity first
---@return table<string, ecs.Entity> ids
function World:instantiate(prefab, values) end

---JSON Schema for a type, or for this world's scene files.
---@param type? ecs.TypeName
---@return string
function World:schema(type) end

---@class ecs.WorldOptions
---@field threads? integer
---@field compile? boolean the default for its systems

---@class ecs
---@field version string
---@field vec2 ecs.Vec2Type
---@field vec3 ecs.Vec3Type
---@field quat ecs.QuatType
---@field math ecs.Math
---@field ChildOf ecs.Type|{ __reads_as: true } the tree, as a relation
local ecs = {}

---The world whose script, system or observer is running, else the host's, else one made on first use.
---@return ecs.World
function ecs.world() end

---An independent world.
---@param options? ecs.WorldOptions
---@return ecs.World
function ecs.new_world(options) end

---@param element ecs.TypeName
---@param length integer
---@return ecs.Type
function ecs.array(element, length) end

---@param element ecs.TypeName
---@return ecs.Type
function ecs.list(element) end

---Keys are integers, strings, enums or entities.
---@param key ecs.TypeName
---@param value ecs.TypeName
---@return ecs.Type
function ecs.map(key, value) end

---@param key ecs.TypeName
---@return ecs.Type
function ecs.set(key) end

---A query term that cannot be written through.
---@generic T
---@param type `T`|{ __reads_as: T }
---@return ecs.Term|{ __reads_as: T }
function ecs.readonly(type) end

---A query term that gives nil for an entity that lacks it.
---@generic T
---@param type `T`|{ __reads_as: T }
---@return ecs.Term|{ __reads_as: T }
function ecs.optional(type) end

---A query term that gives the component of the entity's first target by that relation.
---@generic T
---@param relation ecs.TypeName
---@param type `T`|{ __reads_as: T }
---@return ecs.Term|{ __reads_as: T }
function ecs.via(relation, type) end

---The value behind a reference, as plain tables.
---@param reference any
---@return any
function ecs.copy(reference) end

---Compares values, plain tables included.
---@param a any
---@param b any
---@return boolean
function ecs.equal(a, b) end

---@param reference any
---@return ecs.Type
function ecs.typeof(reference) end

---The name of the case that a variant holds.
---@param variant any
---@return string
function ecs.case(variant) end

return ecs
