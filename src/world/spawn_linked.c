// Spawning entities that start with links.
#include "reflect/any.h"
#include "reflect/value.h"
#include "world/links.h"
#include "world/stage.h"
#include "world/structure.h"

typedef struct linked_spawn {
    td_relinking relinking;
    td_stage stage;
    size_t count;
    const tide_component *components;
    size_t component_count;
} linked_spawn;

static tide_status check_spawn_links(const linked_spawn *self) {
    return td_check_given_links(self->relinking.world, self->relinking.links, self->relinking.count, self->count);
}

// Each of several entities gets its own copy of the plain data in an `any`.
static tide_status fill_linked(linked_spawn *self, size_t index, td_separator *data) {
    if (self->count == 1) data = NULL;
    for (const tide_component *part = self->components; part < self->components + self->component_count; part++) {
        void *value = NULL;
        TD_TRY(td_stage_put(&self->stage, index, part->type, part->value, &value));
        const tide_type *type = td_registry_get(&self->stage.world->registry, part->type);
        if (data && part->value && type->has_any) TD_TRY(td_any_each(type, value, td_separate, data));
    }
    TD_TRY(td_stage_require(&self->stage, index));
    return td_stage_give_links(&self->stage, index, self->relinking.links, self->relinking.count, data);
}

static tide_status make_linked_spawn(td_relinking *relinking) {
    linked_spawn *self = (linked_spawn *)relinking;
    TD_TRY(check_spawn_links(self));
    TD_TRY(td_stage_begin(relinking->world, self->count, &self->stage));
    td_separator data = {&relinking->world->heap, TIDE_TO_SPAWN, NULL};
    tide_status status = TIDE_OK;
    for (size_t i = 0; i < self->count && status == TIDE_OK; i++) {
        status = fill_linked(self, i, &data);
        td_separator_end(&data);
    }
    if (status != TIDE_OK) td_stage_abort(&self->stage);
    return status;
}

tide_status tide_spawn_linked(tide_world *world, size_t count, const tide_component *components, size_t component_count,
                              const tide_link_desc *links, size_t link_count, tide_entity *out) {
    if (!link_count) return tide_spawn_many(world, count, components, component_count, out);
    if (!links) return td_fail(&world->heap, TIDE_INVALID, "%zu links were given as NULL", link_count);
    linked_spawn self = {.relinking = {world, 0, links, link_count, make_linked_spawn},
                         .count = count,
                         .components = components,
                         .component_count = component_count};
    uint32_t archetype = 0;
    TD_TRY(td_before_change(world));
    TD_TRY(td_check_components(world, components, component_count, &archetype));
    TD_TRY(check_spawn_links(&self));
    if (!count) return TIDE_OK;
    tide_status status = td_relink(&self.relinking);
    if (status != TIDE_OK) return td_take_error_after(world, status);
    if (out) memcpy(out, self.stage.entities, count * sizeof *out);
    return td_stage_commit(&self.stage);
}
