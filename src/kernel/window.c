// Runs the rows of a window in order of how many entities they found, most first. The rows of one block then leave the
// search's loop at about the same time, and those that stay longest are in its first lanes.
//
// That needs rows that cannot affect each other. If one exits, the rows after it must not have run, so the window's
// stores are undone, and its rows run again in their own order.
#include "kernel/search.h"

enum {
    LEAST_WINDOW = 2 * TD_LANES,
    MOST_SAVED_BYTES = 1024, // for each row
    EXACT_COUNTS = 96,       // larger counts share their rank with others that are near them
    COUNT_RANKS = 256,
    WORTHWHILE_ITERATIONS = 3,        // that each block must be spared, to pay for the second pass and for gathering
    FIRST_PAUSE = 8 * TD_WINDOW_ROWS, // in rows, after a window that did not pay
    LONGEST_PAUSE = 256 * TD_WINDOW_ROWS,
};

void td_window_plan(tide_executor *executor) {
    const tide_kernel *kernel = executor->kernel;
    const td_step *search = NULL;
    int depth = 0;
    for (const td_step *step = kernel->body; step < kernel->finals || step->op != TD_OP_END; step++) {
        if (step->op == TIDE_OP_AWAITS_PUT) return;
        depth += (step->op == TIDE_OP_LOOP) - (step->op == TIDE_OP_REPEAT);
        if (!search && !depth && step->op == TIDE_OP_SEARCH &&
            ((const tide_kernel_search *)step->immediate.p)->kind <= TIDE_SEARCH_INSIDE)
            search = step;
        if (!td_op_has(step->op, TIDE_OPS_COLUMN)) continue;
        executor->used |= UINT32_C(1) << step->column;
        executor->strides[step->column] = step->stride;
        if (step->op != TD_OP_ADD_SCALED) continue;
        executor->used |= UINT32_C(1) << step->rate.column;
        executor->strides[step->rate.column] = step->rate.stride;
    }
    size_t saved = 0;
    TD_EACH_ROW(column, executor->written) saved += executor->strides[column];
    if (!kernel->logs && saved <= MOST_SAVED_BYTES) executor->balanced = search;
}

static size_t least_rows(size_t a, size_t b) { return a < b ? a : b; }

// Searches for up to `count` rows, and returns for how many. Zero if one exits.
static size_t survey_window(tide_executor *executor, size_t count) {
    td_window *window = executor->window;
    size_t done = 0, found = 0;
    memset(window->counts, 0, count * sizeof *window->counts);
    for (td_search_state *state = executor->searches; state; state = state->next) state->found.count = 0;
    window->surveying = true;
    while (done < count && found < TD_MOST_FOUND) {
        size_t lanes = least_rows(count - done, TD_LANES);
        td_run_body(executor, window->first + done, lanes);
        if (executor->stop < lanes) return 0;
        for (size_t end = done + lanes; done < end; done++) found += window->counts[done];
    }
    window->surveying = false;
    return done;
}

static unsigned rank_of_count(uint32_t count) {
    unsigned rank = 0;
    for (; count >= EXACT_COUNTS; count /= 2) rank += EXACT_COUNTS / 2;
    return COUNT_RANKS - 1 - (unsigned)least_rows(rank + count, COUNT_RANKS - 1);
}

// Returns whether the new order spares enough iterations to be worth finding again.
static bool deal_rows(td_window *window, size_t count) {
    uint16_t starts[COUNT_RANKS + 1] = {0};
    for (size_t i = 0; i < count; i++) starts[rank_of_count(window->counts[i]) + 1]++;
    for (size_t rank = 1; rank < COUNT_RANKS; rank++) starts[rank] = (uint16_t)(starts[rank] + starts[rank - 1]);
    for (size_t i = 0; i < count; i++) window->order[starts[rank_of_count(window->counts[i])]++] = (uint16_t)i;
    size_t before = 0, after = 0;
    for (size_t first = 0; first < count; first += TD_LANES) {
        uint32_t most = 0;
        for (size_t i = first; i < least_rows(first + TD_LANES, count); i++)
            most = window->counts[i] > most ? window->counts[i] : most;
        before += most;
        after += window->counts[window->order[first]] + WORTHWHILE_ITERATIONS;
    }
    return after < before;
}

// Returns the memory that is left.
static char *gather_window(const tide_executor *executor, const tide_batch *real, size_t count) {
    td_window *window = executor->window;
    void **next = window->memory;
    window->batch = *real;
    window->batch.entities = window->entities;
    window->batch.rows = (void *const *const *)window->rows;
    for (size_t i = 0; i < count; i++) window->entities[i] = real->entities[window->first + window->order[i]];
    TD_EACH_ROW(column, executor->used) {
        size_t stride = executor->strides[column];
        window->rows[column] = next;
        for (size_t i = 0; real->columns[column] && i < count; i++)
            next[i] = tide_batch_value(real, column, window->first + window->order[i], stride);
        memset(window->marks[column], 0, sizeof window->marks[column]);
        next += count;
    }
    return (char *)next;
}

static void copy_written(const tide_executor *executor, const tide_batch *real, size_t count, char *saved, bool back) {
    TD_EACH_ROW(column, executor->written) {
        size_t together = real->rows ? 1 : count, size = together * executor->strides[column];
        for (size_t i = 0; real->columns[column] && i < count; i += together, saved += size) {
            void *values = tide_batch_value(real, column, executor->window->first + i, executor->strides[column]);
            memcpy(back ? values : saved, back ? saved : values, size);
        }
    }
}

void td_window_mark(tide_executor *executor, const td_step *step, uint64_t rows) {
    td_window *window = executor->window;
    TD_EACH_ROW(row, rows) {
        size_t position = window->order[executor->row + row];
        window->marks[step->column][position / 64] |= UINT64_C(1) << position % 64;
    }
}

static void mark_window(const tide_executor *executor, tide_batch *real, uint32_t count) {
    const td_window *window = executor->window;
    TD_EACH_ROW(column, executor->used) {
        const uint64_t *marks = window->marks[column];
        for (uint32_t from, to = 0; (from = td_bit_find(marks, to, count, true)) < count;) {
            to = td_bit_find(marks, from, count, false);
            if (!tide_batch_mark(real, column, window->first + from, to - from)) break;
        }
    }
}

// False, with nothing changed, if a row exits.
static bool run_dealt(tide_executor *executor, size_t count) {
    tide_batch *real = executor->batch;
    char *saved = gather_window(executor, real, count);
    size_t done = 0, work = 0;
    copy_written(executor, real, count, saved, false);
    executor->batch = &executor->window->batch;
    executor->gathered = true;
    for (size_t lanes; done < count; done += lanes) {
        td_run_body(executor, done, lanes = least_rows(count - done, TD_LANES));
        if (executor->stop < lanes) break;
        td_run_finals(executor);
        work += executor->work;
    }
    executor->work = work;
    executor->batch = real;
    executor->gathered = real->rows != NULL;
    if (done < count)
        copy_written(executor, real, count, saved, true);
    else
        mark_window(executor, real, (uint32_t)count);
    return done == count;
}

size_t td_window_run(tide_executor *executor, size_t row, size_t end) {
    td_heap *heap = &executor->kernel->world->heap;
    size_t count = least_rows(end - row, TD_WINDOW_ROWS), size = sizeof(td_window);
    if (count < LEAST_WINDOW || executor->pause || executor->width < TD_LANES) return 0;
    TD_EACH_ROW(column, executor->used)
    size += count * (sizeof(void *) + (executor->written >> column & 1 ? executor->strides[column] : 0));
    td_window *window = executor->window = td_alloc(heap, size);
    if (!window) return 0;
    window->step = executor->balanced;
    window->first = row;
    count = survey_window(executor, count);
    bool paid = count && deal_rows(window, count);
    if (count && !run_dealt(executor, count)) count = 0;
    td_searches_finish(executor, count ? UINT64_MAX : 0);
    td_free(heap, window, size);
    executor->window = NULL;
    executor->overflowed = false;

    // A single exit, as that of a turn's first search, says little about the windows to come.
    bool fails_again = executor->last_pause != 0;
    executor->last_pause = paid && count ? 0
                           : fails_again ? least_rows(2 * executor->last_pause + FIRST_PAUSE, LONGEST_PAUSE)
                                         : 1;
    executor->pause = executor->last_pause;
    return count;
}
