std = "lua54"
max_line_length = 120
self = false
exclude_files = { "build*/" }

-- LuaUnit finds its cases among the globals.
files["tests/"] = { ignore = { "11[123]/[Tt]est.*" } }

-- The benchmarks' games are written as users write, and their twins also run in LuaJIT.
files["tests/bench/games/*/"] = { std = "max", unused = false, unused_args = false, ignore = { "542", "631" } }

-- Annotations declare functions with empty bodies.
files["lua/meta/"] = { unused_args = false, ignore = { "241" } }
