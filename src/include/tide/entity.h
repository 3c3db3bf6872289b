// Entities, their components, names and tree, and the world's resources. Every change happens at once.
//
// A pointer to a component survives all changes to other components and entities. It ends with its component, with a
// migration or a restore, and when rows are packed: before each system in tide_step, and in tide_pack.
#ifndef TIDE_ENTITY_H
#define TIDE_ENTITY_H

#include <tide/base.h>

TIDE_BEGIN_DECLS

// A value to copy in. NULL is the type's default.
typedef struct tide_component {
    tide_type_id type;
    const void *value;
} tide_component;

// Zero if it fails.
TIDE_API tide_entity tide_spawn(tide_world *world);

// Spawns `count` entities with the same components, all or none, then fires the observers. `out` may be NULL.
// If they are several, each gets its own copy of the plain data in an `any`, as a clone does.
TIDE_API tide_status tide_spawn_many(tide_world *world, size_t count, const tide_component *components,
                                     size_t component_count, tide_entity *out);

// Destroys the entity, and before it its subtree and whatever else cascades from it (tide/relation.h). TIDE_ABSENT if
// it is dead or already being destroyed.
TIDE_API tide_status tide_destroy(tide_world *world, tide_entity entity);

// Copies the entity and its subtree, with the links of which they are sources. Links and ids that lead among them lead
// among the copies. The copy keeps the parent and the name.
TIDE_API tide_status tide_clone(tide_world *world, tide_entity entity, tide_entity *out);

TIDE_API bool tide_alive(const tide_world *world, tide_entity entity);
TIDE_API size_t tide_count(const tide_world *world);

// The live entity after `entity`, which may be dead by now; zero starts and ends the walk.
TIDE_API tide_entity tide_entity_next(const tide_world *world, tide_entity entity);

// Adds or replaces a component with a copy of `value`, or with the default if that is NULL.
TIDE_API tide_status tide_set_id(tide_world *world, tide_entity entity, tide_type_id type, const void *value);

// The same for several, all or none; the observers fire when all are in place.
TIDE_API tide_status tide_set_many(tide_world *world, tide_entity entity, const tide_component *components,
                                   size_t count);

// TIDE_ABSENT if there was nothing to remove.
TIDE_API tide_status tide_remove_id(tide_world *world, tide_entity entity, tide_type_id type);

TIDE_API bool tide_has_id(const tide_world *world, tide_entity entity, tide_type_id type);

// NULL if the entity is dead or lacks it. A tag gives a pointer that is only not NULL.
TIDE_API const void *tide_get_id(const tide_world *world, tide_entity entity, tide_type_id type);

// The same, for writing: it marks the component as changed. Also NULL, with a message, in a parallel system or if an
// open transaction cannot save the state.
TIDE_API void *tide_edit_id(tide_world *world, tide_entity entity, tide_type_id type);

// The entity's types, in order of id. The array lasts until the next restore, load or rollback.
TIDE_API const tide_type_id *tide_inspect(const tide_world *world, tide_entity entity, size_t *count);

// Names are copied and need not be unique; tide_find gives the earliest named. NULL is no name.
TIDE_API tide_status tide_set_name(tide_world *world, tide_entity entity, const char *name);
TIDE_API const char *tide_name(const tide_world *world, tide_entity entity);
TIDE_API tide_entity tide_find(const tide_world *world, const char *name);

// Makes the entity the last child of `parent`, or with zero detaches it. A cycle is TIDE_INVALID.
TIDE_API tide_status tide_set_parent(tide_world *world, tide_entity entity, tide_entity parent);
TIDE_API tide_entity tide_parent(const tide_world *world, tide_entity entity);
TIDE_API tide_entity tide_first_child(const tide_world *world, tide_entity entity);
// Zero for a dead entity, so take the next sibling before destroying one.
TIDE_API tide_entity tide_next_sibling(const tide_world *world, tide_entity entity);

// Hides an entity and its subtree from every query that lacks `disabled`, or undoes that. Calls by id work as before.
TIDE_API tide_status tide_disable(tide_world *world, tide_entity entity);
TIDE_API tide_status tide_enable(tide_world *world, tide_entity entity);

// The first is whether the entity is alive, and neither it nor an ancestor is disabled. The second ignores ancestors.
TIDE_API bool tide_enabled(const tide_world *world, tide_entity entity);
TIDE_API bool tide_disabled_itself(const tide_world *world, tide_entity entity);

// A resource is the world's one value of a struct type. Its address lasts until it is removed, migrated or restored.
// Setting a resource outside a step also *declares* it, until it is removed outside a step. A declared resource takes
// its default when the world loads or restores a state that is older than its type. tide_declare_resource_id declares
// one, and sets it to its default only if it is absent.
TIDE_API tide_status tide_declare_resource_id(tide_world *world, tide_type_id type);
TIDE_API tide_status tide_set_resource_id(tide_world *world, tide_type_id type, const void *value);
TIDE_API tide_status tide_remove_resource_id(tide_world *world, tide_type_id type);
TIDE_API const void *tide_get_resource_id(const tide_world *world, tide_type_id type);
TIDE_API void *tide_edit_resource_id(tide_world *world, tide_type_id type);

TIDE_END_DECLS

#endif
