// References. One holds no address: it is a root (an entity's component, a resource or an event) and a path of names
// and keys from there, which each access follows afresh. A child copies its parent's path and never points to it.
#ifndef TL_REF_H
#define TL_REF_H

#include "handle.h"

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
    size_t length; // of a string key
    union {
        const char *name; // of a field or a case, from tl_intern
        int64_t index;    // from zero; or an integer key; or where a string key begins, after the last step
    } as;
} tl_step;

// `depth` steps follow it, and then the bytes of their string keys.
typedef struct tl_ref {
    const tl_class *of;
    tl_world *world;
    uint64_t owner; // the entity, the event's number, or zero. Store here to aim a reference of depth zero anew.
    tide_type_id root_type;
    uint8_t root; // tl_root
    uint8_t depth;
    bool locked;      // it came from a readonly term or an event
    bool readonly;    // `locked`, or an attribute on the way; as of `version`
    uint64_t version; // of the world's types when the three below and `readonly` were worked out
    tl_type *handle;  // of the place
    uint32_t offset;  // from the root, if `direct`
    bool direct;      // the way leads through struct fields and array slots only
    uint64_t ticket;  // of the last element on the path; see ticket.h
} tl_ref;

static inline tl_ref *tl_to_ref(lua_State *L, int index) { return (tl_ref *)tl_test(L, index, &tl_ref_class); }

// Pushes a reference to a whole component, resource or event, there or not. An event's is always readonly.
tl_ref *tl_ref_push(lua_State *L, tl_world *world, tl_root root, uint64_t owner, tide_type_id type, bool readonly);

typedef struct tl_place {
    const tide_type *type;
    void *value;
    bool readonly;
} tl_place;

// Where the reference leads now, with no change mark. False if nowhere. Runs no Lua code and never raises.
bool tl_ref_find(const tl_ref *ref, tl_place *place);

#endif
