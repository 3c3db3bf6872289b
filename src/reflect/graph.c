// Building graphs, and the class of frozen boxes.
#include "reflect/graph.h"

#include <string.h>

// A longer string is kept once however often it is held, as it is in Lua.
enum { SHORT_TEXT = 40 };

typedef struct td_text_block {
    struct td_text_block *previous;
    size_t used, capacity;
    char bytes[];
} text_block;

typedef struct td_sighting {
    const void *address, *scope;
    tide_datum datum;
} sighting;

typedef struct frozen_box {
    tide_any_box box;
    tide_allocator allocator;
    tide_graph *graph; // NULL once it is thawed
    size_t index;      // among the graph's boxes
    tide_datum value;
} frozen_box;

static void *allocate(const tide_graph *graph, size_t size) {
    return graph->allocator.allocate(graph->allocator.context, size, TD_ALIGN);
}

static void release(tide_allocator allocator, void *block, size_t size) {
    if (block) allocator.release(allocator.context, block, size, TD_ALIGN);
}

static tide_any_box **boxes_in(const tide_bytes *list) { return (tide_any_box **)(void *)list->data; }
static size_t count_boxes(const tide_bytes *list) { return list->length / sizeof(tide_any_box *); }

tide_graph *td_graph_open(tide_allocator allocator, tide_freeze purpose) {
    allocator = td_allocator_or_default(&allocator);
    tide_graph *graph = allocator.allocate(allocator.context, sizeof *graph, TD_ALIGN);
    if (!graph) return NULL;
    *graph = (tide_graph){.allocator = allocator, .purpose = purpose, .references = {1}};
    graph->tables = graph->entries = graph->boxes = graph->sources = (tide_bytes){.allocator = allocator};
    return graph;
}

static bool owns_handle(const tide_graph *graph, tide_datum datum) {
    return datum.tag == TIDE_DATA_HANDLE && graph->purpose != TIDE_TO_ENCODE;
}

static void release_graph(tide_graph *graph) {
    if (td_atomic_add(&graph->references, -1)) return;
    for (size_t i = 0; i < graph->entries.length / sizeof(tide_datum); i++)
        if (owns_handle(graph, *td_graph_entry(graph, i))) td_box_release(td_graph_entry(graph, i)->as.handle);
    for (text_block *block; (block = graph->text);) {
        graph->text = block->previous;
        release(graph->allocator, block, sizeof *block + block->capacity);
    }
    tide_bytes_free(&graph->tables);
    tide_bytes_free(&graph->entries);
    tide_bytes_free(&graph->boxes);
    release(graph->allocator, graph, sizeof *graph);
}

void td_graph_close(tide_graph *graph) {
    if (!graph) return;
    for (size_t i = 0; i < count_boxes(&graph->sources); i++) td_box_release(boxes_in(&graph->sources)[i]);
    tide_bytes_free(&graph->sources);
    release(graph->allocator, graph->seen, graph->seen_capacity * sizeof(sighting));
    release_graph(graph);
}

size_t td_graph_memory(const tide_graph *graph) {
    return sizeof *graph + graph->tables.capacity + graph->entries.capacity + graph->boxes.capacity +
           graph->text_bytes + count_boxes(&graph->boxes) * sizeof(frozen_box);
}

// Building.

static sighting *probe(sighting *seen, size_t capacity, const void *address, const void *scope) {
    uint64_t hash = ((uint64_t)(uintptr_t)address + (uint64_t)(uintptr_t)scope * 31) * UINT64_C(0x9E3779B97F4A7C15);
    for (size_t at = (size_t)(hash >> 32);; at++) {
        sighting *slot = &seen[at & (capacity - 1)];
        if (!slot->address || (slot->address == address && slot->scope == scope)) return slot;
    }
}

// The table or string already recorded for these addresses, or nil the first time. NULL when out of memory.
static tide_datum *sight(tide_graph *graph, const void *address, const void *scope) {
    if (graph->seen_count * 2 >= graph->seen_capacity) {
        size_t capacity = graph->seen_capacity ? graph->seen_capacity * 2 : 8;
        sighting *grown = allocate(graph, capacity * sizeof *grown);
        if (!grown) return NULL;
        memset(grown, 0, capacity * sizeof *grown);
        for (size_t i = 0; i < graph->seen_capacity; i++) {
            const sighting *old = &graph->seen[i];
            if (old->address) *probe(grown, capacity, old->address, old->scope) = *old;
        }
        release(graph->allocator, graph->seen, graph->seen_capacity * sizeof *grown);
        graph->seen = grown;
        graph->seen_capacity = capacity;
    }
    sighting *slot = probe(graph->seen, graph->seen_capacity, address, scope);
    graph->seen_count += !slot->address;
    slot->address = address;
    slot->scope = scope;
    return &slot->datum;
}

bool td_graph_new_table(tide_graph *graph, tide_datum *table) {
    *table = (tide_datum){TIDE_DATA_TABLE, 0, {.table = td_graph_count(graph)}};
    return tide_bytes_append(&graph->tables, &(td_graph_table){0}, sizeof(td_graph_table));
}

bool tide_graph_table(tide_graph *graph, const void *address, const void *scope, tide_datum *table, bool *is_new) {
    tide_datum *known = sight(graph, address, scope);
    if (!known) return false;
    *is_new = known->tag == TIDE_DATA_NIL;
    if (*is_new && !td_graph_new_table(graph, known)) return false;
    *table = *known;
    return true;
}

bool td_graph_keep_text(tide_graph *graph, tide_datum *string) {
    text_block *block = graph->text;
    if (!block || string->length > block->capacity - block->used) {
        size_t capacity = string->length + 32 + graph->text_bytes / 2;
        if (!(block = allocate(graph, sizeof *block + capacity))) return false;
        *block = (text_block){graph->text, 0, capacity};
        graph->text = block;
        graph->text_bytes += capacity;
    }
    if (string->length) memcpy(block->bytes + block->used, string->as.text, string->length);
    string->as.text = block->bytes + block->used;
    block->used += string->length;
    return true;
}

static bool take(tide_graph *graph, tide_datum *datum) {
    if (datum->tag != TIDE_DATA_STRING) return true;
    if (datum->length <= SHORT_TEXT) return td_graph_keep_text(graph, datum);
    tide_datum *known = sight(graph, datum->as.text, graph);
    if (!known || (known->tag == TIDE_DATA_NIL && !td_graph_keep_text(graph, datum))) return false;
    if (known->tag == TIDE_DATA_NIL) *known = *datum;
    *datum = *known;
    return true;
}

bool tide_graph_add(tide_graph *graph, size_t table, tide_datum key, tide_datum value) {
    td_graph_table *to = td_graph_at(graph, table);
    if (!to->count) to->first = graph->entries.length / sizeof key;
    if (take(graph, &key) && take(graph, &value) &&
        tide_bytes_append(&graph->entries, (tide_datum[]){key, value}, 2 * sizeof key)) {
        to->count++;
        return true;
    }
    if (owns_handle(graph, key)) td_box_release(key.as.handle);
    if (owns_handle(graph, value)) td_box_release(value.as.handle);
    return false;
}

tide_status td_graph_freeze(tide_graph *graph, tide_any_box *box, tide_datum *value) {
    size_t seen = graph->seen_count;
    TD_TRY(box->of->freeze ? box->of->freeze(box, graph->purpose, graph, value) : TIDE_ABSENT);
    if (seen == graph->seen_count) return TIDE_OK;
    if (!tide_bytes_append(&graph->sources, (void *)&box, sizeof(tide_any_box *))) return TIDE_NO_MEMORY;
    box->references++;
    return TIDE_OK;
}

// Frozen boxes.

void tide_any_thaw(tide_any_box *box) {
    frozen_box *self = (frozen_box *)box;
    if (!self->graph) return;
    boxes_in(&self->graph->boxes)[self->index] = NULL;
    release_graph(self->graph);
    self->graph = NULL;
}

static void free_frozen(tide_any_box *box) {
    tide_any_thaw(box);
    release(((frozen_box *)box)->allocator, box, sizeof(frozen_box));
}

// Copies a datum from one graph to another. Until a new table is filled, its `mark` is its number in `from`.
static bool carry(tide_graph *to, const tide_graph *from, tide_datum *datum) {
    if (datum->tag == TIDE_DATA_HANDLE && to->purpose == TIDE_TO_ENCODE)
        datum->as.why =
            "it holds a function, a coroutine, a userdata or a table with a metatable, which is not plain data";
    if (datum->tag != TIDE_DATA_TABLE) return true;
    size_t source = datum->as.table;
    bool is_new = false;
    if (!tide_graph_table(to, td_graph_at(from, source), NULL, datum, &is_new)) return false;
    if (is_new) td_graph_at(to, datum->as.table)->mark = source;
    return true;
}

static tide_status freeze_frozen(const tide_any_box *box, tide_freeze purpose, tide_graph *to, tide_datum *value) {
    const tide_graph *from = tide_any_graph(box, value);
    size_t table = td_graph_count(to);
    if (purpose == TIDE_TO_REVERT || (purpose == TIDE_TO_SPAWN && value->tag != TIDE_DATA_TABLE)) return TIDE_ABSENT;
    if (!carry(to, from, value) || (purpose != TIDE_TO_ENCODE && !take(to, value))) return TIDE_NO_MEMORY;
    for (; table < td_graph_count(to); table++) {
        size_t count = 0;
        const tide_datum *entry = tide_graph_entries(from, td_graph_at(to, table)->mark, &count);
        td_graph_at(to, table)->mark = 0;
        for (; count--; entry += 2) {
            tide_datum key = entry[0], held = entry[1];
            if (!carry(to, from, &key) || !carry(to, from, &held)) return TIDE_NO_MEMORY;
            if (owns_handle(to, key)) key.as.handle->references++;
            if (owns_handle(to, held)) held.as.handle->references++;
            if (!tide_graph_add(to, table, key, held)) return TIDE_NO_MEMORY;
        }
    }
    return TIDE_OK;
}

// A binding thaws each box into one table, so each user of a default needs a box of its own.
static tide_status duplicate_frozen(const tide_any_box *box, tide_any *out, const char **why) {
    tide_graph *graph = td_graph_open(((const frozen_box *)box)->allocator, TIDE_TO_COPY);
    tide_datum value;
    out->box =
        graph && freeze_frozen(box, TIDE_TO_COPY, graph, &value) == TIDE_OK ? td_graph_new_box(graph, value) : NULL;
    td_graph_close(graph);
    if (out->box) return TIDE_OK;
    *why = "out of memory";
    return TIDE_NO_MEMORY;
}

static tide_status encode_frozen(const tide_any_box *box, tide_bytes *data, const char **why) {
    if (!data->allocator.allocate) data->allocator = ((const frozen_box *)box)->allocator;
    return tide_any_encode(box, data, why);
}

static const tide_any_class frozen_class = {free_frozen, encode_frozen, duplicate_frozen, freeze_frozen, NULL};

tide_any_box *td_graph_new_box(tide_graph *graph, tide_datum value) {
    frozen_box *self = allocate(graph, sizeof *self);
    if (!self) return NULL;
    *self = (frozen_box){{&frozen_class, 1}, graph->allocator, graph, count_boxes(&graph->boxes), value};
    if (!tide_bytes_append(&graph->boxes, (void *)&self, sizeof(tide_any_box *))) {
        release(graph->allocator, self, sizeof *self);
        return NULL;
    }
    td_atomic_add(&graph->references, 1);
    return &self->box;
}

const tide_graph *tide_any_graph(const tide_any_box *box, tide_datum *value) {
    if (box->of != &frozen_class) return NULL;
    if (value) *value = ((const frozen_box *)box)->value;
    return ((const frozen_box *)box)->graph;
}

const tide_datum *tide_graph_entries(const tide_graph *graph, size_t table, size_t *count) {
    static const tide_datum none;
    if (table >= td_graph_count(graph)) return NULL;
    *count = td_graph_at(graph, table)->count;
    return *count ? td_graph_entry(graph, td_graph_at(graph, table)->first) : &none;
}

tide_any_box *tide_graph_box(const tide_graph *graph, size_t *cursor) {
    while (*cursor < count_boxes(&graph->boxes))
        if (boxes_in(&graph->boxes)[(*cursor)++]) return boxes_in(&graph->boxes)[*cursor - 1];
    return NULL;
}
