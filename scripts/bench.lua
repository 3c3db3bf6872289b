-- Runs benchmark programs and prints their rows as one table. scripts/bench builds them and calls this.
--   lua5.4 bench.lua [--check] topic command [topic command ...]
local check = arg[1] == "--check" and table.remove(arg, 1)
local COLUMNS = "%-10s %-38s %10s %-6s %-22s %10s %8s  %-18s %s"
local missed, broken = {}, {}

---Three significant digits, with no exponent.
---@param number number
---@return string
local function short(number)
    local decimals = number == 0 and 0 or math.max(0, 2 - math.floor(math.log(math.abs(number), 10)))
    return ("%." .. math.min(decimals, 6) .. "f"):format(number)
end

---A large speed-up reads better as a fraction.
---@param ratio number
---@return string
local function as_ratio(ratio) return ratio > 0 and ratio < 0.13 and "1/" .. short(1 / ratio) or short(ratio) end

---Prints one row, given the columns that tests/bench/bench.h describes, and notes what is wrong with it.
---@param topic string
---@param columns string[]
local function show(topic, columns)
    local name, unit, baseline = columns[1], columns[2], columns[4]
    local function number(i) return tonumber(columns[i]) or math.huge end
    local figure, baseline_figure, target, limit = number(3), number(5), number(6), number(7)

    local targets = {}
    if target > 0 then targets[#targets + 1] = as_ratio(target) .. " x" end
    if limit > 0 then targets[#targets + 1] = short(limit) end
    local met = (target > 0 and figure <= target * baseline_figure) or (limit > 0 and figure <= limit)

    local verdict = #targets == 0 and "" or met and "ok" or "MISSED"
    local label = topic .. ": " .. name .. (baseline ~= "" and " against " .. baseline or "")
    if columns[8] ~= "same" then
        verdict, broken[#broken + 1] = "RESULTS DIFFER", label .. " computed something else"
    elseif verdict == "MISSED" then
        missed[#missed + 1] = label
    end
    local compared = baseline ~= "" and baseline_figure > 0
    local text = COLUMNS:format(
        topic,
        name,
        short(figure),
        unit,
        baseline,
        baseline ~= "" and short(baseline_figure) or "",
        compared and as_ratio(figure / baseline_figure) or "",
        #targets > 0 and "<= " .. table.concat(targets, " or ") or "",
        verdict
    )
    print((text:gsub(" +$", "")))
end

io.stdout:setvbuf "line"
print((COLUMNS:format("topic", "workload", "Tide", "", "baseline", "", "ratio", "target", ""):gsub(" +$", "")))
for i = 1, #arg, 2 do
    local program = assert(io.popen(arg[i + 1]))
    for line in program:lines() do
        local columns = {}
        for column in line:gmatch "\t([^\t]*)" do
            columns[#columns + 1] = column
        end
        if line:find "^row\t" then
            show(arg[i], columns)
        else
            print(line)
        end
    end
    if not program:close() then broken[#broken + 1] = arg[i] .. " did not run to its end" end
end

for _, label in ipairs(missed) do
    print("Missed: " .. label)
end
for _, label in ipairs(broken) do
    print("Failed: " .. label)
end
os.exit(#broken == 0 and not (check and #missed > 0))
