---@meta native
-- For editors: the C functions that the files of lua/ call. native.c, sources.c and
-- classes.c describe each.

---@class tide.Native
---@field loaded table<string, any> `package.loaded`
---@field preload table<string, function> `package.preload`
---@field guard fun(f: function, ...: any)
---@field within fun(scope: table, f: function, ...: any): any
---@field transact fun(world: ecs.World, f: function): boolean, string?
---@field placements fun(list: integer[]): userdata
---@field serial fun(world: ecs.World): integer
---@field enter fun(world: ecs.World): ecs.World?
---@field leave fun(world: ecs.World, loading: boolean, outer: ecs.World?)
---@field remove_system fun(world: ecs.World, name: string, restart?: boolean)
---@field remove_condition fun(world: ecs.World, phase: string)
---@field remove_observer fun(world: ecs.World, observer: integer)
---@field warn fun(world: ecs.World, message: string)
---@field reports fun(world: ecs.World): boolean
---@field report fun(world: ecs.World, message: string)
---@field clock fun(): number
---@field milliseconds fun(seconds: number): string
---@field tail fun(key: string): string
---@field is_library fun(name: string): boolean
---@field stamp fun(): userdata
---@field stale fun(stamp: userdata, path: string): boolean
---@field exists fun(path: string): boolean
---@field read fun(path: string, stamp?: userdata): string?, string?
---@field is_binary fun(text: string): boolean
---@field compile fun(text: string, path: string): function
---@field candidates fun(name: string, templates: string, file: string): string[]
---@field basename fun(path: string): string
---@field may_read fun(path: string, file: string): boolean
---@field is_metamethod fun(key: any): boolean
---@field defined_in fun(value: any, path: string): boolean
---@field upvalue fun(fn: function, index: integer): string?, any
---@field replace_metatables fun(successors: table<table, table>)
local native = {}

return native
