// Destroying an entity and all that cascades from it. It cannot fail for want of memory, and does not recurse.
//
// The *doomed* entities are all found and marked first, which stops observers from linking to them, and are listed with
// each one's sources before it. The search keeps its path at the far end of the list's array.
#include "storage/tree.h"
#include "world/dormant.h"
#include "world/links.h"
#include "world/monitors.h"
#include "world/structure.h"

static TD_NOINLINE void erase_value(tide_world *world, tide_entity entity, td_pool *pool) {
    if (world->dormant) td_dormant_forget(world, pool->type->id, entity);
    td_pool_erase(pool, td_slot(entity));
}

static inline void erase(tide_world *world, tide_entity entity, const td_record *record) {
    td_state *state = &world->state;
    td_archetype *archetype = td_archetype_of(state, record);
    uint32_t place = record->place;
    bool clean = !(record->stamp & TD_DIRTY);
    td_archetype_leave(archetype);
    if (place) td_place_vacate(&state->clusters, place);
    td_moves_note_retype(&world->moves, entity);
    td_loops_interrupt(world, place != 0);
    td_entity_release(&state->entities, entity);
    for (const tide_type_id *type = archetype->types, *end = type + archetype->type_count; type < end; type++) {
        td_pool *pool = state->by_type.items[*type].pool;
        if (TD_UNLIKELY(!pool->type->plain || world->dormant)) {
            erase_value(world, entity, pool);
        } else {
            td_pool_unlink(pool, td_slot(entity), clean);
        }
    }
}

typedef struct td_destruction {
    struct td_destruction *outer;
    tide_entity root;
    size_t next, end; // what remains of its part of `doomed`
} td_destruction;

// The next source that cascades from an entity, or zero.
static inline uint32_t next_cascading(const td_state *state, td_doomed *search) {
    for (; search->relation < state->relations.count; search->relation++, search->at = 0) {
        const td_links *links = state->relations.items[search->relation];
        if (!links->options.cascade) continue;
        td_link_list list = td_link_list_of(links, TD_SOURCES, search->slot);
        uint32_t at = td_link_skip(list, search->at);
        search->at = at + 1;
        if (at < list.used) return td_slot(list.others[at]);
    }
    return 0;
}

// Marks and lists what cascades from the root. Returns whether it met an entity that was marked already.
static bool doom_sources(td_state *state, uint32_t root) {
    td_record *records = state->entities.records.items;
    td_doomed *doomed = state->doomed.items, search = {.slot = root};
    size_t top = state->doomed.capacity;
    bool met = false;
    records[root].stamp |= TD_DYING;
    for (;;) {
        uint32_t source = next_cascading(state, &search), done = search.slot;
        if (source && records[source].stamp & TD_DYING) {
            met = true;
        } else if (source) {
            TD_ASSERT(top > state->doomed.count);
            records[source].stamp |= TD_DYING;
            doomed[--top] = search;
            search = (td_doomed){.slot = source};
        } else if (top < state->doomed.capacity) {
            search = doomed[top++];
            doomed[state->doomed.count++] =
                (td_doomed){.slot = done, .generation = records[done].stamp >> TD_STAMP_BITS};
        } else {
            return met;
        }
    }
}

// The root comes after the last of the listed entities.
static uint32_t doomed_slot(const td_state *state, const td_destruction *self, size_t index) {
    return index < self->end ? state->doomed.items[index].slot : td_slot(self->root);
}

// Whether an entity that an outer destruction has marked cascades from one of these.
static bool overlaps_outer(td_state *state, const td_destruction *self) {
    td_record *records = state->entities.records.items;
    bool found = false;
    for (size_t i = self->next; i <= self->end; i++) records[doomed_slot(state, self, i)].stamp &= ~(uint32_t)TD_DYING;
    for (size_t i = self->next; i <= self->end && !found; i++) {
        td_doomed search = {.slot = doomed_slot(state, self, i)};
        for (uint32_t source; !found && (source = next_cascading(state, &search));)
            found = records[source].stamp & TD_DYING;
    }
    for (size_t i = self->next; i <= self->end; i++) records[doomed_slot(state, self, i)].stamp |= TD_DYING;
    return found;
}

// The observers of components run first, and can still read the entity's links.
static void destroy_doomed(tide_world *world, tide_entity entity) {
    const td_entities *entities = &world->state.entities;
    const td_record *record = td_record_of(entities, entity);
    if (record &&
        (td_any_observed(world, record->archetype, TIDE_ON_REMOVE) || td_any_monitored(world, record->archetype)))
        td_notify_remove(world, entity, 0);
    if (!(record = td_record_of(entities, entity))) return;
    if (record->stamp & TD_EXTRA) {
        td_removal told = {world->observers.removal, entity, .told = SIZE_MAX};
        if (world->observers.all.count) world->observers.removal = &told;
        td_unlink_dying(world, entity);
        world->observers.removal = told.outer;
        if (!(record = td_record_of(entities, entity))) return;
        td_state_drop_extras(&world->state, td_slot(entity));
    }
    td_crossing crossing = {entity, .archetype = record->archetype, .whole = true};
    erase(world, entity, record);
    if (td_has_monitors(world)) td_monitors_end(world, crossing);
}

// An observer may come here again for the same destruction, and then goes on with the entity that is half done.
static void carry_out_destruction(tide_world *world, td_destruction *self) {
    for (size_t at; (at = self->next) < self->end;) {
        td_doomed doomed = world->state.doomed.items[at];
        destroy_doomed(world, (tide_entity)doomed.generation << 32 | doomed.slot);
        if (self->next == at) self->next++;
    }
    destroy_doomed(world, self->root);
}

// Destroys a root's descendants without listing them, in the same order, if nothing can see that: no observer runs, and
// only the tree cascades.
static void fell_unobserved(tide_world *world, uint32_t root) {
    td_state *state = &world->state;
    td_links *tree = state->tree;
    tide_entity entity = td_links_first(tree, TD_SOURCES, root);
    if (!entity || world->observers.all.count || world->destruction || state->by_type.items[TIDE_CHILD_OF].trace)
        return;
    bool others = false;
    for (size_t i = 1; i < state->relations.count; i++) {
        const td_links *links = state->relations.items[i];
        if (links->count && links->options.cascade) return;
        others |= links->count > 0;
    }
    while (td_slot(entity) != root) {
        for (tide_entity child; (child = td_links_first(tree, TD_SOURCES, td_slot(entity)));) entity = child;
        tide_entity parent = td_tree_parent(tree, td_slot(entity)), sibling = td_tree_shed(tree, td_slot(entity));
        if (others) td_unlink_dying(world, entity);
        td_state_drop_extras(state, td_slot(entity));
        erase(world, entity, &state->entities.records.items[td_slot(entity)]);
        entity = sibling ? sibling : parent;
    }
}

// There are no more of them than observers can nest.
static void finish_outer(tide_world *world, td_destruction *outer) {
    if (outer->outer) finish_outer(world, outer->outer);
    carry_out_destruction(world, outer);
}

// An observer may destroy something that the doomed entities cascade from, such as an ancestor. They then go first.
static TD_NOINLINE tide_status destroy_cascade(tide_world *world, tide_entity root) {
    td_state *state = &world->state;
    fell_unobserved(world, td_slot(root));
    size_t first = state->doomed.count;
    bool met = doom_sources(state, td_slot(root));
    td_destruction self = {world->destruction, root, first, state->doomed.count};
    world->destruction = &self;
    if (met && self.outer && overlaps_outer(state, &self)) finish_outer(world, self.outer);
    carry_out_destruction(world, &self);
    world->destruction = self.outer;
    state->doomed.count = first;
    return td_take_error(world);
}

tide_status tide_destroy(tide_world *world, tide_entity entity) {
    const td_record *record = td_record_of(&world->state.entities, entity);
    if (!record || (record->stamp & TD_DYING)) return TIDE_ABSENT;
    TD_TRY(td_before_change(world));
    if ((record->stamp & TD_EXTRA) || world->observers.all.count) return destroy_cascade(world, entity);
    erase(world, entity, record);
    return TIDE_OK;
}
