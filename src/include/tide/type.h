// Declaring types and looking at them. One graph of types drives storage, scripts, saves, migration and tools.
#ifndef TIDE_TYPE_H
#define TIDE_TYPE_H

#include <tide/base.h>

TIDE_BEGIN_DECLS

// Each kind up to TIDE_ANY is also the id of the built-in type of that kind, in every world. To add a kind, see
// reflect/declare.h in Tide's source.
typedef enum tide_kind {
    TIDE_BOOL = 1,
    TIDE_I8,
    TIDE_I16,
    TIDE_I32,
    TIDE_I64,
    TIDE_U8,
    TIDE_U16,
    TIDE_U32,
    TIDE_U64,
    TIDE_F32,
    TIDE_F64,
    TIDE_STRING,       // tide_string
    TIDE_ENTITY,       // tide_entity
    TIDE_ANY,          // tide_any: a script's value; see tide/any.h
    TIDE_KIND_STRUCT,  // with no fields, a tag. Only structs are components, resources and events.
    TIDE_KIND_ENUM,    // an integer of type `element` that holds one member's value
    TIDE_KIND_FLAGS,   // an unsigned integer of type `element`; each member's value is one bit of it
    TIDE_KIND_VARIANT, // a uint32_t index into `fields` at offset 0, and that case's value at its offset
    TIDE_KIND_ARRAY,   // `length` of `element`
    TIDE_KIND_LIST,    // tide_list, or the host's container behind `list_ops`
    TIDE_KIND_MAP,     // tide_map, or the host's container behind `map_ops`
    TIDE_KIND_SET,     // a map with no values
    TIDE_KIND_OPAQUE,  // known only through its hooks
} tide_kind;

// The id of the first type in a world's first typelist.
enum { TIDE_FIRST_TYPE = 32 };

enum {
    TIDE_MAX_FIELDS = 1 << 16,   // or cases, members or traits, in one type
    TIDE_MAX_ALIGN = 4096,       // bytes
    TIDE_MAX_ELEMENTS = 1 << 30, // in one list, map or set
};

// Any bytes. A string that a world owns has a zero byte after them; `data` may be NULL when it is empty.
// As the source of a copy, it may point anywhere.
typedef struct tide_string {
    const char *data;
    size_t length;
} tide_string;

// `count` values side by side. As the source of a copy, `items` may point anywhere.
typedef struct tide_list {
    void *items;
    uint32_t count, capacity;
} tide_list;

// Entries in insertion order. Zero is empty.
typedef struct tide_map {
    struct tide_map_table *table;
} tide_map;

// See tide/any.h. Zero is nil.
typedef struct tide_any {
    struct tide_any_box *box;
} tide_any;

typedef struct tide_type tide_type;
typedef struct tide_type_desc tide_type_desc;

// Names a type in one of three ways. A descriptor is declared along with the type that uses it.
typedef struct tide_type_ref {
    const tide_type_desc *desc;
    tide_type_id id;
    const char *name;
} tide_type_ref;

// Data of the user's own, found by name. The world copies `size` bytes.
typedef struct tide_trait {
    const char *name;
    const void *data;
    size_t size;
} tide_trait;

// An optional number: {true, 0} is zero, and {0} is not given.
typedef struct tide_bound {
    bool given;
    double value;
} tide_bound;

// Of a type, a field or a member. Those from `hidden` to `category` are hints for editors.
typedef struct tide_attributes {
    const char *was; // the former name
    bool readonly;   // no writes through a script's reference or an editor
    bool transient;  // not saved or hashed
    bool hidden;
    tide_bound min, max, step;
    const char *label, *tooltip, *category;
    const tide_trait *traits;
    size_t trait_count;

    // Of a struct alone. The last three are the options of a relation.
    bool relation;  // its values are links (tide/relation.h), and not components, resources or events
    bool exclusive; // a source has at most one target
    bool symmetric; // a link from a to b is also one from b to a, with one value
    bool cascade;   // destroying a target destroys its sources first
    // Of a component: the names of those that come with it, with their defaults, if the entity lacks them.
    const char *const *required;
    size_t required_count;
} tide_attributes;

// A field of a struct, or a case of a variant.
typedef struct tide_field_desc {
    const char *name;
    tide_type_ref type;
    size_t offset;             // ignored when the type's `size` is zero
    const void *default_value; // of the field's type, copied; NULL for that type's own default
    tide_attributes attributes;
} tide_field_desc;

// Of an enum, or of flags, where `value` is the member's bit as a mask.
typedef struct tide_member {
    const char *name;
    int64_t value;
    tide_attributes attributes;
} tide_member;

// Any may be NULL, but a struct or an opaque type with `destroy` needs `copy` or a proxy.
// `construct` and `copy` write to raw memory and leave nothing to destroy if they fail.
// Without `move`, values are moved with memcpy; with it, it also ends the life of `from`.
typedef struct tide_hooks {
    tide_status (*construct)(const tide_type *type, void *value);
    tide_status (*copy)(const tide_type *type, void *to, const void *from);
    void (*move)(const tide_type *type, void *to, void *from);
    void (*destroy)(const tide_type *type, void *value);
    bool (*equal)(const tide_type *type, const void *a, const void *b);
    uint64_t (*hash)(const tide_type *type, const void *value);
    // Convert to and from the type `proxy`, which every format then stores. Both write over a constructed value.
    tide_status (*to_proxy)(const tide_type *type, void *proxy, const void *value);
    tide_status (*from_proxy)(const tide_type *type, void *value, const void *proxy);
} tide_hooks;

// A host's list. Its hooks construct and destroy the container; Tide constructs and destroys the elements.
typedef struct tide_list_ops {
    size_t (*count)(const tide_type *type, const void *list);
    void *(*at)(const tide_type *type, const void *list, size_t index);
    void *(*insert)(const tide_type *type, void *list, size_t index); // opens a raw slot; NULL when out of memory
    void (*erase)(const tide_type *type, void *list, size_t index);   // closes a raw slot
} tide_list_ops;

// One entry of a map or a set. Start from {0}.
typedef struct tide_map_entry {
    size_t cursor;
    const void *key;
    void *value; // for a set, some pointer that is not NULL
} tide_map_entry;

// A host's map or set. It owns its keys; Tide constructs and destroys the values.
typedef struct tide_map_ops {
    size_t (*count)(const tide_type *type, const void *map);
    void *(*find)(const tide_type *type, const void *map, const void *key); // NULL if missing
    void *(*insert)(const tide_type *type, void *map, const void *key);     // a missing key's raw slot, or NULL
    void (*erase)(const tide_type *type, void *map, const void *key);
    bool (*next)(const tide_type *type, const void *map, tide_map_entry *entry);
} tide_map_ops;

// The world copies all that this points to, but `context`.
struct tide_type_desc {
    const char *name; // arrays, lists, maps and sets may go without, and are then named like "list<f32>"
    tide_kind kind;   // zero is TIDE_KIND_STRUCT
    bool scripted;    // may be declared again with other fields; a native type may not
    size_t size;      // zero lets Tide lay the fields out, in order, as a C compiler would
    size_t align;
    const tide_field_desc *fields;
    size_t field_count;
    const tide_member *members;
    size_t member_count;
    tide_type_ref element; // for an enum i32 by default, for flags the smallest of u32 and u64 that will do
    tide_type_ref key;     // an integer, a string, an enum or an entity
    size_t length;
    tide_attributes attributes;
    tide_hooks hooks;
    tide_type_ref proxy;
    const tide_list_ops *list_ops;
    const tide_map_ops *map_ops;
    void *context; // for the hooks
};

typedef struct tide_field {
    const char *name;
    const tide_type *type;
    size_t offset;
    const void *default_value; // NULL if none was given
    tide_attributes attributes;
} tide_field;

// Owned by the world and read-only. A migration replaces it: keep the id, or watch tide_types_version.
struct tide_type {
    tide_type_id id;
    tide_kind kind;
    const char *name;
    uint64_t name_hash; // tide_name_hash(name)
    size_t size, align; // a tag's size is zero
    bool scripted;
    bool plain;        // copied with memcpy, with nothing to destroy
    bool has_entities; // somewhere inside
    bool has_any;
    bool has_elements; // it is, or has inside, a list, a map or a variant
    uint64_t serial;   // which no other tide_type of this world has, not even one that it replaced
    const tide_field *fields;
    size_t field_count;
    const tide_member *members;
    size_t member_count;
    const tide_type *element, *key, *proxy;
    size_t length;
    tide_attributes attributes;
    tide_hooks hooks;
    const tide_list_ops *list_ops;
    const tide_map_ops *map_ops;
    void *context;
};

// Declares a type and those that it describes inside, all or none. `id` may be NULL. A name may be declared again, and
// keeps its id. With the same shape, only defaults and attributes change. With another shape, a scripted type's live
// values migrate, which is TIDE_BUSY inside a callback. Over a native type, a scripted declaration must have the same
// field names and types in any order, and a native one the exact layout, which is how a plugin finds its host's types.
TIDE_API tide_status tide_type_declare(tide_world *world, const tide_type_desc *desc, tide_type_id *id);

// Removes a scripted type that no value, type, query, system or observer uses.
TIDE_API tide_status tide_type_remove(tide_world *world, tide_type_id id);

// NULL, or zero, if there is none.
TIDE_API const tide_type *tide_type_get(const tide_world *world, tide_type_id id);
TIDE_API tide_type_id tide_type_find(const tide_world *world, const char *name);
TIDE_API tide_type_id tide_type_find_hash(const tide_world *world, uint64_t name_hash);

// The declared type after `id`, in declaration order; zero starts and ends the walk. Skips built-in and unnamed ones.
TIDE_API tide_type_id tide_type_next(const tide_world *world, tide_type_id id);

// A counter, at an address that lasts as long as the world, that moves whenever a tide_type is replaced or removed.
TIDE_API const uint64_t *tide_types_version(const tide_world *world);

// Retaining keeps a tide_type usable after a migration replaces it, for values that are kept outside the world. Release
// it before the world is freed.
TIDE_API void tide_type_retain(const tide_type *type);
TIDE_API void tide_type_release(const tide_type *type);

// 64-bit FNV-1a, in every release.
TIDE_API uint64_t tide_name_hash(const char *name);

// "f32", "struct", "list" and so on.
TIDE_API const char *tide_kind_name(tide_kind kind);

// NULL if there is none.
TIDE_API const tide_field *tide_field_find(const tide_type *type, const char *name);
TIDE_API const tide_member *tide_member_find(const tide_type *type, const char *name);
TIDE_API const tide_member *tide_member_of(const tide_type *type, int64_t value);
TIDE_API const tide_trait *tide_trait_find(const tide_attributes *attributes, const char *name);

TIDE_END_DECLS

#endif
