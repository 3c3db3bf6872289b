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
    tide_world *world = self->relinking.world;
    const tide_link_desc *all = self->relinking.links;
    for (size_t i = 0; i < self->relinking.count; i++) {
        td_links *links = NULL;
        TD_TRY(td_find_links(world, all[i].relation, &links));
        for (size_t k = 0; k < i; k++)
            if (all[k].relation == all[i].relation)
                return td_fail(&world->heap, TIDE_INVALID, "%s is given twice", td_links_name(links));
        if (!td_require_entity(world, all[i].target))
            return td_fail(&world->heap, TIDE_INVALID, "cannot link by %s: %s", td_links_name(links),
                           tide_error(world));
        if (self->count > 1 && links->options.exclusive && links->options.symmetric)
            return td_fail(&world->heap, TIDE_INVALID,
                           "%s is symmetric and exclusive, so %zu entities cannot all be linked to one",
                           td_links_name(links), self->count);
    }
    return TIDE_OK;
}

// Each of several entities gets its own copy of the plain data in an `any`.
static tide_status separate_given(const linked_spawn *self, td_separator *data, tide_type_id type, const void *given,
                                  void *stored) {
    const tide_type *found = td_registry_get(&self->stage.world->registry, type);
    return self->count > 1 && given && found->has_any ? td_any_each(found, stored, td_separate, data) : TIDE_OK;
}

// All the links are prepared before any is made, because making one may remove another that an abort cannot bring back.
static tide_status fill_linked(linked_spawn *self, size_t index, td_separator *data) {
    tide_world *world = self->stage.world;
    tide_entity entity = self->stage.entities[index];
    const tide_link_desc *all = self->relinking.links;
    size_t count = self->relinking.count, prepared = 0;
    for (const tide_component *part = self->components; part < self->components + self->component_count; part++) {
        void *value = NULL;
        TD_TRY(td_stage_put(&self->stage, index, part->type, part->value, &value));
        TD_TRY(separate_given(self, data, part->type, part->value, value));
    }
    TD_TRY(td_stage_require(&self->stage, index));
    tide_status status = td_stage_reserve_links(&self->stage, count);
    while (status == TIDE_OK && prepared < count) {
        td_links *links = td_links_of(&world->state, all[prepared].relation);
        status = td_link_prepare(world, links, entity, all[prepared].target, all[prepared].value);
        if (status != TIDE_OK) break;
        if (links->values) status = separate_given(self, data, links->id, all[prepared].value, td_links_pending(links));
        prepared++;
    }
    for (size_t i = 0; i < prepared; i++) {
        td_links *links = td_links_of(&world->state, all[i].relation);
        if (status == TIDE_OK)
            td_stage_commit_link(&self->stage, links, entity, all[i].target);
        else
            td_links_abandon(links);
    }
    return status;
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
