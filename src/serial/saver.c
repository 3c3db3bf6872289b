// Walks a state for a save or a hash. It first lists the types that have something to write. See saver.h.
#include "serial/saver.h"

#include "reflect/any.h"
#include "serial/sections.h"

#include <stdlib.h>

void td_save_type(td_saver *saver, const tide_type *type) {
    if (saver->codecs.hashing)
        td_write_u64(&saver->writer, type->name_hash);
    else
        td_write_u32(&saver->writer, saver->numbers.by_id.items[type->id]);
}

tide_status td_save_codec(td_saver *saver, const tide_type *type, const td_codec **codec) {
    *codec = td_codec_of(&saver->codecs, type);
    if (!*codec) return TIDE_NO_MEMORY;
    if (!(*codec)->unstorable || saver->codecs.hashing) return TIDE_OK;
    const char *field = NULL;
    for (size_t i = 0; !field && i < (*codec)->part_count; i++)
        if ((*codec)->parts[i].codec->unstorable) field = (*codec)->parts[i].field->name;
    return td_fail(saver->heap, TIDE_INVALID, "%s%s%s holds the opaque %s; give that a proxy, or make it transient",
                   type->name, field ? "." : "", field ? field : "", (*codec)->unstorable->name);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const td_named_store *)a)->type->name, ((const td_named_store *)b)->type->name);
}

static int ascending(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static tide_status list_ticks(td_saver *saver) {
    for (size_t i = 0; i < saver->state->progress.count; i++) {
        const td_progress *progress = saver->state->progress.items[i];
        if (progress->since && !progress->renders && !TD_PUSH(saver->heap, saver->ticks, progress->since))
            return TIDE_NO_MEMORY;
    }
    if (saver->ticks.count) qsort(saver->ticks.items, saver->ticks.count, sizeof(uint64_t), ascending);
    return TIDE_OK;
}

uint64_t td_hashed_tick(const td_saver *saver, uint64_t tick) {
    size_t low = 0;
    for (size_t high = saver->ticks.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (saver->ticks.items[middle] < tick) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// Makes an entry for each type id. Its `number` is nonzero if a cluster in use has the type. Its `first_event` is the
// first to write, the oldest that a system outside the presentation phases has yet to read. A hash takes the events of
// a system with pauses separately.
static tide_status survey_stores(td_saver *saver) {
    const td_state *state = saver->state;
    if (!TD_RESERVE(saver->heap, saver->stores, state->by_type.count)) return TIDE_NO_MEMORY;
    td_named_store *all = saver->stores.items;
    for (size_t id = 0; id < state->by_type.count; id++) {
        const td_queue *queue = state->by_type.items[id].queue;
        all[id] = (td_named_store){.store = state->by_type.items[id]};
        if (queue) all[id].first_event = queue->next;
    }
    for (size_t i = 0; i < state->clusters.all.count; i++) {
        const td_cluster *cluster = state->clusters.all.items[i];
        for (uint32_t k = 0; cluster->count && k < cluster->pool_count; k++)
            all[cluster->pools[k]->type->id].number = 1;
    }
    for (size_t i = 0; i < state->progress.count; i++) {
        const td_progress *progress = state->progress.items[i];
        bool left_out = saver->codecs.hashing ? progress->renders || progress->pauses.count
                                              : progress->renders && !progress->foreign;
        uint64_t backlog = left_out ? 0 : td_progress_backlog(state, progress);
        uint64_t first = backlog ? all[progress->on].store.queue->next - backlog : UINT64_MAX;
        if (backlog && first < all[progress->on].first_event) all[progress->on].first_event = first;
    }
    return TIDE_OK;
}

// Lists the types to write, in order of name. Empty pools, resources and queues are left out, and so are transient
// values.
static tide_status list_stores(td_saver *saver, const td_registry *registry) {
    TD_TRY(survey_stores(saver));
    if (!TD_RESERVE(saver->heap, saver->indices, saver->state->by_type.count)) return TIDE_NO_MEMORY;
    for (tide_type_id id = 0; id < saver->state->by_type.count; id++) {
        td_named_store named = saver->stores.items[id];
        td_type_data *store = &named.store;
        if (!(named.type = td_registry_get(registry, id))) continue;
        bool kept = !td_struct_transient(named.type);
        bool used = store->pool && (store->pool->count || (store->pool->tracked && !saver->codecs.hashing));
        if (!(kept && used) && !named.number) store->pool = NULL;
        if (store->resource && !(kept && store->resource->present)) store->resource = NULL;
        if (store->queue && !(kept && named.first_event != store->queue->next)) store->queue = NULL;
        if (store->pool || store->resource || store->queue) saver->stores.items[saver->stores.count++] = named;
    }
    if (saver->stores.count) qsort(saver->stores.items, saver->stores.count, sizeof(td_named_store), by_name);
    for (size_t i = 0; i < saver->stores.count; i++) {
        td_named_store *named = &saver->stores.items[i];
        saver->indices.items[named->type->id] = (uint32_t)i;
        named->number = (uint32_t)saver->pools;
        saver->pools += named->store.pool != NULL;
        saver->resources += named->store.resource != NULL;
        saver->queues += named->store.queue != NULL;
    }
    return TIDE_OK;
}

// Room for about all of a save of plain data, so that a large one is not copied as it grows.
static tide_status reserve(td_saver *saver, tide_bytes *out) {
    const td_state *state = saver->state;
    size_t length = out->length, bytes = (state->entities.records.count * 2 + state->dirty.count) * sizeof(uint32_t);
    for (size_t i = 0; i < saver->stores.count; i++) {
        const td_pool *pool = saver->stores.items[i].store.pool;
        if (!pool) continue;
        const td_codec *codec = td_codec_of(&saver->codecs, pool->type);
        if (!codec) return TIDE_NO_MEMORY;
        bytes += pool->count * (codec->least + (pool->tracked ? sizeof(td_mark) : 0));
        bytes +=
            (pool->packed && state->dirty.count < pool->count ? state->dirty.count : pool->count) * sizeof(uint32_t);
    }
    if (bytes < out->capacity) return TIDE_OK;
    TD_TRY(td_bytes_append(saver->heap, out, NULL, bytes + bytes / 16 + TD_MAX_ROOM));
    out->length = length;
    return TIDE_OK;
}

static tide_status write_sections(td_saver *saver, const td_registry *registry, tide_bytes *out) {
    TD_TRY(list_stores(saver, registry));
    if (!out) TD_TRY(list_ticks(saver));
    if (out) {
        TD_TRY(reserve(saver, out));
        TD_TRY(td_type_table_write(&saver->writer, &saver->codecs, registry, &saver->numbers));
    }
    td_any_stream data = {.heap = saver->heap, .hashing = !out};
    saver->writer.data = &data;
    tide_status status = td_sections_write(saver);
    saver->writer.data = NULL;
    td_any_stream_end(&data);
    return status;
}

tide_status td_state_write(const td_state *state, const td_registry *registry, tide_bytes *out, uint64_t *checksum) {
    td_saver saver = {.state = state, .heap = state->heap, .codecs = {.heap = state->heap, .hashing = !out}};
    td_writer_init(&saver.writer, saver.heap, out);
    tide_status status = write_sections(&saver, registry, out);
    if (status == TIDE_OK) *checksum = td_writer_finish(&saver.writer);
    TD_RELEASE(saver.heap, saver.stores);
    TD_RELEASE(saver.heap, saver.indices);
    TD_RELEASE(saver.heap, saver.ticks);
    td_type_numbers_free(saver.heap, &saver.numbers);
    td_codecs_free(&saver.codecs);
    return status == TIDE_OK ? saver.writer.status : status;
}
