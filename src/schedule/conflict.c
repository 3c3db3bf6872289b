// Whether one declaration leaves the systems without an order, found by looking only at the systems around it.
//
// A new cycle passes through the declared system, so a walk from it along either direction of the constraints finds the
// cycle. One direction is usually short, so the two are tried in turn with a budget that doubles.
#include "schedule/systems.h"

typedef enum verdict { CLEAR, CONFLICT, UNDECIDED } verdict;

typedef struct walk {
    tide_world *world;
    td_system *start;
    td_relation relation; // TD_AFTER leads to the systems that run earlier
    uint64_t since;
    size_t budget;
} walk;

// Follows one constraint of `from`. `to` is NULL if the constraint binds no system.
static verdict follow(walk *w, const td_system *from, td_system *to) {
    td_schedule *schedule = w->world->schedule;
    if (!w->budget--) return UNDECIDED;
    if (!to || to->definition->serial <= w->since) return CLEAR;
    int step =
        td_phase_rank(schedule, to->definition->desc.phase) - td_phase_rank(schedule, from->definition->desc.phase);
    if (to == w->start || (w->relation == TD_AFTER ? step > 0 : step < 0)) return CONFLICT;
    if (step || to->visit == schedule->visits) return CLEAR;
    to->visit = schedule->visits;
    schedule->open.items[schedule->open.count++] = (uint32_t)(to - schedule->systems.items);
    return CLEAR;
}

static verdict expand(walk *w, const td_system *system) {
    const td_definition *definition = system->definition;
    verdict found = CLEAR;
    for (size_t i = 0; i < definition->mention_count && found == CLEAR; i++) {
        const td_mention *own = &definition->mentions[i];
        if (own->relation == w->relation) found = follow(w, system, td_system_of(w->world, own->label->system));
    }
    for (const td_mention *m = definition->label->mentions[!w->relation]; m && found == CLEAR; m = m->next) {
        td_system *other = td_system_of(w->world, m->owner->label->system);
        found = follow(w, system, other && other->definition == m->owner ? other : NULL);
    }
    return found;
}

// With `deep` false this checks only the starting system's own constraints, which is enough to find a phase conflict.
static verdict search(walk w, bool deep) {
    td_schedule *schedule = w.world->schedule;
    schedule->visits++;
    schedule->open.count = 0;
    verdict found = expand(&w, w.start);
    while (deep && found == CLEAR && schedule->open.count)
        found = expand(&w, &schedule->systems.items[schedule->open.items[--schedule->open.count]]);
    return found;
}

bool td_system_conflicts(tide_world *world, td_system *system, uint64_t since) {
    for (td_relation relation = TD_AFTER; relation <= TD_BEFORE; relation++)
        if (search((walk){world, system, relation, since, SIZE_MAX}, false) == CONFLICT) return true;
    for (size_t budget = 8;; budget *= 2) {
        for (td_relation relation = TD_AFTER; relation <= TD_BEFORE; relation++) {
            verdict found = search((walk){world, system, relation, since, budget}, true);
            if (found != UNDECIDED) return found == CONFLICT;
        }
    }
}
