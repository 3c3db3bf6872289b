-- table.sort with an order function, for the general tier to inline together with that function. It is a quicksort
-- that makes the same comparisons and stores, in the same order, as Lua's own, so that equal elements end up alike.
---@type any[], fun(a: any, b: any): boolean, fun(message: string, level: integer)
local list, before, raise = ...

-- The larger side of each split waits here, as its first and last position and its seed.
local waiting, top = {}, 0
local low, high, seed = 1, #list, 0

while low < high or top > 0 do
    if low >= high then
        low, high, seed, top = waiting[top - 2], waiting[top - 1], waiting[top], top - 3
    end
    local span, middle = high - low, (low + high) // 2
    if seed > 0 and span >= 100 then middle = low + span // 4 + seed % (span // 2) end

    local first, last = list[low], list[high]
    if before(last, first) then
        list[low] = last
        list[high] = first
    end
    if span > 1 then
        local centre, other = list[middle], low
        local outer = list[low]
        local swaps = before(centre, outer)
        if not swaps then
            other, outer = high, list[high]
            swaps = before(outer, centre)
        end
        if swaps then
            list[middle] = outer
            list[other] = centre
        end
    end

    if span > 2 then
        local pivot, left, right = list[middle], low, high - 1
        list[middle] = list[right]
        list[right] = pivot
        local rising
        while true do
            while true do
                left = left + 1
                rising = list[left]
                if not before(rising, pivot) then break end
                if left == high - 1 then raise("invalid order function for sorting", 2) end
            end
            local falling
            while true do
                right = right - 1
                falling = list[right]
                if not before(pivot, falling) then break end
                if right < left then raise("invalid order function for sorting", 2) end
            end
            if right < left then break end
            list[left] = falling
            list[right] = rising
        end
        list[high - 1] = rising
        list[left] = pivot

        local from, to = low, left - 1
        if left - low < high - left then
            from, to, high = left + 1, high, left - 1
        else
            low = left + 1
        end
        -- After a very uneven split, Lua draws its pivots from the clock. Any others will do as well.
        local uneven = (to - from) // 128 > high - low + 1
        if from < to then
            waiting[top + 1], waiting[top + 2] = from, to
            waiting[top + 3], top = uneven and (seed * 48271 + to) % 2147483647 or seed, top + 3
        end
    else
        low = high
    end
end
