// The events that a system has still to read.
//
// All readers of a type share one queue, and each has a cursor in it. A system that is paused keeps the events that
// were waiting and drops those that come later, so its progress also lists the stretches that it is to pass over. Since
// a kept event holds the front of the queue, those behind it that nobody awaits are squeezed out now and then.
#ifndef TIDE_STORAGE_BACKLOG_H
#define TIDE_STORAGE_BACKLOG_H

#include "storage/state.h"

// How many pending events it will read.
uint64_t td_backlog_awaited(const td_state *state, const td_progress *progress);

// Moves past the next event that it awaits, and gives its number. False if there is none below `end`.
bool td_backlog_take(const td_state *state, td_progress *progress, uint64_t end, uint64_t *number);

// Leaves it waiting for the next event of the type `on`, which may be zero.
void td_backlog_restart(const td_state *state, td_progress *progress, tide_type_id on);

// A turn was refused. The first such turn keeps the events that wait, and each later one drops those sent since.
tide_status td_backlog_hold(const td_state *state, td_progress *progress);

// Follows the system's `enabled`, and drops the events sent while it was disabled. Only disabling can fail.
tide_status td_backlog_follow(const td_state *state, td_progress *progress, bool enabled);

// Event numbers from `first` up to `end`.
typedef struct td_event_range {
    uint64_t first, end;
} td_event_range;

// The next range of the events that it awaits: one for each pause, and then one for the rest, which may be empty.
// `*range` is the one before, unless `index` is zero. Its type has a queue.
void td_backlog_range(const td_queue *queue, const td_progress *progress, size_t index, td_event_range *range);

// If the `demand` on a type's queue shows that nobody awaits most of its events, frees those and gives the others new
// numbers. It does nothing when out of memory.
void td_backlog_squeeze(td_state *state, tide_type_id type);

#endif
