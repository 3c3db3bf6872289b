// The components of one entity in an edit, and the resources, which are edited as if they were an entity's.
#include "scene/edit.h"
#include "scene/links.h"

// For a relation it is only not NULL, if the entity has links to list.
static const void *value_of(const td_scene_editor *e, td_owner owner, tide_type_id type) {
    const tide_world *world = e->writer->world;
    const tide_type *found = tide_type_get(world, type);
    if (found->attributes.relation)
        return owner.entity && td_has_listed_links(e->writer, found, owner.entity) ? found : NULL;
    return owner.entity ? tide_get_id(world, owner.entity, type) : tide_get_resource_id(world, type);
}

static bool differs(td_scene_editor *e, td_owner owner, const tide_type *type, const td_piece *piece) {
    const void *value = value_of(e, owner, type->id);
    if (type->attributes.transient) return false;
    if (value && !piece && owner.entity) return !td_writer_implies(e->writer, owner.entity, type);
    if (type->attributes.relation) return td_listed_links_differ(e->writer, type, owner.entity, owner.subject, piece);
    if (!value || !piece) return value || piece;
    td_writer_aim(e->writer, owner.subject, piece);
    return piece->authored->stale || td_value_differs(&e->writer->values, type, value, piece->authored->value);
}

// A world has resources that no scene gave it, and those belong in the file only if they were changed since the load.
static bool is_new_resource(td_scene_editor *e, const tide_type *type) {
    const tide_world *world = e->writer->world;
    const void *value = tide_get_resource_id(world, type->id);
    if (!value || !e->whole || !e->scene_file || type->attributes.transient) return false;
    for (size_t i = 0; i < e->scene_file->resources.count; i++)
        if (e->scene_file->resources.items[i].type == type->id)
            return e->scene_file->resources.items[i].hash != td_resource_hash_of(world, type->id);
    td_writer_aim(e->writer, NULL, NULL);
    return !type->size || td_value_differs(&e->writer->values, type, value, td_type_default(type));
}

static void note_type(td_scene_editor *e, const tide_type *type) {
    td_key key = {.text = {type->name, strlen(type->name)}, .key = type};
    if (!TD_PUSH(e->values.out.heap, e->writer->types, key)) td_output_check(&e->values.out, TIDE_NO_MEMORY);
}

// Leaves the types that differ in the writer's `types`.
static void find_differences(td_scene_editor *e, td_owner owner) {
    const tide_world *world = e->writer->world;
    const td_member *base = &e->writer->selection.member;
    size_t count = 0;
    const tide_type_id *ids = owner.entity ? tide_inspect(world, owner.entity, &count) : NULL;
    e->writer->types.count = 0;
    for (size_t i = 0; i < base->pieces.count; i++) {
        const tide_type *type = tide_type_get(world, base->pieces.items[i].authored->type);
        if (differs(e, owner, type, &base->pieces.items[i])) note_type(e, type);
    }
    for (size_t i = 0; i < count; i++)
        if (!td_member_piece(base, ids[i]) && !tide_type_get(world, ids[i])->attributes.transient &&
            !td_writer_implies(e->writer, owner.entity, tide_type_get(world, ids[i])))
            note_type(e, tide_type_get(world, ids[i]));
    for (size_t i = 1; owner.entity && i < world->state.relations.count; i++) {
        const tide_type *type = world->state.relations.items[i]->values->type;
        if (!td_member_piece(base, type->id) && differs(e, owner, type, NULL)) note_type(e, type);
    }
    for (tide_type_id id = 0; !owner.entity && (id = tide_type_next(world, id)) != 0;)
        if (!td_member_piece(base, id) && is_new_resource(e, tide_type_get(world, id)))
            note_type(e, tide_type_get(world, id));
    td_output_check(&e->values.out, e->writer->values.out.status);
}

bool td_components_differ(td_scene_editor *e, td_owner owner) {
    find_differences(e, owner);
    return e->writer->types.count > 0;
}

// Whether the text's value is read over something other than the default.
static bool is_patch(const td_scene_editor *e, td_owner owner, const tide_type *type) {
    return owner.layered || (owner.subject->prefab && td_member_piece(&e->inherited, type->id));
}

static void blame(td_scene_editor *e, td_owner owner, tide_status before) {
    td_heap *heap = e->values.out.heap;
    td_output_check(&e->values.out, e->writer->values.out.status);
    if (owner.entity && before == TIDE_OK && e->values.out.status == TIDE_INVALID)
        td_fail(heap, TIDE_INVALID, "%s (in entity %llu)", heap->message, (unsigned long long)owner.entity);
}

// Writes a component to `text`. With `piece`, it writes only the fields that differ from that value.
static void spell_component(td_scene_editor *e, td_owner owner, const tide_type *type, const td_piece *piece) {
    td_scene_writer *w = e->writer;
    const void *value = value_of(e, owner, type->id), *base = is_patch(e, owner, type) ? NULL : td_type_default(type);
    td_writer_aim(w, owner.subject, piece);
    if (value && type->attributes.relation)
        td_write_links(w, type, owner.entity);
    else if (value)
        td_write_component(w, type, value, piece ? piece->authored->value : base);
    else
        td_put(&w->values.out, "null");
    td_output_check(&e->text, w->values.out.status);
    if (e->text.status == TIDE_OK) td_put_folded(&e->text, w->values.out.bytes.data, w->values.out.bytes.length, 0);
    w->values.out.bytes.length = 0;
}

static void put_component(td_scene_editor *e, td_owner owner, const tide_type *type, const td_piece *piece,
                          bool may_break) {
    spell_component(e, owner, type, piece);
    td_editor_put(&e->values, &e->text, TD_COMPONENT_DEPTH, may_break);
}

// Keeps as much of the old list's text as still agrees.
static void edit_links(td_scene_editor *e, td_owner owner, const tide_type *relation, const td_token *old) {
    spell_component(e, owner, relation, NULL);
    td_editor_swap(&e->values, &e->text, old, TD_COMPONENT_DEPTH);
}

void td_edit_component(td_scene_editor *e, td_owner owner, td_splice *splice, const td_token *object,
                       const td_token *key) {
    const tide_type *type = NULL;
    td_output_check(&e->values.out, td_type_of_key(e->writer->world, &e->scratch, key, &type));
    if (type && td_key_outdated(object, key, type->name, type->attributes.was)) type = NULL;
    const td_piece *piece = type ? td_member_piece(&e->writer->selection.member, type->id) : NULL;
    const void *value = type ? value_of(e, owner, type->id) : NULL;
    tide_status before = e->values.out.status;
    if (!type || !(piece || owner.entity ? differs(e, owner, type, piece) : is_new_resource(e, type))) {
        td_splice_copy(splice, key, key + 1);
    } else if (!value && !is_patch(e, owner, type)) {
        td_splice_drop(splice, key->at, key[1].end);
    } else {
        td_splice_keep_key(splice, key);
        if (value && type->attributes.relation)
            edit_links(e, owner, type, key + 1);
        else if (value && piece && !piece->authored->stale)
            td_value_edit(&e->values, type, value, piece->authored->value, key + 1, &(td_trail){.name = type->name});
        else
            put_component(e, owner, type, NULL, splice->own_line);
    }
    blame(e, owner, before);
}

void td_add_components(td_scene_editor *e, td_owner owner, td_splice *splice, const td_token *object) {
    td_keys *types = &e->writer->types;
    td_output *out = &e->values.out;
    find_differences(e, owner);
    td_keys_sort(types);
    for (size_t i = 0; i < types->count && out->status == TIDE_OK; i++) {
        const tide_type *type = types->items[i].key;
        if (object && (td_token_member(object, type->name) || td_token_member(object, type->attributes.was))) continue;
        if (!td_splice_add_key(splice, type->name) && out->status == TIDE_OK)
            out->status = td_fail(out->heap, TIDE_INVALID, "cannot write %s: its name is not UTF-8", type->name);
        put_component(e, owner, type, td_member_piece(&e->writer->selection.member, type->id), splice->own_line);
        blame(e, owner, TIDE_OK);
    }
}

// An instance does not apply its prefab's resources, so when it is saved over that file they are left alone.
static td_instance describe_resources(td_scene_editor *e) {
    td_member *member = &e->writer->selection.member;
    member->pieces.count = 0;
    e->instance = NULL;
    for (size_t i = 0; e->scene_file && i < e->base->resources.count; i++)
        if (!TD_PUSH(e->values.out.heap, member->pieces, (td_piece){&e->base->resources.items[i], 0}))
            td_output_check(&e->values.out, TIDE_NO_MEMORY);
    return (td_instance){.base = e->base, .targets = e->targets};
}

bool td_resources_differ(td_scene_editor *e) {
    td_instance subject = describe_resources(e);
    return td_components_differ(e, (td_owner){.subject = &subject});
}

void td_edit_resources(td_scene_editor *e, const td_token *object, bool breaks) {
    td_instance subject = describe_resources(e);
    td_owner owner = {.subject = &subject};
    td_splice splice;
    if (object) td_style_learn(&e->values.style, &e->base->source, object, TD_COMPONENTS_DEPTH);
    td_edit_open(e, &splice, object, breaks);
    if (object) TD_EACH_KEY(key, object) td_edit_component(e, owner, &splice, object, key);
    td_add_components(e, owner, &splice, object);
    td_splice_close(&splice);
}
