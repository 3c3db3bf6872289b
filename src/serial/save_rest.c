// Writes the sections after the entities: the tree, names, resources, events, systems, the clock, and those that a
// hash leaves out.
#include "serial/format.h"
#include "serial/saver.h"
#include "serial/walks.h"
#include "storage/backlog.h"

#include <stdlib.h>

// Parents come first, so that a reader rules out cycles by taking only children that are new to it.
// Returns the number of links, and writes them if there is a writer.
static size_t walk_tree(td_writer *writer, const td_tree *tree) {
    size_t count = 0;
    for (uint32_t root = 0; (root = td_paged_next(&tree->nodes, root));) {
        if (td_tree_node(tree, root).parent) continue;
        for (uint32_t slot = root; (slot = td_tree_next(tree, root, slot)); count++) {
            if (!writer) continue;
            td_write_u32(writer, slot);
            td_write_u32(writer, td_tree_node(tree, slot).parent);
        }
    }
    return count;
}

static void write_names(td_writer *writer, const td_names *names) {
    size_t count = 0;
    for (uint32_t slot = names->oldest; slot; slot = td_name_of(names, slot)->newer) count++;
    td_write_count(writer, count);
    for (uint32_t slot = names->oldest; slot; slot = td_name_of(names, slot)->newer) {
        td_write_u32(writer, slot);
        td_write_text(writer, td_name_of(names, slot)->text);
    }
}

static tide_status write_resources(td_saver *saver) {
    td_write_count(&saver->writer, saver->resources);
    for (size_t i = 0; i < saver->stores.count; i++) {
        const td_resource *resource = saver->stores.items[i].store.resource;
        const td_codec *codec = NULL;
        if (!resource) continue;
        TD_TRY(td_save_codec(saver, resource->type, &codec));
        td_save_type(saver, resource->type);
        TD_TRY(td_encode(&saver->writer, codec, resource->value, 1, NULL));
    }
    return TIDE_OK;
}

static tide_status write_queue(td_saver *saver, const td_queue *queue, uint64_t first, uint64_t end) {
    const td_codec *codec = NULL;
    TD_TRY(td_save_codec(saver, queue->type, &codec));
    td_save_type(saver, queue->type);
    td_write_count(&saver->writer, (size_t)(end - first));
    for (uint64_t number = first; number < end; number++) {
        td_write_u64(&saver->writer, td_queue_target(queue, number));
        TD_TRY(td_encode(&saver->writer, codec, td_queue_value(queue, number), 1, NULL));
    }
    return TIDE_OK;
}

static tide_status write_events(td_saver *saver) {
    td_write_count(&saver->writer, saver->queues);
    for (size_t i = 0; i < saver->stores.count; i++) {
        const td_named_store *named = &saver->stores.items[i];
        if (named->store.queue)
            TD_TRY(write_queue(saver, named->store.queue, named->first_event, named->store.queue->next));
    }
    return TIDE_OK;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const td_progress *)a)->name, ((const td_progress *)b)->name);
}

static unsigned unfinished_flag(const td_state *state, uint64_t since) {
    size_t first = 0;
    return td_unfinished_find(&state->unfinished, since, &first) ? TD_STORED_UNFINISHED : 0;
}

static void write_unfinished(td_writer *writer, const td_state *state, uint64_t since) {
    size_t first = 0, count = td_unfinished_find(&state->unfinished, since, &first);
    if (count) td_write_count(writer, count);
    for (size_t i = first; i < first + count; i++) td_write_u64(writer, state->unfinished.items[i].entity);
}

// Which dropped events still lie between those that a paused system awaits depends on other readers, who may only be
// looking. So a hash takes its events one by one, apart from the queue.
static tide_status hash_awaited(td_saver *saver, const td_progress *progress) {
    const td_queue *queue = td_store_of(saver->state, progress->on).queue;
    td_event_range range = {0};
    for (size_t i = 0; i <= progress->pauses.count; i++) {
        td_backlog_range(queue, progress, i, &range);
        TD_TRY(write_queue(saver, queue, range.first, range.end));
    }
    return TIDE_OK;
}

static void write_backlog(td_saver *saver, const td_progress *progress) {
    uint64_t backlog = td_progress_backlog(saver->state, progress);
    td_write_count(&saver->writer, (size_t)backlog);
    if (backlog) td_save_type(saver, td_store_of(saver->state, progress->on).queue->type);
    if (progress->pauses.count) td_write_count(&saver->writer, progress->pauses.count);
    for (size_t i = 0; i < progress->pauses.count; i++) {
        td_write_count(&saver->writer, (size_t)progress->pauses.items[i].kept);
        td_write_count(&saver->writer, (size_t)progress->pauses.items[i].dropped);
    }
}

static tide_status write_progress(td_saver *saver, const td_progress *progress) {
    td_writer *writer = &saver->writer;
    unsigned flags = (progress->started ? TD_STORED_STARTED : 0) | (progress->renders ? TD_STORED_RENDERS : 0) |
                     (progress->held ? TD_STORED_HELD : 0) | (progress->pauses.count ? TD_STORED_PAUSES : 0) |
                     (progress->disabled && !saver->codecs.hashing ? TD_STORED_DISABLED : 0);
    td_write_text(writer, progress->name);
    td_write_u8(writer, flags | unfinished_flag(saver->state, progress->since));
    td_write_f64(writer, progress->timer);
    td_write_f64(writer, progress->elapsed);
    td_write_u64(writer, saver->codecs.hashing ? td_hashed_tick(saver, progress->since + 1) : progress->since);
    write_unfinished(writer, saver->state, progress->since);
    if (saver->codecs.hashing && progress->pauses.count) return hash_awaited(saver, progress);
    write_backlog(saver, progress);
    return TIDE_OK;
}

static tide_status write_systems(td_saver *saver) {
    const td_state *state = saver->state;
    TD_ARRAY(td_progress) systems = {0};
    if (!TD_RESERVE(saver->heap, systems, state->progress.count)) return TIDE_NO_MEMORY;
    for (size_t i = 0; i < state->progress.count; i++) {
        td_progress progress = *state->progress.items[i];
        if (progress.renders && saver->codecs.hashing) continue;
        const td_queue *queue = td_store_of(state, progress.on).queue;
        if (queue && td_struct_transient(queue->type)) {
            progress.on = 0;
            progress.pauses.count = 0;
        }
        if (!td_progress_blank(state, &progress)) systems.items[systems.count++] = progress;
    }
    if (systems.count) qsort(systems.items, systems.count, sizeof(td_progress), by_name);
    td_write_count(&saver->writer, systems.count);
    tide_status status = TIDE_OK;
    for (size_t i = 0; i < systems.count && status == TIDE_OK; i++) status = write_progress(saver, &systems.items[i]);
    TD_RELEASE(saver->heap, systems);
    return status;
}

static void write_clock(td_writer *writer, const td_clock *clock, bool hashing) {
    td_write_f64(writer, clock->time);
    td_write_f64(writer, clock->dt);
    td_write_f64(writer, clock->fixed_time);
    td_write_u64(writer, clock->frame);
    if (!hashing) td_write_u64(writer, clock->tick);
    td_write_scalars(writer, TD_SCALAR_64, clock->random, 4);
}

static void write_cursors(td_writer *writer, const td_state *state) {
    td_write_count(writer, state->cursors.count);
    for (size_t i = 0; i < state->cursors.count; i++) {
        td_cursor cursor = state->cursors.items[i];
        td_write_u64(writer, cursor.key);
        td_write_u64(writer, cursor.since);
        td_write_u8(writer, (cursor.lasting ? TD_STORED_LASTING : 0) | unfinished_flag(state, cursor.since));
        write_unfinished(writer, state, cursor.since);
    }
}

static void write_origins(td_writer *writer, const td_origins *origins) {
    size_t count = 0;
    for (uint32_t slot = 0; (slot = td_origin_next(origins, slot));) count++;
    td_write_count(writer, count);
    const char *last_path = NULL;
    for (uint32_t slot = 0; (slot = td_origin_next(origins, slot));) {
        const td_origin *origin = td_origin_of(origins, slot);
        td_write_u32(writer, slot);
        td_write_u64(writer, origin->root);
        td_write_u32(writer, origin->index);
        td_write_text(writer, origin->path == last_path ? NULL : origin->path);
        last_path = origin->path;
    }
}

static void write_sections(td_writer *writer, const td_state *state) {
    const td_entities *entities = &state->entities;
    size_t count = 0;
    for (uint32_t slot = 1; slot < entities->births.count && slot < entities->records.count; slot++)
        count += td_birth_of(entities, slot).slots != 0;
    td_write_count(writer, (size_t)(count != 0) + state->clusters.loose_tags);
    if (state->clusters.loose_tags) {
        td_write_text(writer, TD_LOOSE_TAGS_SECTION);
        td_write_u8(writer, false);
        td_write_count(writer, 0);
    }
    if (!count) return;
    td_write_text(writer, TD_BIRTHS_SECTION);
    td_write_u8(writer, false);
    td_write_count(writer, count * 3 * sizeof(uint32_t));
    for (uint32_t slot = 1; slot < entities->records.count; slot++) {
        td_birth birth = td_birth_of(entities, slot);
        if (!birth.slots) continue;
        td_write_u32(writer, slot);
        td_write_u32(writer, birth.slots);
        td_write_u32(writer, entities->reuses - birth.reuse);
    }
}

tide_status td_save_rest(td_saver *saver) {
    const td_state *state = saver->state;
    td_writer *writer = &saver->writer;
    td_write_count(writer, walk_tree(NULL, &state->tree));
    walk_tree(writer, &state->tree);
    write_names(writer, &state->names);
    TD_TRY(write_resources(saver));
    TD_TRY(write_events(saver));
    TD_TRY(write_systems(saver));
    write_clock(writer, &state->clock, saver->codecs.hashing);
    if (saver->codecs.hashing && state->clusters.loose_tags) td_write_u8(writer, true);
    if (saver->codecs.hashing) return TIDE_OK;
    // Cursors come and go with a script's garbage, and the paths in origins differ between machines.
    write_cursors(writer, state);
    write_origins(writer, &state->origins);
    write_sections(writer, state);
    return TIDE_OK;
}
