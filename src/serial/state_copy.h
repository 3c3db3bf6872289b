// A second state on the same heap, which a transaction keeps in order to go back to it.
#ifndef TIDE_SERIAL_STATE_COPY_H
#define TIDE_SERIAL_STATE_COPY_H

#include "storage/state.h"

// Writes over `to`. The copy points at the same types and keeps the numbers of events. If it fails there is nothing
// to finish.
tide_status td_state_clone(td_state *to, const td_state *from);

#endif
