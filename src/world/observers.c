#include "world/observers.h"

#include "world/monitors.h"

#include "world/links.h"

#include "world/handover.h"

#include <stdlib.h>

static td_chain *chain_of(const td_observers *observers, const td_observer *observer) {
    return observer->monitor ? &observer->monitor->chain : &observers->chains.items[observer->desc.type];
}

// Appends an observer to its type's chain and to the index by handle, which has room for it.
static void link_last(tide_world *world, uint32_t index) {
    td_observer *all = world->observers.all.items;
    td_chain *chain = chain_of(&world->observers, &all[index]);
    *(chain->last ? &all[chain->last - 1].next : &chain->first) = index + 1;
    all[index].previous = chain->last;
    all[index].next = 0;
    chain->last = all[index].number = index + 1;
    (void)td_lookup_insert(&world->heap, &world->observers.by_handle, all[index].handle, index + 1);
}

// Leaves a gap in `all`, so that no other observer's index changes.
static void unlink_observer(tide_world *world, uint32_t index) {
    td_observers *observers = &world->observers;
    td_observer *all = observers->all.items, gone = all[index];
    td_chain *chain = chain_of(observers, &gone);
    *(gone.previous ? &all[gone.previous - 1].next : &chain->first) = gone.next;
    *(gone.next ? &all[gone.next - 1].previous : &chain->last) = gone.previous;
    if (!--chain->counts[gone.desc.on] && !gone.monitor)
        observers->watched.items[gone.desc.type] &= (uint8_t) ~(1 << gone.desc.on);
    td_lookup_remove(&observers->by_handle, gone.handle, index + 1);
    all[index] = (td_observer){0};
    td_sparse_free(&world->heap, &gone.beliefs, 1);
    if (gone.monitor) td_monitor_close(world, gone.monitor);
}

// Closes the gaps, and links the observers anew in the order that they now have.
static void compact(tide_world *world) {
    td_observers *observers = &world->observers;
    td_observer *all = observers->all.items;
    size_t count = observers->all.count;
    for (size_t i = observers->all.count = 0; i < count; i++) {
        if (!all[i].handle) continue;
        td_chain *chain = chain_of(observers, &all[i]);
        chain->first = chain->last = 0;
        td_lookup_remove(&observers->by_handle, all[i].handle, all[i].number);
        all[observers->all.count++] = all[i];
    }
    for (uint32_t i = 0; i < observers->all.count; i++) link_last(world, i);
}

static void await_release(td_observers *observers, td_observer *observer) {
    observer->next_removed = observers->first_removed;
    observers->first_removed = observer->number;
}

// Releases the removed observers, once none is running and no rollback can bring them back. A `release` callback may
// itself change the world or its observers, so the lists are consistent whenever one is called.
static void tidy(tide_world *world) {
    td_observers *observers = &world->observers;
    while (observers->first_removed && !observers->depth && !observers->checkpoints) {
        td_observer gone = observers->all.items[observers->first_removed - 1];
        observers->first_removed = gone.next_removed;
        unlink_observer(world, gone.number - 1);
        if (!observers->first_removed && observers->by_handle.count * 2 < observers->all.count) compact(world);
        td_call_release(world, gone.desc.release, gone.desc.context);
    }
}

tide_status td_observers_cover(tide_world *world, tide_type_id type) {
    td_observers *observers = &world->observers;
    size_t count = (size_t)type + 1;
    if (!TD_RESERVE(&world->heap, observers->watched, count) || !TD_RESERVE(&world->heap, observers->chains, count) ||
        !TD_RESERVE(&world->heap, observers->monitors, count))
        return TIDE_NO_MEMORY;
    while (observers->watched.count < count) {
        observers->watched.items[observers->watched.count++] = 0;
        observers->chains.items[observers->chains.count++] = (td_chain){0};
        observers->monitors.items[observers->monitors.count++] = (td_monitors){0};
    }
    return TIDE_OK;
}

// `observer` has its `desc`, its function and `scripted` set.
static tide_status observe(tide_world *world, td_observer observer, const tide_query *query, tide_observer *out) {
    bool monitors = observer.call_match != NULL;
    td_observers *observers = &world->observers;
    const tide_observer_desc *desc = &observer.desc;
    TD_TRY(td_require_writable(world));
    if (world->closing) return td_fail(&world->heap, TIDE_BUSY, "the world is being freed");
    if (!desc->call && !observer.call_link && !monitors)
        return td_fail(&world->heap, TIDE_INVALID, "an observer needs a function to call");
    if (observer.call_link ? !td_require_relation(world, desc->type)
                           : !monitors && !td_require_struct(world, desc->type, "component"))
        return TIDE_INVALID;
    if (monitors != (desc->on == TIDE_ON_ENTER || desc->on == TIDE_ON_EXIT))
        return td_fail(&world->heap, TIDE_INVALID, "the observers of a query, and no others, hear of enters and exits");
    if ((unsigned)desc->on > TIDE_ON_EXIT)
        return td_fail(&world->heap, TIDE_INVALID, "an observer's `on` is %d, which is not a tide_change", desc->on);
    observer.handle = observer.rank.serial = world->serial + 1;
    TD_TRY(td_lookup_reserve(&world->heap, &observers->by_handle, observers->by_handle.count + 1));
    TD_TRY(td_observers_cover(world, desc->type));
    if (!TD_RESERVE(&world->heap, observers->all, observers->all.count + 1)) return TIDE_NO_MEMORY;
    if (monitors) TD_TRY(td_monitor_open(world, query, &observer.monitor));
    observers->all.items[observers->all.count++] = observer;
    chain_of(observers, &observer)->counts[desc->on]++;
    link_last(world, (uint32_t)observers->all.count - 1);
    if (!monitors) observers->watched.items[desc->type] |= (uint8_t)(1 << desc->on);
    world->serial++;
    if (out) *out = world->serial;
    return TIDE_OK;
}

tide_status tide_observe(tide_world *world, const tide_observer_desc *desc, tide_observer *out) {
    return observe(world, desc ? (td_observer){.desc = *desc} : (td_observer){0}, NULL, out);
}

tide_status tide_observe_scripted(tide_world *world, const tide_observer_desc *desc, tide_observer *out) {
    return observe(world, desc ? (td_observer){.desc = *desc, .scripted = true} : (td_observer){0}, NULL, out);
}

tide_status tide_observe_restores(tide_world *world, const tide_observer_desc *desc, tide_observer *out) {
    return observe(world, desc ? (td_observer){.desc = *desc, .restores = true} : (td_observer){0}, NULL, out);
}

tide_status tide_observe_links(tide_world *world, const tide_link_observer_desc *desc, tide_observer *out) {
    if (!desc) return observe(world, (td_observer){0}, NULL, out);
    tide_observer_desc shared = {desc->relation, desc->on, NULL, desc->context, desc->release};
    return observe(world, (td_observer){.desc = shared, .scripted = desc->scripted, .call_link = desc->call}, NULL,
                   out);
}

tide_status tide_observe_query(tide_world *world, const tide_query_observer_desc *desc, tide_observer *out) {
    static const tide_query_observer_desc none = {0};
    if (!desc) desc = &none;
    td_observer observer = {.desc = {.on = desc->on, .context = desc->context, .release = desc->release},
                            .call_match = desc->call,
                            .scripted = desc->scripted};
    return observe(world, observer, desc->query, out);
}

tide_status tide_observer_remove(tide_world *world, tide_observer observer) {
    td_observers *observers = &world->observers;
    TD_TRY(td_require_writable(world));
    size_t cursor = 0;
    for (uint32_t number; (number = td_lookup_next(&observers->by_handle, observer, &cursor));) {
        td_observer *found = &observers->all.items[number - 1];
        if (found->handle != observer || found->removed) continue;
        found->removed = ++world->serial;
        await_release(observers, found);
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

// An *audience* is the observers that may be called for one change, in declaration order. The caller still tests each
// one's type and kind.
typedef struct audience {
    size_t base, at; // where its indices begin in `called`, and the next of them
    size_t from;     // the next index, if it is everyone
    size_t end;      // those from this one on were declared after the change, and do not hear of it
    size_t lapses;   // how many there were at the change
    bool sorted;
    bool everyone; // there was no memory to list it
} audience;

static audience enter(tide_world *world) {
    td_observers *observers = &world->observers;
    observers->depth++;
    world->busy++;
    size_t base = observers->called.count;
    return (audience){base, base, 0, observers->all.count, observers->lapses.all.count, true, false};
}

// Adds the observers of one type and kind.
static void invite(tide_world *world, audience *a, tide_type_id type, tide_change change) {
    td_observers *observers = &world->observers;
    if (!td_observed(world, type, change)) return;
    for (uint32_t link = observers->chains.items[type].first; link && link <= a->end && !a->everyone;) {
        uint32_t index = link - 1;
        link = observers->all.items[index].next;
        if (observers->all.items[index].desc.on != change) continue;
        if (observers->called.count > a->base && observers->called.items[observers->called.count - 1] > index)
            a->sorted = false;
        a->everyone = !TD_PUSH(&world->heap, observers->called, index);
    }
}

static void invite_archetype(tide_world *world, audience *a, uint32_t number, tide_change change) {
    const td_archetype *archetype = &world->state.archetypes.all.items[number];
    for (uint32_t i = 0; i < archetype->type_count; i++) invite(world, a, archetype->types[i], change);
}

static void invite_monitors(tide_world *world, audience *a, td_crossing crossing) {
    size_t count = world->observers.called.count;
    if (!td_has_monitors(world) || a->everyone) return;
    a->everyone = !td_monitors_invite(world, crossing, a->end);
    for (size_t i = count > a->base ? count : count + 1; i < world->observers.called.count; i++)
        a->sorted &= world->observers.called.items[i - 1] < world->observers.called.items[i];
}

static int ascending(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static bool next_observer(tide_world *world, audience *a, size_t *index) {
    td_observers *observers = &world->observers;
    if (a->everyone) return (*index = a->from++) < a->end;
    if (a->at == observers->called.count) return false;
    if (!a->sorted)
        qsort(observers->called.items + a->at, observers->called.count - a->at, sizeof(uint32_t), ascending);
    a->sorted = true;
    *index = observers->called.items[a->at++];
    return true;
}

static void drop_lapses(tide_world *world) {
    td_lapses *lapses = &world->observers.lapses;
    if (TD_UNLIKELY(lapses->all.count) && !world->observers.depth && !lapses->spawns)
        td_lapses_free(&world->heap, lapses);
}

void td_spawn_telling_begin(tide_world *world) { world->observers.lapses.spawns++; }

void td_spawn_telling_end(tide_world *world) {
    world->observers.lapses.spawns--;
    drop_lapses(world);
}

static void leave(tide_world *world, const audience *a) {
    world->observers.called.count = a->base;
    world->busy--;
    if (--world->observers.depth == 0) world->observers.overflowed = false;
    drop_lapses(world);
    tidy(world);
}

// Whether to call the observer. During a transaction this logs the calls of a host's observers, for a rollback to
// reverse.
static bool may_hear(tide_world *world, const td_observer *observer, tide_entity entity, tide_entity target) {
    td_observers *observers = &world->observers;
    const tide_observer_desc *desc = &observer->desc;
    if (observer->scripted)
        return !observers->amending || (observers->amending == TD_RESTORING && observers->depth > 1);
    if (observer->monitor) return true;
    if (observers->amending == TD_WITHDRAWING && desc->on != TIDE_ON_REMOVE) return false;
    if (observers->checkpoints && !TD_PUSH(&world->heap, observers->heard,
                                           (td_heard){entity, target, desc->type, desc->on, .number = ++world->serial}))
        td_report_error(world);
    return true;
}

// An observer whose type has been declared again as a relation, or as none, lacks the function and hears nothing.
static bool is_there(const tide_world *world, const td_observer *observer, tide_entity entity, tide_entity target) {
    if (observer->monitor) return true;
    if (target) return observer->call_link && tide_linked_id(world, entity, observer->desc.type, target);
    return observer->desc.call && tide_has_id(world, entity, observer->desc.type);
}

static void tell_of(tide_world *world, size_t index, tide_entity entity, tide_entity target) {
    td_observers *observers = &world->observers;
    tide_observer_desc desc = observers->all.items[index].desc;
    if (observers->all.items[index].removed || !is_there(world, &observers->all.items[index], entity, target)) return;
    if (TD_UNLIKELY(observers->handover) && !td_handover_permits(world, &observers->all.items[index], entity)) return;
    // Observers that each set off two more would otherwise run 2^64 times before the limit stopped them all.
    if (observers->overflowed && observers->depth > 1) return;
    if (observers->depth > TIDE_MAX_OBSERVER_DEPTH) {
        observers->overflowed = true;
        td_fail(&world->heap, TIDE_LIMIT, "observers are nested more than %d deep, at one of %s; is there a cycle?",
                TIDE_MAX_OBSERVER_DEPTH, desc.type ? td_registry_get(&world->registry, desc.type)->name : "a query");
    } else {
        if (TD_UNLIKELY(observers->checkpoints || observers->amending) &&
            !may_hear(world, &observers->all.items[index], entity, target))
            return;
        uint64_t failures = td_atomic_get(&world->heap.failures);
        tide_status status = target
                                 ? observers->all.items[index].call_link(desc.context, world, entity, desc.type, target)
                             : desc.type ? desc.call(desc.context, world, entity, desc.type)
                                         : observers->all.items[index].call_match(desc.context, world, entity);
        if (status <= TIDE_ABSENT) return;
        td_explain_status(world, status, failures);
    }
    td_report_error(world);
}

static void tell(tide_world *world, size_t index, tide_entity entity) { tell_of(world, index, entity, 0); }

// For an add or a replace, which is old news if the value has been removed since.
static void tell_news(tide_world *world, const audience *a, size_t index, tide_entity entity, tide_entity target) {
    td_lapse lapse = {entity, target, world->observers.all.items[index].desc.type};
    if (!td_lapses_have(&world->observers.lapses, lapse, a->lapses)) tell_of(world, index, entity, target);
}

// False unless the observer is a monitor's.
static bool tell_if_crossed(tide_world *world, size_t index, tide_entity entity) {
    if (!world->observers.all.items[index].monitor) return false;
    if (td_monitor_take_turn(world, index, entity)) tell(world, index, entity);
    return true;
}

void td_notify_monitors(tide_world *world, td_crossing crossing) {
    audience a = enter(world);
    invite_monitors(world, &a, crossing);
    for (size_t i = 0; next_observer(world, &a, &i);) tell_if_crossed(world, i, crossing.entity);
    td_monitors_end(world, crossing);
    leave(world, &a);
}

void td_notify_observer(tide_world *world, tide_observer observer, tide_entity entity) {
    audience a = enter(world);
    size_t cursor = 0;
    uint32_t number;
    while ((number = td_lookup_next(&world->observers.by_handle, observer, &cursor)))
        if (world->observers.all.items[number - 1].handle == observer) break;
    if (number && tide_alive(world, entity)) tell(world, number - 1, entity);
    leave(world, &a);
}

static bool in_archetype(const tide_world *world, uint32_t archetype, tide_type_id type) {
    return td_archetype_has(&world->state.archetypes.all.items[archetype], type);
}

static tide_change change_of(const tide_world *world, uint32_t before, tide_type_id type) {
    return in_archetype(world, before, type) ? TIDE_ON_REPLACE : TIDE_ON_ADD;
}

void td_notify_set(tide_world *world, tide_entity entity, const tide_component *components, size_t count,
                   uint32_t before) {
    audience a = enter(world);
    for (size_t at = 0; at < count; at++)
        invite(world, &a, components[at].type, change_of(world, before, components[at].type));
    td_crossing crossing = {entity, .archetype = td_record_of(&world->state.entities, entity)->archetype,
                            .except = before};
    if (td_has_monitors(world)) td_monitors_expect(world, crossing, before);
    invite_monitors(world, &a, crossing);
    for (size_t i = 0; next_observer(world, &a, &i);) {
        if (tell_if_crossed(world, i, entity)) continue;
        const tide_observer_desc *desc = &world->observers.all.items[i].desc;
        size_t at = 0;
        while (a.everyone && at < count && components[at].type != desc->type) at++;
        if (at < count && desc->on == change_of(world, before, desc->type)) tell_news(world, &a, i, entity, 0);
    }
    if (td_has_monitors(world)) td_monitors_end(world, crossing);
    leave(world, &a);
}

void td_notify_spawn(tide_world *world, tide_entity entity, uint32_t archetype) {
    audience a = enter(world);
    a.lapses = 0; // since any of a new entity's came after its spawn
    td_crossing crossing = {entity, .archetype = archetype, .whole = true};
    invite_archetype(world, &a, archetype, TIDE_ON_ADD);
    invite_monitors(world, &a, crossing);
    for (size_t i = 0; next_observer(world, &a, &i);) {
        if (tell_if_crossed(world, i, entity)) continue;
        const tide_observer_desc *desc = &world->observers.all.items[i].desc;
        if (desc->on == TIDE_ON_ADD && in_archetype(world, archetype, desc->type)) tell_news(world, &a, i, entity, 0);
    }
    if (td_has_monitors(world)) td_monitors_end(world, crossing);
    leave(world, &a);
}

void td_notify_one(tide_world *world, tide_entity entity, tide_type_id type, tide_entity target, tide_change change) {
    audience a = enter(world);
    invite(world, &a, type, change);
    for (size_t i = 0; next_observer(world, &a, &i);) {
        const tide_observer_desc *desc = &world->observers.all.items[i].desc;
        if (desc->on == change && desc->type == type) tell_news(world, &a, i, entity, target);
    }
    leave(world, &a);
}

static bool already_told(const td_removal *removal, tide_entity entity, tide_type_id type, size_t index) {
    for (; removal; removal = removal->outer)
        if (removal->entity == entity && (!removal->type || removal->type == type) && index < removal->told)
            return true;
    return false;
}

void td_notify_remove(tide_world *world, tide_entity entity, tide_type_id type) {
    td_removal removal = {world->observers.removal, entity, type, .told = 0};
    world->observers.removal = &removal;
    audience a = enter(world);
    const td_record *record = td_record_of(&world->state.entities, entity);
    // Nothing can be added to an entity that is being destroyed, so its audience does not grow.
    TD_ASSERT(type || !record || record->stamp & TD_DYING);
    if (type) invite(world, &a, type, TIDE_ON_REMOVE);
    if (!type && record) invite_archetype(world, &a, record->archetype, TIDE_ON_REMOVE);
    if (td_has_monitors(world) && record) {
        td_crossing crossing = type ? (td_crossing){entity, type, .archetype = 0} : td_crossing_of_all(world, entity);
        td_monitors_expect(world, crossing, record->archetype);
        invite_monitors(world, &a, crossing);
    }
    for (size_t i = 0; next_observer(world, &a, &i);) {
        const tide_observer_desc *desc = &world->observers.all.items[i].desc;
        removal.told = i + 1;
        if (tell_if_crossed(world, i, entity)) continue;
        if (desc->on != TIDE_ON_REMOVE || (type && desc->type != type)) continue;
        if (!already_told(removal.outer, entity, desc->type, i)) tell(world, i, entity);
    }
    world->observers.removal = removal.outer;
    leave(world, &a);
}

bool td_removing(const tide_world *world, tide_entity entity, tide_type_id type) {
    for (const td_removal *removal = world->observers.removal; removal; removal = removal->outer)
        if (removal->entity == entity && removal->type == type) return true;
    return false;
}

static bool is_of_link(const td_removal *removal, tide_type_id relation, td_link link) {
    return removal->entity == link.source && removal->target == link.target && removal->type == relation;
}

// The innermost, which has told the most.
static const td_removal *removal_of_link(const tide_world *world, tide_type_id relation, td_link link) {
    const td_removal *removal = world->observers.removal;
    while (removal && !is_of_link(removal, relation, link)) removal = removal->outer;
    return removal;
}

bool td_unlinking(const tide_world *world, tide_type_id relation, td_link link) {
    return removal_of_link(world, relation, link);
}

bool td_unlink_told(const tide_world *world, tide_type_id relation, td_link link) {
    const td_removal *removal = removal_of_link(world, relation, link);
    return removal && removal->told == SIZE_MAX;
}

void td_removal_cancel(tide_world *world, tide_type_id relation, td_link link) {
    for (td_removal *removal = world->observers.removal; removal; removal = removal->outer)
        if (is_of_link(removal, relation, link)) removal->entity = 0;
}

void td_notify_unlink(tide_world *world, td_removal *removal, tide_type_id relation, td_link link,
                      const tide_entity *relinked) {
    const td_removal *earlier = removal_of_link(world, relation, link);
    *removal =
        (td_removal){world->observers.removal, link.source, relation, earlier ? earlier->told : 0, link.target, {0}};
    if (relinked) memcpy(removal->relinked, relinked, sizeof removal->relinked);
    world->observers.removal = removal;
    audience a = enter(world);
    invite(world, &a, relation, TIDE_ON_REMOVE);
    for (size_t i = 0; removal->entity && next_observer(world, &a, &i);) {
        const tide_observer_desc *desc = &world->observers.all.items[i].desc;
        if (i < removal->told || desc->on != TIDE_ON_REMOVE || desc->type != relation) continue;
        removal->told = i + 1;
        tell_of(world, i, link.source, link.target);
    }
    removal->told = SIZE_MAX;
    leave(world, &a);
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
        if (found && found->handle) found->rank = (td_rank){list[i].place, i + 1};
    }
    qsort(all, total, sizeof *all, by_rank);
    compact(world);
}

void td_observers_checkpoint(tide_world *world) { world->observers.checkpoints++; }

void td_observers_undo(tide_world *world, uint64_t mark) {
    td_observers *observers = &world->observers;
    observers->first_removed = 0;
    for (size_t i = 0; i < observers->all.count; i++) {
        td_observer *observer = &observers->all.items[i];
        if (observer->removed > mark) observer->removed = 0;
        if (observer->handle > mark) observer->removed = observer->handle;
        if (observer->removed) await_release(observers, observer);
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
    td_lookup_free(&world->heap, &world->observers.by_handle);
    TD_RELEASE(&world->heap, world->observers.watched);
    TD_RELEASE(&world->heap, world->observers.chains);
    for (size_t i = 0; i < world->observers.monitors.count; i++)
        TD_RELEASE(&world->heap, world->observers.monitors.items[i]);
    TD_RELEASE(&world->heap, world->observers.monitors);
    TD_RELEASE(&world->heap, world->observers.postponed);
    TD_RELEASE(&world->heap, world->observers.called);
    TD_RELEASE(&world->heap, world->observers.heard);
}
