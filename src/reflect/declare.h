// The stages of declaring a type, shared by the files of this folder.
//
// To add a kind of field type, add it to tide_kind (tide/type.h) and name it in type.c. Saves store kinds by number.
// Then follow an existing kind, such as TIDE_KIND_SET, through:
//   check.c, build.c      what its descriptor needs, its layout, and its flags
//   value.c, compare.c    constructing, copying, destroying, comparing and hashing a value
//   remap.c, any.c        finding the entities and the `any` values inside it
//   plan.c, convert.c     converting it when a type migrates
// docs/architecture.md lists the rest, under "A field type": saves, JSON and the bindings.
// A type that can be stored as an existing one needs none of that: declare it with a `proxy`.
#ifndef TIDE_REFLECT_DECLARE_H
#define TIDE_REFLECT_DECLARE_H

#include "reflect/registry.h"

// A *draft* is a type before it is checked and built. It borrows all that it points to. While `type.size` is zero, it
// has not been laid out.
typedef struct td_draft {
    tide_type type;
    tide_field *fields; // the same as `type.fields`
    size_t given_align;
    bool unnamed;
    const tide_type *former; // the type that it renames, if any
} td_draft;

static inline bool td_kind_is_integer(tide_kind kind) { return kind >= TIDE_I8 && kind <= TIDE_U64; }
static inline bool td_kind_is_signed(tide_kind kind) { return kind >= TIDE_I8 && kind <= TIDE_I64; }
static inline bool td_kind_is_number(tide_kind kind) { return kind >= TIDE_I8 && kind <= TIDE_F64; }
static inline bool td_kind_is_container(tide_kind kind) { return kind >= TIDE_KIND_ARRAY && kind <= TIDE_KIND_SET; }
static inline bool td_kind_is_sequence(tide_kind kind) { return kind == TIDE_KIND_ARRAY || kind == TIDE_KIND_LIST; }
static inline size_t td_round_up(size_t size, size_t align) { return (size + align - 1) & ~(align - 1); }

static inline bool td_has_lifecycle_hooks(const tide_type *type) {
    return type->hooks.construct || type->hooks.copy || type->hooks.move || type->hooks.destroy;
}

// The types directly inside one: those of its fields, then its element, key and proxy, each of which may be NULL.
static inline size_t td_child_count(const tide_type *type) { return type->field_count + 3; }
static inline const tide_type *td_child(const tide_type *type, size_t index) {
    if (index < type->field_count) return type->fields[index].type;
    index -= type->field_count;
    return index == 0 ? type->element : index == 1 ? type->key : type->proxy;
}

// check.c: the first checks a descriptor alone. The second checks a draft and lays it out.
tide_status td_desc_check(td_heap *heap, const tide_type_desc *desc);
tide_status td_draft_lay_out(td_heap *heap, td_draft *draft);

// build.c: makes a type, with one reference and no id, from a draft that is laid out. `previous` may be NULL.
tide_status td_type_build(td_registry *registry, const td_draft *draft, const tide_type *previous, td_type **out);

// type.c: the keys of td_type.names.
uint64_t td_member_value_hash(int64_t value);

// likeness.c: whether declaring `b` over `a` would change nothing at all.
bool td_type_same_declaration(const tide_type *a, const tide_type *b);
// Whether both have the same hooks, container operations and context.
bool td_type_same_hooks(const tide_type *a, const tide_type *b);
// Fails, naming the difference, unless a script's `declared` has the fields or members of `native`, in any order.
tide_status td_type_check_stand_in(const tide_type *native, const tide_type *declared);
// The error for a native declaration that does not have the layout of the first.
tide_status td_type_fail_layout(const tide_type *native, const tide_type *declared);

// registry.c: installs `type` under `id`, or with zero under the id of its name, and gives that id the type's name. It
// takes over the reference, even if it fails.
tide_status td_registry_install(td_registry *registry, tide_type_id id, td_type *type);
// The unnamed container that has the shape and the generated name of `draft`, or NULL.
const tide_type *td_registry_find_container(const td_registry *registry, const tide_type *draft);

// declare.c: appends the name that an unnamed container has by its shape.
tide_status td_name_container(td_heap *heap, const tide_type *type, tide_bytes *name);
// Declares a draft, or finds an existing type that is the same.
tide_status td_registry_declare_draft(td_registry *registry, td_draft *draft, const tide_type **out);

// rebuild.c: replaces every type that nests one replaced since the journal had `mark` changes.
tide_status td_registry_refresh(td_registry *registry, size_t mark);

#endif
