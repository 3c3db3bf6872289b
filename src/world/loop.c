// Runs a loop's spans and roster as batches. split.c shares them among threads.
#include "query/linked.h"
#include "world/query.h"

// A thread is worth waking for about this many entities.
enum { ENTITIES_FOR_A_WORKER = 1024 };

// A batch of plain arrays this long is better than a gathered one.
enum { LONG_BATCH = 32 };

// The value of `done` after tide_batch_fail, until the callback sets it.
static const size_t UNTOLD = SIZE_MAX;

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

void tide_batch_fail(tide_batch *batch, const char *format, ...) {
    td_loop *loop = (td_loop *)batch;
    va_list arguments;
    va_start(arguments, format);
    if (!loop->error) {
        td_vfail(&batch->world->heap, TIDE_FAILED, format, arguments);
    } else if (!loop->error->happened) {
        td_heap_lock(&batch->world->heap); // an argument may be the world's message
        if (vsnprintf(loop->error->message, TD_MESSAGE_SIZE, format, arguments) < 0) loop->error->message[0] = '\0';
        td_heap_unlock(&batch->world->heap);
        loop->error->happened = true;
        loop->error->share = batch->share;
    }
    va_end(arguments);
    if (loop->status == TIDE_OK || !loop->error) loop->status = TIDE_FAILED;
    batch->limit = 0;
    if (loop->remainder && batch->done == batch->count) batch->done = UNTOLD;
}

// How many of the next `most` entries are up to date. After a change they must be checked. The check looks only a
// little further ahead than the callback got last time, so a loop that makes a change in each row stays linear.
static inline size_t current_entries(const td_loop *loop, size_t first, size_t most) {
    if (!loop->disturbed) return most;
    return td_roster_current(loop->roster, loop->filter, &loop->batch.world->state, first, least(most, loop->window));
}

size_t tide_batch_resume(tide_batch *batch, size_t row) {
    td_loop *loop = (td_loop *)batch;
    if (row >= batch->count) return batch->limit = batch->count;
    if (loop->status != TIDE_OK) return row;
    if (loop->chunk) {
        uint32_t end = loop->offset + (uint32_t)batch->count;
        return batch->limit = td_bit_find(loop->chunk->stale, loop->offset + (uint32_t)row, end, true) - loop->offset;
    }
    if (!loop->reach) return batch->limit;
    loop->window = 2 * (row > loop->resumed ? row - loop->resumed : 0) + 1;
    loop->resumed = row;
    return batch->limit = row + current_entries(loop, loop->entry + row, batch->count - row);
}

// A batch of several entries may hold loose rows, which must not be given to other entities while it runs.
static void pin(td_loop *loop, bool pinned) {
    const td_state *state = &loop->batch.world->state;
    if (loop->pinned == pinned || loop->batch.world->read_only) return;
    loop->pinned = pinned;
    for (uint32_t i = 0; i < loop->filter->column_count; i++) {
        td_pool *pool = td_pool_of(state, loop->filter->terms[i].type);
        pool->pins = pinned ? pool->pins + 1 : pool->pins - 1;
        if (!pool->pins) pool->held = 0;
    }
}

bool tide_batch_gather(tide_batch *batch) {
    td_loop *loop = (td_loop *)batch;
    if (!batch->scattered || batch->limit < batch->count) return false;
    batch->scattered = false;
    if (loop->chunk) {
        loop->filter->gathers = true; // so the next run will have a roster, if this one has many such batches
        return false;
    }
    size_t count = current_entries(loop, loop->entry, loop->reach);
    if (count <= batch->count) return false;
    for (uint32_t i = 0; i < loop->filter->column_count; i++)
        loop->rows[i] = td_roster_rows(loop->roster, i) + loop->entry;
    batch->rows = loop->rows;
    batch->count = batch->limit = batch->done = count;
    pin(loop, true);
    return true;
}

// Journals all that marking these rows of one page may change, so that it can be undone.
static bool keep_marks(tide_batch *batch, const td_pool *pool, uint32_t row, size_t count) {
    td_page *page = td_pool_page(pool, row);
    td_marks *marks = page->marks;
    uint32_t offset = td_row_offset(row), word = offset / 64, words = (uint32_t)(offset + count - 1) / 64 + 1 - word;
    return td_loop_keep(batch, &page->newest, &page->newest, sizeof page->newest) &&
           td_loop_keep(batch, &marks->newest[word], &marks->newest[word], words * sizeof *marks->newest) &&
           td_loop_keep(batch, &marks->recent[word], &marks->recent[word], words * sizeof *marks->recent) &&
           td_loop_keep(batch, &marks->rows[offset], &marks->rows[offset], count * sizeof *marks->rows);
}

static void note_moved_rows(tide_batch *batch, size_t column, size_t row, size_t count) {
    td_moves *moves = &batch->world->moves;
    if (row >= batch->count || !count) return;
    if (batch->parallel) {
        if (!td_atomic_get(&moves->missed)) td_atomic_set(&moves->missed, true);
    } else if (((const td_loop *)batch)->filter->terms[column].via) {
        for (size_t i = row, end = row + least(count, batch->count - row); i < end; i++)
            td_moves_note(moves, &(tide_entity){tide_batch_owner(batch, column, i)}, 1);
    } else {
        td_moves_note(moves, batch->entities + row, least(count, batch->count - row));
    }
}

tide_entity tide_batch_owner(const tide_batch *batch, size_t column, size_t row) {
    const td_loop *loop = (const td_loop *)batch;
    if (column >= loop->filter->column_count || row >= batch->count) return 0;
    if (!loop->filter->terms[column].via) return batch->entities[row];
    if (!loop->reach) return loop->owners[column];
    return loop->roster->owners.items[column * loop->roster->entities.count + loop->entry + row];
}

bool tide_batch_mark(tide_batch *batch, size_t column, size_t row, size_t count) {
    const td_loop *loop = (td_loop *)batch;
    td_state *state = &batch->world->state;
    td_pool *pool = column < loop->filter->column_count ? td_pool_of(state, loop->filter->terms[column].type) : NULL;
    bool followed = pool && td_moves_follow(&batch->world->moves, pool->type->id);
    if (followed) note_moved_rows(batch, column, row, count);
    if (!pool || !pool->tracked) return followed;
    if (!batch->columns[column] || row >= batch->count || !count) return true;
    size_t end = row + least(count, batch->count - row);
    if (loop->chunk) {
        uint32_t first = loop->chunk->rows[loop->filter->sources.items[loop->sources + column].index] + loop->offset;
        if (loop->journal && !keep_marks(batch, pool, first + (uint32_t)row, end - row)) return true;
        for (size_t i = row; i < end; i++) td_pool_touch(pool, first + (uint32_t)i, state->clock.tick);
        return true;
    }
    TD_ASSERT(!loop->journal);
    for (size_t i = row; i < end; i++) {
        tide_entity owner = tide_batch_owner(batch, column, i);
        if (loop->disturbed && !tide_has_id(batch->world, owner, pool->type->id)) continue;
        td_pool_touch(pool, td_pool_row(pool, td_slot(owner)), state->clock.tick);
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

// The last of the `done` rows is the one that failed. If the callback has not set `done`, no row counts as finished.
static void note_unfinished(td_loop *loop, size_t done) {
    tide_batch *batch = &loop->batch;
    size_t finished = loop->status == TIDE_FAILED && batch->done != UNTOLD ? done - 1 : 0;
    if (loop->error && loop->status == TIDE_FAILED) {
        td_remainder_add(batch->world, loop->remainder, batch->entities + finished, done - finished);
    } else if (!loop->stopped) {
        loop->stopped = batch->entities + finished;
    }
}

// The uncommon work after a callback returns. A query may have started to track one of the types during the batch.
static TD_NOINLINE void close_batch(td_loop *loop, size_t done) {
    uint64_t marks = loop->disturbed ? loop->filter->marks : loop->marks;
    for (uint32_t i = 0; marks >> i; i++)
        if (marks >> i & 1) tide_batch_mark(&loop->batch, i, 0, done);
    if (loop->remainder && loop->status != TIDE_OK) note_unfinished(loop, done);
    if (loop->error && loop->status == TIDE_FAILED) loop->status = TIDE_OK;
}

// Returns how many rows the callback dealt with: at least one, so that every loop ends.
static inline uint32_t call(td_loop *loop, size_t count) {
    tide_batch *batch = &loop->batch;
    batch->count = batch->limit = batch->done = count;
    loop->each(batch);
    size_t done = batch->done > batch->count ? batch->count : batch->done ? batch->done : 1;
    if (TD_UNLIKELY(loop->marks || loop->disturbed || loop->status != TIDE_OK)) close_batch(loop, done);
    loop->visited += done;
    return (uint32_t)done;
}

static TD_NOINLINE void visit_entity(td_loop *loop, const tide_entity *listed) {
    tide_entity entity = *listed;
    const td_state *state = &loop->batch.world->state;
    const td_filter *filter = loop->filter;
    const td_record *record = td_record_of(&state->entities, entity);
    if (!record || !td_filter_matches(filter, state, record, td_slot(entity))) return;
    for (uint32_t i = 0; i < filter->column_count; i++) {
        const td_pool *pool = td_pool_of(state, filter->terms[i].type);
        loop->owners[i] = td_term_owner(filter->terms[i], state, entity);
        uint32_t row = td_pool_row(pool, td_slot(loop->owners[i]));
        loop->batch.columns[i] = row ? td_pool_value(pool, row) : NULL;
    }
    loop->chunk = NULL;
    loop->reach = 0;
    loop->single = entity;
    loop->batch.entities = &loop->single;
    loop->batch.scattered = false;
    call(loop, 1);
    if (loop->stopped) loop->stopped = listed;
}

// Also prefetches the record of the pool's next page, which is likely to be the next chunk's.
static inline void *column_at(const td_chunk *chunk, uint32_t index, uint32_t offset) {
    if (index == TD_NO_POOL) return NULL;
    const td_pool *pool = chunk->cluster->pools[index];
    TD_PREFETCH(td_pool_page(pool, chunk->rows[index]) + 1);
    return td_pool_value(pool, chunk->rows[index] + offset);
}

// Runs one batch over places of a chunk. Returns the offset that the callback got to.
static inline uint32_t visit_places(td_loop *loop, td_span span, uint32_t from, uint32_t to) {
    const td_source_column *sources = loop->filter->sources.items + span.sources;
    uint32_t count = loop->filter->column_count;
    if (span.chunk->start || from) {
        for (uint32_t i = 0; i < count; i++) loop->batch.columns[i] = column_at(span.chunk, sources[i].index, from);
    } else {
        for (uint32_t i = 0; i < count; i++) loop->batch.columns[i] = sources[i].first;
    }
    loop->chunk = span.chunk;
    loop->offset = from;
    loop->sources = span.sources;
    loop->batch.entities = span.chunk->entities + from;
    return from + call(loop, to - from);
}

// The rest of a span, once the callback has stopped short or an entity has changed.
static TD_NOINLINE void visit_rest(td_loop *loop, td_span span, uint32_t from) {
    while (from < span.to && loop->status == TIDE_OK) {
        uint32_t to = span.chunk->stale_count ? td_bit_find(span.chunk->stale, from, span.to, true) : span.to;
        if (to == from) {
            visit_entity(loop, &span.chunk->entities[from++]);
        } else {
            from = visit_places(loop, span, from, to);
        }
    }
}

// By index, since a nested loop may move the array.
void td_loop_visit_spans(td_loop *loop, size_t first, size_t end) {
    const td_spans *spans = &loop->batch.world->spans;
    // The first of many batches asks whether the callback can gather.
    loop->batch.scattered = end - first > 1 && !loop->filter->gathers && !loop->batch.parallel;
    for (size_t i = first; i < end && loop->status == TIDE_OK; i++) {
        td_span span = spans->items[i];
        uint32_t from = loop->disturbed ? span.from : visit_places(loop, span, span.from, span.to);
        if (TD_UNLIKELY(from < span.to)) visit_rest(loop, span, from);
    }
}

// Whether entries from this one on may be joined into arrays, for a callback that does not gather. Such a callback runs
// all of a batch even if its entities change, so where batches end affects the game. That must not depend on where
// dirty entities' values happen to lie, which a save does not record.
static bool may_join(const td_loop *loop, tide_entity entity) {
    const tide_world *world = loop->batch.world;
    const td_filter *filter = loop->filter;
    if (filter->parents_first) return false;
    if (!filter->writes && !world->stepping) return true;
    if (filter->order) return false;
    return !(world->state.entities.records.items[td_slot(entity)].stamp & TD_DIRTY);
}

void td_loop_visit_roster(td_loop *loop, size_t first, size_t end) {
    const td_roster *roster = loop->roster;
    tide_batch *batch = &loop->batch;
    for (size_t at = first, reached = first; at < end && loop->status == TIDE_OK;) {
        const tide_entity *entity = &roster->entities.items[at];
        size_t count = current_entries(loop, at, 1);
        if (!count) {
            visit_entity(loop, entity);
            at++;
            continue;
        }
        if (at >= reached) reached = at + td_roster_reach(roster, at);
        size_t reach = reached - at;
        if (reach > 1 && may_join(loop, *entity))
            count =
                current_entries(loop, at, td_roster_adjacent(roster, loop->filter, &batch->world->state, at, reach));
        for (uint32_t i = 0; i < loop->filter->column_count; i++) batch->columns[i] = td_roster_rows(roster, i)[at];
        loop->chunk = NULL;
        loop->entry = at;
        loop->reach = reach;
        loop->resumed = 0;
        batch->entities = entity;
        batch->scattered = count < LONG_BATCH && count < reach;
        if (count > 1) pin(loop, true);
        size_t done = call(loop, count);
        if (loop->pinned) pin(loop, false);
        batch->rows = NULL;
        loop->window = 2 * done + 2;
        at += done;
    }
}

// `batch.columns` is not cleared, since it is large and few of its entries are used.
void td_loop_start(td_loop *loop, tide_query *query, const td_loop_desc *desc, const td_roster *roster) {
    tide_batch *batch = &loop->batch;
    batch->world = query->world;
    batch->context = desc->context;
    batch->dt = desc->dt;
    batch->event = desc->event;
    batch->event_number = desc->event_number;
    batch->worker = batch->share = 0;
    batch->parallel = batch->scattered = false;
    batch->rows = NULL;
    loop->filter = &query->filter;
    loop->outer = query->world->loop;
    loop->each = desc->each;
    loop->roster = roster;
    loop->commands = NULL;
    loop->error = NULL;
    loop->journal = NULL;
    loop->remainder = desc->remainder;
    loop->stopped = NULL;
    loop->chunk = NULL;
    loop->visited = loop->marks = 0;
    loop->window = LONG_BATCH;
    loop->status = TIDE_OK;
    loop->disturbed = loop->pinned = loop->halted = false;
    for (uint32_t i = 0; query->filter.marks >> i; i++)
        if (td_pool_of(&query->world->state, query->filter.terms[i].type)->tracked ||
            td_moves_follow(&query->world->moves, query->filter.terms[i].type))
            loop->marks |= query->filter.marks & UINT64_C(1) << i;
}

TD_NOINLINE tide_status td_apply_commands(tide_world *world, tide_commands *commands, tide_status status) {
    char message[TD_MESSAGE_SIZE];
    if (status != TIDE_OK) memcpy(message, world->heap.message, sizeof message);
    tide_status applied = td_commands_apply(commands);
    td_commands_free(commands);
    return status == TIDE_OK ? applied : td_fail(&world->heap, status, "%s", message);
}

tide_status td_loop_finish(td_loop *loop, tide_status status, size_t *visited) {
    *visited += loop->visited;
    if (status == TIDE_OK) status = loop->status;
    return loop->commands ? td_apply_commands(loop->batch.world, loop->commands, status) : status;
}

static inline tide_status run_here(tide_query *query, const td_loop_desc *desc, const td_listing *listing,
                                   td_first_error *error, size_t *visited) {
    tide_world *world = query->world;
    td_loop loop;
    td_loop_start(&loop, query, desc, listing->roster);
    if (desc->remainder) desc->remainder->everything = false;
    loop.error = error;
    world->loop = &loop;
    world->read_only = desc->read_only;
    if (desc->target) visit_entity(&loop, &desc->target);
    if (listing->first < listing->end) td_loop_visit_spans(&loop, listing->first, listing->end);
    if (listing->roster) td_loop_visit_roster(&loop, 0, listing->roster->entities.count);
    world->read_only = false;
    world->loop = loop.outer;
    if (TD_UNLIKELY(loop.stopped)) td_remainder_add_rest(world, desc->remainder, listing, loop.stopped);
    bool failed = error && error->happened && loop.status == TIDE_OK;
    return td_loop_finish(&loop, failed ? td_fail(&world->heap, TIDE_FAILED, "%s", error->message) : TIDE_OK, visited);
}

// This is a separate function so that other loops, which may nest deeply, have no message buffer on their stack.
static TD_NOINLINE tide_status run_read_only(tide_query *query, const td_loop_desc *desc, const td_listing *listing,
                                             size_t *visited) {
    td_first_error error;
    error.happened = false;
    return run_here(query, desc, listing, &error, visited);
}

tide_status td_loop_run(tide_query *query, const td_loop_desc *desc, size_t *visited) {
    tide_world *world = query->world;
    td_filter *filter = &query->filter;
    td_listing listing = {world->spans.count, world->spans.count, NULL, 0};
    if (filter->writes) TD_TRY(td_before_change(world));
    // A transaction's backup, or code that a binding's `begin` ran, may have outdated the query since it was prepared.
    TD_TRY(td_query_prepare(query));
    if (!desc->target) {
        TD_TRY(td_listing_begin(&listing, &world->spans, filter, &world->state, desc->since, SIZE_MAX));
        if (!listing.count) return TIDE_OK;
    }
    tide_status status = listing.roster ? td_roster_locate(listing.roster, filter, &world->state) : TIDE_OK;
    size_t workers =
        desc->may_split && !filter->parents_first && !filter->order ? listing.count / ENTITIES_FOR_A_WORKER : 1;
    workers = filter->linked && td_filter_shares_values(filter) ? 1 : least(workers, world->threads);
    world->busy++;
    if (desc->read_only) world->moves.writers = filter;
    if (status == TIDE_OK)
        status = workers > 1       ? td_loop_split(query, desc, &listing, workers, visited)
                 : desc->read_only ? run_read_only(query, desc, &listing, visited)
                                   : run_here(query, desc, &listing, NULL, visited);
    world->moves.writers = NULL;
    world->busy--;
    td_listing_end(&listing, &world->spans, &world->heap);
    return status;
}
