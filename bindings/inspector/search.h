// A walk over the entities that pass a request's `parent`, `search`, `with` and `without`, from its `after` on. It
// stops when the poll's time is up, and hands back a cursor.
#ifndef TIDE_INSPECTOR_SEARCH_H
#define TIDE_INSPECTOR_SEARCH_H

#include "request.h"

// A relation is had by the sources of its links.
typedef struct ti_filter {
    const tide_type *type;
    bool with;
} ti_filter;

typedef struct ti_search {
    ti_request *request;
    bool in_tree; // only the children of `parent`, or with zero the roots
    tide_entity parent;
    tide_string text;
    tide_entity id; // that the text spells
    ti_filter filters[TI_MAX_ARGUMENTS];
    size_t filter_count;
    uint64_t thin; // above one, only about one entity in so many is looked at, and always the same ones

    tide_entity last, next;
    size_t seen;
} ti_search;

bool ti_search_begin(ti_request *request, ti_search *search);

// Zero at the end, or when the time is up.
tide_entity ti_search_next(ti_search *search);

// Writes the reply's member "next".
void ti_search_end(const ti_search *search);

#endif
