-- Joins the sources into tide.h and tide.c. It runs in the project's root, and is given all files that may be sources.
--   lua main.lua folder files...
package.path = arg[0]:gsub("main%.lua$", "?.lua")
local files = require "files"
local names = require "names"

local HEADER_START = [[
// Tide %s: an entity-component-system, scripted in Lua. Written by scripts/amalgamate, so do not edit it.
//
// Add tide.c to your project as C11, and include this in place of any <tide/...> header. It needs the headers and the
// library of Lua 5.4 or 5.5. To leave a part out, define its macro for tide.c and for all that includes this:
//
//   TIDE_NO_LUA   the Lua binding, and with it the need for Lua
//   TIDE_NO_JSON  scenes, prefabs and schemas
//
%s
#ifndef TIDE_JOINED_H
#define TIDE_JOINED_H

#if !defined(TIDE_NO_JSON) && !defined(TIDE_JSON)
#define TIDE_JSON 1
#endif
]]

local SOURCE_START = [[
// Tide %s. Written by scripts/amalgamate, so do not edit it. tide.h has the licence, and says how to build this.
%s
#if defined(_MSC_VER) && !defined(_CRT_SECURE_NO_WARNINGS)
#define _CRT_SECURE_NO_WARNINGS
#endif

// Replays, and a kernel's match with Lua, need each operation rounded by itself, whatever flags this is compiled with.
#if defined(__clang__)
#ifdef __FAST_MATH__
#error "Tide needs exact arithmetic, and no pragma undoes clang's -ffast-math; add -fno-fast-math for tide.c"
#endif
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__)
#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#pragma GCC optimize("O3") // which vectorises the kernels' loops
#endif
#pragma GCC optimize("no-fast-math", "fp-contract=off", "no-math-errno")
#elif defined(_MSC_VER)
#pragma float_control(precise, on)
#pragma fp_contract(off)
#endif

// Only in a header may an inline function or a constant go unused without a warning.
#if defined(__clang__) || defined(__GNUC__)
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-const-variable"
#endif

// With every function in sight, gcc inlines across the sources, and then guesses at faults on paths never taken.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wformat-truncation"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif

#include "tide.h"
]]

local function read(path)
    local file <close> = assert(io.open(path, "rb"))
    return (file:read("a"):gsub("\r\n", "\n"))
end

local function write(path, parts)
    local file = assert(io.open(path, "wb"))
    assert(file:write(table.concat(parts)))
    assert(file:close())
end

-- The same table that cmake/embed.cmake writes.
local function embed(paths)
    local arrays, rows = {}, {}
    for i, path in ipairs(paths) do
        local bytes = read(path):gsub(".", function(byte) return byte:byte() .. (byte == "\n" and ",\n" or ",") end)
        arrays[i] = ("static const unsigned char lua_file_%d[] = {\n%s0};\n"):format(i, bytes)
        rows[i] = ('    {"%s", (const char *)lua_file_%d, sizeof lua_file_%d - 1},\n'):format(path:match "/(.*)", i, i)
    end
    return table.concat(arrays)
        .. "static const struct lua_files_file {\n    const char *name;\n    const char *data;\n    size_t size;\n"
        .. ("} lua_files[] = {\n%s    {NULL, NULL, 0},\n};\n"):format(table.concat(rows))
end

-- These choose what the C library declares, so they must come before its first header.
local function is_feature_macro(name) return name:find "^_[%u_]+_SOURCE$" ~= nil end

local function feature_macros(ordered)
    local lines, seen = {}, {}
    for _, file in ipairs(ordered) do
        for name, value in file.text:gmatch "\n?#define ([%w_]+) ?(%w*)" do
            if is_feature_macro(name) and not seen[name] then
                seen[name] = true
                lines[#lines + 1] = ("#ifndef %s\n#define %s %s\n#endif\n"):format(name, name, value)
            end
        end
    end
    -- On macOS, the others would hide what they reveal elsewhere.
    return "#ifndef _WIN32\n"
        .. table.concat(lines)
        .. "#ifndef _DARWIN_C_SOURCE\n#define _DARWIN_C_SOURCE\n#endif\n#endif"
end

local function add_tokens(out, list, visible)
    for i, token in ipairs(list) do
        local words, before = token.directive, list[i - 1]
        local rename = token.is_name and visible[names.key(before, token)]
        local is_member = token.is_member or before and (before.text == "." or before.text == "->")
        local respelt = rename and not rename.by_macro and not is_member and not token.is_parameter and rename.spelling
        out[#out + 1] = token.space
        if not (words and #words > 1 and words[1].text == "define" and is_feature_macro(words[2].text)) then
            out[#out + 1] = respelt or token.text
            if words then add_tokens(out, words, words[1] and words[1].text == "include" and {} or visible) end
        end
    end
end

local function add_file(out, file)
    local visible, defines, ends = files.visible(file), {}, {}
    for key, rename in pairs(visible) do
        local defined = rename.by_macro and rename.spelling and (key == rename.name or not visible[rename.name])
        if defined then defines[#defines + 1] = ("#define %s %s\n"):format(rename.name, rename.spelling) end
        local is_own_macro = rename.is_macro
            and file.renames[key]
            and file.path:find "%.c$"
            and not is_feature_macro(key)
        if defined or is_own_macro then
            ends[#ends + 1] = ("#undef %s\n"):format(defined and rename.name or rename.spelling or key)
        end
    end
    table.sort(defines)
    table.sort(ends)
    local path = file.path
    local without = path:find "^bindings/lua/" and "TIDE_NO_LUA"
        or (path:find "^src/json/" or path:find "^src/scene/") and "TIDE_NO_JSON"
    out[#out + 1] = ("\n// ---- %s\n%s%s"):format(
        path,
        without and "#ifndef " .. without .. "\n" or "",
        table.concat(defines)
    )
    add_tokens(out, file.tokens, visible)
    out[#out + 1] = table.concat(ends) .. (without and "#endif\n" or "")
end

local function main(folder, paths)
    table.sort(paths)
    local roots, late, scripts = {}, {}, {}
    for _, path in ipairs(paths) do
        if path:find "^lua/.*%.lua$" and not path:find "^lua/meta/" then scripts[#scripts + 1] = path end
        if path:find "%.[ch]$" then files.texts[path] = read(path) end
        -- Windows' header has macros with names as common as `near`, so the files that need it come last.
        if path:find "%.c$" or path:find "%.h$" and files.is_public(path) then
            table.insert(files.texts[path]:find "<windows.h>" and late or roots, path)
        end
    end
    files.texts["bindings/lua/lua_files.h"] = embed(scripts)

    local ordered = {}
    for _, path in ipairs(table.move(late, 1, #late, #roots + 1, roots)) do
        local root = files.load(path)
        for i = 1, #root.headers + 1 do
            local file = root.headers[i] or root
            if not ordered[file] then table.insert(ordered, file) end
            ordered[file] = true
        end
    end
    files.choose_spellings(ordered)

    local version = files.texts["src/include/tide/base.h"]:match '#define TIDE_VERSION "(.-)"'
    local licence = read("LICENSE"):gsub("[^\n]*\n", "// %0"):gsub(" \n", "\n")
    local header, source =
        { HEADER_START:format(version, licence:sub(1, -2)) }, { SOURCE_START:format(version, feature_macros(ordered)) }
    for _, file in ipairs(ordered) do
        add_file(files.is_public(file.path) and header or source, file)
    end
    header[#header + 1] = "\n#endif\n"
    write(folder .. "/tide.h", header)
    write(folder .. "/tide.c", source)
end

main(arg[1], table.move(arg, 2, #arg, 1, {}))
