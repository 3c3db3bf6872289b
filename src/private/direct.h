// What compiled code must know of a world to read and write its values in place. Like kernel.h, it is not installed.
#ifndef TIDE_PRIVATE_DIRECT_H
#define TIDE_PRIVATE_DIRECT_H

#include <tide/entity.h>
#include <tide/function.h>

// While `structure` stands still no entity has died or changed its types, and while `changes` does, no memory that a
// value owns has been freed either. The address lasts as long as the world.
typedef struct tide_counters {
    uint64_t structure, changes;
} tide_counters;

TIDE_API const tide_counters *tide_world_counters(const tide_world *world);

// Whether a store to a component or a resource of the type must go through tide_edit_now or tide_edit_resource_id.
TIDE_API bool tide_needs_marks(const tide_world *world, tide_type_id type);

// As tide_edit_id, for a store that is made before any query is next used. Queries need not watch such a pointer.
TIDE_API void *tide_edit_now(tide_world *world, tide_entity entity, tide_type_id type);

// Whether a store through tide_edit_now would come to the same as tide_set_id, for a component that is there.
TIDE_API bool tide_replaces_unheard(const tide_world *world, tide_entity entity, tide_type_id type);

// As tide_set_many and then tide_remove_id for each of `removed`, but as one change to the observers of queries.
TIDE_API tide_status tide_set_and_remove(tide_world *world, tide_entity entity, const tide_component *components,
                                         size_t count, const tide_type_id *removed, size_t removed_count);

// Whether the type may have an observer; with zero, whether any may.
TIDE_API bool tide_observed(const tide_world *world, tide_type_id type);

// Whether making or removing a link of the relation may run other code, and whether what destroying the entity does to
// links may.
TIDE_API bool tide_relinking_observed(const tide_world *world, tide_type_id relation);
TIDE_API bool tide_links_observed(const tide_world *world, tide_entity entity);

// The target, or the source, that follows `previous` among an entity's, or with zero the first. Zero at the end.
TIDE_API tide_entity tide_link_after(const tide_world *world, tide_entity entity, tide_type_id relation,
                                     bool of_sources, tide_entity previous);

// Whether any observer hears of enters or exits.
TIDE_API bool tide_monitored(const tide_world *world);

// The default of a type that has no `construct` hook inside it.
TIDE_API const void *tide_type_default(const tide_type *type);

// Compiled code leaves errors to the interpreter, which calls a host function again to raise its failure. After
// tide_function_retry, that next call fails with the same message and does not run. A kernel does the like for a row
// whose call fails, and passes over the effects that the row has made. tide_function_forget_retry forgets what is left
// of that.
TIDE_API void tide_function_retry(const tide_function *function);
TIDE_API void tide_function_forget_retry(tide_world *world);

// The effect through which a kernel sets a timer, or NULL when out of memory. Its arguments are a double, an entity, a
// tide_timer_kind and a type's id as uint32_t, and for a send the value.
enum { TIDE_TIMER_SECONDS, TIDE_TIMER_ENTITY, TIDE_TIMER_KIND, TIDE_TIMER_TYPE, TIDE_TIMER_VALUE };
TIDE_API const tide_function *tide_timer_effect(tide_world *world);

// Tells the observers of tide_observe_restores of the world's end, for a binding that must remove its own before it
// calls tide_world_free. The world must be idle.
TIDE_API void tide_world_end(tide_world *world);

// Between these two, tide_defer queues its calls even while no callback is running, so that several calls into the
// world count as one. The second makes the queued calls, and returns `status` or else their first error.
TIDE_API void tide_deferred_hold(tide_world *world);
TIDE_API tide_status tide_deferred_release(tide_world *world, tide_status status);

#endif
