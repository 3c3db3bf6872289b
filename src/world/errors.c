// Checks on the user that many calls share, and where errors and warnings go.
#include "world/functions.h"

#include <tide/vector.h>

#include <inttypes.h>
#include <stdio.h>

const char *tide_error(const tide_world *world) { return world ? world->heap.message : "there is no world"; }

tide_status tide_fail(tide_world *world, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    td_vfail(&world->heap, TIDE_FAILED, format, arguments);
    va_end(arguments);
    return TIDE_FAILED;
}

void tide_on_error(tide_world *world, tide_error_fn handler, void *context) {
    world->errors.handler = handler;
    world->errors.handler_context = context;
}

void tide_on_warning(tide_world *world, tide_warning_fn handler, void *context) {
    world->errors.warn = handler;
    world->errors.warn_context = context;
}

void tide_warn(tide_world *world, const char *format, ...) {
    char message[TD_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (length < 0) return;
    if (world->errors.warn) {
        world->errors.warn(world->errors.warn_context, message);
    } else {
        (void)fprintf(stderr, "tide: warning: %s\n", message);
    }
}

// An error raised while the handler runs is kept for the caller. Otherwise a failing handler would recurse for ever.
void td_report_error(tide_world *world) {
    td_errors *errors = &world->errors;
    if (errors->handler && !errors->handling) {
        char message[TD_MESSAGE_SIZE];
        memcpy(message, tide_error(world), sizeof message);
        errors->handling = true;
        tide_status status = errors->handler(errors->handler_context, world, message);
        errors->handling = false;
        if (status <= TIDE_ABSENT) return;
    }
    if (!errors->pending) memcpy(errors->first, tide_error(world), sizeof errors->first);
    errors->pending = true;
}

static bool is_error_due(const tide_world *world) {
    return world->errors.pending && !world->errors.held && !world->observers.depth && !world->observers.amending &&
           !world->stepping;
}

tide_status td_take_error_after(tide_world *world, tide_status status) {
    if (is_error_due(world)) world->errors.pending = false;
    return td_finish_call(world, status);
}

tide_status td_take_error(tide_world *world) {
    if (!is_error_due(world)) return td_finish_call(world, TIDE_OK);
    world->errors.pending = false;
    return td_finish_call(world, td_fail(&world->heap, TIDE_FAILED, "%s", world->errors.first));
}

void td_explain_status(tide_world *world, tide_status status, uint64_t failures) {
    if (td_atomic_get(&world->heap.failures) == failures)
        td_fail(&world->heap, status, "a callback returned the status %d with no message; use tide_fail", (int)status);
}

void td_call_release(tide_world *world, void (*release)(void *context), void *context) {
    world->busy++;
    if (release) release(context);
    world->busy--;
}

bool tide_busy(const tide_world *world) { return world->busy > 0; }

tide_status td_require_idle(tide_world *world, const char *call) {
    if (!world->busy) return TIDE_OK;
    return td_fail(&world->heap, TIDE_BUSY, "%s is not allowed inside a system, an observer or a loop", call);
}

tide_status td_refuse_write(tide_world *world) {
    if (world->functions && world->functions->sealing) return td_function_refuse_write(world);
    td_atomic_set(&world->refused, true);
    return td_fail(&world->heap, TIDE_BUSY,
                   "a parallel system may only read the world; use tide_batch_commands, or make it not parallel");
}

const tide_type *td_require_struct(tide_world *world, tide_type_id type, const char *role) {
    const tide_type *found = type == TD_HIDDEN ? NULL : td_registry_get(&world->registry, type);
    if (found && found->kind == TIDE_KIND_STRUCT && !found->attributes.relation && !tide_vector_size(found))
        return found;
    if (found && tide_vector_size(found)) {
        td_fail(&world->heap, TIDE_INVALID, "%s is no %s type: a vector can only be the type of a field", found->name,
                role);
    } else if (found && found->attributes.relation) {
        td_fail(&world->heap, TIDE_INVALID, "%s is no %s type: it is a relation, which has only links", found->name,
                role);
    } else if (found) {
        td_fail(&world->heap, TIDE_INVALID, "%s is no %s type: its kind is %s, not struct", found->name, role,
                tide_kind_name(found->kind));
    } else {
        bool listed = type >= TIDE_FIRST_TYPE && type < TD_FIRST_UNLISTED;
        td_fail(&world->heap, TIDE_INVALID, "no %s type has the id %u in this world%s", role, type,
                listed ? "; was it made with the typelist as its `types`?" : "");
    }
    return NULL;
}

td_record *td_require_entity(tide_world *world, tide_entity entity) {
    const td_entities *entities = &world->state.entities;
    td_record *record = td_record_of(entities, entity);
    if (record && !(record->stamp & TD_DYING)) return record;
    uint32_t slot = td_slot(entity);
    bool past = slot && slot < entities->records.count && entity < td_entity_at(entities, slot);
    td_fail(&world->heap, TIDE_INVALID, "entity %" PRIu64 " %s", entity,
            record ? "is being destroyed"
            : past ? "was destroyed"
                   : "does not exist in this world");
    return NULL;
}
