// Reads the sections after the entities, as save_rest.c wrote them.
#include "reflect/value.h"
#include "serial/format.h"
#include "serial/loader.h"

#include <math.h>

// The least number of bytes that an item of each section takes.
enum { LINK = 8, NAME = 8, RESOURCE = 4, QUEUE = 16, EVENT = 8, SYSTEM = 33, CURSOR = 16, ORIGIN = 20, SECTION = 9 };

// Reads a slot that is to have a name, an origin or a place in the tree. Zero if it has no entity.
static uint32_t read_owner(td_loader *loader) {
    uint32_t slot = td_read_u32(&loader->reader);
    td_record *record = td_loaded_record(loader, slot);
    if (record) record->stamp |= TD_EXTRA;
    return record ? slot : 0;
}

static tide_status read_tree(td_loader *loader) {
    td_tree *tree = &loader->state->tree;
    for (size_t left = td_read_count(&loader->reader, LINK); left; left--) {
        uint32_t child = read_owner(loader), parent = read_owner(loader);
        td_node node = td_tree_node(tree, child);
        if (!child || !parent || child == parent || node.parent || node.first)
            return td_read_fail(&loader->reader, "slot %lu is in the tree twice", (unsigned long)child);
        TD_TRY(td_tree_attach(loader->heap, tree, child, parent));
    }
    return loader->reader.status;
}

static tide_status read_names(td_loader *loader) {
    td_reader *reader = &loader->reader;
    td_names *names = &loader->state->names;
    for (size_t left = td_read_count(reader, NAME); left && reader->status == TIDE_OK; left--) {
        uint32_t slot = read_owner(loader);
        char *text = td_read_text(reader);
        if (td_name_of(names, slot)) td_read_fail(reader, "slot %lu has two names", (unsigned long)slot);
        if (reader->status == TIDE_OK) td_read_check(reader, td_name_set(loader->heap, names, slot, text ? text : ""));
        td_text_free(loader->heap, text);
    }
    return reader->status;
}

static tide_status read_resource(td_loader *loader, td_column *column) {
    td_resource *resource = td_state_resource(loader->state, column->type);
    if (!resource) return TIDE_NO_MEMORY;
    if (resource->present) return td_read_fail(&loader->reader, "%s is a resource twice", column->type->name);
    TD_TRY(td_column_read(column, resource->value, 1));
    resource->present = true;
    return TIDE_OK;
}

static tide_status read_event(td_loader *loader, td_column *column, td_queue *queue) {
    tide_entity target = td_read_u64(&loader->reader);
    td_spare event;
    TD_TRY(td_spare_open(&event, column->type));
    tide_status status = td_column_read(column, event.value, 1);
    if (status == TIDE_OK) {
        status = td_queue_push(loader->heap, queue, event.value, target);
        tide_value_destroy(column->type, event.value);
    }
    td_spare_close(&event);
    return status;
}

static tide_status read_queue(td_loader *loader, td_column *column) {
    size_t left = td_read_count(&loader->reader, EVENT + column->stored->least);
    if (!left || td_store_of(loader->state, column->type->id).queue)
        return td_read_fail(&loader->reader, "the queue of %s is empty, or is there twice", column->type->name);
    td_queue *queue = td_state_queue(loader->state, column->type);
    if (!queue) return TIDE_NO_MEMORY;
    for (; left; left--) TD_TRY(read_event(loader, column, queue));
    return TIDE_OK;
}

// For a section whose items each start with a type.
static tide_status read_by_type(td_loader *loader, size_t least, tide_status (*read)(td_loader *, td_column *)) {
    for (size_t left = td_read_count(&loader->reader, least); left; left--) {
        td_column column;
        tide_status status = td_column_open(loader, &column);
        if (status == TIDE_OK) status = read(loader, &column);
        td_column_close(&column);
        TD_TRY(status);
    }
    return loader->reader.status;
}

static double read_seconds(td_reader *reader) {
    double seconds = td_read_f64(reader);
    if (!isfinite(seconds) || seconds < 0) td_read_fail(reader, "a time is negative or not finite");
    return seconds;
}

static tide_status read_unfinished(td_loader *loader, uint64_t since) {
    size_t count = td_read_count(&loader->reader, sizeof(tide_entity));
    if (!count || !since)
        return td_read_fail(&loader->reader, "a run that never was, or that finished, has changes left");
    tide_entity *entities = td_alloc(loader->heap, count * sizeof *entities);
    if (!entities) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < count; i++) entities[i] = td_read_u64(&loader->reader);
    tide_status status = td_unfinished_add(loader->heap, &loader->state->unfinished, since, entities, count);
    td_free(loader->heap, entities, count * sizeof *entities);
    return status;
}

static tide_status read_pauses(td_loader *loader, td_progress *progress, uint64_t backlog) {
    td_reader *reader = &loader->reader;
    for (size_t left = td_read_count(reader, 2 * sizeof(uint32_t)); left; left--) {
        td_pause pause = {.kept = td_read_u32(reader)};
        pause.dropped = td_read_u32(reader);
        if (!pause.kept || pause.kept + pause.dropped > backlog)
            return td_read_fail(reader, "the pauses of system '%s' do not fit its events", progress->name);
        backlog -= pause.kept + pause.dropped;
        if (!TD_PUSH(loader->heap, progress->pauses, pause)) return TIDE_NO_MEMORY;
    }
    return reader->status;
}

static tide_status read_progress(td_loader *loader, td_progress *progress) {
    td_reader *reader = &loader->reader;
    unsigned flags = td_read_u8(reader);
    if (loader->version < 2) flags = flags ? TD_STORED_STARTED : 0;
    if (flags > TD_STORED_SYSTEM_FLAGS) return td_read_fail(reader, "system '%s' has unknown flags", progress->name);
    progress->started = flags & TD_STORED_STARTED;
    progress->renders = flags & TD_STORED_RENDERS;
    progress->held = flags & TD_STORED_HELD;
    progress->disabled = flags & TD_STORED_DISABLED;
    progress->timer = read_seconds(reader);
    progress->elapsed = read_seconds(reader);
    progress->since = td_read_u64(reader);
    if (flags & TD_STORED_UNFINISHED) TD_TRY(read_unfinished(loader, progress->since));
    uint32_t backlog = td_read_u32(reader);
    if (!backlog) return reader->status;
    td_column events;
    TD_TRY(td_column_open(loader, &events));
    const td_queue *queue = td_store_of(loader->state, events.type->id).queue;
    if (!queue || backlog > queue->next - queue->first)
        return td_read_fail(reader, "system '%s' waits for more events than there are", progress->name);
    progress->on = events.type->id;
    progress->event = queue->next - backlog;
    return flags & TD_STORED_PAUSES ? read_pauses(loader, progress, backlog) : TIDE_OK;
}

static tide_status read_systems(td_loader *loader) {
    td_state *state = loader->state;
    size_t count = td_read_count(&loader->reader, SYSTEM);
    for (size_t i = 0; i < count; i++) {
        char *name = td_read_text(&loader->reader);
        bool in_order = name && (!i || strcmp(state->progress.items[i - 1]->name, name) < 0);
        td_progress *progress = in_order ? td_state_progress(state, name) : NULL;
        td_text_free(loader->heap, name);
        if (!in_order) return td_read_fail(&loader->reader, "the systems are not in order of name");
        if (!progress) return TIDE_NO_MEMORY;
        TD_TRY(read_progress(loader, progress));
    }
    return loader->reader.status;
}

static tide_status read_clock(td_reader *reader, td_clock *clock) {
    clock->time = read_seconds(reader);
    clock->dt = read_seconds(reader);
    clock->fixed_time = read_seconds(reader);
    clock->frame = td_read_u64(reader);
    clock->tick = td_read_u64(reader);
    uint64_t bits = 0;
    for (size_t i = 0; i < 4; i++) bits |= clock->random[i] = td_read_u64(reader);
    if (!clock->tick || clock->tick > INT64_MAX || clock->frame > INT64_MAX)
        td_read_fail(reader, "the clock is out of range");
    if (!bits) td_read_fail(reader, "the random generator is all zeros");
    return reader->status;
}

static tide_status read_cursors(td_loader *loader) {
    for (size_t left = td_read_count(&loader->reader, CURSOR); left; left--) {
        td_cursor cursor = {.key = td_read_u64(&loader->reader)};
        cursor.since = td_read_u64(&loader->reader);
        unsigned flags = loader->version < 2 ? TD_STORED_LASTING : td_read_u8(&loader->reader);
        cursor.lasting = flags & TD_STORED_LASTING;
        if (flags & TD_STORED_UNFINISHED) TD_TRY(read_unfinished(loader, cursor.since));
        if (!TD_PUSH(loader->heap, loader->state->cursors, cursor)) return TIDE_NO_MEMORY;
    }
    return loader->reader.status;
}

static tide_status read_origins(td_loader *loader) {
    td_reader *reader = &loader->reader;
    td_origins *origins = &loader->state->origins;
    uint32_t last = 0;
    for (size_t left = td_read_count(reader, ORIGIN); left && reader->status == TIDE_OK; left--) {
        uint32_t slot = read_owner(loader);
        td_origin origin = {.root = td_read_u64(reader)};
        origin.index = td_read_u32(reader);
        char *path = td_read_text(reader);
        origin.path = path || !last ? path : td_origin_of(origins, last)->path;
        if (slot <= last || !origin.path) td_read_fail(reader, "slot %lu cannot have this origin", (unsigned long)slot);
        if (reader->status == TIDE_OK) td_read_check(reader, td_origin_set(loader->heap, origins, slot, origin));
        td_text_free(loader->heap, path);
        last = slot;
    }
    return reader->status;
}

static tide_status read_births(td_loader *loader, size_t length) {
    enum { BIRTH = 12 };
    td_reader *reader = &loader->reader;
    td_entities *entities = &loader->state->entities;
    if (length % BIRTH) return td_read_fail(reader, "a birth is cut short");
    TD_TRY(td_births_cover(loader->heap, entities));
    for (; length && reader->status == TIDE_OK; length -= BIRTH) {
        uint32_t slot = td_read_u32(reader), slots = td_read_u32(reader), age = td_read_u32(reader);
        if (td_loaded_record(loader, slot)) entities->births.items[slot] = (td_birth){slots, entities->reuses - age};
    }
    return reader->status;
}

// A later release adds to the state in named sections. One that the state cannot do without is marked as needed.
static tide_status read_sections(td_loader *loader) {
    td_reader *reader = &loader->reader;
    tide_status status = TIDE_OK;
    for (size_t left = td_read_count(reader, SECTION); left && status == TIDE_OK; left--) {
        char *name = td_read_text(reader);
        bool needed = td_read_u8(reader);
        size_t length = td_read_count(reader, 1);
        bool births = name && strcmp(name, TD_BIRTHS_SECTION) == 0;
        bool loose_tags = name && strcmp(name, TD_LOOSE_TAGS_SECTION) == 0;
        if (loose_tags) td_state_loosen_tags(loader->state);
        if (!births) (void)td_read_items(reader, length, 1);
        status = births ? read_births(loader, length) : reader->status;
        if (status == TIDE_OK && needed && !births && !loose_tags)
            status = td_fail(loader->heap, TIDE_CORRUPT, "the save needs its section '%s', which is newer than Tide %s",
                             name ? name : "", TIDE_VERSION);
        td_text_free(loader->heap, name);
    }
    return status == TIDE_OK ? reader->status : status;
}

tide_status td_load_rest(td_loader *loader) {
    TD_TRY(read_tree(loader));
    TD_TRY(read_names(loader));
    TD_TRY(read_by_type(loader, RESOURCE, read_resource));
    TD_TRY(read_by_type(loader, QUEUE, read_queue));
    TD_TRY(read_systems(loader));
    TD_TRY(read_clock(&loader->reader, &loader->state->clock));
    TD_TRY(read_cursors(loader));
    TD_TRY(read_origins(loader));
    return loader->version >= 2 ? read_sections(loader) : TIDE_OK;
}
