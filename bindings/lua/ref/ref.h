// References. One holds no address: it is a root (an entity's component, a resource or an event) and a path of names
// and keys from there, which each access follows afresh. part.h tells what becomes of one whose value is displaced.
#ifndef TL_REF_H
#define TL_REF_H

#include "type/handle.h"

extern const tl_class tl_ref_class;

typedef enum tl_root { TL_COMPONENT, TL_RESOURCE, TL_EVENT } tl_root;

typedef enum tl_step_kind {
    TL_STEP_FIELD, // of a struct
    TL_STEP_SLOT,  // of an array
    TL_STEP_ITEM,  // of a list; this and those below lead to elements, which can be displaced
    TL_STEP_CASE,
    TL_STEP_INTEGER_KEY,
    TL_STEP_STRING_KEY, // also an enum's
} tl_step_kind;

typedef struct tl_step {
    tl_step_kind kind;
    uint32_t length;         // of a string key
    uint64_t place_key;      // tells it from its siblings: an index, an integer key, or the hash of a name or a string
    const tide_field *field; // as of the reference's `version`
    union {
        const char *name; // of a field or a case, from tl_intern
        int64_t index;    // from zero; or an integer key; or where a string key begins, after the last step
    } as;
} tl_step;

// `depth` steps follow it. If there are any, a tl_part and the bytes of their string keys come next.
typedef struct tl_ref {
    const tl_class *of;
    tl_world *world;
    uint64_t owner; // the entity, the event's number, or zero. Store here to aim a reference of depth zero anew.
    tide_type_id root_type;
    uint8_t root; // tl_root
    uint8_t depth;
    bool locked;           // it came from a readonly term or an event
    bool readonly;         // `locked`, or an attribute on the way; as of `version`
    uint64_t version;      // of the world's types when the four below and `readonly` were worked out
    const tl_type *handle; // of the place
    const tide_type *type; // the same
    uint32_t offset;       // from the root, if `direct`
    bool direct;           // the way leads through struct fields and array slots only, and it has not been cut loose
    bool unwatched;        // see tl_ref_lend
    char *row;
    const size_t *lease;
} tl_ref;

static inline tl_ref *tl_to_ref(lua_State *L, int index) { return (tl_ref *)tl_test(L, index, &tl_ref_class); }

// Pushes a reference to a whole component, resource or event, there or not. An event's is always readonly.
tl_ref *tl_ref_push(lua_State *L, tl_world *world, tl_root root, uint64_t owner, tide_type_id type, bool readonly);

// Lets a reference of depth zero use its component's address, `row`, in place of a look-up until the batch's limit
// drops. Stores do so too if they need no change mark. The loan must be ended before the batch is.
static inline void tl_ref_lend(tl_ref *ref, const tide_batch *batch, void *row, bool unwatched) {
    ref->lease = ref->version == *ref->world->types_version ? &batch->limit : NULL;
    ref->row = (char *)row;
    ref->unwatched = unwatched;
}

static inline void tl_ref_end_loan(tl_ref *ref) { ref->lease = NULL; }

typedef struct tl_place {
    const tide_type *type;
    void *value;
    bool readonly; // also if the value is the copy that a loose reference keeps
} tl_place;

// Brings the reference up to date with the world's types. False if they have no such path any more.
bool tl_ref_bind(const tl_ref *ref);

// The type that it leads to, or NULL if it cannot be bound.
const tide_type *tl_ref_type(const tl_ref *ref);

// Where the reference leads now, with no change mark. False if nowhere. Runs no Lua code and never raises.
bool tl_ref_find(const tl_ref *ref, tl_place *place);

// The same, but raising with the cause. The second also refuses what is readonly.
tl_place tl_ref_read(lua_State *L, const tl_ref *ref);
tl_place tl_ref_writable(lua_State *L, const tl_ref *ref);

// Marks a place that was just found as changed, and finds it for writing. False, with tide_error, if it cannot.
bool tl_ref_mark(const tl_ref *ref, tl_place *place);

bool tl_ref_same_place(const tl_ref *a, const tl_ref *b);

// Whether a script gets a reference to a value of this type, and not a copy.
static inline bool tl_reads_as_reference(const tide_type *type) {
    return type->kind > TIDE_ANY && type->kind != TIDE_KIND_ENUM && !(type->kind == TIDE_KIND_OPAQUE && type->proxy);
}

struct tl_text;

// Raises for a write through a reference whose place, or a child of it, is readonly.
struct tl_trail;
TL_NORETURN void tl_raise_readonly(lua_State *L, const tl_ref *ref, const struct tl_trail *trail);

// Appends the path, such as "Bag.items[2].count", and why a reference that leads nowhere does so.
void tl_ref_add_path(struct tl_text *text, const tl_ref *ref);
void tl_ref_add_miss(struct tl_text *text, const tl_ref *ref);

// One step down from a reference, and what lies there.
typedef struct tl_child {
    tl_step step;
    const char *key; // the bytes of a string key, and a zero; Lua must keep them
    const tide_type *type;
    void *value; // NULL if there is nothing
    bool readonly;
    bool interned; // the name of a field or a case is from tl_intern
} tl_child;

// Pushes a reference to a child that is there.
void tl_ref_push_child(lua_State *L, const tl_ref *parent, const tl_child *child);

// Whether the reference has been cut loose from its place, or has ended.
bool tl_ref_is_loose(const tl_ref *ref);

// Every operation that changes what a reference means, by overwriting, moving or removing a value that reads as one,
// calls this once before it changes anything. It may allocate and raise.
void tl_before_displace(lua_State *L, tl_world *world);

// False only if no reference has ever led inside a root of this type, so that overwriting in one affects none.
bool tl_may_displace(const tl_world *world, tide_type_id root_type);

// The `place_key` of a field or a case, which it keeps when it is renamed.
uint64_t tl_field_place_key(const tide_type *type, const tide_field *field);

// Pushes what `get` gives for a component that is there: a reference, or true for a tag.
static inline void tl_component_push(lua_State *L, tl_world *world, tide_entity entity, const tide_type *type,
                                     bool readonly) {
    if (type->field_count)
        tl_ref_push(L, world, TL_COMPONENT, entity, type->id, readonly);
    else
        lua_pushboolean(L, true);
}

#endif
