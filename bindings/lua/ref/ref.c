// Making references, and following their paths. What a path's names mean is worked out again whenever types change.
#include "ref/ref.h"

#include "state/message.h"
#include "ref/part.h"
#include "state/scalar.h"
#include "value/write.h"

const tl_class tl_ref_class = {"reference", NULL};

tl_ref *tl_ref_push(lua_State *L, tl_world *world, tl_root root, uint64_t owner, tide_type_id type, bool readonly) {
    tl_ref *ref = lua_newuserdatauv(L, sizeof *ref, 0);
    tl_push_slot(L, world, TL_REF_METATABLE);
    lua_setmetatable(L, -2);
    const tl_type *handle = tl_handle_at_hand(world, type);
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

uint64_t tl_field_place_key(const tide_type *type, const tide_field *field) {
    const char *was = field->attributes.was;
    return tide_name_hash(was && !tide_field_find(type, was) ? was : field->name);
}

static const tide_field *field_or_heir(const tide_type *type, const char *name) {
    const tide_field *field = tide_field_find(type, name);
    for (size_t i = 0; !field && i < type->field_count; i++) {
        const char *was = type->fields[i].attributes.was;
        if (was && strcmp(was, name) == 0) field = &type->fields[i];
    }
    return field;
}

// The type that a step leads to from `type`, or NULL if a migration has taken the way away.
static const tide_type *bind_step(tl_step *step, const tide_type *type) {
    switch (step->kind) {
    case TL_STEP_FIELD:
    case TL_STEP_CASE:
        if (type->kind != (step->kind == TL_STEP_FIELD ? TIDE_KIND_STRUCT : TIDE_KIND_VARIANT)) return NULL;
        if (!(step->field = field_or_heir(type, step->as.name))) return NULL;
        step->place_key = tl_field_place_key(type, step->field);
        return step->field->type;
    case TL_STEP_SLOT:
    case TL_STEP_ITEM:
        if (type->kind != TIDE_KIND_ARRAY && type->kind != TIDE_KIND_LIST) return NULL;
        return type->element;
    default: return type->kind == TIDE_KIND_MAP ? type->element : NULL;
    }
}

// A loose reference starts from the copy, which is of no use once its type has been replaced.
static const tide_type *first_type(const tl_ref *ref, const tl_ref *loose) {
    const tl_kept *kept = loose ? tl_part_of(loose)->kept : NULL;
    const tide_type *type = tide_type_get(ref->world->core, kept ? kept->type_id : ref->root_type);
    return type && (kept ? type->serial == kept->type_serial : type->kind == TIDE_KIND_STRUCT) ? type : NULL;
}

TL_COLD static bool bind(tl_ref *ref) {
    const tl_ref *loose = NULL;
    ref->version = TL_NEVER;
    if (!ref->world->core) return false;
    ref->direct = tl_part_holds(ref, &loose) && !loose;
    const tide_type *type = first_type(ref, loose);
    if (!type) return false;
    ref->readonly = ref->locked || type->attributes.readonly;
    ref->offset = 0;
    for (tl_step *step = tl_steps_of(ref) + (loose ? loose->depth : 0); step < tl_steps_of(ref) + ref->depth; step++) {
        const tide_type *outer = type;
        if (!(type = bind_step(step, outer))) return false;
        if (step->kind == TL_STEP_FIELD)
            ref->offset += (uint32_t)step->field->offset;
        else if (step->kind == TL_STEP_SLOT && (size_t)step->as.index < outer->length)
            ref->offset += (uint32_t)((size_t)step->as.index * type->size);
        else
            ref->direct = false;
        if (type->attributes.readonly || (step->field && step->field->attributes.readonly)) ref->readonly = true;
    }
    if (!tl_reads_as_reference(type)) return false;
    const tl_type *handle = tl_handle_at_hand(ref->world, type->id);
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
    return tide_event_get(core, ref->root_type, ref->owner);
}

static void *find_in_map(const tl_ref *ref, const tl_step *step, const tide_type *type, const void *map) {
    tl_map_key key;
    tide_kind kind = type->key->kind;
    if (step->kind == TL_STEP_INTEGER_KEY) {
        if (!tl_is_scalar_kind(kind) || !tl_integer_fits(kind, step->as.index)) return NULL;
        tl_scalar_store(&key, kind, (tl_scalar){step->as.index});
    } else if (kind == TIDE_STRING) {
        key.string = (tide_string){tl_key_bytes(ref, step), step->length};
    } else {
        const tide_member *member =
            kind == TIDE_KIND_ENUM ? tide_member_find(type->key, tl_key_bytes(ref, step)) : NULL;
        if (!member) return NULL;
        tl_scalar_store(&key, type->key->element->kind, (tl_scalar){member->value});
    }
    return tide_map_find(type, map, &key);
}

// Follows the steps from the one at `depth` on.
static bool walk(const tl_ref *ref, size_t depth, const tide_type *type, const void *start, tl_place *place) {
    char *value = (char *)start;
    for (const tl_step *step = tl_steps_of(ref) + depth; value && step < tl_steps_of(ref) + ref->depth; step++) {
        if (step->kind == TL_STEP_CASE && tide_variant_case(type, value) != step->field) return false;
        if (step->field)
            value += step->field->offset;
        else if (step->kind <= TL_STEP_ITEM)
            value = tide_list_at(type, value, (size_t)step->as.index);
        else
            value = find_in_map(ref, step, type, value);
        type = step->field ? step->field->type : type->element;
    }
    *place = (tl_place){type, value, ref->readonly || depth};
    return value;
}

static inline bool walk_from_root(const tl_ref *ref, const void *root, tl_place *place) {
    if (!ref->direct) return walk(ref, 0, tide_type_get(ref->world->core, ref->root_type), root, place);
    *place = (tl_place){ref->type, root ? (char *)root + ref->offset : NULL, ref->readonly};
    return root;
}

bool tl_ref_find(const tl_ref *ref, tl_place *place) {
    const tl_ref *loose = NULL;
    if (!is_bound(ref) || (!ref->direct && !tl_part_holds(ref, &loose))) return false;
    if (!loose) return walk_from_root(ref, root_of(ref), place);
    return walk(ref, loose->depth, tl_part_of(loose)->kept->type, tl_part_of(loose)->kept->value, place);
}

void tl_ref_add_path(tl_text *text, const tl_ref *ref) {
    const tide_type *type = ref->world->core ? tide_type_get(ref->world->core, ref->root_type) : NULL;
    tl_text_add(text, "%s", type ? type->name : "value");
    for (const tl_step *step = tl_steps_of(ref); step < tl_steps_of(ref) + ref->depth; step++) {
        if (step->kind == TL_STEP_FIELD || step->kind == TL_STEP_CASE) {
            tl_text_add(text, ".%s", step->as.name);
        } else if (step->kind == TL_STEP_STRING_KEY) {
            tl_text_add(text, "[");
            tl_text_add_string(text, tl_key_bytes(ref, step), step->length);
            tl_text_add(text, "]");
        } else {
            tl_text_add(text, "[%lld]", (long long)step->as.index + (step->kind != TL_STEP_INTEGER_KEY));
        }
    }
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

tl_place tl_ref_read(lua_State *L, const tl_ref *ref) {
    tl_place place;
    if (!tl_ref_find(ref, &place)) raise_miss(L, ref);
    return place;
}

void tl_raise_readonly(lua_State *L, const tl_ref *ref, const tl_trail *trail) {
    if (!tl_ref_is_loose(ref)) tl_raise_at(L, trail, " is readonly");
    tl_text path;
    tl_text_clear(&path);
    tl_ref_add_path(&path, ref);
    tl_raise(L,
             "this %s was overwritten, moved or removed, and its old value cannot be written; "
             "index the value where it is now, or change an ecs.copy of it",
             path.data);
}

tl_place tl_ref_writable(lua_State *L, const tl_ref *ref) {
    tl_place place = tl_ref_read(L, ref);
    if (place.readonly) tl_raise_readonly(L, ref, &(tl_trail){.ref = ref});
    return place;
}

bool tl_ref_mark(const tl_ref *ref, tl_place *place) {
    tide_world *core = ref->world->core;
    return walk_from_root(ref,
                          ref->root == TL_COMPONENT ? tide_edit_id(core, ref->owner, ref->root_type)
                                                    : tide_edit_resource_id(core, ref->root_type),
                          place);
}

void tl_before_displace(lua_State *L, tl_world *world) { (void)L, (void)world; }

static bool same_step(const tl_ref *a, const tl_ref *b, size_t at) {
    const tl_step *left = &tl_steps_of(a)[at], *right = &tl_steps_of(b)[at];
    if (left->kind != right->kind) return false;
    if (left->kind == TL_STEP_FIELD || left->kind == TL_STEP_CASE)
        return is_bound(a) && is_bound(b) ? left->field == right->field : left->as.name == right->as.name;
    if (left->kind != TL_STEP_STRING_KEY) return left->as.index == right->as.index;
    return left->length == right->length && memcmp(tl_key_bytes(a, left), tl_key_bytes(b, right), left->length) == 0;
}

// The two parts of one place, of which one is `locked`, are cut at the same moment.
static bool same_cut(const tl_ref *a, const tl_ref *b) {
    return a && b ? tl_part_of(a)->kept->cut_at == tl_part_of(b)->kept->cut_at : a == b;
}

bool tl_ref_same_place(const tl_ref *a, const tl_ref *b) {
    bool same = a->world == b->world && a->root == b->root && a->root_type == b->root_type && a->owner == b->owner &&
                a->depth == b->depth;
    const tl_ref *left = NULL, *right = NULL;
    same = same && (a == b || (tl_part_holds(a, &left) && tl_part_holds(b, &right) && same_cut(left, right)));
    for (size_t at = 0; same && at < a->depth; at++) same = same_step(a, b, at);
    return same;
}
