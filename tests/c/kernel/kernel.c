// Kernels written by hand: each instruction's two executors against its definition, exits, loops, and bad programs.
#include "small_game.h"

#include "private/kernel.h"
#include <math.h>

TestSuite(kernel, .init = open_world, .fini = close_world);

typedef struct row {
    tide_word a, b, result;
    int32_t n;
} row;

enum { ROWS = 203, MAX_CODE = 32 };

static tide_instruction code[MAX_CODE];
static size_t count;
static row rows[ROWS];

static uint16_t add(tide_instruction in) {
    if (count == 0)
        code[count++] = (tide_instruction){.op = TIDE_OP_CONSTANT, .type = TIDE_WORD_MASK, .immediate.i = -1};
    code[count] = in;
    return (uint16_t)count++;
}

#define ADD(name, result, ...) add((tide_instruction){.op = TIDE_OP_##name, .type = TIDE_WORD_##result, __VA_ARGS__})

static uint16_t integer(int64_t value) { return ADD(CONSTANT, INT, .immediate.i = value); }
static uint16_t field_n(void) { return ADD(FIELD, INT, .kind = TIDE_I32, .immediate.u = offsetof(row, n)); }
static void put_result(uint16_t value) {
    ADD(PUT, NONE, .kind = TIDE_I64, .a = value, .immediate.u = offsetof(row, result));
}

static tide_status make(tide_kernel_desc desc, tide_kernel **kernel) {
    desc.instructions = code;
    desc.count = count;
    desc.column_sizes[0] = sizeof(row);
    return tide_kernel_new(world, &desc, kernel);
}

// Runs all the rows, passing over those that exit. Returns how many did.
static size_t run(tide_kernel_desc desc) {
    static const tide_entity entities[ROWS] = {0};
    tide_batch batch = {.world = world, .count = ROWS, .entities = entities, .columns = {rows}};
    tide_kernel *kernel;
    OK(make(desc, &kernel));
    tide_executor *executor = tide_executor_new(kernel);
    size_t exits = 0;
    tide_executor_prepare(executor);
    for (size_t at = 0;;) {
        unsigned site = 0;
        if ((at = tide_executor_run(executor, &batch, at, ROWS, &site)) == ROWS) break;
        if (site == TIDE_KERNEL_PAUSED) continue;
        cr_assert_eq(site, 7);
        at++, exits++;
    }
    tide_executor_free(executor);
    tide_kernel_free(kernel);
    return exits;
}

static const tide_kernel_desc ways[] = {{.portable = false}, {.portable = true}};
#define EACH_WAY for (const tide_kernel_desc *way = ways; way < ways + sizeof ways / sizeof *ways; way++)

static void number_rows(void) {
    for (int i = 0; i < ROWS; i++) rows[i] = (row){.n = i};
}

static tide_word sample(tide_word_type type, size_t i) {
    static const double floats[] = {0.0,    -0.0,   1,       -1,    0.5,    -5.5,     3e9,
                                    0x1p53, 0x1p63, -0x1p63, 1e300, 5e-324, INFINITY, NAN};
    static const int64_t ints[] = {0,
                                   1,
                                   -1,
                                   2,
                                   -7,
                                   63,
                                   64,
                                   -64,
                                   1LL << 32,
                                   (1LL << 53) + 1,
                                   -(1LL << 53) - 1,
                                   INT64_MAX,
                                   INT64_MIN,
                                   0x123456789ABCDEF};
    i %= sizeof ints / sizeof *ints;
    return type == TIDE_WORD_FLOAT ? (tide_word){.f = floats[i]} : (tide_word){.i = ints[i]};
}

static uint8_t kind_of(tide_word_type type) { return type == TIDE_WORD_FLOAT ? TIDE_F64 : TIDE_I64; }

// Operands for which no loop falls back on a slower one, near the multiples where a rounded quotient misleads.
static row ordinary_row(tide_word_type type, size_t i) {
    static const double divisors[] = {0.1, 1, 6.283185307179586, 200, 3e-320, 1e18};
    int64_t times = (int64_t)(i / 18) - 5, divisor = (int64_t)(i % 6) * 0x1234567891 + 3;
    if (type == TIDE_WORD_INT) return (row){.a.i = times * 999 * divisor + (int64_t)(i / 6 % 3) - 1, .b.i = divisor};
    double multiple = (double)times * divisors[i % 6], towards = i / 6 % 3 == 1 ? INFINITY : -INFINITY;
    return (row){.a.f = i / 6 % 3 ? nextafter(multiple, towards) : -multiple, .b.f = divisors[i % 6]};
}

static void check_op(tide_op op, tide_word_type result, tide_word_type first, tide_word_type second) {
    count = 0;
    uint16_t a = add((tide_instruction){.op = TIDE_OP_FIELD, .type = first, .kind = kind_of(first)});
    uint16_t b = add((tide_instruction){
        .op = TIDE_OP_FIELD, .type = second, .kind = kind_of(second), .immediate.u = offsetof(row, b)});
    uint16_t value = add((tide_instruction){.op = op, .type = result, .a = a, .b = b});
    if (result == TIDE_WORD_MASK) {
        uint16_t yes = integer(-1), no = integer(0);
        value = ADD(SELECT, INT, .a = yes, .b = no, .c = value);
    }
    ADD(PUT, NONE, .kind = kind_of(result), .a = value, .immediate.u = offsetof(row, result));
    for (int ordinary = 0; ordinary <= (first == second); ordinary++) EACH_WAY {
            for (size_t i = 0; i < ROWS; i++)
                rows[i] = ordinary ? ordinary_row(first, i)
                                   : (row){.a = sample(first, i), .b = sample(second, i / 14), .result.i = 99};
            cr_assert_eq(run(*way), 0);
            for (size_t i = 0; i < ROWS; i++) {
                tide_word want = tide_kernel_evaluate(op, rows[i].a, rows[i].b, rows[i].b), got = rows[i].result;
                cr_assert(want.u == got.u || (result == TIDE_WORD_FLOAT && isnan(want.f) && isnan(got.f)),
                          "op %d, row %zu", op, i);
            }
        }
}

static tide_word_type type_of_letter(char letter) {
    return letter == 'i' ? TIDE_WORD_INT : letter == 'f' ? TIDE_WORD_FLOAT : TIDE_WORD_MASK;
}

Test(kernel, every_executor_agrees_with_the_definition) {
    int checked = 0;
    for (tide_op op = 0; op < TIDE_OP_COUNT; op++) {
        const tide_op_info *info = tide_op_describe(op);
        const char *types = info->types;
        bool on_numbers = types[1] == 'i' || types[1] == 'f';
        if (!on_numbers || !(info->flags & TIDE_OPS_UNGUARDED) || (info->flags & TIDE_OPS_ACCESS)) continue;
        check_op(op, type_of_letter(types[0]), type_of_letter(types[1]), type_of_letter(types[types[2] ? 2 : 1]));
        checked++;
    }
    cr_assert_geq(checked, 45);
}

Test(kernel, every_instruction_is_described) {
    for (tide_op op = 0; op < TIDE_OP_COUNT; op++) {
        const tide_op_info *info = tide_op_describe(op);
        cr_assert(info->name && info->types[0], "op %d", op);
        if (info->flags & TIDE_OPS_REPEATS) cr_assert_not(info->flags & TIDE_OPS_KEPT, "%s", info->name);
        if (info->flags & TIDE_OPS_DEFERRED) cr_assert(info->flags & TIDE_OPS_LOGGED, "%s", info->name);
        if (info->flags & TIDE_OPS_COMMUTES) cr_assert_eq(info->types[1], info->types[2], "%s", info->name);
    }
    cr_assert_null(tide_op_describe(TIDE_OP_COUNT));
}

static int64_t evaluate(tide_op op, int64_t a, tide_word b) {
    return tide_kernel_evaluate(op, (tide_word){.i = a}, b, b).i;
}

Test(kernel, division_rounds_down_and_mixed_comparisons_are_exact) {
    cr_assert_eq(evaluate(TIDE_OP_IDIV, -7, (tide_word){.i = 2}), -4);
    cr_assert_eq(evaluate(TIDE_OP_IMOD, -7, (tide_word){.i = 2}), 1);
    cr_assert_eq(evaluate(TIDE_OP_IREM, -7, (tide_word){.i = 2}), -1);
    cr_assert_eq(evaluate(TIDE_OP_IDIV, INT64_MIN, (tide_word){.i = -1}), INT64_MIN);
    cr_assert_eq(evaluate(TIDE_OP_SHL, -1, (tide_word){.i = -63}), 1);
    cr_assert(evaluate(TIDE_OP_MIXED_GT, (1LL << 53) + 1, (tide_word){.f = 0x1p53}));
    cr_assert(evaluate(TIDE_OP_MIXED_LT, INT64_MAX, (tide_word){.f = 0x1p63}));
}

Test(kernel, a_row_that_exits_leaves_no_trace) {
    static int64_t sum;
    uint16_t n = field_n(), own = ADD(ADDRESS, INT, .column = 0), total = integer((int64_t)(uintptr_t)&sum);
    ADD(STORE, NONE, .kind = TIDE_I64, .a = own, .b = n);
    ADD(DEFER_ADD, NONE, .kind = TIDE_I64, .a = total, .b = n);
    uint16_t ten = integer(10), three = integer(3), digit = ADD(IMOD, INT, .a = n, .b = ten);
    uint16_t leaves = ADD(IEQ, MASK, .a = digit, .b = three);
    ADD(EXIT, NONE, .guard = leaves, .site = 7);
    put_result(n);
    EACH_WAY {
        int64_t want = sum = 0;
        number_rows();
        cr_assert_eq(run(*way), 20);
        for (int i = 0; i < ROWS; i++) {
            cr_assert(rows[i].a.i == rows[i].result.i && rows[i].result.i == (i % 10 == 3 ? 0 : i));
            want += rows[i].result.i;
        }
        cr_assert_eq(sum, want);
    }
}

Test(kernel, a_sum_that_does_not_fit_exits_from_that_row_on) {
    static struct {
        int64_t wide;
        uint8_t narrow;
    } sums;
    uint16_t address = integer((int64_t)(uintptr_t)&sums), two = integer(2);
    ADD(DEFER_SUB, NONE, .kind = TIDE_I64, .a = address, .b = two);
    ADD(DEFER_ADD, NONE, .kind = TIDE_U8, .a = address, .b = two, .site = 7, .immediate.u = sizeof sums.wide);
    EACH_WAY {
        sums.wide = sums.narrow = 0;
        cr_assert_eq(run(*way), ROWS - 127);
        cr_assert(sums.wide == -254 && sums.narrow == 254);
    }
}

// Sums the numbers from n down to 1.
static void write_loop(void) {
    uint16_t zero = integer(0), one = integer(1), n = field_n();
    uint16_t left = ADD(VARIABLE, INT, .a = n), sum = ADD(VARIABLE, INT, .a = zero),
             active = ADD(VARIABLE, MASK, .a = 0);
    ADD(LOOP, NONE, .guard = 0);
    uint16_t more = ADD(IADD, INT, .a = sum, .b = left), less = ADD(ISUB, INT, .a = left, .b = one);
    uint16_t ends = ADD(IEQ, MASK, .a = left, .b = zero), goes_on = ADD(UNLESS, MASK, .a = active, .b = ends);
    uint16_t leaves = ADD(BOTH, MASK, .a = active, .b = ends), kept = ADD(KEEP, INT, .a = more, .guard = leaves);
    ADD(ASSIGN, INT, .a = left, .b = less);
    ADD(ASSIGN, INT, .a = sum, .b = more);
    ADD(ASSIGN, MASK, .a = active, .b = goes_on);
    ADD(REPEAT, NONE, .a = active, .site = 7);
    put_result(kept);
}

Test(kernel, rows_leave_a_loop_in_their_own_turn_or_exit) {
    write_loop();
    EACH_WAY {
        number_rows();
        rows[70].n = -1;
        cr_assert_eq(run(*way), 1);
        for (int i = 0; i < ROWS; i++) cr_assert_eq(rows[i].result.i, i == 70 ? 0 : i * (i + 1) / 2);
    }
}

static void run_batch(tide_batch *batch) { tide_executor_run(batch->context, batch, 0, batch->count, NULL); }

Test(kernel, moves_a_query_and_lists_its_steps) {
    static tide_word speed;
    uint16_t input = ADD(INPUT, FLOAT, .immediate.p = &speed, .note = "speed"),
             y = ADD(FIELD, FLOAT, .kind = TIDE_F32, .immediate.u = offsetof(Pos, y));
    uint16_t moved = ADD(FADD, FLOAT, .a = y, .b = input, .line = 12);
    ADD(FMUL, FLOAT, .a = y, .b = y);
    ADD(PUT, NONE, .kind = TIDE_F32, .a = moved, .immediate.u = offsetof(Pos, y));
    tide_kernel *kernel;
    tide_entity entities[100];
    OK(tide_kernel_new(world, &(tide_kernel_desc){.instructions = code, .count = count, .column_sizes = {sizeof(Pos)}},
                       &kernel));
    OK(tide_spawn_many(world, 100, &(tide_component){TIDE_ID(Pos), NULL}, 1, entities));
    tide_executor *executor = tide_executor_new(kernel);
    tide_query *query = QUERY(TERM(WRITE, Pos));
    for (int frame = 1; frame <= 2; frame++) {
        speed.f = frame;
        tide_executor_prepare(executor);
        OK(tide_query_each(query, run_batch, executor));
        OK(tide_pack(world));
    }
    for (int i = 0; i < 100; i++) cr_assert_eq(((const Pos *)tide_get_id(world, entities[i], TIDE_ID(Pos)))->y, 3);

    tide_bytes listing = {0};
    cr_assert(tide_kernel_list(kernel, &listing));
    cr_assert(strstr(listing.data, "r0 = fadd r0 u0") && strstr(listing.data, "; line 12") &&
                  strstr(listing.data, "; speed"),
              "%s", listing.data);
    cr_assert_null(strstr(listing.data, "fmul"));
    cr_assert_eq(tide_kernel_threads(kernel), 1);
    tide_bytes_free(&listing);
    tide_executor_free(executor);
    tide_kernel_free(kernel);
}

static void refuses(const char *text) {
    tide_kernel *kernel;
    FAILS(TIDE_INVALID, text, make(ways[0], &kernel));
    cr_assert_null(kernel);
    count = 0;
}

Test(kernel, a_bad_program_is_refused_with_the_place_and_the_cause) {
    refuses("first instruction");
    ADD(IADD, INT, .a = 1, .b = 1);
    refuses("instruction 1 of the kernel is wrong: an operand does not come before it");
    ADD(FNEG, FLOAT, .a = integer(1));
    refuses("an operand has the wrong type");
    ADD(ENTITY, FLOAT, .a = 0);
    refuses("its value has the wrong type");
    add((tide_instruction){.op = TIDE_OP_COUNT});
    refuses("no such instruction");
    ADD(FIELD, INT, .kind = TIDE_I64, .immediate.u = sizeof(row) - 4);
    refuses("outside its column");
    ADD(FIELD, INT, .kind = TIDE_STRING);
    refuses("no number");
    ADD(LOOP, NONE, .a = 0);
    refuses("has no end");
    ADD(REPEAT, NONE, .a = 0);
    refuses("outside any loop");
    write_loop();
    put_result(8);
    refuses("a loop that has ended");
}

static void *no_memory(void *context, size_t size, size_t align) {
    (void)context, (void)size, (void)align;
    return NULL;
}

static void never_released(void *context, void *memory, size_t size, size_t align) {
    (void)context, (void)memory, (void)size, (void)align;
    cr_assert_fail();
}

Test(kernel, running_out_of_memory_is_an_error) {
    tide_kernel *kernel;
    write_loop();
    size_t before = tide_memory(world, 0);
    FAILS(TIDE_NO_MEMORY, "memory", make((tide_kernel_desc){.allocator = {no_memory, never_released, NULL}}, &kernel));
    cr_assert_eq(tide_memory(world, 0), before);
}
