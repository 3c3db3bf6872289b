// All-or-nothing changes to a world, its declarations included: what a script reload runs in.
#ifndef TIDE_TRANSACTION_H
#define TIDE_TRANSACTION_H

#include <tide/base.h>

TIDE_BEGIN_DECLS

// Beginning takes no time per entity, except to record the plain data in `any` values. The state is copied at the first
// change to it. Transactions do not nest, and all three calls are TIDE_BUSY inside a callback.
TIDE_API tide_status tide_transaction_begin(tide_world *world);

// Fails, and leaves the transaction open, if the systems' `after` and `before` now contradict each other.
TIDE_API tide_status tide_transaction_commit(tide_world *world);

// Puts back the state, types, systems and observers, and needs no memory to do so. The id of a type declared since
// stays with its name.
//
// Observers that heard of changes hear of their reversal, so that what they mirror stays in step: `remove` for each
// component that was added, and once the state is back, `add` for each that was removed and `replace` for each that was
// replaced, with the abandoned value as the old one. If one fails, the rollback still happens and returns TIDE_FAILED.
TIDE_API tide_status tide_transaction_rollback(tide_world *world);

TIDE_END_DECLS

#endif
