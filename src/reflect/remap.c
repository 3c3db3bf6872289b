// Visits and replaces the entities inside a value. Nothing is written unless an entity changes.
#include "reflect/value.h"

typedef struct remapping {
    tide_entity_fn visit;
    void *context;
    size_t changes;
} remapping;

static tide_status remap(remapping *self, const tide_type *type, char *value);

static tide_entity map_entity(remapping *self, tide_entity entity) {
    tide_entity mapped = entity ? self->visit(self->context, entity) : 0;
    self->changes += mapped != entity;
    return mapped;
}

// A host owns its keys, so its map is made anew.
static tide_status remap_host_keys(remapping *self, const tide_type *type, void *map) {
    td_spare fresh;
    TD_TRY(td_spare_make(&fresh, type, NULL));
    for (tide_map_entry entry = {0}; tide_map_next(type, map, &entry);) {
        tide_entity key = map_entity(self, *(const tide_entity *)entry.key);
        if ((!key && *(const tide_entity *)entry.key) || tide_map_find(type, fresh.value, &key)) continue;
        tide_status status = tide_map_set(type, fresh.value, &key, entry.value);
        if (status == TIDE_OK) continue;
        td_spare_destroy(&fresh);
        return status;
    }
    td_spare_replace(&fresh, map);
    return TIDE_OK;
}

static tide_status remap_map(remapping *self, const tide_type *type, void *map) {
    if (type->element && type->element->has_entities)
        for (tide_map_entry entry = {0}; tide_map_next(type, map, &entry);)
            TD_TRY(remap(self, type->element, entry.value));
    if (type->key->kind != TIDE_ENTITY) return TIDE_OK;
    if (type->map_ops) return remap_host_keys(self, type, map);
    size_t before = self->changes;
    bool had_zero = false;
    for (tide_map_entry entry = {0}; tide_map_next(type, map, &entry);) {
        had_zero |= !*(const tide_entity *)entry.key;
        TD_TRY(remap(self, type->key, (char *)entry.key));
    }
    if (self->changes == before) return TIDE_OK;
    td_map_rehash(type, map);
    if (!had_zero) (void)tide_map_remove(type, map, &(tide_entity){0});
    return TIDE_OK;
}

static tide_status remap_proxy(remapping *self, const tide_type *type, void *value) {
    td_spare proxy;
    TD_TRY(td_proxy_read(&proxy, type, value));
    size_t before = self->changes;
    tide_status status = remap(self, type->proxy, proxy.value);
    if (status == TIDE_OK && self->changes != before) status = td_proxy_write(type, value, proxy.value);
    td_spare_destroy(&proxy);
    return status;
}

static tide_status remap(remapping *self, const tide_type *type, char *value) {
    if (!type->has_entities) return TIDE_OK;
    if (td_type_of(type)->remap_by_proxy) return remap_proxy(self, type, value);
    if (type->key) return remap_map(self, type, value);
    if (type->kind == TIDE_ENTITY) {
        tide_entity *entity = (void *)value, mapped = map_entity(self, *entity);
        if (mapped != *entity) *entity = mapped;
    } else if (type->kind == TIDE_KIND_VARIANT) {
        const tide_field *held = tide_variant_case(type, value);
        if (held) return remap(self, held->type, value + held->offset);
    } else if (type->kind == TIDE_KIND_STRUCT) {
        for (size_t i = 0; i < type->field_count; i++)
            TD_TRY(remap(self, type->fields[i].type, value + type->fields[i].offset));
    } else {
        for (size_t i = 0, count = tide_list_count(type, value); i < count; i++)
            TD_TRY(remap(self, type->element, tide_list_at(type, value, i)));
    }
    return TIDE_OK;
}

tide_status tide_value_remap(const tide_type *type, void *value, tide_entity_fn visit, void *context) {
    if (type && !type->has_entities) return TIDE_OK;
    TD_TRY(td_expect(type, visit ? value : NULL, true, ""));
    remapping self = {visit, context, 0};
    if (!td_type_of(type)->remap_allocates) return remap(&self, type, value);
    td_spare copy; // so that a failure halfway changes nothing
    TD_TRY(td_spare_make(&copy, type, value));
    tide_status status = remap(&self, type, copy.value);
    if (status == TIDE_OK && self.changes)
        td_spare_replace(&copy, value);
    else
        td_spare_destroy(&copy);
    return status;
}
