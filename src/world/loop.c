// Runs a loop's spans as batches, on one thread or several.
#include "base/threads.h"
#include "world/query.h"

// A thread is worth waking for about this many entities.
enum { ENTITIES_FOR_A_WORKER = 1024 };

// Workers take shares as they come free, since neither cores nor entities are all equally fast.
enum { SHARES_FOR_A_WORKER = 8 };

void tide_batch_fail(tide_batch *batch, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ((td_loop *)batch)->status = td_vfail(&batch->world->heap, TIDE_FAILED, format, arguments);
    va_end(arguments);
    batch->limit = 0;
}

size_t tide_batch_resume(tide_batch *batch, size_t row) {
    const td_loop *loop = (td_loop *)batch;
    if (row >= batch->count) return batch->limit = batch->count;
    if (loop->status != TIDE_OK) return row;
    if (!loop->chunk) return batch->limit;
    uint32_t end = loop->offset + (uint32_t)batch->count;
    return batch->limit = td_bit_find(loop->chunk->stale, loop->offset + (uint32_t)row, end, true) - loop->offset;
}

bool tide_batch_mark(tide_batch *batch, size_t column, size_t row, size_t count) {
    const td_loop *loop = (td_loop *)batch;
    td_state *state = &batch->world->state;
    td_pool *pool = column < loop->filter->column_count ? td_pool_of(state, loop->filter->terms[column].type) : NULL;
    if (!pool || !pool->tracked) return false;
    if (!batch->columns[column] || row >= batch->count || !count) return true;
    if (count > batch->count - row) count = batch->count - row;
    if (loop->chunk) {
        uint32_t first = loop->chunk->rows[loop->filter->pools.items[loop->pools + column]] + loop->offset;
        for (size_t i = row; i < row + count; i++) td_pool_touch(pool, first + (uint32_t)i, state->clock.tick);
    } else if (tide_has_id(batch->world, loop->single, pool->type->id)) {
        td_pool_touch(pool, td_pool_row(pool, td_slot(loop->single)), state->clock.tick);
    }
    return true;
}

tide_commands *tide_batch_commands(tide_batch *batch) {
    td_loop *loop = (td_loop *)batch;
    if (!loop->commands) loop->commands = td_commands_new(batch->world);
    if (loop->commands) return loop->commands;
    loop->status = TIDE_NO_MEMORY;
    batch->limit = 0;
    return NULL;
}

// Returns how many rows the callback dealt with: at least one, so that every loop ends.
static inline uint32_t call(td_loop *loop, tide_batch_fn each, size_t count) {
    tide_batch *batch = &loop->batch;
    const td_filter *filter = loop->filter;
    batch->count = batch->limit = batch->done = count;
    each(batch);
    size_t done = batch->done > count ? count : batch->done ? batch->done : 1;
    for (uint32_t i = 0; filter->marks >> i; i++) {
        const td_pool *pool = filter->marks >> i & 1 ? td_pool_of(&batch->world->state, filter->terms[i].type) : NULL;
        if (pool && TD_UNLIKELY(pool->tracked)) tide_batch_mark(batch, i, 0, done);
    }
    loop->visited += done;
    return (uint32_t)done;
}

static void visit_entity(td_loop *loop, tide_batch_fn each, tide_entity entity) {
    const td_state *state = &loop->batch.world->state;
    const td_filter *filter = loop->filter;
    const td_record *record = td_record_of(&state->entities, entity);
    if (!record || !td_filter_accepts(filter, td_archetype_of(state, record))) return;
    for (uint32_t i = 0; i < filter->column_count; i++) {
        const td_pool *pool = td_pool_of(state, filter->terms[i].type);
        uint32_t row = pool ? td_pool_row(pool, td_slot(entity)) : 0;
        loop->batch.columns[i] = row ? td_pool_value(pool, row) : NULL;
    }
    loop->chunk = NULL;
    loop->single = entity;
    loop->batch.entities = &loop->single;
    call(loop, each, 1);
}

// The next chunk's page is likely to be the next of its pool.
static inline void *column_at(const td_chunk *chunk, uint32_t index, uint32_t offset) {
    const td_pool *pool = chunk->cluster->pools[index];
    TD_PREFETCH(td_pool_page(pool, chunk->rows[index]) + 1);
    return td_pool_value(pool, chunk->rows[index] + offset);
}

static void visit_span(td_loop *loop, tide_batch_fn each, td_span span) {
    td_chunk *chunk = span.chunk;
    if (!chunk) {
        visit_entity(loop, each, span.entity);
        return;
    }
    for (uint32_t from = span.from; from < span.to && loop->status == TIDE_OK;) {
        uint32_t to = chunk->stale_count ? td_bit_find(chunk->stale, from, span.to, true) : span.to;
        if (to == from) {
            visit_entity(loop, each, chunk->entities[from++]);
            continue;
        }
        const uint32_t *indices = loop->filter->pools.items + span.pools;
        for (uint32_t i = 0, count = loop->filter->column_count; i < count; i++)
            loop->batch.columns[i] = indices[i] == TD_NO_POOL ? NULL : column_at(chunk, indices[i], from);
        loop->chunk = chunk;
        loop->offset = from;
        loop->pools = span.pools;
        loop->batch.entities = chunk->entities + from;
        from += call(loop, each, to - from);
    }
}

// By index, since a nested loop may move the array.
static void visit_spans(td_loop *loop, tide_batch_fn each, size_t first, size_t end) {
    for (size_t i = first; i < end && loop->status == TIDE_OK; i++) {
        const td_span *span = &loop->batch.world->spans.items[i];
        if (i + 1 < end && span[1].chunk) {
            TD_PREFETCH(&span[1].chunk->cluster);
            TD_PREFETCH(span[1].chunk->rows);
        }
        visit_span(loop, each, *span);
    }
}

// The columns are left as they are, since there are many and few are used.
static void start(td_loop *loop, tide_query *query, const td_loop_desc *desc) {
    tide_batch *batch = &loop->batch;
    batch->world = query->world;
    batch->context = desc->context;
    batch->dt = desc->dt;
    batch->event = desc->event;
    batch->event_number = desc->event_number;
    batch->worker = batch->share = 0;
    batch->parallel = false;
    loop->filter = &query->filter;
    loop->outer = query->world->loop;
    loop->commands = NULL;
    loop->visited = 0;
    loop->status = TIDE_OK;
}

static TD_NOINLINE tide_status apply_commands(tide_world *world, tide_commands *commands, tide_status status) {
    char message[TD_MESSAGE_SIZE];
    if (status != TIDE_OK) memcpy(message, world->heap.message, sizeof message);
    tide_status applied = td_commands_apply(commands);
    td_commands_free(commands);
    return status == TIDE_OK ? applied : td_fail(&world->heap, status, "%s", message);
}

// `status` is the loop's first error so far, which stays the one reported.
static tide_status finish(td_loop *loop, tide_status status, size_t *visited) {
    *visited += loop->visited;
    if (status == TIDE_OK) status = loop->status;
    return loop->commands ? apply_commands(loop->batch.world, loop->commands, status) : status;
}

// A stretch of whole chunks, so no two mark the same page, and their commands are in order as they are.
typedef struct share {
    size_t first, end;
    tide_commands *commands;
} share;

// Aligned so that two threads do not write to one cache line.
typedef struct worker {
    _Alignas(64) td_loop loop;
    share shares[SHARES_FOR_A_WORKER]; // stored here, but any worker may take them
} worker;

typedef struct split {
    worker *workers;
    tide_batch_fn each;
    size_t share_count;
    atomic_size_t taken; // each worker begins with the share of its own number
} split;

static share *share_at(const split *s, size_t index) {
    return &s->workers[index / SHARES_FOR_A_WORKER].shares[index % SHARES_FOR_A_WORKER];
}

static void run_worker(void *data, size_t index) {
    split *s = data;
    td_loop *loop = &s->workers[index].loop;
    for (size_t next = index; loop->status == TIDE_OK && next < s->share_count; next = s->taken++) {
        share *mine = share_at(s, next);
        loop->batch.share = (unsigned)next;
        visit_spans(loop, s->each, mine->first, mine->end);
        mine->commands = loop->commands;
        loop->commands = NULL;
    }
}

// Returns where the loose entities begin. They may lie in any page; they come last, and are left for the calling
// thread. Shares shrink towards the end, so that the workers finish together.
static size_t divide(const split *s, const td_spans *spans, size_t first, size_t entities) {
    size_t at = first;
    uint64_t left = entities, count = s->share_count;
    for (uint64_t i = 0; i < count; i++) {
        size_t begin = at;
        uint64_t rest = count - 1 - i, leave = entities * rest * rest / (count * count);
        for (; at < spans->count && spans->items[at].chunk; at++) {
            bool same_chunk = at > begin && spans->items[at].chunk == spans->items[at - 1].chunk;
            if (!same_chunk && left <= leave) break;
            left -= td_span_size(&spans->items[at]);
        }
        *share_at(s, i) = (share){begin, at, NULL};
    }
    return at;
}

static tide_status run_split(tide_query *query, const td_loop_desc *desc, size_t first, size_t entities, size_t count,
                             size_t *visited) {
    tide_world *world = query->world;
    if (!world->jobs.run && !world->workers) world->workers = td_workers_new(&world->heap, world->threads - 1);
    if (!world->jobs.run && !world->workers) return TIDE_NO_MEMORY;
    worker *workers = td_alloc_aligned(&world->heap, count * sizeof *workers, _Alignof(worker));
    if (!workers) return TIDE_NO_MEMORY;
    split s = {workers, desc->each, count * SHARES_FOR_A_WORKER, count};
    size_t loose = divide(&s, &world->spans, first, entities);
    for (size_t i = 0; i < count; i++) {
        start(&workers[i].loop, query, desc);
        workers[i].loop.batch.worker = (unsigned)i;
        workers[i].loop.batch.parallel = true;
    }
    world->read_only = world->heap.shared = true;
    if (world->jobs.run) {
        world->jobs.run(world->jobs.context, run_worker, &s, count);
    } else {
        td_workers_run(world->workers, run_worker, &s, count);
    }
    workers[0].loop.batch.share = (unsigned)s.share_count;
    visit_spans(&workers[0].loop, desc->each, loose, world->spans.count);
    world->read_only = world->heap.shared = false;

    tide_status status = TIDE_OK;
    for (size_t i = 0; i < count && status == TIDE_OK; i++) status = workers[i].loop.status;
    for (size_t i = 0; i < s.share_count; i++)
        if (share_at(&s, i)->commands) status = apply_commands(world, share_at(&s, i)->commands, status);
    for (size_t i = 0; i < count; i++) status = finish(&workers[i].loop, status, visited);
    td_free_aligned(&world->heap, workers, count * sizeof *workers, _Alignof(worker));
    return status;
}

static tide_status run_here(tide_query *query, const td_loop_desc *desc, size_t first, size_t *visited) {
    tide_world *world = query->world;
    td_loop loop;
    start(&loop, query, desc);
    world->loop = &loop;
    world->read_only = desc->read_only;
    if (desc->target) {
        visit_entity(&loop, desc->each, desc->target);
    } else {
        visit_spans(&loop, desc->each, first, world->spans.count);
    }
    world->read_only = false;
    world->loop = loop.outer;
    return finish(&loop, TIDE_OK, visited);
}

tide_status td_loop_run(tide_query *query, const td_loop_desc *desc, size_t *visited) {
    tide_world *world = query->world;
    size_t first = world->spans.count, entities = 0;
    if (query->filter.writes) TD_TRY(td_before_change(world));
    if (!desc->target)
        TD_TRY(td_spans_add(&world->spans, &query->filter, &world->state, desc->since, SIZE_MAX, &entities));
    size_t workers = desc->may_split && !query->filter.parents_first ? entities / ENTITIES_FOR_A_WORKER : 1;
    if (workers > world->threads) workers = world->threads;
    world->busy++;
    tide_status status =
        workers > 1 ? run_split(query, desc, first, entities, workers, visited) : run_here(query, desc, first, visited);
    world->busy--;
    td_spans_pop(&world->heap, &world->spans, first);
    return status;
}
