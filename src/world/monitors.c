#include "world/monitors.h"

#include "world/query.h"

// With no belief, an observer knows what the entity's types say.
enum { NO_BELIEF, BELIEVED_OUT, BELIEVED_IN };

// Matching.

// A bit for each term whose type the entity has, if its archetype is this.
static uint32_t terms_had(const td_state *state, const td_monitor *monitor, uint32_t slot, const td_archetype *types) {
    uint32_t had = 0;
    for (uint32_t i = 0; i < monitor->term_count; i++) {
        const td_links *links = monitor->linked ? td_links_of(state, monitor->terms[i].type) : NULL;
        bool has = links ? td_links_any(links, TD_TARGETS, slot) : td_archetype_has(types, monitor->terms[i].type);
        had |= (uint32_t)has << i;
    }
    return had;
}

static bool accepts_terms(const td_monitor *monitor, uint32_t had) {
    return (had & monitor->with) == monitor->with && !(had & monitor->without) && (!monitor->any || had & monitor->any);
}

// Whether the entity would match if it had this archetype, and lacked the types of the terms in `going`.
static bool would_match(const td_state *state, const td_monitor *monitor, tide_entity entity, uint32_t archetype,
                        uint32_t going) {
    if (archetype == TD_UNBORN) return false;
    const td_archetype *types = &state->archetypes.all.items[archetype];
    return (monitor->disabled || !td_archetype_has(types, TD_HIDDEN)) &&
           accepts_terms(monitor, terms_had(state, monitor, td_slot(entity), types) & ~going);
}

static bool matches_in(const td_state *state, const td_monitor *monitor, tide_entity entity) {
    const td_record *record = td_record_of(&state->entities, entity);
    return record && would_match(state, monitor, entity, record->archetype, 0);
}

// Making monitors.

// The lists that a monitor is in: those of its types, each once, and the list zero if it is universal.
static size_t lists_of(const td_monitor *monitor, tide_type_id *lists) {
    size_t count = 0;
    for (uint32_t i = 0; i < monitor->term_count; i++)
        if (!count || lists[count - 1] != monitor->terms[i].type) lists[count++] = monitor->terms[i].type;
    if (accepts_terms(monitor, 0)) lists[count++] = 0;
    return count;
}

// Keeps what decides which entities match, so that queries that differ only in their columns share a monitor.
static td_monitor monitor_of(const td_filter *filter) {
    td_monitor made = {.disabled = filter->disabled, .linked = filter->linked != 0};
    for (uint32_t i = 0; i < filter->term_count; i++) {
        td_term term = filter->terms[i];
        if (term.access == TIDE_OPTIONAL_READ || term.access == TIDE_OPTIONAL_WRITE) continue;
        uint32_t at = made.term_count++;
        for (; at && made.terms[at - 1].type > term.type; at--) made.terms[at] = made.terms[at - 1];
        made.terms[at] = term;
    }
    for (uint32_t i = 0; i < made.term_count; i++) {
        tide_access access = made.terms[i].access;
        *(access == TIDE_WITHOUT ? &made.without : access == TIDE_ANY_OF ? &made.any : &made.with) |= UINT32_C(1) << i;
    }
    return made;
}

static bool is_same_monitor(const td_monitor *a, const td_monitor *b) {
    if (a->with != b->with || a->without != b->without || a->any != b->any || a->disabled != b->disabled ||
        a->linked != b->linked)
        return false;
    for (uint32_t i = 0; i < a->term_count; i++)
        if (a->terms[i].type != b->terms[i].type) return false;
    return true;
}

tide_status td_monitor_open(tide_world *world, const tide_query *query, td_monitor **out) {
    td_observers *observers = &world->observers;
    if (!query || query->world != world)
        return td_fail(&world->heap, TIDE_INVALID, "an observer of enters or exits needs a query of this world");
    if (query->filter.watches)
        return td_fail(&world->heap, TIDE_INVALID,
                       "enters and exits cannot be observed on a query with a change filter");
    for (uint32_t i = 0; i < query->filter.column_count; i++)
        if (query->filter.terms[i].via)
            return td_fail(&world->heap, TIDE_INVALID, "enters and exits cannot be observed on a query with `via`");
    td_monitor made = monitor_of(&query->filter);
    tide_type_id lists[TIDE_MAX_TERMS + 1] = {0};
    size_t count = lists_of(&made, lists), shortest = 0;
    for (size_t i = 0; i < count; i++) {
        TD_TRY(td_observers_cover(world, lists[i]));
        td_monitors *list = &observers->monitors.items[lists[i]];
        if (!TD_RESERVE(&world->heap, *list, list->count + 1)) return TIDE_NO_MEMORY;
        if (list->count < observers->monitors.items[lists[shortest]].count) shortest = i;
    }
    const td_monitors *alike = &observers->monitors.items[lists[shortest]];
    for (size_t i = 0; i < alike->count; i++)
        if (is_same_monitor(*out = alike->items[i], &made)) return TIDE_OK;
    if (!(*out = td_alloc(&world->heap, sizeof **out))) return TIDE_NO_MEMORY;
    **out = made;
    for (size_t i = 0; i < count; i++) {
        td_monitors *list = &observers->monitors.items[lists[i]];
        list->items[list->count++] = *out;
        observers->watched.items[lists[i]] |= 1 << TIDE_ON_ENTER;
    }
    observers->monitor_count++;
    observers->linked_monitors += made.linked;
    return TIDE_OK;
}

void td_monitor_close(tide_world *world, td_monitor *monitor) {
    td_observers *observers = &world->observers;
    if (monitor->chain.first) return;
    tide_type_id lists[TIDE_MAX_TERMS + 1];
    for (size_t i = lists_of(monitor, lists); i-- > 0;) {
        td_monitors *list = &observers->monitors.items[lists[i]];
        size_t at = --list->count;
        while (list->items[at] != monitor) at--;
        list->items[at] = list->items[list->count];
        if (!list->count) observers->watched.items[lists[i]] &= (uint8_t) ~(1 << TIDE_ON_ENTER);
    }
    observers->monitor_count--;
    observers->linked_monitors -= monitor->linked;
    td_free(&world->heap, monitor, sizeof *monitor);
}

// A monitor that is `linked` still looks at components, so nothing has to be undone if the type turns back.
void td_monitors_follow_relation(tide_world *world, tide_type_id relation) {
    td_observers *observers = &world->observers;
    for (size_t i = 0; relation < observers->monitors.count && i < observers->monitors.items[relation].count; i++) {
        td_monitor *monitor = observers->monitors.items[relation].items[i];
        observers->linked_monitors += !monitor->linked;
        monitor->linked = true;
    }
}

// A walk over the monitors of a crossing, each once. No observer runs during one.
typedef struct monitor_walk {
    tide_world *world;
    td_crossing crossing;
    const td_archetype *types, *except;
    uint32_t next_type;
    size_t relations_left;
    const td_monitors *list;
    size_t at;
} monitor_walk;

static monitor_walk walk_monitors(tide_world *world, td_crossing crossing) {
    const td_archetype *all = world->state.archetypes.all.items;
    world->observers.visits++;
    return (monitor_walk){world, crossing, &all[crossing.archetype], &all[crossing.except],
                          .relations_left =
                              crossing.whole && world->observers.linked_monitors ? world->state.relations.count : 0};
}

static bool next_monitor_list(monitor_walk *walk, tide_type_id *list) {
    *list = walk->crossing.type;
    if (*list || walk->crossing.whole) {
        walk->crossing.whole &= *list != 0;
        walk->crossing.type = 0;
        return true;
    }
    while (walk->next_type < walk->types->type_count)
        if (!td_archetype_has(walk->except, *list = walk->types->types[walk->next_type++])) return true;
    // While changes wait to be told, an observer may not yet know that the entity has lost a relation.
    bool behind = walk->world->observers.postponed.count || walk->world->observers.catching_up;
    while (walk->relations_left) {
        const td_links *links = walk->world->state.relations.items[--walk->relations_left];
        *list = links->id;
        if (behind || td_links_any(links, TD_TARGETS, td_slot(walk->crossing.entity))) return true;
    }
    return false;
}

static td_monitor *next_monitor(monitor_walk *walk) {
    td_observers *observers = &walk->world->observers;
    for (tide_type_id list = 0;; walk->at = 0) {
        while (walk->list && walk->at < walk->list->count) {
            td_monitor *monitor = walk->list->items[walk->at++];
            if (monitor->visit == observers->visits) continue;
            monitor->visit = observers->visits;
            return monitor;
        }
        if (!next_monitor_list(walk, &list)) return NULL;
        walk->list = list < observers->monitors.count ? &observers->monitors.items[list] : NULL;
    }
}

// Beliefs.

static td_observer *linked_observer(const tide_world *world, uint32_t link) {
    return link ? &world->observers.all.items[link - 1] : NULL;
}

#define TD_EACH_OBSERVER(observer, world, monitor)                                                                     \
    for (td_observer * (observer) = linked_observer(world, (monitor)->chain.first); (observer);                        \
         (observer) = linked_observer(world, (observer)->next))

// NULL if it has none.
static uint8_t *belief_of(const td_observer *observer, tide_entity entity) {
    uint8_t *belief = td_sparse_find(&observer->beliefs, td_slot(entity), 1);
    return belief && *belief ? belief : NULL;
}

static bool is_end_of(const td_links *links, const td_removal *removal, tide_entity entity) {
    return removal->entity == entity || (removal->entity && links->options.symmetric && removal->target == entity);
}

// Whether all of the entity's links of a relation are being removed, and no other is to take their place.
static bool is_losing_relation(const tide_world *world, const td_links *links, tide_entity entity) {
    uint32_t going = 0;
    for (const td_removal *removal = world->observers.removal; removal; removal = removal->outer) {
        if (removal->type != links->id || !is_end_of(links, removal, entity)) continue;
        if (removal->relinked[0] == entity || removal->relinked[1] == entity) return false;
        const td_removal *twice = removal->outer;
        while (twice &&
               !(twice->type == removal->type && twice->entity == removal->entity && twice->target == removal->target))
            twice = twice->outer;
        going += !twice;
    }
    return going && going == td_link_list_of(links, TD_TARGETS, td_slot(entity)).count;
}

// Whether the entity matches, and will still match once the removals that are being told have been made.
static bool stays_in(const tide_world *world, const td_monitor *monitor, tide_entity entity) {
    if (!matches_in(&world->state, monitor, entity)) return false;
    if (!world->observers.removal) return true;
    if (td_removing(world, entity, 0)) return false;
    uint32_t going = 0;
    for (uint32_t i = 0; i < monitor->term_count; i++) {
        const td_links *links = td_links_of(&world->state, monitor->terms[i].type);
        going |= (uint32_t)(links ? is_losing_relation(world, links, entity)
                                  : td_removing(world, entity, monitor->terms[i].type))
                 << i;
    }
    return would_match(&world->state, monitor, entity, td_record_of(&world->state.entities, entity)->archetype, going);
}

// Whether a matching entity will have stopped matching by the end of a call that is under way.
static bool is_passing_through(const tide_world *world, const td_monitor *monitor, tide_entity entity) {
    const td_record *record = td_record_of(&world->state.entities, entity);
    uint32_t going = 0;
    for (const td_parting *parting = world->observers.parting; parting; parting = parting->outer)
        for (size_t k = 0; parting->entity == entity && k < parting->count; k++)
            for (uint32_t i = 0; i < monitor->term_count; i++)
                going |= (uint32_t)(monitor->terms[i].type == parting->types[k]) << i;
    return record->stamp & TD_DYING ||
           (going && !would_match(&world->state, monitor, entity, record->archetype, going));
}

// What an observer with this belief should come to believe. An entity that is passing through does not enter.
static uint8_t true_belief(const tide_world *world, const td_monitor *monitor, tide_entity entity, uint8_t belief) {
    if (!stays_in(world, monitor, entity)) return BELIEVED_OUT;
    return is_passing_through(world, monitor, entity) ? belief : BELIEVED_IN;
}

// With `anew`, it also replaces the beliefs that there are.
static void give_beliefs(tide_world *world, const td_monitor *monitor, tide_entity entity, bool in, bool anew) {
    TD_EACH_OBSERVER(observer, world, monitor) {
        uint8_t *belief = td_sparse_ensure(&world->heap, &observer->beliefs, td_slot(entity), 1);
        if (belief && (anew || !*belief)) *belief = in ? BELIEVED_IN : BELIEVED_OUT;
        world->observers.forgetful |= !belief;
    }
}

// An entity of a stage may have been given beliefs as it was linked, although no observer has heard of it.
void td_monitors_expect(tide_world *world, td_crossing crossing, uint32_t before) {
    tide_entity entity = crossing.entity;
    monitor_walk walk = walk_monitors(world, crossing);
    for (const td_monitor *monitor; tide_alive(world, entity) && (monitor = next_monitor(&walk));) {
        bool was = would_match(&world->state, monitor, entity, before, 0), unborn = before == TD_UNBORN;
        if (was != matches_in(&world->state, monitor, entity) || (was && !stays_in(world, monitor, entity)) ||
            (unborn && belief_of(linked_observer(world, monitor->chain.first), entity)))
            give_beliefs(world, monitor, entity, was, unborn);
    }
}

void td_monitors_foresee(tide_world *world, tide_entity entity, tide_type_id relation) {
    td_crossing crossing = {entity, relation, .archetype = 0};
    monitor_walk walk = walk_monitors(world, crossing);
    for (const td_monitor *monitor; (monitor = next_monitor(&walk));)
        give_beliefs(world, monitor, entity, matches_in(&world->state, monitor, entity), false);
    td_monitors_postpone(world, crossing);
}

static void drop_beliefs(tide_world *world, td_crossing crossing) {
    monitor_walk walk = walk_monitors(world, crossing);
    for (const td_monitor *monitor; (monitor = next_monitor(&walk));) {
        TD_EACH_OBSERVER(observer, world, monitor) {
            uint8_t *belief = belief_of(observer, crossing.entity);
            if (belief) *belief = NO_BELIEF;
        }
    }
}

void td_monitors_postpone(tide_world *world, td_crossing crossing) {
    if (TD_PUSH(&world->heap, world->observers.postponed, crossing)) return;
    drop_beliefs(world, crossing);
    world->observers.forgetful = true;
}

// The list is taken away first, so that an observer's own calls do not go on with it, ever deeper.
void td_monitors_tell_postponed(tide_world *world) {
    td_crossings postponed = world->observers.postponed;
    world->observers.postponed = (td_crossings){0};
    world->observers.catching_up++;
    for (size_t i = 0; i < postponed.count; i++) td_notify_monitors(world, postponed.items[i]);
    world->observers.catching_up--;
    TD_RELEASE(&world->heap, postponed);
    td_monitors_end(world, (td_crossing){0}); // which reports a change that could not be listed
}

bool td_monitors_invite(tide_world *world, td_crossing crossing, size_t end) {
    monitor_walk walk = walk_monitors(world, crossing);
    for (const td_monitor *monitor; (monitor = next_monitor(&walk));) {
        TD_EACH_OBSERVER(observer, world, monitor) {
            if (observer->number > end || !belief_of(observer, crossing.entity)) continue;
            if (!TD_PUSH(&world->heap, world->observers.called, observer->number - 1)) return false;
        }
    }
    return true;
}

bool td_monitor_take_turn(tide_world *world, size_t index, tide_entity entity) {
    const td_observer *called = &world->observers.all.items[index];
    uint8_t *belief = belief_of(called, entity), wanted = called->desc.on == TIDE_ON_ENTER ? BELIEVED_IN : BELIEVED_OUT;
    if (!belief || *belief == wanted || called->removed || !tide_alive(world, entity) ||
        true_belief(world, called->monitor, entity, *belief) != wanted)
        return false;
    *belief = wanted;
    // If this call undoes the change, the observers of the opposite kind must hear of that.
    TD_EACH_OBSERVER(observer, world, called->monitor) {
        if (observer->desc.on != called->desc.on && (belief = belief_of(observer, entity))) *belief = wanted;
    }
    return true;
}

void td_monitors_end(tide_world *world, td_crossing crossing) {
    monitor_walk walk = walk_monitors(world, crossing);
    for (const td_monitor *monitor; (monitor = next_monitor(&walk));) {
        TD_EACH_OBSERVER(observer, world, monitor) {
            uint8_t *belief = belief_of(observer, crossing.entity);
            if (!belief) continue;
            *belief = true_belief(world, monitor, crossing.entity, *belief);
            if ((*belief == BELIEVED_IN) == matches_in(&world->state, monitor, crossing.entity)) *belief = NO_BELIEF;
        }
    }
    if (!world->observers.forgetful) return;
    world->observers.forgetful = false;
    td_fail(&world->heap, TIDE_NO_MEMORY, "out of memory, so an observer has missed an enter or an exit");
    td_report_error(world);
}

void td_monitors_forget(tide_world *world) {
    for (size_t i = 0; world->observers.monitor_count && i < world->observers.all.count; i++)
        td_sparse_free(&world->heap, &world->observers.all.items[i].beliefs, 1);
}

// Amends. A rollback has copied the whole state already, so it may as well compare all of it.

void td_monitors_withdraw(tide_world *world, const td_state *before, td_returns *returns) {
    world->observers.amending = TD_WITHDRAWING;
    for (tide_change on = TIDE_ON_EXIT; on >= TIDE_ON_ENTER; on--) {
        const td_state *in = on == TIDE_ON_EXIT ? &world->state : before;
        const td_state *out = on == TIDE_ON_EXIT ? before : &world->state;
        for (size_t i = 0; world->observers.monitor_count && i < world->observers.all.count; i++) {
            td_observer observer = world->observers.all.items[i];
            if (observer.desc.on != on || observer.scripted || observer.removed) continue;
            for (uint32_t slot = 1; slot < in->entities.records.count; slot++) {
                tide_entity entity = td_entity_at(&in->entities, slot);
                if (!matches_in(in, observer.monitor, entity) || matches_in(out, observer.monitor, entity)) continue;
                if (on == TIDE_ON_EXIT) {
                    // The entity still matches, so the observer would hear again if it were to destroy it.
                    uint8_t *belief =
                        td_sparse_ensure(&world->heap, &world->observers.all.items[i].beliefs, slot, sizeof *belief);
                    if (belief) *belief = BELIEVED_OUT;
                    td_notify_observer(world, observer.handle, entity);
                } else if (!TD_PUSH(&world->heap, *returns, (td_return){observer.handle, entity})) {
                    td_report_error(world);
                }
            }
        }
    }
    world->observers.amending = TD_NOT_AMENDING;
}

void td_monitors_return(tide_world *world, td_returns *returns) {
    world->observers.amending = TD_RESTORING;
    for (size_t i = 0; i < returns->count; i++)
        td_notify_observer(world, returns->items[i].observer, returns->items[i].entity);
    world->observers.amending = TD_NOT_AMENDING;
    TD_RELEASE(&world->heap, *returns);
}
