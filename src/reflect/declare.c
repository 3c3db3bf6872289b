// From a descriptor to a type in the registry: the types it refers to first, then itself, then those that nest it.
#include "reflect/declare.h"

#include <stdio.h>
#include <string.h>

typedef struct declared {
    const tide_type_desc *desc;
    const tide_type *type;
} declared;

typedef struct declaration {
    td_registry *registry;
    td_heap *heap;
    const tide_type_desc *const *list; // that names may refer to
    size_t list_count;
    const tide_type_desc *open[TIDE_MAX_TYPE_DEPTH]; // the descriptors being declared, outermost first
    size_t depth;
    TD_ARRAY(declared) done; // so that a descriptor is read once, however often it is used
    td_lookup done_index;    // by name, or by address if it has none
    bool renames;            // a `was` may take over a type
    bool names_field;        // the error message already names a field
} declaration;

static tide_status declare(declaration *self, const tide_type_desc *desc, const tide_type **out);

static tide_status refuse_recursion(const declaration *self, const tide_type_desc *desc, const char *name) {
    for (size_t i = 0; i < self->depth; i++) {
        const tide_type_desc *open = self->open[i];
        if (open == desc || (name && open->name && strcmp(open->name, name) == 0))
            return td_fail(self->heap, TIDE_INVALID, "%s is recursive: no type may contain itself",
                           name ? name : tide_kind_name(open->kind));
    }
    return TIDE_OK;
}

static tide_status resolve(declaration *self, tide_type_ref ref, const tide_type **out) {
    if (ref.desc) return declare(self, ref.desc, out);
    *out = td_registry_get(self->registry, ref.id ? ref.id : td_registry_find(self->registry, ref.name));
    if (*out && (*out)->id > TIDE_ANY && (*out)->id < TIDE_FIRST_TYPE)
        return td_fail(self->heap, TIDE_INVALID, "%s is the tree, and cannot be part of a type", (*out)->name);
    if (*out) return refuse_recursion(self, NULL, td_type_of(*out)->unnamed ? NULL : (*out)->name);
    if (ref.id) return td_fail(self->heap, TIDE_INVALID, "there is no type with id %u", (unsigned)ref.id);
    if (!ref.name) return td_fail(self->heap, TIDE_INVALID, "no type is given");
    TD_TRY(refuse_recursion(self, NULL, ref.name));
    for (size_t i = 0; i < self->list_count; i++)
        if (strcmp(self->list[i]->name, ref.name) == 0) return declare(self, self->list[i], out);
    return td_fail(self->heap, TIDE_INVALID, "there is no type named '%s'", ref.name);
}

static tide_status resolve_given(declaration *self, tide_type_ref ref, const tide_type **out) {
    return ref.desc || ref.id || ref.name ? resolve(self, ref, out) : TIDE_OK;
}

static tide_type_id default_storage(const tide_type_desc *desc) {
    if (desc->kind == TIDE_KIND_ENUM) return TIDE_I32;
    for (size_t i = 0; i < desc->member_count; i++)
        if ((uint64_t)desc->members[i].value > UINT32_MAX) return TIDE_U64;
    return TIDE_U32;
}

static tide_status resolve_children(declaration *self, const tide_type_desc *desc, td_draft *draft) {
    tide_type *type = &draft->type;
    for (size_t i = 0; i < desc->field_count; i++) {
        const tide_field_desc *field = &desc->fields[i];
        draft->fields[i] = (tide_field){field->name, NULL, field->offset, field->default_value, field->attributes};
        tide_status status = resolve(self, field->type, &draft->fields[i].type);
        if (status == TIDE_OK) continue;
        // The message names only the innermost and the outermost field, since the whole chain might not fit.
        if (!self->names_field || self->depth == 1)
            td_fail(self->heap, status, "%s.%s: %s", desc->name, field->name, self->heap->message);
        self->names_field = true;
        return status;
    }
    tide_status status = resolve_given(self, desc->element, &type->element);
    if (status == TIDE_OK) status = resolve_given(self, desc->key, &type->key);
    if (status == TIDE_OK) status = resolve_given(self, desc->proxy, &type->proxy);
    if (status != TIDE_OK && desc->name && self->depth == 1)
        td_fail(self->heap, status, "%s: %s", desc->name, self->heap->message);
    if (!type->element && (type->kind == TIDE_KIND_ENUM || type->kind == TIDE_KIND_FLAGS))
        type->element = td_registry_get(self->registry, default_storage(desc));
    return status;
}

tide_status td_name_container(td_heap *heap, const tide_type *type, tide_bytes *name) {
    char length[24] = "";
    if (type->kind == TIDE_KIND_ARRAY) (void)snprintf(length, sizeof length, ",%zu", type->length);
    const char *parts[] = {tide_kind_name(type->kind),
                           "<",
                           type->key ? type->key->name : "",
                           type->key && type->element ? "," : "",
                           type->element ? type->element->name : "",
                           length,
                           ">"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        TD_TRY(td_bytes_append(heap, name, parts[i], strlen(parts[i])));
    return TIDE_OK;
}

static tide_status declare_container(td_registry *registry, td_draft *draft, const tide_type **out) {
    tide_type *type = &draft->type;
    type->attributes = (tide_attributes){0};
    type->scripted = !type->list_ops && !type->map_ops && !type->proxy;
    if (type->scripted) {
        type->align = draft->given_align = 0;
        type->context = NULL;
    }
    TD_TRY(td_draft_lay_out(registry->heap, draft));
    *out = td_registry_find_container(registry, type);
    if (*out) return TIDE_OK;
    td_type *built = NULL;
    TD_TRY(td_type_build(registry, draft, NULL, &built));
    TD_TRY(td_registry_install(registry, 0, built));
    *out = &built->type;
    return TIDE_OK;
}

// Whether the hooks of `old` can work on values of `type`.
static bool same_frame(const tide_type *old, const tide_type *type) {
    if (old->kind != type->kind || old->size != type->size || old->align != type->align ||
        old->field_count != type->field_count || old->element != type->element || old->key != type->key ||
        !old->list_ops != !type->list_ops || !old->map_ops != !type->map_ops)
        return false;
    for (size_t i = 0; i < old->field_count; i++)
        if (old->fields[i].offset != type->fields[i].offset) return false;
    return true;
}

static tide_status declare_named(td_registry *registry, td_draft *draft, const tide_type **out) {
    tide_type *type = &draft->type;
    const tide_type *old = draft->former;
    if (!old) old = td_registry_get(registry, td_registry_find(registry, type->name));
    if (old && old->id < TIDE_FIRST_TYPE)
        return td_fail(registry->heap, TIDE_INVALID, "%s is the name of a built-in type", type->name);
    bool over_native = old && !old->scripted;
    TD_TRY(td_draft_lay_out(registry->heap, draft));
    // The first declaration's hooks stay: they made the live values, and a plugin's copies may be unloaded.
    if (over_native && !type->scripted && same_frame(old, type)) {
        type->hooks = old->hooks;
        type->list_ops = old->list_ops;
        type->map_ops = old->map_ops;
        type->context = old->context;
        type->proxy = old->proxy;
    }
    td_type *built = NULL;
    TD_TRY(td_type_build(registry, draft, old, &built));
    tide_status status = TIDE_OK;
    if (over_native && type->scripted) {
        status = td_type_check_stand_in(old, &built->type);
    } else if (over_native && !td_type_same_shape(old, &built->type)) {
        status = td_type_fail_layout(old, &built->type);
    } else if (!old || draft->former || !td_type_same_declaration(old, &built->type)) {
        *out = &built->type;
        return td_registry_install(registry, built->type.id, built);
    }
    td_type_release(&built->type);
    *out = old;
    return status;
}

tide_status td_registry_declare_draft(td_registry *registry, td_draft *draft, const tide_type **out) {
    if (!draft->unnamed) return declare_named(registry, draft, out);
    tide_bytes name = {0};
    tide_status status = td_name_container(registry->heap, &draft->type, &name);
    draft->type.name = name.data;
    if (status == TIDE_OK) status = declare_container(registry, draft, out);
    tide_bytes_free(&name);
    return status;
}

// The scripted type that a declaration renames: the one named by its `was`, provided that its new name is not in use.
static const tide_type *former_of(const td_registry *registry, const tide_type_desc *desc) {
    const tide_type *former = td_registry_get(registry, td_registry_find(registry, desc->attributes.was));
    if (!former || !former->scripted || !desc->name || td_registry_find(registry, desc->name)) return NULL;
    return registry->batch && registry->slots.items[former->id].batch == registry->batch ? NULL : former;
}

static tide_status declare_new(declaration *self, const tide_type_desc *desc, const tide_type **out) {
    tide_field *fields = td_alloc(self->heap, desc->field_count * sizeof *fields);
    if (!fields) return TIDE_NO_MEMORY;
    td_draft draft = {.type = {.kind = desc->kind ? desc->kind : TIDE_KIND_STRUCT,
                               .name = desc->name,
                               .size = desc->size,
                               .align = desc->align,
                               .scripted = desc->scripted,
                               .fields = fields,
                               .field_count = desc->field_count,
                               .members = desc->members,
                               .member_count = desc->member_count,
                               .length = desc->length,
                               .attributes = desc->attributes,
                               .hooks = desc->hooks,
                               .list_ops = desc->list_ops,
                               .map_ops = desc->map_ops,
                               .context = desc->context},
                      .fields = fields,
                      .given_align = desc->align,
                      .unnamed = !desc->name};
    self->open[self->depth++] = desc;
    tide_status status = resolve_children(self, desc, &draft);
    self->depth--;
    if (self->renames) draft.former = former_of(self->registry, desc);
    if (status == TIDE_OK) status = td_registry_declare_draft(self->registry, &draft, out);
    if (status == TIDE_OK) self->registry->slots.items[(*out)->id].batch = self->registry->batch;
    td_free(self->heap, fields, desc->field_count * sizeof *fields);
    return status;
}

static tide_status declare(declaration *self, const tide_type_desc *desc, const tide_type **out) {
    uint64_t key = desc->name ? tide_name_hash(desc->name) : td_hash_mix(0, (uintptr_t)desc);
    const tide_type *namesake = NULL;
    for (size_t cursor = 0, at; (at = td_lookup_next(&self->done_index, key, &cursor));) {
        const declared *done = &self->done.items[at - 1];
        *out = done->type;
        if (done->desc == desc) return TIDE_OK;
        if (desc->name && done->desc->name && strcmp(desc->name, done->desc->name) == 0) namesake = done->type;
    }
    TD_TRY(refuse_recursion(self, desc, desc->name));
    TD_TRY(td_desc_check(self->heap, desc));
    if (self->depth == TIDE_MAX_TYPE_DEPTH)
        return td_fail(self->heap, TIDE_LIMIT, "types nest more than %d deep", TIDE_MAX_TYPE_DEPTH);
    TD_TRY(declare_new(self, desc, out));
    if (namesake && !td_type_same_shape(namesake, *out))
        return td_fail(self->heap, TIDE_INVALID, "there are two different types named %s", desc->name);
    if (!self->depth) return TIDE_OK;
    if (!TD_PUSH(self->heap, self->done, (declared){desc, *out})) return TIDE_NO_MEMORY;
    return td_lookup_insert(self->heap, &self->done_index, key, (uint32_t)self->done.count);
}

static tide_status declare_root(declaration self, const tide_type_desc *desc, tide_type_id *id) {
    td_registry *registry = self.registry;
    if (!desc) return td_fail(registry->heap, TIDE_INVALID, "there is no descriptor to declare");
    self.heap = registry->heap;
    size_t mark = registry->journal.count;
    uint64_t version = registry->version;
    const tide_type *type = NULL;
    tide_status status = declare(&self, desc, &type);
    TD_RELEASE(self.heap, self.done);
    td_lookup_free(self.heap, &self.done_index);
    if (status == TIDE_OK) status = td_registry_refresh(registry, mark);
    if (status == TIDE_OK) {
        if (id) *id = type->id;
        return TIDE_OK;
    }
    td_registry_undo(registry, mark, false);
    registry->version = version;
    return status;
}

tide_status td_registry_declare_among(td_registry *registry, const tide_type_desc *desc,
                                      const tide_type_desc *const *list, size_t count, tide_type_id *id) {
    return declare_root((declaration){.registry = registry, .list = list, .list_count = count, .renames = true}, desc,
                        id);
}

tide_status td_registry_declare(td_registry *registry, const tide_type_desc *desc, tide_type_id *id) {
    return declare_root((declaration){.registry = registry}, desc, id);
}
