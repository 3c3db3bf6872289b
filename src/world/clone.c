// Deep copies of a subtree.
#include "reflect/any.h"
#include "storage/link_order.h"
#include "world/stage.h"

typedef struct cloning {
    td_stage stage;
    TD_ARRAY(tide_entity) originals; // parents first
    td_lookup numbers;               // from an original to its index, plus one
    td_separator data;
    const td_links *links; // those that are being copied
} cloning;

// Zero for an entity outside the subtree.
static tide_entity copy_of(const cloning *c, tide_entity entity) {
    size_t cursor = 0;
    for (uint32_t number; (number = td_lookup_next(&c->numbers, entity, &cursor));)
        if (c->originals.items[number - 1] == entity) return c->stage.entities[number - 1];
    return 0;
}

static tide_entity remap(void *context, tide_entity entity) {
    tide_entity copy = copy_of(context, entity);
    return copy ? copy : entity;
}

static tide_status list_subtree(cloning *c, td_state *state, uint32_t root) {
    for (uint32_t slot = root; slot; slot = td_tree_next(state->tree, root, slot)) {
        tide_entity entity = td_entity_at(&state->entities, slot);
        if (!TD_PUSH(state->heap, c->originals, entity)) return TIDE_NO_MEMORY;
        TD_TRY(td_lookup_insert(state->heap, &c->numbers, entity, (uint32_t)c->originals.count));
    }
    return TIDE_OK;
}

static tide_status copy_entity(cloning *c, size_t index) {
    tide_world *world = c->stage.world;
    tide_entity original = c->originals.items[index], copy = c->stage.entities[index];
    size_t count = 0;
    const tide_type_id *types = tide_inspect(world, original, &count);
    for (size_t i = 0; i < count; i++) {
        const tide_type *type = td_registry_get(&world->registry, types[i]);
        void *value = NULL;
        TD_TRY(td_stage_put(&c->stage, index, types[i], tide_get_id(world, original, types[i]), &value));
        if (type->has_entities) TD_TRY(tide_value_remap(type, value, remap, c));
        TD_TRY(td_any_each(type, value, td_separate, &c->data));
    }
    const td_origin *origin = td_origin_of(&world->state.origins, td_slot(original));
    tide_entity root = origin ? copy_of(c, origin->root) : 0;
    if (root)
        TD_TRY(td_stage_origin(&c->stage, index, (td_origin){origin->path, root, origin->index, origin->version}));
    if (tide_disabled_itself(world, original)) TD_TRY(tide_disable(world, copy));
    TD_TRY(tide_set_name(world, copy, tide_name(world, original)));
    tide_entity parent = remap(c, tide_parent(world, original));
    return parent ? td_stage_link(&c->stage, copy, TIDE_CHILD_OF, parent, NULL, NULL) : TIDE_OK;
}

// An end that was not cloned takes no second link if it is being destroyed, or if it can have only one.
static tide_status copy_link(void *context, td_link link) {
    cloning *c = context;
    const td_links *links = c->links;
    const tide_type *type = links->values->type;
    tide_entity source = remap(c, link.source), target = remap(c, link.target);
    tide_entity outside = source == link.source ? source : target == link.target ? target : 0;
    if (outside && ((links->options.symmetric && links->options.exclusive) ||
                    td_record_of(&c->stage.world->state.entities, outside)->stamp & TD_DYING))
        return TIDE_OK;
    void *value = NULL;
    TD_TRY(td_stage_link(&c->stage, source, links->id, target, td_link_value(links, link.row), &value));
    if (type->has_entities) TD_TRY(tide_value_remap(type, value, remap, c));
    return td_any_each(type, value, td_separate, &c->data);
}

static tide_status copy_group(cloning *c) {
    td_state *state = &c->stage.world->state;
    for (size_t i = 0; i < c->originals.count; i++) TD_TRY(copy_entity(c, i));
    for (size_t i = 1; i < state->relations.count; i++) {
        c->links = state->relations.items[i];
        if (c->links->count)
            TD_TRY(td_links_of_group(state->heap, c->links, c->originals.items, c->originals.count, copy_link, c));
    }
    return TIDE_OK;
}

static tide_status copy_subtree(cloning *c, tide_entity *out) {
    tide_status status = copy_group(c);
    if (status != TIDE_OK) {
        td_stage_abort(&c->stage);
        return status;
    }
    td_separator_end(&c->data); // before an observer reads the copies
    if (out) *out = c->stage.entities[0];
    return td_stage_commit(&c->stage);
}

tide_status tide_clone(tide_world *world, tide_entity entity, tide_entity *out) {
    TD_TRY(td_before_change(world));
    cloning c = {.data = {&world->heap, TIDE_TO_COPY, NULL}};
    if (!tide_alive(world, entity) && !td_require_entity(world, entity))
        return td_fail(&world->heap, TIDE_INVALID, "cannot clone: %s", tide_error(world));
    tide_status status = list_subtree(&c, &world->state, td_slot(entity));
    if (status == TIDE_OK) status = td_stage_begin(world, c.originals.count, &c.stage);
    if (status == TIDE_OK) status = copy_subtree(&c, out);
    td_separator_end(&c.data);
    TD_RELEASE(&world->heap, c.originals);
    td_lookup_free(&world->heap, &c.numbers);
    return status;
}
