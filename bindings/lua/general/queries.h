// What queries.c shares with search.c: the record that a place in a program keeps for its loop over a query.
#ifndef TL_GENERAL_QUERIES_H
#define TL_GENERAL_QUERIES_H

#include "query/query.h"
#include "translator.h"

#include "private/search.h"

typedef struct tlg_query_loop {
    struct tlg_query_loop *next;
    const tlg_site *site;
    int pc;
    const tl_query *constant; // the query, if the steps are for just one
    tl_terms terms;
    bool lifts; // until blocks turn out not to suit it
    tide_entity *entities;
    size_t count, capacity;
    uint64_t run, structure; // as of the list
    size_t population;
    tide_outward outward; // of q:nearest
} tlg_query_loop;

// The `n` of a TLG_QUERY_LOOP that takes its entities from `outward`, and not from the list.
enum { TLG_NEAREST_FIRST = 1 };

// The record for the query in `value` at this instruction. NULL if it has a change filter, or there can be none.
tlg_query_loop *tlg_loop_here(tlg_translator *t, tlg_value *value);
tlg_value tlg_new_query_loop(tlg_translator *t, tlg_query_loop *loop, tlg_value query, tlg_value position);

// Gives the columns after the entity that has been given.
bool tlg_give_row(tlg_translator *t, const tlg_query_loop *loop);

// search.c
bool tlg_next_nearest(tlg_program *p, const tlg_step *step);

#endif
