// Making, replacing, removing and reading links.
#include "world/links.h"

#include "reflect/value.h"
#include "world/dormant.h"
#include "world/hiding.h"
#include "world/monitors.h"
#include "world/old_values.h"
#include "world/query.h"

#include <inttypes.h>

const tide_type *td_require_relation(tide_world *world, tide_type_id relation) {
    const tide_type *type = td_registry_get(&world->registry, relation);
    if (type && type->attributes.relation) return type;
    if (type)
        td_fail(&world->heap, TIDE_INVALID, "%s is not a relation, so it has no links", type->name);
    else
        td_require_struct(world, relation, "relation");
    return NULL;
}

tide_status td_find_links(tide_world *world, tide_type_id relation, td_links **links) {
    if ((*links = td_links_of(&world->state, relation))) return TIDE_OK;
    const tide_type *type = td_require_relation(world, relation);
    if (!type) return TIDE_INVALID;
    return (*links = td_state_links(&world->state, type)) ? TIDE_OK : TIDE_NO_MEMORY;
}

static inline bool takes_links(const tide_world *world, tide_entity entity) {
    const td_record *record = td_record_of(&world->state.entities, entity);
    return record && !(record->stamp & TD_DYING);
}

static TD_NOINLINE tide_status refuse_ends(tide_world *world, const td_links *links, tide_entity source,
                                           tide_entity target) {
    if (td_require_entity(world, source) && td_require_entity(world, target))
        return td_fail(&world->heap, TIDE_INVALID,
                       "entity %" PRIu64 " cannot be the parent of entity %" PRIu64 ": that would make a cycle", target,
                       source);
    if (links == world->state.tree)
        return td_fail(&world->heap, TIDE_INVALID, "cannot set a parent: %s", tide_error(world));
    return td_fail(&world->heap, TIDE_INVALID, "cannot link by %s: %s", td_links_name(links), tide_error(world));
}

tide_status td_check_ends(tide_world *world, const td_links *links, tide_entity source, tide_entity target) {
    bool right = takes_links(world, source) && takes_links(world, target) &&
                 !(links == world->state.tree && td_tree_contains(links, td_slot(source), td_slot(target)));
    return right ? TIDE_OK : refuse_ends(world, links, source, target);
}

// Only the loops whose queries name a relation can be affected.
static inline void note_link_change(tide_world *world, tide_entity one_end, tide_entity other_end) {
    td_moves_note(&world->moves, &one_end, 1);
    td_moves_note_retype(&world->moves, other_end);
    world->counters.structure++;
    world->counters.changes++;
    for (td_loop *loop = world->loop; TD_UNLIKELY(loop); loop = loop->outer) {
        if (!loop->filter->linked) continue;
        loop->disturbed = true;
        loop->batch.limit = 0;
    }
}

// Whether a query's change filter or a monitor may have to learn of a change to these links.
static inline bool is_link_watched(const tide_world *world, const td_links *links) {
    return TD_UNLIKELY(world->state.by_type.items[links->id].trace || world->observers.linked_monitors);
}

// Marks the relation as changed for a link's source, or for both ends if it is symmetric. If the link is about to come
// or go, an end that then has `crosses_at` links will gain or lose the relation. A new link may also keep it for
// an end whose last link is being removed.
static TD_NOINLINE void note_link(tide_world *world, const td_links *links, td_link link, uint32_t crosses_at) {
    td_trace *trace = world->state.by_type.items[links->id].trace;
    const tide_entity ends[] = {link.source, links->options.symmetric && link.target != link.source ? link.target : 0};
    for (size_t i = 0; i < 2 && ends[i]; i++) {
        if (trace && td_trace_covers(trace, td_slot(ends[i]))) td_trace_note(trace, ends[i], world->state.clock.tick);
        if (td_observed(world, links->id, TIDE_ON_ENTER) &&
            (td_link_list_of(links, TD_TARGETS, td_slot(ends[i])).count == crosses_at ||
             (!crosses_at && world->observers.removal)))
            td_monitors_foresee(world, ends[i], links->id);
    }
}

static inline void note_link_written(tide_world *world, const td_links *links, tide_entity source, tide_entity target) {
    if (is_link_watched(world, links)) note_link(world, links, (td_link){source, target, 0}, UINT32_MAX);
}

void td_link_erase(tide_world *world, td_links *links, td_side side, tide_entity entity, uint32_t at) {
    if (is_link_watched(world, links))
        note_link(world, links, td_link_at(td_link_list_of(links, side, td_slot(entity)), side, entity, at), 1);
    td_link link = td_link_at(td_link_list_of(links, side, td_slot(entity)), side, entity, at);
    if (TD_UNLIKELY(world->dormant || world->observers.removal)) {
        if (world->dormant) td_dormant_forget_link(world, links->id, link.row);
        td_removal_cancel(world, links->id, link);
    }
    td_links_erase(links, side, td_slot(entity), at);
    note_link_change(world, link.source, link.target);
    td_note_lapse(world, (td_lapse){link.source, link.target, links->id});
}

tide_status td_link_prepare(tide_world *world, td_links *links, tide_entity source, tide_entity target,
                            const void *value) {
    if (links->options.cascade) TD_TRY(td_state_reserve_cascade(&world->state));
    td_trace *trace = world->state.by_type.items[links->id].trace;
    if (trace) TD_TRY(td_trace_reserve(&world->heap, trace, td_slot(source)));
    if (trace && links->options.symmetric) TD_TRY(td_trace_reserve(&world->heap, trace, td_slot(target)));
    if (links == world->state.tree) TD_TRY(td_hiding_prepare(world, source, target));
    return td_links_prepare(&world->heap, links, source, target, value);
}

static inline void erase_only_target(tide_world *world, td_links *links, tide_entity entity) {
    uint32_t used = td_link_list_of(links, TD_TARGETS, td_slot(entity)).used;
    if (used) td_link_erase(world, links, TD_TARGETS, entity, used - 1);
}

void *td_link_commit(tide_world *world, td_links *links, tide_entity source, tide_entity target) {
    td_record *records = world->state.entities.records.items;
    if (links->options.exclusive) {
        erase_only_target(world, links, source);
        if (links->options.symmetric) erase_only_target(world, links, target);
    }
    records[td_slot(source)].stamp |= TD_EXTRA;
    records[td_slot(target)].stamp |= TD_EXTRA;
    if (is_link_watched(world, links)) note_link(world, links, (td_link){source, target, 0}, 0);
    uint32_t row = td_links_commit(&world->heap, links, source, target);
    if (links == world->state.tree) td_hiding_apply(world);
    note_link_change(world, source, target);
    return td_link_value(links, row);
}

// TD_NO_CELL if there is no such link. `links` may be NULL.
static inline uint32_t position_of_link(const tide_world *world, const td_links *links, tide_entity source,
                                        tide_entity target) {
    const td_entities *entities = &world->state.entities;
    if (!links || !td_record_of(entities, source) || !td_record_of(entities, target)) return TD_NO_CELL;
    return td_links_find(links, source, target);
}

static td_link link_from(const td_links *links, tide_entity source, uint32_t at) {
    return td_link_at(td_link_list_of(links, TD_TARGETS, td_slot(source)), TD_TARGETS, source, at);
}

// Removes a link that no other takes the place of. Only showing a hidden child can fail.
static inline tide_status cut_link(tide_world *world, td_links *links, td_side side, tide_entity entity, uint32_t at) {
    bool shows = links == world->state.tree && td_any_hidden(&world->state);
    if (shows)
        TD_TRY(td_hiding_prepare(
            world, td_link_at(td_link_list_of(links, side, td_slot(entity)), side, entity, at).source, 0));
    td_link_erase(world, links, side, entity, at);
    if (shows) td_hiding_apply(world);
    return TIDE_OK;
}

static inline bool hears_of_unlinking(const tide_world *world, const td_links *links) {
    return td_observed(world, links->id, TIDE_ON_REMOVE) || td_observed(world, links->id, TIDE_ON_ENTER);
}

// Opens a link's removal, and tells its observers and then the monitors that its ends will leave. `relinked` is NULL
// unless another link is to take its place.
static void begin_unlink(tide_world *world, const td_links *links, td_removal *removal, td_link link,
                         const tide_entity *relinked) {
    td_notify_unlink(world, removal, links->id, link, relinked);
    const tide_entity ends[] = {link.source, links->options.symmetric ? link.target : 0};
    for (size_t i = 0; i < 2 && removal->entity && td_observed(world, links->id, TIDE_ON_ENTER); i++) {
        const td_record *record = td_record_of(&world->state.entities, ends[i]);
        td_crossing crossing = {ends[i], links->id, .archetype = 0};
        if (!record) continue;
        td_monitors_expect(world, crossing, record->archetype);
        td_notify_monitors(world, crossing);
    }
}

// Ends a removal whose observers have run, and removes its link unless one of them has.
static tide_status finish_unlink(tide_world *world, td_links *links, td_removal *removal) {
    td_removal_end(world, removal);
    if (!removal->entity) return TIDE_OK;
    tide_status status =
        cut_link(world, links, TD_TARGETS, removal->entity, td_links_find(links, removal->entity, removal->target));
    if (status != TIDE_OK && td_has_monitors(world)) td_monitors_foresee(world, removal->entity, links->id);
    return status;
}

static TD_NOINLINE tide_status unlink_observed(tide_world *world, td_links *links, td_link link) {
    td_removal removal;
    begin_unlink(world, links, &removal, link, NULL);
    return finish_unlink(world, links, &removal);
}

static inline tide_status unlink_at(tide_world *world, td_links *links, td_side side, tide_entity entity, uint32_t at) {
    tide_status status =
        hears_of_unlinking(world, links)
            ? unlink_observed(world, links, td_link_at(td_link_list_of(links, side, td_slot(entity)), side, entity, at))
            : cut_link(world, links, side, entity, at);
    td_monitors_catch_up(world);
    return status;
}

// By index, since an observer may add a relation to the table. One that it adds has no link of this entity.
void td_unlink_dying(tide_world *world, tide_entity entity) {
    const td_state *state = &world->state;
    for (size_t i = 0; i < state->relations.count; i++) {
        td_links *links = state->relations.items[i];
        for (td_side side = TD_TARGETS; links->count && side <= TD_SOURCES; side++) {
            for (td_link_list list; (list = td_link_list_of(links, side, td_slot(entity))).used;) {
                (void)unlink_at(world, links, side, entity, td_link_skip(list, 0)); // nothing dying is shown
                if (!td_record_of(&state->entities, entity)) return;
            }
        }
    }
}

// Finds a link that a new one would rule out, and whose remove observers have not all run.
static td_links *find_displaced(const td_relinking *self, td_link *found) {
    tide_world *world = self->world;
    for (size_t i = 0; i < self->count; i++) {
        const tide_link_desc *wanted = &self->links[i];
        td_links *links = td_links_of(&world->state, wanted->relation);
        if (!links || !links->options.exclusive || !hears_of_unlinking(world, links)) continue;
        if (!takes_links(world, wanted->target) || (self->source && !takes_links(world, self->source))) return NULL;
        if (position_of_link(world, links, self->source, wanted->target) != TD_NO_CELL) continue;
        const tide_entity ends[] = {self->source, links->options.symmetric ? wanted->target : 0};
        for (size_t i = 0; i < 2; i++) {
            uint32_t used = ends[i] ? td_link_list_of(links, TD_TARGETS, td_slot(ends[i])).used : 0;
            if (!used) continue;
            *found = link_from(links, ends[i], used - 1);
            if (!td_unlink_told(world, links->id, *found)) return links;
        }
    }
    return NULL;
}

// Each removal stays open while the next is told, so that no observer hears of it twice.
static tide_status relink_from(td_relinking *self, unsigned depth) {
    td_link old;
    td_links *links = find_displaced(self, &old);
    if (!links) return self->make(self);
    if (depth > TIDE_MAX_OBSERVER_DEPTH)
        return td_fail(&self->world->heap, TIDE_LIMIT,
                       "cannot link by %s: its remove observers keep linking the entity elsewhere",
                       td_links_name(links));
    td_removal removal;
    const tide_link_desc *fresh = self->links;
    while (fresh->relation != links->id) fresh++;
    begin_unlink(self->world, links, &removal, old,
                 (const tide_entity[]){self->source, links->options.symmetric ? fresh->target : 0});
    tide_status status = relink_from(self, depth + 1), finished = finish_unlink(self->world, links, &removal);
    if (status != TIDE_OK) td_monitors_catch_up(self->world);
    return status == TIDE_OK ? finished : status;
}

tide_status td_relink(td_relinking *self) { return relink_from(self, 0); }

// The new value is made first, since `value` may point into the old one.
static tide_status replace_link(td_links *links, uint32_t row, const void *value) {
    if (!links->values) return TIDE_OK;
    const tide_type *type = links->values->type;
    if (type->plain) return td_value_init(type, td_link_value(links, row), value);
    td_spare fresh;
    TD_TRY(td_spare_make(&fresh, type, value));
    td_spare_replace(&fresh, td_link_value(links, row));
    return TIDE_OK;
}

// For ends that have been checked.
static inline tide_status store_link(tide_world *world, td_links *links, tide_entity source, tide_entity target,
                                     const void *value, tide_change *change) {
    uint32_t at = td_links_find(links, source, target);
    *change = at == TD_NO_CELL ? TIDE_ON_ADD : TIDE_ON_REPLACE;
    if (at != TD_NO_CELL) {
        TD_TRY(replace_link(links, link_from(links, source, at).row, value));
        note_link_written(world, links, source, target);
        return TIDE_OK;
    }
    TD_TRY(td_link_prepare(world, links, source, target, value));
    td_link_commit(world, links, source, target);
    return TIDE_OK;
}

typedef struct observed_link {
    td_relinking relinking;
    td_links *links;
    tide_change change;
    bool has_old;
    td_spare old; // the value that was replaced, if an observer will hear of that
} observed_link;

static tide_status keep_old_link(observed_link *self, tide_entity source, tide_entity target) {
    const td_links *links = self->links;
    if (!links->values || !td_observed(self->relinking.world, links->id, TIDE_ON_REPLACE)) return TIDE_OK;
    uint32_t at = td_links_find(links, source, target);
    if (at == TD_NO_CELL) return TIDE_OK;
    TD_TRY(td_spare_make(&self->old, links->values->type, td_link_value(links, link_from(links, source, at).row)));
    self->has_old = true;
    return TIDE_OK;
}

static tide_status make_observed_link(td_relinking *relinking) {
    observed_link *self = (observed_link *)relinking;
    const tide_link_desc *link = relinking->links;
    TD_TRY(td_check_ends(relinking->world, self->links, relinking->source, link->target));
    TD_TRY(keep_old_link(self, relinking->source, link->target));
    return store_link(relinking->world, self->links, relinking->source, link->target, link->value, &self->change);
}

// The value is copied before any observer can change it. The memory is tried first too, since observers should not
// hear of a removal that then fails for want of it.
static TD_NOINLINE tide_status link_observed(tide_world *world, td_links *links, tide_entity source, tide_entity target,
                                             const void *value) {
    td_spare copy;
    bool displaces = links->options.exclusive && hears_of_unlinking(world, links);
    bool copies = displaces && value && links->values;
    if (displaces) {
        TD_TRY(td_link_prepare(world, links, source, target, value));
        td_links_abandon(links);
    }
    if (copies) TD_TRY(td_spare_make(&copy, links->values->type, value));
    tide_link_desc link = {links->id, target, copies ? copy.value : value};
    observed_link self = {{world, source, &link, 1, make_observed_link}, links, .change = TIDE_ON_ADD};
    tide_status status = td_relink(&self.relinking);
    if (copies) td_spare_destroy(&copy);
    if (status == TIDE_OK) {
        td_link made = link_from(links, source, td_links_find(links, source, target));
        if (self.has_old)
            td_notify_replace(world, made.source, links->id, made.target, self.old.value);
        else
            td_notify_link(world, links->id, made, self.change);
    }
    if (self.has_old) td_spare_destroy(&self.old);
    if (status != TIDE_OK) return td_take_error_after(world, status);
    td_monitors_catch_up(world);
    return td_take_error(world);
}

tide_status tide_link_id(tide_world *world, tide_entity source, tide_type_id relation, tide_entity target,
                         const void *value) {
    td_links *links = NULL;
    tide_change change;
    TD_TRY(td_before_change(world));
    TD_TRY(td_find_links(world, relation, &links));
    TD_TRY(td_check_ends(world, links, source, target));
    if (td_watched(world, relation) || (relation == TIDE_CHILD_OF && td_has_monitors(world)))
        return link_observed(world, links, source, target, value);
    return store_link(world, links, source, target, value, &change);
}

// Observers may add links as fast as they go, so this removes no more than there were.
static TD_NOINLINE tide_status unlink_all(tide_world *world, td_links *links, tide_entity source) {
    bool removed = false;
    for (uint32_t left = td_link_list_of(links, TD_TARGETS, td_slot(source)).count; left; left--) {
        if (!tide_alive(world, source)) break;
        td_link_list list = td_link_list_of(links, TD_TARGETS, td_slot(source));
        uint32_t at = td_link_skip(list, 0);
        while (at < list.used && td_unlinking(world, links->id, td_link_at(list, TD_TARGETS, source, at)))
            at = td_link_skip(list, at + 1);
        if (at == list.used) break;
        TD_TRY(td_before_change(world));
        tide_status status = unlink_at(world, links, TD_TARGETS, source, at);
        if (status != TIDE_OK) return td_take_error_after(world, status);
        removed = true;
    }
    return removed ? td_take_error(world) : TIDE_ABSENT;
}

tide_status tide_unlink_id(tide_world *world, tide_entity source, tide_type_id relation, tide_entity target) {
    td_links *links = td_links_of(&world->state, relation);
    if (!links) return td_require_relation(world, relation) ? TIDE_ABSENT : TIDE_INVALID;
    if (!target) return tide_alive(world, source) ? unlink_all(world, links, source) : TIDE_ABSENT;
    uint32_t at = position_of_link(world, links, source, target);
    if (at == TD_NO_CELL) return TIDE_ABSENT;
    if (world->observers.removal && td_unlinking(world, relation, link_from(links, source, at))) return TIDE_ABSENT;
    TD_TRY(td_before_change(world));
    bool observed = world->observers.all.count; // showing a hidden child concerns monitors that name no relation
    tide_status status = unlink_at(world, links, TD_TARGETS, source, at);
    if (status != TIDE_OK) return td_take_error_after(world, status);
    return observed ? td_take_error(world) : TIDE_OK;
}

tide_status td_link_move_last(tide_world *world, tide_entity source, tide_type_id relation, tide_entity target) {
    TD_TRY(td_before_change(world));
    td_links *links = td_links_of(&world->state, relation);
    td_link link = link_from(links, source, td_links_find(links, source, target));
    TD_TRY(td_links_prepare(&world->heap, links, link.source, link.target, td_link_value(links, link.row)));
    if (world->dormant) td_dormant_forget_link(world, relation, link.row);
    td_links_erase(links, TD_TARGETS, td_slot(source), td_links_find(links, source, target));
    td_links_commit(&world->heap, links, link.source, link.target);
    note_link_written(world, links, source, target);
    if (relation != TIDE_CHILD_OF) note_link_change(world, source, target); // the first target may be another
    return TIDE_OK;
}

// Whether nothing but the index has to learn of a new parent.
static inline bool is_tree_unheeded(const tide_world *world) {
    return !td_watched(world, TIDE_CHILD_OF) && !td_has_monitors(world) && !is_link_watched(world, world->state.tree) &&
           !td_any_hidden(&world->state);
}

// What tide_link_id comes to for a root, while the tree is unheeded.
static inline tide_status attach_root(tide_world *world, tide_entity entity, tide_entity parent) {
    td_state *state = &world->state;
    TD_TRY(td_before_change(world));
    if (!takes_links(world, parent) || td_tree_contains(state->tree, td_slot(entity), td_slot(parent)))
        return refuse_ends(world, state->tree, entity, parent);
    TD_TRY(td_state_reserve_cascade(state));
    TD_TRY(td_tree_attach(&world->heap, state->tree, entity, parent));
    state->entities.records.items[td_slot(entity)].stamp |= TD_EXTRA;
    state->entities.records.items[td_slot(parent)].stamp |= TD_EXTRA;
    note_link_change(world, entity, parent);
    return TIDE_OK;
}

// Unlike tide_link_id, this makes a child of the same parent the last.
tide_status tide_set_parent(tide_world *world, tide_entity entity, tide_entity parent) {
    td_links *tree = world->state.tree;
    if (parent && takes_links(world, entity) && !td_tree_parent(tree, td_slot(entity)) && is_tree_unheeded(world))
        return attach_root(world, entity, parent);
    if (parent && !(tide_alive(world, entity) && td_tree_parent(tree, td_slot(entity)) == parent))
        return tide_link_id(world, entity, TIDE_CHILD_OF, parent, NULL);
    TD_TRY(td_before_change(world));
    if (!takes_links(world, entity) || (parent && !takes_links(world, parent)))
        return refuse_ends(world, tree, entity, parent);
    if (!parent) {
        tide_status status = unlink_all(world, tree, entity);
        return status == TIDE_ABSENT ? TIDE_OK : status;
    }
    TD_TRY(td_link_move_last(world, entity, TIDE_CHILD_OF, parent));
    if (!td_observed(world, TIDE_CHILD_OF, TIDE_ON_REPLACE)) return TIDE_OK;
    td_notify_link(world, TIDE_CHILD_OF, (td_link){entity, parent, 0}, TIDE_ON_REPLACE);
    return td_take_error(world);
}

const void *tide_linked_id(const tide_world *world, tide_entity source, tide_type_id relation, tide_entity target) {
    const td_links *links = td_links_of(&world->state, relation);
    uint32_t at = position_of_link(world, links, source, target);
    return at == TD_NO_CELL ? NULL : td_link_value(links, link_from(links, source, at).row);
}

void *tide_edit_link_id(tide_world *world, tide_entity source, tide_type_id relation, tide_entity target) {
    void *value = (void *)tide_linked_id(world, source, relation, target);
    if (!value || td_before_change(world) != TIDE_OK) return NULL;
    note_link_written(world, td_links_of(&world->state, relation), source, target);
    return value;
}

// The list of an entity's targets, or of its sources.
static inline td_link_list list_for_user(const tide_world *world, tide_entity entity, tide_type_id relation,
                                         td_side side) {
    const td_links *links = td_links_of(&world->state, relation);
    if (!links || !td_record_of(&world->state.entities, entity)) return (td_link_list){0};
    return td_link_list_of(links, links->options.symmetric ? TD_TARGETS : side, td_slot(entity));
}

tide_entity tide_target_id(const tide_world *world, tide_entity source, tide_type_id relation) {
    td_link_list list = list_for_user(world, source, relation, TD_TARGETS);
    return list.used ? list.others[td_link_skip(list, 0)] : 0;
}

tide_entity tide_source_id(const tide_world *world, tide_entity target, tide_type_id relation) {
    td_link_list list = list_for_user(world, target, relation, TD_SOURCES);
    return list.used ? list.others[td_link_skip(list, 0)] : 0;
}

static inline tide_links begin_walk(const tide_world *world, tide_entity entity, tide_type_id relation, td_side side) {
    td_link_list list = list_for_user(world, entity, relation, side);
    const uint64_t *changes = &world->counters.changes;
    return (tide_links){list.count, list.others, 0, list.used, changes, *changes, world, entity, relation, side};
}

tide_links tide_targets_id(const tide_world *world, tide_entity source, tide_type_id relation) {
    return begin_walk(world, source, relation, TD_TARGETS);
}

tide_links tide_sources_id(const tide_world *world, tide_entity target, tide_type_id relation) {
    return begin_walk(world, target, relation, TD_SOURCES);
}

tide_links tide_links_resume(tide_links links) {
    td_link_list list = list_for_user(links.world, links.entity, links.relation, (td_side)links.side);
    links.others = list.others;
    links.seen = *links.changes;
    if (links.end > list.used) links.end = list.used;
    return links;
}
