// Tables of several components, as `spawn`, `set` and `instantiate` take them.
#include <stdlib.h>

#include "state/scalar.h"
#include "state/table.h"
#include "value/write.h"

typedef struct tl_bundle_item item;

typedef struct key_check {
    lua_State *L;
    tl_world *world;
    int culprit;
} key_check;

static bool is_component(void *context) {
    const key_check *check = context;
    const tide_type *type = tl_to_type(check->L, check->world, -2);
    if (type && type->kind == TIDE_KIND_STRUCT) return true;
    lua_copy(check->L, -2, check->culprit);
    return false;
}

TL_COLD TL_NORETURN static void raise_for_lowest_key(lua_State *L, tl_world *world, int table) {
    lua_pushnil(L);
    key_check check = {L, world, lua_gettop(L)};
    tl_visit_entries(L, table, is_component, &check);
    if (!lua_isinteger(L, check.culprit)) tl_check_struct(L, world, check.culprit);
    tl_raise(L, "components are given by key, as in { Position = {}, [Frozen] = true }, and not as a list");
}

// Pushes the values and notes their types, unless there are more than `capacity`.
static bool push_values(lua_State *L, tl_world *world, tl_bundle *bundle, int table, size_t capacity) {
    int top = lua_gettop(L);
    bundle->item_count = 0;
    tl_need_stack(L, capacity);
    for (lua_pushnil(L); lua_next(L, table); lua_insert(L, -2)) {
        const tide_type *type = tl_to_type(L, world, -2);
        if (!type || type->kind != TIDE_KIND_STRUCT) raise_for_lowest_key(L, world, table);
        if (bundle->item_count == capacity) {
            lua_settop(L, top);
            return false;
        }
        bundle->items[bundle->item_count] = (item){type->id, top + 1 + (int)bundle->item_count};
        bundle->item_count++;
    }
    return true;
}

static int by_type(const void *a, const void *b) { return (int)((const item *)a)->type - (int)((const item *)b)->type; }

static void sort_items(item *items, size_t count) {
    if (count > 16) qsort(items, count, sizeof *items, by_type);
    for (size_t i = 1; i < count; i++) {
        item next = items[i];
        size_t at = i;
        for (; at && items[at - 1].type > next.type; at--) items[at] = items[at - 1];
        items[at] = next;
    }
}

// Whether the key on top of the stack is a component that the table has neither by name nor by handle.
static bool is_new_component(lua_State *L, tl_world *world, int table) {
    const tide_type *type = tl_to_type(L, world, -1);
    if (!type || type->kind != TIDE_KIND_STRUCT) return false;
    if (type->id == TIDE_CHILD_OF) {
        lua_pushvalue(L, -1);
        bool is_new = lua_rawget(L, table) == LUA_TNIL;
        lua_pop(L, 1);
        return is_new;
    }
    tl_handle_push(L, world, type->id);
    bool by_name = lua_getfield(L, table, ((const tl_type *)lua_touserdata(L, -1))->name) != LUA_TNIL;
    lua_pop(L, 1);
    bool by_handle = lua_rawget(L, table) != LUA_TNIL;
    lua_pop(L, 1);
    return !by_name && !by_handle;
}

// Replaces a table that has a metatable with a plain one, which also has the components of its chain of __index tables.
static void gather_inherited(lua_State *L, tl_world *world, int index) {
    enum { MOST_ANCESTORS = 64 };
    tl_push_pairs(L, index);
    int all = lua_gettop(L), ancestor = all + 1, entries = all + 2;
    lua_pushvalue(L, index);
    for (int level = 0; level < MOST_ANCESTORS && luaL_getmetafield(L, ancestor, "__index") == LUA_TTABLE; level++) {
        lua_replace(L, ancestor);
        tl_push_pairs(L, ancestor);
        for (lua_pushnil(L); lua_next(L, entries); lua_settop(L, entries + 1)) {
            lua_pushvalue(L, -2);
            if (!is_new_component(L, world, all)) continue;
            lua_insert(L, -2);
            lua_rawset(L, all);
        }
        lua_pop(L, 1);
    }
    lua_copy(L, all, index);
    lua_settop(L, all - 1);
}

void tl_bundle_take(lua_State *L, tl_world *world, tl_bundle *bundle, int index) {
    bundle->items = bundle->few_items;
    bundle->components = bundle->few_components;
    bundle->without = bundle->few_without;
    bundle->links = bundle->few_links;
    bundle->item_count = 0;
    if (lua_isnoneornil(L, index)) return;
    if (!lua_istable(L, index)) tl_raise_value(L, index, "the components", "a table");
    if (lua_getmetatable(L, index)) gather_inherited(L, world, index);
    size_t capacity = sizeof bundle->few_items / sizeof(item);
    while (!push_values(L, world, bundle, index, capacity)) {
        capacity *= 8;
        size_t size = sizeof(tide_link_desc) + sizeof(tide_component) + sizeof(item) + sizeof(tide_type_id);
        bundle->links = lua_newuserdatauv(L, capacity * size, 0);
        bundle->components = (tide_component *)(bundle->links + capacity);
        bundle->items = (item *)(bundle->components + capacity);
        bundle->without = (tide_type_id *)(bundle->items + capacity);
    }
    sort_items(bundle->items, bundle->item_count);
    for (size_t i = 1; i < bundle->item_count; i++)
        if (bundle->items[i - 1].type == bundle->items[i].type)
            tl_raise(L, "%s is given twice, by name and by handle",
                     tide_type_get(world->core, bundle->items[i].type)->name);
    // So that the next such table can be taken quickly.
    for (size_t i = 0; i < bundle->item_count; i++)
        if (bundle->items[i].type != TIDE_CHILD_OF && !tl_handle_cached(world, bundle->items[i].type))
            tl_handle_of(L, world, bundle->items[i].type);
}

void tl_bundle_refuse_links(lua_State *L, tl_world *world, const tl_bundle *bundle) {
    for (size_t i = 0; i < bundle->item_count; i++) {
        const tide_type *type = tide_type_get(tl_core(L, world), bundle->items[i].type);
        if (type && type->attributes.relation)
            tl_raise(L, "%s is a relation, and only spawn and instantiate take one among the components; use link",
                     type->name);
    }
}

// False stands for no link, as it does for no tag.
static void take_link(tl_scratch *scratch, tl_bundle *bundle, const tide_type *relation, int index) {
    lua_Integer target = 0;
    if (tl_to_integer(scratch->L, index, &target)) {
        bundle->links[bundle->link_count++] = (tide_link_desc){relation->id, (tide_entity)target, NULL};
    } else if (lua_isboolean(scratch->L, index) && !lua_toboolean(scratch->L, index)) {
        bundle->without[bundle->without_count++] = relation->id;
    } else {
        tl_text what;
        tl_scratch_free(scratch);
        tl_text_clear(&what);
        tl_text_add(&what, "%s is a relation, so its value here", relation->name);
        tl_raise_value(scratch->L, index, what.data, "the entity to link to");
    }
}

static const void *prefab_value(tl_scratch *scratch, tide_prefab *prefab, tide_type_id type) {
    const void *value = NULL;
#ifdef TIDE_JSON
    tide_status status = prefab ? tide_prefab_get(prefab, type, &value) : TIDE_OK;
    if (status > TIDE_ABSENT) tl_scratch_free(scratch);
    tl_check(scratch->L, scratch->world, status);
#else
    (void)scratch, (void)prefab, (void)type;
#endif
    return value;
}

static bool convert_items(tl_scratch *scratch, tl_bundle *bundle, tide_prefab *const *prefab) {
    lua_State *L = scratch->L;
    tide_world *core = tl_core(L, scratch->world);
    bundle->count = bundle->without_count = bundle->link_count = 0;
    for (const item *next = bundle->items; next < bundle->items + bundle->item_count; next++) {
        const tide_type *type = tide_type_get(core, next->type);
        if (type && type->attributes.relation) {
            take_link(scratch, bundle, type, next->index);
            continue;
        }
        const void *base = prefab ? prefab_value(scratch, *prefab, next->type) : NULL, *value = NULL;
        if (!type) {
            tl_scratch_free(scratch);
            tl_raise(L, "a type among the components no longer exists");
        }
        bool is_switch = (!type->field_count || prefab) && lua_isboolean(L, next->index);
        if (is_switch && !lua_toboolean(L, next->index)) {
            bundle->without[bundle->without_count++] = next->type;
            continue;
        }
        if ((!is_switch || type->field_count) && !(value = tl_convert(scratch, type, base, next->index, NULL)))
            return false;
        bundle->components[bundle->count++] = (tide_component){next->type, value};
    }
    return true;
}

void tl_bundle_convert(tl_scratch *scratch, tl_bundle *bundle, tide_prefab *const *prefab) {
    while (!convert_items(scratch, bundle, prefab)) {}
}

// The next three work on the entry on top of the stack, and leave what they like above it when they give up.

static bool write_scalars(lua_State *L, const tl_type *handle, char *value) {
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        const tl_field *field = tl_field_by_key(handle, lua_topointer(L, -2));
        tl_scalar scalar;
        if (!field || !tl_scalar_take(L, -1, field->kind, &scalar)) return false;
        tl_scalar_store(value + field->offset, field->kind, scalar);
    }
    return true;
}

static bool take_quickly(tl_scratch *scratch, const tl_type *handle, int top, const void **value) {
    lua_State *L = scratch->L;
    const tide_type *type = handle->type;
    int given = lua_type(L, -1);
    *value = NULL;
    if (type->kind != TIDE_KIND_STRUCT) return false;
    if (given == LUA_TBOOLEAN) return !type->field_count && lua_toboolean(L, -1);
    size_t size = (type->size + 15) & ~(size_t)15;
    if (given == LUA_TTABLE && type->plain && type->align <= 16 && size <= sizeof scratch->arena - scratch->used &&
        !lua_getmetatable(L, -1)) {
        char *room = scratch->arena + scratch->used;
        if (tide_value_construct(type, room) == TIDE_OK && write_scalars(L, handle, room)) {
            scratch->used += size;
            *value = room;
            return true;
        }
    }
    lua_settop(L, top);
    return (*value = tl_convert_quietly(scratch, type, top));
}

static bool link_quickly(lua_State *L, tl_bundle *bundle, tide_type_id relation) {
    lua_Integer target = 0;
    if (bundle->link_count == sizeof bundle->few_links / sizeof(tide_link_desc) || !tl_to_integer(L, -1, &target))
        return false;
    size_t at = bundle->link_count++;
    for (; at && bundle->links[at - 1].relation > relation; at--) bundle->links[at] = bundle->links[at - 1];
    bundle->links[at] = (tide_link_desc){relation, (tide_entity)target, NULL};
    return !at || bundle->links[at - 1].relation != relation;
}

static bool add_quickly(tl_scratch *scratch, tl_bundle *bundle, int top) {
    tl_world *world = scratch->world;
    const void *value;
    const tl_type *handle = tl_handle_given(scratch->L, world, -2);
    const tide_type *type = handle ? handle->type : tl_to_type(scratch->L, world, -2);
    if (type && type->attributes.relation) return link_quickly(scratch->L, bundle, type->id);
    if (!handle && type) handle = tl_handle_given(scratch->L, world, -2); // now at hand
    if (!handle) return false;
    if (bundle->count == sizeof bundle->few_components / sizeof(tide_component)) return false;
    if (!take_quickly(scratch, handle, top, &value)) return false;

    tide_component *components = bundle->components;
    size_t at = bundle->count++;
    for (; at && components[at - 1].type > handle->id; at--) components[at] = components[at - 1];
    components[at] = (tide_component){handle->id, value};
    return !at || components[at - 1].type != handle->id;
}

bool tl_bundle_quickly(tl_scratch *scratch, tl_bundle *bundle, int index) {
    lua_State *L = scratch->L;
    bundle->components = bundle->few_components;
    bundle->links = bundle->few_links;
    bundle->count = bundle->without_count = bundle->link_count = 0;
    if (!lua_istable(L, index)) return false;
    int top = lua_gettop(L) + 2; // where the value of each entry lies
    bool quick = !lua_getmetatable(L, index);
    for (lua_pushnil(L); quick && lua_next(L, index); lua_pop(L, 1)) quick = add_quickly(scratch, bundle, top);
    if (quick) return true;
    lua_settop(L, index);
    tl_scratch_free(scratch);
    return false;
}
