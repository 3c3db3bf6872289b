// A query as a script describes it.
#ifndef TL_QUERY_H
#define TL_QUERY_H

#include "state/binding.h"

// The columns come first.
typedef struct tl_terms {
    tide_term terms[TIDE_MAX_TERMS];
    size_t count, columns;
    tide_order order[TIDE_MAX_ORDER];
    size_t order_count;
    bool parents_first, disabled;
    tide_type_id at; // or zero
    char at_path[128];
} tl_terms;

// Reads the query, or the description of one, at `index`, and may replace it there.
void tl_terms_read(lua_State *L, tl_world *world, int index, tl_terms *terms);

static inline tide_query_desc tl_terms_desc(const tl_terms *terms) {
    return (tide_query_desc){terms->terms,
                             terms->count,
                             terms->parents_first,
                             .manual_marks = true,
                             .order = terms->order,
                             .order_count = terms->order_count,
                             .disabled = terms->disabled,
                             .at = {terms->at, terms->at_path[0] ? terms->at_path : NULL, NULL}};
}

// The change filters come last.
static inline bool tl_watches_changes(const tl_terms *terms) {
    return terms->count && terms->terms[terms->count - 1].access >= TIDE_CHANGED;
}

typedef struct tl_query {
    tl_owner owner;
    tl_world *world;
    tide_query *core;  // NULL once released
    bool suits_blocks; // its last q:each ran in a kernel, or may come to
    tl_terms terms;
    tide_found found;  // by its last search
    uint64_t searches; // so far
} tl_query;

extern const tl_class tl_query_class, tl_term_class;

int tl_ecs_readonly(lua_State *L);
int tl_ecs_optional(lua_State *L);
int tl_ecs_via(lua_State *L);

// The core's query. Raises if the world is closed or the query has been collected.
tide_query *tl_query_core(lua_State *L, const tl_query *q);
size_t tl_query_count(lua_State *L, const tl_query *q);

// The entities of a loop, and how far it has come.
typedef struct tl_loop {
    size_t count, next;
    uint64_t frame, epoch;
    tide_entity entities[];
} tl_loop;

tl_loop *tl_loop_push(lua_State *L, const tl_query *q);

// The next entity that still matches, or zero at the end.
tide_entity tl_loop_next(lua_State *L, const tl_query *q, tl_loop *open);

// Pushes the entity and its columns, and returns how many values that is.
int tl_row_push(lua_State *L, const tl_query *q, tide_entity entity);

// Replaces the query, which is on top of the stack, with the iterator that q:iter returns.
void tl_iterator_push(lua_State *L, const tl_query *q);

// Replaces a query and a loop on top of the stack with an iterator over that loop.
void tl_iterator_close(lua_State *L);

// search.c: reads a description's `at`; and the methods that search.
void tl_terms_read_at(lua_State *L, tl_world *world, int index, tl_terms *terms);
int tl_query_near(lua_State *L);
int tl_query_inside(lua_State *L);
int tl_query_nearest(lua_State *L);

// Pushes the source of a chunk that the compilers inline for q:nearest. It takes an iterator that gives the nearest
// first, its state, and `accept`.
const char *tl_nearest_source_push(lua_State *L, size_t columns);

// For compiled code: the query of the value at `index` if that is an iterator from q:iter, or else NULL; and its next
// entity, or zero.
const tl_query *tl_iterator_query(lua_State *L, int index);
tide_entity tl_iterator_next(lua_State *L, int index);

// After a call from the core. If it failed, each loop over changes that it had not finished leaves the entity that it
// had come to, and those after it, for its query's next run. Never raises.
void tl_end_open_loops(tl_world *world, bool failed);

#endif
