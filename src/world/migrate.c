// Converts the values in pools, resources and queues of events. See migrate.h.
#include "world/migrate.h"

#include "reflect/convert.h"
#include "reflect/value.h"
#include "world/backup.h"

// The values of components and of links are both kept in pools. NULL for another holder, or if the type has none.
static td_pool *pool_of_holder(td_type_data data, td_holder holder) {
    if (holder == TD_HOLDER_LINKS) return data.links ? data.links->values : NULL;
    return holder == TD_HOLDER_POOL ? data.pool : NULL;
}

// NULL if the type has no such holder.
static const tide_type **type_of_holder(td_type_data data, td_holder holder) {
    td_pool *pool = pool_of_holder(data, holder);
    if (holder == TD_HOLDER_POOL || holder == TD_HOLDER_LINKS) return pool ? &pool->type : NULL;
    if (holder == TD_HOLDER_RESOURCE) return data.resource ? &data.resource->type : NULL;
    if (holder == TD_HOLDER_PARCELS) return data.parcels ? &data.parcels->type : NULL;
    return data.queue ? &data.queue->type : NULL;
}

// Destroys the values in the alternate's pages below `end`.
static void destroy_rows(const td_pool *pool, const td_alternate *alternate, size_t end) {
    const tide_type *type = alternate->type;
    if (type->plain || alternate->borrowed) return;
    for (uint32_t slot = td_pool_next(pool, 0); slot; slot = td_pool_next(pool, slot)) {
        uint32_t row = td_pool_row(pool, slot);
        if (row >> TD_ROW_BITS < end)
            tide_value_destroy(type, alternate->pages[row >> TD_ROW_BITS] + td_row_offset(row) * type->size);
    }
}

static void free_pages(td_heap *heap, const td_pool *pool, const td_alternate *alternate) {
    for (size_t i = 0; i < alternate->page_count; i++)
        td_values_free(heap, alternate->type, alternate->pages[i], pool->pages.items[i].capacity);
    td_free(heap, (void *)alternate->pages, alternate->page_count * sizeof *alternate->pages);
}

// The entity in each row of a pool, or zero. The rows of page N start at `entities + starts[N]`.
typedef struct row_owners {
    size_t *starts;
    uint64_t *entities;
    size_t row_count;
} row_owners;

static tide_status find_owners(const td_state *state, const td_pool *pool, td_holder holder, row_owners *owners) {
    owners->starts = td_alloc(state->heap, pool->pages.count * sizeof *owners->starts);
    if (!owners->starts) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < pool->pages.count; i++) {
        owners->starts[i] = owners->row_count;
        if (pool->pages.items[i].values) owners->row_count += pool->pages.items[i].capacity;
    }
    owners->entities = td_alloc_zero(state->heap, owners->row_count * sizeof *owners->entities);
    if (!owners->entities) return TIDE_NO_MEMORY;
    for (uint32_t slot = td_pool_next(pool, 0); slot; slot = td_pool_next(pool, slot)) {
        uint32_t row = td_pool_row(pool, slot);
        owners->entities[owners->starts[row >> TD_ROW_BITS] + td_row_offset(row)] =
            holder == TD_HOLDER_LINKS ? row : td_entity_at(&state->entities, slot);
    }
    return TIDE_OK;
}

static tide_status convert_pages(td_heap *heap, const td_pool *pool, td_plan *plan, const row_owners *owners,
                                 td_alternate *out) {
    for (size_t i = 0; i < pool->pages.count; i++) {
        const td_page *page = &pool->pages.items[i];
        if (!page->values) continue;
        out->pages[i] = td_values_alloc(heap, out->type, page->capacity);
        tide_status status = out->pages[i] ? TIDE_OK : TIDE_NO_MEMORY;
        if (status == TIDE_OK && out->borrowed)
            td_plan_shuffle(plan, out->pages[i], page->values, page->capacity);
        else if (status == TIDE_OK)
            status = td_plan_apply_owned(plan, out->pages[i], page->values, page->capacity,
                                         owners->entities + owners->starts[i]);
        if (status == TIDE_OK) continue;
        destroy_rows(pool, out, i);
        return status;
    }
    return TIDE_OK;
}

static tide_status convert_pool(const td_state *state, const td_pool *pool, td_plan *plan, td_alternate *out) {
    td_heap *heap = state->heap;
    out->pages = (char **)td_alloc_zero(heap, pool->pages.count * sizeof *out->pages);
    if (!out->pages) return TIDE_NO_MEMORY;
    out->page_count = pool->pages.count;
    out->borrowed = td_plan_shuffles(plan);
    row_owners owners = {0};
    tide_status status = out->borrowed ? TIDE_OK : find_owners(state, pool, out->holder, &owners);
    if (status == TIDE_OK) status = convert_pages(heap, pool, plan, &owners, out);
    td_free(heap, owners.starts, pool->pages.count * sizeof *owners.starts);
    td_free(heap, owners.entities, owners.row_count * sizeof *owners.entities);
    if (status != TIDE_OK) free_pages(heap, pool, out);
    return status;
}

static tide_status convert_resource(td_heap *heap, const td_resource *old, td_plan *plan, td_alternate *out) {
    td_resource *resource = td_resource_new(heap, out->type);
    if (!resource) return TIDE_NO_MEMORY;
    uint64_t owner = old->present ? TD_RESOURCE_OWNER : 0;
    tide_status status = td_plan_apply_owned(plan, resource->value, old->value, 1, &owner);
    resource->present = old->present && status == TIDE_OK;
    if (status == TIDE_OK)
        out->resource = resource;
    else
        td_resource_free(heap, resource);
    return status;
}

static tide_status convert_event(td_heap *heap, td_queue *queue, const td_queue *old, td_plan *plan) {
    uint64_t number = queue->next, owner = number + 1;
    td_spare event;
    TD_TRY(td_spare_open(&event, queue->type));
    tide_status status = td_plan_apply_owned(plan, event.value, td_queue_value(old, number), 1, &owner);
    if (status == TIDE_OK) {
        status = td_queue_push(heap, queue, event.value, td_queue_target(old, number));
        tide_value_destroy(queue->type, event.value);
    }
    td_spare_close(&event);
    return status;
}

static tide_status convert_queue(td_heap *heap, const td_queue *old, td_plan *plan, td_alternate *out) {
    td_queue *queue = td_queue_new(heap, out->type, old->first);
    tide_status status = queue ? TIDE_OK : TIDE_NO_MEMORY;
    while (status == TIDE_OK && queue->next < old->next) status = convert_event(heap, queue, old, plan);
    if (status == TIDE_OK)
        out->queue = queue;
    else
        td_queue_free(heap, queue);
    return status;
}

static tide_status convert_parcels(td_heap *heap, const td_parcels *old, td_plan *plan, td_alternate *out) {
    td_parcels *parcels = td_parcels_new(heap, out->type);
    tide_status status = parcels ? td_parcels_convert(heap, parcels, old, plan) : TIDE_NO_MEMORY;
    if (status == TIDE_OK)
        out->parcels = parcels;
    else
        td_parcels_free(heap, parcels);
    return status;
}

// One declaration's migration, while it can still be abandoned.
typedef struct migration {
    tide_world *world;
    td_alternates made;
    td_dormant *dormant;
} migration;

static tide_status prepare(migration *self, const tide_type *type, td_holder holder) {
    td_heap *heap = &self->world->heap;
    td_type_data data = td_type_data_of(&self->world->state, type->id);
    const tide_type **held = type_of_holder(data, holder);
    if (!held || td_type_same_shape(*held, type)) return TIDE_OK;
    if (!self->dormant) TD_TRY(td_dormant_fork(heap, self->world->dormant, &self->dormant));
    td_plan_options options = {.dormancy = td_dormant_of(heap, self->dormant, type->id, holder)};
    if (!options.dormancy || !TD_RESERVE(heap, self->made, self->made.count + 1)) return TIDE_NO_MEMORY;
    td_plan *plan = NULL;
    TD_TRY(td_plan_new(type, *held, &options, &plan));
    td_alternate made = {.holder = holder, .type = type};
    const td_pool *pool = pool_of_holder(data, holder);
    tide_status status = pool                           ? convert_pool(&self->world->state, pool, plan, &made)
                         : holder == TD_HOLDER_RESOURCE ? convert_resource(heap, data.resource, plan, &made)
                         : holder == TD_HOLDER_PARCELS  ? convert_parcels(heap, data.parcels, plan, &made)
                                                        : convert_queue(heap, data.queue, plan, &made);
    td_plan_free(plan);
    if (status == TIDE_OK) self->made.items[self->made.count++] = made;
    return status;
}

static void exchange(td_type_data *data, td_alternate *alternate) {
    const tide_type *incoming = alternate->type;
    alternate->type = *type_of_holder(*data, alternate->holder);
    if (alternate->holder == TD_HOLDER_RESOURCE) {
        td_resource *resource = data->resource;
        data->resource = alternate->resource;
        alternate->resource = resource;
    } else if (alternate->holder == TD_HOLDER_QUEUE) {
        td_queue *queue = data->queue;
        data->queue = alternate->queue;
        alternate->queue = queue;
    } else if (alternate->holder == TD_HOLDER_PARCELS) {
        td_parcels *parcels = data->parcels;
        data->parcels = alternate->parcels;
        alternate->parcels = parcels;
    } else {
        td_pool *pool = pool_of_holder(*data, alternate->holder);
        pool->type = incoming;
        pool->size = incoming->size;
        for (size_t i = 0; i < alternate->page_count; i++) {
            char *values = pool->pages.items[i].values;
            pool->pages.items[i].values = alternate->pages[i];
            alternate->pages[i] = values;
        }
    }
}

void td_alternates_exchange(tide_world *world, td_alternates *alternates, bool back) {
    for (size_t i = 0; i < alternates->count; i++) {
        td_alternate *alternate = &alternates->items[back ? alternates->count - 1 - i : i];
        exchange(&world->state.by_type.items[alternate->type->id], alternate);
        world->state.clusters.version += alternate->holder == TD_HOLDER_POOL && !tide_busy(world);
    }
}

void td_alternates_free(tide_world *world, td_alternates *alternates) {
    for (size_t i = 0; i < alternates->count; i++) {
        const td_alternate *alternate = &alternates->items[i];
        td_resource_free(&world->heap, alternate->resource);
        td_queue_free(&world->heap, alternate->queue);
        td_parcels_free(&world->heap, alternate->parcels);
        const td_pool *pool = pool_of_holder(td_type_data_of(&world->state, alternate->type->id), alternate->holder);
        if (!pool) continue;
        destroy_rows(pool, alternate, alternate->page_count);
        free_pages(&world->heap, pool, alternate);
    }
    TD_RELEASE(&world->heap, *alternates);
}

// Whether this walk of the journal meets the id of the change at `index` for the first time.
static bool is_first_change(td_registry *registry, size_t index) {
    td_type_slot *slot = &registry->slots.items[registry->journal.items[index].id];
    bool first = slot->visit != registry->visits;
    slot->visit = registry->visits;
    return first;
}

static tide_status prepare_all(migration *self, size_t mark) {
    td_registry *registry = &self->world->registry;
    registry->visits += 2;
    for (size_t i = mark; i < registry->journal.count; i++) {
        if (!is_first_change(registry, i)) continue;
        const tide_type *type = td_registry_get(registry, registry->journal.items[i].id);
        for (int holder = 0; holder < TD_HOLDERS; holder++) TD_TRY(prepare(self, type, (td_holder)holder));
    }
    return TIDE_OK;
}

// Iteration order comes from the types' names, so a rename reorders the clusters, as in a world that never had the old
// name.
static void follow_names(tide_world *world, size_t mark) {
    for (size_t i = mark; i < world->registry.journal.count; i++) {
        if (!world->registry.journal.items[i].old_name) continue;
        td_state_follow_names(&world->state);
        return;
    }
}

tide_status td_migrate(tide_world *world, size_t mark) {
    migration self = {.world = world};
    td_backup *undo = world->transaction && !world->transaction->saved ? world->transaction : NULL;
    tide_status status = prepare_all(&self, mark);
    if (status == TIDE_OK && undo && !TD_RESERVE(&world->heap, undo->replaced, undo->replaced.count + self.made.count))
        status = TIDE_NO_MEMORY;
    if (status != TIDE_OK) {
        td_alternates_free(world, &self.made);
        td_dormant_free(&world->heap, self.dormant);
        return status;
    }
    td_alternates_exchange(world, &self.made, false);
    if (self.dormant) td_dormant_install(world, self.dormant);
    for (; undo && self.made.count; self.made.count--)
        undo->replaced.items[undo->replaced.count++] = self.made.items[self.made.count - 1];
    td_alternates_free(world, &self.made);
    for (size_t i = mark; i < world->registry.journal.count; i++) {
        tide_type_id id = world->registry.journal.items[i].id;
        for (int holder = 0; holder < TD_HOLDERS; holder++) {
            const tide_type **held = type_of_holder(td_type_data_of(&world->state, id), (td_holder)holder);
            if (held) *held = td_registry_get(&world->registry, id);
        }
        td_clusters_note(&world->state.clusters, td_pool_of(&world->state, id));
    }
    follow_names(world, mark);
    return TIDE_OK;
}

// A holder whose shape differs from `type` was made after the declaration that is being undone, and is empty.
static void return_to(td_state *state, const tide_type *type) {
    if (type->id >= state->by_type.count) return;
    td_type_data *data = &state->by_type.items[type->id];
    if (data->links && !type->attributes.relation) td_state_remove_relation(state, type->id);
    if (data->pool && type->attributes.relation) (void)td_state_forget(state, type->id);
    if (data->resource && !td_type_same_shape(data->resource->type, type)) {
        td_resource_free(state->heap, data->resource);
        data->resource = NULL;
    }
    if (data->queue && data->queue->block_rows > td_page_rows(type) && !data->queue->blocks.count)
        data->queue->block_rows = td_page_rows(type);
    for (int holder = 0; holder < TD_HOLDERS; holder++) {
        const tide_type **held = type_of_holder(*data, (td_holder)holder);
        if (held) *held = type;
    }
    if (data->pool) data->pool->size = type->size;
    td_clusters_note(&state->clusters, data->pool);
}

void td_undo_types(tide_world *world, size_t mark) {
    td_registry *registry = &world->registry;
    registry->visits += 2;
    for (size_t i = mark; i < registry->journal.count; i++) {
        if (!is_first_change(registry, i)) continue;
        td_type_change change = registry->journal.items[i];
        if (change.before && change.before->kind == TIDE_KIND_STRUCT)
            return_to(&world->state, change.before);
        else
            (void)td_state_forget(&world->state, change.id);
    }
    world->state.clusters.version++;
    follow_names(world, mark);
    td_registry_undo(registry, mark, true);
}
