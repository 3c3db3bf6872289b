// All-or-nothing changes to a world: a host's transactions, and the one that each startup system runs in.
//
// Beginning one copies almost nothing. It opens a record in each layer that can change, and that layer fills its record
// just before its first change. This folder alone opens the records, and commits or rolls them back.
//
//   What changes             Record                          Filled
//   types                    the registry's journal          by each declaration
//   migrated values          td_backup.replaced              by each migration
//   the rest of the state    td_backup.state                 by td_before_change
//   plain data in `any`      td_backup.data                  at the start, since scripts change it unseen
//   systems, their progress  td_checkpoint                   by td_schedule_preserve
//   what observers were told td_observers.heard              by each call of a host's observer
#ifndef TIDE_TRANSACTION_TRANSACTION_H
#define TIDE_TRANSACTION_TRANSACTION_H

#include "world/world.h"

// Begins the transaction of a startup system, which may lie inside the host's.
tide_status td_startup_begin(tide_world *world);

// Both end the innermost transaction. Only the commit of a host's transaction can fail, which leaves it open.
tide_status td_transaction_commit(tide_world *world);
void td_transaction_rollback(tide_world *world);

// A rollback calls these before and after it replaces the state with `before`; see amends.c. `first` is the length
// that `observers.heard` had when the transaction began. td_amends_prepare takes the values that it needs from the
// abandoned state, and gives the `end` of the entries to act on.
void td_amends_withdraw(tide_world *world, size_t first, const td_state *before);
size_t td_amends_prepare(tide_world *world, size_t first, td_state *abandoned);
void td_amends_restore(tide_world *world, size_t first, size_t end);

#endif
