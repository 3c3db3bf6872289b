// References. One holds no address: it is a root (a component, a resource, an event or a link) and a path of names
// and keys from there, which each access follows afresh. part.h tells what becomes of one whose value is displaced.
#ifndef TL_REF_H
#define TL_REF_H

#include "state/message.h"

// Pushes a reference to a whole component, resource or event, there or not. An event's is always readonly.
tl_ref *tl_ref_push(lua_State *L, tl_world *world, tl_root root, uint64_t owner, tide_type_id type, bool readonly);

// Pushes what `linked` gives for a link that is there: a reference, or true if the relation has no fields.
void tl_link_push(lua_State *L, tl_world *world, tide_entity source, const tide_type *relation, tide_entity target);

// Both ways of naming a symmetric link lead to one value, so its references have the lower id as their source.
static inline void tl_link_order(const tide_type *relation, tide_entity *source, tide_entity *target) {
    if (!relation->attributes.symmetric || *source <= *target) return;
    tide_entity lower = *target;
    *target = *source;
    *source = lower;
}

// The entity whose component a query's argument is.
static inline tide_entity tl_owner_via(const tide_world *core, tide_type_id via, tide_entity entity) {
    return via ? tide_target_id(core, entity, via) : entity;
}

// Lets a reference of depth zero use its component's address, `row`, in place of a look-up until the batch's limit
// drops. Stores do so too if they need no change mark. The loan must be ended before the batch is.
static inline void tl_ref_lend(tl_ref *ref, const tide_batch *batch, void *row, bool unwatched) {
    ref->lease = ref->version == *ref->world->types_version ? &batch->limit : NULL;
    ref->row = (char *)row;
    ref->unwatched = unwatched;
}

static inline void tl_ref_end_loan(tl_ref *ref) { ref->lease = NULL; }

typedef struct tl_location {
    const tide_type *type;
    void *value;
    bool readonly; // also if the value is the copy that a loose reference keeps
} tl_location;

// A map's key. A string's bytes stay Lua's.
typedef union tl_map_key {
    int64_t integer;
    tide_string string;
} tl_map_key;

// Brings the reference up to date with the world's types. False if they have no such path any more.
bool tl_ref_bind(const tl_ref *ref);

// The type that it leads to, or NULL if it cannot be bound.
const tide_type *tl_ref_type(const tl_ref *ref);

// Where the reference leads now, with no change mark. False if nowhere. Runs no Lua code and never raises.
bool tl_ref_find(const tl_ref *ref, tl_location *location);

// The same, but raising with the cause. The second also refuses what is readonly.
tl_location tl_ref_read(lua_State *L, const tl_ref *ref);
tl_location tl_ref_writable(lua_State *L, const tl_ref *ref);

// Marks a place that was just found as changed, and finds it for writing. False, with tide_error, if it cannot.
bool tl_ref_mark(const tl_ref *ref, tl_location *location);

bool tl_ref_same_location(const tl_ref *a, const tl_ref *b);

// The field with that name, or else the one that was renamed from it, or NULL.
const tide_field *tl_field_or_heir(const tide_type *type, const char *name);

// Whether a script gets a reference to a value of this type, and not a copy.
static inline bool tl_reads_as_reference(const tide_type *type) {
    if (type->kind == TIDE_KIND_STRUCT) return !tide_vector_size(type);
    return type->kind > TIDE_ANY && type->kind != TIDE_KIND_ENUM && !(type->kind == TIDE_KIND_OPAQUE && type->proxy);
}

// Whether a part can lead to an element of this type, which may be NULL. A vector's is held only by vectors read there.
static inline bool tl_element_has_part(const tide_type *type) {
    return type && (type->kind == TIDE_KIND_STRUCT || tl_reads_as_reference(type));
}

// Raises for a write through a reference whose place, or a child of it, is readonly.
TL_NORETURN void tl_raise_readonly(lua_State *L, const tl_ref *ref, const tl_trail *trail);

// Appends the reason why the reference points at nothing.
void tl_ref_add_miss(tl_text *text, const tl_ref *ref);

// One segment down from a reference, and what lies there.
typedef struct tl_child {
    tl_segment segment;
    const char *key; // the bytes of a string key, and a zero; Lua must keep them
    const tide_type *type;
    void *value; // NULL if there is nothing
    bool readonly;
    bool interned; // the name of a field or a case is from tl_intern
} tl_child;

// Pushes a reference to a child that is there.
void tl_ref_push_child(lua_State *L, const tl_ref *parent, const tl_child *child);

// Whether the reference has been cut loose from its place, or has ended.
bool tl_ref_is_detached(const tl_ref *ref);

// False only if no reference has ever led inside a root of this type, so that overwriting in one affects none.
bool tl_may_displace(const tl_world *world, tide_type_id root_type);

// Pushes what `get` gives for a component that is there: a reference, or true for a tag.
static inline void tl_component_push(lua_State *L, tl_world *world, tide_entity entity, const tide_type *type,
                                     bool readonly) {
    if (type->field_count)
        tl_ref_push(L, world, TL_COMPONENT, entity, type->id, readonly);
    else
        lua_pushboolean(L, true);
}

#endif
