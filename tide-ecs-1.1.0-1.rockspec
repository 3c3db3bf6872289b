rockspec_format = "3.0"
package = "tide-ecs"
version = "1.1.0-1"

-- `luarocks make` builds the checkout. `luarocks pack` wants this archive's absolute path: see docs/installing.md.
source = { url = "file://tide-1.1.0.tar.gz", dir = "tide-1.1.0" }

description = {
    summary = "An entity-component-system whose Lua systems run at native speed",
    license = "MIT",
}

supported_platforms = { "unix" }
dependencies = { "lua >= 5.4, < 5.6" }

build = {
    type = "command",
    -- The module takes Lua's functions from the interpreter, so there need be no library to find. The headers say
    -- which version it is for.
    build_command = 'cmake -S . -B build.luarocks -DCMAKE_BUILD_TYPE=Release -DLUA_INCLUDE_DIR="$(LUA_INCDIR)"'
        .. " -DLUA_LIBRARY=unused"
        .. " -DTIDE_INSPECTOR=OFF -DTIDE_CLI=OFF -DTIDE_SAMPLES=OFF -DTIDE_TESTS=OFF -DTIDE_INSTALL=OFF"
        .. " && cmake --build build.luarocks --target ecs",
    install = { lib = { ecs = "build.luarocks/ecs.so" } },
    copy_directories = { "docs" },
}
