// Runs `each` functions over a query's batches: as a kernel where that is possible, and in the interpreter otherwise.
// Both give the same values, errors, effects and change marks. Make the query with `manual_marks`, and each column
// that is not readonly a write term.
#ifndef TL_EACH_H
#define TL_EACH_H

#include <tide/system.h>

struct lua_State;
struct tl_world;

// A runner is a Lua userdata that holds its functions, so whoever makes one anchors it, and nobody frees it.
typedef struct tl_each tl_each;

typedef struct tl_each_desc {
    struct tl_world *world;
    const tide_term *terms; // the query's, by id; copied. TIDE_READ and TIDE_OPTIONAL_READ are the readonly columns.
    size_t term_count;
    tide_query *query; // for tl_each_query only
    tide_type_id on;   // the system's event, which the functions then get in place of `dt`
    bool compile;
} tl_each_desc;

// Pushes a runner for the function, or the non-empty list of functions, at `index`. Raises if it is neither.
tl_each *tl_each_push(struct lua_State *L, int index, const tl_each_desc *desc);

// The callbacks of a tide_system_desc. None raises: errors go to tide_fail and tide_batch_fail, with a traceback.
// `begin` takes the runner from the top of the stack of `L`, the thread that runs the step, and pops it. The runner
// keeps itself alive, and uses `L`, until `end`. If `begin` fails, `end` may be left out.
tide_status tl_each_begin(struct lua_State *L, const tide_run *run, bool *parallel);
void tl_each_batch(tl_each *each, tide_batch *batch);
tide_status tl_each_end(tl_each *each, const tide_run *run);
void tl_each_describe(const tl_each *each, tide_script_info *info);

// The readable listing of the runner's kernel, or nil if it has none.
void tl_each_push_listing(struct lua_State *L, const tl_each *each);

// q:each: runs the whole loop for the function at `function`, and raises its error, the very value, if it has one.
// `cache` is the index of a table that the query keeps for this call alone, empty at first.
void tl_each_query(struct lua_State *L, int function, int cache, const tl_each_desc *desc);

#endif
