// The sections for what only queries depend on: which entities are disabled, and the traces of `changed_any`.
#include "serial/sections.h"

#include <stdlib.h>

enum { TRACED_SIZE = 12 }; // bytes in a save
enum { TRACE_OF_COMPONENT, TRACE_OF_RELATION, TRACE_OF_TREE };

// The tag that hides an entity is stored with the components, and a copy takes each stamp with its record.

static tide_status write_disabled(td_saver *saver) {
    const td_pool *pool = td_pool_of(saver->state, TD_HIDDEN);
    for (uint32_t slot = td_pool_next(pool, 0); slot; slot = td_pool_next(pool, slot))
        if (saver->state->entities.records.items[slot].stamp & TD_DISABLED) td_write_u32(&saver->writer, slot);
    return TIDE_OK;
}

static tide_status read_disabled(td_loader *loader) {
    while (td_read_left(&loader->reader) && loader->reader.status == TIDE_OK) {
        td_record *record = td_loaded_record(loader, td_read_u32(&loader->reader));
        if (!record) break;
        record->stamp |= TD_DISABLED;
        if (!td_archetype_has(td_archetype_of(loader->state, record), TD_HIDDEN))
            td_read_fail(&loader->reader, "an entity is disabled but not hidden");
    }
    return loader->reader.status;
}

const td_state_section td_disabled_section = {
    NULL, write_disabled, read_disabled, .hashed = true, .name = "disabled", .present = td_any_hidden, .needed = true};

tide_status td_check_hidden(td_loader *loader) {
    const td_pool *pool = td_pool_of(loader->state, TD_HIDDEN);
    if (pool && (!pool->packed || pool->tracked))
        return td_read_fail(&loader->reader, "the hidden tag has wrong flags");
    for (uint32_t slot = 1; pool && slot < loader->state->entities.records.count; slot++)
        if (!td_state_hides_rightly(loader->state, slot))
            return td_read_fail(&loader->reader, "slot %lu is wrongly hidden or shown", (unsigned long)slot);
    return TIDE_OK;
}

// Traces.

// The type that has a trace. NULL for the tree.
static const tide_type *traced_type(td_type_data data) {
    return data.pool ? data.pool->type : data.links->values ? data.links->values->type : NULL;
}

// A trace goes with a pool or with an index of links, even an empty one. `type` is NULL for the tree.
static td_trace *add_trace(td_state *state, const tide_type *type) {
    bool held =
        !type || (type->attributes.relation ? td_state_links(state, type) != NULL : td_state_pool(state, type) != NULL);
    return held ? td_state_trace(state, type ? type->id : TIDE_CHILD_OF) : NULL;
}

static tide_status copy_traces(td_copy *copy) {
    td_state *to = copy->to.state;
    for (size_t id = 0; id < copy->from->by_type.count; id++) {
        const td_trace *from = copy->from->by_type.items[id].trace;
        if (!from) continue;
        const tide_type *type = traced_type(copy->from->by_type.items[id]);
        td_trace *trace = add_trace(to, type ? td_copy_type(copy, type) : NULL);
        if (!trace || !TD_RESERVE(to->heap, trace->by_page, from->by_page.count)) return TIDE_NO_MEMORY;
        for (size_t i = 0; i < from->by_page.count; i++) trace->by_page.items[i] = from->by_page.items[i];
        trace->by_page.count = from->by_page.count;
        trace->newest = from->newest;
        trace->watched_at = from->watched_at;
        TD_TRY(td_copy_sparse(copy, &trace->entries, &from->entries, NULL, sizeof(td_traced)));
    }
    return TIDE_OK;
}

static bool has_traces(const td_state *state) {
    for (size_t id = 0; id < state->by_type.count; id++)
        if (state->by_type.items[id].trace) return true;
    return false;
}

// A hash covers the entries that a system of the simulation has yet to see. Those from before one first watched the
// type exist only if a tool watched it earlier, and no system sees them.
static void write_trace(td_saver *saver, const tide_type *type, const td_trace *trace) {
    const td_entities *entities = &saver->state->entities;
    bool hashing = saver->codecs.hashing;
    uint64_t since = hashing ? trace->watched_at : 0;
    size_t count = 0;
    if (hashing && !since) return;
    for (const td_traced *at = td_trace_next(trace, entities, 0, since); at;
         at = td_trace_next(trace, entities, td_slot(at->entity), since))
        count += !hashing || td_hashed_tick(saver, at->tick);
    if (hashing && !count) return;
    td_write_u8(&saver->writer, !type                       ? TRACE_OF_TREE
                                : type->attributes.relation ? TRACE_OF_RELATION
                                                            : TRACE_OF_COMPONENT);
    if (type) td_save_type(saver, type);
    if (!hashing) td_write_u64(&saver->writer, trace->watched_at);
    td_write_count(&saver->writer, count);
    for (const td_traced *at = td_trace_next(trace, entities, 0, since); at;
         at = td_trace_next(trace, entities, td_slot(at->entity), since)) {
        uint64_t tick = hashing ? td_hashed_tick(saver, at->tick) : at->tick;
        if (!tick) continue;
        td_write_u32(&saver->writer, td_slot(at->entity));
        td_write_u64(&saver->writer, tick);
    }
}

static int by_type_name(const void *a, const void *b) {
    return strcmp((*(const tide_type *const *)a)->name, (*(const tide_type *const *)b)->name);
}

static tide_status write_traces(td_saver *saver) {
    const td_state *state = saver->state;
    TD_ARRAY(const tide_type *) types = {0};
    if (!TD_RESERVE(saver->heap, types, state->by_type.count)) return TIDE_NO_MEMORY;
    for (size_t id = 0; id < state->by_type.count; id++) {
        td_type_data data = state->by_type.items[id];
        const tide_type *type = data.trace ? traced_type(data) : NULL;
        if (type && !td_struct_transient(type)) types.items[types.count++] = type;
        if (data.trace && !type) write_trace(saver, NULL, data.trace);
    }
    if (types.count) qsort((void *)types.items, types.count, sizeof(const tide_type *), by_type_name);
    for (size_t i = 0; i < types.count; i++)
        write_trace(saver, types.items[i], state->by_type.items[types.items[i]->id].trace);
    TD_RELEASE(saver->heap, types);
    return TIDE_OK;
}

static tide_status read_trace(td_loader *loader, const tide_type *type) {
    td_reader *reader = &loader->reader;
    td_trace *trace = add_trace(loader->state, type);
    if (!trace) return TIDE_NO_MEMORY;
    if (type && !type->attributes.relation && !td_pool_of(loader->state, type->id)->tracked)
        return td_read_fail(reader, "%s has a trace but no marks", type->name);
    trace->watched_at = td_read_u64(reader);
    for (size_t left = td_read_count(reader, TRACED_SIZE); left; left--) {
        uint32_t slot = td_read_u32(reader);
        uint64_t tick = td_read_u64(reader);
        if (!td_loaded_record(loader, slot)) break;
        TD_TRY(td_trace_reserve(loader->heap, trace, slot));
        td_trace_note(trace, td_entity_at(&loader->state->entities, slot), tick);
    }
    return reader->status;
}

static tide_status read_traces(td_loader *loader) {
    while (td_read_left(&loader->reader)) {
        td_column column = {0};
        unsigned kind = td_read_u8(&loader->reader);
        if (kind > TRACE_OF_TREE) return td_read_fail(&loader->reader, "there is no kind of trace %u", kind);
        if (kind != TRACE_OF_TREE)
            TD_TRY((kind == TRACE_OF_RELATION ? td_column_open_relation : td_column_open)(loader, &column));
        TD_TRY(read_trace(loader, column.type));
    }
    return loader->reader.status;
}

const td_state_section td_traces_section = {copy_traces,    write_traces,     read_traces,
                                            .hashed = true, .name = "traces", .present = has_traces};
