-- Compiles misuse.cpp once. Each of its `// error: text` comments must give one short error, and nothing else may.
--   lua5.4 misuse.lua compiler include-folder
local compiler, include = table.unpack(arg)
local LONGEST = 260 -- of a line after its position; clang adds the condition that failed

local wanted = {}
for line in io.lines "misuse.cpp" do
    wanted[#wanted + 1] = line:match ";%s+// error: (.*)" or line:match "^%s*// error: (.*)"
end
assert(#wanted > 0)

local limit = compiler:find "clang" and "-ferror-limit=0" or ""
local command = "LC_ALL=C '%s' -std=c++17 -Wall -Wextra -Wpedantic -fsyntax-only %s '-I%s' misuse.cpp 2>&1"
local pipe = assert(io.popen(command:format(compiler, limit, include)))
local problems = {}
for line in pipe:lines() do
    local message = line:match ":%d+: error: (.*)" or line:match ":%d+: fatal error: (.*)"
    local found
    for i, text in ipairs(message and wanted or {}) do
        found = found or (message:find(text, 1, true) and i)
    end
    if found then table.remove(wanted, found) end
    if message and not found then problems[#problems + 1] = "not expected: " .. line end
    if message and #message > LONGEST then problems[#problems + 1] = "too long: " .. line end
end
pipe:close()
for _, text in ipairs(wanted) do
    problems[#problems + 1] = "missing: " .. text
end
print(table.concat(problems, "\n"))
os.exit(#problems == 0)
