// Runs a kernel block by block. A block is computed for all its rows, but only the rows before its first exit are
// stored. The code that handles the exit may change anything, so the later rows are computed again. That next block
// ends at the next row that was seen to exit, so no row is computed much more than twice.
#include "kernel/calls.h"
#include "kernel/search.h"

enum { CACHE_LINE = 64, WIDEN_AFTER = 256 };

// In steps, each of which takes some tens of nanoseconds.
enum { MAX_BLOCK_WORK = 1 << 20, WORK_BETWEEN_PAUSES = 1 << 16 };

// One iteration of a loop costs a block about as much as running several rows in the general tier. The block earns
// credit in iterations that more rows than that take, and spends it in the others. When the credit runs out, the rows
// that are still looping exit.
enum { FIRST_CREDIT = 512 };

static int64_t rows_worth_a_turn(size_t count) { return 2 + (int64_t)count / 10; }

static int64_t count_rows(uint64_t rows) {
    rows -= rows >> 1 & UINT64_C(0x5555555555555555);
    rows = (rows & UINT64_C(0x3333333333333333)) + (rows >> 2 & UINT64_C(0x3333333333333333));
    return (int64_t)(((rows + (rows >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F)) * UINT64_C(0x0101010101010101) >> 56);
}

static size_t padded(size_t size) { return (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE; }

static void spread(tide_executor *executor, const td_step *step) {
    for (; step->op != TD_OP_END; step++) {
        tide_word *words = executor->words + step->to;
        if (step->type == TIDE_WORD_MASK) words->u = words->u ? UINT64_MAX : 0;
        for (int i = 1; step->type != TIDE_WORD_MASK && i < TD_GROUP; i++) words[i] = words[0];
    }
}

static void survey(tide_executor *executor) {
    for (const td_step *step = executor->kernel->body; step->op != TD_OP_END; step++)
        executor->may_exit |= step->op == TIDE_OP_EXIT || step->op == TIDE_OP_REPEAT || step->op == TIDE_OP_SEARCH ||
                              step->op == TIDE_OP_INVOKE;
    for (const td_step *step = executor->kernel->finals; step->op != TD_OP_END; step++) {
        if (step->op != TIDE_OP_PUT && step->op != TD_OP_PUT_PAIR && step->op != TD_OP_ADD_SCALED) continue;
        executor->written |= UINT32_C(1) << step->column;
        executor->strides[step->column] = step->stride;
    }
}

tide_executor *tide_executor_new(const tide_kernel *kernel) {
    size_t head = padded(sizeof(tide_executor)), words = kernel->words * sizeof(tide_word);
    size_t points = kernel->searches ? padded(2 * sizeof(tide_point) * TD_LANES) : 0;
    size_t log = kernel->logs ? padded(sizeof(td_log)) : 0;
    size_t size = head + words + log + (kernel->calls ? padded(sizeof(td_calls)) : 0) + points;
    char *memory = kernel->allocator.allocate(kernel->allocator.context, size, CACHE_LINE);
    if (!memory) return NULL;
    memset(memory, 0, head + words + (kernel->logs ? offsetof(td_log, undo) : 0));
    tide_executor *executor = (tide_executor *)memory;
    executor->kernel = kernel;
    executor->words = (tide_word *)(memory + head);
    executor->log = kernel->logs ? (td_log *)(memory + head + words) : NULL;
    executor->calls = kernel->calls ? memset(memory + head + words + log, 0, offsetof(td_calls, waiting)) : NULL;
    executor->size = size;
    executor->width = TD_LANES;
    for (const td_step *step = kernel->constants; step->op != TD_OP_END; step++)
        executor->words[step->to] = step->immediate;
    spread(executor, kernel->constants);
    survey(executor);
    executor->points = (tide_point *)(memory + size - points);
    if (kernel->searches) td_window_plan(executor);
    return executor;
}

void tide_executor_free(tide_executor *executor) {
    if (!executor) return;
    const tide_allocator *allocator = &executor->kernel->allocator;
    allocator->release(allocator->context, executor, executor->size, CACHE_LINE);
}

// Steps on masks come in long runs, and need no guard. Returns the first step that is not one.
static inline const td_step *run_masks(tide_word *words, const td_step *step) {
    for (; td_op_has(step->op, TIDE_OPS_ON_MASKS); step++)
        words[step->to].i =
            ((words[step->a].i ^ step->flips[0]) & (words[step->b].i ^ step->flips[1])) ^ step->flips[2];
    return step;
}

// Returns how far to go back. The loop's steps leave out the lanes past the last that is still in it.
static size_t repeat_bounded(tide_executor *executor, const td_step *step, uint64_t rows) {
    if (!rows) executor->count = executor->lanes;
    if (!rows) return 0;
    while (!(rows >> (executor->count - 1))) executor->count--;
    executor->work += step->immediate.u;
    return (size_t)step->immediate.u;
}

static inline void run_steps(tide_executor *executor, const td_step *step) {
    tide_word *words = executor->words;
    int64_t credit = FIRST_CREDIT;
    for (;; step++) {
        step = run_masks(words, step);
        uint64_t rows = words[step->guard].u & executor->live;
        if (!rows) {
            if (!executor->live) return;
            step += step->span;
            continue;
        }
        if (step->loop) {
            if (!TD_UNLIKELY(executor->gathered) || !td_run_gathered(executor, step, rows))
                step->loop(executor, step, rows);
            continue;
        }
        tide_word a = words[step->a], *to = &words[step->to];
        switch (step->op) {
        case TIDE_OP_CONSTANT: *to = step->immediate; break;
        case TIDE_OP_COPY: *to = a; break;
        case TIDE_OP_KEEP: to->u = (to->u & ~rows) | (a.u & rows); break;
        case TIDE_OP_PRESENT: to->u = executor->batch->columns[step->column] ? UINT64_MAX : 0; break;
        case TIDE_OP_EXIT: td_exit_rows(executor, rows, step->site); break;
        case TIDE_OP_REPEAT:
            if (step->bounded) {
                step -= repeat_bounded(executor, step, a.u & rows);
                break;
            }
            if (!(a.u & rows)) break;
            credit += count_rows(a.u & rows) - rows_worth_a_turn(executor->lanes);
            executor->work += step->immediate.u;
            if (credit < 0 || executor->work > MAX_BLOCK_WORK) {
                td_exit_rows(executor, a.u & rows, step->site);
                credit = FIRST_CREDIT;
                break;
            }
            step -= step->immediate.u;
            break;
        case TD_OP_END: return;
        default: break;
        }
    }
}

void tide_executor_prepare(tide_executor *executor) {
    executor->live = 1;
    run_steps(executor, executor->kernel->prologue);
}

// An exit on a worker ends the query's loop at that row, as on one thread. Other workers may have passed that row
// already, so a kernel that can exit first has the loop save the values that it will overwrite.
static bool must_keep(const tide_executor *executor) {
    return executor->batch->parallel && executor->may_exit && td_loop_keeps(executor->batch);
}

static bool keep_columns(const tide_executor *executor, size_t row, size_t end) {
    tide_batch *batch = executor->batch;
    TD_EACH_ROW(column, executor->written) {
        size_t stride = executor->strides[column], together = batch->rows ? 1 : end - row;
        for (size_t at = row; batch->columns[column] && at < end; at += together) {
            void *values = tide_batch_value(batch, column, at, stride);
            if (!td_loop_keep(batch, values, values, together * stride)) return false;
        }
    }
    return true;
}

// If memory runs out here the loop fails, and the stores whose old values were not saved cannot be undone.
static void keep_logged(const tide_executor *executor) {
    const td_log *log = executor->log;
    for (const td_undo *undo = log->undo; undo < log->undo + log->undo_count; undo++)
        (void)td_loop_keep(executor->batch, undo->address, &undo->old, undo->size);
}

void td_run_body(tide_executor *executor, size_t row, size_t count) {
    executor->row = row;
    executor->work = 0;
    executor->lanes = executor->count = executor->stop = count;
    executor->live = td_rows_below(count);
    if (executor->kernel->body->op != TD_OP_END) run_steps(executor, executor->kernel->body);
    executor->count = count;
}

void td_run_finals(tide_executor *executor) {
    executor->live = td_rows_below(executor->stop);
    if (executor->live) run_steps(executor, executor->kernel->finals);
}

static void run_block(tide_executor *executor, size_t row, size_t count) {
    td_run_body(executor, row, count);
    if (executor->overflowed) {
        executor->overflowed = false;
        executor->width = count > 1 ? count / 2 : executor->width;
        executor->stop = executor->narrow_blocks = 0;
        executor->live = count > 1 ? UINT64_MAX : 0;
    } else if (executor->width < TD_LANES && ++executor->narrow_blocks == WIDEN_AFTER) {
        executor->width = executor->width < TD_LANES / 2 ? 2 * executor->width : TD_LANES;
        executor->narrow_blocks = 0;
    }
    if (executor->log && must_keep(executor)) keep_logged(executor);
    if (executor->log) td_log_commit(executor);
    uint64_t exits = td_rows_below(count) & ~executor->live;
    executor->foreseen = exits ? (exits | executor->foreseen) >> executor->stop : 0;
    td_run_finals(executor);
    if (executor->searches) td_searches_finish(executor, td_rows_below(executor->stop));
    executor->pause -= executor->pause < count ? executor->pause : count;
}

size_t tide_executor_run(tide_executor *executor, tide_batch *batch, size_t row, size_t end, unsigned *site) {
    // An open transaction must save the state before its first change. A query that only reads has not made it do so.
    const tide_kernel *kernel = executor->kernel;
    bool stores = kernel->logs || kernel->finals->op != TD_OP_END;
    if (TD_UNLIKELY(kernel->world->backup_due) && stores && td_before_change(kernel->world) != TIDE_OK) {
        if (site) *site = 0;
        return row;
    }
    executor->batch = batch;
    executor->gathered = batch->rows != NULL;
    if (must_keep(executor) && !keep_columns(executor, row, end)) return end;
    executor->foreseen = executor->resume == batch->entities + row ? executor->foreseen >> 1 : 0;
    executor->resume = NULL;
    for (size_t work = 0, steps = (size_t)(kernel->finals - kernel->body); row < end; work += steps + executor->work) {
        if (work > WORK_BETWEEN_PAUSES && site) {
            *site = TIDE_KERNEL_PAUSED;
            break;
        }
        size_t dealt = executor->balanced && !executor->foreseen ? td_window_run(executor, row, end) : 0;
        row += dealt;
        if (dealt) continue;
        size_t count = end - row < executor->width ? end - row : executor->width;
        if (executor->foreseen && td_lowest_bit(executor->foreseen) < count)
            count = td_lowest_bit(executor->foreseen) + 1;
        run_block(executor, row, count);
        row += executor->stop;
        if (!executor->foreseen) continue;
        executor->resume = batch->entities + row + 1;
        if (site) *site = executor->site;
        if (batch->parallel) td_loop_halt(batch, row);
        break;
    }
    if (executor->searches) td_searches_free(executor);
    return row;
}
