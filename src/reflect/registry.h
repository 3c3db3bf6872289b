// The *registry* holds the types of one world. Each id has a *slot*, which points at the current version of its type.
// The *journal* lists the changes to slots, and keeps the old versions alive so that the changes can be undone.
//
//     ids (by name) --> slots[id] --> tide_type, the current version
//     journal           {id, before} --> tide_type, a replaced version
//
// A tide_type never changes. Declaring a name again installs a new version under the same id, and a new version of
// every type that nests it. An id belongs to its name, until a type with that name as its `was` takes it over.
#ifndef TIDE_REFLECT_REGISTRY_H
#define TIDE_REFLECT_REGISTRY_H

#include "base/lookup.h"

#include <tide/type.h>

typedef struct td_registry td_registry;

// The tag of the entities that are disabled or lie below one (world/hiding.h). No public call gives it or takes it.
enum { TD_HIDDEN = 30 };

// Every tide_type is the first member of one of these.
typedef struct td_type {
    tide_type type;
    td_heap *heap;
    td_registry *registry;
    void *initial;        // the default value, constructed
    uint64_t *field_keys; // one for each field, which it keeps when renamed
    td_atomic references; // by the registry, its journal, the types that nest it, and td_type_retain
    size_t bytes;         // of the block that holds all this
    size_t given_align;   // as declared, or zero
    td_lookup names;      // of the fields or members, if there are many
    unsigned depth;       // zero for a built-in type
    bool unnamed;         // a container that is known by its shape
    bool bitwise_move;    // no `move` hook inside
    bool bitwise_default; // a memcpy of `initial` constructs one
    bool has_transient;   // a field somewhere inside
    bool remap_allocates; // entities lie behind a proxy or in the keys of a host's map
    bool remap_by_proxy;  // its own entities show only in its proxy
} td_type;

typedef struct td_type_slot {
    const tide_type *type;       // NULL if the name is not declared now
    const char *name;            // owned
    tide_type_id previous, next; // in declaration order
    uint64_t visit;              // marks the slot during a walk of the graph
    uint64_t batch;              // the registry's, when the name was last declared
    tide_type_id next_renamed;   // in the registry's `renamed`
    bool renamed;                // it is in that list
    bool unnamed;
    bool resource; // it is a declared resource, so loading an older state adds its default
} td_type_slot;

typedef struct td_type_change {
    tide_type_id id;
    tide_type_id previous;   // the id before it in the declaration order
    const tide_type *before; // NULL if it was not declared
    const char *old_name;    // owned; NULL unless this change renamed the slot
    bool new_id;             // this change took the id
} td_type_change;

struct td_registry {
    td_heap *heap;
    TD_ARRAY(td_type_slot) slots; // by id; slot zero heads the declaration order
    TD_ARRAY(td_type_change) journal;
    td_lookup ids;    // by name hash
    uint64_t version; // see tide_types_version
    uint64_t visits, serials;
    tide_type_id renamed;  // the first of a list of the slots whose type has ever had a `was`
    bool has_requirements; // a type has had the attribute `required`

    // Not zero while declarations are made as one batch, as a script's are. A name that the batch has declared is in
    // use, so no `was` takes it over.
    uint64_t batch;
};

// The registry must stay at its address. Finishing is safe after a failed init, and on a zeroed registry.
tide_status td_registry_init(td_registry *registry, td_heap *heap);
void td_registry_finish(td_registry *registry);

// Leaves the ids below TD_FIRST_UNLISTED unused in a new registry. In a world made without its typelist, a constant
// TIDE_ID then names no type, instead of the wrong one.
enum { TD_FIRST_UNLISTED = 2 * TIDE_FIRST_TYPE };
void td_registry_skip_listed(td_registry *registry);

// NULL, or zero, if there is none. Ids are below `slots.count`.
static inline const tide_type *td_registry_get(const td_registry *registry, tide_type_id id) {
    return id < registry->slots.count ? registry->slots.items[id].type : NULL;
}
tide_type_id td_registry_find(const td_registry *registry, const char *name);

// These declare a type as tide_type_declare does, but migrate no values. A descriptor with a size gives explicit
// offsets, and names may refer to the descriptors in `list`. The second is for types that were read from a save, so
// their `was` renames nothing.
tide_status td_registry_declare_among(td_registry *registry, const tide_type_desc *desc,
                                      const tide_type_desc *const *list, size_t count, tide_type_id *id);
tide_status td_registry_declare(td_registry *registry, const tide_type_desc *desc, tide_type_id *id);

// Declares a copy of another registry's type, hooks and all, and of those it nests. A name that is declared already is
// used as it is: the copy is then laid out around it, and defaults that do not convert to it are left out.
tide_status td_registry_import(td_registry *registry, const tide_type *foreign, tide_type_id *id);

// Removes a type, and the unnamed containers of it, unless a named type nests it.
tide_status td_registry_remove(td_registry *registry, const tide_type *type);

// Gives a name the next id, ahead of its declaration.
tide_status td_registry_reserve(td_registry *registry, const char *name);

// Goes back to when the journal had `mark` changes. With `keep_ids`, new names keep their ids for a later declaration.
void td_registry_undo(td_registry *registry, size_t mark, bool keep_ids);

// Empties the journal, which frees the replaced types that nothing retains.
void td_registry_collect(td_registry *registry);

static inline const td_type *td_type_of(const tide_type *type) { return (const td_type *)type; }
static inline td_heap *td_type_heap(const tide_type *type) { return td_type_of(type)->heap; }

// A constructed default. Only a plain type may be constructed from it with memcpy; others need tide_value_construct.
static inline const void *td_type_default(const tide_type *type) { return td_type_of(type)->initial; }

// Keep a type, and all it nests, alive after it is replaced. Release it before its registry is finished.
const tide_type *td_type_retain(const tide_type *type);
void td_type_release(const tide_type *type);

// Whether the two types have the same layout and meaning, so that either can copy the other's values. They may belong
// to different registries.
bool td_type_same_shape(const tide_type *a, const tide_type *b);

static inline bool td_field_transient(const tide_field *field) {
    return field->attributes.transient || field->type->attributes.transient;
}

#endif
