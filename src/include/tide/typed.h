// Macros that declare a type and its reflection at once, and check its uses as they compile. Each is a thin layer over
// the descriptors of tide/type.h or a function that takes run-time ids. docs/macros.md has examples.
//
// All that they define is static and constant, so they may stand in a header. They work in C11 and in C++17.
#ifndef TIDE_TYPED_H
#define TIDE_TYPED_H

#include <tide/detail/access.h>
#include <tide/detail/function.h>
#include <tide/entity.h>
#include <tide/event.h>
#include <tide/lookup.h>
#include <tide/timer.h>
#include <tide/world.h>

// A field is (type, name, attributes...). Its type is a number type, bool, tide_string, tide_entity, tide_any, or one
// that these macros declared earlier, as an array's must be. A `head` or a member is a name, or (name, attributes...).
// The attributes are
//
//   anywhere   (name, "text") (was, "text") (label, "text") (tooltip, "text") (category, "text") (min, n) (max, n)
//              (step, n) (readonly) (transient) (hidden) (traits, array)
//   on fields  (default, initialiser or string literal) (align, bytes)
//   on members (value, n), in TIDE_ENUM
//   on types   (hook, which, function) (proxy, type) (context, pointer) (required, array of names)
//              (relation), and with it (exclusive) (symmetric) (cascade)

// TIDE_STRUCT(Health, (int, hp, (default, 100), (min, 0)), (tide_entity, attacker));
#define TIDE_STRUCT(head, ...) TIDE_PP_TYPE(TIDE_PP_STRUCT, head, __VA_ARGS__)
#define TIDE_TAG(head) TIDE_PP_TYPE(TIDE_PP_TAG, head, ~)

// TIDE_ENUM(Element, fire, (ice, (value, 5))) has the constants Element_fire and Element_ice.
#define TIDE_ENUM(head, ...) TIDE_PP_TYPE(TIDE_PP_ENUM, head, __VA_ARGS__)

// TIDE_FLAGS(Moves, swim, fly) is a uint32_t with the masks Moves_swim and Moves_fly.
#define TIDE_FLAGS(head, ...) TIDE_PP_TYPE(TIDE_PP_FLAGS, head, __VA_ARGS__)

// TIDE_VARIANT(Shape, (Circle, circle), (Box, box)) is a union of the fields, and `which`: Shape_circle or Shape_box.
#define TIDE_VARIANT(head, ...) TIDE_PP_TYPE(TIDE_PP_VARIANT, head, __VA_ARGS__)

// clang-format off

// These four give a container a name in C alone: to a world it is "list<f32>", like a script's. A list has the
// members of tide_list, with `items` typed.
#define TIDE_ARRAY(Name, T, count) \
    typedef T Name[count]; \
    TIDE_PP_DESCRIPTOR(Name, TIDE_KIND_ARRAY, TIDE_PP_REF(element, T) TIDE_PP_PUT(length, count))
#define TIDE_LIST(Name, T) \
    typedef struct TIDE_PP_MAY_ALIAS Name { T *items; uint32_t count, capacity; } Name; \
    TIDE_PP_DESCRIPTOR(Name, TIDE_KIND_LIST, TIDE_PP_REF(element, T))
#define TIDE_MAP(Name, Key, T) \
    typedef tide_map Name; \
    TIDE_PP_DESCRIPTOR(Name, TIDE_KIND_MAP, TIDE_PP_REF(key, Key) TIDE_PP_REF(element, T))
#define TIDE_SET(Name, Key) \
    typedef tide_map Name; \
    TIDE_PP_DESCRIPTOR(Name, TIDE_KIND_SET, TIDE_PP_REF(key, Key))

// Reflects a struct that is declared elsewhere, or some of its fields. A field's type is checked, and a built-in one
// may be left out: TIDE_REFLECT(Body, mass, (Vec2, centre)). In C++, a struct that cannot be copied as bytes needs
// hooks, or TIDE_CLASS of tide/tide.hpp.
#define TIDE_REFLECT(head, ...) TIDE_PP_TYPE(TIDE_PP_REFLECT, head, __VA_ARGS__)

// Reflects an enum that is declared elsewhere, from its constants.
#define TIDE_REFLECT_ENUM(head, ...) TIDE_PP_TYPE(TIDE_PP_REFLECT_ENUM, head, __VA_ARGS__)

// Lets fields use a typedef of a number type, such as `real`.
#define TIDE_REFLECT_NUMBER(T) \
    enum { tide_builtin_of_##T = TIDE_PP_KIND_AT((T *)0) }; \
    TIDE_PP_CONST tide_type_desc tide_type_of_##T = TIDE_PP_OBJECT(tide_type_desc, TIDE_PP_PUT(name, #T)); \
    TIDE_PP_ASSERT((int)tide_builtin_of_##T != 0, #T " is not a number type")

// TIDE_REFLECT_CUSTOM(T, kind, attributes...) reflects an opaque type or a host's container. It also takes
// (element, type), (key, type), (list_ops, pointer) and (map_ops, pointer).
#define TIDE_REFLECT_CUSTOM(T, ...) TIDE_PP_CUSTOM(T, __VA_ARGS__, TIDE_PP_END)

// A type's descriptor. tide_type_declare takes it and gives the id in any world, which is what a plugin does.
#define TIDE_DESC(T) (&tide_type_of_##T)

// Initialises a tide_string from a string literal.
#define TIDE_TEXT(literal) {"" literal, sizeof(literal) - 1}

// Defines the tide_typelist `list`, of up to 256 types, and gives each type its constant id. Those ids, and so the
// typed calls below, are for worlds made with `.types = &list`. A type can be in one list in each scope.
#define TIDE_TYPELIST(list, ...) \
    enum { TIDE_PP_EACH(TIDE_PP_LIST_INDEX, list, __VA_ARGS__) tide_count_of_##list }; \
    enum { TIDE_PP_EACH(TIDE_PP_LIST_ID, list, __VA_ARGS__) }; \
    TIDE_PP_EACH(TIDE_PP_LIST_MARK, list, __VA_ARGS__) \
    static const tide_type_desc *const tide_types_of_##list[] = {TIDE_PP_EACH(TIDE_PP_LIST_DESC, list, __VA_ARGS__)}; \
    TIDE_PP_CONST tide_typelist list = {tide_types_of_##list, tide_count_of_##list}

// Integer constant expressions. A mask has the bit TIDE_INDEX of each type, in the smallest unsigned type with a bit
// for all the list's types, of which there may then be 64.
#define TIDE_COUNT(list) ((int)tide_count_of_##list)
#define TIDE_CONTAINS(list, T) TIDE_PP_IS_TYPEDEF(tide_in_##list##_is_##T)
#define TIDE_INDEX(list, T) TIDE_PP_LISTED(tide_in_##list##_is_##T, T, (int)tide_index_in_##list##_of_##T)
#define TIDE_ID(T) ((tide_type_id)TIDE_PP_LISTED(tide_listed_##T, T, (int)tide_id_of_##T))
#define TIDE_MASK(list, ...) TIDE_PP_MASK(TIDE_COUNT(list), 0 TIDE_PP_EACH(TIDE_PP_LIST_BIT, list, __VA_ARGS__))
#define TIDE_MASK_TYPE(list) TIDE_PP_TYPEOF(TIDE_PP_MASK(TIDE_COUNT(list), 0))

// The functions of the same names with `_id`, given a listed type. Those that store take the type and then a value
// of it, or an initialiser in braces, which leaves other fields zero, or nothing for the default.
#define tide_set(world, entity, ...) TIDE_PP_STORE(tide_set_id, (world, entity), __VA_ARGS__)
#define tide_get(world, entity, T) ((const T *)tide_get_id(world, entity, TIDE_ID(T)))
#define tide_get_old(world, entity, T) ((const T *)tide_get_old_id(world, entity, TIDE_ID(T)))
#define tide_edit(world, entity, T) ((T *)tide_edit_id(world, entity, TIDE_ID(T)))
#define tide_has(world, entity, T) tide_has_id(world, entity, TIDE_ID(T))
#define tide_remove(world, entity, T) tide_remove_id(world, entity, TIDE_ID(T))
#define tide_set_resource(world, ...) TIDE_PP_STORE(tide_set_resource_id, (world), __VA_ARGS__)
#define tide_get_resource(world, T) ((const T *)tide_get_resource_id(world, TIDE_ID(T)))
#define tide_edit_resource(world, T) ((T *)tide_edit_resource_id(world, TIDE_ID(T)))
#define tide_remove_resource(world, T) tide_remove_resource_id(world, TIDE_ID(T))
#define tide_send(world, target, ...) TIDE_PP_STORE(tide_send_id, (world, target), __VA_ARGS__)
#define tide_send_after(world, seconds, target, ...) \
    TIDE_PP_STORE(tide_send_after_id, (world, seconds, target), __VA_ARGS__)
#define tide_remove_after(world, seconds, entity, T) tide_remove_after_id(world, seconds, entity, TIDE_ID(T))

// The calls of tide/relation.h for a listed relation, or for `tide_child_of`. A value may follow tide_link's target.
#define tide_link(world, source, R, ...) TIDE_PP_LINK(world, source, R, __VA_ARGS__)
#define tide_unlink(world, source, R, target) tide_unlink_id(world, source, TIDE_ID(R), target)
#define tide_linked(world, source, R, target) ((const R *)tide_linked_id(world, source, TIDE_ID(R), target))
#define tide_edit_link(world, source, R, target) ((R *)tide_edit_link_id(world, source, TIDE_ID(R), target))
#define tide_get_old_link(world, source, R, target) ((const R *)tide_get_old_link_id(world, source, TIDE_ID(R), target))
#define tide_target(world, source, R) tide_target_id(world, source, TIDE_ID(R))
#define tide_source(world, target, R) tide_source_id(world, target, TIDE_ID(R))
#define tide_targets(world, source, R) tide_targets_id(world, source, TIDE_ID(R))
#define tide_sources(world, target, R) tide_sources_id(world, target, TIDE_ID(R))

// The calls of tide/lookup.h for a listed type. `lookup` points at the handle.
#define tide_lookup_of(world, T) tide_lookup_id(world, TIDE_ID(T))
#define tide_lookup_get(lookup, entity, T) ((const T *)tide_detail_lookup(lookup, entity, TIDE_ID(T), sizeof(T)))

// These initialise a tide_order, and check that the field exists: TIDE_DESCENDING(Body, pos.y).
#define TIDE_ASCENDING(T, field) {{0 * sizeof(((T *)0)->field), #field, #T}, false}
#define TIDE_DESCENDING(T, field) {{0 * sizeof(((T *)0)->field), #field, #T}, true}

// Begins a function that is run for each matching entity, and that sees `world`, `entity`, `dt` and `batch`. A term is
// (read, T, name), (write, T, name), (optional_read, T, name), (optional_write, T, name), (with, T), (without, T),
// (any_of, T), (changed, T), (added, T) or (changed_any, T).
// A name is a pointer: const if it reads, and NULL if optional and missing.
// (read_via, T, name, R), and the other three with `_via`, point at the T of the entity's first target by R.
#define TIDE_SYSTEM(name, ...) TIDE_PP_SYSTEM(name, (__VA_ARGS__))

// tide_add_system(world, name, .phase = TIDE_RENDER, ...) declares it, with any other members of tide_system_desc.
// It needs no typelist: it finds its types by name, checks their layout, and declares those that the world lacks.
#define tide_add_system(world, ...) TIDE_PP_ADD_SYSTEM(world, __VA_ARGS__, )

// A list for `.after` or `.before`, in C and in C++: TIDE_NAMES("move", "hurt"). The names are string literals.
#define TIDE_NAMES(...) TIDE_PP_NAMES(__VA_ARGS__, NULL)

// TIDE_FUNCTION(float, noise, (float, x), (read, Terrain, terrain)) begins a host function with that result, which may
// be void. A parameter is (T, name) for a value, or (read, T, name) or (write, T, name) for a pointer. The body also
// sees `call`, a tide_call. A result that holds strings or containers is copied, so it may point anywhere.
#define TIDE_FUNCTION(T, ...) TIDE_PP_FUNCTION(T, __VA_ARGS__, TIDE_PP_END)

// tide_add_function(world, noise, .kind = TIDE_PURE, ...) declares it, with any other members of tide_function_desc.
#define tide_add_function(world, ...) TIDE_PP_ADD_FUNCTION(world, __VA_ARGS__, )

// clang-format on

#endif
