// Telling observers of changes. Their errors wait for td_take_error.
#ifndef TIDE_WORLD_OBSERVERS_H
#define TIDE_WORLD_OBSERVERS_H

#include "world/world.h"

#include <tide/system.h>

// A removal whose observers are running, of a component or a link.
typedef struct td_removal {
    struct td_removal *outer;
    tide_entity entity;      // a link's source, or zero once the link is gone
    tide_type_id type;       // zero for all components
    size_t told;             // the observers before this index have had their turn
    tide_entity target;      // of a link
    tide_entity relinked[2]; // the ends of a link that will take its place, which so keep the relation
} td_removal;

// Gives the arrays that go by type id an entry for this one.
tide_status td_observers_cover(tide_world *world, tide_type_id type);

// Whether the type may have an observer of any kind.
static inline bool td_watched(const tide_world *world, tide_type_id type) {
    return type < world->observers.watched.count && world->observers.watched.items[type];
}

static inline bool td_observed(const tide_world *world, tide_type_id type, tide_change change) {
    return type < world->observers.watched.count && (world->observers.watched.items[type] >> change & 1);
}

// Whether any of an archetype's types is observed for this kind of change.
bool td_any_observed(const tide_world *world, uint32_t archetype, tide_change change);

// After a set of several components, of which those in the archetype `before` were replaced and the others added.
void td_notify_set(tide_world *world, tide_entity entity, const tide_component *components, size_t count,
                   uint32_t before);

// After a spawn with the types of an archetype, and after td_monitors_expect for all that were spawned with it.
void td_notify_spawn(tide_world *world, tide_entity entity, uint32_t archetype);

// These go round the calls that tell of one spawn, if there are several. See lapses.h.
void td_spawn_telling_begin(tide_world *world);
void td_spawn_telling_end(tide_world *world);

// Call this as a component or a link goes. Without the memory to note it, an observer may hear of an older add too.
static inline void td_note_lapse(tide_world *world, td_lapse lapse) {
    if (TD_UNLIKELY(world->observers.depth) && td_watched(world, lapse.type))
        (void)td_lapses_add(&world->heap, &world->observers.lapses, lapse);
}

// Call this before removing a type, or with zero all types. Each observer is called once, even if it repeats the
// removal.
void td_notify_remove(tide_world *world, tide_entity entity, tide_type_id type);

// Whether td_notify_remove is under way for exactly this.
bool td_removing(const tide_world *world, tide_entity entity, tide_type_id type);

// Tells the observers of one type and kind. `target` is zero unless the type is a relation.
void td_notify_one(tide_world *world, tide_entity entity, tide_type_id type, tide_entity target, tide_change change);

static inline void td_notify_link(tide_world *world, tide_type_id relation, td_link link, tide_change change) {
    if (td_observed(world, relation, change)) td_notify_one(world, link.source, relation, link.target, change);
}

// Call this before removing a link. It opens a removal, and until td_removal_end no observer hears of that link again.
// `relinked` is as in td_removal, or NULL.
void td_notify_unlink(tide_world *world, td_removal *removal, tide_type_id relation, td_link link,
                      const tide_entity *relinked);
static inline void td_removal_end(tide_world *world, const td_removal *removal) {
    world->observers.removal = removal->outer;
}

// Call this as a link goes, so that its open removals do not take a new link between the same ends for it.
void td_removal_cancel(tide_world *world, tide_type_id relation, td_link link);

// Whether a link has an open removal, and whether all of its observers have then had their turn.
bool td_unlinking(const tide_world *world, tide_type_id relation, td_link link);
bool td_unlink_told(const tide_world *world, tide_type_id relation, td_link link);

// Calls one observer of enters or exits, if it is still there.
void td_notify_observer(tide_world *world, tide_observer observer, tide_entity entity);

// Until the last checkpoint ends, removed observers are kept. td_observers_undo brings back those that were removed
// after the world's `serial` was `mark`, and removes those declared since.
void td_observers_checkpoint(tide_world *world);
void td_observers_undo(tide_world *world, uint64_t mark);
void td_observers_end_checkpoint(tide_world *world);

// Gives the observers in the list their ranks. The world is idle, and no checkpoint is open.
void td_observers_rearrange(tide_world *world, const tide_placement *list, size_t count);

void td_observers_free(tide_world *world);

#endif
