-- Annotations of the vectors and of `ecs.math`, for editors.

---Anything with the coordinates: a vector, a table or a reference.
---@alias ecs.Point2 ecs.vec2|{ x: number, y: number }
---@alias ecs.Point3 ecs.vec3|{ x: number, y: number, z: number }
---@alias ecs.Point4 ecs.quat|{ x: number, y: number, z: number, w: number }

---@class ecs.vec2
---@field x number
---@field y number
---@field length fun(self: ecs.vec2): number
---@field length_squared fun(self: ecs.vec2): number
---@field distance fun(self: ecs.vec2, to: ecs.Point2): number
---@field dot fun(self: ecs.vec2, other: ecs.Point2): number
---@field cross fun(self: ecs.vec2, other: ecs.Point2): number
---@field normalized fun(self: ecs.vec2): ecs.vec2 zero stays zero
---@field clamped fun(self: ecs.vec2, longest: number): ecs.vec2
---@field lerp fun(self: ecs.vec2, to: ecs.Point2, t: number): ecs.vec2
---@field angle fun(self: ecs.vec2): number counter-clockwise from the x axis, from -pi to pi
---@field rotated fun(self: ecs.vec2, radians: number): ecs.vec2 counter-clockwise
---@field unpack fun(self: ecs.vec2): number, number
---@operator add(any): ecs.vec2
---@operator sub(any): ecs.vec2
---@operator mul(any): ecs.vec2
---@operator div(any): ecs.vec2
---@operator unm: ecs.vec2

---@class ecs.vec3
---@field x number
---@field y number
---@field z number
---@field length fun(self: ecs.vec3): number
---@field length_squared fun(self: ecs.vec3): number
---@field distance fun(self: ecs.vec3, to: ecs.Point3): number
---@field dot fun(self: ecs.vec3, other: ecs.Point3): number
---@field cross fun(self: ecs.vec3, other: ecs.Point3): ecs.vec3
---@field normalized fun(self: ecs.vec3): ecs.vec3 zero stays zero
---@field clamped fun(self: ecs.vec3, longest: number): ecs.vec3
---@field lerp fun(self: ecs.vec3, to: ecs.Point3, t: number): ecs.vec3
---@field unpack fun(self: ecs.vec3): number, number, number
---@operator add(any): ecs.vec3
---@operator sub(any): ecs.vec3
---@operator mul(any): ecs.vec3
---@operator div(any): ecs.vec3
---@operator unm: ecs.vec3

---@class ecs.quat
---@field x number
---@field y number
---@field z number
---@field w number
---@field normalized fun(self: ecs.quat): ecs.quat
---@field inverse fun(self: ecs.quat): ecs.quat
---@field slerp fun(self: ecs.quat, to: ecs.Point4, t: number): ecs.quat by the shorter way
---@field unpack fun(self: ecs.quat): number, number, number, number
---@operator add(any): ecs.quat
---@operator sub(any): ecs.quat
---@operator mul(ecs.vec3): ecs.vec3
---@operator mul(ecs.quat): ecs.quat
---@operator mul(number): ecs.quat
---@operator div(number): ecs.quat
---@operator unm: ecs.quat

---The type of a field, and a constructor.
---@class ecs.Vec2Type: ecs.Type
---@overload fun(x?: number|ecs.Point2|ecs.Point3|ecs.Point4, y?: number): ecs.vec2

---The type of a field, and a constructor.
---@class ecs.Vec3Type: ecs.Type
---@overload fun(x?: number|ecs.Point3|ecs.Point4, y?: number, z?: number): ecs.vec3

---The type of a field, and a constructor.
---@class ecs.QuatType: ecs.Type
---@field axis_angle fun(axis: ecs.Point3, radians: number): ecs.quat a right-handed turn
---@overload fun(x?: number|ecs.Point4, y?: number, z?: number, w?: number): ecs.quat

---`math` with the same results on every platform, and without `random` and `randomseed`.
---@class ecs.Math: mathlib
---@field pow fun(x: number, y: number): number
