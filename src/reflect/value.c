// The life of a value: construct, copy, move and destroy, written once over the type graph.
//
// A hook stands in for the whole operation, except that Tide handles the elements of a host's container. Bytes that no
// field covers are zero in a default, and are carried along by a copy.
#include "reflect/value.h"

#include "reflect/declare.h"

#include <string.h>
#include <tide/any.h>

static tide_status copy(const tide_type *type, void *to, const void *from, bool of_default);

static tide_status hook_result(const tide_type *type, const char *hook, tide_status status) {
    if (status == TIDE_OK) return status;
    // tide_fail has left the hook's message. TIDE_FAILED would tell the caller that the call was carried out.
    if (status == TIDE_FAILED) return TIDE_INVALID;
    return td_fail(td_type_heap(type), status == TIDE_ABSENT ? TIDE_INVALID : status, "the %s hook of %s failed%s",
                   hook, type->name, status == TIDE_NO_MEMORY ? ": out of memory" : "");
}

static void destroy_fields(const tide_type *type, char *value, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!type->fields[i].type->plain) tide_value_destroy(type->fields[i].type, value + type->fields[i].offset);
}

void td_values_destroy(const tide_type *type, void *values, size_t count) {
    for (size_t i = 0; !type->plain && i < count; i++) tide_value_destroy(type, (char *)values + i * type->size);
}

// Entities on different workers may share a box. Returns the new count.
static size_t count_reference(const tide_type *type, tide_any_box *box, bool more) {
    td_heap_lock(td_type_heap(type));
    size_t references = more ? ++box->references : --box->references;
    td_heap_unlock(td_type_heap(type));
    return references;
}

void tide_value_destroy(const tide_type *type, void *value) {
    if (!type || type->plain || !value) return;
    if (type->kind == TIDE_KIND_LIST) td_list_destroy(type, value);
    if (type->key) td_map_destroy(type, value);
    if (type->hooks.destroy) {
        type->hooks.destroy(type, value);
    } else if (type->kind == TIDE_STRING) {
        const tide_string *string = value;
        td_free(td_type_heap(type), (char *)string->data, string->length + 1);
    } else if (type->kind == TIDE_ANY) {
        tide_any_box *box = ((tide_any *)value)->box;
        if (box && !count_reference(type, box, false)) box->of->free(box);
    } else if (type->kind == TIDE_KIND_STRUCT) {
        destroy_fields(type, value, type->field_count);
    } else if (type->kind == TIDE_KIND_ARRAY) {
        td_values_destroy(type->element, value, type->length);
    } else if (type->kind == TIDE_KIND_VARIANT) {
        const tide_field *held = tide_variant_case(type, value);
        if (held) tide_value_destroy(held->type, (char *)value + held->offset);
    }
}

tide_status td_field_construct(const tide_field *field, void *value) {
    return field->default_value ? copy(field->type, value, field->default_value, true)
                                : tide_value_construct(field->type, value);
}

tide_status tide_field_construct(const tide_field *field, void *value) {
    TD_TRY(td_expect(field ? field->type : NULL, value, true, "a field"));
    return td_field_construct(field, value);
}

// Fills `count` raw elements with copies of those at `from`, or with defaults.
static tide_status fill_elements(const tide_type *element, char *to, const char *from, size_t count, bool of_default) {
    if (from && element->plain) {
        memcpy(to, from, count * element->size);
        return TIDE_OK;
    }
    for (size_t i = 0; i < count; i++) {
        size_t offset = i * element->size;
        tide_status status =
            from ? copy(element, to + offset, from + offset, of_default) : tide_value_construct(element, to + offset);
        if (status == TIDE_OK) continue;
        td_values_destroy(element, to, i);
        return status;
    }
    return TIDE_OK;
}

tide_status td_value_construct_parts(const tide_type *type, void *value) {
    memset(value, 0, type->size);
    if (type->hooks.construct) return hook_result(type, "construct", type->hooks.construct(type, value));
    if (type->kind == TIDE_KIND_ENUM) td_integer_store(type->element->kind, value, type->members[0].value);
    if (type->kind == TIDE_KIND_ARRAY) return fill_elements(type->element, value, NULL, type->length, false);
    size_t count = type->kind == TIDE_KIND_VARIANT ? 1 : type->field_count;
    for (size_t i = 0; i < count; i++) {
        tide_status status = td_field_construct(&type->fields[i], (char *)value + type->fields[i].offset);
        if (status == TIDE_OK) continue;
        destroy_fields(type, value, i);
        return status;
    }
    return TIDE_OK;
}

tide_status tide_value_construct(const tide_type *type, void *value) {
    if (!type) return TIDE_INVALID;
    if (!type->size) return TIDE_OK;
    if (!value) return td_fail(td_type_heap(type), TIDE_INVALID, "cannot construct %s at a NULL address", type->name);
    if (!td_type_of(type)->bitwise_default) return td_value_construct_parts(type, value);
    memcpy(value, td_type_default(type), type->size);
    return TIDE_OK;
}

static tide_status copy_string(const tide_type *type, tide_string *to, tide_string from) {
    char *data = NULL;
    if (from.length) {
        td_heap *heap = td_type_heap(type);
        if (!from.data) return td_fail(heap, TIDE_INVALID, "a string has a length of %zu but no data", from.length);
        if (from.length > SIZE_MAX / 4)
            return td_fail(heap, TIDE_LIMIT, "a string of %zu bytes is too long", from.length);
        data = td_alloc(heap, from.length + 1);
        if (!data) return TIDE_NO_MEMORY;
        memcpy(data, from.data, from.length);
        data[from.length] = '\0';
    }
    *to = (tide_string){data, from.length};
    return TIDE_OK;
}

static tide_status copy_any(const tide_type *type, tide_any *to, tide_any from, bool of_default) {
    if (from.box && of_default && from.box->of->duplicate) {
        const char *why = "it cannot be copied";
        tide_status status = from.box->of->duplicate(from.box, to, &why);
        return status == TIDE_OK ? status
                                 : td_fail(td_type_heap(type), status, "the default of an `any` value: %s", why);
    }
    if (from.box) count_reference(type, from.box, true);
    *to = from;
    return TIDE_OK;
}

static tide_status copy_fields(const tide_type *type, char *to, const char *from, bool of_default) {
    memcpy(to, from, type->size);
    for (size_t i = 0; i < type->field_count; i++) {
        const tide_field *field = &type->fields[i];
        if (field->type->plain) continue;
        tide_status status = copy(field->type, to + field->offset, from + field->offset, of_default);
        if (status == TIDE_OK) continue;
        destroy_fields(type, to, i);
        return status;
    }
    return TIDE_OK;
}

static tide_status copy_variant(const tide_type *type, char *to, const char *from, bool of_default) {
    const tide_field *held = tide_variant_case(type, from);
    if (!held) return td_value_check(type, from);
    memcpy(to, from, type->size);
    return copy(held->type, to + held->offset, from + held->offset, of_default);
}

static tide_status copy_own_list(const tide_type *type, tide_list *to, const tide_list *from, bool of_default) {
    if (!from->count) return TIDE_OK;
    if (!from->items)
        return td_fail(td_type_heap(type), TIDE_INVALID, "a %s has a count of %u, but its items are NULL", type->name,
                       (unsigned)from->count);
    TD_TRY(td_list_reserve(type, to, from->count));
    TD_TRY(fill_elements(type->element, to->items, from->items, from->count, of_default));
    to->count = from->count;
    return TIDE_OK;
}

tide_status td_container_add(const tide_type *type, void *container, const void *key, td_spare *spare) {
    tide_status status = key ? td_map_adopt(type, container, key, spare->value)
                             : td_list_adopt(type, container, tide_list_count(type, container), spare->value);
    if (status != TIDE_OK) tide_value_destroy(spare->type, spare->value);
    td_spare_close(spare);
    return status;
}

// Adds a copy of one element to the end of a list, or under `key` to a map.
static tide_status copy_into(const tide_type *type, void *to, const void *key, const void *from, bool of_default) {
    if (!type->element) return td_map_adopt(type, to, key, NULL);
    td_spare spare;
    TD_TRY(td_spare_open(&spare, type->element));
    tide_status status = copy(type->element, spare.value, from, of_default);
    if (status == TIDE_OK) return td_container_add(type, to, key, &spare);
    td_spare_close(&spare);
    return status;
}

static tide_status copy_contents(const tide_type *type, void *to, const void *from, bool of_default) {
    if (type->key) {
        TD_TRY(td_map_reserve(type, to, tide_map_count(type, from)));
        for (tide_map_entry entry = {0}; tide_map_next(type, from, &entry);)
            TD_TRY(copy_into(type, to, entry.key, entry.value, of_default));
        return TIDE_OK;
    }
    if (!type->list_ops) return copy_own_list(type, to, from, of_default);
    for (size_t i = 0, count = tide_list_count(type, from); i < count; i++)
        TD_TRY(copy_into(type, to, NULL, tide_list_at(type, from, i), of_default));
    return TIDE_OK;
}

static tide_status copy_by_proxy(const tide_type *type, void *to, const void *from) {
    td_spare proxy;
    TD_TRY(td_proxy_read(&proxy, type, from));
    tide_status status = td_proxy_write(type, to, proxy.value);
    td_spare_destroy(&proxy);
    return status;
}

// Constructs an empty container, or a value that only its proxy can copy, and then fills it.
static tide_status copy_by_filling(const tide_type *type, void *to, const void *from, bool of_default) {
    TD_TRY(tide_value_construct(type, to));
    tide_status status =
        td_kind_is_container(type->kind) ? copy_contents(type, to, from, of_default) : copy_by_proxy(type, to, from);
    if (status != TIDE_OK) tide_value_destroy(type, to);
    return status;
}

// With `of_default`, each `any` inside gets a value of its own.
static tide_status copy(const tide_type *type, void *to, const void *from, bool of_default) {
    bool by_proxy = type->proxy && type->hooks.destroy && !td_kind_is_container(type->kind);
    if (type->hooks.copy) return hook_result(type, "copy", type->hooks.copy(type, to, from));
    if (by_proxy) return copy_by_filling(type, to, from, of_default);
    if (type->plain || type->kind == TIDE_KIND_OPAQUE) {
        memcpy(to, from, type->size);
        return TIDE_OK;
    }
    switch (type->kind) {
    case TIDE_STRING: return copy_string(type, to, *(const tide_string *)from);
    case TIDE_ANY: return copy_any(type, to, *(const tide_any *)from, of_default);
    case TIDE_KIND_STRUCT: return copy_fields(type, to, from, of_default);
    case TIDE_KIND_VARIANT: return copy_variant(type, to, from, of_default);
    case TIDE_KIND_ARRAY: return fill_elements(type->element, to, from, type->length, of_default);
    default: return copy_by_filling(type, to, from, of_default);
    }
}

tide_status tide_value_copy(const tide_type *type, void *to, const void *from) {
    if (!type) return TIDE_INVALID;
    if (!type->size) return TIDE_OK;
    if (!to || !from) return td_fail(td_type_heap(type), TIDE_INVALID, "a copy of %s is given NULL", type->name);
    return copy(type, to, from, false);
}

tide_status td_value_make(const tide_type *type, void *to, const void *from) {
    return from ? tide_value_copy(type, to, from) : tide_value_construct(type, to);
}

void tide_value_move(const tide_type *type, void *to, void *from) {
    if (!type || !type->size || !to || !from || to == from) return;
    if (type->hooks.move) {
        type->hooks.move(type, to, from);
        return;
    }
    memcpy(to, from, type->size);
    if (td_type_of(type)->bitwise_move) return;
    for (size_t i = 0, size = type->length ? type->element->size : 0; i < type->length; i++)
        tide_value_move(type->element, (char *)to + i * size, (char *)from + i * size);
    const tide_field *held = tide_variant_case(type, to);
    for (size_t i = 0; i < type->field_count; i++) {
        const tide_field *field = &type->fields[i];
        if (type->kind == TIDE_KIND_STRUCT || field == held)
            tide_value_move(field->type, (char *)to + field->offset, (char *)from + field->offset);
    }
}

tide_status td_value_new(const tide_type *type, const void *from, void **out) {
    void *value = td_alloc_aligned(td_type_heap(type), type->size, type->align);
    if (!value) return TIDE_NO_MEMORY;
    tide_status status = td_value_make(type, value, from);
    if (status == TIDE_OK)
        *out = value;
    else
        td_free_aligned(td_type_heap(type), value, type->size, type->align);
    return status;
}

void *tide_value_new(const tide_type *type, const void *from) {
    void *value = NULL;
    return type && td_value_new(type, from, &value) == TIDE_OK ? value : NULL;
}

void tide_value_free(const tide_type *type, void *value) {
    if (!type || !value) return;
    tide_value_destroy(type, value);
    td_free_aligned(td_type_heap(type), value, type->size, type->align);
}

tide_status td_spare_open(td_spare *spare, const tide_type *type) {
    bool fits = type->size <= sizeof spare->room && type->align <= TD_ALIGN;
    spare->type = type;
    spare->value = fits ? spare->room : td_alloc_aligned(td_type_heap(type), type->size, type->align);
    return spare->value ? TIDE_OK : TIDE_NO_MEMORY;
}

tide_status td_spare_make(td_spare *spare, const tide_type *type, const void *from) {
    TD_TRY(td_spare_open(spare, type));
    tide_status status = td_value_make(type, spare->value, from);
    if (status != TIDE_OK) td_spare_close(spare);
    return status;
}

void td_spare_close(td_spare *spare) {
    if (spare->value != spare->room)
        td_free_aligned(td_type_heap(spare->type), spare->value, spare->type->size, spare->type->align);
}

void td_spare_destroy(td_spare *spare) {
    tide_value_destroy(spare->type, spare->value);
    td_spare_close(spare);
}

void td_spare_replace(td_spare *spare, void *to) {
    tide_value_destroy(spare->type, to);
    tide_value_move(spare->type, to, spare->value);
    td_spare_close(spare);
}

tide_status td_proxy_read(td_spare *proxy, const tide_type *type, const void *value) {
    TD_TRY(td_spare_make(proxy, type->proxy, NULL));
    tide_status status = hook_result(type, "to_proxy", type->hooks.to_proxy(type, proxy->value, value));
    if (status != TIDE_OK) td_spare_destroy(proxy);
    return status;
}

tide_status td_proxy_write(const tide_type *type, void *value, const void *proxy) {
    return hook_result(type, "from_proxy", type->hooks.from_proxy(type, value, proxy));
}
