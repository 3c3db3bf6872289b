#include "world/hiding.h"

#include "world/monitors.h"
#include "world/structure.h"

static td_record *live_record(const tide_world *world, tide_entity entity) {
    return &world->state.entities.records.items[td_slot(entity)];
}

static bool is_hidden(const tide_world *world, tide_entity entity) { return tide_has_id(world, entity, TD_HIDDEN); }

// An entity that is disabled itself stays hidden either way, and so does all below it.
static tide_status list_hiding(tide_world *world, tide_entity root) {
    td_state *state = &world->state;
    td_pool *pool = td_state_pool(state, td_registry_get(&world->registry, TD_HIDDEN));
    if (!pool || !TD_PUSH(&world->heap, world->hiding, root)) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < world->hiding.count; i++) {
        tide_entity entity = world->hiding.items[i];
        uint32_t archetype = live_record(world, entity)->archetype;
        TD_TRY(td_archetype_toggle(&world->heap, &state->archetypes, &archetype, TD_HIDDEN));
        TD_TRY(td_pool_reserve(&world->heap, pool, td_slot(entity), false));
        for (tide_entity child = tide_first_child(world, entity); child; child = tide_next_sibling(world, child))
            if (!(live_record(world, child)->stamp & TD_DISABLED) && !TD_PUSH(&world->heap, world->hiding, child))
                return TIDE_NO_MEMORY;
    }
    while (!is_hidden(world, root) && pool->free_rows.count < world->hiding.count)
        TD_TRY(td_pool_add_loose_page(&world->heap, pool));
    return td_state_reserve_dirty(state, world->hiding.count);
}

static tide_status prepare_hiding(tide_world *world, tide_entity entity, bool hidden) {
    world->hiding.count = 0;
    return hidden == is_hidden(world, entity) ? TIDE_OK : list_hiding(world, entity);
}

// A hidden entity that is being destroyed stays hidden as it loses its parent, so that destroying takes no memory.
tide_status td_hiding_list(tide_world *world, tide_entity entity, tide_entity parent) {
    td_record *record = live_record(world, entity);
    if (record->stamp & TD_DYING && is_hidden(world, entity)) record->stamp |= TD_DISABLED;
    return prepare_hiding(world, entity, record->stamp & TD_DISABLED || is_hidden(world, parent));
}

void td_hiding_toggle(tide_world *world) {
    td_pool *pool = td_pool_of(&world->state, TD_HIDDEN);
    for (size_t i = 0; i < world->hiding.count; i++) {
        tide_entity entity = world->hiding.items[i];
        td_record *record = live_record(world, entity);
        uint32_t before = record->archetype;
        if (is_hidden(world, entity)) {
            td_pool_erase(pool, td_slot(entity));
        } else {
            td_pool_link(pool, td_slot(entity), td_pool_take_loose(pool), world->state.clock.tick);
        }
        td_retype(world, entity, record, td_archetype_edge(td_archetype_of(&world->state, record), TD_HIDDEN)->to,
                  true);
        if (!td_has_monitors(world)) continue;
        td_monitors_expect(world, td_crossing_of_all(world, entity), before);
        td_monitors_postpone(world, td_crossing_of_all(world, entity));
    }
    world->hiding.count = 0;
    if (world->hiding.capacity > TD_KEPT_ENTRIES) TD_RELEASE(&world->heap, world->hiding);
}

static tide_status set_disabled(tide_world *world, tide_entity entity, bool disabled) {
    TD_TRY(td_before_change(world));
    td_record *record = td_require_entity(world, entity);
    if (!record)
        return td_fail(&world->heap, TIDE_INVALID, "cannot %s: %s", disabled ? "disable" : "enable", tide_error(world));
    TD_TRY(prepare_hiding(world, entity, disabled || is_hidden(world, tide_parent(world, entity))));
    record->stamp = disabled ? record->stamp | TD_DISABLED : record->stamp & ~(uint32_t)TD_DISABLED;
    td_hiding_apply(world);
    if (!td_has_monitors(world)) return TIDE_OK;
    td_monitors_catch_up(world);
    return td_take_error(world);
}

tide_status tide_disable(tide_world *world, tide_entity entity) { return set_disabled(world, entity, true); }
tide_status tide_enable(tide_world *world, tide_entity entity) { return set_disabled(world, entity, false); }

bool tide_enabled(const tide_world *world, tide_entity entity) {
    return tide_alive(world, entity) && !is_hidden(world, entity);
}

bool tide_disabled_itself(const tide_world *world, tide_entity entity) {
    const td_record *record = td_record_of(&world->state.entities, entity);
    return record && record->stamp & TD_DISABLED;
}
