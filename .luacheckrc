std = "lua54"
max_line_length = 120
self = false
exclude_files = { "build*/" }

-- LuaUnit finds its cases among the globals.
files["tests/"] = { ignore = { "11[123]/[Tt]est.*" } }

-- Annotations declare functions with empty bodies.
files["lua/meta/"] = { unused_args = false, ignore = { "241" } }
