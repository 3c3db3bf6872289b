#include "world/stage.h"

#include "reflect/any.h"
#include "world/links.h"
#include "world/monitors.h"
#include "world/requirements.h"
#include "world/structure.h"

// The block also has room for each entity's archetype at the commit, so that the commit need not allocate.
static size_t block_size(size_t count) { return count * (sizeof(tide_entity) + sizeof(uint32_t)); }

static void undo(td_stage *stage, size_t made) {
    stage->world->staging = false;
    while (made) td_unspawn(stage->world, stage->entities[--made]);
    if (stage->count > 1) td_free(&stage->world->heap, stage->entities, block_size(stage->count));
    TD_RELEASE(&stage->world->heap, stage->links);
    *stage = (td_stage){.world = stage->world};
}

tide_status td_stage_begin(tide_world *world, size_t count, td_stage *stage) {
    TD_TRY(td_before_change(world));
    TD_TRY(td_entities_reserve(&world->heap, &world->state.entities, count));
    *stage = (td_stage){.world = world, .count = count};
    stage->entities = count > 1 ? td_alloc(&world->heap, block_size(count)) : stage->room;
    if (!stage->entities) return TIDE_NO_MEMORY;
    world->staging = true;
    for (size_t i = 0; i < count; i++) {
        tide_status status = td_spawn_empty(world, &stage->entities[i]);
        if (status == TIDE_OK) continue;
        undo(stage, i);
        return status;
    }
    return TIDE_OK;
}

static td_record *record_at(const td_stage *stage, size_t index) {
    return &stage->world->state.entities.records.items[td_slot(stage->entities[index])];
}

tide_status td_stage_put(td_stage *stage, size_t index, tide_type_id type, const void *value, void **out) {
    td_pool *pool = NULL;
    uint32_t slot = td_slot(stage->entities[index]);
    TD_TRY(td_find_pool(stage->world, type, &pool));
    if (td_pool_row(pool, slot))
        return td_fail(&stage->world->heap, TIDE_INVALID, "%s is given twice", pool->type->name);
    TD_TRY(td_add(stage->world, stage->entities[index], record_at(stage, index), pool, value));
    if (out) *out = td_pool_value(pool, td_pool_row(pool, slot));
    return TIDE_OK;
}

tide_status td_stage_require(td_stage *stage, size_t index) {
    tide_world *world = stage->world;
    if (!td_has_requirements(world)) return TIDE_OK;
    td_components given = {0}, all = {0};
    size_t count = 0;
    const tide_type_id *types = tide_inspect(world, stage->entities[index], &count);
    if (!TD_RESERVE(&world->heap, given, count)) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < count; i++) given.items[i] = (tide_component){types[i], NULL};
    tide_status status = td_add_required(world, 0, given.items, count, &all);
    for (size_t i = count; i < all.count && status == TIDE_OK; i++)
        status = td_stage_put(stage, index, all.items[i].type, NULL, NULL);
    TD_RELEASE(&world->heap, given);
    TD_RELEASE(&world->heap, all);
    return status;
}

tide_status td_stage_origin(td_stage *stage, size_t index, td_origin origin) {
    record_at(stage, index)->stamp |= TD_EXTRA;
    return td_origin_set(&stage->world->heap, &stage->world->state.origins, td_slot(stage->entities[index]), origin);
}

static tide_status reserve_staged_links(td_stage *stage, size_t count) {
    if (!stage->world->observers.all.count) return TIDE_OK;
    return TD_RESERVE(&stage->world->heap, stage->links, stage->links.count + count) ? TIDE_OK : TIDE_NO_MEMORY;
}

static void *commit_staged_link(td_stage *stage, td_links *links, tide_entity source, tide_entity target) {
    if (td_observed(stage->world, links->id, TIDE_ON_ADD))
        stage->links.items[stage->links.count++] = (td_staged_link){source, target, links->id};
    return td_link_commit(stage->world, links, source, target);
}

tide_status td_stage_link(td_stage *stage, tide_entity source, tide_type_id relation, tide_entity target,
                          const void *value, void **out) {
    tide_world *world = stage->world;
    td_links *links = NULL;
    TD_TRY(td_find_links(world, relation, &links));
    TD_TRY(td_check_ends(world, links, source, target));
    if (td_links_find(links, source, target) != TD_NO_CELL)
        return td_fail(&world->heap, TIDE_INVALID, "a link of %s is given twice", td_links_name(links));
    if (links->options.exclusive && (td_links_any(links, TD_TARGETS, td_slot(source)) ||
                                     (links->options.symmetric && td_links_any(links, TD_TARGETS, td_slot(target)))))
        return td_fail(&world->heap, TIDE_INVALID, "%s is exclusive, but an entity is given two targets",
                       td_links_name(links));
    TD_TRY(reserve_staged_links(stage, 1));
    TD_TRY(td_link_prepare(world, links, source, target, value));
    void *stored = commit_staged_link(stage, links, source, target);
    if (out) *out = stored;
    return TIDE_OK;
}

tide_status td_check_given_links(tide_world *world, const tide_link_desc *given, size_t count, size_t sources) {
    for (size_t i = 0; i < count; i++) {
        td_links *links = NULL;
        TD_TRY(td_find_links(world, given[i].relation, &links));
        for (size_t k = 0; k < i; k++)
            if (given[k].relation == given[i].relation)
                return td_fail(&world->heap, TIDE_INVALID, "%s is given twice", td_links_name(links));
        if (!td_require_entity(world, given[i].target))
            return td_fail(&world->heap, TIDE_INVALID, "cannot link by %s: %s", td_links_name(links),
                           tide_error(world));
        if (sources > 1 && links->options.exclusive && links->options.symmetric)
            return td_fail(&world->heap, TIDE_INVALID,
                           "%s is symmetric and exclusive, so %zu entities cannot all be linked to one",
                           td_links_name(links), sources);
    }
    return TIDE_OK;
}

// All the links are prepared before any is made, because making one may remove another that an abort cannot bring back.
tide_status td_stage_give_links(td_stage *stage, size_t index, const tide_link_desc *given, size_t count,
                                struct td_separator *data) {
    tide_world *world = stage->world;
    tide_entity source = stage->entities[index];
    size_t prepared = 0;
    tide_status status = reserve_staged_links(stage, count);
    while (status == TIDE_OK && prepared < count) {
        td_links *links = td_links_of(&world->state, given[prepared].relation);
        status = td_link_prepare(world, links, source, given[prepared].target, given[prepared].value);
        if (status != TIDE_OK) break;
        if (data && given[prepared].value && links->values && links->values->type->has_any)
            status = td_any_each(links->values->type, td_links_pending(links), td_separate, data);
        prepared++;
    }
    for (size_t i = 0; i < prepared; i++) {
        td_links *links = td_links_of(&world->state, given[i].relation);
        if (status == TIDE_OK)
            commit_staged_link(stage, links, source, given[i].target);
        else
            td_links_abandon(links);
    }
    return status;
}

tide_status td_stage_commit(td_stage *stage) {
    tide_world *world = stage->world;
    world->staging = false;
    if (world->observers.all.count) {
        uint32_t *archetypes = stage->count > 1 ? (uint32_t *)(stage->entities + stage->count) : &(uint32_t){0};
        for (size_t i = 0; i < stage->count; i++) archetypes[i] = record_at(stage, i)->archetype;
        for (size_t i = 0; td_has_monitors(world) && i < stage->count; i++)
            td_monitors_expect(world, td_crossing_of_all(world, stage->entities[i]), TD_UNBORN);
        td_spawn_telling_begin(world);
        for (size_t i = 0; i < stage->count; i++)
            if (td_any_observed(world, archetypes[i], TIDE_ON_ADD) || td_any_monitored(world, archetypes[i]))
                td_notify_spawn(world, stage->entities[i], archetypes[i]);
        for (size_t i = 0; i < stage->links.count; i++) {
            td_staged_link link = stage->links.items[i];
            if (!td_lapses_have(&world->observers.lapses, (td_lapse){link.source, link.target, link.relation}, 0))
                td_notify_one(world, link.source, link.relation, link.target, TIDE_ON_ADD);
        }
        td_spawn_telling_end(world);
    }
    undo(stage, 0);
    td_monitors_catch_up(world);
    return td_take_error(world);
}

void td_stage_abort(td_stage *stage) {
    undo(stage, stage->count);
    td_monitors_catch_up(stage->world);
}
