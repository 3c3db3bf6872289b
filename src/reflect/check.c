// Checks a declaration as untrusted input, and lays its type out. Every message names the type, and the field if any.
#include "reflect/declare.h"
#include "reflect/value.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static tide_status check_count(td_heap *heap, const char *name, const char *what, const void *items, size_t count) {
    if (count > TIDE_MAX_FIELDS)
        return td_fail(heap, TIDE_LIMIT, "%s has %zu %ss; the limit is %d", name, count, what, TIDE_MAX_FIELDS);
    if (count && !items)
        return td_fail(heap, TIDE_INVALID, "%s declares %zu %ss, but their array is NULL", name, count, what);
    return TIDE_OK;
}

static tide_status check_required(td_heap *heap, const char *name, const tide_attributes *attributes, bool allowed) {
    if (attributes->required_count && !allowed)
        return td_fail(heap, TIDE_INVALID, "%s cannot require components: only a component can", name);
    TD_TRY(check_count(heap, name, "requirement", attributes->required, attributes->required_count));
    for (size_t i = 0; i < attributes->required_count; i++)
        if (!attributes->required[i]) return td_fail(heap, TIDE_INVALID, "a requirement of %s has no name", name);
    return TIDE_OK;
}

static tide_status check_traits(td_heap *heap, const char *name, const tide_attributes *attributes) {
    TD_TRY(check_count(heap, name, "trait", attributes->traits, attributes->trait_count));
    for (size_t i = 0; i < attributes->trait_count; i++) {
        const tide_trait *trait = &attributes->traits[i];
        if (!trait->name || !*trait->name) return td_fail(heap, TIDE_INVALID, "%s has a trait with no name", name);
        if (trait->size > TIDE_MAX_TYPE_SIZE)
            return td_fail(heap, TIDE_LIMIT, "%s has a trait '%s' of %zu bytes; the limit is %d", name, trait->name,
                           trait->size, TIDE_MAX_TYPE_SIZE);
        if (trait->size && !trait->data)
            return td_fail(heap, TIDE_INVALID, "%s has a trait '%s' with a size but no data", name, trait->name);
        if (tide_trait_find(attributes, trait->name) != trait)
            return td_fail(heap, TIDE_INVALID, "%s has two traits named '%s'", name, trait->name);
    }
    return TIDE_OK;
}

static bool has_link_option(const tide_attributes *attributes) {
    return attributes->exclusive || attributes->symmetric || attributes->cascade;
}

static tide_status check_relation(td_heap *heap, const char *name, tide_kind kind, const tide_attributes *attributes) {
    if (attributes->relation && kind != TIDE_KIND_STRUCT)
        return td_fail(heap, TIDE_INVALID, "%s, of kind %s, cannot be a relation", name, tide_kind_name(kind));
    if (!attributes->relation && has_link_option(attributes))
        return td_fail(heap, TIDE_INVALID, "%s is not a relation, so it cannot be exclusive, symmetric or cascade",
                       name);
    if (attributes->symmetric && attributes->cascade)
        return td_fail(heap, TIDE_INVALID,
                       "%s cannot have both symmetric and cascade: each end would destroy the other", name);
    return TIDE_OK;
}

// A field, case or member.
static tide_status check_part(td_heap *heap, const char *type, const char *what, size_t index, const char *name,
                              const tide_attributes *attributes) {
    if (!name || !*name) return td_fail(heap, TIDE_INVALID, "%s: %s number %zu has no name", type, what, index + 1);
    if (attributes->relation || has_link_option(attributes))
        return td_fail(heap, TIDE_INVALID, "%s.%s is a %s, so it cannot have the attributes of a relation", type, name,
                       what);
    tide_status status = check_traits(heap, name, attributes);
    if (status == TIDE_OK) status = check_required(heap, name, attributes, false);
    return status == TIDE_OK ? status : td_fail(heap, status, "%s.%s", type, heap->message);
}

static bool is_given(tide_type_ref ref) { return ref.desc || ref.id || ref.name; }

// Names a member of the descriptor that is set but does not apply to its kind, or gives NULL.
static const char *stray_part(const tide_type_desc *desc, tide_kind kind) {
    bool has_members = kind == TIDE_KIND_ENUM || kind == TIDE_KIND_FLAGS;
    bool has_keys = kind == TIDE_KIND_MAP || kind == TIDE_KIND_SET;
    const tide_hooks *hooks = &desc->hooks;
    if (desc->field_count && kind != TIDE_KIND_STRUCT && kind != TIDE_KIND_VARIANT) return "fields";
    if (desc->member_count && !has_members) return "members";
    if (is_given(desc->element) && !has_members && !td_kind_is_sequence(kind) && kind != TIDE_KIND_MAP)
        return "an element type";
    if (is_given(desc->key) && !has_keys) return "a key type";
    if (desc->length && kind != TIDE_KIND_ARRAY) return "a length";
    if (desc->list_ops && kind != TIDE_KIND_LIST) return "list_ops";
    if (desc->map_ops && !has_keys) return "map_ops";
    bool has_hooks = hooks->construct || hooks->copy || hooks->move || hooks->destroy || hooks->equal || hooks->hash;
    bool takes_hooks = kind == TIDE_KIND_STRUCT || kind == TIDE_KIND_OPAQUE || desc->list_ops || desc->map_ops;
    return has_hooks && !takes_hooks ? "hooks" : NULL;
}

// Names what the descriptor needs and lacks, or gives NULL.
static const char *missing_part(const tide_type_desc *desc, tide_kind kind) {
    const tide_list_ops *list = desc->list_ops;
    const tide_map_ops *map = desc->map_ops;
    if (kind == TIDE_KIND_ENUM && !desc->member_count) return "at least one member";
    if (kind == TIDE_KIND_VARIANT && !desc->field_count) return "at least one case";
    if (kind == TIDE_KIND_ARRAY && !desc->length) return "a length of at least 1";
    if ((td_kind_is_sequence(kind) || kind == TIDE_KIND_MAP) && !is_given(desc->element)) return "an element type";
    if ((kind == TIDE_KIND_MAP || kind == TIDE_KIND_SET) && !is_given(desc->key)) return "a key type";
    if ((kind == TIDE_KIND_OPAQUE || list || map) && !desc->size) return "a size";
    if (list && !(list->count && list->at && list->insert && list->erase)) return "all of its list_ops";
    if (map && !(map->count && map->find && map->insert && map->erase && map->next)) return "all of its map_ops";
    if (desc->hooks.destroy && !desc->hooks.copy && !is_given(desc->proxy) && !list && !map)
        return "a copy hook or a proxy, since it has a destroy hook: snapshots and reloads copy values";
    int proxy_parts = is_given(desc->proxy) + !!desc->hooks.to_proxy + !!desc->hooks.from_proxy;
    return proxy_parts % 3 ? "a proxy type, to_proxy and from_proxy together" : NULL;
}

tide_status td_desc_check(td_heap *heap, const tide_type_desc *desc) {
    tide_kind kind = desc->kind ? desc->kind : TIDE_KIND_STRUCT;
    const char *name = desc->name ? desc->name : tide_kind_name(kind);
    if (kind < TIDE_KIND_STRUCT || kind > TIDE_KIND_OPAQUE)
        return td_fail(heap, TIDE_INVALID, "%s has kind %d, which cannot be declared", name, (int)kind);
    if (desc->name ? !*desc->name : !td_kind_is_container(kind))
        return td_fail(heap, TIDE_INVALID, "the name of a type cannot be empty (its kind is %s)", tide_kind_name(kind));
    const char *stray = stray_part(desc, kind), *missing = missing_part(desc, kind);
    if (stray) return td_fail(heap, TIDE_INVALID, "%s, of kind %s, cannot have %s", name, tide_kind_name(kind), stray);
    if (missing) return td_fail(heap, TIDE_INVALID, "%s needs %s", name, missing);
    if (desc->size > TIDE_MAX_TYPE_SIZE)
        return td_fail(heap, TIDE_LIMIT, "%s has size %zu; the limit is %d", name, desc->size, TIDE_MAX_TYPE_SIZE);
    if (desc->align > TIDE_MAX_ALIGN || (desc->align & (desc->align - 1)))
        return td_fail(heap, TIDE_INVALID, "%s has alignment %zu, which is not a power of two up to %d", name,
                       desc->align, TIDE_MAX_ALIGN);
    const char *field = kind == TIDE_KIND_VARIANT ? "case" : "field";
    TD_TRY(check_count(heap, name, field, desc->fields, desc->field_count));
    TD_TRY(check_count(heap, name, "member", desc->members, desc->member_count));
    for (size_t i = 0; i < desc->field_count; i++)
        TD_TRY(check_part(heap, name, field, i, desc->fields[i].name, &desc->fields[i].attributes));
    for (size_t i = 0; i < desc->member_count; i++)
        TD_TRY(check_part(heap, name, "member", i, desc->members[i].name, &desc->members[i].attributes));
    TD_TRY(check_relation(heap, name, kind, &desc->attributes));
    TD_TRY(check_required(heap, name, &desc->attributes,
                          (!desc->kind || desc->kind == TIDE_KIND_STRUCT) && !desc->attributes.relation));
    return check_traits(heap, name, &desc->attributes);
}

static tide_status check_depth(td_heap *heap, const tide_type *type) {
    for (size_t i = 0; i < td_child_count(type); i++) {
        const tide_type *child = td_child(type, i);
        if (!child || td_type_of(child)->depth < TIDE_MAX_TYPE_DEPTH) continue;
        bool is_field = i < type->field_count;
        return td_fail(heap, TIDE_LIMIT, "%s%s%s nests types more than %d deep", type->name, is_field ? "." : "",
                       is_field ? type->fields[i].name : "", TIDE_MAX_TYPE_DEPTH);
    }
    return TIDE_OK;
}

static tide_status check_members(td_heap *heap, const tide_type *type) {
    tide_kind base = type->element->kind;
    bool flags = type->kind == TIDE_KIND_FLAGS;
    if (!td_kind_is_integer(base) || (flags && td_kind_is_signed(base)))
        return td_fail(heap, TIDE_INVALID, "%s is stored as %s, but needs an %sinteger type", type->name,
                       type->element->name, flags ? "unsigned " : "");
    for (size_t i = 0; i < type->member_count; i++) {
        const tide_member *member = &type->members[i];
        uint64_t bits = (uint64_t)member->value;
        if (!td_integer_fits(base, member->value))
            return td_fail(heap, TIDE_INVALID, "%s.%s is %" PRId64 ", which %s cannot hold", type->name, member->name,
                           member->value, type->element->name);
        if (flags && (!bits || (bits & (bits - 1))))
            return td_fail(heap, TIDE_INVALID, "%s.%s is %" PRIu64 ", but a flag is one bit", type->name, member->name,
                           bits);
        if (flags && strchr(member->name, '|'))
            return td_fail(heap, TIDE_INVALID, "%s.%s has a '|', which separates flags", type->name, member->name);
    }
    return TIDE_OK;
}

// Gives each field the offset that a C compiler would. The cases of a variant share a union after the index.
static tide_status lay_out_fields(td_heap *heap, td_draft *draft, size_t fields_align) {
    tide_type *type = &draft->type;
    bool variant = type->kind == TIDE_KIND_VARIANT;
    size_t end = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        tide_field *field = &draft->fields[i];
        field->offset = variant ? fields_align : td_round_up(end, field->type->align);
        if (end < field->offset + field->type->size) end = field->offset + field->type->size;
        if (end > TIDE_MAX_TYPE_SIZE)
            return td_fail(heap, TIDE_LIMIT, "%s.%s makes the size pass the limit of %d bytes", type->name, field->name,
                           TIDE_MAX_TYPE_SIZE);
    }
    type->size = td_round_up(end, type->align);
    return TIDE_OK;
}

typedef struct span {
    size_t begin, end, field;
} span;

static int compare_spans(const void *a, const void *b) {
    const span *left = a, *right = b;
    if (left->begin != right->begin) return left->begin < right->begin ? -1 : 1;
    return left->field < right->field ? -1 : 1;
}

static tide_status check_overlap(td_heap *heap, const tide_type *type) {
    span *spans = td_alloc(heap, type->field_count * sizeof *spans);
    if (!spans) return TIDE_NO_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        const tide_field *field = &type->fields[i];
        if (field->type->size) spans[count++] = (span){field->offset, field->offset + field->type->size, i};
    }
    qsort(spans, count, sizeof *spans, compare_spans);
    tide_status status = TIDE_OK;
    for (size_t i = 1; i < count && status == TIDE_OK; i++)
        if (spans[i].begin < spans[i - 1].end)
            status = td_fail(heap, TIDE_INVALID, "%s.%s, at offset %zu, overlaps %s.%s", type->name,
                             type->fields[spans[i].field].name, spans[i].begin, type->name,
                             type->fields[spans[i - 1].field].name);
    td_free(heap, spans, type->field_count * sizeof *spans);
    return status;
}

static tide_status check_offsets(td_heap *heap, const tide_type *type) {
    for (size_t i = 0; i < type->field_count; i++) {
        const tide_field *field = &type->fields[i];
        const char *fault = NULL;
        if (field->offset > type->size || field->type->size > type->size - field->offset)
            fault = "is out of bounds";
        else if (field->offset % field->type->align)
            fault = "is not aligned";
        else if (type->kind == TIDE_KIND_VARIANT && field->offset < sizeof(uint32_t) && field->type->size)
            fault = "overlaps the index of the case";
        if (fault)
            return td_fail(heap, TIDE_INVALID, "%s.%s %s: it is %s at offset %zu, in a size of %zu", type->name,
                           field->name, fault, field->type->name, field->offset, type->size);
    }
    return type->kind == TIDE_KIND_STRUCT ? check_overlap(heap, type) : TIDE_OK;
}

static tide_status lay_out_or_check(td_heap *heap, td_draft *draft) {
    tide_type *type = &draft->type;
    size_t align = type->kind == TIDE_KIND_VARIANT ? _Alignof(uint32_t) : 1;
    for (size_t i = 0; i < type->field_count; i++)
        if (align < type->fields[i].type->align) align = type->fields[i].type->align;
    if (type->align && type->align < align)
        return td_fail(heap, TIDE_INVALID, "%s has alignment %zu, but its fields need %zu", type->name, type->align,
                       align);
    if (!type->align) type->align = align;
    // C has no empty structs, so a tag may come with a size that holds nothing.
    if (!type->field_count && !type->proxy && !td_has_lifecycle_hooks(type)) type->size = 0;
    return type->size ? check_offsets(heap, type) : lay_out_fields(heap, draft, align);
}

// For the kinds whose layout is Tide's to decide.
static tide_status impose_layout(td_heap *heap, tide_type *type, size_t size, size_t align) {
    if (type->size && type->size != size)
        return td_fail(heap, TIDE_INVALID, "%s is given size %zu, but has size %zu", type->name, type->size, size);
    type->size = size;
    if (type->align < align) type->align = align;
    return TIDE_OK;
}

static tide_status lay_out(td_heap *heap, td_draft *draft) {
    tide_type *type = &draft->type;
    const tide_type *element = type->element;
    if (type->kind == TIDE_KIND_OPAQUE || type->list_ops || type->map_ops) {
        if (!type->align) // the most that its size allows
            for (type->align = sizeof(uint64_t); type->size % type->align;) type->align /= 2;
        return TIDE_OK;
    }
    switch (type->kind) {
    case TIDE_KIND_ENUM:
    case TIDE_KIND_FLAGS:
        TD_TRY(check_members(heap, type));
        return impose_layout(heap, type, element->size, element->align);
    case TIDE_KIND_ARRAY:
        if (type->length > TIDE_MAX_TYPE_SIZE / (element->size ? element->size : 1))
            return td_fail(heap, TIDE_LIMIT, "%s is too large: %zu of %s pass the size limit of %d bytes", type->name,
                           type->length, element->name, TIDE_MAX_TYPE_SIZE);
        return impose_layout(heap, type, type->length * element->size, element->align);
    case TIDE_KIND_LIST: return impose_layout(heap, type, sizeof(tide_list), _Alignof(tide_list));
    case TIDE_KIND_MAP:
    case TIDE_KIND_SET: return impose_layout(heap, type, sizeof(tide_map), _Alignof(tide_map));
    default: return lay_out_or_check(heap, draft);
    }
}

tide_status td_draft_lay_out(td_heap *heap, td_draft *draft) {
    const tide_type *type = &draft->type, *key = type->key;
    TD_TRY(check_depth(heap, type));
    if (key && !td_kind_is_integer(key->kind) && key->kind != TIDE_STRING && key->kind != TIDE_KIND_ENUM &&
        key->kind != TIDE_ENTITY)
        return td_fail(heap, TIDE_INVALID,
                       "%s cannot have %s as its key: use an integer, a string, an enum or an entity", type->name,
                       key->name);
    TD_TRY(lay_out(heap, draft));
    if (type->size % type->align)
        return td_fail(heap, TIDE_INVALID, "%s has size %zu, which is not a multiple of its alignment, %zu", type->name,
                       type->size, type->align);
    if (!type->size && td_has_lifecycle_hooks(type))
        return td_fail(heap, TIDE_INVALID, "%s needs a size for its hooks to work on", type->name);
    return TIDE_OK;
}
