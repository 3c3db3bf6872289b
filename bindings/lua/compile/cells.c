// Objects and cells. Nothing here raises, or runs Lua code or the collector, since a kernel may be half way through a
// block.
#include "cells.h"

#include "ref/ref.h"

#include <string.h>

enum { STACK_ROOM = 2 * LUA_MINSTACK, SCRATCH_TABLE = 1, FIRST_BUCKETS = 256, HASHED_BYTES = 256, MAX_MADE_TEXT = 255 };

// A large key needs a long list of pages, however few keys its table has. Past a total, only short lists are made.
enum { MAX_DIRECTORY_SIZE = 1 << 22, FEW_PAGES = 8 };

#define CONTAINER(T, link_address) ((T *)((char *)(link_address)-offsetof(T, link)))

void tlc_cells_push(lua_State *L, tlc_cells *cells, tl_world *world) {
    memset(cells, 0, sizeof *cells);
    cells->world = world;
    cells->lasting.allocator = cells->passing.allocator = tl_state_allocator(world->module->main);
    cells->last_lasting = &cells->first_lasting;
    cells->thread = lua_newthread(L);
    lua_sethook(cells->thread, NULL, 0, 0);
    lua_createtable(L, 0, 1);
    lua_xmove(L, cells->thread, 1);
    if (!lua_checkstack(cells->thread, STACK_ROOM)) tl_raise(L, "not enough memory");
}

void tlc_cells_free(tlc_cells *cells) {
    td_arena_free(&cells->lasting);
    td_arena_free(&cells->passing);
    cells->first_lasting = NULL;
    cells->passing_count = cells->passing_size = cells->directory_size = 0;
    cells->shortcuts = NULL;
}

void tlc_cells_seal(tlc_cells *cells) {
    cells->sealed = true;
    cells->sealed_top = lua_gettop(cells->thread);
    cells->newest_lasting = cells->newest;
}

static uint32_t mix(uint64_t a, uint64_t b) {
    return (uint32_t)((a * 0x9E3779B97F4A7C15u + b) * 0xD6E8FEB86659FD93u >> 40);
}

static uint32_t hash_text(tide_string text) {
    uint64_t hash = text.length;
    for (size_t i = 0; i < text.length && i < HASHED_BYTES; i++) hash = hash * 33 + (unsigned char)text.data[i];
    return mix(hash, 0);
}

static tlc_link **bucket_of(tlc_cells *cells, uint32_t hash) {
    return &cells->buckets[hash & (cells->bucket_count - 1)];
}

static tlc_link *first_link(tlc_cells *cells, uint32_t hash) { return cells->buckets ? *bucket_of(cells, hash) : NULL; }

// Each bucket keeps its newest first, so that forgetting only ever takes a bucket's head.
static bool make_room(tlc_cells *cells) {
    if (cells->link_count * 4 < cells->bucket_count) return true;
    size_t count = cells->buckets ? cells->bucket_count * 2 : FIRST_BUCKETS;
    tlc_link **buckets = (tlc_link **)td_arena_alloc(&cells->lasting, count * sizeof(tlc_link *), 16);
    if (!buckets) return false;
    cells->buckets = (tlc_link **)memset((void *)buckets, 0, count * sizeof(tlc_link *));
    cells->bucket_count = count;
    for (tlc_link *link = cells->newest; link; link = link->older) {
        tlc_link **end = bucket_of(cells, link->hash);
        while (*end) end = &(*end)->next;
        *end = link;
        link->next = NULL;
    }
    return true;
}

static inline void *take_zeroed(tlc_cells *cells, size_t size) {
    if (cells->sealed) cells->passing_size += size;
    void *memory = td_arena_alloc(cells->sealed ? &cells->passing : &cells->lasting, size, 16);
    return memory ? memset(memory, 0, size) : NULL;
}

static void *take(tlc_cells *cells, size_t size) { return make_room(cells) ? take_zeroed(cells, size) : NULL; }

tlc_shortcuts *tlc_shortcuts_of(tlc_cells *cells, tlc_object *table) {
    if (table->shortcuts || !(table->shortcuts = take_zeroed(cells, sizeof(tlc_shortcuts)))) return table->shortcuts;
    table->shortcuts->next = cells->shortcuts;
    table->shortcuts->table = table;
    return cells->shortcuts = table->shortcuts;
}

static tlc_cell **make_element_place(tlc_cells *cells, tlc_object *table, size_t index) {
    tlc_shortcuts *known = tlc_shortcuts_of(cells, table);
    size_t page = index / TLC_PAGE_CELLS;
    if (!known) return NULL;
    if (page >= known->page_count) {
        if (page >= FEW_PAGES && cells->directory_size > MAX_DIRECTORY_SIZE) return NULL;
        tlc_cell ***pages = (tlc_cell ***)take_zeroed(cells, (2 * page + 1) * sizeof *pages);
        if (!pages) return NULL;
        cells->directory_size += (2 * page + 1) * sizeof *pages;
        for (size_t i = 0; i < known->page_count; i++) pages[i] = known->pages[i];
        known->pages = pages;
        known->page_count = 2 * page + 1;
    }
    if (!known->pages[page]) known->pages[page] = (tlc_cell **)take_zeroed(cells, TLC_PAGE_CELLS * sizeof(tlc_cell *));
    return tlc_element_place(table, index);
}

static void enter(tlc_cells *cells, tlc_link *link, uint32_t hash, bool is_cell) {
    *link = (tlc_link){*bucket_of(cells, hash), cells->newest, hash, is_cell};
    *bucket_of(cells, hash) = cells->newest = link;
    cells->passing_count += cells->sealed;
    cells->link_count++;
}

void tlc_cells_forget(tlc_cells *cells) {
    if (!cells->passing_size) return;
    for (; cells->shortcuts; cells->shortcuts = cells->shortcuts->next) cells->shortcuts->table->shortcuts = NULL;
    for (; cells->newest != cells->newest_lasting; cells->newest = cells->newest->older)
        *bucket_of(cells, cells->newest->hash) = cells->newest->next;
    cells->link_count -= cells->passing_count;
    cells->passing_count = cells->passing_size = cells->directory_size = 0;
    lua_settop(cells->thread, cells->sealed_top);
    td_arena_free(&cells->passing);
}

// Objects.

static tlc_object *find_object(tlc_cells *cells, uint32_t hash, int type, const void *identity, tide_string text) {
    for (tlc_link *link = first_link(cells, hash); link; link = link->next) {
        if (link->hash != hash || link->is_cell) continue;
        tlc_object *object = CONTAINER(tlc_object, link);
        if (object->type != type) continue;
        if (object->identity == identity) return object;
        if (type == LUA_TSTRING && object->text.length == text.length &&
            (!text.length || memcmp(object->text.data, text.data, text.length) == 0))
            return object;
    }
    return NULL;
}

// The value stays where it is, on top of the stack.
static tlc_object *keep_top(tlc_cells *cells) {
    lua_State *thread = cells->thread;
    tlc_object *object = lua_checkstack(thread, STACK_ROOM) ? take(cells, sizeof *object) : NULL;
    if (!object) {
        lua_pop(thread, 1);
        return NULL;
    }
    object->identity = lua_topointer(thread, -1);
    object->type = lua_type(thread, -1);
    object->slot = lua_gettop(thread);
    return object;
}

tlc_object *tlc_cells_pop_root(tlc_cells *cells) { return cells->root = keep_top(cells); }

static tlc_object *pop_object(tlc_cells *cells, int type) {
    tide_string text = {NULL, 0};
    const void *identity = lua_topointer(cells->thread, -1);
    if (type == LUA_TSTRING) text.data = lua_tolstring(cells->thread, -1, &text.length);
    uint32_t hash = type == LUA_TSTRING ? hash_text(text) : mix((uintptr_t)identity, 0);
    tlc_object *object = find_object(cells, hash, type, identity, text);
    if (object) {
        lua_pop(cells->thread, 1);
    } else if ((object = keep_top(cells)) != NULL) {
        object->text = text;
        const tl_ref *ref = type == LUA_TUSERDATA ? tl_to_ref(cells->thread, -1) : NULL;
        if (ref && ref->world == cells->world && ref->root == TL_COMPONENT && !ref->depth) {
            object->shape = (uint64_t)ref->root_type * 2 + ref->locked;
            object->entity = ref->owner;
        }
        enter(cells, &object->link, hash, false);
    }
    return object;
}

// lua_pushlstring may run the collector, and so a finalizer. Using the text as a key makes the string without that.
static int make_string(lua_State *thread) {
    lua_pushboolean(thread, true);
    lua_setfield(thread, 1, (const char *)lua_touserdata(thread, 2));
    lua_pushnil(thread);
    lua_next(thread, 1);
    lua_copy(thread, -2, -1);
    lua_pushnil(thread);
    lua_rawset(thread, 1);
    return 1;
}

tlc_object *tlc_cells_text(tlc_cells *cells, tide_string text) {
    tlc_object *object = find_object(cells, hash_text(text), LUA_TSTRING, NULL, text);
    if (object || text.length > MAX_MADE_TEXT) return object;
    char name[MAX_MADE_TEXT + 1] = "";
    if (text.length) memcpy(name, text.data, text.length);
    if (strlen(name) != text.length) return NULL;
    lua_pushcfunction(cells->thread, make_string);
    lua_pushvalue(cells->thread, SCRATCH_TABLE);
    lua_pushlightuserdata(cells->thread, name);
    if (lua_pcall(cells->thread, 2, 1, 0) == LUA_OK) return pop_object(cells, LUA_TSTRING);
    lua_pop(cells->thread, 1);
    return NULL;
}

bool tlc_cells_pop(tlc_cells *cells, tide_tagged *value) {
    lua_State *thread = cells->thread;
    int type = lua_type(thread, -1);
    if (type == LUA_TNUMBER && lua_isinteger(thread, -1)) {
        *value = tlc_tagged_int(lua_tointeger(thread, -1));
    } else if (type == LUA_TNUMBER) {
        *value = (tide_tagged){{.f = lua_tonumber(thread, -1)}, TLC_TAG_FLOAT};
    } else if (type == LUA_TNIL || type == LUA_TBOOLEAN) {
        *value = (tide_tagged){{.i = lua_toboolean(thread, -1)}, type == LUA_TNIL ? TLC_TAG_NIL : TLC_TAG_BOOL};
    } else {
        const tlc_object *object = pop_object(cells, type);
        if (object) *value = tlc_tagged_object(object);
        return object != NULL;
    }
    lua_pop(thread, 1);
    return true;
}

void tlc_cells_push_value(const tlc_cells *cells, tide_tagged value) {
    switch (value.tag) {
    case TLC_TAG_NIL: lua_pushnil(cells->thread); break;
    case TLC_TAG_INT: lua_pushinteger(cells->thread, value.value.i); break;
    case TLC_TAG_FLOAT: lua_pushnumber(cells->thread, value.value.f); break;
    case TLC_TAG_BOOL: lua_pushboolean(cells->thread, value.value.i != 0); break;
    default: lua_pushvalue(cells->thread, tlc_object_at(value.value)->slot);
    }
}

// Reading cells.

static int count_keys(lua_State *thread, int table, int64_t limit) {
    int count = 0;
    for (lua_pushnil(thread); lua_next(thread, table); lua_pop(thread, 1)) {
        if (++count <= limit) continue;
        lua_pop(thread, 2);
        break;
    }
    return count;
}

// lua_next raises for a key that the table has lost.
static void push_next(const tlc_cells *cells, const tlc_cell *cell) {
    lua_State *thread = cells->thread;
    tlc_cells_push_value(cells, cell->key);
    if (cell->key.tag != TLC_TAG_NIL) {
        if (lua_rawget(thread, cell->owner->slot) == LUA_TNIL) return;
        lua_pop(thread, 1);
        tlc_cells_push_value(cells, cell->key);
    }
    if (lua_next(thread, cell->owner->slot))
        lua_pop(thread, 1);
    else
        lua_pushnil(thread);
}

static void push_resource(const tlc_cells *cells, const tlc_cell *cell) {
    tide_type_id type = (tide_type_id)cell->key.value.u;
    const void *address = tide_get_resource_id(cells->world->core, type);

    if (address)
        lua_pushinteger(cells->thread, (lua_Integer)(uintptr_t)address);
    else
        lua_pushnil(cells->thread);
}

static void push_present(const tlc_cells *cells, const tlc_cell *cell) {
    lua_State *thread = cells->thread;
    switch (cell->kind) {
    case TLC_CELL_UPVALUE: lua_getupvalue(thread, cell->owner->slot, cell->index); break;
    case TLC_CELL_FIELD:
        if (cell->key.tag == TLC_TAG_INT) {
            lua_rawgeti(thread, cell->owner->slot, cell->key.value.i);
            break;
        }
        tlc_cells_push_value(cells, cell->key);
        lua_rawget(thread, cell->owner->slot);
        break;
    case TLC_CELL_LENGTH: lua_pushinteger(thread, (lua_Integer)lua_rawlen(thread, cell->owner->slot)); break;
    case TLC_CELL_METATABLE:
        tlc_cells_push_value(cells, cell->owner ? tlc_tagged_object(cell->owner) : cell->key);
        if (!lua_getmetatable(thread, -1)) lua_pushnil(thread);
        lua_replace(thread, -2);
        break;
    case TLC_CELL_NEXT: push_next(cells, cell); break;
    case TLC_CELL_KEY_COUNT: lua_pushinteger(thread, count_keys(thread, cell->owner->slot, cell->key.value.i)); break;
    default: push_resource(cells, cell);
    }
}

static bool read_cell(tlc_cells *cells, tlc_cell *cell) {
    push_present(cells, cell);
    if (!tlc_cells_pop(cells, &cell->seen)) return false;
    cell->now = cell->seen;
    return true;
}

static inline uint32_t hash_cell(tlc_cell_kind kind, const tlc_object *owner, tide_tagged key) {
    return mix((kind == TLC_CELL_UPVALUE ? 0 : (uintptr_t)owner) + kind, key.value.u);
}

static inline tlc_cell *find_cell(tlc_cells *cells, tlc_cell_kind kind, const tlc_object *owner, tide_tagged key) {
    uint32_t hash = hash_cell(kind, owner, key);
    for (tlc_link *link = first_link(cells, hash); link; link = link->next) {
        if (link->hash != hash || !link->is_cell) continue;
        tlc_cell *cell = CONTAINER(tlc_cell, link);
        if (cell->kind == kind && (kind == TLC_CELL_UPVALUE || cell->owner == owner) && tlc_tagged_same(cell->key, key))
            return cell;
    }
    return NULL;
}

static inline tlc_cell *new_cell(tlc_cells *cells, tlc_cell_kind kind, tlc_object *owner, tide_tagged key, int index) {
    tlc_cell *cell = take_zeroed(cells, sizeof *cell);
    if (!cell) return NULL;
    cell->kind = (uint8_t)kind;
    cell->owner = owner;
    cell->key = key;
    cell->index = (uint8_t)index;
    cell->tags = TLC_ALL_TAGS;
    return read_cell(cells, cell) ? cell : NULL;
}

static tlc_cell *find_or_add(tlc_cells *cells, tlc_cell_kind kind, tlc_object *owner, tide_tagged key, int index) {
    tlc_cell *cell = find_cell(cells, kind, owner, key);
    if (cell) return cell;
    if (!(cell = new_cell(cells, kind, owner, key, index)) || !make_room(cells)) return NULL;
    enter(cells, &cell->link, hash_cell(kind, owner, key), true);
    if (kind == TLC_CELL_FIELD && key.tag == TLC_TAG_INT && key.value.u < TLC_MAX_ELEMENT)
        owner->has_hashed_elements = true;
    if (!cells->sealed) {
        *cells->last_lasting = cell;
        cells->last_lasting = &cell->next_lasting;
    }
    return cell;
}

// The elements that a kernel looks up stay out of the hash table, which so stays small.
tlc_cell *tlc_cell_of(tlc_cells *cells, tlc_cell_kind kind, tlc_object *owner, tide_tagged key) {
    if (!cells->sealed || kind != TLC_CELL_FIELD || key.tag != TLC_TAG_INT || key.value.u >= TLC_MAX_ELEMENT)
        return find_or_add(cells, kind, owner, key, 0);
    tlc_cell **place = tlc_element_place(owner, key.value.u);
    if (!place && !(place = make_element_place(cells, owner, (size_t)key.value.u)))
        return find_or_add(cells, kind, owner, key, 0);
    if (!*place && owner->has_hashed_elements) *place = find_cell(cells, kind, owner, key);
    if (!*place) *place = new_cell(cells, kind, owner, key, 0);
    return *place;
}

static tide_tagged upvalue_key(const tlc_cells *cells, const tlc_object *function, int index) {
    return tlc_tagged_int((int64_t)(uintptr_t)lua_upvalueid(cells->thread, function->slot, index));
}

tlc_cell *tlc_cell_of_upvalue(tlc_cells *cells, tlc_object *function, int index) {
    tlc_cell *cell = find_or_add(cells, TLC_CELL_UPVALUE, function, upvalue_key(cells, function, index), index);
    if (cell && function == cells->root) cell->root_index = (uint8_t)index;
    if (cell && function != cells->root) {
        cell->owner = function;
        cell->index = (uint8_t)index;
    }
    return cell;
}

bool tlc_cells_replace_root(tlc_cells *cells) {
    lua_replace(cells->thread, cells->root->slot);
    for (tlc_cell *cell = cells->first_lasting; cell; cell = cell->next_lasting) {
        if (!cell->root_index) continue;
        tide_tagged key = upvalue_key(cells, cells->root, cell->root_index);
        if (cell->owner != cells->root && !tlc_tagged_same(key, cell->key)) return false;
        for (const tlc_cell *other = cells->first_lasting; other; other = other->next_lasting)
            if (other != cell && other->kind == TLC_CELL_UPVALUE && other->owner != cells->root &&
                tlc_tagged_same(key, other->key))
                return false;
    }
    return true;
}

// Refreshing.

static bool same_steps(const tl_ref *a, const tl_ref *b) {
    const tl_segment *x = (const tl_segment *)(a + 1), *y = (const tl_segment *)(b + 1);
    for (int i = 0; i < a->depth && a->depth == b->depth; i++)
        if (x[i].kind != y[i].kind || x[i].kind > TL_SEGMENT_SLOT ||
            (x[i].kind == TL_SEGMENT_FIELD ? x[i].as.name != y[i].as.name : x[i].as.index != y[i].as.index))
            return false;
    return a->depth == b->depth;
}

// A script often fetches a reference anew each frame. One to the same place in any entity does as well as the old one.
static bool is_like_reference(const tlc_cells *cells, tlc_cell *cell) {
    const tl_ref *old = tl_to_ref(cells->thread, tlc_object_at(cell->seen.value)->slot);
    const tl_ref *ref = old ? tl_to_ref(cells->thread, -1) : NULL;
    if (cell->may_be_nil && lua_isnil(cells->thread, -1)) {
        cell->entity = TLC_NO_REFERENCE;
        return true;
    }
    if (!ref || !same_steps(ref, old) || ref->world != old->world || ref->root != old->root ||
        ref->root_type != old->root_type || ref->locked != old->locked)
        return false;
    cell->entity = ref->owner ? (int64_t)ref->owner : TLC_NO_OWNER;
    return true;
}

static bool is_same_object(const tlc_cells *cells, tlc_cell *cell) {
    if (cell->seen.tag < TLC_TAG_STRING) return false;
    if (cell->seen.tag == TLC_TAG_OTHER && cell->entity && is_like_reference(cells, cell)) return true;
    return lua_rawequal(cells->thread, -1, tlc_object_at(cell->seen.value)->slot);
}

bool tlc_cells_refresh(tlc_cells *cells, void (*changed)(void *context, const tlc_cell *cell, tlc_tag tag),
                       void *context) {
    tlc_cells_forget(cells);
    bool holds = true;
    for (tlc_cell *cell = cells->first_lasting; cell; cell = cell->next_lasting) {
        tide_tagged value;
        push_present(cells, cell);
        const tl_ref *ref = cell->pinned && cell->entity ? tl_to_ref(cells->thread, -1) : NULL;
        bool cut = ref && tl_ref_is_detached(ref); // the kernel would still reach its place
        if (cell->pinned && !cut && is_same_object(cells, cell)) {
            // A look-up may reach this slot too, and needs the reference that is there now.
            if (cell->kind != TLC_CELL_FIELD || !cell->entity)
                lua_pop(cells->thread, 1);
            else if (!tlc_cells_pop(cells, &cell->now))
                return false;
            continue;
        }
        if (!tlc_cells_pop(cells, &value)) return false;
        if (cell->pinned ? !cut && tlc_tagged_same(value, cell->seen) : cell->tags >> value.tag & 1) {
            cell->now = cell->seen = value;
            continue;
        }
        changed(context, cell, (tlc_tag)value.tag);
        holds = false;
    }
    const tide_world *world = cells->world->core;
    cells->clock.world_dt.f = tide_dt(world);
    cells->clock.alpha.f = tide_fixed_alpha(world);
    cells->clock.time.f = tide_time(world);
    cells->clock.frame.u = tide_frame(world);
    cells->clock.count.u = tide_count(world);
    return holds;
}

// Writing back.

// A kernel stores only where there is a value already, so nothing here allocates.
void tlc_cells_write(tlc_cells *cells) {
    for (tlc_cell *cell = cells->stores ? cells->first_lasting : NULL; cell; cell = cell->next_lasting) {
        if (!cell->stored || tlc_tagged_same(cell->now, cell->seen)) continue;
        if (cell->kind == TLC_CELL_FIELD) tlc_cells_push_value(cells, cell->key);
        tlc_cells_push_value(cells, cell->now);
        if (cell->kind == TLC_CELL_FIELD)
            lua_rawset(cells->thread, cell->owner->slot);
        else
            lua_setupvalue(cells->thread, cell->owner->slot, cell->index);
        cell->seen = cell->now;
    }
}
