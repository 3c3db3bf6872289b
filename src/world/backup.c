// The copy of the state that a transaction takes before its first change. See backup.h.
#include "world/backup.h"

#include "serial/copy.h"
#include "world/monitors.h"
#include "world/query.h"
#include "world/types.h"

// The migrations are undone for a moment, so that the copy is of the state as the transaction began.
tide_status td_backup_take(tide_world *world) {
    td_backup *self = world->transaction;
    td_alternates_exchange(world, &self->replaced, true);
    tide_status status = td_state_clone(&self->state, &world->state);
    td_alternates_exchange(world, &self->replaced, false);
    TD_TRY(status);
    td_alternates_free(world, &self->replaced);
    self->saved = true;
    world->backup_due = false;
    return TIDE_OK;
}

void td_backup_drop(tide_world *world) {
    td_backup *self = world->transaction;
    world->transaction = self->outer;
    if (!self->outer) world->registry.batch = 0;
    world->backup_due = false;
    td_alternates_free(world, &self->replaced);
    td_state_finish(&self->state);
    td_any_undo_finish(&self->data, &world->heap);
    td_dormant_free(&world->heap, self->dormant);
    td_free(&world->heap, self, sizeof *self);
    td_world_collect_types(world);
}

void td_world_swap(tide_world *world, td_state *fresh) {
    td_state old = world->state;
    world->state = *fresh;
    *fresh = old;
    world->state_version++;
    world->may_have_events = true;
    td_queries_reset(world);
    td_monitors_forget(world);
    td_drop_dead_cursors(world);
}
