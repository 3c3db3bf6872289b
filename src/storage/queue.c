#include "storage/queue.h"

#include "storage/pool.h"

enum { BLOCK_ROWS = 128 };

td_queue *td_queue_new(td_heap *heap, const tide_type *type, uint64_t first) {
    td_queue *queue = td_alloc(heap, sizeof *queue);
    uint32_t rows = td_page_rows(type) < BLOCK_ROWS ? td_page_rows(type) : BLOCK_ROWS;
    if (queue) *queue = (td_queue){.type = type, .first = first, .next = first, .base = first, .block_rows = rows};
    return queue;
}

static void free_block(td_heap *heap, const td_queue *queue, td_queue_block block) {
    td_values_free(heap, queue->type, block.values, queue->block_rows);
    td_free(heap, block.targets, queue->block_rows * sizeof(tide_entity));
}

void td_queue_free(td_heap *heap, td_queue *queue) {
    if (!queue) return;
    td_queue_drop(heap, queue, queue->next);
    for (size_t i = 0; i < queue->blocks.count; i++) free_block(heap, queue, queue->blocks.items[i]);
    TD_RELEASE(heap, queue->blocks);
    td_free(heap, queue, sizeof *queue);
}

size_t td_queue_memory(const td_queue *queue) {
    return sizeof *queue + queue->blocks.capacity * sizeof(td_queue_block) +
           queue->blocks.count * queue->block_rows * (queue->type->size + sizeof(tide_entity));
}

void *td_queue_value(const td_queue *queue, uint64_t number) {
    uint64_t at = number - queue->base;
    return queue->blocks.items[at / queue->block_rows].values + at % queue->block_rows * queue->type->size;
}

static tide_entity *target_at(const td_queue *queue, uint64_t number) {
    uint64_t at = number - queue->base;
    return &queue->blocks.items[at / queue->block_rows].targets[at % queue->block_rows];
}

tide_entity td_queue_target(const td_queue *queue, uint64_t number) { return *target_at(queue, number); }

tide_status td_queue_push(td_heap *heap, td_queue *queue, const void *value, tide_entity target) {
    if (queue->next - queue->base == queue->blocks.count * queue->block_rows) {
        td_queue_block block = {td_values_alloc(heap, queue->type, queue->block_rows),
                                td_alloc(heap, queue->block_rows * sizeof(tide_entity))};
        if (!block.values || !block.targets || !TD_PUSH(heap, queue->blocks, block)) {
            free_block(heap, queue, block);
            return TIDE_NO_MEMORY;
        }
    }
    TD_TRY(td_value_init(queue->type, td_queue_value(queue, queue->next), value));
    *target_at(queue, queue->next++) = target;
    return TIDE_OK;
}

void td_queue_drop(td_heap *heap, td_queue *queue, uint64_t number) {
    if (number <= queue->first) return;
    for (uint64_t at = queue->first; at < number && !queue->type->plain; at++)
        tide_value_destroy(queue->type, td_queue_value(queue, at));
    queue->first = number;

    // An empty queue starts again in its last block, so a few events a frame allocate nothing.
    bool empty = number == queue->next;
    size_t spent = empty ? queue->blocks.count - 1 : (size_t)((number - queue->base) / queue->block_rows);
    for (size_t i = 0; i < spent; i++) free_block(heap, queue, queue->blocks.items[i]);
    queue->blocks.count -= spent;
    memmove(queue->blocks.items, queue->blocks.items + spent, queue->blocks.count * sizeof(td_queue_block));
    queue->base = empty ? number : queue->base + spent * queue->block_rows;
}
