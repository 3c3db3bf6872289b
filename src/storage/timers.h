// The timers that are waiting, and the values of the events that they will send.
//
//     agenda (by due time)      timers               parcels of Boom
//     | 1.5 | 2.0 | 1.8 || 0.9 |  -> send Boom  ->  | value |
//       a heap            new     -> remove Stun -> destroy     <- by_slot[e]
//
// The *agenda* has an entry for each timer. A new entry waits behind the heap until the next step moves it in, so a
// timer never fires in the step that set it. A step looks only at the top of the heap, so waiting costs nothing.
// The timers that remove from or destroy one entity are also chained from its slot, to be replaced or cancelled.
// A *parcel* is the value of a delayed event. Parcels are kept by type, so that they migrate as other values do.
//
// td_timers_validate checks the heap's order, that entries and timers point at each other, that each chained timer's
// entity is alive and has its component, and that each parcel belongs to one timer.
#ifndef TIDE_STORAGE_TIMERS_H
#define TIDE_STORAGE_TIMERS_H

#include "storage/sparse.h"

#include <tide/timer.h>
#include <tide/type.h>

typedef struct td_parcel {
    void *value;    // from tide_value_new; NULL if the parcel is free
    uint64_t owner; // the `order` of its timer; for a free parcel, the next free one's index plus one
} td_parcel;

typedef struct td_parcels {
    const tide_type *type;
    TD_ARRAY(td_parcel) all;
    uint32_t first_free; // an index plus one
    size_t count;        // of those with values
} td_parcels;

typedef struct td_timer {
    tide_entity entity;
    tide_type_id type;
    tide_timer_kind kind;
    uint32_t position; // of its entry in the agenda
    uint32_t link;     // a send's parcel; otherwise the number of the entity's next timer, or of the next free one
} td_timer;

typedef struct td_agenda_entry {
    double due;
    uint64_t order; // rises with each call; only the order that it gives is state
    uint32_t timer; // its number, which is its index plus one
} td_agenda_entry;

// A zeroed one is empty.
typedef struct td_timers {
    TD_ARRAY(td_agenda_entry) agenda;
    size_t heap_count; // how many entries are in the heap
    TD_ARRAY(td_timer) all;
    uint32_t first_free;
    td_sparse by_slot; // of uint32_t, the number of the entity's first timer
    uint64_t calls;
} td_timers;

struct td_state;

static inline td_timer *td_timer_at(const td_timers *timers, uint32_t number) { return &timers->all.items[number - 1]; }

static inline bool td_agenda_before(const td_agenda_entry *a, const td_agenda_entry *b) {
    return a->due != b->due ? a->due < b->due : a->order < b->order;
}

// Adds a timer that sends an event. It takes over `value`, which is from tide_value_new, unless it fails.
tide_status td_timer_add_send(struct td_state *state, double due, tide_entity target, const tide_type *type,
                              void *value);

// Adds or replaces the timer that removes a component from a live entity, or with a zero `type` destroys it.
tide_status td_timer_put(struct td_state *state, double due, tide_entity entity, tide_type_id type);

// The number of that timer, or zero.
uint32_t td_timer_find(const td_timers *timers, uint32_t slot, tide_type_id type);

// The value that a send holds.
void *td_timer_value(const struct td_state *state, const td_timer *timer);

// Moves a timer to another time. It keeps its `order`.
void td_timer_move(td_timers *timers, uint32_t number, double due);

void td_timer_cancel(struct td_state *state, uint32_t number);

// Call these when an entity loses a component, and when it is destroyed, unless the agenda is empty.
void td_timers_cancel_removal(struct td_state *state, uint32_t slot, tide_type_id type);
void td_timers_cancel_entity(struct td_state *state, uint32_t slot);

// Takes the new entries into the heap.
void td_timers_heapify(td_timers *timers);

void td_timers_shrink(td_heap *heap, td_timers *timers);
void td_timers_free(td_heap *heap, td_timers *timers);
void td_timers_validate(const struct td_state *state);

// NULL when out of memory.
td_parcels *td_parcels_new(td_heap *heap, const tide_type *type);
void td_parcels_free(td_heap *heap, td_parcels *parcels);
size_t td_parcels_memory(const td_parcels *parcels);

// Fills empty parcels with the values of others, converted by the plan, each at the same index.
struct td_plan;
tide_status td_parcels_convert(td_heap *heap, td_parcels *to, const td_parcels *from, struct td_plan *plan);

#endif
