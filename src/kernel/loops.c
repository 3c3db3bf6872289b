// The portable loop for each step. The dense ones take a group of rows at a time, in a shape that compilers vectorise.
#include "kernel/access.h"

#define LOOP(name) static void name(tide_executor *executor, const td_step *step, uint64_t rows)

#define OPERANDS                                                                                                       \
    tide_operand x = td_operand_of(executor, step->a, step->advance[0]);                                               \
    tide_operand y = td_operand_of(executor, step->b, step->advance[1]);                                               \
    tide_word *to = executor->words + step->to

#define DENSE(op, member, value)                                                                                       \
    LOOP(loop_##op) {                                                                                                  \
        OPERANDS;                                                                                                      \
        tide_operand z = td_operand_of(executor, step->c, step->advance[2]);                                           \
        for (size_t first = 0, count = executor->count; first < count; first += TD_GROUP) {                            \
            const tide_word *as = x.words + (first & x.spread), *bs = y.words + (first & y.spread);                    \
            const tide_word *cs = z.words + (first & z.spread);                                                        \
            tide_word group[TD_GROUP];                                                                                 \
            for (int i = 0; i < TD_GROUP; i++) {                                                                       \
                const tide_word a = as[i], b = bs[i], c = cs[i];                                                       \
                (void)b, (void)c, (void)rows;                                                                          \
                group[i].member = value;                                                                               \
            }                                                                                                          \
            memcpy(to + first, group, sizeof group);                                                                   \
        }                                                                                                              \
    }
TD_DENSE_OPS(DENSE)

#define SPARSE(op, member, value)                                                                                      \
    LOOP(loop_##op) {                                                                                                  \
        OPERANDS;                                                                                                      \
        TD_EACH_ROW(row, rows) {                                                                                       \
            const tide_word a = td_at(x, row), b = td_at(y, row);                                                      \
            (void)a, (void)b;                                                                                          \
            to[row].member = value;                                                                                    \
        }                                                                                                              \
    }
TD_SPARSE_OPS(SPARSE)
SPARSE(TIDE_OP_KEEP, u, a.u)

LOOP(loop_TIDE_OP_CALL) {
    OPERANDS;
    const tide_kernel_callback *callback = step->immediate.p;
    if (callback->call_quickly) rows = callback->call_quickly(callback, to, x, y, rows);
    TD_EACH_ROW(row, rows) to[row].i = callback->call(callback, td_at(x, row).i, td_at(y, row).i);
}

void td_loop_once(tide_executor *executor, const td_step *step, uint64_t rows) {
    (void)rows;
    tide_word *words = executor->words, a = words[step->a], b = words[step->b], value;
    if (step->op == TIDE_OP_INPUT)
        memcpy(&value, step->immediate.p, sizeof value);
    else if (step->op == TIDE_OP_PEEK || step->op == TIDE_OP_LOAD)
        value = td_word_load(step->kind, td_address(a, step));
    else if (td_op_has(step->op, TIDE_OPS_ACCESS))
        value = td_access(executor, step, a, b);
    else
        value = tide_kernel_evaluate((tide_op)step->op, a, b, words[step->c]);
    words += step->to;
    words[0].u = step->type == TIDE_WORD_MASK && value.u ? UINT64_MAX : value.u;
    for (int i = 1; step->type != TIDE_WORD_MASK && i < TD_GROUP; i++) words[i] = value;
}

#define COMPARE(op, condition)                                                                                         \
    LOOP(loop_##op) {                                                                                                  \
        OPERANDS;                                                                                                      \
        uint64_t bits = 0;                                                                                             \
        TD_EACH_ROW(row, rows) {                                                                                       \
            const tide_word a = td_at(x, row), b = td_at(y, row);                                                      \
            (void)b;                                                                                                   \
            bits |= (uint64_t)(condition) << row;                                                                      \
        }                                                                                                              \
        to->u = bits;                                                                                                  \
    }
TD_COMPARE_OPS(COMPARE)
COMPARE(TIDE_OP_ALIVE, td_record_of(&executor->kernel->world->state.entities, a.u) != NULL)
COMPARE(TIDE_OP_AWAITS_PUT, td_awaits_put(executor, step, row, a))

LOOP(loop_TIDE_OP_ADDRESS) {
    (void)rows;
    tide_word *to = executor->words + step->to;
    uint64_t first = (uintptr_t)td_field(executor, step), stride = step->stride;
    for (size_t row = 0, count = executor->count; row < count; row++) to[row].u = first + row * stride;
}

// This does what tide_get_id does, but from local copies of the world's pointers, which the loop's stores cannot alias.
static inline void get_components(tide_executor *executor, const td_step *step, uint64_t rows, bool alive) {
    OPERANDS;
    (void)y;
    const td_state *state = &executor->kernel->world->state;
    const td_pool *found = td_pool_of(state, (tide_type_id)step->immediate.u);
    if (!found) {
        memset(to, 0, TD_LANES * sizeof *to);
        return;
    }
    const td_pool pool = *found;
    const td_entities entities = state->entities;
    TD_EACH_ROW(row, rows) {
        tide_entity entity = td_at(x, row).u;
        uint32_t at = alive || td_record_of(&entities, entity) ? td_pool_row(&pool, td_slot(entity)) : 0;
        to[row].u = at ? (uintptr_t)td_pool_value(&pool, at) : 0;
    }
}

LOOP(loop_TIDE_OP_GET) { get_components(executor, step, rows, false); }
void td_loop_get_own(tide_executor *executor, const td_step *step, uint64_t rows) {
    get_components(executor, step, rows, true);
}

// Two rounds, so that the rows' cache misses overlap.
LOOP(loop_TIDE_OP_TEXT_KEY) {
    OPERANDS;
    (void)y;
    TD_EACH_ROW(row, rows) TD_PREFETCH(td_text_at(td_at(x, row))->data);
    TD_EACH_ROW(row, rows) to[row].u = td_text_key(td_text_at(td_at(x, row)));
}

// The lengths first, with no branch, so that the rows' cache misses overlap.
LOOP(loop_TIDE_OP_SAME_TEXT) {
    OPERANDS;
    uint64_t same_length = 0, same = 0;
    TD_EACH_ROW(row, rows) {
        const tide_string *a = td_text_at(td_at(x, row)), *b = td_text_at(td_at(y, row));
        same_length |= (uint64_t)(a->length == b->length) << row;
        TD_PREFETCH(a->data);
    }
    TD_EACH_ROW(row, same_length) same |= (uint64_t)td_same_text(td_at(x, row), td_at(y, row)) << row;
    to->u = same;
}

LOOP(loop_select) {
    OPERANDS;
    uint64_t chosen = executor->words[step->c].u;
    TD_EACH_ROW(row, rows & chosen) to[row] = td_at(x, row);
    TD_EACH_ROW(row, rows & ~chosen) to[row] = td_at(y, row);
}

LOOP(loop_entity) {
    (void)rows;
    memcpy(executor->words + step->to, executor->batch->entities + executor->row, executor->count * sizeof(tide_word));
}

// A loop of each of these for each kind, so that the kind is a constant inside it.
static inline void load_fields(tide_executor *executor, const td_step *step, int kind, uint32_t word, size_t offset) {
    const char *field = td_field(executor, step) + offset;
    tide_word *to = executor->words + word;
    size_t row = 0, count = executor->count, stride = step->stride;
    for (; row + 4 <= count; row += 4)
        for (size_t i = row; i < row + 4; i++) to[i] = td_word_load(kind, field + i * stride);
    for (; row < count; row++) to[row] = td_word_load(kind, field + row * stride);
}

static inline void put_fields(tide_executor *executor, const td_step *step, int kind, uint64_t rows, tide_operand from,
                              size_t offset) {
    char *field = td_field(executor, step) + offset;
    size_t stride = step->stride;
    if (rows == UINT64_MAX && from.spread)
        for (size_t row = 0; row < TD_LANES; row += 4)
            for (size_t i = row; i < row + 4; i++) td_word_store(kind, field + i * stride, from.words[i]);
    else
        TD_EACH_ROW(row, rows) td_word_store(kind, field + row * stride, td_at(from, row));
}

static inline void gather(tide_executor *executor, const td_step *step, int kind, uint64_t rows) {
    tide_operand from = td_operand_of(executor, step->a, step->advance[0]);
    tide_word *to = executor->words + step->to;
    const td_step at = *step; // a copy, which the stores cannot alias
    if (rows == UINT64_MAX && from.spread)
        for (size_t row = 0; row < TD_LANES; row += 4)
            for (size_t i = row; i < row + 4; i++) to[i] = td_word_load(kind, td_address(from.words[i], &at));
    else
        TD_EACH_ROW(row, rows) to[row] = td_word_load(kind, td_address(td_at(from, row), &at));
}

#define MEMORY(kind, T, member)                                                                                        \
    LOOP(field_##kind) {                                                                                               \
        (void)rows;                                                                                                    \
        load_fields(executor, step, kind, step->to, 0);                                                                \
    }                                                                                                                  \
    LOOP(put_##kind) {                                                                                                 \
        put_fields(executor, step, kind, rows, td_operand_of(executor, step->a, step->advance[0]), 0);                 \
    }                                                                                                                  \
    LOOP(load_##kind) { gather(executor, step, kind, rows); }
TD_MEMORY_KINDS(MEMORY)

LOOP(loop_field_pair) {
    field_TIDE_F32(executor, step, rows);
    load_fields(executor, step, TIDE_F32, step->c, sizeof(float));
}

LOOP(loop_put_pair) {
    put_TIDE_F32(executor, step, rows);
    put_fields(executor, step, TIDE_F32, rows, td_operand_of(executor, step->b, step->advance[1]), sizeof(float));
}

LOOP(loop_add_scaled) {
    char *fields = td_field(executor, step);
    const char *rates = td_rate(executor, step);
    size_t stride = step->stride, rate_stride = step->rate.stride;
    TD_ADD_SCALED(row, rows, fields + row * stride, rates + row * rate_stride)
}

LOOP(loop_mark) {
    while (rows) {
        size_t first = td_lowest_bit(rows);
        size_t count = ~(rows >> first) ? td_lowest_bit(~(rows >> first)) : TD_LANES;
        if (!tide_batch_mark(executor->batch, step->column, executor->row + first, count)) return;
        rows &= ~td_rows_below(first + count);
    }
}

td_loop_fn *td_portable_loop(const td_step *step) {
#define BY_KIND(kind, T, member) [kind] = {field_##kind, put_##kind, load_##kind},
    static const struct { td_loop_fn *field, *put, *load; } memory[] = {TD_MEMORY_KINDS(BY_KIND)};
#define BY_OP(op, ...) [op] = loop_##op,
    static td_loop_fn *const loops[TD_OP_COUNT] = {[TIDE_OP_KEEP] = loop_TIDE_OP_KEEP,
                                                   [TIDE_OP_GET] = loop_TIDE_OP_GET,
                                                   [TIDE_OP_CALL] = loop_TIDE_OP_CALL,
                                                   [TIDE_OP_ADDRESS] = loop_TIDE_OP_ADDRESS,
                                                   [TIDE_OP_ALIVE] = loop_TIDE_OP_ALIVE,
                                                   [TIDE_OP_SAME_TEXT] = loop_TIDE_OP_SAME_TEXT,
                                                   [TIDE_OP_TEXT_KEY] = loop_TIDE_OP_TEXT_KEY,
                                                   [TIDE_OP_AWAITS_PUT] = loop_TIDE_OP_AWAITS_PUT,
                                                   [TIDE_OP_SELECT] = loop_select,
                                                   [TIDE_OP_ENTITY] = loop_entity,
                                                   [TIDE_OP_MARK] = loop_mark,
                                                   [TD_OP_FIELD_PAIR] = loop_field_pair,
                                                   [TD_OP_PUT_PAIR] = loop_put_pair,
                                                   [TD_OP_ADD_SCALED] = loop_add_scaled,
                                                   TD_DENSE_OPS(BY_OP) TD_SPARSE_OPS(BY_OP) TD_COMPARE_OPS(BY_OP)};

    int op = step->op;
    if (op == TIDE_OP_FIELD) return memory[step->kind].field;
    if (op == TIDE_OP_PUT) return memory[step->kind].put;
    if (op == TIDE_OP_PEEK || op == TIDE_OP_LOAD) return memory[step->kind].load;
    if (td_logged_loop(step)) return td_logged_loop(step);
    return (op == TIDE_OP_COPY || op == TIDE_OP_KEEP) && step->type == TIDE_WORD_MASK ? NULL : loops[op];
}
