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
return function(n)
    local nodes, rig, time, draws, eye = {}, {}, 0, {}, vec3(0, 0, 0)
    for i = 0, n - 1 do
        local k = i % 10
        local node = {
            position = vec3(1, k * 0.1, 0),
            rotation = quat(0, 0, 0, 1),
            scale = 0.9,
            mesh = i % 17,
            radius = 1,
            depth = 0,
            gp = vec3(0, 0, 0),
            gr = quat(0, 0, 0, 1),
            gs = 1,
        }
        rig[k], nodes[i + 1] = node, node
        if k == 0 then
            node.position = vec3(i * 0.07548776 % 1 * 600 - 300, 0, i * 0.05698403 % 1 * 600 - 300)
        else
            node.parent = rig[math.floor((k - 1) / 2)]
        end
        if k % 2 == 0 then
            node.axis, node.speed = vec3(k, 3, 1):normalized(), 1 + i % 3
        end
        if k % 3 == 1 then
            node.clip, node.time, node.rate = CLIPS[i % 2 == 0 and "bob" or "sway"], 0, 0.5 + i % 4 / 4
        end
    end
    local function farther(a, b) return a.depth > b.depth end
    local function step(dt)
        time = time + dt
        local planes, forward = frustum(time * 0.7)
        draws = {}
        for i = 1, n do
            local t = nodes[i]
            local r, l = t.rotation, t.position
            if t.axis then
                local h = t.speed * dt / 2
                local s, bw, a = math.sin(h), math.cos(h), t.axis
                local bx, by, bz = a.x * s, a.y * s, a.z * s
                local x, y, z, w = r.x, r.y, r.z, r.w
                r.x, r.y, r.z, r.w =
                    w * bx + x * bw + y * bz - z * by,
                    w * by - x * bz + y * bw + z * bx,
                    w * bz + x * by - y * bx + z * bw,
                    w * bw - x * bx - y * by - z * bz
            end
            local clip = t.clip
            if clip then
                local u = (t.time + t.rate * dt) % 1
                t.time = u
                local k = 2
                while clip[k].t < u do
                    k = k + 1
                end
                local a, b, f = clip[k - 1].at, clip[k].at, (u - clip[k - 1].t) / (clip[k].t - clip[k - 1].t)
                l.x, l.y, l.z = a.x + (b.x - a.x) * f, a.y + (b.y - a.y) * f, a.z + (b.z - a.z) * f
            end
            local p, gp, gr = t.parent, t.gp, t.gr
            if p then
                local q, o, s = p.gr, p.gp, p.gs
                local x, y, z, w, lx, ly, lz, bx, by, bz, bw = q.x, q.y, q.z, q.w, l.x, l.y, l.z, r.x, r.y, r.z, r.w
                local tx, ty, tz = 2 * (y * lz - z * ly), 2 * (z * lx - x * lz), 2 * (x * ly - y * lx)
                gp.x, gp.y, gp.z =
                    (tx * w + lx + y * tz - z * ty) * s + o.x,
                    (ty * w + ly + z * tx - x * tz) * s + o.y,
                    (tz * w + lz + x * ty - y * tx) * s + o.z
                gr.x, gr.y, gr.z, gr.w =
                    w * bx + x * bw + y * bz - z * by,
                    w * by - x * bz + y * bw + z * bx,
                    w * bz + x * by - y * bx + z * bw,
                    w * bw - x * bx - y * by - z * bz
                t.gs = s * t.scale
            else
                gp.x, gp.y, gp.z, gr.x, gr.y, gr.z, gr.w, t.gs = l.x, l.y, l.z, r.x, r.y, r.z, r.w, t.scale
            end
            local x, y, z = gp.x - eye.x, gp.y - eye.y, gp.z - eye.z
            t.depth = x * forward.x + y * forward.y + z * forward.z
            local inside = t.depth < 400
            for k = 1, 4 do
                local pl = planes[k]
                if x * pl.x + y * pl.y + z * pl.z < -t.radius * t.gs then
                    inside = false
                    break
                end
            end
            if inside then draws[#draws + 1] = t end
        end
        table.sort(draws, farther)
    end
    return step,
        function()
            local y, depth = 0, 0
            for _, t in ipairs(nodes) do
                y = y + t.gp.y
            end
            for _, d in ipairs(draws) do
                depth = depth + d.depth
            end
            return { nodes = n, mean_y = y / n, drawn = #draws, depth = depth / #draws }
        end
end
