// The *moves* are a log of the entities that may have a new position or other types, from which the indexes of places
// learn what to look at (places.h). It is a ring, so noting a move cannot fail. An index that has fallen a whole ring
// behind looks at all its entities, and the ring is long enough for the moves that it missed to have paid for that.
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

// Goes with td_loops_interrupt. A structural change that is not noted makes each index look at all its entities.
static inline void td_moves_note_retype(td_moves *moves, tide_entity entity) {
    if (!TD_UNLIKELY(moves->slots)) return;
    td_moves_note(moves, &entity, 1);
    moves->retyped++;
}

// Leaves every index a whole ring behind.
static inline void td_moves_lose(td_moves *moves) { moves->written += UINT64_C(1) << 32; }

#endif
