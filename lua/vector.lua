-- The arithmetic of ecs.vec2, ecs.vec3 and ecs.quat. It is plain Lua so that both compilers inline it, and the tables
-- that it makes then never exist. bindings/lua/state/vector.h describes those tables.
--
-- Each function first takes its operands apart into floats, and ends in one constructor. So it works on anything that
-- has the coordinates, and gives a kernel one temporary whichever way its branches go. No instruction here may raise,
-- since Lua would blame this file: every mistake goes to `refuse`. No upvalue may be assigned after it is first used.

---@type table<string, function>
local native = ...
local getmetatable, setmetatable, select, type = native.getmetatable, native.setmetatable, native.select, native.type
local sqrt, sin, cos, acos, atan = native.sqrt, native.sin, native.cos, native.acos, native.atan
local refuse, has_field, write_back = native.refuse, native.has_field, native.write_back

local Vec2, Vec3, Quat = {}, {}, {} -- the metatables
local vec2, vec3, quat = {}, {}, {} -- the methods

local function new2(x, y) return (setmetatable({ _x = x, _y = y }, Vec2)) end
local function new3(x, y, z) return (setmetatable({ _x = x, _y = y, _z = z }, Vec3)) end
local function new4(x, y, z, w) return (setmetatable({ _x = x, _y = y, _z = z, _w = w }, Quat)) end

-- Operands and arguments. `what` names the value in a message.

local function float(n, what)
    if type(n) ~= "number" then refuse(what, "a number", n) end
    return n * 1.0
end

-- Whether it may be asked for coordinates. A constructor, which says `any_size`, takes any vector.
local function is_indexed(v, any_size)
    local kind = type(v)
    if kind ~= "table" then return kind == "userdata" end
    local class = getmetatable(v)
    return any_size or class ~= "ecs.vec2" and class ~= "ecs.vec3" and class ~= "ecs.quat"
end

local function xy(v, what, any_size)
    if getmetatable(v) == "ecs.vec2" then return v._x, v._y end
    if is_indexed(v, any_size) then
        local x, y = v.x, v.y
        if type(x) == "number" and type(y) == "number" then return x * 1.0, y * 1.0 end
    end
    refuse(what, "a vec2, or have the numbers x and y", v)
end

local function xyz(v, what, any_size)
    if getmetatable(v) == "ecs.vec3" then return v._x, v._y, v._z end
    if is_indexed(v, any_size) then
        local x, y, z = v.x, v.y, v.z
        if type(x) == "number" and type(y) == "number" and type(z) == "number" then return x * 1.0, y * 1.0, z * 1.0 end
    end
    refuse(what, "a vec3, or have the numbers x, y and z", v)
end

local function xyzw(v, what)
    if getmetatable(v) == "ecs.quat" then return v._x, v._y, v._z, v._w end
    if is_indexed(v) then
        local x, y, z, w = v.x, v.y, v.z, v.w
        if type(x) == "number" and type(y) == "number" and type(z) == "number" and type(w) == "number" then
            return x * 1.0, y * 1.0, z * 1.0, w * 1.0
        end
    end
    refuse(what, "a quat, or have the numbers x, y, z and w", v)
end

local SELF <const> = "the first argument (call a method with ':')"

-- The factor that makes a vector of that length no longer than `longest`.
local function shrinking(length, longest)
    longest = float(longest, "the length given to clamped")
    local valid = longest >= 0 -- which NaN is not
    if not valid then refuse("the length given to clamped", "zero or more", longest) end
    return length > longest and longest / length or 1.0
end

-- What to divide by to get a length of one, or to leave zero as it is.
local function divisor(length_squared) return length_squared == 0 and 1.0 or sqrt(length_squared) end

-- vec2

local function make2(_, ...)
    local x, y = ...
    if type(x) == "number" then return new2(x * 1.0, float(y, "the y of a vec2")) end
    if select("#", ...) == 0 then return new2(0.0, 0.0) end
    return new2(xy(x, "the argument of ecs.vec2, if it is no number,", true))
end

function Vec2.__add(a, b)
    local ax, ay = xy(a, "an operand of +")
    local bx, by = xy(b, "an operand of +")
    return new2(ax + bx, ay + by)
end

function Vec2.__sub(a, b)
    local ax, ay = xy(a, "an operand of -")
    local bx, by = xy(b, "an operand of -")
    return new2(ax - bx, ay - by)
end

function Vec2.__unm(a)
    local x, y = xy(a, "the operand of -")
    return new2(-x, -y)
end

local function factors2(v, what)
    if type(v) == "number" then return v, v end
    return xy(v, what)
end

function Vec2.__mul(a, b)
    local ax, ay = factors2(a, "an operand of *, if it is no number,")
    local bx, by = factors2(b, "an operand of *, if it is no number,")
    return new2(ax * bx, ay * by)
end

function Vec2.__div(a, b)
    local ax, ay = xy(a, "the left operand of /")
    local bx, by = factors2(b, "a divisor, if it is no number,")
    return new2(ax / bx, ay / by)
end

function Vec2.__eq(a, b) return getmetatable(a) == getmetatable(b) and a._x == b._x and a._y == b._y end
function Vec2.__tostring(v) return "vec2(" .. v._x .. ", " .. v._y .. ")" end

function vec2.unpack(v) return xy(v, SELF) end

function vec2.length_squared(v)
    local x, y = xy(v, SELF)
    return x * x + y * y
end

function vec2.length(v)
    local x, y = xy(v, SELF)
    return (sqrt(x * x + y * y))
end

function vec2.distance(a, b)
    local ax, ay = xy(a, SELF)
    local bx, by = xy(b, "the argument of distance")
    local x, y = ax - bx, ay - by
    return (sqrt(x * x + y * y))
end

function vec2.dot(a, b)
    local ax, ay = xy(a, SELF)
    local bx, by = xy(b, "the argument of dot")
    return ax * bx + ay * by
end

function vec2.cross(a, b)
    local ax, ay = xy(a, SELF)
    local bx, by = xy(b, "the argument of cross")
    return ax * by - ay * bx
end

function vec2.normalized(v)
    local x, y = xy(v, SELF)
    local length = divisor(x * x + y * y)
    return new2(x / length, y / length)
end

function vec2.clamped(v, longest)
    local x, y = xy(v, SELF)
    local factor = shrinking(sqrt(x * x + y * y), longest)
    return new2(x * factor, y * factor)
end

function vec2.lerp(a, b, t)
    local ax, ay = xy(a, SELF)
    local bx, by = xy(b, "the goal of lerp")
    t = float(t, "the fraction of lerp")
    return new2(ax + (bx - ax) * t, ay + (by - ay) * t)
end

function vec2.angle(v)
    local x, y = xy(v, SELF)
    return (atan(y, x))
end

function vec2.rotated(v, radians)
    local x, y = xy(v, SELF)
    radians = float(radians, "the angle of rotated")
    local c, s = cos(radians), sin(radians)
    return new2(x * c - y * s, x * s + y * c)
end

-- vec3

local function make3(_, ...)
    local x, y, z = ...
    if type(x) == "number" then return new3(x * 1.0, float(y, "the y of a vec3"), float(z, "the z of a vec3")) end
    if select("#", ...) == 0 then return new3(0.0, 0.0, 0.0) end
    return new3(xyz(x, "the argument of ecs.vec3, if it is no number,", true))
end

function Vec3.__add(a, b)
    local ax, ay, az = xyz(a, "an operand of +")
    local bx, by, bz = xyz(b, "an operand of +")
    return new3(ax + bx, ay + by, az + bz)
end

function Vec3.__sub(a, b)
    local ax, ay, az = xyz(a, "an operand of -")
    local bx, by, bz = xyz(b, "an operand of -")
    return new3(ax - bx, ay - by, az - bz)
end

function Vec3.__unm(a)
    local x, y, z = xyz(a, "the operand of -")
    return new3(-x, -y, -z)
end

local function factors3(v, what)
    if type(v) == "number" then return v, v, v end
    return xyz(v, what)
end

function Vec3.__mul(a, b)
    local ax, ay, az = factors3(a, "an operand of *, if it is no number,")
    local bx, by, bz = factors3(b, "an operand of *, if it is no number,")
    return new3(ax * bx, ay * by, az * bz)
end

function Vec3.__div(a, b)
    local ax, ay, az = xyz(a, "the left operand of /")
    local bx, by, bz = factors3(b, "a divisor, if it is no number,")
    return new3(ax / bx, ay / by, az / bz)
end

function Vec3.__eq(a, b)
    if getmetatable(a) ~= getmetatable(b) then return false end
    return a._x == b._x and a._y == b._y and a._z == b._z
end

function Vec3.__tostring(v) return "vec3(" .. v._x .. ", " .. v._y .. ", " .. v._z .. ")" end

function vec3.unpack(v) return xyz(v, SELF) end

function vec3.length_squared(v)
    local x, y, z = xyz(v, SELF)
    return x * x + y * y + z * z
end

function vec3.length(v)
    local x, y, z = xyz(v, SELF)
    return (sqrt(x * x + y * y + z * z))
end

function vec3.distance(a, b)
    local ax, ay, az = xyz(a, SELF)
    local bx, by, bz = xyz(b, "the argument of distance")
    local x, y, z = ax - bx, ay - by, az - bz
    return (sqrt(x * x + y * y + z * z))
end

function vec3.dot(a, b)
    local ax, ay, az = xyz(a, SELF)
    local bx, by, bz = xyz(b, "the argument of dot")
    return ax * bx + ay * by + az * bz
end

function vec3.cross(a, b)
    local ax, ay, az = xyz(a, SELF)
    local bx, by, bz = xyz(b, "the argument of cross")
    return new3(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)
end

function vec3.normalized(v)
    local x, y, z = xyz(v, SELF)
    local length = divisor(x * x + y * y + z * z)
    return new3(x / length, y / length, z / length)
end

function vec3.clamped(v, longest)
    local x, y, z = xyz(v, SELF)
    local factor = shrinking(sqrt(x * x + y * y + z * z), longest)
    return new3(x * factor, y * factor, z * factor)
end

function vec3.lerp(a, b, t)
    local ax, ay, az = xyz(a, SELF)
    local bx, by, bz = xyz(b, "the goal of lerp")
    t = float(t, "the fraction of lerp")
    return new3(ax + (bx - ax) * t, ay + (by - ay) * t, az + (bz - az) * t)
end

-- quat

local function make4(_, ...)
    local x, y, z, w = ...
    if type(x) == "number" then
        return new4(x * 1.0, float(y, "the y of a quat"), float(z, "the z of a quat"), float(w, "the w of a quat"))
    end
    if select("#", ...) == 0 then return new4(0.0, 0.0, 0.0, 1.0) end
    return new4(xyzw(x, "the argument of ecs.quat, if it is no number,"))
end

-- An axis of zero gives no turn.
local function axis_angle(axis, radians)
    local x, y, z = xyz(axis, "the axis of axis_angle")
    local half, length_squared = 0.5 * float(radians, "the angle of axis_angle"), x * x + y * y + z * z
    local length, s = divisor(length_squared), sin(half)
    return new4(x / length * s, y / length * s, z / length * s, length_squared == 0 and 1.0 or cos(half))
end

function Quat.__add(a, b)
    local ax, ay, az, aw = xyzw(a, "an operand of +")
    local bx, by, bz, bw = xyzw(b, "an operand of +")
    return new4(ax + bx, ay + by, az + bz, aw + bw)
end

function Quat.__sub(a, b)
    local ax, ay, az, aw = xyzw(a, "an operand of -")
    local bx, by, bz, bw = xyzw(b, "an operand of -")
    return new4(ax - bx, ay - by, az - bz, aw - bw)
end

function Quat.__unm(a)
    local x, y, z, w = xyzw(a, "the operand of -")
    return new4(-x, -y, -z, -w)
end

-- A reference raises for a field that it lacks.
local function has_w(v)
    if getmetatable(v) == "reference" then return (has_field(v, "w")) end
    return is_indexed(v, true) and v.w ~= nil
end

function Quat.__mul(a, b)
    if type(a) == "number" then
        a, b = b, a
    end
    local x, y, z, w = xyzw(a, "the left operand of *, if it is no number,")
    if type(b) == "number" then return new4(x * b, y * b, z * b, w * b) end
    if has_w(b) then
        local bx, by, bz, bw = xyzw(b, "the right operand of *")
        return new4(
            w * bx + x * bw + y * bz - z * by,
            w * by - x * bz + y * bw + z * bx,
            w * bz + x * by - y * bx + z * bw,
            w * bw - x * bx - y * by - z * bz
        )
    end
    local vx, vy, vz = xyz(b, "what a quat turns")
    local tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    return new3(vx + w * tx + (y * tz - z * ty), vy + w * ty + (z * tx - x * tz), vz + w * tz + (x * ty - y * tx))
end

function Quat.__div(a, b)
    local x, y, z, w = xyzw(a, "the left operand of /")
    b = float(b, "the divisor of a quat")
    return new4(x / b, y / b, z / b, w / b)
end

function Quat.__eq(a, b)
    return getmetatable(a) == getmetatable(b) and a._x == b._x and a._y == b._y and a._z == b._z and a._w == b._w
end

function Quat.__tostring(q) return "quat(" .. q._x .. ", " .. q._y .. ", " .. q._z .. ", " .. q._w .. ")" end

function quat.unpack(q) return xyzw(q, SELF) end

function quat.normalized(q)
    local x, y, z, w = xyzw(q, SELF)
    local length = divisor(x * x + y * y + z * z + w * w)
    return new4(x / length, y / length, z / length, w / length)
end

function quat.inverse(q)
    local x, y, z, w = xyzw(q, SELF)
    local square = x * x + y * y + z * z + w * w
    if square == 0 then square = 1.0 end
    return new4(-x / square, -y / square, -z / square, w / square)
end

function quat.slerp(a, b, t)
    local ax, ay, az, aw = xyzw(a, SELF)
    local bx, by, bz, bw = xyzw(b, "the goal of slerp")
    t = float(t, "the fraction of slerp")
    local dot, sign, from = ax * bx + ay * by + az * bz + aw * bw, 1.0, 1 - t
    if dot < 0 then
        dot, sign = -dot, -1.0
    end
    -- Any closer, and the arc is its chord.
    if dot < 1 - 1e-12 then
        local angle = acos(dot)
        local sine = sin(angle)
        from, t = sin(from * angle) / sine, sin(t * angle) / sine
    end
    t = t * sign
    return new4(ax * from + bx * t, ay * from + by * t, az * from + bz * t, aw * from + bw * t)
end

-- Coordinates by name. They are kept under other names, so that every store comes here to be checked and written back.

local function define(class, name, size, methods, coordinates, construct)
    local operators = { __add = class.__add, __sub = class.__sub, __unm = class.__unm, __mul = class.__mul }
    operators.__div = class.__div
    class.__name, class.__metatable = name, name

    function class.__index(v, key)
        if key == "x" then return v._x end
        if key == "y" then return v._y end
        if key == "z" and size > 2 then return v._z end
        if key == "w" and size > 3 then return v._w end
        return methods[key]
    end

    local what = "the name of a coordinate of " .. name
    function class.__newindex(v, key, n)
        local owner = v._owner
        if owner then write_back(owner, v._key, size, key, n) end
        if key == "x" then
            v._x = float(n, "a coordinate")
        elseif key == "y" then
            v._y = float(n, "a coordinate")
        elseif key == "z" and size > 2 then
            v._z = float(n, "a coordinate")
        elseif key == "w" and size > 3 then
            v._w = float(n, "a coordinate")
        else
            refuse(what, coordinates, key)
        end
    end

    local function step(v, key)
        key = not key and "x" or key == "x" and "y" or key == "y" and "z" or key == "z" and "w" or nil
        local n = key and v[key]
        return n and key, n
    end

    function class.__pairs(v) return step, v, nil end

    return { metatable = class, methods = methods, operators = operators, construct = construct }
end

return {
    [2] = define(Vec2, "ecs.vec2", 2, vec2, "x or y", make2),
    [3] = define(Vec3, "ecs.vec3", 3, vec3, "x, y or z", make3),
    [4] = define(Quat, "ecs.quat", 4, quat, "x, y, z or w", make4),
    axis_angle = axis_angle,
}
