// The sections for values that belong to no entity: resources, and the queues of events.
#include "reflect/value.h"
#include "serial/sections.h"

enum { LEAST_RESOURCE = 4, LEAST_QUEUE = 16, LEAST_EVENT = 8 }; // bytes in a save

// For a section whose items each start with a type.
static tide_status read_by_type(td_loader *loader, size_t least, tide_status (*read)(td_loader *, td_column *)) {
    for (size_t left = td_read_count(&loader->reader, least); left; left--) {
        td_column column;
        tide_status status = td_column_open(loader, &column);
        if (status == TIDE_OK) status = read(loader, &column);
        td_column_close(&column);
        TD_TRY(status);
    }
    return loader->reader.status;
}

static tide_status copy_resource(td_state *to, const td_resource *from, const tide_type *type) {
    td_resource *resource = td_state_resource(to, type);
    if (!resource) return TIDE_NO_MEMORY;
    td_plan *plan = NULL;
    TD_TRY(td_plan_new(type, from->type, NULL, &plan));
    tide_status status = td_plan_apply(plan, resource->value, from->value, 1);
    resource->present = status == TIDE_OK;
    td_plan_free(plan);
    return status;
}

static tide_status copy_resources(td_copy *copy) {
    for (size_t id = 0; id < copy->from->by_type.count; id++) {
        const td_resource *from = copy->from->by_type.items[id].resource;
        if (from && from->present) TD_TRY(copy_resource(copy->to.state, from, td_copy_type(copy, from->type)));
    }
    return TIDE_OK;
}

static tide_status write_resources(td_saver *saver) {
    td_write_count(&saver->writer, saver->resources);
    for (size_t i = 0; i < saver->stores.count; i++) {
        const td_resource *resource = saver->stores.items[i].store.resource;
        const td_codec *codec = NULL;
        if (!resource) continue;
        TD_TRY(td_save_codec(saver, resource->type, &codec));
        td_save_type(saver, resource->type);
        TD_TRY(td_encode(&saver->writer, codec, resource->value, 1, NULL));
    }
    return TIDE_OK;
}

static tide_status read_resource(td_loader *loader, td_column *column) {
    td_resource *resource = td_state_resource(loader->state, column->type);
    if (!resource) return TIDE_NO_MEMORY;
    if (resource->present) return td_read_fail(&loader->reader, "%s is a resource twice", column->type->name);
    TD_TRY(td_column_read(column, resource->value, 1));
    resource->present = true;
    return TIDE_OK;
}

static tide_status read_resources(td_loader *loader) { return read_by_type(loader, LEAST_RESOURCE, read_resource); }

const td_state_section td_resources_section = {copy_resources, write_resources, read_resources, .hashed = true};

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

static tide_status copy_queue(td_state *to, const td_queue *from, const tide_type *type) {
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

// A transaction's backup keeps empty queues too, for the numbers of their next events.
static tide_status copy_queues(td_copy *copy) {
    for (size_t id = 0; id < copy->from->by_type.count; id++) {
        const td_queue *from = copy->from->by_type.items[id].queue;
        if (from && (from->first != from->next || !copy->to.types))
            TD_TRY(copy_queue(copy->to.state, from, td_copy_type(copy, from->type)));
    }
    return TIDE_OK;
}

tide_status td_save_queue(td_saver *saver, const td_queue *queue, uint64_t first, uint64_t end) {
    const td_codec *codec = NULL;
    TD_TRY(td_save_codec(saver, queue->type, &codec));
    td_save_type(saver, queue->type);
    td_write_count(&saver->writer, (size_t)(end - first));
    for (uint64_t number = first; number < end; number++) {
        td_write_u64(&saver->writer, td_queue_target(queue, number));
        TD_TRY(td_encode(&saver->writer, codec, td_queue_value(queue, number), 1, NULL));
    }
    return TIDE_OK;
}

static tide_status write_queues(td_saver *saver) {
    td_write_count(&saver->writer, saver->queues);
    for (size_t i = 0; i < saver->stores.count; i++) {
        const td_named_store *named = &saver->stores.items[i];
        if (named->store.queue)
            TD_TRY(td_save_queue(saver, named->store.queue, named->first_event, named->store.queue->next));
    }
    return TIDE_OK;
}

static tide_status read_event(td_loader *loader, td_column *column, td_queue *queue) {
    tide_entity target = td_read_u64(&loader->reader);
    td_spare event;
    TD_TRY(td_spare_open(&event, column->type));
    tide_status status = td_column_read(column, event.value, 1);
    if (status == TIDE_OK) {
        status = td_queue_push(loader->heap, queue, event.value, target);
        tide_value_destroy(column->type, event.value);
    }
    td_spare_close(&event);
    return status;
}

static tide_status read_queue(td_loader *loader, td_column *column) {
    size_t left = td_read_count(&loader->reader, LEAST_EVENT + column->stored->least);
    if (!left || td_type_data_of(loader->state, column->type->id).queue)
        return td_read_fail(&loader->reader, "the queue of %s is empty, or is there twice", column->type->name);
    td_queue *queue = td_state_queue(loader->state, column->type);
    if (!queue) return TIDE_NO_MEMORY;
    for (; left; left--) TD_TRY(read_event(loader, column, queue));
    return TIDE_OK;
}

static tide_status read_queues(td_loader *loader) { return read_by_type(loader, LEAST_QUEUE, read_queue); }

const td_state_section td_events_section = {copy_queues, write_queues, read_queues, .hashed = true};
