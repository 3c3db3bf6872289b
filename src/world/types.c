// Declaring, finding and removing a world's types. The registry changes first, and the values then follow it.
#include "world/types.h"

#include "world/migrate.h"
#include "world/monitors.h"
#include "world/redeclare_links.h"

static bool has_values(const tide_world *world, tide_type_id id) {
    td_type_data data = td_type_data_of(&world->state, id);
    return (data.pool && data.pool->count) || (data.resource && data.resource->present) ||
           (data.queue && data.queue->first != data.queue->next) || (data.parcels && data.parcels->count) ||
           (data.links && data.links->count);
}

// `fate` completes "Position cannot ...".
static tide_status require_unused(tide_world *world, const tide_type *type, const char *fate) {
    const char *user = has_values(world, type->id)
                           ? (type->attributes.relation ? "a link" : "a component, resource or event")
                           : td_type_user(world, type->id);
    return user ? td_fail(&world->heap, TIDE_INVALID, "%s cannot %s: %s uses it", type->name, fate, user) : TIDE_OK;
}

// For a type that has no values.
static tide_status drop_type_data(tide_world *world, tide_type_id id) {
    td_type_data data = td_type_data_of(&world->state, id);
    if (!data.pool && !data.resource && !data.queue && !data.parcels && !data.links) return TIDE_OK;
    TD_TRY(td_before_change(world));
    if (!td_state_forget(&world->state, id)) {
        TD_TRY(tide_pack(world));
        (void)td_state_forget(&world->state, id);
    }
    td_dormant_forget_type(world, id);
    return TIDE_OK;
}

// For a struct that becomes a relation, or stops being one. Queries check their terms again.
static tide_status permit_turn(tide_world *world, const tide_type *before) {
    if (has_values(world, before->id))
        return require_unused(world, before,
                              before->attributes.relation ? "stop being a relation" : "become a relation");
    world->state.clusters.version++;
    td_monitors_follow_relation(world, before->id);
    return drop_type_data(world, before->id);
}

static tide_status permit_change(tide_world *world, const tide_type *before, const tide_type *after) {
    if (!before) return TIDE_OK;
    bool turns = before->attributes.relation != after->attributes.relation;
    bool same_links = !turns && td_link_options_equal(td_link_options_of(before), td_link_options_of(after));
    if (same_links && before->name_hash == after->name_hash && td_type_same_shape(before, after)) return TIDE_OK;
    if (tide_busy(world))
        return td_fail(&world->heap, TIDE_BUSY,
                       "%s cannot migrate inside a system, an observer or a loop; declare it between steps",
                       after->name);
    if (before->kind != TIDE_KIND_STRUCT) return TIDE_OK;
    if (after->kind == TIDE_KIND_STRUCT) return turns ? permit_turn(world, before) : TIDE_OK;
    TD_TRY(require_unused(world, before, "stop being a struct"));
    return drop_type_data(world, before->id);
}

static tide_status declare(tide_world *world, const tide_type_desc *desc, const tide_typelist *list, tide_type_id *id) {
    td_registry *registry = &world->registry;
    if (world->read_only) return td_fail(&world->heap, TIDE_BUSY, "types cannot be declared in a parallel system");
    size_t mark = registry->journal.count;
    uint64_t version = registry->version;
    tide_type_id declared = 0;
    TD_TRY(td_registry_declare_among(registry, desc, list->types, list->count, &declared));
    tide_status status = TIDE_OK;
    for (size_t i = mark; i < registry->journal.count && status == TIDE_OK; i++) {
        td_type_change change = registry->journal.items[i];
        status = permit_change(world, change.before, td_registry_get(registry, change.id));
    }
    td_link_undo links = {0};
    if (status == TIDE_OK) status = td_links_redeclare(world, mark, &links);
    if (status == TIDE_OK) status = td_migrate(world, mark);
    td_links_end_redeclare(world, &links, status == TIDE_OK);
    if (status != TIDE_OK) {
        td_registry_undo(registry, mark, false);
        registry->version = version;
        return status;
    }
    td_world_collect_types(world);
    if (id) *id = declared;
    return TIDE_OK;
}

tide_status tide_type_declare(tide_world *world, const tide_type_desc *desc, tide_type_id *id) {
    return world ? declare(world, desc, &(tide_typelist){0}, id) : TIDE_INVALID;
}

tide_status td_world_declare_list(tide_world *world, const tide_typelist *list) {
    if (list->count > TIDE_MAX_TYPES)
        return td_fail(&world->heap, TIDE_LIMIT, "a typelist has %zu types; the limit is %d", list->count,
                       TIDE_MAX_TYPES);
    for (size_t i = 0; i < list->count; i++) {
        if (!list->types || !list->types[i] || !list->types[i]->name)
            return td_fail(&world->heap, TIDE_INVALID, "type number %zu of the typelist has no name", i + 1);
        TD_TRY(td_registry_reserve(&world->registry, list->types[i]->name));
    }
    for (size_t i = 0; i < list->count; i++) TD_TRY(declare(world, list->types[i], list, NULL));
    return TIDE_OK;
}

tide_status tide_type_remove(tide_world *world, tide_type_id id) {
    if (!world) return TIDE_INVALID;
    td_registry *registry = &world->registry;
    const tide_type *type = td_registry_get(registry, id);
    if (!type) return td_fail(&world->heap, TIDE_INVALID, "there is no type with id %u", (unsigned)id);
    if (!type->scripted) return td_fail(&world->heap, TIDE_INVALID, "%s cannot be removed: it is native", type->name);
    TD_TRY(td_require_idle(world, "tide_type_remove"));
    TD_TRY(require_unused(world, type, "be removed"));
    size_t mark = registry->journal.count;
    TD_TRY(td_registry_remove(registry, type));
    tide_status status = drop_type_data(world, id);
    if (status != TIDE_OK) td_registry_undo(registry, mark, false);
    td_world_collect_types(world);
    return status;
}

// A deferred call may migrate a type while the call that it waited for still holds a value of the old one.
void td_world_collect_types(tide_world *world) {
    if (world->registry.journal.count && !world->transaction && !tide_busy(world) && !world->deferred.depth)
        td_registry_collect(&world->registry);
}

void td_world_finish_types(tide_world *world) { td_dormant_clear(world); }

const tide_type *tide_type_get(const tide_world *world, tide_type_id id) {
    return world ? td_registry_get(&world->registry, id) : NULL;
}

tide_type_id tide_type_find(const tide_world *world, const char *name) {
    tide_type_id id = world ? td_registry_find(&world->registry, name) : 0;
    return id == TD_HIDDEN ? 0 : id;
}

tide_type_id tide_type_find_hash(const tide_world *world, uint64_t name_hash) {
    if (!world) return 0;
    size_t cursor = 0;
    for (tide_type_id id; (id = td_lookup_next(&world->registry.ids, name_hash, &cursor));) {
        const tide_type *type = td_registry_get(&world->registry, id);
        if (type && type->name_hash == name_hash && !td_type_of(type)->unnamed && id != TD_HIDDEN) return id;
    }
    return 0;
}

tide_type_id tide_type_next(const tide_world *world, tide_type_id id) {
    if (!world || id >= world->registry.slots.count) return 0;
    // A type that was removed during the iteration keeps its link to the next.
    const td_type_slot *slots = world->registry.slots.items;
    return slots[slots[id].next].type ? slots[id].next : 0;
}

const uint64_t *tide_types_version(const tide_world *world) { return world ? &world->registry.version : NULL; }
