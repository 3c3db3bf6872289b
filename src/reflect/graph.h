// Graphs of plain data, and the frozen boxes that name values in them. tide/any.h defines the terms.
//
// One operation builds a graph and then closes it. From then on it never changes, and lasts as long as any of its
// boxes. Boxes outlive worlds, so a graph has the allocator and not a world's heap.
#ifndef TIDE_REFLECT_GRAPH_H
#define TIDE_REFLECT_GRAPH_H

#include "base/heap.h"

#include <tide/any.h>

typedef struct td_graph_table {
    size_t first, count; // where its entries begin, and how many pairs they are
    size_t mark;         // for whoever is walking a graph that is still open; zero at first
} td_graph_table;

struct tide_graph {
    tide_allocator allocator;
    tide_freeze purpose;
    td_atomic references; // by its boxes, which workers may free, and by its builder
    tide_bytes tables, entries, boxes;
    struct td_text_block *text;
    size_t text_bytes;

    // While the graph is open: the datum for each address seen, and the boxes that keep those addresses from being
    // reused.
    struct td_sighting *seen;
    size_t seen_count, seen_capacity;
    tide_bytes sources;
};

static inline size_t td_graph_count(const tide_graph *graph) { return graph->tables.length / sizeof(td_graph_table); }

static inline td_graph_table *td_graph_at(const tide_graph *graph, size_t table) {
    return (td_graph_table *)(void *)graph->tables.data + table;
}

static inline tide_datum *td_graph_entry(const tide_graph *graph, size_t index) {
    return (tide_datum *)(void *)graph->entries.data + index;
}

static inline void td_box_release(tide_any_box *box) {
    if (box && --box->references == 0) box->of->free(box);
}

// These fail only for lack of memory, and leave no message. Closing takes NULL too.
tide_graph *td_graph_open(tide_allocator allocator, tide_freeze purpose);
void td_graph_close(tide_graph *graph);

// Adds an empty table that has no address in a script.
bool td_graph_new_table(tide_graph *graph, tide_datum *table);

// Points a string at a copy that the graph owns.
bool td_graph_keep_text(tide_graph *graph, tide_datum *string);

// A frozen box for a value that is in the graph already.
tide_any_box *td_graph_new_box(tide_graph *graph, tide_datum value);

// Calls the `freeze` of the box, which may say TIDE_ABSENT.
tide_status td_graph_freeze(tide_graph *graph, tide_any_box *box, tide_datum *value);

size_t td_graph_memory(const tide_graph *graph);

#endif
