# Sourced by the checks of the ports: builds Lua for other platforms, from Debian's source package, in $TIDE_TOOLS.
# shellcheck shell=bash

# Unpacks the source in a folder. Few systems list source packages, so apt gets lists of its own, made from the system's.
fetch_lua_source() {
    local apt_folder=$1/apt
    mkdir -p "$apt_folder"/{lists/partial,parts,cache}
    # shellcheck disable=SC2016
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' |
        grep -F "$(apt-cache madison lua5.4 | awk 'NR == 1 { sub("/.*", "", $6); print $5 "/ " $6 " " }')" |
        sort -u >"$apt_folder/sources.list"
    local apt=(apt-get -qq -o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)" -o Dir::Cache="$apt_folder/cache"
        -o Dir::Etc::SourceList="$apt_folder/sources.list" -o Dir::Etc::SourceParts="$apt_folder/parts"
        -o Dir::State::Lists="$apt_folder/lists")
    "${apt[@]}" update && (cd "$apt_folder" && "${apt[@]}" source --download-only lua5.4) &&
        tar -xf "$apt_folder"/lua5.4_*.orig.tar.* -C "$1" --strip-components 1 && rm -r "$apt_folder"
}

need_lua_source() { install_tool lua-source lua5.4 fetch_lua_source "$TIDE_TOOLS/lua-source"; }

# start_lua_prefix <prefix>: copies the headers, and lists the library's sources in $lua_sources.
start_lua_prefix() {
    local source=$TIDE_TOOLS/lua-source/src file
    lua_sources=()
    for file in "$source"/*.c; do
        [[ "$file" == */lua.c || "$file" == */luac.c ]] || lua_sources+=("$file")
    done
    mkdir -p "$1"/{bin,include,lib} && cp "$source"/{lua,luaconf,lualib,lauxlib}.h "$1/include"
}

build_windows_lua() {
    local cc=(x86_64-w64-mingw32-gcc-win32 -O2 -DLUA_COMPAT_5_3 -DLUA_BUILD_AS_DLL)
    start_lua_prefix "$1" &&
        "${cc[@]}" -shared "${lua_sources[@]}" -o "$1/bin/lua54.dll" -Wl,--out-implib,"$1/lib/liblua54.dll.a" &&
        "${cc[@]}" "$TIDE_TOOLS/lua-source/src/lua.c" "$1/lib/liblua54.dll.a" -o "$1/bin/lua.exe"
}

build_web_lua() {
    start_lua_prefix "$1" &&
        (cd "$1/lib" && emcc -O3 -DLUA_COMPAT_5_3 -c "${lua_sources[@]}" && emar rcs liblua.a ./*.o && rm ./*.o)
}

build_aarch64_lua() {
    local cc=(aarch64-linux-gnu-gcc -O2 -DLUA_COMPAT_5_3 -DLUA_USE_LINUX)
    start_lua_prefix "$1" &&
        (cd "$1/lib" && "${cc[@]}" -c "${lua_sources[@]}" && aarch64-linux-gnu-ar rcs liblua.a ./*.o &&
            "${cc[@]}" "$TIDE_TOOLS/lua-source/src/lua.c" ./*.o -Wl,-E -lm -ldl -o ../bin/lua && rm ./*.o)
}

# need_lua_for <windows, web or aarch64>: the prefix is then $TIDE_TOOLS/lua-<platform>.
need_lua_for() { need_lua_source && install_tool "lua-$1" "lua5.4 for $1" "build_$1_lua" "$TIDE_TOOLS/lua-$1"; }
