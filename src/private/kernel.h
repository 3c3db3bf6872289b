// Kernels: typed programs that run over a query's batches, with no machine code made. The Lua binding compiles to them.
// This header is not installed. Its functions are exported only so that a shared binding can link to a shared core.
//
//   block    Up to 64 rows of a batch, which each instruction handles in one loop. A row's position in it is its lane.
//   mask     A boolean for each row.
//   guard    The mask of the rows that an instruction runs for. Its value is garbage in the other rows.
//   exit     A row that reaches an exit is left untouched, and the caller runs that row some other way.
//   uniform  A value that is the same for all rows. It is computed once, before them.
//
// A program says what happens to one row. Each instruction gives one value, named by the instruction's index, and uses
// only earlier values. There are no branches: guards take their place.
#ifndef TIDE_PRIVATE_KERNEL_H
#define TIDE_PRIVATE_KERNEL_H

#include <tide/function.h>
#include <tide/search.h>
#include <tide/type.h>

typedef struct tide_kernel tide_kernel;
typedef struct tide_executor tide_executor;

// A mask is a boolean: all bits set, or none.
typedef enum tide_word_type { TIDE_WORD_NONE, TIDE_WORD_INT, TIDE_WORD_FLOAT, TIDE_WORD_MASK } tide_word_type;

typedef union tide_word {
    int64_t i;
    uint64_t u;
    double f;
    const void *p; // of `immediate` only; an address in a value is an integer
} tide_word;

// A value in memory whose type varies. The deferred instructions take one as the kind TIDE_ANY.
typedef struct tide_tagged {
    tide_word value;
    int64_t tag; // TIDE_WORD_INT, TIDE_WORD_FLOAT, or the binding's own for what is no number
} tide_tagged;

// To add an instruction, give it a row in the table of kernel/ops.c. A pure one also needs a line in a list of
// kernel/ops.h, from which its loop is made. The order here means nothing.
typedef enum tide_op {
    TIDE_OP_CONSTANT, // `immediate`. Instruction 0 must be the mask that is set, so a guard of zero is "always".
    TIDE_OP_INPUT,    // the word that `immediate` points to, as of tide_executor_prepare

    // Pure, and defined for all operands. Integers wrap. Division and MOD round down, REM towards zero, and each
    // gives zero for a zero integer divisor.
    TIDE_OP_FADD,
    TIDE_OP_FSUB,
    TIDE_OP_FMUL,
    TIDE_OP_FDIV,
    TIDE_OP_FMIN, // `a` if it is the less, and else `b`
    TIDE_OP_FMAX, // `a` if it is the greater, and else `b`
    TIDE_OP_FNEG,
    TIDE_OP_FABS,
    TIDE_OP_SQRT,
    TIDE_OP_FLOOR,
    TIDE_OP_CEIL,
    TIDE_OP_ROUND32, // to the nearest f32
    TIDE_OP_FMOD,
    TIDE_OP_FREM,
    TIDE_OP_POW,
    TIDE_OP_SIN,
    TIDE_OP_COS,
    TIDE_OP_TAN,
    TIDE_OP_ASIN,
    TIDE_OP_ACOS,
    TIDE_OP_ATAN2,
    TIDE_OP_EXP,
    TIDE_OP_LOG,
    TIDE_OP_LOG2,
    TIDE_OP_LOG10,
    TIDE_OP_PORTABLE_SIN, // this and the next nine are the functions of tide/math.h
    TIDE_OP_PORTABLE_COS,
    TIDE_OP_PORTABLE_TAN,
    TIDE_OP_PORTABLE_ASIN,
    TIDE_OP_PORTABLE_ACOS,
    TIDE_OP_PORTABLE_ATAN2,
    TIDE_OP_PORTABLE_EXP,
    TIDE_OP_PORTABLE_LOG,
    TIDE_OP_PORTABLE_LOG_BASE,
    TIDE_OP_PORTABLE_POW,
    TIDE_OP_IADD,
    TIDE_OP_ISUB,
    TIDE_OP_IMUL,
    TIDE_OP_IDIV,
    TIDE_OP_IMOD,
    TIDE_OP_IREM,
    TIDE_OP_AND,
    TIDE_OP_OR,
    TIDE_OP_XOR,
    TIDE_OP_SHL,      // a negative count shifts zeros in from the left
    TIDE_OP_TO_FLOAT, // to the nearest
    TIDE_OP_TO_INT,   // towards zero; zero if that is no int64_t
    TIDE_OP_FLT,
    TIDE_OP_FLE,
    TIDE_OP_FEQ,
    TIDE_OP_ILT,
    TIDE_OP_IEQ,
    TIDE_OP_ULT,
    TIDE_OP_MIXED_LT, // these two compare the integer `a` with the float `b`, exactly
    TIDE_OP_MIXED_GT,
    TIDE_OP_BOTH, // the four on masks ignore their guard
    TIDE_OP_EITHER,
    TIDE_OP_UNLESS, // a and not b
    TIDE_OP_NOT,
    TIDE_OP_SELECT, // the mask `c` chooses `a`, or else `b`; not for masks
    TIDE_OP_COPY,

    // The row. Memory holds a `kind` up to TIDE_F64, at the offset `immediate`; a bool is the integer 0 or 1.
    TIDE_OP_ENTITY,
    TIDE_OP_PRESENT,    // whether the batch has `column`; guard what uses the column with it if it is optional
    TIDE_OP_AWAITS_PUT, // whether the address `a` is in a value of `column` that this row or an earlier one has yet to
                        // PUT
    TIDE_OP_ADDRESS,    // of the row's value in `column`
    TIDE_OP_FIELD,      // as it was before any PUT
    TIDE_OP_PUT,        // stores `a`, once the row is done
    TIDE_OP_MARK,       // marks `column` as changed, once the row is done

    // Reading what the kernel never changes.
    TIDE_OP_PEEK,      // at the address `a`
    TIDE_OP_GET,       // the address of entity `a`'s component of the type `immediate`, or zero
    TIDE_OP_ALIVE,     // entity `a`
    TIDE_OP_OBSERVED,  // whether setting a component of the type `immediate` may do more than store it
    TIDE_OP_SAME_TEXT, // `a` and `b` are addresses of tide_strings
    TIDE_OP_TEXT_KEY,  // of the string at `a`: its length, up to 255, in the low byte, and its first seven bytes above
    TIDE_OP_CALL,      // `immediate` points to a tide_kernel_callback, whose result depends on `a` and `b` alone

    // Searches by place, whose `immediate` points to a tide_kernel_search. Its two POINTs come straight before a
    // SEARCH. Rows exit at the `site` of the other two if memory runs out, or the search cannot be made.
    TIDE_OP_POINT,  // of `a`, `b` and `c`. `immediate` is 0 for a center or a low corner, and 1 for the other.
    TIDE_OP_SEARCH, // around `a` within the x of `b`, or from `a` to `b`. Its cursor lasts until it runs again.
    TIDE_OP_FOUND,  // takes the next entity from the cursor `a`, or zero

    // These two access memory at once, and a store is undone if its row exits. Rows must not share the memory.
    TIDE_OP_LOAD,
    TIDE_OP_STORE, // `b` at the address `a`

    // These wait until the row is done, and then run in the order of the rows. A row exits if a sum does not fit its
    // field.
    TIDE_OP_DEFER_SET, // `b` at the address `a`
    TIDE_OP_DEFER_ADD,
    TIDE_OP_DEFER_SUB,
    TIDE_OP_DEFER_MARK, // entity `a`'s component of the type `immediate`

    // A call of a host function is FRAME, the passes, and INVOKE with its RESULTs or else EFFECT, with no other call
    // among them. `immediate` points to a tide_kernel_call, or is from tide_kernel_place. A row exits if its call
    // fails.
    TIDE_OP_FRAME,
    TIDE_OP_PASS,       // stores `a`
    TIDE_OP_PASS_BYTES, // copies the constant `b` bytes from the address `a`
    TIDE_OP_INVOKE,     // calls a pure function
    TIDE_OP_RESULT,
    TIDE_OP_EFFECT, // waits until the row is done, and then runs in the order of the rows

    // Loops. A VARIABLE is loop-carried, and only a KEEP can be used after its loop. Rows exit if they are still
    // looping long after most of their block has finished.
    TIDE_OP_VARIABLE, // starts as `a`
    TIDE_OP_LOOP,     // skipped if no row's guard holds
    TIDE_OP_KEEP,     // `a` as of the last iteration in which the guard held; a mask is clear if there was none
    TIDE_OP_ASSIGN,   // `b` to the variable `a`, for all rows
    TIDE_OP_REPEAT,   // goes back to LOOP while `a` holds for some row; with `immediate` set, no row exits
    TIDE_OP_EXIT,
    TIDE_OP_COUNT,
} tide_op;

// What several instructions have in common.
typedef enum tide_op_flag {
    TIDE_OPS_REPEATS = 1 << 0,     // It gives the same value to rows with the same operands.
    TIDE_OPS_UNGUARDED = 1 << 1,   // It is safe for rows whose guard does not hold.
    TIDE_OPS_KEPT = 1 << 2,        // It runs even if its value is not used.
    TIDE_OPS_FINAL = 1 << 3,       // It runs once the block is done.
    TIDE_OPS_GIVEN = 1 << 4,       // Its value is known before any row runs, so it belongs to no loop.
    TIDE_OPS_COMMUTES = 1 << 5,    // The compiler may exchange its two operands.
    TIDE_OPS_INT_TEST = 1 << 6,    // It compares two integers.
    TIDE_OPS_ON_MASKS = 1 << 7,    // It makes a mask of masks.
    TIDE_OPS_COLUMN = 1 << 8,      // It uses `column`.
    TIDE_OPS_ACCESS = 1 << 9,      // It asks the world, a string or a callback.
    TIDE_OPS_WRITES = 1 << 10,     // It may change memory, other than as a PUT does.
    TIDE_OPS_LOGGED = 1 << 11,     // It needs the executor's log.
    TIDE_OPS_DEFERRED = 1 << 12,   // It waits in the log until its row is done.
    TIDE_OPS_ONE_THREAD = 1 << 13, // A kernel that has it is not split among threads.
} tide_op_flag;

typedef struct tide_op_info {
    const char *name;
    // The result, then each operand: i(nteger), f(loat), m(ask), k (as the kind), n(umber), = (as the result), or -.
    char types[5];
    uint16_t flags; // tide_op_flag
} tide_op_info;

typedef struct tide_instruction {
    uint8_t op;   // tide_op
    uint8_t type; // tide_word_type of its value
    uint8_t kind; // tide_kind
    uint8_t column;
    uint16_t a, b, c, guard;
    uint16_t site; // the caller's name for an exit here
    uint32_t line; // for the listing, as is `note`, which must outlive the kernel
    tide_word immediate;
    const char *note;
} tide_instruction;

// An operand for a block: the value for row `i` is `words[i & spread]`.
typedef struct tide_operand {
    const tide_word *words;
    size_t spread;
} tide_operand;

typedef struct tide_kernel_callback {
    int64_t (*call)(const struct tide_kernel_callback *self, int64_t a, int64_t b);
    bool parallel; // may be called from several threads at once
    // Optional: does as `call` for those of `rows`, a bit for each, that are easy, and returns the others.
    uint64_t (*call_quickly)(const struct tide_kernel_callback *self, tide_word *to, tide_operand a, tide_operand b,
                             uint64_t rows);
} tide_kernel_callback;

typedef enum tide_search_kind {
    TIDE_SEARCH_NEAR,
    TIDE_SEARCH_INSIDE,
    TIDE_SEARCH_NEAREST, // gives that entity or zero, in place of a cursor
    TIDE_SEARCH_OUTWARD, // its cursor gives the nearest first
} tide_search_kind;

// The radius must not be negative or NaN.
typedef struct tide_kernel_search {
    tide_query *const *query; // may come to point to NULL
    tide_search_kind kind;
    bool moves; // the kernel stores to the positions, so rows exit until the query has been searched in this turn
} tide_kernel_search;

enum { TIDE_KERNEL_FRAME_SIZE = 512, TIDE_KERNEL_FRAME_ALIGN = 16 };

// A call has a *frame*, with a column for each value that it passes. For a block of N rows, a column starts N *
// `offset` bytes into the frame, and its values are `stride` bytes apart. A stride of zero is no column.
typedef struct tide_kernel_column {
    uint16_t offset, stride;
} tide_kernel_column;

// The place that lies so many bytes into each value of a column.
static inline uint64_t tide_kernel_place(tide_kernel_column column, size_t inside) {
    return column.offset | (uint64_t)column.stride << 16 | (uint64_t)inside << 32;
}

typedef struct tide_kernel_call {
    const tide_function *function;
    uint32_t size; // for each row: a multiple of TIDE_KERNEL_FRAME_ALIGN, up to TIDE_KERNEL_FRAME_SIZE
    tide_kernel_column arguments[TIDE_MAX_PARAMETERS]; // as a tide_function_desc's `call_many` takes them
    tide_kernel_column
        pointed_to[TIDE_MAX_PARAMETERS]; // the values whose addresses those are, unless a PASS gives them
    tide_kernel_column result;
    const void *initial; // the result's default
} tide_kernel_call;

typedef struct tide_kernel_desc {
    const tide_instruction *instructions; // at most 65,535
    size_t count;
    size_t column_sizes[TIDE_MAX_TERMS];
    bool portable;            // no AVX2, as with TIDE_AVX2=0 in the environment
    tide_allocator allocator; // for the kernel and its executors, which may then be freed after the world
} tide_kernel_desc;

// NULL if there is no such instruction.
TIDE_API const tide_op_info *tide_op_describe(tide_op op);

// The value of a pure instruction.
TIDE_API tide_word tide_kernel_evaluate(tide_op op, tide_word a, tide_word b, tide_word c);

// Checks the program's types and shape. The addresses that it computes are the caller's to get right.
TIDE_API tide_status tide_kernel_new(tide_world *world, const tide_kernel_desc *desc, tide_kernel **out);
TIDE_API void tide_kernel_free(tide_kernel *kernel);

// How many of its executors may run at once, on different batches: the world's `threads`, or one.
TIDE_API unsigned tide_kernel_threads(const tide_kernel *kernel);

// Appends the steps that it runs, one a line. False when out of memory.
TIDE_API bool tide_kernel_list(const tide_kernel *kernel, tide_bytes *out);

// The registers of one thread. NULL when out of memory. Free it before its kernel.
TIDE_API tide_executor *tide_executor_new(const tide_kernel *kernel);
TIDE_API void tide_executor_free(tide_executor *executor);

// Computes the uniforms. Call it before running, and again whenever other code may have changed their inputs.
TIDE_API void tide_executor_prepare(tide_executor *executor);

enum { TIDE_KERNEL_PAUSED = 1 << 16 }; // no instruction's site

// Runs the rows from `row` to `end`. Returns `end`, or the first row that exits, with its exit in `site`. Unless `site`
// is NULL, a long run also returns now and then with TIDE_KERNEL_PAUSED, and the row to go on from.
TIDE_API size_t tide_executor_run(tide_executor *executor, tide_batch *batch, size_t row, size_t end, unsigned *site);

#endif
