#include "storage/backlog.h"

// A queue this short is not worth compacting.
enum { SHORT_QUEUE = 16 };

uint64_t td_backlog_awaited(const td_state *state, const td_progress *progress) {
    uint64_t count = td_progress_backlog(state, progress);
    for (size_t i = 0; i < progress->pauses.count; i++) count -= progress->pauses.items[i].dropped;
    return count;
}

bool td_backlog_take(const td_state *state, td_progress *progress, uint64_t end, uint64_t *number) {
    const td_queue *queue = td_type_data_of(state, progress->on).queue;
    *number = progress->event > queue->first ? progress->event : queue->first;
    if (*number >= end) return false;
    progress->event = *number + 1;
    td_pause *pauses = progress->pauses.items;
    if (!progress->pauses.count || --pauses->kept) return true;
    progress->event += pauses->dropped;
    memmove(pauses, pauses + 1, --progress->pauses.count * sizeof *pauses);
    return true;
}

void td_backlog_restart(const td_state *state, td_progress *progress, tide_type_id on) {
    const td_queue *queue = td_type_data_of(state, on).queue;
    progress->on = on;
    progress->event = queue ? queue->next : 0;
    progress->pauses.count = 0;
    if (!on) progress->held = false;
}

uint64_t td_backlog_undecided(const td_state *state, const td_progress *progress) {
    uint64_t count = td_progress_backlog(state, progress);
    for (size_t i = 0; i < progress->pauses.count; i++)
        count -= progress->pauses.items[i].kept + progress->pauses.items[i].dropped;
    return count;
}

// Limits `count` to the undecided events. If any are left, `event` then points at a pending event.
static uint64_t take_undecided(const td_state *state, td_progress *progress, uint64_t count) {
    uint64_t undecided = td_backlog_undecided(state, progress);
    if (!undecided) return 0;
    progress->event = td_type_data_of(state, progress->on).queue->next - td_progress_backlog(state, progress);
    return count < undecided ? count : undecided;
}

tide_status td_backlog_keep(const td_state *state, td_progress *progress, uint64_t count) {
    count = take_undecided(state, progress, count);
    return !count || TD_PUSH(state->heap, progress->pauses, (td_pause){count, 0}) ? TIDE_OK : TIDE_NO_MEMORY;
}

void td_backlog_drop(const td_state *state, td_progress *progress, uint64_t count) {
    count = take_undecided(state, progress, count);
    *(progress->pauses.count ? &progress->pauses.items[progress->pauses.count - 1].dropped : &progress->event) += count;
}

// The undecided events are dropped if they were sent while the system was paused.
static tide_status assign_to_pause(const td_state *state, td_progress *progress) {
    if (!progress->held && !progress->disabled) return td_backlog_keep(state, progress, UINT64_MAX);
    td_backlog_drop(state, progress, UINT64_MAX);
    return TIDE_OK;
}

tide_status td_backlog_hold(const td_state *state, td_progress *progress) {
    TD_TRY(assign_to_pause(state, progress));
    progress->held = progress->on != 0;
    return TIDE_OK;
}

tide_status td_backlog_follow(const td_state *state, td_progress *progress, bool enabled) {
    if (!enabled || progress->disabled) TD_TRY(assign_to_pause(state, progress));
    progress->disabled = !enabled;
    return TIDE_OK;
}

void td_backlog_range(const td_queue *queue, const td_progress *progress, size_t index, td_event_range *range) {
    const td_pause *pauses = progress->pauses.items;
    uint64_t cursor = progress->event > queue->first ? progress->event : queue->first;
    range->first = index ? range->end + pauses[index - 1].dropped : cursor;
    range->end = index < progress->pauses.count ? range->first + pauses[index].kept : queue->next;
}

// Sets `ranks[i]` to the number of awaited events before pending event `i`. The array starts zeroed, and has one extra
// entry for the end. A first pass stores how the number of awaiting systems changes at each event.
static void rank_awaited(const td_state *state, const td_queue *queue, int64_t *ranks) {
    for (size_t i = 0; i < state->progress.count; i++) {
        const td_progress *progress = state->progress.items[i];
        td_event_range range = {0};
        for (size_t k = 0; progress->on == queue->type->id && k <= progress->pauses.count; k++) {
            td_backlog_range(queue, progress, k, &range);
            ranks[range.first - queue->first]++;
            ranks[range.end - queue->first]--;
        }
    }
    int64_t readers = 0, awaited = 0;
    for (uint64_t at = 0; at <= queue->next - queue->first; at++) {
        readers += ranks[at];
        ranks[at] = awaited;
        awaited += readers > 0;
    }
}

// The copies get new, higher numbers, so that a number which a script has kept never names a different event.
static td_queue *copy_awaited(td_heap *heap, const td_queue *old, const int64_t *ranks) {
    td_queue *queue = td_queue_new(heap, old->type, old->next);
    for (uint64_t number = old->first; queue && number < old->next; number++, ranks++) {
        if (ranks[1] == ranks[0]) continue;
        if (td_queue_push(heap, queue, td_queue_value(old, number), td_queue_target(old, number)) == TIDE_OK) continue;
        td_queue_free(heap, queue);
        return NULL;
    }
    return queue;
}

static void renumber(td_progress *progress, const td_queue *old, const int64_t *ranks) {
    uint64_t at = progress->event > old->first ? progress->event - old->first : 0;
    progress->event = old->next + (uint64_t)ranks[at];
    for (size_t i = 0; i < progress->pauses.count; i++) {
        td_pause *pause = &progress->pauses.items[i];
        uint64_t gap = at + pause->kept;
        at = gap + pause->dropped;
        pause->dropped = (uint64_t)(ranks[at] - ranks[gap]);
    }
}

void td_backlog_squeeze(td_state *state, tide_type_id type) {
    td_queue *old = td_type_data_of(state, type).queue;
    uint64_t pending = old->next - old->first;
    if (pending < 2 * old->demand.awaited + SHORT_QUEUE) return;

    size_t size = ((size_t)pending + 1) * sizeof(int64_t);
    int64_t *ranks = td_alloc_zero(state->heap, size);
    if (!ranks) return;
    rank_awaited(state, old, ranks);
    td_queue *queue = copy_awaited(state->heap, old, ranks);
    if (queue) {
        for (size_t i = 0; i < state->progress.count; i++)
            if (state->progress.items[i]->on == type) renumber(state->progress.items[i], old, ranks);
        state->by_type.items[type].queue = queue;
        td_queue_free(state->heap, old);
    }
    td_free(state->heap, ranks, size);
}
