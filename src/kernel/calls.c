// The steps that fill the frames of a host function's call and make it. See calls.h.
#include "kernel/calls.h"

#include "world/functions.h"

static void open_frames(tide_executor *executor, const td_step *step, uint64_t rows) {
    const tide_kernel_call *plan = step->immediate.p;
    td_calls *calls = executor->calls;
    size_t count = executor->count, stride = calls->stride = plan->size;
    calls->frames = calls->bytes;
    if (plan->function->kind == TIDE_EFFECT) {
        if (calls->used + count * stride > TD_EFFECT_BYTES || calls->waiting_count == TD_MAX_WAITING) {
            executor->overflowed = true;
            td_exit_rows(executor, rows, 0);
            return;
        }
        calls->frames += TD_PURE_BYTES + calls->used;
        calls->used += count * stride;
    }
    for (size_t i = 0; i < plan->function->parameter_count; i++) {
        size_t offset = plan->values[i];
        if (!offset) continue;
        char *frame = calls->frames;
        TD_EACH_ROW(row, rows) ((void **)(void *)(frame + row * stride))[i] = frame + row * stride + offset;
    }
}

static inline void pass_words(const tide_executor *executor, const td_step *step, int kind, uint64_t rows) {
    tide_operand from = td_operand_of(executor, step->a, step->advance[0]);
    char *to = executor->calls->frames + step->immediate.u;
    size_t stride = executor->calls->stride;
    if (rows == UINT64_MAX && from.spread)
        for (size_t row = 0; row < TD_LANES; row += 4)
            for (size_t i = row; i < row + 4; i++) td_word_store(kind, to + i * stride, from.words[i]);
    else
        TD_EACH_ROW(row, rows) td_word_store(kind, to + row * stride, td_at(from, row));
}

static inline void take_results(const tide_executor *executor, const td_step *step, int kind, uint64_t rows) {
    const char *from = executor->calls->frames + step->immediate.u;
    tide_word *to = executor->words + step->to;
    size_t stride = executor->calls->stride;
    if (rows == UINT64_MAX)
        for (size_t row = 0; row < TD_LANES; row += 4)
            for (size_t i = row; i < row + 4; i++) to[i] = td_word_load(kind, from + i * stride);
    else
        TD_EACH_ROW(row, rows) to[row] = td_word_load(kind, from + row * stride);
}

#define CALL_LOOPS(kind, T, member)                                                                                    \
    static void pass_##kind(tide_executor *executor, const td_step *step, uint64_t rows) {                             \
        pass_words(executor, step, kind, rows);                                                                        \
    }                                                                                                                  \
    static void result_##kind(tide_executor *executor, const td_step *step, uint64_t rows) {                           \
        take_results(executor, step, kind, rows);                                                                      \
    }
TD_MEMORY_KINDS(CALL_LOOPS)

static void pass_bytes(tide_executor *executor, const td_step *step, uint64_t rows) {
    tide_operand from = td_operand_of(executor, step->a, step->advance[0]);
    char *to = executor->calls->frames + step->immediate.u;
    size_t stride = executor->calls->stride, size = (size_t)executor->words[step->b].u;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    TD_EACH_ROW(row, rows) td_copy_small(to + row * stride, (const void *)(uintptr_t)td_at(from, row).u, size);
}

static void invoke_pure(tide_executor *executor, const td_step *step, uint64_t rows) {
    const tide_kernel_call *plan = step->immediate.p;
    td_function *function = td_function_of(plan->function);
    void (*callback)(tide_call *call) = function->call;
    char *frames = executor->calls->frames;
    size_t stride = plan->size, result = plan->result;
    tide_call call = td_call_of(function);
    bool entered = td_function_enter(function);
    TD_EACH_ROW(row, rows) {
        call.arguments = (void *const *)(void *)(frames + row * stride);
        call.result = frames + row * stride + result;
        callback(&call);
        if (!TD_UNLIKELY(call.failed)) continue;
        call.failed = false;
        td_exit_rows(executor, UINT64_C(1) << row, step->site);
    }
    td_function_leave(function->world, entered);
}

static void queue_effect(tide_executor *executor, const td_step *step, uint64_t rows) {
    td_calls *calls = executor->calls;
    calls->waiting[calls->waiting_count++] = (td_waiting){step, calls->frames, rows};
}

td_loop_fn *td_call_loop(const td_step *step) {
#define CALL_LOOPS_BY_KIND(kind, T, member) [kind] = {pass_##kind, result_##kind},
    static const struct {
        td_loop_fn *pass, *result;
    } by_kind[] = {TD_MEMORY_KINDS(CALL_LOOPS_BY_KIND)};
    switch (step->op) {
    case TIDE_OP_FRAME: return open_frames;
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

static inline bool make_effect(tide_executor *executor, const td_waiting *waiting, uint64_t rows) {
    const tide_kernel_call *plan = waiting->step->immediate.p;
    td_function *function = td_function_of(plan->function);
    void (*callback)(tide_call *call) = function->call;
    char *frames = waiting->frames;
    size_t stride = plan->size;
    tide_call call = td_call_of(function);
    bool entered = td_function_enter(function);
    TD_EACH_ROW(row, rows) {
        call.arguments = (void *const *)(void *)(frames + row * stride);
        callback(&call);
        if (!TD_UNLIKELY(call.failed)) continue;
        fail_effect(executor, waiting, row);
        break;
    }
    td_function_leave(function->world, entered);
    return !call.failed;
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
    for (uint64_t left = seen & done; left && td_lowest_bit(left) < executor->stop;) {
        uint64_t first = left & (0 - left);
        for (const td_waiting *waiting = calls->waiting; waiting < end; waiting++) {
            if (!(waiting->rows & first)) continue;
            uint64_t others = left & (~waiting->rows | shared);
            uint64_t run = first & shared ? first : left & ((others & (0 - others)) - 1);
            if (!make_effect(executor, waiting, run)) break;
            if (!(first & shared)) first = run;
        }
        left &= ~first;
    }
    calls->used = calls->waiting_count = 0;
}
