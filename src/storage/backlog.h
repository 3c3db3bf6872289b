// A system's *backlog* is the events that it has yet to read. The system *awaits* those of them that it will not skip.
//
// All readers of a type share one queue, and each has its own position in it. A paused system keeps the events that
// were already waiting and skips those sent later, so its progress also lists the ranges to skip. A kept event stops
// the front of the queue from being freed, so the queue is now and then compacted to the awaited events.
#ifndef TIDE_STORAGE_BACKLOG_H
#define TIDE_STORAGE_BACKLOG_H

#include "storage/state.h"

// How many pending events the system will read.
uint64_t td_backlog_awaited(const td_state *state, const td_progress *progress);

// Takes the system's next awaited event, and gives its number. False if there is none below `end`.
bool td_backlog_take(const td_state *state, td_progress *progress, uint64_t end, uint64_t *number);

// Empties the backlog, so that the system waits for the next event of the type `on`, which may be zero.
void td_backlog_restart(const td_state *state, td_progress *progress, tide_type_id on);

// The events after the last pause are *undecided*. The other two keep or drop up to `count` of them, the oldest first.
uint64_t td_backlog_undecided(const td_state *state, const td_progress *progress);
tide_status td_backlog_keep(const td_state *state, td_progress *progress, uint64_t count);
void td_backlog_drop(const td_state *state, td_progress *progress, uint64_t count);

// Call this when the system's `when` refuses a turn. The first refusal keeps the waiting events, and each later one
// drops those sent since.
tide_status td_backlog_hold(const td_state *state, td_progress *progress);

// Call this when `enabled` changes. It drops the events sent while the system was disabled. Only disabling can fail.
tide_status td_backlog_follow(const td_state *state, td_progress *progress, bool enabled);

// Event numbers from `first` up to `end`.
typedef struct td_event_range {
    uint64_t first, end;
} td_event_range;

// Gives range number `index` of the awaited events: one for each pause, and a last one that may be empty. `*range`
// holds the previous range, unless `index` is zero.
void td_backlog_range(const td_queue *queue, const td_progress *progress, size_t index, td_event_range *range);

// Compacts a type's queue if its `demand` shows that most events are not awaited. The remaining events get new numbers.
// It does nothing when out of memory.
void td_backlog_squeeze(td_state *state, tide_type_id type);

#endif
