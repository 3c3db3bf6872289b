// Stores outside the rows' own fields. One that is made at once is logged so that it can be undone; one that is
// deferred waits in its row's list, so that sums come out as if the rows had run one after another.
#include "kernel/kernel.h"

#include <tide/entity.h>

static void remember(td_log *log, size_t lane, void *address, size_t size) {
    td_undo *undo = &log->undo[log->undo_count++];
    undo->address = address;
    undo->size = (uint8_t)size;
    undo->lane = (uint8_t)lane;
    memcpy(&undo->old, address, size);
}

static bool has_room(tide_executor *executor, size_t needed, size_t lane, unsigned site) {
    if (needed <= TD_LOG_SIZE) return true;
    executor->overflowed = true;
    td_exit_rows(executor, (uint64_t)1 << lane, site);
    return false;
}

bool tide_executor_remember(tide_executor *executor, void *address, size_t words) {
    if (!has_room(executor, executor->log && words <= TD_LOG_SIZE ? executor->log->undo_count + words : SIZE_MAX, 0, 0))
        return false;
    for (size_t i = 0; i < words; i++) remember(executor->log, 0, (tide_word *)address + i, sizeof(tide_word));
    return true;
}

void td_log_store(tide_executor *executor, const td_step *step, size_t lane, void *address, tide_word value) {
    td_log *log = executor->log;
    if (!has_room(executor, log->undo_count + 1, lane, step->site)) return;
    // Constant sizes make the copies single moves.
    size_t size = td_kind_size(step->kind);
    if (size == sizeof(uint32_t))
        remember(log, lane, address, sizeof(uint32_t));
    else if (size == sizeof(uint64_t))
        remember(log, lane, address, sizeof(uint64_t));
    else
        remember(log, lane, address, size);
    td_word_store(step->kind, address, value);
}

void td_log_defer(tide_executor *executor, const td_step *step, size_t lane, tide_word target, tide_word value) {
    td_log *log = executor->log;
    if (!has_room(executor, log->deferred_count + 2, lane, step->site)) return;
    uint16_t index = (uint16_t)++log->deferred_count;
    log->deferred[index] = (td_deferred){step, target, value, 0};
    if (log->deferring >> lane & 1)
        log->deferred[log->last[lane]].next = index;
    else
        log->first[lane] = index;
    log->last[lane] = index;
    log->deferring |= (uint64_t)1 << lane;
}

static double as_float(tide_tagged number) {
    return number.tag == TIDE_WORD_INT ? (double)number.value.i : number.value.f;
}

static tide_tagged combine(int op, tide_tagged a, tide_tagged b) {
    if (a.tag == TIDE_WORD_INT && b.tag == TIDE_WORD_INT)
        return (tide_tagged){{.u = op == TIDE_OP_DEFER_ADD ? a.value.u + b.value.u : a.value.u - b.value.u}, a.tag};
    double x = as_float(a), y = as_float(b);
    return (tide_tagged){{.f = op == TIDE_OP_DEFER_ADD ? x + y : x - y}, TIDE_WORD_FLOAT};
}

static bool store_if_exact(int kind, void *address, tide_tagged number) {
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

static bool apply(td_log *log, const td_deferred *entry, size_t lane) {
    const td_step *step = entry->step;
    char *address = td_address(entry->target, step);
    tide_tagged value = {entry->value, step->b_type}, old;
    if (step->kind == TIDE_ANY) {
        memcpy(&old, address, sizeof old);
        if (old.tag != TIDE_WORD_INT && old.tag != TIDE_WORD_FLOAT) return false;
    } else {
        old =
            (tide_tagged){td_word_load(step->kind, address), step->kind >= TIDE_F32 ? TIDE_WORD_FLOAT : TIDE_WORD_INT};
    }
    if (step->op != TIDE_OP_DEFER_SET) value = combine(step->op, old, value);

    // The row's last store has none after it that could fail.
    if (entry->next) remember(log, lane, address, step->kind == TIDE_ANY ? sizeof old.value : td_kind_size(step->kind));
    if (step->kind != TIDE_ANY) return store_if_exact(step->kind, address, value);
    if (entry->next) remember(log, lane, address + offsetof(tide_tagged, tag), sizeof old.tag);
    memcpy(address, &value, sizeof value);
    return true;
}

static bool settle_row(tide_executor *executor, size_t lane) {
    td_log *log = executor->log;
    bool marks = false;
    for (uint32_t at = log->first[lane]; at; at = log->deferred[at].next) {
        const td_deferred *entry = &log->deferred[at];
        marks |= entry->step->op == TIDE_OP_DEFER_MARK;
        if (entry->step->op == TIDE_OP_DEFER_MARK || apply(log, entry, lane)) continue;
        td_exit_rows(executor, (uint64_t)1 << lane, entry->step->site);
        return false;
    }
    for (uint32_t at = log->first[lane]; marks && at; at = log->deferred[at].next) {
        const td_deferred *entry = &log->deferred[at];
        if (entry->step->op == TIDE_OP_DEFER_MARK)
            tide_edit_id(executor->kernel->world, entry->target.u, (tide_type_id)entry->step->immediate.u);
    }
    return true;
}

void td_log_settle(tide_executor *executor) {
    td_log *log = executor->log;
    TD_EACH_ROW(lane, log->deferring & td_rows_below(executor->stop)) {
        if (!settle_row(executor, lane)) break;
    }
    for (size_t at = log->undo_count; executor->stop < executor->count && at-- > 0;) {
        const td_undo *undo = &log->undo[at];
        if (undo->lane >= executor->stop) memcpy(undo->address, &undo->old, undo->size);
    }
    log->undo_count = log->deferred_count = 0;
    log->deferring = 0;
}
