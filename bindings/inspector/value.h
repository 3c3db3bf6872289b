// Reaching into, showing and guarding values of any type. A type that has a proxy is always seen as that proxy, as it
// is in scenes. Functions that return false or NULL have refused the request.
#ifndef TIDE_INSPECTOR_VALUE_H
#define TIDE_INSPECTOR_VALUE_H

#include "request.h"

// A walk down a JSON Pointer.
typedef struct ti_walk ti_walk;
struct ti_walk {
    ti_request *request;
    bool writing;   // refuses what is read-only, and stores proxies back
    bool to_parent; // stops one step short, and gives `arrive` that step
    bool (*arrive)(const ti_walk *walk, tide_place place, tide_string step);
    void *context;
};

bool ti_follow(const ti_walk *walk, tide_place place, tide_string pointer);

// These read one segment of a pointer as a field, an index below `end`, or a key that the caller frees.
const tide_field *ti_step_field(ti_request *request, const tide_type *type, tide_string step);
bool ti_step_index(ti_request *request, tide_place place, tide_string step, size_t end, size_t *index);
void *ti_step_key(ti_request *request, const tide_type *map, tide_string step);

// The component, or with no entity the resource. Its `value` is NULL if there is none.
tide_place ti_stored(const tide_world *world, tide_entity entity, const tide_type *type);

// Whether a type is an integer or a float, and a value of such a type.
bool ti_is_number(const tide_type *type);
double ti_number(tide_place place);

// tide_value_new, and the same for a value's proxy.
void *ti_value_new(ti_request *request, const tide_type *type, const void *from);
void *ti_proxy_new(ti_request *request, const tide_type *type, const void *value);

// Writes the members "value", "omitted", "links" and, if asked, "stamps". `offset` and `limit` choose the items of a
// container at `place` itself.
void ti_show(ti_request *request, tide_place place, tide_string pointer, uint64_t offset, uint64_t limit);

// Writes a component or a resource as one object.
void ti_show_whole(ti_request *request, const tide_type *type, const void *value);

// Refuses if `attributes` forbid writing to what has that name.
bool ti_expect_writable(ti_request *request, const tide_attributes *attributes, const char *name);

// Refuses a key that a script could not walk past.
bool ti_expect_usable_key(ti_request *request, const tide_type *map, const void *key);

// Refuses if a read-only part of `after` differs from `before`. With NULL, it is compared with the default.
bool ti_expect_readonly_kept(ti_request *request, const tide_type *type, const void *before, const void *after);

#endif
