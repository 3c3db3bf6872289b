// Timers that are kept outside the world, to be started again by an undo.
#ifndef TIDE_INSPECTOR_TIMERS_H
#define TIDE_INSPECTOR_TIMERS_H

#include "undo.h"

// The timers of an entity, or with zero of all, as an array of tide_timer_info.
bool ti_list_timers(ti_request *request, tide_entity entity, tide_bytes *list);

// Adds a copy of a timer to the entry.
bool ti_keep_timer(ti_request *request, ti_undo *undo, const tide_timer_info *timer);

// Adds the timer that is to remove the request's component, if there is one.
bool ti_keep_removal_timer(ti_request *request, ti_undo *undo);

// Starts the entry's timers, each with the time that it had left.
bool ti_restart_timers(ti_request *request, const ti_undo *undo);

// Makes the events that wait follow their targets, which have come back under new ids.
bool ti_retarget_events(ti_request *request, tide_entity_fn new_id, void *context);

#endif
