// Keeps a host's observers in step when a transaction is rolled back.
//
// A host's observer may mirror components in something that a rollback cannot reach, such as a physics engine. So each
// call to it during a transaction is logged, and a rollback makes *amends* by reporting the opposite: first the removal
// of what was added, while its value is still there, and then the addition of what has come back.
#include "transaction/transaction.h"
#include "world/observers.h"
#include "world/old_values.h"

#include <stdlib.h>

// Whether the entity was there when the transaction began.
static bool existed(const td_state *before, tide_entity entity) { return td_record_of(&before->entities, entity); }

static bool is_present(const tide_world *world, td_heard heard) {
    if (heard.target) return tide_linked_id(world, heard.entity, heard.type, heard.target);
    return tide_has_id(world, heard.entity, heard.type);
}

void td_amends_withdraw(tide_world *world, size_t first, const td_state *before) {
    td_observers *observers = &world->observers;
    observers->amending = TD_WITHDRAWING;
    for (size_t i = observers->heard.count; i-- > first;) {
        td_heard heard = observers->heard.items[i];
        if (heard.change != TIDE_ON_ADD || !is_present(world, heard)) continue;
        if (heard.target) {
            (void)tide_unlink_id(world, heard.entity, heard.type, heard.target);
        } else if (existed(before, heard.entity)) {
            (void)tide_remove_id(world, heard.entity, heard.type);
        } else {
            (void)tide_destroy(world, heard.entity);
        }
    }
    observers->amending = TD_NOT_AMENDING;
}

// Sorts by entity and type. Among the entries for one component, removals come first, and then the earliest.
static int by_component(const void *first, const void *second) {
    const td_heard *a = first, *b = second;
    if (a->entity != b->entity) return a->entity < b->entity ? -1 : 1;
    if (a->type != b->type) return a->type < b->type ? -1 : 1;
    if (a->target != b->target) return a->target < b->target ? -1 : 1;
    if (a->change != b->change) return a->change > b->change ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static int latest_first(const void *first, const void *second) {
    const td_heard *a = first, *b = second;
    return (a->number < b->number) - (a->number > b->number);
}

// Leaves one entry from `first` on for each component, with the last removed first, so that parents precede children.
static size_t distill(td_heard *log, size_t first, size_t end) {
    size_t kept = first;
    qsort(log + first, end - first, sizeof *log, by_component);
    for (size_t i = first; i < end; i++)
        if (kept == first || log[i].entity != log[kept - 1].entity || log[i].type != log[kept - 1].type ||
            log[i].target != log[kept - 1].target)
            log[kept++] = log[i];
    qsort(log + first, kept - first, sizeof *log, latest_first);
    return kept;
}

// Where a state keeps the pool of what was heard of: a component's, or the values of a relation. NULL if nowhere.
static td_pool **pool_of_heard(td_state *state, const td_heard *heard) {
    if (heard->type >= state->by_type.count) return NULL;
    td_type_data *data = &state->by_type.items[heard->type];
    return !heard->target ? &data->pool : data->links ? &data->links->values : NULL;
}

// Zero if the state lacks the component or the link.
static uint32_t row_of_heard(const td_state *state, const td_heard *heard) {
    if (!existed(state, heard->entity) || (heard->target && !existed(state, heard->target))) return 0;
    if (!heard->target) return td_pool_row(heard->pool, td_slot(heard->entity));
    const td_links *links = td_links_of(state, heard->type);
    uint32_t at = td_links_find(links, heard->entity, heard->target);
    return at == TD_NO_CELL ? 0 : td_link_list_of(links, TD_TARGETS, td_slot(heard->entity)).cells[at].row;
}

// A replace observer needs the abandoned value, so its whole pool is taken out of that state, which needs no memory.
size_t td_amends_prepare(tide_world *world, size_t first, td_state *abandoned) {
    td_heard *log = world->observers.heard.items;
    if (world->observers.heard.count <= first) return first;
    size_t end = world->observers.heard.count = distill(log, first, world->observers.heard.count);
    for (td_heard *heard = log + first; heard < log + end; heard++) {
        td_pool **pool = heard->change == TIDE_ON_REPLACE ? pool_of_heard(abandoned, heard) : NULL;
        heard->pool = pool ? *pool : NULL;
        heard->row = heard->pool ? row_of_heard(abandoned, heard) : 0;
    }
    for (td_heard *heard = log + first; heard < log + end; heard++) {
        if (!(heard->owns_pool = heard->pool && *pool_of_heard(abandoned, heard))) continue;
        td_type_retain(heard->pool->type);
        *pool_of_heard(abandoned, heard) = NULL;
    }
    return end;
}

// The old value is the default if the value had gone, or does not convert to the type as it is again.
static void tell_of_replacement(tide_world *world, td_heard heard) {
    const tide_type *type = td_registry_get(&world->registry, heard.type);
    const void *old = heard.row ? td_pool_value(heard.pool, heard.row) : NULL;
    td_spare converted;
    if (old && td_type_same_shape(type, heard.pool->type)) {
        td_notify_replace(world, heard.entity, heard.type, heard.target, old);
    } else if (td_spare_make(&converted, type, NULL) == TIDE_OK) {
        if (old) (void)tide_value_assign(type, converted.value, heard.pool->type, old);
        td_notify_replace(world, heard.entity, heard.type, heard.target, converted.value);
        td_spare_destroy(&converted);
    } else {
        td_report_error(world);
    }
}

void td_amends_restore(tide_world *world, size_t first, size_t end) {
    td_observers *observers = &world->observers;
    // What the observers change may bring components that they hear of in the usual way, so the log is weeded first.
    for (size_t i = first; i < end; i++) {
        td_heard *heard = &observers->heard.items[i];
        if (heard->change == TIDE_ON_ADD || !is_present(world, *heard)) heard->entity = 0;
    }
    observers->amending = TD_RESTORING;
    for (size_t i = first; i < end; i++) {
        td_heard heard = observers->heard.items[i];
        if (heard.entity && heard.type != TIDE_CHILD_OF && heard.change == TIDE_ON_REPLACE)
            tell_of_replacement(world, heard);
        else if (heard.entity)
            td_notify_one(world, heard.entity, heard.type, heard.target,
                          heard.change == TIDE_ON_REMOVE ? TIDE_ON_ADD : heard.change);
    }
    for (size_t i = first; i < end; i++) {
        if (!observers->heard.items[i].owns_pool) continue;
        const tide_type *type = observers->heard.items[i].pool->type;
        td_pool_free(&world->heap, observers->heard.items[i].pool);
        td_type_release(type);
    }
    observers->amending = TD_NOT_AMENDING;
    // An outer transaction keeps the entries, as it may have to make the same amends.
    if (!observers->checkpoints) TD_RELEASE(&world->heap, observers->heard);
}
