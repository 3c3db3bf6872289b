// The steps that fill the frame of a host function's call and make it. See calls.h.
#include "kernel/calls.h"

#include "world/functions.h"

static inline char *column_in(char *frame, size_t count, tide_kernel_column column) {
    return frame + column.offset * count;
}

static inline size_t place_stride(const td_step *step) { return (uint16_t)(step->immediate.u >> 16); }

static inline char *place_address(const td_calls *calls, const td_step *step) {
    return calls->frame + (uint16_t)step->immediate.u * calls->count + (step->immediate.u >> 32);
}

static void open_frame(tide_executor *executor, const td_step *step, uint64_t rows) {
    const tide_kernel_call *plan = step->immediate.p;
    td_calls *calls = executor->calls;
    size_t count = calls->count = executor->count;
    calls->frame = calls->bytes;
    if (plan->function->kind == TIDE_EFFECT) {
        if (calls->used + count * plan->size > TD_EFFECT_BYTES || calls->waiting_count == TD_MAX_WAITING) {
            executor->overflowed = true;
            td_exit_rows(executor, rows, 0);
            return;
        }
        calls->frame += TD_PURE_BYTES + calls->used;
        calls->used += count * plan->size;
    }
    for (size_t i = 0; i < plan->function->parameter_count; i++) {
        size_t stride = plan->pointed_to[i].stride;
        void **addresses = (void **)(void *)column_in(calls->frame, count, plan->arguments[i]);
        char *values = column_in(calls->frame, count, plan->pointed_to[i]);
        for (size_t row = 0; stride && row < count; row++) addresses[row] = values + row * stride;
    }
}

// In these two, a whole block of values that lie side by side has a loop of its own, which compilers vectorise.
static inline void pass_words(const tide_executor *executor, const td_step *step, int kind, size_t size,
                              uint64_t rows) {
    tide_operand from = td_operand_of(executor, step->a, step->advance[0]);
    char *restrict to = place_address(executor->calls, step);
    const tide_word *restrict words = from.words;
    size_t stride = place_stride(step);
    if (rows == UINT64_MAX && from.spread && stride == size)
        for (size_t row = 0; row < TD_LANES; row++) td_word_store(kind, to + row * size, words[row]);
    else
        TD_EACH_ROW(row, rows) td_word_store(kind, to + row * stride, words[row & from.spread]);
}

static inline void take_results(const tide_executor *executor, const td_step *step, int kind, size_t size,
                                uint64_t rows) {
    const char *restrict from = place_address(executor->calls, step);
    tide_word *restrict to = executor->words + step->to;
    size_t stride = place_stride(step);
    if (rows == UINT64_MAX && stride == size)
        for (size_t row = 0; row < TD_LANES; row++) to[row] = td_word_load(kind, from + row * size);
    else
        TD_EACH_ROW(row, rows) to[row] = td_word_load(kind, from + row * stride);
}

#define CALL_LOOPS(kind, T, member)                                                                                    \
    static void pass_##kind(tide_executor *executor, const td_step *step, uint64_t rows) {                             \
        pass_words(executor, step, kind, sizeof(T), rows);                                                             \
    }                                                                                                                  \
    static void result_##kind(tide_executor *executor, const td_step *step, uint64_t rows) {                           \
        take_results(executor, step, kind, sizeof(T), rows);                                                           \
    }
TD_MEMORY_KINDS(CALL_LOOPS)

static void pass_bytes(tide_executor *executor, const td_step *step, uint64_t rows) {
    tide_operand from = td_operand_of(executor, step->a, step->advance[0]);
    char *to = place_address(executor->calls, step);
    size_t stride = place_stride(step), size = (size_t)executor->words[step->b].u;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    TD_EACH_ROW(row, rows) td_copy_small(to + row * stride, (const void *)(uintptr_t)td_at(from, row).u, size);
}

// Stands in for a `call_many` that the function lacks.
static size_t call_each(const tide_kernel_call *plan, tide_call *call, void *const *columns, char *results, size_t row,
                        size_t end) {
    const tide_function *function = plan->function;
    void *arguments[TIDE_MAX_PARAMETERS];
    call->arguments = arguments;
    for (; row < end; row++) {
        for (size_t i = 0; i < function->parameter_count; i++)
            arguments[i] = function->parameters[i].by_value ? (char *)columns[i] + row * plan->arguments[i].stride
                                                            : ((void **)columns[i])[row];
        if (function->result) {
            call->result = results + row * plan->result.stride;
            td_copy_small(call->result, plan->initial, function->result->size);
        }
        td_function_of(function)->call(call);
        if (call->failed) break;
    }
    call->arguments = NULL;
    return row;
}

// Makes the call for those rows, in order. Returns the first that fails, or TD_LANES.
static size_t call_rows(const td_waiting *site, uint64_t rows) {
    const tide_kernel_call *plan = site->step->immediate.p;
    td_function *function = td_function_of(plan->function);
    void *columns[TIDE_MAX_PARAMETERS];
    for (size_t i = 0; i < function->head.parameter_count; i++)
        columns[i] = column_in(site->frame, site->count, plan->arguments[i]);
    char *results = column_in(site->frame, site->count, plan->result);
    tide_call call = td_call_of(function);
    bool entered = td_function_enter(function);
    size_t stop = TD_LANES;
    while (rows && !call.failed) {
        size_t first = td_lowest_bit(rows),
               end = first + (~(rows >> first) ? td_lowest_bit(~(rows >> first)) : TD_LANES);
        stop = function->call_many ? function->call_many(&call, columns, results, first, end)
                                   : call_each(plan, &call, columns, results, first, end);
        rows &= ~td_rows_below(end);
    }
    td_function_leave(function->world, entered);
    return call.failed ? stop : TD_LANES;
}

// A failure is an error, so the rows after it are not needed.
static void invoke_pure(tide_executor *executor, const td_step *step, uint64_t rows) {
    size_t failed = call_rows(&(td_waiting){step, executor->calls->frame, executor->calls->count, rows}, rows);
    if (failed < TD_LANES) td_exit_rows(executor, rows & ~td_rows_below(failed), step->site);
}

static void queue_effect(tide_executor *executor, const td_step *step, uint64_t rows) {
    td_calls *calls = executor->calls;
    calls->waiting[calls->waiting_count++] = (td_waiting){step, calls->frame, calls->count, rows};
}

td_loop_fn *td_call_loop(const td_step *step) {
#define CALL_LOOPS_BY_KIND(kind, T, member) [kind] = {pass_##kind, result_##kind},
    static const struct { td_loop_fn *pass, *result; } by_kind[] = {TD_MEMORY_KINDS(CALL_LOOPS_BY_KIND)};
    switch (step->op) {
    case TIDE_OP_FRAME: return open_frame;
    case TIDE_OP_PASS: return by_kind[step->kind].pass;
    case TIDE_OP_PASS_BYTES: return pass_bytes;
    case TIDE_OP_INVOKE: return invoke_pure;
    case TIDE_OP_RESULT: return by_kind[step->kind].result;
    case TIDE_OP_EFFECT: return queue_effect;
    default: return NULL;
    }
}

// The row exits, and runs again up to the call, which the replay then fails.
static void fail_effect(tide_executor *executor, const td_waiting *failed, size_t row) {
    const tide_kernel_call *plan = failed->step->immediate.p;
    size_t made = 0;
    for (const td_waiting *earlier = executor->calls->waiting; earlier < failed; earlier++)
        made += earlier->rows >> row & 1;
    td_function_replay(td_function_of(plan->function), made);
    td_exit_rows(executor, UINT64_C(1) << row, failed->step->site);
}

void td_make_effects(tide_executor *executor) {
    td_calls *calls = executor->calls;
    const td_waiting *end = calls->waiting + calls->waiting_count;
    uint64_t done = td_rows_below(executor->stop), seen = 0, shared = 0;
    for (const td_waiting *waiting = calls->waiting; waiting < end; waiting++) {
        shared |= seen & waiting->rows;
        seen |= waiting->rows;
    }
    // Rows whose effects come from one step alone, as when a system makes one call, are taken in runs.
    for (uint64_t left = seen & done; left;) {
        uint64_t first = left & (0 - left);
        for (const td_waiting *waiting = calls->waiting; waiting < end; waiting++) {
            if (!(waiting->rows & first)) continue;
            uint64_t others = left & (~waiting->rows | shared);
            uint64_t run = first & shared ? first : left & ((others & (0 - others)) - 1);
            size_t failed = call_rows(waiting, run);
            if (failed < TD_LANES) {
                fail_effect(executor, waiting, failed);
                left = 0;
                break;
            }
            if (!(first & shared)) first = run;
        }
        left &= ~first;
    }
    calls->used = calls->waiting_count = 0;
}
