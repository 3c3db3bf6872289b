// Objects and mirrors. Nothing here raises, or runs Lua code or the collector, since a kernel may be half way through a
// block.
#include "mirrors.h"

#include "base/hash.h"
#include "ref/methods.h"

#include <string.h>

enum { STACK_ROOM = 2 * LUA_MINSTACK, SCRATCH_TABLE = 1, FIRST_BUCKETS = 256, HASHED_BYTES = 256, MAX_MADE_TEXT = 255 };

// A large key needs a long list of pages, however few keys its table has. Once the lists reach a total size, only short
// ones are made.
enum { MAX_DIRECTORY_SIZE = 1 << 22, FEW_PAGES = 8 };

#define CONTAINER(T, link_address) ((T *)((char *)(link_address)-offsetof(T, link)))

void tlc_mirrors_push(lua_State *L, tlc_mirrors *mirrors, tl_world *world) {
    memset(mirrors, 0, sizeof *mirrors);
    mirrors->world = world;
    mirrors->lasting.allocator = mirrors->passing.allocator = tl_state_allocator(world->module->main);
    mirrors->last_lasting = &mirrors->first_lasting;
    mirrors->thread = lua_newthread(L);
    lua_sethook(mirrors->thread, NULL, 0, 0);
    lua_createtable(L, 0, 1);
    lua_xmove(L, mirrors->thread, 1);
    if (!lua_checkstack(mirrors->thread, STACK_ROOM)) tl_raise(L, "not enough memory");
}

void tlc_mirrors_free(tlc_mirrors *mirrors) {
    td_arena_free(&mirrors->lasting);
    td_arena_free(&mirrors->passing);
    mirrors->first_lasting = NULL;
    mirrors->passing_count = mirrors->passing_size = mirrors->directory_size = 0;
    mirrors->shortcuts = NULL;
}

void tlc_mirrors_seal(tlc_mirrors *mirrors) {
    mirrors->sealed = true;
    mirrors->sealed_top = lua_gettop(mirrors->thread);
    mirrors->newest_lasting = mirrors->newest;
}

static uint32_t mix(uint64_t a, uint64_t b) { return (uint32_t)td_hash_mix(td_hash_mix(0, a), b); }

static uint32_t hash_text(tide_string text) {
    uint64_t hash = text.length;
    for (size_t i = 0; i < text.length && i < HASHED_BYTES; i++) hash = hash * 33 + (unsigned char)text.data[i];
    return mix(hash, 0);
}

static tlc_link **bucket_of(tlc_mirrors *mirrors, uint32_t hash) {
    return &mirrors->buckets[hash & (mirrors->bucket_count - 1)];
}

static tlc_link *first_link(tlc_mirrors *mirrors, uint32_t hash) {
    return mirrors->buckets ? *bucket_of(mirrors, hash) : NULL;
}

// Each bucket keeps its newest link first, so dropping the passing links only ever removes a bucket's head.
static bool make_room(tlc_mirrors *mirrors) {
    if (mirrors->link_count * 4 < mirrors->bucket_count) return true;
    size_t count = mirrors->buckets ? mirrors->bucket_count * 2 : FIRST_BUCKETS;
    tlc_link **buckets = (tlc_link **)td_arena_alloc(&mirrors->lasting, count * sizeof(tlc_link *), 16);
    if (!buckets) return false;
    mirrors->buckets = (tlc_link **)memset((void *)buckets, 0, count * sizeof(tlc_link *));
    mirrors->bucket_count = count;
    for (tlc_link *link = mirrors->newest; link; link = link->older) {
        tlc_link **end = bucket_of(mirrors, link->hash);
        while (*end) end = &(*end)->next;
        *end = link;
        link->next = NULL;
    }
    return true;
}

static inline void *take_zeroed(tlc_mirrors *mirrors, size_t size) {
    if (mirrors->sealed) mirrors->passing_size += size;
    void *memory = td_arena_alloc(mirrors->sealed ? &mirrors->passing : &mirrors->lasting, size, 16);
    return memory ? memset(memory, 0, size) : NULL;
}

static void *take(tlc_mirrors *mirrors, size_t size) { return make_room(mirrors) ? take_zeroed(mirrors, size) : NULL; }

tlc_shortcuts *tlc_shortcuts_of(tlc_mirrors *mirrors, tlc_object *table) {
    if (table->shortcuts || !(table->shortcuts = take_zeroed(mirrors, sizeof(tlc_shortcuts)))) return table->shortcuts;
    table->shortcuts->next = mirrors->shortcuts;
    table->shortcuts->table = table;
    return mirrors->shortcuts = table->shortcuts;
}

static tlc_mirror **make_element_place(tlc_mirrors *mirrors, tlc_object *table, size_t index) {
    tlc_shortcuts *known = tlc_shortcuts_of(mirrors, table);
    size_t page = index / TLC_PAGE_MIRRORS;
    if (!known) return NULL;
    if (page >= known->page_count) {
        if (page >= FEW_PAGES && mirrors->directory_size > MAX_DIRECTORY_SIZE) return NULL;
        tlc_mirror ***pages = (tlc_mirror ***)take_zeroed(mirrors, (2 * page + 1) * sizeof *pages);
        if (!pages) return NULL;
        mirrors->directory_size += (2 * page + 1) * sizeof *pages;
        for (size_t i = 0; i < known->page_count; i++) pages[i] = known->pages[i];
        known->pages = pages;
        known->page_count = 2 * page + 1;
    }
    if (!known->pages[page])
        known->pages[page] = (tlc_mirror **)take_zeroed(mirrors, TLC_PAGE_MIRRORS * sizeof(tlc_mirror *));
    return tlc_element_shortcut(table, index);
}

static void enter(tlc_mirrors *mirrors, tlc_link *link, uint32_t hash, bool is_mirror) {
    *link = (tlc_link){*bucket_of(mirrors, hash), mirrors->newest, hash, is_mirror};
    *bucket_of(mirrors, hash) = mirrors->newest = link;
    mirrors->passing_count += mirrors->sealed;
    mirrors->link_count++;
}

void tlc_mirrors_forget(tlc_mirrors *mirrors) {
    if (!mirrors->passing_size) return;
    for (; mirrors->shortcuts; mirrors->shortcuts = mirrors->shortcuts->next)
        mirrors->shortcuts->table->shortcuts = NULL;
    for (; mirrors->newest != mirrors->newest_lasting; mirrors->newest = mirrors->newest->older)
        *bucket_of(mirrors, mirrors->newest->hash) = mirrors->newest->next;
    mirrors->link_count -= mirrors->passing_count;
    mirrors->passing_count = mirrors->passing_size = mirrors->directory_size = 0;
    lua_settop(mirrors->thread, mirrors->sealed_top);
    td_arena_free(&mirrors->passing);
}

// Objects.

static tlc_object *find_object(tlc_mirrors *mirrors, uint32_t hash, int type, const void *identity, tide_string text) {
    for (tlc_link *link = first_link(mirrors, hash); link; link = link->next) {
        if (link->hash != hash || link->is_mirror) continue;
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
static tlc_object *keep_top(tlc_mirrors *mirrors) {
    lua_State *thread = mirrors->thread;
    tlc_object *object = lua_checkstack(thread, STACK_ROOM) ? take(mirrors, sizeof *object) : NULL;
    if (!object) {
        lua_pop(thread, 1);
        return NULL;
    }
    object->identity = lua_topointer(thread, -1);
    object->type = lua_type(thread, -1);
    object->slot = lua_gettop(thread);
    return object;
}

tlc_object *tlc_mirrors_pop_root(tlc_mirrors *mirrors) { return mirrors->root = keep_top(mirrors); }

static tlc_object *pop_object(tlc_mirrors *mirrors, int type) {
    tide_string text = {NULL, 0};
    const void *identity = lua_topointer(mirrors->thread, -1);
    if (type == LUA_TSTRING) text.data = lua_tolstring(mirrors->thread, -1, &text.length);
    uint32_t hash = type == LUA_TSTRING ? hash_text(text) : mix((uintptr_t)identity, 0);
    tlc_object *object = find_object(mirrors, hash, type, identity, text);
    if (object) {
        lua_pop(mirrors->thread, 1);
    } else if ((object = keep_top(mirrors)) != NULL) {
        object->text = text;
        const tl_ref *ref = type == LUA_TUSERDATA ? tl_to_ref(mirrors->thread, -1) : NULL;
        if (ref && ref->world == mirrors->world && ref->root == TL_COMPONENT && !ref->depth) {
            object->shape = (uint64_t)ref->root_type * 2 + ref->locked;
            object->entity = ref->owner;
        }
        enter(mirrors, &object->link, hash, false);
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

tlc_object *tlc_mirrors_text(tlc_mirrors *mirrors, tide_string text) {
    tlc_object *object = find_object(mirrors, hash_text(text), LUA_TSTRING, NULL, text);
    if (object || text.length > MAX_MADE_TEXT) return object;
    char name[MAX_MADE_TEXT + 1] = "";
    if (text.length) memcpy(name, text.data, text.length);
    if (strlen(name) != text.length) return NULL;
    lua_pushcfunction(mirrors->thread, make_string);
    lua_pushvalue(mirrors->thread, SCRATCH_TABLE);
    lua_pushlightuserdata(mirrors->thread, name);
    if (lua_pcall(mirrors->thread, 2, 1, 0) == LUA_OK) return pop_object(mirrors, LUA_TSTRING);
    lua_pop(mirrors->thread, 1);
    return NULL;
}

bool tlc_mirrors_pop(tlc_mirrors *mirrors, tide_tagged *value) {
    lua_State *thread = mirrors->thread;
    int type = lua_type(thread, -1);
    if (type == LUA_TNUMBER && lua_isinteger(thread, -1)) {
        *value = tlc_tagged_int(lua_tointeger(thread, -1));
    } else if (type == LUA_TNUMBER) {
        *value = (tide_tagged){{.f = lua_tonumber(thread, -1)}, TLC_TAG_FLOAT};
    } else if (type == LUA_TNIL || type == LUA_TBOOLEAN) {
        *value = (tide_tagged){{.i = lua_toboolean(thread, -1)}, type == LUA_TNIL ? TLC_TAG_NIL : TLC_TAG_BOOL};
    } else {
        const tlc_object *object = pop_object(mirrors, type);
        if (object) *value = tlc_tagged_object(object);
        return object != NULL;
    }
    lua_pop(thread, 1);
    return true;
}

void tlc_mirrors_push_value(const tlc_mirrors *mirrors, tide_tagged value) {
    switch (value.tag) {
    case TLC_TAG_NIL: lua_pushnil(mirrors->thread); break;
    case TLC_TAG_INT: lua_pushinteger(mirrors->thread, value.value.i); break;
    case TLC_TAG_FLOAT: lua_pushnumber(mirrors->thread, value.value.f); break;
    case TLC_TAG_BOOL: lua_pushboolean(mirrors->thread, value.value.i != 0); break;
    default: lua_pushvalue(mirrors->thread, tlc_object_at(value.value)->slot);
    }
}

// Reading mirrors.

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
static void push_next(const tlc_mirrors *mirrors, const tlc_mirror *mirror) {
    lua_State *thread = mirrors->thread;
    tlc_mirrors_push_value(mirrors, mirror->key);
    if (mirror->key.tag != TLC_TAG_NIL) {
        if (lua_rawget(thread, mirror->owner->slot) == LUA_TNIL) return;
        lua_pop(thread, 1);
        tlc_mirrors_push_value(mirrors, mirror->key);
    }
    if (lua_next(thread, mirror->owner->slot))
        lua_pop(thread, 1);
    else
        lua_pushnil(thread);
}

static void push_resource(const tlc_mirrors *mirrors, const tlc_mirror *mirror) {
    tide_type_id type = (tide_type_id)mirror->key.value.u;
    const void *address = tide_get_resource_id(mirrors->world->core, type);

    if (address)
        lua_pushinteger(mirrors->thread, (lua_Integer)(uintptr_t)address);
    else
        lua_pushnil(mirrors->thread);
}

static void push_present(const tlc_mirrors *mirrors, const tlc_mirror *mirror) {
    lua_State *thread = mirrors->thread;
    switch (mirror->kind) {
    case TLC_MIRROR_UPVALUE: lua_getupvalue(thread, mirror->owner->slot, mirror->index); break;
    case TLC_MIRROR_FIELD:
        if (mirror->key.tag == TLC_TAG_INT) {
            lua_rawgeti(thread, mirror->owner->slot, mirror->key.value.i);
            break;
        }
        tlc_mirrors_push_value(mirrors, mirror->key);
        lua_rawget(thread, mirror->owner->slot);
        break;
    case TLC_MIRROR_LENGTH: lua_pushinteger(thread, (lua_Integer)lua_rawlen(thread, mirror->owner->slot)); break;
    case TLC_MIRROR_METATABLE:
        tlc_mirrors_push_value(mirrors, mirror->owner ? tlc_tagged_object(mirror->owner) : mirror->key);
        if (!lua_getmetatable(thread, -1)) lua_pushnil(thread);
        lua_replace(thread, -2);
        break;
    case TLC_MIRROR_METHODS: tl_methods_push(thread, mirrors->world, (tide_type_id)mirror->key.value.u); break;
    case TLC_MIRROR_NEXT: push_next(mirrors, mirror); break;
    case TLC_MIRROR_KEY_COUNT:
        lua_pushinteger(thread, count_keys(thread, mirror->owner->slot, mirror->key.value.i));
        break;
    default: push_resource(mirrors, mirror);
    }
}

static bool read_mirror(tlc_mirrors *mirrors, tlc_mirror *mirror) {
    push_present(mirrors, mirror);
    if (!tlc_mirrors_pop(mirrors, &mirror->seen)) return false;
    mirror->now = mirror->seen;
    return true;
}

static inline uint32_t hash_mirror(tlc_mirror_kind kind, const tlc_object *owner, tide_tagged key) {
    return mix((kind == TLC_MIRROR_UPVALUE ? 0 : (uintptr_t)owner) + kind, key.value.u);
}

static inline tlc_mirror *find_mirror(tlc_mirrors *mirrors, tlc_mirror_kind kind, const tlc_object *owner,
                                      tide_tagged key) {
    uint32_t hash = hash_mirror(kind, owner, key);
    for (tlc_link *link = first_link(mirrors, hash); link; link = link->next) {
        if (link->hash != hash || !link->is_mirror) continue;
        tlc_mirror *mirror = CONTAINER(tlc_mirror, link);
        if (mirror->kind == kind && (kind == TLC_MIRROR_UPVALUE || mirror->owner == owner) &&
            tlc_tagged_same(mirror->key, key))
            return mirror;
    }
    return NULL;
}

static inline tlc_mirror *new_mirror(tlc_mirrors *mirrors, tlc_mirror_kind kind, tlc_object *owner, tide_tagged key,
                                     int index) {
    tlc_mirror *mirror = take_zeroed(mirrors, sizeof *mirror);
    if (!mirror) return NULL;
    mirror->kind = (uint8_t)kind;
    mirror->owner = owner;
    mirror->key = key;
    mirror->index = (uint8_t)index;
    mirror->tags = TLC_ALL_TAGS;
    return read_mirror(mirrors, mirror) ? mirror : NULL;
}

static tlc_mirror *find_or_add(tlc_mirrors *mirrors, tlc_mirror_kind kind, tlc_object *owner, tide_tagged key,
                               int index) {
    tlc_mirror *mirror = find_mirror(mirrors, kind, owner, key);
    if (mirror) return mirror;
    if (!(mirror = new_mirror(mirrors, kind, owner, key, index)) || !make_room(mirrors)) return NULL;
    enter(mirrors, &mirror->link, hash_mirror(kind, owner, key), true);
    if (kind == TLC_MIRROR_FIELD && key.tag == TLC_TAG_INT && key.value.u < TLC_MAX_ELEMENT)
        owner->has_hashed_elements = true;
    if (!mirrors->sealed) {
        *mirrors->last_lasting = mirror;
        mirrors->last_lasting = &mirror->next_lasting;
    }
    return mirror;
}

// Elements that a running kernel looks up are kept only in the shortcuts, so that the hash table stays small.
tlc_mirror *tlc_mirror_of(tlc_mirrors *mirrors, tlc_mirror_kind kind, tlc_object *owner, tide_tagged key) {
    if (!mirrors->sealed || kind != TLC_MIRROR_FIELD || key.tag != TLC_TAG_INT || key.value.u >= TLC_MAX_ELEMENT)
        return find_or_add(mirrors, kind, owner, key, 0);
    tlc_mirror **place = tlc_element_shortcut(owner, key.value.u);
    if (!place && !(place = make_element_place(mirrors, owner, (size_t)key.value.u)))
        return find_or_add(mirrors, kind, owner, key, 0);
    if (!*place && owner->has_hashed_elements) *place = find_mirror(mirrors, kind, owner, key);
    if (!*place) *place = new_mirror(mirrors, kind, owner, key, 0);
    return *place;
}

static tide_tagged upvalue_key(const tlc_mirrors *mirrors, const tlc_object *function, int index) {
    return tlc_tagged_int((int64_t)(uintptr_t)lua_upvalueid(mirrors->thread, function->slot, index));
}

tlc_mirror *tlc_mirror_of_upvalue(tlc_mirrors *mirrors, tlc_object *function, int index) {
    tlc_mirror *mirror =
        find_or_add(mirrors, TLC_MIRROR_UPVALUE, function, upvalue_key(mirrors, function, index), index);
    if (mirror && function == mirrors->root) mirror->root_index = (uint8_t)index;
    if (mirror && function != mirrors->root) {
        mirror->owner = function;
        mirror->index = (uint8_t)index;
    }
    return mirror;
}

bool tlc_mirrors_replace_root(tlc_mirrors *mirrors) {
    lua_replace(mirrors->thread, mirrors->root->slot);
    for (tlc_mirror *mirror = mirrors->first_lasting; mirror; mirror = mirror->next_lasting) {
        if (!mirror->root_index) continue;
        tide_tagged key = upvalue_key(mirrors, mirrors->root, mirror->root_index);
        if (mirror->owner != mirrors->root && !tlc_tagged_same(key, mirror->key)) return false;
        for (const tlc_mirror *other = mirrors->first_lasting; other; other = other->next_lasting)
            if (other != mirror && other->kind == TLC_MIRROR_UPVALUE && other->owner != mirrors->root &&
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

// A script often fetches a reference anew each frame. The kernel stays valid if the new one leads to the same field,
// even of another entity.
static bool is_like_reference(const tlc_mirrors *mirrors, tlc_mirror *mirror) {
    const tl_ref *old = tl_to_ref(mirrors->thread, tlc_object_at(mirror->seen.value)->slot);
    const tl_ref *ref = old ? tl_to_ref(mirrors->thread, -1) : NULL;
    if (mirror->may_be_nil && lua_isnil(mirrors->thread, -1)) {
        mirror->entity = TLC_NO_REFERENCE;
        return true;
    }
    if (!ref || !same_steps(ref, old) || ref->world != old->world || ref->root != old->root ||
        ref->root_type != old->root_type || ref->locked != old->locked)
        return false;
    mirror->entity = ref->owner ? (int64_t)ref->owner : TLC_NO_OWNER;
    return true;
}

static bool is_same_object(const tlc_mirrors *mirrors, tlc_mirror *mirror) {
    if (mirror->seen.tag < TLC_TAG_STRING) return false;
    if (mirror->seen.tag == TLC_TAG_OTHER && mirror->entity && is_like_reference(mirrors, mirror)) return true;
    return lua_rawequal(mirrors->thread, -1, tlc_object_at(mirror->seen.value)->slot);
}

bool tlc_mirrors_refresh(tlc_mirrors *mirrors, void (*changed)(void *context, const tlc_mirror *mirror, tlc_tag tag),
                         void *context) {
    tlc_mirrors_forget(mirrors);
    bool holds = true;
    for (tlc_mirror *mirror = mirrors->first_lasting; mirror; mirror = mirror->next_lasting) {
        tide_tagged value;
        push_present(mirrors, mirror);
        const tl_ref *ref = mirror->pinned && mirror->entity ? tl_to_ref(mirrors->thread, -1) : NULL;
        bool cut = ref && tl_ref_is_detached(ref); // the kernel would still use its old address
        if (mirror->pinned && !cut && is_same_object(mirrors, mirror)) {
            // A look-up may reach this slot too, and needs the reference that is there now.
            if (mirror->kind != TLC_MIRROR_FIELD || !mirror->entity)
                lua_pop(mirrors->thread, 1);
            else if (!tlc_mirrors_pop(mirrors, &mirror->now))
                return false;
            continue;
        }
        if (!tlc_mirrors_pop(mirrors, &value)) return false;
        if (mirror->pinned ? !cut && tlc_tagged_same(value, mirror->seen) : mirror->tags >> value.tag & 1) {
            mirror->now = mirror->seen = value;
            continue;
        }
        changed(context, mirror, (tlc_tag)value.tag);
        holds = false;
    }
    const tide_world *world = mirrors->world->core;
    mirrors->clock.world_dt.f = tide_dt(world);
    mirrors->clock.alpha.f = tide_fixed_alpha(world);
    mirrors->clock.time.f = tide_time(world);
    mirrors->clock.frame.u = tide_frame(world);
    mirrors->clock.count.u = tide_count(world);
    return holds;
}

// Writing back.

// A kernel stores only to keys that exist, so writing back never allocates.
void tlc_mirrors_write(tlc_mirrors *mirrors) {
    for (tlc_mirror *mirror = mirrors->stores ? mirrors->first_lasting : NULL; mirror; mirror = mirror->next_lasting) {
        if (!mirror->stored || tlc_tagged_same(mirror->now, mirror->seen)) continue;
        if (mirror->kind == TLC_MIRROR_FIELD) tlc_mirrors_push_value(mirrors, mirror->key);
        tlc_mirrors_push_value(mirrors, mirror->now);
        if (mirror->kind == TLC_MIRROR_FIELD)
            lua_rawset(mirrors->thread, mirror->owner->slot);
        else
            lua_setupvalue(mirrors->thread, mirror->owner->slot, mirror->index);
        mirror->seen = mirror->now;
    }
}
