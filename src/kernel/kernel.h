// A kernel as it runs: lists of steps over one array of words.
//
// In that array a mask is one word, with a bit for each row of the block. A value that is the same for all its rows is
// TD_GROUP copies of itself, so that a loop reads it like any other but does not advance. Any other value has a word
// for each row.
#ifndef TIDE_KERNEL_KERNEL_H
#define TIDE_KERNEL_KERNEL_H

#include "base/heap.h"
#include "kernel/ops.h"

enum {
    TD_LANES = 64,
    TD_GROUP = 8,                            // rows that a loop takes at a time
    TD_REGISTER_WORDS = TD_LANES + TD_GROUP, // padded, or the first rows of all registers would share few cache sets
    TD_LOG_SIZE = 2048,
    TD_MAX_NESTING = 32,
};

typedef struct td_step td_step;

// Runs a step for the rows of a block. `rows` is not zero; the step may also compute garbage for the others.
typedef void td_loop_fn(tide_executor *executor, const td_step *step, uint64_t rows);

typedef struct td_column_field {
    uint32_t offset, stride;
    uint8_t column;
} td_column_field;

struct td_step {
    td_loop_fn *loop;            // NULL for masks and control, which the executor does itself
    uint32_t to, a, b, c, guard; // indices of words. The second result of a pair goes to `c`.
    uint8_t op, type, kind, column;
    uint8_t advance[3]; // of each operand after a group: TD_GROUP or zero
    uint8_t b_type;
    uint16_t site;
    uint16_t span;   // how many more steps to skip if its guard is clear
    uint32_t stride; // of `column`
    union {
        td_column_field rate; // of an advance
        int32_t flips[3];     // of a step on masks: all ones to invert `a`, `b` and the result of their conjunction
    };
    tide_word immediate; // for REPEAT, how far back LOOP is
};

// Where a step came from, for the listing.
typedef struct td_source {
    uint32_t line;
    const char *note;
} td_source;

struct tide_kernel {
    tide_world *world;
    tide_allocator allocator;
    size_t size;
    bool parallel, vector;
    bool logs;                           // it has stores to undo or to defer
    uint32_t uniforms, registers, words; // where the two kinds of value begin, after the masks, and where they end
    td_step *constants, *prologue, *body, *finals; // each list ends with TD_OP_END
    td_source *sources;
    td_step steps[];
};

typedef struct td_undo {
    void *address;
    tide_word old;
    uint8_t size, lane;
} td_undo;

typedef struct td_deferred {
    const td_step *step;
    tide_word a, b;
    uint32_t next; // of the same row; zero ends
} td_deferred;

// An undo entry for each store, and two for each that is deferred.
typedef struct td_log {
    size_t undo_count, deferred_count;
    uint64_t deferring, fallible, notifying; // rows: with any deferred step, a sum that may not fit, a mark
    uint16_t first[TD_LANES], last[TD_LANES];
    td_undo undo[3 * TD_LOG_SIZE];
    td_deferred deferred[TD_LOG_SIZE];
} td_log;

struct tide_executor {
    const tide_kernel *kernel;
    tide_word *words;
    td_log *log;
    size_t size;

    bool may_exit;
    uint32_t written;                 // a bit for each column that the kernel has a PUT for
    uint32_t strides[TIDE_MAX_TERMS]; // of those

    // The block.
    tide_batch *batch;
    bool gathered; // the batch has `rows`
    size_t row, count;
    uint64_t live;   // its rows that have not exited
    size_t stop;     // the first that has, or `count`
    unsigned site;   // where it did
    bool overflowed; // the log is full
    size_t work;     // steps that loops have repeated

    size_t width;         // of blocks, which shrinks until their stores fit the log
    size_t narrow_blocks; // since it last changed
    // Rows that were seen to exit, from `resume` on, in the block that stopped just before it.
    const tide_entity *resume;
    uint64_t foreseen;
};

static inline uint64_t td_rows_below(size_t count) {
    return count < TD_LANES ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

#define TD_EACH_ROW(row, rows)                                                                                         \
    for (uint64_t td_left = (rows), row; td_left && (row = tide_first_row(td_left), true); td_left &= td_left - 1)

static inline tide_operand td_operand_of(const tide_executor *executor, uint32_t index, uint8_t advance) {
    return (tide_operand){executor->words + index, advance ? TD_LANES - 1 : 0};
}

static inline tide_word td_at(tide_operand operand, size_t row) { return operand.words[row & operand.spread]; }

static inline char *td_address(tide_word word, const td_step *step) {
    return (char *)(uintptr_t)(word.u + step->immediate.u); // NOLINT(performance-no-int-to-ptr)
}

// The step's field in the block's first row.
static inline char *td_field(const tide_executor *executor, const td_step *step) {
    return (char *)tide_batch_value(executor->batch, step->column, executor->row, step->stride) + step->immediate.u;
}

static inline const char *td_rate(const tide_executor *executor, const td_step *step) {
    return (const char *)tide_batch_value(executor->batch, step->rate.column, executor->row, step->rate.stride) +
           step->rate.offset;
}

static inline void td_advance(char *field, const char *rates, double by) {
    float old[2], rate[2];
    memcpy(old, field, sizeof old);
    memcpy(rate, rates, sizeof rate);
    for (int i = 0; i < 2; i++) old[i] = (float)(old[i] + rate[i] * by);
    memcpy(field, old, sizeof old);
}

static inline void td_advance_row(const tide_executor *executor, const td_step *step, size_t row) {
    td_advance(td_field(executor, step) + row * step->stride, td_rate(executor, step) + row * step->rate.stride,
               executor->words[step->a].f);
}

static inline void td_exit_rows(tide_executor *executor, uint64_t rows, unsigned site) {
    executor->live &= ~rows;
    if (tide_first_row(rows) >= executor->stop) return;
    executor->stop = tide_first_row(rows);
    executor->site = site;
}

// check.c: whether the program is well formed.
tide_status td_kernel_check(td_heap *heap, const tide_kernel_desc *desc);

// loops.c and loops_avx2.c: the loop for a step. The second is NULL where it has nothing better, or cannot run.
td_loop_fn *td_portable_loop(const td_step *step);
td_loop_fn *td_avx2_loop(const td_step *step);
td_loop_fn td_loop_once;    // for a step whose operands are alike in all rows
td_loop_fn td_loop_get_own; // for a GET of the row's own entity, which is alive
bool td_has_avx2(void);

// gathered.c: runs a step that reaches the rows' own values, for a gathered batch. False for any other step.
bool td_run_gathered(tide_executor *executor, const td_step *step, uint64_t rows);

// log.c: the loop for a step that goes through the log, or NULL. It makes a row exit if the log is full.
td_loop_fn *td_logged_loop(const td_step *step);

// Makes the deferred stores of the rows before `stop`, which a sum out of range lowers, and undoes those of the others.
void td_log_settle(tide_executor *executor);

#endif
