// Recognises the elements of a list or an array from one migration to the next, so that dormant values follow them.
//
// An element has no identity of its own, and scripts move it by copying it. So a migration that leaves dormant values
// also leaves a *lineup* of each sequence: a number for each element, and hashes of its fields. The next migration
// recognises the elements by those hashes. A dormant value's locator uses the element's number and not its index.
#ifndef TIDE_REFLECT_LINEUP_H
#define TIDE_REFLECT_LINEUP_H

#include "reflect/plan.h"

typedef struct td_lineup {
    TD_ARRAY(uint64_t) numbers; // none if they are the indices
    uint64_t next;              // no element has had this number, or a higher one
} td_lineup;

static inline uint64_t td_lineup_number(const td_lineup *lineup, size_t index) {
    return lineup->numbers.count ? lineup->numbers.items[index] : index;
}

// Gives a compiled plan's rules the columns for their new lineups, and retires those that they supersede.
tide_status td_lineups_plan(td_plan *plan);

// Numbers the elements of `from`, which `rule` is about to convert. The caller releases `numbers`, after a failure too.
tide_status td_lineup_recognise(td_lineup *lineup, const td_plan *plan, const td_rule *rule, const void *from,
                                uint64_t owner, uint64_t locator);
// Records the lineup of `to`, which `rule` has just converted from `from`.
tide_status td_lineup_keep(const td_lineup *lineup, const td_rule *rule, const void *to, const void *from,
                           uint64_t owner, uint64_t locator);

#endif
