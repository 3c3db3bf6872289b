// A kernel as it runs. private/kernel.h defines the terms. check.c checks a program's instructions, lower.c and fuse.c
// turn them into steps, and execute.c runs those. A step is one loop over the rows of a block.
//
//   constants   run when an executor is made        body     runs for each block, and changes no column
//   prologue    computes the uniforms, once a run   finals   store the results of the rows before the first exit
//
// Steps keep their values in the executor's one array of words:
//
//   | masks: one word, a bit for each lane | uniforms: TD_GROUP copies | registers: a word for each lane, padded |
//   0                                      kernel->uniforms            kernel->registers              kernel->words
//
// A uniform is repeated so that a loop can read it as it reads a register, without advancing. Whatever the body stores
// goes through the log, so a row that exits leaves no trace.
#ifndef TIDE_KERNEL_KERNEL_H
#define TIDE_KERNEL_KERNEL_H

#include "base/bits.h"
#include "base/heap.h"
#include "kernel/ops.h"

enum {
    TD_LANES = 64,
    TD_GROUP = 8,                            // rows that a loop takes at a time
    TD_REGISTER_WORDS = TD_LANES + TD_GROUP, // padded, or the first rows of all registers would share few cache sets
    TD_LOG_SIZE = 2048,
    TD_MAX_NESTING = 32,
    TD_MAX_WIDTH = 4, // of TD_OP_ADD_SCALED
};

typedef struct td_step td_step;

// Runs a step for the rows of a block. `rows` is not zero; the step may also compute garbage for the others.
typedef void td_loop_fn(tide_executor *executor, const td_step *step, uint64_t rows);

// TD_OP_ADD_SCALED adds `rate * factor` to each of `width` adjacent f32 fields, in place. The rates are adjacent f32
// fields too, and the factor is the uniform `a`.
typedef struct td_rates {
    uint32_t offset, stride;
    uint8_t column, width;
    bool subtracts;
} td_rates;

struct td_step {
    td_loop_fn *loop;            // NULL for steps on masks and for control flow, which the executor runs itself
    uint32_t to, a, b, c, guard; // indices of words. The second result of a pair goes to `c`.
    uint8_t op, type, kind, column;
    uint8_t advance[3]; // how far each operand moves after a group: TD_GROUP, or zero for a uniform
    uint8_t b_type;
    uint16_t site;
    uint16_t span;   // how many more steps to skip if its guard is clear
    uint32_t stride; // of `column`
    union {
        td_rates rate;    // of TD_OP_ADD_SCALED
        bool bounded;     // of a REPEAT: its loop is sure to end
        int32_t flips[3]; // of a step on masks: all ones to invert `a`, `b` and the result of their conjunction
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
    bool searches;
    bool logs;                           // it has stores to undo or to defer
    bool calls;                          // it calls host functions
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

// The stores of one block that lie outside its rows' own fields. `undo` has room for an entry for each immediate store,
// and two for each deferred one.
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
    struct td_calls *calls;
    size_t size;

    bool may_exit;
    uint32_t written;                 // a bit for each column that the kernel has a PUT for
    uint32_t used;                    // the same for all its columns, if it searches
    uint32_t strides[TIDE_MAX_TERMS]; // of those

    // See search.h.
    tide_point *points; // two for each lane
    struct td_search_state *searches;
    size_t expected_found;
    const td_step *balanced;  // the search by whose results rows are dealt into blocks, or NULL
    struct td_window *window; // while one runs
    size_t pause, last_pause; // rows to run in order before the next window

    // The block.
    tide_batch *batch;
    bool gathered; // the batch has `rows`
    size_t row, lanes;
    size_t count;    // `lanes`, or fewer in a search's loop once the last rows have left it
    uint64_t live;   // its rows that have not exited
    size_t stop;     // the first that has, or `count`
    unsigned site;   // where it did
    bool overflowed; // the log is full
    size_t work;     // steps that loops have repeated

    size_t width;         // of blocks, which shrinks until their stores fit the log
    size_t narrow_blocks; // since it last changed
    // The last block stopped just before the row `resume`. `foreseen` has a bit for each later row that exited in it
    // too.
    const tide_entity *resume;
    uint64_t foreseen;
};

static inline uint64_t td_rows_below(size_t count) {
    return count < TD_LANES ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

#define TD_EACH_ROW(row, rows)                                                                                         \
    for (uint64_t td_left = (rows), row; td_left && (row = td_lowest_bit(td_left), true); td_left &= td_left - 1)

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

static inline double td_factor(const tide_executor *executor, const td_step *step) {
    return step->rate.subtracts ? -executor->words[step->a].f : executor->words[step->a].f;
}

static inline void td_add_scaled(char *fields, const char *rates, double factor, size_t width) {
    float sum[TD_MAX_WIDTH], rate[TD_MAX_WIDTH];
    memcpy(sum, fields, width * sizeof(float));
    memcpy(rate, rates, width * sizeof(float));
    for (size_t i = 0; i < width; i++) sum[i] = (float)(sum[i] + rate[i] * factor);
    memcpy(fields, sum, width * sizeof(float));
}

// Runs td_add_scaled for each `row` of `rows`. Each width has its own loop, in which that width is a constant.
#define TD_ADD_SCALED(row, rows, fields, rates)                                                                        \
    double factor = td_factor(executor, step);                                                                         \
    switch (step->rate.width) {                                                                                        \
    case 1: TD_EACH_ROW(row, rows) td_add_scaled(fields, rates, factor, 1); break;                                     \
    case 2: TD_EACH_ROW(row, rows) td_add_scaled(fields, rates, factor, 2); break;                                     \
    case 3: TD_EACH_ROW(row, rows) td_add_scaled(fields, rates, factor, 3); break;                                     \
    default: TD_EACH_ROW(row, rows) td_add_scaled(fields, rates, factor, 4); break;                                    \
    }

static inline void td_exit_rows(tide_executor *executor, uint64_t rows, unsigned site) {
    executor->live &= ~rows;
    if (td_lowest_bit(rows) >= executor->stop) return;
    executor->stop = td_lowest_bit(rows);
    executor->site = site;
}

// execute.c: the two halves of a block. The second stores the rows before `stop`.
void td_run_body(tide_executor *executor, size_t row, size_t count);
void td_run_finals(tide_executor *executor);

// check.c: whether the program is well formed.
tide_status td_kernel_check(td_heap *heap, const tide_kernel_desc *desc);

// loops.c and loops_avx2.c: the loop for a step. The second is NULL where it has nothing better, or cannot run.
td_loop_fn *td_portable_loop(const td_step *step);
td_loop_fn *td_avx2_loop(const td_step *step);
td_loop_fn td_loop_once;    // for a step that is uniform within the block
td_loop_fn td_loop_get_own; // for a GET of an entity that is known to be alive
bool td_has_avx2(void);

// loops_math.c: the loop for a function of tide/math.h, or NULL.
td_loop_fn *td_math_loop(const td_step *step, bool avx2);

// gathered.c: runs a step that reaches the rows' own values, for a gathered batch. False for any other step.
bool td_run_gathered(tide_executor *executor, const td_step *step, uint64_t rows);

// log.c: the loop for a step that goes through the log, or NULL. It makes a row exit if the log is full.
td_loop_fn *td_logged_loop(const td_step *step);

// Makes the deferred stores and the effects of the rows before `stop`, and undoes the immediate stores of the other
// rows. A sum that does not fit, or an effect that fails, lowers `stop` to its row.
void td_log_commit(tide_executor *executor);

#endif
