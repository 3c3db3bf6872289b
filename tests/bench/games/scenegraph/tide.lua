-- Rigs of ten nodes spin and play clips; transforms go down the tree; a turning camera culls and sorts a draw list.
local Vec3, Quat = {}, {}
Vec3.__index, Quat.__index = Vec3, Quat
local function vec3(x, y, z) return setmetatable({ x = x, y = y, z = z }, Vec3) end
local function quat(x, y, z, w) return setmetatable({ x = x, y = y, z = z, w = w }, Quat) end
function Vec3.__add(a, b) return vec3(a.x + b.x, a.y + b.y, a.z + b.z) end
function Vec3.__sub(a, b) return vec3(a.x - b.x, a.y - b.y, a.z - b.z) end
function Vec3.__mul(a, s) return vec3(a.x * s, a.y * s, a.z * s) end
function Vec3.dot(a, b) return a.x * b.x + a.y * b.y + a.z * b.z end
function Vec3.cross(a, b) return vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x) end
function Vec3.lerp(a, b, t) return vec3(a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t, a.z + (b.z - a.z) * t) end
function Vec3.normalized(a)
    local s = 1 / math.sqrt(Vec3.dot(a, a))
    return vec3(a.x * s, a.y * s, a.z * s)
end
function Quat.axis_angle(axis, angle)
    local s = math.sin(angle / 2)
    return quat(axis.x * s, axis.y * s, axis.z * s, math.cos(angle / 2))
end
function Quat.mul(a, b)
    return quat(
        a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
        a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z
    )
end
function Quat.rotate(q, v)
    local t = Vec3.cross(q, v) * 2
    return t * q.w + v + Vec3.cross(q, t)
end

local UP = vec3(0, 1, 0)
local CLIPS = {
    bob = { { t = 0, at = vec3(0, 1, 0) }, { t = 0.5, at = vec3(0, 2, 0) }, { t = 1, at = vec3(0, 1, 0) } },
    sway = {
        { t = 0, at = vec3(1, 0, 0) },
        { t = 0.3, at = vec3(1, 0, 1) },
        { t = 0.6, at = vec3(2, 0, 1) },
        { t = 1, at = vec3(1, 0, 0) },
    },
}
local function sample(clip, t)
    for i = 2, #clip do
        local a, b = clip[i - 1], clip[i]
        if t <= b.t then return Vec3.lerp(a.at, b.at, (t - a.t) / (b.t - a.t)) end
    end
    return clip[#clip].at
end
local function frustum(angle)
    local q, planes = Quat.axis_angle(UP, angle), {}
    for i, normal in ipairs { vec3(1, 0, 1), vec3(-1, 0, 1), vec3(0, 1, 1), vec3(0, -1, 1) } do
        planes[i] = Quat.rotate(q, normal:normalized())
    end
    return planes, Quat.rotate(q, vec3(0, 0, 1))
end

return function(world, ecs, n)
    local V3 = world:struct("Vec3", { x = "f32", y = "f32", z = "f32" })
    local Q = world:struct("Quat", { x = "f32", y = "f32", z = "f32", w = { "f32", default = 1 } })
    local Local = world:component("Local", { position = V3, rotation = Q, scale = { "f32", default = 1 } })
    local Global = world:component("Global", { position = V3, rotation = Q, scale = { "f32", default = 1 } })
    local Spin = world:component("Spin", { axis = V3, speed = "f32" })
    local Animator = world:component("Animator", { clip = "string", time = "f32", rate = "f32" })
    local Mesh = world:component("Mesh", { id = "i32", radius = "f32", depth = "f32" })
    local Visible = world:tag "Visible"
    local camera =
        world:resource("Camera", { eye = V3, forward = V3, planes = ecs.array(V3, 4), far = { "f32", default = 400 } })

    local nodes = {}
    for i = 0, n - 1 do
        local k = i % 10
        local e = world:spawn {
            Local = { position = vec3(1, k * 0.1, 0), scale = 0.9 },
            Global = {},
            Mesh = { id = i % 17, radius = 1 },
        }
        nodes[k] = e
        if k == 0 then
            world:get(e, Local).position = vec3(i * 0.07548776 % 1 * 600 - 300, 0, i * 0.05698403 % 1 * 600 - 300)
        else
            world:set_parent(e, nodes[(k - 1) // 2])
        end
        if k % 2 == 0 then world:set(e, Spin, { axis = vec3(k, 3, 1):normalized(), speed = 1 + i % 3 }) end
        if k % 3 == 1 then world:set(e, Animator, { clip = i % 2 == 0 and "bob" or "sway", rate = 0.5 + i % 4 / 4 }) end
    end

    world:system {
        name = "spin",
        query = { Local, ecs.readonly(Spin) },
        each = function(_, t, spin, dt) t.rotation = Quat.mul(t.rotation, Quat.axis_angle(spin.axis, spin.speed * dt)) end,
    }

    world:system {
        name = "animate",
        query = { Local, Animator },
        each = function(_, t, animator, dt)
            animator.time = (animator.time + animator.rate * dt) % 1
            t.position = sample(CLIPS[animator.clip], animator.time)
        end,
    }

    world:system {
        name = "propagate",
        phase = "post_update",
        query = { ecs.readonly(Local), Global, order = "parents_first" },
        each = function(e, t, g)
            local parent = world:get(world:parent(e), Global)
            if parent then
                g.position = Quat.rotate(parent.rotation, t.position) * parent.scale + parent.position
                g.rotation = Quat.mul(parent.rotation, t.rotation)
                g.scale = parent.scale * t.scale
            else
                g.position, g.rotation, g.scale = t.position, t.rotation, t.scale
            end
        end,
    }

    world:system {
        name = "camera",
        phase = "post_update",
        run = function()
            camera.planes, camera.forward = frustum(world:time() * 0.7)
        end,
    }

    world:system {
        name = "cull",
        phase = "post_update",
        query = { ecs.readonly(Global), Mesh },
        each = function(e, g, mesh)
            local offset = Vec3.__sub(g.position, camera.eye)
            mesh.depth = offset:dot(camera.forward)
            local inside = mesh.depth < camera.far
            for _, plane in ipairs(camera.planes) do
                if offset:dot(plane) < -mesh.radius * g.scale then
                    inside = false
                    break
                end
            end
            if inside then
                world:add(e, Visible)
            else
                world:remove(e, Visible)
            end
        end,
    }

    local draws = {}
    local visible = world:query { ecs.readonly(Mesh), with = { Visible } }
    world:system {
        name = "draw",
        phase = "render",
        run = function()
            draws = {}
            for e, mesh in visible:iter() do
                draws[#draws + 1] = { entity = e, mesh = mesh.id, depth = mesh.depth }
            end
            table.sort(draws, function(a, b) return a.depth > b.depth end)
        end,
    }

    return function()
        local y, depth = 0, 0
        for _, g in world:query { Global }:iter() do
            y = y + g.position.y
        end
        for _, draw in ipairs(draws) do
            depth = depth + draw.depth
        end
        return { nodes = world:count(), mean_y = y / n, drawn = #draws, depth = depth / #draws }
    end
end
