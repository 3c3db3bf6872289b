-- scripts/layers.lua, run on a small tree of its own.
local lu = require "luaunit"

-- Returns what the check says of a file `from` that includes the header `to` as `name`, and whether it passed.
local function check(from, to, name)
    local script = [[
        root=$PWD tree=$(mktemp -d) && trap 'rm -rf "$tree"' EXIT && cd "$tree" &&
        from=%s to=%s && mkdir -p "${from%%/*}" "${to%%/*}" && : >"$to" && echo '#include "%s"' >"$from" &&
        "%s" "$root/scripts/layers.lua" "$from" 2>&1]]
    local pipe = assert(io.popen(script:format(from, to, name, arg[-1])))
    return pipe:read "a", pipe:close()
end

local function refused(why, ...)
    local said, passed = check(...)
    lu.assertStrContains(said, why)
    lu.assertNil(passed)
end

local tests = {}

function tests.test_includes_may_go_down()
    lu.assertEquals(check("bindings/lua/api/a.c", "bindings/lua/ref/b.h", "ref/b.h"), "")
    lu.assertEquals(check("bindings/lua/ref/a.c", "src/base/hash.h", "base/hash.h"), "")
end

function tests.test_includes_may_not_go_up()
    refused("a.c:1: may not include api/b.h: ref comes", "bindings/lua/ref/a.c", "bindings/lua/api/b.h", "api/b.h")
    refused("ref comes before api", "bindings/lua/ref/a.c", "bindings/lua/api/b.h", "../api/b.h")
    refused("base comes before world", "src/base/a.c", "src/world/b.h", "world/b.h")
end

function tests.test_every_file_is_in_a_layer()
    refused("is not a layer", "bindings/lua/a.c", "bindings/lua/ref/b.h", "ref/b.h")
end

function tests.test_bindings_see_only_public_headers()
    refused("not a public header", "bindings/lua/api/a.c", "src/world/b.h", "world/b.h")
end

local runner = lu.LuaUnit.new()
os.exit(runner:runSuiteByInstances { { "layers", tests } })
