// Command buffers: changes that are recorded now and applied later, in order. Recording does not touch the world's
// entities, so it works in a raw batch and on a worker thread. Each buffer is for one thread at a time.
#ifndef TIDE_COMMANDS_H
#define TIDE_COMMANDS_H

#include <tide/entity.h>
#include <tide/query.h>

TIDE_BEGIN_DECLS

// NULL if it fails, for which the calls below return TIDE_NO_MEMORY. The world frees the buffers that are left.
TIDE_API tide_commands *tide_commands_new(tide_world *world);
TIDE_API void tide_commands_free(tide_commands *commands);

// A stand-in id, or zero if it fails. Until the buffer is applied it names the new entity in this buffer's later
// commands, inside their values too.
TIDE_API tide_entity tide_commands_spawn(tide_commands *commands);

// The same, for an entity that appears with all of these components or not at all. Observers see them all.
TIDE_API tide_entity tide_commands_spawn_with(tide_commands *commands, const tide_component *components, size_t count);

// Values are copied; NULL is the default.
TIDE_API tide_status tide_commands_destroy(tide_commands *commands, tide_entity entity);
TIDE_API tide_status tide_commands_set(tide_commands *commands, tide_entity entity, tide_type_id type,
                                       const void *value);
TIDE_API tide_status tide_commands_remove(tide_commands *commands, tide_entity entity, tide_type_id type);
TIDE_API tide_status tide_commands_set_resource(tide_commands *commands, tide_type_id type, const void *value);
TIDE_API tide_status tide_commands_remove_resource(tide_commands *commands, tide_type_id type);
TIDE_API tide_status tide_commands_send(tide_commands *commands, tide_entity target, tide_type_id type,
                                        const void *value);

// A `parent` of zero detaches the entity. If the parent is dead by then, the command is skipped.
TIDE_API tide_status tide_commands_set_parent(tide_commands *commands, tide_entity entity, tide_entity parent);

// A link is skipped if either end is dead by then. A `target` of zero unlinks all of the source's targets.
TIDE_API tide_status tide_commands_link(tide_commands *commands, tide_entity source, tide_type_id relation,
                                        tide_entity target, const void *value);
TIDE_API tide_status tide_commands_unlink(tide_commands *commands, tide_entity source, tide_type_id relation,
                                          tide_entity target);

TIDE_API tide_status tide_commands_disable(tide_commands *commands, tide_entity entity);
TIDE_API tide_status tide_commands_enable(tide_commands *commands, tide_entity entity);

// The calls of tide/timer.h. A removal is skipped if the entity lacks the component by then.
TIDE_API tide_status tide_commands_send_after(tide_commands *commands, double seconds, tide_entity target,
                                              tide_type_id type, const void *value);
TIDE_API tide_status tide_commands_remove_after(tide_commands *commands, double seconds, tide_entity entity,
                                                tide_type_id type);
TIDE_API tide_status tide_commands_destroy_after(tide_commands *commands, double seconds, tide_entity entity);

// Applies all the commands and empties the buffer. A change to an entity that is dead by then is skipped, but an event
// is still sent. A command that fails does not stop the rest, and the first error is returned.
TIDE_API tide_status tide_commands_apply(tide_commands *commands);

// The entity that a stand-in became in the last tide_commands_apply, or zero.
TIDE_API tide_entity tide_commands_resolve(const tide_commands *commands, tide_entity stand_in);

TIDE_END_DECLS

#endif
