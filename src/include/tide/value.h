// Operations on a value of any type, given only the type and a pointer. Memory comes from the type's world, and
// messages go to its tide_error. A call that fails leaves the value as it was.
#ifndef TIDE_VALUE_H
#define TIDE_VALUE_H

#include <tide/type.h>

TIDE_BEGIN_DECLS

// These three write to raw memory. After a move, `from` is raw memory too.
TIDE_API tide_status tide_value_construct(const tide_type *type, void *value);
TIDE_API tide_status tide_value_copy(const tide_type *type, void *to, const void *from);
TIDE_API void tide_value_move(const tide_type *type, void *to, void *from);
TIDE_API void tide_value_destroy(const tide_type *type, void *value);

// Writes the default of a field to raw memory: the one that it was declared with, or else its type's.
TIDE_API tide_status tide_field_construct(const tide_field *field, void *value);

// A value on the world's heap: a copy of `from`, or the default if that is NULL. NULL if it fails.
TIDE_API void *tide_value_new(const tide_type *type, const void *from);
TIDE_API void tide_value_free(const tide_type *type, void *value);

// Writes over a constructed value, which `from` may be part of. Another type converts as in a migration: fields by
// name or former name, members by name, and numbers if they are exact, though floats may round.
TIDE_API tide_status tide_value_assign(const tide_type *type, void *to, const tide_type *from_type, const void *from);

// NaNs are equal, as are 0.0 and -0.0, and maps whatever their order. Equal values hash alike.
TIDE_API bool tide_value_equal(const tide_type *type, const void *a, const void *b);
TIDE_API uint64_t tide_value_hash(const tide_type *type, const void *value);

// Calls `visit` with every entity inside that is not zero, map keys too, and stores what it returns. An entry
// whose key becomes zero is removed.
typedef tide_entity (*tide_entity_fn)(void *context, tide_entity entity);
TIDE_API tide_status tide_value_remap(const tide_type *type, void *value, tide_entity_fn visit, void *context);

// A value and its type.
typedef struct tide_place {
    const tide_type *type;
    void *value;
} tide_place;

// Follows a path such as "slots[2].count" or "prices[apple]". Indices count from zero.
TIDE_API tide_status tide_path_find(const tide_type *type, const void *value, const char *path, tide_place *place);

// Read into, or write from, a constructed value of the type `as`, converting as tide_value_assign does.
// An enum or flags also converts to and from a number.
TIDE_API tide_status tide_path_get(const tide_type *type, const void *value, const char *path, tide_type_id as,
                                   void *out);
TIDE_API tide_status tide_path_set(const tide_type *type, void *value, const char *path, tide_type_id as,
                                   const void *in);

// For a bool, an integer, an entity, an enum or flags. A u64 goes by its bit pattern.
TIDE_API int64_t tide_integer_get(const tide_type *type, const void *value);
TIDE_API tide_status tide_integer_set(const tide_type *type, void *value, int64_t integer);

// An enum as its member's name, and flags as "swim|fly". The text is appended to `out`.
TIDE_API tide_status tide_members_format(const tide_type *type, const void *value, tide_bytes *out);
TIDE_API tide_status tide_members_parse(const tide_type *type, void *value, const char *text);

// `type` is the built-in string type.
TIDE_API tide_status tide_string_set(const tide_type *type, tide_string *string, const char *data, size_t length);

// The first two take an array too. An element's address lasts until its list grows or shrinks.
TIDE_API size_t tide_list_count(const tide_type *type, const void *list);
TIDE_API void *tide_list_at(const tide_type *type, const void *list, size_t index); // NULL past the end
// Inserts a copy of `element`, or the default if that is NULL. An index equal to the count appends.
TIDE_API tide_status tide_list_insert(const tide_type *type, void *list, size_t index, const void *element);
TIDE_API tide_status tide_list_remove(const tide_type *type, void *list, size_t index);
TIDE_API tide_status tide_list_swap(const tide_type *type, void *list, size_t a, size_t b);
TIDE_API void tide_list_clear(const tide_type *type, void *list);

// For maps and sets. A value's address, and a walk, last until a new key is inserted.
TIDE_API size_t tide_map_count(const tide_type *type, const void *map);
TIDE_API void *tide_map_find(const tide_type *type, const void *map, const void *key); // NULL if missing
// Stores a copy of `value`, or the default if that is NULL. A key that is there keeps its position.
TIDE_API tide_status tide_map_set(const tide_type *type, void *map, const void *key, const void *value);
TIDE_API tide_status tide_map_remove(const tide_type *type, void *map, const void *key);
TIDE_API bool tide_map_next(const tide_type *type, const void *map, tide_map_entry *entry);

// An iterator over one of Tide's own maps that survives insertions. It gives the entries that were in the map when it
// started and have not been removed since. Start from zero.
typedef struct tide_map_walk {
    tide_map_entry entry;
    uint64_t last, end; // private
} tide_map_walk;

TIDE_API bool tide_map_resume(const tide_type *type, const void *map, tide_map_walk *walk);

// The case that is held. Its value lies at the case's offset.
TIDE_API const tide_field *tide_variant_case(const tide_type *type, const void *variant);
// Switches to the case at `index`, holding a copy of `value`, or the default if that is NULL.
TIDE_API tide_status tide_variant_set(const tide_type *type, void *variant, size_t index, const void *value);

TIDE_END_DECLS

#endif
