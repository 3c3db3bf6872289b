// The parts of a state that own memory item by item, and so are copied by adding each item again.
#include "reflect/convert.h"
#include "reflect/value.h"
#include "serial/copy.h"
#include "serial/walks.h"

tide_status td_copy_resource(td_state *to, const td_resource *from, const tide_type *type) {
    td_resource *resource = td_state_resource(to, type);
    if (!resource) return TIDE_NO_MEMORY;
    td_plan *plan = NULL;
    TD_TRY(td_plan_new(type, from->type, NULL, &plan));
    tide_status status = td_plan_apply(plan, resource->value, from->value, 1);
    resource->present = status == TIDE_OK;
    td_plan_free(plan);
    return status;
}

static tide_status copy_event(td_heap *heap, td_queue *to, td_plan *plan, const td_queue *from, uint64_t number) {
    td_spare event;
    TD_TRY(td_spare_open(&event, to->type));
    tide_status status = td_plan_apply(plan, event.value, td_queue_value(from, number), 1);
    if (status == TIDE_OK) {
        status = td_queue_push(heap, to, event.value, td_queue_target(from, number));
        tide_value_destroy(to->type, event.value);
    }
    td_spare_close(&event);
    return status;
}

tide_status td_copy_queue(td_state *to, const td_queue *from, const tide_type *type) {
    td_queue *queue = td_state_queue(to, type);
    if (!queue) return TIDE_NO_MEMORY;
    queue->first = queue->next = queue->base = from->first;
    td_plan *plan = NULL;
    tide_status status = td_plan_new(type, from->type, NULL, &plan);
    for (uint64_t number = from->first; number < from->next && status == TIDE_OK; number++)
        status = copy_event(to->heap, queue, plan, from, number);
    td_plan_free(plan);
    return status;
}

static tide_status copy_progress(td_state *to, const td_state *from, const tide_type_id *type_ids) {
    for (size_t i = 0; i < from->progress.count; i++) {
        const td_progress *source = from->progress.items[i];
        if (td_progress_blank(from, source)) continue;
        td_progress *progress = td_progress_copy(to->heap, &to->progress, source);
        if (!progress) return TIDE_NO_MEMORY;
        uint64_t backlog = td_progress_backlog(from, source);
        progress->on = backlog ? type_ids[source->on] : 0;
        progress->event = backlog ? td_store_of(to, progress->on).queue->next - backlog : 0;
    }
    return TIDE_OK;
}

tide_status td_copy_rest(td_state *to, const td_state *from, const tide_type_id *type_ids) {
    size_t births = from->entities.births.count;
    if (!TD_RESERVE(to->heap, to->entities.births, births)) return TIDE_NO_MEMORY;
    if (births) memcpy(to->entities.births.items, from->entities.births.items, births * sizeof(td_birth));
    to->entities.births.count = births;
    to->entities.reuses = from->entities.reuses;
    to->clock = from->clock;
    to->origins.last_scene = from->origins.last_scene;
    for (uint32_t slot = from->names.oldest; slot; slot = td_name_of(&from->names, slot)->newer)
        TD_TRY(td_name_set(to->heap, &to->names, slot, td_name_of(&from->names, slot)->text));
    for (uint32_t slot = 0; (slot = td_origin_next(&from->origins, slot));)
        TD_TRY(td_origin_set(to->heap, &to->origins, slot, *td_origin_of(&from->origins, slot)));
    for (size_t i = 0; i < from->cursors.count; i++)
        if (!TD_PUSH(to->heap, to->cursors, from->cursors.items[i])) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < from->unfinished.count; i++)
        if (!TD_PUSH(to->heap, to->unfinished, from->unfinished.items[i])) return TIDE_NO_MEMORY;
    return copy_progress(to, from, type_ids);
}
