-- The rigs, with Tide's vectors, each parent's transform through `via`, and the draw list from a sorted query.
return function(world, ecs, n)
    local vec3, quat, readonly = ecs.vec3, ecs.quat, ecs.readonly
    local UP, FORWARD = vec3(0, 1, 0), vec3(0, 0, 1)
    local SIDES = { vec3(1, 0, 1), vec3(-1, 0, 1), vec3(0, 1, 1), vec3(0, -1, 1) }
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
            if t <= b.t then return a.at:lerp(b.at, (t - a.t) / (b.t - a.t)) end
        end
        return clip[#clip].at
    end

    local Clip = world:enum("Clip", { "bob", "sway" })
    local Local = world:component("Local", { position = vec3, rotation = quat, scale = { "f32", default = 1 } })
    local Global = world:component("Global", { position = vec3, rotation = quat, scale = { "f32", default = 1 } })
    local Spin = world:component("Spin", { axis = vec3, speed = "f32" })
    local Animator = world:component("Animator", { clip = Clip, time = "f32", rate = "f32" })
    local Mesh = world:component("Mesh", { id = "i32", radius = "f32", depth = "f32" })
    local Visible = world:tag "Visible"
    local Draw = world:struct("Draw", { entity = "entity", mesh = "i32", depth = "f32" })
    local screen = world:resource("Screen", { draws = { ecs.list(Draw), transient = true } })
    local camera = world:resource(
        "Camera",
        { eye = vec3, forward = vec3, planes = ecs.array(vec3, 4), far = { "f32", default = 400 } }
    )

    local nodes = {}
    for i = 0, n - 1 do
        local k = i % 10
        local position = k > 0 and vec3(1, k * 0.1, 0)
            or vec3(i * 0.07548776 % 1 * 600 - 300, 0, i * 0.05698403 % 1 * 600 - 300)
        local e = world:spawn {
            Local = { position = position, scale = 0.9 },
            Global = {},
            Mesh = { id = i % 17, radius = 1 },
            [ecs.ChildOf] = nodes[(k - 1) // 2],
        }
        nodes[k] = e
        if k % 2 == 0 then world:set(e, Spin, { axis = vec3(k, 3, 1):normalized(), speed = 1 + i % 3 }) end
        if k % 3 == 1 then world:set(e, Animator, { clip = i % 2 == 0 and "bob" or "sway", rate = 0.5 + i % 4 / 4 }) end
    end

    world:system {
        name = "spin",
        query = { Local, readonly(Spin) },
        each = function(_, t, spin, dt) t.rotation = t.rotation * quat.axis_angle(spin.axis, spin.speed * dt) end,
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
        query = { readonly(Local), Global, ecs.optional(ecs.via(ecs.ChildOf, Global)), order = "parents_first" },
        each = function(_, t, g, parent)
            if parent then
                g.position = parent.rotation * t.position * parent.scale + parent.position
                g.rotation, g.scale = parent.rotation * t.rotation, parent.scale * t.scale
            else
                g.position, g.rotation, g.scale = t.position, t.rotation, t.scale
            end
        end,
    }

    world:system {
        name = "camera",
        phase = "post_update",
        run = function()
            local turn = quat.axis_angle(UP, world:time() * 0.7)
            camera.forward = turn * FORWARD
            for i, side in ipairs(SIDES) do
                camera.planes[i] = turn * side:normalized()
            end
        end,
    }

    world:system {
        name = "cull",
        phase = "post_update",
        query = { readonly(Global), Mesh },
        each = function(e, g, mesh)
            local offset = g.position - camera.eye
            mesh.depth = offset:dot(camera.forward)
            local inside = mesh.depth < camera.far
            for _, plane in ipairs(camera.planes) do
                inside = inside and offset:dot(plane) >= -mesh.radius * g.scale
            end
            if inside then
                world:add(e, Visible)
            else
                world:remove(e, Visible)
            end
        end,
    }

    world:system {
        name = "draw",
        phase = "render",
        query = { readonly(Mesh), with = { Visible }, order = { { Mesh, "depth", "descending" } } },
        run = function() screen.draws:clear() end,
        each = function(e, mesh) screen.draws:push { entity = e, mesh = mesh.id, depth = mesh.depth } end,
    }

    return function()
        local y, depth = 0, 0
        for _, g in world:query { Global }:iter() do
            y = y + g.position.y
        end
        for _, draw in ipairs(screen.draws) do
            depth = depth + draw.depth
        end
        return { nodes = world:count(), mean_y = y / n, drawn = #screen.draws, depth = depth / #screen.draws }
    end
end
