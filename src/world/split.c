// Runs a loop on several threads, with the outcome that it would have on one.
//
// The loop is cut into shares, which workers take in order as they come free, since neither cores nor entities are all
// equally fast. A share has whole chunks, so no two mark the same page. Each has its own commands, which are in
// iteration order when they are applied one share after another.
#include "base/threads.h"
#include "world/query.h"

#include <fenv.h>

enum { SHARES_FOR_A_WORKER = 8 };

// A *journal* holds the bytes that one worker has overwritten, oldest first. Each range is followed by its description.
typedef struct td_journal {
    _Alignas(64) TD_ARRAY(char) bytes;
} td_journal;

typedef struct entry {
    void *address;
    size_t size, share;
} entry;

// A *share* is one piece of work: a range of spans, and then a range of the roster's entries.
typedef struct share {
    size_t first, end;
    size_t first_entry, end_entry;
    size_t visited;
    tide_commands *commands;
} share;

// Aligned so that two threads do not write to one cache line.
typedef struct worker {
    _Alignas(64) td_loop loop;
    share shares[SHARES_FOR_A_WORKER]; // stored here, but any worker may take them
    td_first_error error;
    td_remainder remainder;
} worker;

typedef struct split {
    worker *workers;
    td_journal *journals; // NULL unless the loop may be halted
    size_t share_count;
    fenv_t mode;     // the caller's rounding, and its treatment of tiny numbers
    td_atomic taken; // counts the shares taken; worker N begins with share N
    td_atomic last;  // the first share that stopped, or `share_count`; later ones are undone
} split;

bool td_loop_keep(tide_batch *batch, void *address, const void *old, size_t size) {
    td_loop *loop = (td_loop *)batch;
    td_journal *journal = loop->journal;
    if (!journal) return true;
    entry kept = {address, size, batch->share};
    if (!TD_RESERVE(&batch->world->heap, journal->bytes, journal->bytes.count + size + sizeof kept)) {
        loop->status = TIDE_NO_MEMORY;
        return false;
    }
    char *end = journal->bytes.items + journal->bytes.count;
    td_copy_small(end, old, size);
    memcpy(end + size, &kept, sizeof kept);
    journal->bytes.count += size + sizeof kept;
    return true;
}

void td_loop_halt(tide_batch *batch, size_t row) {
    td_loop *loop = (td_loop *)batch;
    loop->halted = loop->status == TIDE_OK;
    if (loop->halted) loop->status = TIDE_ABSENT;
    if (loop->halted && loop->remainder) loop->stopped = batch->entities + row;
}

// Puts back what the shares after `last` overwrote.
static void undo(td_journal *journal, size_t last) {
    while (journal->bytes.count) {
        entry kept;
        memcpy(&kept, journal->bytes.items + journal->bytes.count - sizeof kept, sizeof kept);
        if (kept.share <= last) break;
        journal->bytes.count -= kept.size + sizeof kept;
        memcpy(kept.address, journal->bytes.items + journal->bytes.count, kept.size);
    }
    journal->bytes.count = 0;
}

void td_journals_free(tide_world *world) {
    for (unsigned i = 0; world->journals && i < world->threads; i++) TD_RELEASE(&world->heap, world->journals[i].bytes);
    td_free_aligned(&world->heap, world->journals, world->threads * sizeof(td_journal), _Alignof(td_journal));
    world->journals = NULL;
}

static share *share_at(const split *s, size_t index) {
    return &s->workers[index / SHARES_FOR_A_WORKER].shares[index % SHARES_FOR_A_WORKER];
}

static void stop_after(split *s, size_t index) {
    for (size_t last; index < (last = td_atomic_get(&s->last));) td_atomic_replace(&s->last, last, index);
}

static void run_worker(void *data, size_t index) {
    split *s = data;
    td_loop *loop = &s->workers[index].loop;
    fenv_t own;
    fegetenv(&own);
    fesetenv(&s->mode);
    for (size_t next = index; next < td_atomic_get(&s->last); next = td_atomic_add(&s->taken, 1) - 1) {
        share *mine = share_at(s, next);
        loop->batch.share = (unsigned)next;
        loop->journal = s->journals && next ? &s->journals[index] : NULL;
        td_loop_visit_spans(loop, mine->first, mine->end);
        td_loop_visit_roster(loop, mine->first_entry, mine->end_entry);
        mine->commands = loop->commands;
        mine->visited = loop->visited;
        loop->commands = NULL;
        loop->visited = 0;
        if (loop->status != TIDE_OK) stop_after(s, next);
    }
    loop->journal = NULL;
    fesetenv(&own);
}

// A roster's entries may lie in any page, so threads share them only if no written column has change marks.
static size_t entries_to_share(const tide_query *query, const td_roster *roster) {
    for (uint32_t i = 0; i < query->filter.column_count; i++) {
        td_term term = query->filter.terms[i];
        if (td_term_writes(term) && td_pool_of(&query->world->state, term.type)->tracked) return 0;
    }
    return roster ? roster->entities.count : 0;
}

// Shares shrink towards the end, so that the workers finish together. No batch of a roster crosses a multiple of
// TD_PAGE_ROWS, so cutting it there leaves its batches as they are on one thread.
static void divide(const split *s, const td_span *spans, const td_listing *listing, size_t entries) {
    size_t at = listing->first, next_entry = 0;
    uint64_t total = listing->count - (listing->roster ? listing->roster->entities.count : 0) + entries;
    uint64_t left = total, count = s->share_count;
    for (uint64_t i = 0; i < count; i++) {
        share *next = share_at(s, i);
        uint64_t rest = count - 1 - i, leave = total * rest * rest / (count * count);
        *next = (share){.first = at, .first_entry = next_entry};
        for (; at < listing->end; at++) {
            bool same_chunk = at > next->first && spans[at].chunk == spans[at - 1].chunk;
            if (!same_chunk && left <= leave) break;
            left -= (uint64_t)(spans[at].to - spans[at].from);
        }
        while (at == listing->end && left > leave) {
            size_t size = left < TD_PAGE_ROWS ? (size_t)left : TD_PAGE_ROWS;
            next_entry += size;
            left -= size;
        }
        next->end = at;
        next->end_entry = next_entry;
    }
}

// The error that a loop on one thread would have met first.
static tide_status first_error(tide_world *world, const split *s, size_t count) {
    const td_first_error *first = NULL;
    for (size_t i = 0; i < count; i++) {
        td_loop *loop = &s->workers[i].loop;
        if (loop->halted || loop->batch.share > td_atomic_get(&s->last)) loop->status = TIDE_OK;
        if (loop->status != TIDE_OK) return loop->status;
        if (loop->error && loop->error->happened && (!first || loop->error->share < first->share)) first = loop->error;
    }
    return first ? td_fail(&world->heap, TIDE_FAILED, "%s", first->message) : TIDE_OK;
}

// Gathers the rows that failed in a loop that goes on after an error, and all from where the first share stopped.
static void gather_remainder(tide_world *world, worker *workers, size_t count, const td_listing *listing,
                             td_remainder *remainder) {
    const td_loop *first = NULL;
    remainder->everything = false;
    for (worker *each = workers; each < workers + count; each++) {
        td_remainder_add(world, remainder, each->remainder.entities.items, each->remainder.entities.count);
        remainder->everything |= each->remainder.everything;
        TD_RELEASE(&world->heap, each->remainder.entities);
        if (each->loop.stopped && (!first || each->loop.batch.share < first->batch.share)) first = &each->loop;
    }
    if (first) td_remainder_add_rest(world, remainder, listing, first->stopped);
}

static tide_status reserve(tide_world *world, bool journals) {
    if (!world->jobs.run && !world->workers) world->workers = td_workers_new(&world->heap, world->threads - 1);
    if (!world->jobs.run && !world->workers) return TIDE_NO_MEMORY;
    if (!journals || world->journals) return TIDE_OK;
    size_t size = world->threads * sizeof(td_journal);
    world->journals = td_alloc_aligned(&world->heap, size, _Alignof(td_journal));
    if (world->journals) memset(world->journals, 0, size);
    return world->journals ? TIDE_OK : TIDE_NO_MEMORY;
}

tide_status td_loop_split(tide_query *query, const td_loop_desc *desc, const td_listing *listing, size_t count,
                          size_t *visited) {
    tide_world *world = query->world;
    TD_TRY(reserve(world, !desc->read_only));
    worker *workers = td_alloc_aligned(&world->heap, count * sizeof *workers, _Alignof(worker));
    if (!workers) return TIDE_NO_MEMORY;
    size_t shares = count * SHARES_FOR_A_WORKER, entries = entries_to_share(query, listing->roster);
    split s = {workers, desc->read_only ? NULL : world->journals, shares, .taken = {count}, .last = {shares}};
    fegetenv(&s.mode);
    divide(&s, world->spans.items, listing, entries);
    for (size_t i = 0; i < count; i++) {
        td_loop *loop = &workers[i].loop;
        td_loop_start(loop, query, desc, listing->roster);
        loop->batch.worker = (unsigned)i;
        loop->batch.parallel = true;
        loop->error = desc->read_only ? &workers[i].error : NULL;
        workers[i].error.happened = false;
        workers[i].remainder = (td_remainder){0};
        if (desc->remainder) loop->remainder = &workers[i].remainder;
    }
    world->read_only = world->heap.shared = true;
    if (world->jobs.run) {
        world->jobs.run(world->jobs.context, run_worker, &s, count);
    } else {
        td_workers_run(world->workers, run_worker, &s, count);
    }
    if (listing->roster && td_atomic_get(&s.last) == shares) {
        workers[0].loop.batch.share = (unsigned)shares;
        td_loop_visit_roster(&workers[0].loop, entries, listing->roster->entities.count);
    }
    world->read_only = world->heap.shared = false;
    if (td_atomic_replace(&world->moves.missed, true, false)) td_moves_lose(&world->moves);

    for (size_t i = 0; s.journals && i < count; i++) undo(&s.journals[i], td_atomic_get(&s.last));
    if (desc->remainder) gather_remainder(world, workers, count, listing, desc->remainder);
    tide_status status = first_error(world, &s, count);
    for (size_t i = 0; i < shares; i++) {
        const share *done = share_at(&s, i);
        if (i <= td_atomic_get(&s.last)) *visited += done->visited;
        if (done->commands && i > td_atomic_get(&s.last)) td_commands_free(done->commands);
        if (done->commands && i <= td_atomic_get(&s.last)) status = td_apply_commands(world, done->commands, status);
    }
    status = td_loop_finish(&workers[0].loop, status, visited);
    td_free_aligned(&world->heap, workers, count * sizeof *workers, _Alignof(worker));
    return status;
}
