// The ways in which two types can be alike: in shape, in their whole declaration, and as a script sees them.
#include "reflect/declare.h"
#include "reflect/value.h"

#include <string.h>

static bool same_bytes(const void *a, const void *b, size_t size) {
    return a && b ? memcmp(a, b, size) == 0 : a == b || !size;
}

static bool same_text(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

static bool same_ops(const tide_type *a, const tide_type *b) {
    return same_bytes(a->list_ops, b->list_ops, sizeof *a->list_ops) &&
           same_bytes(a->map_ops, b->map_ops, sizeof *a->map_ops);
}

bool td_type_same_hooks(const tide_type *a, const tide_type *b) {
    return same_bytes(&a->hooks, &b->hooks, sizeof a->hooks) && same_ops(a, b) && a->context == b->context;
}

// A cache of pairs known to be alike. Without it, types that nest the same type many times would take exponential time.
enum { MEMO_SIZE = 128 };
typedef struct memo {
    const tide_type *a[MEMO_SIZE], *b[MEMO_SIZE];
} memo;

static bool same_outline(const tide_type *a, const tide_type *b) {
    return a->kind == b->kind && a->size == b->size && a->align == b->align && a->length == b->length &&
           a->field_count == b->field_count && a->member_count == b->member_count && a->plain == b->plain &&
           a->hooks.copy == b->hooks.copy && a->hooks.move == b->hooks.move && a->hooks.destroy == b->hooks.destroy &&
           same_ops(a, b) && (a->kind != TIDE_KIND_OPAQUE || same_text(a->name, b->name));
}

static bool same_shape(memo *known, const tide_type *a, const tide_type *b) {
    if (a == b || !a || !b) return a == b;
    size_t slot = a->id % MEMO_SIZE;
    if (known->a[slot] == a && known->b[slot] == b) return true;
    if (!same_outline(a, b)) return false;
    for (size_t i = 0; i < a->field_count; i++)
        if (a->fields[i].offset != b->fields[i].offset || !same_text(a->fields[i].name, b->fields[i].name))
            return false;
    for (size_t i = 0; i < a->member_count; i++)
        if (a->members[i].value != b->members[i].value || !same_text(a->members[i].name, b->members[i].name))
            return false;
    for (size_t i = 0; i < td_child_count(a); i++)
        if (!same_shape(known, td_child(a, i), td_child(b, i))) return false;
    known->a[slot] = a;
    known->b[slot] = b;
    return true;
}

bool td_type_same_shape(const tide_type *a, const tide_type *b) {
    if (a == b) return true;
    if (!same_outline(a, b)) return false;
    memo known = {0};
    return same_shape(&known, a, b);
}

static bool same_bound(tide_bound a, tide_bound b) {
    return a.given == b.given && (!a.given || same_bytes(&a.value, &b.value, sizeof a.value));
}

static bool same_attributes(const tide_attributes *a, const tide_attributes *b) {
    if (a->trait_count != b->trait_count || a->required_count != b->required_count) return false;
    for (size_t i = 0; i < a->required_count; i++)
        if (!same_text(a->required[i], b->required[i])) return false;
    for (size_t i = 0; i < a->trait_count; i++) {
        const tide_trait *left = &a->traits[i], *right = &b->traits[i];
        if (!same_text(left->name, right->name) || left->size != right->size ||
            !same_bytes(left->data, right->data, left->size))
            return false;
    }
    return same_text(a->was, b->was) && a->readonly == b->readonly && a->transient == b->transient &&
           a->hidden == b->hidden && a->relation == b->relation && a->exclusive == b->exclusive &&
           a->symmetric == b->symmetric && a->cascade == b->cascade && same_bound(a->min, b->min) &&
           same_bound(a->max, b->max) && same_bound(a->step, b->step) && same_text(a->label, b->label) &&
           same_text(a->tooltip, b->tooltip) && same_text(a->category, b->category);
}

static bool same_default(const tide_field *a, const tide_field *b) {
    if (!a->default_value || !b->default_value) return a->default_value == b->default_value;
    return td_value_same_default(a->type, a->default_value, b->default_value);
}

bool td_type_same_declaration(const tide_type *a, const tide_type *b) {
    if (!td_type_same_shape(a, b) || a->scripted != b->scripted || !td_type_same_hooks(a, b)) return false;
    for (size_t i = 0; i < td_child_count(a); i++)
        if (td_child(a, i) != td_child(b, i)) return false;
    for (size_t i = 0; i < a->field_count; i++)
        if (!same_attributes(&a->fields[i].attributes, &b->fields[i].attributes) ||
            !same_default(&a->fields[i], &b->fields[i]))
            return false;
    for (size_t i = 0; i < a->member_count; i++)
        if (!same_attributes(&a->members[i].attributes, &b->members[i].attributes)) return false;
    return same_attributes(&a->attributes, &b->attributes);
}

// A script cannot declare a host's container, so any list of the same elements stands in for one.
static bool stands_in(const tide_type *native, const tide_type *declared) {
    if (!native || !declared) return native == declared;
    if (native->id == declared->id) return true;
    return td_kind_is_container(native->kind) && native->kind == declared->kind && native->length == declared->length &&
           stands_in(native->key, declared->key) && stands_in(native->element, declared->element);
}

static tide_status fail_stand_in(const tide_type *native, const char *part, const char *fault, const char *detail) {
    return td_fail(td_type_heap(native), TIDE_INVALID, "%s is native and cannot be changed: %s.%s %s%s", native->name,
                   native->name, part, fault, detail);
}

tide_status td_type_check_stand_in(const tide_type *native, const tide_type *declared) {
    if (native->kind != declared->kind)
        return td_fail(td_type_heap(native), TIDE_INVALID, "%s is native and cannot be changed from %s to %s",
                       native->name, tide_kind_name(native->kind), tide_kind_name(declared->kind));
    const tide_attributes *own = &native->attributes, *given = &declared->attributes;
    if (own->relation != given->relation || own->exclusive != given->exclusive || own->symmetric != given->symmetric ||
        own->cascade != given->cascade)
        return td_fail(td_type_heap(native), TIDE_INVALID, "%s is native and cannot be changed: %s", native->name,
                       own->relation == given->relation ? "its options differ"
                       : own->relation                  ? "it is a relation"
                                                        : "it is not a relation");
    for (size_t i = 0; i < declared->field_count; i++)
        if (!tide_field_find(native, declared->fields[i].name))
            return fail_stand_in(native, declared->fields[i].name, "does not exist", "");
    for (size_t i = 0; i < native->field_count; i++) {
        const tide_field *field = &native->fields[i], *other = tide_field_find(declared, field->name);
        if (!other) return fail_stand_in(native, field->name, "is left out", "");
        if (!stands_in(field->type, other->type)) return fail_stand_in(native, field->name, "is ", field->type->name);
    }
    for (size_t i = 0; i < declared->member_count; i++)
        if (!tide_member_find(native, declared->members[i].name))
            return fail_stand_in(native, declared->members[i].name, "does not exist", "");
    for (size_t i = 0; i < native->member_count; i++)
        if (!tide_member_find(declared, native->members[i].name))
            return fail_stand_in(native, native->members[i].name, "is left out", "");
    if (td_kind_is_container(native->kind) &&
        (native->length != declared->length || !stands_in(native->key, declared->key) ||
         !stands_in(native->element, declared->element)))
        return td_fail(td_type_heap(native), TIDE_INVALID, "%s is native and cannot be changed", native->name);
    return TIDE_OK;
}

tide_status td_type_fail_layout(const tide_type *native, const tide_type *declared) {
    td_heap *heap = td_type_heap(native);
    TD_TRY(td_type_check_stand_in(native, declared));
    for (size_t i = 0; i < native->field_count; i++) {
        const tide_field *field = &native->fields[i], *other = tide_field_find(declared, field->name);
        if (field->offset != other->offset)
            return td_fail(heap, TIDE_INVALID, "%s has another layout in this world: %s.%s is at offset %zu, not %zu",
                           native->name, native->name, field->name, field->offset, other->offset);
    }
    if (native->size == declared->size && native->align == declared->align)
        return td_fail(heap, TIDE_INVALID,
                       "%s has another layout in this world: the order, values or containers differ", native->name);
    return td_fail(heap, TIDE_INVALID,
                   "%s has another layout in this world: size %zu and alignment %zu, not %zu and %zu", native->name,
                   native->size, native->align, declared->size, declared->align);
}
