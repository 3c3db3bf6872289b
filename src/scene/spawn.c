// Values are copied into the staged entities and their links remapped there, so a scene is never copied as a whole.
#include "scene/spawn.h"

#include "reflect/convert.h"
#include "reflect/value.h"
#include "scene/links.h"
#include "world/links.h"

#include <string.h>

typedef struct spawner {
    td_relinking relinking;
    const td_library *library;
    const td_scene *scene;
    const tide_instance_desc *desc;
    bool as_instance;
    td_stage stage;
    td_member member;
    uint32_t shift;   // of the links being remapped
    uint32_t *staged; // by member, its index in the stage plus one, or zero; NULL if the scene is not reshaped
    uint32_t at;      // of the member being spawned
    uint32_t *order;  // in which members are attached, if the scene is reshaped
    td_link_spawner links;
} spawner;

static tide_entity entity_of(const spawner *s, uint64_t member) {
    if (member >= s->scene->size) return 0;
    if (!s->staged) return s->stage.entities[member];
    return s->staged[member] ? s->stage.entities[s->staged[member] - 1] : 0;
}

static tide_entity entity_for_links(const void *context, uint64_t member) { return entity_of(context, member); }

// The id of a live entity, from a default or from the caller, stays as it is.
static tide_entity to_entity(void *context, tide_entity link) {
    const spawner *s = context;
    return link < TD_LINK ? link : entity_of(s, link - TD_LINK + s->shift);
}

static tide_status remap(spawner *s, const tide_type *type, void *value, uint32_t shift) {
    s->shift = shift;
    return type->has_entities ? tide_value_remap(type, value, to_entity, s) : TIDE_OK;
}

// The values stay as they were read, so a field that is dropped and declared again finds its value.
static tide_status migrate(const tide_type *now, void *to, const tide_type *then, const void *from) {
    td_plan *plan = NULL;
    tide_status status = td_plan_new(now, then, NULL, &plan);
    if (status == TIDE_OK) status = td_plan_apply(plan, to, from, 1);
    if (plan) td_plan_free(plan);
    if (status == TIDE_OK || status == TIDE_NO_MEMORY) return status;
    td_heap *heap = td_type_heap(now);
    return td_fail(heap, status, "the prefab was read before %s changed: %s", now->name, heap->message);
}

tide_status td_authored_copy(const td_library *library, const td_authored *authored, void *to) {
    const tide_type *then = library->types.items[authored->type], *now = tide_type_get(library->world, authored->type);
    const tide_field as_default = {.name = then->name, .type = then, .default_value = authored->value};
    if (now == then) return td_field_construct(&as_default, to);
    td_spare own;
    TD_TRY(td_spare_open(&own, then));
    tide_status status = td_field_construct(&as_default, own.value);
    if (status == TIDE_OK) {
        status = migrate(now, to, then, own.value);
        tide_value_destroy(then, own.value);
    }
    td_spare_close(&own);
    return status;
}

static TD_NOINLINE tide_status put_own_copy(spawner *s, uint32_t index, const tide_type *type,
                                            const td_authored *authored, void **stored) {
    td_spare copy;
    TD_TRY(td_spare_open(&copy, type));
    tide_status status = td_authored_copy(s->library, authored, copy.value);
    if (status == TIDE_OK) {
        status = td_stage_put(&s->stage, index, type->id, copy.value, stored);
        tide_value_destroy(type, copy.value);
    }
    td_spare_close(&copy);
    return status;
}

// Links wait until all the members are known.
static tide_status put_piece(spawner *s, uint32_t member, td_piece piece) {
    uint32_t index = s->at;
    const tide_type *then = s->library->types.items[piece.authored->type];
    const tide_type *type = tide_type_get(s->library->world, then->id);
    void *stored = NULL;
    if (!type || type->kind != TIDE_KIND_STRUCT)
        return td_fail(s->library->heap, TIDE_INVALID, "the prefab has a %s, which is no longer declared", then->name);
    if (type->attributes.relation != then->attributes.relation)
        return td_fail(s->library->heap, TIDE_INVALID, "the prefab was read while %s was %s relation", type->name,
                       then->attributes.relation ? "a" : "no");
    if (type->attributes.relation)
        return TD_PUSH(s->library->heap, s->links.lists, (td_member_links){member, piece}) ? TIDE_OK : TIDE_NO_MEMORY;
    if (type == then && !type->has_any)
        TD_TRY(td_stage_put(&s->stage, index, type->id, piece.authored->value, &stored));
    else
        TD_TRY(put_own_copy(s, index, type, piece.authored, &stored));
    return remap(s, type, stored, piece.shift);
}

// Whether the caller leaves the type out, or gives it among the components from index `from` on.
static bool is_overridden(const tide_instance_desc *desc, tide_type_id type, size_t from) {
    for (size_t i = from; i < desc->count; i++)
        if (desc->components[i].type == type) return true;
    for (size_t i = 0; i < desc->link_count; i++)
        if (desc->links[i].relation == type) return true;
    for (size_t i = 0; i < desc->without_count; i++)
        if (desc->without[i] == type) return true;
    return false;
}

// Whether one of the caller's links may take its target from another entity. They are then made last of all.
static bool may_displace(const spawner *s) {
    for (size_t i = 0; i < s->desc->link_count; i++) {
        td_link_options options = td_links_of(&s->library->world->state, s->desc->links[i].relation)->options;
        if (options.symmetric && options.exclusive) return true;
    }
    return false;
}

static tide_status put_given_links(spawner *s) {
    return td_stage_give_links(&s->stage, 0, s->desc->links, s->desc->link_count, NULL);
}

static tide_status put_given(spawner *s) {
    for (size_t i = 0; i < s->desc->count; i++) {
        tide_component given = s->desc->components[i];
        const tide_type *type = tide_type_get(s->library->world, given.type);
        void *stored = NULL;
        if (is_overridden(s->desc, given.type, i + 1)) continue;
        TD_TRY(td_stage_put(&s->stage, 0, given.type, given.value, &stored));
        TD_TRY(remap(s, type, stored, 0));
    }
    return may_displace(s) ? TIDE_OK : put_given_links(s);
}

// An entity remembers the outermost prefab that is a file.
static tide_status put_origin(spawner *s, uint32_t index) {
    const td_scene_node *inner = s->member.instance;
    const td_scene *scene = s->scene;
    if (s->as_instance && scene->version)
        return td_stage_origin(&s->stage, s->at, (td_origin){scene->path, entity_of(s, 0), index, scene->digest});
    if (!inner || !entity_of(s, inner->first)) return TIDE_OK;
    td_origin origin = {inner->prefab->path, entity_of(s, inner->first), index - inner->first, inner->prefab->digest};
    return td_stage_origin(&s->stage, s->at, origin);
}

// Gives the entity the parent that `s->member` describes.
static tide_status attach(spawner *s, tide_entity entity) {
    tide_entity parent = entity && s->member.parent ? entity_of(s, s->member.parent - 1) : 0;
    if (entity == s->stage.entities[0] && is_overridden(s->desc, TIDE_CHILD_OF, 0)) parent = 0;
    return parent ? td_stage_link(&s->stage, entity, TIDE_CHILD_OF, parent, NULL, NULL) : TIDE_OK;
}

static tide_status put_member(spawner *s, uint32_t index) {
    tide_world *world = s->library->world;
    const td_member *member = &s->member;
    tide_entity entity = entity_of(s, index);
    if (!entity) return TIDE_OK;
    s->at = s->staged ? s->staged[index] - 1 : index;
    TD_TRY(td_scene_member(s->library->heap, s->scene, index, &s->member));
    for (size_t i = 0; i < member->pieces.count; i++)
        if (index || !is_overridden(s->desc, member->pieces.items[i].authored->type, 0))
            TD_TRY(put_piece(s, index, member->pieces.items[i]));
    if (!index) TD_TRY(put_given(s));
    TD_TRY(td_stage_require(&s->stage, s->at));
    if (member->disabled) TD_TRY(tide_disable(world, entity));
    if (member->name) TD_TRY(tide_set_name(world, entity, member->name));
    if (!s->order) TD_TRY(attach(s, entity));
    return put_origin(s, index);
}

static tide_status begin(spawner *s) {
    td_heap *heap = s->library->heap;
    uint32_t size = s->scene->size, count = 0;
    if (!s->scene->reshaped) return td_stage_begin(s->library->world, size, &s->stage);
    s->staged = td_alloc(heap, size * sizeof *s->staged);
    s->order = s->staged ? td_alloc(heap, size * sizeof *s->order) : NULL;
    bool *present = s->order ? td_alloc(heap, size) : NULL;
    tide_status status = present ? td_scene_presence(heap, s->scene, present) : TIDE_NO_MEMORY;
    for (uint32_t i = 0; status == TIDE_OK && i < size; i++) s->staged[i] = present[i] ? ++count : 0;
    if (status == TIDE_OK) status = td_scene_sibling_order(heap, s->scene, present, s->order);
    td_free(heap, present, size);
    return status == TIDE_OK ? td_stage_begin(s->library->world, count, &s->stage) : status;
}

static tide_status prepare_resources(spawner *s) {
    for (size_t i = 0; i < s->scene->resources.count; i++) {
        const td_authored *authored = &s->scene->resources.items[i];
        const tide_type *type = s->library->types.items[authored->type];
        if (!td_state_resource(&s->library->world->state, type)) return TIDE_NO_MEMORY;
        TD_TRY(remap(s, type, authored->value, 0));
    }
    return TIDE_OK;
}

static void move_resources(const spawner *s) {
    for (size_t i = 0; i < s->scene->resources.count; i++) {
        td_authored *authored = &s->scene->resources.items[i];
        td_resource *resource = td_type_data_of(&s->library->world->state, authored->type).resource;
        td_resource_clear(resource);
        tide_value_move(resource->type, resource->value, authored->value);
        resource->present = true;
        authored->value = NULL;
    }
}

static void report_ids(const spawner *s) {
    for (size_t i = 0; s->desc->on_id && i < s->scene->nodes.count; i++) {
        const td_scene_node *node = &s->scene->nodes.items[i];
        if (node->id) s->desc->on_id(s->desc->context, node->id, strlen(node->id), entity_of(s, node->first));
    }
}

static tide_status fill(spawner *s) {
    for (uint32_t i = 0; i < s->scene->size; i++) TD_TRY(put_member(s, i));
    for (uint32_t i = 0; s->order && i < s->scene->size; i++) {
        TD_TRY(td_scene_member(s->library->heap, s->scene, s->order[i], &s->member));
        TD_TRY(attach(s, entity_of(s, s->order[i])));
    }
    TD_TRY(td_spawn_links(&s->links));
    if (!s->as_instance) return prepare_resources(s);
    return may_displace(s) ? put_given_links(s) : TIDE_OK;
}

static tide_status check_given(const spawner *s) {
    for (size_t i = 0; i < s->desc->count; i++)
        if (!td_require_struct(s->library->world, s->desc->components[i].type, "component")) return TIDE_INVALID;
    return td_check_given_links(s->library->world, s->desc->links, s->desc->link_count, 1);
}

static tide_status stage_scene(td_relinking *relinking) {
    spawner *s = (spawner *)relinking;
    TD_TRY(check_given(s));
    TD_TRY(begin(s));
    tide_status status = fill(s);
    if (status != TIDE_OK) td_stage_abort(&s->stage);
    return status;
}

tide_status td_scene_spawn(const td_library *library, const td_scene *scene, bool as_instance,
                           const tide_instance_desc *desc, td_scene_file *scene_file, tide_entity *first) {
    tide_world *world = library->world;
    spawner s = {
        {world, 0, desc->links, desc->link_count, stage_scene}, library, scene, desc, .as_instance = as_instance};
    s.links = (td_link_spawner){library, &s.stage, entity_for_links, .context = &s};
    tide_status status = td_before_change(world);
    if (status == TIDE_OK && desc->link_count) status = check_given(&s);
    if (status == TIDE_OK) status = td_relink(&s.relinking);
    if (status == TIDE_OK) {
        if (!as_instance) move_resources(&s);
        if (first) *first = entity_of(&s, 0);
        for (size_t i = 0; scene_file && i < scene->nodes.count; i++)
            scene_file->roots.items[scene_file->roots.count++] = entity_of(&s, scene->nodes.items[i].first);
        if (scene_file) td_cache_add_file(world, scene_file);
        report_ids(&s);
    } else if (scene_file) {
        td_scene_file_free(library->heap, scene_file);
    }
    TD_RELEASE(library->heap, s.member.pieces);
    TD_RELEASE(library->heap, s.links.lists);
    td_free(library->heap, s.order, scene->size * sizeof *s.order);
    td_free(library->heap, s.staged, scene->size * sizeof *s.staged);
    return status == TIDE_OK ? td_stage_commit(&s.stage) : td_take_error_after(world, status);
}
