// The methods of a list's reference. Those that move elements end the references to just the ones that moved.
#include "access.h"
#include "ticket.h"

static tl_place check_list(lua_State *L, const tl_ref *ref) {
    tl_place place = tl_ref_writable(L, ref);
    if (place.type->kind != TIDE_KIND_LIST)
        tl_raise_at(L, &(tl_trail){.ref = ref}, " is %s, which is not a list", place.type->name);
    return place;
}

static size_t count_of(tl_place list) { return tide_list_count(list.type, list.value); }

static void check(lua_State *L, const tl_ref *ref, tide_status status) {
    if (status != TIDE_OK) tl_raise_at(L, &(tl_trail){.ref = ref}, ": %s", tide_error(ref->world->core));
}

static void mark(lua_State *L, const tl_ref *ref, tl_place *list) {
    if (!tl_ref_mark(ref, list)) check(L, ref, TIDE_NO_MEMORY);
}

// The argument as an index from zero, which must be below `end`.
static size_t check_position(lua_State *L, const tl_ref *ref, int index, size_t end, size_t count) {
    lua_Integer position;
    if (tl_to_integer(L, index, &position) && (lua_Unsigned)position - 1 < end) return (size_t)position - 1;
    tl_raise_at(L, &(tl_trail){&(tl_trail){.ref = ref}, .key = index}, " is out of range: the length is %zu", count);
}

static void displace(const tl_ref *ref, size_t from, size_t end) {
    uint64_t ticket = from < end ? tl_ref_ticket(ref) : 0;
    for (size_t index = from; ticket && index < end; index++) tl_ticket_drop(ref->world, ticket, index);
}

// With no `position` it appends, and with no `value` it inserts the default.
static int insert_at(lua_State *L, int position, int value) {
    const tl_ref *ref = tl_check_ref(L);
    const void *element = NULL;
    tl_scratch scratch;
    tl_place list;
    size_t count, index;
    tl_trail parent = {.ref = ref}, trail = {.up = &parent};
    tl_scratch_start(&scratch, L, ref->world);
    do {
        list = check_list(L, ref);
        count = count_of(list);
        index = position ? check_position(L, ref, position, count + 1, count) : count;
        trail.index = (lua_Integer)index + 1;
    } while (value && !(element = tl_convert(&scratch, list.type->element, NULL, value, &trail)));
    tide_status status =
        tl_ref_mark(ref, &list) ? tide_list_insert(list.type, list.value, index, element) : TIDE_NO_MEMORY;
    tl_scratch_free(&scratch);
    check(L, ref, status);
    displace(ref, index, count);
    return 0;
}

static int push(lua_State *L) {
    if (lua_gettop(L) > 2) tl_raise_at(L, &(tl_trail){.ref = tl_check_ref(L)}, ": push takes one value");
    return insert_at(L, 0, lua_gettop(L) == 2 ? 2 : 0);
}

static int insert(lua_State *L) {
    int top = lua_gettop(L);
    if (top != 2 && top != 3)
        tl_raise_at(L, &(tl_trail){.ref = tl_check_ref(L)}, ": insert takes a value, or a position and a value");
    return insert_at(L, top == 3 ? 2 : 0, top);
}

static int remove_at(lua_State *L) {
    const tl_ref *ref = tl_check_ref(L);
    size_t count = count_of(check_list(L, ref));
    lua_settop(L, 2);
    if (lua_isnil(L, 2)) {
        lua_pushinteger(L, (lua_Integer)count);
        lua_replace(L, 2);
    }
    // As in table.remove, the position after the last is allowed, and so is zero in an empty list.
    lua_Integer position;
    if ((count == 0 && tl_to_integer(L, 2, &position) && position == 0) ||
        check_position(L, ref, 2, count + 1, count) == count) {
        lua_pushnil(L);
        return 1;
    }
    tl_ref_get_copy(L, ref, 2);
    tl_place list = check_list(L, ref);
    count = count_of(list);
    size_t index = check_position(L, ref, 2, count, count);
    mark(L, ref, &list);
    check(L, ref, tide_list_remove(list.type, list.value, index));
    displace(ref, index, count);
    return 1;
}

static bool is_called_by_table_remove(lua_State *L) {
    lua_Debug caller;
    int top = lua_gettop(L);
    bool is = lua_getstack(L, 1, &caller) && lua_getinfo(L, "f", &caller) && lua_iscfunction(L, -1) &&
              lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) == LUA_TTABLE &&
              lua_getfield(L, -1, "table") == LUA_TTABLE && lua_getfield(L, -1, "remove") == LUA_TFUNCTION &&
              lua_rawequal(L, -1, top + 1);
    lua_settop(L, top);
    return is;
}

bool tl_list_finish_remove(lua_State *L) {
    if (!is_called_by_table_remove(L)) return false;
    tl_place list = tl_ref_read(L, tl_check_ref(L));
    // A nil before the last position is an element that is being moved down.
    if (list.type->kind != TIDE_KIND_LIST || (lua_Unsigned)lua_tointeger(L, 2) < count_of(list)) return false;
    remove_at(L);
    return true;
}

static void swap_elements(lua_State *L, const tl_ref *ref, tl_place list, size_t a, size_t b) {
    if (a == b) return;
    check(L, ref, tide_list_swap(list.type, list.value, a, b));
    displace(ref, a, a + 1);
    displace(ref, b, b + 1);
}

static int swap(lua_State *L) {
    const tl_ref *ref = tl_check_ref(L);
    tl_place list = check_list(L, ref);
    size_t count = count_of(list);
    lua_settop(L, 3);
    size_t a = check_position(L, ref, 2, count, count), b = check_position(L, ref, 3, count, count);
    mark(L, ref, &list);
    swap_elements(L, ref, list, a, b);
    return 0;
}

static int clear(lua_State *L) {
    const tl_ref *ref = tl_check_ref(L);
    tl_place list = check_list(L, ref);
    mark(L, ref, &list);
    displace(ref, 0, count_of(list));
    tide_list_clear(list.type, list.value);
    return 0;
}

enum { ORDER = 2, ELEMENTS };

static bool precedes(lua_State *L, size_t a, size_t b) {
    lua_settop(L, ELEMENTS + 1);
    lua_pushvalue(L, ORDER);
    lua_rawgeti(L, ELEMENTS, (lua_Integer)a + 1);
    lua_rawgeti(L, ELEMENTS, (lua_Integer)b + 1);
    if (lua_isnil(L, ORDER)) return lua_compare(L, -2, -1, LUA_OPLT);
    lua_call(L, 2, 1);
    return lua_toboolean(L, -1);
}

// Stable, and safe whatever the order function says.
static void merge_sort(lua_State *L, size_t *order, size_t *spare, size_t count) {
    if (count < 2) return;
    size_t half = count / 2, left = 0, right = half;
    merge_sort(L, order, spare, half);
    merge_sort(L, order + half, spare, count - half);
    for (size_t i = 0; i < half; i++) spare[i] = order[i];
    for (size_t to = 0; left < half; to++)
        order[to] = right < count && precedes(L, order[right], spare[left]) ? order[right++] : spare[left++];
}

// The order is found first and the elements moved after, so an error in the order function changes nothing.
static int sort(lua_State *L) {
    const tl_ref *ref = tl_check_ref(L);
    tl_place list = check_list(L, ref);
    size_t count = count_of(list);
    lua_settop(L, ORDER);
    if (!lua_isnil(L, ORDER))
        tl_check_function(L, ORDER, "the order of sort");
    else if (count > 1 && tl_reads_as_reference(list.type->element))
        tl_raise_at(L, &(tl_trail){.ref = ref}, " is %s, which needs an order function to be sorted", list.type->name);

    lua_createtable(L, count < 1 << 28 ? (int)count : 0, 0);
    size_t *order = lua_newuserdatauv(L, (count + count / 2) * sizeof *order, 0);
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
        lua_pushinteger(L, (lua_Integer)i + 1);
        tl_ref_get(L, ref, ELEMENTS + 2);
        lua_rawset(L, ELEMENTS);
    }
    merge_sort(L, order, order + count, count);

    list = check_list(L, ref);
    if (count_of(list) != count) tl_raise_at(L, &(tl_trail){.ref = ref}, " was changed while it was being sorted");
    mark(L, ref, &list);
    for (size_t start = 0; start < count; start++) {
        size_t at = start;
        for (size_t from; (from = order[at]) != start; at = from) {
            swap_elements(L, ref, list, at, from);
            order[at] = at;
        }
        order[at] = at;
    }
    return 0;
}

const luaL_Reg tl_list_methods[] = {
    {"push", push}, {"insert", insert}, {"remove", remove_at}, {"swap", swap},
    {"sort", sort}, {"clear", clear},   {NULL, NULL},
};
