-- Runs or compiles the examples of one page of the manual. docs/contributing.md gives the rules.
--   examples.lua <page> <empty folder> <lua command> <tide command> <C command> <C++ command> <libraries>
local json = require "dkjson"

local page, folder, lua, tide, c, cpp, libraries = table.unpack(arg)
local compilers = { c = c, cpp = cpp }

-- What a block of shell commands sees. A game that would wait for Ctrl-C ends by itself.
local SHELL = [[
clear() { :; }
tide() {
    case "$*" in *--frames*) ;; run*) set -- "$@" --frames 60 ;; esac
    %s "$@"
}
]]

local function read_blocks()
    local blocks, block, notes, number = {}, nil, {}, 0
    for line in io.lines(page) do
        number = number + 1
        local indent, language = line:match "^(%s*)```(%S*)"
        if block and indent then
            blocks[#blocks + 1], block, notes = block, nil, {}
        elseif block then
            block.text = block.text .. line:sub(block.indent + 1) .. "\n"
        elseif indent then
            block = notes
            block.language, block.line, block.indent, block.text = language, number, #indent, ""
        elseif line:find "^%s*<!%-%-" then
            notes.file = line:match "file: (%S+)" or notes.file
            notes.compile_only = line:find "compile only" or notes.compile_only
        elseif line:find "%S" then
            notes = {}
        end
    end
    assert(not block, "a block is never closed")
    return blocks
end

local function shell(command)
    local pipe = assert(io.popen(("cd '%s' && (%s) </dev/null 2>&1"):format(folder, command)))
    local output = pipe:read "a"
    if not pipe:close() then error(command .. " failed:\n" .. output, 0) end
    return output
end

local function write(name, text)
    shell(("mkdir -p \"$(dirname '%s')\""):format(name))
    assert(assert(io.open(folder .. "/" .. name, "w")):write(text):close())
end

local function squeeze(text) return (text:gsub("%s+", " "):gsub("^ ", ""):gsub(" $", "")) end

-- What each `print(...) --> text` promises must be a line of the output, in order.
local function check_output(text, output)
    local next_line = output:gmatch "[^\n]+"
    for promise in text:gmatch "print[^\n]-%-%->([^\n]*)" do
        repeat
            local line = next_line() or error(("expected '%s' in:\n%s"):format(squeeze(promise), output), 0)
        until squeeze(line) == squeeze(promise)
    end
end

local function try(block)
    local name = block.file or ("line_%d.%s"):format(block.line, block.language)
    local compiler = compilers[block.language]
    write(name, block.text)
    if block.language == "lua" then
        assert(load(block.text, "@" .. name))
        if not block.compile_only then check_output(block.text, shell(("%s %s"):format(lua, name))) end
    elseif block.language == "json" then
        local _, after, problem = json.decode(block.text)
        assert(not problem and not block.text:find("%S", after), problem or "text follows the JSON value")
    elseif block.language == "sh" then
        local runs = not block.compile_only and ("\n" .. block.text):find "[\n;] ?tide "
        write(name, SHELL:format(tide) .. block.text)
        shell(("sh %s %s"):format(runs and "-e" or "-n", name))
    elseif compiler and block.text:find "%f[%w_]main%s*%(" then
        shell(("%s %s -o example %s"):format(compiler, name, libraries))
        if not block.compile_only then shell "./example" end
    elseif compiler then
        -- Such a block shows functions for the reader to call.
        shell(("%s -Wno-unused-function -fsyntax-only %s"):format(compiler, name))
    end
end

assert(os.execute(("rm -rf '%s' && mkdir -p '%s'"):format(folder, folder)))
local blocks, failures = read_blocks(), 0
for _, block in ipairs(blocks) do
    if block.language == "lua" then
        write("game.lua", block.text)
        break
    end
end
for _, block in ipairs(blocks) do
    local ok, problem = pcall(try, block)
    if not ok then
        failures = failures + 1
        print(("%s:%d: %s"):format(page, block.line, problem))
    end
end
os.exit(failures == 0)
