// What the operations on values share, beyond tide/value.h.
#ifndef TIDE_REFLECT_VALUE_H
#define TIDE_REFLECT_VALUE_H

#include "reflect/registry.h"

#include <tide/value.h>

// A *spare* is a temporary value, on the stack if it is small. It must not be moved.
typedef struct td_spare {
    const tide_type *type;
    void *value;
    _Alignas(TD_ALIGN) char room[256];
} td_spare;

// The first gives raw memory, and the second a copy of `from`, or the default if that is NULL.
tide_status td_spare_open(td_spare *spare, const tide_type *type);
tide_status td_spare_make(td_spare *spare, const tide_type *type, const void *from);
// Each of these ends a spare. The first takes a raw one, the second destroys its value, and the third moves its value
// over a constructed `to`.
void td_spare_close(td_spare *spare);
void td_spare_destroy(td_spare *spare);
void td_spare_replace(td_spare *spare, void *to);

// tide_value_new, with the reason if it fails.
tide_status td_value_new(const tide_type *type, const void *from, void **out);

// Both write to raw memory. The first copies `from`, or the default if that is NULL. The second gives a field's
// default.
tide_status td_value_make(const tide_type *type, void *to, const void *from);
tide_status td_field_construct(const tide_field *field, void *value);

// Constructs without the type's `initial`, which is itself made this way.
tide_status td_value_construct_parts(const tide_type *type, void *value);

// For `count` values side by side.
void td_values_destroy(const tide_type *type, void *values, size_t count);

// Checks the arguments of a public function. Without a type there is no world to leave a message in.
static inline tide_status td_expect(const tide_type *type, const void *value, bool right_kind, const char *wanted) {
    if (type && right_kind && value) return TIDE_OK;
    if (type && !right_kind) td_fail(td_type_heap(type), TIDE_INVALID, "%s is not %s", type->name, wanted);
    if (type && right_kind) td_fail(td_type_heap(type), TIDE_INVALID, "a call on %s is given NULL", type->name);
    return TIDE_INVALID;
}

// Fails if the value is an enum, flags or a variant that holds what its type does not have.
tide_status td_value_check(const tide_type *type, const void *value);

// Whether two defaults give the same values: the sign of zero and the order of maps count, and `any` goes by content.
bool td_value_same_default(const tide_type *type, const void *a, const void *b);

// Whether two boxes hold the same plain data. Unless they are defaults, only frozen ones are compared, since what a
// script holds may still change.
bool td_any_same_data(td_heap *heap, tide_any a, tide_any b, bool as_default);

// Call the proxy hooks. The first leaves the proxy in a spare, unless it fails; the second writes over a value.
tide_status td_proxy_read(td_spare *proxy, const tide_type *type, const void *value);
tide_status td_proxy_write(const tide_type *type, void *value, const void *proxy);

// Integers of a kind from bool to u64, or entities. A u64 goes by its bit pattern.
bool td_integer_fits(tide_kind kind, int64_t integer);
int64_t td_integer_load(tide_kind kind, const void *value);
void td_integer_store(tide_kind kind, void *value, int64_t integer);

// The integer kind that a value is stored as: an enum's element, say.
static inline tide_kind td_storage_kind(const tide_type *type) {
    return type->kind == TIDE_KIND_ENUM || type->kind == TIDE_KIND_FLAGS ? type->element->kind : type->kind;
}

// Writes a short form of a value, for messages.
void td_value_describe(const tide_type *type, const void *value, char *text, size_t size);
// Fails with "Type has no field 'name' (it has x, y)", or the same for a case or a member.
tide_status td_fail_unknown_name(const tide_type *type, const char *name);

// Containers are filled by moving values in: `element` and `value` are raw memory afterwards, unless the call fails.
// The key must not be in the map yet, and a set takes no value.
tide_status td_list_reserve(const tide_type *type, void *list, size_t total);
tide_status td_list_adopt(const tide_type *type, void *list, size_t index, void *element);
void td_list_destroy(const tide_type *type, void *list);
tide_status td_map_reserve(const tide_type *type, void *map, size_t total);
tide_status td_map_adopt(const tide_type *type, void *map, const void *key, void *value);
void td_map_destroy(const tide_type *type, void *map);

// Moves the value of a spare to the end of a list, or under `key` into a map. It ends the spare, even if it fails.
tide_status td_container_add(const tide_type *type, void *container, const void *key, td_spare *spare);

// Call after changing the keys of Tide's own map in place. Of entries whose keys are now equal, the first stays.
void td_map_rehash(const tide_type *type, void *map);

#endif
