// Rebuilds a type around other versions of the types inside it, after those were declared again or to copy it into
// another registry.
#include "reflect/declare.h"
#include "reflect/renamed.h"
#include "reflect/value.h"

// A draft of `model`, which owns its fields and the defaults that it had to convert.
typedef struct redraft {
    td_draft draft;
    const tide_type *model;
    td_heap *heap;
    bool reshaped; // a type inside has another shape than the model's
} redraft;

static tide_status begin_redraft(redraft *self, td_heap *heap, const tide_type *model) {
    tide_field *fields = td_alloc(heap, model->field_count * sizeof *fields);
    if (!fields) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < model->field_count; i++) fields[i] = model->fields[i];
    const td_type *inner = td_type_of(model);
    *self = (redraft){{*model, fields, inner->given_align, inner->unnamed, NULL}, model, heap, false};
    self->draft.type.fields = fields;
    return TIDE_OK;
}

static void end_redraft(redraft *self) {
    tide_field *fields = self->draft.fields;
    for (size_t i = 0; i < self->model->field_count; i++)
        if (fields[i].default_value != self->model->fields[i].default_value)
            tide_value_free(fields[i].type, (void *)fields[i].default_value);
    td_free(self->heap, fields, self->model->field_count * sizeof *fields);
}

// A default that does not convert is left out. Its type is usually declared again next, with the default corrected,
// and an error here would stop the script before that line.
static tide_status convert_default(tide_field *field, const tide_type *from_type) {
    const void *from = field->default_value;
    field->default_value = NULL;
    void *value = NULL;
    TD_TRY(td_value_new(field->type, NULL, &value));
    tide_status status = tide_value_assign(field->type, value, from_type, from);
    if (status == TIDE_OK)
        field->default_value = value;
    else
        tide_value_free(field->type, value);
    return status == TIDE_INVALID ? TIDE_OK : status;
}

static tide_status replace_child(redraft *self, size_t index, const tide_type *child) {
    tide_type *type = &self->draft.type;
    const tide_type *old = td_child(self->model, index);
    bool same = td_type_same_shape(old, child);
    self->reshaped |= !same;
    if (old->size != child->size || old->align != child->align) {
        type->size = 0;
        type->align = self->draft.given_align < child->align ? 0 : self->draft.given_align;
        if (!type->align) self->draft.given_align = 0;
    }
    if (index >= type->field_count) {
        const tide_type **others[] = {&type->element, &type->key, &type->proxy};
        *others[index - type->field_count] = child;
        return TIDE_OK;
    }
    tide_field *field = &self->draft.fields[index];
    field->type = child;
    return same || !field->default_value ? TIDE_OK : convert_default(field, old);
}

// C code was compiled for the shape of whatever a native type contains.
static tide_status refuse_reshaping(const redraft *self, size_t index) {
    const tide_type *model = self->model;
    bool is_field = index < model->field_count;
    return td_fail(self->heap, TIDE_INVALID, "%s cannot change, since the native %s%s%s contains it",
                   td_child(model, index)->name, model->name, is_field ? "." : "",
                   is_field ? model->fields[index].name : "");
}

// `required` has as many names as the old type requires.
static tide_status rebuild(td_registry *registry, const tide_type *old, const char *const *required) {
    redraft self;
    TD_TRY(begin_redraft(&self, registry->heap, old));
    self.draft.type.attributes.required = required;
    tide_status status = TIDE_OK;
    for (size_t i = 0; i < td_child_count(old) && status == TIDE_OK; i++) {
        const tide_type *child = td_child(old, i);
        if (child) status = replace_child(&self, i, td_registry_get(registry, child->id));
        if (status == TIDE_OK && self.reshaped && !old->scripted) status = refuse_reshaping(&self, i);
    }
    td_type *built = NULL;
    tide_bytes name = {0};
    if (status == TIDE_OK && self.draft.unnamed) { // what it holds may have been renamed
        status = td_name_container(registry->heap, &self.draft.type, &name);
        self.draft.type.name = name.data;
    }
    if (status == TIDE_OK) status = td_draft_lay_out(registry->heap, &self.draft);
    if (status == TIDE_OK) status = td_type_build(registry, &self.draft, old, &built);
    tide_bytes_free(&name);
    end_redraft(&self);
    return status == TIDE_OK ? td_registry_install(registry, old->id, built) : status;
}

// A slot's `visit` equals the registry's `visits` once it is up to date, and is one less while the types inside it are
// being refreshed. `owner` and `field` name the nearest enclosing field, for messages.
static tide_status refresh(td_registry *registry, tide_type_id id, unsigned depth, const char *owner,
                           const char *field) {
    td_type_slot *slot = &registry->slots.items[id];
    const tide_type *type = slot->type;
    if (id < TIDE_FIRST_TYPE || !type || slot->visit == registry->visits) return TIDE_OK;
    const char *dot = *field ? "." : "";
    if (slot->visit == registry->visits - 1)
        return td_fail(registry->heap, TIDE_INVALID, "%s%s%s: %s is recursive: no type may contain itself", owner, dot,
                       field, type->name);
    if (depth > TIDE_MAX_TYPE_DEPTH)
        return td_fail(registry->heap, TIDE_LIMIT, "%s%s%s nests types more than %d deep", owner, dot, field,
                       TIDE_MAX_TYPE_DEPTH);
    slot->visit = registry->visits - 1;
    bool stale = false;
    for (size_t i = 0; i < td_child_count(type); i++) {
        const tide_type *child = td_child(type, i);
        if (!child) continue;
        if (i < type->field_count) {
            owner = type->name;
            field = type->fields[i].name;
        }
        tide_status status = refresh(registry, child->id, depth + 1, owner, field);
        // The outermost field is the one just declared, where the mistake is.
        if (status != TIDE_OK && depth == 1 && registry->slots.items[child->id].visit == registry->visits - 1 &&
            i < type->field_count)
            td_fail(registry->heap, status, "%s.%s: %s", owner, field, registry->heap->message);
        TD_TRY(status);
        stale |= child != td_registry_get(registry, child->id);
    }
    if (stale) TD_TRY(rebuild(registry, type, type->attributes.required));
    registry->slots.items[id].visit = registry->visits;
    return TIDE_OK;
}

static bool lists_requirement(const tide_type *type, const char *name) {
    for (size_t i = 0; i < type->attributes.required_count; i++)
        if (strcmp(type->attributes.required[i], name) == 0) return true;
    return false;
}

static tide_status rename_requirement(td_registry *registry, const tide_type *old, const char *from, const char *to) {
    size_t count = old->attributes.required_count;
    const char **names = td_alloc(registry->heap, count * sizeof *names);
    if (!names) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        names[i] = strcmp(old->attributes.required[i], from) == 0 ? to : old->attributes.required[i];
    tide_status status = rebuild(registry, old, names);
    td_free(registry->heap, (void *)names, count * sizeof *names);
    return status;
}

// Requirements are kept as names, and a renamed type's old name may be given to another.
static tide_status follow_renamings(td_registry *registry, size_t mark) {
    for (size_t i = mark, end = registry->journal.count; registry->has_requirements && i < end; i++) {
        td_type_change change = registry->journal.items[i];
        for (tide_type_id id = TIDE_FIRST_TYPE; change.old_name && id < registry->slots.count; id++) {
            const tide_type *type = td_registry_get(registry, id);
            if (type && type->scripted && lists_requirement(type, change.old_name))
                TD_TRY(rename_requirement(registry, type, change.old_name, registry->slots.items[change.id].name));
        }
    }
    return TIDE_OK;
}

tide_status td_registry_refresh(td_registry *registry, size_t mark) {
    if (mark == registry->journal.count) return TIDE_OK;
    tide_type_id declared = registry->journal.items[registry->journal.count - 1].id;
    TD_TRY(follow_renamings(registry, mark));
    bool nested = false;
    for (size_t i = mark; i < registry->journal.count; i++) {
        const tide_type *before = registry->journal.items[i].before;
        nested |= before && td_atomic_get(&td_type_of(before)->references) > 1;
    }
    if (!nested) return TIDE_OK;
    registry->visits += 2;
    // The declared type goes first, so that a cycle is reported from there.
    TD_TRY(refresh(registry, declared, 1, registry->slots.items[declared].name, ""));
    for (tide_type_id id = TIDE_FIRST_TYPE; id < registry->slots.count; id++)
        TD_TRY(refresh(registry, id, 1, registry->slots.items[id].name, ""));
    return TIDE_OK;
}

// A type that has been renamed is not declared again under its old name, which would then take its stored values.
static tide_status import(td_registry *registry, const tide_type *foreign, const tide_type **out) {
    const td_type *inner = td_type_of(foreign);
    *out = inner->unnamed ? NULL : td_counterpart(registry, inner->registry, foreign->name);
    if (*out) return TIDE_OK;
    redraft self;
    TD_TRY(begin_redraft(&self, registry->heap, foreign));
    bool bound_to_c = td_has_lifecycle_hooks(foreign) || foreign->proxy || foreign->hooks.equal ||
                      foreign->hooks.hash || foreign->list_ops || foreign->map_ops;
    tide_status status = TIDE_OK;
    for (size_t i = 0; i < td_child_count(foreign) && status == TIDE_OK; i++) {
        const tide_type *child = td_child(foreign, i);
        if (!child) continue;
        status = import(registry, child, &child);
        if (status == TIDE_OK) status = replace_child(&self, i, child);
        if (status == TIDE_OK && self.reshaped && bound_to_c) status = refuse_reshaping(&self, i);
    }
    self.draft.type.scripted |= self.reshaped;
    if (status == TIDE_OK) status = td_registry_declare_draft(registry, &self.draft, out);
    end_redraft(&self);
    return status;
}

tide_status td_registry_import(td_registry *registry, const tide_type *foreign, tide_type_id *id) {
    size_t mark = registry->journal.count;
    const tide_type *type = NULL;
    tide_status status = import(registry, foreign, &type);
    if (status != TIDE_OK) td_registry_undo(registry, mark, false);
    if (status == TIDE_OK && id) *id = type->id;
    return status;
}
