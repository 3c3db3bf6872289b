// Making parts, finding them again by their place, and telling whether they still hold.
#include "ref/part.h"
#include "base/hash.h"

#include <string.h>

// Keys. An owner or an index is added last, unmixed, so that neighbours lie near each other in the table.

static inline uint64_t key_below(const tl_ref *parent, uint64_t path_key) {
    if (parent->depth) return td_hash_mix(td_hash_mix(0, tl_part_of(parent)->key), 0) + path_key;
    uint64_t link = parent->target ? td_hash_mix(0, parent->target) : 0;
    return td_hash_mix(td_hash_mix(link, (uint64_t)parent->root << 32 | parent->root_type), path_key) + parent->owner;
}

// A place has two parts if it is reached through a readonly term too.
static inline lua_Integer table_key(uint64_t key, bool locked) { return (lua_Integer)(key ^ (uint64_t)locked << 63); }

// Whether they hold.

// A restore or a load, which C code may do at any time, is noticed here.
static inline uint64_t world_ended(tl_world *world) {
    if (world->parts.epoch != tl_epoch(world)) {
        world->parts.epoch = tl_epoch(world);
        world->parts.ended = ++world->parts.clock;
    }
    return world->parts.ended;
}

static inline const tl_segment *last_segment(const tl_ref *ref) { return &tl_segments_of(ref)[ref->depth - 1]; }

bool tl_part_is_valid(const tl_ref *ref, const tl_ref **detached) {
    uint64_t born = UINT64_MAX; // of the outermost element so far
    *detached = NULL;
    if (!ref->depth || ref->root == TL_EVENT) return true;
    for (const tl_ref *at = ref; at; at = tl_part_of(at)->parent) {
        const tl_part *part = tl_part_of(at);
        if (part->ended > born || part->fate == TL_LOST) return false;
        if (part->fate == TL_DETACHED) {
            *detached = at;
            return part->kept->type; // which is gone if its finalizer has run
        }
        if (last_segment(at)->kind >= TL_SEGMENT_ITEM) born = part->born;
    }
    return world_ended(ref->world) < born;
}

static bool is_attached(const tl_ref *ref) {
    const tl_ref *detached;
    return tl_part_is_valid(ref, &detached) && !detached;
}

bool tl_ref_is_detached(const tl_ref *ref) { return !is_attached(ref); }

uint64_t tl_part_refilled(const tl_ref *ref) {
    uint64_t latest = world_ended(ref->world);
    for (const tl_ref *at = ref; at && at->depth; at = tl_part_of(at)->parent) {
        const tl_part *part = tl_part_of(at);
        if (part->ended > latest) latest = part->ended;
        if (part->fate == TL_DETACHED && part->kept->detached_at > latest) latest = part->kept->detached_at;
    }
    return latest;
}

// Finding them.

static bool has_parts(const tide_type *type) {
    for (size_t i = 0; i < type->field_count; i++)
        if (tl_reads_as_reference(type->fields[i].type)) return true;
    return tl_element_has_part(type->element);
}

static inline bool is_segment(const tl_ref *ref, const tl_segment *own, const tl_segment *segment, const char *key) {
    if (own->path_key != segment->path_key) return false;
    if (own->kind != TL_SEGMENT_STRING_KEY) return segment->kind != TL_SEGMENT_STRING_KEY;
    return key && own->length == segment->length && memcmp(tl_key_bytes(ref, own), key, own->length) == 0;
}

static inline bool is_below(const tl_ref *ref, const tl_ref *parent, const tl_segment *segment, const char *key) {
    if (ref->owner != parent->owner || ref->target != parent->target || ref->root_type != parent->root_type ||
        ref->root != parent->root || ref->depth != parent->depth + 1)
        return false;
    for (size_t i = 0; i < parent->depth && tl_part_of(ref)->parent != parent; i++) {
        const tl_segment *theirs = &tl_segments_of(parent)[i];
        if (!is_segment(ref, &tl_segments_of(ref)[i], theirs, tl_key_bytes(parent, theirs))) return false;
    }
    return is_segment(ref, last_segment(ref), segment, key);
}

// The pointer lasts until Lua next allocates.
static tl_ref *entry_at(const tl_world *world, uint64_t key, bool locked) {
    lua_rawgeti(world->keeper, TL_PARTS, table_key(key, locked));
    tl_ref *ref = lua_touserdata(world->keeper, -1);
    lua_pop(world->keeper, 1);
    return ref;
}

static inline bool is_current(const tl_ref *ref) {
    if (ref->version == *ref->world->types_version && ref->direct) return true;
    return is_attached(ref) && tl_ref_bind(ref);
}

tl_ref *tl_part_push(lua_State *L, const tl_ref *parent, bool locked, const tl_segment *segment, const char *key) {
    lua_State *keeper = parent->world->keeper;
    if (locked && !parent->world->parts.any_locked) return NULL;
    lua_rawgeti(keeper, TL_PARTS, table_key(key_below(parent, segment->path_key), locked));
    tl_ref *ref = lua_touserdata(keeper, -1);
    if (ref && is_below(ref, parent, segment, key) && is_current(ref)) {
        lua_xmove(keeper, L, 1);
        return ref;
    }
    lua_pop(keeper, 1);
    return NULL;
}

bool tl_has_part(const tl_world *world, tl_root root, tide_type_id type, uint64_t owner, uint64_t path_key,
                 bool below) {
    uint64_t key = key_below(&(tl_ref){.owner = owner, .root_type = type, .root = (uint8_t)root}, path_key);
    for (int locked = 0; locked <= world->parts.any_locked; locked++) {
        const tl_ref *ref = entry_at(world, key, locked);
        if (ref && tl_part_of(ref)->fate == TL_ATTACHED && (!below || tl_part_of(ref)->reach)) return true;
    }
    return false;
}

size_t tl_part_reach(const tl_ref *list) {
    size_t reach = 0;
    for (int locked = 0; locked <= list->world->parts.any_locked; locked++) {
        const tl_ref *twin = entry_at(list->world, tl_part_of(list)->key, locked);
        if (twin && tl_part_of(twin)->reach > reach) reach = tl_part_of(twin)->reach;
    }
    return reach;
}

bool tl_may_displace(const tl_world *world, tide_type_id root_type) {
    return tl_roots_have(world->parts.roots, root_type);
}

// Leaving their places.

static void clear_direct(tl_ref *ref) {
    const tl_part *part = tl_part_of(ref);
    if (!ref->direct) return;
    ref->direct = false;
    const tide_type *type = part->reach ? tl_ref_type(ref) : NULL;
    size_t count = !type ? 0 : type->length > part->reach ? part->reach : type->length + type->field_count;
    for (size_t i = 0; i < count; i++) {
        uint64_t path_key = type->length ? i : tl_field_path_key(type, &type->fields[i]);
        tl_ref *child = entry_at(ref->world, key_below(ref, path_key), ref->locked);
        if (child && tl_part_of(child)->parent == ref) clear_direct(child);
    }
}

static void set_ended(const tl_ref *ref, uint64_t when) {
    tl_part *part = tl_part_of(ref);
    if (part->ended >= when) return;
    if (part->ended <= ref->world->parts.checkpoint) part->ended_earlier = part->ended;
    part->ended = when;
}

void tl_part_detach(tl_ref *ref, tl_fate fate) {
    tl_part *part = tl_part_of(ref);
    // What has ended below it must stay so, though nothing above it will be asked again.
    set_ended(ref, world_ended(ref->world));
    for (const tl_ref *above = part->parent; above; above = tl_part_of(above)->parent)
        set_ended(ref, tl_part_of(above)->ended);
    part->fate = (uint8_t)fate;
    if (fate == TL_DETACHED) part->kept->detached_at = ref->world->parts.clock;
    clear_direct(ref);
}

// Making them.

// Enters the part on top of the stack in the table. One that it pushes out stays there under its address, if a child
// of its own or a rollback may have to find it.
static void enter(lua_State *L, const tl_ref *ref) {
    tl_world *world = ref->world;
    lua_Integer key = table_key(tl_part_of(ref)->key, ref->locked);
    tl_push_slot(L, world, TL_PARTS);
    tl_ref *former = lua_rawgeti(L, -1, key) == LUA_TNIL ? NULL : lua_touserdata(L, -1);
    if (former && former != ref) {
        // Two paths with one hash cannot both be followed, so the older one raises rather than go wrong.
        if (is_current(former) && !tl_ref_same_location(former, ref)) tl_part_detach(former, TL_LOST);
        const tide_type *type = former->version == *world->types_version ? former->type : NULL;
        if (tl_part_of(former)->born <= world->parts.checkpoint || !type || has_parts(type)) {
            lua_pushvalue(L, -1);
            lua_rawsetp(L, -3, former);
        }
    }
    lua_copy(L, -3, -1);
    lua_rawseti(L, -2, key);
    lua_pop(L, 1);
}

// Pushes the userdata of a part, unless the table has lost it, as it does those that only a finalizer can reach.
static bool push_self(lua_State *L, const tl_ref *ref) {
    lua_State *keeper = ref->world->keeper;
    lua_rawgeti(keeper, TL_PARTS, table_key(tl_part_of(ref)->key, ref->locked));
    if (lua_touserdata(keeper, -1) != ref) {
        lua_pop(keeper, 1);
        lua_rawgetp(keeper, TL_PARTS, ref);
    }
    lua_xmove(keeper, L, 1);
    if (lua_touserdata(L, -1) == ref) return true;
    lua_pop(L, 1);
    return false;
}

// Pushes the part that is to be the parent of the children of `ref`: itself, or else a new one for the same place.
static tl_ref *push_as_parent(lua_State *L, const tl_ref *ref) {
    if (push_self(L, ref)) return (tl_ref *)ref;
    tl_need_stack(L, 0);
    const tl_ref *above = tl_part_of(ref)->parent;
    bool attached = tl_part_of(ref)->fate == TL_ATTACHED;
    if (!attached) tl_raise_at(L, &(tl_trail){.ref = ref}, " was overwritten, moved or removed, and then collected");
    if (!above) {
        tl_ref *root = tl_ref_push(L, ref->world, (tl_root)ref->root, ref->owner, ref->root_type, ref->locked);
        root->target = ref->target;
        above = root;
    }
    tl_ref_read(L, above);
    tl_location location = tl_ref_read(L, ref);
    const tl_segment *segment = last_segment(ref);
    tl_ref_push_child(
        L, above,
        &(tl_child){*segment, tl_key_bytes(ref, segment), location.type, location.value, ref->readonly, true});
    if (ref->depth == 1) lua_remove(L, -2);
    return lua_touserdata(L, -1);
}

static size_t size_of_keys(const tl_ref *ref) {
    size_t size = 0;
    for (const tl_segment *segment = tl_segments_of(ref); segment < tl_segments_of(ref) + ref->depth; segment++)
        if (segment->kind == TL_SEGMENT_STRING_KEY) size += segment->length + 1;
    return size;
}

// Pushes a part with its path, which belongs to no table and no parent yet.
static tl_ref *push_new(lua_State *L, const tl_ref *parent, const tl_child *child) {
    // All that comes from the core is taken before the first allocation. If types change during one, `version` tells.
    tl_segment segment = child->segment;
    tl_ref head = *parent;
    const tl_type *handle = tl_handle_cached(head.world, child->type->id);
    bool of_vector = tide_vector_size(child->type);
    head.depth++;
    head.lease = NULL;
    head.handle = handle ? handle : &tl_blank_handle;
    head.type = child->type;
    head.readonly = child->readonly;
    head.direct = parent->direct && segment.kind < TL_SEGMENT_ITEM;
    if (head.direct)
        head.offset += (uint32_t)(segment.field ? segment.field->offset : (size_t)segment.as.index * child->type->size);
    if (segment.field && !child->interned) segment.as.name = tl_intern(L, head.world, segment.as.name, NULL);

    size_t keys = size_of_keys(parent),
           own_key = segment.kind == TL_SEGMENT_STRING_KEY ? (size_t)segment.length + 1 : 0;
    size_t size = sizeof head + head.depth * sizeof segment + sizeof(tl_part) + keys + own_key;
    tl_ref *ref = lua_newuserdatauv(L, size,
                                    head.root == TL_EVENT ? 0
                                    : parent->depth       ? TL_PARENT_VALUE
                                                          : TL_KEPT_VALUE);
    tl_push_slot(L, head.world, TL_REF_METATABLE);
    lua_setmetatable(L, -2);
    *ref = head;
    if (parent->version != head.version) ref->version = TL_NEVER;
    if (own_key) {
        segment.as.index = (int64_t)keys;
        memcpy(tl_keys_of(ref) + keys, child->key, own_key);
    }
    memcpy(tl_segments_of(ref), tl_segments_of(parent), parent->depth * sizeof segment);
    tl_segments_of(ref)[parent->depth] = segment;
    if (keys) memcpy(tl_keys_of(ref), tl_keys_of(parent), keys);
    *tl_part_of(ref) = (tl_part){.key = key_below(parent, segment.path_key), .of_vector = of_vector};
    return ref;
}

// Gives the new part on top of the stack its parent.
static void adopt(lua_State *L, tl_ref *ref, const tl_ref *given) {
    tl_ref *parent = tl_part_of(ref)->parent = push_as_parent(L, given);
    lua_setiuservalue(L, -2, TL_PARENT_VALUE);
    const tl_segment *segment = last_segment(ref);
    uint32_t reach =
        segment->kind == TL_SEGMENT_SLOT || segment->kind == TL_SEGMENT_ITEM ? (uint32_t)segment->as.index + 1 : 1;
    if (tl_part_of(parent)->reach < reach) tl_part_of(parent)->reach = reach;
    ref->direct = ref->direct && parent->direct;
}

TL_NOINLINE static void push_new_part(lua_State *L, const tl_ref *parent, const tl_child *child) {
    tl_world *world = parent->world;
    uint64_t clock = world->parts.clock;
    tl_ref *ref = push_new(L, parent, child);
    if (ref->root == TL_EVENT) return; // nothing in an event can be written
    if (parent->depth) adopt(L, ref, parent);
    world_ended(world);
    bool meddled = clock != world->parts.clock;
    tl_part_of(ref)->born = ++world->parts.clock;
    if (!is_attached(ref)) {
        if (ref->version == *world->types_version && !has_parts(ref->type)) return;
        tl_push_slot(L, world, TL_PARTS);
        lua_pushvalue(L, -2);
        lua_rawsetp(L, -2, ref);
        lua_pop(L, 1);
    } else if (meddled &&
               tl_part_push(L, parent, ref->locked, last_segment(ref), tl_key_bytes(ref, last_segment(ref)))) {
        lua_remove(L, -2); // a finalizer has just made the same part
    } else {
        world->parts.any_locked |= ref->locked;
        tl_roots_add(world->parts.roots, ref->root_type);
        enter(L, ref);
    }
}

void tl_ref_push_child(lua_State *L, const tl_ref *parent, const tl_child *child) {
    bool entered = parent->root != TL_EVENT && (parent->direct || is_attached(parent));
    if (!entered || !tl_part_push(L, parent, parent->locked, &child->segment, child->key))
        push_new_part(L, parent, child);
}

// Ending elements.

// `patch` says that the value on top of the stack of `L` is written over the field, in which a table merges into a
// struct.
// Inlined, it makes GCC warn of segments that a reference on the stack, of depth zero, never reads.
TL_NOINLINE static void end_in_field(lua_State *L, const tl_ref *parent, const tide_type *type, const tide_field *field,
                                     bool patch) {
    tl_world *world = parent->world;
    if (!field || !field->type->has_elements) return; // a vector's raw keys name no field
    bool merges = patch && field->type->kind == TIDE_KIND_STRUCT && lua_istable(L, -1) && lua_checkstack(L, 4);
    tl_segment segment = {.kind = TL_SEGMENT_FIELD, .path_key = tl_field_path_key(type, field)};
    for (int locked = 0; locked <= 1; locked++) {
        const tl_ref *ref = tl_part_push(L, parent, locked, &segment, NULL);
        if (!ref) continue;
        lua_pop(L, 1);
        if (!merges) {
            set_ended(ref, ++world->parts.clock);
            continue;
        }
        for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
            end_in_field(L, ref, field->type, tide_field_find(field->type, lua_tostring(L, -2)), true);
    }
}

void tl_end_root_elements(const tl_ref *ref) {
    tl_world *world = ref->world;
    tide_type_id id = ref->root_type;
    const tide_type *type = world->core && tl_may_displace(world, id) ? tide_type_get(world->core, id) : NULL;
    if (!type || !type->has_elements) return;
    tl_ref whole = {.world = world, .owner = ref->owner, .target = ref->target, .root_type = id, .root = ref->root};
    for (size_t i = 0; i < type->field_count; i++) end_in_field(world->keeper, &whole, type, &type->fields[i], false);
}

void tl_end_elements(tl_world *world, tl_root root, tide_type_id type, uint64_t owner) {
    if (tl_may_displace(world, type))
        tl_end_root_elements(&(tl_ref){.world = world, .owner = owner, .root_type = type, .root = (uint8_t)root});
}

void tl_end_link_elements(tl_world *world, tide_entity source, const tide_type *relation, tide_entity target) {
    tl_link_order(relation, &source, &target);
    tl_end_root_elements(
        &(tl_ref){.world = world, .owner = source, .target = target, .root_type = relation->id, .root = TL_LINK});
}

void tl_end_patched_elements(lua_State *L, tl_world *world, const tide_type *type, tide_entity entity) {
    if (!tl_may_displace(world, type->id)) return;
    if (!lua_istable(L, -1)) {
        tl_end_elements(world, TL_COMPONENT, type->id, entity);
        return;
    }
    tl_ref whole = {.world = world, .owner = entity, .root_type = type->id, .root = TL_COMPONENT};
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
        end_in_field(L, &whole, type, tide_field_find(type, lua_tostring(L, -2)), true);
}

// Transactions.

void tl_parts_checkpoint(tl_world *world) {
    world->parts.ended_earlier = world_ended(world);
    world->parts.checkpoint = world->parts.clock;
}

static void roll_back(tl_ref *ref) {
    tl_part *part = tl_part_of(ref);
    uint64_t checkpoint = ref->world->parts.checkpoint;
    ref->version = TL_NEVER;
    if (part->born > checkpoint) {
        if (part->fate == TL_ATTACHED && last_segment(ref)->kind >= TL_SEGMENT_ITEM) part->fate = TL_LOST;
        return;
    }
    if (part->ended > checkpoint) part->ended = part->ended_earlier;
    if (part->fate == TL_DETACHED && part->kept->detached_at > checkpoint) part->fate = TL_ATTACHED;
}

// Gives the parts that are in place again their entries back.
static int enter_again(lua_State *L) {
    const tl_world *world = lua_touserdata(L, 1);
    lua_Integer count = 0;
    lua_newtable(L);
    tl_push_slot(L, world, TL_PARTS);
    for (lua_pushnil(L); lua_next(L, 3); lua_settop(L, 4)) {
        const tl_ref *ref = lua_touserdata(L, -1);
        if (lua_islightuserdata(L, -2) && tl_part_of(ref)->born <= world->parts.checkpoint && is_attached(ref))
            lua_rawseti(L, 2, ++count);
    }
    for (; count; lua_settop(L, 3)) {
        lua_rawgeti(L, 2, count--);
        enter(L, lua_touserdata(L, -1));
    }
    return 0;
}

void tl_parts_rollback(lua_State *L, tl_world *world) {
    lua_State *keeper = world->keeper;
    world->parts.epoch = tl_epoch(world);
    world->parts.ended = world->parts.ended_earlier;
    for (lua_pushnil(keeper); lua_next(keeper, TL_PARTS); lua_pop(keeper, 1)) roll_back(lua_touserdata(keeper, -1));
    lua_pushcfunction(L, enter_again);
    lua_pushlightuserdata(L, world);
    if (lua_pcall(L, 1, 0, 0) == LUA_OK) return;
    lua_pop(L, 1);
    world->parts.ended = ++world->parts.clock; // with no memory to follow them, elements raise
}
