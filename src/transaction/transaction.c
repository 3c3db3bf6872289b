// Begins, commits and rolls back transactions. See transaction.h.
#include "transaction/transaction.h"

#include "schedule/checkpoint.h"
#include "storage/upkeep.h"
#include "world/backup.h"
#include "world/monitors.h"

#include <tide/transaction.h>

static tide_status begin(tide_world *world, bool lenient) {
    td_backup *self = td_alloc_zero(&world->heap, sizeof *self);
    if (!self) return TIDE_NO_MEMORY;
    self->outer = world->transaction;
    self->mark = world->registry.journal.count;
    self->heard = world->observers.heard.count;
    world->transaction = self;
    if (!self->outer) world->registry.batch = ++world->serial;
    if (world->dormant) world->dormant->stamp++;
    tide_status status = world->dormant ? td_dormant_fork(&world->heap, world->dormant, &self->dormant) : TIDE_OK;
    if (status == TIDE_OK) status = td_any_undo_record(&self->data, &world->state);
    if (status == TIDE_OK) status = td_schedule_checkpoint(world, lenient);
    if (status == TIDE_OK)
        world->backup_due = true;
    else
        td_backup_drop(world);
    return status;
}

tide_status td_transaction_commit(tide_world *world) {
    TD_TRY(td_schedule_commit(world));
    td_backup_drop(world);
    if (!world->transaction) TD_RELEASE(&world->heap, world->observers.heard);
    return TIDE_OK;
}

// Values are restored before their types. The schedule is restored last, because that calls the `release` callbacks of
// systems and observers.
void td_transaction_rollback(tide_world *world) {
    td_backup *self = world->transaction;
    td_returns returns = {0};
    size_t heard = self->heard, heard_end = heard;
    if (self->saved) {
        td_amends_withdraw(world, heard, &self->state);
        td_monitors_withdraw(world, &self->state, &returns);
        td_schedule_carry_progress(world, &self->state);
        td_world_swap(world, &self->state);
        heard_end = td_amends_prepare(world, heard, &self->state);
        td_state_finish(&self->state);
        if (self->dormant) td_dormant_recall(self->dormant);
    }
    td_alternates_exchange(world, &self->replaced, true);
    td_alternates_free(world, &self->replaced);
    td_any_undo_apply(&self->data, &world->state);
    td_dormant_install(world, self->dormant);
    self->dormant = NULL;
    td_undo_types(world, self->mark);
    td_backup_drop(world);
    td_schedule_rollback(world);
    td_state_validate(&world->state);
    td_amends_restore(world, heard, heard_end);
    td_monitors_return(world, &returns);
}

tide_status tide_transaction_begin(tide_world *world) {
    if (!world) return TIDE_INVALID;
    TD_TRY(td_require_idle(world, "tide_transaction_begin"));
    if (world->transaction)
        return td_fail(&world->heap, TIDE_BUSY, "a transaction is open already, and they do not nest");
    return begin(world, true);
}

static tide_status require_open(tide_world *world, const char *call) {
    if (!world) return TIDE_INVALID;
    TD_TRY(td_require_idle(world, call));
    return world->transaction ? TIDE_OK : td_fail(&world->heap, TIDE_INVALID, "%s: no transaction is open", call);
}

tide_status tide_transaction_commit(tide_world *world) {
    TD_TRY(require_open(world, "tide_transaction_commit"));
    return td_transaction_commit(world);
}

tide_status tide_transaction_rollback(tide_world *world) {
    TD_TRY(require_open(world, "tide_transaction_rollback"));
    td_transaction_rollback(world);
    return td_take_error(world);
}

// A step changes the system's progress at once, so the schedule is preserved from the start.
tide_status td_startup_begin(tide_world *world) {
    TD_TRY(begin(world, false));
    tide_status status = td_schedule_preserve(world);
    if (status != TIDE_OK) (void)td_transaction_commit(world);
    return status;
}
