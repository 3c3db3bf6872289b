// All-or-nothing changes to a world: a host's transactions, and the one that each startup system runs in.
//
// Declarations are journalled, and a migration keeps the values it replaced, so neither needs a copy of the world.
// The state is copied only when it is first about to change in some other way. The exception is the plain data in
// `any` values, whose changes the world does not see.
#include "schedule/schedule.h"
#include "serial/state_copy.h"
#include "storage/upkeep.h"
#include "world/migrate.h"
#include "world/observers.h"
#include "world/types.h"

#include <tide/transaction.h>

static const char attachment_key;

// The world's guard. Its copy is of the state as the transaction began, before any migration.
static tide_status save_state(tide_world *world) {
    td_transaction *self = world->transaction;
    TD_TRY(td_schedule_preserve(world));
    td_alternates_exchange(world, &self->replaced, true);
    tide_status status = td_state_clone(&self->state, &world->state);
    td_alternates_exchange(world, &self->replaced, false);
    TD_TRY(status);
    td_alternates_free(world, &self->replaced);
    self->saved = true;
    world->guard = NULL;
    return TIDE_OK;
}

// Keeps the world as it is. The world also calls this as it is freed.
static void close_transaction(void *context) {
    tide_world *world = context;
    td_transaction *self = world->transaction;
    if (!self) return;
    world->transaction = self->outer;
    if (!self->outer) world->registry.batch = 0;
    world->guard = NULL;
    td_alternates_free(world, &self->replaced);
    td_state_finish(&self->state);
    td_any_undo_finish(&self->data, &world->heap);
    td_dormant_free(&world->heap, self->dormant);
    td_free(&world->heap, self, sizeof *self);
    td_world_collect_types(world);
}

static tide_status begin(tide_world *world, bool lenient) {
    td_transaction *self = td_alloc_zero(&world->heap, sizeof *self);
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
        world->guard = save_state;
    else
        close_transaction(world);
    return status;
}

static tide_status commit(tide_world *world) {
    TD_TRY(td_schedule_commit(world));
    close_transaction(world);
    if (!world->transaction) TD_RELEASE(&world->heap, world->observers.heard);
    return TIDE_OK;
}

// Values go before their types, and the schedule comes after both, since it calls the releases of systems and
// observers.
static void roll_back(tide_world *world) {
    td_transaction *self = world->transaction;
    size_t heard = self->heard;
    if (self->saved) {
        td_amends_withdraw(world, heard, &self->state);
        td_world_swap(world, &self->state);
        td_state_finish(&self->state);
        if (self->dormant) td_dormant_recall(self->dormant);
    }
    td_alternates_exchange(world, &self->replaced, true);
    td_alternates_free(world, &self->replaced);
    td_any_undo_apply(&self->data, &world->state);
    td_dormant_install(world, self->dormant);
    self->dormant = NULL;
    td_undo_types(world, self->mark);
    close_transaction(world);
    td_schedule_rollback(world);
    td_state_validate(&world->state);
    td_amends_restore(world, heard);
}

tide_status tide_transaction_begin(tide_world *world) {
    if (!world) return TIDE_INVALID;
    TD_TRY(td_require_idle(world, "tide_transaction_begin"));
    if (world->transaction)
        return td_fail(&world->heap, TIDE_BUSY, "a transaction is open already, and they do not nest");
    if (!tide_attached(world, &attachment_key)) TD_TRY(tide_attach(world, &attachment_key, world, close_transaction));
    return begin(world, true);
}

static tide_status require_open(tide_world *world, const char *call) {
    if (!world) return TIDE_INVALID;
    TD_TRY(td_require_idle(world, call));
    return world->transaction ? TIDE_OK : td_fail(&world->heap, TIDE_INVALID, "%s: no transaction is open", call);
}

tide_status tide_transaction_commit(tide_world *world) {
    TD_TRY(require_open(world, "tide_transaction_commit"));
    return commit(world);
}

tide_status tide_transaction_rollback(tide_world *world) {
    TD_TRY(require_open(world, "tide_transaction_rollback"));
    roll_back(world);
    return td_take_error(world);
}

// The system's own progress changes at once, so the schedule is preserved from the start.
static tide_status begin_startup(tide_world *world) {
    TD_TRY(begin(world, false));
    tide_status status = td_schedule_preserve(world);
    if (status != TIDE_OK) (void)commit(world);
    return status;
}

static void end_startup(tide_world *world, bool keep) {
    if (keep) {
        (void)commit(world);
    } else {
        roll_back(world);
    }
}

tide_status tide_step(tide_world *world, double dt) {
    static const td_undo undo = {begin_startup, end_startup};
    return td_step(world, dt, &undo);
}
