-- Makes a metamethod for references, which all share one metatable. It passes the operation on to the function that
-- `find` gives for their types. That is a tail call, so the function may yield, and sees the script as its caller.
---@type fun(name: string, usual: function?, a: any, b: any): function, string, function?
local find, name, usual = ...

return function(...) return find(name, usual, ...)(...) end
