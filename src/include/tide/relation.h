// Relations. A *link* leads from a source entity to a target and holds a value of its relation, which is a struct or a
// tag with the attribute `relation`. A link goes when either of its ends is destroyed, and moves no component.
//
// A pointer to a link's value ends with the link, with a migration, and with a restore.
#ifndef TIDE_RELATION_H
#define TIDE_RELATION_H

#include <tide/entity.h>
#include <tide/event.h>

TIDE_BEGIN_DECLS

// The tree, as an exclusive, cascading relation that refuses cycles. Every world has it. tide_type_find and
// tide_type_next do not give it, so a program's own type may be named ChildOf.
enum { TIDE_CHILD_OF = 31 };

// Adds the link with a copy of `value`, or with the default if that is NULL. If the link exists, it takes the value and
// keeps its place. An end that is dead or being destroyed is TIDE_INVALID.
TIDE_API tide_status tide_link_id(tide_world *world, tide_entity source, tide_type_id relation, tide_entity target,
                                  const void *value);

// Removes a link, or all of the source's if `target` is zero. TIDE_ABSENT if there was nothing to remove.
TIDE_API tide_status tide_unlink_id(tide_world *world, tide_entity source, tide_type_id relation, tide_entity target);

// The link's value, or NULL if there is no such link. A relation without fields gives a pointer that is only not NULL.
TIDE_API const void *tide_linked_id(const tide_world *world, tide_entity source, tide_type_id relation,
                                    tide_entity target);

// The same, for writing, as tide_edit_id is.
TIDE_API void *tide_edit_link_id(tide_world *world, tide_entity source, tide_type_id relation, tide_entity target);

// The other end of the oldest link, or zero.
TIDE_API tide_entity tide_target_id(const tide_world *world, tide_entity source, tide_type_id relation);
TIDE_API tide_entity tide_source_id(const tide_world *world, tide_entity target, tide_type_id relation);

// A walk over the other ends of one entity's links, oldest first. It holds nothing that must be freed.
//
//     tide_links items = tide_sources_id(world, chest, stored_in);
//     for (tide_entity item; (item = tide_links_next(&items));) ...
//
// The world may change in any way during a walk, and links that are removed before their turn are skipped. But a walk
// whose own entity gains links may meet the new ones, or pass over old ones: copy the ids first if it will.
typedef struct tide_links {
    size_t count; // of the links, as the walk began

    // The rest is Tide's own. `others` is good for as long as `*changes` equals `seen`.
    const tide_entity *others;
    size_t at, end;
    const uint64_t *changes;
    uint64_t seen;
    const tide_world *world;
    tide_entity entity;
    tide_type_id relation;
    unsigned side;
} tide_links;

// These are empty for a dead entity, and for a type that is no relation.
TIDE_API tide_links tide_targets_id(const tide_world *world, tide_entity source, tide_type_id relation);
TIDE_API tide_links tide_sources_id(const tide_world *world, tide_entity target, tide_type_id relation);

// For tide_links_next: finds the links again after the world has changed.
TIDE_API tide_links tide_links_resume(tide_links links);

// The next entity, or zero at the end.
static inline tide_entity tide_links_next(tide_links *links) {
    if (*links->changes != links->seen) *links = tide_links_resume(*links);
    while (links->at < links->end) {
        tide_entity other = links->others[links->at];
        if (!(other >> 63)) {
            links->at++;
            return other;
        }
        links->at += (uint32_t)other; // a gap of this length, where links were removed
    }
    return 0;
}

// As tide_observer_desc. TIDE_ON_REMOVE runs while the link is still there, also when an end is destroyed. A symmetric
// link is told once, with its ends as they were first linked.
typedef struct tide_link_observer_desc {
    tide_type_id relation;
    tide_change on;
    tide_status (*call)(void *context, tide_world *world, tide_entity source, tide_type_id relation,
                        tide_entity target);
    void *context;
    void (*release)(void *context);
    bool scripted; // for bindings; see tide_observe_scripted
} tide_link_observer_desc;

// `out` may be NULL. tide_observer_remove removes it.
TIDE_API tide_status tide_observe_links(tide_world *world, const tide_link_observer_desc *desc, tide_observer *out);

// In a replace observer, the value that the link had, by the ends that the observer was given. It lasts until the
// observer returns. NULL anywhere else, and for the tree.
TIDE_API const void *tide_get_old_link_id(const tide_world *world, tide_entity source, tide_type_id relation,
                                          tide_entity target);

// A link for a new entity to start with. NULL is the relation's default value.
typedef struct tide_link_desc {
    tide_type_id relation;
    tide_entity target;
    const void *value;
} tide_link_desc;

// As tide_spawn_many, and each entity is the source of these links before an observer hears of it. No relation may be
// given twice.
TIDE_API tide_status tide_spawn_linked(tide_world *world, size_t count, const tide_component *components,
                                       size_t component_count, const tide_link_desc *links, size_t link_count,
                                       tide_entity *out);

TIDE_END_DECLS

#endif
