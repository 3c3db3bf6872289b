// The methods of a list's reference. They cut loose the references to just the elements that move or go.
#include "access/access.h"
#include "ref/displace.h"

static tl_location check_list(lua_State *L, const tl_ref *ref) {
    tl_location location = tl_ref_writable(L, ref);
    if (location.type->kind != TIDE_KIND_LIST)
        tl_raise_at(L, &(tl_trail){.ref = ref}, " is %s, which is not a list", location.type->name);
    return location;
}

static size_t count_of(tl_location list) { return tide_list_count(list.type, list.value); }

static void check(lua_State *L, const tl_ref *ref, tide_status status) {
    if (status != TIDE_OK) tl_raise_at(L, &(tl_trail){.ref = ref}, ": %s", tide_error(ref->world->core));
}

// Copies what is displaced, and marks the list as changed.
static tide_status prepare(const tl_displacement *displaced, tl_location *list) {
    tide_status status = tl_displacement_copy(displaced);
    return status != TIDE_OK || tl_ref_mark(displaced->container, list) ? status : TIDE_NO_MEMORY;
}

// The argument as an index from zero, which must be below `end`.
static size_t check_position(lua_State *L, const tl_ref *ref, int index, size_t end, size_t count) {
    lua_Integer position;
    if (tl_to_integer(L, index, &position) && (lua_Unsigned)position - 1 < end) return (size_t)position - 1;
    tl_raise_at(L, &(tl_trail){&(tl_trail){.ref = ref}, .key = index}, " is out of range: the length is %zu", count);
}

// Whether to add the elements that will be displaced. If not, `again` tells whether to start again.
static bool displacing(tl_displacement *displaced, tl_location list) {
    displaced->again = false;
    displaced->first = NULL;
    return tl_element_has_part(list.type->element) && tl_displacement_begin(displaced);
}

// False to start again.
static bool displace(tl_displacement *displaced, tl_location list, size_t from, size_t end) {
    displaced->first = NULL;
    if (from == end) return true;
    if (displacing(displaced, list)) tl_displacement_add_items(displaced, from, end);
    return !displaced->again;
}

// With no `position` it appends, and with no `value` it inserts the default.
static int insert_at(lua_State *L, int position, int value) {
    const tl_ref *ref = tl_check_ref(L);
    const void *element = NULL;
    tl_scratch scratch;
    tl_location list;
    size_t count, index;
    tl_trail parent = {.ref = ref}, trail = {.up = &parent};
    tl_displacement displaced;
    tl_scratch_start(&scratch, L, ref->world);
    tl_displacement_start(&displaced, L, ref);
    do {
        list = check_list(L, ref);
        count = count_of(list);
        index = position ? check_position(L, ref, position, count + 1, count) : count;
        trail.index = (lua_Integer)index + 1;
    } while (!displace(&displaced, list, index, count) ||
             (value && !(element = tl_convert(&scratch, list.type->element, NULL, value, &trail))));
    tide_status status = prepare(&displaced, &list);
    if (status == TIDE_OK) status = tide_list_insert(list.type, list.value, index, element);
    tl_scratch_free(&scratch);
    check(L, ref, status);
    tl_displacement_finish(&displaced);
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
    tl_displacement displaced;
    tl_location list;
    size_t index;
    tl_displacement_start(&displaced, L, ref);
    do {
        list = check_list(L, ref);
        count = count_of(list);
        index = check_position(L, ref, 2, count, count);
    } while (!displace(&displaced, list, index, count));
    check(L, ref, prepare(&displaced, &list));
    check(L, ref, tide_list_remove(list.type, list.value, index));
    tl_displacement_finish(&displaced);
    return 1;
}

static int swap(lua_State *L) {
    const tl_ref *ref = tl_check_ref(L);
    tl_displacement displaced;
    tl_location list;
    size_t a, b;
    lua_settop(L, 3);
    tl_displacement_start(&displaced, L, ref);
    do {
        list = check_list(L, ref);
        size_t count = count_of(list);
        a = check_position(L, ref, 2, count, count);
        b = check_position(L, ref, 3, count, count);
        if (a == b) {
            displaced.first = NULL;
            break;
        }
        if (!displacing(&displaced, list)) continue;
        tl_displacement_add_items(&displaced, a, a + 1);
        tl_displacement_add_items(&displaced, b, b + 1);
    } while (displaced.again);
    check(L, ref, prepare(&displaced, &list));
    check(L, ref, tide_list_swap(list.type, list.value, a, b));
    tl_displacement_finish(&displaced);
    return 0;
}

static int clear(lua_State *L) {
    const tl_ref *ref = tl_check_ref(L);
    tl_displacement displaced;
    tl_location list;
    tl_displacement_start(&displaced, L, ref);
    do list = check_list(L, ref);
    while (!displace(&displaced, list, 0, count_of(list)));
    check(L, ref, prepare(&displaced, &list));
    tide_list_clear(list.type, list.value);
    tl_displacement_finish(&displaced);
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
    tl_location list = check_list(L, ref);
    size_t count = count_of(list);
    lua_settop(L, ORDER);
    if (!lua_isnil(L, ORDER))
        tl_check_function(L, ORDER, "the order of sort");
    else if (count > 1 && tl_element_has_part(list.type->element))
        tl_raise_at(L, &(tl_trail){.ref = ref}, " is %s, which needs an order function to be sorted", list.type->name);

    lua_createtable(L, count < 1 << 28 ? (int)count : 0, 0);
    size_t *order = lua_newuserdatauv(L, (count + count / 2) * sizeof *order, 0);
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
        lua_pushinteger(L, (lua_Integer)i + 1);
        tl_ref_get(L, 1, ELEMENTS + 2);
        lua_rawset(L, ELEMENTS);
    }
    merge_sort(L, order, order + count, count);

    tl_displacement displaced;
    tl_displacement_start(&displaced, L, ref);
    do {
        list = check_list(L, ref);
        if (count_of(list) != count) tl_raise_at(L, &(tl_trail){.ref = ref}, " was changed while it was being sorted");
        if (!displacing(&displaced, list)) continue;
        for (size_t i = 0; i < count; i++)
            if (order[i] != i) tl_displacement_add_items(&displaced, i, i + 1);
    } while (displaced.again);
    check(L, ref, prepare(&displaced, &list));
    tl_displacement_finish(&displaced);
    for (size_t start = 0; start < count; start++) {
        size_t at = start;
        for (size_t from; (from = order[at]) != start; at = from) {
            check(L, ref, tide_list_swap(list.type, list.value, at, from));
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
