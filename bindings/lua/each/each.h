// Runs `each` functions over a query's batches: in blocks, in the general tier or in the interpreter, whichever is the
// cheapest. All give the same values, errors, effects and change marks. Make the query with `manual_marks`, and each
// column that is not readonly a write term.
#ifndef TL_EACH_H
#define TL_EACH_H

#include "each/routine.h"

// A runner begins with a routine, and is kept as one is.
typedef struct tl_each tl_each;

typedef struct tl_each_desc {
    tl_world *world;
    const tide_term *terms; // the query's, by id; copied. TIDE_READ and TIDE_OPTIONAL_READ are the readonly columns.
    size_t term_count;
    tide_type_id on; // the system's event, which the functions then get in place of `dt`
    bool compile;
} tl_each_desc;

// Pushes a system's runner for the function, or the non-empty list of functions, at `index`. Raises if it is neither.
tl_each *tl_each_push(lua_State *L, int index, const tl_each_desc *desc);

// The callbacks of a tide_system_desc. None raises: errors go to tide_fail and tide_batch_fail, with a traceback.
// `L` is the thread that runs the step, which the runner uses until `end`. If `begin` fails, `end` may be left out.
tide_status tl_each_begin(tl_each *each, lua_State *L, const tide_run *run, bool *parallel);
void tl_each_batch(tl_each *each, tide_batch *batch);
tide_status tl_each_end(tl_each *each, const tide_run *run);

// For q:each. The first replaces the top of the stack, the runner that the query last had or nil, with one for the
// function at `function`. The second runs the whole loop, and raises its error, the very value, if it has one.
tl_each *tl_each_for_query(lua_State *L, int function, const tl_each_desc *desc);
void tl_each_run_query(lua_State *L, tl_each *each, tide_query *query);

// Whether it runs in blocks, or may yet come to.
bool tl_each_suits_blocks(const tl_each *each);

// What a scripter is told of a system, which has a `run`, an `each` or both.
typedef struct tl_report {
    char reason[2048];
    tide_line_cost lines[8];
} tl_report;

void tl_describe_system(const tl_routine *run, const tl_each *each, tl_report *report, tide_script_info *info);

// The steps of its `each`, or else of its `run`, as text. Nil if it has none.
void tl_push_listing(lua_State *L, const tl_routine *run, const tl_each *each);

#endif
