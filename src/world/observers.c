#include "world/observers.h"

#include <stdlib.h>

// A removal whose observers are running.
typedef struct td_removal {
    struct td_removal *outer;
    tide_entity entity;
    tide_type_id type; // zero for all
    size_t told;       // the observers before this index have had their turn
} td_removal;

// Releases the removed observers, once nothing needs their places. A release may itself change the world or its
// observers, so each finds the list whole.
static void tidy(tide_world *world) {
    td_observers *observers = &world->observers;
    while (observers->untidy && !observers->depth && !observers->checkpoints) {
        td_observer *all = observers->all.items;
        size_t at = observers->all.count;
        while (at && !all[at - 1].removed) at--;
        observers->untidy = at > 0;
        if (!at) break;
        tide_observer_desc gone = all[at - 1].desc;
        memmove(all + at - 1, all + at, (observers->all.count-- - at) * sizeof *all);
        uint8_t *watched = &observers->watched.items[gone.type];
        *watched &= (uint8_t) ~(1 << gone.on);
        for (size_t i = 0; i < observers->all.count && !(*watched >> gone.on & 1); i++)
            if (all[i].desc.type == gone.type) *watched |= (uint8_t)(1 << all[i].desc.on);
        td_call_release(world, gone.release, gone.context);
    }
}

static tide_status observe(tide_world *world, const tide_observer_desc *desc, bool scripted, tide_observer *out) {
    td_observers *observers = &world->observers;
    TD_TRY(td_require_writable(world));
    if (world->closing) return td_fail(&world->heap, TIDE_BUSY, "the world is being freed");
    if (!desc || !desc->call) return td_fail(&world->heap, TIDE_INVALID, "an observer needs a function to call");
    if (!td_require_struct(world, desc->type, "component")) return TIDE_INVALID;
    if ((unsigned)desc->on > TIDE_ON_REMOVE)
        return td_fail(&world->heap, TIDE_INVALID, "an observer cannot be on %d, which is no tide_change", desc->on);
    if (!TD_RESERVE(&world->heap, observers->watched, (size_t)desc->type + 1) ||
        !TD_PUSH(&world->heap, observers->all,
                 (td_observer){*desc, world->serial + 1, {world->serial + 1, 0}, 0, scripted}))
        return TIDE_NO_MEMORY;
    while (observers->watched.count <= desc->type) observers->watched.items[observers->watched.count++] = 0;
    observers->watched.items[desc->type] |= (uint8_t)(1 << desc->on);
    world->serial++;
    if (out) *out = world->serial;
    return TIDE_OK;
}

tide_status tide_observe(tide_world *world, const tide_observer_desc *desc, tide_observer *out) {
    return observe(world, desc, false, out);
}

tide_status tide_observe_scripted(tide_world *world, const tide_observer_desc *desc, tide_observer *out) {
    return observe(world, desc, true, out);
}

tide_status tide_observer_remove(tide_world *world, tide_observer observer) {
    td_observers *observers = &world->observers;
    TD_TRY(td_require_writable(world));
    for (size_t i = 0; i < observers->all.count; i++) {
        if (observers->all.items[i].handle != observer || observers->all.items[i].removed) continue;
        observers->all.items[i].removed = ++world->serial;
        observers->untidy = true;
        tidy(world);
        return TIDE_OK;
    }
    return TIDE_ABSENT;
}

bool td_any_observed(const tide_world *world, uint32_t archetype, tide_change change) {
    const td_archetype *types = &world->state.archetypes.all.items[archetype];
    for (uint32_t i = 0; world->observers.all.count && i < types->type_count; i++)
        if (td_observed(world, types->types[i], change)) return true;
    return false;
}

// Returns how many observers there are: those declared from now on do not hear of this change.
static size_t enter(tide_world *world) {
    world->observers.depth++;
    world->busy++;
    return world->observers.all.count;
}

static void leave(tide_world *world) {
    world->busy--;
    if (--world->observers.depth == 0) world->observers.overflowed = false;
    tidy(world);
}

// Whether the observer is to be called. During a transaction, what a host's observer hears is logged for amends.c.
static bool may_hear(tide_world *world, const td_observer *observer, tide_entity entity) {
    td_observers *observers = &world->observers;
    const tide_observer_desc *desc = &observer->desc;
    if (observer->scripted)
        return !observers->amending || (observers->amending == TD_RESTORING && observers->depth > 1);
    if (observers->amending == TD_WITHDRAWING && desc->on != TIDE_ON_REMOVE) return false;
    if (observers->checkpoints &&
        !TD_PUSH(&world->heap, observers->heard, (td_heard){entity, desc->type, desc->on, ++world->serial}))
        td_report_error(world);
    return true;
}

static void tell(tide_world *world, size_t index, tide_entity entity) {
    td_observers *observers = &world->observers;
    tide_observer_desc desc = observers->all.items[index].desc;
    if (observers->all.items[index].removed || !tide_has_id(world, entity, desc.type)) return;
    // Observers that each set off two more would otherwise run 2^64 times before the limit stopped them all.
    if (observers->overflowed && observers->depth > 1) return;
    if (observers->depth > TIDE_MAX_OBSERVER_DEPTH) {
        observers->overflowed = true;
        td_fail(&world->heap, TIDE_LIMIT, "observers are nested more than %d deep, at one of %s; is there a cycle?",
                TIDE_MAX_OBSERVER_DEPTH, td_registry_get(&world->registry, desc.type)->name);
    } else {
        if (TD_UNLIKELY(observers->checkpoints || observers->amending) &&
            !may_hear(world, &observers->all.items[index], entity))
            return;
        uint64_t failures = world->heap.failures;
        tide_status status = desc.call(desc.context, world, entity, desc.type);
        if (status <= TIDE_ABSENT) return;
        td_explain_status(world, status, failures);
    }
    td_report_error(world);
}

static bool in_archetype(const tide_world *world, uint32_t archetype, tide_type_id type) {
    return td_archetype_has(&world->state.archetypes.all.items[archetype], type);
}

void td_notify_set(tide_world *world, tide_entity entity, const tide_component *components, size_t count,
                   uint32_t before) {
    for (size_t i = 0, end = enter(world); i < end; i++) {
        tide_type_id type = world->observers.all.items[i].desc.type;
        size_t at = 0;
        while (at < count && components[at].type != type) at++;
        tide_change change = in_archetype(world, before, type) ? TIDE_ON_REPLACE : TIDE_ON_ADD;
        if (at < count && world->observers.all.items[i].desc.on == change) tell(world, i, entity);
    }
    leave(world);
}

void td_notify_spawn(tide_world *world, tide_entity entity, uint32_t archetype) {
    for (size_t i = 0, end = enter(world); i < end; i++) {
        const tide_observer_desc *desc = &world->observers.all.items[i].desc;
        if (desc->on == TIDE_ON_ADD && in_archetype(world, archetype, desc->type)) tell(world, i, entity);
    }
    leave(world);
}

void td_notify_one(tide_world *world, tide_entity entity, tide_type_id type, tide_change change) {
    for (size_t i = 0, end = enter(world); i < end; i++) {
        const tide_observer_desc *desc = &world->observers.all.items[i].desc;
        if (desc->on == change && desc->type == type) tell(world, i, entity);
    }
    leave(world);
}

static bool already_told(const td_removal *removal, tide_entity entity, tide_type_id type, size_t index) {
    for (; removal; removal = removal->outer)
        if (removal->entity == entity && (!removal->type || removal->type == type) && index < removal->told)
            return true;
    return false;
}

void td_notify_remove(tide_world *world, tide_entity entity, tide_type_id type) {
    td_removal removal = {world->observers.removal, entity, type, 0};
    world->observers.removal = &removal;
    for (size_t i = 0, end = enter(world); i < end; i++) {
        const tide_observer_desc *desc = &world->observers.all.items[i].desc;
        removal.told = i + 1;
        if (desc->on != TIDE_ON_REMOVE || (type && desc->type != type)) continue;
        if (!already_told(removal.outer, entity, desc->type, i)) tell(world, i, entity);
    }
    world->observers.removal = removal.outer;
    leave(world);
}

bool td_removing(const tide_world *world, tide_entity entity, tide_type_id type) {
    for (const td_removal *removal = world->observers.removal; removal; removal = removal->outer)
        if (removal->entity == entity && removal->type == type) return true;
    return false;
}

static int by_handle(const void *first, const void *second) {
    const td_observer *a = first, *b = second;
    return (a->handle > b->handle) - (a->handle < b->handle);
}

static int by_rank(const void *a, const void *b) {
    return td_rank_compare(((const td_observer *)a)->rank, ((const td_observer *)b)->rank);
}

void td_observers_rearrange(tide_world *world, const tide_placement *list, size_t count) {
    td_observer *all = world->observers.all.items;
    size_t total = world->observers.all.count;
    if (!total) return;
    qsort(all, total, sizeof *all, by_handle);
    for (size_t i = 0; i < count; i++) {
        td_observer *found = bsearch(&(td_observer){.handle = list[i].handle}, all, total, sizeof *all, by_handle);
        if (found) found->rank = (td_rank){list[i].place, i + 1};
    }
    qsort(all, total, sizeof *all, by_rank);
}

void td_observers_checkpoint(tide_world *world) { world->observers.checkpoints++; }

void td_observers_undo(tide_world *world, uint64_t mark) {
    td_observers *observers = &world->observers;
    for (size_t i = 0; i < observers->all.count; i++) {
        td_observer *observer = &observers->all.items[i];
        if (observer->handle > mark) {
            observer->removed = observer->handle;
            observers->untidy = true;
        } else if (observer->removed > mark) {
            observer->removed = 0;
        }
    }
}

void td_observers_end_checkpoint(tide_world *world) {
    world->observers.checkpoints--;
    tidy(world);
}

void td_observers_free(tide_world *world) {
    td_observers_undo(world, 0);
    world->observers.checkpoints = 0;
    tidy(world);
    TD_RELEASE(&world->heap, world->observers.all);
    TD_RELEASE(&world->heap, world->observers.watched);
    TD_RELEASE(&world->heap, world->observers.heard);
}
