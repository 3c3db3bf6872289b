// Making references, and following their paths. What a path's names mean is worked out again whenever types change.
#include "ref/ref.h"

#include "ref/part.h"
#include "state/scalar.h"

#include "private/direct.h"

tl_ref *tl_ref_push(lua_State *L, tl_world *world, tl_root root, uint64_t owner, tide_type_id type, bool readonly) {
    tl_ref *ref = lua_newuserdatauv(L, sizeof *ref, 0);
    tl_push_slot(L, world, TL_REF_METATABLE);
    lua_setmetatable(L, -2);
    const tl_type *handle = tl_handle_cached(world, type);
    readonly = readonly || root == TL_EVENT;
    *ref = (tl_ref){
        .of = &tl_ref_class,
        .world = world,
        .owner = owner,
        .root_type = type,
        .root = (uint8_t)root,
        .locked = readonly,
        .readonly = readonly || (handle && handle->type->attributes.readonly),
        .version = handle ? handle->version : TL_NEVER,
        .handle = handle ? handle : &tl_blank_handle,
        .type = handle ? handle->type : NULL,
        .direct = true,
    };
    return ref;
}

void tl_link_push(lua_State *L, tl_world *world, tide_entity source, const tide_type *relation, tide_entity target) {
    tl_link_order(relation, &source, &target);
    if (relation->field_count)
        tl_ref_push(L, world, TL_LINK, source, relation->id, false)->target = target;
    else
        lua_pushboolean(L, true);
}

const tide_field *tl_field_or_heir(const tide_type *type, const char *name) {
    const tide_field *field = tide_field_find(type, name);
    for (size_t i = 0; !field && i < type->field_count; i++) {
        const char *was = type->fields[i].attributes.was;
        if (was && strcmp(was, name) == 0) field = &type->fields[i];
    }
    return field;
}

// The type that a segment leads to from `type`, or NULL if a migration has taken the way away.
static const tide_type *bind_segment(tl_segment *segment, const tide_type *type) {
    switch (segment->kind) {
    case TL_SEGMENT_FIELD:
    case TL_SEGMENT_CASE:
        if (type->kind != (segment->kind == TL_SEGMENT_FIELD ? TIDE_KIND_STRUCT : TIDE_KIND_VARIANT)) return NULL;
        if (!(segment->field = tl_field_or_heir(type, segment->as.name))) return NULL;
        segment->path_key = tl_field_path_key(type, segment->field);
        return segment->field->type;
    case TL_SEGMENT_SLOT:
    case TL_SEGMENT_ITEM:
        if (type->kind != TIDE_KIND_ARRAY && type->kind != TIDE_KIND_LIST) return NULL;
        return type->element;
    default: return type->kind == TIDE_KIND_MAP ? type->element : NULL;
    }
}

// A loose reference starts from the copy, which is of no use once its type has been replaced.
static const tide_type *first_type(const tl_ref *ref, const tl_ref *detached) {
    const tl_kept *kept = detached ? tl_part_of(detached)->kept : NULL;
    const tide_type *type = tide_type_get(ref->world->core, kept ? kept->type_id : ref->root_type);
    return type && (kept ? type->serial == kept->type_serial : type->kind == TIDE_KIND_STRUCT) ? type : NULL;
}

TL_COLD static bool bind(tl_ref *ref) {
    const tl_ref *detached = NULL;
    ref->version = TL_NEVER;
    if (!ref->world->core) return false;
    ref->direct = tl_part_is_valid(ref, &detached) && !detached;
    const tide_type *type = first_type(ref, detached);
    if (!type) return false;
    ref->readonly = ref->locked || type->attributes.readonly;
    ref->offset = 0;
    for (tl_segment *segment = tl_segments_of(ref) + (detached ? detached->depth : 0);
         segment < tl_segments_of(ref) + ref->depth; segment++) {
        const tide_type *outer = type;
        if (!(type = bind_segment(segment, outer))) return false;
        if (segment->kind == TL_SEGMENT_FIELD)
            ref->offset += (uint32_t)segment->field->offset;
        else if (segment->kind == TL_SEGMENT_SLOT && (size_t)segment->as.index < outer->length)
            ref->offset += (uint32_t)((size_t)segment->as.index * type->size);
        else
            ref->direct = false;
        if (type->attributes.readonly || (segment->field && segment->field->attributes.readonly)) ref->readonly = true;
    }
    if (ref->depth && !(tl_part_of(ref)->of_vector ? tide_vector_size(type) : tl_reads_as_reference(type)))
        return false;
    const tl_type *handle = tl_handle_cached(ref->world, type->id);
    ref->handle = handle ? handle : &tl_blank_handle;
    ref->type = type;
    ref->version = *ref->world->types_version;
    return true;
}

static bool is_bound(const tl_ref *ref) { return ref->version == *ref->world->types_version || bind((tl_ref *)ref); }

bool tl_ref_bind(const tl_ref *ref) { return is_bound(ref); }

const tide_type *tl_ref_type(const tl_ref *ref) { return is_bound(ref) ? ref->type : NULL; }

static const void *root_of(const tl_ref *ref) {
    const tide_world *core = ref->world->core;
    if (ref->root == TL_COMPONENT) return tide_get_id(core, ref->owner, ref->root_type);
    if (ref->root == TL_RESOURCE) return tide_get_resource_id(core, ref->root_type);
    if (ref->root == TL_LINK) return tide_linked_id(core, ref->owner, ref->root_type, ref->target);
    return tide_event_get(core, ref->root_type, ref->owner);
}

static void *find_in_map(const tl_ref *ref, const tl_segment *segment, const tide_type *type, const void *map) {
    tl_map_key key;
    tide_kind kind = type->key->kind;
    if (segment->kind == TL_SEGMENT_INTEGER_KEY) {
        if (!tl_is_scalar_kind(kind) || !tl_integer_fits(kind, segment->as.index)) return NULL;
        tl_scalar_store(&key, kind, (tl_scalar){segment->as.index});
    } else if (kind == TIDE_STRING) {
        key.string = (tide_string){tl_key_bytes(ref, segment), segment->length};
    } else {
        const tide_member *member =
            kind == TIDE_KIND_ENUM ? tide_member_find(type->key, tl_key_bytes(ref, segment)) : NULL;
        if (!member) return NULL;
        tl_scalar_store(&key, type->key->element->kind, (tl_scalar){member->value});
    }
    return tide_map_find(type, map, &key);
}

// Follows the segments from the one at `depth` on.
static bool walk(const tl_ref *ref, size_t depth, const tide_type *type, const void *start, tl_location *location) {
    char *value = (char *)start;
    for (const tl_segment *segment = tl_segments_of(ref) + depth; value && segment < tl_segments_of(ref) + ref->depth;
         segment++) {
        if (segment->kind == TL_SEGMENT_CASE && tide_variant_case(type, value) != segment->field) return false;
        if (segment->field)
            value += segment->field->offset;
        else if (segment->kind <= TL_SEGMENT_ITEM)
            value = tide_list_at(type, value, (size_t)segment->as.index);
        else
            value = find_in_map(ref, segment, type, value);
        type = segment->field ? segment->field->type : type->element;
    }
    *location = (tl_location){type, value, ref->readonly || depth};
    return value;
}

static inline bool walk_from_root(const tl_ref *ref, const void *root, tl_location *location) {
    if (!ref->direct) return walk(ref, 0, tide_type_get(ref->world->core, ref->root_type), root, location);
    *location = (tl_location){ref->type, root ? (char *)root + ref->offset : NULL, ref->readonly};
    return root;
}

bool tl_ref_find(const tl_ref *ref, tl_location *location) {
    const tl_ref *detached = NULL;
    if (!is_bound(ref) || (!ref->direct && !tl_part_is_valid(ref, &detached))) return false;
    if (!detached) return walk_from_root(ref, root_of(ref), location);
    return walk(ref, detached->depth, tl_part_of(detached)->kept->type, tl_part_of(detached)->kept->value, location);
}

void tl_ref_add_miss(tl_text *text, const tl_ref *ref) {
    const tide_world *core = ref->world->core;
    unsigned long long owner = ref->owner;
    const char *advice = "copy what you need first";
    tl_text_add(text, "this ");
    tl_ref_add_path(text, ref);
    if (core && ref->root == TL_RESOURCE && is_bound(ref) && !root_of(ref))
        advice = "world:set_resource makes it again";
    if (!core)
        tl_text_add(text, " belonged to a world that is closed");
    else if (!is_bound(ref))
        tl_text_add(text, " no longer exists, since its type has changed");
    else if (root_of(ref))
        tl_text_add(text, " was overwritten, moved or removed");
    else if (ref->root == TL_RESOURCE)
        tl_text_add(text, " belonged to a resource that was removed, or that a load or a restore left out");
    else if (ref->root == TL_LINK)
        tl_text_add(text, " belonged to a link from entity %llu to entity %llu, which is gone", owner,
                    (unsigned long long)ref->target);
    else if (ref->root == TL_EVENT)
        tl_text_add(text, " belonged to an event that every system has seen");
    else if (tide_alive(core, ref->owner))
        tl_text_add(text, " belonged to entity %llu, which no longer has it", owner);
    else
        tl_text_add(text, " belonged to entity %llu, which was destroyed", owner);
    tl_text_add(text, "; %s", advice);
}

TL_COLD TL_NORETURN static void raise_miss(lua_State *L, const tl_ref *ref) {
    tl_text text;
    tl_text_clear(&text);
    tl_ref_add_miss(&text, ref);
    tl_raise(L, "%s", text.data);
}

tl_location tl_ref_read(lua_State *L, const tl_ref *ref) {
    tl_location location;
    if (!tl_ref_find(ref, &location)) raise_miss(L, ref);
    return location;
}

void tl_raise_readonly(lua_State *L, const tl_ref *ref, const tl_trail *trail) {
    if (!tl_ref_is_detached(ref)) tl_raise_at(L, trail, " is readonly");
    tl_text path;
    tl_text_clear(&path);
    tl_ref_add_path(&path, ref);
    tl_raise(L,
             "this %s was overwritten, moved or removed, and its old value cannot be written; "
             "index the value where it is now, or change an ecs.copy of it",
             path.data);
}

tl_location tl_ref_writable(lua_State *L, const tl_ref *ref) {
    tl_location location = tl_ref_read(L, ref);
    if (location.readonly) tl_raise_readonly(L, ref, &(tl_trail){.ref = ref});
    return location;
}

bool tl_ref_mark(const tl_ref *ref, tl_location *location) {
    tide_world *core = ref->world->core;
    if (ref->root == TL_LINK)
        return walk_from_root(ref, tide_edit_link_id(core, ref->owner, ref->root_type, ref->target), location);
    return walk_from_root(ref,
                          ref->root == TL_COMPONENT ? tide_edit_now(core, ref->owner, ref->root_type)
                                                    : tide_edit_resource_id(core, ref->root_type),
                          location);
}

static bool same_segment(const tl_ref *a, const tl_ref *b, size_t at) {
    const tl_segment *left = &tl_segments_of(a)[at], *right = &tl_segments_of(b)[at];
    if (left->kind != right->kind) return false;
    if (left->kind == TL_SEGMENT_FIELD || left->kind == TL_SEGMENT_CASE)
        return is_bound(a) && is_bound(b) ? left->field == right->field : left->as.name == right->as.name;
    if (left->kind != TL_SEGMENT_STRING_KEY) return left->as.index == right->as.index;
    return left->length == right->length && memcmp(tl_key_bytes(a, left), tl_key_bytes(b, right), left->length) == 0;
}

// The two parts of one place, of which one is `locked`, are cut at the same moment.
static bool detached_together(const tl_ref *a, const tl_ref *b) {
    return a && b ? tl_part_of(a)->kept->detached_at == tl_part_of(b)->kept->detached_at : a == b;
}

bool tl_ref_same_location(const tl_ref *a, const tl_ref *b) {
    bool same = a->world == b->world && a->root == b->root && a->root_type == b->root_type && a->owner == b->owner &&
                a->target == b->target && a->depth == b->depth;
    const tl_ref *left = NULL, *right = NULL;
    same = same &&
           (a == b || (tl_part_is_valid(a, &left) && tl_part_is_valid(b, &right) && detached_together(left, right)));
    for (size_t at = 0; same && at < a->depth; at++) same = same_segment(a, b, at);
    return same;
}
