// The *moves* are a log of the entities that may have a new position or other types, from which the indexes of places
// learn what to look at (places.h). It is a ring, so noting a move cannot fail. An index that has fallen a whole ring
// behind looks at all its entities, and the ring is long enough for the moves that it missed to have paid for that.
//
// A pointer from tide_edit is a *loan*: it may be written through until the world is next packed, long after its entity
// was noted. So the log remembers the stretch in which its loans lie, and repeats that stretch when they end.
#ifndef TIDE_WORLD_MOVES_H
#define TIDE_WORLD_MOVES_H

#include "storage/entities.h"

enum { TD_FOLLOWED_WORDS = 8 };

typedef struct td_moves {
    uint32_t *slots;  // NULL until there is an index
    size_t capacity;  // a power of two
    uint64_t written; // so far; the newest is at `written - 1`
    uint64_t retyped; // how many of the world's structural changes were noted
    // A bit for each type that a query has had as its `at`, by the low bits of its id. It is never cleared, because
    // compiled code is made anew each time that a type's stores come to need marks.
    uint64_t followed[TD_FOLLOWED_WORDS];
    uint64_t lent_from, lent_to;     // the stretch that holds the loans of such types
    bool lent;                       // there is a loan, of any type
    bool read_early;                 // the log has been read since
    td_atomic missed;                // a worker has written to such a type
    td_atomic updating;              // a worker is bringing an index up to date, and the others wait
    const struct td_filter *writers; // that of the parallel system that is running, or NULL
} td_moves;

static inline bool td_moves_follow(const td_moves *moves, tide_type_id type) {
    return moves->followed[type / 64 % TD_FOLLOWED_WORDS] >> type % 64 & 1;
}

static inline void td_moves_note(td_moves *moves, const tide_entity *entities, size_t count) {
    if (!TD_UNLIKELY(moves->slots)) return;
    uint64_t written = moves->written;
    for (size_t i = 0; i < count; i++) moves->slots[written++ & (moves->capacity - 1)] = td_slot(entities[i]);
    moves->written = written;
}

static inline void td_moves_note_write(td_moves *moves, tide_type_id type, tide_entity entity) {
    if (TD_UNLIKELY(moves->slots) && td_moves_follow(moves, type)) td_moves_note(moves, &entity, 1);
}

// Call this after noting the write that a loan begins with. `before` is what `written` was until then.
static inline void td_moves_note_loan(td_moves *moves, uint64_t before) {
    moves->lent = true;
    if (moves->written == before) return;
    if (moves->lent_from == moves->lent_to) moves->lent_from = before;
    moves->lent_to = moves->written;
}

// Goes with td_loops_interrupt. A structural change that is not noted makes each index look at all its entities.
static inline void td_moves_note_retype(td_moves *moves, tide_entity entity) {
    if (!TD_UNLIKELY(moves->slots)) return;
    td_moves_note(moves, &entity, 1);
    moves->retyped++;
}

// Leaves every index a whole ring behind. Any entity may then be on loan, as far as the log can tell.
static inline void td_moves_lose(td_moves *moves) {
    uint64_t before = moves->written;
    moves->written += UINT64_C(1) << 32;
    if (moves->lent) td_moves_note_loan(moves, before);
}

// Call this wherever the world may be packed.
static inline void td_moves_end_loans(td_moves *moves) {
    if (!moves->lent) return;
    moves->lent = false;
    if (moves->read_early && moves->lent_from < moves->lent_to) {
        uint64_t mask = moves->capacity - 1;
        if (moves->written - moves->lent_from > moves->capacity) {
            td_moves_lose(moves);
        } else {
            for (uint64_t at = moves->lent_from; at < moves->lent_to; at++)
                moves->slots[moves->written++ & mask] = moves->slots[at & mask];
        }
    }
    moves->read_early = false;
    moves->lent_from = moves->lent_to;
}

#endif
