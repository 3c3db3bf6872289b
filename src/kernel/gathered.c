// The steps that read and write columns, for a gathered batch. Its values are scattered, so these loops follow a
// pointer for each row where the usual loops follow a stride.
#include "base/bits.h"
#include "base/hash.h"
#include "kernel/search.h"

static inline void *const *rows_of(const tide_executor *executor, uint8_t column) {
    return executor->batch->rows[column] + executor->row;
}

static inline void load(const tide_executor *executor, const td_step *step, int kind, uint32_t word, size_t offset) {
    void *const *values = rows_of(executor, step->column);
    tide_word *to = executor->words + word;
    offset += step->immediate.u;
    for (size_t row = 0, count = executor->count; row < count; row++)
        to[row] = td_word_load(kind, (const char *)values[row] + offset);
}

static inline void put(const tide_executor *executor, const td_step *step, int kind, uint64_t rows, tide_operand from,
                       size_t offset) {
    void *const *values = rows_of(executor, step->column);
    offset += step->immediate.u;
    if (rows == UINT64_MAX && from.spread)
        for (size_t row = 0; row < TD_LANES; row++) td_word_store(kind, (char *)values[row] + offset, from.words[row]);
    else
        TD_EACH_ROW(row, rows) td_word_store(kind, (char *)values[row] + offset, td_at(from, row));
}

// A case for each kind, so that the kind is a constant inside its loop.
static void load_or_put(const tide_executor *executor, const td_step *step, uint64_t rows) {
    switch (step->kind) {
#define CASE(kind, T, member)                                                                                          \
    case kind:                                                                                                         \
        if (step->op == TIDE_OP_FIELD)                                                                                 \
            load(executor, step, kind, step->to, 0);                                                                   \
        else                                                                                                           \
            put(executor, step, kind, rows, td_operand_of(executor, step->a, step->advance[0]), 0);                    \
        break;
        TD_MEMORY_KINDS(CASE)
    default: break;
    }
}

static void add_scaled(const tide_executor *executor, const td_step *step, uint64_t rows) {
    void *const *values = rows_of(executor, step->column), *const *rates = rows_of(executor, step->rate.column);
    size_t offset = step->immediate.u, rate_offset = step->rate.offset;
    TD_ADD_SCALED(row, rows, (char *)values[row] + offset, (const char *)rates[row] + rate_offset)
}

enum { HASH_BITS = 12 };

static inline uint32_t hash_of(uint64_t address, unsigned shift) {
    return (uint32_t)(td_hash_mix(0, address >> shift) >> (64 - HASH_BITS));
}

// Finds the rows whose address `a` lies in the value of that row or an earlier one. A small Bloom filter rules out
// nearly all rows at once. Its keys are the aligned pieces of memory that those values touch, each at least as large as
// a value.
static uint64_t awaiting_put(const tide_executor *executor, const td_step *step, uint64_t rows) {
    void *const *values = rows_of(executor, step->column);
    tide_operand addresses = td_operand_of(executor, step->a, step->advance[0]);
    uint64_t seen[(1 << HASH_BITS) / 64] = {0}, found = 0, size = step->stride;
    unsigned shift = 0;
    while (UINT64_C(1) << shift < size) shift++;
    for (size_t row = 0; row < executor->count; row++) {
        uint64_t address = td_at(addresses, row).u, own = (uintptr_t)values[row];
        uint32_t first = hash_of(own, shift), last = hash_of(own + size - 1, shift);
        seen[first / 64] |= UINT64_C(1) << first % 64;
        seen[last / 64] |= UINT64_C(1) << last % 64;
        if (!td_bit(seen, hash_of(address, shift))) continue;
        for (size_t earlier = 0; earlier <= row; earlier++)
            found |= (uint64_t)(address - (uintptr_t)values[earlier] < size) << row;
    }
    return found & rows;
}

bool td_run_gathered(tide_executor *executor, const td_step *step, uint64_t rows) {
    switch (step->op) {
    case TIDE_OP_FIELD:
    case TIDE_OP_PUT: load_or_put(executor, step, rows); break;
    case TD_OP_FIELD_PAIR:
        load(executor, step, TIDE_F32, step->to, 0);
        load(executor, step, TIDE_F32, step->c, sizeof(float));
        break;
    case TD_OP_PUT_PAIR:
        put(executor, step, TIDE_F32, rows, td_operand_of(executor, step->a, step->advance[0]), 0);
        put(executor, step, TIDE_F32, rows, td_operand_of(executor, step->b, step->advance[1]), sizeof(float));
        break;
    case TD_OP_ADD_SCALED: add_scaled(executor, step, rows); break;
    case TIDE_OP_AWAITS_PUT: executor->words[step->to].u = awaiting_put(executor, step, rows); break;
    case TIDE_OP_MARK:
        if (executor->window) td_window_mark(executor, step, rows);
        return executor->window;
    case TIDE_OP_ADDRESS:
        for (size_t row = 0; row < executor->count; row++)
            executor->words[step->to + row].u = (uintptr_t)rows_of(executor, step->column)[row] + step->immediate.u;
        break;
    default: return false;
    }
    return true;
}
