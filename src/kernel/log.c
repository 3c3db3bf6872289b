// The log of stores outside the rows' own fields. An immediate store is logged so that it can be undone. A deferred
// store waits in its row's list, so that sums come out as if the rows had run one after another.
#include "kernel/calls.h"
#include "world/world.h"

#include <tide/entity.h>

static inline void remember(td_log *log, size_t lane, void *address, size_t size) {
    td_undo *undo = &log->undo[log->undo_count++];
    undo->address = address;
    undo->size = (uint8_t)size;
    undo->lane = (uint8_t)lane;
    td_copy_small(&undo->old, address, size);
}

static void remember_bytes(td_log *log, size_t lane, char *address, size_t size) {
    for (; size >= sizeof(tide_word); size -= sizeof(tide_word), address += sizeof(tide_word))
        remember(log, lane, address, sizeof(tide_word));
    if (size) remember(log, lane, address, size);
}

static bool has_room(tide_executor *executor, bool enough, uint64_t rows) {
    if (enough) return true;
    executor->overflowed = true;
    td_exit_rows(executor, rows, 0);
    return false;
}

#define LOOP(name) static void name(tide_executor *executor, const td_step *step, uint64_t rows)

#define OPERANDS                                                                                                       \
    td_log *log = executor->log;                                                                                       \
    tide_operand x = td_operand_of(executor, step->a, step->advance[0]);                                               \
    tide_operand y = td_operand_of(executor, step->b, step->advance[1])

#define STORE(kind, T, member)                                                                                         \
    LOOP(store_##kind) {                                                                                               \
        OPERANDS;                                                                                                      \
        if (!has_room(executor, log->undo_count + executor->count <= TD_LOG_SIZE, rows)) return;                       \
        TD_EACH_ROW(row, rows) {                                                                                       \
            char *address = td_address(td_at(x, row), step);                                                           \
            remember(log, row, address, sizeof(T));                                                                    \
            td_word_store(kind, address, td_at(y, row));                                                               \
        }                                                                                                              \
    }
TD_MEMORY_KINDS(STORE)

// Deferred stores only replace one number with another, so a row whose target holds no number can exit right away.
static uint64_t rows_without_numbers(const td_step *step, tide_operand places, uint64_t rows) {
    uint64_t found = 0;
    TD_EACH_ROW(row, rows) {
        int64_t tag = ((const tide_tagged *)td_address(td_at(places, row), step))->tag;
        found |= (uint64_t)(tag != TIDE_WORD_INT && tag != TIDE_WORD_FLOAT) << row;
    }
    return found;
}

LOOP(defer) {
    OPERANDS;
    size_t index = log->deferred_count;
    uint64_t earlier = log->deferring;
    if (!has_room(executor, index + executor->count < TD_LOG_SIZE, rows)) return;
    if (!td_op_has(step->op, TIDE_OPS_WRITES)) {
        log->notifying |= rows;
    } else if (step->kind < TIDE_F32) {
        log->fallible |= rows;
    } else if (step->kind == TIDE_ANY) {
        uint64_t refused = rows_without_numbers(step, x, rows);
        if (refused) td_exit_rows(executor, refused, step->site);
    }
    TD_EACH_ROW(row, rows) {
        log->deferred[++index] = (td_deferred){step, td_at(x, row), td_at(y, row), 0};
        if (earlier >> row & 1)
            log->deferred[log->last[row]].next = (uint32_t)index;
        else
            log->first[row] = (uint16_t)index;
        log->last[row] = (uint16_t)index;
    }
    log->deferred_count = index;
    log->deferring = earlier | rows;
}

td_loop_fn *td_logged_loop(const td_step *step) {
#define BY_KIND(kind, T, member) [kind] = store_##kind,
    static td_loop_fn *const stores[] = {TD_MEMORY_KINDS(BY_KIND)};
    if (step->op == TIDE_OP_STORE) return stores[step->kind];
    return td_op_has(step->op, TIDE_OPS_DEFERRED) ? defer : NULL;
}

// Committing.

static double as_float(tide_tagged number) {
    return number.tag == TIDE_WORD_INT ? (double)number.value.i : number.value.f;
}

static inline tide_tagged combine(int op, tide_tagged a, tide_tagged b) {
    if (op == TIDE_OP_DEFER_SET) return b;
    if (a.tag == TIDE_WORD_INT && b.tag == TIDE_WORD_INT)
        return (tide_tagged){{.u = op == TIDE_OP_DEFER_ADD ? a.value.u + b.value.u : a.value.u - b.value.u}, a.tag};
    double x = as_float(a), y = as_float(b);
    return (tide_tagged){{.f = op == TIDE_OP_DEFER_ADD ? x + y : x - y}, TIDE_WORD_FLOAT};
}

static inline bool store_if_exact(int kind, void *address, tide_tagged number) {
    if (kind >= TIDE_F32) {
        td_word_store(kind, address, (tide_word){.f = as_float(number)});
        return true;
    }
    if (number.tag == TIDE_WORD_FLOAT) {
        double x = number.value.f;
        if (!td_fits_integer(x) || floor(x) != x || (kind == TIDE_U64 && x < 0)) return false;
        number.value.i = (int64_t)x;
    }
    tide_word narrowed = {0};
    td_word_store(kind, &narrowed, number.value);
    if (td_word_load(kind, &narrowed).i != number.value.i) return false;
    td_word_store(kind, address, number.value);
    return true;
}

static inline bool apply(const td_step *step, char *address, tide_word word) {
    tide_tagged value = {word, step->b_type};
    switch (step->kind) {
#define APPLY(kind, T, member)                                                                                         \
    case kind: {                                                                                                       \
        tide_tagged old = {td_word_load(kind, address), (kind) >= TIDE_F32 ? TIDE_WORD_FLOAT : TIDE_WORD_INT};         \
        return store_if_exact(kind, address, combine(step->op, old, value));                                           \
    }
        TD_MEMORY_KINDS(APPLY)
    default: *(tide_tagged *)address = combine(step->op, *(tide_tagged *)address, value); return true;
    }
}

static bool commit_stores(tide_executor *executor, size_t lane) {
    td_log *log = executor->log;
    for (uint32_t at = log->first[lane]; at; at = log->deferred[at].next) {
        const td_deferred *entry = &log->deferred[at];
        const td_step *step = entry->step;
        if (!td_op_has(step->op, TIDE_OPS_WRITES)) continue;
        char *address = td_address(entry->a, step);
        // This store needs undoing only if a later store of the same row fails, or an effect does.
        if ((entry->next && log->fallible >> lane & 1) || (executor->calls && executor->calls->waiting_count))
            remember_bytes(log, lane, address, step->kind == TIDE_ANY ? sizeof(tide_tagged) : td_kind_size(step->kind));
        if (apply(step, address, entry->b)) continue;
        td_exit_rows(executor, (uint64_t)1 << lane, step->site);
        return false;
    }
    return true;
}

static void notify(tide_executor *executor, size_t lane) {
    const td_log *log = executor->log;
    for (uint32_t at = log->first[lane]; at; at = log->deferred[at].next) {
        const td_deferred *entry = &log->deferred[at];
        if (entry->step->op == TIDE_OP_DEFER_MARK)
            tide_edit_now(executor->kernel->world, entry->a.u, (tide_type_id)entry->step->immediate.u);
    }
}

void td_log_commit(tide_executor *executor) {
    td_log *log = executor->log;
    TD_EACH_ROW(lane, log->deferring & td_rows_below(executor->stop)) {
        if (!commit_stores(executor, lane)) break;
    }
    if (executor->calls) td_make_effects(executor);
    TD_EACH_ROW(lane, log->notifying & td_rows_below(executor->stop)) notify(executor, lane);
    for (size_t at = log->undo_count; executor->stop < executor->count && at-- > 0;) {
        const td_undo *undo = &log->undo[at];
        if (undo->lane >= executor->stop) td_copy_small(undo->address, &undo->old, undo->size);
    }
    log->undo_count = log->deferred_count = 0;
    log->deferring = log->fallible = log->notifying = 0;
}
