// Calls that wait until the outermost call into the world has done its work. See td_deferred_calls in world.h.
#include "world/world.h"

tide_status tide_defer(tide_world *world, const tide_deferred *deferred) {
    TD_TRY(td_require_writable(world));
    if (!deferred || !deferred->call) return td_fail(&world->heap, TIDE_INVALID, "tide_defer needs a function to call");
    if (world->closing) return td_fail(&world->heap, TIDE_BUSY, "the world is being freed");
    if (!TD_PUSH(&world->heap, world->deferred.queue, *deferred)) return TIDE_NO_MEMORY;
    return td_finish_call(world, TIDE_OK);
}

static void make_deferred_call(tide_world *world, tide_deferred deferred) {
    uint64_t failures = td_atomic_get(&world->heap.failures);
    tide_status status = deferred.call(deferred.context, world);
    if (status > TIDE_ABSENT) {
        td_explain_status(world, status, failures);
        td_fail(&world->heap, status, "a deferred call: %s", tide_error(world));
        world->busy++;
        td_report_error(world);
        world->busy--;
    }
    td_call_release(world, deferred.release, deferred.context);
}

// The first error is set aside here, so that the calls into the world that a deferred call makes do not take it.
static TD_NOINLINE tide_status make_deferred_calls(tide_world *world, tide_status status) {
    td_deferred_calls *calls = &world->deferred;
    size_t first = calls->taken;
    char message[TD_MESSAGE_SIZE];
    if (status > TIDE_ABSENT) memcpy(message, tide_error(world), sizeof message);
    calls->depth++;
    for (size_t at = first; at < calls->queue.count; at++) {
        calls->taken = calls->queue.count;
        make_deferred_call(world, calls->queue.items[at]);
        if (world->errors.pending && status <= TIDE_ABSENT) {
            memcpy(message, world->errors.first, sizeof message);
            status = TIDE_FAILED;
        }
        world->errors.pending = false;
    }
    calls->depth--;
    calls->queue.count = calls->taken = first;
    return status > TIDE_ABSENT ? td_fail(&world->heap, status, "%s", message) : status;
}

tide_status td_deferred_run(tide_world *world, tide_status status) {
    bool waits = world->busy || world->deferred.holds || world->observers.amending;
    return waits ? status : make_deferred_calls(world, status);
}

void td_deferred_drop(tide_world *world, size_t kept) {
    td_deferred_calls *calls = &world->deferred;
    while (calls->queue.count > kept) {
        tide_deferred dropped = calls->queue.items[--calls->queue.count];
        td_call_release(world, dropped.release, dropped.context);
    }
}

void tide_deferred_hold(tide_world *world) { world->deferred.holds++; }

tide_status tide_deferred_release(tide_world *world, tide_status status) {
    world->deferred.holds--;
    return td_finish_call(world, status);
}
