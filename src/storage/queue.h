// A *queue* holds the pending events of one type, numbered as they are sent. They lie in blocks of `block_rows`, so an
// event does not move while it is pending. validate.c checks that base <= first <= next.
//
//     | freed  freed  event  event | event  event  unused |
//       ^base         ^first                       ^next
#ifndef TIDE_STORAGE_QUEUE_H
#define TIDE_STORAGE_QUEUE_H

#include "base/heap.h"

#include <tide/type.h>

typedef struct td_queue_block {
    char *values; // from td_values_alloc
    tide_entity *targets;
} td_queue_block;

typedef struct td_queue {
    const tide_type *type;
    uint64_t first, next; // the numbers that are pending; only their difference is state
    uint64_t base;        // the number at the start of the first block
    uint32_t block_rows;
    TD_ARRAY(td_queue_block) blocks;
    struct td_demand {
        uint64_t oldest;  // the number of the oldest event that a reader still needs
        uint64_t awaited; // how many events will be read, summed over the readers
    } demand;             // while a frame's events are being freed
} td_queue;

// Its first event will have the number `first`. NULL when out of memory.
td_queue *td_queue_new(td_heap *heap, const tide_type *type, uint64_t first);
void td_queue_free(td_heap *heap, td_queue *queue);
size_t td_queue_memory(const td_queue *queue);

// Appends a copy of `value`, or the default if that is NULL.
tide_status td_queue_push(td_heap *heap, td_queue *queue, const void *value, tide_entity target);

// `number` must be that of a pending event.
void *td_queue_value(const td_queue *queue, uint64_t number);
tide_entity td_queue_target(const td_queue *queue, uint64_t number);

// Destroys the events before `number`.
void td_queue_drop(td_heap *heap, td_queue *queue, uint64_t number);

#endif
