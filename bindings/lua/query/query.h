// A query as a script describes it.
#ifndef TL_QUERY_H
#define TL_QUERY_H

#include "state/binding.h"

// The columns come first.
typedef struct tl_terms {
    tide_term terms[TIDE_MAX_TERMS];
    size_t count, columns;
    bool parents_first;
} tl_terms;

// Reads the query, or the description of one, at `index`, and may replace it there.
void tl_terms_read(lua_State *L, tl_world *world, int index, tl_terms *terms);

static inline tide_query_desc tl_terms_desc(const tl_terms *terms) {
    return (tide_query_desc){terms->terms, terms->count, terms->parents_first, .manual_marks = true};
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
} tl_query;

extern const tl_class tl_query_class;

// For compiled code: the query of the value at `index` if that is an iterator from q:iter, or else NULL; and its next
// entity, or zero.
const tl_query *tl_iterator_query(lua_State *L, int index);
tide_entity tl_iterator_next(lua_State *L, int index);

// After a call from the core. If it failed, each loop over changes that it had not finished leaves the entity that it
// had come to, and those after it, for its query's next run. Never raises.
void tl_end_open_loops(tl_world *world, bool failed);

// The C function behind query:<name>, or NULL.
lua_CFunction tl_query_method(const char *name);

#endif
