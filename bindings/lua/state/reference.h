// The memory layout of a reference. It is below ref/ because error messages print the paths of references.
#ifndef TL_REFERENCE_H
#define TL_REFERENCE_H

#include "state/handle.h"

extern const tl_class tl_ref_class;

typedef enum tl_root { TL_COMPONENT, TL_RESOURCE, TL_EVENT, TL_LINK } tl_root;

typedef enum tl_segment_kind {
    TL_SEGMENT_FIELD, // of a struct
    TL_SEGMENT_SLOT,  // of an array
    TL_SEGMENT_ITEM,  // of a list; this and those below lead to elements, which can be displaced
    TL_SEGMENT_CASE,
    TL_SEGMENT_INTEGER_KEY,
    TL_SEGMENT_STRING_KEY, // also an enum's
} tl_segment_kind;

typedef struct tl_segment {
    tl_segment_kind kind;
    uint32_t length;         // of a string key
    uint64_t path_key;       // tells it from its siblings: an index, an integer key, or the hash of a name or a string
    const tide_field *field; // as of the reference's `version`
    union {
        const char *name; // of a field or a case, from tl_intern
        int64_t index;    // from zero; or an integer key; or where a string key begins, after the last segment
    } as;
} tl_segment;

// `depth` segments follow it. If there are any, a tl_part and the bytes of their string keys come next.
typedef struct tl_ref {
    const tl_class *of;
    tl_world *world;
    uint64_t owner;     // the entity, the event's number, or zero. Store here to aim a reference of depth zero anew.
    tide_entity target; // of a link, whose source is the owner; otherwise zero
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

// Lies between the segments of a reference that has some and the bytes of its keys.
typedef struct tl_part {
    tl_ref *parent; // NULL at depth one, and in an event
    struct tl_kept *kept;
    tl_ref *next_displaced;
    uint64_t key;           // the hash of its path
    uint64_t born, ended;   // `ended` is when the elements below it last ended
    uint64_t ended_earlier; // what that was at the last checkpoint
    uint32_t reach;         // zero if it never had a child; otherwise above the index of each
    uint8_t fate;           // tl_fate
    bool of_vector;         // it leads to a vector, so no script holds it
} tl_part;

static inline tl_segment *tl_segments_of(const tl_ref *ref) { return (tl_segment *)(ref + 1); }
static inline tl_part *tl_part_of(const tl_ref *ref) { return (tl_part *)(tl_segments_of(ref) + ref->depth); }
static inline char *tl_keys_of(const tl_ref *ref) { return (char *)(tl_part_of(ref) + 1); }

// The bytes of a segment's string key, or NULL.
static inline const char *tl_key_bytes(const tl_ref *ref, const tl_segment *segment) {
    return segment->kind == TL_SEGMENT_STRING_KEY ? tl_keys_of(ref) + segment->as.index : NULL;
}

#endif
