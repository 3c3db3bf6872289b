// Finding the `any` values inside a value, and giving them copies of their plain data.
#include "reflect/any.h"

static bool shows_any_itself(const tide_type *type) {
    for (size_t i = 0; i < type->field_count; i++)
        if (type->fields[i].type->has_any) return true;
    return type->element && type->element->has_any;
}

typedef struct proxy_visit {
    td_any_fn visit;
    void *context;
    bool replaced;
} proxy_visit;

static tide_status visit_in_proxy(void *context, tide_any *any) {
    proxy_visit *self = context;
    const tide_any_box *before = any->box;
    tide_status status = self->visit(self->context, any);
    self->replaced |= any->box != before;
    return status;
}

static tide_status each_by_proxy(const tide_type *type, void *value, td_any_fn visit, void *context) {
    proxy_visit self = {visit, context, false};
    td_spare proxy;
    TD_TRY(td_proxy_read(&proxy, type, value));
    tide_status status = td_any_each(type->proxy, proxy.value, visit_in_proxy, &self);
    if (status == TIDE_OK && self.replaced) status = td_proxy_write(type, value, proxy.value);
    td_spare_destroy(&proxy);
    return status;
}

tide_status td_any_each(const tide_type *type, void *value, td_any_fn visit, void *context) {
    if (!type->has_any) return TIDE_OK;
    if (type->kind == TIDE_ANY) return ((tide_any *)value)->box ? visit(context, value) : TIDE_OK;
    if (type->proxy && !shows_any_itself(type)) return each_by_proxy(type, value, visit, context);
    if (type->key) {
        for (tide_map_entry entry = {0}; tide_map_next(type, value, &entry);)
            TD_TRY(td_any_each(type->element, entry.value, visit, context));
    } else if (type->kind == TIDE_KIND_VARIANT) {
        const tide_field *held = tide_variant_case(type, value);
        if (held) return td_any_each(held->type, (char *)value + held->offset, visit, context);
    } else if (type->kind == TIDE_KIND_STRUCT) {
        for (size_t i = 0; i < type->field_count; i++)
            TD_TRY(td_any_each(type->fields[i].type, (char *)value + type->fields[i].offset, visit, context));
    } else {
        for (size_t i = 0, count = tide_list_count(type, value); i < count; i++)
            TD_TRY(td_any_each(type->element, tide_list_at(type, value, i), visit, context));
    }
    return TIDE_OK;
}

tide_status td_separate(void *separator, tide_any *any) {
    td_separator *self = separator;
    tide_datum value;
    if (!any->box->of->freeze) return TIDE_OK;
    if (!self->graph) self->graph = td_graph_open(self->heap->allocator, self->purpose);
    tide_status status = self->graph ? td_graph_freeze(self->graph, any->box, &value) : TIDE_NO_MEMORY;
    if (status == TIDE_ABSENT) return TIDE_OK;
    tide_any_box *copy = status != TIDE_OK               ? NULL
                         : value.tag == TIDE_DATA_HANDLE ? value.as.handle
                                                         : td_graph_new_box(self->graph, value);
    if (!copy) return td_fail(self->heap, TIDE_NO_MEMORY, "out of memory copying the data of an any");
    td_box_release(any->box);
    any->box = copy;
    return TIDE_OK;
}

size_t td_separator_end(td_separator *separator) {
    size_t bytes = separator->graph && separator->graph->references > 1 ? td_graph_memory(separator->graph) : 0;
    td_graph_close(separator->graph);
    separator->graph = NULL;
    return bytes;
}
